"""The documents' side of a chain: what each token has chosen, and the prior over the choices."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import padded, zero_counts


class Assignments:
    """A value for each token, such as its topic, drawn from its document's proportions."""

    def __init__(
        self, pieces: Pieces, prior: NDArray[np.float64], key: int, name: str = "topics"
    ) -> None:
        self.pieces, self.backend = pieces, pieces.backend
        self.name, self.size = name, len(prior)
        pieces.add_column(name, pieces.draw_uniformly(self.size, key), self.size)
        self._long_counts = zero_counts(self.backend, pieces.long_documents, self.size)
        self._long_table = DirichletTable(
            self.backend, pieces.long_documents, self.size, pieces.origin.long_row
        )
        self.set_prior(prior)

    @property
    def values(self) -> Array:
        return self.pieces.columns[self.name]

    def document_counts(self) -> Iterator[Array]:
        return self.pieces.document_counts(self.values, self.size)

    def set_prior(self, prior: NDArray[np.float64]) -> None:
        self.prior = prior
        self.device_prior = padded(self.backend, prior, filler=prior.min())

    def long_table(self, key: int | None) -> Array:
        """For each long document, a draw of its proportions or, with no key, its counts."""
        if self.pieces.long_documents:
            self._long_counts.fill(0)
            self.pieces.add_long_document_counts(self.values, self._long_counts)
            if key is None:
                self._long_table.weights[...] = self._long_counts
            else:
                self._long_table.weigh(self._long_counts, self.device_prior, key)
        return self._long_table.weights
