"""`gpu-topics plot`."""

import warnings
from pathlib import Path

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note
from gpu_topics.errors import InputError

# Without a date inside it, the same figure is the same file.
_FORMATS = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": None}


@click.command()
@options.model_file
@click.option(
    "--kind",
    metavar="KIND",
    help="words, shares, trends, effects or tree.  [default: what the other options suggest]",
)
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="A column, as in `shares` or `effects`. May be repeated.",
)
@click.option(
    "--adjust", metavar="COLUMN", multiple=True, help="A column to hold equal. May be repeated."
)
@click.option("--cluster", metavar="COLUMN", help="The column of independent units.")
@click.option("--reference", metavar="GROUP", help="What to compare with.  [default: the first]")
@click.option(
    "-t",
    "--topic",
    "topics",
    multiple=True,
    metavar="TOPIC",
    help="A topic's number or label. May be repeated.  [default: the 30 largest]",
)
@options.word_count()
@options.date_order
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    help="A .pdf, .svg or .png file.  [default: MODEL-KIND.pdf, in this folder]",
)
@options.overwrite
def plot(
    model_file: Path,
    kind: str | None,
    by: tuple[str, ...],
    adjust: tuple[str, ...],
    cluster: str | None,
    reference: str | None,
    topics: tuple[str, ...],
    words: int,
    date_order: str | None,
    output: Path | None,
    overwrite: bool,
) -> None:
    """Draw top words, shares, trends, effects or the tree.

    Without options it draws the top words. --by draws shares by group, or trends for dates.
    --adjust, --cluster, --reference, COLUMN:number and COLUMN:smooth draw effects.
    """
    from gpu_topics.models.base import load
    from gpu_topics.report.figures import draw_figure
    from gpu_topics.storage import atomic_output, check_output_path

    ending = output.suffix.lower()[1:] if output else "pdf"
    if ending not in _FORMATS:
        raise InputError(f"A figure is a .pdf, .svg or .png file, and {output} is none of these.")
    if output:
        check_output_path(output, overwrite)
    model = load(model_file)
    with warnings.catch_warnings(record=True) as problems:
        figure = draw_figure(
            model, kind, by, adjust, cluster, topics or None, words, date_order, reference
        )
    output = output or Path(f"{model_file.stem}-{figure.kind}.pdf")
    with atomic_output(output, overwrite, model.access) as file:
        figure.savefig(file, format=ending, metadata=_FORMATS[ending])
    note(f"Wrote a figure of the {figure.kind} to {output}.")
    for text in (*figure.notes, *(problem.message for problem in problems)):
        note(f"Note: {text}")
