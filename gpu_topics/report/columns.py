"""Which columns a report charts unasked: those of sizeable groups that identify nobody."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.corpus import dates
from gpu_topics.corpus.metadata import BLANK, NO_DATE, Groups, group_rows
from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.report import privacy
from gpu_topics.report.breakdowns import (
    LONGEST_NAME,
    MOST_COLUMNS,
    MOST_GROUPS,
    MOST_PERIODS,
    is_year,
)
from gpu_topics.storage import arrow

_SAMPLE = 1000
_MOST_PERIODS = {"month": 72, "quarter": 60, "year": 300, "decade": MOST_PERIODS}
_SHORT_PERIODS = {"week": 30, "day": 62}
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
                    None if privacy.dates_a_life(column) else _by_period(rows, column, date_order)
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
        names = ", ".join(f'"{printable(column, 40)}"' for column in withheld[:20])
        problems.append(
            f"It does not chart {names}, whose values may identify people or make too few groups "
            f"of {privacy.FEWEST_DOCUMENTS} documents. To chart a column anyway, name it with "
            "report --by (by= in Python)."
        )
    return (timed + grouped)[:MOST_COLUMNS], problems


def _sample(cells: pa.ChunkedArray) -> list[str]:
    """Distinct values from the whole length of a column."""
    values = cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1)).unique()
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


def _by_period(rows: pa.Table, column: str, date_order: str | None) -> Groups | None:
    """By the finest period that gives a readable chart of sizeable groups."""
    years = len(_sizes(group_rows(rows, f"{column}:year", date_order)))
    best, points = None, 0
    for period, most in (_MOST_PERIODS | _SHORT_PERIODS).items():
        if period in _SHORT_PERIODS:
            if years > 2 or points >= _FEWEST_POINTS:
                break
        elif best or (period in ("month", "quarter") and years > most / 4):
            continue
        try:
            groups = group_rows(rows, f"{column}:{period}", date_order)
        except InputError:
            if years == 1 and period == "quarter" and not best:
                raise
            continue  # the years are clear, though the months are not
        sizes = _sizes(groups)
        if points < len(sizes) <= most and privacy.mostly_sizeable(sizes):
            best, points = groups, len(sizes)
    return best


def _sizes(groups: Groups) -> NDArray[np.int64]:
    return np.bincount(groups.codes)[[name not in (BLANK, NO_DATE) for name in groups.keys[0]]]
