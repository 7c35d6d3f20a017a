"""Figures of shares along an axis: period by period, or as a fitted curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import NDArray

from gpu_topics.analysis.effects import Effects
from gpu_topics.analysis.shares import GroupShares
from gpu_topics.corpus.dates import in_years
from gpu_topics.corpus.metadata import Groups
from gpu_topics.errors import InputError
from gpu_topics.messages import counted
from gpu_topics.report.columns import MOST_PERIODS
from gpu_topics.report.figures.sheet import COLOURS, GREY, MARKERS, Sheet, bars, fitted, percents
from gpu_topics.report.timeline import THIN, Timeline, has_value, period_of, scale_limits

_ARROWHEAD = "An arrowhead marks what goes beyond the scale."


def time_column(groups: Groups, columns: list[str]) -> tuple[int, str] | None:
    """The place of the first column of periods, and their length."""
    periods = map(period_of, groups.columns, groups.keys, [columns] * len(groups.keys))
    return next(((place, period) for place, period in enumerate(periods) if period), None)


def draw_trends(
    sheet: Sheet, shares: GroupShares, time: tuple[int, str] | None, names: list[str]
) -> None:
    """A line for each group of the other columns."""
    if time is None:
        raise InputError(
            "A trend needs periods, as in date:month, or a curve over numbers, as in day:smooth."
        )
    (place, period), keys = time, shares.groups.keys
    column = shares.groups.columns[place]
    dated = np.flatnonzero(has_value(keys[place]) & (shares.n > 0))
    periods, codes = np.unique(np.array(keys[place])[dated], return_inverse=True)
    if not 0 < len(periods) <= MOST_PERIODS:
        raise InputError(
            f"{column} has {len(periods):,} periods with documents, and a figure has 1 to "
            f"{MOST_PERIODS:,}. Choose another length of period."
        )
    whole = Timeline.of(periods.tolist(), np.bincount(codes, shares.n[dated]).astype(int), period)
    strays = whole.strays()
    dated, codes = dated[~strays[codes]], codes[~strays[codes]]
    series: dict[str, list[int]] = {}
    for index, group in enumerate(dated):
        name = ", ".join(key[group] for other, key in enumerate(keys) if other != place)
        series.setdefault(name, []).append(index)
    largest = sorted(series, key=lambda name: -shares.n[dated[series[name]]].sum())[: len(COLOURS)]
    lines = {}
    for name in largest:
        own = dated[series[name]]
        lines[name] = own, Timeline(whole.times[codes[series[name]]], shares.n[own], whole.step)
    groups = np.concatenate([groups for groups, _ in lines.values()])
    thin = np.concatenate([line.thin for _, line in lines.values()])
    limits = 1.06 * scale_limits(shares.share[groups], shares.high[groups], ~thin)
    kept = whole[~strays]
    label = column if column == period else f"{column.removesuffix(f':{period}')}, by {period}"
    panels, strips = _panels(sheet, "trends", names, label, kept.times, kept.step, True)
    below = np.zeros(len(whole.times))
    for index, (name, (own, line)) in enumerate(lines.items()):
        for topic, axes in enumerate(panels):
            values = (part[own, topic] for part in (shares.share, shares.low, shares.high))
            _draw_line(axes, line, *values, limit=limits[topic], series=index)
        at = codes[series[name]]
        for strip in strips:
            _bars(
                strip,
                line.times,
                line.step,
                below[at],
                line.sizes,
                COLOURS[index] if name else GREY,
            )
        below[at] += line.sizes
    if len(keys) > 1:
        handles = [Line2D([], [], color=c, marker=m) for c, m in zip(COLOURS, MARKERS, strict=True)]
        labels = [fitted(name, 26) for name in lines]
        sheet.name_series(handles[: len(lines)], labels, 3)

    sheet.caption.append(
        "Shares with 95% intervals." + " Each topic has its own scale." * (len(names) > 1)
    )
    if thin.any():
        sheet.caption.append(f"Hollow marks have under {THIN} documents.")
    if (np.fmax(shares.share, shares.high)[groups] > limits).any():
        sheet.caption.append(_ARROWHEAD)
    if len(lines) < len(series):
        sheet.omit(f"Only the {len(lines)} largest of {len(series):,} groups are drawn.")
    if strays.any():
        far = counted(int(whole.sizes[strays].sum()), "document")
        sheet.omit(f"Left out: {far} dated far from the rest.")


def _draw_line(
    axes: Axes, line: Timeline, *values: NDArray[Any], limit: float, series: int
) -> None:
    share, low, high = values
    colour, times = COLOURS[series], line.times
    joined, banded = np.zeros((2, len(times)), np.bool_)
    for first, last in line.bands():
        run = slice(first, last)
        axes.fill_between(times[run], low[run], high[run], color=colour, alpha=0.2, linewidth=0)
        banded[run] = True
    for first, last in line.lines():
        axes.plot(times[first:last], share[first:last], color=colour)
        joined[first:last] = True
    axes.vlines(times[~banded], low[~banded], high[~banded], colour, alpha=0.35, linewidth=0.8)
    dotted = ~joined | (len(times) <= 24)
    faces = np.where(line.thin[dotted], "white", colour)
    look: dict[str, Any] = {"marker": MARKERS[series], "linewidths": 0.6, "zorder": 3}
    axes.scatter(times[dotted], share[dotted], 5, faces, edgecolors=colour, **look)
    _end_scale(axes, limit, times, np.fmax(share, high), colour)


def _end_scale(axes: Axes, limit: float, x: NDArray[Any], high: NDArray[Any], colour: str) -> None:
    if len(cut := x[high > limit]):
        axes.plot(cut, np.full(len(cut), limit), "^", color=colour, markersize=2.5, clip_on=False)
    axes.set_ylim(0, limit)


def draw_curves(sheet: Sheet, effects: Effects, names: list[str]) -> None:
    term, curve = effects.terms[0], effects.terms[0].curve
    if len(effects.terms) > 1 or curve is None:
        raise InputError(
            "A curve is drawn for one column, with :smooth or :number after its name. Give any "
            "others with --adjust (adjust= in Python)."
        )
    at, n, share, lows, highs = curve.at, curve.n, curve.share, curve.low, curve.high
    step, limits = at[1] - at[0], 1.2 * scale_limits(share, highs, n > 0)
    # A scale of a few values, such as 1 to 7, has no gap between one value and the next.
    found = np.flatnonzero(n)
    gaps = np.diff(found) > 1.5 * np.median(np.diff(found))
    solid = np.append(np.repeat(~gaps, np.diff(found)), True) | (n > 0)
    panels, strips = _panels(sheet, "effects", names, term.column, at, step, term.is_date)
    for topic, axes in enumerate(panels):
        low, high = lows[:, topic], highs[:, topic]
        axes.fill_between(at, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
        axes.plot(at, share[:, topic], ":", color=COLOURS[0], linewidth=0.7)
        axes.plot(at, np.where(solid, share[:, topic], np.nan), color=COLOURS[0])
        _end_scale(axes, limits[topic], at, high, COLOURS[0])
        q = np.nanmin(term.q_value[:, topic])
        text = "q < 0.001" if q < 0.001 else f"q = {q:.3f}"
        axes.text(1, 1, text, transform=axes.transAxes, ha="right", va="top", size=6.5)
    for strip in strips:
        _bars(strip, at, step, np.zeros(len(at)), n, GREY)
    sheet.caption += [
        fitted(effects.sentence(), 600),
        "Bands are 95% intervals, and q is for the test of no change.",
        *["The curve is dotted where there are no documents."] * (not solid.all()),
        *[_ARROWHEAD] * bool((highs > limits).any()),
    ]
    if curve.far:
        far = counted(curve.far, "document")
        sheet.caption.append(f"Fitted but off the axis: {far} far from the rest.")
    sheet.notes += effects.notes()


def _panels(
    sheet: Sheet, kind: str, names: list[str], label: str, x: NDArray[Any], step: float, dated: bool
) -> tuple[list[Axes], list[Axes]]:
    """A panel for each topic, and under each column a strip for the numbers of documents."""
    columns = min(len(names), 2 if len(names) <= 4 else 3 if len(names) <= 15 else 4)
    rows, height = -(-len(names) // columns), (2.4, 1.6, 1.2, 1.0)[columns - 1]
    sheet.begin(kind, rows * height + 1)
    panels = sheet.panels(names, columns, height_ratios=[height - 0.35] * rows + [0.35])
    cells = panels[0].get_gridspec()
    assert cells is not None
    strips = [sheet.add_subplot(cells[-1, column]) for column in range(columns)]
    count, dates = 12 // columns, 10 // columns  # of ticks
    for axes in (*panels, *strips):
        axes.set_xlim(x[0] - step / 2, x[-1] + step / 2)
        if dated and x[-1] - x[0] < min(3, dates) and step < 1:
            axes.set_xticks(*_date_ticks(x[0], x[-1], dates))
        else:
            whole = dated or x[-1] - x[0] > 10
            axes.xaxis.set_major_locator(
                MaxNLocator(count + 1, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
            )
    for axes in panels:
        axes.yaxis.set_major_locator(MaxNLocator(4 if columns > 1 else 6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(percents())
        axes.grid(axis="y")
    for strip in strips:
        strip.set_title("Documents", y=1, size=7)
        strip.set_xlabel(fitted(label, 100 // columns))
        strip.yaxis.set_major_locator(MaxNLocator(2, integer=True))
        strip.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return panels, strips


def _date_ticks(first: float, last: float, count: int) -> tuple[list[float], list[str]]:
    """Every so many months, or days for a short time."""
    if last - first > 0.2:
        apart = next(n for n in (1, 2, 3, 4, 6, 12) if n * count >= 12 * (last - first))
        months = [
            m
            for m in range(int(np.ceil(12 * first - 0.02)), int(12 * last + 0.02) + 1)
            if m % apart == 0
        ]
        days = np.array(months, "m8[M]") + np.datetime64("0000-01")
    else:
        start = np.datetime64(f"{int(first):04}-01-01")
        days = start + np.arange(int(first % 1 * 365) - 3, int((last - int(first)) * 365) + 4)
    names = np.datetime_as_string(days).tolist()
    ticks = [
        (at, name) for name in names if first - 0.001 <= (at := in_years(name)) <= last + 0.001
    ]
    ticks = ticks if last - first > 0.2 else ticks[:: -(-len(ticks) // max(2, 2 * count // 3))]
    return [at for at, _ in ticks], [name for _, name in ticks]


def _bars(
    axes: Axes, x: NDArray[Any], step: float, below: NDArray[Any], sizes: NDArray[Any], colour: str
) -> None:
    corners = bars(x, 0.84 * step, below, below + sizes)
    axes.add_collection(PolyCollection(list(corners), facecolors=colour))
    axes.set_ylim(0, axes.dataLim.y1)
