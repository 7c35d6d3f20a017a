"""Tokens that are set aside for where they stand, whatever the status of their word."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.storage.scratch import Scratch
from gpu_topics.text.cleaning import Cleaning, splitter
from gpu_topics.text.counting import kept_offsets, row_spans, spans

Flags = NDArray[np.uint8]
_LEAST_OWN_SHARE = 0.05
_MOST_TOKENS_IN_MEMORY = 1 << 26


class Aside(IntEnum):
    """Bits that are stored in corpus files, so the numbers never change."""

    REPEAT = 1  # an earlier row has this text, so it does not shape the topics
    BOILERPLATE = 2  # many rows have this text, so it does not shape a row's shares
    STOP_PHRASE = 4


UNFITTED = Aside.REPEAT | Aside.STOP_PHRASE


def mark(flags: Flags, starts: NDArray[np.int64], ends: NDArray[np.int64], flag: Aside) -> None:
    """Ranges may overlap, and come in any order."""
    if not len(starts):
        return
    starts, ends = np.sort(starts), np.sort(ends)
    gaps = starts[1:] > ends[:-1]
    joined = starts[np.append(True, gaps)].tolist(), ends[np.append(gaps, True)].tolist()
    for start, end in zip(*joined, strict=True):
        flags[start:end] |= flag.value


def mark_stop_phrases(
    flags: Flags,
    words: pa.Array,
    tokens: NDArray[np.int32],
    breaks: NDArray[np.bool_],
    offsets: NDArray[np.int64],
    phrases: Sequence[str],
    cleaning: Cleaning,
) -> None:
    """The text may have a break only where the entry has one."""
    if not phrases:
        return
    entries = splitter(cleaning)(arrow.string_array(phrases))
    ids = {word: id for id, word in enumerate(w.lower() for w in entries.words.to_pylist())}
    own = np.array([ids[word.lower()] for word in entries.words.to_pylist()])[entries.tokens]
    cuts = np.cumsum(entries.lengths)[:-1]
    wanted = list(zip(np.split(own, cuts), np.split(entries.breaks, cuts), strict=True))
    in_entries = np.array([ids.get(word.lower(), -1) for word in words.to_pylist()], np.int32)
    for rows in row_spans(offsets):
        span = slice(offsets[rows.start], offsets[rows.stop])
        text, parted = in_entries.take(tokens[span]), breaks[span]
        places = np.flatnonzero(text >= 0)
        places = places[np.argsort(text[places], kind="stable")]
        by_word = np.searchsorted(text[places], np.arange(len(entries.words) + 1))
        ends = offsets[np.searchsorted(offsets, places + span.start, "right")] - span.start
        for entry, may_break in wanted:
            if len(entry) < 2:
                continue
            first = slice(by_word[entry[0]], by_word[entry[0] + 1])
            starts = places[first][places[first] + len(entry) <= ends[first]]
            for step in range(1, len(entry)):
                at = starts + step
                starts = starts[(text[at] == entry[step]) & (may_break[step] | ~parted[at])]
            mark(flags[span], starts, starts + len(entry), Aside.STOP_PHRASE)


def unshared(
    flags: Flags, tokens: NDArray[np.int32], offsets: NDArray[np.int64], known: NDArray[np.bool_]
) -> Flags:
    """1 for a token that does not shape its row's shares. A row of boilerplate alone keeps it."""
    stop, either = Aside.STOP_PHRASE.value, Aside.STOP_PHRASE | Aside.BOILERPLATE
    whole, own = (np.diff(kept_offsets(tokens, offsets, known, flags, m)) for m in (stop, either))
    masks = np.where(own > _LEAST_OWN_SHARE * whole, either, stop).astype(np.uint8)
    result = np.repeat(masks, np.diff(offsets))
    result &= flags
    return np.minimum(result, 1, out=result)


def without(
    tokens: NDArray[np.int32],
    breaks: NDArray[np.bool_],
    offsets: NDArray[np.int64],
    words: int,
    flags: Flags,
    mask: int,
) -> dict[str, NDArray[np.generic]]:
    """The arrays of a corpus that lacks the tokens flagged with `mask`. A gap is a break."""
    new_offsets = kept_offsets(tokens, offsets, np.ones(words, bool), flags, mask)
    size, filled = int(new_offsets[-1]), 0
    empty = Scratch().empty if size > _MOST_TOKENS_IN_MEMORY else np.empty
    new_tokens, parted = empty(size, np.int32), empty(size, bool)
    counts = np.zeros(words, np.int64)
    for span in spans(len(tokens)):
        kept = flags[span] & mask == 0
        after_gap = np.append(flags[span.start - 1] & mask != 0, ~kept[:-1])
        part = tokens[span][kept]
        new_tokens[filled : filled + len(part)] = part
        parted[filled : filled + len(part)] = (breaks[span] | after_gap)[kept]
        filled += len(part)
        counts += np.bincount(part, minlength=words)
    parted[new_offsets[new_offsets < len(parted)]] = False
    arrays = {"tokens": new_tokens, "breaks": parted, "offsets": new_offsets}
    return {**arrays, "word_counts": counts}
