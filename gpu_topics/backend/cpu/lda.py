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
EMPTY = SLOTS  # one more slot, for a document with no tokens
TOPICS_PER_TOKEN = 16  # beyond this, a piece is quicker to set up token by token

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
def _copy(source: Any, target: Any, size: int) -> None:
    for index in range(0, size, LANES):
        store(target, index, load(source, index))


@inlined
def _weigh_row(documents: Any, scratch: Any, slot: int, width: int, listed: bool) -> None:
    scratch.weight_sums[slot] = weigh_topics(documents, slot, width)
    if listed:
        at = slot * width
        sum_groups(advanced(documents.weights, at), advanced(scratch.groups, at), width)


@inlined
def _weigh_own_topics(
    documents: Any, scratch: Any, slot: int, width: int, topics: Any, length: int, blank: bool
) -> None:
    """Adds a short piece's tokens to an empty document, and so need not read all `width` topics.

    A slot that is `blank` still has that document's counts and weights.
    """
    at, empty = slot * width, EMPTY * width
    if not blank:
        _copy(advanced(documents.counts, empty), advanced(documents.counts, at), width)
        _copy(advanced(documents.weights, empty), advanced(documents.weights, at), width)
    _copy(advanced(scratch.groups, empty), advanced(scratch.groups, at), group_cell(width - 1) + 1)
    documents.live[slot], scratch.weight_sums[slot] = 1, scratch.weight_sums[EMPTY]
    for token in range(length):
        add_token(documents, slot, width, topics[token])
        _change_sums(scratch, slot, width, topics[token], documents.scale[topics[token]])


@inlined
def _make_blank(documents: Any, slot: int, width: int, topics: Any, length: int) -> None:
    """Topic 0 too, from which a slot takes tokens once it has run out of its own."""
    for token in range(length + 1):
        topic = topics[token] if token < length else 0
        documents.counts[slot * width + topic] = 0
        documents.weights[slot * width + topic] = documents.weights[EMPTY * width + topic]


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
    log_room, rows = new_log(), (SLOTS + 1) * span
    row_room = np.zeros(4 * rows + 3 * span + LANES, np.float32)
    line_room = np.zeros((SLOTS + 7) * LANES, np.float32)
    log, row, line = pointer(log_room), aligned(row_room), aligned(line_room)
    scratch = Scratch(
        advanced(row, 2 * rows),
        advanced(row, 3 * rows),
        advanced(line, 6 * LANES),
        as_integers(advanced(line, 2 * LANES)),
        advanced(line, 3 * LANES),
        advanced(line, 4 * LANES),
        advanced(row, 4 * rows),
    )
    by_lists, blank = not FIXED_WIDTH and listed != 0, 0  # a bit for each slot
    if by_lists:  # and so with one chain
        line[EMPTY] = 1
        documents = DocumentWeights(row, advanced(row, rows), line, pointer(alpha), pointer(scale))
        _weigh_row(documents, scratch, EMPTY, span, True)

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
            length, long_row = lengths[piece], long_rows[piece]
            if by_lists and TOPICS_PER_TOKEN * length < span and long_row < 0 and not prior_entries:
                own_topics, was_blank = advanced(topics, starts[piece]), blank >> slot & 1
                _weigh_own_topics(documents, scratch, slot, span, own_topics, length, was_blank)
                blank |= 1 << slot
            else:
                count_topics(slots, slot, topics, pointer(long_table), long_row, counts, span)
                add_own_prior(own, np.int64(piece), long_row, counts, span)
                documents.live[slot] = long_row < 0 or not theta_drawn
                _weigh_row(documents, scratch, slot, span, by_lists)
                blank &= ~(1 << slot)
            slots.lengths[slot] = singles[piece]

        for start in range(0, slots.lengths[0], STRETCH):
            used = load_stretch(slots, used, start, words, topics)
            for step in range(start, min(start + STRETCH, slots.lengths[0])):
                if by_lists:
                    _step_by_lists(
                        slots, used, step, documents, phi, lists, span, own_count, scratch
                    )
                else:
                    _step_densely(slots, used, step, documents, phi, span, own_count, scratch)
            store_stretch(slots, used, start, topics, learning, span, log, table, locks)
        for slot in range(end - batch if by_lists else 0):
            if blank >> slot & 1:
                piece = order[batch + slot]
                _make_blank(documents, slot, span, advanced(topics, starts[piece]), lengths[piece])
    apply_log(log, table, locks)
    keep_alive(slot_room, log_room, row_room, line_room)
