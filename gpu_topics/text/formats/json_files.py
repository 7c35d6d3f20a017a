"""JSON Lines, JSON arrays, and the tables that pandas and web services wrap in one object."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.storage import arrow
from gpu_topics.text import decoding
from gpu_topics.text.batches import MAX_COLUMNS, batch_of, grouped
from gpu_topics.text.columns import ID_NAMES, name_key
from gpu_topics.text.formats.request import Batches, Request

Record = dict[str, str]


class _Number(str):
    """A number as it was written: 1.10 is not 1.1."""


_JSON = json.JSONDecoder(
    parse_int=_Number, parse_float=_Number, parse_constant=lambda _: None, strict=False
)
_GAP = re.compile(r"[\s,\ufeff]*")


def json_lines(request: Request) -> Batches:
    return _read(request, may_be_wrapped=False)


def json_document(request: Request) -> Batches:
    return _read(request, may_be_wrapped=True)


def _read(request: Request, may_be_wrapped: bool) -> Batches:
    blocks = decoding.text_blocks(request.path, request.source, request.encoding)
    head = next((block for block in blocks if not block.isspace()), "")
    first, _, rest = head.lstrip().partition("\n")
    if first[:1] != "[" and rest.strip() and _is_whole(first):
        request.source.format = "JSON Lines"
        return _line_batches(request)
    request.source.format = "JSON"
    return _document_batches(request, may_be_wrapped)


def _is_whole(line: str) -> bool:
    try:
        _JSON.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _line_batches(request: Request) -> Batches:
    names: dict[str, None] = {}
    number = 1
    for group in grouped(request.line_blocks(), len):
        if names and (batch := _quickly_parsed("".join(group).encode(errors="replace"), names)):
            number += len(batch)
            yield batch
            continue
        records = []
        for line in io.StringIO("".join(group), newline=""):
            if not line.isspace():
                try:
                    records.append(_record(_JSON.decode(line.removeprefix("\ufeff"))))
                except (ValueError, RecursionError) as error:
                    raise _not_json(request, number, error) from error
            number += 1
        yield from _batches(request, records, names)


def _quickly_parsed(lines: bytes, names: Iterable[str]) -> pa.RecordBatch | None:
    """Arrow parses without the interpreter's lock, but only strings come out as written."""
    from pyarrow import json as arrow_json

    utf8 = np.frombuffer(lines, np.uint8)
    starts = np.append(0, np.flatnonzero(utf8[:-1] == ord("\n")) + 1)
    if not lines or (utf8[starts] != ord("{")).any():
        return None
    try:
        schema = pa.schema([(name, arrow.TEXT) for name in names])
        table = arrow_json.read_json(
            pa.BufferReader(lines),
            arrow_json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (ValueError, pa.ArrowException):
        return None
    if len(table) != len(starts):
        return None
    # Without its validity buffer, a null is an empty string.
    buffers = (arrow.string_buffers(column) for column in table.combine_chunks().to_batches()[0])
    return pa.RecordBatch.from_arrays(
        [arrow.strings_from_buffers(*b) for b in buffers], schema=schema
    )


def _document_batches(request: Request, may_be_wrapped: bool) -> Batches:
    def records() -> Iterator[Record]:
        for line, value, alone in _values(request):
            try:
                wrapped = alone and may_be_wrapped and isinstance(value, dict)
                yield from map(_record, _unwrapped(request, value) if wrapped else [value])
            except (ValueError, RecursionError) as error:
                raise _not_json(request, line, error) from error

    return _batches(request, records(), {})


def _values(request: Request) -> Iterator[tuple[int, Any, bool]]:
    """Each top-level value or item of a top-level array: its line, and if it is the whole file."""
    blocks = decoding.text_blocks(request.path, request.source, request.encoding)
    text, place, line, in_array, first = "", 0, 1, False, True

    def read_more() -> bool:
        """Doubles what is at hand, so that a long value is parsed only a few times."""
        nonlocal text, place
        parts = [text[place:]]
        decoding.check_size(request.path, len(parts[0]))
        for block in filter(None, blocks):
            parts.append(block)
            if sum(map(len, parts)) >= 2 * len(parts[0]):
                break
        text, place = "".join(parts), 0
        return len(parts) > 1

    def advance(end: int) -> bool:
        """Moves to the first thing after `end`, if there is any."""
        nonlocal place, line
        while True:
            end = _GAP.match(text, end).end()  # type: ignore[union-attr]
            line, place = line + text.count("\n", place, end), end
            if place < len(text) or not read_more():
                return place < len(text)
            end = 0

    more = advance(0)
    while more:
        if text[place] == "[]"[in_array]:
            in_array, first, more = not in_array, False, advance(place + 1)
            continue
        try:
            value, end = _JSON.raw_decode(text, place)
        except json.JSONDecodeError as error:
            below = text.count("\n", place, error.pos)
            if read_more():
                continue
            raise _not_json(request, line + below, error) from error
        except RecursionError as error:
            raise _not_json(request, line, error) from error
        start, more = line, advance(end)
        yield start, value, first and not more
        first = False
    if in_array:
        raise _not_json(request, line, ValueError("the file ends inside its array"))


def _unwrapped(request: Request, whole: dict[str, Any]) -> Iterable[Any]:
    """The rows of a file that is a single object."""
    texts = [value for name, value in whole.items() if name_key(name) in request.text_names]
    kinds = set(map(type, whole.values()))
    match whole:
        case {"columns": [*names], "data": [[*_], *_] as rows}:  # pandas, orient="split"
            cells = (row if isinstance(row, list) else [] for row in rows)
            records = [dict(zip(map(_cell, names), row, strict=True)) for row in cells]
            index = whole.get("index")
            return _keyed(index, records) if isinstance(index, list) else records
    tables = [n for n, v in whole.items() if type(v) is list and set(map(type, v)) == {dict}]
    if any(type(text) is str for text in texts) and not tables:
        return [whole]
    if len(tables) == 1:
        request.source.notes.append(f'The rows are those under the key "{printable(tables[0])}"')
        return whole[tables[0]]
    if kinds == {dict}:
        keys = list(dict.fromkeys(chain.from_iterable(whole.values())))
        if texts or all(key.isdigit() for key in keys):  # pandas' default: a column a key
            return _keyed(keys, [{n: cells.get(key) for n, cells in whole.items()} for key in keys])
        return _keyed(list(whole), list(whole.values()))
    if kinds == {list} and not tables and len(set(map(len, whole.values()))) == 1:
        return (dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True))
    if kinds == {str}:
        return _keyed(list(whole), [{"text": text} for text in whole.values()])
    keys_listed = ", ".join(f'"{printable(key, 40)}"' for key in list(whole)[:10])
    raise ValueError(f"cannot tell which of the keys {keys_listed} holds the documents")


