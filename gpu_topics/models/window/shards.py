"""The window model's corpus while it is fitted: its shards, and the layout of their pairs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.models.window.pair_table import MARGIN, PairTable, link_pairs
from gpu_topics.models.window.sweep import SAMPLED, Contexts, Round, WindowState
from gpu_topics.sampling.memory.shards import Shards
from gpu_topics.sampling.pieces import cut_pieces
from gpu_topics.sampling.tables import padded_width, row_chunks
from gpu_topics.storage.arrow import offsets_from

OLD = tuple(f"old_{name}" for name in SAMPLED)
CELL_COLUMNS = "words", "leads", "topics", "lags"


def deal_rounds(offsets: NDArray[np.int64], rounds: int) -> NDArray[np.uint8]:
    """Each piece's round. Dealing by length parts copies of a document, and evens the work."""
    lengths = np.diff(cut_pieces(offsets)[2], append=offsets[-1])
    dealt = np.empty(len(lengths), np.uint8)
    dealt[np.argsort(-lengths, kind="stable")] = np.arange(len(lengths)) % rounds
    return dealt


class WindowShard(WindowState):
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


class WordRuns:
    """Run `r` has the words from `cuts[r]` to `cuts[r + 1] - 1`, and ranks own them in turn."""

    def __init__(self, shards: Shards[WindowShard], totals: NDArray[np.int64], window: int) -> None:
        self.shards, self.backend, self.comm = shards, shards.memory.backend, shards.memory.comm
        self.cuts = self.comm.from_leader(lambda: _cuts(totals, window, self.backend.chunk_cells))
        for shard in shards.visit(["words"]):
            ends = offsets_from(shard.pieces.totals("words", len(totals)))
            shard.run_ends = ends[self.cuts].tolist()

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def own(self) -> range:
        return range(self.comm.rank, len(self), self.comm.size)

    def gather(
        self, values_of: Callable[[WindowShard, Array], Array], reading: Sequence[str]
    ) -> Iterator[Array]:
        """For each of this rank's runs, a 64-bit value for each of its tokens in the corpus."""
        xp, shards, size = self.backend.xp, self.shards, self.comm.size
        offloaded: dict[WindowShard, NDArray[Any]] = {}
        for shard in shards.visit([*reading, "by_word"]):
            if not shards.is_resident(shard):
                values = values_of(shard, shard.pieces.columns["by_word"])
                offloaded[shard] = shards.memory.offloader.offload(values).whole()

        def part(shard: WindowShard, run: int) -> Array:
            if shard in offloaded:
                return self.backend.to_device(offloaded[shard][shard.span(run)])
            return values_of(shard, shard.pieces.columns["by_word"][shard.span(run)])

        for first in range(0, len(self), size):
            sent = [
                joined(xp, [part(shard, run) for shard in shards if run < len(self)])
                for run in range(first, first + size)
            ]
            taken = self.comm.exchange(self.backend, sent)
            if first + self.comm.rank < len(self):
                yield joined(xp, taken)


def joined(xp: Any, parts: list[Array]) -> Array:
    if len(parts) < 2:
        return parts[0] if parts else xp.zeros(0, np.int64)
    return xp.concatenate(parts)


def _cuts(totals: NDArray[np.int64], window: int, chunk_cells: int) -> NDArray[np.int64]:
    ends, size = np.cumsum(totals), max(1, chunk_cells // (4 * window))
    # Few enough words that a run's word, context and occurrence fit one 63-bit key.
    most_pairs = (size + int(totals.max())) * window
    most_words = max(1, 2**62 // (most_pairs * (len(totals) + 1)))
    last_words = np.searchsorted(ends, np.arange(size, ends[-1], size))
    tokens = np.unique([*ends[last_words], *ends[most_words - 1 :: most_words], ends[-1]])
    return np.append(0, np.searchsorted(ends, tokens[tokens > 0], "right"))


def lay_out_pairs(runs: WordRuns, piece_rounds: NDArray[np.uint8], k: int, window: int) -> Array:
    """Turn the keys in the shards' `links` into links, and return the empty table's cells."""
    backend, xp, comm, shards = runs.backend, runs.backend.xp, runs.comm, runs.shards
    rounds, used = backend.to_device(piece_rounds), MARGIN
    for run in range(len(runs)):
        places = [
            (shards.where_it_lies(shard, "links"), shards.where_it_lies(shard, "owners"), tokens)
            for shard in shards
            if len(tokens := shards.where_it_lies(shard, "by_word")[shard.span(run)])
        ]
        keys = joined(xp, [backend.to_device(links[at]).reshape(-1) for links, _, at in places])
        owners = joined(xp, [backend.to_device(owners[tokens]) for _, owners, tokens in places])
        all_keys, all_owners = (comm.exchange(backend, [own] * comm.size) for own in (keys, owners))
        done = sum(map(len, all_owners[: comm.rank]))
        keys, owners = joined(xp, all_keys).reshape(-1, window), joined(xp, all_owners)
        if comm.size > 1 or len(places) > 1:  # only each shard's own are in order of round
            order = xp.argsort(rounds[owners], kind="stable")
            keys[order], used = _links(runs, keys[order], owners[order], rounds, k, used)
        else:
            keys, used = _links(runs, keys, owners, rounds, k, used)
        for links, _, tokens in places:
            part = keys[done : (done := done + len(tokens))]
            links[tokens] = backend.to_host(part) if isinstance(links, np.ndarray) else part
    shards.drop("owners")
    cells = backend.empty(((used + MARGIN) // 2,), np.int32)
    cells.fill(0)
    return cells


def _links(
    runs: WordRuns, keys: Array, owners: Array, rounds: Array, k: int, used: int
) -> tuple[Array, int]:
    xp, window = runs.backend.xp, keys.shape[1]
    bits = keys.size.bit_length()
    keys = (keys.reshape(-1) - keys.min()) << bits | xp.arange(keys.size)
    keys.sort()
    pairs, places = keys >> bits, keys & ((1 << bits) - 1)
    owners = owners[places // window]
    keys[places], used = link_pairs(xp, pairs, owners, rounds, padded_width(k), window, used)
    return keys.reshape(-1, window), used
