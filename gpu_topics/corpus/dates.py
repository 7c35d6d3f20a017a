"""The periods and the order of a column of dates written as text.

Date libraries settle "03/04/2021" by a default. Here the whole column settles it, or the user does.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from gpu_topics.corpus.date_spellings import Moment, Reader, month_number
from gpu_topics.defaults import DATE_ORDERS
from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.storage import arrow

# Each period's name for a day, from the longest period down. Names sort in order of time.
PERIODS: dict[str, Callable[[date], str]] = {
    "decade": lambda day: f"{day.year // 10 * 10:04}s",
    "year": lambda day: f"{day.year:04}",
    "quarter": lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}",
    "month": lambda day: f"{day.year:04}-{day.month:02}",
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "day": date.isoformat,
}

_TIME = (
    r"(?i)(?:(\d)T[\d:]+|\b\d\d?:\d\d(:\d\d)?)([.,]\d+)?\s*([ap]\.?m\b\.?)?"
    r"\s*(Z\b|(GMT|UTC)?\s*[+-]\d\d?(:?\d\d)?\b)?"
)
_CLOCK = re.compile(r"(?i)(\d\d?):(\d\d)(?::(\d\d))?[.,\d]*\s*([ap](?=\.?m\b))?")
_SAMPLE = 100
_MOST = 0.8


def without_times(values: pa.Array) -> pa.Array:
    """A million timestamps are a few thousand days. Dates stay as written, in their own zone."""
    return pc.replace_substring_regex(values, _TIME, r"\1 ")


def are_dates(values: Sequence[str]) -> bool:
    """Whether most of these can be read as dates, in one order or another."""
    days = without_times(arrow.string_array(values[:: len(values) // _SAMPLE + 1])).to_pylist()
    reader = Reader(days, None)
    return sum(bool(reader.readings(day)) for day in days) > _MOST * len(days)


def periods(
    values: Sequence[str], period: str, order: str | None, column: str
) -> tuple[list[str], list[str]]:
    """Each value's period, or "" if it has none; and what was assumed in reading them."""
    units = list(PERIODS)
    fine_enough, name = units[units.index(period) :], PERIODS[period]
    return _named(values, lambda m: name(m.day) if m.unit in fine_enough else "", order, column)


def time_keys(values: Sequence[str], order: str | None, column: str) -> list[str]:
    """Texts that sort as these dates or names of months do; "" for any other value."""
    months = [month_number(value) for value in values[:_SAMPLE]]
    if len(values) < _SAMPLE and sum(map(bool, months)) > _MOST * len(values):
        return [f"{month:02}" if month else "" for month in months]
    if not are_dates(values):
        return [""] * len(values)
    days, indexes = arrow.dictionary_encoded(without_times(arrow.string_array(values)))
    keys, _ = _named(days.to_pylist(), lambda moment: moment.day.isoformat(), order, column)
    return [keys[at] and keys[at] + _clock(v) for at, v in zip(indexes, values, strict=True)]


def in_years(period: str) -> float:
    """Where a period that `periods` named lies on an axis of years."""
    day, unit, _ = Reader([], None).readings(period.removesuffix("s"))["ymd"]
    months = day.month - 1 + (day.day - 1) / monthrange(day.year, day.month)[1]
    return round(day.year + months / 12, 5 if unit in ("week", "day") else 3)


def _named(
    values: Sequence[str], name: Callable[[Moment], str], order: str | None, column: str
) -> tuple[list[str], list[str]]:
    """Only an order that would give another name is worth asking for."""
    reader = Reader(values, order)
    readings = [reader.readings(value) for value in values]
    if doubtful := reader.day_without_year():
        raise InputError(
            f'"{printable(doubtful)}" in "{printable(column)}" could be a month and a year, or a '
            "day without its year. For months, add --date-order my (date_order= in Python). "
            "Days need their years."
        )
    dated = [found for found in readings if found]
    fitting = [order] if order else [o for o in DATE_ORDERS if all(o in found for found in dated)]
    names = []
    notes: dict[str, None] = {}
    for value, found in zip(values, readings, strict=True):
        orders = [o for o in fitting or DATE_ORDERS if o in found]
        possible = set(map(name, {found[o] for o in orders}))
        if len(possible) > 1:
            raise _ambiguous(value, column, orders, fitting)
        names.append(possible.pop() if possible else "")
        notes |= {found[o].note: None for o in orders[:1]}
    if not order and len(fitting) == 1:
        notes[f"Dates were read as {_spelled(fitting[0])}, the only order that fits."] = None
    return names, list(filter(None, notes))


def _clock(text: str) -> str:
    if (match := _CLOCK.search(text)) is None:
        return ""
    hour, minute, second, half = match.groups("")
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    return f" {hours:02}{minute}{second}"


def _ambiguous(value: str, column: str, orders: list[str], fitting: list[str]) -> InputError:
    why = "no other date settles it" if fitting else "the other dates disagree with each other"
    return InputError(
        f'"{printable(value.strip())}" in "{printable(column)}" could be '
        f"{' or '.join(map(_spelled, orders))}, and {why}. "
        f"Add --date-order {' or '.join(orders)} (date_order= in Python)."
    )


def _spelled(order: str) -> str:
    return "/".join({"d": "day", "m": "month", "y": "year"}[letter] for letter in order)
