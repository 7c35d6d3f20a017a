"""`gpu-topics tree`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpu_topics.cli import options
from gpu_topics.cli.printing import note, print_json, print_lines, topic_heading

if TYPE_CHECKING:
    from gpu_topics.analysis.tree import TopicTree

_WIDTH = 30  # characters, from a similarity of 0 to one of 1


@click.command()
@options.model_file
@options.word_count(5)
@options.as_json
def tree(model_file: Path, words: int, as_json: bool) -> None:
    """Show which topics are alike, as a tree, and suggest merges."""
    from gpu_topics.analysis.tree import ALIKE, MEASURE, topic_tree
    from gpu_topics.models.base import load

    model = load(model_file)
    found = topic_tree(model)
    if as_json:
        merges = list(map(asdict, found.merges))
        print_json({"order": found.order, "linkage": found.linkage.tolist(), "merges": merges})
        return
    names = [topic_heading(record)[0] for record in model.topic_records(words)]
    print_lines([f"{'0':<{_WIDTH // 2 - 5}}{'similarity':<{_WIDTH // 2 + 5}}1"])
    drawn = zip(_branches(found), found.order, strict=True)
    print_lines(f"{line} {names[topic]}" for line, topic in drawn)
    note()
    note(MEASURE)
    if not found.merges:
        note(f"No topics have a similarity of {ALIKE} or more, so no merge is suggested.")
        return
    print_lines(["Suggested merges, each with the present numbers:"])
    for merge in found.merges:
        command = f"gpu-topics merge {shlex.quote(str(model_file))}"
        shared = f"; they share {' '.join(merge.shared_words)}" * bool(merge.shared_words)
        topics = " ".join(map(str, merge.topics))
        print_lines([f"  {command} {topics}  # similarity {merge.similarity:.2f}{shared}"])


def _branches(found: TopicTree) -> Iterator[str]:
    """A line for each leaf. A branch runs left along its first leaf's line until it joins."""
    lines = [[" "] * (_WIDTH + 1) for _ in found.order]
    ends = {topic: (row, _WIDTH) for row, topic in enumerate(found.order)}

    def extend(node: int, column: int) -> int:
        row, end = ends.pop(node)
        lines[row][column : end + 1] = [c.replace(" ", "-") for c in lines[row][column : end + 1]]
        return row

    for node, (left, right, distance, _) in enumerate(found.linkage.tolist(), len(lines)):
        column = round((1 - distance) * _WIDTH)
        top, bottom = extend(int(left), column), extend(int(right), column)
        for row in range(top, bottom + 1):
            lines[row][column] = "|" if lines[row][column] in " |" else "+"
        ends[node] = top, column
    extend(next(iter(ends)), 0)
    return map("".join, lines)
