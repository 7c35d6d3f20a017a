"""`gpu-topics report`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note

if TYPE_CHECKING:
    from gpu_topics.report.writing import WrittenReport


@click.command()
@options.model_file
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    help="The file to write.  [default: MODEL's name with .html, in this folder]",
)
@options.overwrite
@click.option("--title", help="The heading.  [default: from the input's name]")
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="A column to chart shares by, as in `shares`. May be repeated.  "
    "[default: those of sizeable groups that identify nobody]",
)
@options.date_order
@click.option("--example-title", metavar="COLUMN", help="The column of the examples' titles.")
@click.option("--example-link", metavar="COLUMN", help="The column of their web addresses or DOIs.")
@click.option("--no-excerpts", is_flag=True, help="Leave out the documents' text and ids.")
@click.option("--no-groups", is_flag=True, help="Leave out all metadata, and the charts by it.")
def report(
    model_file: Path,
    output: Path | None,
    overwrite: bool,
    title: str | None,
    by: tuple[str, ...],
    date_order: str | None,
    example_title: str | None,
    example_link: str | None,
    no_excerpts: bool,
    no_groups: bool,
) -> None:
    """Write a model as one HTML file that needs no network.

    The file quotes a few documents for each topic, unless you give --no-excerpts.
    """
    from gpu_topics.models.base import load

    if by and no_groups:
        raise click.UsageError("Give either --by or --no-groups, not both.")
    written = load(model_file).report(
        output or Path(f"{model_file.stem}.html"),
        title=title,
        by=by if by or no_groups else None,
        date_order=date_order,
        excerpts=not no_excerpts,
        example_title=example_title,
        example_link=example_link,
        overwrite=overwrite,
    )
    announce(written)
    for text in written.notes:
        note(text)


def announce(written: WrittenReport) -> None:
    size = written.path.stat().st_size / 1e6
    note(f"Wrote the report {written.path} ({size:.1f} MB). Open it in a web browser.")
