"""The rules that must see a whole document, before it is cut at whitespace.

Each looks for a telltale byte first, and rewrites only the documents that need it.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text import blobs, markup
from gpu_topics.text.words import BREAK, NAME, fold

Rows = NDArray[np.intp]

_BLANK_LINE = r"\n[ \t\x{a0}]*\n"
_CUT_WORD = re.compile(r"\b([^\W\d_]{2,}+)([-\u2010\xad])[ \t]*\n[ \t]*([^\W\d_]{2,})")
_LETTERS = re.compile(r"[^\W\d_]+")
_CONJUNCTIONS = ("and", "or", "und", "oder")  # "pre- and post-war"
_TURKISH_SUFFIX = re.compile(r"(?<=[\w.])['’ʼ][^\W\d_]+")
# PDFs spell the "ï" of "naïve" with a dotless i and an accent.
_TURKISH_LETTER = re.compile("(?<![¨´])ı(?![\u0300-\u036f¨´])|ğ")
_LEAST_TURKISH_SHARE = 0.005  # of the characters; Turkish has about ten times that
_PERSIAN_LETTERS, _ARABIC_LETTERS = re.compile("[پچژگکی]"), re.compile("[ةأإ]|\\bال")
_AS_PERSIAN, _AS_ARABIC = str.maketrans("يىك", "ییک"), str.maketrans("یکأإآٱ", "يكاااا")
_AS_ROMANIAN = str.maketrans("şţŞŢ", "șțȘȚ")


def rewritten(texts: pa.Array, language: str | None, names: Sequence[str]) -> pa.Array:
    """Each of `names` becomes NAME and its number, which no later rule will part."""
    utf8 = arrow.string_buffers(texts)[1].tobytes()
    if b"\r" in utf8:
        texts = pc.replace_substring_regex(texts, r"\r\n?", "\n")
    if b"\x1b" in utf8:
        texts = pc.replace_substring_regex(texts, r"\x1b\[[0-9;]*m", "")  # terminal colours
    if b"\n" in utf8:
        texts = _rewrite(texts, _with_long_runs(texts), blobs.SIGN, blobs.without_blocks)
        cut = r"\pL[-\x{2010}\x{ad}][ \t]*\n"
        texts = _rewrite(texts, _with_hyphens_at_line_ends(texts), cut, _with_cut_words_joined)
        texts = pc.replace_substring_regex(texts, _BLANK_LINE, f" {BREAK} ")
    if b"<br" in utf8:  # often the only tag, and then no parser is needed
        texts = pc.replace_substring_regex(texts, r"<br\s*/?>", f" {BREAK} ")
    texts = _rewrite(texts, _holding(texts, utf8, b"<&"), markup.SIGN, _without_markup)
    if names:
        texts = _rewrite(texts, np.arange(len(texts)), "", _name_marker(tuple(names)))
    retweet = r"\b(?i:rt|mt):?\s+@|\bRT@"
    texts = _rewrite(
        texts, _holding(texts, utf8, b"@"), retweet, lambda text: re.sub(retweet, " @", text)
    )
    return _in_own_spelling(texts, utf8, language)


def _in_own_spelling(texts: pa.Array, utf8: bytes, language: str | None) -> pa.Array:
    """Where languages share a script, a document's own letters tell whose rules apply."""
    if language == "tr":
        return _rewrite(texts, np.arange(len(texts)), "[I'’ʼ]", _as_turkish)
    # A capital may start a Turkish name in any language's text.
    turkish = r"(?:^|[\s'’])\p{Ll}*[ığ]"
    texts = _rewrite(texts, _holding(texts, utf8, b"\xc4"), turkish, _as_turkish_if_it_is)
    romanian = "[şţŞŢ]" if language == "ro" else "[ăţŢ]"
    rows = _holding(texts, utf8, b"\xc5")
    texts = _rewrite(texts, rows, romanian, lambda text: text.translate(_AS_ROMANIAN))
    rows = _holding(texts, utf8, b"\xd8\xd9\xda\xdb\xef")
    return _rewrite(texts, rows, r"\p{Arabic}", lambda text: _as_arabic_or_persian(text, language))


def _as_turkish_if_it_is(text: str) -> str:
    is_turkish = len(_TURKISH_LETTER.findall(text)) >= _LEAST_TURKISH_SHARE * len(text)
    return _as_turkish(text) if is_turkish else text


def _as_turkish(text: str) -> str:
    return _TURKISH_SUFFIX.sub("", text).replace("I\u0307", "İ").replace("I", "ı")


def _as_arabic_or_persian(text: str, language: str | None) -> str:
    text = fold(text, lower=False)
    if language in ("ar", "fa", "ur"):
        is_arabic = language == "ar"
    else:
        is_arabic = len(_ARABIC_LETTERS.findall(text)) >= len(_PERSIAN_LETTERS.findall(text))
    return text.translate(_AS_ARABIC if is_arabic else _AS_PERSIAN)


