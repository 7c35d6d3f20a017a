"""A folder, with one document in each file, or with the files of one literature search."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.text.batches import Record, record_batches
from gpu_topics.text.decoding import NotText, suffix_of
from gpu_topics.text.formats import literature
from gpu_topics.text.formats.documents import EXTRACTORS, Extracted
from gpu_topics.text.formats.request import HEAD_LINES, Batches, Request
from gpu_topics.text.receipt import Source

_TABLES = {
    *(".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".xls", ".xlsx", ".ods"),
}
_UNREAD = {".doc", ".odt", ".rtf", ".ppt", ".pptx", ".mht", ".mhtml", ".corpus", ".topics"}
_PARTS_OF_PAGES = {".css", ".js", ".svg"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_HIDDEN = (".", "~$")  # Word keeps the second kind beside a document that is open
_SAMPLE_FILES = 20


def folder(request: Request) -> Batches:
    files = _files(request)
    candidates = [file for file in files if suffix_of(file.path) not in _TABLES]
    sample = candidates[:: len(candidates) // _SAMPLE_FILES + 1]
    # Databases export a few hundred records at a time, so one search often fills several files.
    if sample and 2 * sum(bool(_export_kind(file)) for file in sample) >= len(sample):
        return _exports(request, files)
    return record_batches(_documents(request, files, skip_exports=True), request.path)


def document_files(request: Request) -> Batches:
    return record_batches(_documents(request, _files(request), skip_exports=False), request.path)


def _files(request: Request) -> list[Request]:
    names = sorted(_files_under(request.path, "", frozenset()))
    return [replace(request, path=request.path / name, source=Source(name)) for name in names]


def _export_kind(file: Request) -> str | None:
    if suffix_of(file.path) in {*EXTRACTORS, *_UNREAD} or not file.path.is_file():
        return None
    try:
        return literature.export_kind(file.head())
    except NotText:
        return None


def _exports(request: Request, files: list[Request]) -> Batches:
    kinds = list(map(_export_kind, files))
    if others := [file.source.name for file, kind in zip(files, kinds, strict=True) if not kind]:
        request.source.notes.append(f"Skipped {_listed(others, 'other than literature exports')}")
    return literature.exports(request, [(k, f) for k, f in zip(kinds, files, strict=True) if k])


def _documents(request: Request, files: list[Request], skip_exports: bool) -> Iterator[Record]:
    request.source.format = "one document a file"
    encodings = set()
    skipped, converted = [], []
    problems = defaultdict(list)
    tables = read = with_text = 0
    names = {file.source.name for file in files}
    for file in files:
        name, suffix = file.source.name, suffix_of(file.path)
        if suffix in EXTRACTORS and names & {f"{name}.txt", f"{name.rpartition('.')[0]}.txt"}:
            converted.append(name)
            continue
        found = _extracted(file)
        if found is None or skip_exports and _is_export(found.text, suffix):
            tables += suffix in _TABLES
            skipped.append(name)
            continue
        encodings.add(file.source.encoding)
        read += 1
        with_text += bool(found.text)
        row = {"id": name, "text": found.text, "folder": name.rpartition("/")[0]}
        if found.problem:
            problems[found.problem].append(name)
            row["problem"] = found.problem
        yield row
    request.source.encoding = " and ".join(sorted(filter(None, encodings))) or None
    notes = [f"Text is missing from {_listed(n, f'({cause})')}" for cause, n in problems.items()]
    if notes and not with_text:
        raise InputError(
            f"{request.path} gives no text. {'. '.join(notes)}. Run text recognition (OCR) on "
            "scans, and save the others anew."
        )
    if skipped:
        others = _listed(skipped, "other than plain text, PDF, .docx or HTML documents")
        if not read or tables > read:
            raise InputError(
                f"{request.path} holds {others}. A folder is read as one document a file: "
                "convert documents to .txt, or name a table's own path."
            )
        notes.append(f"Skipped {others}")
    if converted:
        notes.append(f"Skipped {_listed(converted, 'whose text is in a .txt file of that name')}")
    request.source.notes += notes


def _extracted(file: Request) -> Extracted | None:
    """Nothing, if the file is not a document."""
    suffix = suffix_of(file.path)
    if suffix in _TABLES | _UNREAD | _PARTS_OF_PAGES or not file.path.is_file():
        return None
    try:
        return EXTRACTORS[suffix](file) if suffix in EXTRACTORS else Extracted(file.whole_text())
    except NotText:
        return Extracted("", "damaged") if suffix in EXTRACTORS else None


def _is_export(text: str, suffix: str) -> bool:
    head = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    return suffix in literature.SUFFIXES or literature.is_readable_export(head)


def _listed(names: list[str], which: str) -> str:
    examples = ", ".join(printable(name, 80) for name in names[:10])
    return f"{counted(len(names), 'file')} {which}: {examples}{', ...' * (len(names) > 10)}"


def _files_under(folder: Path, prefix: str, parents: frozenset[Path]) -> Iterator[str]:
    if folder.resolve() in parents:  # a link that leads back up
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    # A browser saves a page's scripts, pictures and advertisements in a folder named after it.
    pages = (Path(entry.name) for entry in entries if entry.name.endswith((".html", ".htm")))
    ignored = _SYSTEM_FILES | {f"{page.stem.lower()}_files" for page in pages}
    for entry in entries:
        if entry.name.startswith(_HIDDEN) or entry.name.lower() in ignored:
            continue
        if entry.is_dir():
            inside = parents | {folder.resolve()}
            yield from _files_under(Path(entry), f"{prefix}{entry.name}/", inside)
        else:
            yield prefix + entry.name
