"""Twins of `kernels/window_counts.cu`."""

from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.moves import apply_changes, log_changes, new_log
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    atomic_add,
    gather,
    keep_alive,
    load_where,
    pointer,
    prefetch,
    prefetch_to_write,
)
from gpu_topics.backend.cpu.vectors.simd import counting_from, lowest_bit, mask_bits, select, store
from gpu_topics.backend.cpu.vectors.slots import fetch_tokens, load_numbers
from gpu_topics.backend.cpu.vectors.types import LANES

BLOCK = 64  # tokens taken together, with a bit each in a mask


@inlined
def _differences(old: Any, new: Any, token: int, inside: Any) -> int:
    return mask_bits(load_numbers(old, token, inside) != load_numbers(new, token, inside))


@inlined
def _fetch(table: Any, homes: Any, wanted: int) -> None:
    while wanted:
        prefetch_to_write(advanced(table, abs(homes[lowest_bit(wanted)])))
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
    slots, cells = pointer(slots), pointer(cells)
    room, table_room, context_room = np.empty(2 * BLOCK, np.int32), new_log(), new_log()
    table_cells, context_cells = pointer(room), advanced(pointer(room), BLOCK)
    table_log = pointer(table_room), pointer(table_counts), pointer(locks)
    context_log = pointer(context_room), pointer(context_counts), pointer(locks)

    for item in range(first, last):
        piece = order[item]
        start, length, lead = starts[piece], lengths[piece], leads[piece]
        own_words = advanced(pointer(words), start)
        for block in range(0, length, BLOCK):
            coming = start + block + BLOCK
            if block + BLOCK >= length:
                coming = starts[order[min(item + 1, last - 1)]]
            fetch_tokens(old, coming)
            fetch_tokens(new, coming)
            for place in range(0, BLOCK, LANES):
                prefetch(advanced(pointer(words), coming + place))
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
                    in_tables |= (new_table & mask_bits(opened)) << place
                    in_contexts |= new_cell << place
                    in_slots |= (new_cell & mask_bits(home > 0)) << place
                    in_cells |= (new_cell & mask_bits(home < 0)) << place

                own_homes = advanced(values[3], start + block)
                _fetch(cells, own_homes, in_cells)
                _fetch(slots, own_homes, in_slots)
                log_changes(table_log, table_cells, in_tables, adds)
                log_changes(context_log, context_cells, in_contexts, adds)
                while in_cells:
                    atomic_add(advanced(cells, -own_homes[lowest_bit(in_cells)]), 2 * adds - 1)
                    in_cells &= in_cells - 1
                while in_slots:
                    place = lowest_bit(in_slots)
                    slots[own_homes[place]] = adds * (new[0][start + block + place] + 1)
                    in_slots &= in_slots - 1
    apply_changes(table_log)
    apply_changes(context_log)
    keep_alive(room, table_room, context_room)


def invert_counts(first: int, last: int, counts: Array, strength: float, inverses: Array) -> None:
    counts, inverses = pointer(counts), pointer(inverses)
    for cell in range(first, last):
        inverses[cell] = np.float32(1) / (np.float32(counts[cell]) + strength)
