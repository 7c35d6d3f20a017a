"""Gathers token batches into one array whose word ids follow falling frequency."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text.tokenizer import TokenBatch

_SPAN_TOKENS = 1 << 18


@dataclass(frozen=True)
class Counted:
    words: list[str]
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
    pairs = np.repeat(np.arange(len(batch.lengths), dtype=dtype) * size, batch.lengths)
    pairs += batch.tokens
    pairs.sort()
    distinct = pairs[np.diff(pairs, prepend=dtype(-1)) != 0] % max(size, 1)
    return np.stack([np.bincount(ids, minlength=size) for ids in (batch.tokens, distinct)])


class TokenCounter:
    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._frequencies = np.zeros((2, 0), np.int64)
        # A bytearray grows in place, where joining arrays would double the peak.
        self._tokens, self._breaks, self._lengths = bytearray(), bytearray(), bytearray()
        self._links = 0

    def add(self, batch: TokenBatch, batch_frequencies: NDArray[np.int64]) -> None:
        known = self._ids
        ids = np.array([known.setdefault(word, len(known)) for word in batch.words], np.int32)
        if len(known) > self._frequencies.shape[1]:
            self._frequencies = np.hstack([self._frequencies, np.zeros((2, len(known)), np.int64)])
        for total, added in zip(self._frequencies, batch_frequencies, strict=True):
            total[ids] += added
        self._tokens += ids.take(batch.tokens).data
        self._breaks += batch.breaks.data
        self._lengths += batch.lengths.astype(np.int64).data
        self._links += batch.links

    def finish(self) -> Counted:
        """Ties go by code point, so that ids do not depend on the order or size of batches."""
        words = list(self._ids)
        self._ids.clear()
        counts, document_counts = self._frequencies
        order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
        order = order[np.argsort(-counts[order], kind="stable")][: np.count_nonzero(counts)]
        ranks = np.zeros(len(words), np.int32)
        ranks[order] = np.arange(len(order))
        tokens = np.frombuffer(self._tokens, np.int32)
        for span in spans(len(tokens)):
            tokens[span] = ranks.take(tokens[span])
        return Counted(
            [str(words[index]) for index in order.tolist()],
            counts[order],
            document_counts[order],
            tokens,
            np.frombuffer(self._breaks, bool),
            arrow.offsets_from(np.frombuffer(self._lengths, np.int64)),
            self._links,
        )
