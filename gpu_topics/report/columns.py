"""Which columns a report charts unasked: those of sizeable groups that identify nobody."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus, dates
from gpu_topics.corpus.metadata import Groups, group_rows
from gpu_topics.errors import InputError
from gpu_topics.messages import quoted
from gpu_topics.report import privacy
from gpu_topics.report.timeline import Timeline, has_value, is_year
from gpu_topics.storage import arrow
from gpu_topics.text.columns import name_key

MOST_COLUMNS = 6
MOST_GROUPS = 60
MOST_PERIODS = 1100
LONGEST_NAME = 80
_SAMPLE = 1000
# The periods that a chart opens with, by preference, and the most that it then has.
_OPENING = {"month": 72, "quarter": 60, "year": 300, "decade": MOST_PERIODS}
_SHORT_PERIODS = "week", "day"
_FEWEST_POINTS = 6  # of a line, below which a shorter period is tried
_DATE_NAME = re.compile(r"date|datum|fecha|year|time|created|published|posted", re.IGNORECASE)


def suitable_columns(rows: pa.Table, date_order: str | None) -> tuple[list[str], list[str]]:
    """The columns of dates and then those of a few short values; and why any is passed over."""
    samples = {column: _sample(rows[column]) for column in rows.column_names[1:]}
    dated = {column for column, sample in samples.items() if _holds_dates(column, sample)}
    personal = [c for c in samples if c not in dated and privacy.is_personal(c, samples[c])]
    timed: list[str] = []
    grouped: list[str] = []
    problems, withheld = [], []

    def is_safe(column: str, groups: Groups) -> bool:
        people = (arrow.dictionary_encoded(rows[c].combine_chunks())[1] for c in personal)
        return privacy.mostly_sizeable(_sizes(groups)) and not any(
            privacy.stands_for_people(column, groups.codes, person) for person in people
        )

    for column, sample in samples.items():
        if len(timed) == MOST_COLUMNS:
            break
        if column in dated:
            try:
                groups = (
                    None if privacy.dates_a_life(column) else _opening(rows, column, date_order)
                )
            except InputError as error:
                problems.append(str(error))
                continue
            if groups and is_safe(column, groups):
                timed.append(groups.columns[0])
            else:
                withheld.append(column)
        elif len(grouped) < MOST_COLUMNS and (values := _few_values(rows[column], sample)):
            doubtful = privacy.is_personal(column, values) or privacy.may_hold_names(column, values)
            safe = not doubtful and is_safe(column, group_rows(rows, column))
            (grouped if safe else withheld).append(column)
    if withheld:
        names = quoted(withheld, most=20)
        problems.append(
            f"It does not chart {names}, whose values may identify people or make too few groups "
            f"of {privacy.FEWEST_DOCUMENTS} documents. To chart a column anyway, name it with "
            "report --by (by= in Python)."
        )
    return (timed + grouped)[:MOST_COLUMNS], problems


def rows_in_use(corpus: Corpus, *columns: str) -> pa.Table:
    """Those that `where` did not leave out, in these columns or else in all."""
    rows = corpus.rows.select(columns) if columns else corpus.rows
    return rows.take(arrow.number_array(np.flatnonzero(~corpus.excluded)))


def with_period(corpus: Corpus, by: Any, date_order: str | None) -> Any:
    """A column of dates that was named without a period gets the one that a report opens with."""
    names = corpus.rows.column_names
    named = [name for name in names if isinstance(by, str) and name_key(name) == name_key(by)]
    if len(named) != 1:
        return by
    rows = rows_in_use(corpus, by := named[0])
    if all(map(is_year, sample := _sample(rows[by]))) or not _holds_dates(by, sample):
        return by
    groups = _opening(rows, by, date_order)
    return groups.columns[0] if groups else f"{by}:year"


def _sample(cells: pa.ChunkedArray) -> list[str]:
    """Distinct values from the whole length of a column."""
    rows = np.arange(0, len(cells), len(cells) // _SAMPLE + 1)
    values = cells.take(arrow.number_array(rows)).unique()
    return [value for value in values.to_pylist() if value.strip()]


def _few_values(cells: pa.ChunkedArray, sample: list[str]) -> list[str]:
    """The distinct values, if they are few and short enough to chart."""
    if len(sample) > MOST_GROUPS or not 2 <= len(found := cells.unique()) <= MOST_GROUPS:
        return []
    values = [value.strip() for value in found.to_pylist()]
    return values if max(map(len, values)) <= LONGEST_NAME else []


def _holds_dates(column: str, sample: list[str]) -> bool:
    # Post codes and customer numbers would pass for Excel's days and Unix times.
    numbers = all(value.strip().replace(".", "", 1).isdecimal() for value in sample)
    if numbers and not _DATE_NAME.search(column) and not all(map(is_year, sample)):
        return False
    return len(sample) > 1 and dates.are_dates(sample)


def readable_periods(rows: pa.Table, column: str, date_order: str | None) -> dict[str, Groups]:
    """The groups by each length of period, longest first, that gives a chart of sizeable groups."""
    found: dict[str, Groups] = {}
    days = rows.select([column]).set_column(0, column, dates.without_times(rows[column]))
    for period in dates.PERIODS:
        try:
            groups = group_rows(days, f"{column}:{period}", date_order)
        except InputError:
            continue  # the years may be clear, though the months or the days are not
        sizes = _sizes(groups)
        if np.count_nonzero(sizes >= privacy.FEWEST_DOCUMENTS) > MOST_PERIODS:
            break
        if privacy.mostly_sizeable(sizes):
            found[period] = groups
        elif len(sizes) > MOST_PERIODS:
            break
    return found


def _opening(rows: pa.Table, column: str, date_order: str | None) -> Groups | None:
    """By the finest period that gives a chart that can be read at a glance."""
    found = readable_periods(rows, column, date_order)
    if not found and len(_sizes(group_rows(rows, f"{column}:year", date_order))) == 1:
        group_rows(rows, f"{column}:quarter", date_order)  # raises if their order is the reason
    spans = {period: _span(groups, period) for period, groups in found.items()}
    best = next((p for p, most in _OPENING.items() if spans.get(p, most + 1) <= most), None)
    for period in _SHORT_PERIODS:
        points = len(_sizes(found[best])) if best else 0
        if period in found and points < min(len(_sizes(found[period])), _FEWEST_POINTS):
            best = period
    return found[best] if best else None


def _span(groups: Groups, period: str) -> int:
    """The number of periods on the axis, empty ones included."""
    names = np.compress(has_value(groups.keys[0]), groups.keys[0]).tolist()
    line = Timeline.of(names, _sizes(groups), period)
    times = line.times[~line.strays()]
    return round((times[-1] - times[0]) / line.step) + 1


def _sizes(groups: Groups) -> NDArray[np.int64]:
    return np.bincount(groups.codes)[has_value(groups.keys[0])]
