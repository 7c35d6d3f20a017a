"""The pair rows of sixteen tokens, one from each slot, for the twin of `kernels/window.cu`.

Most pairs have no row, and most slots of a row are empty. Branching on that for each token would be
a toss of a coin, so each stage lists what the next one needs, for all sixteen tokens at once.
A token's lag has the *place* `lag * 16 + slot` in `pi`, `contexts`, `others` and `ranks`.
"""

from collections import namedtuple
from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.pointers import advanced, pointer, prefetch
from gpu_topics.backend.cpu.simd import convert, lowest_bit, mask_bits, splat
from gpu_topics.backend.cpu.slots import SLOTS
from gpu_topics.backend.cpu.vector_math import load, store
from gpu_topics.backend.cpu.vector_type import LANES
from gpu_topics.backend.cpu.window_links import is_dense, own_of, size_of, start_of

# Pointers. `dense` and `runs` are of places and their rows; `held` is of the slots that are in use.
Lists = namedtuple("Lists", "links places dense runs run_places held")
_PLACE = 0x1FF


@inlined
def new_lists(window: int, width: int) -> tuple[Any, Any]:
    """The lists, and the array to keep alive. No row has more than `width` slots."""
    size = SLOTS * window + 1
    most_runs = size * (width // LANES)
    room = np.empty(3 * size + (2 + LANES) * most_runs, np.int64)
    links, runs = pointer(room), advanced(pointer(room), 3 * size)
    lists = Lists(
        links,
        advanced(links, size),
        advanced(links, 2 * size),
        runs,
        advanced(runs, most_runs),
        advanced(runs, 2 * most_runs),
    )
    return lists, room


@inlined
def fetch_rows(
    lists: Any, slots: Any, used: int, step: int, links: Any, window: int, rows: Any, width: int
) -> int:
    """Lists the links that have a row, and asks for those rows."""
    count = 0
    for slot in range(used):
        own = advanced(links, (slots.starts[slot] + step) * window)
        prefetch(advanced(own, 2 * window + 8))
        prefetch(advanced(own, 2 * window + 8 + window // 2))
        for lag in range(window):
            link = own[lag]
            lists.links[count], lists.places[count] = link, lag * SLOTS + slot
            count += link != 0
    for index in range(count):
        link = lists.links[index]
        row = advanced(rows, start_of(link))
        prefetch(row)
        prefetch(advanced(row, max(size_of(link), LANES - 1) + LANES * 2 * is_dense(link)))
        if width > 2 * LANES and is_dense(link):
            for line in range(2, min(width // LANES, 8)):
                prefetch(advanced(row, line * 2 * LANES))
    return count


@inlined
def read_rows(lists: Any, count: int, rows: Any, own_slots: Any) -> tuple[int, int]:
    """Lists the dense rows and the held slots, but for each token's own, and counts both."""
    dense = runs = held = 0
    for index in range(count):
        link, place = lists.links[index], lists.places[index]
        start, size = start_of(link), size_of(link)
        lists.dense[dense] = start << 8 | place  # a dense row's start is even
        dense += is_dense(link)
        place |= (start + own_of(link)) << 9
        while True:
            in_use = mask_bits(load(rows, start) > 0) & ((1 << min(size, LANES)) - 1)
            lists.runs[runs], lists.run_places[runs] = start << 16 | in_use, place
            runs += in_use != 0
            if size <= LANES:
                break
            start, size = start + LANES, size - LANES
    run = 0
    while run < runs:
        in_use, place = lists.runs[run], lists.run_places[run]
        at = (in_use >> 16) + lowest_bit(in_use)
        lists.held[held] = (rows[at] - 1) << 10 | (at < place >> 9) << 9 | place & _PLACE
        held += at != own_slots[place & (SLOTS - 1)]
        lists.runs[run] = in_use = in_use & (in_use - 1)
        run += in_use & 0xFFFF == 0
    return dense, held


@inlined
def add_rows(
    lists: Any,
    dense: int,
    held: int,
    cells: Any,
    pi: Any,
    contexts: Any,
    inverses: Any,
    width: int,
    likelihoods: Any,
) -> None:
    """Adds `pi * n_kcw * inverses[c, k]` to each slot's row of likelihoods."""
    for index in range(dense):
        place, counts = lists.dense[index] & _PLACE, advanced(cells, lists.dense[index] >> 9)
        row, weight = advanced(inverses, contexts[place]), pi[place]
        own = advanced(likelihoods, (place & (SLOTS - 1)) * width)
        for topic in range(0, width, LANES):
            seen = load(row, topic) * weight * convert(load(counts, topic), np.float32)
            store(own, topic, load(own, topic) + seen)
    for index in range(held):
        place, topic = lists.held[index] & _PLACE, lists.held[index] >> 10
        gain = pi[place] * inverses[contexts[place] + topic]
        likelihoods[(place & (SLOTS - 1)) * width + topic] += gain


@inlined
def count_pairs(
    lists: Any,
    dense: int,
    held: int,
    cells: Any,
    contexts: Any,
    window: int,
    topics: Any,
    own_contexts: Any,
    counts: Any,
) -> None:
    """For each place, the other tokens of its slot's topic in its row.

    For a row of slots, that is the low 16 bits, and above them stand those before its own slot.
    For a dense row it is -1 less their number. A token is counted where `own_contexts` says.
    """
    for lag in range(window):
        store(counts, lag * SLOTS, splat(np.int32(0)))
    for index in range(held):
        entry = lists.held[index]
        matches = entry >> 10 == topics[entry & (SLOTS - 1)]
        counts[entry & _PLACE] += (1 + ((entry & 0x200) << 7)) * matches
    for index in range(dense):
        place = lists.dense[index] & _PLACE
        slot = place & (SLOTS - 1)
        count = cells[(lists.dense[index] >> 9) + topics[slot]]
        counts[place] = -1 - count + (contexts[place] == own_contexts[slot])
