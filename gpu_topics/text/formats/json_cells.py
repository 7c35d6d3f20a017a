"""A JSON object as a row of a table: nested fields become columns with dotted names."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from gpu_topics.text.batches import Record

_FIELDS = 100  # an object of any size may have this many different keys and still be flattened


class Number(str):
    """A number as it was written: 1.10 is not 1.1."""


def is_objects(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) - {type(None)} == {dict}


class Flattener:
    """Some objects have keys that are data, such as words or user names, and would make columns
    without end. Their rare keys stay together, as JSON, under the object's own name.
    """

    def __init__(self, sample: Iterable[dict[str, Any]]) -> None:
        self._keys: defaultdict[str, set[str]] = defaultdict(set)  # those that have a column
        self._room: dict[str, int] = {}
        objects: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._plain: set[str] = set()  # a field that is a string in some rows is never taken apart
        for record in sample:
            self._plain.update(key for key, cell in record.items() if type(cell) is str and cell)
            for name, fields in _inner_objects(record):
                objects[name].append(fields)
                self._plain.update(f"{name}.{k}" for k, v in fields.items() if type(v) is str and v)
        for name, group in objects.items():
            counts = Counter(chain.from_iterable(group))
            self._room[name] = max(_FIELDS, 3 * max(map(len, group)))
            if len(counts) > self._room[name]:
                self._keys[name] = {key for key, n in counts.items() if 2 * n > len(group)}
                self._room[name] = 0

    def row(self, record: dict[str, Any]) -> Record:
        if not any(type(value) is dict or is_objects(value) for value in record.values()):
            return {k: v if isinstance(v, str) else cell_of(v) for k, v in record.items()}
        columns: dict[str, list[str]] = defaultdict(list)
        self._gather(record, "", columns)
        return {name: "; ".join(filter(None, cells)) for name, cells in columns.items()}

    def _gather(self, fields: dict[str, Any], prefix: str, columns: dict[str, list[str]]) -> None:
        for key, value in fields.items():
            name = prefix + key
            if name in self._plain or not (objects := _objects_in(value)):
                columns[name].append(cell_of(value))
                continue
            keys = self._keys[name]
            for inner in objects:
                if len(keys) < self._room.get(name, _FIELDS):
                    keys.update(inner)
                elif rare := {k: v for k, v in inner.items() if k not in keys}:
                    columns[name].append(_written(rare))
                    inner = {k: v for k, v in inner.items() if k in keys}
                self._gather(inner, f"{name}.", columns)


def _objects_in(value: Any) -> list[dict[str, Any]]:
    if type(value) is dict:
        return [value]
    return [item for item in value if item is not None] if is_objects(value) else []


def _inner_objects(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        for inner in _objects_in(value):
            yield prefix + key, inner
            yield from _inner_objects(inner, f"{prefix}{key}.")


def cell_of(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list):
        # Chat exports split a message with formatting into strings and objects with a `text`.
        parts = [item.get("text") if type(item) is dict else item for item in value]
        if all(type(part) is str for part in parts):
            return "; ".join(parts)  # type: ignore[arg-type]
    return _written(value)


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(k)}: {_written(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return value if type(value) is Number else json.dumps(value, ensure_ascii=False)
