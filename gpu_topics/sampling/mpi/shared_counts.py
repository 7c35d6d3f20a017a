"""Tables of counts that every rank holds whole. Integer sums come out the same in any order."""

import numpy as np

from gpu_topics.backend import Array, Backend
from gpu_topics.sampling.mpi.communicator import Communicator
from gpu_topics.sampling.tables import zero_counts


class SharedCounts:
    """Kernels count this rank's tokens in `own`, and `combine` makes `total` of all ranks'."""

    def __init__(self, backend: Backend, comm: Communicator, rows: int, columns: int) -> None:
        self.backend, self.comm = backend, comm
        self.own = zero_counts(backend, rows, columns)
        self.total = self.own if comm.size == 1 else zero_counts(backend, rows, columns)

    def combine(self) -> Array:
        self.comm.add_up(self.backend, self.own, self.total)
        return self.total


class SharedChanges:
    """For a flat table that kernels both read and change, and of which a round changes little."""

    def __init__(self, backend: Backend, comm: Communicator, cells: Array) -> None:
        self.backend, self.comm, self.cells = backend, comm, cells
        self._agreed = cells.copy() if comm.size > 1 else None

    def combine(self) -> None:
        if self._agreed is None:
            return
        backend = self.backend
        places = backend.xp.flatnonzero(self.cells != self._agreed)
        own = places.astype(np.int32), self.cells[places] - self._agreed[places]
        for rank, theirs in enumerate(self.comm.each([backend.to_host(part) for part in own])):
            places, changes = map(backend.to_device, theirs)
            backend.xp.add.at(self._agreed, places, changes)
            if rank != self.comm.rank:
                backend.xp.add.at(self.cells, places, changes)
