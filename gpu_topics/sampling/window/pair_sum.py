"""The sum over kept samples of the (topic, context, word) counts."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.sampling.room import Kept
from gpu_topics.sampling.window.contexts import runs_of
from gpu_topics.sampling.window.pair_counts import PairCounts
from gpu_topics.sampling.window.word_runs import WordRuns


class PairSum:
    """A sample is `pair key * k + topic` for each token, in this rank's runs of words."""

    hands_over = False
    """Whether `total` empties the sums, which may be the largest thing in memory."""

    def __init__(self, runs: WordRuns, vocabulary_size: int, k: int) -> None:
        self.runs, self.backend, self.room = runs, runs.backend, runs.shards.room
        self.vocabulary_size, self.k = vocabulary_size, k
        self._sums: dict[int, tuple[Kept, Kept]] = {}
        self._sizes = dict.fromkeys(runs.own(), 0)
        self._waiting: dict[int, list[Kept]] = {run: [] for run in runs.own()}

    def add(self, sample: Iterable[Array]) -> None:
        for keys, run in zip(sample, self.runs.own(), strict=True):
            self._waiting[run].append(self.room.keep(keys))
            # A merge passes over the whole sum, so it waits until there is enough to add.
            if 2 * len(self._waiting[run]) * len(keys) >= self._sizes[run]:
                self._merge(run)

    def total(self) -> PairCounts | None:
        parts = [part for _, part in sorted(self.runs.ranks.collect(self._parts()))]
        return PairCounts(*map(np.concatenate, zip(*parts, strict=True))) if parts else None

    def read(self, arrays: Any, name: str) -> PairCounts:
        return PairCounts.restore(arrays, self.vocabulary_size, self.k)

    def restore(self, total: Any, samples: int) -> None:
        def cells(run: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
            return total.cell_keys(*self.runs.cuts[run : run + 2], self.k)

        runs = list(self.runs.own())
        for part, run in zip(self.runs.ranks.serve(cells, runs), runs, strict=True):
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
            (self.room.keep(keys), self.room.keep(counts)),
            len(keys),
        )


def _narrowed(values: Array) -> Array:
    return values.astype(np.min_scalar_type(int(values.max())))
