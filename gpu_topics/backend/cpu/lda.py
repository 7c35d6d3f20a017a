"""Twin of `kernels/lda.cu`."""

from collections import namedtuple
from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.categorical import accumulate, draw_sixteen, group_cell, sum_groups
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.document_prior import add_own_prior, own_prior
from gpu_topics.backend.cpu.listed_draw import (
    WordLists,
    accumulate_list,
    draw_entries,
    prefetch_list,
    settle_draw,
)
from gpu_topics.backend.cpu.random import random_bits, uniform_pair
from gpu_topics.backend.cpu.vectors.moves import apply_log, new_log
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    keep_alive,
    pointer,
    prefetch,
)
from gpu_topics.backend.cpu.vectors.simd import (
    counting_from,
    lane_of,
    load,
    running_sum,
    select,
    splat,
    store,
)
from gpu_topics.backend.cpu.vectors.slots import (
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
from gpu_topics.backend.cpu.vectors.types import LANES

# Pointers. `live` is 1 for a slot that holds counts, and 0 for one with a fixed draw of theta.
DocumentWeights = namedtuple("DocumentWeights", "counts weights live alpha scale")
FIXED_WIDTH = 0  # see compiler.py


# Pointers: for each slot two rows, a line and three values; and three rows.
Scratch = namedtuple("Scratch", "running groups totals drawn sums weight_sums spare")


@inlined
def weigh_topics(documents: Any, slot: int, width: int) -> float:
    """Sets a slot's weights from its counts, and returns their sum."""
    sums, live = splat(np.float32(0)), documents.live[slot]
    for index in range(0, width, LANES):
        mass = load(documents.counts, slot * width + index) + load(documents.alpha, index) * live
        weights = mass * load(documents.scale, index)
        store(documents.weights, slot * width + index, weights)
        sums += weights
    return lane_of(running_sum(sums), LANES - 1)


@inlined
def weight_of(documents: Any, slot: int, width: int, topic: int) -> float:
    mass = documents.counts[slot * width + topic] + documents.alpha[topic] * documents.live[slot]
    return mass * documents.scale[topic]


@inlined
def add_token(documents: Any, slot: int, width: int, topic: int) -> None:
    documents.counts[slot * width + topic] += documents.live[slot]
    documents.weights[slot * width + topic] = weight_of(documents, slot, width, topic)


@inlined
def remove_token(documents: Any, slot: int, width: int, topic: int, factor: float) -> None:
    """The weight is multiplied by `factor`."""
    documents.counts[slot * width + topic] -= documents.live[slot]
    documents.weights[slot * width + topic] = weight_of(documents, slot, width, topic) * factor


@inlined
def _step_densely(
    slots: Any,
    used: int,
    step: int,
    documents: Any,
    phi: Any,
    width: int,
    own_count: float,
    scratch: Any,
) -> None:
    """Resamples each slot's token at this place in its piece."""
    place = step & (STRETCH - 1)
    for slot in range(used):
        word, old = slots.words[slot * STRETCH + place], slots.olds[slot * STRETCH + place]
        remove_token(
            documents, slot, width, old, np.float32(1) - own_count / phi[word * width + old]
        )
    for slot in range(used):
        coming = advanced(phi, slots.next_words[slot * STRETCH + place] * width)
        for index in range(0, min(width, 8 * LANES), LANES):
            prefetch(advanced(coming, index))
        row = advanced(phi, slots.words[slot * STRETCH + place] * width)
        weights = advanced(documents.weights, slot * width)
        totals = accumulate(weights, row, advanced(scratch.running, slot * width), width)
        store(scratch.totals, slot * LANES, totals)
    u, _ = uniform_pair(slot_bits(slots, step))
    store(scratch.drawn, 0, draw_sixteen(scratch.totals, scratch.running, width, u))
    for slot in range(used):
        old, new = slots.olds[slot * STRETCH + place], scratch.drawn[slot]
        new = slots.news[slot * STRETCH + place] = new if documents.scale[new] else old
        documents.weights[slot * width + old] = weight_of(documents, slot, width, old)
        add_token(documents, slot, width, new)


@inlined
def _change_sums(scratch: Any, slot: int, width: int, topic: int, by: float) -> None:
    scratch.weight_sums[slot] += by
    scratch.groups[slot * width + group_cell(topic)] += by


@inlined
def _step_by_lists(
    slots: Any,
    used: int,
    step: int,
    documents: Any,
    phi: Any,
    lists: Any,
    width: int,
    own_count: float,
    scratch: Any,
) -> None:
    place = step & (STRETCH - 1)
    for slot in range(used):
        old = slots.olds[slot * STRETCH + place]
        remove_token(documents, slot, width, old, np.float32(1))
        _change_sums(scratch, slot, width, old, -documents.live[slot] * documents.scale[old])
        scratch.drawn[slot] = lists.lines[slots.words[slot * STRETCH + place]]
    lines = select(counting_from(0) < used, load(scratch.drawn, 0), 0)
    for slot in range(used):
        at = slot * STRETCH + place
        prefetch_list(lists, slots.next_words[at])
        weights, running = (
            advanced(documents.weights, slot * width),
            advanced(scratch.running, slot * width),
        )
        totals = accumulate_list(
            lists, slots.words[at], weights, slots.olds[at], own_count, running
        )
        store(scratch.totals, slot * LANES, totals)
    u, _ = uniform_pair(slot_bits(slots, step))
    entries, heavy = draw_entries(scratch.totals, scratch.running, width, lines, u)
    store(scratch.drawn, 0, entries)
    store(scratch.sums, 0, heavy)
    for slot in range(used):
        if step >= slots.lengths[slot]:
            continue
        at = slot * STRETCH + place
        new = settle_draw(
            lists,
            slots.words[at],
            scratch.drawn[slot],
            scratch.sums[slot],
            advanced(phi, slots.words[at] * width),
            advanced(documents.weights, slot * width),
            advanced(scratch.groups, slot * width),
            scratch.weight_sums[slot],
            own_count,
            random_bits(np.uint64(slots.keys[slot]), np.uint64(step)),
            scratch.spare,
            width,
        )
        new = slots.news[at] = new if new >= 0 else slots.olds[at]
        add_token(documents, slot, width, new)
        _change_sums(scratch, slot, width, new, documents.live[slot] * documents.scale[new])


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
    prior_ids: Array,
    prior_weights: Array,
    prior_table: Array,
    prior_entries: int,
    prior_exponential: int,
    words: Array,
    phi: Array,
    listed: int,
    list_starts: Array,
    list_lines: Array,
    list_bounds: Array,
    list_values: Array,
    list_topics: Array,
    scale: Array,
    chains: int,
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
    words, topics, phi = pointer(words), pointer(topics), pointer(phi)
    table, locks = pointer(word_counts), pointer(locks)
    lists = WordLists(
        pointer(list_starts),
        pointer(list_lines),
        pointer(list_bounds),
        pointer(list_values),
        pointer(list_topics),
    )
    own = own_prior(prior_ids, prior_weights, prior_table, prior_entries, prior_exponential)
    slots, slot_room = new_slots()
    log_room, rows = new_log(), SLOTS * span
    row_room = np.zeros(4 * rows + 3 * span + LANES, np.float32)
    line_room = np.zeros((SLOTS + 5) * LANES, np.float32)
    log, row, line = pointer(log_room), aligned(row_room), aligned(line_room)
    scratch = Scratch(
        advanced(row, 2 * rows),
        advanced(row, 3 * rows),
        advanced(line, 4 * LANES),
        as_integers(advanced(line, LANES)),
        advanced(line, 2 * LANES),
        advanced(line, 3 * LANES),
        advanced(row, 4 * rows),
    )

    end = first
    while end < last:
        # Slots share one row of `scale`, so a batch ends where the chain changes.
        batch, used = end, min(SLOTS, last - end)
        chain = words[starts[order[batch]]] % chains
        for slot in range(used - 1 if chains > 1 else 0, 0, -1):
            if words[starts[order[batch + slot]]] % chains != chain:
                used = slot
        end, own_scale = batch + used, advanced(pointer(scale), chain * span)
        documents = DocumentWeights(row, advanced(row, rows), line, pointer(alpha), own_scale)
        place_pieces(slots, order[batch : batch + used], starts, lengths, keys, key, words, topics)
        for slot in range(used):
            piece, counts = order[batch + slot], advanced(documents.counts, slot * span)
            count_topics(slots, slot, topics, pointer(long_table), long_rows[piece], counts, span)
            add_own_prior(own, np.int64(piece), long_rows[piece], counts, span)
            slots.lengths[slot] = singles[piece]
            documents.live[slot] = long_rows[piece] < 0 or not theta_drawn
            scratch.weight_sums[slot] = weigh_topics(documents, slot, span)
            if not FIXED_WIDTH and listed:
                at = slot * span
                sum_groups(advanced(documents.weights, at), advanced(scratch.groups, at), span)

        for start in range(0, slots.lengths[0], STRETCH):
            used = load_stretch(slots, used, start, words, topics)
            for step in range(start, min(start + STRETCH, slots.lengths[0])):
                if not FIXED_WIDTH and listed:
                    _step_by_lists(
                        slots, used, step, documents, phi, lists, span, own_count, scratch
                    )
                else:
                    _step_densely(slots, used, step, documents, phi, span, own_count, scratch)
            store_stretch(slots, used, start, topics, learning, span, log, table, locks)
    apply_log(log, table, locks)
    keep_alive(slot_room, log_room, row_room, line_room)
