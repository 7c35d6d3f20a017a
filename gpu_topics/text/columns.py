"""Finds the text and id columns of a table and sets the rest aside as metadata."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpu_topics import messages
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.storage import arrow
from gpu_topics.text.batches import cell_text, distinct_names
from gpu_topics.text.receipt import Source, column_list, column_string

ColumnNames = str | Sequence[str] | None

TEXT_NAMES = (
    *("text", "texts", "body", "content", "contents", "full_text", "fulltext", "document"),
    *("abstract", "article", "comment", "message", "review", "tweet", "speech", "transcript"),
)
ID_NAMES = ("id", "doc_id", "docid", "document_id", "_id")
# What databases, statistics programs and spreadsheets write where there is no value.
MISSING = frozenset(
    ("null", "nan", "na", "n/a", "<na>", "\\n", "#n/a", "#name?", "#ref!", "#value!", "#null!")
)
NO_NUMBER = MISSING | {"", "-", ".", "?", "none", "nat"}  # where a number or a date is due
_DOCUMENT_KINDS = (*TEXT_NAMES, "doc", "paper", "post", "record", "response", "story", "ticket")
_PERSON = re.compile(
    r"(?i)user|author|person|patient|customer|client|student|employee|staff|member|account"
)
# Long lists that stand beside the abstract in a literature export.
_APPARATUS = re.compile(
    r"(?:references?|reference.list|bibliography|citations|works.cited|affiliations?|authors?"
    r"|addresses|keywords)$|^funding\b"
)
_LINK = re.compile(r"(?:https?://|www\.)\S+")
_NO_PROSE = re.compile(r"""\[?\s*\{\s*["']|\[\s*\[|(?=.*[\d@/])[!-~]+$""")  # objects and codes
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 1000
_SHORT_CELL = 40  # ids, dates and labels are no rival to a column named like a text
_LISTED_COLUMNS, _LONGEST_NAME = 50, 500


class _Prose(NamedTuple):
    """How many characters of running text a column holds."""

    total: float
    per_cell: float  # of the cells that hold any


def name_key(name: str) -> str:
    """What names are compared by, so that a name can be typed as it looks."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def name_list(names: ColumnNames) -> list[str]:
    if names is None:
        return []
    return list(map(str, names if np.iterable(names) and not isinstance(names, str) else [names]))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_apparatus(name: str) -> bool:
    return bool(_APPARATUS.search(name_key(name)))


def prose_length(cell: str) -> float:
    """A cell's length without links. Nested objects, codes and numbers have none."""
    start = cell[:_SAMPLE_CHARACTERS].strip()
    words = _LINK.sub("", start).strip()
    if _NO_PROSE.match(words) or is_missing(words) or not any(map(str.isalpha, words)):
        return 0
    return len(cell) * len(words) / len(start)


def texts_and_rows(
    batches: Iterable[pa.RecordBatch],
    source: Source,
    text: ColumnNames,
    id: str | None,
    usual: str | None = None,
) -> Iterator[tuple[pa.Array, pa.RecordBatch]]:
    """Each batch's texts and its other columns, which `ids_and_metadata` takes in the end.

    Without `text`, the `usual` columns are taken if the table has them.
    """
    batches = iter(batches)
    head: list[pa.RecordBatch] = []
    while sum(map(len, head)) < _SAMPLE_ROWS and (batch := next(batches, None)) is not None:
        head.append(batch)
    if not head:
        raise InputError(f"There are no rows in {source.name}. Give at least one document.")
    sample = _joined(head).slice(0, _SAMPLE_ROWS)
    texts = list(dict.fromkeys(_named(name, sample, source, "text") for name in name_list(text)))
    texts = texts or _usual_texts(usual, sample, source) or [_obvious_text(sample, source)]
    source.text_column = column_string(texts)
    if id is not None:  # otherwise the reader may have set it, if its format says which it is
        source.id_column = _named(str(id), sample, source, "id")
    del sample
    for batch in chain(_drained(head), batches):
        others = [n for n in batch.schema.names if n not in texts or n == source.id_column]
        yield _text(batch, texts), batch.select(others)


def ids_and_metadata(batches: Sequence[pa.RecordBatch], source: Source) -> pa.Table:
    """`id`, then the other columns. It takes all the rows to see whether ids repeat."""
    table = _without_blank_columns(_joined(batches))
    names = table.column_names
    if source.id_column in names:
        if fault := _id_fault(table[source.id_column]):
            source.notes.append(f"The ids in {quoted([str(source.id_column)])} {fault}")
    else:
        source.id_column = _obvious_id(table, source)
    id = source.id_column
    ids = row_numbers(0, sum(map(len, batches))) if id is None else table[id]
    others = [name for name in names if name != id]
    columns = [ids, *map(table.column, others)]
    return pa.Table.from_arrays(columns, names=distinct_names(["id", *others]))


def row_numbers(first: int, count: int) -> pa.Array:
    return arrow.string_array(list(map(str, range(first, first + count))))


def quoted(names: Sequence[str]) -> str:
    """Column names for a message, each in a form that `--text` accepts."""
    return messages.quoted(list(map(_shown, names)), _LISTED_COLUMNS, _LONGEST_NAME, ", ")


def _shown(name: str) -> str:
    return printable(" ".join(name.split()), _LONGEST_NAME)


def _joined(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    """One table; a column that a batch lacks is empty there."""
    names = list(dict.fromkeys(name for batch in batches for name in batch.schema.names))
    columns = [pa.chunked_array([_column(batch, name) for batch in batches]) for name in names]
    return pa.Table.from_arrays(columns, names=names)


def _without_blank_columns(table: pa.Table) -> pa.Table:
    """Drop columns with neither name nor content, which a separator at each line's end makes."""
    unnamed = [name for name in table.column_names if re.fullmatch(r"column_\d+", name)]
    return table.drop_columns([name for name in unnamed if not any(table[name].to_pylist())])


def _drained(batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    while batches:
        yield batches.pop(0)


def _column(rows: pa.RecordBatch | pa.Table, name: str) -> pa.Array:
    if (index := rows.schema.get_field_index(name)) >= 0:
        return rows.column(index)
    return arrow.string_array([""] * len(rows))


def _text(batch: pa.RecordBatch, names: list[str]) -> pa.Array:
    columns = [_field(batch, name) or _column(batch, name) for name in names]
    if len(columns) == 1 and not _short_cells(columns[0]) & MISSING:
        return columns[0]
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    # A blank line is a break, so that no phrase runs from a title into the body.
    return arrow.string_array(["\n\n".join(c for c in r if c and not is_missing(c)) for r in rows])


def _short_cells(column: pa.Array) -> set[str]:
    """Those that could stand for a missing value, in the form that `MISSING` has."""
    short = np.flatnonzero(np.diff(arrow.string_buffers(column)[0]) < 12)
    cells = column.take(arrow.number_array(short)).unique().to_pylist() if len(short) else []
    return {cell.strip().lower() for cell in cells}


def _field(rows: pa.RecordBatch | pa.Table, path: str) -> pa.Array | None:
    """For `data.text`, that field of the JSON objects in the column `data`, if any has it."""
    names = rows.schema.names
    outer = next((name for name in names if path.startswith(f"{name}.")), None)
    if outer is None or path in names:
        return None

    def inner(cell: str) -> object:
        try:
            value = json.loads(cell)
            for key in path[len(outer) + 1 :].split("."):
                value = value[key]
        except (ValueError, KeyError, TypeError, RecursionError):
            return None
        return value

    cells = [cell_text(inner(cell)) for cell in rows.column(outer).to_pylist()]
    return arrow.string_array(cells) if any(cells) else None


def _matching(wanted: str, names: list[str]) -> list[str]:
    if wanted in names:
        return [wanted]
    return [name for name in names if name_key(wanted) in map(name_key, (name, _shown(name)))]


def _named(wanted: str, sample: pa.Table, source: Source, option: str) -> str:
    matches = _matching(wanted, sample.column_names)
    if not matches and option == "text" and _field(sample, wanted):
        return wanted
    if len(matches) != 1:
        problem = "several columns named" if matches else "no column"
        raise _choose_one(f"{source.name} has {problem} {quoted([wanted])}", sample, option)
    return matches[0]


def _usual_texts(usual: str | None, sample: pa.Table, source: Source) -> list[str]:
    """The columns that a model was fitted on, or none if this table has other names."""
    wanted = column_list(usual)
    found = [n for n in wanted if _matching(n, sample.column_names) or _field(sample, n)]
    if found and (lacking := [name for name in wanted if name not in found]):
        problem = f"The model was fitted on {quoted(wanted)}; {source.name} lacks {quoted(lacking)}"
        if list(map(name_key, found)) != ["text"]:  # the one column of plain lines and of folders
            raise _choose_one(problem, sample, "text")
        source.notes.append(problem)
    return [_named(name, sample, source, "text") for name in found]


def _prose(sample: pa.Table) -> dict[str, _Prose]:
    """A label that repeats counts once."""
    found = {}
    for name, column in zip(sample.column_names, sample.columns, strict=True):
        lengths = list(filter(None, map(prose_length, set(column.to_pylist()))))
        found[name] = _Prose(sum(lengths), sum(lengths) / max(len(lengths), 1))
    return found


def _obvious_text(sample: pa.Table, source: Source) -> str:
    names = sample.column_names
    if _matching("text", names):
        return _named("text", sample, source, "text")
    marked_up = {f"{name}_html" for name in names}  # Reddit gives each text twice
    names = [name for name in names if name not in marked_up]
    prose = _prose(sample)
    rivals = [name for name in names if not is_apparatus(name)] or names
    longest, *others = sorted(rivals, key=lambda name: -prose[name].total)
    total, per_cell = prose[longest]
    # Of nested fields that are named like a text, the outermost are the record's own.
    usual = [name for name in names if name_key(name).rpartition(".")[2] in TEXT_NAMES]
    depth = min((name.count(".") for name in usual), default=0)
    usual = [name for name in usual if name.count(".") == depth]
    if usual == [longest]:
        return longest
    stands_out = per_cell >= _SHORT_CELL / 2 and all(
        total >= 3 * prose[name].total and per_cell >= min(prose[name].per_cell, _SHORT_CELL)
        for name in others
    )
    # A column named like a text gives way only if it is seen to hold labels, links or numbers.
    named = [
        name
        for name in usual
        if prose[name].per_cell >= _SHORT_CELL / 2
        or all(not cell.strip() or is_missing(cell) for cell in sample[name].to_pylist())
    ]
    if stands_out and (longest in usual or not named):
        return longest
    if len(usual) == 1 and (per_cell < _SHORT_CELL or (named and "." in longest)):
        return usual[0]
    raise _choose_one(f"No column of {source.name} is clearly the text", sample, "text")


def _choose_one(problem: str, sample: pa.Table, option: str) -> InputError:
    names = sample.column_names
    if len(names) > _LISTED_COLUMNS and option == "text":
        prose = _prose(sample)
        names.sort(key=lambda name: -prose[name].total)
    which = "one, or several to be joined," if option == "text" else "one"
    return InputError(
        f"{problem}. Its columns are {quoted(names)}. Name {which} with --{option} ({option}= in "
        "Python). If these are not column names, see --header-row and --no-header."
    )


def _obvious_id(table: pa.Table, source: Source) -> str | None:
    """The first column that is named like the rows' id and tells them apart."""
    names = table.column_names
    usual = [name for key in ID_NAMES for name in names if name_key(name) == key]
    # `product_id` is usually about something else, unless it opens the table. A person's number
    # is never taken, because a report shows the ids of the documents that it quotes.
    compound = [
        name
        for name in names
        if (parts := re.fullmatch(r"(.+?)(?:[ _-](?i:id)|(?<=[a-z])I[dD])", name))
        and (parts[1].lower() in _DOCUMENT_KINDS or name == names[0])
        and not _PERSON.search(parts[1])
    ]
    compound.sort(key=lambda name: name == names[0])
    for name in usual + compound:
        if not (fault := _id_fault(table[name])):
            return name
        if name in usual:
            source.notes.append(
                f"The ids in {quoted([name])} {fault}, so they are only metadata; see --id"
            )
    return None


def _id_fault(ids: pa.ChunkedArray) -> str | None:
    distinct = ids.unique()
    if _short_cells(distinct) & {"", *MISSING}:
        return "have blanks"
    if repeats := len(ids) - len(distinct):
        return f"repeat in {counted(repeats, 'row')}"
    return None
