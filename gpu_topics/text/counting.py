"""Gathers token batches into one array whose word ids follow falling frequency."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text.tokenizer import TokenBatch

_SPAN_TOKENS = 1 << 18


@dataclass(frozen=True)
class Counted:
    words: pa.Array
    counts: NDArray[np.int64]
    document_counts: NDArray[np.int64]
    tokens: NDArray[np.int32]
    breaks: NDArray[np.bool_]
    offsets: NDArray[np.int64]
    links: int


def spans(length: int) -> Iterator[slice]:
    """Slices short enough that NumPy's temporaries for them stay in the cache."""
    return (slice(start, start + _SPAN_TOKENS) for start in range(0, length, _SPAN_TOKENS))


def frequencies(batch: TokenBatch) -> NDArray[np.int64]:
    """For each of the batch's words: its tokens, and the documents that hold it."""
    size = len(batch.words)
    dtype = np.int32 if size * len(batch.lengths) < 2**31 else np.int64
    pairs: NDArray[np.signedinteger] = np.repeat(
        np.arange(len(batch.lengths), dtype=dtype) * size, batch.lengths
    )
    pairs += batch.tokens
    pairs.sort()
    distinct = pairs[np.diff(pairs, prepend=dtype(-1)) != 0] % max(size, 1)
    return np.stack([np.bincount(ids, minlength=size) for ids in (batch.tokens, distinct)])


class TokenCounter:
    """Batches keep their own word ids until enough have gathered to be worth merging."""

    def __init__(self) -> None:
        self._words = arrow.string_array([])
        self._frequencies = np.zeros((2, 0), np.int64)
        self._unmerged: list[tuple[pa.Array, NDArray[np.int64], slice]] = []
        self._unmerged_words = 0
        # A bytearray grows in place, where joining arrays would double the peak.
        self._tokens, self._breaks, self._lengths = bytearray(), bytearray(), bytearray()
        self._links = 0

    def add(self, batch: TokenBatch, batch_frequencies: NDArray[np.int64]) -> None:
        span = slice(len(self._breaks), len(self._breaks) + len(batch.tokens))
        self._tokens += batch.tokens.data
        self._breaks += batch.breaks.data
        self._lengths += batch.lengths.astype(np.int64).data
        self._links += batch.links
        self._unmerged.append((batch.words, batch_frequencies, span))
        self._unmerged_words += len(batch.words)
        if self._unmerged_words > 2 * len(self._words):
            self._merge()

    def finish(self) -> Counted:
        """Ties go by code point, so that ids do not depend on the order or size of batches."""
        self._merge()
        counts, document_counts = self._frequencies
        order = arrow.numbers_of(pc.array_sort_indices(self._words), np.int64)
        order = order[np.argsort(-counts[order], kind="stable")][: np.count_nonzero(counts)]
        ranks = np.zeros(len(counts), np.int32)
        ranks[order] = np.arange(len(order))
        tokens = np.frombuffer(self._tokens, np.int32)
        _renumber(tokens, ranks)
        return Counted(
            self._words.take(arrow.number_array(order)),
            counts[order],
            document_counts[order],
            tokens,
            np.frombuffer(self._breaks, bool),
            arrow.offsets_from(np.frombuffer(self._lengths, np.int64)),
            self._links,
        )

    def _merge(self) -> None:
        start = len(self._words)
        all_words = pa.concat_arrays([self._words, *(words for words, _, _ in self._unmerged)])
        self._words, all_ids = arrow.dictionary_encoded(all_words)
        totals = np.zeros((2, len(self._words)), np.int64)
        totals[:, :start] = self._frequencies
        for words, batch_frequencies, span in self._unmerged:
            ids = all_ids[start : start + len(words)]
            start += len(words)
            for total, added in zip(totals, batch_frequencies, strict=True):
                np.add.at(total, ids, added)
            _renumber(np.frombuffer(self._tokens, np.int32)[span], ids)
        self._frequencies, self._unmerged, self._unmerged_words = totals, [], 0


def _renumber(tokens: NDArray[np.int32], ids: NDArray[np.int32]) -> None:
    for span in spans(len(tokens)):
        tokens[span] = ids.take(tokens[span])
