"""The words before each token, and the keys of the pairs that they make with it."""

from typing import Any

import numpy as np

from gpu_topics.backend import Array
from gpu_topics.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import MAX_CELLS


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


def runs_of(xp: Any, ordered: Array) -> tuple[Array, Array]:
    """Where each run of equal values starts, and then the end; and each value's run."""
    is_first = xp.ones(len(ordered) + 1, np.bool_)
    is_first[1:-1] = ordered[1:] != ordered[:-1]
    return xp.flatnonzero(is_first), xp.cumsum(is_first[:-1]) - 1
