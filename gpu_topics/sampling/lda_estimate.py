"""What an LDA fit leaves: its priors, and its counts summed over the kept samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.checks import whole_number
from gpu_topics.documents import Documents
from gpu_topics.sampling.choices import posterior_means
from gpu_topics.sampling.lda_inference import LdaInference
from gpu_topics.sampling.priors import check_topic_count, topic_prior, word_prior
from gpu_topics.sampling.schedule import MAX_SWEEPS
from gpu_topics.sampling.sparse_counts import SparseCounts


@dataclass(frozen=True, eq=False)
class LdaEstimate:
    alpha: NDArray[np.float64]
    beta: float
    samples: int
    word_counts: SparseCounts
    document_counts: SparseCounts
    origins: Sequence[int] = ()
    _on_devices: dict[Any, LdaInference] = field(default_factory=dict, init=False, repr=False)

    @property
    def k(self) -> int:
        return len(self.alpha)

    @property
    def vocabulary_size(self) -> int:
        return len(self.word_counts)

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the training tokens."""
        totals = self.word_counts.column_totals()
        return totals / totals.sum()

    def by_falling_share(self) -> Self:
        order = np.argsort(-self.shares, kind="stable")
        return replace(
            self,
            alpha=self.alpha[order],
            origins=order.tolist(),
            word_counts=self.word_counts.reordered(order),
            document_counts=self.document_counts.reordered(order),
        )

    def topic_word(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self._word_topic().T)

    def top_words(self, n: int) -> list[NDArray[np.int64]]:
        """Each topic's likeliest words, of those that it was ever given."""
        return self._by_topic(self.word_counts.rows(), n)

    def top_probabilities(self, n: int) -> list[NDArray[np.float64]]:
        table, prior = self.word_counts, self.beta * self.samples
        totals = table.column_totals() + prior * len(table)
        return self._by_topic((table.counts + prior) / totals[table.columns], n)

    def _by_topic(self, values: NDArray[Any], n: int) -> list[NDArray[Any]]:
        """From a value for each cell of `word_counts`, those of each topic's `n` largest."""
        table = self.word_counts
        order = np.lexsort((-table.counts.astype(np.int64), table.columns))
        ends = np.cumsum(np.bincount(table.columns, minlength=self.k))
        return [topic[:n] for topic in np.split(values[order], ends[:-1])]

    def doc_topic(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        counts = self.document_counts.dense(first, last)
        theta = posterior_means(counts, self.samples, self.alpha)
        theta[~counts.any(axis=1)] = np.nan
        return theta

    def infer(self, documents: Documents, backend: Backend, seed: int) -> NDArray[np.float64]:
        with backend.active():
            theta = self._on(backend).proportions(documents, seed)
        theta[documents.lengths == 0] = np.nan
        return theta

    def score(self, documents: Documents, backend: Backend, seed: int) -> tuple[float, int]:
        with backend.active():
            return self._on(backend).score(documents, seed)

    def next_word(self, beginning: Documents, backend: Backend, seed: int) -> NDArray[np.float64]:
        with backend.active():
            theta = self._on(backend).proportions(beginning, seed)[0]
        table = self.word_counts
        per_count = theta / (table.column_totals() + self.beta * self.samples * len(table))
        seen = np.bincount(table.rows(), table.counts * per_count[table.columns], len(table))
        return seen + self.beta * self.samples * per_count.sum()

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        counts = self.word_counts.stored("word") | self.document_counts.stored("document")
        return {"beta": self.beta, "samples": self.samples}, {"alpha": self.alpha, **counts}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Self:
        k = check_topic_count(len(arrays["alpha"]))
        return cls(
            topic_prior(arrays["alpha"], k),
            word_prior(header["beta"]),
            whole_number("samples", header["samples"], 1, MAX_SWEEPS),
            SparseCounts.restore(arrays, "word", k),
            SparseCounts.restore(arrays, "document", k),
        )

    def _word_topic(self) -> NDArray[np.float64]:
        phi = self.word_counts.dense()
        phi += self.beta * self.samples
        phi /= phi.sum(axis=0)
        return phi

    def _on(self, backend: Backend) -> LdaInference:
        device = backend.xp, backend.name, backend.description
        if device not in self._on_devices:
            self._on_devices[device] = LdaInference(backend, self._word_topic(), self.alpha)
        return self._on_devices[device]
