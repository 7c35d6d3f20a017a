"""Twins of `kernels/window_counts.cu`."""

from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.moves import apply_changes, log_changes, new_log
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    gather,
    keep_alive,
    load_where,
    pointer,
    prefetch,
    prefetch_span,
    prefetch_to_write,
)
from gpu_topics.backend.cpu.vectors.simd import counting_from, lowest_bit, mask_bits, select, store
from gpu_topics.backend.cpu.vectors.slots import load_numbers
from gpu_topics.backend.cpu.vectors.types import LANES

BLOCK = 64  # tokens taken together, with a bit each in a mask
PIECES_AHEAD = 4


@inlined
def _differences(old: Any, new: Any, token: int, inside: Any) -> int:
    return mask_bits(load_numbers(old, token, inside) != load_numbers(new, token, inside))


@inlined
def _fetch_block(values: Any, token: int) -> None:
    topics, lags, tables, homes = values
    prefetch_span(topics, token, BLOCK)
    prefetch_span(lags, token, BLOCK)
    prefetch_span(tables, token, BLOCK)
    prefetch_span(homes, token, BLOCK)


@inlined
def _fetch_slots(slots: Any, homes: Any, wanted: int) -> None:
    while wanted:
        prefetch_to_write(advanced(slots, homes[lowest_bit(wanted)]))
        wanted &= wanted - 1


def publish_window(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    leads: Array,
    words: Array,
    start_symbol: int,
    width: int,
    fresh: int,
    old_topics: Array,
    old_lags: Array,
    old_tables: Array,
    old_homes: Array,
    topics: Array,
    lags: Array,
    tables: Array,
    homes: Array,
    slots: Array,
    cells: Array,
    context_counts: Array,
    table_counts: Array,
    locks: Array,
) -> None:
    old = pointer(old_topics), pointer(old_lags), pointer(old_tables), pointer(old_homes)
    new = pointer(topics), pointer(lags), pointer(tables), pointer(homes)
    words, slots, room = pointer(words), pointer(slots), np.empty(3 * BLOCK, np.int32)
    table_cells, context_cells = pointer(room), advanced(pointer(room), BLOCK)
    pair_cells = advanced(context_cells, BLOCK)
    table_room, context_room, pair_room = new_log(), new_log(), new_log()
    pair_log = pointer(pair_room), pointer(cells), pointer(locks)
    table_log = pointer(table_room), pointer(table_counts), pointer(locks)
    context_log = pointer(context_room), pointer(context_counts), pointer(locks)

    for item in range(first, last):
        piece, later = order[item], order[min(item + PIECES_AHEAD, last - 1)]
        prefetch(advanced(pointer(starts), later))
        prefetch(advanced(pointer(lengths), later))
        prefetch(advanced(pointer(leads), later))
        start, length, lead = starts[piece], lengths[piece], leads[piece]
        own_words = advanced(words, start)
        for block in range(0, length, BLOCK):
            coming = start + block + BLOCK
            if block + BLOCK >= length:
                coming = starts[order[min(item + 1, last - 1)]]
            _fetch_block(old, coming)
            _fetch_block(new, coming)
            prefetch_span(words, coming, BLOCK)
            for adds in range(fresh, 2):
                values = new if adds else old
                in_tables = in_contexts = in_slots = in_cells = 0
                for place in range(0, min(BLOCK, length - block), LANES):
                    token, steps = start + block + place, counting_from(block + place)
                    inside = steps < length
                    new_topic = mask_bits(inside) * fresh | _differences(
                        old[0], new[0], token, inside
                    )
                    new_cell = new_topic | _differences(old[1], new[1], token, inside)
                    new_table = new_topic | _differences(old[2], new[2], token, inside)
                    topic = load_numbers(values[0], token, inside)
                    lag = load_numbers(values[1], token, inside)
                    opened = load_numbers(values[2], token, inside) > 0
                    home = load_where(advanced(values[3], token), inside)
                    has_context = inside & (lag < steps + lead)
                    context = gather(own_words, select(has_context, steps - lag - 1, 0))
                    store(
                        context_cells,
                        place,
                        select(has_context, context, start_symbol) * width + topic,
                    )
                    word = load_where(advanced(own_words, block + place), inside)
                    store(table_cells, place, word * width + topic)
                    store(pair_cells, place, 0 - home)
                    in_tables |= (new_table & mask_bits(opened)) << place
                    in_contexts |= new_cell << place
                    in_slots |= (new_cell & mask_bits(home > 0)) << place
                    in_cells |= (new_cell & mask_bits(home < 0)) << place

                own_homes = advanced(values[3], start + block)
                _fetch_slots(slots, own_homes, in_slots)
                log_changes(table_log, table_cells, in_tables, adds)
                log_changes(context_log, context_cells, in_contexts, adds)
                log_changes(pair_log, pair_cells, in_cells, adds)
                while in_slots:
                    place = lowest_bit(in_slots)
                    slots[own_homes[place]] = adds * (new[0][start + block + place] + 1)
                    in_slots &= in_slots - 1
    apply_changes(table_log)
    apply_changes(context_log)
    apply_changes(pair_log)
    keep_alive(room, table_room, context_room, pair_room)


def invert_counts(first: int, last: int, counts: Array, strength: float, inverses: Array) -> None:
    counts, inverses = pointer(counts), pointer(inverses)
    for cell in range(first, last):
        inverses[cell] = np.float32(1) / (np.float32(counts[cell]) + strength)
