"""Tables as an Excel workbook, within Excel's limits and with text kept as text."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa

from gpu_topics.errors import InputError

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767  # UTF-16 units
_ROWS_AT_ONCE = 256


def write_workbook(file: BinaryIO, tables: Iterable[pa.Table], events: Counter[str]) -> None:
    """`events` counts the cells that were "cut" and, if there are several, the "sheets"."""
    import xlsxwriter

    with TemporaryDirectory() as scratch, ExitStack() as cleanup:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(file, options)
        sheet: _Sheet | None = None
        for table in tables:
            if table.num_columns > EXCEL_COLUMNS:
                raise InputError(
                    f"The table has {table.num_columns:,} columns, and Excel holds "
                    f"{EXCEL_COLUMNS:,}. Write a .csv or .parquet file instead."
                )
            sheet = sheet or _Sheet(book, table.column_names, events, cleanup)
            for batch in table.to_batches(_ROWS_AT_ONCE):
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    if sheet.rows == EXCEL_ROWS:
                        sheet = _Sheet(book, table.column_names, events, cleanup)
                        events["sheets"] = len(book.worksheets())
                    sheet.append(row)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


class _Sheet:
    def __init__(
        self, book: Any, names: list[str], events: Counter[str], cleanup: ExitStack
    ) -> None:
        self.rows = 0
        self._events = events
        self._sheet = book.add_worksheet()
        cleanup.callback(self._sheet.fh.close)  # its scratch file, if an error ends the writing
        self._sheet.freeze_panes(1, 1)
        for column, name in enumerate(names):
            self._sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        # "@" keeps a cell as text even after someone edits it.
        self._text_style = book.add_format({"num_format": "@", "bold": True})
        self.append(names)
        self._text_style = book.add_format({"num_format": "@"})

    def append(self, values: Iterable[Any]) -> None:
        row, write_number = self.rows, self._sheet.write_number
        for column, value in enumerate(values):
            if type(value) in (float, int) and math.isfinite(value):
                write_number(row, column, value)
            elif value not in (None, ""):
                self._write_text(column, str(value))
        self.rows += 1

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > EXCEL_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL:
            text = units[: 2 * EXCEL_CELL].decode("utf-16-le", "ignore")
            self._events["cut"] += 1
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and paste it into the file unescaped.
            self._sheet.write_rich_string(self.rows, column, *text[:2], text[2:], self._text_style)
        else:
            self._sheet.write_string(self.rows, column, text, self._text_style)
