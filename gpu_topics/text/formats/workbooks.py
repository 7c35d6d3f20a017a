"""Spreadsheets. A sheet's header, title rows and empty rows are found as those of a CSV file."""

import csv
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.text.batches import cell_text
from gpu_topics.text.columns import name_key
from gpu_topics.text.formats.delimited import MAX_TITLE_ROWS, delimited_batches
from gpu_topics.text.formats.request import Batches, Request


class _Echo:
    """Makes a CSV writer return each line."""

    write = str


def workbook(request: Request) -> Batches:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open(request.path, "rb") as file, warnings.catch_warnings(action="ignore"):
            sheet = _chosen_sheet(request, CalamineWorkbook.from_filelike(file))
    except (CalamineError, OSError) as error:
        raise InputError(
            f"Cannot read {request.path} as a workbook ({error}). Open it and save it again, "
            "without a password, or save it as CSV."
        ) from error
    if sheet is not None:
        yield from delimited_batches(request, _lines(sheet), ",")
        request.source.format = f'sheet "{printable(sheet.name)}"'


def _chosen_sheet(request: Request, book: Any) -> Any:
    """The sheet asked for; else the longest, of those that name the text column if any does."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if request.sheet is not None:
        for sheet in found:
            if name_key(sheet.name) == name_key(str(request.sheet)):
                return book.get_sheet_by_name(sheet.name)
        raise InputError(
            f'{request.path} has no sheet "{request.sheet}". Its sheets are '
            f"{_listed([sheet.name for sheet in found])}. Name one with --sheet (sheet= in Python)."
        )
    names = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
    if len(sheets) < 2:
        return next(iter(sheets), None)
    wanted = request.text_names

    def names_text(sheet: Any) -> bool:
        top = islice(sheet.iter_rows(), MAX_TITLE_ROWS)
        return any(name_key(str(cell)) in wanted for row in top for cell in row)

    chosen = max(list(filter(names_text, sheets)) or sheets, key=lambda sheet: sheet.height)
    others = _listed([sheet.name for sheet in sheets if sheet is not chosen])
    request.source.notes.append(f"Other sheets were not read: {others}; see --sheet")
    return chosen


def _lines(sheet: Any) -> Iterator[str]:
    writer = csv.writer(_Echo())
    for row in sheet.iter_rows(preserve_errors=True):  # such as #DIV/0!, which has a `value`
        yield writer.writerow(cell_text(getattr(cell, "value", cell)) for cell in row)


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{printable(name)}"' for name in names[:20])
