"""Least squares for many outcomes at once, with errors that suit small groups and few clusters.

The errors are Bell and McCaffrey's CR2, which is HC2 without clusters. Regression packages take
one outcome at a time and a dense design, so this works on SciPy's matrices directly.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.models.base import row_ranges

Floats = NDArray[np.float64]
UPPER_TAIL = 0.975
NORMAL_KURTOSIS = 3
_FEW_CLUSTERS = 500
_NEGLIGIBLE = 1e-10  # an eigenvalue, beside the largest


def kurtosis(residuals: Floats) -> Floats:
    squares = residuals * residuals
    return len(squares) * (squares * squares).sum(axis=0) / (squares.sum(axis=0) ** 2 + 1e-300)


def blended(own: Floats, pooled: Floats, freedom: Any, tails: Any) -> Floats:
    """A group's own variance and the pooled one, which counts for `tails` documents.

    A few documents usually miss a rare topic, and then seem to agree closely on its share. The
    kurtosis is about how many it takes to see the spread.
    """
    return (freedom * own + tails * pooled) / (freedom + tails)


@dataclass(frozen=True)
class Contrasts:
    """Some combinations of the coefficients, the `basis`, and some figures made from those."""

    basis: Floats
    weights: Floats  # each row's in each combination, enlarged for its cluster's leverage
    alone: Floats  # the covariance of the combinations, if rows were independent with variance 1
    together: Floats  # the same, if each cluster's rows were equal
    freedom: Floats  # of each figure
    on_one_cluster: NDArray[np.bool_]  # a figure that nothing shows the error of


class Regression:
    """`design` is sparse, and its columns may repeat each other. `clusters` count from 0."""

    def __init__(self, design: Any, clusters: NDArray[np.int64] | None = None) -> None:
        self.design = design
        self._clusters = np.arange(design.shape[0]) if clusters is None else clusters
        self._sizes = np.bincount(self._clusters)
        gram = (design.T @ design).toarray()
        self._scale = 1 / np.sqrt(gram.diagonal().clip(1e-12))
        values, vectors = np.linalg.eigh(gram * self._scale * self._scale[:, None])
        kept = values > _NEGLIGIBLE * values[-1]
        self.rank, self._unknown = int(kept.sum()), vectors[:, ~kept]
        # `design @ _root` has orthonormal columns.
        self._root = self._scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])

    @property
    def freedom(self) -> int:
        return max(len(self._sizes) - self.rank, 1)

    def can_estimate(self, combinations: Floats) -> bool:
        scaled = combinations * self._scale
        left = np.linalg.norm(scaled @ self._unknown, axis=1)
        return bool((left <= 1e-4 * np.linalg.norm(scaled, axis=1)).all())

    def solve(self, sums: Floats) -> Floats:
        """The coefficients, from `design.T @ outcomes`."""
        return self._root @ (self._root.T @ sums)

    def fitted(self, outcomes: Floats) -> Floats:
        return self.design @ self.solve(self.design.T @ outcomes)

    def contrasts(self, basis: Floats, figures: Floats) -> Contrasts:
        """Each row of `figures` combines the rows of `basis`, which combine the coefficients."""
        weights = self.design @ self.solve(basis.T)
        by_cluster = self._summed(np.ones(len(weights)), weights)
        alone, together = weights.T @ weights, by_cluster.T @ by_cluster
        seen, unseen, spread = np.zeros((3, len(figures)))
        order = np.lexsort((self._clusters, self._sizes[self._clusters]))
        sizes, starts = np.unique(self._sizes[self._clusters[order]], return_index=True)
        for size, alike in zip(sizes.tolist(), np.split(order, starts[1:]), strict=True):
            for first, last in row_ranges(len(alike) // size, size * (self.rank + len(figures))):
                rows = alike[first * size : last * size].reshape(-1, size)
                axes, leverage = self._leverage(rows)
                along, whole = axes.mT @ weights[rows], leverage[..., None] > 1 - 1e-7
                gain = ~whole / (1 - leverage[..., None]).clip(1e-7)
                weights[rows] = axes @ (along * np.sqrt(gain))
                squares = (along.reshape(-1, len(basis)) @ figures.T) ** 2
                squares = squares.reshape(len(rows), -1, len(figures))
                own = (squares * ~whole).sum(axis=1)
                seen += own.sum(axis=0)
                unseen += (squares * whole).sum(axis=(0, 1))
                spread += (own * (squares * gain).sum(axis=1)).sum(axis=0)
        # Among many clusters, the terms between them follow closely from each one's leverage.
        if len(self._sizes) <= _FEW_CLUSTERS:
            spread = np.array([self._spread(weights @ figure) for figure in figures])
        freedom = (seen**2 / (spread + 1e-300)).clip(1)
        return Contrasts(basis, weights, alone, together, freedom, unseen > 1e-6 * seen)

    def covariances(self, contrasts: Contrasts, residuals: Floats) -> tuple[Floats, Floats]:
        """Of the basis, for one outcome: from each cluster's own residuals, and from all pooled."""
        scores = self._summed(residuals, contrasts.weights)
        squares, pairs = residuals @ residuals, self._sizes @ (self._sizes - 1)
        variance = squares / max(len(residuals) - self.rank, 1)
        totals = np.bincount(self._clusters, residuals)
        shared = np.clip((totals @ totals - squares) / pairs, 0, variance) if pairs else 0
        pooled = (variance - shared) * contrasts.alone + shared * contrasts.together
        return scores.T @ scores, pooled

    def _spread(self, weights: Floats) -> float:
        """The denominator of Satterthwaite's degrees of freedom."""
        through_fit = self._summed(weights, self.design) @ self._root
        terms = np.diag(np.bincount(self._clusters, weights**2)) - through_fit @ through_fit.T
        return float((terms * terms).sum())

    def _leverage(self, rows: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """For clusters of one size, the eigenvectors and eigenvalues of their own hat matrices."""
        block = (self.design[rows.ravel()] @ self._root).reshape(*rows.shape, -1)
        if rows.shape[1] == 1:
            return np.ones((len(rows), 1, 1)), (block * block).sum(axis=2)
        axes, values, _ = np.linalg.svd(block, full_matrices=False)
        return axes, values**2

    def _summed(self, factors: Floats, table: Any) -> Any:
        """The sum of `factors * table` in each cluster."""
        return sparse.csc_array((factors, self._clusters, np.arange(len(factors) + 1))) @ table
