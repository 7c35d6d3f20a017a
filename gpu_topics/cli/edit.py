"""`gpu-topics merge`, `drop` and `split`, and what `update` shares with them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import aligned, fit_progress, note, print_json, print_lines

if TYPE_CHECKING:
    from gpu_topics.models.base import Model
    from gpu_topics.models.editing.result import Edited

_WORDS = 8

other_seed = click.option("--seed", type=int, help="Same seed, same result.  [default: the fit's]")


def output_option(ending: str) -> options.Decorator:
    text = (
        "The model file to write. To replace MODEL, name it and add --overwrite.  "
        f"[default: MODEL's name with -{ending}, in this folder]"
    )
    return click.option("-o", "--output", type=options.PATH, help=text)


new_model_file = output_option("edited")


@click.command()
@options.model_file
@click.argument("topics", metavar="TOPIC TOPIC [TOPIC]...", nargs=-1, required=True)
@new_model_file
@options.overwrite
@options.as_json
def merge(
    model_file: Path, topics: tuple[str, ...], output: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Join topics into one.

    Give their numbers or labels. The new topic's shares are the sums of theirs.
    """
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
    """Take topics out of the tables.

    The other shares are rescaled. A dropped topic still absorbs its words, so that they do not
    distort the others.
    """
    from gpu_topics.models.base import load
    from gpu_topics.models.editing import regrouping

    output, model = checked_output(model_file, output, overwrite), load(model_file)
    _finish(model, regrouping.drop(model, topics), output, overwrite, as_json)


@click.command()
@options.model_file
@click.argument("topic")
@click.option("--into", default=2, show_default=True, help="How many topics it becomes.")
@new_model_file
@options.overwrite
@other_seed
@options.device
@options.as_json
def split(
    model_file: Path,
    topic: str,
    into: int,
    output: Path | None,
    overwrite: bool,
    seed: int | None,
    device: str,
    threads: int | None,
    as_json: bool,
) -> None:
    """Divide a topic into several.

    Give its number or label. No other topic changes. This needs the model's documents.
    """
    from gpu_topics.models.base import load
    from gpu_topics.models.editing import splitting
    from gpu_topics.sampling.runtime import Runtime

    output, model = checked_output(model_file, output, overwrite), load(model_file, device, threads)
    with fit_progress(log=False) as advance:
        edited = splitting.split(model, topic, into, seed, Runtime(advance=advance))
    _finish(model, edited, output, overwrite, as_json)


def checked_output(
    model_file: Path, output: Path | None, overwrite: bool, ending: str = "edited"
) -> Path:
    """Find a mistake before the work starts. Unasked, no file is replaced.

    The output is held until the command ends, or of two edits in place, one would be lost.
    """
    from gpu_topics.models.file import check_model_path
    from gpu_topics.storage.lock import claimed

    if output is None:
        output = options.unused(Path(f"{model_file.stem}-{ending}.topics"))
    output = check_model_path(output, overwrite)
    click.get_current_context().with_resource(claimed(output))
    return output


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
