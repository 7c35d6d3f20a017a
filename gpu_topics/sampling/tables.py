"""The layout of count tables on the device: row-major, with rows padded to whole vectors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.errors import InputError

LINE = 16
MAX_CELLS = 2**31 - 1


def padded_width(columns: int) -> int:
    return -(-columns // LINE) * LINE


def padded(backend: Backend, values: NDArray[Any], filler: float = 0) -> Array:
    """A row, or a table of rows, as float32 on the device."""
    *rows, columns = values.shape
    table = backend.empty((*rows, padded_width(columns)), np.float32)
    table[..., columns:] = filler
    table[..., :columns] = backend.to_device(values.astype(np.float32, copy=False))
    return table


def zero_counts(backend: Backend, rows: int, columns: int) -> Array:
    width = padded_width(columns)
    if rows * width > MAX_CELLS:
        raise InputError(
            f"A table of {rows:,} by {columns:,} counts is over the limit of {MAX_CELLS:,} cells. "
            "Lower k or prune the vocabulary."
        )
    table = backend.empty((rows, width), np.int32)
    clear(backend, table)
    return table


def table_locks(backend: Backend) -> Array:
    """What CPU threads take turns on to change a shared table (`backend/cpu/vectors/moves.py`)."""
    return zero_counts(backend, 32, LINE)


def row_chunks(backend: Backend, rows: int, columns: int) -> Iterator[tuple[int, int]]:
    """Runs of rows, as (first, last + 1), that make temporary tables of a size that suits."""
    step = max(1, backend.chunk_cells // padded_width(columns))
    return ((first, min(first + step, rows)) for first in range(0, rows, step))


def chunks_of(backend: Backend, table: Array) -> Iterator[Array]:
    return (table[first:last] for first, last in row_chunks(backend, *table.shape))


def by_chunks(backend: Backend, function: Callable[..., Any], *tables: Array) -> list[Any]:
    """`function` of the same run of rows of each table, for every run."""
    parts = zip(*(chunks_of(backend, table) for table in tables), strict=True)
    return backend.map(lambda part: function(*part), list(parts))


def clear(backend: Backend, table: Array) -> None:
    by_chunks(backend, lambda part: part.fill(0), table)
