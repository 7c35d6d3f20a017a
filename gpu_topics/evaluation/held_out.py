"""Sets documents aside for scoring, so that no copy of one stays among the training documents."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.documents import Documents
from gpu_topics.storage import arrow


def shuffled_distinct(
    documents: Documents, seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row of each distinct, non-empty document, in random order; and each row's place.

    Copies share a place in that order, and empty rows have the place -1.
    """
    words = np.ascontiguousarray(documents.words)
    buffers = [None, pa.py_buffer(documents.offsets * words.itemsize), pa.py_buffer(words)]
    as_bytes = pa.Array.from_buffers(pa.large_binary(), len(documents), buffers)
    _, codes = arrow.dictionary_encoded(as_bytes)
    _, firsts = np.unique(codes, return_index=True)
    rows = firsts[documents.lengths[firsts] > 0]
    rows = rows[np.random.default_rng(seed).permutation(len(rows))]
    places = np.full(len(firsts), -1)
    places[codes[rows]] = np.arange(len(rows))
    return rows, places[codes]


def held_out_count(distinct: int, share: float) -> int:
    return max(1, round(share * distinct))
