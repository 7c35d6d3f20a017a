"""How much topics' top words overlap: within one fit, and between fits with different seeds."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from gpu_topics.storage.arrow import offsets_from

DIVERSITY_WORDS = 25
STABILITY_WORDS = 10

# Each topic's top word ids.
Topics = Sequence[ArrayLike]


def diversity(topics: Topics) -> float:
    """Distinct words, as a share of all the top words: 1 if no two topics share one."""
    words = _joined(topics)
    return len(np.unique(words)) / max(len(words), 1)


def agreement(first: Topics, second: Topics) -> float:
    """The mean share of top words that topics have in common, when paired to make it highest.

    A pair's share is of its longer list, and a topic without words scores 0.
    """
    size = int(max(_joined(first).max(initial=0), _joined(second).max(initial=0))) + 1
    left, right = _membership(first, size), _membership(second, size)
    overlap = (left @ right.T).toarray()
    overlap /= np.maximum.outer(np.diff(left.indptr), np.diff(right.indptr)).clip(min=1)
    paired = overlap[linear_sum_assignment(overlap, maximize=True)]
    return float(paired.sum() / max(overlap.shape))


def stability(fits: Sequence[Topics]) -> list[float]:
    """Each fit's mean agreement with the others; NaN if there is no other."""
    if len(fits) == 1:
        return [float("nan")]
    totals = np.zeros(len(fits))
    for one, other in combinations(range(len(fits)), 2):
        totals[[one, other]] += agreement(fits[one], fits[other])
    return (totals / (len(fits) - 1)).tolist()


def _joined(topics: Topics) -> np.ndarray:
    return np.concatenate([np.asarray(words, np.int64) for words in topics])


def _membership(topics: Topics, size: int) -> csr_array:
    words, offsets = _joined(topics), offsets_from([np.size(words) for words in topics])
    return csr_array((np.ones(len(words)), words, offsets), shape=(len(topics), size))
