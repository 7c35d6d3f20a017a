"""CSV and TSV as people save them: any usual separator, title rows, empty rows, stray quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.text.batches import MAX_COLUMNS, distinct_names, row_batches
from gpu_topics.text.columns import name_key
from gpu_topics.text.decoding import MAX_DOCUMENT_CHARACTERS
from gpu_topics.text.formats.request import Batches, Request
from gpu_topics.text.receipt import Source

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_SAMPLE_LINES = 500
MAX_TITLE_ROWS = 30
_CODE = re.compile(r"\w[\w./:-]*")  # such as an id, a date or a label
_WELL_QUOTED = re.compile(r'^"([^"]*)"$')


class _Record(NamedTuple):
    line: int
    cells: list[str]
    misquoted: bool = False

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def delimited_batches(
    request: Request, lines: Iterator[str], separators: Iterable[str] = _SEPARATORS
) -> Batches:
    path, source = request.path, request.source
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    sample = list(islice(lines, _SAMPLE_LINES))
    layouts = [_layout(sample, separator, request) for separator in separators]
    _, separator, header = max(layouts, key=lambda layout: layout[0])
    if header is None:
        return
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS:,} columns. Keep only those you need.")
    if len(header.cells) > 1:
        source.format = f"separated by {_SEPARATORS[separator]}"
    if title := next((line.strip() for line in sample[: header.line - 1] if line.strip()), None):
        source.notes.append(
            f'The header is on line {header.line}; skipped above it: "{printable(title, 60)}"'
        )
    records = (r for r in _records(chain(sample, lines), separator) if r.line > header.line)
    rows = _rows(path, records, header, separator, source)
    names = distinct_names(header.cells)
    yield from row_batches(names, rows)


def _records(lines: Iterable[str], separator: str) -> Iterator[_Record]:
    """Where quoting breaks the rules, the record's first line is split with its quotes as text."""
    lines = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True):
                if len(taken) > 1 and _are_whole_rows(taken, len(cells), separator):
                    raise csv.Error
                yield _Record(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            cells = taken[0].rstrip("\r\n").split(separator)
            yield _Record(number, [_WELL_QUOTED.sub(r"\1", c) for c in cells], misquoted=True)
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _are_whole_rows(lines: list[str], width: int, separator: str) -> bool:
    """Whether a quotation opens in one row and closes in a later one, and so passes for one cell.

    Prose is full of commas, so with those the lines of a real cell could look like rows too.
    """
    if separator == "," or width < 2 or any(line.count(separator) != width - 1 for line in lines):
        return False
    columns = zip(*(line.rstrip("\r\n").split(separator) for line in lines), strict=True)
    return any(
        all(map(_CODE.fullmatch, cells)) and len({cell[0].isdigit() for cell in cells}) == 1
        for cells in columns
    )


def _layout(
    sample: list[str], separator: str, request: Request
) -> tuple[tuple[float, ...], str, _Record | None]:
    """How well this separator explains the first lines, and the header that it finds there."""
    records = [record for record in _records(sample, separator) if record.filled]
    if records and records[0].line == 1 and sample[0].strip().lower() == f"sep={separator}".strip():
        records = records[1:]  # Excel's own hint
    if not records:
        return (-1,), separator, None
    widths = Counter(len(record.cells) for record in records)
    width = max(widths, key=lambda width: (widths[width], width))
    filled = sorted(record.filled for record in records)[len(records) // 2]
    names, named = request.text_names, request.text is not None

    def names_text(record: _Record) -> bool:
        return any(name_key(cell) in names for cell in record.cells)

    def is_full(record: _Record) -> bool:
        return record.filled > filled / 2 or record.filled == filled

    top = records[:MAX_TITLE_ROWS]
    header = next((r for r in top if is_full(r) and len(r.cells) >= width), top[0])
    if not names_text(header):
        # A word like "comment" can also be a value, so it moves the header down only past a gap.
        sure = (r for r in top if names_text(r) and (r.line < header.line or named))
        after_gap = (
            r
            for r in top
            if names_text(r)
            and is_full(r)
            and (
                "text" in map(name_key, r.cells) or not sample[r.line - 2].strip(f"{separator}\r\n")
            )
        )
        header = next(chain(sure, after_gap), header)
    body = [record for record in records if record.line >= header.line]
    fitting = sum(len(r.cells) == len(header.cells) and not r.misquoted for r in body) / len(body)
    several = len(header.cells) > 1
    score = (names_text(header) and several, names_text(header), several, fitting, -header.line)
    return (*score, len(header.cells)), separator, header


def _rows(
    path: Path, records: Iterator[_Record], header: _Record, separator: str, source: Source
) -> Iterator[list[str]]:
    width = len(header.cells)
    empty = short = misquoted = 0
    previous = width
    for record in records:
        cells = record.cells
        if not any(map(str.strip, cells)) and (width > 1 or not cells):
            empty += 1
            continue
        if len(cells) != width:
            # Spreadsheets drop or add empty cells at the end of a row. Anything else is a cell
            # that a separator or a line break has cut in two.
            cut = len(cells) == 1 or previous + len(cells) - 1 == width
            if (
                any(map(str.strip, cells[width:]))
                or len(cells) < width
                and (cut or record.misquoted)
            ):
                raise InputError(
                    f"{path}, line {record.line}: found {counted(len(cells), 'cell')} where the "
                    f"header has {width}. Put double quotes around cells that hold "
                    f"{_SEPARATORS[separator]} or line breaks, and double the quotes inside them; "
                    "or remove the line if it is not a document."
                )
            short += len(cells) < width
        previous = len(cells)
        misquoted += record.misquoted
        yield cells if len(cells) == width else (cells + [""] * width)[:width]
    for count, note in (
        (empty, "Skipped {} with nothing in any column"),
        (short, "Filled up {} that ended early with empty cells"),
        (misquoted, "Read the quotes as plain text in {} where they do not pair up"),
    ):
        if count:
            source.notes.append(note.format(counted(count, "row")))
