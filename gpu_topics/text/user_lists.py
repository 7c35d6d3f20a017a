"""Users' lists of words: given as a list, typed with commas, or saved in a file."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.text.decoding import text_lines
from gpu_topics.text.receipt import Source

TABLE_SUFFIXES = (".csv", ".tsv")
_FILE_NAME = re.compile(
    r"[/\\]|\.(txt|csv|tsv)\s*(,|$)"
    r"|^[^,]*(\w\w\.(?!(com|org|net|edu|gov|js)$)[a-z]\w{1,8}|(stop|keep|seed).?(words|list)[^,]*)$",
    re.IGNORECASE,
)
_WORD_HEADING = re.compile(r"(stop|keep|seed|key)?[ _-]?(word|term|token|seed)s?", re.IGNORECASE)
_HASHTAGS = re.compile(r"(?:^|(?<=[,;:\t]))(\s*#\w+)+(?=\s*($|[,;\t|#]))")
_COMMENT = re.compile(r"(?<!\S)[#|]")  # Snowball's lists have "word | comment"


def listed_words(option: str, given: Any) -> list[str]:
    """The entries of a list, of a file or of a string, not yet split into words."""
    if not isinstance(given, str | os.PathLike):
        words = list(given) if isinstance(given, Iterable) else [given]
        if not all(isinstance(word, str) for word in words):
            raise InputError(f"{option} must be a list of words, or the path of a file of them.")
        return words
    if (path := list_file(option, given)) is None:
        if "stop" in option:
            _refuse_language(option, str(given))
        return str(given).split(",")
    lines = list_lines(path)
    rows = table_rows(lines) if path.suffix.lower() in TABLE_SUFFIXES else []
    if rows and (column := word_column(rows[0])) is not None:
        return [cell for row in rows[1:] for cell in row[column : column + 1]]
    return lines


def list_file(option: str, given: str | os.PathLike[str]) -> Path | None:
    """The file that `given` names, or None if it is the words themselves."""
    name = os.path.expanduser(given)
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    if not isinstance(given, str):
        raise InputError(f"There is no file {name!r} for {option}. Check the path.")
    if not name.endswith(",") and _FILE_NAME.search(name):
        raise InputError(
            f"There is no file {name!r} for {option}. Check the path; or, if these are the words "
            "themselves, end them with a comma."
        )
    return None


def list_lines(path: Path) -> list[str]:
    """A file's lines, without comments and blank lines."""
    lines = map(_without_comment, text_lines(path, Source(str(path)), None))
    return [line.strip(" \r\n") for line in lines if line.strip()]


def table_rows(lines: Sequence[str]) -> list[list[str]]:
    """The lines as rows of cells, parted by the first of tab, semicolon and comma in the first."""
    separator = next((mark for mark in "\t;" if lines and mark in lines[0]), ",")
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows if any(row)]
    except csv.Error:  # a cell too long for any table
        return []


def word_column(header: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(header) if _WORD_HEADING.fullmatch(name)), None)


def _without_comment(line: str) -> str:
    """A hashtag that is a whole entry starts no comment."""
    masked = _HASHTAGS.sub(lambda tags: tags[0].replace("#", "_"), line)
    return line[: comment.start()] if (comment := _COMMENT.search(masked)) else line


def _refuse_language(option: str, given: str) -> None:
    """Other libraries take `stop_words="english"` for a language's whole list."""
    from Stemmer import algorithms

    names = {*algorithms(), "chinese", "japanese", "korean", "en", "auto", "none"} - {"porter"}
    if given.strip().lower() in names:
        raise InputError(
            f"{option} takes the words to remove, and {given!r} looks like the name of a stop "
            "list. The list for the text's language already applies; to choose one, use a code "
            f'such as --language en (language="en" in Python). To remove the word itself, give '
            f'"{given},".'
        )
