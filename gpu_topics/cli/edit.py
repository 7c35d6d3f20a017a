"""`gpu-topics merge`, `drop` and `split`, and what `update` shares with them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, note, print_json, print_lines

if TYPE_CHECKING:
    from gpu_topics.models.base import Model
    from gpu_topics.models.editing.result import Edited

_WORDS = 8

new_model_file = click.option(
    "-o",
    "--output",
    type=options.PATH,
    help="The model file to write. To replace MODEL, name it and add --overwrite.  "
    "[default: MODEL's name with -edited, in this folder]",
)


@click.command()
@options.model_file
@click.argument("topics", metavar="TOPIC TOPIC [TOPIC]...", nargs=-1, required=True)
@new_model_file
@options.overwrite
@options.as_json
def merge(
    model_file: Path, topics: tuple[str, ...], output: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Join topics, by number or label, into one whose shares are the sums of theirs."""
    from gpu_topics.models.base import load
    from gpu_topics.models.editing import regrouping

    output, model = checked_output(model_file, output, overwrite), load(model_file)
    _finish(model, regrouping.merge(model, topics), output, overwrite, as_json)


@click.command()
@options.model_file
@click.argument("topics", metavar="TOPIC [TOPIC]...", nargs=-1, required=True)
@new_model_file
@options.overwrite
@options.as_json
def drop(
    model_file: Path, topics: tuple[str, ...], output: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Take topics out of the tables, and rescale the other shares.

    A dropped topic still absorbs its words, so that they do not distort the others.
    """
    from gpu_topics.models.base import load
    from gpu_topics.models.editing import regrouping

    output, model = checked_output(model_file, output, overwrite), load(model_file)
    _finish(model, regrouping.drop(model, topics), output, overwrite, as_json)


@click.command()
def split() -> None:
    raise NotImplementedError


def checked_output(model_file: Path, output: Path | None, overwrite: bool) -> Path:
    """Find a mistake before the work starts. Unasked, no file is replaced."""
    from gpu_topics.models.file import check_model_path

    if output is None:
        output = options.unused(Path(f"{model_file.stem}-edited.topics"))
    return check_model_path(output, overwrite)


def save(edited: Edited, output: Path, overwrite: bool) -> None:
    from gpu_topics.sampling.runtime import Runtime

    edited.model.save_aloud(output, overwrite, Runtime(tell=note, warn=note))
    for text in edited.notes:
        note(f"Note: {text}")
    note(f"Saved {edited.model.k} topics as {output}.")


def named_words(model: Model) -> list[str]:
    records = model.topic_records(_WORDS)
    return [" ".join([f"[{r['label']}]"] * bool(r["label"]) + r["words"]) for r in records]


def _finish(model: Model, edited: Edited, output: Path, overwrite: bool, as_json: bool) -> None:
    """Save, then show the old and the new numbers."""
    save(edited, output, overwrite)
    if as_json:
        print_json([{"old": old, "new": new} for old, new in enumerate(edited.numbers)])
        return
    words, shares = named_words(edited.model), edited.model.estimate.shares
    sources: list[list[int]] = [[] for _ in words]
    for old, numbers in enumerate(edited.numbers):
        for new in numbers:
            sources[new].append(old)
    rows = [
        [" + ".join(map(str, own)), str(new), f"{shares[new]:.1%}", words[new]]
        for new, own in enumerate(sources)
    ]
    earlier = zip(edited.numbers, named_words(model), strict=True)
    rows += [[str(old), "dropped", "", text] for old, (new, text) in enumerate(earlier) if not new]
    print_lines(aligned([["old", "new", "share", "words"], *rows], ">>><"))
