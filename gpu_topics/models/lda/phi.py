"""The word distributions that an LDA sweep reads, made afresh from the counts before each."""

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import random_bits
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sweep import Phi, WordLists
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.tables import padded
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior

# The bound between a drawn row's light and heavy cells is these multiples of beta and of the
# word's mean count.
BOUND_IN_BETAS = 0.25
BOUND_IN_MEANS = 0.02
# A warm beta is the lesser of these multiples of the table's mean count and of its root.
WARM_IN_MEANS = 1 / 3
WARM_IN_ROOTS = 0.15
LEAST_CHARGED = 0.05  # or an empty topic could take every token at once
PASSAGE_TOKENS = 150
BACKGROUND = 3  # the weight of the corpus's word frequencies, beside 1 for the passage
START_SWEEPS = 3


class PhiSource:
    def __init__(
        self,
        backend: Backend,
        word_totals: NDArray[np.int64],
        k: int,
        listed: bool,
        seed_prior: SeedPrior = UNSEEDED,
    ) -> None:
        self.seed_prior, word_totals = seed_prior, seed_prior.with_room(word_totals)
        self.backend, self.word_totals, self.k = backend, word_totals, k
        self._tokens = int(word_totals.sum())
        mean_count = self._tokens / (k * len(word_totals))
        self._warm_beta = min(WARM_IN_MEANS * mean_count, WARM_IN_ROOTS * mean_count**0.5)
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
        cells = self.seed_prior.passages(*cells)
        words, topics, shares = map(backend.to_device, cells)
        weights[words, topics] += shares
        if self._lists:
            self._lists.list_weights(weights, 1.01 * per_token, 1.01 * per_token)
        return Phi(weights, padded(backend, np.ones(self.k)), self._lists)

    def mean(self, counts: Array, earlier: Array, beta: float, warm: bool = False) -> Phi:
        """Of the counts carried on from `earlier` ones (see `kernels/momentum.cuh`).

        If `warm`, beta is raised. That would empty the smaller topics, whose mass it spreads over
        all words, so their sums are charged for only a share of it.
        """
        table, xp = self._table, self.backend.xp
        raised = max(beta, self._warm_beta) if warm else beta
        scale = table.scale[: self.k]
        if self._lists:
            totals = self._lists.list_counts(counts, earlier, raised)
            scale[...] = 1 / (totals + table.rows * raised)
        else:
            self._weigh(counts, raised, None, earlier)
        if raised > beta:
            sizes = xp.maximum(1 / scale - table.rows * raised, 0)
            charged = xp.clip(sizes * (self.k / self._tokens), LEAST_CHARGED, 1)
            scale[...] = 1 / (sizes + table.rows * (beta + (raised - beta) * charged))
        return Phi(table.weights, table.scale, self._lists, holds_own_count=True)

    def drawn(self, counts: Array, beta: float, key: int) -> Phi:
        table = self._table
        self._weigh(counts, beta, key)
        if self._lists:
            self._lists.list_weights(table.weights, BOUND_IN_BETAS * beta, BOUND_IN_MEANS / self.k)
        return Phi(table.weights, table.scale, self._lists)

    def _weigh(self, counts: Array, beta: float, key: int | None, earlier: Array = None) -> None:
        self._beta.fill(beta)
        self._table.weigh(counts, self._beta, key, earlier)
        self._table.normalise()


def passage_words(
    documents: Documents, k: int, key: int
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.float32]]:
    """Distinct (word, topic) cells, with the word's share of the topic's passage.

    Topics start by leaning towards these: from random assignments, a chain spends its first tens
    of sweeps just telling them apart. Passage `t` lies around a random token in the `t`-th of `k`
    equal parts of the corpus.
    """
    chances = (random_bits(np.uint64(key), np.arange(k, dtype=np.uint64)) >> 11) / 2**53
    tokens = len(documents.words)
    middles = np.minimum(((np.arange(k) + chances) * tokens / k).astype(np.int64), tokens - 1)
    rows = np.searchsorted(documents.offsets, middles, side="right") - 1
    starts, ends = documents.offsets[rows], documents.offsets[rows + 1]
    starts = np.maximum(starts, np.minimum(middles - PASSAGE_TOKENS // 2, ends - PASSAGE_TOKENS))
    lengths = np.minimum(ends - starts, PASSAGE_TOKENS)
    topics, steps = np.nonzero(np.arange(PASSAGE_TOKENS) < lengths[:, None])
    words = documents.words[starts[topics] + steps].astype(np.int64)
    cells, counts = np.unique(words * k + topics, return_counts=True)
    return (
        (cells // k).astype(np.int32),
        cells % k,
        (counts / lengths[cells % k]).astype(np.float32),
    )
