"""Seed words as users give them: a dict, a list of lists, or lines, typed or in a file."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.labels import LONGEST_LABEL, checked_label
from gpu_topics.messages import printable
from gpu_topics.text.stop_lists import listed_words

MOST_WORDS = 100_000
_COLON = re.compile("[:\uff1a]")
_SEPARATOR = re.compile("[,;\t\uff0c\u3001]")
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
    if isinstance(value, str) and not os.path.isfile(os.path.expanduser(value)):
        # Without a colon, this may be the path of a file that is missing.
        lines = (value if _COLON.search(value) else ",".join(listed_words(option, value))).split(
            "\n"
        )
    else:
        lines = listed_words(option, Path(value))
    parts = [_COLON.split(line.strip().strip('"'), 1) for line in lines if _entries(line)]
    if not parts:
        raise InputError(
            f'{option} {printable(str(value))!r} has no line like "Economy: tax, jobs".'
        )
    return [(part[0] if len(part) > 1 else "", part[-1]) for part in parts]


def _named_words(given: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(given, str | os.PathLike):
        yield from groups_in_lines("seed_words", given)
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
