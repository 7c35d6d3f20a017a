"""Turns a batch of documents into word ids.

The text is cut at whitespace, and Arrow finds the distinct chunks. Only those, about a tenth of the
text, go through the Unicode rules; the result is then copied to every occurrence.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text.words import BREAK, LINK, split_chunks

_TAG_END = r"(?:\s+[\w-]+=[^<>]*)?\s*/?>"
_BLOCK_TAG = r"</?(?i:br|p|div|li|ul|ol|h[1-6]|hr|tr|td|th|table|blockquote|pre|img)" + _TAG_END
_INLINE_TAG = r"</?(?i:a|b|i|u|em|strong|span|font|code|sub|sup)" + _TAG_END
# Each pattern runs only on batches that hold its first character.
_LAYOUT = (
    (b"\r", r"\r\n?", "\n"),
    (b"\n", r"\n[ \t\x{a0}]*\n", f" {BREAK} "),
    (b"<", _BLOCK_TAG, f" {BREAK} "),
    (b"<", _INLINE_TAG, " "),
    (b"\x1b", r"\x1b\[[0-9;]*m", ""),  # terminal colours
)
_HOST = r"[\w-]+(?:\.[\w-]+)+"
_URL_REST = r"[!#-;=?-~]*"
_LINK = (
    rf"(?i:(?:https?|ftp)://|\bwww\.\w){_URL_REST}"
    rf"|\w[\w.+%!-]*@{_HOST}"
    rf"|(?:[\w-]+\.)+(?:com|org|net|edu|gov|(?:co|ac)\.uk)\b(?:/{_URL_REST})?"
    rf"|(?:[\w-]+\.)+(?:co|ly|be|io|gl)/{_URL_REST}"
)


@dataclass(frozen=True)
class TokenBatch:
    """Documents whose tokens index this batch's own `words`, some of which may be unused."""

    words: pa.Array
    tokens: NDArray[np.int32]
    breaks: NDArray[np.bool_]
    lengths: NDArray[np.int64]
    links: int = 0


def tokenize(texts: pa.Array) -> TokenBatch:
    utf8 = arrow.string_buffers(texts)[1].tobytes()
    for first_character, pattern, replacement in _LAYOUT:
        if first_character in utf8:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    del utf8
    distinct, chunks, document_offsets = _chunks(texts)
    pieces, first_pieces, piece_counts = _pieces(distinct)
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
    return TokenBatch(words, stream.take(positions), breaks, np.diff(offsets), links)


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


def words_in(texts: Iterable[str], capitals: Container[str] = ()) -> list[str]:
    """The words of these texts, as a corpus would spell them. Only `capitals` keep theirs."""
    batch = tokenize(arrow.string_array(list(texts)))
    words = batch.words.take(arrow.number_array(batch.tokens)).to_pylist()
    return [word if word in capitals else word.lower() for word in words]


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


def _pieces(chunks: pa.Array) -> tuple[pa.Array, NDArray[np.int64], NDArray[np.int64]]:
    """The pieces of all chunks, with each chunk's first piece and number of pieces."""
    # The few chunks that may need the slower rules go apart, or all would pay for them.
    unusual = _has_inner_stop(chunks)
    unusual |= ~arrow.numbers_of(pc.string_is_ascii(chunks).cast(pa.uint8()), bool)

    firsts, counts = np.empty((2, len(chunks)), np.int64)
    parts = [arrow.string_array([])]
    for may_hold_links in (False, True):
        if len(members := np.flatnonzero(unusual == may_hold_links)):
            group = chunks.take(arrow.number_array(members))
            if may_hold_links:
                group = pc.replace_substring_regex(group, _LINK, LINK)
            pieces, offsets = split_chunks(_lines(group))
            firsts[members] = offsets[:-1] + sum(map(len, parts))
            counts[members] = np.diff(offsets)
            parts.append(pieces)
    return pa.concat_arrays(parts), firsts, counts


def _has_inner_stop(chunks: pa.Array) -> NDArray[np.bool_]:
    """Every link has a full stop or a colon before its last character."""
    offsets, utf8 = arrow.string_buffers(chunks)
    stops = (utf8 == ord(".")) | (utf8 == ord(":"))
    stops[offsets[offsets > 0] - 1] = False
    found = np.zeros(len(chunks), bool)
    found[np.searchsorted(offsets, np.flatnonzero(stops), side="right") - 1] = True
    return found


def _lines(chunks: pa.Array) -> str:
    offsets, utf8 = arrow.string_buffers(chunks)
    return np.insert(utf8, offsets[1:], ord("\n")).tobytes().decode()


def index_of(words: pa.Array, word: str) -> int:
    return pc.index(words, arrow.string_array([word])[0]).as_py()
