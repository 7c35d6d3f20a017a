"""A rank's memory: what is free, and where arrays go that the device cannot keep."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import DTypeLike

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.conveyor import Allowance
from gpu_topics.sampling.memory import USABLE_SHARE
from gpu_topics.sampling.site import Site
from gpu_topics.storage.scratch import Scratch
from gpu_topics.storage.spool import Spool

PINNED_SHARE = 0.5  # of free RAM, which cannot be paged out
GATHERED_SHARE = 0.125  # of that


@dataclass(frozen=True, eq=False)
class Kept:
    fetch: Callable[[], Array]


def usable_memory(backend: Backend, site: Site, sharers: int = 1) -> int:
    share = int(USABLE_SHARE * backend.free_memory()) // sharers
    return share if site.memory is None else min(share, site.memory)


class Room:
    def __init__(self, backend: Backend, site: Site) -> None:
        self.ranks, self._scratch = site.ranks, Scratch(site.folder)
        self.budget = usable_memory(backend, site, self.ranks.sharing(backend.hardware))
        host = int(PINNED_SHARE * backend.host_memory(site.memory))
        # No rank gets past this line, and takes its share, before all have looked.
        self._host = host // self.ranks.sharing("host")
        self.backend = copy.copy(backend)
        self.backend.suit_memory(self.budget)
        self.conveyor = backend.conveyor(self._scratch, self._host)
        self.spare = Allowance(self.budget)

    def keep(self, array: Array, bound: int | None = None) -> Kept:
        """On the device while there is memory to spare, and else parked."""
        if array.nbytes > self.spare.left:
            parked, conveyor = self.conveyor.park(array, bound), self.conveyor
            return Kept(lambda: conveyor.fetch(parked))
        kept = Kept(lambda: array)
        self.spare.lend(array.nbytes, kept)
        return kept

    def spool(self, dtype: DTypeLike, bytes_expected: int) -> Spool:
        """For an array that the host gathers: in a file, if it is large."""
        large = bytes_expected > GATHERED_SHARE * self._host
        return Spool(dtype, self._scratch.folder if large else None, precious=True)
