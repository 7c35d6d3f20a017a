"""(Topic, context, word) counts summed over the kept samples. They keep no trace of word order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError

_PARTS = ("word_pairs", "contexts", "sizes", "topics", "counts")
_CHUNK_PAIRS = 2**19


@dataclass(frozen=True)
class Cells:
    pairs: NDArray[np.int64]
    topics: NDArray[Any]
    counts: NDArray[Any]


@dataclass(frozen=True, eq=False)
class PairCounts:
    """Word `w` ends `word_pairs[w]` pairs, which follow one another in order of their `contexts`.

    Pair `p` has `sizes[p]` cells, each one of `topics` and one of `counts`.
    """

    word_pairs: NDArray[Any]
    contexts: NDArray[Any]
    sizes: NDArray[Any]
    topics: NDArray[Any]
    counts: NDArray[Any]

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        """Sorted, as `Contexts.pair_keys` makes them."""
        size = len(self.word_pairs)
        keys = np.repeat(np.arange(size) * (size + 1), self.word_pairs)
        keys += self.contexts
        return keys

    @cached_property
    def _ends(self) -> NDArray[np.int64]:
        return np.cumsum(self.sizes, dtype=np.int64)

    def words_of(self, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.searchsorted(np.cumsum(self.word_pairs, dtype=np.int64), pairs, "right")

    def rows(self, pairs: NDArray[np.int64], width: int) -> NDArray[Any]:
        """A dense row for each of these pairs."""
        sizes = self.sizes[pairs].astype(np.int64)
        cells = np.repeat(self._ends[pairs] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        rows = np.zeros((len(pairs), width), self.counts.dtype)
        rows[np.repeat(np.arange(len(pairs)), sizes), self.topics[cells]] = self.counts[cells]
        return rows

    def find(self, keys: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The distinct pairs that these keys name, and each key's place among them, or -1."""
        distinct, places = np.unique(keys.reshape(-1), return_inverse=True)
        pairs = np.minimum(np.searchsorted(self.keys, distinct), len(self.keys) - 1)
        known = self.keys[pairs] == distinct
        return pairs[known], np.where(known, np.cumsum(known) - 1, -1)[places].reshape(keys.shape)

    def cell_keys(self, first: int, last: int, k: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
        """`pair key * k + topic` and the count, for the cells of words `first` to `last - 1`."""
        start, end = np.searchsorted(
            self.keys, np.array([first, last]) * (len(self.word_pairs) + 1)
        )
        keys = np.repeat(self.keys[start:end] * k, self.sizes[start:end])
        cells = slice(self._ends[end - 1] - len(keys), self._ends[end - 1])
        return keys + self.topics[cells], self.counts[cells]

    def chunks(self) -> Iterator[Cells]:
        done = 0
        for first in range(0, len(self.sizes), _CHUNK_PAIRS):
            sizes = self.sizes[first : first + _CHUNK_PAIRS]
            pairs = np.repeat(np.arange(first, first + len(sizes)), sizes)
            cells = slice(done, done := done + len(pairs))
            yield Cells(pairs, self.topics[cells], self.counts[cells])

    def context_totals(self, k: int) -> NDArray[np.float64]:
        """n_kc, with a row for each word and then one for the start symbol."""
        totals = np.zeros((len(self.word_pairs) + 1) * k)
        for cells in self.chunks():
            places = self.contexts[cells.pairs].astype(np.int64) * k + cells.topics
            np.add.at(totals, places, cells.counts.astype(np.float64))
        return totals.reshape(-1, k)

    def reordered(self, order: NDArray[np.int64]) -> "PairCounts":
        """With topic `order[i]` as topic `i`."""
        return replace(self, topics=np.argsort(order).astype(self.topics.dtype)[self.topics])

    def _is_sorted(self) -> bool:
        """Whether each word's contexts rise, without the memory for `keys`."""
        rises = np.ones(len(self.contexts) + 1, bool)
        np.greater(self.contexts[1:], self.contexts[:-1], out=rises[1:-1])
        rises[np.cumsum(self.word_pairs, dtype=np.int64)] = True
        return bool(rises.all())

    def stored(self, name: str = "pair") -> dict[str, NDArray[Any]]:
        return {f"{name}_{part}": getattr(self, part) for part in _PARTS}

    @classmethod
    def restore(cls, arrays: Mapping[str, Any], vocabulary_size: int, k: int) -> "PairCounts":
        table = cls(*(arrays[f"pair_{part}"] for part in _PARTS))
        if not (
            all(part.ndim == 1 and part.dtype.kind == "u" for part in table.stored().values())
            and table.word_pairs.itemsize <= 4
            and max(table.contexts.itemsize, table.sizes.itemsize, table.topics.itemsize) <= 4
            and len(table.word_pairs) == vocabulary_size
            and 0 < table.word_pairs.sum() == len(table.contexts) == len(table.sizes)
            and 0 < table.sizes.sum() == len(table.topics) == len(table.counts)
            and table.contexts.max() <= vocabulary_size
            and table.topics.max() < k
            and 0 < table.counts.min() <= table.counts.max() < 2**62
            and table._is_sorted()
        ):
            raise InputError("its pair counts do not form a table")
        return table
