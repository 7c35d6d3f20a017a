"""(Topic, context, word) counts summed over the kept samples."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.errors import InputError
from gpu_topics.models.window.shards import WordRuns
from gpu_topics.phrases.sorted_keys import runs_of
from gpu_topics.sampling.memory.shards import Kept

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

    def subset(self, chosen: NDArray[np.bool_]) -> "PairCounts":
        """With only the pairs for which `chosen` is true."""
        words, cells = self.words_of(np.flatnonzero(chosen)), np.repeat(chosen, self.sizes)
        word_pairs = _narrowed(np.bincount(words, minlength=len(self.word_pairs)))
        of_pairs = self.contexts[chosen], self.sizes[chosen]
        return PairCounts(word_pairs, *of_pairs, self.topics[cells], self.counts[cells])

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
    def restore(
        cls, arrays: Mapping[str, Any], vocabulary_size: int, k: int, least_pairs: int = 1
    ) -> "PairCounts":
        table = cls(*(arrays[f"pair_{part}"] for part in _PARTS))
        if not (
            all(part.ndim == 1 and part.dtype.kind == "u" for part in table.stored().values())
            and table.word_pairs.itemsize <= 4
            and max(table.contexts.itemsize, table.sizes.itemsize, table.topics.itemsize) <= 4
            and len(table.word_pairs) == vocabulary_size
            and least_pairs <= table.word_pairs.sum() == len(table.contexts) == len(table.sizes)
            and least_pairs <= table.sizes.sum() == len(table.topics) == len(table.counts)
            and table.contexts.max(initial=0) <= vocabulary_size
            and table.topics.max(initial=0) < k
            and 0 < table.counts.min(initial=1) <= table.counts.max(initial=1) < 2**62
            and table._is_sorted()
        ):
            raise InputError("its pair counts do not form a table")
        return table


class PairSum:
    """A sample is `pair key * k + topic` for each token, in this rank's runs of words."""

    hands_over = False
    """Whether `total` empties the sums, which may be the largest thing in memory."""

    def __init__(self, runs: WordRuns, vocabulary_size: int, k: int) -> None:
        self.runs, self.backend, self.memory = runs, runs.backend, runs.shards.memory
        self.vocabulary_size, self.k = vocabulary_size, k
        self._sums: dict[int, tuple[Kept, Kept]] = {}
        self._sizes = dict.fromkeys(runs.own(), 0)
        self._waiting: dict[int, list[Kept]] = {run: [] for run in runs.own()}

    def add(self, sample: Iterable[Array]) -> None:
        for keys, run in zip(sample, self.runs.own(), strict=True):
            self._waiting[run].append(self.memory.keep(keys))
            # A merge passes over the whole sum, so it waits until there is enough to add.
            if 2 * len(self._waiting[run]) * len(keys) >= self._sizes[run]:
                self._merge(run)

    def total(self) -> PairCounts | None:
        parts = [part for _, part in sorted(self.runs.comm.collect(self._parts()))]
        return PairCounts(*map(np.concatenate, zip(*parts, strict=True))) if parts else None

    def read(self, arrays: Any, name: str) -> PairCounts:
        return PairCounts.restore(arrays, self.vocabulary_size, self.k)

    def restore(self, total: Any, samples: int) -> None:
        def cells(run: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
            return total.cell_keys(*self.runs.cuts[run : run + 2], self.k)

        runs = list(self.runs.own())
        for part, run in zip(self.runs.comm.serve(cells, runs), runs, strict=True):
            self._keep(run, *map(self.backend.to_device, part))

    def _parts(self) -> Iterator[tuple[int, list[NDArray[Any]]]]:
        xp, size = self.backend.xp, self.vocabulary_size
        for run in self.runs.own():
            self._merge(run)
            keys, counts = (kept.fetch() for kept in self._sums[run])
            if self.hands_over:
                del self._sums[run]
            firsts, _ = runs_of(xp, keys // self.k)
            pairs, (first, last) = (
                keys[firsts[:-1]] // self.k,
                self.runs.cuts[run : run + 2].tolist(),
            )
            word_pairs = xp.bincount(pairs // (size + 1) - first, minlength=last - first)
            columns = word_pairs, pairs % (size + 1), xp.diff(firsts), keys % self.k, counts
            yield run, [self.backend.to_host(_narrowed(column)) for column in columns]

    def _merge(self, run: int) -> None:
        xp, waiting = self.backend.xp, self._waiting[run]
        if not waiting:
            return
        keys = xp.concatenate([kept.fetch() for kept in waiting])
        waiting.clear()
        keys, counts = xp.unique(keys, return_counts=True)
        if run in self._sums:
            old_keys, old_counts = (kept.fetch() for kept in self._sums.pop(run))
            keys = xp.concatenate([old_keys, keys])
            order = xp.argsort(keys, kind="stable")
            keys, counts = keys[order], xp.concatenate([old_counts.astype(np.int64), counts])[order]
            firsts = runs_of(xp, keys)[0][:-1]
            keys, counts = keys[firsts], xp.add.reduceat(counts, firsts)
        self._keep(run, keys, _narrowed(counts))

    def _keep(self, run: int, keys: Array, counts: Array) -> None:
        self._sums[run], self._sizes[run] = (
            (self.memory.keep(keys), self.memory.keep(counts)),
            len(keys),
        )


def _narrowed(values: Array) -> Array:
    return values.astype(np.min_scalar_type(int(values.max())))
