"""What a reader is asked to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from gpu_topics.storage import PathLike
from gpu_topics.text.columns import TEXT_NAMES, name_key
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
    usual_text: str | None = None  # the column that a model was fitted on

    @property
    def text_names(self) -> tuple[str, ...]:
        """The keys that the text column may have."""
        if self.text is not None:
            return (name_key(str(self.text)),)
        return (name_key(self.usual_text), *TEXT_NAMES) if self.usual_text else TEXT_NAMES

    def lines(self) -> Iterator[str]:
        return text_lines(self.path, self.source, self.encoding)

    def line_blocks(self) -> Iterator[str]:
        return line_blocks(self.path, self.source, self.encoding)
