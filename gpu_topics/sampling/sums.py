"""Sums of count tables over the kept samples."""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.errors import InputError
from gpu_topics.sampling.memory.shards import DeviceMemory, Kept, Shards
from gpu_topics.sampling.polya import Histogram
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.tables import (
    by_chunks,
    chunks_of,
    clear,
    padded_width,
    row_chunks,
    zero_counts,
)

Part = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[Any]]  # rows' sizes, columns, counts


class Sum(Protocol):
    def total(self) -> Any:
        """On the host, with a method `stored(name)` that gives its arrays."""

    def read(self, arrays: Any, name: str) -> Any:
        """A total from those arrays, checked."""

    def restore(self, total: Any, samples: int) -> None:
        """Go on from the leader's total; the other ranks pass None."""


class _TableSum:
    def __init__(self, memory: DeviceMemory, rows: int, columns: int, largest_count: int) -> None:
        self.memory, self.backend = memory, memory.backend
        self.rows, self.columns, self.largest_count = rows, columns, largest_count
        self.samples = 0

    @property
    def dtype(self) -> type[np.signedinteger[Any]]:
        return np.int32 if self.samples * self.largest_count < 2**31 else np.int64

    def read(self, arrays: Any, name: str) -> SparseCounts:
        total = SparseCounts.restore(arrays, name, self.columns)
        if len(total) != self.rows:
            raise InputError(f"its {name} counts do not have {self.rows} rows")
        return total

    def _cells_of(self, total: SparseCounts) -> Iterator[tuple[Array, Array]]:
        """For each run of rows, its cells' places in it and their counts."""
        for first, last in row_chunks(self.backend, self.rows, self.columns):
            part = total.between(first, last)
            cells = (part.rows() * padded_width(self.columns) + part.columns).astype(np.int32)
            yield (
                self.backend.to_device(cells),
                self.backend.to_device(part.counts.astype(self.dtype)),
            )


class SparseSum(_TableSum):
    """Each table is given as the runs of rows that `row_chunks` makes."""

    def __init__(self, memory: DeviceMemory, rows: int, columns: int, largest_count: int) -> None:
        super().__init__(memory, rows, columns, largest_count)
        self.largest = self.cells = 0
        self._chunks: dict[int, tuple[Kept, Kept]] = {}

    def add(self, tables: Iterable[Array]) -> None:
        """After the first sample, the tables are used as scratch."""
        self.samples, self.cells = self.samples + 1, 0
        parts = (
            (table, [kept.fetch() for kept in self._chunks.pop(number, ())])
            for number, table in enumerate(tables)
        )
        for number, (cells, counts) in enumerate(self.backend.stream(self._added, parts)):
            self._keep(number, cells, counts)

    def _added(self, part: tuple[Array, list[Array]]) -> tuple[Array, Array]:
        table, earlier = part
        flat = table.reshape(-1).astype(self.dtype, copy=False)
        if earlier:
            flat[earlier[0]] += earlier[1]
        cells = self.backend.xp.flatnonzero(flat != 0)
        return cells.astype(np.int32), flat[cells]

    def parts(self, dtype: np.dtype[Any]) -> Iterator[Part]:
        xp, to_host, width = self.backend.xp, self.backend.to_host, padded_width(self.columns)
        runs = row_chunks(self.backend, self.rows, self.columns)
        for (first, last), chunk in zip(runs, self._chunks.values(), strict=True):
            cells, counts = (kept.fetch() for kept in chunk)
            ends = xp.searchsorted(cells, xp.arange(last - first + 1, dtype=np.int32) * width)
            columns = (cells % width).astype(np.uint16)
            yield np.diff(to_host(ends)), to_host(columns), to_host(counts.astype(dtype))

    def total(self) -> SparseCounts:
        dtype = np.min_scalar_type(self.largest)
        return _joined(self.memory, self.parts(dtype), self.cells, dtype, self.columns)

    def restore(self, total: Any, samples: int) -> None:
        self.take(self.memory.comm.from_leader(lambda: total), samples)

    def take(self, total: SparseCounts, samples: int) -> None:
        self.samples = samples
        for number, (cells, counts) in enumerate(self._cells_of(total)):
            self._keep(number, cells, counts)

    def _keep(self, number: int, cells: Array, counts: Array) -> None:
        self.cells += len(cells)
        self.largest = max(self.largest, int(counts.max()) if len(counts) else 0)
        places = max(self.backend.chunk_cells, padded_width(self.columns))
        self._chunks[number] = (
            self.memory.keep(cells, places),
            self.memory.keep(counts, self.largest + 1),
        )


