"""The word distributions that an LDA sweep reads, made afresh from the counts before each."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import random_bits
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sweep import Phi, WordLists
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.tables import by_chunks, padded, padded_width
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior

# The bound between a drawn row's light and heavy cells is these multiples of beta and of the
# word's mean count.
BOUND_IN_BETAS = 0.25
BOUND_IN_MEANS = 0.02
# A warm beta is the lesser of these multiples of the table's mean count and of its root.
WARM_IN_MEANS = 1 / 3
WARM_IN_ROOTS = 0.15
# The beta that is kept is at most this multiple of the mean count in a small topic's column.
BETA_IN_SMALL_MEANS, SMALL_QUANTILE = 0.25, 0.05
LOW_BETA_K = 512  # beyond it, the usual least beta starves most topics, and is only a warm one
LEAST_CHARGED = 0.05  # or an empty topic could take every token at once
PASSAGE_TOKENS = 150
BACKGROUND = 3  # the weight of the corpus's word frequencies, beside 1 for the passage
START_BACKGROUND = 0.02  # the same, beside 1 for the counts that a chain starts from
START_SWEEPS = 3


def warm_beta(tokens: int, k: int, vocabulary_size: int) -> float:
    mean_count = tokens / (k * vocabulary_size)
    warm = min(WARM_IN_MEANS * mean_count, WARM_IN_ROOTS * mean_count**0.5)
    return max(warm, defaults.BETAS[0]) if k > LOW_BETA_K else warm


def least_beta(k: int) -> float:
    return float(f"{defaults.BETAS[0] * min(1, LOW_BETA_K / k):.2g}")


def suitable_beta(sizes: NDArray[np.int64], vocabulary_size: int) -> float:
    """For topics with these tokens: half the warm beta, unless that would starve the small ones."""
    half = warm_beta(int(sizes.sum()), len(sizes), vocabulary_size) / 2
    bearable = BETA_IN_SMALL_MEANS * np.quantile(sizes, SMALL_QUANTILE) / vocabulary_size
    return float(f"{np.clip(min(half, bearable), least_beta(len(sizes)), defaults.BETAS[1]):.2g}")


def weigh_start(
    weights: Array, counts: TopicCounts, word_totals: NDArray[np.int64], backend: Backend
) -> None:
    """Fill `weights` with the topics' word probabilities, for a chain to start from.

    A word that the counts lack is equally likely in every topic.
    """
    table, frequencies = counts.word_counts, (word_totals + 1) / (word_totals + 1).sum()
    known = np.flatnonzero(np.diff(table.offsets))
    shares = table.counts / table.column_totals()[table.columns] * frequencies[known].sum()
    frequencies[known] *= START_BACKGROUND
    weights[...] = backend.to_device(frequencies.astype(np.float32))[:, None]
    cells = backend.to_device(table.rows()), backend.to_device(table.columns.astype(np.int32))
    weights[cells] += backend.to_device(shares.astype(np.float32))


class PhiSource:
    """Several `chains`, which cannot be `listed`, have their padded tables side by side."""

    def __init__(
        self,
        backend: Backend,
        word_totals: NDArray[np.int64],
        k: int,
        listed: bool,
        seed_prior: SeedPrior = UNSEEDED,
        chains: int = 1,
    ) -> None:
        self.seed_prior, word_totals = seed_prior, seed_prior.with_room(word_totals)
        self.backend, self.word_totals, self.k, self.chains = backend, word_totals, k, chains
        self._tokens, self._width = int(word_totals.sum()), padded_width(k)
        self._warm_beta = warm_beta(self._tokens, k, len(word_totals))
        self._table = DirichletTable(backend, len(word_totals), (chains - 1) * self._width + k)
        self._lists = WordLists(backend, word_totals, k) if listed else None
        self._beta = backend.empty((self._table.width,), np.float32)

    def of_counts(self, *starts: TopicCounts) -> Phi:
        """From each chain's first topics. Its sweeps read whole rows."""
        tables = self._table.weights.reshape(-1, self.chains, self._width)
        for chain, counts in enumerate(starts):
            weigh_start(tables[:, chain], counts, self.word_totals, self.backend)
        return replace(self._phi(self._ones()), lists=None)

    def of_passages(self, *passages: tuple[Array, ...]) -> Phi:
        """From each chain's `passage_words`."""
        backend, weights = self.backend, self._table.weights
        per_token = BACKGROUND / self._tokens
        # An unused word still needs a positive weight and bound.
        background = (self.word_totals.astype(np.float32) + 1) * per_token
        rows = backend.xp.broadcast_to(backend.to_device(background)[:, None], weights.shape)
        by_chunks(backend, backend.xp.copyto, weights, rows)
        for chain, cells in enumerate(passages):
            words, topics, shares = map(backend.to_device, self.seed_prior.passages(*cells))
            weights[words, topics + chain * self._width] += shares
        if self._lists:
            self._lists.list_weights(weights, 1.01 * per_token, 1.01 * per_token)
        return self._phi(self._ones())

    def mean(self, counts: Array, earlier: Array, beta: float, warm: bool = False) -> Phi:
        """Of the counts carried on from `earlier` ones (see `kernels/momentum.cuh`).

        If `warm`, beta is raised. That would empty the smaller topics, whose mass it spreads over
        all words, so their sums are charged for only a share of it.
        """
        table, xp = self._table, self.backend.xp
        raised = max(beta, self._warm_beta) if warm else beta
        scales = table.scale.reshape(self.chains, -1)
        scale = scales[:, : self.k]
        if self._lists:
            totals = self._lists.list_counts(counts, earlier, raised)
            scale[...] = 1 / (totals + table.rows * raised)
        else:
            self._weigh(counts, raised, None, earlier)
        if self.chains > 1:
            scales[:, self.k :] = 0
        if raised > beta:
            sizes = xp.maximum(1 / scale - table.rows * raised, 0)
            charged = xp.clip(sizes * (self.k / self._tokens), LEAST_CHARGED, 1)
            scale[...] = 1 / (sizes + table.rows * (beta + (raised - beta) * charged))
        return self._phi(table.scale, holds_own_count=True)

    def drawn(self, counts: Array, beta: float, key: int) -> Phi:
        table = self._table
        self._weigh(counts, beta, key)
        if self._lists:
            self._lists.list_weights(table.weights, BOUND_IN_BETAS * beta, BOUND_IN_MEANS / self.k)
        return self._phi(table.scale)

    def _ones(self) -> Array:
        return padded(self.backend, np.ones((self.chains, self.k))).reshape(-1)

    def _phi(self, scale: Array, holds_own_count: bool = False) -> Phi:
        weights = self._table.weights.reshape(-1, self._width)
        return Phi(weights, scale, self._lists, holds_own_count, self.chains)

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
