"""Twins of `kernels/window_counts.cu`."""

from typing import Any

import numpy as np

from ..base import Array
from .compiler import inlined
from .simd import advanced, atomic_add, keep_alive, pointer, prefetch_to_write
from .window_links import context_of, is_dense, own_of, size_of, start_of

BLOCK = 64  # tokens whose cells are fetched together before any is written
ROOM = 2 * BLOCK + 1


@inlined
def _note(changes: Any, count: int, table: Any, cell: int, value: int, wanted: int) -> int:
    """Adds a change to a list without a branch, which would be a toss of a coin."""
    changes[count] = cell << 16 | value
    prefetch_to_write(advanced(table, cell * wanted))
    return count + wanted


@inlined
def _add_all(table: Any, changes: Any, count: int) -> None:
    """A value of 0 takes one away."""
    for place in range(count):
        atomic_add(advanced(table, changes[place] >> 16), 2 * (changes[place] & 1) - 1)


def publish_window(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    leads: Array,
    words: Array,
    start_symbol: int,
    links: Array,
    width: int,
    window: int,
    fresh: int,
    old_topics: Array,
    old_lags: Array,
    old_tables: Array,
    topics: Array,
    lags: Array,
    tables: Array,
    slots: Array,
    cells: Array,
    context_counts: Array,
    table_counts: Array,
) -> None:
    old_topics, old_lags, old_tables = pointer(old_topics), pointer(old_lags), pointer(old_tables)
    topics, lags, tables, links = pointer(topics), pointer(lags), pointer(tables), pointer(links)
    slots, cells = pointer(slots), pointer(cells)
    context_counts, table_counts = pointer(context_counts), pointer(table_counts)
    room = np.empty(5 * ROOM, np.int64)
    changed = pointer(room)
    to_slots, to_cells = advanced(changed, ROOM), advanced(changed, 2 * ROOM)
    to_contexts, to_tables = advanced(changed, 3 * ROOM), advanced(changed, 4 * ROOM)

    for item in range(first, last):
        piece = order[item]
        start, length, lead = starts[piece], lengths[piece], leads[piece]
        own_words = advanced(pointer(words), start)
        for block in range(start, start + length, BLOCK):
            count = 0
            for token in range(block, min(block + BLOCK, start + length)):
                changed[count] = token
                count += (
                    (fresh != 0)
                    | (old_topics[token] != topics[token])
                    | (old_lags[token] != lags[token])
                    | (old_tables[token] != tables[token])
                )
            in_slots = in_cells = in_contexts = in_tables = 0
            for place in range(count):
                token = changed[place]
                new_topic = np.int64((fresh != 0) | (old_topics[token] != topics[token]))
                new_cell = new_topic | (old_lags[token] != lags[token])
                new_table = new_topic | (old_tables[token] != tables[token])
                for adds in range(2):
                    counted = adds | (fresh == 0)
                    topic = np.int64(topics[token] if adds else old_topics[token])
                    lag = np.int64(lags[token] if adds else old_lags[token])
                    wanted = counted & new_table & (tables[token] if adds else old_tables[token])
                    cell = own_words[token - start] * width + topic
                    in_tables = _note(to_tables, in_tables, table_counts, cell, adds, wanted)
                    wanted, link = counted & new_cell, links[token * window + lag]
                    cell = context_of(own_words, token - start, lag, lead, start_symbol)
                    cell = cell * width + topic
                    in_contexts = _note(
                        to_contexts, in_contexts, context_counts, cell, adds, wanted
                    )
                    cell = (start_of(link) >> 1) + topic
                    in_cells = _note(to_cells, in_cells, cells, cell, adds, wanted & is_dense(link))
                    cell, wanted = start_of(link) + own_of(link), wanted & (size_of(link) > 0)
                    in_slots = _note(to_slots, in_slots, slots, cell, adds * (topic + 1), wanted)
            _add_all(table_counts, to_tables, in_tables)
            _add_all(context_counts, to_contexts, in_contexts)
            _add_all(cells, to_cells, in_cells)
            for place in range(in_slots):
                slots[to_slots[place] >> 16] = to_slots[place] & 0xFFFF
    keep_alive(room)


def invert_counts(first: int, last: int, counts: Array, strength: float, inverses: Array) -> None:
    counts, inverses = pointer(counts), pointer(inverses)
    for cell in range(first, last):
        inverses[cell] = np.float32(1) / (np.float32(counts[cell]) + strength)
