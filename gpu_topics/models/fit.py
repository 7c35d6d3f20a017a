"""From a corpus and settings to a model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gpu_topics import defaults
from gpu_topics.backend import Backend
from gpu_topics.backend.blas import blas_threads
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.embedding import check_embeddings
from gpu_topics.corpus.inputs import READING_OPTIONS, ReadingOptions, TextInput, as_corpus, take
from gpu_topics.embeddings.vectors import is_none
from gpu_topics.errors import InputError
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.models.base import FitJob, Model, load
from gpu_topics.models.corpus_link import CorpusLink
from gpu_topics.models.file import ModelRecord
from gpu_topics.models.output import Output, identity_of
from gpu_topics.models.registry import FINISHING_OPTIONS, SCHEDULE_OPTIONS, find_model
from gpu_topics.models.repeated_rows import with_repeated_rows
from gpu_topics.sampling.checkpoints import Checkpoints, checkpoint_path
from gpu_topics.sampling.engine import Progress, dismiss_ranks, join_chain
from gpu_topics.sampling.mpi.communicator import Communicator
from gpu_topics.sampling.priors import check_seed, check_topic_count
from gpu_topics.sampling.runtime import Runtime, memory_in_bytes
from gpu_topics.seed_words.groups import SeedGroup, labels_of, matched_groups, renumbered
from gpu_topics.seed_words.prior import SeedPrior
from gpu_topics.seed_words.reading import checked_groups
from gpu_topics.storage import PathLike
from gpu_topics.storage.lock import claimed
from gpu_topics.storage.scratch import Scratch

WORDS_SHARE = 0.25  # of RAM, beyond which the kept words are mapped from a file


def fit(
    corpus: TextInput,
    k: int,
    model: str = defaults.MODEL,
    *,
    seed: int = defaults.SEED,
    seed_words: Any = None,
    effort: str | None = None,
    chains: int | None = None,
    sweeps: int | None = None,
    burn_in: int | None = None,
    lag: int | None = None,
    alpha: float | Sequence[float] | None = None,
    beta: float | None = None,
    covariates: str | Sequence[str] | None = None,
    date_order: str | None = None,
    embeddings: Any = None,
    short_texts: bool | str | None = None,
    prior: str | None = None,
    strength: float | None = None,
    window: int | None = None,
    gamma: float | Sequence[float] | None = None,
    min_pair_documents: int | None = None,
    phrase_count: int | None = None,
    max_length: int | None = None,
    significance: float | None = None,
    grouping: str | None = None,
    device: str = defaults.DEVICE,
    threads: int | None = None,
    memory: float | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    checkpoint_every: float | None = None,
    resume: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[ReadingOptions],
) -> Model:
    """Fit a topic model to documents. It prints nothing.

    An option left as None is chosen for you. A model refuses the options of another model.

    Args:
        corpus: A `Corpus`, strings, token lists, a DataFrame, a count matrix or a `Path`.
        k: The number of topics.
        model: "lda", "bigram", "window", "phrase-lda" or "phrase-groups".
        seed: The same seed gives the same model at any number of threads.
        seed_words: Words that steer and name topics: a dict such as `{"Economy": ["tax"]}`,
            a list of lists, or the path of a file.
        effort: How hard to search: "quick", "normal" or "thorough". The fit then chooses its
            chains and sweeps. Phrase-groups ignores this and the next four.
        chains: The short chains from whose consensus the last chain starts; 1 for none.
        sweeps: The last chain's passes over the corpus. Given alone, it means one chain.
        burn_in: Sweeps before the first kept sample.
        lag: Sweeps between kept samples.
        alpha: Fixes a document's prior for each topic, as one number or k. Else it is learned.
        beta: A topic's prior for each word.
        covariates: The columns that a document's prior depends on: a category as it stands,
            "age:number" for a straight line, or "date:smooth" for a curve.
        date_order: "dmy", "mdy", "ymd", "my" or "ym", if a covariate's dates leave it open.
        embeddings: What guides each document's topics besides its words: an array or a .npy file
            with a vector for each input row, or a sentence-transformers model, its name or its
            folder. A corpus's own are used unless this is "none". Not with `covariates`.
        short_texts: Whether LDA gives each document a prior from the documents most like it:
            "yes", "no" or "auto", which does so for short texts of about one topic each.
        prior: The word prior of the bigram and window models, "backoff" or "flat".
        strength: Fixes how many tokens the backoff prior is worth. Else it is learned.
        window: How many earlier words a word may depend on, in the window model.
        gamma: Fixes the window's prior for each lag, as one number or one for each lag.
        min_pair_documents: The fewest different documents that must hold a pair of words for a
            bigram or window model to keep it. At 1, sentences can be rebuilt from the model.
        phrase_count: The fewest occurrences of a phrase, in the two phrase models.
        max_length: The most words in a phrase, in the two phrase models.
        significance: What two neighbours must reach for phrase-LDA to merge them.
        grouping: How phrase-groups compares documents, "cosine" or "hamming".
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: The number of CPU threads, if not all cores.
        memory: The gigabytes that sampling may use, if not most of what is free.
        output: A model file, which is checked before the fit and written after it.
        overwrite: Whether `output` may replace an existing model.
        checkpoint_every: Seconds between checkpoints, which are written beside `output`.
        resume: Whether to go on from the checkpoint beside `output`.
        progress: Called after each sweep of the last chain, with its number and the latest log
            likelihood or None.
        **reading: The keywords below, for input that is not yet a `Corpus`. See `Corpus.read`.

    Keyword Args:
        text: The column of text, or a list of columns to join.
        id: The column of ids.
        encoding: The file's encoding, if detection gets it wrong.
        format: The file's format, if its name does not tell.
        sheet: The sheet of a workbook, or "*" for all that hold text.
        header_row: The row of a table that holds the column names, counted from 1.
        no_header: Whether the table starts with a document. Its columns are then `column_1`,
            `column_2` and so on.
        records: Where a JSON file lists its documents, such as "data.items".
        vocabulary: The words of a count matrix's columns, or the word file of a file of counts.
        where: Conditions on the metadata, such as "year>=1950", that pick the rows to use.
        language: The language of the stop list.
        stop_words: More words to leave out.
        keep_words: Words to keep whatever else applies.
        stem: Whether to join the forms of a word.
        min_count: The fewest uses of a kept word.
        min_documents: The fewest documents that hold a kept word.
        max_share: The greatest share of the documents that may hold a kept word.
        keep_repeats: Whether repeated passages and copies count every time, and not once.

    Examples:
        >>> model = gt.fit(Path("news.csv"), k=3, text="body", stem=True)
        >>> model.topic_word.shape == (3, len(model.vocabulary))
        True
    """
    given = dict(locals())
    options = given.pop("reading") | given  # an unknown keyword is refused as a model's option
    del options["corpus"], options["progress"]
    known = take(options, READING_OPTIONS)
    plan = FitPlan.checked(**options)
    with plan.claim():
        return plan.run(plan.embedded(as_corpus(corpus, threads=threads, **known)), progress)


@dataclass(frozen=True, kw_only=True)
class FitPlan:
    """Settings known to be good, so that a mistake is found before any text is read."""

    k: int
    kind: str
    seed: int
    threads: int | None
    backend: Backend
    output: Output | None
    options: dict[str, Any]
    runtime: Runtime
    device: str  # as it was asked for
    embeddings: Any  # as they were given

    @classmethod
    def checked(
        cls,
        *,
        k: int,
        model: str = defaults.MODEL,
        seed: int = defaults.SEED,
        seed_words: Any = None,
        embeddings: Any = None,
        device: str = defaults.DEVICE,
        threads: int | None = None,
        memory: float | None = None,
        output: PathLike | None = None,
        overwrite: bool = False,
        checkpoint_every: float | None = None,
        resume: bool = False,
        comm: Communicator | None = None,
        **options: Any,
    ) -> FitPlan:
        """The keywords are those of `fit`."""
        entry, comm = find_model(model), comm or Communicator()
        k, seed = check_topic_count(k), check_seed(seed)
        groups = checked_groups(() if seed_words is None else seed_words, k)
        model_class, known = entry.model_class(), [option.name for option in entry.options]
        given = {name: value for name, value in options.items() if value is not None}
        # So that one command line serves to compare every model, sampled or not.
        take(given, set(SCHEDULE_OPTIONS).difference(known))
        if unknown := sorted(given.keys() - known):
            raise InputError(
                f"The {model} model has no option {unknown[0]!r}. "
                f"Leave it out; its options are {', '.join(known)}."
            )
        if embeddings is not None and not is_none(embeddings):
            if not model_class.is_sampled:
                raise InputError(
                    f"The {model} model has no prior for embeddings to guide. "
                    "Leave them out, or choose another model."
                )
            check_embeddings(embeddings)
            given["embeddings"] = True
        options = model_class.check_options(k, given)
        if groups:
            model_class.check_seedable(options)
            options["seed_words"] = groups
        if comm.size > 1 and not model_class.is_sampled:
            raise InputError(f"The {model} model is fitted by one process. Run it without MPI.")
        target = Output.checked(output, overwrite, resume, checkpoint_every)
        folder = target.path.parent if target else None
        runtime = Runtime(comm=comm, memory_limit=memory_in_bytes(memory), folder=folder)
        return cls(
            k=k,
            kind=model,
            seed=seed,
            threads=threads,
            backend=comm.backend(device, threads),
            output=target,
            options=options,
            runtime=runtime,
            device=device,
            embeddings=embeddings,
        )

    def with_runtime(self, **changes: Any) -> FitPlan:
        return replace(self, runtime=replace(self.runtime, **changes))

    def claim(self) -> AbstractContextManager[None]:
        """Around reading the text and `run`: keeps other fits from this output."""
        return claimed(self.output.path) if self.output else nullcontext()

    def embedded(self, corpus: Corpus) -> Corpus:
        """Before `run`: the corpus with the embeddings that were given, if any were."""
        folder, advance = self.runtime.folder, self.runtime.advance
        return corpus.with_embeddings(
            self.embeddings, self.device, threads=self.threads, folder=folder, advance=advance
        )

    def run(self, corpus: Corpus, progress: Progress | None = None) -> Model:
        options, model_class = self.options, find_model(self.kind).model_class()
        if corpus.embeddings and corpus.embeddings.dimension and model_class.is_sampled:
            options = options | model_class.check_options(self.k, options | {"embeddings": True})
        return replace(self, options=options)._run(corpus, progress)

    def _run(self, corpus: Corpus, progress: Progress | None) -> Model:
        output, device = self.output, self.backend.name
        seeds = matched_groups(self.options.get("seed_words", []), corpus)
        if output is None:
            return self._fit(corpus, seeds, progress, None)
        settings = self.kind, self.k, self.seed, self.options, seeds
        identity = identity_of(*settings, corpus.fingerprint, corpus.cleaning)
        of_chain = {name: identity[name] for name in identity if name not in FINISHING_OPTIONS}
        path, access = checkpoint_path(output.path), output.access(corpus)
        checkpoints = Checkpoints(path, of_chain, device, output.checkpoint_every, access)
        if output.is_finished(identity, device, corpus):
            if checkpoints.path.exists():
                checkpoints.load()  # refuses that of another fit, which must not be removed
            dismiss_ranks(self.runtime)
            self.runtime.tell(f"{output.path} already holds this fit, finished.")
            model = load(output.path, device, self.threads)
            model.finish_saving(output.path)
        else:
            link = CorpusLink.beside(output.path, corpus) if corpus.path is None else None
            if link:
                link.check_writable(output.overwrite)
            if link and corpus.embeddings and corpus.embeddings.recipe:
                link.write(corpus, output.overwrite, access)  # a fit that fails must not lose them
                self.runtime.tell(f"The embeddings are kept in {link.path}.")
            output.prepare(checkpoints, self.runtime)
            model = self._fit(corpus, seeds, progress, checkpoints)
            model.save_aloud(output.path, output.overwrite, self.runtime)
        checkpoints.remove()
        return model

    def _documents(self, corpus: Corpus) -> Documents:
        room = WORDS_SHARE * self.backend.host_memory(self.runtime.memory_limit)
        if self.runtime.comm.size > 1 or 4 * corpus.receipt().kept_tokens > room:
            return corpus.documents(empty=Scratch(self.runtime.folder).empty)
        return corpus.documents()

    def _fit(
        self,
        corpus: Corpus,
        seeds: Sequence[SeedGroup],
        progress: Progress | None,
        checkpoints: Checkpoints | None,
    ) -> Model:
        model_class = find_model(self.kind).model_class()
        model_class.check_word_order(self.kind, corpus)
        documents = self._documents(corpus)
        if len(documents.words) == 0:
            raise InputError(
                "No word is left to fit. Check the text column, or keep more words with "
                "--min-count 1 (min_count=1 in Python)."
            )
        link = None
        if corpus.path is not None:
            link = CorpusLink(Path(corpus.path).resolve(), corpus.fingerprint, given=True)

        options = {name: value for name, value in self.options.items() if name != "seed_words"}
        job = FitJob(
            corpus=corpus,
            documents=documents,
            k=self.k,
            seed=self.seed,
            options=options,
            backend=self.backend,
            progress=progress,
            seed_prior=SeedPrior.of(seeds, corpus, documents, self.k),
            runtime=self.runtime,
            checkpoints=checkpoints,
        )
        with blas_threads(self.threads):
            fitted = model_class.fit_estimate(job)
        seeds = renumbered(seeds, fitted.estimate)
        record = ModelRecord(
            kind=self.kind,
            seed=self.seed,
            options=options,
            fitted_on=self.backend.name,
            cleaning=corpus.cleaning,
            vocabulary=list(corpus.vocabulary),
            word_counts=corpus.vocabulary_counts,
            document_count=len(documents),
            trace=np.array(fitted.trace, dtype=np.float64).reshape(-1, 2),
            coherence=npmi(fitted.estimate.top_words(TOP_WORDS), documents),
            topic_terms=fitted.topic_terms,
            estimate=fitted.estimate,
            boilerplate=np.array(corpus.boilerplate),
            labels=labels_of(seeds, self.k),
            seed_groups=seeds,
            chosen=fitted.chosen,
            stability=fitted.stability,
        )
        model = model_class(record, link, None, self.backend.name, self.threads)
        record = replace(record, estimate=with_repeated_rows(model, corpus))
        return model_class(record, link, corpus, self.backend.name, self.threads)


def assist(
    comm: Communicator, output: Path, *, device: str, threads: int | None, memory: float | None
) -> None:
    """What a rank other than the leader does for a fit. It reads no file."""
    folder = output.parent if output.parent.is_dir() else None
    runtime = Runtime(comm=comm, memory_limit=memory_in_bytes(memory), folder=folder)
    join_chain(comm.backend(device, threads), runtime)
