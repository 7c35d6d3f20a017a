"""What a word is. These rules see whitespace-free chunks of text, each ended by a newline."""

import html
import re
import unicodedata
from enum import IntEnum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.storage import arrow

# Besides words, a chunk yields these two pieces.
BREAK = "."
LINK = "\ufffc"


class _Kind(IntEnum):
    UNSEEN = 0
    WORD = 1
    SPACE = 2
    PUNCTUATION = 3
    APOSTROPHE = 4
    JOINER = 5
    HYPHEN = 6
    INVISIBLE = 7
    LINK = 8


_SPECIAL = {
    "'": _Kind.APOSTROPHE,
    LINK: _Kind.LINK,
    "\u200b": _Kind.SPACE,
    "\u2029": _Kind.PUNCTUATION,  # paragraph separator
    **dict.fromkeys("\u200c\u200d", _Kind.JOINER),
    **dict.fromkeys("-_\u2010\u2011\u05be", _Kind.HYPHEN),
    **dict.fromkeys(map(chr, [0x0640, *range(0xFE00, 0xFE10)]), _Kind.INVISIBLE),
}
_KINDS = np.zeros(0x110000, np.uint8)  # filled in as characters are met

# In capitals these are names, though some languages have them as stop words.
ACRONYMS = ("AI", "EU", "UN", "US")
_ACRONYM = re.compile(
    rf"([AEU](?<![^\n-&(-/:-@«“„].)[INSU](?<={'|'.join(ACRONYMS)})(?=[\n-&(-/:-@»”“]))"
)
# NFC sorts a run of marks in quadratic time, and no script stacks this many.
_ENDLESS_MARKS = re.compile(rf"([^\w\s{LINK}]{{64}})[^\w\s{LINK}]+")
_ENTITY = re.compile(r"&#?[A-Za-z0-9]{2,8};")
_LIGATURE_OR_FULL_WIDTH = re.compile("[\ufb00-\ufb06\uff01-\uff9f]+")
# French and Italian glue articles to the next word. The apostrophe leads, for a quick search.
_ELISION = re.compile(
    r"'(?=[aeiouyhàâéèêîôœ])(?:(?<=\b[cdjlmnst]')|(?<=qu')|(?<=\bun')|(?<=\ball')"
    r"|(?<=\b(?:de|ne|su|da)ll'))"
)
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]+"
)


def fold(text: str) -> str:
    """One spelling for each word: composed, with a plain apostrophe, lower case bar ACRONYMS."""
    if not text.isascii():
        text = _LIGATURE_OR_FULL_WIDTH.sub(lambda m: unicodedata.normalize("NFKC", m[0]), text)
        text = unicodedata.normalize("NFC", _ENDLESS_MARKS.sub(r"\1", text))
        text = text.replace("’", "'").replace("İ", "i")
    parts = _ACRONYM.split(text)
    parts[::2] = map(str.lower, parts[::2])
    return "".join(parts)


def split_chunks(chunks: str) -> tuple[pa.Array, NDArray[np.int64]]:
    """The words, breaks and links of all chunks, and where each chunk's pieces start."""
    chunks = _ENTITY.sub(lambda m: html.unescape(m[0]).replace("\n", " "), chunks)
    chunks = _ELISION.sub(" ", fold(chunks))
    if not chunks.isascii():
        chunks = _UNSPACED.sub(_segmented, chunks)
    codes = np.frombuffer(chunks.encode("utf-32-le"), np.uint32)
    kinds = _classify(codes)
    visible = kinds != _Kind.INVISIBLE.value
    codes, kinds = codes[visible], kinds[visible]

    def of(kind: _Kind) -> NDArray[np.bool_]:
        return kinds == kind.value

    letter = of(_Kind.WORD)
    inner = np.roll(letter, 1) & np.roll(letter, -1)
    word = letter | (inner & (of(_Kind.APOSTROPHE) | of(_Kind.JOINER)))
    stop = of(_Kind.PUNCTUATION) | (~inner & (of(_Kind.APOSTROPHE) | of(_Kind.HYPHEN)))
    codes[stop] = ord(BREAK)
    single = (stop & ~np.roll(stop, 1)) | of(_Kind.LINK)
    starts = single | (word & ~np.roll(word, 1))
    chunk_ends = np.flatnonzero(codes == ord("\n"))
    chunk_offsets = np.concatenate([[0], np.cumsum(starts, dtype=np.int32)[chunk_ends]])

    kept = word | single
    utf8 = np.frombuffer(codes[kept].tobytes().decode("utf-32-le").encode(), np.uint8)
    character_starts = np.flatnonzero((utf8 & 0xC0) != 0x80)
    piece_offsets = np.append(character_starts[starts[kept]], len(utf8))
    return arrow.strings_from_buffers(piece_offsets, utf8), chunk_offsets


def _segmented(run: re.Match[str]) -> str:
    from icu4py.breakers import WordBreaker

    return f" {' '.join(WordBreaker(run[0], 'en'))} "  # ICU picks its dictionary by script


def _classify(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    kinds = _KINDS.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == _Kind.UNSEEN.value].tolist()):
        _KINDS[code] = _kind_of(chr(code))
    return _KINDS.take(codes)


def _kind_of(character: str) -> _Kind:
    category = unicodedata.category(character)
    if character in _SPECIAL:
        return _SPECIAL[character]
    if category in ("Cf", "Me"):
        return _Kind.INVISIBLE
    if category[0] in "LMN":
        return _Kind.WORD
    return _Kind.SPACE if character.isspace() else _Kind.PUNCTUATION
