"""Counts summed over the kept samples, of which only the non-zero cells are held."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend import Array, Backend
from ..errors import InputError


@dataclass(frozen=True)
class SparseCounts:
    """Row `r` has `counts[i]` in `columns[i]`, for `i` from `offsets[r]` to `offsets[r + 1]`."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.uint16]
    counts: NDArray[Any]
    width: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def column_totals(self) -> NDArray[np.float64]:
        return np.bincount(self.columns, self.counts, self.width).astype(np.float64)

    def dense(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        first, last, _ = slice(first, last).indices(len(self))
        offsets = self.offsets[first : max(first, last) + 1]
        cells = slice(offsets[0], offsets[-1])
        table = np.zeros((len(offsets) - 1, self.width))
        table[np.repeat(np.arange(len(table)), np.diff(offsets)), self.columns[cells]] = (
            self.counts[cells]
        )
        return table

    def reordered(self, order: NDArray[np.int64]) -> "SparseCounts":
        """With column `order[i]` as column `i`."""
        columns = np.argsort(order).astype(np.uint16)[self.columns]
        return SparseCounts(self.offsets, columns, self.counts, self.width)

    def stored(self, name: str) -> dict[str, NDArray[Any]]:
        return {f"{name}_{part}": getattr(self, part) for part in ("offsets", "columns", "counts")}

    @classmethod
    def restore(cls, arrays: Mapping[str, Any], name: str, width: int) -> "SparseCounts":
        offsets, columns, counts = (
            arrays[f"{name}_{part}"] for part in ("offsets", "columns", "counts")
        )
        if not (
            (offsets.dtype, columns.dtype, counts.dtype.kind) == (np.int64, np.uint16, "u")
            and offsets.ndim == 1
            and offsets[:1].tolist() == [0]
            and columns.shape == counts.shape == (offsets[-1],)
            and (offsets[1:] >= offsets[:-1]).all()
            and columns.max(initial=0) < width
            and 0 < counts.max(initial=0) < 2**62
        ):
            raise InputError(f"its {name} counts do not form a table of {width} columns")
        return cls(offsets, columns, counts, width)


class SparseSum:
    """A sum of tables on the device, each given as the same runs of rows."""

    def __init__(self, backend: Backend, columns: int, largest_count: int) -> None:
        self.backend, self.columns, self.largest_count = backend, columns, largest_count
        self.samples = 0
        self._chunks: dict[int, tuple[tuple[int, int], Array, Array]] = {}

    def add(self, tables: Iterable[Array]) -> None:
        """The tables are used as scratch."""
        self.samples += 1
        dtype = sum_type(self.samples * self.largest_count)
        for number, table in enumerate(tables):
            flat = table.reshape(-1).astype(dtype, copy=False)
            if number in self._chunks:
                _, cells, counts = self._chunks[number]
                flat[cells] += counts
            cells = self.backend.xp.flatnonzero(flat != 0)
            self._chunks[number] = table.shape, cells.astype(np.int32), flat[cells]

    def total(self) -> SparseCounts:
        xp, to_host = self.backend.xp, self.backend.to_host
        largest = max(
            (int(counts.max()) for *_, counts in self._chunks.values() if len(counts)), default=0
        )
        sizes, columns, values = [np.zeros(1, np.int64)], [], []
        for (rows, width), cells, counts in self._chunks.values():
            sizes.append(
                np.diff(
                    to_host(xp.searchsorted(cells, xp.arange(rows + 1, dtype=np.int32) * width))
                )
            )
            columns.append(to_host((cells % width).astype(np.uint16)))
            values.append(to_host(counts.astype(np.min_scalar_type(largest))))
        offsets = np.cumsum(np.concatenate(sizes))
        return SparseCounts(offsets, np.concatenate(columns), np.concatenate(values), self.columns)


def sum_type(largest: int) -> type[np.signedinteger[Any]]:
    return np.int32 if largest < 2**31 else np.int64
