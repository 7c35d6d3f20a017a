"""Twin of `kernels/phrase_lda.cu`."""

from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.categorical import draw_sixteen
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.document_prior import add_own_prior, own_prior
from gpu_topics.backend.cpu.random import uniform_pair
from gpu_topics.backend.cpu.vectors.moves import apply_log, log_move, new_log
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    keep_alive,
    pointer,
    prefetch,
)
from gpu_topics.backend.cpu.vectors.simd import (
    at_least,
    counting_from,
    load,
    reinterpret,
    select,
    splat,
    store,
)
from gpu_topics.backend.cpu.vectors.slots import (
    SLOTS,
    aligned,
    count_topics,
    new_slots,
    place_pieces,
    slot_bits,
)
from gpu_topics.backend.cpu.vectors.types import LANES

FIXED_WIDTH = 0  # see compiler.py


@inlined
def _factor(model: Any, phrase: Any, place: int, index: int) -> Any:
    """The factor of the phrase's word at `place`, for the 16 topics from `index`."""
    phi, scale, alpha, own_count, width = model
    words, counts, live, old = phrase
    weight = load(counts, index) + (load(alpha, index) + place) * live
    row = load(phi, words[place] * width + index)
    return weight * load(scale, index) * select(counting_from(index) == old, row - own_count, row)


@inlined
def _accumulate_pair(model: Any, phrase: Any, running: Any, width: int) -> Any:
    sums = splat(np.float32(0))
    for index in range(0, width, LANES):
        sums = sums + _factor(model, phrase, 0, index) * _factor(model, phrase, 1, index)
        store(running, index, sums)
    return sums


@inlined
def _accumulate(
    model: Any, phrase: Any, size: int, running: Any, exponents: Any, width: int
) -> Any:
    tops = splat(np.int32(0))
    for index in range(0, width, LANES):
        product, exponent = splat(np.float32(1)), splat(np.int32(0))
        for place in range(size):
            product = product * _factor(model, phrase, place, index)
            bits = reinterpret(product, np.int32) & 0x7F800000
            product = product * reinterpret(0x7F000000 - bits, np.float32)
            exponent = exponent + (bits >> 23)
        store(running, index, product)
        store(exponents, index, exponent)
        tops = at_least(exponent, tops)
    store(exponents, width, tops)
    top = exponents[width]
    for lane in range(1, LANES):
        top = max(top, exponents[width + lane])
    sums = splat(np.float32(0))
    for index in range(0, width, LANES):
        power = at_least(load(exponents, index) - top + 127, 0) << 23
        sums = sums + load(running, index) * reinterpret(power, np.float32)
        store(running, index, sums)
    return sums


def sample_phrases(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    singles: Array,
    sizes: Array,
    keys: Array,
    long_rows: Array,
    long_table: Array,
    theta_drawn: int,
    prior_ids: Array,
    prior_weights: Array,
    prior_table: Array,
    prior_entries: int,
    prior_exponential: int,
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
    words, topics, sizes, phi = pointer(words), pointer(topics), pointer(sizes), pointer(phi)
    table, locks, scale = pointer(word_counts), pointer(locks), pointer(scale)
    model = phi, scale, pointer(alpha), own_count, span
    own = own_prior(prior_ids, prior_weights, prior_table, prior_entries, prior_exponential)
    slots, slot_room = new_slots()
    log_room = new_log()
    room = np.zeros(SLOTS * (2 * span + LANES + 2) + span + 2 * LANES, np.float32)
    log, all_counts = pointer(log_room), aligned(room)
    running, totals = advanced(all_counts, SLOTS * span), advanced(all_counts, 2 * SLOTS * span)
    lives = advanced(totals, SLOTS * LANES)
    drawn = as_integers(advanced(lives, SLOTS))
    exponents = advanced(drawn, SLOTS)

    for batch in range(first, last, SLOTS):
        used = min(SLOTS, last - batch)
        place_pieces(slots, order[batch : batch + used], starts, lengths, keys, key, words, topics)
        for slot in range(used):
            piece, counts = order[batch + slot], advanced(all_counts, slot * span)
            long_row = long_rows[piece]
            prefetch(advanced(sizes, starts[piece] + singles[piece]))
            prefetch(advanced(words, starts[piece] + singles[piece]))
            count_topics(slots, slot, topics, pointer(long_table), long_row, counts, span)
            add_own_prior(own, np.int64(piece), long_row, counts, span)
            lives[slot] = np.float32(long_row < 0 or not theta_drawn)
            # From here on, a slot's start and length are those of what is left of its piece.
            slots.starts[slot] += singles[piece]
            slots.lengths[slot] -= singles[piece]

        step = 0
        while used:
            for slot in range(used):
                at = slots.starts[slot]
                all_counts[slot * span + topics[at]] -= np.float32(sizes[at]) * lives[slot]
            for slot in range(used):
                at, sums = slots.starts[slot], advanced(running, slot * span)
                size, counts = np.int64(sizes[at]), advanced(all_counts, slot * span)
                for place in range(2):
                    coming = words[at + min(size + place, slots.lengths[slot] - 1)]
                    for index in range(0, min(span, 8 * LANES), LANES):
                        prefetch(advanced(phi, coming * span + index))
                phrase = advanced(words, at), counts, lives[slot], topics[at]
                if size == 2:
                    columns = _accumulate_pair(model, phrase, sums, span)
                else:
                    columns = _accumulate(model, phrase, size, sums, exponents, span)
                store(totals, slot * LANES, columns)
            u, _ = uniform_pair(slot_bits(slots, step))
            store(drawn, 0, draw_sixteen(totals, running, span, u))
            for slot in range(used):
                at = slots.starts[slot]
                size, old = np.int64(sizes[at]), np.int32(topics[at])
                new = drawn[slot] if scale[drawn[slot]] else old
                all_counts[slot * span + new] += np.float32(size) * lives[slot]
                if new != old:
                    for token in range(at, at + size):
                        topics[token] = new
                        if learning:
                            log_move(log, words[token], span, old, new, table, locks)
                slots.starts[slot] += size
                slots.lengths[slot] -= size
            step += 1
            while used and not slots.lengths[used - 1]:
                used -= 1
    apply_log(log, table, locks)
    keep_alive(slot_room, log_room, room)
