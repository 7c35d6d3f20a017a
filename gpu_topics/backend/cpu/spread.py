"""Twin of `kernels/spread.cu`."""

import math
from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.document_prior import add_own_prior, own_prior
from gpu_topics.backend.cpu.listed_draw import WordLists, prefetch_list
from gpu_topics.backend.cpu.random import random_bits, uniform
from gpu_topics.backend.cpu.vectors.moves import apply_changes, log_changes, new_log
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    keep_alive,
    look_up,
    pointer,
)
from gpu_topics.backend.cpu.vectors.simd import (
    convert,
    lane_of,
    load,
    running_sum,
    select,
    splat,
    store,
)
from gpu_topics.backend.cpu.vectors.slots import aligned, count_topics, new_slots
from gpu_topics.backend.cpu.vectors.types import LANES

DRAWS = LANES


@inlined
def _first_above(running: Any, size: int, target: float) -> int:
    found = 0
    while size > 1:
        half = size >> 1
        found += half * (running[found + half - 1] <= target)
        size -= half
    return found


@inlined
def _add_line(running: Any, index: int, line: Any, before: float) -> float:
    """Stores a line's running sums after those `before` it, and returns the last."""
    sums = running_sum(line)
    store(running, index, sums + before)
    return before + lane_of(sums, LANES - 1)


@inlined
def _weigh_list(lists: Any, word: int, weights: Any, old: int, running: Any) -> tuple[Any, Any]:
    """The weight of the list's other topics, and its count of the old one."""
    heavy, old_counts, start = np.float32(0), splat(np.float32(0)), lists.starts[word]
    for index in range(0, LANES * lists.lines[word], LANES):
        is_old = convert(load(lists.topics, start + index), np.int32) == old
        values = load(lists.values, start + index)
        old_counts += select(is_old, values, 0.0)
        line = look_up(weights, advanced(lists.topics, start + index)) * select(is_old, 0.0, values)
        heavy = _add_line(running, index, line, heavy)
    return heavy, lane_of(running_sum(old_counts), LANES - 1)


def spread_tokens(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    keys: Array,
    long_rows: Array,
    long_table: Array,
    prior_ids: Array,
    prior_weights: Array,
    prior_table: Array,
    prior_entries: int,
    prior_exponential: int,
    words: Array,
    list_starts: Array,
    list_lines: Array,
    list_bounds: Array,
    list_values: Array,
    list_topics: Array,
    scale: Array,
    alpha: Array,
    k: int,
    width: int,
    key: int,
    topics: Array,
    table: Array,
    locks: Array,
) -> None:
    words, topics, scale, alpha = pointer(words), pointer(topics), pointer(scale), pointer(alpha)
    lists = WordLists(
        pointer(list_starts),
        pointer(list_lines),
        pointer(list_bounds),
        pointer(list_values),
        pointer(list_topics),
    )
    own = own_prior(prior_ids, prior_weights, prior_table, prior_entries, prior_exponential)
    (slots, slot_room), log_room, span = new_slots(), new_log(), np.int64(width)
    room, one = np.zeros(3 * span + DRAWS + LANES, np.float32), np.float32(1)
    log, weights = (pointer(log_room), pointer(table), pointer(locks)), aligned(room)
    running, list_sums = advanced(weights, span), advanced(weights, 2 * span)
    cells = as_integers(advanced(weights, 3 * span))

    for piece in order[first:last]:
        start, length, piece_key = starts[piece], lengths[piece], random_bits(key, keys[piece])
        slots.starts[0], slots.lengths[0], weight_sum = start, length, np.float32(0)
        count_topics(slots, 0, topics, pointer(long_table), long_rows[piece], weights, span)
        add_own_prior(own, np.int64(piece), long_rows[piece], weights, span)
        for index in range(0, span, LANES):
            line = (load(weights, index) + load(alpha, index)) * load(scale, index)
            store(weights, index, line)
            weight_sum = _add_line(running, index, line, weight_sum)

        for step in range(length):
            word, old = words[start + step], topics[start + step]
            prefetch_list(lists, words[start + min(step + 2, length - 1)])
            beta, row = lists.bounds[word], word * span
            heavy, old_count = _weigh_list(lists, word, weights, old, list_sums)
            stay = max(weights[old] / scale[old] - one, alpha[old]) * (old_count - one + beta)
            stay /= max(one / scale[old] - one, beta)
            light = beta * max(weight_sum - weights[old], np.float32(0))
            gap = (stay + heavy + light) / np.float32(DRAWS)
            u = uniform(random_bits(piece_key, np.uint64(step)))

            store(cells, 0, splat(np.int32(row + old)))
            for draw in range(max(0, math.ceil(stay / gap - u)), DRAWS):
                target = (np.float32(draw) + u) * gap - stay
                if target < heavy:
                    entry = _first_above(list_sums, LANES * lists.lines[word], target)
                    cells[draw] = row + lists.topics[lists.starts[word] + entry]
                else:
                    target = (target - heavy) / beta
                    target += weights[old] * np.float32(target >= running[old] - weights[old])
                    cells[draw] = row + _first_above(running, np.int64(k), target)
            log_changes(log, cells, (1 << DRAWS) - 1, 1)
    apply_changes(log)
    keep_alive(slot_room, log_room, room)
