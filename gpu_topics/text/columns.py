"""Finds the text and id columns of a table and sets the rest aside as metadata."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import fmean

import numpy as np
import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.storage import arrow
from gpu_topics.text.batches import batch_of, distinct_names
from gpu_topics.text.receipt import Source

ColumnNames = str | Sequence[str] | None

TEXT_NAMES = (
    *("text", "texts", "body", "content", "contents", "full_text", "fulltext", "document"),
    *("abstract", "article", "comment", "message", "review", "tweet", "speech", "transcript"),
)
ID_NAMES = ("id", "doc_id", "docid", "document_id", "_id")
_SAMPLE_ROWS = 200
_SHORT_CELL = 40  # ids, dates and labels are no rival to a column named like a text


def name_key(name: str) -> str:
    return name.strip().casefold()


def name_list(names: ColumnNames) -> list[str]:
    if names is None:
        return []
    return list(map(str, names if np.iterable(names) and not isinstance(names, str) else [names]))


def texts_and_rows(
    batches: Iterable[pa.RecordBatch],
    source: Source,
    text: str | None,
    id: str | None,
    usual: str | None = None,
) -> Iterator[tuple[pa.Array, pa.RecordBatch]]:
    """Each batch's texts, and its ids and metadata. Rows without an id column are numbered.

    Without `text`, the `usual` column is taken if the table has it.
    """
    batches = iter(batches)
    head: list[pa.RecordBatch] = []
    while sum(map(len, head)) < _SAMPLE_ROWS and (batch := next(batches, None)) is not None:
        head.append(batch)
    if not head:
        raise InputError(f"There are no rows in {source.name}. Give at least one document.")
    sample = joined(head).slice(0, _SAMPLE_ROWS)
    names = sample.column_names
    if text is None and usual is not None and name_key(usual) in map(name_key, names):
        text = usual
    text = _obvious_text(sample, source) if text is None else _named(text, names, source, "text")
    if id is None:
        id = next((n for key in ID_NAMES for n in names if name_key(n) == key and n != text), None)
    else:
        id = _named(id, names, source, "id")
    source.text_column, source.id_column = text, id

    first_row = 0
    for batch in chain(_drained(head), batches):
        ids = row_numbers(first_row, len(batch)) if id is None else _column(batch, id)
        others = [name for name in batch.schema.names if name not in (text, id)]
        columns = [ids, *map(batch.column, others)]
        rows = pa.RecordBatch.from_arrays(columns, names=distinct_names(["id", *others]))
        yield _column(batch, text), rows
        first_row += len(batch)


def row_numbers(first: int, count: int) -> pa.Array:
    return arrow.string_array(list(map(str, range(first, first + count))))


def joined(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    """One table; a column that a batch lacks is empty there."""
    if not batches:
        batches = [batch_of(["id"], [[]])]
    names = list(dict.fromkeys(name for batch in batches for name in batch.schema.names))
    columns = [pa.chunked_array([_column(batch, name) for batch in batches]) for name in names]
    return pa.Table.from_arrays(columns, names=names)


def without_blank_columns(table: pa.Table) -> pa.Table:
    """Drop columns with neither name nor content, which a separator at each line's end makes."""
    unnamed = [name for name in table.column_names if re.fullmatch(r"column_\d+", name)]
    return table.drop_columns([name for name in unnamed if not any(table[name].to_pylist())])


def _drained(batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    while batches:
        yield batches.pop(0)


def _column(batch: pa.RecordBatch, name: str) -> pa.Array:
    index = batch.schema.get_field_index(name)
    return batch.column(index) if index >= 0 else arrow.string_array([""] * len(batch))


def _named(wanted: str, names: list[str], source: Source, option: str) -> str:
    wanted = str(wanted)
    matches = [wanted] if wanted in names else [n for n in names if name_key(n) == name_key(wanted)]
    if len(matches) != 1:
        raise _choose_one(f'{source.name} has no column "{printable(wanted)}"', names, option)
    return matches[0]


def _obvious_text(sample: pa.Table, source: Source) -> str:
    names = sample.column_names
    if exact := [name for name in names if name_key(name) == "text"]:
        return _named("text", exact, source, "text")
    sizes = {name: fmean(map(len, sample.column(name).to_pylist())) for name in names}
    longest, *others = sorted(names, key=lambda name: -sizes[name])
    usual = [name for name in names if name_key(name) in TEXT_NAMES]
    # A name as long as the cells under it is probably the first document of a file with no header.
    stands_out = sizes[longest] >= 3 * max(len(longest), 7, *(sizes[name] for name in others))
    if usual == [longest] or stands_out:
        return longest
    if len(usual) == 1 and sizes[longest] < _SHORT_CELL:
        return usual[0]
    raise _choose_one(f"No column of {source.name} is clearly the text", names, "text")


def _choose_one(problem: str, names: list[str], option: str) -> InputError:
    listed = ", ".join(f'"{printable(name, 40)}"' for name in names[:50])
    more = f" and {len(names) - 50:,} more" if len(names) > 50 else ""
    return InputError(
        f"{problem}. Its columns are {listed}{more}. Name one with --{option} ({option}= in "
        "Python), or add a header row if these are not column names."
    )
