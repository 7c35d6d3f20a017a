"""Each topic's words by FREX: those that are both frequent in it and exclusive to it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.errors import whole_number
from gpu_topics.models.base import Model

Floats = NDArray[np.float64]
# A word is credited with this many more uses, spread evenly, so a rare one is never exclusive.
PRIOR_USES = 10


def _ranked(model: Model, n: int) -> Iterator[tuple[NDArray[np.int64], Floats, Floats, Floats]]:
    """For each topic its best words, and their FREX, probability and exclusivity.

    FREX is the harmonic mean of two ranks from 0 to 1. Each is the share of the topic's tokens
    whose word is no likelier, or no more exclusive; ranks among words would favour the rare.
    """
    n, counts = whole_number("n", n, 1, 2**31), model.estimate
    table = counts.word_counts.matrix().tocsc()
    totals = counts.word_counts.column_totals().clip(1)
    prior, overall = PRIOR_USES * counts.samples / totals.sum(), table @ (1 / totals)
    smoothing = counts.beta * counts.samples
    for topic, total in enumerate(totals):
        cells = slice(*table.indptr[topic : topic + 2])
        words, own = table.indices[cells].astype(np.int64), table.data[cells]
        exclusivity = (own / total + prior) / (overall[words] + prior * model.k)
        frex = 2 / (1 / _rank(own, own) + 1 / _rank(exclusivity, own))
        best = np.lexsort((-own, -frex))[:n]
        probability = (own[best] + smoothing) / (total + smoothing * table.shape[0])
        yield words[best], frex[best], probability, exclusivity[best]


def _rank(values: NDArray[Any], tokens: NDArray[np.int64]) -> Floats:
    places = np.unique(values, return_inverse=True)[1]
    return np.cumsum(np.bincount(places, tokens))[places] / max(tokens.sum(), 1)


def distinctive_words(model: Model, n: int) -> list[NDArray[np.int64]]:
    """Each topic's words, best first, as places in the vocabulary."""
    return [words for words, *_ in _ranked(model, n)]


def distinctive_table(model: Model, n: int) -> pa.Table:
    ranked = list(_ranked(model, n))
    words, frex, probability, exclusivity = map(np.concatenate, zip(*ranked, strict=True))
    topics = np.repeat(np.arange(model.k), [len(own) for own, *_ in ranked])
    return pa.table(
        {
            "topic": topics,
            "topic_label": pa.array(model.labels).take(topics),
            "rank": np.arange(len(topics)) - np.searchsorted(topics, topics) + 1,
            "word": pa.array(model.vocabulary).take(words),
            "frex": frex,
            "probability": probability,
            "exclusivity": exclusivity,
        }
    )
