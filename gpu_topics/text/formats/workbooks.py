"""Spreadsheets. A sheet's header and footer are found as those of a CSV file."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.text.batches import cell_text, distinct_names, row_batches
from gpu_topics.text.columns import name_key, quoted
from gpu_topics.text.formats import layout
from gpu_topics.text.formats.layout import MAX_TITLE_ROWS, Layout, Record
from gpu_topics.text.formats.request import Batches, Request
from gpu_topics.text.formats.table_rows import document_rows

_EVERY_SHEET = "*"  # no sheet can have this name


@dataclass(eq=False)
class _Sheet:
    cells: Any  # calamine's sheet
    request: Request

    @property
    def name(self) -> str:
        return self.cells.name

    @property
    def place(self) -> str:
        return f"{self.request.path}, sheet {quoted([self.name])}"

    @cached_property
    def sample(self) -> list[Record]:
        return self._first(self._as_stored())

    @cached_property
    def names_text(self) -> bool:
        return any(layout.names_text(r, self.request) for r in self.sample[:MAX_TITLE_ROWS])

    @cached_property
    def text(self) -> int:
        """The column that probably holds the text."""
        wanted = set(map(name_key, self.request.texts))
        top = self.sample[:MAX_TITLE_ROWS]
        named = (c for r in top for c, cell in enumerate(r.cells) if name_key(cell) in wanted)
        return next(named, layout.Body(self.sample[1:]).text)

    @cached_property
    def layout(self) -> Layout:
        return layout.find_layout(self._first(self.records()), self.request, self.place)

    def is_like(self, other: "_Sheet") -> bool:
        """Whether it has the other's text column and most of its other columns."""
        try:
            own, others = (list(map(name_key, s.layout.names)) for s in (self, other))
        except InputError:
            if self.names_text:
                raise
            return False
        shared = set(own) & set(others)
        return others[other.text] in shared and 2 * len(shared) > max(len(own), len(others))

    def records(self) -> Iterator[Record]:
        """A cell that is merged downwards holds for each of its rows, unless it is the text."""
        from python_calamine import MergedCellsNotSupported

        starting = defaultdict(list)
        with suppress(MergedCellsNotSupported):
            for (top, left), (bottom, _) in self.cells.merged_cell_ranges:
                if bottom > top and (column := left - self.cells.start[1]) != self.text:
                    starting[top + 1].append((column, bottom + 1))
        running: dict[int, tuple[str, int]] = {}
        for record in self._as_stored():
            if running and any(record.cells):
                running = {c: merged for c, merged in running.items() if merged[1] >= record.row}
                for column, (value, _) in running.items():
                    record.cells[column] = record.cells[column] or value
            for column, last_row in starting.get(record.row, ()):
                if 0 <= column < len(record.cells):
                    running[column] = record.cells[column], last_row
            yield record

    def _as_stored(self) -> Iterator[Record]:
        for row, cells in enumerate(self.cells.iter_rows(preserve_errors=True), 1):
            # An error such as #DIV/0! has a `value`.
            yield Record(row, row, [cell_text(getattr(cell, "value", cell)) for cell in cells])

    def _first(self, records: Iterator[Record]) -> list[Record]:
        count = (self.request.header_row or 0) + layout.SAMPLE_ROWS
        return list(islice((record for record in records if record.filled), count))


def workbook(request: Request) -> Batches:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open(request.path, "rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = _sheets(request, CalamineWorkbook.from_filelike(file))
    except (CalamineError, OSError) as error:
        raise InputError(
            f"Cannot read {request.path} as a workbook ({error}). Open it and save it again, "
            "without a password, or save it as CSV."
        ) from error
    chosen = _chosen(request, sheets) if len(sheets) > 1 else sheets
    several, source = len(chosen) > 1, request.source
    source.format = f"sheet{'s' * several} {quoted([sheet.name for sheet in chosen])}"
    if others := [sheet.name for sheet in sheets if sheet not in chosen]:
        source.notes.append(f"Other sheets were not read: {quoted(others)}; see --sheet")
    every_name = [name for sheet in chosen for name in sheet.layout.names]
    spelling = {name_key(name): name for name in reversed(every_name)}
    sheet_column = distinct_names([*spelling.values(), "sheet"])[-1]
    for sheet in chosen:
        names, notes = sheet.layout.names, list(sheet.layout.notes)
        rows = document_rows(sheet.records(), sheet.layout, sheet.place, notes)
        if several:
            names = distinct_names([*(spelling[name_key(n)] for n in names), sheet_column])
            rows = ([*row, sheet.name] for row in rows)
        yield from row_batches(names, rows)
        source.notes += [f"{quoted([sheet.name])}: {note}" if several else note for note in notes]


def _sheets(request: Request, book: Any) -> list[_Sheet]:
    """The sheet asked for, or the visible ones, if they hold anything."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if request.sheet in (None, _EVERY_SHEET):
        names = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [s.name for s in found if name_key(s.name) == name_key(str(request.sheet))][:1]
        if not names:
            problem = f"{request.path} has no sheet {quoted([str(request.sheet)])}"
            raise _choose_one(f"{problem}. Its sheets are {quoted([s.name for s in found])}")
    sheets = (_Sheet(_with_merged_cells(book, name), request) for name in names)
    return [sheet for sheet in sheets if sheet.cells.height and sheet.sample]


def _with_merged_cells(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _chosen(request: Request, sheets: list[_Sheet]) -> list[_Sheet]:
    """The longest sheet, of those that name the text column if any does, and all like it."""
    naming = [sheet for sheet in sheets if sheet.names_text]
    longest = max(naming or sheets, key=lambda sheet: sheet.cells.height)
    alike = [sheet for sheet in sheets if sheet is longest or sheet.is_like(longest)]
    # A code book lists the text column's name too, but not in its header.
    rivals = [
        sheet
        for sheet in naming
        if sheet in alike or set(map(name_key, sheet.layout.names)) & set(request.text_names)
    ]
    if request.sheet == _EVERY_SHEET:
        return [sheet for sheet in sheets if sheet in alike or sheet in rivals]
    if any(sheet not in alike for sheet in rivals):
        names = quoted([sheet.name for sheet in rivals])
        raise _choose_one(f"In {request.path}, the sheets {names} hold text in unlike tables")
    seen: set[str] = set()
    for sheet in alike if len(alike) > 1 else ():
        rows = (record for record in sheet.records() if record.row >= sheet.layout.first_row)
        texts = {text for record in rows if len(text := record.cell(sheet.text)) > 40}
        if 2 * len(texts & seen) > min(len(texts), len(seen)):
            raise _choose_one(
                f"In {request.path}, the sheets {quoted([sheet.name for sheet in alike])} have the "
                f"same columns, but {quoted([sheet.name])} repeats the texts of another"
            )
        seen |= texts
    return alike


def _choose_one(problem: str) -> InputError:
    return InputError(
        f'{problem}. Name one with --sheet (sheet= in Python), or give --sheet "{_EVERY_SHEET}" '
        "for all that hold text."
    )
