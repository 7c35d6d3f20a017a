"""What every back end offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from gpu_topics.backend.host_memory import free_host_memory
from gpu_topics.backend.offload import Offloader
from gpu_topics.backend.signatures import Signature, signature_of
from gpu_topics.storage.scratch import Scratch

Array = Any  # of the back end's `xp`
BYTES_PER_CHUNK_CELL = 256
BYTES_PER_SORTED_KEY = 192


class Backend(ABC):
    """An array module, `xp`, and the device's kernels."""

    xp: Any
    name: str
    description: str
    reason: str
    chunk_cells: int  # the size of temporary tables that suits the device
    sort_size: int  # the keys that it is best to sort at once, with room for the work around it
    busy_tokens = 1  # the tokens of a sweep that it takes to keep the device busy
    threads = 0  # among which `map` shares its parts; none on a GPU

    def launch(self, kernel: str, items: int, cost: int | NDArray[Any], **arguments: Any) -> None:
        """Run a kernel of `kernels/`, or its Numba twin, on `items` independent pieces of work.

        `cost` is the work in about nanoseconds: the total, or a host array of running totals
        by item. It decides how items are sharded, which never changes the result.
        """
        signature = signature_of(kernel)
        values = signature.check(arguments, self.xp.ndarray)
        if items:
            self._run(signature, int(items), cost, values)

    @abstractmethod
    def _run(
        self, kernel: Signature, items: int, cost: int | NDArray[Any], values: dict[str, Any]
    ) -> None: ...

    @abstractmethod
    def to_device(self, array: Array) -> Array:
        """A contiguous array of `xp`, from one of NumPy or of `xp`, whose memory it may share."""

    @abstractmethod
    def to_host(self, array: Array) -> NDArray[Any]:
        """A NumPy array. It may share memory with `array`."""

    @contextmanager
    def filled_from_host(self, array: Array) -> Iterator[NDArray[Any]]:
        """A NumPy array to fill, whose values then are in the contiguous `array`."""
        yield array

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """An uninitialised array that starts on a cache line, as vector loads like."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for the launched work."""

    @abstractmethod
    def free_memory(self) -> int:
        """The bytes that this back end's arrays may still take."""

    @abstractmethod
    def offloader(self, scratch: Scratch, host_bytes: int) -> Offloader:
        """For arrays that do not fit. Of those, `host_bytes` may stay in RAM."""

    @property
    def hardware(self) -> str:
        """The same for back ends on one machine that share their memory."""
        return self.name

    def host_memory(self, limit: int | None) -> int:
        """The RAM that may still be taken, if this back end's own memory has this `limit`."""
        return free_host_memory()

    def suit_memory(self, size: int) -> None:
        """Keep temporary arrays to a small part of this many bytes."""
        self.chunk_cells = min(self.chunk_cells, max(1, size // BYTES_PER_CHUNK_CELL))
        self.sort_size = min(self.sort_size, max(1, size // BYTES_PER_SORTED_KEY))

    def map(self, function: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
        """`function` of each part. It is array code, which the CPU runs on several threads."""
        return [function(part) for part in parts]

    def stream(self, function: Callable[[Any], Any], parts: Iterable[Any]) -> Iterator[Any]:
        """As `map`, for parts too large to hold all at once."""
        return map(function, parts)

    def for_one_part(self) -> "Backend":
        """The back end for the function that `map` runs, if that launches kernels."""
        return self

    @contextmanager
    def active(self) -> Iterator[None]:
        """The scope in which this back end's arrays are made and used."""
        yield
