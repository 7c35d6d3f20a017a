"""The stretches of a document that could be a repeated passage, each as a 64-bit key.

Only *telling* words are compared. Stop words, numbers and months are passed over, so a footer keeps
its key when its date changes. Keys follow from spellings alone, so they hold from corpus to corpus,
and model files store them: a change to a key's make-up stops stored models from knowing a passage.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.backend.keys import STRIDE, random_bits
from gpu_topics.corpus.date_spellings import month_names
from gpu_topics.storage import arrow
from gpu_topics.text.batches import in_threads
from gpu_topics.text.cleaning import Cleaning, WordStatus, judge_forms
from gpu_topics.text.counting import row_spans

Keys = NDArray[np.uint64]
Places = NDArray[np.int64]

# The kinds of stretch, which are a key's lowest two bits.
WINDOW, FORMULA, EDGE = range(3)
WINDOW_WORDS = 8  # telling words
FORMULA_TOKENS, EDGE_TOKENS = 8, 6
_INVERSE = np.uint64(pow(int(STRIDE), -1, 2**64))
_USUAL_POWERS = 1 << 18
_DAYS = frozenset(
    "monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun".split()  # noqa: SIM905
)


def kinds_of(keys: Keys) -> NDArray[np.uint8]:
    return keys.astype(np.uint8) & np.uint8(3)


def spelling_keys(words: pa.Array) -> Keys:
    offsets, utf8 = arrow.string_buffers(words)
    places = np.arange(len(utf8)) - np.repeat(offsets[:-1], np.diff(offsets))
    running = np.zeros(len(utf8) + 1, np.uint64)
    np.cumsum(random_bits(np.uint64(1), (places << 8 | utf8).astype(np.uint64)), out=running[1:])
    return np.diff(running[offsets])


def word_keys(words: pa.Array, cleaning: Cleaning) -> Keys:
    """A hash of each telling word's spelling, and 0 for any other word."""
    spelled = words.to_pylist()
    telling = judge_forms(cleaning, spelled) == WordStatus.KEPT.value
    dates = _DAYS.union(month_names())
    telling &= ~np.array([word in dates or word[:1].isdigit() for word in spelled], bool)
    return (spelling_keys(words) | np.uint64(1)) * telling


@dataclass(frozen=True)
class Text:
    """Every token of some documents, with the `word_keys` of their words."""

    tokens: NDArray[np.int32]
    breaks: NDArray[np.bool_]
    offsets: NDArray[np.int64]
    keys: Keys
    threads: int | None = 1

    def map(self, work: Callable[["Chunk"], Any]) -> Iterator[Any]:
        """What `work` gives for each of `chunks`, in order."""
        telling, spans = self.keys != 0, row_spans(self.offsets)
        return in_threads(lambda rows: work(Chunk(self, telling, rows)), spans, self.threads)

    def chunks(self) -> Iterator["Chunk"]:
        telling = self.keys != 0
        return (Chunk(self, telling, rows) for rows in row_spans(self.offsets))


