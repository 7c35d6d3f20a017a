"""From a file, a folder or a pipe to the parts of a corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gpu_topics.corpus import building
from gpu_topics.errors import InputError
from gpu_topics.text.bags import count_batches
from gpu_topics.text.cleaning import Cleaning
from gpu_topics.text.columns import texts_and_rows
from gpu_topics.text.formats.request import Request
from gpu_topics.text.formats.vocabulary_files import column_words
from gpu_topics.text.readers import COUNT_READERS, ROW_READERS, format_of
from gpu_topics.text.receipt import Source


def read_parts(
    request: Request,
    format: str | None,
    id: str | None,
    cleaning: Cleaning,
    threads: int | None,
    folder: Path | None,
) -> building.Parts:
    """With a `folder`, the large arrays gather on disk there."""
    format, source = format_of(request, format), request.source
    if format in ROW_READERS:
        batches = ROW_READERS[format](request)
        rows = texts_and_rows(batches, source, request.text, id, request.usual_text)
        return building.from_text_batches(rows, source, cleaning, threads, folder)
    words = column_words(request, cleaning.columns)
    matrices = COUNT_READERS[format](request, len(words), folder)
    header, arrays = count_parts(matrices, words, source, cleaning, folder)
    if not header["receipt"]["rows"]:
        raise InputError(f"There are no rows in {source.name}. Give at least one document.")
    return header, arrays


def count_parts(
    matrices: Iterable[Any],
    words: Sequence[str],
    source: Source,
    cleaning: Cleaning,
    folder: Path | None = None,
) -> building.Parts:
    batches = count_batches(matrices, words)
    return building.from_token_batches(batches, source, cleaning.for_counts(words), False, folder)
