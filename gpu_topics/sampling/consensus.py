"""Groups the topics of many chains into the few that the chains agree on.

A topic is the unit vector of the roots of its word probabilities, weighted by its tokens. Groups
are merged by Ward's method, and after each round of merges every topic moves to the nearest
group: one greedy pass would turn on its first few choices. Vectors are rounded to whole numbers,
so that their products are exact, whatever library and threads compute them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts

UNIT = 2048  # a vector's length; its square is well within a float's 24 bits
COMPARED_WORDS = 768  # the first rows of the counts; or 8 for each topic
ROUNDS = (3, 2, 1.45, 1.15, 1)  # the groups left after each, as multiples of k
MOVES = 2  # in a round
TRIAL_WORDS = 10  # of each topic, by which stability is measured
Groups = NDArray[np.int64]


class TopicVectors:
    """A row for each topic, and its tokens."""

    def __init__(self, vectors: NDArray[np.float32], sizes: NDArray[np.float64]) -> None:
        self.vectors, self.sizes = vectors, sizes

    @classmethod
    def of(cls, table: SparseCounts, words: int) -> "TopicVectors":
        counts = table.between(0, words).matrix().T.astype(np.float32).toarray()
        return cls(_of_unit_length(np.sqrt(counts)), table.column_totals() + 1)

    def __getitem__(self, chosen: Any) -> "TopicVectors":
        return TopicVectors(self.vectors[chosen], self.sizes[chosen])

    def means(self, groups: Groups) -> "TopicVectors":
        from scipy.sparse import csr_array

        sizes = np.bincount(groups, self.sizes).astype(np.float64)
        shares = (self.sizes / sizes[groups]).astype(np.float32)
        members = csr_array((shares, (groups, np.arange(len(groups)))))
        return TopicVectors(np.rint(members @ self.vectors), sizes)

    def nearest(self, centres: "TopicVectors") -> Groups:
        """For each topic, one of the centres; those that get none are not numbered."""
        best = (self.vectors @ _of_unit_length(centres.vectors).T).argmax(axis=1)
        return np.unique(best, return_inverse=True)[1]


def consensus(chains: Sequence[TopicCounts], k: int, seeded: int = 0) -> TopicCounts:
    """`k` topics from chains whose words are listed commonest first.

    The first `seeded` topics have the same meaning in every chain, and keep their numbers.
    """
    pooled = TopicCounts.side_by_side(chains)
    groups = np.concatenate([np.arange(chain.k) for chain in chains])
    if (free := groups >= seeded).any():
        vectors = TopicVectors.of(pooled.word_counts, max(COMPARED_WORDS, 8 * k))
        groups[free] = seeded + group_topics(vectors[free], k - seeded)
    return pooled.regrouped(groups, k)


def trial_words(trials: Sequence[TopicCounts]) -> NDArray[np.int32]:
    """The top words of each trial's topics, padded with -1."""
    top = np.full((len(trials), trials[0].k, TRIAL_WORDS), -1, np.int32)
    for lists, trial in zip(top, trials, strict=True):
        for row, own in zip(lists, trial.top_words(TRIAL_WORDS), strict=True):
            row[: len(own)] = own
    return top


def group_topics(topics: TopicVectors, k: int) -> Groups:
    """Each topic's group. There are `k`, unless fewer topics differ."""
    groups = topics.nearest(topics[: int((ROUNDS[0] + 1) * k)])
    for multiple in ROUNDS:
        groups = ward_groups(topics.means(groups), int(multiple * k))[groups]
        for _ in range(MOVES):
            moved = topics.nearest(topics.means(groups))
            if moved.max() + 1 < k or (moved == groups).all():
                break
            groups = moved
    return groups


def ward_groups(points: TopicVectors, count: int) -> Groups:
    """Merge the pair that adds least to the weighted sum of squares, until `count` are left."""
    sizes, groups = points.sizes.copy(), np.arange(len(points.sizes))
    if len(groups) <= count:
        return groups
    products = (points.vectors @ points.vectors.T).astype(np.float64)
    costs = products.diagonal()[:, None] + products.diagonal() - 2 * products
    costs *= sizes[:, None] * sizes / (sizes[:, None] + sizes)
    np.fill_diagonal(costs, np.inf)
    partners, least = costs.argmin(axis=1), costs.min(axis=1)
    for _ in range(len(groups) - count):
        other = partners[one := least.argmin()]
        joined = (sizes + sizes[one]) * costs[one] + (sizes + sizes[other]) * costs[other]
        joined = (joined - sizes * least[one]) / (sizes + sizes[one] + sizes[other])
        costs[one] = costs[:, one] = joined
        costs[other] = costs[:, other] = np.inf
        sizes[one] += sizes[other]
        groups[groups == other] = one
        stale = np.flatnonzero((partners == one) | (partners == other))
        stale = np.append(stale, [one, other])
        partners[stale], least[stale] = costs[stale].argmin(axis=1), costs[stale].min(axis=1)
    return np.unique(groups, return_inverse=True)[1]


def _of_unit_length(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.square(rows).sum(axis=1, keepdims=True))
    return np.rint(rows * (UNIT / np.maximum(lengths, np.float32(1e-9))))
