"""Places a grid of panels, whose ticks are numbers or dates, by counting their labels' letters.

Matplotlib's own layout has to draw the figure once more, which takes long with many panels.
"""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec

# In inches, at the sizes of the sheet's style.
LINE = 0.135  # of text
DIGIT = 0.062
TICK = 0.085  # a tick, and the space between it and its label
SPACE = 0.07


def arrange(figure: Figure, cells: GridSpec, head: float, foot: float) -> None:
    """With so many inches kept free at the top and the bottom."""
    panels, (width, height) = figure.axes, figure.get_size_inches()
    rows, columns = cells.get_geometry()
    labels = (label for axes in panels for _, label in _ticks(axes.yaxis))
    beside = max((TICK + _width(label) for label in labels), default=0)
    above = 1.1 * SPACE + LINE * max(axes.get_title("left").count("\n") + 1 for axes in panels)
    ticks = [tick for axes in panels for tick in _ticks(axes.xaxis)]
    has_factor = any(axes.xaxis.get_major_formatter().get_offset() for axes in panels)
    below = TICK + LINE * (0.8 + 1.1 * has_factor)
    foot += below + (SPACE + LINE) * any(axes.get_xlabel() for axes in panels)

    # A label near the end of an axis hangs over it.
    least = width / columns - beside - 0.4
    before = max([0, *(_width(label) / 2 - place * least for place, label in ticks)])
    after = max([0, *(_width(label) / 2 - (1 - place) * least for place, label in ticks)])
    left, right = SPACE + max(beside, before), SPACE + after
    across, down = SPACE + max(beside, before + after), above + below
    placed = GridSpec(
        rows,
        columns,
        height_ratios=cells.get_height_ratios(),
        left=left / width,
        right=1 - right / width,
        top=1 - (head + above) / height,
        bottom=foot / height,
        wspace=across * columns / (width - left - right - across * (columns - 1)),
        hspace=down * rows / (height - head - above - foot - down * (rows - 1)),
    )
    for axes in panels:
        cell = axes.get_subplotspec()
        assert cell is not None
        axes.set_position(placed[cell.num1].get_position(figure))
        axes.set_in_layout(True)  # which setting its position undid


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Each label, after its place along the axis from 0 to 1."""
    values, (first, last) = axis.get_majorticklocs(), axis.get_view_interval()
    places = (np.asarray(values) - first) / (last - first)
    labels = axis.get_major_formatter().format_ticks(list(values))
    return [tick for tick in zip(places.tolist(), labels, strict=True) if -1e-9 < tick[0] < 1.001]


def _width(label: str) -> float:
    return DIGIT * (len(label) + 0.5 * label.count("%") - 0.45 * sum(map(label.count, ".,-")))
