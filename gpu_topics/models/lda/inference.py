"""LDA on new documents: the sweep kernel with phi held fixed."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sampler import LEAST_LISTED_K
from gpu_topics.models.lda.sweep import Phi, Topics, WordLists
from gpu_topics.sampling.inference import (
    BURN_IN,
    Chain,
    Floats,
    Inference,
    Scorer,
    row_products,
    word_weights,
)
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import by_chunks
from gpu_topics.sampling.topic_counts import TopicCounts

# A word's list has the topics above these multiples of beta and of the word's mean count.
BOUND_IN_BETAS, BOUND_IN_MEANS = 5, 0.08
# A piece's burn-in grows with its tokens. Every piece of a long document gets the whole of it.
LEAST_BURN_IN, TOKENS_PER_SWEEP = 12, 40
# A document of up to this many tokens may fit two topics almost equally, and keep to its first.
# The likeliest would then win too often, so its tokens start at random.
SHORT_TOKENS = 32


def settling(topics: Topics, phi: Phi) -> Callable[[int, bool], None]:
    """A shorter document is sooner settled, so it sits out the first sweeps of burn-in."""
    order, running, left = topics.order, topics.running, count(BURN_IN, -1)
    needed = LEAST_BURN_IN + np.diff(running, prepend=0) // TOKENS_PER_SWEEP

    def sweep(key: int, burning_in: bool) -> None:
        if taking_part := np.count_nonzero(needed >= next(left)):  # the longest come first
            topics.order, topics.running = order[:taking_part], running[:taking_part]
            topics.sample(phi, key, burning_in)

    return sweep


class LdaInference(Inference):
    def __init__(self, estimate: TopicCounts, backend: Backend) -> None:
        super().__init__(estimate, backend)
        (weights, scale), lists = word_weights(estimate, backend), None
        if estimate.k >= LEAST_LISTED_K:
            table = estimate.word_counts
            uses = np.bincount(table.rows(), table.counts, len(table)) / estimate.samples
            lists = WordLists(backend, np.ceil(uses).astype(np.int64), estimate.k)
            lists.list_weights(weights, BOUND_IN_BETAS * estimate.beta, BOUND_IN_MEANS / estimate.k)
        self.phi = Phi(weights, scale, lists)
        likeliest = by_chunks(backend, lambda rows: (rows * scale).argmax(axis=1), weights)
        self._likeliest = backend.xp.concatenate(likeliest).astype(np.uint16)

    def start_chain(self, documents: Documents, pieces: Pieces, key: int) -> Chain:
        """A token starts in the topic where its word is likeliest, which shortens burn-in."""
        topics, lengths = Topics(pieces, self.estimate.alpha, key), documents.lengths
        guided = self.backend.to_device(np.repeat(lengths > SHORT_TOKENS, lengths))
        likeliest = self._likeliest[pieces.words]
        topics.values[...] = self.backend.xp.where(guided, likeliest, topics.values)
        return [topics], settling(topics, self.phi)

    def scorer(self, documents: Documents, proportions: Sequence[Array]) -> Scorer:
        backend, phi = self.backend, self.phi
        scaled, words = proportions[0] * phi.scale, backend.to_device(documents.words)
        return lambda tokens, rows: row_products(backend, scaled, rows, phi.weights, words[tokens])

    def word_after(self, words: NDArray[np.int32], proportions: Sequence[Floats]) -> Floats:
        return self.estimate.expected_words(proportions[0])
