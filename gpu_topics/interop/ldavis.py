"""The arguments of `pyLDAvis.prepare`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import pdist, squareform

from gpu_topics.models.base import Model


def ldavis_arguments(model: Model) -> dict[str, Any]:
    lengths = model.corpus.documents().lengths
    shares = model.row_estimate.doc_topic()
    scored = np.isfinite(shares[:, 0]) & (lengths > 0)  # a copy has shares, but no fitted words
    if model.grouping.drops:  # or a dropped topic's words would swell the other circles
        lengths = lengths * model.grouping.summed(model.row_parts.doc_topic()).sum(axis=1)
    return {
        "topic_term_dists": model.topic_word,
        "doc_topic_dists": shares[scored],
        "doc_lengths": lengths[scored],
        "vocab": list(model.vocabulary),
        "term_frequency": np.array(model.record.word_counts),
        # Keeps the model's order. `start_index` stays 1, as pyLDAvis's page takes 0 for "none".
        "sort_topics": False,
        "mds": principal_coordinates,
    }


def principal_coordinates(topic_word: ArrayLike) -> NDArray[np.float64]:
    """pyLDAvis's usual map, by a symmetric solver.

    Its own calls `numpy.linalg.eig`, whose results are complex from NumPy 2.5 and fit no JSON.
    """
    divergences = squareform(pdist(np.asarray(topic_word), "jensenshannon") ** 2)
    squares = np.nan_to_num(divergences) ** 2  # rounding can put twins' divergence below 0
    centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    axes = (vectors * np.sqrt(np.maximum(values, 0)))[:, :-3:-1]
    return np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))
