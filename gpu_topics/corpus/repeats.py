"""Finds copies of documents and the passages that documents share.

Mining phrases takes a pass for each length. This takes three passes whatever the length, and keeps
in memory only a part of the keys at a time, and those that repeat.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus.aside import Aside, Flags, mark
from gpu_topics.corpus.passages import (
    FORMULA,
    WINDOW,
    WINDOW_WORDS,
    Chunk,
    Keys,
    KeySet,
    Places,
    Text,
    kinds_of,
)
from gpu_topics.storage.scratch import Spool

COPY_TOKENS = 12
QUOTATION_WORDS = 20  # telling words, which are a passage even if only two rows have them
LONG_DOCUMENT_TOKENS = 80  # among these, a short text that many rows have is a placeholder
WIDESPREAD_DOCUMENTS, WIDESPREAD_SHARE = 5, 0.005
# A passage of this many telling words in fewer documents is a reprinted story or a quoted letter.
STORY_WORDS, STORY_DOCUMENTS = 40, 20
_TOKENS_SORTED_AT_ONCE = 1 << 24
_MOST_PARTS = 128
_COMMON_SHARE = 0.003  # of the telling words


def originals_of(text: Text, bracketed: NDArray[np.bool_] | None) -> Places:
    """For each row, the first with the same telling words. A short answer is its own original."""
    lengths = np.diff(text.offsets)
    keys, telling = np.zeros(len(lengths), np.uint64), np.zeros(len(lengths), np.int64)
    for chunk in text.chunks():
        keys[chunk.rows] = chunk.keys(chunk.bounds[:-1], chunk.bounds[1:])
        telling[chunk.rows] = chunk.lengths
    long = (lengths >= COPY_TOKENS) & (telling >= 4) | (telling >= WINDOW_WORDS)
    if bracketed is not None:
        long |= bracketed
    if lengths.any() and np.median(lengths[lengths > 0]) >= LONG_DOCUMENT_TOKENS:
        long[:] = True
    rows = np.flatnonzero(long & (telling > 0))
    _, firsts, groups = np.unique(keys[rows], return_index=True, return_inverse=True)
    originals = np.arange(len(lengths))
    originals[rows] = rows[firsts][groups]
    return originals


def mark_repeats(
    flags: Flags,
    text: Text,
    counts: NDArray[np.int64],
    originals: Places,
    known: Keys,
    folder: Path | None,
) -> Keys:
    """Flag copies and shared passages, and return the keys of the boilerplate.

    A `known` key is boilerplate if any row has it.
    """
    is_copy = originals != np.arange(len(originals))
    copies = np.flatnonzero(is_copy)
    mark(flags, text.offsets[copies], text.offsets[copies + 1], Aside.REPEAT)
    documents = np.count_nonzero(np.diff(text.offsets)[~is_copy])
    many = max(WIDESPREAD_DOCUMENTS, int(WIDESPREAD_SHARE * documents))
    needed = np.array([WIDESPREAD_DOCUMENTS, many, many])  # documents, for each kind
    keys = np.union1d(_frequent_keys(text, is_copy, np.array([2, many, many]), folder), known)
    if not len(keys):
        return keys

    kinds, wanted = kinds_of(keys), KeySet(keys)
    holders, first_rows = np.zeros(len(keys), np.int64), np.full(len(keys), len(originals))
    rarest = np.zeros(len(keys), np.int64)
    spool, sizes = Spool(np.int64, folder), []
    for chunk, (ids, starts, ends) in text.map(lambda chunk: (chunk, wanted.found_in(chunk))):
        rarest[ids] = chunk.least(counts, starts, ends)
        rows = chunk.row_of[starts].astype(np.int64)
        # A short stretch that is much of its document may be an answer, so it is no evidence.
        evidence = (kinds[ids] < FORMULA) | (chunk.lengths[rows] >= 2 * (ends - starts) + 3)
        evidence &= ~is_copy[chunk.rows][rows]
        pairs = np.sort(ids[evidence] << 32 | rows[evidence])
        np.add.at(holders, pairs[np.diff(pairs, prepend=-1) > 0] >> 32, 1)
        rows += chunk.rows.start
        np.minimum.at(first_rows, ids, rows)
        ranges = np.array(chunk.token_ranges(starts, ends)) + chunk.span.start
        spool.append(np.vstack([ids, rows, starts, ranges]))
        sizes.append(5 * len(ids))

    # A few very common words meet by chance, and such meetings are few among their uses.
    by_chance = (rarest > _COMMON_SHARE * counts[text.keys != 0].sum()) & (rarest > 4 * holders)
    widespread, in_story = (holders >= needed[kinds]) & ~by_chance, np.zeros(len(keys), bool)
    parts = [part.reshape(5, -1) for part in np.split(spool.finish(), np.cumsum(sizes)[:-1])]
    for ids, _, places, _, _ in parts:
        in_story[ids[_in_stories(places, widespread[ids] & (kinds[ids] == WINDOW))]] = True
    is_known = np.isin(keys, known) & (first_rows < len(originals))
    boilerplate = is_known | (widespread & ~(in_story & (holders < max(STORY_DOCUMENTS, many))))
    for ids, rows, places, starts, ends in parts:
        later, common = rows > first_rows[ids], boilerplate[ids]
        repeated = later & (common | widespread[ids])
        windows = np.flatnonzero(later & (kinds[ids] == WINDOW))
        repeated[windows[_in_quotations(places[windows], first_rows[ids[windows]])]] = True
        mark(flags, starts[repeated], ends[repeated], Aside.REPEAT)
        mark(flags, starts[common], ends[common], Aside.BOILERPLATE)
    return keys[boilerplate]


def _in_stories(places: Places, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which stretches start in a long run of the chosen windows, each overlapping the next."""
    starts = np.sort(places[chosen])
    if not len(starts):
        return chosen
    gaps = np.diff(starts) >= WINDOW_WORDS
    firsts, ends = starts[np.append(True, gaps)], starts[np.append(gaps, True)] + WINDOW_WORDS
    runs = np.searchsorted(firsts, places, side="right") - 1
    return (runs >= 0) & (places < ends[runs]) & (ends - firsts >= STORY_WORDS)[runs]


