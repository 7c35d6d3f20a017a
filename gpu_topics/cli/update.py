"""`gpu-topics update`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gpu_topics import defaults
from gpu_topics.cli import edit, embedding, new_documents, options
from gpu_topics.cli.printing import aligned, fit_progress, note, print_json, print_lines
from gpu_topics.errors import InputError

if TYPE_CHECKING:
    from gpu_topics.models.base import Model

LEGEND = (
    "moved: the share of a topic's probability that went to other words. "
    f"kept: how many of its top {defaults.SHOWN} words stayed. +word: new among them."
)


@click.command()
@options.model_file
@options.source
@click.option(
    "--new-topics",
    default=0,
    metavar="N",
    help="Add topics after the others, for what those do not explain.",
)
@edit.output_option("updated")
@options.overwrite
@options.columns
@embedding.for_new_text
@edit.other_seed
@options.device
@options.as_json
@options.quiet
def update(
    model_file: Path,
    source: Path,
    new_topics: int,
    output: Path | None,
    overwrite: bool,
    embeddings: str | None,
    seed: int | None,
    device: str,
    threads: int | None,
    as_json: bool,
    quiet: bool,
    **columns: Any,
) -> None:
    """Let a model learn from new documents and their words.

    Topics keep their numbers and labels, and the command says how far each one moved. The new
    model has the old rows and then the new ones; rows that the model already holds are skipped.
    """
    from gpu_topics.models.base import load
    from gpu_topics.models.editing import updating
    from gpu_topics.sampling.runtime import Runtime, keep_quiet

    output = edit.checked_output(model_file, output, overwrite, "updated")
    model = load(model_file, device, threads)
    if not model.has_corpus and output.exists() and output.samefile(model_file):
        raise InputError(
            f"The documents of {model_file} are not at hand, so updating it in place would "
            "lose its rows. Put its corpus file beside it, or give another name with -o."
        )
    updating.checked_request(model, new_topics)
    corpus = new_documents.read_new(
        model, source, embeddings, device, threads, columns, quiet, to_learn=True
    )
    with fit_progress(log=False) as advance:
        runtime = Runtime(warn=note, advance=keep_quiet if quiet else advance)
        edited = updating.update(model, corpus, new_topics, seed, runtime)
    edit.save(edited, output, overwrite)
    changed = edited.model.record.edits != model.record.edits
    records = _changes(model, edited.model, changed)
    if as_json:
        print_json(records)
    elif changed:
        print_lines(
            aligned([["topic", "share", "moved", "kept", "words"], *map(_cells, records)], ">>>><")
        )
        note(LEGEND)


def _changes(before: Model, after: Model, changed: bool) -> list[dict[str, Any]]:
    """A record for each topic. A new one has None for what compares it with its earlier self."""
    earlier, moved = [record["words"] for record in before.topic_records()], after.moved
    records = []
    for topic, record in enumerate(after.topic_records()):
        own = {name: record[name] for name in ("topic", "label", "share", "words")}
        own |= dict.fromkeys(["moved", "gained", "lost"])
        if topic < before.k:
            own["moved"] = float(moved[topic]) if changed else 0.0
            own["gained"] = [word for word in own["words"] if word not in earlier[topic]]
            own["lost"] = [word for word in earlier[topic] if word not in own["words"]]
        records.append(own)
    return records


def _cells(record: dict[str, Any]) -> list[str]:
    gained = record["gained"] or []
    words = [f"[{record['label']}]"] * bool(record["label"])
    words += ["+" * (word in gained) + word for word in record["words"]]
    change = ["new", ""]
    if record["moved"] is not None:
        change = [f"{record['moved']:.1%}", str(len(record["words"]) - len(gained))]
    return [str(record["topic"]), f"{record['share']:.1%}", *change, " ".join(words)]
