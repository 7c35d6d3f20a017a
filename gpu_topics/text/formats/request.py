"""What a reader is asked to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from gpu_topics.storage import PathLike
from gpu_topics.text.decoding import line_blocks, text_lines
from gpu_topics.text.receipt import Source

Batches = Iterator[pa.RecordBatch]


@dataclass(frozen=True)
class Request:
    path: Path
    source: Source
    text: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    vocabulary: PathLike | None = None

    def lines(self) -> Iterator[str]:
        return text_lines(self.path, self.source, self.encoding)

    def line_blocks(self) -> Iterator[str]:
        return line_blocks(self.path, self.source, self.encoding)
