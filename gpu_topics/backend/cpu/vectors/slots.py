"""Sixteen pieces sampled side by side, a stretch of 16 tokens at a time: a warp's teams, on a CPU.

A slot that runs out of tokens within a stretch goes on with word 0 and topic 0, and what it draws
is not written back.
"""

from collections import namedtuple
from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.random import random_bits
from gpu_topics.backend.cpu.vectors.moves import log_move
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    load_where,
    pointer,
    prefetch,
    store_where,
)
from gpu_topics.backend.cpu.vectors.simd import (
    convert,
    counting_from,
    load,
    lowest_bit,
    mask_bits,
    reinterpret,
    splat,
    store,
)
from gpu_topics.backend.cpu.vectors.types import LANES

SLOTS = LANES
STRETCH = LANES

# Pointers. The first three hold a value for each slot, the others one for each token of a stretch.
Slots = namedtuple("Slots", "starts lengths keys words next_words olds news")


@inlined
def aligned(room: Any) -> Any:
    """The first cache line of a float32 array with 16 elements to spare."""
    return advanced(pointer(room), (-np.int64(room.ctypes.data) & 63) // 4)


@inlined
def new_slots() -> tuple[Any, Any]:
    """The slots, and the arrays to keep alive."""
    by_slot, by_token = np.zeros(3 * SLOTS, np.int64), np.zeros(4 * SLOTS * STRETCH, np.int32)
    pieces, tokens, size = pointer(by_slot), pointer(by_token), SLOTS * STRETCH
    slots = Slots(
        pieces,
        advanced(pieces, SLOTS),
        advanced(pieces, 2 * SLOTS),
        tokens,
        advanced(tokens, size),
        advanced(tokens, 2 * size),
        advanced(tokens, 3 * size),
    )
    return slots, (by_slot, by_token)


@inlined
def place_pieces(
    slots: Any, pieces: Any, starts: Any, lengths: Any, keys: Any, key: Any, words: Any, topics: Any
) -> None:
    for slot, piece in enumerate(pieces):
        slots.starts[slot], slots.lengths[slot] = starts[piece], lengths[piece]
        slots.keys[slot] = random_bits(key, keys[piece])
        prefetch(advanced(words, starts[piece]))
        for step in range(0, min(lengths[piece], 256), 32):
            prefetch(advanced(topics, starts[piece] + step))


@inlined
def count_topics(
    slots: Any, slot: int, topics: Any, long_table: Any, long_row: int, counts: Any, width: int
) -> None:
    """Fills `counts` from the piece's tokens, or from its long document's row."""
    for index in range(0, width, LANES):
        zeros = splat(np.float32(0))
        store(counts, index, zeros if long_row < 0 else load(long_table, long_row * width + index))
    if long_row < 0 and 4 * slots.lengths[slot] < width:  # so few that they seldom meet in a cell
        for token in range(slots.starts[slot], slots.starts[slot] + slots.lengths[slot]):
            counts[topics[token]] += np.float32(1)
    elif long_row < 0:
        whole = as_integers(counts)
        for token in range(slots.starts[slot], slots.starts[slot] + slots.lengths[slot]):
            whole[topics[token]] += 1
        for index in range(0, width, LANES):
            store(counts, index, convert(load(whole, index), np.float32))


@inlined
def load_stretch(slots: Any, used: int, start: int, words: Any, topics: Any) -> int:
    """Returns how many of the `used` slots, which are longest first, reach this stretch."""
    while slots.lengths[used - 1] <= start:
        used -= 1
    places = counting_from(start)
    for slot in range(used):
        token, length, at = slots.starts[slot] + start, slots.lengths[slot], slot * STRETCH
        store(slots.words, at, load_where(advanced(words, token), places < length))
        store(slots.next_words, at, load_where(advanced(words, token + 1), places < length - 1))
        store(
            slots.olds, at, convert(load_where(advanced(topics, token), places < length), np.int32)
        )
        prefetch(advanced(words, token + 2 * STRETCH))
    return used


@inlined
def slot_bits(slots: Any, step: int) -> Any:
    """The random bits of each slot's token at this place in its piece."""
    return random_bits(reinterpret(load(slots.keys, 0), np.uint64), np.uint64(step))


@inlined
def store_stretch(
    slots: Any,
    used: int,
    start: int,
    topics: Any,
    learning: int,
    width: int,
    log: Any,
    table: Any,
    locks: Any,
) -> None:
    """Writes the new topics back and, if `learning`, logs their moves in the words' table."""
    for first in range(0, used, 4):  # four slots to a mask, for fewer unforeseen ends of loops
        changed = 0
        for slot in range(first, min(first + 4, used)):
            inside = counting_from(start) < slots.lengths[slot]
            news = load(slots.news, slot * STRETCH)
            store_where(
                advanced(topics, slots.starts[slot] + start), inside, convert(news, np.uint16)
            )
            moved = inside & (news != load(slots.olds, slot * STRETCH))
            changed |= mask_bits(moved) << (slot - first) * STRETCH
        while changed and learning:
            at = first * STRETCH + lowest_bit(changed)
            changed &= changed - 1
            log_move(log, slots.words[at], width, slots.olds[at], slots.news[at], table, locks)


@inlined
def load_numbers(values: Any, first: int, inside: Any) -> Any:
    return convert(load_where(advanced(values, first), inside), np.int32)
