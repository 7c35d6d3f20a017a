"""The user's own lists of words, typed out or in files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.text.decoding import text_lines
from gpu_topics.text.receipt import Source

_FILE_SUFFIXES = (".txt", ".csv", ".tsv")


def listed_words(option: str, given: Any) -> list[str]:
    """The entries of a list, of a file or of a string, not yet split into words."""
    if isinstance(given, str | os.PathLike):
        return list(_typed_or_read(option, given))
    words = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"{option} must be a list of words, or the path of a file of them.")
    return words


def _typed_or_read(option: str, given: str | os.PathLike[str]) -> Iterator[str]:
    name = os.path.expanduser(given)
    if os.path.exists(name) and not os.path.isdir(name):
        for line in text_lines(Path(name), Source(name), None):
            # Published lists carry comments: "# ..." in most, and "word | ..." in Snowball's.
            if not line.startswith(("# ", "##")):
                yield f" {line}".partition(" |")[0].strip()
    elif not isinstance(given, str) or os.sep in name or name.lower().endswith(_FILE_SUFFIXES):
        raise InputError(f"There is no file {name!r} for {option}. Check the path.")
    else:
        yield from given.split(",")
