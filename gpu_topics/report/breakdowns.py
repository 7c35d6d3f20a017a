"""Shares over time and by group: the numbers of each chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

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
LONGEST_NAME = 80


def is_year(text: str) -> bool:
    return len(text) == 4 and text.isdecimal() and "1500" <= text <= "2100"


def breakdowns(
    model: Model, by: Sequence[str], date_order: str | None, fewest: int
) -> list[dict[str, Any]]:
    """Groups of under `fewest` documents are left out, and so is a chart with no other."""
    charts = (_breakdown(model, name, date_order, fewest, _CELLS // len(by)) for name in by)
    return [chart for chart in charts if chart]


def _breakdown(
    model: Model, by: str, date_order: str | None, fewest: int, cells: int
) -> dict[str, Any] | None:
    groups = group_rows(model.corpus.rows, by, date_order).among(~model.corpus.excluded)
    names, column, period = groups.keys[0], groups.columns[0], ""
    if column not in model.corpus.rows.column_names:
        column, _, period = column.rpartition(":")
    named = np.array([name not in (BLANK, NO_DATE) for name in names])
    timed = bool(period) or (named.any() and all(map(is_year, np.compress(named, names))))
    most = MOST_PERIODS if timed else MOST_GROUPS
    if timed and named.sum() > most:
        raise InputError(f"{by} has {named.sum():,} periods, over {most}. Choose a longer period.")

    topics = range(min(model.k, cells // min(len(names), most)))
    found = group_shares(model, by, date_order, topics)
    eligible = found.n * named if timed else found.n
    sizes = eligible * (eligible >= fewest)
    if fewest > 1 and not sizes.any():
        return None
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), most)])
    if not len(shown):
        raise InputError(f"No document with topic shares has a date in {by}. Name another column.")
    notes = [note for note in groups.notes if NO_DATE not in note]
    if small := int(eligible.sum() - sizes.sum()):
        notes.append(f"Left out: {counted(small, 'document')} in groups of under {fewest}.")
    if left_out := int(found.n.sum() - found.n[shown].sum()) - small:
        reason = "without a date" if timed else f"outside the {most} largest groups"
        notes.append(f"Left out: {counted(left_out, 'document')} {reason}.")
    if len(topics) < model.k:
        notes.append(f"Only the {len(topics):,} largest topics are charted.")
    return {
        "column": column,
        "name": f"{column} ({period})" if period not in ("", column.lower()) else column,
        "groups": [shortened(names[group], LONGEST_NAME) for group in shown],
        "times": [dates.in_years(names[group]) for group in shown] if timed else None,
        "sizes": found.n[shown].tolist(),
        "shares": [rounded(topic) for topic in found.share[shown].T],
        "lows": [rounded(topic) for topic in found.low[shown].T],
        "highs": [rounded(topic) for topic in found.high[shown].T],
        "note": " ".join(notes),
    }
