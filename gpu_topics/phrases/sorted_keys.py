"""Counting by sorting, for the arrays of any back end."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend

_SAMPLES_PER_RANGE = 256


def sorted_together(xp: Any, keys: Array, values: Array, value_limit: int) -> tuple[Array, Array]:
    """Keys and values (int64, not negative; used as scratch) in the order of the keys.

    Rising values still rise among equal keys.
    """
    bits = value_limit.bit_length()
    if len(keys) and int(keys.max()).bit_length() + bits > 63:
        order = xp.argsort(keys, kind="stable")
        return keys[order], values[order]
    # Sorting numbers is several times faster than finding their order.
    keys <<= bits
    keys |= values
    keys.sort()
    xp.bitwise_and(keys, (1 << bits) - 1, out=values)
    keys >>= bits
    return keys, values


def run_bounds(xp: Any, keys: Array) -> Array:
    """Where each run of equal keys starts, and then their number."""
    starts = xp.ones(len(keys) + 1, np.bool_)
    xp.not_equal(keys[1:], keys[:-1], out=starts[1:-1])
    return xp.flatnonzero(starts)


def runs_of(xp: Any, ordered: Array) -> tuple[Array, Array]:
    """Where each run of equal values starts, and then the end; and each value's run."""
    is_first = xp.ones(len(ordered) + 1, np.bool_)
    is_first[1:-1] = ordered[1:] != ordered[:-1]
    return xp.flatnonzero(is_first), xp.cumsum(is_first[:-1]) - 1


def bounds_of(xp: Any, sizes: Array) -> Array:
    bounds = xp.zeros(len(sizes) + 1, np.int64)
    bounds[1:] = xp.cumsum(sizes)
    return bounds


def spread(xp: Any, values: Array, bounds: Array, step: int = 0) -> Array:
    """Each value over its run, which is not empty, growing by `step` from place to place."""
    changes = xp.full(int(bounds[-1]), step, values.dtype)
    jumps = values.copy()
    jumps[1:] -= values[:-1]
    if step:
        jumps[1:] -= step * (bounds[1:-1] - bounds[:-2] - 1)
    changes[bounds[:-1]] = jumps
    return xp.cumsum(changes, dtype=values.dtype, out=changes)


def find(xp: Any, table: Array, keys: Array) -> tuple[Array, Array]:
    """The indexes of the keys that a sorted table, not empty, holds; and their places in it."""
    places = xp.minimum(xp.searchsorted(table, keys), len(table) - 1)
    found = xp.flatnonzero(table[places] == keys)
    return found, places[found]


def frequent_in_all(
    backend: Backend, tallies: Sequence[tuple[NDArray[Any], NDArray[Any]]], least: int, room: int
) -> tuple[Array, Array]:
    """Add up host tallies of sorted keys and their counts, and keep the sums of `least` or more.

    The keys go to the device a range at a time, about `room` of them.
    """
    xp = backend.xp
    stride = max(1, room // _SAMPLES_PER_RANGE)
    sample = np.sort(np.concatenate([keys[::stride] for keys, _ in tallies]))
    limits = np.concatenate([[0], sample[room // stride :: room // stride], [2**63 - 1]])
    cuts = np.stack([np.searchsorted(keys, limits) for keys, _ in tallies], axis=1)

    def merge(ends: tuple[NDArray[np.intp], NDArray[np.intp]]) -> tuple[Array, Array]:
        parts = [(k[a:b], c[a:b]) for (k, c), a, b in zip(tallies, *ends, strict=True)]
        keys, counts = (
            backend.to_device(np.concatenate(column, dtype=np.int64))
            for column in zip(*parts, strict=True)
        )
        keys, counts = sorted_together(xp, keys, counts, int(counts.max()) if len(keys) else 0)
        bounds = run_bounds(xp, keys)
        sums = xp.diff(bounds_of(xp, counts)[bounds])
        frequent = xp.flatnonzero(sums >= least)
        return keys[bounds[frequent]], sums[frequent]

    keys, sums = zip(*backend.map(merge, list(pairwise(cuts))), strict=True)
    return xp.concatenate(keys), xp.concatenate(sums)
