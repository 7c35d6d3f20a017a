"""The processes that share a fit: one alone, or those that an MPI launcher started."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from gpu_topics.backend import Array, Backend, select_backend
from gpu_topics.errors import InputError

T = TypeVar("T")
# MPICH and Slurm's PMI-2, Open MPI, and Slurm's PMIx.
_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "PMIX_RANK SLURM_STEP_NUM_TASKS")


class Communicator:
    """Every rank makes the same calls in the same order, and runs each iterator to its end.

    Rank 0 leads: it alone reads, prints and writes.
    """

    rank = 0
    size = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def backend(self, device: str, threads: int | None) -> Backend:
        """This rank's GPU, or its share of the cores."""
        return select_backend(device, threads)

    def sharing(self, hardware: str) -> int:
        """How many ranks on this machine, this one included, name the same thing."""
        return 1

    def each(self, value: T) -> list[T]:
        """Every rank's value."""
        return [value]

    def largest(self, numbers: Sequence[int]) -> list[int]:
        """The largest that any rank has in each place. Quick enough for every sweep."""
        return list(numbers)

    def from_leader(self, make: Callable[[], T]) -> T:
        """What the leader makes."""
        return make()

    def serve(self, answer: Callable[[Any], T], requests: Sequence[Any]) -> Iterator[T]:
        """The leader's answers to this rank's requests."""
        return map(answer, requests)

    def collect(self, parts: Iterable[T]) -> Iterator[T]:
        """For the leader, each rank's parts in turn; for the others, nothing."""
        return iter(parts)

    def exchange(self, backend: Backend, parts: Sequence[Array]) -> list[Array]:
        """Send part `r` to rank `r`, and take what each rank sends to this one."""
        return list(parts)

    def add_up(self, backend: Backend, own: Array, total: Array) -> None:
        """Make `total` the sum of every rank's `own`. Alone, the two must be one array."""
        assert own is total

    def wait(self) -> None:
        """Sleep until every rank has come here."""

    @contextmanager
    def together(self) -> Iterator[None]:
        """The scope of a job: an error in it on one rank ends all of them."""
        yield


def launched_communicator() -> Communicator:
    """MPI is loaded only under a launcher, since that is slow and can fail."""
    size = _launched_size()
    if size < 2:
        return Communicator()
    try:
        from gpu_topics.sampling.mpi.world import WorldCommunicator
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"{size} MPI ranks were started, but mpi4py does not load ({error}). "
            "Install the mpi extra and an MPI library, or run without the launcher."
        ) from error
    comm = WorldCommunicator()
    if comm.size != size:
        raise InputError(
            f"{size} MPI ranks were started, but mpi4py finds {comm.size}. "
            "Use the launcher of the MPI library that mpi4py loads."
        )
    return comm


def launcher_kills_at_once() -> bool:
    """Open MPI's mpiexec follows SIGTERM with SIGKILL in a second or less, and cannot be held."""
    return "OMPI_COMM_WORLD_SIZE" in os.environ


def _launched_size() -> int:
    for names in map(str.split, _SIZES):
        if all(os.environ.get(name, "").isdecimal() for name in names):
            return int(os.environ[names[-1]])
    return 1
