"""What a word is. These rules see whitespace-free chunks of text, each ended by a newline."""

import re
import unicodedata
from enum import IntEnum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text import korean

# Besides words, a chunk yields these two pieces.
BREAK = "."
LINK = "\ufffc"
# With a number, it stands for a name that is kept whole. Unicode reserves it for such uses.
NAME = "\ufdd0"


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
    NAME: _Kind.WORD,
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
# Ligatures, the presentation forms of Hebrew and Arabic, and full-width letters.
_COMPATIBILITY_FORMS = re.compile("[\ufb00-\ufdcf\ufdf0-\ufdfb\ufe70-\ufefc\uff01-\uff9f]+")
_STRESS_MARK = re.compile("[\u0300\u0301](?<=[\u0400-\u04ff].)")
# In the next patterns a mark leads, and not the letter before it, for a quick search.
# French, Italian and Catalan glue articles to the next word.
_ELISION = re.compile(
    r"'(?=[aeiouyhàâéèêíîïòóôúœ\d])(?:(?<=\b[cdjlmnst]')|(?<=qu')|(?<=\bun')|(?<=\ball')"
    r"|(?<=\b(?:de|ne|su|da)ll')|(?<=\b(?:quell|quest)')|(?<=\b(?:anch|tutt|senz)'))"
)
_MIDDLE_INITIAL = re.compile(r"\.\n(?<=(?<![^\n])[A-HJ-ZА-Я]\.\n)")  # its stop ends no sentence
_POSSESSIVE = re.compile(r"'s\b(?<=[\w.+#]'s)")
_INITIAL = "[a-zà-öø-ÿα-ωа-я]"
_INITIALS = rf"\.(?<=(?<![\w.']){_INITIAL}\.)(?:{_INITIAL}\.)*{_INITIAL}\b"
_UNFINISHED_INITIALS = re.compile(rf"({_INITIALS})(?![.'])")
# Marks that are part of a word: U.S., C++, C#, R&D, 10,000, col·legi and Hebrew's acronyms.
_WORD_MARKS = tuple(
    map(
        re.compile,
        [
            rf"{_INITIALS}\.",
            r"\+(?<=\b[a-z]\+)\+",
            r"#(?<=\b[a-gj]#)(?![^\W\d])",
            r"&(?:(?<=\b[a-z]&)|(?<=\b[a-z]{2}&))(?=[a-z]\b)",
            r",(?<=\d,)(?=\d{3}\b)",
            r"\.(?<=\d\.)(?<![^\W\d]\d\.)(?<![^\W\d]\d\d\.)(?=\d+\b)",
            r"·(?<=l·)(?=l)",
            r'"(?<=[א-ת]")(?=[א-ת])',
        ],
    )
)
has_word_marks = re.compile("[.+#&]").search
_HANGUL = re.compile(korean.HANGUL)
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]+"
)


def fold(text: str, lower: bool = True) -> str:
    """One spelling for each word: composed, with plain apostrophes, lower case bar ACRONYMS."""
    if not text.isascii():
        text = _ENDLESS_MARKS.sub(r"\1", text)
        text = _COMPATIBILITY_FORMS.sub(lambda m: unicodedata.normalize("NFKC", m[0]), text)
        text = _STRESS_MARK.sub("", unicodedata.normalize("NFC", text))
        for variant, plain in ("’'", "ʼ'", "׳'", '״"', "İi", "ёе", "ЁЕ"):
            text = text.replace(variant, plain)
    if not lower:
        return text
    parts = _ACRONYM.split(text)
    parts[::2] = map(str.lower, parts[::2])
    return "".join(parts)


def split_chunks(chunks: str) -> tuple[pa.Array, NDArray[np.int64]]:
    """The words, breaks and links of all chunks, and where each chunk's pieces start."""
    chunks = fold(_MIDDLE_INITIAL.sub("\n", chunks))
    chunks = _POSSESSIVE.sub("", _ELISION.sub(" ", chunks))
    chunks = _UNFINISHED_INITIALS.sub(r"\1.", chunks)
    if not chunks.isascii():
        chunks = _UNSPACED.sub(_segmented, chunks)
        if _HANGUL.search(chunks) and korean.has_analyser():
            chunks = _HANGUL.sub(lambda word: f" {korean.content_words(word[0])} ", chunks)
    codes = np.frombuffer(chunks.encode("utf-32-le"), np.uint32)
    kinds = _classify(codes)
    for pattern in _WORD_MARKS:
        for marks in pattern.finditer(chunks):
            kinds[marks.start() : marks.end()] = _Kind.WORD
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
    if category == "Mn" and unicodedata.name(character).startswith(("ARABIC", "HEBREW")):
        return _Kind.INVISIBLE  # vowel marks, which most writers leave out
    if category[0] in "LMN":
        return _Kind.WORD
    return _Kind.SPACE if character.isspace() else _Kind.PUNCTUATION
