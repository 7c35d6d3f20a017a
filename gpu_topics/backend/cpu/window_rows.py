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
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    pointer,
    prefetch,
    prefetch_span,
)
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
from gpu_topics.backend.cpu.vectors.slots import SLOTS, aligned
from gpu_topics.backend.cpu.vectors.types import LANES
from gpu_topics.backend.cpu.window_links import (
    DENSE,
    is_dense,
    is_private,
    own_of,
    size_of,
    slot_of,
    start_of,
)

# Pointers. `dense` and `places` list places, and `held` lists slots. For each place, `same` and
# `others` have a bit for each of its row's first 16 slots, and `longer` says if it has more.
Lists = namedtuple("Lists", "dense places same others longer held")
_PLACE = 0x1FF
NARROW = 2 * LANES  # up to this width, a row of either kind lies in two cache lines
LINES_FETCHED = 8  # of a wide row; the CPU foresees the rest


@inlined
def new_lists(window: int, width: int) -> tuple[Any, Any, Any, Any]:
    """Room for two steps' links by place, the lists, and the arrays to keep alive."""
    size = SLOTS * window
    wide_room = np.empty(size * (3 + width), np.int64)  # no row has more than `width` slots
    room = np.zeros(5 * size + LANES, np.float32)
    links, first = pointer(wide_room), as_integers(aligned(room))
    lists = Lists(
        first,
        advanced(first, size),
        advanced(first, 2 * size),
        advanced(first, 3 * size),
        advanced(first, 4 * size),
        advanced(links, 2 * size),
    )
    return links, advanced(links, size), lists, (wide_room, room)


@inlined
def fetch_first_links(links: Any, token: int, window: int) -> None:
    """Those that `fetch_rows` will not have asked for by the time that it needs them."""
    prefetch_span(links, token * window, 2 * window + 8)


@inlined
def fetch_rows(links: Any, slot: int, own: Any, window: int, rows: Any, width: int) -> None:
    """Puts a token's `own` links in their places, and asks for their rows."""
    prefetch(advanced(own, 2 * window + 8))
    prefetch(advanced(own, 2 * window + 8 + window // 2))
    for lag in range(window):
        link = links[lag * SLOTS + slot] = own[lag]
        row, last_read = advanced(rows, start_of(link)), LANES - 1
        prefetch(row)
        if width > NARROW:
            prefetch(advanced(row, size_of(link) >> 1))
            last_read |= max(size_of(link) - 1, 0)
        prefetch(advanced(row, last_read + 2 * LANES * is_dense(link)))


@inlined
def _list_places(values: Any, bits: int, used: int, window: int, places: Any) -> int:
    """Lists the places of the `used` slots whose values have any of these bits."""
    count = 0
    for first in range(0, window, 4):  # four lags to a mask, for fewer unforeseen ends of loops
        found = 0
        for lag in range(first, min(first + 4, window)):
            lanes = mask_bits(load(values, lag * SLOTS) & bits != 0) & _first_lanes(used)
            found |= lanes << (lag - first) * SLOTS
        while found:
            places[count] = first * SLOTS + lowest_bit(found)
            found &= found - 1
            count += 1
    return count


@inlined
def list_dense(lists: Any, links: Any, used: int, window: int) -> int:
    return _list_places(links, DENSE, used, window, lists.dense)


@inlined
def fetch_wide_rows(lists: Any, links: Any, used: int, window: int, cells: Any, width: int) -> None:
    """The lines of dense rows that `fetch_rows` leaves."""
    if width > NARROW:
        for index in range(_list_places(links, DENSE, used, window, lists.places)):
            counts = _dense_row(links, lists.places[index], cells)
            for topic in range(NARROW, min(width, LINES_FETCHED * LANES), LANES):
                prefetch(advanced(counts, topic))


@inlined
def _dense_row(links: Any, place: int, cells: Any) -> Any:
    return advanced(cells, start_of(links[place]) >> 1)


@inlined
def _first_lanes(count: int) -> int:
    return (1 << min(count, LANES)) - 1


@inlined
def _match_first_slots(
    lists: Any, links: Any, used: int, window: int, rows: Any, olds: Any, counts: Any
) -> None:
    """Reading at every link is quicker than picking out those that lead to slots."""
    for slot in range(used):
        old = olds[slot] + 1
        for lag in range(window):
            place = lag * SLOTS + slot
            run = load(rows, start_of(links[place]))
            lists.same[place], lists.others[place] = mask_bits(run == old), mask_bits(run > 0)
    for place in range(0, window * SLOTS, SLOTS):
        sizes = convert(size_of(load(links, place)), np.int32)
        inside, same = (1 << select(sizes > LANES, LANES, sizes)) - 1, load(lists.same, place)
        store(counts, place, count_bits(same & inside))
        store(lists.others, place, (load(lists.others, place) ^ same) & inside)
        store(lists.longer, place, select(sizes > LANES, sizes, 0))


@inlined
def read_slots(
    lists: Any, links: Any, used: int, window: int, rows: Any, olds: Any, counts: Any
) -> int:
    """Counts the slots that hold each token's old topic, and lists those that hold another.

    An entry of `held` is `first slot << 32 | place << 16`, and a bit for each of 16 slots.
    """
    _match_first_slots(lists, links, used, window, rows, olds, counts)
    runs = _list_places(lists.others, -1, used, window, lists.places)
    for index in range(runs):
        place = lists.places[index]
        lists.held[index] = start_of(links[place]) << 32 | place << 16 | lists.others[place]
    for index in range(_list_places(lists.longer, -1, used, window, lists.places)):
        place = lists.places[index]
        link, old = links[place], olds[place & (SLOTS - 1)] + 1
        for first in range(LANES, size_of(link), LANES):
            start, inside = start_of(link) + first, _first_lanes(size_of(link) - first)
            run = load(rows, start)
            counts[place] += count_bits(mask_bits(run == old) & inside)
            others = mask_bits((run > 0) & (run != old)) & inside
            lists.held[runs] = start << 32 | place << 16 | others
            runs += others != 0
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
    links: Any, places: Any, dense: int, cells: Any, weights: Any, width: int, likelihoods: Any
) -> None:
    """Adds `pi * n_kcw * inverses[c, k]` to each slot's row of likelihoods."""
    pi, contexts, inverses = weights
    for index in range(dense):
        place = places[index]
        counts = _dense_row(links, place, cells)
        row, weight = advanced(inverses, contexts[place]), pi[place]
        own = advanced(likelihoods, (place & (SLOTS - 1)) * width)
        for topic in range(0, width, LANES):
            seen = load(row, topic) * weight * convert(load(counts, topic), np.float32)
            store(own, topic, load(own, topic) + seen)


@inlined
def count_dense(links: Any, places: Any, dense: int, cells: Any, topics: Any, counts: Any) -> None:
    for index in range(dense):
        place = places[index]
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
