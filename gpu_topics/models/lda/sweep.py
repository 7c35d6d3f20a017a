"""The launch of LDA's sweep kernel, which fitting and inference share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.sampling.assignments import Assignments
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import LINE
from gpu_topics.storage.arrow import offsets_from

# Room in a list for cells that have no count, and whose draw came out heavy.
CHANCE_SHARE = 0.08
DRAWS = 16  # that `Topics.spread` makes for each token
_LIST_ARGUMENTS = "list_starts", "list_lines", "list_bounds", "list_values", "list_topics"


class WordLists:
    """For large k: each word's heavy topics as a short list (see `kernels/listed_draw.cuh`)."""

    def __init__(self, backend: Backend, word_totals: NDArray[np.int64], k: int) -> None:
        self.backend, self.k = backend, k
        room = -(-np.minimum(k, word_totals + int(CHANCE_SHARE * k)) // LINE) * LINE
        self._starts = backend.to_device(offsets_from(room).astype(np.int32))
        self._word_totals = backend.to_device(word_totals.astype(np.int32))
        self._values = backend.empty((int(room.sum()),), np.float32)
        self._topics = backend.empty((int(room.sum()),), np.uint16)
        self._lines = backend.empty((len(room),), np.int32)
        self._bounds = backend.empty((len(room),), np.float32)
        self._totals = backend.xp.zeros(k, np.uint64)
        self.arrays = self._starts, self._lines, self._bounds, self._values, self._topics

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


@dataclass(frozen=True)
class Phi:
    """The topics' word distributions: `weights[word, topic] * scale[topic]`."""

    weights: Array
    scale: Array
    lists: WordLists | None = None
    holds_own_count: bool = False
    """The weights are counts plus beta, from which the kernel takes each token's own count."""
    chains: int = 1
    """With several, a word has a row for each in turn, and `scale` has a row for each."""


class Topics(Assignments):
    """Each token's topic, and the sweep that resamples it."""

    def __init__(self, pieces: Pieces, alpha: NDArray[np.float64], key: int) -> None:
        super().__init__(pieces, alpha, key)
        # How many of each piece's first tokens are sampled one by one, and the pieces with any.
        self.singles, self.order, self.running = pieces.lengths, pieces.order, pieces.running_tokens
        self.token_cost = 8 + len(self.device_prior) // 16

    def sample(self, phi: Phi, key: int, burning_in: bool, word_counts: Array = None) -> None:
        """A fit passes its `word_counts`, which follow the changes."""
        pieces, learning = self.pieces, word_counts is not None
        shared = dict(
            starts=pieces.starts,
            lengths=pieces.lengths,
            singles=self.singles,
            keys=pieces.keys,
            long_rows=pieces.long_rows,
            long_table=self.long_table(None if burning_in else derive_key(key, "theta")),
            theta_drawn=not burning_in,
            words=pieces.words,
            phi=phi.weights,
            scale=phi.scale,
            width=phi.weights.shape[1],
            own_count=phi.holds_own_count,
            topics=self.values,
            learning=learning,
            word_counts=word_counts if learning else pieces.lengths[:0],
            locks=pieces.locks,
            **self.prior_arguments,
        )
        self.launch(phi, key, shared)

    def spread(self, phi: Phi, key: int, table: Array) -> None:
        """Add each token's `DRAWS` from its conditional. `phi` has lists of the counts."""
        assert phi.lists and phi.holds_own_count
        pieces = self.pieces
        self.backend.launch(
            "spread_tokens",
            pieces.count,
            pieces.running_tokens * self.token_cost,
            order=pieces.order,
            starts=pieces.starts,
            lengths=pieces.lengths,
            keys=pieces.keys,
            long_rows=pieces.long_rows,
            long_table=self.long_table(None),
            words=pieces.words,
            scale=phi.scale,
            k=self.size,
            width=table.shape[1],
            key=key,
            topics=self.values,
            table=table,
            locks=pieces.locks,
            **dict(zip(_LIST_ARGUMENTS, phi.lists.arrays, strict=True)),
            **self.prior_arguments,
        )

    def launch(self, phi: Phi, key: int, shared: dict[str, Any]) -> None:
        # A sweep that reads no list takes any arrays of the right types.
        unread = self.singles, self.singles, phi.scale, phi.scale, self.values
        lists = dict(zip(_LIST_ARGUMENTS, phi.lists.arrays if phi.lists else unread, strict=True))
        own = {
            "order": self.order,
            "key": key,
            "chains": phi.chains,
            "listed": bool(phi.lists),
            **lists,
        }
        cost = self.running * self.token_cost
        self.backend.launch("sample_lda", len(self.order), cost, **own, **shared)