def _in_quotations(places: Places, sources: Places) -> Places:
    """Which of the windows that start at these places are in a long unbroken run of them.

    A run that keeps changing the row that it comes from is a patchwork made by chance.
    """
    order = np.argsort(places)
    runs = np.cumsum(np.diff(places[order], prepend=-2) > 1)
    lengths = np.bincount(runs)
    changes = np.bincount(
        runs[1:], (np.diff(sources[order]) != 0) & (np.diff(runs) == 0), len(lengths)
    )
    return order[((lengths > QUOTATION_WORDS - WINDOW_WORDS) & (lengths >= 6 * changes))[runs]]


def mark_boilerplate(flags: Flags, text: Text, known: Keys) -> None:
    """For new text, in which no row's flags may depend on another row."""
    wanted = KeySet(known)
    for chunk in text.chunks():
        _, starts, ends = wanted.found_in(chunk)
        mark(flags[chunk.span], *chunk.token_ranges(starts, ends), Aside.BOILERPLATE)


def _frequent_keys(
    text: Text, is_copy: NDArray[np.bool_], needed: NDArray[np.int64], folder: Path | None
) -> Keys:
    """Sorted keys that occur often enough, though perhaps in too few documents."""
    count = min(_MOST_PARTS, 1 + len(text.tokens) // _TOKENS_SORTED_AT_ONCE)
    parts = [Spool(np.uint64, folder) for _ in range(count)]
    cuts = np.array([2**64 * part // count for part in range(1, count)], np.uint64)

    def keys_by_part(chunk: Chunk) -> list[Keys]:
        copies = is_copy[chunk.rows]
        if copies.all():
            return []
        own = np.repeat(~copies, chunk.lengths)
        keys = np.concatenate([keys.compress(own.take(at)) for keys, at, _ in chunk.stretches()])
        if count > 1:
            keys.sort()
        return np.split(keys, np.searchsorted(keys, cuts))

    for found in text.map(keys_by_part):
        for spool, part in zip(parts, found, strict=False):
            spool.append(part)
    frequent = []
    while parts:
        keys = parts.pop(0).finish()
        keys.sort()
        keys, again = np.unique(keys[1:][keys[1:] == keys[:-1]], return_counts=True)
        frequent.append(keys[again + 1 >= needed[kinds_of(keys)]])
    return np.concatenate(frequent)
