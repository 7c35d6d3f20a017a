"""Turns a batch of documents into word ids.

The text is cut at whitespace, and Arrow finds the distinct chunks. Only those, about a tenth of the
text, go through the Unicode rules; the result is then copied to every occurrence.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text import blobs
from gpu_topics.text.rewriting import changed, rewritten
from gpu_topics.text.words import BREAK, LINK, NAME, fold, split_chunks

_HOST = r"[\w-]+(?:\.[\w-]+)+"
_URL_REST = r"[!#-;=?-~]*"
_LINK = (
    rf"(?i:(?:https?|ftp)://|\bwww\.\w){_URL_REST}"
    rf"|\w[\w.+%!-]*@{_HOST}"
    rf"|(?:[\w-]+\.)+(?:com|org|net|edu|gov|(?:co|ac)\.uk)\b(?:/{_URL_REST})?"
    rf"|(?:[\w-]+\.)+(?:co|ly|be|io|gl)/{_URL_REST}"
    rf"|\B@\w+(?:@{_HOST})?(?:['’]s\b)?"  # a handle
    r"|\b(?:ht(?:t(?:ps?)?)?(?:…|\.\.\.)|h…|https?:/?(?:…|\.\.\.|$))"  # cut off by a length limit
)
# What a character of UTF-8 looks like in Windows-1252 or Latin-1.
_LATER_BYTE = r"[\x{80}-¿Œ-ƒˆ˜–-›€™]"
_MAY_BE_GARBLED = f"[Â-ß]{_LATER_BYTE}|[à-ð]{_LATER_BYTE}{{2}}"
_CHUNKS_TO_CHECK = 50


@dataclass(frozen=True)
class TokenBatch:
    """Documents whose tokens index this batch's own `words`, some of which may be unused."""

    words: pa.Array
    tokens: NDArray[np.int32]
    breaks: NDArray[np.bool_]
    lengths: NDArray[np.int64]
    links: int = 0
    garbled: str = ""  # an example of text that was once decoded wrongly


def tokenize(
    texts: pa.Array, language: str | None = None, keep_words: tuple[str, ...] = ()
) -> TokenBatch:
    names = _names_among(keep_words, language)
    distinct, chunks, document_offsets = _chunks(rewritten(texts, language, names))
    is_ascii = arrow.numbers_of(pc.string_is_ascii(distinct).cast(pa.uint8()), bool)
    pieces, first_pieces, piece_counts = _pieces(distinct, is_ascii)
    if names:
        pieces = _with_names(pieces, names)
    words, piece_ids = arrow.dictionary_encoded(pieces)

    # Lay each chunk's pieces out wherever the chunk occurs.
    chunks = chunks.astype(np.intp)
    counts = piece_counts.take(chunks)
    starts = arrow.offsets_from(counts)
    sources = first_pieces.take(chunks)
    sources -= starts[:-1]
    sources = np.repeat(sources, counts)
    sources += np.arange(len(sources))
    stream = piece_ids.take(sources)
    del counts, sources

    is_link, is_break = (stream == index_of(words, mark) for mark in (LINK, BREAK))
    is_break |= is_link
    positions = np.flatnonzero(~is_break)
    offsets = np.searchsorted(positions, starts[document_offsets])
    breaks = np.roll(is_break, 1).take(positions)
    breaks[offsets[offsets < len(breaks)]] = False
    links = int(np.count_nonzero(is_link))
    garbled = _garbled(distinct.take(arrow.number_array(np.flatnonzero(~is_ascii))))
    return TokenBatch(words, stream.take(positions), breaks, np.diff(offsets), links, garbled)


def split_at_spaces(texts: pa.Array) -> TokenBatch:
    """For new text under a model whose training tokens were taken as given."""
    lists = pc.ascii_split_whitespace(texts)
    words, tokens = arrow.dictionary_encoded(lists.values)
    offsets = arrow.numbers_of(lists.offsets, np.int32)
    positions = np.flatnonzero(tokens != index_of(words, ""))
    lengths = np.diff(np.searchsorted(positions, offsets))
    return TokenBatch(words, tokens[positions], np.zeros(len(positions), bool), lengths)


def given_tokens(tokens: list[str], lengths: list[int]) -> TokenBatch:
    ids = {word: index for index, word in enumerate(dict.fromkeys(tokens))}
    numbered = np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens))
    words = arrow.string_array(list(ids))
    return TokenBatch(words, numbered, np.zeros(len(tokens), bool), np.array(lengths, np.int64))


def words_in(
    texts: Iterable[str], capitals: Container[str] = (), language: str | None = None
) -> list[str]:
    """The words of these texts, as a corpus would spell them. Only `capitals` keep theirs."""
    words = (word for text in word_lists(texts, language) for word in text)
    return [word if word in capitals else word.lower() for word in words]


def word_lists(texts: Iterable[str], language: str | None = None) -> list[list[str]]:
    """The words of each text."""
    batch = tokenize(arrow.string_array(list(texts)), language)
    words = batch.words.take(arrow.number_array(batch.tokens)).to_pylist()
    ends = np.cumsum(batch.lengths).tolist()
    return [words[end - length : end] for end, length in zip(ends, batch.lengths, strict=True)]


