"""Frequent sequences, grown a word at a time.

A sequence can be frequent only where a frequent one, a word shorter, starts and another starts
one place later. The ids of those two are its key, so counting a level is one sort.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.errors import InputError
from gpu_topics.phrases import sorted_keys
from gpu_topics.phrases.sequences import MAX_SEQUENCES, Sequences
from gpu_topics.phrases.stream import Stream


@dataclass(frozen=True)
class Mined:
    sequences: Sequences
    documents: NDArray[np.int64]  # that hold each sequence of two or more words; 0 for a word
    longest: NDArray[np.int32]  # for each token, the longest sequence that starts there
    # For each sequence at the length limit, the count of its commonest frequent extension.
    beyond_left: NDArray[np.int64]
    beyond_right: NDArray[np.int64]


@dataclass(frozen=True)
class _Level:
    """The sequences of one length, whose ids start at `first` and differ by under `2**bits`."""

    first: int
    bits: int
    frequent_words: Array | None = None  # on the level of single words


class _Chunk:
    """Whole documents. Between steps, its arrays wait on the host unless it is the only chunk."""

    def __init__(
        self, backend: Backend, stream: Stream, span: slice, offsets: NDArray[np.int64], alone: bool
    ) -> None:
        self.backend, self.offsets, self.breaks = backend, offsets, stream.breaks[span]
        self.park = (lambda array: array) if alone else backend.to_host
        tokens = stream.tokens[span]
        self.longest = backend.to_device(tokens.copy()) if alone else tokens.copy()
        self.rows: Array = None

    def count(self, level: _Level) -> tuple[Array, Array]:
        """The distinct keys of the next level's candidates, in order, and their counts."""
        xp = self.backend.xp
        longest = self.backend.to_device(self.longest)
        positions = xp.flatnonzero(self._grows(longest, level))
        keys = longest[positions].astype(np.int64)
        keys <<= level.bits
        keys += longest[1:][positions]
        keys -= (level.first << level.bits) + level.first
        keys, positions = sorted_keys.sorted_together(xp, keys, positions, len(longest))
        bounds = sorted_keys.run_bounds(xp, keys)
        self.keys = self.park(keys[bounds[:-1]])
        self.positions = self.park(positions.astype(np.int32))
        self.bounds = self.park(bounds := bounds.astype(np.int32))
        return self.keys, self.park(xp.diff(bounds))

    def _grows(self, longest: Array, level: _Level) -> Array:
        if level.frequent_words is None:
            starts = longest >= level.first
            return starts[:-1] & starts[1:]
        starts = level.frequent_words.take(longest)
        continues = starts & ~self.backend.to_device(self.breaks)
        continues[self._document_starts()] = False
        return starts[:-1] & continues[1:]

    def _document_starts(self) -> Array:
        return self.backend.to_device(self.offsets[:-1][np.diff(self.offsets) > 0])

    def mark(self, frequent: Array, first: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Note where the frequent keys start. Returns which are here, and in how many documents."""
        xp, to_host = self.backend.xp, self.backend.to_host
        keys, bounds, positions = map(
            self.backend.to_device, (self.keys, self.bounds, self.positions)
        )
        del self.keys, self.bounds, self.positions
        if len(frequent) < len(keys):
            ids, runs = sorted_keys.find(xp, keys, frequent)
        else:
            runs, ids = sorted_keys.find(xp, frequent, keys)
        starts = bounds[runs].astype(np.int64)
        bounds = sorted_keys.bounds_of(xp, bounds[1:][runs] - starts)
        positions = positions[sorted_keys.spread(xp, starts, bounds, step=1)].astype(np.int64)
        longest = self.backend.to_device(self.longest)
        longest[positions] = sorted_keys.spread(xp, (ids + first).astype(np.int32), bounds)
        self.longest = self.park(longest)

        rows = self._rows()[positions]
        opens = xp.ones(len(rows), np.bool_)
        xp.not_equal(rows[1:], rows[:-1], out=opens[1:])
        opens[bounds[:-1]] = True
        opened = xp.cumsum(opens, dtype=np.int32)
        return to_host(ids), to_host(opened[bounds[1:] - 1] - opened[bounds[:-1]] + 1)

    def _rows(self) -> Array:
        xp = self.backend.xp
        if self.rows is None:
            starts = xp.zeros(len(self.longest), np.int32)
            starts[self._document_starts()] = 1
            self.rows = self.park(xp.cumsum(starts, dtype=np.int32, out=starts))
        return self.backend.to_device(self.rows)


def mine(stream: Stream, min_count: int, max_length: int, backend: Backend) -> Mined:
    """Every sequence of up to `max_length` words that occurs `min_count` times or more."""
    with backend.active():
        return _Miner(stream, min_count, backend, backend.sort_size).run(max_length)


class _Miner:
    def __init__(self, stream: Stream, min_count: int, backend: Backend, room: int) -> None:
        self.stream, self.min_count, self.backend, self.room = stream, min_count, backend, room
        parts = list(stream.chunks(room))
        self.chunks = [_Chunk(backend, stream, *part, len(parts) == 1) for part in parts]
        self.growing = self.chunks

    def run(self, max_length: int) -> Mined:
        backend, word_counts = self.backend, self.stream.word_counts
        frequent_words = word_counts >= self.min_count
        words_used = int(np.flatnonzero(frequent_words).max(initial=0))
        level = _Level(0, words_used.bit_length(), backend.to_device(frequent_words))
        no_link = np.full(len(word_counts), -1, np.int32)
        levels = [(no_link, no_link, word_counts, np.zeros_like(word_counts))]
        total = len(word_counts)
        beyond = np.zeros((2, 0), np.int64)
        while self.growing:
            keys, counts = self._frequent(level)
            if not len(keys):
                break
            halves = np.divmod(backend.to_host(keys), 1 << level.bits)
            if len(levels) == max_length:
                beyond = np.zeros((2, total - level.first), np.int64)
                for side, half in zip(beyond, halves[::-1], strict=True):
                    np.maximum.at(side, half, backend.to_host(counts))
                break
            if total + len(keys) > MAX_SEQUENCES:
                raise InputError(
                    f"Over {MAX_SEQUENCES:,} sequences are frequent. Raise the minimum count or "
                    "lower the maximum length."
                )
            prefix, suffix = ((half + level.first).astype(np.int32) for half in halves)
            levels.append((prefix, suffix, backend.to_host(counts), self._mark(keys, total)))
            level = _Level(total, len(keys).bit_length())
            total += len(keys)

        prefix, suffix, counts, documents = map(np.concatenate, zip(*levels, strict=True))
        starts = np.cumsum([0, *(len(columns[0]) for columns in levels)])
        sequences = Sequences(prefix, suffix, counts, starts, len(self.stream.tokens))
        return Mined(sequences, documents, self._longest(), *beyond)

    def _frequent(self, level: _Level) -> tuple[Array, Array]:
        tallies = self.backend.map(partial(_Chunk.count, level=level), self.growing)
        self.growing = [chunk for chunk in self.growing if len(chunk.keys)]
        if len(self.chunks) > 1:
            return sorted_keys.frequent_in_all(self.backend, tallies, self.min_count, self.room)
        keys, counts = tallies[0]
        frequent = self.backend.xp.flatnonzero(counts >= self.min_count)
        return keys[frequent], counts[frequent].astype(np.int64)

    def _mark(self, keys: Array, first: int) -> NDArray[np.int64]:
        documents = np.zeros(len(keys), np.int64)
        mark = partial(_Chunk.mark, frequent=keys, first=first)
        for ids, counts in self.backend.map(mark, self.growing):
            documents[ids] += counts
        return documents

    def _longest(self) -> NDArray[np.int32]:
        parts = [chunk.longest for chunk in self.chunks]
        self.chunks = self.growing = []
        if len(parts) == 1:
            return self.backend.to_host(parts[0])
        return np.concatenate([np.zeros(0, np.int32), *parts])
