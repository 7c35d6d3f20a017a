"""For large k: each word's heavy topics as a short list (see `kernels/listed_draw.cuh`)."""

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.sampling.tables import LINE

LEAST_LISTED_K = 513
# Room in a list for cells that have no count, and whose draw came out heavy.
CHANCE_SHARE = 0.08
_ARGUMENTS = "list_starts", "list_lines", "list_bounds", "list_values", "list_topics"


class WordLists:
    def __init__(self, backend: Backend, word_totals: NDArray[np.int64], k: int) -> None:
        self.backend, self.k = backend, k
        room = -(-np.minimum(k, word_totals + int(CHANCE_SHARE * k)) // LINE) * LINE
        self._starts = backend.to_device(np.append(0, np.cumsum(room)).astype(np.int32))
        self._word_totals = backend.to_device(word_totals.astype(np.int32))
        self._values = backend.empty((int(room.sum()),), np.float32)
        self._topics = backend.empty((int(room.sum()),), np.uint16)
        self._lines = backend.empty((len(room),), np.int32)
        self._bounds = backend.empty((len(room),), np.float32)
        self._totals = backend.xp.zeros(k, np.uint64)

    def arguments(self) -> dict[str, Array]:
        """As `sample_lda` takes them."""
        arrays = self._starts, self._lines, self._bounds, self._values, self._topics
        return dict(zip(_ARGUMENTS, arrays, strict=True))

    def list_counts(self, counts: Array, earlier: Array, beta: float) -> Array:
        """List the counts, carried on from `earlier`, over a light part of `beta`.

        Returns each topic's total.
        """
        self._totals.fill(0)
        self._list(counts, earlier, self._bounds[:0], beta, 0)
        return self._totals

    def list_weights(self, weights: Array, least_bound: float, bound_per_token: float) -> None:
        """Any bound is exact: a higher one gives shorter lists, and more refused draws."""
        none = self._lines[:0]
        self._list(none, none, weights, least_bound, bound_per_token)

    def _list(
        self, counts: Array, earlier: Array, phi: Array, least: float, per_token: float
    ) -> None:
        table = counts if counts.size else phi
        self.backend.launch(
            "list_words",
            len(table),
            table.size // 8,
            from_counts=table is counts,
            counts=counts,
            earlier=earlier,
            phi=phi,
            k=self.k,
            width=table.shape[1],
            word_totals=self._word_totals,
            least_bound=least,
            bound_per_token=per_token,
            starts=self._starts,
            values=self._values,
            topics=self._topics,
            lines=self._lines,
            bounds=self._bounds,
            topic_totals=self._totals,
        )


def no_lists(integers: Array, floats: Array, topics: Array) -> dict[str, Array]:
    """Arguments for a sweep that reads no list: any arrays of the right types do."""
    return dict(zip(_ARGUMENTS, (integers, integers, floats, floats, topics), strict=True))
