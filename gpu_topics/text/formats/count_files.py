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
from gpu_topics.messages import counted, printable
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
_PART_LINES = 1 << 16
_LARGEST = 2**31 - 1
_SIZE = re.compile(r"[0-9]{1,15}")
_BANNER = re.compile(
    rf"{MATRIX_MARKET} matrix (coordinate|array) (real|double|(?:unsigned-)?integer|pattern) "
    r"(general|symmetric)"
)

Parts = Iterator[Any]  # sparse documents x words matrices, to be stacked
Entries = Iterator[NDArray[Any]]  # rows of (row from 0, column from 0, count)
Lines = Iterator[tuple[int, str]]  # with their numbers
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
    rows, columns, promised = _sizes(request, head, "documents, words and entries")
    entries = _listed_entries(request, lines, rows, columns, promised, 3)
    return _parts(request, entries, rows, columns, words, folder)


def matrix_market(request: Request, words: int, folder: Path | None) -> Parts:
    request.source.format = "Matrix Market"
    lines = enumerate(request.lines(), 1)
    filled = (numbered for numbered in lines if not numbered[1].isspace())
    number, line = next(filled, (1, ""))
    if not (banner := _BANNER.fullmatch(" ".join(line.lower().split()))):
        raise _bad_line(request, number, line, "%%MatrixMarket matrix coordinate real general")
    layout, kind, symmetric = banner[1], banner[2], banner[3] == "symmetric"
    head = list(islice((n for n in filled if not n[1].lstrip().startswith("%")), 1))
    if layout == "array":
        rows, columns = _sizes(request, head, "rows and columns")
        entries = _dense_entries(request, lines, rows, columns, symmetric)
    else:
        rows, columns, promised = _sizes(request, head, "documents, words and entries")
        fields = 2 if kind == "pattern" else 3
        entries = _listed_entries(request, lines, rows, columns, promised, fields)
    if symmetric:
        if rows != columns:
            raise _bad_line(request, *head[0], "as many rows as columns, as it is symmetric")
        entries = (np.concatenate([e, e[e[:, 0] != e[:, 1]][:, [1, 0, 2]]]) for e in entries)
    # gensim writes this banner and no comment, and pads the sizes with spaces.
    as_gensim = banner.groups() == ("coordinate", "real", "general") and head[0][0] == number + 1
    if as_gensim and columns < words and (rows != words or "  " in head[0][1]):
        entries, columns = _gensim_entries(request, entries, rows, columns, words), words
    return _parts(request, entries, rows, columns, words, folder)


def _sizes(request: Request, head: list[tuple[int, str]], names: str) -> list[int]:
    sizes = " ".join(line for _, line in head).split()
    if len(sizes) != len(names.split()) - 1 or not all(map(_SIZE.fullmatch, sizes)):
        raise _bad_line(
            request, head[0][0] if head else 1, " ".join(sizes), f"the numbers of {names}"
        )
    return list(map(int, sizes))


def _listed_entries(
    request: Request, lines: Lines, rows: int, columns: int, promised: int, fields: int
) -> Entries:
    expected = f"a row from 1 to {rows:,}, a column from 1 to {columns:,} and a whole count"
    bounds = np.array([[1, 1, 0], [rows, columns, _LARGEST]]).clip(max=_LARGEST)[:, :fields]
    found = 0
    while group := list(islice(lines, _PART_LINES)):
        values = _whole_numbers(request, group, bounds, expected)
        found += len(values)
        yield np.pad(values, [(0, 0), (0, 3 - fields)], constant_values=1) - [1, 1, 0]
    if found != promised:
        raise _broken_promise(request, promised, found)


def _dense_entries(
    request: Request, lines: Lines, rows: int, columns: int, symmetric: bool
) -> Entries:
    """One count a line, down each column in turn; from the diagonal down if it is symmetric."""
    promised = rows * (rows + 1) // 2 if symmetric else rows * columns
    found = 0
    starts = arrow.offsets_from(np.arange(rows, 0, -1) if symmetric else [])
    while group := list(islice(lines, _PART_LINES)):
        counts = _whole_numbers(request, group, np.array([[0], [_LARGEST]]), "a whole count")[:, 0]
        places = np.flatnonzero(counts) + found
        found += len(counts)
        if found > promised:
            continue
        if symmetric:
            column = np.searchsorted(starts, places, side="right") - 1
            row = places - starts[column] + column
        else:
            column, row = np.divmod(places, rows)
        yield np.column_stack([row, column, counts[counts != 0]])
    if found != promised:
        raise _broken_promise(request, promised, found)


def _gensim_entries(
    request: Request, entries: Entries, rows: int, columns: int, words: int
) -> Entries:
    """gensim writes document after document, and counts columns only up to the last word used.

    In any other file, fewer columns than words mean that the vocabulary is the wrong one.
    """
    document, last_word, in_order = 0, -1, True
    for part in filter(len, entries):
        in_order &= bool((np.diff(part[:, 0], prepend=document) >= 0).all())
        document, last_word = part[-1, 0], max(last_word, part[:, 1].max())
        yield part
    if not in_order or last_word != columns - 1:
        raise _mismatch(request, f"has {rows:,} rows and {columns:,} columns", words)
    request.source.notes.append(f"No document uses the last {counted(words - columns, 'word')}")


def _parts(
    request: Request, entries: Entries, rows: int, columns: int, words: int, folder: Path | None
) -> Parts:
    from scipy import sparse

    if words not in (rows, columns):
        raise _mismatch(request, f"has {rows:,} rows and {columns:,} columns", words)
    spool = Spool(np.int32, folder)
    for part in entries:
        spool.append(part)
    documents, ids, counts = spool.finish().reshape(-1, 3).T
    if columns != words:
        documents, ids, rows = ids, documents, columns
        request.source.notes.append("The rows match the vocabulary, so each column is a document")
    if rows > len(counts) + _MOST_EMPTY_DOCUMENTS:
        raise InputError(
            f"{request.path} promises {rows:,} documents and holds only {len(counts):,} entries. "
            "Correct its header."
        )
    if any((documents[1:][span] < documents[:-1][span]).any() for span in spans(len(counts))):
        order = np.argsort(documents, kind="stable")
        documents, ids, counts = documents[order], ids[order], counts[order]
    start = 0
    for first in range(0, rows, _PART_DOCUMENTS):
        last = min(first + _PART_DOCUMENTS, rows)
        span = slice(start, start := bisect_left(documents, last, start))
        cells = documents[span] - first, ids[span]
        yield sparse.csr_array((counts[span].astype(np.int64), cells), (last - first, words))


def _whole_numbers(
    request: Request, lines: list[tuple[int, str]], bounds: NDArray[Any], expected: str
) -> NDArray[Any]:
    """A row for each line, within the least and greatest values. A bad line is found by halving."""
    least, greatest = bounds
    try:
        with warnings.catch_warnings(action="ignore"):  # about lines that are all blank
            values = np.loadtxt([line for _, line in lines], comments="%", ndmin=2)
        if not values.size:
            return np.zeros((0, len(least)))
        is_whole = values.shape[1] == len(least) and (values == np.floor(values)).all()
        if is_whole and (values >= least).all() and (values <= greatest).all():
            return values
    except ValueError:
        pass
    if len(lines) == 1:
        raise _bad_line(request, *lines[0], expected)
    halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
    return np.concatenate([_whole_numbers(request, half, bounds, expected) for half in halves])


def _broken_promise(request: Request, promised: int, found: int) -> InputError:
    return InputError(
        f"{request.path} promises {promised:,} entries and holds {found:,}. Copy it again, or "
        "correct its header."
    )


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
