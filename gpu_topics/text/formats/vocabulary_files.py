"""The file that names the words of a bag-of-words file."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gpu_topics.errors import InputError
from gpu_topics.text.decoding import text_lines
from gpu_topics.text.formats.request import Request
from gpu_topics.text.receipt import Source
from gpu_topics.wording import printable

_GENSIM_LINE = re.compile(r"([0-9]{1,9})\t(.+)\t[0-9]+")


def column_words(request: Request, known: Sequence[str]) -> list[str]:
    """From the file given, or one beside the counts, or else the `known` ones of a model."""
    path = _beside(request.path) if request.vocabulary is None else request.vocabulary
    if path is None and known:
        request.source.notes.append("The words are numbered as in the model's own counts")
        return list(known)
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"{request.path} holds word numbers. Name the file that lists the words with "
            "--vocabulary (vocabulary= in Python)."
        )
    path = Path(path).expanduser()
    request.source.notes.append(f"The words are those in {path.name}")
    words = [line.strip() for line in text_lines(path, Source(path.name), request.encoding)]
    while words and not words[-1]:
        words.pop()
    words = _gensim_words(path, words) or words
    if "" in words or not words:
        raise InputError(
            f"{path}, line {[*words, ''].index('') + 1}: there is no word. The lines number the "
            "words, so fill it in, or remove it if it is not counted."
        )
    if len(set(words)) < len(words):
        repeated = printable(Counter(words).most_common(1)[0][0])
        raise InputError(f'{path} lists "{repeated}" twice. Give each line a word of its own.')
    return words


def _beside(path: Path) -> Path | None:
    name = path.name.removesuffix(".gz")
    stem = Path(name).stem.removeprefix("docword.")
    usual = (f"vocab.{stem}.txt", f"{name}.vocab", f"{stem}.vocab", f"{stem}_wordids.txt")
    paths = (path.with_name(n + end) for n in (*usual, "vocab.txt") for end in ("", ".gz"))
    return next(filter(os.path.isfile, paths), None)


def _gensim_words(path: Path, lines: list[str]) -> list[str] | None:
    """gensim writes the number of documents, then each word between its id and its count."""
    entries = [_GENSIM_LINE.fullmatch(line) for line in lines[1:] if line]
    if not entries or not all(entries):
        return None
    words = {int(e[1]): e[2] for e in [_GENSIM_LINE.fullmatch(lines[0]), *entries] if e}
    if set(words) != set(range(len(words))):
        raise InputError(f"The ids in {path} have gaps. Save the dictionary that made the counts.")
    return [words[word] for word in range(len(words))]
