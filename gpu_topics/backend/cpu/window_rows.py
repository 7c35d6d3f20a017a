"""The rows of the pairs that sixteen tokens form with their contexts.

A token's lag has the *place* `lag * 16 + slot`. Many pairs have no row, and most slots of a row are
empty or hold the token's own topic. Branching on that would be a toss of a coin, so each stage
lists what the next one needs, for all sixteen tokens at once. A token's entries keep their order
whichever tokens are beside it, so its sums always round alike.
"""

from collections import namedtuple
from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.pointers import advanced, pointer, prefetch, prefetch_span
from gpu_topics.backend.cpu.vectors.simd import (
    convert,
    count_bits,
    counting_from,
    lane_of,
    load,
    lowest_bit,
    mask_bits,
    select,
    splat,
    store,
)
from gpu_topics.backend.cpu.vectors.slots import SLOTS
from gpu_topics.backend.cpu.vectors.types import LANES
from gpu_topics.backend.cpu.window_links import (
    is_dense,
    is_private,
    own_of,
    size_of,
    slot_of,
    start_of,
)

# Pointers: each place's link, and lists of the places with a row of slots and with a dense row.
Links = namedtuple("Links", "by_place slotted dense")
_PLACE = 0x1FF
NARROW = 2 * LANES  # up to this width, a row of either kind lies in two cache lines
LINES_FETCHED = 8  # of a wide row; the CPU foresees the rest


@inlined
def new_lists(window: int, width: int) -> tuple[Any, Any, Any, Any]:
    """`Links` for two steps, a list for the slots of one, and the array to keep alive."""
    size = SLOTS * (window + 1)
    room = np.empty(size * (6 + width), np.int64)  # no row has more than `width` slots
    one, other = pointer(room), advanced(pointer(room), 3 * size)
    return (
        Links(one, advanced(one, size), advanced(one, 2 * size)),
        Links(other, advanced(other, size), advanced(other, 2 * size)),
        advanced(other, 3 * size),
        room,
    )


@inlined
def fetch_first_links(links: Any, token: int, window: int) -> None:
    """Those that `fetch_rows` will not have asked for by the time that it needs them."""
    prefetch_span(links, token * window, 2 * window + 8)


