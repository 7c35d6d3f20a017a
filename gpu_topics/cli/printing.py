"""Results go to standard output; progress and notes go to standard error."""

from __future__ import annotations

import json
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from gpu_topics import messages

if TYPE_CHECKING:
    from gpu_topics.sampling.runtime import Advance

_NARROWEST = 60
_BAR = "{desc} {n}/{total} |{bar}| {elapsed}<{remaining}{postfix}"


def printable(text: str) -> str:
    return messages.printable(text, longest=sys.maxsize)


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


@contextmanager
def fit_progress(log: bool = True) -> Iterator[Advance]:
    """A bar in a terminal; elsewhere, if `log`, a line for each tenth of each stage."""
    tenths: dict[str, int] = {}

    def write(stage: str, done: int, total: int, likelihood: float | None) -> None:
        if log and done * 10 // total > tenths.get(stage, (done - 1) * 10 // total):
            tenths[stage] = done * 10 // total
            with suppress(OSError):  # a closed log must not cost the fit
                note(f"{stage} {done}/{total}, {_described(likelihood)}".rstrip(", "))

    if not sys.stderr.isatty():
        yield write
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format=_BAR, leave=False, delay=0.1, dynamic_ncols=True) as bar:

        def draw(stage: str, done: int, total: int, likelihood: float | None) -> None:
            if bar.desc not in ("", stage):
                bar.reset(total)
            bar.desc, bar.total = stage, total
            bar.set_postfix_str(_described(likelihood), refresh=False)
            bar.update(done - bar.n)

        yield draw


def _described(likelihood: float | None) -> str:
    return "" if likelihood is None else f"log likelihood {likelihood:.3f} a word"
