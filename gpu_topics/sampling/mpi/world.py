"""Ranks on MPI. Arrays travel through the host, so MPI need not know of CUDA."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from gpu_topics.backend import Array, Backend, select_backend
from gpu_topics.backend.selector import usable_cores
from gpu_topics.errors import DeviceError, Stopped, TopicsError
from gpu_topics.messages import printable
from gpu_topics.sampling.mpi.communicator import Communicator, T

MOST_CELLS = 2**27  # in one reduction, far below MPI's 32-bit counts
NAP_SECONDS = 0.005
MESSAGE_SECONDS = 0.2  # for the launcher to pass on a last message, which an abort can overtake


class WorldCommunicator(Communicator):
    def __init__(self) -> None:
        self._world = MPI.COMM_WORLD
        self._objects = pkl5.Intracomm(self._world)  # which has no limit of 2 GB a message
        self._machine: Any = self._world.Split_type(MPI.COMM_TYPE_SHARED)
        self.rank, self.size = self._world.rank, self._world.size

    def backend(self, device: str, threads: int | None) -> Backend:
        cores = usable_cores()
        rivals = sum(bool(cores & theirs) for theirs in self._machine.allgather(cores))
        threads = max(1, len(cores) // rivals) if threads is None else threads
        backend = select_backend(device, threads, self._machine.rank)
        kinds = self.each(backend.name.partition(":")[0])
        if len(set(kinds)) > 1 and backend.name == "cpu":
            raise DeviceError(
                f"Other ranks have a GPU, but not this one: {backend.reason}. "
                "Give every rank a GPU, or use the device cpu."
            )
        return backend

    def sharing(self, hardware: str) -> int:
        return self._machine.allgather(hardware).count(hardware)

    def each(self, value: T) -> list[T]:
        return self._objects.allgather(value)

    def largest(self, numbers: Sequence[int]) -> list[int]:
        values = np.array(numbers, np.int64)
        self._world.Allreduce(MPI.IN_PLACE, values, MPI.MAX)
        return values.tolist()

    def from_leader(self, make: Callable[[], T]) -> T:
        return self._objects.bcast(make() if self.leads else None)

    def serve(self, answer: Callable[[Any], T], requests: Sequence[Any]) -> Iterator[T]:
        asked = self._objects.gather(requests)
        if asked is None:
            yield from (self._objects.recv(source=0) for _ in requests)
            return
        for turn in range(max(map(len, asked))):
            for rank in range(1, self.size):
                if turn < len(asked[rank]):
                    self._objects.send(answer(asked[rank][turn]), rank)
            if turn < len(requests):
                yield answer(requests[turn])

    def collect(self, parts: Iterable[T]) -> Iterator[T]:
        if not self.leads:
            for part in parts:
                self._objects.ssend(part, 0)
            self._objects.ssend(None, 0)
            return
        yield from parts
        for rank in range(1, self.size):
            while (part := self._objects.recv(source=rank)) is not None:
                yield part

    def exchange(self, backend: Backend, parts: Sequence[Array]) -> list[Array]:
        taken = self._objects.alltoall([backend.to_host(part) for part in parts])
        return [backend.to_device(part) for part in taken]

    def add_up(self, backend: Backend, own: Array, total: Array) -> None:
        own, total = own.reshape(-1), total.reshape(-1)
        for start in range(0, len(own), MOST_CELLS):
            cells = slice(start, start + MOST_CELLS)
            with backend.filled_from_host(total[cells]) as target:
                self._world.Allreduce(backend.to_host(own[cells]), target)

    def wait(self) -> None:
        request = self._world.Ibarrier()
        while not request.Test():  # a blocking call would spin, on a core that the leader can use
            time.sleep(NAP_SECONDS)

    @contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
        except Stopped:  # which all ranks agreed on
            self.wait()
            raise
        except BaseException as error:
            self._abort(error)
        self.wait()

    def _abort(self, error: BaseException) -> None:
        try:
            if not isinstance(error, TopicsError | OSError | MemoryError | KeyboardInterrupt):
                traceback.print_exception(error)
            # Rank 0 is given time to speak first, for a mistake that all ranks find.
            time.sleep(MESSAGE_SECONDS * 2 * (not self.leads))
            where = f"rank {self.rank} of {self.size}, on {MPI.Get_processor_name()}"
            cause = printable(str(error) or type(error).__name__, longest=sys.maxsize)
            print(f"Error in {where}: {cause}", file=sys.stderr, flush=True)
            time.sleep(MESSAGE_SECONDS)
        finally:
            self._world.Abort(1)
            os._exit(1)  # MPICH's abort can return before the launcher ends this process
