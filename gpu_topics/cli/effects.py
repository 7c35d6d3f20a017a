"""`gpu-topics effects`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics.cli import new_documents, options
from gpu_topics.cli.printing import aligned, note, print_lines
from gpu_topics.cli.table_output import send_table

if TYPE_CHECKING:
    from gpu_topics.analysis.effects import TermEffects

_WORDS = 5


@click.command()
@options.model_file
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="A column of groups; add :number for a straight line, or :smooth for a curve. "
    "May be repeated.",
)
@click.option(
    "--adjust",
    metavar="COLUMN",
    multiple=True,
    help="A column to hold equal, in the same forms. May be repeated.",
)
@click.option(
    "--cluster",
    metavar="COLUMN",
    multiple=True,
    help="A column whose groups, such as speakers, are the independent units.",
)
@click.option("--reference", metavar="GROUP", help="What to compare with.  [default: the first]")
@options.chosen_topics
@options.date_order
@options.table_output
@new_documents.option
def effects(
    model_file: Path,
    by: tuple[str, ...],
    adjust: tuple[str, ...],
    cluster: tuple[str, ...],
    reference: str | None,
    topics: tuple[str, ...],
    date_order: str | None,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Test differences between groups, and trends.

    The columns given with --adjust are held equal. Differences are printed in percentage points of
    a topic's share; in a file, 0.05 is five points. A q-value is a p-value that allows for testing
    every topic.
    """
    from gpu_topics.analysis.effects import topic_effects

    model, new, access = new_documents.opened(model_file, output, overwrite, as_json, **reading)
    found = topic_effects(model, by, adjust, cluster, date_order, topics, new, reference)
    if as_json or output:
        send_table(found.batches(), output, overwrite, as_json, access)
    else:
        records = model.topic_records(_WORDS)
        names = {t: records[t]["label"] or " ".join(records[t]["words"]) for t in found.topics}
        for term in found.terms:
            print_lines((_curves if term.kind == "smooth" else _differences)(term, names))
    note(found.sentence())
    for text in found.notes():
        note(f"Note: {text}")


def _differences(term: TermEffects, names: dict[int, str]) -> Iterator[str]:
    for row, level in enumerate(term.levels):
        against = f" minus {term.reference}," if term.kind == "category" else ","
        yield f"{term.column}: {level}{against} in percentage points"
        estimates, lows, highs = (100 * part[row] for part in (term.estimate, term.low, term.high))
        largest = max(1e-9, *abs(estimates))
        form = f"+z.{max(1, 1 - math.floor(math.log10(largest)))}f"
        rows = [["topic", "estimate", "95% interval", "p", "q", ""]]
        for at, (topic, name) in enumerate(names.items()):
            interval = "-" if math.isnan(lows[at]) else f"{lows[at]:{form}} to {highs[at]:{form}}"
            tests = map(_probability, (term.p_value[row, at], term.q_value[row, at]))
            rows.append([str(topic), f"{estimates[at]:{form}}", interval, *tests, name])
        yield from ("  " + line for line in aligned(rows, ">>>>><"))
        yield ""


def _curves(term: TermEffects, names: dict[int, str]) -> Iterator[str]:
    yield f"{term.column}: change since {term.reference}, in percentage points"
    rows = [["topic", *term.levels, "p", "q", ""]]
    for at, (topic, name) in enumerate(names.items()):
        changes = (f"{100 * change:+z.1f}" for change in term.estimate[:, at])
        tests = (
            _probability(min(part[:, at], key=math.isnan)) for part in (term.p_value, term.q_value)
        )
        rows.append([str(topic), *changes, *tests, name])
    yield from ("  " + line for line in aligned(rows, ">" * (len(term.levels) + 3) + "<"))
    yield ""


def _probability(value: float) -> str:
    return "-" if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"
