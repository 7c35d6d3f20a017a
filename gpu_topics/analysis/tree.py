"""A tree of a model's topics by the likeness of their words, and the merges that it suggests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.models.base import Model

# A planted topic that was fitted twice scores over 0.9, and neighbouring subjects 0.4 to 0.6.
ALIKE = 0.7
MEASURE = (
    "Similarity is the overlap of two topics’ word distributions (the Bhattacharyya coefficient), "
    "from 0 to 1; for two branches it is the mean over their topics."
)
_CELLS = 1 << 24


@dataclass(frozen=True)
class Merge:
    topics: list[int]
    similarity: float
    shared_words: list[str]


@dataclass(frozen=True)
class TopicTree:
    linkage: NDArray[np.float64]  # as SciPy has it, with a distance of 1 - similarity
    order: list[int]  # the topics, as leaves from first to last
    merges: list[Merge]  # the largest branches that are at least ALIKE, most alike first


def topic_tree(model: Model) -> TopicTree:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if model.k == 1:
        return TopicTree(np.zeros((0, 4)), [0], [])
    table = model.estimate.word_counts
    roots = table.matrix().astype(np.float32)
    roots.data = np.sqrt(roots.data / table.column_totals().clip(1)[roots.indices], dtype="f4")
    distances = np.ones((model.k, model.k), np.float32)
    step = max(1, _CELLS // model.k)
    for first in range(0, len(table), step):
        part = roots[first : first + step]
        if part.nnz > 0.02 * part.shape[0] * model.k:  # dense products are then quicker
            part = part.toarray()
        distances -= part.T @ part
    # Rounded, so that the library that multiplied does not decide between near ties.
    distances = squareform(np.asarray(distances), checks=False).astype(float).clip(0, 1).round(4)
    linkage = hierarchy.linkage(distances, "average")

    branches = {topic: [topic] for topic in range(model.k)}
    similarities = {}
    for node, (left, right, distance, _) in enumerate(linkage.tolist(), model.k):
        if 1 - distance >= ALIKE:
            branches[node] = sorted(branches.pop(int(left)) + branches.pop(int(right)))
            similarities[node] = 1 - distance
    top_words, merges = model.estimate.top_words(defaults.SHOWN), []
    for node, topics in branches.items():
        if len(topics) > 1:
            shared = [w for w in top_words[topics[0]] if all(w in top_words[t] for t in topics)]
            merges.append(Merge(topics, similarities[node], [model.vocabulary[w] for w in shared]))
    return TopicTree(linkage, hierarchy.leaves_list(linkage).tolist(), merges)
