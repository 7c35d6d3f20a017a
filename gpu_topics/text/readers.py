"""One small streaming function for each file format. To add a format, add it to `_READERS`."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.text.batches import MAX_COLUMNS, batch_of, grouped, listed, row_batches
from gpu_topics.text.columns import TEXT_NAMES, name_key
from gpu_topics.text.decoding import NotText, check_size, text_blocks, text_lines
from gpu_topics.text.delimited import delimited_batches
from gpu_topics.text.receipt import Source, counted, printable

Batches = Iterator[pa.RecordBatch]

_NOT_PLAIN_TEXT = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".parquet"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
# Numbers stay as they were written: 1.10 is not 1.1.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)


@dataclass(frozen=True)
class Request:
    path: Path
    source: Source
    text: str | None = None
    encoding: str | None = None

    def lines(self) -> Iterator[str]:
        return text_lines(self.path, self.source, self.encoding)


def read_batches(request: Request) -> Batches:
    """The rows of a file or folder, in order, with every cell as text."""
    path = request.path
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return _folder(request)
    if _suffix(path) not in _READERS:
        raise InputError(
            f"Cannot tell how to read {path}. Save it as, or rename it to, one of: "
            f"{', '.join(filter(None, _READERS))} (each also with .gz)."
        )
    return _READERS[_suffix(path)](request)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _delimited(request: Request) -> Batches:
    return delimited_batches(request.path, request.lines(), request.source, request.text)


def _plain_lines(request: Request) -> Batches:
    lines = request.lines()
    first = list(islice(lines, 1))
    lines = chain(first, lines)
    # Spreadsheets save tab-separated tables as .txt too.
    cells = [name_key(cell) for line in first for cell in line.split("\t")]
    if request.text not in (None, "text") or (len(cells) > 1 and set(cells) & set(TEXT_NAMES)):
        return delimited_batches(request.path, lines, request.source, request.text)
    request.source.format = "one document a line"
    return row_batches(["text"], _line_rows(lines))


def _line_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    """Blank lines are empty documents, so that rows match lines, except at the end of the file."""
    blanks = 0
    for line in lines:
        if line.isspace():
            blanks += 1
            continue
        yield from repeat([""], blanks)
        blanks = 0
        yield [line.rstrip("\r\n")]


def _json_lines(request: Request) -> Batches:
    request.source.format = "JSON Lines"
    lines = ((n, line) for n, line in enumerate(request.lines(), 1) if not line.isspace())
    names: dict[str, None] = {}
    for group in grouped(lines, lambda numbered: len(numbered[1])):
        records = [_json_record(request.path, number, line) for number, line in group]
        names.update(dict.fromkeys(chain.from_iterable(records)))
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"{request.path} has more than {MAX_COLUMNS:,} different keys. "
                "Keep only those you need."
            )
        columns = list(names) or ["text"]
        yield batch_of(columns, ([record.get(n, "") for record in records] for n in columns))


def _json_record(path: Path, number: int, line: str) -> dict[str, str]:
    try:
        record = _JSON.decode(line.removeprefix("\ufeff"))
        if isinstance(record, str) and line.lstrip().startswith('"'):
            return {"text": record}
        if not isinstance(record, dict):
            raise ValueError("this is not an object")
        if nested := [name for name, value in record.items() if type(value) is not str]:
            exact = json.loads(line.removeprefix("\ufeff"), strict=False)
            record.update({name: _json_text(exact[name]) for name in nested})
        return record
    except (ValueError, RecursionError) as error:
        problem = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
        raise InputError(
            f"{path}, line {number}: {problem}. JSON Lines has one whole object on each line, "
            'such as {"id": "a", "text": "..."}.'
        ) from error


def _json_text(value: Any) -> str:
    return "" if value in (None, []) else listed(value) or json.dumps(value, ensure_ascii=False)


def _folder(request: Request) -> Batches:
    request.source.format = "one document a file"
    return row_batches(["id", "text", "folder"], _folder_rows(request))


def _folder_rows(request: Request) -> Iterator[list[str]]:
    skipped: list[str] = []
    encodings: Counter[str] = Counter()
    tables = 0
    for name in sorted(_files_under(request.path, "", frozenset())):
        path = request.path / name
        is_table = _READERS.get(_suffix(path), _plain_lines) is not _plain_lines
        tables += is_table
        if is_table or _suffix(path) in _NOT_PLAIN_TEXT or not path.is_file():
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


_READERS: dict[str, Callable[[Request], Batches]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json_lines,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".tab": _delimited,
    ".txt": _plain_lines,
    ".text": _plain_lines,
    "": _plain_lines,
}
