"""Turns a batch of documents into word ids.

Arrow cuts the text at whitespace and finds the distinct chunks. Only those, about a tenth of the
text, go through the Unicode rules; the result is then copied to every occurrence.
"""

from collections.abc import Iterable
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
)
_HOST = r"[\w-]+(?:\.[\w-]+)+"
_URL_REST = r"[!#-;=?-~]*"
_LINK = (
    rf"(?i:(?:https?|ftp)://|\bwww\.){_URL_REST}"
    rf"|\w[\w.+%!-]*@{_HOST}"
    rf"|(?:[\w-]+\.)+(?:com|org|net|edu|gov|(?:co|ac)\.uk)\b(?:/{_URL_REST})?"
)


@dataclass(frozen=True)
class TokenBatch:
    """Documents whose tokens index this batch's own `words`, some of which may be unused."""

    words: list[str]
    tokens: NDArray[np.int32]
    breaks: NDArray[np.bool_]
    lengths: NDArray[np.int64]
    links: int = 0


def tokenize(texts: pa.Array) -> TokenBatch:
    utf8 = arrow.string_buffers(texts)[1].tobytes()
    for first_character, pattern, replacement in _LAYOUT:
        if first_character in utf8:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    distinct, chunks, document_offsets = _chunks(texts)
    pieces, piece_offsets = split_chunks(_lines(pc.replace_substring_regex(distinct, _LINK, LINK)))
    words, piece_ids = _encoded(pieces)

    # Lay each chunk's pieces out wherever the chunk occurs.
    counts = np.diff(piece_offsets).take(chunks)
    starts = arrow.offsets_from(counts)
    sources = np.repeat(piece_offsets.take(chunks) - starts[:-1], counts)
    sources += np.arange(len(sources))
    stream = piece_ids.take(sources)

    names = words.to_pylist()
    is_link, is_break = (stream == (names.index(m) if m in names else -1) for m in (LINK, BREAK))
    is_break |= is_link
    positions = np.flatnonzero(~is_break)
    offsets = np.searchsorted(positions, starts[document_offsets])
    breaks = np.roll(is_break, 1).take(positions)
    breaks[offsets[offsets < len(breaks)]] = False
    links = int(np.count_nonzero(is_link))
    return TokenBatch(names, stream.take(positions), breaks, np.diff(offsets), links)


def split_at_spaces(texts: pa.Array) -> TokenBatch:
    """For new text under a model whose training tokens were taken as given."""
    words, tokens, offsets = _chunks(texts)
    names = words.to_pylist()
    positions = np.flatnonzero(tokens != (names.index("") if "" in names else -1))
    lengths = np.diff(np.searchsorted(positions, offsets))
    return TokenBatch(names, tokens[positions], np.zeros(len(positions), bool), lengths)


def given_tokens(tokens: list[str], lengths: list[int]) -> TokenBatch:
    ids = {word: index for index, word in enumerate(dict.fromkeys(tokens))}
    numbered = np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens))
    return TokenBatch(list(ids), numbered, np.zeros(len(tokens), bool), np.array(lengths, np.int64))


def words_in(texts: Iterable[str]) -> list[str]:
    """The words of these texts, as a corpus would spell them."""
    batch = tokenize(arrow.string_array(list(texts)))
    return [batch.words[token] for token in batch.tokens.tolist()]


def _chunks(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32], NDArray[np.int32]]:
    """The distinct chunks, which of them stands at each place, and each document's first place."""
    lists = pc.ascii_split_whitespace(texts)
    return *_encoded(lists.values), arrow.numbers_of(lists.offsets, np.int32)


def _encoded(strings: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    encoded = pc.dictionary_encode(strings)
    return encoded.dictionary, arrow.numbers_of(encoded.indices, np.int32)


def _lines(strings: pa.Array) -> str:
    offsets, utf8 = arrow.string_buffers(strings)
    return np.insert(utf8, offsets[1:], ord("\n")).tobytes().decode()
