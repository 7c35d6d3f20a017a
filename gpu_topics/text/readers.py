"""Tells a file's format, by its name and its first lines, and hands it to that format's reader."""

import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from gpu_topics.errors import InputError
from gpu_topics.text.columns import name_key
from gpu_topics.text.decoding import NotText, first_bytes, suffix_of
from gpu_topics.text.formats import count_files, json_files, lines, literature
from gpu_topics.text.formats.delimited import delimited_batches
from gpu_topics.text.formats.documents import EXTRACTORS
from gpu_topics.text.formats.folders import document_files, folder
from gpu_topics.text.formats.layout import MAX_TITLE_ROWS
from gpu_topics.text.formats.parquet import parquet
from gpu_topics.text.formats.request import Batches, Request
from gpu_topics.text.formats.workbooks import workbook

ROW_READERS: dict[str, Callable[[Request], Batches]] = {
    "csv": delimited_batches,
    "xlsx": workbook,
    "parquet": parquet,
    "json": partial(json_files.json_rows, may_be_table=True),
    "jsonl": partial(json_files.json_rows, may_be_table=False),
    "lines": lines.plain_lines,
    "mallet": lines.mallet_lines,
    **{kind: partial(literature.export, kind) for kind in literature.FORMATS},
    "folder": folder,
    "files": document_files,
}
COUNT_READERS = {
    "lda-c": count_files.lda_c,
    "uci": count_files.uci,
    "mm": count_files.matrix_market,
}
TOKENS = "tokens"

_JSON = ("json", "jsonl", TOKENS)
_BY_SUFFIX = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".ldac", ".lda-c", ".blei"], "lda-c"),
    **dict.fromkeys([".mm", ".mtx"], "mm"),
    ".json": "json",
    ".uci": "uci",
}
_TOLD_BY_CONTENT = (".txt", ".text", ".dat", "")
_BY_MAGIC = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet"}
_JSON_START = re.compile(
    r'\s*(?:\[\s*){0,2}\{\s*"(?:[^"\\]|\\.)*"\s*:|(?:\s*\[){1,2}\s*"(?:[^"\\]|\\.)*"\s*[,\]]'
)
_UCI_START = re.compile(r"(?:\s*\d+\s*\n){3}\s*\d+[ \t]+\d+[ \t]+\d+\s")
_STANDARD_INPUT = "standard input"


@contextmanager
def as_file(path: Path, folder: Path | None) -> Iterator[tuple[Path, str]]:
    """A path that can be read more than once, and its name. A pipe is copied to a private file."""
    if str(path) != "-" and not path.is_fifo():
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        yield path, path.resolve().name if path.is_dir() else path.name
        return
    name = _STANDARD_INPUT if str(path) == "-" else path.name
    if name == _STANDARD_INPUT and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Nothing is piped to standard input. Pipe the documents, or name a file.")
    with tempfile.TemporaryDirectory(prefix=".gpu-topics-", dir=folder) as private:
        copy = Path(private) / path.name
        with open(copy, "wb") as file:
            if name == _STANDARD_INPUT:
                shutil.copyfileobj(sys.stdin.buffer, file)
            else:
                with open(path, "rb") as pipe:
                    shutil.copyfileobj(pipe, file)
        try:
            yield copy, name
        except InputError as error:
            raise InputError(str(error).replace(str(copy), name)) from error


def format_of(request: Request, given: str | None) -> str:
    """A key of `ROW_READERS` or `COUNT_READERS`, or `TOKENS`."""
    formats = [
        name for name in (*ROW_READERS, TOKENS, *COUNT_READERS) if name not in ("folder", "files")
    ]
    if request.path.is_dir():
        found = "files" if given == "files" else "folder"
    elif given is None:
        found = _detected(request)
    else:
        found = str(given).lower()
        found = _BY_SUFFIX.get(f".{found}", found)
    if found not in formats and not request.path.is_dir():
        problem = (
            f"{given!r} is not a format" if given else f"Cannot tell how to read {request.path}"
        )
        raise InputError(
            f"{problem}. Save it as .csv, .xlsx or .txt, or name its format with --format "
            f"(format= in Python): {', '.join(formats)}."
        )
    if found in ("json", "jsonl") and json_files.holds_token_lists(request):
        found = TOKENS
    tables = ("csv", "xlsx", "json", "jsonl")
    for option, takers in {
        "sheet": ["xlsx"],
        "vocabulary": COUNT_READERS,
        "records": _JSON,
        "header-row": tables,
        "no-header": tables,
    }.items():
        if getattr(request, option.replace("-", "_")) not in (None, False) and found not in takers:
            raise InputError(
                f"{request.path} is read as {found}, which takes no --{option}. "
                "Leave that out, or name another --format."
            )
    return found


def _detected(request: Request) -> str:
    suffix = suffix_of(request.path)
    named = _BY_SUFFIX.get(suffix)
    if suffix in EXTRACTORS:
        raise InputError(
            f"{request.path} is a single document. Name the folder that holds the documents, or "
            "a table such as a .csv file with one in each row."
        )
    if named is None and suffix not in _TOLD_BY_CONTENT:
        with suppress(NotText):
            return _export(request, request.head()) or "unknown"
        return "unknown"
    if named not in (None, "csv"):
        return named
    if by_magic := _BY_MAGIC.get(first_bytes(request.path, 4)):
        return by_magic
    head = request.head()
    if not head:
        return "lines"
    wanted = set(request.text_names)
    is_json = _JSON_START.match("".join(head[:4]))
    if request.records is not None or is_json and not named:
        return "json"
    if request.header_row is not None or request.no_header:
        return "csv"
    if export := _export(request, head):
        return export
    if _has_header(head, wanted):
        return "csv"  # spreadsheets save tables as .txt too
    if request.texts in ([], ["text"]) and lines.looks_like_mallet(head):
        return "mallet"
    return "csv" if named or request.texts not in ([], ["text"]) else _by_first_lines(head)


def _export(request: Request, head: list[str]) -> str | None:
    kind = literature.export_kind(head) or literature.SUFFIXES.get(suffix_of(request.path))
    if kind is not None and kind not in literature.FORMATS:
        raise literature.refusal(request, kind)
    return kind


def _has_header(head: list[str], wanted: set[str]) -> bool:
    def is_header(cells: list[str], most_words: int) -> bool:
        names = {name_key(cell).strip('"') for cell in cells}
        short = max(len(cell.split()) for cell in cells) <= most_words
        return len(cells) > 1 and short and bool(names & wanted)

    # Prose has commas too, so with those only short names on the first line pass for a header.
    first = re.split("[,;|]", head[0])
    tabbed = (line.split("\t") for line in head[:MAX_TITLE_ROWS])
    return is_header(first, 2) or any(is_header(cells, 4) for cells in tabbed)


def _by_first_lines(head: list[str]) -> str:
    start = "".join(line.rstrip() + "\n" for line in head[:4])
    if start.lower().startswith(count_files.MATRIX_MARKET):
        return "mm"
    if _UCI_START.match(start):
        return "uci"
    counts = [line for line in head if count_files.LDA_C_LINE.fullmatch(line)]
    if 2 * len(counts) > len(head) and any(":" in line for line in counts):
        return "lda-c"
    # Titles above a table, and a header that lacks its rows' last tab, are in the minority.
    tabs = Counter(line.count("\t") for line in head if "\t" in line.strip())
    return "csv" if max(tabs.values(), default=0) > max(len(head) / 2, 2) else "lines"
