"""CuPy arrays, and the kernels of `kernels/` compiled by NVRTC on first use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.base import Array, Backend
from gpu_topics.backend.cuda.offload import CudaOffloader
from gpu_topics.backend.cuda.plans import PLANS
from gpu_topics.backend.signatures import Signature, source_of
from gpu_topics.errors import DeviceError
from gpu_topics.storage.scratch import Scratch

COMPILER_OPTIONS = ("--std=c++17",)
DEFAULT_SHARED_LIMIT = 48 * 1024
# CuPy's `asarray` copies through pinned RAM, rounded up to a power of two, and its pool keeps it.
MOST_STAGED_BYTES = 2**20


class CudaBackend(Backend):
    chunk_cells = 2**26
    sort_size = 2**30
    busy_tokens = 2**26

    def __init__(self, cupy: Any, index: int, reason: str = "") -> None:
        self.xp = cupy
        self.index = index
        self.name = f"cuda:{index}"
        self.description = _describe(cupy, index)
        self.reason = reason
        with self.active():
            self.suit_memory(min(_memory(cupy, index), self._pool_limit()))

    def _run(
        self, kernel: Signature, items: int, cost: int | NDArray[Any], values: dict[str, Any]
    ) -> None:
        plan = PLANS[kernel.name](values)
        constants = tuple(plan.constants.items())
        function = _compiled(self.xp, self.index, kernel.module, kernel.name, constants)
        if plan.shared_bytes > DEFAULT_SHARED_LIMIT:
            function.max_dynamic_shared_size_bytes = plan.shared_bytes
        blocks = -(-items * plan.threads_per_item // plan.block)
        arguments = (np.int64(items), *values.values())
        function((blocks,), (plan.block,), arguments, shared_mem=plan.shared_bytes)

    def to_device(self, array: Array) -> Array:
        if isinstance(array, self.xp.ndarray):
            return self.xp.ascontiguousarray(array)
        array = np.ascontiguousarray(array)
        if array.nbytes <= MOST_STAGED_BYTES:
            return self.xp.asarray(array)
        copy = self.xp.empty(array.shape, array.dtype)
        copy.set(array)
        self.xp.cuda.get_current_stream().synchronize()  # the caller may now change `array`
        return copy

    def to_host(self, array: Array) -> NDArray[Any]:
        return self.xp.asnumpy(array)

    @contextmanager
    def filled_from_host(self, array: Array) -> Iterator[NDArray[Any]]:
        yield (values := np.empty(array.shape, array.dtype))
        array.set(values)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype)

    def free_memory(self) -> int:
        with self.active():
            pool = self.xp.get_default_memory_pool()
            free = self.xp.cuda.Device(self.index).mem_info[0] + pool.free_bytes()
            return max(0, min(free, self._pool_limit() - pool.used_bytes()))

    def _pool_limit(self) -> int:
        """Of the active device, as CUPY_GPU_MEMORY_LIMIT or the program has set it."""
        return self.xp.get_default_memory_pool().get_limit() or sys.maxsize

    def offloader(self, scratch: Scratch, host_bytes: int) -> CudaOffloader:
        return CudaOffloader(self.xp, scratch, host_bytes)

    @property
    def hardware(self) -> str:
        return self.xp.cuda.Device(self.index).pci_bus_id

    def synchronize(self) -> None:
        self.xp.cuda.Device(self.index).synchronize()

    @contextmanager
    def active(self) -> Iterator[None]:
        try:
            with self.xp.cuda.Device(self.index):
                yield
        except self.xp.cuda.memory.OutOfMemoryError as error:
            raise DeviceError(
                f"{self.name} ({self.description}) ran out of memory. Lower k, prune the "
                "vocabulary, or use the device cpu."
            ) from error


@cache
def _memory(cupy: Any, index: int) -> int:
    return cupy.cuda.runtime.getDeviceProperties(index)["totalGlobalMem"]


@cache
def _describe(cupy: Any, index: int) -> str:
    properties = cupy.cuda.runtime.getDeviceProperties(index)
    return f"{properties['name'].decode()}, {properties['totalGlobalMem'] / 2**30:.0f} GiB"


@cache
def _compiled(
    cupy: Any, index: int, module: str, kernel: str, constants: tuple[tuple[str, int], ...]
) -> Any:
    """Cached for each device, since a loaded function belongs to one."""
    source = source_of(module, dict(constants))
    return cupy.RawModule(code=source, options=COMPILER_OPTIONS).get_function(kernel)
