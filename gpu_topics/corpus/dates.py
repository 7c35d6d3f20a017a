"""The year, quarter or month of dates written as text.

Date libraries settle "03/04/2021" by a default. Here the whole column settles it, or the user does.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from icu4py.messageformat import MessageFormat

from gpu_topics.errors import InputError
from gpu_topics.messages import printable

ORDERS = ("dmy", "mdy", "ymd")
# Each period's name, from a year and a month. Names sort in order of time.
PERIODS: dict[str, Callable[[int, int], str]] = {
    "decade": lambda year, _: f"{year // 10 * 10:04}s",
    "year": lambda year, _: f"{year:04}",
    "quarter": lambda year, month: f"{year:04}-Q{(month + 2) // 3}" if month else "",
    "month": lambda year, month: f"{year:04}-{month:02}" if month else "",
}

_MONTH_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "ru")
_MONTHS_THAT_ICU_LACKS = {2: "fevrier", 3: "maerz mrz", 8: "aout", 12: "decembre"}
_TIME = (
    r"(?i)(?:(\d)T[\d:]+|\b\d\d?:\d\d(:\d\d)?)([.,]\d+)?\s*([ap]\.?m\b\.?)?"
    r"\s*(Z\b|(GMT|UTC)?\s*[+-]\d\d?(:?\d\d)?\b)?"
)
_LONGEST = 100
_UNIX_EPOCH, _EXCEL_EPOCH = date(1970, 1, 1), date(1899, 12, 30)
_UNIX_TICKS = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 16: 10**6, 19: 10**9}  # a second, by digits

YearMonth = tuple[int, int]  # the month is 0 where the text gives none


def without_times(values: pa.Array) -> pa.Array:
    """A million timestamps are a few thousand days. Dates stay as written, in their own zone."""
    return pc.replace_substring_regex(values, _TIME, r"\1 ")


def periods(
    values: Sequence[str], period: str, order: str | None, column: str
) -> tuple[list[str], list[str]]:
    """Each value's period, or "" if it has none; and what was assumed in reading them."""
    reader = _Reader(order)
    readings = [reader.readings(value) for value in values]
    dated = [found for found in readings if found]
    fitting = [order] if order else [o for o in ORDERS if all(o in found for found in dated)]
    names = []
    for value, found in zip(values, readings, strict=True):
        possible = {PERIODS[period](*found[o]) for o in fitting or ORDERS if o in found}
        if len(possible) > 1:
            raise _ambiguous(value, column, [o for o in fitting or ORDERS if o in found], fitting)
        names.append(possible.pop() if possible else "")
    if not order and len(fitting) == 1:
        reader.notes[f"Dates were read as {_spelled(fitting[0])}, the only order that fits."] = None
    return names, list(reader.notes)


def _ambiguous(value: str, column: str, orders: list[str], fitting: list[str]) -> InputError:
    why = "no other date settles it" if fitting else "the other dates disagree with each other"
    return InputError(
        f'"{printable(value.strip())}" in "{printable(column)}" could be '
        f"{' or '.join(map(_spelled, orders))}, and {why}. "
        f"Add --date-order {' or '.join(orders)} (date_order= in Python)."
    )


def _spelled(order: str) -> str:
    return "/".join({"d": "day", "m": "month", "y": "year"}[letter] for letter in order)


@cache
def _months() -> dict[str, int]:
    """Names, and their beginnings of three letters or more where those fit one month."""
    found: dict[str, set[int]] = {}
    forms = [MessageFormat("{day,date,MMMM LLLL MMM}", language) for language in _MONTH_LANGUAGES]
    for month in range(1, 13):
        names = " ".join(form.format({"day": date(2000, month, 15)}) for form in forms)
        for name in re.findall(r"\w+", f"{names} {_MONTHS_THAT_ICU_LACKS.get(month, '')}".lower()):
            for length in range(3, len(name) + 1):
                found.setdefault(name[:length], set()).add(month)
    return {start: months.pop() for start, months in found.items() if len(months) == 1}


class _Reader:
    def __init__(self, given_order: str | None) -> None:
        self.given_order = given_order
        self.notes: dict[str, None] = {}

    def readings(self, text: str) -> dict[str, YearMonth]:
        """What the text means in each order of day, month and year that makes it a date."""
        found = {}
        text = text.strip().casefold()
        if len(text) <= _LONGEST:
            for order in ORDERS:
                with suppress(ValueError, OverflowError):
                    found[order] = self._read(text, order)
        return found

    def _read(self, text: str, order: str) -> YearMonth:
        if match := re.fullmatch(r"(\d{4})(\.0*)?|(\d{5}|\d{8,})(\.\d*)?|(\d{6})", text):
            return self._from_number(match[1] or match[3] or match[5], order)
        numbers = re.findall(r"\d+", text)
        words = re.findall(r"[^\W\d_]+", text)
        named = [_months()[word] for word in words if word in _months()]
        if named:  # the last, because "mar" is also a Tuesday
            return self._with_month(named[-1], numbers)
        if len(numbers) == 3 or (len(numbers) > 3 and 4 in map(len, numbers[:3])):
            return self._from_parts(numbers[:3], order)
        if words in (["q"], ["w"]) and len(numbers) == 2:  # a quarter or a week
            return self._from_number(max(numbers, key=len), order)
        if len(numbers) == 2 and not set(words) - {"年", "月", "년", "월", "m"}:
            year, month = sorted(numbers, key=len, reverse=True)
            if len(year) == 4:
                return self._checked(year, month, 1)
        if words in (["年"], ["년"]) and len(numbers) == 1:
            return self._from_number(numbers[0], order)
        raise ValueError(text)

    def _with_month(self, month: int, numbers: list[str]) -> YearMonth:
        if len(numbers) == 1 and len(numbers[0]) == 4:
            return self._checked(numbers[0], month, 1)
        day, year = numbers
        if len(day) == 4 or (len(year) != 4 and self.given_order == "ymd"):
            day, year = year, day
        return self._checked(year, month, day)

    def _from_parts(self, numbers: list[str], order: str) -> YearMonth:
        parts = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
        return self._checked(parts["y"], parts["m"], parts["d"])

    def _from_number(self, digits: str, order: str) -> YearMonth:
        size = len(digits)
        if size == 4:
            return self._checked(digits, 1, 1)[0], 0
        if size in (6, 8, 14) and "15" <= digits[:2] <= "21":
            with suppress(ValueError):
                return self._checked(digits[:4], digits[4:6], digits[6:8] or 1)
        if size == 8:
            return self._from_parts([digits[:2], digits[2:4], digits[4:]], order)
        if size == 5 and digits[0] != "0":
            self.notes["Five-digit numbers were read as Excel's days since 1900."] = None
            day = _EXCEL_EPOCH + timedelta(int(digits))
        elif size in _UNIX_TICKS:
            self.notes["Long numbers were read as Unix times, in UTC."] = None
            day = _UNIX_EPOCH + timedelta(seconds=int(digits) // _UNIX_TICKS[size])
        else:
            raise ValueError(digits)
        return day.year, day.month

    def _checked(self, year: str, month: str | int, day: str | int) -> YearMonth:
        if len(year) not in (2, 4):
            raise ValueError(year)
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        found = date(century + int(year), int(month), int(day))
        if century:
            self.notes["Two-digit years were read as 1969 to 2068."] = None
        return found.year, found.month
