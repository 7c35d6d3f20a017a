"""Twins of `kernels/counts.cu`."""

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.random import below, random_bits
from gpu_topics.backend.cpu.vectors.pointers import advanced, atomic_add, pointer


def draw_uniformly(
    first: int,
    last: int,
    starts: Array,
    lengths: Array,
    keys: Array,
    choices: int,
    key: int,
    values: Array,
) -> None:
    for piece in range(first, last):
        piece_key = random_bits(key, keys[piece])
        for step in range(lengths[piece]):
            values[starts[piece] + step] = below(random_bits(piece_key, np.uint64(step)), choices)


def count_by_word(
    first: int, last: int, words: Array, values: Array, width: int, table: Array
) -> None:
    for token in range(first, last):
        atomic_add(advanced(pointer(table), np.int64(words[token]) * width + values[token]), 1)


def count_by_document(
    first: int,
    last: int,
    starts: Array,
    lengths: Array,
    rows: Array,
    long_rows: Array,
    first_row: int,
    values: Array,
    width: int,
    table: Array,
) -> None:
    for piece in range(first, last):
        row = advanced(pointer(table), np.int64(rows[piece] - first_row) * width)
        own = advanced(pointer(values), starts[piece])
        if long_rows[piece] < 0:  # no other piece has this row
            for step in range(lengths[piece]):
                row[own[step]] += 1
        else:
            # Counted apart first, since an atomic addition costs as much as ten plain ones.
            apart = np.zeros(width, np.int32)
            for step in range(lengths[piece]):
                apart[own[step]] += 1
            for value in range(width):
                if apart[value]:
                    atomic_add(advanced(row, value), apart[value])


def hash_pieces(
    first: int, last: int, starts: Array, lengths: Array, words: Array, hashes: Array
) -> None:
    for piece in range(first, last):
        state = np.uint64(0)
        for step in range(lengths[piece]):
            state = random_bits(state, np.uint64(words[starts[piece] + step] + 1))
        hashes[piece] = state
