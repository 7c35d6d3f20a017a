"""The memory that a chain will take, and from that, how its documents are cut into shards."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import DeviceError
from gpu_topics.sampling.pieces import LONGEST_PIECE
from gpu_topics.sampling.tables import padded_width

USABLE_SHARE = 0.9  # of free memory, since allocators waste some
PIECE_BYTES = 56
WORK_BYTES = 40  # for each cell of the largest temporary table
SUM_BYTES = 8  # for each topic that a document has had in a kept sample
TOPICS_PER_TOKEN = 2  # about how many of those a token leaves
# A streamed shard is in three buffers, and unpacked once more.
STREAMED_COPIES = 4
# Larger shards gain no speed, and the first of a sweep overlaps with nothing.
STREAMED_TOKENS = 2**26
MOST_SHARDS = 4096


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a model holds on the device, in bytes."""

    k: int
    tables: int  # that every rank has whole
    per_token: int
    setup_per_token: int = 0  # more, for the one shard that is being worked on
    most_tokens: int  # that a shard's arrays can index
    advice: str = "lower k, or prune the vocabulary with --min-count"
    sums_per_token: int = 0  # beside the documents' own


@dataclass(frozen=True)
class MemoryPlan:
    cuts: list[int]  # shard `s` has the documents from `cuts[s]` to `cuts[s + 1] - 1`
    resident: list[bool]
    wanted: int  # the bytes that it would take to hold everything
    budget: int
    spare: int  # for sums over samples; those beyond it are offloaded

    @property
    def overflows(self) -> bool:
        return self.wanted > self.budget

    def describe(self, what_shards_do: str) -> str:
        said = f"Memory: about {in_units(self.wanted)} of the {in_units(self.budget)} available"
        if not self.overflows:
            return said
        away = self.resident.count(False)
        what = f"{away} of {len(self.resident)} shards" if away else "sums over samples"
        return f"{said}, so {what} {what_shards_do}"


def plan_memory(needs: Needs, offsets: NDArray[np.int64], budget: int, chunk: int) -> MemoryPlan:
    """For the documents of one rank. `chunk` is the most cells of a temporary table."""
    lengths, width = np.diff(offsets), padded_width(needs.k)
    tokens, longest = int(offsets[-1] - offsets[0]), int(lengths.max(initial=1))
    if longest > needs.most_tokens:
        raise DeviceError(
            f"A document of {longest:,} tokens is over this model's limit of "
            f"{needs.most_tokens:,}. Split it."
        )
    work = WORK_BYTES * min(chunk, max(len(lengths) * width, needs.tables // 12))
    pieces = PIECE_BYTES * (len(lengths) + tokens // LONGEST_PIECE)
    long_rows = 8 * width * int(np.count_nonzero(lengths > LONGEST_PIECE))
    fixed = needs.tables + work + pieces + long_rows
    sums = SUM_BYTES * int(np.minimum(TOPICS_PER_TOKEN * lengths, needs.k).sum())
    sums += needs.sums_per_token * tokens
    size = min(tokens, needs.most_tokens)
    used = fixed + tokens * needs.per_token + size * needs.setup_per_token
    if used <= budget:
        cuts = _cuts(offsets, size)
        return MemoryPlan(cuts, [True] * (len(cuts) - 1), used + sums, budget, budget - used)

    travelling = STREAMED_COPIES * needs.per_token + needs.setup_per_token
    least = max(longest, min(tokens // MOST_SHARDS, STREAMED_TOKENS))
    room = budget - fixed
    if room < least * travelling:
        raise DeviceError(
            f"This fit needs at least {in_units(min(used, fixed + least * travelling))} of memory, "
            f"and {in_units(budget)} is available: "
            + (needs.advice if needs.tables > pieces else "use fewer documents, or more ranks")
            + ", or give it more memory."
        )
    size = max(least, min(room // (2 * travelling), STREAMED_TOKENS, needs.most_tokens))
    cuts, room = _cuts(offsets, size), room - size * travelling
    shards = len(cuts) - 1
    staying = min(shards, room // (size * needs.per_token))
    # Spread evenly and from the first on, so that their sweeps hide the copies of the others.
    resident = [shard * staying % shards < staying for shard in range(shards)]
    return MemoryPlan(cuts, resident, used + sums, budget, room - staying * size * needs.per_token)


def in_units(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def _cuts(offsets: NDArray[np.int64], size: int) -> list[int]:
    cuts = [0]
    while cuts[-1] < len(offsets) - 1:
        cuts.append(int(np.searchsorted(offsets, offsets[cuts[-1]] + size, "right")) - 1)
    return cuts
