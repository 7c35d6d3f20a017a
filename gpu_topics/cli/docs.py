"""`gpu-topics docs`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from gpu_topics import defaults
from gpu_topics.cli import options
from gpu_topics.cli.printing import note, print_json, print_lines, topic_heading, wrapped

EXCERPT = 400
_METADATA = 60


@click.command()
@options.model_file
@options.chosen_topics
@click.option(
    "-n",
    "--documents",
    "n",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Documents for each topic.  [default: {defaults.SHOWN}, or 3 without --topic]",
)
@click.option("--min-tokens", default=1, metavar="N", help="Skip documents with fewer kept words.")
@click.option("--full", is_flag=True, help="Print whole texts, as --json does.")
@options.as_json
def docs(
    model_file: Path,
    topics: tuple[str, ...],
    n: int | None,
    min_tokens: int,
    full: bool,
    as_json: bool,
) -> None:
    """Show the documents that are most about a topic.

    Copies of a document are shown once.
    """
    from gpu_topics.analysis.examples import (
        example_columns,
        example_records,
        metadata_columns,
        passage,
    )
    from gpu_topics.analysis.tables import beside
    from gpu_topics.labels import find_topics
    from gpu_topics.models.base import load

    model = load(model_file)
    labels = model.labels
    chosen = find_topics(topics, labels)
    found = example_records(model, chosen, n or (defaults.SHOWN if topics else 3), min_tokens)
    if as_json:
        names = ["topic", "topic_label"]
        names += beside(example_columns(model.corpus), names)
        print_json(
            [
                dict(zip(names, [topic, labels[topic], *example.values()], strict=True))
                for topic, examples in zip(chosen, found, strict=True)
                for example in examples
            ]
        )
        return
    records, metadata = model.topic_records(), metadata_columns(model.corpus)
    for topic, examples in zip(chosen, found, strict=True):
        words = records[topic]["words"]
        print_lines([*topic_heading(records[topic]), ""])
        for example in examples:
            text = example["text"] if full else passage(example["text"], words, EXCERPT)
            print_lines(document_lines(f"{example['share']:.1%}", example, metadata, text))
        if not examples:
            note(f"No document of {min_tokens:,} or more kept words has a share of topic {topic}.")
    if not full and any(len(_one_line(e["text"])) > EXCERPT for each in found for e in each):
        note("Long texts are cut to a passage on the topic; --full prints them whole.")


def document_lines(
    score: str, example: dict[str, Any], metadata: list[str], text: str
) -> Iterator[str]:
    facts = [f"id {example['id']}"]
    if "tokens" in example.keys() - metadata:
        facts.append(f"{example['tokens']:,} tokens")
    facts += [f"{name}: {_cut(example[name], _METADATA)}" for name in metadata if example[name]]
    yield from wrapped(f"{score:>6}  ", facts, " | ")
    for paragraph in text.splitlines():
        if words := paragraph.split():
            yield from wrapped(" " * 8, words, " ")
    yield ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _cut(text: str, longest: int) -> str:
    text = _one_line(text)
    return text if len(text) <= longest else text[:longest] + "..."
