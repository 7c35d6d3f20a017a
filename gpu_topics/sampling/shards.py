"""A rank's documents, in shards that stay on the device or visit it one at a time."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.backend.conveyor import Parked
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.room import Room


class HasPieces(Protocol):
    pieces: Pieces


Shard = TypeVar("Shard", bound=HasPieces)


class Shards(Generic[Shard]):
    """What a shard holds for each token is in its `pieces.columns`, and only that ever moves."""

    def __init__(self, room: Room) -> None:
        self.room = room
        self._shards: list[Shard] = []
        self._parked: dict[Pieces, dict[str, Parked]] = {}

    def __getitem__(self, number: int) -> Shard:
        return self._shards[number]

    def __iter__(self) -> Iterator[Shard]:
        """For what does not need their columns."""
        return iter(self._shards)

    def add(self, shard: Shard, resident: bool) -> None:
        self._shards.append(shard)
        if not resident:
            pieces, park = shard.pieces, self.room.conveyor.park
            columns, pieces.columns = pieces.columns, {}
            self._parked[pieces] = {
                name: park(column, pieces.bounds.get(name)) for name, column in columns.items()
            }

    def is_resident(self, shard: Shard) -> bool:
        return shard.pieces not in self._parked

    def visit(
        self, reading: Collection[str] | None = None, changing: Sequence[str] = ()
    ) -> Iterator[Shard]:
        """Each shard with these columns, or all, on the device. Change them in place."""
        if not self._parked:
            yield from self._shards
            return
        loads = [
            {
                name: parked
                for name, parked in self._parked.get(shard.pieces, {}).items()
                if reading is None or name in reading or name in changing
            }
            for shard in self._shards
        ]
        trips = self.room.conveyor.carry(loads, changing)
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
        return self._parked[shard.pieces][name].whole()

    def drop(self, name: str) -> None:
        for shard in self._shards:
            del self._parked.get(shard.pieces, shard.pieces.columns)[name]
