"""The documents' side of a chain: what each token has chosen, and the prior over the choices."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.document_prior import DocumentPrior
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.priors import LEAST_PRIOR
from gpu_topics.sampling.tables import padded, zero_counts
from gpu_topics.sampling.topic_counts import posterior_means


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

    def set_prior(self, prior: NDArray[np.float64], own: DocumentPrior | None = None) -> None:
        """`own` has features for these documents, or for none."""
        backend, pieces = self.backend, self.pieces
        self.prior, self.own_prior = prior, own if own and own.features is not None else None
        self.device_prior = padded(backend, prior, filler=prior.min())
        # A sweep that reads no features takes any arrays of the right types.
        ids, weights, table = pieces.lengths, self.device_prior, self.device_prior
        self._long_prior, entries, exponential = self.device_prior, 0, False
        if own and own.features is not None:
            features, exponential = own.features[backend.to_host(pieces.rows)], own.exponential
            ids, weights = backend.to_device(features.ids), backend.to_device(features.weights)
            first = np.log(prior) if exponential else np.zeros(self.size)
            table, entries = padded(backend, np.vstack([first, own.table])), ids.shape[1]
            if exponential:
                self.device_prior.fill(LEAST_PRIOR)
            alphas = own[pieces.long_documents_rows].alphas(prior)
            self._long_prior = padded(backend, alphas, filler=prior.min())
        self.prior_arguments = {
            "alpha": self.device_prior,
            "prior_ids": ids,
            "prior_weights": weights,
            "prior_table": table,
            "prior_entries": entries,
            "prior_exponential": exponential,
        }

    def means(self, counts: NDArray[Any], samples: int) -> NDArray[np.float64]:
        """The documents' proportions, from their counts summed over samples."""
        prior = self.own_prior.alphas(self.prior) if self.own_prior else self.prior
        return posterior_means(counts[:, : self.size], samples, prior)

    def long_table(self, key: int | None) -> Array:
        """For each long document, a draw of its proportions or, with no key, its counts.

        Those include what its own prior adds to the shared one.
        """
        table = self._long_table
        if self.pieces.long_documents:
            self._long_counts.fill(0)
            self.pieces.add_long_document_counts(self.values, self._long_counts)
            if key is not None:
                table.weigh(self._long_counts, self._long_prior, key)
            else:
                table.weights[...] = self._long_counts
                if self.own_prior:
                    table.weights += self.backend.xp.maximum(
                        self._long_prior - self.device_prior, 0
                    )
        return table.weights
