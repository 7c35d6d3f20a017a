"""Gathers token batches into one array whose word ids follow falling frequency."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.storage.scratch import Spool
from gpu_topics.text.tokenizer import TokenBatch, index_of

_SPAN_TOKENS = 1 << 18
_MOST_UNMERGED_TOKENS = 1 << 22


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
    holders = _document_counts(batch.tokens, batch.lengths, size)
    return np.stack([np.bincount(batch.tokens, minlength=size), holders])


def row_spans(offsets: NDArray[np.int64], tokens: int = 0) -> Iterator[slice]:
    """Runs of whole rows, each of about a span's tokens or of about `tokens` if that is more."""
    step = max(_SPAN_TOKENS, tokens)
    cuts = np.searchsorted(offsets, np.arange(step, offsets[-1], step)).tolist()
    return (slice(*pair) for pair in pairwise(sorted({0, *cuts, len(offsets) - 1})))


def kept_offsets(
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    kept: NDArray[np.bool_],
    flags: NDArray[np.uint8] | None = None,
    mask: int = 0,
) -> NDArray[np.int64]:
    """The documents' offsets with only the `kept` words, and no token flagged with `mask`."""
    result = np.zeros(len(offsets), np.int64)
    total = 0
    for span in spans(len(tokens)):
        counted = kept.take(tokens[span])
        if flags is not None:
            counted &= flags[span] & mask == 0
        running = np.cumsum(counted, dtype=np.int32)
        ends = slice(*np.searchsorted(offsets, [span.start, span.stop], side="right"))
        result[ends] = running[offsets[ends] - span.start - 1] + np.int64(total)
        total += int(running[-1])
    return result


def flagged_counts(
    tokens: NDArray[np.int32], words: int, flags: NDArray[np.uint8] | None, mask: int
) -> NDArray[np.int64]:
    """Each word's tokens that are flagged with `mask`."""
    counts = np.zeros(words, np.int64)
    for span in spans(len(tokens)):
        if flags is not None:
            np.add.at(counts, tokens[span][flags[span] & mask != 0], 1)
    return counts


def group_frequencies(
    found: Counted, heads: NDArray[np.int32], flags: NDArray[np.uint8] | None, mask: int
) -> NDArray[np.int64]:
    """As `frequencies`, but of all words that share each word's head, flagged tokens aside."""
    size, offsets = len(heads), found.offsets
    totals = np.zeros((2, size + 1), np.int64)
    np.add.at(totals[0], heads, found.counts - flagged_counts(found.tokens, size, flags, mask))
    for rows in row_spans(offsets, size):
        span = slice(offsets[rows.start], offsets[rows.stop])
        tokens = heads.take(found.tokens[span])
        if flags is not None:
            tokens[flags[span] & mask != 0] = size
        totals[1] += _document_counts(
            tokens, np.diff(offsets[rows.start : rows.stop + 1]), size + 1
        )
    return totals[:, heads]


def unflagged_frequencies(found: Counted, flags: NDArray[np.uint8], mask: int) -> NDArray[np.int64]:
    """As `frequencies`, without the flagged tokens. Only the rows that have some are counted."""
    totals, size = np.stack([found.counts, found.document_counts]), len(found.counts)
    for rows in row_spans(found.offsets, size):
        offsets = found.offsets[rows.start : rows.stop + 1]
        span, lengths = slice(offsets[0], offsets[-1]), np.diff(offsets)
        flagged = flags[span] & mask != 0
        lost = np.diff(np.searchsorted(np.flatnonzero(flagged), offsets - offsets[0]))
        touched = np.repeat(lost > 0, lengths)
        tokens, flagged = found.tokens[span][touched], flagged[touched]
        totals[0] -= np.bincount(tokens[flagged], minlength=size)
        totals[1] -= _document_counts(tokens, lengths[lost > 0], size)
        totals[1] += _document_counts(tokens[~flagged], (lengths - lost)[lost > 0], size)
    return totals


def _document_counts(
    tokens: NDArray[np.int32], lengths: NDArray[np.int64], size: int
) -> NDArray[np.int64]:
    bits = size.bit_length()
    dtype = np.int32 if len(lengths) << bits < 2**31 else np.int64
    pairs: NDArray[np.signedinteger] = np.repeat(np.arange(len(lengths), dtype=dtype), lengths)
    pairs <<= bits
    pairs |= tokens
    pairs.sort()
    distinct = pairs.compress(np.diff(pairs, prepend=dtype(-1)) != 0)
    return np.bincount(distinct & dtype((1 << bits) - 1), minlength=size)


