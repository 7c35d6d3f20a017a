"""From a corpus and settings to a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.fitting.resuming import Output, identity_of
from gpu_topics.kinds import SCHEDULE_OPTIONS, find_kind
from gpu_topics.kinds.estimate import FitJob, Progress
from gpu_topics.model import Model, load
from gpu_topics.model.corpus_link import CorpusLink
from gpu_topics.model.file import ModelRecord
from gpu_topics.model.new_text import READING_OPTIONS, TextInput, as_corpus
from gpu_topics.ranks import Ranks
from gpu_topics.sampling.checkpoints import Checkpoints, checkpoint_path
from gpu_topics.sampling.priors import check_seed, check_topic_count
from gpu_topics.sampling.site import Site, memory_in_bytes
from gpu_topics.seeds.given import checked_groups
from gpu_topics.seeds.groups import SeedGroup, labels_of, renumbered
from gpu_topics.seeds.matching import matched_groups
from gpu_topics.seeds.steering import Steering
from gpu_topics.storage import PathLike
from gpu_topics.storage.scratch import Scratch

WORDS_SHARE = 0.25  # of RAM, beyond which the kept words are mapped from a file


def fit(
    corpus: TextInput,
    k: int,
    model: str = "lda",
    *,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    checkpoint_every: float | None = None,
    resume: bool = False,
    memory: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Fit `k` topics to a `Corpus`, strings, token lists, a DataFrame, a count matrix or a `Path`.

    `options` are the model's own: for LDA, `sweeps`, `burn_in`, `lag`, `alpha` and `beta`.
    Those of `Corpus.read`, such as `text`, `vocabulary` and `stem`, say how to read the input.
    `seed_words`, such as `{"Economy": ["tax", "jobs"]}`, steer and name one topic for each group.
    With `output`, the path is checked before the fit and the model is saved after it; a long fit
    leaves checkpoints there, from which `resume` goes on. `memory` limits the device's, in GB.
    `progress(sweep, log_likelihood_or_None)` is called after each sweep.
    """
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    running = checkpoint_every, resume, memory
    plan = FitPlan.checked(k, model, seed, device, threads, output, overwrite, options, *running)
    return plan.run(as_corpus(corpus, threads=threads, **reading), progress)


@dataclass(frozen=True)
class FitPlan:
    """Settings known to be good, so that a mistake is found before any text is read."""

    k: int
    kind: str
    seed: int
    threads: int | None
    backend: Backend
    output: Output | None
    options: dict[str, Any]
    site: Site

    @classmethod
    def checked(
        cls,
        k: int,
        model: str,
        seed: int,
        device: str,
        threads: int | None,
        output: PathLike | None,
        overwrite: bool,
        options: dict[str, Any],
        checkpoint_every: float | None = None,
        resume: bool = False,
        memory: float | None = None,
        ranks: Ranks | None = None,
    ) -> FitPlan:
        kind = find_kind(model)
        k, seed = check_topic_count(k), check_seed(seed)
        given = {name: value for name, value in options.items() if value is not None}
        seed_words = checked_groups(given.pop("seed_words", ()), k)
        known = [option.name for option in kind.options]
        # So that one command line serves to compare every model, sampled or not.
        for name in set(SCHEDULE_OPTIONS).difference(known):
            given.pop(name, None)
        if unknown := sorted(given.keys() - known):
            raise InputError(
                f"The {model} model has no option {unknown[0]!r}. "
                f"Leave it out; its options are {', '.join(known)}."
            )
        options = kind.model_class().check_options(k, given)
        if seed_words:
            kind.model_class().check_seedable(options)
            options["seed_words"] = seed_words
        ranks = ranks or Ranks()
        if ranks.size > 1 and "sweeps" not in options:
            raise InputError(f"The {model} model is fitted by one process. Run it without MPI.")
        target = Output.checked(output, overwrite, resume, checkpoint_every)
        site = Site(ranks, memory_in_bytes(memory), target.path.parent if target else None)
        return cls(k, model, seed, threads, ranks.backend(device, threads), target, options, site)

    def run(self, corpus: Corpus, progress: Progress | None = None) -> Model:
        output, device = self.output, self.backend.name
        seeds = matched_groups(self.options.get("seed_words", []), corpus)
        if output is None:
            return self._fit(corpus, seeds, progress, None)
        settings = self.kind, self.k, self.seed, self.options, seeds
        identity = identity_of(*settings, corpus.fingerprint, corpus.cleaning)
        path = checkpoint_path(output.path)
        checkpoints = Checkpoints(path, identity, device, output.checkpoint_every)
        if output.is_finished(identity, device, corpus):
            from gpu_topics.sampling.engine import dismiss_ranks

            if checkpoints.path.exists():
                checkpoints.load()  # refuses that of another fit, which must not be removed
            dismiss_ranks(self.site)
            self.site.tell(f"{output.path} already holds this fit, finished.")
            model = load(output.path, device, self.threads)
            model.finish_saving(output.path)
        else:
            if corpus.path is None:
                CorpusLink.beside(output.path, corpus).check_writable(output.overwrite)
            output.prepare(checkpoints, self.site)
            model = self._fit(corpus, seeds, progress, checkpoints)
            model.save(output.path, output.overwrite)
        checkpoints.remove()
        return model

    def _documents(self, corpus: Corpus) -> Documents:
        room = WORDS_SHARE * self.backend.host_memory(self.site.memory)
        if self.site.ranks.size > 1 or 4 * corpus.receipt().kept_tokens > room:
            return corpus.documents(empty=Scratch(self.site.folder).empty)
        return corpus.documents()

    def _fit(
        self,
        corpus: Corpus,
        seeds: Sequence[SeedGroup],
        progress: Progress | None,
        checkpoints: Checkpoints | None,
    ) -> Model:
        model_class = find_kind(self.kind).model_class()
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
        steering = Steering.of(seeds, corpus, documents, self.k)
        settings = self.k, self.seed, options, self.backend
        job = FitJob(corpus, documents, *settings, progress, steering, self.site, checkpoints)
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
            labels=labels_of(seeds, self.k),
            seed_groups=seeds,
        )
        return model_class(record, link, corpus, self.backend.name, self.threads)


def assist(
    ranks: Ranks, device: str, threads: int | None, output: Path, memory: float | None
) -> None:
    """What a rank other than the leader does for a fit. It reads no file."""
    from gpu_topics.sampling.engine import join_chain

    folder = output.parent if output.parent.is_dir() else None
    join_chain(ranks.backend(device, threads), Site(ranks, memory_in_bytes(memory), folder))
