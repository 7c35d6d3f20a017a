"""The window and bigram models as users meet them."""

from __future__ import annotations

from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.corpus.inputs import NewText
from gpu_topics.errors import InputError, whole_number
from gpu_topics.models.base import FitJob, Fitted
from gpu_topics.models.lda.search import LdaSearch
from gpu_topics.models.sampled import SampledModel
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.inference import WindowInference
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import MOST_DOCUMENTS, WindowSettings
from gpu_topics.models.window.shareable import without_rare_pairs
from gpu_topics.sampling.topic_counts import STORED_TERMS

if TYPE_CHECKING:
    import pandas as pd

_SETTINGS = [field.name for field in fields(WindowSettings)]


class WindowModel(SampledModel):
    """Each word depends on its topic and on one of the `window` words before it."""

    title = "Window model"
    method = (
        "a window topic model, in which a word depends on its topic and on one of the words "
        "before it (window of {window}, {prior} prior)"
    )
    needs_word_order = True
    revises_rows = False  # its pairs' counts would no longer match
    earlier_options: ClassVar = {"min_pair_documents": 1}
    estimate_class = WindowEstimate
    inference_class = WindowInference
    search_class = LdaSearch
    sweep_cost = 4
    parts: WindowEstimate

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        checked = super().check_options(k, options) | asdict(_settings(k, options))
        least = options.get("min_pair_documents", defaults.LEAST_DOCUMENTS)
        checked["min_pair_documents"] = whole_number("min-pair-documents", least, 1, MOST_DOCUMENTS)
        return checked

    @classmethod
    def check_seedable(cls, options: dict[str, Any]) -> None:
        if options["prior"] == "flat":
            raise InputError(
                "Seed words weigh the word prior, and the flat prior is the same for every word. "
                "Use the backoff prior, or leave out the seed words."
            )

    @classmethod
    def make_sampler(cls, job: FitJob) -> WindowSampler:
        settings = _settings(job.k, job.options)
        return WindowSampler(job.documents, job.k, job.backend, job.seed, settings, job.seed_prior)

    @classmethod
    def fit_estimate(cls, job: FitJob) -> Fitted:
        fitted = super().fit_estimate(job)
        assert isinstance(fitted.estimate, WindowEstimate)
        least = job.options["min_pair_documents"]
        estimate = without_rare_pairs(fitted.estimate, job.documents, least, job.backend)
        terms = _pair_terms(estimate, job.corpus.vocabulary)
        return replace(fitted, estimate=estimate, topic_terms=terms)

    def check_updatable(self) -> None:
        if self.parts.table_counts is None:
            raise InputError(
                f"A {self.kind} model with the flat prior cannot be updated: its topics have no "
                "word probabilities for new documents to build on. Fit again on old and new "
                "text, with the backoff prior if you will want updates."
            )

    def further_sampler(self, job: FitJob, text: NewText) -> WindowSampler:
        learned = {"gamma": self.gamma.tolist(), "strength": self.strength}
        return self.make_sampler(replace(job, options=job.options | learned))

    def shareable(self, later: Any, earlier: Any, job: FitJob) -> WindowEstimate:
        common = without_rare_pairs(later, job.documents, earlier.min_pair_documents, job.backend)
        known = np.append(common.pairs.keys, earlier.pairs.keys)
        return replace(later, pairs=later.pairs.subset(np.isin(later.pairs.keys, known)))

    def counted_terms(self) -> dict[str, list[list[str]]]:
        return _pair_terms(self.parts.grouped(self.grouping), self.vocabulary)

    @classmethod
    def options_match(cls, estimate: Any, options: dict[str, Any]) -> bool:
        prior = "flat" if estimate.table_counts is None else "backoff"
        found = len(estimate.gamma), prior, estimate.min_pair_documents
        return (options["window"], options["prior"], options["min_pair_documents"]) == found

    @property
    def gamma(self) -> NDArray[np.float64]:
        """The prior weight of each lag in a document, nearest first, shape (window,)."""
        return self.parts.gamma

    @property
    def strength(self) -> float:
        """How many tokens the prior is worth in a topic's distribution after one context."""
        return self.parts.strength

    @property
    def lag_shares(self) -> NDArray[np.float64]:
        """The share of the training tokens that depend on each lag, shape (window,)."""
        return self.parts.lag_counts / self.parts.lag_counts.sum()

    def pairs(self, n: int = defaults.SHOWN, after: str | None = None) -> pd.DataFrame:
        """Each topic's `n` likeliest word pairs: topic, context, word and probability.

        That is the pair's share of the topic's tokens or, `after` one context word, the word's
        probability given the topic and that context. A model keeps only the pairs of at least
        `min_pair_documents` different documents.
        """
        import pandas as pd

        n, words = whole_number("n", n, 1, 2**31), self.vocabulary
        grouped = self.parts.grouped(self.grouping)
        if after is None:
            topics = grouped.top_pairs(n)
        else:
            topics = grouped.words_after(self._word_id(after), n)
        rows = [
            (topic, words[context], words[word], probability)
            for topic, pairs in enumerate(topics)
            for context, word, probability in pairs
        ]
        return pd.DataFrame(rows, columns=["topic", "context", "word", "probability"])

    def notes(self) -> list[str]:
        if len(self.parts.pairs.contexts):
            return super().notes()
        return [
            *super().notes(),
            f"No pair of words is in {self.parts.min_pair_documents:,} different documents, so "
            "the model keeps none and ignores word order in new text. Fit more documents, or "
            "lower --min-pair-documents if the model file stays private.",
        ]

    def info(self) -> dict[str, Any]:
        learned = {"gamma": self.gamma.tolist(), "strength": self.strength}
        return super().info() | learned | {"lag_shares": self.lag_shares.tolist()}

    def _word_id(self, word: str) -> int:
        if isinstance(word, str):
            text = self.new_text([word])
            if len(text.corpus.tokens) == len(text.documents.words) == 1:
                return int(text.documents.words[0])
        raise InputError(
            f"{word!r} is not a word of this model. Give one word that it kept: "
            "stop words, numbers and rare words are left out."
        )


class BigramModel(WindowModel):
    title = "Bigram model"
    method = (
        "a bigram topic model, in which a word depends on its topic and on the word before it "
        "({prior} prior)"
    )

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("window", 1) != 1:
            raise InputError(
                "The bigram model has a window of 1. Leave out the window, or use the window model."
            )
        return super().check_options(k, options | {"window": 1})


def _pair_terms(estimate: WindowEstimate, words: list[str]) -> dict[str, list[list[str]]]:
    # A word that follows itself, as in "percent percent", adds nothing to the topic's words.
    pairs = [
        [f"{words[context]} {words[word]}" for context, word, _ in topic if context != word]
        for topic in estimate.top_pairs(3 * STORED_TERMS)
    ]
    return {"pairs": [topic[:STORED_TERMS] for topic in pairs]}


def _settings(k: int, options: dict[str, Any]) -> WindowSettings:
    return WindowSettings.resolve(k, **{key: options[key] for key in _SETTINGS if key in options})
