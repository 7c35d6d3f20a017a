"""A folder, with one document in each file."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.text.batches import row_batches
from gpu_topics.text.decoding import NotText, check_size, suffix_of, text_blocks
from gpu_topics.text.formats.request import Batches, Request
from gpu_topics.text.receipt import Source

_TABLES = {
    ".csv",
    ".tsv",
    ".tab",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".xls",
    ".xlsx",
    ".ods",
}
_NOT_PLAIN_TEXT = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".corpus", ".topics"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def folder(request: Request) -> Batches:
    request.source.format = "one document a file"
    return row_batches(["id", "text", "folder"], _folder_rows(request))


def _folder_rows(request: Request) -> Iterator[list[str]]:
    skipped: list[str] = []
    encodings: Counter[str] = Counter()
    tables = 0
    for name in sorted(_files_under(request.path, "", frozenset())):
        path = request.path / name
        is_table = suffix_of(path) in _TABLES
        tables += is_table
        if is_table or suffix_of(path) in _NOT_PLAIN_TEXT or not path.is_file():
            skipped.append(name)
            continue
        source, blocks = Source(name), []
        try:
            for block in text_blocks(path, source, request.encoding):
                blocks.append(block)
                check_size(path, sum(map(len, blocks)))
        except NotText:
            skipped.append(name)
            continue
        encodings[str(source.encoding)] += 1
        yield [name, "".join(blocks), name.rpartition("/")[0]]
    request.source.encoding = " and ".join(sorted(encodings))
    if skipped:
        examples = ", ".join(printable(name, 60) for name in skipped[:5])
        others = f"{counted(len(skipped), 'file')} other than plain text (such as {examples})"
        if not encodings or tables > encodings.total():
            raise InputError(
                f"{request.path} holds {others}. A folder is read as one document a file: "
                "convert documents to .txt, or name a table's own path."
            )
        request.source.notes.append(f"Skipped {others}")


def _files_under(folder: Path, prefix: str, parents: frozenset[Path]) -> Iterator[str]:
    if folder.resolve() in parents:  # a link that leads back up
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FILES:
            continue
        if entry.is_dir():
            inside = parents | {folder.resolve()}
            yield from _files_under(Path(entry), f"{prefix}{entry.name}/", inside)
        else:
            yield prefix + entry.name
