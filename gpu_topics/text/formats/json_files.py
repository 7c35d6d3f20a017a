"""Parses JSON Lines and JSON a piece at a time. `json_records` finds the documents in them."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text import decoding
from gpu_topics.text.batches import grouped, record_batches
from gpu_topics.text.formats.json_cells import Flattener, Number
from gpu_topics.text.formats.json_records import (
    SAMPLE,
    are_token_lists,
    as_objects,
    located,
    sampled,
)
from gpu_topics.text.formats.request import Batches, Request

_JSON = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
_GAP = re.compile(r"[\s,\ufeff]*")
_ARRAY_OF_OTHERS = re.compile(r'\[\s*["\[\]]')  # than objects


def json_rows(request: Request, may_be_table: bool) -> Batches:
    """With `may_be_table`, a file that is one object may hold rows or columns under its keys."""
    by_line = _has_a_value_a_line(request)
    request.source.format = "JSON Lines" if by_line else "JSON"
    try:
        if by_line and request.records is None and (sample := _flat_start(request)):
            yield from _flat_line_batches(request, Flattener(sample))
            return
        values, whole = _values(request)
        objects = as_objects(request, located(request, values, whole and may_be_table))
        sample, objects = sampled(objects)
        yield from record_batches(map(Flattener(sample).row, objects), request.path)
    except RecursionError as error:
        raise InputError(
            f"{request.path} is nested too deeply. Keep the fields you need."
        ) from error


def holds_token_lists(request: Request) -> bool:
    settled = request.records or request.texts or request.header_row or request.no_header
    if settled or not _ARRAY_OF_OTHERS.match(request.start):
        return False
    return are_token_lists(sampled(_values(request)[0])[0])


def token_lists(request: Request) -> Iterator[list[str]]:
    request.source.format = "lists of tokens"
    values, whole = _values(request)
    for row, tokens in enumerate(located(request, values, whole) if request.records else values, 1):
        if tokens is not None and not (
            type(tokens) is list and all(isinstance(t, str) for t in tokens)
        ):
            raise InputError(
                f"{request.path}, document {row}: expected an array of strings, as the file is "
                "read as lists of tokens. Correct it, or name their place with --records."
            )
        yield tokens or []


def _values(request: Request) -> tuple[Iterator[Any], bool]:
    if _has_a_value_a_line(request):
        return _line_values(request, request.lines(), 1), False
    return _document_values(request)


def _has_a_value_a_line(request: Request) -> bool:
    """The stream reads objects however they are laid out, but cannot tell arrays apart."""
    start = request.start
    if _ARRAY_OF_OTHERS.match(start) and "\n" not in start:  # a book's tokens make a long line
        start = ""
        for block in decoding.text_blocks(request.path, request.source, request.encoding):
            start += block
            if "\n" in block[:-2] or len(start) > decoding.MAX_DOCUMENT_CHARACTERS:
                break
    first, _, rest = start.lstrip().replace("\r", "\n").partition("\n")
    if not rest.strip():
        return False
    try:
        _JSON.decode(first)
    except (ValueError, RecursionError):
        return False
    return True


def _line_values(request: Request, lines: Iterable[str], first: int) -> Iterator[Any]:
    for number, line in enumerate(lines, first):
        if not line.isspace():
            try:
                value = _JSON.decode(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError) as error:
                raise _not_json(request, number, error) from error
            yield _checked(request, number, value)


def _flat_start(request: Request) -> list[Any]:
    """The first lines, if they are objects with nothing nested, which need no search."""
    lines = list(islice(io.StringIO(request.start, newline=""), SAMPLE))
    try:  # the last of them may be cut short
        values = [_JSON.decode(line) for line in lines if line.strip() and line[-1] in "\r\n"]
    except ValueError:
        return []
    flat = all(type(v) is dict and not {dict, list} & set(map(type, v.values())) for v in values)
    return values if flat else []


def _flat_line_batches(request: Request, flattener: Flattener) -> Batches:
    names: dict[str, None] = {}
    number = 1
    for group in grouped(request.line_blocks(), len):
        if names and (batch := _quickly_parsed("".join(group).encode(errors="replace"), names)):
            number += len(batch)
            yield batch
            continue
        lines = list(io.StringIO("".join(group), newline=""))
        objects = as_objects(request, _line_values(request, lines, number))
        yield from record_batches(map(flattener.row, objects), request.path, names)
        number += len(lines)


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


def _document_values(request: Request) -> tuple[Iterator[Any], bool]:
    """The values, and whether the file is a single object."""
    stream = _streamed_values(request)
    for first, alone in stream:
        return chain([first], (value for value, _ in stream)), alone and type(first) is dict
    return iter([]), False


def _streamed_values(request: Request) -> Iterator[tuple[Any, bool]]:
    """Each top-level value or item of a top-level array, and whether it is the whole file."""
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
        yield _checked(request, start, value), first and not more
        first = False
    if in_array:
        raise _not_json(request, line, ValueError("the file ends inside its array"))


def _checked(request: Request, line: int, value: Any) -> Any:
    if isinstance(value, Number | bool):
        raise _not_json(request, line, ValueError("this is not an object"))
    return value


def _not_json(request: Request, line: int, error: Exception) -> InputError:
    problem = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
    return InputError(
        f"{request.path}, line {line}: {problem}. Give one object for each document, such as "
        '{"id": "a", "text": "..."}, either in an array or one on each line.'
    )
