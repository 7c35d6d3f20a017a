"""What ranks do together, as a process that works alone does it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from gpu_topics.backend import Array, Backend, select_backend

T = TypeVar("T")


class Ranks:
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
