"""A shard of the window model's corpus, while it is fitted."""

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.sampling.pieces import cut_pieces
from gpu_topics.sampling.tables import row_chunks
from gpu_topics.sampling.window.contexts import Contexts
from gpu_topics.sampling.window.pair_table import PairTable
from gpu_topics.sampling.window.sweep import SAMPLED, Assignments, Round

OLD = tuple(f"old_{name}" for name in SAMPLED)
CELL_COLUMNS = "words", "leads", "topics", "lags"


def deal_rounds(offsets: NDArray[np.int64], rounds: int) -> NDArray[np.uint8]:
    """Each piece's round. Dealing by length parts copies of a document, and evens the work."""
    lengths = np.diff(cut_pieces(offsets)[2], append=offsets[-1])
    dealt = np.empty(len(lengths), np.uint8)
    dealt[np.argsort(-lengths, kind="stable")] = np.arange(len(lengths)) % rounds
    return dealt


class WindowShard(Assignments):
    """Its column `by_word` lists its tokens in order of word, round and place.

    Until the pair table is laid out, `links` holds the pairs' keys, and `owners` each token's
    piece in the whole corpus.
    """

    run_ends: list[int]  # in `by_word`

    def __init__(
        self,
        contexts: Contexts,
        alpha: NDArray[np.float64],
        gamma: NDArray[np.float64],
        key: int,
        piece_rounds: NDArray[np.uint8],
        rounds: int,
    ) -> None:
        super().__init__(contexts, alpha, gamma, key)
        backend, pieces, xp = self.backend, self.pieces, self.backend.xp
        own_rounds = piece_rounds[pieces.origin.piece :][: pieces.count]
        order, lengths = backend.to_host(pieces.order), np.diff(pieces.running_tokens, prepend=0)
        self.rounds = [
            Round(backend.to_device(order[chosen]), np.cumsum(lengths[chosen]))
            for chosen in (own_rounds[order] == number for number in range(rounds))
        ]
        owners = contexts.piece_of_tokens()
        keys = pieces.words.astype(np.int64) * rounds + backend.to_device(own_rounds)[owners]
        keys *= pieces.tokens
        keys += xp.arange(pieces.tokens)
        keys.sort()
        keys %= max(1, pieces.tokens)
        pieces.add_column("by_word", keys.astype(np.int32))
        del keys
        pieces.add_column("owners", owners + np.int32(pieces.origin.piece))
        links = backend.empty((pieces.tokens, contexts.window), np.int64)
        for first, last in self._stretches():
            links[first:last] = contexts.all_pair_keys(xp.arange(first, last))
        pieces.add_column("links", links)
        for name, old in zip(SAMPLED, OLD, strict=True):
            pieces.add_column(old, pieces.columns[name].copy(), pieces.bounds.get(name))

    def span(self, run: int) -> slice:
        return slice(self.run_ends[run], self.run_ends[run + 1])

    def pairs(self, cells: Array) -> PairTable:
        """Publishing needs no links, so they may have stayed on the host."""
        return PairTable(self.pieces.columns.get("links"), cells)

    def find_homes(self, cells: Array) -> None:
        for first, last in self._stretches():
            tokens, here = self.backend.xp.arange(first, last), slice(first, last)
            lags = self.lags.values[here].astype(np.int32)
            homes = self.pairs(cells).homes(tokens, self.topics.values[here], lags)
            self.pieces.columns["homes"][here] = homes.astype(np.int32)

    def old(self) -> dict[str, Array]:
        """The values at the start of the sweep."""
        return {name: self.pieces.columns[old] for name, old in zip(SAMPLED, OLD, strict=True)}

    def cell_keys(self, tokens: Array) -> Array:
        """`pair key * k + topic`, from the `CELL_COLUMNS`."""
        pairs = self.contexts.pair_keys(tokens, self.lags.values[tokens])
        return pairs * self.topics.size + self.topics.values[tokens]

    def _stretches(self) -> list[tuple[int, int]]:
        return list(row_chunks(self.backend, self.pieces.tokens, 4 * self.contexts.window))