class TokenCounter:
    """Batches keep their own word ids until enough have gathered to be worth merging."""

    def __init__(self, folder: Path | None = None) -> None:
        self._words = arrow.string_array([])
        self._frequencies = np.zeros((2, 0), np.int64)
        self._unmerged: list[tuple[pa.Array, NDArray[np.int64], NDArray[np.int32]]] = []
        self._unmerged_words = self._unmerged_tokens = 0
        self._tokens, self._breaks = Spool(np.int32, folder), Spool(bool, folder)
        self._lengths = Spool(np.int64)
        self._links = 0

    def add(self, batch: TokenBatch, batch_frequencies: NDArray[np.int64]) -> None:
        self._breaks.append(batch.breaks)
        self._lengths.append(batch.lengths)
        self._links += batch.links
        self._unmerged.append((batch.words, batch_frequencies, batch.tokens))
        self._unmerged_words += len(batch.words)
        self._unmerged_tokens += len(batch.tokens)
        known = len(self._words)
        if self._unmerged_words > 2 * known or (
            self._unmerged_tokens > max(_MOST_UNMERGED_TOKENS, 8 * known)
        ):
            self._merge()

    def commonest(self, limit: int) -> tuple[dict[str, int], int]:
        """The counts of the commonest words so far, and the number of tokens."""
        self._merge()
        counts = self._frequencies[0]
        least = np.sort(counts)[-limit:].min(initial=counts.max(initial=1))
        ids = np.flatnonzero(counts >= max(least, 1))
        ids = ids[ranked(self._words.take(arrow.number_array(ids)), counts[ids])[:limit]]
        words = self._words.take(arrow.number_array(ids)).to_pylist()
        return dict(zip(words, counts[ids].tolist(), strict=True)), int(counts.sum())

    def finish(self, respelled: Mapping[str, str] | None = None) -> Counted:
        """`respelled` words join, or become, the words that they map to."""
        self._merge()
        tokens, offsets = self._tokens.finish(), arrow.offsets_from(self._lengths.finish())
        joins = self._joins(respelled or {})
        counts, document_counts = self._frequencies
        for old, new in joins.items():
            document_counts[new] += document_counts[old]
            if counts[new]:
                holders = (_holders(tokens, offsets, word) for word in (old, new))
                document_counts[new] -= len(set.intersection(*holders))
            counts[new], counts[old] = counts[new] + counts[old], 0
        order = ranked(self._words, counts)[: np.count_nonzero(counts)]
        ranks = np.zeros(len(counts), np.int32)
        ranks[order] = np.arange(len(order))
        ranks[list(joins)] = ranks[list(joins.values())]
        for span in spans(len(tokens)):
            tokens[span] = ranks.take(tokens[span])
        words = self._words.take(arrow.number_array(order))
        breaks = self._breaks.finish()
        return Counted(
            words, counts[order], document_counts[order], tokens, breaks, offsets, self._links
        )

    def _joins(self, respelled: Mapping[str, str]) -> dict[int, int]:
        present = {old: new for old, new in respelled.items() if index_of(self._words, old) >= 0}
        if absent := [new for new in present.values() if index_of(self._words, new) < 0]:
            self._words = pa.concat_arrays([self._words, arrow.string_array(absent)])
            self._frequencies = np.pad(self._frequencies, [(0, 0), (0, len(absent))])
        return {index_of(self._words, a): index_of(self._words, b) for a, b in present.items()}

    def _merge(self) -> None:
        if not self._unmerged:
            return
        start = len(self._words)
        all_words = pa.concat_arrays([self._words, *(words for words, _, _ in self._unmerged)])
        self._words, all_ids = arrow.dictionary_encoded(all_words)
        totals = np.zeros((2, len(self._words)), np.int64)
        totals[:, :start] = self._frequencies
        for words, batch_frequencies, tokens in self._unmerged:
            ids = all_ids[start : start + len(words)]
            start += len(words)
            for total, added in zip(totals, batch_frequencies, strict=True):
                np.add.at(total, ids, added)
            self._tokens.append(ids.take(tokens))
        self._frequencies, self._unmerged = totals, []
        self._unmerged_words = self._unmerged_tokens = 0


def ranked(words: pa.Array, counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Ties go by code point, so that ids do not depend on the order or size of batches."""
    order = arrow.numbers_of(pc.array_sort_indices(words), np.int64)
    return order[np.argsort(-counts[order], kind="stable")]


def _holders(tokens: NDArray[np.int32], offsets: NDArray[np.int64], word: int) -> set[int]:
    places = (np.flatnonzero(tokens[span] == word) + span.start for span in spans(len(tokens)))
    return {row for found in places for row in np.searchsorted(offsets, found, "right").tolist()}
