"""How much topics' top words overlap: within one fit, and between fits with different seeds."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_topics.storage.arrow import offsets_from

DIVERSITY_WORDS = 25
STABILITY_WORDS = 10

# Each topic's top word ids.
Topics = Sequence[ArrayLike]


def diversity(topics: Topics) -> float:
    """Distinct words, as a share of all the top words: 1 if no two topics share one."""
    words = _joined(topics)
    return len(np.unique(words)) / max(len(words), 1)


def paired(first: Topics, second: Topics) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Topics paired one to one for the most overlap: those of each fit, and each pair's overlap.

    That is the share of the longer list of words which is in both; 0 for a topic without words.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    size = int(max(_joined(first).max(initial=0), _joined(second).max(initial=0))) + 1
    left, right = _membership(first, size), _membership(second, size)
    overlap = (left @ right.T).toarray()
    overlap /= np.maximum.outer(np.diff(left.indptr), np.diff(right.indptr)).clip(min=1)
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return rows, columns, overlap[rows, columns]


def agreement(first: Topics, second: Topics) -> float:
    """The mean overlap of `paired` topics, where one left without a partner scores 0."""
    return float(paired(first, second)[2].sum() / max(len(first), len(second)))


def return_rates(topics: Topics, trials: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each topic's mean overlap with its partner in each trial, whose lists are padded with -1."""
    return np.mean([paired(topics, [w[w >= 0] for w in trial])[2] for trial in trials], axis=0)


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


def _membership(topics: Topics, size: int) -> Any:
    from scipy.sparse import csr_array

    words, offsets = _joined(topics), offsets_from([np.size(words) for words in topics])
    return csr_array((np.ones(len(words)), words, offsets), shape=(len(topics), size))
