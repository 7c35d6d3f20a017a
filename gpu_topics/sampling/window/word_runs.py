"""The corpus in order of word, in runs: all occurrences of a pair meet in one run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.sampling.shards import Shards
from gpu_topics.sampling.window.shard import WindowShard


class WordRuns:
    """Run `r` has the words from `cuts[r]` to `cuts[r + 1] - 1`, and ranks own them in turn."""

    def __init__(self, shards: Shards[WindowShard], totals: NDArray[np.int64], window: int) -> None:
        self.shards, self.backend, self.ranks = shards, shards.room.backend, shards.room.ranks
        self.cuts = self.ranks.from_leader(lambda: _cuts(totals, window, self.backend.chunk_cells))
        for shard in shards.visit(["words"]):
            ends = np.append(0, np.cumsum(shard.pieces.totals("words", len(totals))))
            shard.run_ends = ends[self.cuts].tolist()

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def own(self) -> range:
        return range(self.ranks.rank, len(self), self.ranks.size)

    def gather(
        self, values_of: Callable[[WindowShard, Array], Array], reading: Sequence[str]
    ) -> Iterator[Array]:
        """For each of this rank's runs, a 64-bit value for each of its tokens in the corpus."""
        xp, shards, size = self.backend.xp, self.shards, self.ranks.size
        parked: dict[WindowShard, NDArray[Any]] = {}
        for shard in shards.visit([*reading, "by_word"]):
            if not shards.is_resident(shard):
                values = values_of(shard, shard.pieces.columns["by_word"])
                parked[shard] = shards.room.conveyor.park(values).whole()

        def part(shard: WindowShard, run: int) -> Array:
            if shard in parked:
                return self.backend.to_device(parked[shard][shard.span(run)])
            return values_of(shard, shard.pieces.columns["by_word"][shard.span(run)])

        for first in range(0, len(self), size):
            sent = [
                joined(xp, [part(shard, run) for shard in shards if run < len(self)])
                for run in range(first, first + size)
            ]
            taken = self.ranks.exchange(self.backend, sent)
            if first + self.ranks.rank < len(self):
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
