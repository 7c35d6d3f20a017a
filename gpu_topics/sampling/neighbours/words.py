"""The words of the sampled documents, as SciPy arrays."""

from typing import Any

import numpy as np

from gpu_topics.backend import Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.sampling.neighbours.graph import nearest_neighbours
from gpu_topics.sampling.neighbours.points import Points, Rows
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.storage.arrow import offsets_from

LEAST_CHECKED, MOST_CHECKED = 300, 2048  # documents


def bags_of(documents: Documents, rows: Rows, longest: int) -> Any:
    """Counts of these documents' words, of which a long one gives its first."""
    from scipy.sparse import csr_array

    starts = documents.offsets[rows]
    lengths = np.minimum(documents.offsets[rows + 1] - starts, longest)
    offsets = offsets_from(lengths)
    words = documents.words[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])]
    cells = np.ones(len(words), np.float32), words, offsets
    bags = csr_array(cells, (len(rows), documents.vocabulary_size))
    bags.sum_duplicates()
    return bags


def topics_of(bags: Any, clusters: Rows, k: int) -> TopicCounts:
    from scipy.sparse import eye_array

    counts = (eye_array(k, format="csc")[:, clusters].tocsr() @ bags).T
    return TopicCounts.of_words(SparseCounts.of(counts), 1)


def are_unrelated(points: Points, bags: Any, backend: Backend) -> bool:
    """Whether documents share hardly more words with their nearest than with another's."""
    if len(points) < LEAST_CHECKED:
        return False
    nearest = nearest_neighbours(points[:MOST_CHECKED], 1, backend)[:, 0]
    words = bags[:MOST_CHECKED].sign()
    sizes = np.sqrt(np.diff(words.indptr))
    near, other = (
        (words * words[rows]).sum(axis=1) / (sizes * sizes[rows])
        for rows in (nearest, np.roll(nearest, 1))
    )
    return bool((near - other).mean() * np.sqrt(len(nearest)) < 2 * (near - other).std())
