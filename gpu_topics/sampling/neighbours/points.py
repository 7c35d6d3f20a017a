"""Documents as points on a sphere of few dimensions, and k-means on them.

Coordinates are whole numbers, so a product of two points is exact in a float32, whatever device,
library and threads compute it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import random_bits

UNIT = 512  # a point's length
POWER_STEPS = 2

Points = NDArray[np.float32]
Rows = NDArray[np.int64]


def on_sphere(vectors: NDArray[Any]) -> Points:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.rint(vectors * (UNIT / np.maximum(lengths, 1e-9))).astype(np.float32, copy=False)


def drawn(key: int, count: int, size: int) -> Rows:
    """`size` of `count` rows, or all if they are fewer, in random order."""
    return np.argsort(random_bits(np.uint64(key), np.arange(count, dtype=np.uint64)))[:size]


def principal_axes(sample: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Columns that span about the `count` directions in which the centred sample varies most."""
    if sample.shape[1] <= count:
        return np.eye(sample.shape[1])
    bits = random_bits(np.uint64(0), np.arange(sample.shape[1] * count, dtype=np.uint64))
    axes = bits.reshape(-1, count) / 2.0**64 - 0.5
    for _ in range(POWER_STEPS):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    return axes


def flattened(points: Points, share: float, least: int) -> Points:
    """In the fewest dimensions that hold this share of their squares, but at least in `least`."""
    if points.shape[1] <= least:
        return points
    values = points.astype(np.float64)
    products, axes = values.T @ values, np.eye(points.shape[1])
    for _ in range(2 * POWER_STEPS):  # eigenvectors of equal values would turn on rounding
        axes = np.linalg.qr(products @ axes)[0]
    held = np.rint(((products @ axes) * axes).sum(axis=0))
    order = np.argsort(-held, kind="stable")
    count = int(np.searchsorted(np.cumsum(held[order]), share * held.sum())) + 1
    return on_sphere(values @ axes[:, order[: max(count, least)]])


def nearest(points: Array, centres: Points, backend: Backend) -> Rows:
    """For each point, the first of the centres that are nearest."""
    columns = backend.to_device(centres.T)
    step = max(1, backend.chunk_cells // len(centres))
    parts = (backend.to_device(points[at : at + step]) for at in range(0, len(points), step))
    return np.concatenate([backend.to_host((part @ columns).argmax(axis=1)) for part in parts])


def group_sums(points: NDArray[Any], groups: Rows, count: int) -> NDArray[Any]:
    from scipy.sparse import csc_array

    ones, starts = np.ones(len(groups), points.dtype), np.arange(len(groups) + 1)
    return csc_array((ones, groups, starts), (count, len(groups))) @ points


def k_means(
    points: Points, centres: Points, steps: int, backend: Backend, pinned: int = 0
) -> tuple[Points, Rows]:
    """Centres and each point's. The first `pinned` stay put, as does one that has no points."""
    on_device, centres = backend.to_device(points), centres.copy()
    groups = nearest(on_device, centres, backend)
    for _ in range(steps):
        sums = group_sums(points, groups, len(centres))
        moving = sums.any(axis=1) & (np.arange(len(centres)) >= pinned)
        centres[moving] = on_sphere(sums[moving])
        earlier, groups = groups, nearest(on_device, centres, backend)
        if (earlier == groups).all():
            break
    return centres, groups
