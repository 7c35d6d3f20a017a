"""Tells a table's header and documents from the titles, group names and units around them.

One idea does the work: a row is compared with the rows below it. Over a column of numbers, dates or
codes, a document has another such value and a header has a word.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.text.batches import MAX_COLUMNS, distinct_names
from gpu_topics.text.columns import ID_NAMES, TEXT_NAMES, is_missing, name_key, prose_length, quoted
from gpu_topics.text.formats.request import Request

MAX_TITLE_ROWS = 30
SAMPLE_ROWS = 200
MAX_FOOTER_ROWS = 12
_COMPARED_ROWS, _COMPARED_CELLS = 60, 100_000
_TOO_FEW_ROWS = 3  # so few documents do not show what is usual in a column
_DOUBTFUL, _SURE = 2, 3  # how many signs make a row a row of names
COMMON_NAMES = {
    *(*TEXT_NAMES, *ID_NAMES, "answer", "answers", "author", "category", "comments", "date"),
    *("description", "feedback", "label", "name", "notes", "rating", "response", "responses"),
    *("reviews", "score", "title", "url", "year"),
}
_SURVEY_MARK = re.compile(r'\{"ImportId":|Open-Ended Response$')  # Qualtrics, SurveyMonkey
_NUMBER = re.compile(r"[-+$€£(]?\.?\d[\d\s.,:/+%)eETZ-]*(?:[AP]M|UTC)?|\d\d?[ -]\w{3}[ -]\d+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_CODE = re.compile(r"(?=.*\d)[!-~]+")
_SENTENCE = re.compile(r"[.!。]$|[\u3040-\u9fff]{10}")  # Chinese and Japanese have no spaces
# A name is seldom a sentence, unless it is an instruction.
_SHORT_ANSWER = re.compile(r"(?i)(?!please|explain|describe)\w\S{2,}(?: \S+){0,2}[.!]")
_NO_ANSWER = ("", "-", "?", ".", "none", "unknown")


class Record(NamedTuple):
    row: int  # from 1, as a spreadsheet shows it
    line: int
    cells: list[str]
    misquoted: bool = False

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def width(self) -> int:
        """The number of cells, without empty ones at the end."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)

    @property
    def is_keyed(self) -> bool:
        """Whether it is a remark, such as "Exported:" beside a date, or "# version 2"."""
        has_key = self.cell(0).endswith(":") and not self.cell(1).endswith((":", "?"))
        return has_key or self.cell(0).startswith("# ")

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def shown(self) -> str:
        return '"' + printable(", ".join(filter(None, map(str.strip, self.cells))), 80) + '"'


def kind_of(cell: str) -> str:
    """One of "number" (dates too), "code" (such as an id or a link), "words" and ""."""
    if cell.lower() in _NO_ANSWER or is_missing(cell):
        return ""
    if len(cell) > 200:
        return "words"
    return "number" if _NUMBER.fullmatch(cell) else "code" if _CODE.fullmatch(cell) else "words"


