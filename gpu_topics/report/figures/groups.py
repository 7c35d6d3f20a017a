"""Figures that compare groups: their shares, and the differences between them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from gpu_topics.analysis.effects import Effects
from gpu_topics.analysis.shares import GroupShares
from gpu_topics.errors import InputError
from gpu_topics.report.columns import MOST_GROUPS
from gpu_topics.report.figures.sheet import COLOURS, MARKERS, ROW, Sheet, fitted, percents

MOST_SERIES = len(COLOURS)
_Q = 0.05


def draw_shares(sheet: Sheet, shares: GroupShares, names: list[str]) -> None:
    shown = np.flatnonzero(shares.n)
    column = ", ".join(shares.groups.columns)
    if len(shown) > MOST_GROUPS:
        raise InputError(
            f"{column} has {len(shown):,} groups, and a figure has at most {MOST_GROUPS}. "
            "For numbers add :smooth to the column's name, and for dates :year or :month."
        )
    keys = list(zip(*shares.groups.keys, strict=True))
    groups = [f"{fitted(', '.join(keys[g]), 34)} (n = {shares.n[g]:,})" for g in shown]
    values = np.stack([shares.share[shown], shares.low[shown], shares.high[shown]])
    if min(len(groups), len(names)) > MOST_SERIES:
        _heat_map(sheet, values[0], groups, names)
        return
    axes = _dots(sheet, "shares", groups, names, values, np.ones(values.shape[1:], np.bool_))
    axes.set(xlabel=f"Share of the topic, by {fitted(column, 40)}", xlim=(0, None))
    axes.xaxis.set_major_formatter(percents())
    sheet.caption.append("n counts documents.")


def draw_differences(sheet: Sheet, effects: Effects, names: list[str]) -> None:
    contrasts = [
        f"{fitted(term.column, 20)}: {fitted(level, 24)}"
        + f" vs {fitted(term.reference, 24)}" * bool(term.reference)
        for term in effects.terms
        for level in term.levels
    ]
    if min(len(contrasts), len(names)) > MOST_SERIES or len(contrasts) > MOST_GROUPS:
        raise InputError(
            f"{len(contrasts):,} differences in {len(names)} topics are too many for a figure. It "
            f"has room for {MOST_SERIES} differences, or for {MOST_GROUPS} if you choose up to "
            f"{MOST_SERIES} topics with --topic (topics= in Python)."
        )
    values = np.hstack([[term.estimate, term.low, term.high] for term in effects.terms])
    clear = np.vstack([term.q_value < _Q for term in effects.terms])
    order = np.argsort(-values[0, 0]) if len(contrasts) == 1 else np.arange(len(names))
    names = [names[place] for place in order]
    axes = _dots(sheet, "effects", contrasts, names, values[..., order], clear[:, order])
    axes.axvline(0, color="black", linewidth=0.6, zorder=1)
    axes.set_xlabel("Difference in share (percentage points)")
    axes.xaxis.set_major_formatter(percents(""))
    sheet.caption += [
        fitted(effects.sentence(), 600),
        f"Filled marks have a q-value under {_Q}.",
    ]
    sheet.notes += effects.notes()


def _dots(
    sheet: Sheet,
    kind: str,
    groups: list[str],
    topics: list[str],
    values: NDArray[np.float64],
    filled: NDArray[np.bool_],
) -> Axes:
    """`values` are the estimates, lows and highs, by group and topic. The fewer get the colours."""
    series, rows = groups, [fitted(name, 40) for name in topics]
    if len(series) > len(rows):
        series, rows, values, filled = rows, series, values.swapaxes(1, 2), filled.T
    columns = min(len(series), max(1, 100 // (6 + max(map(len, series)))))
    row = np.clip(7 / len(rows), ROW * max(0.8, 0.3 * len(series)), ROW * (0.6 + 0.4 * len(series)))
    sheet.begin(kind, len(rows) * row + ROW * -(-len(series) // columns) + 0.8)
    axes, places = sheet.whole_panel(), np.arange(len(rows))
    for place in places[1::2]:
        axes.axhspan(place - 0.5, place + 0.5, color="#f4f5f7", linewidth=0, zorder=0)
    handles = []
    for index, (middle, low, high) in enumerate(values.swapaxes(0, 1)):
        y = places + 0.8 * ((index + 0.5) / len(series) - 0.5)
        look: dict[str, Any] = {"color": COLOURS[index], "marker": MARKERS[index]}
        axes.hlines(y, low, high, COLOURS[index])
        faces = [COLOURS[index] if full else "white" for full in filled[index]]
        axes.scatter(middle, y, facecolors=faces, linewidths=0.8, zorder=3, clip_on=False, **look)
        handles.append(Line2D([], [], **look))
    sheet.name_series(handles, series, columns)
    axes.set_yticks(places, rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines.left.set_visible(False)
    axes.grid(axis="x")
    sheet.caption.append("Lines are 95% intervals.")
    if np.isnan(values[1]).any():
        sheet.caption.append("A mark without one has too little behind it for an interval.")
    return axes


def _heat_map(sheet: Sheet, shares: NDArray[Any], groups: list[str], topics: list[str]) -> None:
    longest = 0.06 * max(map(len, groups))
    sheet.begin("shares", ROW * len(topics) + longest + 0.5, max(6.5, 3 + 0.11 * len(groups)))
    axes = sheet.whole_panel()
    cells = axes.pcolormesh(shares.T, cmap="Blues", vmin=0, edgecolors="white", linewidth=0.4)
    axes.set_xticks(np.arange(len(groups)) + 0.5, groups, rotation=90)
    axes.set_yticks(np.arange(len(topics)) + 0.5, [fitted(name, 36) for name in topics])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    sheet.colorbar(cells, format=percents(), label="Share of the topic", shrink=0.6, pad=0.02)
    sheet.caption.append("n counts documents.")
    sheet.notes.append(
        f"To see intervals, choose up to {MOST_SERIES} topics with --topic (topics= in Python)."
    )
