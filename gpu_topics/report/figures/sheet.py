"""What all figures share: their size and style, their caption, and how they are saved."""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter
from numpy.typing import NDArray

from gpu_topics.messages import printable
from gpu_topics.report.figures.fonts import OWN_FAMILIES, fonts_for
from gpu_topics.report.figures.grid import SPACE, arrange

WIDTH = 6.5  # inches, a page's width of text
ROW = 0.165  # inches, for a line of text
CAPTION_ROW = 0.11
GREY = "#9aa1ab"
# Okabe and Ito's colours suit colour-blind readers, and the markers suit print in grey.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333"
MARKERS = "os^Dvp"
_STYLE = {
    "text.parse_math": False,
    "font.family": OWN_FAMILIES,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "figure.labelsize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e8ec",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.6,
    **dict.fromkeys(["axes.linewidth", "grid.linewidth"], 0.6),
    **{
        f"{axis}tick.major.{part}": size
        for axis in "xy"
        for part, size in (("size", 2.5), ("width", 0.6))
    },
    "svg.fonttype": "none",
    "svg.hashsalt": "topics",
}


@contextmanager
def styled(**more: Any) -> Iterator[None]:
    """Whatever the user's own settings are, text is never read as a formula or given to TeX."""
    own: Any = {name: value for name, value in rcParamsDefault.items() if name != "backend"}
    with rc_context(own | _STYLE | more), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `finish` has a note on them
        yield


def fitted(text: str, cells: int) -> str:
    """Users' text on one line, cut to the width of so many Latin letters."""
    text, used = printable("".join(" " if c.isspace() else c for c in text), 1000), 0
    for place, char in enumerate(text):
        if unicodedata.category(char) != "Mn":
            used += 1 + (unicodedata.east_asian_width(char) in "WF")
        if used > cells:
            return text[: place - 1].rstrip(", ") + "…"
    return text


def percents(sign: str = "%") -> FuncFormatter:
    return FuncFormatter(lambda share, _: f"{round(100 * share, 10):zg}{sign}".replace("-", "−"))


def bars(along: NDArray[Any], width: float, starts: Any, ends: Any) -> NDArray[np.float64]:
    """The corners of upright bars, for one collection, since separate bars are slow to draw."""
    sides = along[:, None] + width / 2 * np.array([-1, -1, 1, 1])
    return np.dstack([sides, np.stack(np.broadcast_arrays(starts, ends, ends, starts), axis=1)])


class Sheet(Figure):
    """A matplotlib figure. `notes` say what was left out or assumed."""

    def __init__(self) -> None:
        super().__init__()
        self.caption: list[str] = []
        self.notes: list[str] = []
        self.kind = ""
        self._saving: dict[str, Any] = {}
        self._grid: GridSpec | None = None
        self._legend_rows = 0

    def begin(self, kind: str, height: float, width: float = WIDTH) -> None:
        self.kind = kind
        self.set_size_inches(width, height)

    def omit(self, sentence: str, advice: str = "") -> None:
        """Tell both the reader and the author of something that the figure leaves out."""
        self.caption.append(sentence)
        self.notes.append(f"{sentence} {advice}".strip())

    def whole_panel(self, **options: Any) -> Axes:
        self.set_layout_engine("constrained")
        return self.add_subplot(**options)

    def panels(self, names: list[str], columns: int, **grid: Any) -> list[Axes]:
        """An axes for each name, row by row. With `height_ratios`, further rows stay empty."""
        cells = self._grid = self.add_gridspec(
            len(grid.get("height_ratios", ())) or -(-len(names) // columns), columns, **grid
        )
        found = [self.add_subplot(cells[divmod(place, columns)]) for place in range(len(names))]
        size = 8 if columns < 4 else 7
        letters = int(122 * (self.get_figwidth() / columns - 0.3) / size)
        for axes, name in zip(found, names, strict=True):
            axes.set_title(fitted(name, letters), y=1, size=size)
        return found

    def name_series(self, handles: list[Line2D], names: list[str], columns: int) -> None:
        """A legend above the panels."""
        self.legend(handles, names, loc="outside upper right", ncols=columns)
        self._legend_rows = -(-len(names) // columns)

    def finish(self, language: str | None) -> None:
        """Add the caption, place the panels, and find fonts for all the text."""
        lines = textwrap.wrap(" ".join(self.caption), int(19.5 * self.get_figwidth()))
        caption = self.supxlabel("\n".join(lines), x=0.01, ha="left", size=6.5, color="#555b66")
        self.set_figheight(self.get_figheight() + CAPTION_ROW * len(lines))
        if self._grid:
            caption.set_y(0.6 * SPACE / self.get_figheight())
            head = self._legend_rows and 1.04 * ROW * self._legend_rows + SPACE
            foot = CAPTION_ROW * len(lines) + 1.5 * SPACE
            arrange(self, self._grid, head, foot)
        texts = self.findobj(Text)
        fonts = fonts_for("".join(text.get_text() for text in texts), language)
        for text in texts if len(fonts.families) > len(OWN_FAMILIES) else ():
            text.set_fontfamily(fonts.families)
        # Publishers ask for Type 42, which can hold only TrueType outlines.
        self._saving = {"pdf.fonttype": 42 if fonts.are_truetype else 3, "savefig.dpi": 300}
        if fonts.missing:
            problem = (
                f'No installed font has some of the letters, such as "{fonts.missing[:5]}", so PDF '
                "and PNG show boxes for them. Install a font for their script, such as one of the "
                "Noto Sans fonts, or save as SVG."
            )
            warnings.warn(problem, stacklevel=4)
        self.stale = False

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled(**self._saving):
            # The user changed its size or text after the panels were placed.
            if self.stale and not self.get_layout_engine():
                self.set_layout_engine("constrained")
            super().savefig(*arguments, **options)
        self.stale = False

    def _repr_png_(self) -> bytes:
        """A notebook shows other figures only once pyplot has been used."""
        self.savefig(image := io.BytesIO(), format="png", dpi=130)
        return image.getvalue()
