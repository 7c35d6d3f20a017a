"""A rank's memory, and its documents in shards that stay on the device or visit it in turn."""

import copy
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from numpy.typing import DTypeLike, NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.offload import Allowance, Offloaded
from gpu_topics.sampling.memory.plan import USABLE_SHARE
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.storage.scratch import Scratch, Spool

PINNED_SHARE = 0.5  # of free RAM, which cannot be paged out
GATHERED_SHARE = 0.125  # of that


@dataclass(frozen=True, eq=False)
class Kept:
    fetch: Callable[[], Array]


def usable_memory(backend: Backend, runtime: Runtime, sharers: int = 1) -> int:
    share = int(USABLE_SHARE * backend.free_memory()) // sharers
    return share if runtime.memory_limit is None else min(share, runtime.memory_limit)


class DeviceMemory:
    def __init__(self, backend: Backend, runtime: Runtime) -> None:
        self.comm, self._scratch = runtime.comm, Scratch(runtime.folder)
        self.budget = usable_memory(backend, runtime, self.comm.sharing(backend.hardware))
        host = int(PINNED_SHARE * backend.host_memory(runtime.memory_limit))
        # No rank gets past this line, and takes its share, before all have looked.
        self._host = host // self.comm.sharing("host")
        self.backend = copy.copy(backend)
        self.backend.suit_memory(self.budget)
        self.offloader = backend.offloader(self._scratch, self._host)
        self.spare = Allowance(self.budget)

    def keep(self, array: Array, bound: int | None = None) -> Kept:
        """On the device while there is memory to spare, and else offloaded."""
        if array.nbytes > self.spare.left:
            offloaded, offloader = self.offloader.offload(array, bound), self.offloader
            return Kept(lambda: offloader.fetch(offloaded))
        kept = Kept(lambda: array)
        self.spare.lend(array.nbytes, kept)
        return kept

    def spool(self, dtype: DTypeLike, bytes_expected: int) -> Spool:
        """For an array that the host gathers: in a file, if it is large."""
        large = bytes_expected > GATHERED_SHARE * self._host
        return Spool(dtype, self._scratch.folder if large else None, precious=True)


class HasPieces(Protocol):
    pieces: Pieces


Shard = TypeVar("Shard", bound=HasPieces)


class Shards(Generic[Shard]):
    """What a shard holds for each token is in its `pieces.columns`, and only that ever moves."""

    def __init__(self, memory: DeviceMemory) -> None:
        self.memory = memory
        self._shards: list[Shard] = []
        self._offloaded: dict[Pieces, dict[str, Offloaded]] = {}

    def __getitem__(self, number: int) -> Shard:
        return self._shards[number]

    def __iter__(self) -> Iterator[Shard]:
        """For what does not need their columns."""
        return iter(self._shards)

    def add(self, shard: Shard, resident: bool) -> None:
        self._shards.append(shard)
        if not resident:
            pieces, offload = shard.pieces, self.memory.offloader.offload
            columns, pieces.columns = pieces.columns, {}
            self._offloaded[pieces] = {
                name: offload(column, pieces.bounds.get(name)) for name, column in columns.items()
            }

    def is_resident(self, shard: Shard) -> bool:
        return shard.pieces not in self._offloaded

    def visit(
        self, reading: Collection[str] | None = None, changing: Sequence[str] = ()
    ) -> Iterator[Shard]:
        """Each shard with these columns, or all, on the device. Change them in place."""
        if not self._offloaded:
            yield from self._shards
            return
        loads = [
            {
                name: offloaded
                for name, offloaded in self._offloaded.get(shard.pieces, {}).items()
                if reading is None or name in reading or name in changing
            }
            for shard in self._shards
        ]
        trips = self.memory.offloader.stream(loads, changing)
        for columns, shard in zip(trips, self._shards, strict=True):
            if self.is_resident(shard):
                yield shard
            else:
                shard.pieces.columns = columns
                yield shard
                shard.pieces.columns = {}

    def where_it_lies(self, shard: Shard, name: str) -> Array | NDArray[Any]:
        """A column that has no bound, on the device or on the host."""
        if self.is_resident(shard):
            return shard.pieces.columns[name]
        return self._offloaded[shard.pieces][name].whole()

    def drop(self, name: str) -> None:
        for shard in self._shards:
            del self._offloaded.get(shard.pieces, shard.pieces.columns)[name]
