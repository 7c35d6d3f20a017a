"""Writes tables, a batch at a time, to files that spreadsheets and programs read rightly."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_topics.errors import InputError
from gpu_topics.storage import PathLike, arrow, atomic_output, check_output_path
from gpu_topics.storage.access import UNLIMITED, Access
from gpu_topics.storage.workbook import EXCEL_CELL, EXCEL_COLUMNS, EXCEL_ROWS, write_workbook

_ROW_GROUP_BYTES = 1 << 26
_LONGEST_CELL = arrow.number_array(np.array(EXCEL_CELL))[0]

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?$"
_RETYPED = r"^(0\d+|\d{12,})$"
_NOTES = {
    "formula": "{:,} text cells began like a formula (=, +, - or @) and got an apostrophe in "
    "front. An .xlsx or .parquet file keeps them as they are.",
    "retyped": "{:,} text cells are numbers with leading zeros or many digits, which Excel changes "
    "when it opens a CSV file. For Excel, write .xlsx.",
    "long": "{:,} cells are too long for Excel, which holds 32,767 characters in one.",
    "size": "This table has more rows or columns than an Excel sheet. For Excel, write .xlsx.",
    "cut": "{:,} cells were cut to Excel's limit of 32,767 characters. A .csv or .parquet file "
    "keeps them whole.",
    "sheets": "An Excel sheet holds 1,048,576 rows, so the table takes {:,} sheets.",
}

Tables = Iterator[pa.Table]


def check_table_path(path: PathLike, overwrite: bool = False) -> Path:
    """Raise now if a table could not be written at `path` later."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell what to write to {path}. End it in {', '.join(_WRITERS)}.")
    return check_output_path(path, overwrite)


def write_table(
    path: PathLike, frames_or_batches: Any, overwrite: bool = False, access: Access = UNLIMITED
) -> list[str]:
    """Write a DataFrame or Arrow table, or several with the same columns, as `path`'s ending says.

    Returns notes for the user on what was changed, or what a spreadsheet would change.
    """
    path = check_table_path(path, overwrite)
    events: Counter[str] = Counter()
    with atomic_output(path, overwrite, access) as file:
        _WRITERS[path.suffix.lower()](file, _as_arrow(frames_or_batches), events)
    return notes_on(events)


def notes_on(events: Counter[str]) -> list[str]:
    return [text.format(events[name]) for name, text in _NOTES.items() if events[name]]


def _as_arrow(given: Any) -> Tables:
    for part in [given] if hasattr(given, "columns") else given:
        if isinstance(part, pa.Table):
            yield part  # `pa.table` would import pandas
        elif isinstance(part, pa.RecordBatch):
            yield pa.table(part)
        else:
            yield pa.Table.from_pandas(part, preserve_index=False)


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _flat(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Plain values: a cell cannot hold a list, such as a topic's words."""
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if pa.types.is_list(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
    return column


def _count(mask: pa.ChunkedArray) -> int:
    return int(pc.sum(mask, min_count=0).as_py())


def _kept_as_text(cells: Any, events: Counter[str]) -> Any:
    """A spreadsheet runs a CSV cell that looks like a formula, quoted or not."""
    events["retyped"] += _count(pc.match_substring_regex(cells, _RETYPED))
    events["long"] += _count(pc.greater(pc.utf8_length(cells), _LONGEST_CELL))
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not _count(risky):
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _NUMBER))
    events["formula"] += _count(risky)
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def csv_chunks(
    tables: Iterable[pa.Table], events: Counter[str], separator: str = ","
) -> Iterator[bytes]:
    """The header, then each batch's rows, in UTF-8."""
    from pyarrow.csv import WriteOptions, write_csv

    def formatted(table: pa.Table) -> bytes:
        write_csv(table, sink := io.BytesIO(), options)
        return sink.getvalue()

    options = WriteOptions(include_header=False, delimiter=separator)
    rows = 0
    for number, table in enumerate(tables):
        if number == 0:
            header = io.StringIO()
            names = _kept_as_text(arrow.string_array(table.column_names), events).to_pylist()
            csv.writer(header, delimiter=separator).writerow(names)
            yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
        columns = [
            _kept_as_text(column, events) if _is_text(column.type) else column
            for column in map(_flat, table.columns)
        ]
        safe = pa.Table.from_arrays(columns, names=table.column_names)
        step = len(safe) // pa.cpu_count() + 1
        with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow spells numbers on one thread
            yield from pool.map(
                formatted, [safe[at : at + step] for at in range(0, len(safe), step)]
            )
        rows += len(table)
        events["size"] = int(rows >= EXCEL_ROWS or table.num_columns > EXCEL_COLUMNS)


def _delimited(separator: str) -> Callable[[BinaryIO, Tables, Counter[str]], None]:
    def write(file: BinaryIO, tables: Tables, events: Counter[str]) -> None:
        file.write("\ufeff".encode())  # without this mark, Excel garbles accents
        file.writelines(csv_chunks(tables, events, separator))

    return write


def _write_parquet(file: BinaryIO, tables: Tables, _events: Counter[str]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    texts = [field.name for field in first.schema if _is_text(field.type)]
    with ParquetWriter(file, first.schema, use_dictionary=texts) as writer:
        # Each row group costs memory for each column until the end, so groups are made large.
        group, size = [], 0
        for table in chain([first], tables):
            group.append(table)
            size += table.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))


def _write_xlsx(file: BinaryIO, tables: Tables, events: Counter[str]) -> None:
    flat = (pa.Table.from_arrays([*map(_flat, t.columns)], t.column_names) for t in tables)
    write_workbook(file, flat, events)


_WRITERS = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}
