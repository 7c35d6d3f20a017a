"""A token's weights in the window model, for the twin of `kernels/window.cu`.

`links`, `contexts` and `pi` point at the token's values for each lag; a context is the start of its
row in `inverses`. Nothing here branches on a row's kind, which would be a toss of a coin.
"""

from typing import Any

import numpy as np

from .compiler import inlined
from .simd import LANES, advanced, convert, count_bits, lowest_bit, mask_bits, prefetch, splat
from .vector_math import load, store
from .window_links import is_dense, size_of, start_of


@inlined
def _first_lanes(count: int) -> int:
    return (1 << min(count, LANES)) - 1


@inlined
def count_slots(slots: Any, start: int, size: int, topic: int) -> int:
    count = count_bits(mask_bits(load(slots, start) == topic + 1) & _first_lanes(size))
    while size > LANES:
        start, size = start + LANES, size - LANES
        count += count_bits(mask_bits(load(slots, start) == topic + 1) & _first_lanes(size))
    return count


@inlined
def pair_count(link: int, slots: Any, cells: Any, topic: int) -> int:
    """The table starts with a cell that is always 0."""
    in_cell = cells[((start_of(link) >> 1) + topic) & -is_dense(link)]
    return in_cell + count_slots(slots, start_of(link), size_of(link), topic)


@inlined
def fetch_rows(links: Any, window: int, slots: Any, width: int) -> None:
    for lag in range(window):
        row, dense = advanced(slots, start_of(links[lag])), -is_dense(links[lag])
        prefetch(row)
        prefetch(advanced(row, size_of(links[lag]) + (2 * LANES & dense)))
        if width > 2 * LANES and dense:
            for index in range(4 * LANES, 2 * width, 2 * LANES):
                prefetch(advanced(row, index))


@inlined
def weigh_topics(
    links: Any,
    contexts: Any,
    pi: Any,
    window: int,
    slots: Any,
    cells: Any,
    inverses: Any,
    base: Any,
    scale: Any,
    width: int,
    found: Any,
    likelihoods: Any,
) -> None:
    """`likelihoods[k]` becomes the sum over lags. `found` is scratch, for runs of held slots."""
    dense = runs = 0
    for lag in range(window):
        link = links[lag]
        dense |= is_dense(link) << lag
        start, size = start_of(link), size_of(link)
        while True:
            held = mask_bits(load(slots, start) > 0) & _first_lanes(size)
            found[runs] = start << 24 | lag << 16 | held
            runs += held != 0
            if size <= LANES:
                break
            start, size = start + LANES, size - LANES

    for low in range(0, width, 2 * LANES):
        high = min(low + LANES, width - LANES)
        lows = highs = splat(np.float32(0))
        for lag in range(window):
            row = advanced(inverses, contexts[lag])
            lows, highs = lows + load(row, low) * pi[lag], highs + load(row, high) * pi[lag]
        store(likelihoods, low, lows * load(base, low) * load(scale, low))
        store(likelihoods, high, highs * load(base, high) * load(scale, high))

    while dense:
        lag = lowest_bit(dense)
        dense &= dense - 1
        row, counts = advanced(inverses, contexts[lag]), advanced(cells, start_of(links[lag]) >> 1)
        for index in range(0, width, LANES):
            seen = load(row, index) * pi[lag] * convert(load(counts, index), np.float32)
            store(likelihoods, index, load(likelihoods, index) + seen)

    run = 0
    while run < runs:
        held = found[run]
        topic, lag = slots[(held >> 24) + lowest_bit(held)] - 1, held >> 16 & 0xFF
        likelihoods[topic] += pi[lag] * inverses[contexts[lag] + topic]
        found[run] = held = held & (held - 1)
        run += held & 0xFFFF == 0


@inlined
def weigh_lags(
    links: Any,
    contexts: Any,
    pi: Any,
    window: int,
    slots: Any,
    cells: Any,
    inverses: Any,
    topic: int,
    prior: Any,
    own_context: int,
    own_inverse: Any,
    running: Any,
) -> Any:
    """The running sums over lags for one topic, less the token if it has `own_context` there."""
    total = np.float32(0)
    for lag in range(window):
        holds_token = contexts[lag] == own_context
        others = max(pair_count(links[lag], slots, cells, topic) - holds_token, 0)
        inverse = max(inverses[contexts[lag] + topic], own_inverse * np.float32(holds_token))
        total += pi[lag] * inverse * (np.float32(others) + prior)
        running[lag] = total
    return total
