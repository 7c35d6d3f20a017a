"""Shares over time and by group: which columns to chart, and their numbers."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_topics.analysis.shares import group_shares
from gpu_topics.corpus import dates
from gpu_topics.corpus.metadata import BLANK, NO_DATE, group_rows
from gpu_topics.errors import InputError
from gpu_topics.messages import counted
from gpu_topics.models.base import Model
from gpu_topics.report.topics import rounded, shortened

MOST_COLUMNS = 6
MOST_GROUPS = 60
MOST_PERIODS = 600
_CELLS = 120_000  # of groups x topics, in all the breakdowns together
_SAMPLE = 1000
_LONGEST_NAME = 80
_USUAL_PERIODS = {"month": 72, "quarter": 60, "year": 300, "decade": MOST_PERIODS}
_DATE_NAME = re.compile(r"date|datum|fecha|year|time|created|published|posted", re.IGNORECASE)
_PERIOD = re.compile(r"(\d{4})(?:s|-Q(\d)|-(\d\d))?")


def suitable_columns(rows: pa.Table, date_order: str | None) -> tuple[list[str], list[str]]:
    """The columns of dates and then those of a few short values; and why any is passed over."""
    timed: list[str] = []
    grouped: list[str] = []
    problems = []
    for column in rows.column_names[1:]:
        if len(timed) == MOST_COLUMNS:
            break
        sample = _sample(rows[column])
        if len(sample) > 1 and _holds_dates(column, sample):
            try:
                timed += _by_period(rows, column, date_order)
            except InputError as error:
                problems.append(str(error))
        elif (
            len(grouped) < MOST_COLUMNS
            and len(sample) <= MOST_GROUPS
            and _holds_groups(rows[column])
        ):
            grouped.append(column)
    return (timed + grouped)[:MOST_COLUMNS], problems


def _sample(cells: pa.ChunkedArray) -> list[str]:
    """Distinct values from the whole length of a column."""
    values = cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1)).unique()
    return [value for value in values.to_pylist() if value.strip()]


def _holds_groups(cells: pa.ChunkedArray) -> bool:
    values = cells.unique()
    few = 2 <= len(values) <= min(MOST_GROUPS, len(cells) / 2)
    return few and max(map(len, values.to_pylist())) <= _LONGEST_NAME


def _holds_dates(column: str, sample: list[str]) -> bool:
    # Post codes and customer numbers would pass for Excel's days and Unix times.
    numbers = all(value.strip().replace(".", "", 1).isdecimal() for value in sample)
    if numbers and not _DATE_NAME.search(column) and not all(map(_is_year, sample)):
        return False
    days = dates.without_times(pa.array(sample, pa.string())).to_pylist()
    read = (dates.periods(days, "year", order, column)[0] for order in dates.ORDERS)
    return any(sum(map(bool, years)) > 0.8 * len(sample) for years in read)


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.isdecimal() and "1500" <= text <= "2100"


def _by_period(rows: pa.Table, column: str, date_order: str | None) -> list[str]:
    """The finest period that gives a readable chart; none if all dates share a month."""
    years = _period_count(rows, f"{column}:year", date_order)
    for period, most in _USUAL_PERIODS.items():
        if period in ("month", "quarter") and years > most / 4:
            continue
        try:
            count = _period_count(rows, f"{column}:{period}", date_order)
        except InputError:
            if years == 1:
                raise
            continue  # the years are clear, though the months are not
        if count <= most:
            return [f"{column}:{period}"] if count > 1 else []
    return []


def _period_count(rows: pa.Table, by: str, date_order: str | None) -> int:
    return len(set(group_rows(rows, by, date_order).keys[0]) - {NO_DATE})


def breakdowns(model: Model, by: Sequence[str], date_order: str | None) -> list[dict[str, Any]]:
    return [_breakdown(model, name, date_order, _CELLS // len(by)) for name in by]


def _breakdown(model: Model, by: str, date_order: str | None, cells: int) -> dict[str, Any]:
    groups = group_rows(model.corpus.rows, by, date_order)
    names, column, period = groups.keys[0], groups.columns[0], ""
    if column not in model.corpus.rows.column_names:
        column, _, period = column.rpartition(":")
    named = np.array([name not in (BLANK, NO_DATE) for name in names])
    timed = bool(period) or (named.any() and all(map(_is_year, np.compress(named, names))))
    most = MOST_PERIODS if timed else MOST_GROUPS
    if timed and named.sum() > most:
        raise InputError(f"{by} has {named.sum():,} periods, over {most}. Choose a longer period.")

    topics = range(min(model.k, cells // min(len(names), most)))
    found = group_shares(model, by, date_order, topics)
    sizes = found.n * named if timed else found.n
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), most)])
    if not len(shown):
        raise InputError(f"No document with topic shares has a date in {by}. Name another column.")
    notes = [note for note in groups.notes if NO_DATE not in note]
    if left_out := int(found.n.sum() - found.n[shown].sum()):
        reason = "without a date" if timed else f"outside the {most} largest groups"
        notes.append(f"Left out: {counted(left_out, 'document')} {reason}.")
    if len(topics) < model.k:
        notes.append(f"Only the {len(topics):,} largest topics are charted.")
    return {
        "column": column,
        "name": f"{column} ({period})" if period not in ("", column.lower()) else column,
        "groups": [shortened(names[group], _LONGEST_NAME) for group in shown],
        "times": [_in_years(names[group]) for group in shown] if timed else None,
        "sizes": found.n[shown].tolist(),
        "shares": [rounded(topic) for topic in found.share[shown].T],
        "lows": [rounded(topic) for topic in found.low[shown].T],
        "highs": [rounded(topic) for topic in found.high[shown].T],
        "note": " ".join(notes),
    }


def _in_years(period: str) -> float:
    match = _PERIOD.fullmatch(period)
    assert match is not None
    year, quarter, month = (int(part or 1) for part in match.groups())
    return round(year + (quarter - 1) / 4 + (month - 1) / 12, 3)
