"""Posterior draws and means of the distributions that a count table describes."""

import numpy as np

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.sampling.tables import padded_width

BLOCK_ROWS = 32


class DirichletTable:
    """`weights[row, column]` is Gamma(count + prior[column]), or its mean.

    After `normalise`, `weights * scale` has columns that sum to 1, and is 0 in the padding.
    """

    def __init__(self, backend: Backend, rows: int, columns: int, first_row: int = 0) -> None:
        """Part of a table, from its `first_row`, gets the draws that it would in the whole."""
        self.backend, self.columns, self.first_row = backend, columns, first_row
        self.rows, self.width = rows, padded_width(columns)
        self.blocks = -(-rows // BLOCK_ROWS)
        self.weights = backend.empty((rows, self.width), np.float32)
        self.scale = backend.xp.zeros(self.width, np.float32)
        self._sums = {
            "block_weights": backend.empty((self.blocks, self.width), np.float32),
            "block_counts": backend.empty((self.blocks, self.width), np.int32),
        }

    def weigh(self, counts: Array, prior: Array, key: int | None, earlier: Array = None) -> None:
        """Draw with this key, or take the means if there is none. `prior` is padded, not with 0.

        It may have a row for each of the table's, which can then not be normalised.
        Means are of the counts carried on from `earlier` ones (see `kernels/momentum.cuh`).
        """
        self._key, rows, sums = key, self.rows, self._sums
        if prior.ndim == 2:  # as one long row
            rows = 1
            sums = {name: self.backend.empty(prior.shape, a.dtype) for name, a in sums.items()}
        self.backend.launch(
            "weigh_counts",
            -(-rows // BLOCK_ROWS),
            self.weights.size // (4 if key is None else 1),
            counts=counts,
            earlier=counts if earlier is None else earlier,
            prior=prior,
            rows=rows,
            block_rows=min(BLOCK_ROWS, rows),
            width=prior.size,
            drawn=key is not None,
            key=key or 0,
            first_cell=self.first_row * self.width,
            weights=self.weights,
            **sums,
        )

    def normalise(self) -> None:
        self.backend.launch(
            "scale_columns",
            self.columns,
            self.blocks * self.width // 8,
            blocks=self.blocks,
            rows=self.rows,
            width=self.width,
            drawn=self._key is not None,
            key=derive_key(self._key or 0, "empty columns"),
            weights=self.weights,
            scale=self.scale,
            **self._sums,
        )
