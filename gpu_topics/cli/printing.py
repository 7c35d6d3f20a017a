"""Results go to standard output; progress and notes go to standard error."""

import json
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from gpu_topics import wording

_NARROWEST = 60


def printable(text: str) -> str:
    return wording.printable(text, longest=sys.maxsize)


def note(text: str = "") -> None:
    click.echo(printable(text), err=True)


def print_lines(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        click.echo(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_facts(facts: Mapping[str, str]) -> None:
    width = max(map(len, facts))
    print_lines(f"{name:<{width}}  {value}" for name, value in facts.items())


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Rows as columns. `sides` has "<" or ">" for each column."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width - _cells(cell) + len(cell)}}"
            for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def wrapped(prefix: str, terms: Sequence[str], separator: str) -> list[str]:
    """`prefix` and the terms. In a terminal they continue under each other, never split."""
    if not sys.stdout.isatty():
        return [prefix + separator.join(terms)]
    width = max(shutil.get_terminal_size().columns - 1, _NARROWEST)
    lines = [prefix + "".join(terms[:1])]
    for term in terms[1:]:
        if _cells(lines[-1] + separator + term) <= width:
            lines[-1] += separator + term
        else:
            lines[-1] += separator.rstrip()
            lines.append(" " * len(prefix) + term)
    return lines


def topic_heading(record: Mapping[str, Any]) -> list[str]:
    """A topic's number, label and words, from its row of `Model.topic_records`."""
    name = f"Topic {record['topic']} {record['label']}".rstrip()
    return wrapped(f"{name}: ", record["words"], " ")


def _cells(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
