"""Topics for the tokens that old rows gain, when an update makes a rare word common enough."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.aside import UNFITTED, Aside
from gpu_topics.corpus.joining import places_of
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts

PASSES = 3


def with_gained_tokens(
    parts: TopicCounts, corpus: Corpus, old_rows: int, is_new: NDArray[np.bool_]
) -> TopicCounts:
    """Each is shared among topics by its row's counts and by the other tokens of its word."""
    from scipy.sparse import csr_array

    ids = corpus.vocabulary_ids()
    places = places_of(corpus.tokens[: corpus.offsets[old_rows]], np.append(is_new, False)[ids])
    assert corpus.aside is not None
    flags = corpus.aside[places]
    is_fitted = flags & UNFITTED == 0
    wanted = is_fitted | (flags == Aside.REPEAT.value)  # which only its row's shares count
    places, is_fitted = places[wanted], is_fitted[wanted]
    if not len(places):
        return parts
    rows, words = np.searchsorted(corpus.offsets, places, "right") - 1, ids[corpus.tokens[places]]
    tokens, samples = np.arange(len(places)), parts.samples
    to_words = csr_array((is_fitted.astype(np.int64), (words, tokens)), (len(is_new), len(places)))
    to_rows = csr_array(
        (np.ones(len(places), np.int64), (rows, tokens)), (len(corpus), len(places))
    )
    of_rows = parts.document_counts.taken(rows).matrix() / samples
    known = parts.word_counts.matrix()
    sizes = known.sum(axis=0) / samples + parts.beta * len(is_new)
    drawn = csr_array((len(places), parts.k), dtype=np.int64)
    for _ in range(PASSES):
        others = ((known + to_words @ drawn)[words] - drawn * is_fitted[:, None]) / samples
        drawn = ((of_rows * others + of_rows * parts.beta + others * parts.alpha) / sizes).tocsr()
        drawn = (drawn * (samples / drawn.sum(axis=1))[:, None]).tocsr()
        drawn.data = np.diff(np.rint(np.cumsum(drawn.data)), prepend=0).astype(np.int64)
        drawn.eliminate_zeros()
    by_row = parts.document_counts + SparseCounts.of(to_rows @ drawn)
    more = parts.with_words(SparseCounts.of(to_words @ drawn))
    return replace(more, document_counts=by_row.taken(corpus.originals))
