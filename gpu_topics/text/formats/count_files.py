"""Bags of words: LDA-C, UCI and Matrix Market, each with a vocabulary in a second file."""

import os
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.storage import arrow
from gpu_topics.storage.scratch import Spool
from gpu_topics.text.batches import grouped
from gpu_topics.text.counting import spans
from gpu_topics.text.decoding import text_lines
from gpu_topics.text.formats.request import Request
from gpu_topics.text.receipt import Source

LDA_C_LINE = re.compile(r"\s*[0-9]{1,9}(?:\s+[0-9]{1,9}:[0-9]{1,9}(?:\.0*)?)*+\s*")
MATRIX_MARKET = "%%matrixmarket"
_MOST_EMPTY_DOCUMENTS = 10_000_000
_PART_DOCUMENTS = 1 << 12

Parts = Iterator[Any]  # sparse documents x words matrices, to be stacked
_GENSIM_LINE = re.compile(r"([0-9]{1,9})\t(.+)\t[0-9]+")


def lda_c(request: Request, words: int, folder: Path | None) -> Parts:
    """Each line is the number of distinct words, then `word:count` pairs, with words from 0."""
    from scipy import sparse

    request.source.format = "LDA-C"
    lines = ((n, line) for n, line in enumerate(request.lines(), 1) if not line.isspace())
    for group in grouped(lines, lambda numbered: len(numbered[1])):
        rows = []
        for number, line in group:
            well_formed = LDA_C_LINE.fullmatch(line)
            row = np.array(line.replace(":", " ").split() if well_formed else [-1], np.float64)
            if len(row) != 2 * row[0] + 1:
                raise _bad_line(request, number, line, "a number N and then N pairs word:count")
            if row[1::2].max(initial=0) >= words:
                raise _mismatch(request, f"uses word {int(row[1::2].max()):,} (from 0)", words)
            rows.append(row[1:])
        pairs = np.concatenate(rows).astype(np.int64)
        starts = arrow.offsets_from([len(row) // 2 for row in rows])
        yield sparse.csr_array((pairs[1::2], pairs[::2], starts), (len(rows), words))


def uci(request: Request, words: int, folder: Path | None) -> Parts:
    """Three lines of sizes, then `document word count`, both numbered from 1."""
    request.source.format = "UCI bag of words"
    lines = enumerate(request.lines(), 1)
    head = list(islice((numbered for numbered in lines if not numbered[1].isspace()), 3))
    return _coordinates(request, _sizes(request, head), lines, words, folder, 3)


def matrix_market(request: Request, words: int, folder: Path | None) -> Parts:
    request.source.format = "Matrix Market"
    lines = enumerate(request.lines(), 1)
    filled = (numbered for numbered in lines if not numbered[1].isspace())
    number, banner = next(filled, (1, ""))
    match banner.lower().split():
        case [first, "matrix", "coordinate", "real" | "integer" | "pattern" as kind, "general"] if (
            first == MATRIX_MARKET
        ):
            head = list(islice((n for n in filled if not n[1].startswith("%")), 1))
            fields = 2 if kind == "pattern" else 3
            return _coordinates(request, _sizes(request, head), lines, words, folder, fields)
    raise _bad_line(request, number, banner, "%%MatrixMarket matrix coordinate real general")


def _sizes(request: Request, head: list[tuple[int, str]]) -> list[int]:
    text = " ".join(line.strip() for _, line in head)
    if not re.fullmatch(r"[0-9]{1,15}(?:\s+[0-9]{1,15}){2}", text):
        expected = "the numbers of documents, words and entries"
        raise _bad_line(request, head[0][0] if head else 1, text, expected)
    return list(map(int, text.split()))


def _coordinates(
    request: Request,
    sizes: list[int],
    lines: Iterator[tuple[int, str]],
    words: int,
    folder: Path | None,
    fields: int,
) -> Parts:
    from scipy import sparse

    rows, columns, promised = sizes
    if words not in (rows, columns):
        raise _mismatch(request, f"has {rows:,} rows and {columns:,} columns", words)
    spool = Spool(np.int32, folder)
    while group := list(islice(lines, 1 << 16)):
        spool.append(_entries(request, group, rows, columns, fields))
    documents, ids, counts = spool.finish().reshape(-1, 3).T
    if columns != words:
        documents, ids, rows = ids, documents, columns
        request.source.notes.append("The rows match the vocabulary, so each column is a document")
    if len(counts) != promised or rows > promised + _MOST_EMPTY_DOCUMENTS:
        raise InputError(
            f"{request.path} promises {promised:,} entries in {rows:,} documents and holds "
            f"{len(counts):,} entries. Copy it again, or correct its header."
        )
    if any((documents[1:][span] < documents[:-1][span]).any() for span in spans(promised)):
        order = np.argsort(documents, kind="stable")
        documents, ids, counts = documents[order], ids[order], counts[order]
    start = 0
    for first in range(0, rows, _PART_DOCUMENTS):
        last = min(first + _PART_DOCUMENTS, rows)
        part = slice(start, start := bisect_left(documents, last, start))
        cells = documents[part] - first, ids[part]
        yield sparse.csr_array((counts[part].astype(np.int64), cells), (last - first, words))


def _entries(
    request: Request, lines: list[tuple[int, str]], rows: int, columns: int, fields: int
) -> NDArray[Any]:
    """Rows of (row from 0, column from 0, count). A bad line is found by halving."""
    limits = np.minimum([rows, columns, 2**31 - 1], 2**31 - 1)[:fields]
    try:
        with warnings.catch_warnings(action="ignore"):  # about lines that are all blank
            values = np.loadtxt([line for _, line in lines], comments="%", ndmin=2)
        if not values.size:
            return np.zeros((0, 3))
        if values.shape[1] == fields and (values == np.floor(values)).all():
            least = [1, 1, 0][:fields]
            if (values >= least).all() and (values <= limits).all():
                return np.pad(values, [(0, 0), (0, 3 - fields)], constant_values=1) - [1, 1, 0]
    except ValueError:
        pass
    if len(lines) == 1:
        expected = f"a row from 1 to {rows:,}, a column from 1 to {columns:,} and a whole count"
        raise _bad_line(request, *lines[0], expected)
    halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
    return np.concatenate([_entries(request, half, rows, columns, fields) for half in halves])


def _bad_line(request: Request, number: int, line: str, expected: str) -> InputError:
    return InputError(
        f'{request.path}, line {number}: expected {expected}, not "{printable(line.strip(), 60)}". '
        f"Correct it, or name another --format if this is not {request.source.format}."
    )


def _mismatch(request: Request, fact: str, words: int) -> InputError:
    return InputError(
        f"{request.path} {fact}, but the vocabulary has {words:,} words. Name the right file, "
        "with one word a line and no header, with --vocabulary (vocabulary= in Python)."
    )


def column_words(request: Request, known: Sequence[str]) -> list[str]:
    """From the file given, or one beside the counts, or else the `known` ones of a model."""
    path = _beside(request.path) if request.vocabulary is None else request.vocabulary
    if path is None and known:
        request.source.notes.append("The words are numbered as in the model's own counts")
        return list(known)
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"{request.path} holds word numbers. Name the file that lists the words with "
            "--vocabulary (vocabulary= in Python)."
        )
    path = Path(path).expanduser()
    request.source.notes.append(f"The words are those in {path.name}")
    words = [line.strip() for line in text_lines(path, Source(path.name), request.encoding)]
    while words and not words[-1]:
        words.pop()
    words = _gensim_words(path, words) or words
    if "" in words or not words:
        raise InputError(
            f"{path}, line {[*words, ''].index('') + 1}: there is no word. The lines number the "
            "words, so fill it in, or remove it if it is not counted."
        )
    if len(set(words)) < len(words):
        repeated = printable(Counter(words).most_common(1)[0][0])
        raise InputError(f'{path} lists "{repeated}" twice. Give each line a word of its own.')
    return words


def _beside(path: Path) -> Path | None:
    name = path.name.removesuffix(".gz")
    stem = Path(name).stem.removeprefix("docword.")
    usual = (f"vocab.{stem}.txt", f"{name}.vocab", f"{stem}.vocab", f"{stem}_wordids.txt")
    paths = (path.with_name(n + end) for n in (*usual, "vocab.txt") for end in ("", ".gz"))
    return next(filter(os.path.isfile, paths), None)


def _gensim_words(path: Path, lines: list[str]) -> list[str] | None:
    """gensim writes the number of documents, then each word between its id and its count."""
    entries = [_GENSIM_LINE.fullmatch(line) for line in lines[1:] if line]
    if not entries or not all(entries):
        return None
    words = {int(e[1]): e[2] for e in [_GENSIM_LINE.fullmatch(lines[0]), *entries] if e}
    if set(words) != set(range(len(words))):
        raise InputError(f"The ids in {path} have gaps. Save the dictionary that made the counts.")
    return [words[word] for word in range(len(words))]
