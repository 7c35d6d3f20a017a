"""Word sequences, each linked to the two shorter ones inside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_topics.phrases.sorted_keys import find

MAX_SEQUENCES = 2**31 - 1
Ids = NDArray[np.integer]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Sequences:
    """Ids go by length, then by prefix, then by suffix. Every word is a sequence, with its own id.

    `prefix` is a sequence without its last word and `suffix` without its first; -1 for a word.
    Those of `n` words have the ids from `starts[n - 1]` to `starts[n] - 1`.
    """

    prefix: NDArray[np.int32]
    suffix: NDArray[np.int32]
    counts: NDArray[np.int64]
    starts: NDArray[np.int64]
    tokens: int  # in the text that was counted

    def __len__(self) -> int:
        return len(self.prefix)

    @property
    def word_count(self) -> int:
        return int(self.starts[1])

    def levels(self) -> list[slice]:
        """The ids of the sequences of two words, of three, and so on."""
        return [slice(*ends) for ends in pairwise(self.starts[1:].tolist())]

    @cached_property
    def lengths(self) -> NDArray[np.int16]:
        return np.repeat(np.arange(1, len(self.starts), dtype=np.int16), np.diff(self.starts))

    @cached_property
    def first_words(self) -> NDArray[np.int32]:
        return self.inherited(np.arange(self.word_count, dtype=np.int32), self.prefix)

    @cached_property
    def last_words(self) -> NDArray[np.int32]:
        return self.inherited(np.arange(self.word_count, dtype=np.int32), self.suffix)

    def inherited(self, of_words: NDArray[np.int32], links: Ids) -> NDArray[np.int32]:
        values = np.resize(of_words, len(self))
        for level in self.levels():
            values[level] = values[links[level]]
        return values

    def holding(self, words: Flags) -> Flags:
        """Which sequences have any of these words."""
        holds = np.resize(words, len(self))
        for level in self.levels():
            holds[level] = holds[self.prefix[level]] | holds[self.suffix[level]]
        return holds

    def spelled(self, ids: Ids) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The words of these sequences in one array, and the offsets of each sequence's."""
        offsets = np.concatenate([[0], np.cumsum(self.lengths[ids], dtype=np.int64)])
        words = np.empty(offsets[-1], np.int32)
        for places, rest in self._tails(ids, offsets[:-1]):
            words[places] = self.first_words[rest]
        return words, offsets

    def _tails(self, ids: Ids, places: Ids) -> Iterator[tuple[Ids, Ids]]:
        while len(ids):
            yield places, ids
            longer = ids >= self.word_count
            ids, places = self.suffix[ids[longer]], places[longer] + 1

    @cached_property
    def expected(self) -> NDArray[np.float64]:
        """The count that chance would give two parts side by side, at the likeliest split."""
        expected = np.zeros(len(self))
        for length, level in enumerate(self.levels(), start=2):
            lefts = [self.prefix[level]]
            while len(lefts) < length - 1:
                lefts.append(self.prefix[lefts[-1]])
            right = self.suffix[level]
            for left in reversed(lefts):
                pair = self.counts[left] / self.tokens * self.counts[right]
                np.maximum(expected[level], pair, out=expected[level])
                right = self.suffix[right]
        return expected

    @cached_property
    def significance(self) -> NDArray[np.float64]:
        """Roughly, the standard deviations by which a count is above the expected one."""
        spread = np.sqrt(np.maximum(np.maximum(self.counts, self.expected), 1))
        return (self.counts - self.expected) / spread

    def nearest(self, chosen: Flags) -> NDArray[np.int32]:
        """For each sequence, the longest chosen one that it starts with, or -1."""
        nearest = np.where(chosen, np.arange(len(self), dtype=np.int32), np.int32(-1))
        for level in self.levels():
            nearest[level] = np.maximum(nearest[level], nearest[self.prefix[level]])
        return nearest

    def subset(self, chosen: Flags) -> tuple["Sequences", NDArray[np.intp]]:
        """The chosen sequences with all those inside them, and the old ids of these."""
        kept = chosen.copy()
        for level in reversed(self.levels()):
            for links in self.prefix, self.suffix:
                kept[links[level][kept[level]]] = True
        old = np.flatnonzero(kept)
        new = np.append(np.cumsum(kept) - 1, -1).astype(np.int32)
        starts = np.searchsorted(old, self.starts)
        starts = starts[: max(2, np.searchsorted(starts, len(old)) + 1)]
        prefix, suffix = new[self.prefix[old]], new[self.suffix[old]]
        return Sequences(prefix, suffix, self.counts[old], starts, self.tokens), old

    @cached_property
    def _keys(self) -> NDArray[np.int64]:
        return (self.prefix.astype(np.int64) << 32) + self.suffix

    def is_sorted(self) -> bool:
        keys = self._keys[self.word_count :]
        return bool((keys[1:] > keys[:-1]).all())

    def locate(self, words: NDArray[np.int32], runs_on: Flags) -> NDArray[np.int32]:
        """The longest sequence that starts at each word of a text; -1 where the word is -1.

        `runs_on` says of each word but the last whether a sequence may go on to the next.
        """
        longest = words.copy()
        positions = np.flatnonzero(runs_on & (words[:-1] >= 0) & (words[1:] >= 0))
        for level in self.levels():
            keys = (longest[positions].astype(np.int64) << 32) + longest[positions + 1]
            found, ids = find(np, self._keys[level], keys)
            positions = positions[found]
            longest[positions] = ids + level.start
            positions = positions[:-1][np.diff(positions) == 1]
        return longest
