"""Columns that are computed after a fit, and given in place of a name."""

import json
from typing import Any

import pyarrow as pa

from gpu_topics.corpus import dates
from gpu_topics.corpus.metadata import ORDER
from gpu_topics.corpus.terms import DEGREES
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.storage import arrow
from gpu_topics.text.batches import cell_text, distinct_names
from gpu_topics.text.columns import name_key
from gpu_topics.text.in_memory import cell_texts


def with_series(rows: pa.Table, *choices: Any) -> tuple[pa.Table, list[list[str]]]:
    """The rows with every Series as a column, and each choice as a list of names.

    A choice is None, a name, a Series or a list of these. A Series is named like a column, as in
    "age:number", and hides the one that has its name unless that is chosen too.
    """
    lists = [list(c) if isinstance(c, list | tuple) else [] if c is None else [c] for c in choices]
    taken = list({_split(item)[0] for items in lists for item in items if isinstance(item, str)})
    table = rows
    for items in lists:
        for place, item in enumerate(items):
            if isinstance(item, str):
                continue
            name = getattr(item, "name", None)
            column, ending = _split("group" if name in (None, "") else str(name))
            taken.append(column := distinct_names([*taken, column])[-1])
            field, cells = _as_column(item, column, rows)
            table = table.drop_columns({column} & {*rows.column_names}).append_column(field, cells)
            items[place] = column + ending
    return table, lists


def _split(name: str) -> tuple[str, str]:
    column, _, ending = name.rpartition(":")
    known = column and name_key(ending) in (*dates.PERIODS, *DEGREES)
    return (column, f":{ending}") if known else (name, "")


def _as_column(given: Any, name: str, rows: pa.Table) -> tuple[pa.Field, pa.Array]:
    import pandas as pd

    if not hasattr(given, "__array__") or getattr(given, "ndim", 1) != 1:
        raise InputError(
            "Give a column's name, or a pandas Series with a value for each row, not "
            f"{type(given).__name__}. A list is taken as several columns."
        )
    series = pd.Series(given.to_pandas() if hasattr(given, "to_pandas") else given)
    order = None
    if isinstance(series.dtype, pd.CategoricalDtype):
        order = {ORDER: json.dumps([cell_text(level).strip() for level in series.cat.categories])}
    cells = _in_row_order(cell_texts(series), series.index, name, rows)
    return pa.field(name, (array := arrow.string_array(cells)).type, metadata=order), array


def _in_row_order(cells: list[str], index: Any, name: str, rows: pa.Table) -> list[str]:
    """By ids if the index has those, and otherwise by position."""
    import pandas as pd

    count, shown = len(rows), f'The Series "{printable(name)}"'
    if len(index) == count and index.equals(pd.RangeIndex(count)):
        return cells
    labels = pd.Index(cell_texts(index.to_flat_index()))
    key = index.name if index.name in rows.column_names else rows.column_names[0]
    ids = pd.Index(rows[key].to_pylist())
    if labels.equals(ids):
        return cells
    # These may be ids, the rows of `documents()`, or left over from a shuffle before the fit.
    numbers = index.name != key and index.dtype.kind in "iu" and index.isin(range(count)).all()
    if not numbers and labels.is_unique and ids.is_unique:
        places = labels.get_indexer(ids)
        if (places >= 0).sum() == min(count, len(labels)) > 0:
            return [cells[place] if place >= 0 else "" for place in places.tolist()]
    if len(cells) != count:
        raise InputError(
            f"{shown} has {counted(len(cells), 'value')} for {counted(count, 'row')}. Give one "
            "for each input row, those without shares included, or index it by the documents' ids."
        )
    if numbers and index.is_unique:
        raise InputError(
            f"{shown} has row numbers out of order as its index, so it could be matched by those "
            "or by position. Call its sort_index() for the first, or reset_index(drop=True)."
        )
    return cells
