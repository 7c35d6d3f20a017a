"""Markdown output."""

from collections.abc import Iterable, Mapping


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Print each row as soon as it is measured, under the first row's keys."""
    for number, row in enumerate(rows):
        if number == 0:
            _print_row(row)
            _print_row(["---"] * len(row))
        _print_row(row.values())
    print()


def _print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
