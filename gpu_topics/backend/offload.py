"""Arrays that wait outside a device's memory, and their trips through it."""

import weakref
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.storage.scratch import Scratch

Array = Any


@dataclass(frozen=True)
class Offloaded:
    """An array on the host. Each plane is flat and holds some of every value's bytes."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    planes: tuple[NDArray[Any], ...]

    def whole(self) -> NDArray[Any]:
        """The values themselves, if they were offloaded with no bound."""
        (plane,) = self.planes
        return plane.view(self.dtype).reshape(self.shape)


Load = Mapping[str, Offloaded]


class Allowance:
    """Bytes of memory that are left to lend."""

    def __init__(self, left: int) -> None:
        self.left = left

    def lend(self, size: int, holder: object) -> None:
        """Until `holder` is gone."""
        self.left -= size
        weakref.finalize(holder, self._repay, size)

    def _repay(self, size: int) -> None:
        self.left += size


class Offloader:
    """The CPU's: kernels work on the mapped files in place, and the system does the paging."""

    what_shards_do = "stay in mapped files"

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch

    def offload(self, array: Array, bound: int | None = None) -> Offloaded:
        """A copy. Its values must stay from 0 to below `bound`, if there is one."""
        plane = self.scratch.empty(array.size, array.dtype)
        plane[:] = array.reshape(-1)
        return Offloaded(array.shape, array.dtype, (plane,))

    def fetch(self, offloaded: Offloaded) -> Array:
        """On the device, to be read."""
        return offloaded.whole()

    def stream(self, loads: Sequence[Load], changed: Collection[str]) -> Iterator[dict[str, Array]]:
        """Each load on the device, until the next is asked for; its `changed` arrays go back.

        An empty load stands for other work, which copies can overlap with.
        """
        for load in loads:
            yield {name: offloaded.whole() for name, offloaded in load.items()}