class Body:
    """What a table's documents look like, judged from rows that are well clear of both its ends."""

    def __init__(self, below: Sequence[Record]) -> None:
        rows = below[min(max(len(below) - 2, 0) // 2, MAX_TITLE_ROWS) :]
        rows = rows[: len(rows) - min(len(rows) // 3, MAX_FOOTER_ROWS)][:_COMPARED_ROWS]
        width = min(max((len(row.cells) for row in rows), default=1), MAX_COLUMNS)
        rows = rows[: _COMPARED_CELLS // width]
        self.below = below
        self.has_gaps = any(b.row > a.row + 1 for a, b in pairwise(rows))
        self.columns = [[row.cell(column) for row in rows] for column in range(width)]
        kinds = [list(filter(None, map(kind_of, cells))) for cells in self.columns]
        least = 1 if len(rows) == 1 else 2
        self.figures = [c for c, k in enumerate(kinds) if len(k) >= least and "words" not in k]

    @cached_property
    def text(self) -> int:
        """The column with the most prose."""
        sizes = [sum(map(prose_length, set(cells))) for cells in self.columns]
        return sizes.index(max(sizes))

    def matches(self, record: Record) -> list[int]:
        """The columns of figures in which this row has one too."""

        def is_alike(column: int) -> bool:
            cell = record.cell(column)
            if kind_of(cell) == "code":  # as a column's name, "Q1" is a code as well
                return any(
                    shape_of(cell) == shape_of(other)
                    or (cell[:3] == other[:3] and not other.isdigit())
                    or min(len(cell), len(other)) > 15
                    for other in self.columns[column]
                )
            if record.row == 1 and _YEAR.fullmatch(cell):  # it may name a column of amounts
                return any(len(other) >= 4 for other in self.columns[column])
            return kind_of(cell) == "number"

        return list(filter(is_alike, self.figures))

    def labels(self, record: Record) -> set[str]:
        """The names that this row has in columns of figures."""
        cells = {column: record.cell(column) for column in self.figures}
        return {
            cell
            for column, cell in cells.items()
            if kind_of(cell) not in ("", "number", *map(kind_of, self.columns[column]))
        }

    def recurs(self, record: Record, column: int) -> bool:
        cell = record.cell(column)
        return bool(cell) and any(
            row.cell(column) == cell and row.cells != record.cells for row in self.below
        )

    def has_category(self, record: Record) -> bool:
        """Whether this row shares a value such as a party or a region with other rows."""
        return any(
            column != self.text and column not in self.figures and self.recurs(record, column)
            for column in range(len(record.cells))
        )

    def has_document(self, record: Record) -> bool:
        """Whether this row's text could be one of the texts."""
        cell = record.cell(self.text)
        texts = list(filter(None, self.columns[self.text])) or [""]
        usual = median(map(len, texts))
        is_long = 3 * len(cell) >= usual or len(cell.split()) >= 8
        is_question = cell.endswith(("?", ":")) and not any(t.endswith(cell[-1]) for t in texts)
        return bool(prose_length(cell)) and is_long and not is_question

    def fits(self, record: Record) -> bool:
        """Whether this row is plainly a document."""
        matches = self.matches(record)
        if self.labels(record) or (self.figures and not matches):
            return False
        signs = 0 in matches, len(matches) > 1, self.has_document(record), self.has_category(record)
        return any(signs)

    def common_names(self, record: Record) -> int:
        keys = enumerate(map(name_key, record.cells))
        return sum(key in COMMON_NAMES and not self.recurs(record, c) for c, key in keys)


def shape_of(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: Record | None
    first_row: int  # documents start here
    width: int  # a whole row has at least this many cells
    body: Body
    notes: list[str]


def first_full_row(records: Sequence[Record], request: Request) -> Record:
    """The likely header, going by width and names alone. `records` holds no empty rows."""
    if request.header_row is not None or request.no_header:
        return next((r for r in records if r.row >= (request.header_row or 1)), records[-1])
    widths = Counter(len(record.cells) for record in records)
    width = max(widths, key=lambda width: (widths[width], width))
    width = min(width, max(record.width for record in records))
    filled = sorted(record.filled for record in records)[len(records) // 2]

    def is_full(record: Record) -> bool:
        cells = record.filled + (record is records[0] and _has_unnamed_index(records, request))
        return cells > filled / 2 or cells == filled

    top = records[:MAX_TITLE_ROWS]
    header = next((r for r in top if is_full(r) and len(r.cells) >= width), top[0])
    if names_text(header, request):
        return header
    naming = [record for record in top if names_text(record, request)]
    # A word like "comment" can also be a value, so it alone does not move the header down.
    sure = (r for r in naming if request.texts or (r.row < header.row and r.filled > 1))
    return next(sure, header)


def _has_unnamed_index(records: Sequence[Record], request: Request) -> bool:
    """pandas and R give the column of row numbers no name. A title may be indented like that."""
    if len(records) < 2 or records[0].row > 1 or records[0].cell(0):
        return False
    return names_text(records[0], request) or kind_of(records[1].cell(0)) in ("number", "code")


def names_text(record: Record, request: Request) -> bool:
    wanted = request.text_names
    return any(len(cell) < 2000 and name_key(cell) in wanted for cell in record.cells)


def find_layout(records: Sequence[Record], request: Request, place: str) -> Layout:
    """From a table's first rows that are not empty. `place` names the table in messages."""
    header = first_full_row(records, request)
    if request.header_row not in (None, header.row):
        raise InputError(f"{place}: row {request.header_row} is empty. Name another --header-row.")
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(
            f"{place} has more than {MAX_COLUMNS:,} columns. Keep only those you need."
        )
    first = records.index(header)
    last = first if request.no_header else _last_row_of_names(records, first, request, place)
    body = Body(records[last + 1 :])
    if request.no_header or (last == first and _is_document(records, first, body, request, place)):
        widths = Counter(len(record.cells) for record in records)
        width = max(len(header.cells), widths.most_common(1)[0][0])
        notes = [] if request.no_header else ["The first row is a document; see --header-row"]
        whole = min(width, max(record.width for record in records))
        return Layout(distinct_names([""] * width), None, header.row, whole, body, notes)

    block = _header_rows(records, last)
    if request.header_row is None:
        header = _best_names([r for r in block if r.row >= header.row], body, request)
    notes = []
    if records[0] != header:
        notes.append(f"The header is in row {header.row}; skipped above it: {records[0].shown()}")
    if skipped := [record for record in records[: last + 1] if record.row > header.row]:
        rows = counted(len(skipped), "more row")
        notes.append(f"The header has {rows} below the names: {skipped[0].shown()}")
    names = _names(header, [r for r in block if r.filled > 1 or r.row >= header.row])
    return Layout(names, header, records[last].row + 1, header.width, body, notes)


def _last_row_of_names(records: Sequence[Record], first: int, request: Request, place: str) -> int:
    """Where the header ends: the first full row may be a title, or the first of several."""
    top = records[first]
    marked = [i for i in range(first + 1, len(records)) if _is_survey_mark(records[i])]
    if len(marked) == 1 and marked[0] < first + 4:
        return marked[0]
    # Once the header is settled, only the two rows right below it can still belong to it.
    widest = max(record.filled for record in records[first:][:4])
    settled = request.header_row is not None or (names_text(top, request) and top.filled >= widest)
    if settled and (widest == 1 or len(records) - first <= 1 + _TOO_FEW_ROWS):
        return first
    last, doubtful = first, None
    for index in range(first + 1, min(first + (3 if settled else MAX_TITLE_ROWS), len(records))):
        record, above, body = records[index], records[index - 1], Body(records[index + 1 :])
        if record.cells == top.cells:
            break
        signs = _signs_of_names(record, above, records[last], body)
        is_next = index == last + 1 and record.row == above.row + 1
        if is_next or (not settled and record.filled >= top.filled):
            if signs >= _SURE:
                last, doubtful = index, None
                continue
            if signs >= _DOUBTFUL:
                doubtful = record
        if not record.is_keyed and body.fits(record):
            break
    if doubtful is not None and request.header_row is None:
        header = records[last]
        raise InputError(
            f"{place}: cannot tell whether row {doubtful.row}, {doubtful.shown()}, is a document "
            f"or holds column names. If it is a document under the names {header.shown()}, give "
            f"--header-row {header.row} (header_row= in Python); if not, --header-row "
            f"{doubtful.row}."
        )
    return last


def _is_survey_mark(record: Record) -> bool:
    return any(map(_SURVEY_MARK.match, record.cells))


def _signs_of_names(record: Record, above: Record, top: Record, body: Body) -> float:
    """How many things say that this row, though below the likely header `top`, is no document."""
    if not body.below or body.matches(record):
        return 0
    labels, has_document = body.labels(record), body.has_document(record)
    common = max(body.common_names(record) - has_document, 0)  # "review" is a type of paper too
    blanks = sum(not record.cell(c) and all(body.columns[c]) for c in body.figures)
    after_gap = record.row > above.row + 1 and not body.has_gaps
    is_titled = not body.common_names(top) or (after_gap and top.row < above.row)
    after_key = above.is_keyed and above.filled > 1 and not record.is_keyed

    def letters(cell: str) -> str:
        return re.sub(r"[\W_]", "", cell).lower()

    # Qualtrics repeats "StartDate" as "Start Date", and a cell merged downwards repeats exactly.
    pairs = [(c, record.cell(c), top.cell(c)) for c in range(len(body.columns))]
    echoes = any(
        letters(cell) and letters(cell) == letters(name) and not body.recurs(record, c)
        for c, cell, name in pairs
    )
    only_asks = 1 < record.filled == sum(cell.endswith("?") for _, cell, _ in pairs)
    questions = sum(
        (only_asks or kind_of(name) == "code")
        and cell.endswith("?")
        and "?" not in "".join(body.columns[c])
        for c, cell, name in pairs
    )
    is_odd = blanks or questions or after_key or (after_gap and is_titled)
    if not (labels or common or (echoes and record.filled > 1) or (is_odd and not has_document)):
        return 0
    names_more = any(record.cell(c) and not top.cell(c) for c in range(1, len(record.cells)))
    return (
        len(labels)
        + min(blanks / 2, 2)
        + (common + is_titled if common else 0)
        + (not has_document)
        + (blanks > 1 and not prose_length(record.cell(body.text)))
        + 2 * echoes
        + questions
        + after_gap
        + names_more
        + after_key
    )


def _is_document(
    records: Sequence[Record], first: int, body: Body, request: Request, place: str
) -> bool:
    """Whether the row that was taken for the header is the first document of a table without."""
    record = records[first]
    asked = request.header_row is not None or (request.texts and names_text(record, request))
    if asked or not body.below or body.labels(record) or body.common_names(record):
        return False
    text = record.cell(body.text)
    if names_text(record, request) and not body.has_category(record) or kind_of(text) == "number":
        return False  # pandas numbers the columns that have no names
    matches = body.matches(record)
    is_sentence = bool(_SENTENCE.search(text)) or len(text.split()) > 3 or len(text) > 30
    has_paragraph = any(len(cell) > 200 and "?" not in cell[-100:] for cell in record.cells)
    # In a lone column, a cell that comes again is an answer such as "Nothing".
    again = len(record.cells) == 1 and record.cells in (row.cells for row in body.below)
    is_answer = again or body.recurs(record, body.text) or bool(_SHORT_ANSWER.fullmatch(text))
    has_document = has_paragraph or is_answer or (is_sentence and body.has_document(record))
    steps = [int(cell) for cell in map(record.cell, matches) if cell.isdecimal() and len(cell) < 5]
    if len(steps) > 1 and all(b == a + 1 for a, b in pairwise(steps)) and not is_sentence:
        return False  # a column for each year, or for each question
    signs = bool(matches) + (0 in matches) + body.has_category(record) + has_document
    if signs > 1 and first == 0:
        return True
    if signs:
        raise InputError(
            f"{place}: cannot tell whether row {record.row} is a header row or a document. It "
            f"holds {quoted(record.cells)}. Give --header-row {record.row} if these are column "
            "names, and --no-header if the table has none (header_row= and no_header= in Python)."
        )
    return False


def _header_rows(records: Sequence[Record], last: int) -> Sequence[Record]:
    """The rows, three at most, that stand together with the header's last one."""
    first = last
    while first > max(last - 2, 0):
        above = records[first - 1]
        if above.row + 1 < records[first].row or above.is_keyed:
            break
        first -= 1
    return records[first : last + 1]


def _keys(record: Record) -> set[str]:
    return set(map(name_key, record.cells)) - {""}


def _best_names(rows: Sequence[Record], body: Body, request: Request) -> Record:
    def merit(record: Record) -> tuple[int, ...]:
        is_mark = _is_survey_mark(record)
        has_number = "number" in map(kind_of, record.cells)
        named = names_text(record, request) and (bool(request.texts) or record.filled > 1)
        return named, not is_mark, not has_number, len(_keys(record)), body.common_names(record)

    return max(rows, key=merit)


def _names(header: Record, block: Sequence[Record]) -> list[str]:
    """Where the header's name is blank, repeats or is a group's, its other rows complete it."""
    own, joined = [], []
    groups = [""] * len(block)  # a group's name is written once, over the first of its columns
    for column in range(len(header.cells)):
        cells = [row.cell(column) for row in block]
        groups = [cell or group for cell, group in zip(cells, groups, strict=True)]
        opens_group = not header.cell(column + 1) and block[-1].cell(column + 1)
        name = (opens_group and cells[-1]) or header.cell(column)
        own.append(name or next(filter(None, reversed(cells)), ""))
        joined.append(" ".join(dict.fromkeys(filter(None, groups if cells[-1] else cells))))
    uses = Counter(own)
    return distinct_names(a if uses[a] == 1 else b for a, b in zip(own, joined, strict=True))