def _keyed(keys: list[Any], records: list[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    if keys == list(map(str, range(len(records)))):
        return records
    has_id = any(name_key(name) in ID_NAMES for record in records for name in record)
    return ({"key" if has_id else "id": k} | r for k, r in zip(keys, records, strict=True))


def _record(value: Any) -> Record:
    if type(value) is str or value is None:
        return {"text": value} if value else {}
    if not isinstance(value, dict):
        raise ValueError("this is not an object")
    return {name: cell if isinstance(cell, str) else _cell(cell) for name, cell in value.items()}


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(type(item) is str for item in value):
        return "; ".join(value)
    return _written(value)


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(k)}: {_written(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return value if type(value) is _Number else json.dumps(value, ensure_ascii=False)


def _batches(request: Request, records: Iterable[Record], names: dict[str, None]) -> Batches:
    """`names` gathers the keys met so far."""
    for group in grouped(records, lambda record: sum(map(len, record.values())) + 8 * len(names)):
        names.update(dict.fromkeys(chain.from_iterable(group)))
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"{request.path} has more than {MAX_COLUMNS:,} different keys. "
                "Keep only those you need."
            )
        columns = list(names) or ["text"]
        yield batch_of(columns, ([record.get(n, "") for record in group] for n in columns))


def _not_json(request: Request, line: int, error: Exception) -> InputError:
    problem = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
    return InputError(
        f"{request.path}, line {line}: {problem}. Give one object for each document, such as "
        '{"id": "a", "text": "..."}, either in an array or one on each line.'
    )
