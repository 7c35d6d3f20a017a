"""The measures against k, as one SVG file that needs nothing else."""

import math
import textwrap
from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from gpu_topics.errors import InputError
from gpu_topics.storage import PathLike, atomic_output, check_output_path

_TITLES = {
    "perplexity": ("Held-out perplexity", "lower predicts new text better"),
    "coherence": ("Coherence (NPMI)", "higher: top words occur together"),
    "diversity": ("Diversity", "higher: topics share fewer words"),
    "stability": ("Stability", "higher: seeds agree more"),
}
_PANEL_WIDTH, _PANEL_HEIGHT = 400, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 375, 45, 215  # of the axes in a panel
_LINE = 19
_LABEL_GAP = 30
_STYLE = (
    "text{font:12px sans-serif;fill:#555}.title{font-size:14px;font-weight:bold;fill:#222}"
    ".reason{font-size:13px;fill:#222}line{stroke:#e4e4e4}.chosen{stroke:#fde3b0;stroke-width:16}"
    "polyline{fill:none;stroke:#1f5fa8;stroke-width:2}circle{fill:#1f5fa8;opacity:.45}"
)


def check_plot_path(path: PathLike, overwrite: bool) -> Path:
    if Path(path).suffix.lower() != ".svg":
        raise InputError(f"The plot is an SVG file, so end its name in .svg, unlike {path}.")
    return check_output_path(path, overwrite)


def write_plot(path: PathLike, runs: pd.DataFrame, k: int, reason: str, overwrite: bool) -> None:
    with atomic_output(check_plot_path(path, overwrite), overwrite) as file:
        file.write("\n".join(_picture(runs, k, reason)).encode())


def _picture(runs: pd.DataFrame, k: int, reason: str) -> Iterator[str]:
    measures = [name for name in _TITLES if runs[name].notna().all()]
    lines = textwrap.wrap(reason, 110)
    top = 45 + _LINE * len(lines)
    width, height = 2 * _PANEL_WIDTH, top + _PANEL_HEIGHT * math.ceil(len(measures) / 2)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img">'
    yield f"<title>Choosing the number of topics</title><style>{_STYLE}</style>"
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    for number, line in enumerate(lines):
        yield _text(20, 26 + _LINE * number, line, style="reason")
    yield _text(20, top - 19, "A dot is one seed, the line is their mean, and the band marks k.")
    for number, name in enumerate(measures):
        row, column = divmod(number, 2)
        yield f'<g transform="translate({column * _PANEL_WIDTH} {top + row * _PANEL_HEIGHT})">'
        yield from _panel(runs, name, k)
        yield "</g>"
    yield "</svg>"


def _panel(runs: pd.DataFrame, name: str, chosen: int) -> Iterator[str]:
    means = runs.groupby("k")[name].mean()
    ticks, decimals = _ticks(runs[name].min(), runs[name].max())

    def x(k: int) -> float:
        return float(np.interp(np.log(k), np.log(means.index[[0, -1]]), [_LEFT + 15, _RIGHT - 15]))

    def y(value: float) -> float:
        return float(np.interp(value, [ticks[0], ticks[-1]], [_BOTTOM, _TOP]))

    yield _text(_LEFT, 14, _TITLES[name][0], style="title")
    yield _text(_LEFT, 31, _TITLES[name][1])
    yield f'<path class="chosen" d="M{x(chosen):.1f} {_TOP}V{_BOTTOM}"/>'
    for tick in ticks:
        yield f'<line x1="{_LEFT}" x2="{_RIGHT}" y1="{y(tick):.1f}" y2="{y(tick):.1f}"/>'
        yield _text(_LEFT - 8, y(tick) + 4, f"{tick:z,.{decimals}f}", "end")
    labelled: list[int] = []
    for k in [chosen, *means.index]:
        if all(abs(x(k) - x(other)) >= _LABEL_GAP for other in labelled):
            labelled.append(k)
            yield _text(x(k), _BOTTOM + 18, str(k), "middle")
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 36, "k (log scale)", "middle")
    points = " ".join(f"{x(k):.1f},{y(mean):.1f}" for k, mean in means.items())
    yield f'<polyline points="{points}"/>'
    for k, value in zip(runs.k, runs[name], strict=True):
        yield f'<circle cx="{x(k):.1f}" cy="{y(value):.1f}" r="3.5"/>'


def _ticks(low: float, high: float) -> tuple[list[float], int]:
    """Round values that span the range, and the decimals that they need."""
    rough = max(high - low, 0.01 * abs(high), 0.01) / 4
    power = math.floor(math.log10(rough))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= rough)
    last = math.ceil(high / step)
    first = min(math.floor(low / step), last - 1)
    return [step * i for i in range(first, last + 1)], max(0, -math.floor(math.log10(step)))


def _text(x: float, y: float, text: str, anchor: str = "start", style: str = "plain") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text class="{style}" {place}>{escape(text)}</text>'
