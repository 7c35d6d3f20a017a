"""Rows travel from the readers in Arrow batches whose columns are all text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa

from gpu_topics.storage import arrow

T = TypeVar("T")

BATCH_CHARACTERS = 1 << 21
MAX_COLUMNS = 20_000
_ROW_OVERHEAD = 32


def grouped(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Lists of items that add up to about one batch."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += size(item) + _ROW_OVERHEAD
        if total >= BATCH_CHARACTERS:
            yield group
            group, total = [], 0
    if group:
        yield group


def batch_of(names: Sequence[str], columns: Iterable[Sequence[str]]) -> pa.RecordBatch:
    names = arrow.string_array(names).to_pylist()
    return pa.RecordBatch.from_arrays([arrow.string_array(c) for c in columns], names=names)


def row_batches(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[pa.RecordBatch]:
    for group in grouped(rows, lambda row: sum(map(len, row)) + 8 * len(row)):
        yield batch_of(names, zip(*group, strict=True))


def listed(value: object) -> str | None:
    """A list of strings, such as tags or paragraphs, as one cell; None for any other value."""
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(v, str) for v in value):
        return "; ".join(value)
    return None


def distinct_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name.strip() or f"column_{position}"
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)
