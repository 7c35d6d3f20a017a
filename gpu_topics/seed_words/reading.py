"""Seed words as users give them: a dict, a list of lists, a table, or lines, typed or in a file."""

import ntpath
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.labels import LONGEST_LABEL, checked_label
from gpu_topics.messages import printable
from gpu_topics.text.in_memory import as_frame, cell_texts, is_table
from gpu_topics.text.user_lists import (
    TABLE_SUFFIXES,
    list_file,
    list_lines,
    listed_words,
    table_rows,
    word_column,
)

MOST_WORDS = 100_000
_COLON = re.compile("[:\uff1a]")
_SEPARATOR = re.compile("[,;\t\uff0c\u3001]")
_NAME_HEADING = re.compile("(topic|group|theme|category|label|name)s?([ _]?name)?", re.IGNORECASE)
_EXAMPLE = '{"Economy": ["tax", "jobs"], "War": ["army", "troops"]}'

# Each has a "name", which may be empty, and "words". Plain values, fit for JSON.
GivenGroups = list[dict[str, Any]]


def checked_groups(given: Any, k: int) -> GivenGroups:
    """Groups whose names differ only in letter case become one."""
    groups: dict[str | int, dict[str, Any]] = {}
    room = MOST_WORDS
    for number, (name, words) in enumerate(_named_words(given)):
        if not isinstance(name, str) or len(name) > LONGEST_LABEL:
            raise InputError(
                f"The name of a group of seed words is text of up to {LONGEST_LABEL} characters, "
                f"not {printable(repr(name), 60)}."
            )
        name, entries = checked_label(name), _entries(words)
        if not entries:
            raise InputError(
                f'The seed group "{printable(name) or number + 1}" has no words. '
                'Give each group like "Economy: tax, jobs", or leave it out.'
            )
        if (room := room - len(entries)) < 0:
            raise InputError(f"There are over {MOST_WORDS:,} seed words. Keep the telling ones.")
        group = groups.setdefault(name.casefold() or number, {"name": name, "words": []})
        group["words"] += entries
    if len(groups) > k:
        raise InputError(
            f"There are {len(groups):,} groups of seed words, and k is {k}. "
            "Each group needs a topic: raise k, or give fewer groups."
        )
    return list(groups.values())


def groups_in_lines(option: str, value: str | os.PathLike[str]) -> list[tuple[str, str]]:
    """The name and words of a line like "Economy: tax, jobs", or of each line of a file."""
    # Without a colon, or with only a drive's, a string may be the path of a file that is missing.
    typed = isinstance(value, str) and not os.path.isfile(os.path.expanduser(value))
    named = _COLON.search(ntpath.splitdrive(value)[1] if "\\" in str(value) else str(value))
    path = None if typed and named else list_file(option, value)
    lines = str(value).split("\n") if path is None else list_lines(path)
    parts = [_COLON.split(line.strip().strip('"'), 1) for line in lines if _entries(line)]
    if not parts:
        raise InputError(
            f'{option} {printable(str(value))!r} has no line like "Economy: tax, jobs".'
        )
    if path is not None and len(parts[0]) == 1 and (rows := table_rows(lines)):
        if groups := _groups_in_table(rows):
            return groups
        if path.suffix.lower() in TABLE_SUFFIXES and _has_headings(rows):
            raise InputError(
                f'The first line of {path}, "{printable(lines[0], 60)}", may be a header or a '
                'group of seed words. Write each group as a line like "Economy: tax, jobs", or '
                'give the table the columns "topic" and "word".'
            )
    return [(part[0] if len(part) > 1 else "", part[-1]) for part in parts]


def _groups_in_table(rows: list[list[str]]) -> list[tuple[str, str]]:
    """Each row's name and words, if a header says which is which or rows of two share a name."""
    header, *body = rows
    words = word_column(header)
    name = next((at for at, cell in enumerate(header) if _NAME_HEADING.fullmatch(cell)), None)
    if words is not None and name is None and len(header) == 2:
        name = 1 - words
    if words is None or name is None:
        in_pairs = all(len(row) == 2 for row in rows)
        named = in_pairs and len({row[0] for row in rows}) < len(rows)
        return [(row[0], row[1]) for row in rows] if named else []
    groups, group = [], ""
    for row in body:
        group = "".join(row[name : name + 1]) or group  # blank under a name that is written once
        cells = row[words : words + 1] + row[len(header) :]
        groups += [(group, cell) for cell in cells if cell]
    return groups


def _has_headings(rows: list[list[str]]) -> bool:
    """Whether only the first row is capitalised, as over a column for each topic."""
    return (
        len(rows) > 1
        and all(cell[:1].isupper() for cell in rows[0])
        and not any(all(cell[:1].isupper() for cell in row) for row in rows[1:])
    )


def _named_words(given: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(given, str | os.PathLike):
        yield from groups_in_lines("seed_words", given)
    elif is_table(given):
        frame = as_frame(given)
        header = list(map(str, frame.columns))
        if word_column(header) is None:  # a column for each topic
            yield from ((name, column.dropna()) for name, column in frame.items())
        else:
            rows = zip(*(cell_texts(column) for _, column in frame.items()), strict=True)
            yield from _groups_in_table([header, *map(list, rows)]) or frame.items()
    elif hasattr(given, "items"):
        yield from given.items()
    elif not isinstance(given, Iterable):
        raise InputError(f"seed_words must be a list of lists of words, or like {_EXAMPLE}.")
    else:
        for group in given:
            if isinstance(group, Mapping):
                yield from group.items()
            elif not isinstance(group, str):
                yield "", group
            elif _COLON.search(group):
                yield from groups_in_lines("seed_words", group)
            else:
                raise InputError(
                    "seed_words is a flat list, which does not say which words belong together. "
                    f"Give a list for each topic, or a dict like {_EXAMPLE}."
                )


def _entries(words: Any) -> list[str]:
    if isinstance(words, str):
        words = [word.strip().strip('"') for word in _SEPARATOR.split(words)]
    entries = listed_words("Each group of seed_words", words)
    if isinstance(words, set | frozenset):
        entries.sort()
    return [word.encode("utf-8", "replace").decode() for word in map(str.strip, entries) if word]
