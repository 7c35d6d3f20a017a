"""Lags of sixteen tokens, one in each lane, for the twin of `kernels/window.cu`.

Each array holds a vector for each lag; `counts` is as `window_rows.count_pairs` leaves it.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.pointers import gather
from gpu_topics.backend.cpu.simd import convert, select, splat
from gpu_topics.backend.cpu.slots import SLOTS
from gpu_topics.backend.cpu.vector_math import load, store


@inlined
def _others(counts: Any) -> Any:
    return convert(select(counts < 0, -1 - counts, counts & 0xFFFF), np.float32)


@inlined
def change_lags(
    pi: Any, lag_counts: Any, gamma: Any, window: int, lags: Any, by: Any, live: Any
) -> None:
    for lag in range(window):
        count = load(lag_counts, lag * SLOTS) + select(lags == lag, by, 0)
        store(lag_counts, lag * SLOTS, count)
        store(pi, lag * SLOTS, count + live * gamma[lag])


@inlined
def at_lags(table: Any, window: int, lags: Any) -> Any:
    chosen = load(table, 0)
    for lag in range(1, window):
        chosen = select(lags == lag, load(table, lag * SLOTS), chosen)
    return chosen


@inlined
def weigh_lags(
    pi: Any,
    contexts: Any,
    counts: Any,
    window: int,
    inverses: Any,
    strength: Any,
    topics: Any,
    prior: Any,
    own_contexts: Any,
    running: Any,
) -> Any:
    """Running sums over lags for each token's topic, and their totals."""
    total = splat(np.float32(0))
    for place in range(0, window * SLOTS, SLOTS):
        inverse = gather(inverses, load(contexts, place) + topics)
        without = 1.0 / inverse - 1.0
        without = 1.0 / select(without > strength, without, strength)
        inverse = select(load(contexts, place) == own_contexts, without, inverse)
        total = total + load(pi, place) * inverse * (_others(load(counts, place)) + prior)
        store(running, place, total)
    return total


@inlined
def draw_lags(running: Any, window: int, target: Any, otherwise: Any) -> Any:
    lags = splat(np.int32(0))
    for lag in range(window):
        lags = select(load(running, lag * SLOTS) <= target, lag + 1, lags)
    return select(lags < window, lags, otherwise)


@inlined
def draw_tables(counts: Any, prior: Any, u: Any, other_u: Any) -> Any:
    """The j-th token of a cell opens a table with probability prior / (prior + j).

    A dense row does not say which token is which, so there j is drawn evenly.
    """
    anywhere = convert(other_u * (_others(counts) + 1.0), np.int32)
    j = convert(select(counts < 0, anywhere, counts >> 16), np.float32)
    return select(u * (prior + j) <= prior, splat(np.int32(1)), 0)
