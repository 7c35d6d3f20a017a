"""Topic coherence: normalised pointwise mutual information (NPMI) of the top words."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError

TOP_WORDS = 10
MAX_TOP_WORDS = 100
SETTINGS = f"NPMI of the top {TOP_WORDS} words in whole documents; -1 for pairs that never meet"

# Documents are counted in blocks of about this size, so memory does not grow with the corpus.
_BLOCK_CELLS = 1 << 23
_BLOCK_TOKENS = 1 << 19
_CACHED_BITS = 1 << 21  # a bit for each document and pair, of those that are compared at once


def npmi(top_word_ids: Sequence[ArrayLike], documents: Documents) -> NDArray[np.float64]:
    """For each topic, the mean of log(p(a, b) / p(a) p(b)) / -log p(a, b) over its word pairs.

    A probability is the fraction of non-empty documents that hold the word, or both words, with
    no smoothing. A pair that never meets scores -1, a pair in every document scores 1, and a
    topic with fewer than two words scores 0. So no score is NaN.

    Args:
        top_word_ids: For each topic, the ids of its words.
        documents: Where to count, with the same ids, as `Corpus.documents` gives them.

    Examples:
        >>> ids = [[model.word_ids[word] for word in words] for words in model.topics(20).words]
        >>> npmi(ids, corpus.documents(model.vocabulary))
    """
    topics = [np.asarray(ids, dtype=np.int64) for ids in top_word_ids]
    if any(len(ids) > MAX_TOP_WORDS for ids in topics):
        raise InputError(f"Coherence takes at most {MAX_TOP_WORDS} words a topic. Ask for fewer.")
    by_length = {size: np.stack(np.triu_indices(size, 1)) for size in set(map(len, topics))}
    pairs = [ids[by_length[len(ids)]] for ids in topics]
    sizes = np.array([pair.shape[1] for pair in pairs], dtype=np.int64)
    if sizes.sum() == 0:
        return np.zeros(len(topics))

    words, places = np.unique(np.concatenate(pairs, axis=1), return_inverse=True)
    left, right = places.reshape(2, -1)
    alone, together = _document_counts(words, left, right, documents)
    total = np.count_nonzero(documents.lengths)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(together * total / (alone[left] * alone[right])) / np.log(total / together)
    scores[together == total] = 1.0
    scores[together == 0] = -1.0
    topic_of_pair = np.repeat(np.arange(len(topics)), sizes)
    return np.bincount(topic_of_pair, scores.clip(-1, 1), len(topics)) / np.maximum(sizes, 1)


def _document_counts(
    words: NDArray[np.int64],
    left: NDArray[np.int64],
    right: NDArray[np.int64],
    documents: Documents,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How many documents hold each of `words`, and how many hold each pair of them."""
    spare_row = len(words)  # takes all other words, which is faster than filtering them out
    row_of_word = np.full(documents.vocabulary_size, spare_row)
    row_of_word[words] = np.arange(len(words))
    alone, together = np.zeros(len(words)), np.zeros(len(left))
    for block in _blocks(documents, max(64, _BLOCK_CELLS // len(words))):
        width = -(-len(block) // 64) * 64
        present = np.zeros((spare_row + 1) * width, dtype=np.bool_)
        cells = row_of_word[block.words] * width
        cells += np.repeat(np.arange(len(block)), block.lengths)
        present[cells] = True
        bits = np.packbits(present).view(np.uint64).reshape(spare_row + 1, -1)
        alone += np.bitwise_count(bits[:spare_row]).sum(axis=1)
        step = max(1, _CACHED_BITS // width)
        for pairs in (slice(first, first + step) for first in range(0, len(left), step)):
            both = bits.take(left[pairs], axis=0) & bits.take(right[pairs], axis=0)
            together[pairs] += np.einsum("ij->i", np.bitwise_count(both), dtype=np.int32)
    return alone, together


def _blocks(documents: Documents, most_documents: int) -> Iterator[Documents]:
    first = 0
    while first < len(documents):
        full = int(np.searchsorted(documents.offsets, documents.offsets[first] + _BLOCK_TOKENS))
        last = min(full, first + most_documents, len(documents))
        yield documents.between(first, last)
        first = last
