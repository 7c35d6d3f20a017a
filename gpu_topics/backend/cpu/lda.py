"""Twin of `kernels/lda.cu`."""

from typing import Any

import numpy as np

from ..base import Array
from .categorical import draw_from_products
from .compiler import inlined
from .random import random_bits, uniform
from .simd import (
    LANES,
    advanced,
    atomic_add,
    convert,
    keep_alive,
    pointer,
    prefetch,
    prefetch_to_write,
    splat,
)
from .vector_math import load, store

SLOTS = 4  # pieces sampled in turn, so that one's draw overlaps the next one's
MOVES = 2048  # changed cells gathered before they go to the shared table
MOVES_AHEAD = 24
TOKENS_AHEAD = 2


@inlined
def _apply_moves(table: Any, cells: Any, count: int) -> None:
    """Takes one from each even-placed cell, and adds one to the cell after it."""
    for place in range(0, count, 2):
        prefetch_to_write(advanced(table, cells[place + MOVES_AHEAD]))
        prefetch_to_write(advanced(table, cells[place + MOVES_AHEAD + 1]))
        atomic_add(advanced(table, cells[place]), -1)
        atomic_add(advanced(table, cells[place + 1]), 1)


def sample_lda(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    keys: Array,
    long_rows: Array,
    long_table: Array,
    theta_drawn: int,
    words: Array,
    phi: Array,
    scale: Array,
    alpha: Array,
    width: int,
    own_count: float,
    key: int,
    topics: Array,
    learning: int,
    word_counts: Array,
) -> None:
    words, topics, phi = pointer(words), pointer(topics), pointer(phi)
    scale, alpha, table = pointer(scale), pointer(alpha), pointer(word_counts)
    room = np.empty((2 * SLOTS + 1) * width + LANES, np.float32)
    all_counts = advanced(pointer(room), (-np.int64(room.ctypes.data) & 63) // 4)
    all_weights = advanced(all_counts, SLOTS * width)
    running = advanced(all_weights, SLOTS * width)
    move_room = np.zeros(MOVES + MOVES_AHEAD + 2 * SLOTS + 2, np.int32)
    slot_room = np.empty(3 * SLOTS, np.int64)
    live_room = np.empty(SLOTS, np.float32)
    moves, moved = pointer(move_room), 0
    begins, sizes, piece_keys = (
        pointer(slot_room),
        pointer(slot_room[SLOTS:]),
        pointer(slot_room[2 * SLOTS :]),
    )
    lives = pointer(live_room)

    for batch in range(first, last, SLOTS):
        slots = min(SLOTS, last - batch)
        for slot in range(slots):
            piece = order[batch + slot]
            begins[slot], sizes[slot] = starts[piece], lengths[piece]
            piece_keys[slot] = random_bits(key, keys[piece])
            counts, weights = (
                advanced(all_counts, slot * width),
                advanced(all_weights, slot * width),
            )
            long_row = np.int64(long_rows[piece])
            live = lives[slot] = np.float32(long_row < 0 or not theta_drawn)
            for index in range(0, width, LANES):
                if long_row < 0:
                    store(counts, index, splat(np.float32(0)))
                else:
                    store(counts, index, load(pointer(long_table), long_row * width + index))
            if long_row < 0:
                for token in range(begins[slot], begins[slot] + sizes[slot]):
                    counts[topics[token]] += np.float32(1)
            for index in range(0, width, LANES):
                store(
                    weights,
                    index,
                    (load(counts, index) + load(alpha, index) * live) * load(scale, index),
                )

        for step in range(sizes[0]):
            while sizes[slots - 1] <= step:
                slots -= 1
            for slot in range(slots):
                counts, weights = (
                    advanced(all_counts, slot * width),
                    advanced(all_weights, slot * width),
                )
                token, live = begins[slot] + step, lives[slot]
                old, row = topics[token], np.int64(words[token]) * width
                counts[old] -= live
                others = np.float32(1) - own_count / phi[row + old]
                weights[old] = (counts[old] + alpha[old] * live) * scale[old] * others
            for slot in range(slots):
                counts, weights = (
                    advanced(all_counts, slot * width),
                    advanced(all_weights, slot * width),
                )
                token, live = begins[slot] + step, lives[slot]
                old, row = np.int64(topics[token]), np.int64(words[token]) * width
                coming = (
                    np.int64(words[begins[slot] + min(step + TOKENS_AHEAD, sizes[slot] - 1)])
                    * width
                )
                for index in range(0, width, LANES):
                    prefetch(advanced(phi, coming + index))
                u = uniform(random_bits(np.uint64(piece_keys[slot]), np.uint64(step)))
                new = draw_from_products(weights, advanced(phi, row), running, width, u)
                new = new if new < width else old
                topics[token] = new
                moves[moved + 2 * slot], moves[moved + 2 * slot + 1] = row + old, row + new
            base = moved
            for slot in range(slots):
                counts, weights = (
                    advanced(all_counts, slot * width),
                    advanced(all_weights, slot * width),
                )
                token, live = begins[slot] + step, lives[slot]
                new = np.int64(topics[token])
                source, target = moves[base + 2 * slot], moves[base + 2 * slot + 1]
                old = new + source - target
                weights[old] = (counts[old] + alpha[old] * live) * scale[old]
                counts[new] += live
                weights[new] = (counts[new] + alpha[new] * live) * scale[new]
                moves[moved], moves[moved + 1] = source, target
                moved += 2 * (learning & (source != target))
            if moved >= MOVES:
                _apply_moves(table, moves, moved)
                moved = 0
    _apply_moves(table, moves, moved)
    keep_alive(room, move_room, slot_room, live_room)
