"""The word distributions that an LDA sweep reads, made afresh from the counts before each."""

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.lda_sweep import Phi
from gpu_topics.sampling.passages import BACKGROUND
from gpu_topics.sampling.tables import padded
from gpu_topics.sampling.word_lists import WordLists
from gpu_topics.seeds.steering import UNSEEDED, Steering

# The bound between a drawn row's light and heavy cells is these multiples of beta and of the
# word's mean count.
BOUND_IN_BETAS = 0.25
BOUND_IN_MEANS = 0.02


class PhiSource:
    def __init__(
        self,
        backend: Backend,
        word_totals: NDArray[np.int64],
        k: int,
        listed: bool,
        steering: Steering = UNSEEDED,
    ) -> None:
        self.steering, word_totals = steering, steering.with_room(word_totals)
        self.backend, self.word_totals, self.k = backend, word_totals, k
        self._tokens = int(word_totals.sum())
        self._table = DirichletTable(backend, len(word_totals), k)
        self._lists = WordLists(backend, word_totals, k) if listed else None
        self._beta = backend.empty((self._table.width,), np.float32)

    def of_passages(self, cells: tuple[Array, ...]) -> Phi:
        """From `passage_words`."""
        backend, weights = self.backend, self._table.weights
        per_token = BACKGROUND / self._tokens
        # An unused word still needs a positive weight and bound.
        background = (self.word_totals.astype(np.float32) + 1) * per_token
        weights[...] = backend.to_device(background)[:, None]
        cells = self.steering.passages(*cells)
        words, topics, shares = map(backend.to_device, cells)
        weights[words, topics] += shares
        if self._lists:
            self._lists.list_weights(weights, 1.01 * per_token, 1.01 * per_token)
        return Phi(weights, padded(backend, np.ones(self.k)), self._lists)

    def mean(self, counts: Array, beta: float, heat: float = 0) -> Phi:
        table = self._table
        if self._lists:
            with self.steering.added_to(counts, self.backend, heat):
                totals = self._lists.list_counts(counts, beta)
                if self._tokens >= 2**30:  # the kernel's 32-bit totals may have wrapped
                    totals = counts.sum(axis=0)[: self.k]
            table.scale[: self.k] = 1 / (totals + table.rows * beta)
        else:
            self._weigh(counts, beta, None, heat)
        return Phi(table.weights, table.scale, self._lists, holds_own_count=True)

    def drawn(self, counts: Array, beta: float, key: int) -> Phi:
        table = self._table
        self._weigh(counts, beta, key)
        if self._lists:
            self._lists.list_weights(table.weights, BOUND_IN_BETAS * beta, BOUND_IN_MEANS / self.k)
        return Phi(table.weights, table.scale, self._lists)

    def _weigh(self, counts: Array, beta: float, key: int | None, heat: float = 0) -> None:
        self._beta.fill(beta)
        with self.steering.added_to(counts, self.backend, heat):
            self._table.weigh(counts, self._beta, key)
        self._table.normalise()
