"""Plots of a results file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from benchmarks.tables import Row

Series = dict[str, dict[str, float]]  # for each legend entry, a value for each case
RATES = {"Burn-in": "our burn-in sweeps", "Exact": "our exact sweeps", "tomotopy": "tomotopy"}


def charts(rows: list[Row]) -> Iterator[tuple[str, str, Series]]:
    """Each plot's file name, axis label and values. A later row replaces an earlier one."""

    def values(chosen: list[Row], column: str) -> dict[str, float]:
        return {f"{row['Corpus']}, k={row['k']:,}": row[column] for row in chosen}

    races = [row for row in rows if row["benchmark"] == "peers" and row["Times as fast"]]
    ratios = {
        name: values([row for row in races if row["Tool"] == name], "Times as fast")
        for name in dict.fromkeys(row["Tool"] for row in races)
    }
    yield "peers", "The best peer's time over ours", ratios
    speeds = [row for row in rows if row["benchmark"] == "speed"]
    rates = {label: values(speeds, f"{name}, million tokens/s") for name, label in RATES.items()}
    yield "sweep-speed", "Million tokens a second", rates


def bars(series: Mapping[str, Mapping[str, float]], label: str) -> Any:
    from matplotlib.figure import Figure

    cases = list(dict.fromkeys(case for values in series.values() for case in values))
    figure = Figure((6.4, 1.1 + len(cases) * (0.1 + 0.14 * len(series))), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        places = [cases.index(case) + (number + 0.5) * height - 0.4 for case in values]
        drawn = axes.barh(places, list(values.values()), height, label=name)
        axes.bar_label(drawn, fmt="{:,.1f}", padding=2, fontsize=8)
    axes.set_yticks(range(len(cases)), cases)
    axes.set_xlabel(label)
    axes.invert_yaxis()
    axes.margins(x=0.08, y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(series), frameon=False)
    return figure


@click.command(context_settings={"show_default": True})
@click.argument("results", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--format", "suffix", default="svg", type=click.Choice(["svg", "png"]))
def main(results: Path, output: Path, suffix: str) -> None:
    """Draw the rows that `peers` and `speed` wrote to RESULTS."""
    from matplotlib import rc_context

    rows = [json.loads(line) for line in results.read_text(encoding="utf-8").splitlines()]
    output.mkdir(parents=True, exist_ok=True)
    for name, label, series in charts(rows):
        if not (measured := {entry: values for entry, values in series.items() if values}):
            print(f"{results} has no rows for {name}.")
            continue
        path = output / f"{name}.{suffix}"
        # Text stays text, and the same rows give the same file.
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
            bars(measured, label).savefig(path, metadata={"Date": None})
        print(path)
