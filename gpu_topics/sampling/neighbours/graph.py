"""Links each point to its nearest neighbours, with no table of all pairs.

k-means cuts the points into small cells, and a cell's points are compared only with those of the
nearest cells, up to `CANDIDATES`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.sampling.neighbours.points import (
    Points,
    Rows,
    drawn,
    k_means,
    nearest,
    on_sphere,
)

CANDIDATES = 2**12  # times the largest product of two points, it must fit in 31 bits
CELL, LARGEST_CELL = 128, 256  # points, on average and at most
POINTS_PER_CENTRE, STEPS = 32, 3  # of the k-means that makes the cells


def nearest_neighbours(points: Points, count: int, backend: Backend) -> NDArray[np.int32]:
    """A row for each point: `count` other points, nearest first. There must be that many."""
    xp, on_device = backend.xp, backend.to_device(points)
    found, cells = np.empty((len(points), count), np.int32), _cells(points, backend)
    sizes = np.array(list(map(len, cells)))
    middles = on_sphere(np.array([points[cell].sum(axis=0) for cell in cells]))

    def search(number: int) -> None:
        closeness = middles @ middles[number]
        closeness[number] = np.inf
        order = np.argsort(-closeness, kind="stable")
        order = order[: np.searchsorted(np.cumsum(sizes[order]), CANDIDATES, side="right")]
        rows, size = np.concatenate([cells[other] for other in order]), int(sizes[number])
        candidates = on_device[backend.to_device(rows)]
        # A key holds the product and the candidate's place, so no two tie.
        keys = ((candidates[:size] * -CANDIDATES) @ candidates.T).astype(np.int32)
        keys += xp.arange(len(rows), dtype=np.int32)
        keys[xp.arange(size), xp.arange(size)] = np.iinfo(np.int32).max
        keys.partition(count - 1, axis=1)
        found[rows[:size]] = rows[np.sort(backend.to_host(keys[:, :count])) % CANDIDATES]

    backend.map(search, range(len(cells)))
    return found


def links(neighbours: NDArray[np.int32]) -> Any:
    """A SciPy array whose row averages a point, its neighbours and those whose neighbour it is."""
    from scipy.sparse import csr_array, eye_array

    (size, count), columns = neighbours.shape, neighbours.flatten()
    cells = np.ones(len(columns), np.float32), columns, np.arange(size + 1) * count
    one_way = csr_array(cells, (size, size))
    table = one_way + one_way.T + eye_array(size, dtype=np.float32, format="csr")
    table.data /= np.repeat(table.sum(axis=1), np.diff(table.indptr))
    return table


def _cells(points: Points, backend: Backend) -> list[Rows]:
    order, ends = np.arange(len(points)), np.zeros(0, np.int64)
    if len(points) > CANDIDATES:
        count = len(points) // CELL
        sample = points[drawn(0, len(points), POINTS_PER_CENTRE * count)]
        groups = nearest(points, k_means(sample, sample[:count], STEPS, backend)[0], backend)
        order = np.argsort(groups, kind="stable")
        ends = np.flatnonzero(np.diff(groups[order])) + 1
    whole = np.split(order, ends)
    return [part for cell in whole for part in np.array_split(cell, -(-len(cell) // LARGEST_CELL))]
