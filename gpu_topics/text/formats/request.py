"""What a reader is asked to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa

from gpu_topics.errors import InputError, whole_number
from gpu_topics.storage import PathLike
from gpu_topics.text.columns import TEXT_NAMES, ColumnNames, name_key, name_list
from gpu_topics.text.decoding import check_size, line_blocks, text_blocks, text_lines
from gpu_topics.text.receipt import Source, column_list

Batches = Iterator[pa.RecordBatch]
HEAD_LINES = 200
MAX_HEADER_ROW = 100_000


@dataclass(frozen=True)
class Request:
    path: Path
    source: Source
    text: ColumnNames = None
    encoding: str | None = None
    sheet: str | None = None
    vocabulary: PathLike | None = None
    usual_text: str | None = None  # the columns that a model was fitted on
    header_row: int | None = None  # counted from 1, as in a spreadsheet
    no_header: bool = False
    records: str | None = None  # the dotted path to the list of documents in JSON

    def __post_init__(self) -> None:
        if self.header_row is not None:
            whole_number("header_row", self.header_row, 1, MAX_HEADER_ROW)
            if self.no_header:
                raise InputError("Give either --header-row or --no-header, not both.")

    @property
    def texts(self) -> list[str]:
        """The text columns that were named."""
        return name_list(self.text)

    @property
    def text_names(self) -> tuple[str, ...]:
        """The keys that the text column may have."""
        if self.texts:
            return tuple(map(name_key, self.texts))
        return (*map(name_key, column_list(self.usual_text)), *TEXT_NAMES)

    def lines(self) -> Iterator[str]:
        return text_lines(self.path, self.source, self.encoding)

    def line_blocks(self) -> Iterator[str]:
        return line_blocks(self.path, self.source, self.encoding)

    def head(self) -> list[str]:
        """The first lines that are not blank, which tell the format."""
        return list(islice((line for line in self.lines() if not line.isspace()), HEAD_LINES))

    @cached_property
    def start(self) -> str:
        """The first block of text, for formats whose lines may be as long as the file."""
        blocks = text_blocks(self.path, self.source, self.encoding)
        return next(filter(str.strip, blocks), "").lstrip()

    def whole_text(self) -> str:
        blocks = []
        for block in text_blocks(self.path, self.source, self.encoding):
            blocks.append(block)
            check_size(self.path, sum(map(len, blocks)))
        return "".join(blocks)