def respellings(words: Sequence[str], language: str | None) -> dict[str, str]:
    """Today's spelling of each of these words that has one, for lists that were made elsewhere."""
    lists = word_lists(words, language)
    return {word: now[0] for word, now in zip(words, lists, strict=True) if len(now) == 1}


def kept_spellings(entries: Sequence[str], language: str | None) -> list[str]:
    """Entries as single words. One that the rules would part or cut short stays as it is."""
    typed = [" ".join(entry.split()) for entry in entries if any(map(str.isalnum, entry))]
    spelled = respellings(typed, language)
    names = (fold(entry).lower() for entry in typed)
    return [
        spelled[entry].lower() if entry in spelled and not _has_marks(name) else name
        for entry, name in zip(typed, names, strict=True)
    ]


def _has_marks(name: str) -> bool:
    return any(mark.isascii() and not mark.isalnum() for mark in name)


@lru_cache(maxsize=8)
def _names_among(keep_words: tuple[str, ...], language: str | None) -> list[str]:
    """The keep words that the rules would not leave whole."""
    spelled = respellings(keep_words, language) if keep_words else {}
    return [word for word in keep_words if spelled.get(word) != word and word.strip()]


def _with_names(pieces: pa.Array, names: Sequence[str]) -> pa.Array:
    marked = arrow.numbers_of(pc.starts_with(pieces, NAME).cast(pa.uint8()), bool)
    by_mark = {f"{NAME}{number}": name for number, name in enumerate(names)}
    return changed(pieces, np.flatnonzero(marked), lambda mark: by_mark.get(mark, mark))


def _garbled(chunks: pa.Array) -> str:
    suspects = chunks.filter(pc.match_substring_regex(chunks, _MAY_BE_GARBLED))
    for chunk in suspects[:_CHUNKS_TO_CHECK].to_pylist():
        from ftfy import fix_encoding

        if fix_encoding(chunk) != chunk:
            return chunk
    return ""


def _chunks(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32], NDArray[np.int64]]:
    """The distinct chunks, which of them stands at each place, and each document's first place."""
    # A chunk keeps the space that ends it, so the text is cut where it lies, without a copy.
    offsets, utf8 = arrow.string_buffers(texts)
    is_cut = np.empty(len(utf8) + 1, bool)
    np.less_equal(utf8, ord(" "), out=is_cut[1:])
    is_cut[offsets] = True
    cuts = np.flatnonzero(is_cut).astype(np.int64, copy=False)
    distinct, chunks = arrow.dictionary_encoded(arrow.strings_from_buffers(cuts, utf8))
    return pc.ascii_rtrim_whitespace(distinct), chunks, np.searchsorted(cuts, offsets)


def _pieces(
    chunks: pa.Array, is_ascii: NDArray[np.bool_]
) -> tuple[pa.Array, NDArray[np.int64], NDArray[np.int64]]:
    """The pieces of all chunks, with each chunk's first piece and number of pieces."""
    # The few chunks that may need the slower rules go apart, or all would pay for them.
    unusual = _may_hold_link(chunks) | ~is_ascii | _are_long(chunks)

    firsts, counts = np.empty((2, len(chunks)), np.int64)
    parts = [arrow.string_array([])]
    for may_hold_links in (False, True):
        if len(members := np.flatnonzero(unusual == may_hold_links)):
            group = chunks.take(arrow.number_array(members))
            if may_hold_links:
                group = pc.replace_substring_regex(group, _LINK, LINK)
                group = changed(group, np.flatnonzero(_are_long(group)), blobs.without_runs)
            pieces, offsets = split_chunks(_lines(group))
            firsts[members] = offsets[:-1] + sum(map(len, parts))
            counts[members] = np.diff(offsets)
            parts.append(pieces)
    return pa.concat_arrays(parts), firsts, counts


def _are_long(chunks: pa.Array) -> NDArray[np.bool_]:
    return np.diff(arrow.string_buffers(chunks)[0]) >= blobs.LONG


def _may_hold_link(chunks: pa.Array) -> NDArray[np.bool_]:
    """Every link has a colon, an @, or a full stop before its last character."""
    offsets, utf8 = arrow.string_buffers(chunks)
    stops = utf8 == ord(".")
    stops[offsets[offsets > 0] - 1] = False
    stops |= (utf8 == ord(":")) | (utf8 == ord("@"))
    found = np.zeros(len(chunks), bool)
    found[np.searchsorted(offsets, np.flatnonzero(stops), side="right") - 1] = True
    return found


def _lines(chunks: pa.Array) -> str:
    offsets, utf8 = arrow.string_buffers(chunks)
    return np.insert(utf8, offsets[1:], ord("\n")).tobytes().decode()


def index_of(words: pa.Array, word: str) -> int:
    return pc.index(words, arrow.string_array([word])[0]).as_py()
