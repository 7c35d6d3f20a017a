"""The documents from which a chain learns and scores the priors that they have of their own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import random_bits
from gpu_topics.corpus.terms import Features

# Beyond both, a step of learning would take as long as several sweeps and tell no more.
SAMPLE_CELLS, LEAST_DOCUMENTS = 2**19, 5000


def sampled_rows(features: Features, lengths: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    """Rows that have words, in order. A row with a rare feature is likelier to be among them."""
    rows, size = np.flatnonzero(lengths), max(SAMPLE_CELLS // k, LEAST_DOCUMENTS)
    if len(rows) <= size:
        return rows
    ids, present = features.ids[rows], features.weights[rows] > 0
    uses = np.bincount(ids[present], minlength=ids.max() + 1)
    rarest = np.where(present, uses[ids], len(rows)).min(axis=1)
    chances = random_bits(np.uint64(0), rows.astype(np.uint64)) * rarest.astype(np.float64)
    return np.sort(rows[np.argpartition(chances, size)[:size]])


def log_polya(counts: NDArray[Any], alphas: NDArray[np.float64]) -> float:
    """The log probability of assignments with these counts, under a prior for each row."""
    from scipy.special import gammaln

    used, totals = counts > 0, alphas.sum(axis=1)
    cells = gammaln(counts[used] + alphas[used]) - gammaln(alphas[used])
    return float(cells.sum() - (gammaln(totals + counts.sum(axis=1)) - gammaln(totals)).sum())
