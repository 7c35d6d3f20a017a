"""`gpu-topics shares`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_lines, topic_heading
from gpu_topics.cli.table_output import check_output, send_table

if TYPE_CHECKING:
    from gpu_topics.analysis.shares import GroupShares
    from gpu_topics.models.base import Model

_BAR = 30


@click.command()
@options.model_file
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="A column; for dates, add :decade, :year, :quarter, :month, :week or :day. "
    "May be repeated.",
)
@options.chosen_topics
@options.date_order
@click.option("--wide", is_flag=True, help="A column for each topic, without the intervals.")
@options.table_output
def shares(
    model_file: Path,
    by: tuple[str, ...],
    topics: tuple[str, ...],
    date_order: str | None,
    wide: bool,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Show how topics vary by group or over time.

    For each group: its number of documents, their mean share of the topic, and a 95% interval.
    """
    from gpu_topics.analysis.shares import group_shares
    from gpu_topics.models.base import load

    check_output(output, overwrite, as_json, model_file)
    model = load(model_file)
    found = group_shares(model, by, date_order, topics)
    if as_json or output:
        batches = [found.wide_table()] if wide else found.batches()
        send_table(batches, output, overwrite, as_json, model.access)
    else:
        print_lines(_overview(model, found) if wide else _tables(model, found))
    for text in found.notes():
        note(f"Note: {text}")


def _overview(model: Model, found: GroupShares) -> Iterator[str]:
    records, groups = model.topic_records(8), found.groups
    for topic in found.topics:
        yield from topic_heading(records[topic])
    yield ""
    rows = [[*groups.columns, "n", *map(str, found.topics)]]
    for *key, n, means in zip(*groups.keys, found.n, found.share, strict=True):
        rows.append([*key, f"{n:,}", *(f"{mean:.1%}" if n else "-" for mean in means)])
    yield from aligned(rows, "<" * len(groups.columns) + ">" * (1 + len(found.topics)))


def _tables(model: Model, found: GroupShares) -> Iterator[str]:
    records, groups = model.topic_records(8), found.groups
    for index, topic in enumerate(found.topics):
        yield from topic_heading(records[topic])
        means, lows, highs = (p[:, index].tolist() for p in (found.share, found.low, found.high))
        largest = max(mean for mean in [1e-3, *means] if not math.isnan(mean))
        rows = [[*groups.columns, "n", "share", "95% interval", ""]]
        for *key, n, mean, low, high in zip(*groups.keys, found.n, means, lows, highs, strict=True):
            interval = f"{low:.1%} to {high:>5.1%}" if n > 1 else "-"
            bar = "#" * round(_BAR * mean / largest) if n else ""
            rows.append([*key, f"{n:,}", f"{mean:.1%}" if n else "-", interval, bar])
        yield from ("  " + line for line in aligned(rows, "<" * len(groups.columns) + ">>><"))
        yield ""
