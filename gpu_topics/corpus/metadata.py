"""Sorts documents into groups by their metadata."""

import json
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.corpus import dates
from gpu_topics.defaults import DATE_ORDERS
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable, quoted
from gpu_topics.storage import arrow
from gpu_topics.text.columns import name_key

BLANK = "(blank)"
NO_DATE = "(no date)"
ORDER = b"order"  # in a column's metadata: a JSON list that puts its values in order


@dataclass(frozen=True)
class Groups:
    """Row `r` is in group `codes[r]`, whose value in column `c` is `keys[c][codes[r]]`."""

    columns: list[str]
    keys: list[list[str]]
    codes: NDArray[np.int64]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.keys[0])

    def among(self, rows: NDArray[np.bool_]) -> "Groups":
        """Only the groups that these rows are in. Any other row may get the code -1."""
        used = np.bincount(self.codes[rows], minlength=len(self)) > 0
        codes = np.where(used, np.cumsum(used) - 1, -1)[self.codes]
        return replace(self, keys=[list(compress(key, used)) for key in self.keys], codes=codes)


def group_rows(rows: pa.Table, by: str | Sequence[str], date_order: str | None = None) -> Groups:
    """Group by columns, each named as `column` or `column:period`. Groups come in sorted order."""
    wanted = [by] if isinstance(by, str) else by
    if not isinstance(wanted, Sequence) or not wanted:
        raise _unknown("Name a column to group by", rows)
    if date_order not in (None, *DATE_ORDERS):
        raise InputError(f"date_order must be {', '.join(DATE_ORDERS)} or None.")
    groups = Groups([], [], np.zeros(len(rows), np.int64), [])
    for column, period in dict.fromkeys(_find(str(name), rows) for name in wanted):
        cells = rows[column].combine_chunks()
        values, indexes = arrow.dictionary_encoded(dates.without_times(cells) if period else cells)
        names = [
            unicodedata.normalize("NFC", value.strip()) or BLANK for value in values.to_pylist()
        ]
        if period:
            names, notes = _periods(names, indexes, column, period, date_order)
            ordered = sorted(set(names), key=_sort_key)
        elif given := (rows.schema.field(column).metadata or {}).get(ORDER):
            places = {name: place for place, name in enumerate(json.loads(given))}
            ordered, notes = sorted(set(names), key=lambda n: places.get(n, len(places))), []
        else:
            ordered, notes = _in_order(sorted(set(names), key=_sort_key), column, date_order)
        position = {name: index for index, name in enumerate(ordered)}
        codes = np.array([position[name] for name in names], np.int64)[indexes]
        pairs, codes = np.unique(groups.codes * len(ordered) + codes, return_inverse=True)
        outer, inner = (part.tolist() for part in np.divmod(pairs, len(ordered)))
        groups = Groups(
            [*groups.columns, f"{column}:{period}" if period else column],
            [*([key[i] for i in outer] for key in groups.keys), [ordered[i] for i in inner]],
            codes,
            groups.notes + notes,
        )
    return groups


def _find(wanted: str, rows: pa.Table) -> tuple[str, str]:
    """The column, and the period if one is asked for. A column's own name may hold a colon."""
    before, _, period = wanted.rpartition(":")
    for name, suffix in ((wanted, ""), (before, name_key(period))):
        found = [n for n in rows.column_names if n == name]
        found = found or [n for n in rows.column_names if name_key(n) == name_key(name)]
        if len(found) == 1:
            if suffix and suffix not in dates.PERIODS:
                raise InputError(
                    f'Dates cannot be grouped by "{printable(period)}". '
                    f"After the colon, give one of: {', '.join(dates.PERIODS)}."
                )
            return found[0], suffix
    raise _unknown(f'The documents have no column "{printable(before or wanted)}"', rows)


def _unknown(problem: str, rows: pa.Table) -> InputError:
    names = quoted(rows.column_names, 50, before_last=", ")
    return InputError(f"{problem}. Choose from {names}; for a date, add :year or :month.")


def _periods(
    values: list[str], indexes: NDArray[np.int32], column: str, period: str, order: str | None
) -> tuple[list[str], list[str]]:
    names, notes = dates.periods(values, period, order, column)
    unread = [i for i, name in enumerate(names) if not name and values[i] != BLANK]
    shown = quoted([values[i] for i in unread[:3]], before_last=", ") or "blank cells"
    if not any(names):
        raise InputError(
            f'No {period} can be read from "{printable(column)}", which holds {shown}. '
            + "".join(f"{note} " for note in notes)
            + "Name a longer period or a column of dates such as 2021-03-04, give --date-order "
            "(my for 03/21), or leave out the colon and what follows."
        )
    if unread:
        count = counted(int(np.bincount(indexes)[unread].sum()), "row")
        notes.append(f"No {period} can be read in {count} ({shown}); see the group {NO_DATE}.")
    return [name or NO_DATE for name in names], notes


def _in_order(names: list[str], column: str, order: str | None) -> tuple[list[str], list[str]]:
    """Dates in order of time, before any other value. Numbers are dates only if `order` says so."""
    values = [name for name in names if name != BLANK]
    if not values or (order is None and math.isfinite(_sort_key(values[len(values) // 2])[1])):
        return names, []
    try:
        keys = dict(zip(values, dates.time_keys(values, order, column), strict=True))
    except InputError as error:
        return names, [f"The groups are not in order of time. {error}"]
    return sorted(names, key=lambda name: keys.get(name) or "~"), []


def _sort_key(name: str) -> tuple[bool, float, str, str]:
    """Numbers by size, then text by alphabet, then the groups that have no value."""
    try:
        number = float(name)
    except ValueError:
        number = math.inf
    size = number if math.isfinite(number) else math.inf
    return name in (BLANK, NO_DATE), size, name.casefold(), name
