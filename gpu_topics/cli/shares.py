"""`gpu-topics shares`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics.cli import new_documents, options
from gpu_topics.cli.printing import aligned, note, print_lines, topic_heading
from gpu_topics.cli.table_output import send_table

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
@new_documents.option
def shares(
    model_file: Path,
    by: tuple[str, ...],
    topics: tuple[str, ...],
    date_order: str | None,
    wide: bool,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Show how topics vary by group or over time.

    For each group: its number of documents, the topic's share in them with a 95% interval, and
    the plain mean of the documents' shares. That mean understates differences, since each
    document's shares are pulled towards the corpus's; the share is corrected for this.
    """
    from gpu_topics.analysis.shares import group_shares

    model, new, access = new_documents.opened(model_file, output, overwrite, as_json, **reading)
    found = group_shares(model, by, date_order, topics, new)
    if as_json or output:
        batches = [found.wide_table()] if wide else found.batches()
        send_table(batches, output, overwrite, as_json, access)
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
        parts = found.share, found.low, found.high, found.document_mean
        figures = [part[:, index].tolist() for part in parts]
        largest = max(share for share in [1e-3, *figures[0]] if not math.isnan(share))
        rows = [[*groups.columns, "n", "share", "95% interval", "document mean", ""]]
        for *key, n, share, low, high, mean in zip(*groups.keys, found.n, *figures, strict=True):
            interval = f"{low:.1%} to {high:>5.1%}" if n > 1 else "-"
            bar = "#" * round(_BAR * share / largest) if n else ""
            shown = [f"{share:.1%}", interval, f"{mean:.1%}", bar] if n else ["-", "-", "-", ""]
            rows.append([*key, f"{n:,}", *shown])
        yield from ("  " + line for line in aligned(rows, "<" * len(groups.columns) + ">>>><"))
        yield ""
