"""CSV and TSV as people save them: any usual separator, spaces after it, stray quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, tee
from typing import NamedTuple

from gpu_topics.text.batches import row_batches
from gpu_topics.text.columns import name_key
from gpu_topics.text.decoding import MAX_DOCUMENT_CHARACTERS
from gpu_topics.text.formats import layout
from gpu_topics.text.formats.layout import MAX_TITLE_ROWS, Record
from gpu_topics.text.formats.request import Batches, Request
from gpu_topics.text.formats.table_rows import document_rows

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_SAMPLE_LINES = 20_000  # a cell may have many
_CODE = re.compile(r"\w[\w./:-]*")  # such as an id, a date or a label
_WELL_QUOTED = re.compile(r'^"([^"]*)"$')


class _Reading(NamedTuple):
    """The first rows as one separator gives them, and how well it explains them."""

    score: tuple[float, ...]
    separator: str
    spaced: bool
    records: list[Record]
    header: Record | None = None
    fitting: float = 0  # the share of rows that have the table's width


def delimited_batches(request: Request) -> Batches:
    place, source, lines = str(request.path), request.source, request.lines()
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))

    def reading(separator: str, spaced: bool) -> _Reading:
        nonlocal lines
        lines, start = tee(lines)
        return _reading(start, separator, spaced, request)

    best = max((reading(separator, False) for separator in _SEPARATORS), key=lambda r: r.score)
    if best.header is None:
        return
    if any(cell.startswith(" ") for record in best.records for cell in record.cells[1:]):
        # Spaces are part of the separator if the header has them, or if they hide quotes.
        spaced = reading(best.separator, True)
        in_header = all(cell[0] == " " for cell in best.header.cells[1:] if cell)
        if spaced.fitting > best.fitting or (in_header and spaced.fitting == best.fitting):
            best = spaced
    found = layout.find_layout(best.records, request, place)
    if len(found.names) > 1:
        source.format = f"separated by {_SEPARATORS[best.separator]}"
    source.notes += found.notes
    records = _records(lines, best.separator, best.spaced)
    rows = document_rows(records, found, place, source.notes, _SEPARATORS[best.separator])
    yield from row_batches(found.names, rows)


def _reading(lines: Iterator[str], separator: str, spaced: bool, request: Request) -> _Reading:
    above = request.header_row or 0
    every = _records(islice(lines, above + _SAMPLE_LINES), separator, spaced)
    records = list(islice((r for r in every if r.filled), above + layout.SAMPLE_ROWS))
    if records and re.fullmatch(r"sep=.?", "".join(records[0].cells).strip().lower()):
        records = records[1:]  # Excel's own hint
    if not records:
        return _Reading((-1,), separator, spaced, records)
    header = layout.first_full_row(records, request)
    # Under a title, the names tell the separator better than the first full row does.
    top = (r for r in records[records.index(header) :][:MAX_TITLE_ROWS] if not r.misquoted)
    naming = (r for r in top if layout.names_text(r, request) and r.filled >= header.filled)
    header = header if request.no_header else next(naming, header)
    body = [record for record in records[records.index(header) :] if not record.misquoted]
    least, most = header.width, len(header.cells)
    fitting = sum(least <= len(r.cells) and not any(r.cells[most:]) for r in body)
    if most > 1:  # the header may yet turn out to be a title of another width
        alike = Counter(len(record.cells) for record in body if len(record.cells) > 1)
        fitting = max([fitting, *alike.values()])
    share = fitting / (len(records) - records.index(header))
    is_regular = share > 0.8 and len(body) > 2
    # Under the name of a lone column, a document with commas is no header.
    is_prose = separator == "," and header is not records[0] and max(map(len, header.cells)) > 40
    several = most > 1 and (share > 0.8 or not request.no_header) and (is_regular or not is_prose)
    named = layout.names_text(header, request) or name_key(header.cells[0]) in layout.COMMON_NAMES
    # Commas in prose have a space after them, and those of a table seldom do.
    is_table = is_regular and not any(cell.startswith(" ") for r in body for cell in r.cells)
    first = (several and named, several and is_table, named, several)
    score = (*first, fitting / len(records), -header.row, most)
    return _Reading(score, separator, spaced, records, header, fitting / len(records))


def _records(lines: Iterable[str], separator: str, spaced: bool) -> Iterator[Record]:
    """Where quoting breaks the rules, the record's first line is split with its quotes as text."""
    lines = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            yield line

    def split(line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(separator)
        return [cell.lstrip(" ") for cell in cells] if spaced else cells

    row = number = 1
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=spaced, strict=True
            ):
                gaps = len(cells) - 1
                if len(taken) > 1 and gaps and all(t.count(separator) == gaps for t in taken):
                    again.extend(islice(lines, 0 if again else 1))
                    following = split(again[0]) if again else []
                    if _are_whole_rows(list(map(split, taken)), following, separator):
                        raise csv.Error
                yield Record(row, number, cells)
                row += 1
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            cells = [_WELL_QUOTED.sub(r"\1", cell) for cell in split(taken[0])]
            yield Record(row, number, cells, misquoted=True)
            row += 1
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _are_whole_rows(rows: list[list[str]], following: list[str], separator: str) -> bool:
    """Whether a quotation opens in one row and closes in a later one, and so passes for one cell.

    It does if a column of ids, dates or labels runs through it. Prose is full of commas, so with
    those the cells must share a pattern of digits, and plain numbers must rise to the next row.
    """
    for column, cells in enumerate(zip(*rows, strict=True)):
        if not all(map(_CODE.fullmatch, cells)) or len({c[0].isdigit() for c in cells}) > 1:
            continue
        if separator != ",":
            return True
        shapes = set(map(layout.shape_of, cells))
        if shapes == {"0"}:
            run = [(len(c), c) for c in (*cells, *following[column : column + 1]) if c.isdigit()]
            if len(run) > 2 and all(a < b for a, b in pairwise(run)):
                return True
        elif len(shapes) == 1 and "0" in shapes.pop():
            return True
    return False
