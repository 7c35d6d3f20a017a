"""NumPy arrays, and Numba twins run over shards on a pool of threads."""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.base import Array, Backend
from gpu_topics.backend.host_memory import free_host_memory
from gpu_topics.backend.offload import Offloader
from gpu_topics.backend.signatures import Signature
from gpu_topics.storage.scratch import Scratch

CACHE_LINE = 64
THREAD_NAME = "gpu-topics"
SHARDS_PER_THREAD = 8  # so that a thread that falls behind leaves its work to the others
MOST_STREAMED = 4  # parts at once, each of which may take a chunk's memory
LEAST_SHARD_COST = 150_000  # below this, waking a thread costs more than it saves


class CpuBackend(Backend):
    xp = np
    name = "cpu"
    chunk_cells = 2**20
    sort_size = 2**20

    def __init__(self, threads: int, reason: str = "") -> None:
        self.threads = threads
        self.description = f"{threads} thread{'s' * (threads != 1)}"
        self.reason = reason

    def _run(
        self, kernel: Signature, items: int, cost: int | NDArray[Any], values: dict[str, Any]
    ) -> None:
        from gpu_topics.backend.cpu.compiler import compiled_twin  # Numba is slow to import

        twin = compiled_twin(
            kernel.name, *(int(values.get(name, 0)) for name in ("width", "window"))
        )
        flat = [v.reshape(-1) if isinstance(v, np.ndarray) else v for v in values.values()]
        shards = self._shards(items, cost)
        waiting = iter(shards)

        def work() -> None:
            for first, last in waiting:
                twin(first, last, *flat)

        pool = _pool(self.threads, os.getpid())
        others = [pool.submit(work) for _ in range(min(self.threads, len(shards)) - 1)]
        work()
        for other in others:
            if not other.cancel():  # it may be queued behind the work of another caller
                other.result()

    def _shards(self, items: int, cost: int | NDArray[Any]) -> list[tuple[int, int]]:
        total = int(cost[-1] if isinstance(cost, np.ndarray) else cost)
        count = min(items, total // LEAST_SHARD_COST, SHARDS_PER_THREAD * self.threads)
        if count > self.threads:
            count -= count % self.threads  # or some threads would wait while the last shards run
        if count < 2 or self.threads == 1:
            return [(0, items)]
        if isinstance(cost, np.ndarray):
            cuts = np.searchsorted(cost, np.arange(1, count) * (total // count)).tolist()
        else:
            cuts = [items * shard // count for shard in range(1, count)]
        return [(first, last) for first, last in pairwise([0, *cuts, items]) if first < last]

    def map(self, function: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
        if self._alone() or len(parts) < 2:
            return super().map(function, parts)
        return list(_pool(self.threads, os.getpid()).map(function, parts))

    def stream(self, function: Callable[[Any], Any], parts: Iterable[Any]) -> Iterator[Any]:
        if self._alone():
            yield from map(function, parts)
            return
        pool, running = _pool(self.threads, os.getpid()), deque[Future[Any]]()
        for part in parts:
            running.append(pool.submit(function, part))
            if len(running) > min(self.threads, MOST_STREAMED - 1):
                yield running.popleft().result()
        yield from (future.result() for future in running)

    def _alone(self) -> bool:
        """A thread of the pool that waited for the pool could wait for ever."""
        return self.threads == 1 or threading.current_thread().name.startswith(THREAD_NAME)

    def for_one_part(self) -> Backend:
        return CpuBackend(1)

    def to_device(self, array: NDArray[Any]) -> Array:
        return np.ascontiguousarray(array)

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        room = np.empty(size + CACHE_LINE, np.uint8)
        start = -room.ctypes.data % CACHE_LINE
        return room[start : start + size].view(dtype).reshape(shape)

    def free_memory(self) -> int:
        return free_host_memory()

    def host_memory(self, limit: int | None) -> int:
        return min(free_host_memory(), limit or sys.maxsize)

    def offloader(self, scratch: Scratch, host_bytes: int) -> Offloader:
        return Offloader(scratch)

    def synchronize(self) -> None:
        """A launch on the CPU has ended when it returns."""


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child does not inherit the threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix=THREAD_NAME)
