"""Shares over time and by group: the numbers of each chart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpu_topics.analysis.shares import group_shares
from gpu_topics.corpus.metadata import NO_DATE, Groups, group_rows
from gpu_topics.errors import InputError
from gpu_topics.messages import counted
from gpu_topics.models.base import Model
from gpu_topics.report.columns import (
    LONGEST_NAME,
    MOST_GROUPS,
    MOST_PERIODS,
    readable_periods,
    rows_in_use,
)
from gpu_topics.report.privacy import FEWEST_DOCUMENTS
from gpu_topics.report.timeline import THIN, Timeline, has_value, period_of, scale_limits
from gpu_topics.report.topics import largest_topics, rounded, shortened

_CELLS = 120_000  # of groups x topics, in all the breakdowns together; as many in other periods

Chart = dict[str, Any]


def breakdowns(model: Model, by: Sequence[str], date_order: str | None, fewest: int) -> list[Chart]:
    """Groups of under `fewest` documents are left out, and so is a chart with no other.

    A chart of dates has `others`, for the other lengths of period that the reader can choose.
    """
    corpus = model.corpus
    charts: list[Chart] = []
    for name in by:
        groups = group_rows(corpus.rows, name, date_order).among(~corpus.excluded)
        if chart := _breakdown(model, groups, date_order, fewest, _CELLS // len(by)):
            charts.append(chart | {"others": []})
    named = Counter(chart["column"] for chart in charts)
    dated = [chart for chart in charts if chart["period"] and named[chart["column"]] == 1]
    for chart in dated:
        rows = rows_in_use(corpus, chart["column"])
        cells = _CELLS // len(dated)
        for period, groups in readable_periods(rows, chart["column"], date_order).items():
            if period != chart["period"] and len(groups) * model.k <= cells:
                other = _breakdown(model, groups, date_order, FEWEST_DOCUMENTS, cells)
                chart["others"] += [other] if other and len(other["groups"]) > 2 else []
                cells -= len(groups) * model.k
    return charts


def _breakdown(
    model: Model, groups: Groups, date_order: str | None, fewest: int, cells: int
) -> Chart | None:
    by, names, columns = groups.columns[0], groups.keys[0], model.corpus.rows.column_names
    period, named = period_of(by, names, columns), has_value(names)
    most = MOST_PERIODS if period else MOST_GROUPS
    if period and fewest == 1 and named.sum() > most:
        raise InputError(
            f"{by} has {named.sum():,} periods, over {most:,}. Choose a longer period."
        )
    topics = largest_topics(model, max(cells // min(len(names), most), 1))
    found = group_shares(model, by, date_order, topics)
    sizes = found.n * named if period else found.n.copy()
    left_out = {"without a date": found.n.sum() - sizes.sum()}
    if not sizes.any():
        if fewest > 1:
            return None
        raise InputError(f"No document with topic shares has a date in {by}. Name another column.")

    def leave_out(places: Any, reason: str) -> None:
        left_out[reason], sizes[places] = sizes[places].sum(), 0

    if period:
        dated = np.flatnonzero(sizes)
        line = Timeline.of([names[group] for group in dated], sizes[dated], period)
        leave_out(dated[line.strays()], "dated far from the rest")
    leave_out(sizes < fewest, f"in groups of under {fewest}")
    leave_out(np.argsort(-sizes, kind="stable")[most:], f"outside the {most} largest groups")
    if not len(shown := np.flatnonzero(sizes)):
        return None

    notes = [note for note in groups.notes if NO_DATE not in note]
    if reasons := [f"{counted(int(n), 'document')} {why}" for why, n in left_out.items() if n]:
        notes.append(f"Left out: {'; '.join(reasons)}.")
    if len(topics) < model.k:
        notes.append(f"Only the {len(topics):,} largest topics are charted.")
    solid, timing = sizes[shown] >= min(THIN, sizes.max()), {}
    if period:
        line = line[sizes[dated] > 0]
        solid = ~line.thin
        timing = {"times": line.times.tolist(), "step": line.step, "thin": line.thin.tolist()}
        timing |= {"lines": line.lines(), "bands": line.bands()}

    def by_topic(values: Any) -> list[Any]:
        charted = dict(zip(topics, values, strict=True))
        return [charted.get(topic) for topic in range(model.k)]

    column = by if by in columns else by.rpartition(":")[0]
    return {
        "column": column,
        "period": period,
        "name": column if by == column or period == column.lower() else f"{column} ({period})",
        "groups": [shortened(names[group], LONGEST_NAME) for group in shown],
        **timing,
        "sizes": found.n[shown].tolist(),
        "tokens": found.tokens[shown].tolist(),
        "shares": by_topic(map(rounded, found.share[shown].T)),
        "lows": by_topic(map(rounded, found.low[shown].T)),
        "highs": by_topic(map(rounded, found.high[shown].T)),
        "limits": by_topic(rounded(scale_limits(found.share[shown], found.high[shown], solid))),
        "note": " ".join(notes),
    }
