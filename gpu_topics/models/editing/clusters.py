"""Keeps a prior that leans towards clusters of documents in step with the topics.

It weighs as much as a whole document. Without clusters of their own, new topics would lose half of
their rows' shares to the topics of the old clusters.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.terms import Features
from gpu_topics.sampling.neighbours.prior import NeighbourPrior


def after_split(
    prior: NeighbourPrior, by_row: NDArray[np.float64], corpus: Corpus, backend: Backend
) -> NeighbourPrior:
    """The last topics were one, and `by_row` has their proportions, or NaN.

    A row that leant towards that topic now leans towards its largest part in the row.
    """
    assert prior.features is not None
    (clusters, k), count = prior.table.shape, by_row.shape[1]
    ids, weights = prior.features.ids, prior.features.weights
    is_divided = (prior.table[:, -count:].sum(axis=1) > 0) & (
        prior.table[:, :-count].sum(axis=1) == 0
    )
    moves = is_divided[ids] & ~np.isnan(by_row[:, :1])
    largest = np.nan_to_num(by_row).argmax(axis=1)
    shares = np.eye(count)[largest] * (weights * moves).sum(axis=1, keepdims=True) / prior.strength
    ids = np.where(moves, clusters + largest[:, None], ids).astype(np.int32)
    grown = prior.on(Features(ids, weights)).with_clusters(corpus, shares, backend)
    table = grown.table[:, :k].copy()
    table[:, -count:] += grown.table[:, k:]
    return replace(grown, table=table)


def with_new_topics(
    prior: NeighbourPrior, shares: NDArray[np.float64], corpus: Corpus, backend: Backend
) -> NeighbourPrior:
    """`shares` are those of the new topics in the last rows of `corpus`, by their words alone."""
    is_theirs = shares.argmax(axis=1)[:, None] == np.arange(shares.shape[1])
    is_theirs &= shares.sum(axis=1, keepdims=True) > 0.5
    of_all = np.pad(is_theirs.astype(np.float64), [(len(corpus) - len(shares), 0), (0, 0)])
    return prior.with_clusters(corpus, of_all, backend)
