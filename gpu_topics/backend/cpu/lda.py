"""Twin of `kernels/lda.cu`."""

import numpy as np

from ..base import Array
from .categorical import accumulate, draw_sixteen
from .moves import apply_log, new_log
from .random import uniform_pair
from .simd import LANES, advanced, as_integers, keep_alive, pointer, prefetch
from .slots import (
    SLOTS,
    STRETCH,
    aligned,
    count_topics,
    load_stretch,
    new_slots,
    place_pieces,
    slot_bits,
    store_stretch,
)
from .vector_math import load, store

FIXED_WIDTH = 0  # see compiler.py


def sample_lda(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    singles: Array,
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
    locks: Array,
) -> None:
    span = FIXED_WIDTH or np.int64(width)
    words, topics, phi, long_table = (
        pointer(words),
        pointer(topics),
        pointer(phi),
        pointer(long_table),
    )
    scale, alpha, table, locks = (
        pointer(scale),
        pointer(alpha),
        pointer(word_counts),
        pointer(locks),
    )
    slots, slot_room = new_slots()
    log_room, room = new_log(), np.zeros(SLOTS * (3 * span + LANES + 2) + LANES, np.float32)
    all_weights, log = aligned(room), pointer(log_room)
    all_counts, running = (
        advanced(all_weights, SLOTS * span),
        advanced(all_weights, 2 * SLOTS * span),
    )
    totals = advanced(running, SLOTS * span)
    lives = advanced(totals, SLOTS * LANES)
    drawn = as_integers(advanced(lives, SLOTS))

    for batch in range(first, last, SLOTS):
        used = min(SLOTS, last - batch)
        place_pieces(slots, order[batch : batch + used], starts, lengths, keys, key, words, topics)
        for slot in range(used):
            weights, counts = advanced(all_weights, slot * span), advanced(all_counts, slot * span)
            long_row = long_rows[order[batch + slot]]
            count_topics(slots, slot, topics, long_table, long_row, counts, span)
            slots.lengths[slot] = singles[order[batch + slot]]
            live = lives[slot] = np.float32(long_row < 0 or not theta_drawn)
            for index in range(0, span, LANES):
                store(
                    weights,
                    index,
                    (load(counts, index) + load(alpha, index) * live) * load(scale, index),
                )

        for start in range(0, slots.lengths[0], STRETCH):
            used = load_stretch(slots, used, start, words, topics)
            for step in range(min(STRETCH, slots.lengths[0] - start)):
                for slot in range(used):
                    at, live = slot * STRETCH + step, lives[slot]
                    old = slots.olds[at]
                    count = all_counts[slot * span + old] = all_counts[slot * span + old] - live
                    others = np.float32(1) - own_count / phi[slots.words[at] * span + old]
                    all_weights[slot * span + old] = (
                        (count + alpha[old] * live) * scale[old] * others
                    )
                for slot in range(used):
                    at = slot * STRETCH + step
                    coming = advanced(phi, slots.next_words[at] * span)
                    for index in range(0, min(span, 8 * LANES), LANES):
                        prefetch(advanced(coming, index))
                    weights, row = (
                        advanced(all_weights, slot * span),
                        advanced(phi, slots.words[at] * span),
                    )
                    store(
                        totals,
                        slot * LANES,
                        accumulate(weights, row, advanced(running, slot * span), span),
                    )
                u, _ = uniform_pair(slot_bits(slots, start + step))
                store(drawn, 0, draw_sixteen(totals, running, span, u))
                for slot in range(used):
                    weights, counts = (
                        advanced(all_weights, slot * span),
                        advanced(all_counts, slot * span),
                    )
                    at, live = slot * STRETCH + step, lives[slot]
                    old = slots.olds[at]
                    new = slots.news[at] = drawn[slot] if scale[drawn[slot]] else old
                    weights[old] = (counts[old] + alpha[old] * live) * scale[old]
                    count = counts[new] = counts[new] + live
                    weights[new] = (count + alpha[new] * live) * scale[new]
            store_stretch(slots, used, start, topics, learning, span, log, table, locks)
    apply_log(log, table, locks)
    keep_alive(slot_room, log_room, room)
