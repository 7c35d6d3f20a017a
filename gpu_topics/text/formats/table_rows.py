"""The rows under a table's header, each of full width, without empty rows and the footer."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from gpu_topics.errors import InputError
from gpu_topics.messages import counted
from gpu_topics.text.formats.layout import MAX_FOOTER_ROWS, Layout, Record, kind_of

_TOTAL = re.compile(
    r"(?i)(?:(?:grand )?totals?|sum)\W*(?:\d[\d.,]*(?: \w+)?)?|\(?\d+ (?:rows|records)\b.*|`+"
    r"|(?:total(?: \w+){1,3}|number of \w+|(?:\w+ )?count|rows|records|n) ?[:=] ?[\d.,]*"
)
_REMARK = re.compile(
    r"(?i)(?:sources?|notes?|applied filters):|end of \w+$|©"
    r"|(?:report )?(?:exported|generated|downloaded|printed)(?::| (?:on|by|at|from) | \d)"
)


def document_rows(
    records: Iterable[Record], layout: Layout, place: str, notes: list[str], cut_by: str = ""
) -> Iterator[list[str]]:
    """The cells of each document, one for each name. `cut_by` names the file's separator."""
    width = previous = len(layout.names)
    header = layout.header.cells if layout.header and layout.width > 1 else None
    seen: Counter[str] = Counter()
    for record in _without_footer(records, layout, notes):
        cells = record.cells
        if not any(map(str.strip, cells)) and (width > 1 or not cells):
            seen["Skipped {} with nothing in any column"] += 1
            continue
        if cells == header:  # files were joined, or pages printed
            seen["Skipped {} repeating the header"] += 1
            continue
        if len(cells) != width:
            # Spreadsheets drop or add empty cells at the end of a row. Anything else is a cell
            # that a separator or a line break has cut in two.
            short = len(cells) < layout.width
            cut = len(cells) == 1 or previous + len(cells) - 1 == width
            if any(map(str.strip, cells[width:])) or (short and (cut or record.misquoted)):
                raise InputError(
                    f"{place}, line {record.line}: found {counted(len(cells), 'cell')} where the "
                    f"header has {width}. Put double quotes around cells that hold "
                    f"{cut_by} or line breaks, and double the quotes inside them; "
                    "or remove the line if it is not a document."
                )
            seen["Filled up {} that ended early with empty cells"] += short
        previous = len(cells)
        if record.misquoted:
            seen["Read the quotes as plain text in {} where they do not pair up"] += 1
        yield cells if len(cells) == width else (cells + [""] * width)[:width]
    notes += [note.format(counted(count, "row")) for note, count in seen.items() if count]


def _without_footer(
    records: Iterable[Record], layout: Layout, notes: list[str]
) -> Iterator[Record]:
    held: deque[Record] = deque()
    blanks: list[Record] = []  # at the very end they would push a footer out of `held`
    for record in records:
        if record.row < layout.first_row:
            continue
        if not any(record.cells) and len(record.cells) != 1:
            blanks.append(record._replace(cells=[]))
            continue
        if blanks:
            held += blanks
            blanks.clear()
        held.append(record)
        while len(held) > 2 * MAX_FOOTER_ROWS:
            yield held.popleft()
    filled = [record for record in held if record.filled]
    footer: list[Record] = []
    for index in range(max(len(filled) - MAX_FOOTER_ROWS, 1), len(filled)):
        after_gap = filled[index].row > filled[index - 1].row + 1 and not layout.body.has_gaps
        rest = filled[index:]
        # A gap sets apart all that follows it, and a remark may run over several lines.
        gaps = accumulate((b.row > a.row + 1 for a, b in pairwise(rest)), max, initial=after_gap)
        if all(
            _is_footer(record, gap, layout)
            or (gap and record is not rest[0] and record.filled == 1 < layout.width)
            for record, gap in zip(rest, gaps, strict=True)
        ):
            footer = rest
            notes.append(f"Skipped {counted(len(rest), 'row')} below the table: {rest[0].shown()}")
            break
    yield from (record for record in (*held, *blanks) if record not in footer)


def _is_footer(record: Record, after_gap: bool, layout: Layout) -> bool:
    body = layout.body
    column, first = next((c, cell.strip()) for c, cell in enumerate(record.cells) if cell.strip())
    has_words = any(kind_of(cell.strip()) == "words" for cell in record.cells[column + 1 :])
    is_label = column in body.figures and kind_of(first) == "words"
    is_whole = layout.width <= len(record.cells) and record.width <= len(layout.names)
    if _TOTAL.fullmatch(first) and not has_words:
        return after_gap or column != body.text or layout.width > 1
    if after_gap:
        is_remark = (is_label or not is_whole) and (record.filled == 1 or not body.matches(record))
        has_document = is_whole and body.has_document(record)
        if has_document and record.filled > 1:  # though it may start with "Note:"
            return False
        return (is_remark and not has_document) or (bool(_REMARK.match(first)) and not has_words)
    return not has_words and (
        is_label and is_whole or column != body.text and bool(_REMARK.match(first))
    )