class DenseSum(_TableSum):
    """Quicker to add to than a `SparseSum`, for a table that is small or mostly full."""

    def __init__(self, memory: DeviceMemory, rows: int, columns: int, largest_count: int) -> None:
        super().__init__(memory, rows, columns, largest_count)
        self.table: Array = None
        """Made on first use."""

    def add(self, table: Array) -> None:
        self.samples += 1
        self._make_room()
        by_chunks(self.backend, operator.iadd, self.table, table)

    def total(self) -> SparseCounts:
        sparse = SparseSum(self.memory, self.rows, self.columns, self.samples * self.largest_count)
        sparse.add(chunks_of(self.backend, self.table))
        return sparse.total()

    def restore(self, total: Any, samples: int) -> None:
        self.samples = samples
        self._make_room()
        parts = self._cells_of(self.memory.comm.from_leader(lambda: total))
        for table, (cells, counts) in zip(chunks_of(self.backend, self.table), parts, strict=True):
            table.reshape(-1)[cells] = counts

    def _make_room(self) -> None:
        if self.table is None:
            self.table = zero_counts(self.backend, self.rows, self.columns)
        self.table = self.table.astype(self.dtype, copy=False)


class WordSum(DenseSum):
    """Of words by topics, where a sample has this many `draws` for each token."""

    def __init__(
        self, memory: DeviceMemory, word_totals: NDArray[np.int64], k: int, draws: int
    ) -> None:
        super().__init__(memory, len(word_totals), k, draws * int(word_totals.max()))
        self._tokens, self._draws = int(word_totals.sum()), draws

    def restore(self, total: Any, samples: int) -> None:
        if total and total.counts.sum() == samples * self._tokens:  # saved with one draw a token
            total = times(total, self._draws)
        super().restore(total, samples)


class HeldTable(DenseSum):
    """A copy of one sample, or none."""

    def hold(self, table: Array) -> None:
        self.samples = 1
        self._make_room()
        by_chunks(self.backend, self.backend.xp.copyto, self.table, table)

    def give_room_to(self, total: DenseSum) -> None:
        """Forget the copy. Freed instead, its memory could be split up before `total` needs it."""
        if self.samples:
            clear(self.backend, self.table)
            total.table, self.table, self.samples = self.table, None, 0

    def read(self, arrays: Any, name: str) -> SparseCounts:
        held = super().read(arrays, name)
        if held.counts.max() > self.largest_count:
            raise InputError(f"its {name} counts are too large")
        return held


class DocumentSums(_TableSum):
    """Of each document's topics. A rank has those of its own shards."""

    def __init__(self, shards: Shards[Any], rows: int, k: int, lengths: Histogram) -> None:
        super().__init__(shards.memory, rows, k, int(lengths.counts.max()))
        self._shards = shards
        self._sums = [
            SparseSum(self.memory, shard.pieces.documents, k, self.largest_count)
            for shard in shards
        ]

    def add_sample(self) -> None:
        for shard, total in zip(self._shards.visit(["topics"]), self._sums, strict=True):
            total.add(shard.topics.document_counts())

    def total(self) -> SparseCounts:
        comm, own = self.memory.comm, [(total.largest, total.cells) for total in self._sums]
        largest, cells = zip(*(pair for pairs in comm.each(own) for pair in pairs), strict=True)
        dtype = np.min_scalar_type(max(largest))
        parts = comm.collect(part for total in self._sums for part in total.parts(dtype))
        return _joined(self.memory, parts, sum(cells), dtype, self.columns)

    def restore(self, total: Any, samples: int) -> None:
        firsts = [shard.pieces.origin.row for shard in self._shards]
        spans = [(first, first + own.rows) for first, own in zip(firsts, self._sums, strict=True)]
        parts = self.memory.comm.serve(lambda rows: total.between(*rows), spans)
        for part, own in zip(parts, self._sums, strict=True):
            own.take(part, samples)


def times(table: SparseCounts, factor: int) -> SparseCounts:
    dtype = np.min_scalar_type(factor * int(table.counts.max(initial=0)))
    return replace(table, counts=np.multiply(table.counts, factor, dtype=dtype))


def _joined(
    memory: DeviceMemory, parts: Iterable[Part], cells: int, dtype: np.dtype[Any], width: int
) -> SparseCounts:
    sizes = [np.zeros(1, np.int64)]
    columns, counts = (memory.spool(kind, 4 * cells) for kind in (np.dtype(np.uint16), dtype))
    for part in parts:
        sizes.append(part[0])
        columns.append(part[1])
        counts.append(part[2])
    return SparseCounts(np.cumsum(np.concatenate(sizes)), columns.finish(), counts.finish(), width)
