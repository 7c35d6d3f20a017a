"""What tells a vector's clusters: a linear discriminant, which holds no document's vector."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.terms import Features
from gpu_topics.embeddings.vectors import row_blocks
from gpu_topics.sampling.neighbours.points import Rows, drawn, group_sums, principal_axes

ENTRIES = 6  # the clusters that a document's prior names
MOST_SAMPLED = 2**16  # documents that clusters are found in
DIMENSIONS, AXES_SAMPLE = 256, 4096
MARKS = 8
RIDGE = 0.1  # times the mean variance within clusters
TEMPERATURES, CALIBRATING = 2 ** (np.arange(40) / 2), 2048
# Vectors and weights are multiples of 1 / GRID, so their products are exact in a float64.
GRID, MOST_WEIGHT = 4096, 2**20
UNUSED = -(2.0**30)  # the bias of a cluster that no vector is sent to

Floats = NDArray[np.float64]
Vectors = Callable[[Rows], NDArray[Any]]  # of these rows, at unit length; zeros if one has none


@dataclass(frozen=True)
class Sample:
    """Documents without their copies, in random order, along the vectors' principal axes."""

    rows: Rows
    values: NDArray[np.float32]
    mean: Floats
    axes: Floats

    @classmethod
    def of(cls, vectors: Vectors, rows: Rows, documents: Documents) -> Self:
        """From these rows. No seed chooses it, which would only make fits differ more."""
        rows = rows[drawn(0, len(rows), MOST_SAMPLED)]
        first = vectors(rows[:AXES_SAMPLE]).astype(np.float64)
        mean = first.mean(axis=0)
        axes = principal_axes(first - mean, DIMENSIONS)
        blocks = (vectors(rows[span]) for span in row_blocks(len(rows), len(mean)))
        values = np.concatenate([(block - mean) @ axes for block in blocks])
        values = (np.rint(values * GRID) / GRID + 0.0).astype(np.float32)  # no -0.0 is left
        marked = np.hstack([values.view(np.int32), _marks(documents, rows)])
        whole_rows = marked.view(f"V{marked[0].nbytes}").ravel()
        distinct = np.sort(np.unique(whole_rows, return_index=True)[1])
        return cls(rows[distinct], values[distinct], mean, axes)


@dataclass(frozen=True, eq=False)
class Guide:
    """A vector's chances of being in each cluster are the softmax of `vector @ weights + bias`."""

    weights: Floats
    bias: Floats

    @classmethod
    def fitted(cls, sample: Sample, clusters: Rows, mixes: Any) -> Self:
        """As sure of the sample's `clusters` as the sparse `mixes`, a row for each, bear out."""
        from scipy.special import softmax

        values, count = sample.values.astype(np.float64), mixes.shape[1]
        sizes = np.bincount(clusters, minlength=count)
        used = sizes >= defaults.LEAST_DOCUMENTS  # or its weights could give a vector away
        means = group_sums(values, clusters, count) * (used / np.maximum(sizes, 1))[:, None]
        residuals = values - means[clusters]
        within = residuals.T @ residuals / len(values)
        within += (RIDGE * within.diagonal().mean() + GRID**-1) * np.eye(len(within))
        weights = np.linalg.solve(within, means.T)
        bias = np.log(np.maximum(sizes, 1)) - (means.T * weights).sum(axis=0) / 2

        scores = values[:CALIBRATING] @ weights + bias + UNUSED * ~used
        cells = mixes[:CALIBRATING].tocoo()

        def fit_at(temperature: float) -> float:
            chances = softmax(scores / temperature, axis=1)[cells.row, cells.col]
            return round(cells.data @ np.log(chances + 1e-3), 2)

        temperature = max(TEMPERATURES, key=fit_at)
        weights = np.rint(sample.axes @ weights * (GRID / temperature)) / GRID
        bias = np.rint((bias / temperature - sample.mean @ weights) * GRID) / GRID
        return cls(weights, np.where(used, bias, UNUSED))

    def features(self, vectors: Vectors, rows: int, strength: float, backend: Backend) -> Features:
        """Each row's likeliest clusters in order, with weights that add up to `strength`."""
        xp, features = backend.xp, no_features(rows, len(self.bias))
        count, entries = len(self.bias), features.ids.shape[1]
        with backend.active():
            weights, bias = backend.to_device(self.weights / GRID), backend.to_device(self.bias)
            for span in row_blocks(rows, 4 * max(self.weights.shape)):
                block = backend.to_device(vectors(np.arange(span.start, span.stop)))
                block = xp.rint(block.astype(np.float32) * GRID)
                scores = block.astype(np.float64) @ weights + bias
                # A key holds the score and the cluster, so no two tie.
                keys = xp.rint(scores * -GRID).astype(np.int64) * count + xp.arange(count)
                keys.partition(entries - 1, axis=1)
                costs, ids = np.divmod(np.sort(backend.to_host(keys[:, :entries])), count)
                chances = np.exp((costs[:, :1] - costs) / GRID)
                chances *= strength / chances.sum(axis=1, keepdims=True)
                present = backend.to_host((block != 0).any(axis=1))[:, None]
                features.ids[span], features.weights[span] = ids * present, chances * present
        return features


def _marks(documents: Documents, rows: Rows) -> NDArray[np.int32]:
    """A few words of each row, which tell most texts that have one vector from copies."""
    starts, lengths = documents.offsets[rows, None], documents.lengths[rows, None]
    places = starts + lengths * np.arange(MARKS) // MARKS
    return documents.words.take(places, mode="clip") * (lengths > 0)


def no_features(rows: int, clusters: int) -> Features:
    shape = rows, min(ENTRIES, clusters)
    return Features(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
