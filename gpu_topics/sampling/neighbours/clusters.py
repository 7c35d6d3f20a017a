"""Clusters of documents, found after each has been drawn towards its neighbours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Backend
from gpu_topics.sampling.consensus import UNIT as TOPIC_UNIT
from gpu_topics.sampling.consensus import TopicVectors, group_topics
from gpu_topics.sampling.neighbours.graph import links, nearest_neighbours
from gpu_topics.sampling.neighbours.points import (
    UNIT,
    Points,
    Rows,
    drawn,
    flattened,
    group_sums,
    k_means,
    on_sphere,
)

NEIGHBOURS, ROUNDS = 15, 8
LEAST_PER_CLUSTER = 2 * defaults.LEAST_DOCUMENTS - 1  # on average, so that the largest can be cut
SPARE = 2  # a rough clustering has this many times k clusters
ROUGH_POINTS, ROUGH_PER_CLUSTER, ROUGH_STEPS = 4096, 16, 4
STEPS = 20
KEPT_SHARE, SPARE_AXES = 0.99, 12


class Neighbourhood:
    """A sample's documents, to be put in `k` clusters."""

    def __init__(self, points: Points, k: int, backend: Backend) -> None:
        self.points, self.k, self.backend = points, k, backend
        # More neighbours than half a cluster would draw the clusters together.
        count = min(NEIGHBOURS, len(points) // (2 * k))
        self.links = links(nearest_neighbours(points, count, backend))
        for _ in range(ROUNDS):
            self.points = on_sphere(self.links @ self.points)
        # That leaves them near a few axes, on which k-means is much quicker.
        self.points = flattened(self.points, KEPT_SHARE, k + SPARE_AXES)

    def centres(self, clusters: Rows) -> Points:
        return on_sphere(group_sums(self.points, clusters, self.k))

    def rough(self, key: int) -> TopicVectors:
        """A quick k-means of some of the points, with spare clusters so that it misses few."""
        count = SPARE * self.k
        size = max(ROUGH_POINTS, ROUGH_PER_CLUSTER * count)
        points = self.points[drawn(key, len(self.points), size)]
        centres, groups = k_means(points, points[:count], ROUGH_STEPS, self.backend)
        sizes = np.bincount(groups, minlength=count).astype(np.float64)
        return TopicVectors(centres * (TOPIC_UNIT // UNIT), sizes)[sizes > 0]

    def agreed(
        self, clusterings: Sequence[TopicVectors], pinned: Points, steps: int = STEPS
    ) -> Rows:
        """Clusters from the consensus of others. The first ones have the `pinned` centres."""
        vectors, sizes = zip(*((each.vectors, each.sizes) for each in clusterings), strict=True)
        pooled = TopicVectors(np.concatenate(vectors), np.concatenate(sizes))
        found = on_sphere(pooled.means(group_topics(pooled, self.k)).vectors)
        for centre in pinned:  # each takes the place of the one that is most like it
            found = np.delete(found, np.argsort(-found @ centre, kind="stable")[:1], axis=0)
        centres = np.concatenate([pinned, found, self.points[: self.k]])[: self.k]
        return self.settled(centres, len(pinned), steps)

    def settled(self, centres: Points, pinned: int = 0, steps: int = STEPS) -> Rows:
        """By k-means from these centres. A cluster that is too small takes half of the largest."""
        clusters = k_means(self.points, centres, steps, self.backend, pinned)[1]
        sizes = np.bincount(clusters, minlength=self.k)
        for small in np.flatnonzero(sizes < defaults.LEAST_DOCUMENTS):
            rows = np.flatnonzero(clusters == np.bincount(clusters).argmax())
            points = self.points[rows]
            edge = points[(points @ on_sphere(points.sum(axis=0, keepdims=True))[0]).argmin()]
            clusters[rows[np.argsort(-points @ edge, kind="stable")[: len(rows) // 2]]] = small
        return clusters

    def summary(self, clusters: Rows) -> TopicVectors:
        sizes: NDArray[np.float64] = np.bincount(clusters, minlength=self.k).astype(np.float64)
        return TopicVectors(self.centres(clusters) * (TOPIC_UNIT // UNIT), sizes)

    def mixes(self, clusters: Rows) -> Any:
        """A SciPy array with each document's neighbours' shares among the clusters."""
        from scipy.sparse import eye_array

        return self.links @ eye_array(self.k, format="csr")[clusters]
