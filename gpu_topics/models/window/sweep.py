"""Each token's contexts and assignments, and the launches that change them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.models.lda.sweep import Topics
from gpu_topics.models.window.pair_table import PairTable
from gpu_topics.sampling.assignments import Assignments
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import MAX_CELLS

SAMPLED = "topics", "lags", "tables", "homes"


class Contexts:
    """Lag 0 is the word just before. Before a document's start stands the start symbol, V."""

    def __init__(self, documents: Documents, pieces: Pieces, window: int) -> None:
        if pieces.tokens * window > MAX_CELLS:
            raise InputError(
                f"{pieces.tokens:,} tokens with a window of {window} are over the limit of "
                f"{MAX_CELLS:,} pairs. Shorten the window or use fewer documents."
            )
        self.pieces, self.backend, self.window = pieces, pieces.backend, window
        self.start_symbol = documents.vocabulary_size
        leads = np.full(pieces.tokens, window, np.uint8)
        for place in range(window):
            leads[documents.offsets[:-1][documents.lengths > place] + place] = place
        pieces.add_column("leads", self.backend.to_device(leads))
        self.piece_leads = pieces.columns["leads"][pieces.starts].astype(np.int32)
        """For each piece, the words of its document before it, up to the window's length."""

    def piece_of_tokens(self) -> Array:
        is_first = self.backend.xp.zeros(self.pieces.tokens, np.int32)
        is_first[self.pieces.starts[1:]] = 1
        return self.backend.xp.cumsum(is_first, dtype=np.int32)

    def at(self, tokens: Array, lags: Any) -> Array:
        """The context of each token at its lag. The two arrays are broadcast together."""
        xp = self.backend.xp
        earlier = self.pieces.words[xp.maximum(tokens - lags - 1, 0)]
        return xp.where(
            lags < self.pieces.columns["leads"][tokens], earlier, np.int32(self.start_symbol)
        )

    def pair_keys(self, tokens: Array, lags: Any) -> Array:
        """`word * (V + 1) + context`."""
        words = self.pieces.words[tokens].astype(np.int64)
        return words * (self.start_symbol + 1) + self.at(tokens, lags)

    def all_pair_keys(self, tokens: Array) -> Array:
        """A row for each token and a column for each lag."""
        lags = self.backend.xp.arange(self.window, dtype=np.int32)
        return self.pair_keys(tokens[:, None], lags[None, :])


@dataclass(frozen=True)
class Round:
    order: Array  # pieces, longest first
    running_tokens: NDArray[np.int64]


@dataclass(frozen=True)
class WordWeights:
    """p(w | k, c) is `(n_kcw + base[w, k] * scale[k]) * inverses[c, k]`.

    The flat prior has no `base`, which then counts as 1.
    """

    inverses: Array
    base: Array | None
    scale: Array
    strength: float


class WindowState:
    """Each token's topic and lag, and whether it opened a table: drew its word from the base.

    `homes` follows from those, and only spares `publish` a look at the links.
    """

    def __init__(
        self, contexts: Contexts, alpha: NDArray[np.float64], gamma: NDArray[np.float64], key: int
    ) -> None:
        self.contexts, self.pieces, self.backend = contexts, contexts.pieces, contexts.backend
        self.topics = Topics(self.pieces, alpha, derive_key(key, "topics"))
        self.lags = Assignments(self.pieces, gamma, derive_key(key, "lags"), "lags")
        self.pieces.add_column("tables", self.backend.xp.zeros(self.pieces.tokens, np.uint8))
        self.pieces.add_column("homes", self.backend.xp.zeros(self.pieces.tokens, np.int32))
        self._ones = self.backend.xp.ones(len(self.topics.device_prior), np.float32)

    @property
    def tables(self) -> Array:
        return self.pieces.columns["tables"]

    def values(self) -> dict[str, Array]:
        return {name: self.pieces.columns[name] for name in SAMPLED}

    def sample(
        self,
        part: Round,
        pairs: PairTable,
        weights: WordWeights,
        key: int,
        burning_in: bool,
        learning: bool,
    ) -> None:
        """If `learning`, the counts include these tokens, and in burn-in so does the base."""
        width, flat = len(self._ones), weights.base is None
        self.backend.launch(
            "sample_window",
            len(part.order),
            # Understated, so that a small round's shards still fill the twin's 16 lanes.
            part.running_tokens * (5 + self.contexts.window // 2 + width // 32),
            keys=self.pieces.keys,
            long_rows=self.pieces.long_rows,
            long_topics=self.topics.long_table(None if burning_in else derive_key(key, "theta")),
            long_lags=self.lags.long_table(None if burning_in else derive_key(key, "pi")),
            proportions_drawn=not burning_in,
            inverses=weights.inverses,
            base=self._ones if flat else weights.base,
            base_stride=0 if flat else width,
            scale=weights.scale,
            gamma=self.lags.device_prior,
            strength=weights.strength,
            own_table=learning and burning_in,
            learning=learning,
            key=key,
            links=pairs.links,
            window=self.contexts.window,
            **self.topics.prior_arguments,
            **self._arguments(part, pairs),
        )

    def publish(
        self, part: Round, pairs: PairTable, old: dict[str, Array] | None, **counts: Array
    ) -> None:
        """Move the round's tokens in the shared counts from the `old` values, if they had any."""
        self.backend.launch(
            "publish_window",
            len(part.order),
            part.running_tokens * 5,
            fresh=old is None,
            locks=self.pieces.locks,
            **{f"old_{name}": values for name, values in (old or self.values()).items()},
            **counts,
            **self._arguments(part, pairs),
        )

    def _arguments(self, part: Round, pairs: PairTable) -> dict[str, Any]:
        return self.values() | {
            "order": part.order,
            "starts": self.pieces.starts,
            "lengths": self.pieces.lengths,
            "leads": self.contexts.piece_leads,
            "words": self.pieces.words,
            "start_symbol": self.contexts.start_symbol,
            "slots": pairs.slots,
            "cells": pairs.cells,
            "width": len(self._ones),
        }
