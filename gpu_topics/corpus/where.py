"""Conditions on the metadata, such as "year>=1950", that pick the rows to use."""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.storage import arrow
from gpu_topics.text.columns import NO_NUMBER, name_key, quoted

Where = str | Sequence[str] | None
EXCLUDED = "excluded by where"

_CONDITION = re.compile(r"\s*(.+?)\s*(==|!=|<=|>=|=|<|>)\s*(.*?)\s*", re.DOTALL)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d([T ].*)?)?")


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: Any) -> "Condition":
        if not isinstance(text, str) or not (parts := _CONDITION.fullmatch(text)):
            raise InputError(
                f'--where takes a column, a sign and a value, as in "party=Labour" or '
                f'"year>=1950", not {printable(repr(text), 100)}. Put it in quotes.'
            )
        column, sign, value = parts.groups()
        column, value = (re.sub(r"""^(["'])(.*)\1$""", r"\2", part) for part in (column, value))
        if sign in _ORDERINGS and _number(value) is None and not _ISO_DATE.fullmatch(value):
            raise InputError(
                f'In --where, {sign} needs a number or a date such as 2021-03-04, not "{value}". '
                "For several conditions, repeat the option."
            )
        return cls(column, "=" if sign == "==" else sign, value)

    def holds_for(self, cell: str) -> bool:
        cell, value = cell.strip(), self.value
        pair: tuple[Any, Any] = _number(cell), _number(value)
        if None in pair:
            pair = cell.casefold(), value.casefold()
            if _ISO_DATE.fullmatch(cell) and re.fullmatch(r"\d{4}(-.+)?", value):
                # A year or a month stands for all of its days.
                pair = cell[: len(value)].replace("T", " "), value.replace("T", " ")
            elif self.sign in _ORDERINGS:
                if pair[0] in NO_NUMBER:
                    return False
                raise InputError(
                    f'--where cannot compare "{printable(cell, 40)}", in the column '
                    f"{quoted([self.column])}, with {value}. Both must be numbers, or dates "
                    "written as 2021-03-04."
                )
        if self.sign in _ORDERINGS:
            return bool(_ORDERINGS[self.sign](*pair))
        return bool(pair[0] == pair[1]) == (self.sign == "=")


class RowFilter:
    """All conditions must hold, but of several `=` on one column, any."""

    def __init__(self, where: Where) -> None:
        given = where if isinstance(where, list | tuple) else [] if where is None else [where]
        self.conditions = [Condition.parse(text) for text in given]
        self._names: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def excluded(self, rows: pa.RecordBatch | pa.Table) -> NDArray[np.bool_]:
        """A column that these rows lack is blank in them, as in JSON records that omit it."""
        names = rows.schema.names
        self._names |= dict.fromkeys(names)
        met: dict[Any, NDArray[np.bool_]] = {}
        for condition in self.conditions:
            key = name_key(condition.column)
            alike = [name for name in names if name_key(name) == key]
            if alike:
                cells = rows[condition.column if condition.column in alike else alike[0]]
                whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
                values, ids = arrow.dictionary_encoded(whole)
                holds = np.array([*map(condition.holds_for, values.to_pylist())], bool)[ids]
            else:
                holds = np.full(rows.num_rows, condition.holds_for(""))
            group = key if condition.sign == "=" else condition
            met[group] = met.get(group, False) | holds
        return ~np.logical_and.reduce(list(met.values()))

    def check(self, excluded: NDArray[np.bool_]) -> None:
        """Once every row has been seen."""
        keys = set(map(name_key, self._names))
        for condition in self.conditions:
            if name_key(condition.column) not in keys:
                others = f"Choose from {quoted(list(self._names))}."
                raise InputError(
                    f"--where names {quoted([condition.column])}, which is not a column beside "
                    f"the text. {others if self._names else 'This input has none.'}"
                )
        if excluded.all():
            listed = " and ".join(f"{c.column}{c.sign}{c.value}" for c in self.conditions)
            raise InputError(f"No row has {printable(listed, 200)}. Check the values in --where.")


def _number(text: str) -> int | float | None:
    """Whole numbers stay exact, since long ids differ by less than a float can tell."""
    try:
        number = int(text) if text.isdigit() else float(text)
    except ValueError:
        return None
    return number if "_" not in text and abs(number) < math.inf else None
