"""A start for the topics: each leans towards the words of one passage of the corpus.

From random assignments a chain spends its first tens of sweeps just telling the topics apart.
"""

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import random_bits
from gpu_topics.documents import Documents

PASSAGE_TOKENS = 150
BACKGROUND = 3  # the weight of the corpus's word frequencies, beside 1 for the passage
START_SWEEPS = 3


def passage_words(
    documents: Documents, k: int, key: int
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.float32]]:
    """Distinct (word, topic) cells, with the word's share of the topic's passage.

    Passage `t` lies around a random token in the `t`-th of `k` equal parts of the corpus.
    """
    chances = (random_bits(np.uint64(key), np.arange(k, dtype=np.uint64)) >> 11) / 2**53
    tokens = len(documents.words)
    middles = np.minimum(((np.arange(k) + chances) * tokens / k).astype(np.int64), tokens - 1)
    rows = np.searchsorted(documents.offsets, middles, side="right") - 1
    starts, ends = documents.offsets[rows], documents.offsets[rows + 1]
    starts = np.maximum(starts, np.minimum(middles - PASSAGE_TOKENS // 2, ends - PASSAGE_TOKENS))
    lengths = np.minimum(ends - starts, PASSAGE_TOKENS)
    topics, steps = np.nonzero(np.arange(PASSAGE_TOKENS) < lengths[:, None])
    words = documents.words[starts[topics] + steps].astype(np.int64)
    cells, counts = np.unique(words * k + topics, return_counts=True)
    return (
        (cells // k).astype(np.int32),
        cells % k,
        (counts / lengths[cells % k]).astype(np.float32),
    )
