"""Rows of results, as Markdown and as JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

Row = dict[str, Any]

results_option = click.option(
    "--results",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also append each row to this JSON Lines file.",
)


def corpus_name(path: Path) -> str:
    return path.name.split(".")[0]


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Print each row as soon as it is measured, starting a new table when the keys change."""
    keys: list[str] = []
    for row in rows:
        if list(row) != keys:
            if keys:
                print()
            _print_row(keys := list(row))
            _print_row(["---"] * len(row))
        _print_row(row.values())
    print()


def recorded(rows: Iterable[Row], results: Path | None, benchmark: str) -> Iterator[Row]:
    """The same rows, each written as it passes, so that a run cut short loses none."""
    for row in rows:
        if results is not None:
            with results.open("a", encoding="utf-8") as file:
                print(json.dumps({"benchmark": benchmark} | row), file=file)
        yield row


def _print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(_shown, cells)) + " |", flush=True)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
    return "" if cell is None else str(cell)