def _without_markup(text: str) -> str:
    return markup.without_markup(text).replace("\n\n", f" {BREAK} ")


def _with_cut_words_joined(text: str) -> str:
    """A hyphen stays where the halves are words and the whole is not, as in "well-known"."""
    elsewhere = set(_LETTERS.findall(_CUT_WORD.sub(" ", text).lower()))

    def is_word(word: str) -> bool:
        from wordfreq import get_frequency_dict

        return word in get_frequency_dict("en", "small") or word in elsewhere

    def joined(cut: re.Match[str]) -> str:
        start, hyphen, end = cut.groups()
        if hyphen == "\xad" or (whole := (start + end).lower()) in elsewhere:
            return start + end
        if end[0].isupper() != start[-1].isupper():
            return f"{start}-{end}"
        are_words = len(end) > 3 and is_word(start.lower()) and is_word(end.lower())
        is_compound = (are_words or end in _CONJUNCTIONS) and not is_word(whole)
        return f"{start}-{end}" if is_compound else start + end

    return _CUT_WORD.sub(joined, text)


@lru_cache(maxsize=8)
def _name_marker(names: tuple[str, ...]) -> Callable[[str], str]:
    numbers = {name: number for number, name in enumerate(names)}
    choices = _any_of([" ".join(name.split()) for name in names])
    pattern = re.compile(rf"(?:(?<=\w)-)?(?<!\w)({choices})(?:'s)?(?!\w)(?:-(?=\w))?", re.I)

    def mark(found: re.Match[str]) -> str:
        number = numbers.get(" ".join(fold(found[1]).lower().split()))
        return found[0] if number is None else f" {NAME}{number} "

    return lambda text: pattern.sub(mark, fold(text, lower=False))


def _any_of(names: Sequence[str], depth: int = 4) -> str:
    """Longer names first. It branches on their first letters, or each word would try each name."""

    def spelled(text: str) -> str:
        return r"\s+".join(map(re.escape, text.split(" ")))

    names = sorted(names, reverse=True)
    if not depth or len(names) == 1:
        return "|".join(map(spelled, names))
    return "|".join(
        f"{spelled(first)}(?:{_any_of([name[1:] for name in group], depth - 1)})"
        for first, group in groupby(names, lambda name: name[:1])
    )


def _rewrite(texts: pa.Array, rows: Rows, sign: str, rule: Callable[[str], str]) -> pa.Array:
    """Apply the rule to those of the rows in which RE2 finds the sign."""
    if len(rows) and sign:
        found = pc.match_substring_regex(texts.take(arrow.number_array(rows)), sign)
        rows = rows[arrow.numbers_of(found.cast(pa.uint8()), bool)]
    return changed(texts, rows, rule)


def changed(texts: pa.Array, rows: Rows, rule: Callable[[str], str]) -> pa.Array:
    if not len(rows):
        return texts
    new = list(map(rule, texts.take(arrow.number_array(rows)).to_pylist()))
    sources = np.arange(len(texts))
    sources[rows] = len(texts) + np.arange(len(rows))
    return pa.concat_arrays([texts, arrow.string_array(new)]).take(arrow.number_array(sources))


def _holding(texts: pa.Array, before: bytes, telltales: bytes) -> Rows:
    """The rows with any of these bytes, if the batch had them before it was rewritten."""
    offsets, utf8 = arrow.string_buffers(texts)
    places = [np.flatnonzero(utf8 == byte) for byte in telltales if byte in before]
    return _rows_at(offsets, np.concatenate([np.zeros(0, np.intp), *places]))


def _with_long_runs(texts: pa.Array) -> Rows:
    """The rows where 24 bytes on end, found eight at a time, hold no space."""
    offsets, utf8 = arrow.string_buffers(texts)
    solid = (utf8[: len(utf8) // 8 * 8] <= ord(" ")).view(np.uint64) == 0
    return _rows_at(offsets, 8 * np.flatnonzero(solid[:-2] & solid[1:-1] & solid[2:]) + 8)


def _with_hyphens_at_line_ends(texts: pa.Array) -> Rows:
    offsets, utf8 = arrow.string_buffers(texts)
    ends = np.flatnonzero(utf8 == ord("\n"))
    last_bytes = list(b"-\x90\xad \t")  # of the three hyphens, or of space after one
    return _rows_at(offsets, ends[np.isin(utf8[ends - 1], last_bytes)])


def _rows_at(offsets: NDArray[np.int64], places: Rows) -> Rows:
    return np.flatnonzero(np.bincount(np.searchsorted(offsets, places, side="right") - 1))
