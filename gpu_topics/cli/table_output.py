"""Sends a table to a file, or to standard output as CSV or JSON."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli.printing import note, print_lines
from gpu_topics.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

    from gpu_topics.storage.access import Access


def check_output(output: Path | None, overwrite: bool, as_json: bool, *inputs: Path) -> None:
    """Find a mistake before the work starts."""
    from gpu_topics.storage.table_files import check_table_path

    if output is None:
        return
    if as_json:
        raise click.UsageError("-o writes a file and --json prints. Give one of them.")
    output, *sources = (path.expanduser() for path in (output, *inputs))
    if output.exists() and any(path.exists() and output.samefile(path) for path in sources):
        raise InputError(f"{output} is an input, and writing there would lose it. Change -o.")
    check_table_path(output, overwrite)


def send_table(
    batches: Iterable[pa.Table], output: Path | None, overwrite: bool, as_json: bool, access: Access
) -> None:
    """`access` is that of the files which the table was made from."""
    from gpu_topics.storage.table_files import csv_chunks, notes_on, write_table

    if as_json:
        _print_json_rows(batches)
        return
    if output is None:
        events: Counter[str] = Counter()
        for chunk in csv_chunks(batches, events):
            if sys.stdout.isatty():
                print_lines(chunk.decode().splitlines())
            else:
                click.echo(chunk, nl=False)
        notes = notes_on(events)
    else:
        notes = write_table(
            output, _counted(batches) if sys.stderr.isatty() else batches, overwrite, access
        )
        note(f"Wrote {output}.")
    for text in notes:
        note(f"Note: {text}")


def _counted(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    from tqdm import tqdm

    with tqdm(bar_format="Written {n:,} rows, {elapsed}", leave=False) as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))


def _print_json_rows(batches: Iterable[pa.Table]) -> None:
    before = "[\n"
    for table in batches:
        for batch in table.to_batches(1000):
            click.echo(before + ",\n".join(map(json.dumps, batch.to_pylist())), nl=False)
            before = ",\n"
    click.echo("[]" if before == "[\n" else "\n]")