class Chunk:
    """Some whole rows. A stretch is its telling words from `start` up to `end`, in one row."""

    def __init__(self, text: Text, telling: NDArray[np.bool_], rows: slice) -> None:
        offsets = text.offsets[rows.start : rows.stop + 1]
        self.rows, self.span = rows, slice(int(offsets[0]), int(offsets[-1]))
        self.offsets, self._breaks = offsets - offsets[0], text.breaks[self.span]
        tokens = text.tokens[self.span]
        self._telling = telling.take(tokens)
        self.places = np.flatnonzero(self._telling)
        self.bounds = np.searchsorted(self.places, self.offsets)
        self.lengths = np.diff(self.bounds)
        count = len(self.places)
        self._running = np.zeros(count + 1, np.uint64)
        self._words = tokens.take(self.places)
        words = text.keys.take(self._words)
        np.cumsum(words * _powers(STRIDE, count), out=self._running[1:])
        self._scales = _powers(_INVERSE, count + 1)

    @cached_property
    def row_of(self) -> NDArray[np.int32]:
        """For each telling word, its row within the chunk."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def keys(self, starts: Places | slice, ends: Places | slice, kind: int = 0) -> Keys:
        keys = self._running[ends] - self._running[starts]
        keys *= self._scales[starts]
        keys &= ~np.uint64(3)
        keys |= np.uint64(kind)
        return keys

    def varied(self, starts: Places, ends: Places) -> NDArray[np.bool_]:
        """Whether stretches are more than a word said again and again, as in a sorted bag."""
        doubled = np.zeros(len(self._words), np.int32)
        np.cumsum(self._words[1:] == self._words[:-1], out=doubled[1:])
        return 4 * (doubled[ends - 1] - doubled[starts]) <= ends - starts

    def least(self, counts: NDArray[np.int64], starts: Places, ends: Places) -> NDArray[np.int64]:
        """The count of each stretch's rarest word."""
        steps = (np.minimum(starts + step, ends - 1) for step in range(WINDOW_WORDS))
        return reduce(np.minimum, (counts.take(self._words.take(at)) for at in steps))

    def token_ranges(self, starts: Places, ends: Places) -> tuple[Places, Places]:
        """The stretches' tokens, with the stop words and numbers on either side."""
        rows, last = self.row_of[starts], len(self.places) - 1
        before = np.where(
            starts > self.bounds[rows], self.places[starts - 1] + 1, self.offsets[rows]
        )
        following = self.places[np.minimum(ends, last)]
        return before, np.where(ends < self.bounds[rows + 1], following, self.offsets[rows + 1])

    def stretches(self) -> Iterator[tuple[Keys, Places, Places | int]]:
        """Keys, starts and numbers of words, for each kind."""
        room = np.repeat(self.bounds[1:], self.lengths) - np.arange(len(self.places))
        starts = np.flatnonzero(room >= WINDOW_WORDS)
        everywhere = self.keys(slice(-WINDOW_WORDS), slice(WINDOW_WORDS, None), WINDOW)
        yield everywhere.take(starts), starts, WINDOW_WORDS
        opens = np.zeros(len(self.places) + 1, bool)  # whether a word is the first of a clause
        marks = self._breaks.copy()
        marks[self.offsets[self.offsets < len(marks)]] = True
        clauses = np.append(np.flatnonzero(marks), len(marks))
        firsts = _counts_before(self._telling).take(clauses)
        opens[firsts] = True
        for kind, (starts, ends) in (
            (FORMULA, self._formulas(clauses, firsts, _counts_before(np.append(marks, True)))),
            (EDGE, self._edges(opens)),
        ):
            sizes = ends - starts
            yield self.keys(starts, ends, kind), starts, sizes

    def _formulas(self, clauses: Places, firsts: Places, before: Places) -> tuple[Places, Places]:
        """From the start of each clause, as few whole clauses as are long enough."""
        reach = before.take(clauses[:-1] + FORMULA_TOKENS, mode="clip")
        inside = np.flatnonzero(reach < len(clauses))
        starts, ends = firsts[inside], firsts[reach[inside]]
        sized = np.flatnonzero((ends - starts >= 3) & (ends - starts < WINDOW_WORDS))
        starts, ends = starts[sized], ends[sized]
        rows = self.row_of[starts]
        part = clauses[reach[inside[sized]]] <= self.offsets[rows + 1]
        part &= clauses[inside[sized]] >= self.offsets[rows]
        part &= ends - starts < self.lengths[rows]
        return starts[part], ends[part]

    def _edges(self, opens: NDArray[np.bool_]) -> tuple[Places, Places]:
        """Rows' first clauses and last words. Many answers begin alike, but few end alike."""
        rows, sizes = np.nonzero(self.lengths[:, None] > np.arange(2, WINDOW_WORDS))
        sizes += 2
        first, last = self.bounds[rows], self.bounds[rows + 1]
        starts, ends = np.append(first, last - sizes), np.append(first + sizes, last)
        before, after = self.token_ranges(starts, ends)
        whole = np.append(opens[first + sizes], opens[last - sizes] | (sizes > 2))
        whole &= after - before >= EDGE_TOKENS
        return starts[whole], ends[whole]


def _counts_before(marks: NDArray[np.bool_]) -> Places:
    counts = np.zeros(len(marks) + 1, np.int64)
    np.cumsum(marks, out=counts[1:])
    return counts


def _powers(base: np.uint64, count: int) -> Keys:
    return (_usual_powers(base) if count <= _USUAL_POWERS else _raised(base, count))[:count]


@cache
def _usual_powers(base: np.uint64) -> Keys:
    return _raised(base, _USUAL_POWERS)


def _raised(base: np.uint64, count: int) -> Keys:
    return np.cumprod(np.full(count, base), dtype=np.uint64)


class KeySet:
    """Sorted keys, behind a table of their top bits that turns most other keys away quickly."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        bits = min(30, max(16, (8 * len(keys)).bit_length()))
        self._shift = np.uint64(64 - bits)
        self._present = np.zeros(1 << bits, bool)
        self._present[(keys >> self._shift).view(np.int64)] = True

    def found_in(self, chunk: Chunk) -> tuple[Places, Places, Places]:
        """The chunk's stretches that are in the set: index into `keys`, start and end."""
        found = []
        for keys, starts, sizes in chunk.stretches():
            hits = np.flatnonzero(self._present.take((keys >> self._shift).view(np.int64)))
            hits = hits[np.argsort(keys[hits])]  # which makes the search stay in the cache
            ids = np.searchsorted(self.keys, keys[hits]).clip(max=len(self.keys) - 1)
            real = self.keys[ids] == keys[hits]
            hits = hits[real]
            size = sizes if isinstance(sizes, int) else sizes[hits]
            found.append(np.stack([ids[real], starts[hits], starts[hits] + size]))
        ids, starts, ends = np.concatenate(found, axis=1)
        varied = chunk.varied(starts, ends)
        return ids[varied], starts[varied], ends[varied]