@inlined
def fetch_rows(
    links: Any, listed: tuple[int, int], slot: int, own: Any, window: int, rows: Any, width: int
) -> tuple[int, int]:
    """Adds a token's `own` links to those `listed` so far, and asks for their rows."""
    slotted, dense = listed
    prefetch(advanced(own, 2 * window + 8))
    prefetch(advanced(own, 2 * window + 8 + window // 2))
    for lag in range(window):
        link, place = own[lag], lag * SLOTS + slot
        links.by_place[place] = link
        links.slotted[slotted] = links.dense[dense] = place
        slotted += size_of(link) != 0
        dense += is_dense(link)
        row, last_read = advanced(rows, start_of(link)), LANES - 1
        prefetch(row)
        if width > NARROW:
            prefetch(advanced(row, size_of(link) >> 1))
            last_read |= max(size_of(link) - 1, 0)
        prefetch(advanced(row, last_read + 2 * LANES * is_dense(link)))
    return slotted, dense


@inlined
def fetch_wide_rows(links: Any, dense: int, cells: Any, width: int) -> None:
    """The lines of dense rows that `fetch_rows` leaves."""
    for index in range(dense):
        counts = _dense_row(links, links.dense[index], cells)
        for topic in range(NARROW, min(width, LINES_FETCHED * LANES), LANES):
            prefetch(advanced(counts, topic))


@inlined
def _dense_row(links: Any, place: int, cells: Any) -> Any:
    return advanced(cells, start_of(links.by_place[place]) >> 1)


@inlined
def _first_lanes(count: int) -> int:
    return (1 << min(count, LANES)) - 1


@inlined
def read_slots(links: Any, slotted: int, rows: Any, olds: Any, counts: Any, held: Any) -> int:
    """Counts the slots that hold each token's old topic, and lists those that hold another.

    An entry of `held` is `first slot << 32 | place << 16`, and a bit for each of 16 slots.
    """
    runs = 0
    for index in range(slotted):
        place = links.slotted[index]
        link, old = links.by_place[place], olds[place & (SLOTS - 1)] + 1
        start, size, count = start_of(link), size_of(link), 0
        while True:
            run, inside = load(rows, start), _first_lanes(size)
            same = mask_bits(run == old) & inside
            others = mask_bits(run > 0) & inside & ~same
            count += count_bits(same)
            held[runs] = start << 32 | place << 16 | others
            runs += others != 0
            if size <= LANES:
                break
            start, size = start + LANES, size - LANES
        counts[place] = count
    return runs


@inlined
def add_slots(held: Any, runs: int, rows: Any, weights: Any, width: int, likelihoods: Any) -> int:
    """Adds `pi * inverses[c, k]` for each slot in `held`, and returns their number.

    Each entry gives up one slot and becomes `topic << 9 | place`. Its other slots join the queue.
    """
    pi, contexts, inverses = weights
    index = 0
    while index < runs:
        entry = held[index]
        place, topic = entry >> 16 & _PLACE, rows[(entry >> 32) + lowest_bit(entry)] - 1
        held[index] = topic << 9 | place
        held[runs] = rest = entry & (entry - 1)
        runs += rest & 0xFFFF != 0
        gain = pi[place] * inverses[contexts[place] + topic]
        likelihoods[(place & (SLOTS - 1)) * width + topic] += gain
        index += 1
    return runs


@inlined
def add_dense(
    links: Any, dense: int, cells: Any, weights: Any, width: int, likelihoods: Any
) -> None:
    """Adds `pi * n_kcw * inverses[c, k]` to each slot's row of likelihoods."""
    pi, contexts, inverses = weights
    for index in range(dense):
        place = links.dense[index]
        counts = _dense_row(links, place, cells)
        row, weight = advanced(inverses, contexts[place]), pi[place]
        own = advanced(likelihoods, (place & (SLOTS - 1)) * width)
        for topic in range(0, width, LANES):
            seen = load(row, topic) * weight * convert(load(counts, topic), np.float32)
            store(own, topic, load(own, topic) + seen)


@inlined
def count_dense(links: Any, dense: int, cells: Any, topics: Any, counts: Any) -> None:
    for index in range(dense):
        place = links.dense[index]
        counts[place] = _dense_row(links, place, cells)[topics[place & (SLOTS - 1)]]


@inlined
def count_held(held: Any, entries: int, topics: Any, counts: Any) -> None:
    """Adds the slots that `add_slots` found with each token's topic."""
    for index in range(entries):
        entry = held[index]
        counts[entry & _PLACE] += entry >> 9 == topics[entry & (SLOTS - 1)]


@inlined
def count_earlier(rows: Any, wanted: int, links: Any, topics: Any) -> Any:
    """For the `wanted` lanes of these vectors, the slots before their own that hold their topic."""
    counts = splat(np.int32(0))
    while wanted:
        slot = lowest_bit(wanted)
        wanted &= wanted - 1
        link, count = lane_of(links, slot), 0
        for first in range(0, own_of(link), LANES):
            same = mask_bits(load(rows, start_of(link) + first) == lane_of(topics, slot) + 1)
            count += count_bits(same & _first_lanes(own_of(link) - first))
        counts = select(counting_from(0) == slot, count, counts)
    return counts


@inlined
def write_private(rows: Any, wanted: int, links: Any, values: Any) -> None:
    """Sets the `wanted` lanes' own slots, in the rows that no other piece of the round reads."""
    wanted &= mask_bits(is_private(links) > 0)
    while wanted:
        rows[slot_of(lane_of(links, lowest_bit(wanted)))] = lane_of(values, lowest_bit(wanted))
        wanted &= wanted - 1
