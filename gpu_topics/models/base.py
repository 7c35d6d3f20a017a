"""A fitted model: its topics, its documents, and what it makes of new text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Backend, select_backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.inputs import NewText, TextInput, as_corpus
from gpu_topics.corpus.terms import Features
from gpu_topics.embeddings.vectors import is_none
from gpu_topics.errors import InputError, whole_number
from gpu_topics.evaluation.perplexity import HeldOutScore
from gpu_topics.evaluation.row_fit import Usual
from gpu_topics.labels import checked_label, find_topic
from gpu_topics.models.analyses import ModelAnalyses
from gpu_topics.models.corpus_link import CorpusLink
from gpu_topics.models.edits import ModelEdits
from gpu_topics.models.file import ModelRecord, check_model_path, read_model, write_model
from gpu_topics.models.history import edit_sentences
from gpu_topics.models.registry import MODELS
from gpu_topics.models.saving import inherited_labels, save_model, tell_of_labels
from gpu_topics.sampling.checkpoints import Checkpoints
from gpu_topics.sampling.engine import Progress
from gpu_topics.sampling.priors import check_seed
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.groups import seed_notes
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior
from gpu_topics.storage import PathLike
from gpu_topics.storage.access import Access
from gpu_topics.text.cleaning import Cleaning
from gpu_topics.text.word_ids import WordIds, word_ids

if TYPE_CHECKING:
    import pandas as pd

BATCH_CELLS = 1 << 20
# The first row of a run of documents, and their topic shares.
ShareBlocks = Iterator[tuple[int, NDArray[np.float64]]]


def row_ranges(rows: int, width: int) -> Iterator[tuple[int, int]]:
    step = max(1, BATCH_CELLS // width)
    for first in range(0, max(rows, 1), step):
        yield first, min(first + step, rows)


@dataclass(frozen=True, kw_only=True)
class FitJob:
    """What a model is given to fit. `options` are as its `check_options` returned them."""

    corpus: Corpus
    documents: Documents
    k: int
    seed: int
    options: dict[str, Any]
    backend: Backend
    progress: Progress | None = None
    seed_prior: SeedPrior = UNSEEDED
    runtime: Runtime = Runtime()
    checkpoints: Checkpoints | None = None


@dataclass(frozen=True)
class Fitted:
    estimate: TopicCounts  # with topics numbered by falling share
    trace: Sequence[tuple[int, float]] = ()
    # Further columns of `Model.topics()`: for each name, up to STORED_TERMS terms for each topic.
    topic_terms: dict[str, list[list[str]]] = field(default_factory=dict)
    chosen: dict[str, int] = field(default_factory=dict)  # for the options that were left open
    stability: NDArray[np.float64] | None = None


class Model(ModelAnalyses, ModelEdits):
    """What `fit` and `load` return. A fit numbers its topics from 0 by falling share.

    New documents may come in any form that `fit` takes, and are cleaned as the training text was.

    Examples:
        >>> model = gt.fit(corpus, k=3)
        >>> model.label(0, "Weather")
        >>> model.topics(n=5)
        >>> model.examples("Weather", n=3)
        >>> model.documents()
        >>> new = ["Storms closed the coast road."]
        >>> model.transform(new).shape
        (1, 3)
        >>> model.coverage(new), model.perplexity(new), model.evaluate(new).unigram_perplexity
        >>> model.vocabulary[model.next_word("storms closed the").argmax()]
        >>> model.notes(), model.info()["mean_coherence"]
        >>> model.save("news.topics")
    """

    # Shared code learns what a model is and can do from these, and never from its name.
    title: ClassVar[str]
    method: ClassVar[str]  # ends "topics were fitted by ...", and may name values of `info`
    seeding: ClassVar[str]  # ends "a topic's seeds chose ..."
    named_by: ClassVar[str | None] = None  # the `topic_terms` that name a topic, if not its words
    is_sampled: ClassVar[bool] = False  # it has sweeps, and gives words a probability
    needs_word_order: ClassVar[bool] = False
    one_topic_each: ClassVar[bool] = False  # a document's shares are all 0 but for one 1
    revises_rows: ClassVar[bool] = True  # an update may blend a later chain into all its counts
    estimate_class: ClassVar[type[TopicCounts]] = TopicCounts
    earlier_options: ClassVar[dict[str, Any]] = {}  # for a file that is older than these options

    def __init__(
        self,
        record: ModelRecord,
        link: CorpusLink | None,
        corpus: Corpus | None = None,
        device: str = defaults.DEVICE,
        threads: int | None = None,
    ) -> None:
        self.record = record
        # What was sampled, and how it makes up the k topics. Until an edit, each part is a topic.
        self.parts, self.grouping = record.estimate, record.topic_grouping
        self.estimate = self.grouping.counts(self.parts)
        self.kind = record.kind
        self.k = self.grouping.k
        self.seed = record.seed
        self.vocabulary = record.vocabulary
        self.cleaning = record.cleaning
        self._link = link
        self._corpus = corpus
        self._device = device
        self._threads = threads
        self._terms_pending = self._is_new = corpus is not None

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        """Validate the options given, and return them complete and fit for JSON.

        Loading passes the result through here again.
        """
        raise NotImplementedError

    @classmethod
    def check_seedable(cls, options: dict[str, Any]) -> None:
        """Raise if seed words could not steer a fit with these options."""

    @classmethod
    def fit_estimate(cls, job: FitJob) -> Fitted:
        raise NotImplementedError

    @classmethod
    def options_match(cls, estimate: Any, options: dict[str, Any]) -> bool:
        """Whether a fit with these options could have left this estimate."""
        return True

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        """Shares of the `parts`."""
        raise NotImplementedError

    def _late_terms(self) -> dict[str, list[list[str]]]:
        """Further `topic_terms`, which are taken from the corpus only when first wanted."""
        return {}

    def counted_terms(self) -> dict[str, list[list[str]]]:
        """The `topic_terms` that follow from the counts alone."""
        return {}

    def _held_out_score(self, text: NewText) -> HeldOutScore:
        raise self._no_probabilities("perplexity")

    def held_out_notes(self, corpus: Corpus) -> list[str]:
        """What a reader of this model's perplexity on this corpus should know."""
        return []

    def check_updatable(self) -> None:
        """Raise, with the reason, if a chain cannot go on from this model's counts."""
        self.check_sampled(
            "updated", "Fit again on old and new text, or place new text with apply."
        )

    def check_sampled(self, done: str, advice: str) -> None:
        if not self.is_sampled:
            raise InputError(
                f"A {self.kind} model cannot be {done}: it groups whole documents in one pass, "
                f"and has no word probabilities for a sampler to go on from. {advice}"
            )

    @classmethod
    def make_sampler(cls, job: FitJob) -> Sampler:
        raise NotImplementedError

    def further_sampler(self, job: FitJob, text: NewText) -> Sampler:
        """For the new rows of an update, with the settings that this model learned."""
        return self.make_sampler(job)

    def shareable(self, later: TopicCounts, earlier: TopicCounts, job: FitJob) -> TopicCounts:
        """What that sampler counted, without what would give the new rows' text away."""
        return later

    @property
    def row_parts(self) -> TopicCounts:
        """`parts`, with all that the training rows' shares need."""
        return self.parts

    @cached_property
    def row_estimate(self) -> TopicCounts:
        """The same for `estimate`."""
        parts = self.row_parts
        return self.estimate if parts is self.parts else self.grouping.counts(parts)

    def features_of(self, corpus: Corpus) -> Features | None:
        """What these documents' own priors depend on, if they have any."""
        return None

    def prior_notes(self, corpus: Corpus) -> list[str]:
        """On new rows that lack what their priors depend on."""
        return self.parts.prior.missing(corpus) if self.parts.prior else []

    def share_blocks(self) -> ShareBlocks:
        """`doc_topic`, a run of rows at a time."""
        for first, last in row_ranges(self.record.document_count, self.parts.k):
            yield first, self.row_estimate.doc_topic(first, last)

    def example_scores(self, topics: list[int]) -> ShareBlocks:
        """How well each document stands for these topics: its share, or more if that is 1."""
        return ((first, block[:, topics]) for first, block in self.share_blocks())

    def fit_sentences(self) -> list[str]:
        """For a paper's methods: how the fit ran, and how the model was edited."""
        return edit_sentences(self.record.edits)

    @property
    def fitted_as(self) -> tuple[int, int]:
        """The numbers of topics and of documents with shares, before any edit."""
        edits = self.record.edits
        return (edits[0].k, edits[0].documents) if edits else (self.k, self.estimate.documents)

    @property
    def topic_terms(self) -> dict[str, list[list[str]]]:
        """Each topic's top terms besides its words, by their name, such as "phrases"."""
        self._complete_terms()
        return self.record.topic_terms

    def _complete_terms(self) -> None:
        if self._terms_pending:
            terms = self._late_terms() | self.record.topic_terms
            self.record, self._terms_pending = replace(self.record, topic_terms=terms), False

    @cached_property
    def word_ids(self) -> WordIds:
        """Each word's position in `vocabulary`."""
        return word_ids(self.vocabulary, self.cleaning)

    @cached_property
    def topic_word(self) -> NDArray[np.float64]:
        """Each topic's word probabilities, shape (k, V)."""
        return self.estimate.topic_word()

    @cached_property
    def doc_topic(self) -> NDArray[np.float64]:
        """Topic shares of each input row, shape (rows, k); NaN where its status is not ok."""
        return self.row_estimate.doc_topic()

    @property
    def coherence(self) -> NDArray[np.float64]:
        """Each topic's NPMI in the training documents, shape (k,)."""
        return self.record.coherence

    @property
    def stability(self) -> NDArray[np.float64]:
        """The share of each topic's top ten words that another seed is expected to give too.

        Its shape is (k,). It is NaN for a fit of one chain, which has no others to compare with.
        """
        return np.full(self.k, np.nan) if self.record.stability is None else self.record.stability

    @property
    def moved(self) -> NDArray[np.float64]:
        """How far `update` moved each topic: the share of its probability that changed words.

        Its shape is (k,). It is NaN for a new topic, and unless the last change was an update.
        """
        known = self.record.edits[-1].moved if self.record.edits else ()
        return np.append(known, np.full(self.k - len(known), np.nan))

    @cached_property
    def usual(self) -> Usual | None:
        """How well text like the training text fits. An older file needs its corpus to tell."""
        from gpu_topics.models.text_fit import usual_of

        with suppress(InputError):  # new text can be scored without the corpus
            return self.record.usual or usual_of(self)
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """The fit's options, with the chains and sweeps that it chose."""
        return self.record.options | self.record.chosen

    @property
    def trace(self) -> pd.DataFrame:
        """The training log likelihood per token, by sweep."""
        import pandas as pd

        sweeps, values = self.record.trace.T
        return pd.DataFrame({"sweep": sweeps.astype(np.int64), "log_likelihood": values})

    @property
    def corpus(self) -> Corpus:
        """The training corpus, which a loaded model opens on first use."""
        if self._corpus is None:
            if (link := self._located_link()) is None:
                raise InputError(
                    "This needs the model's documents, and a pickle holds none. "
                    "Use the model from before it was pickled."
                )
            corpus = link.open()
            if (len(corpus), corpus.vocabulary) != (self.record.document_count, self.vocabulary):
                raise InputError(
                    f"{link.path} does not match the model's documents and words, so one "
                    "of the two files is damaged. Copy them again, or fit again."
                )
            self._corpus = corpus
        return self._corpus

    @property
    def has_corpus(self) -> bool:
        """Whether `corpus` is at hand. A damaged file counts, and raises when it is opened."""
        return self._corpus is not None or bool((link := self._located_link()) and link.is_there())

    @property
    def has_all_rows(self) -> bool:
        """Whether `corpus` is at hand and whole. An update without it leaves only new rows."""
        tokens = self.record.word_counts.sum()
        return self.has_corpus and bool(self.corpus.vocabulary_counts.sum() >= tokens)

    @property
    def corpus_path(self) -> Path | None:
        return link.path if (link := self._located_link()) else None

    @property
    def access(self) -> Access:
        """Who may read both the model's file and its documents, and so what is made from them."""
        of_corpus = Access.of(self.corpus_path) if self._corpus is None else self._corpus.access
        return self.record.access & of_corpus

    @property
    def labels(self) -> list[str]:
        """Each topic's label; empty where it has none."""
        return list(self.record.labels) or [""] * self.k

    def label(self, topic: int | str, label: str) -> None:
        """Name a topic. `save` keeps the labels.

        Args:
            topic: The topic's number or its present label.
            label: The new label, or "" to remove it.
        """
        labels = self.labels
        labels[find_topic(topic, labels)] = checked_label(label)
        self.record = replace(self.record, labels=tuple(labels))

    def topic_records(self, n: int = defaults.SHOWN) -> list[dict[str, Any]]:
        """The rows of `topics()` as plain Python values."""
        n = whole_number("n", n, 1, 2**31)
        shares, stability, labels = self.estimate.shares, self.stability, self.labels
        return [
            {
                "topic": topic,
                "share": float(shares[topic]),
                "coherence": float(self.coherence[topic]),
                "words": [self.vocabulary[word] for word in words],
                **{name: terms[topic][:n] for name, terms in self.topic_terms.items()},
                "label": labels[topic],
                "stability": None if np.isnan(stability[topic]) else float(stability[topic]),
            }
            for topic, words in enumerate(self.estimate.top_words(n))
        ]

    def topics(self, n: int = defaults.SHOWN) -> pd.DataFrame:
        """A row for each topic: its share of the words, coherence, top words, phrases and label.

        Args:
            n: How many words and phrases to list for each topic.
        """
        import pandas as pd

        return pd.DataFrame(self.topic_records(n)).astype({"stability": float})

    def documents(self, new: TextInput | None = None, *, embeddings: Any = None) -> pd.DataFrame:
        """A row for each input row: id, status, tokens, the metadata, then the topic shares.

        New documents also have a `fit` from 0 to 1. The table's `attrs["notes"]` says if they fit
        much worse than the training text did, and lists the words behind that.

        Args:
            new: Documents to describe in place of the training documents.
            embeddings: As for `transform`.
        """
        from gpu_topics.analysis.tables import as_frame, document_batches

        corpus = None if new is None else self.new_corpus(new, embeddings)
        notes: list[str] = []
        frame = as_frame(document_batches(self, corpus, notes=notes))
        frame.attrs["notes"] = notes
        return frame

    def examples(
        self, topic: int | str, n: int = defaults.SHOWN, min_tokens: int = 1
    ) -> pd.DataFrame:
        """The distinct documents with most of a topic: id, row, share, metadata and text.

        Args:
            topic: The topic's number or label.
            n: How many documents to give.
            min_tokens: Documents with fewer kept words are skipped.
        """
        import pandas as pd

        from gpu_topics.analysis.examples import example_columns, example_records

        [records] = example_records(self, [find_topic(topic, self.labels)], n, min_tokens)
        return pd.DataFrame(records, columns=example_columns(self.corpus))

    def transform(
        self, new: TextInput, seed: int | None = None, *, embeddings: Any = None
    ) -> NDArray[np.float64]:
        """Topic shares of new documents, shape (rows, k); NaN for one with no known word.

        Args:
            new: The documents. Each one's shares do not depend on the others.
            seed: A seed in place of the fit's.
            embeddings: Their vectors, in any form that `fit` takes, if the fit had embeddings.
        """
        seed = self.seed if seed is None else check_seed(seed)
        return self.grouping.shares(self._infer(self.new_text(new, embeddings), seed))

    def coverage(self, new: TextInput) -> float:
        """The share of tokens that the model knows, stop words and numbers aside.

        Args:
            new: The documents whose tokens are counted.
        """
        return self.new_text(new).coverage()

    def evaluate(self, held_out: TextInput, *, embeddings: Any = None) -> HeldOutScore:
        """Held-out perplexity, beside the unigram baseline and the known-word coverage.

        Its `notes` say whether the text fits much worse than the training text, and by which words.

        Args:
            held_out: Documents that the model was not fitted on.
            embeddings: As for `transform`.
        """
        from gpu_topics.models.text_fit import sampled_verdict

        text = self.new_text(held_out, embeddings)
        score, fit = self._held_out_score(text), sampled_verdict(self, text)
        notes = [*self.held_out_notes(text.corpus), *self.prior_notes(text.corpus)]
        if score.perplexity > score.unigram_perplexity:
            notes.append("The topics predict this text worse than word frequencies alone do.")
        return replace(score, fit=fit, notes=(*notes, *fit.notes()))

    def perplexity(self, held_out: TextInput, *, embeddings: Any = None) -> float:
        """Perplexity of each document's second half given its first. Lower is better.

        Args:
            held_out: Documents that the model was not fitted on.
            embeddings: As for `transform`.
        """
        return self.score(held_out, embeddings).perplexity

    def score(self, held_out: TextInput, embeddings: Any = None) -> HeldOutScore:
        """As `evaluate` in half the time, without its `fit` and `notes`."""
        return self._held_out_score(self.new_text(held_out, embeddings))

    def next_word(self, tokens: str | Sequence[str]) -> NDArray[np.float64]:
        """The probability of each word of `vocabulary` coming next, shape (V,).

        Args:
            tokens: The beginning of a document, as a string or as tokens.
        """
        raise self._no_probabilities("next word")

    def notes(self) -> list[str]:
        """Anything about this fit that its user should know."""
        return seed_notes(self.record.seed_groups, self.estimate, self.vocabulary)

    def info(self) -> dict[str, Any]:
        """Settings and sizes, as plain Python values."""
        record = self.record
        return {
            "model": self.kind,
            "topics": self.k,
            "documents": record.document_count,
            "tokens": int(record.word_counts.sum()),
            "vocabulary": len(self.vocabulary),
            "seed": self.seed,
            **self.settings,
            **({"seed_words": list(map(asdict, record.seed_groups))} if record.seed_groups else {}),
            **({"edits": " ".join(edit_sentences(record.edits))} if record.edits else {}),
            "mean_coherence": float(self.coherence.mean()),
            **(
                {} if record.stability is None else {"mean_stability": float(self.stability.mean())}
            ),
            "fitted_on": record.fitted_on,
            "cleaning": self.cleaning.to_dict(),
            "corpus_file": self.corpus_path and str(self.corpus_path),
        }

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the model, and its corpus beside it unless that came from a corpus file.

        Args:
            path: The model file, which will hold no documents.
            overwrite: Whether to replace an existing model, and the corpus written with it.
                A new fit takes over that model's labels where topics match.
        """
        self.save_aloud(path, overwrite, Runtime())

    def save_aloud(self, path: PathLike, overwrite: bool, runtime: Runtime) -> None:
        """As `save`, telling `runtime` what became of a replaced model's labels and corpus."""
        path = check_model_path(path, overwrite)
        link, corpus = self._located_link(), None
        if link is None or self._corpus_follows(link, path):
            corpus = self.corpus
            link = CorpusLink.beside(path, corpus)
            link.check_writable(overwrite)
        try:
            self._complete_terms()
            self._note_rows()
        finally:
            record, carried, lost = (
                inherited_labels(path, self.record) if self._is_new else (self.record, 0, [])
            )
            self._link = save_model(path, record, link, corpus, overwrite, self.access, runtime)
            self.record, self._is_new = record, False
            tell_of_labels(path, carried, lost, runtime)

    def save_labels(self, path: PathLike) -> None:
        """Rewrite the file that this model was loaded from, leaving its corpus file alone."""
        assert self._link is not None
        write_model(check_model_path(path, True), self.record, self._link, True)

    def finish_saving(self, path: PathLike) -> None:
        """Add to this model's file what an interrupted `save` left out."""
        saved, self._terms_pending = self.record, True
        self._complete_terms()
        self._note_rows()
        if self.topic_terms.keys() != saved.topic_terms.keys() or saved.usual is None:
            self.save_labels(path)

    def edited(self, record: ModelRecord, corpus: Corpus | None = None) -> Model:
        """A model on the same device with this record, and the same corpus unless one is given.

        If the record has no `topic_terms`, they are found afresh.
        """
        link, held = (self._link, self._corpus) if corpus is None else (None, corpus)
        model = type(self)(record, link, held, self._device, self._threads)
        model._is_new, model._terms_pending = False, not record.topic_terms and model.has_corpus
        model.record = replace(record, topic_terms=record.topic_terms | model.counted_terms())
        return model

    def bare(self, record: ModelRecord) -> Model:
        """A model on the same device with this record and no corpus, to infer with."""
        return type(self)(record, None, None, self._device, self._threads)

    def _note_rows(self) -> None:
        """Keep what updates and checks of new text need to know of the corpus, if it is open."""
        from gpu_topics.corpus.row_keys import row_keys, row_marks

        if (corpus := self._corpus) is not None:
            marks = self.record.row_marks
            marks = row_marks(corpus, row_keys(corpus)) if marks is None else marks
            self.record = replace(self.record, row_marks=marks, usual=self.usual)

    def _corpus_follows(self, link: CorpusLink, path: Path) -> bool:
        if not link.is_intact():
            return self._corpus is not None
        # Another model's own corpus goes when that model is replaced, if none beside it needs it.
        borrowed = link.is_named_by_a_fit and link.path.parent != path.resolve().parent
        return borrowed or not link.given

    def _located_link(self) -> CorpusLink | None:
        self._link = self._link and self._link.located()
        return self._link

    @property
    def backend(self) -> Backend:
        return select_backend(self._device, self._threads)

    def check_embeddings(self, given: Any) -> None:
        """Of new documents, before any are made."""
        if not (given is None or is_none(given) or self.settings.get("embeddings")):
            raise InputError("The model was fitted without embeddings. Leave them out.")

    def new_cleaning(self, to_learn: bool) -> Cleaning:
        """What new text repeats within itself is looked for only if the model is to learn it."""
        return self.cleaning if to_learn else replace(self.cleaning, keep_repeats=True)

    def new_corpus(
        self, new: TextInput, embeddings: Any = None, to_learn: bool = False, **reading: Any
    ) -> Corpus:
        """Any input, cleaned as the training text was."""
        self.check_embeddings(embeddings)
        cleaning = self.new_cleaning(to_learn)
        corpus = as_corpus(new, cleaning, self.vocabulary, self._threads, **reading)
        return corpus if embeddings is None else corpus.with_embeddings(embeddings, self._device)

    def new_text(self, new: TextInput, embeddings: Any = None) -> NewText:
        """Any input as the model reads it, without its stop phrases and boilerplate."""
        corpus = self.new_corpus(new, embeddings)
        self.check_word_order(self.kind, corpus)
        view = corpus.for_model(self.word_ids, self.cleaning, self.record.boilerplate)
        return NewText(view, self.word_ids, self.cleaning)

    def shares_of(self, text: NewText) -> NDArray[np.float64]:
        """As `transform`, for text that is ready."""
        return self.grouping.shares(self.part_shares_of(text))

    def part_shares_of(self, text: NewText) -> NDArray[np.float64]:
        return self._infer(text, self.seed)

    @classmethod
    def check_word_order(cls, kind: str, corpus: Corpus) -> None:
        if cls.needs_word_order and not corpus.ordered:
            raise InputError(
                f"The {kind} model needs words in their order, and this input holds only counts. "
                "Give the original text, or use the lda model."
            )

    def _no_probabilities(self, wanted: str) -> InputError:
        return InputError(
            f"A {self.kind} model gives no probability to words, so it has no {wanted}. "
            "Compare it by coherence, or fit the lda model."
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle may be opened where the GPU that fitted the model is not."""
        return vars(self) | {"_device": "cpu" if self._device == "cpu" else "auto"}

    def __repr__(self) -> str:
        return (
            f"<Model {self.kind}: {self.k} topics, {self.record.document_count:,} documents, "
            f"{len(self.vocabulary):,} words>"
        )


def load(path: PathLike, device: str = defaults.DEVICE, threads: int | None = None) -> Model:
    """Open a model file, wherever it was fitted.

    Args:
        path: The model file. Its corpus file is opened only when the documents are needed.
        device: Where new text is scored: "auto", "cpu", "cuda" or "cuda:N".
        threads: The number of CPU threads, if not all cores.

    Examples:
        >>> model.save("news.topics")
        >>> gt.load("news.topics").k == model.k
        True
    """
    record, link = read_model(path)
    return MODELS[record.kind].model_class()(record, link, None, device, threads)
