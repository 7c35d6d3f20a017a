"""The measures against k, as one SVG file that needs nothing else."""

import textwrap
from pathlib import Path

import pandas as pd

from gpu_topics.errors import InputError
from gpu_topics.storage import PathLike, atomic_output, check_output_path

_TITLE = "Choosing the number of topics"
_PANELS = {
    "perplexity": ("Held-out perplexity", "lower predicts new text better"),
    "coherence": ("Coherence (NPMI)", "higher: top words occur together"),
    "diversity": ("Diversity", "higher: topics share fewer words"),
    "stability": ("Stability", "higher: seeds agree more"),
}
# Text stays text and is never read as a formula, and the same runs give the same file.
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "k", "font.size": 9}


def check_plot_path(path: PathLike, overwrite: bool) -> Path:
    if Path(path).suffix.lower() != ".svg":
        raise InputError(f"The plot is an SVG file, so end its name in .svg, unlike {path}.")
    return check_output_path(path, overwrite)


def write_plot(path: PathLike, runs: pd.DataFrame, k: int, reason: str, overwrite: bool) -> None:
    from matplotlib import style
    from matplotlib.figure import Figure

    measures = [name for name in _PANELS if runs[name].notna().all()]
    means, rows = runs.groupby("k")[measures].mean(), (len(measures) + 1) // 2
    ticks, gap = [k], (means.index[-1] / means.index[0]) ** 0.1  # a tenth of the axis
    for count in means.index:
        if all(max(count / tick, tick / count) >= gap for tick in ticks):
            ticks.append(count)
    with style.context(["default", _STYLE]):
        figure = Figure((8, 0.8 + 2.7 * rows), layout="constrained")
        figure.suptitle(textwrap.fill(reason, 100), x=0.02, ha="left", size=10)
        figure.supxlabel("A dot is one seed, the line is their mean, and the band marks k.", size=9)
        for number, name in enumerate(measures, 1):
            axes = figure.add_subplot(rows, 2, number, xscale="log", xlabel="k (log scale)")
            axes.set_title("\n".join(_PANELS[name]), loc="left", size=10)
            axes.axvline(k, color="#fde3b0", linewidth=12)
            axes.plot(means[name])
            axes.plot(runs.k, runs[name], "C0o", alpha=0.45, markersize=5, gid=name)
            axes.set_xticks(ticks, list(map(str, ticks)))
            axes.minorticks_off()
            axes.ticklabel_format(axis="y", useOffset=False)
        with atomic_output(check_plot_path(path, overwrite), overwrite) as file:
            figure.savefig(file, format="svg", metadata={"Title": _TITLE, "Date": None})
