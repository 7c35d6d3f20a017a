"""What a window model's fit leaves: its priors, and its counts summed over the kept samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.sampling.lda_estimate import LdaEstimate
from gpu_topics.sampling.priors import LEAST_PRIOR, MOST_PRIOR, prior_values
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_view import TopicView
from gpu_topics.sampling.window.inference import WindowInference
from gpu_topics.sampling.window.pair_counts import PairCounts
from gpu_topics.sampling.window.predictive import Predictive
from gpu_topics.sampling.window.settings import WindowSettings


@dataclass(frozen=True, eq=False)
class WindowEstimate(TopicView):
    """`topics` holds what does not depend on word order. The flat prior has no `table_counts`."""

    gamma: NDArray[np.float64]
    strength: float
    lag_counts: NDArray[np.int64]
    table_counts: SparseCounts | None
    pairs: PairCounts
    _on_devices: dict[Any, WindowInference] = field(default_factory=dict, init=False, repr=False)

    @property
    def alpha(self) -> NDArray[np.float64]:
        return self.topics.alpha

    @property
    def beta(self) -> float:
        return self.topics.beta

    def by_falling_share(self) -> Self:
        order = np.argsort(-self.shares, kind="stable")
        return replace(
            self,
            topics=self.topics.by_falling_share(),
            table_counts=self.table_counts and self.table_counts.reordered(order),
            pairs=self.pairs.reordered(order),
        )

    @cached_property
    def predictive(self) -> Predictive:
        samples = self.topics.samples
        priors = np.full((self.vocabulary_size, self.k), self.beta * samples)
        if self.table_counts is not None:
            priors += self.table_counts.dense()
        priors *= self.strength * samples / priors.sum(axis=0)
        totals = self.pairs.context_totals(self.k) + self.strength * samples
        return Predictive(self.pairs, priors, np.reciprocal(totals, out=totals))

    def top_pairs(self, n: int) -> list[list[tuple[int, int, float]]]:
        """Each topic's likeliest (context, word, share of its tokens), the start symbol aside."""
        best = np.zeros((3, 0), np.int64)  # rows of pair, topic and count
        least = np.zeros(self.k, np.int64)
        for cells in self.pairs.chunks():
            chosen = np.flatnonzero(cells.counts > least[cells.topics])
            chosen = chosen[self.pairs.contexts[cells.pairs[chosen]] < self.vocabulary_size]
            new = [part[chosen].astype(np.int64) for part in vars(cells).values()]
            best = np.hstack([best, new])
            best = best[:, np.lexsort((-best[2], best[1]))]
            ranks = np.arange(best.shape[1]) - np.searchsorted(best[1], best[1])
            least[best[1, ranks == n - 1]] = best[2, ranks == n - 1]
            best = best[:, ranks < n]
        pairs, topics, counts = best
        shares = counts / self.topics.word_counts.column_totals()[topics]
        columns = self.pairs.contexts[pairs], self.pairs.words_of(pairs), shares
        return [
            list(zip(*(column[topics == topic].tolist() for column in columns), strict=True))
            for topic in range(self.k)
        ]

    def words_after(self, context: int, n: int) -> list[list[tuple[int, int, float]]]:
        """Each topic's likeliest (context, word, probability) after this one context."""
        table = self.predictive.after(context).T
        best = np.argsort(-table, axis=1, kind="stable")[:, :n].tolist()
        return [
            [(context, word, float(row[word])) for word in words]
            for row, words in zip(table, best, strict=True)
        ]

    def infer(self, documents: Documents, backend: Backend, seed: int) -> NDArray[np.float64]:
        with backend.active():
            theta, _ = self.on(backend).proportions(documents, seed)
        theta[documents.lengths == 0] = np.nan
        return theta

    def score(self, documents: Documents, backend: Backend, seed: int) -> tuple[float, int]:
        with backend.active():
            return self.on(backend).score(documents, seed)

    def next_word(self, beginning: Documents, backend: Backend, seed: int) -> NDArray[np.float64]:
        with backend.active():
            (theta,), (pi,) = self.on(backend).proportions(beginning, seed)
        contexts = [*beginning.words[::-1][: len(pi)], *[self.vocabulary_size] * len(pi)]
        return np.sum(
            [self.predictive.mixture(contexts[lag], theta * pi[lag]) for lag in range(len(pi))], 0
        )

    def on(self, backend: Backend) -> WindowInference:
        device = backend.xp, backend.name, backend.description
        if device not in self._on_devices:
            inference = WindowInference(backend, self.predictive, self.alpha, self.gamma)
            self._on_devices[device] = inference
        return self._on_devices[device]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        header, arrays = self.topics.stored()
        arrays |= {"gamma": self.gamma, "lag_counts": self.lag_counts} | self.pairs.stored()
        if self.table_counts is not None:
            arrays |= self.table_counts.stored("table")
        return header | {"strength": self.strength}, arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Self:
        topics, lag_counts = LdaEstimate.restore(header, arrays), arrays["lag_counts"]
        k, size, strength = topics.k, topics.vocabulary_size, header["strength"]
        window = WindowSettings.resolve(k, len(arrays["gamma"])).window
        tables = SparseCounts.restore(arrays, "table", k) if "table_counts" in arrays else None
        if not (isinstance(strength, float) and LEAST_PRIOR <= strength <= MOST_PRIOR * size):
            raise InputError("its strength is out of range")
        if not (
            (lag_counts.dtype, lag_counts.shape) == (np.int64, (window,))
            and lag_counts.min() >= 0 < lag_counts.sum(dtype=np.float64) < 2**62
            and (tables is None or len(tables) == size)
        ):
            raise InputError("its lag or table counts do not match its settings")
        gamma = prior_values("gamma", arrays["gamma"], window)
        pairs = PairCounts.restore(arrays, size, k)
        if (unused := topics.shares == 0).any() and unused[pairs.topics].any():
            raise InputError("it has pairs in a topic without words")
        return cls(topics, gamma, strength, lag_counts, tables, pairs)
