"""Counts summed over the kept samples, of which only the non-zero cells are held."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.storage.arrow import offsets_from

# Given some rows' numbers, a row of proportions for each.
Weights = Callable[[NDArray[np.int64]], NDArray[np.float64]]


def whole(counts: NDArray[np.float64], totals: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows of whole numbers in about these proportions, with these sums."""
    running = np.cumsum(counts.clip(0), axis=1)
    running *= (totals / np.maximum(running[:, -1], 1e-30))[:, None]
    return np.diff(np.rint(running).astype(np.int64), axis=1, prepend=0)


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

    def between(self, first: int, last: int) -> "SparseCounts":
        offsets = self.offsets[first : last + 1]
        cells = slice(offsets[0], offsets[-1])
        return SparseCounts(
            offsets - offsets[0], self.columns[cells], self.counts[cells], self.width
        )

    def column_totals(self) -> NDArray[np.float64]:
        return np.bincount(self.columns, self.counts, self.width).astype(np.float64)

    def dense(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        first, last, _ = slice(first, last).indices(len(self))
        part = self.between(first, max(first, last))
        table = np.zeros((len(part), self.width))
        table[part.rows(), part.columns] = part.counts
        return table

    def reordered(self, order: NDArray[np.int64]) -> "SparseCounts":
        """With column `order[i]` as column `i`."""
        columns = np.argsort(order).astype(np.uint16)[self.columns]
        return SparseCounts(self.offsets, columns, self.counts, self.width)

    def regrouped(self, groups: NDArray[np.int64], width: int) -> "SparseCounts":
        """With column `i` added into column `groups[i]`."""
        table = self.matrix()
        cells = table.data, groups[self.columns], table.indptr
        return self.of(type(table)(cells, (len(self), width)))

    def on_rows(self, rows: NDArray[np.int64], count: int) -> "SparseCounts":
        """With row `i` as row `rows[i]`, of `count`."""
        cells = self.matrix().tocoo()
        moved = cells.data, (rows[cells.row], cells.col)
        return self.of(type(cells)(moved, (count, self.width)))

    def widened(self, width: int) -> "SparseCounts":
        """With empty columns after its own."""
        return replace(self, width=width)

    def __add__(self, other: "SparseCounts") -> "SparseCounts":
        return self.of(self.matrix() + other.matrix())

    def divided(self, chosen: NDArray[np.bool_], weights: Weights) -> "SparseCounts":
        """Without the chosen columns, whose sum is shared among new ones after the others."""
        from scipy.sparse import csr_array, hstack

        table = self.matrix()
        totals = table @ chosen.astype(np.int64)
        rows = np.flatnonzero(totals)
        cells = self.of(csr_array(whole(weights(rows), totals[rows]))).on_rows(rows, len(self))
        return self.of(hstack([table[:, ~chosen], cells.matrix()]))

    def matrix(self) -> Any:
        """A copy as a SciPy array."""
        from scipy.sparse import csr_array

        cells = self.counts.astype(np.int64), self.columns, self.offsets
        return csr_array(cells, (len(self), self.width), copy=True)

    @classmethod
    def of(cls, matrix: Any) -> "SparseCounts":
        """From a SciPy array, rounded."""
        table = matrix.tocsr()
        table.sum_duplicates()
        table.eliminate_zeros()
        counts = np.rint(table.data).astype(np.min_scalar_type(int(table.data.max(initial=0)) + 1))
        return cls(
            table.indptr.astype(np.int64), table.indices.astype(np.uint16), counts, table.shape[1]
        )

    @classmethod
    def rounded(cls, matrix: Any) -> "SparseCounts":
        """As `of`, but what is rounded off carries to the next cell, so rows keep whole sums."""
        table = matrix.tocsr()
        table.data = np.diff(np.rint(np.cumsum(table.data)), prepend=0)
        return cls.of(table)

    def times(self, factor: float) -> "SparseCounts":
        return self if factor == 1 else self.rounded(self.matrix() * factor)

    def row_totals(self) -> NDArray[np.int64]:
        return np.diff(offsets_from(self.counts.astype(np.int64))[self.offsets])

    def taken(self, rows: NDArray[np.int64]) -> "SparseCounts":
        """With row `rows[i]` as row `i`."""
        sizes = np.diff(self.offsets)[rows]
        offsets = offsets_from(sizes)
        cells = np.repeat(self.offsets[rows] - offsets[:-1], sizes)
        cells += np.arange(len(cells))
        return SparseCounts(offsets, self.columns[cells], self.counts[cells], self.width)

    @classmethod
    def of_dense(cls, table: NDArray[np.int64]) -> "SparseCounts":
        rows, columns = np.nonzero(table)
        counts = table[rows, columns].astype(np.min_scalar_type(table.max(initial=0)))
        offsets = offsets_from(np.count_nonzero(table, axis=1))
        return cls(offsets, columns.astype(np.uint16), counts, table.shape[1])

    @classmethod
    def stacked(cls, tables: Sequence["SparseCounts"]) -> "SparseCounts":
        """The rows of each table in turn."""
        parts = [(np.diff(table.offsets), table.columns, table.counts) for table in tables]
        sizes, columns, counts = map(np.concatenate, zip(*parts, strict=True))
        return cls(offsets_from(sizes), columns, counts, tables[0].width)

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
