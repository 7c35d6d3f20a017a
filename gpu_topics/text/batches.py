"""Rows travel from the readers in Arrow batches whose columns are all text."""

import datetime
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from gpu_topics.backend.selector import usable_cores
from gpu_topics.errors import InputError, whole_number
from gpu_topics.storage import arrow

_MAX_THREADS = 6  # one thread reads and gathers, and it cannot keep up with more than these
T = TypeVar("T")
R = TypeVar("R")
Record = dict[str, str]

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


def record_batches(
    records: Iterable[Record], path: Path, names: dict[str, None] | None = None
) -> Iterator[pa.RecordBatch]:
    """For rows that each name their own columns. `names` gathers those met so far."""
    met = {} if names is None else names
    for group in grouped(records, lambda record: sum(map(len, record.values())) + 8 * len(met)):
        met.update(dict.fromkeys(chain.from_iterable(group)))
        if len(met) > MAX_COLUMNS:
            raise InputError(
                f"{path} has more than {MAX_COLUMNS:,} different keys. Keep only those you need."
            )
        columns = list(met) or ["text"]
        yield batch_of(columns, ([record.get(n, "") for record in group] for n in columns))


def cell_text(value: object) -> str:
    """A typed cell of a workbook, a Parquet file or a DataFrame, as a person would write it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() | np.floating():  # 2020 is 2020.0 in Excel, and in a column with gaps
            return "" if value != value else str(value).removesuffix(".0")
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case bytes():
            return value.decode(errors="backslashreplace")
        case list() | tuple() | np.ndarray() if all(isinstance(item, str) for item in value):
            return "; ".join(value)  # tags or paragraphs
        case list() | dict():
            with suppress(TypeError):  # keys that JSON does not allow
                return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def text_array(values: Iterable[object]) -> pa.Array:
    return arrow.string_array(list(map(cell_text, values)))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name.strip() or f"column_{position}"
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)


def _thread_count(threads: int | None) -> int:
    if threads is not None:
        return min(_MAX_THREADS, whole_number("threads", threads, 1, 2**16))
    return min(_MAX_THREADS, len(usable_cores()))


def in_threads(work: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """Like `map`, with only a few items in memory at once."""
    threads = _thread_count(threads)
    items = iter(items)
    head = list(islice(items, 2))
    if len(head) < 2 or threads == 1:
        yield from map(work, chain(head, items))
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in chain(head, items):
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    pa.default_memory_pool().release_unused()
