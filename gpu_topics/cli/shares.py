"""`gpu-topics shares`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_lines, wrapped
from gpu_topics.cli.table_output import check_output, send_table

if TYPE_CHECKING:
    from gpu_topics.analysis.shares import GroupShares
    from gpu_topics.model import Model

_BAR = 30


@click.command()
@options.model_file
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="A column; for dates, add :decade, :year, :quarter or :month. May be repeated.",
)
@options.chosen_topics
@options.date_order
@options.table_output
def shares(
    model_file: Path,
    by: tuple[str, ...],
    topics: tuple[str, ...],
    date_order: str | None,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Show each topic's mean share by group or over time, with n and a 95% interval."""
    from gpu_topics.analysis.shares import group_shares
    from gpu_topics.model import load

    check_output(output, overwrite, as_json, model_file)
    model = load(model_file)
    found = group_shares(model, by, date_order, topics)
    if as_json or output:
        send_table(found.batches(), output, overwrite, as_json)
    else:
        print_lines(_tables(model, found))
    for text in found.notes():
        note(f"Note: {text}")


def _tables(model: Model, found: GroupShares) -> Iterator[str]:
    records, groups = model.topic_records(8), found.groups
    for index, (topic, label) in enumerate(zip(found.topics, found.labels, strict=True)):
        yield from wrapped(f"Topic {topic} {label}".rstrip() + ": ", records[topic]["words"], " ")
        means, lows, highs = (p[:, index].tolist() for p in (found.share, found.low, found.high))
        largest = max(mean for mean in [1e-3, *means] if not math.isnan(mean))
        rows = [[*groups.columns, "n", "share", "95% interval", ""]]
        for *key, n, mean, low, high in zip(*groups.keys, found.n, means, lows, highs, strict=True):
            interval = f"{low:.1%} to {high:>5.1%}" if n > 1 else "-"
            bar = "#" * round(_BAR * mean / largest) if n else ""
            rows.append([*key, f"{n:,}", f"{mean:.1%}" if n else "-", interval, bar])
        yield from ("  " + line for line in aligned(rows, "<" * len(groups.columns) + ">>><"))
        yield ""
