"""`gpu-topics topics`, and the table that `fit` and `demo` end with."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note, print_json, print_lines, wrapped

if TYPE_CHECKING:
    from gpu_topics.models.base import Model

_HEADING = "topic   share   NPMI  "
_STABILITY = "stability  "


@click.command()
@options.model_file
@options.word_count()
@options.as_json
def topics(model_file: Path, words: int, as_json: bool) -> None:
    """Show each topic's share, quality and top words."""
    from gpu_topics.models.base import load

    show_topics(load(model_file), words, as_json)


def show_topics(model: Model, words: int, as_json: bool) -> None:
    from gpu_topics.evaluation.coherence import SETTINGS

    records = model.topic_records(words)
    if as_json:
        print_json(records)
    else:
        print_lines(_table(records, list(model.topic_terms)))
        note()
    note(f"Mean coherence {model.coherence.mean():.3f} ({SETTINGS}).")
    if model.is_sampled and records[0]["stability"] is not None:
        note(
            f"Mean stability {model.stability.mean():.2f} (about the share of a topic's top 10 "
            "words that another seed would give too)."
        )
    for text in model.notes():
        note(f"Note: {text}")


def _table(records: list[dict[str, Any]], further_columns: list[str]) -> Iterator[str]:
    measured = records[0]["stability"] is not None
    heading = _HEADING + _STABILITY * measured
    yield heading + "words"
    for record in records:
        figures = f"{record['topic']:>5}  {record['share']:>6.1%}  {record['coherence']:>z5.2f}  "
        if measured:
            figures += f"{record['stability']:>9.2f}  "
        if record["label"]:
            figures += f"[{record['label']}] "
        words = record["words"] or ["(empty topic)"]
        yield from wrapped(figures, words, ", " if any(" " in word for word in words) else " ")
        for name in further_columns:
            if record[name]:
                yield from wrapped(f"{name:>{len(heading) - 2}}  ", record[name], ", ")
