"""The documents that the seeded groups of phrase-groups start from."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.phrases.grouping import NO_GROUP, unit_rows
from gpu_topics.seeds.steering import Steering


def seeded_groups(
    steering: Steering, vectors: sparse.csr_array, k: int
) -> NDArray[np.int32] | None:
    """Each group takes the documents nearest to its words, up to an even share of them all."""
    if not steering.topics:
        return None
    (rows, terms), seeds = vectors.shape, steering.prior
    cells = np.ones(len(seeds.words), np.float32), (seeds.topics, seeds.words)
    near = (vectors @ unit_rows(sparse.csr_array(cells, (steering.topics, terms))).T).tocoo()
    groups, room = np.full(rows, NO_GROUP, np.int32), [max(1, rows // k)] * steering.topics
    order = np.lexsort((near.col, near.row, -near.data))
    for row, group in zip(near.row[order].tolist(), near.col[order].tolist(), strict=True):
        if room[group] and groups[row] == NO_GROUP:
            groups[row] = group
            room[group] -= 1
    return groups
