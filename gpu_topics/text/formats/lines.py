"""One document a line: bare, or after MALLET's name and label."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, repeat

from gpu_topics.errors import InputError
from gpu_topics.text.batches import row_batches
from gpu_topics.text.formats.request import Batches, Request

# MALLET itself parts the fields at spaces, tabs or commas. Tabs come first: names may hold spaces.
_TABBED = re.compile(r"([^\t]*)\t([^\t]*)(?:\t(.*))?", re.DOTALL)
_SPACED = re.compile(r"\s*([^\s,]+)[\s,]+([^\s,]+)[\s,]*(.*)", re.DOTALL)


def plain_lines(request: Request) -> Batches:
    request.source.format = "one document a line"
    return row_batches(["text"], _plain_rows(request.lines()))


def _plain_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    """Blank lines are empty documents, so that rows match lines, except at the end of the file."""
    blanks = 0
    for line in lines:
        if line.isspace():
            blanks += 1
            continue
        yield from repeat([""], blanks)
        blanks = 0
        yield [line.rstrip("\r\n")]


def mallet_lines(request: Request) -> Batches:
    request.source.format = "MALLET's name, label and text"
    request.source.id_column = "id"
    return row_batches(["id", "label", "text"], _mallet_rows(request))


def looks_like_mallet(lines: Sequence[str]) -> bool:
    """Three tab-separated fields, and a first row that is like the others: no header."""
    rows = [cells for line in lines if len(cells := line.split("\t", 2)) == 3 and cells[2].strip()]
    if 2 * len(rows) <= len(lines):
        return False
    (name, label, text), *others = rows
    like_the_rest = any(map(str.isdigit, name)) or any(row[1] == label for row in others)
    return like_the_rest and len(text.split()) > 1 and "\t" not in text.strip()


def _mallet_rows(request: Request) -> Iterator[list[str]]:
    tabs = [line.count("\t") > 1 for line in islice(request.lines(), 200) if not line.isspace()]
    pattern = _TABBED if 2 * sum(tabs) > len(tabs) else _SPACED
    for number, line in enumerate(request.lines(), 1):
        if line.isspace():
            continue
        if not (fields := pattern.fullmatch(line.rstrip("\r\n"))):
            raise InputError(
                f"{request.path}, line {number}: expected a name, a label and the text, as MALLET "
                "has them. Put each document on one line, and nothing else, or name another "
                "--format."
            )
        yield list(fields.groups(""))
