"""A stand-in for `cupy`, so that the CUDA backend and its unchanged kernels run without a GPU.

`arrays` refuses what CuPy refuses; `kernels` compiles CUDA C with g++ and runs it on fibers.
A read or write outside the kernel's arrays or its dynamic shared memory is an error.
Not caught: a missing atomic, a stray access that lands in another of the kernel's arrays, one past
a local or static array, a missing `__syncwarp` next to a shuffle, and the GPU's own rounding.
"""

import shutil
from types import ModuleType, SimpleNamespace

import pytest

from tests.emulator import arrays, kernels, streams
from tests.emulator.kernels import CompileException, KernelError

__all__ = ["CompileException", "KernelError", "fake_cupy", "needs_compiler"]

MEMORY_BYTES = 16 << 30

needs_compiler = pytest.mark.skipif(
    shutil.which("g++") is None, reason="g++ is needed to run CUDA kernels on the CPU"
)


class OutOfMemoryError(MemoryError):
    pass


class CUDARuntimeError(RuntimeError):
    pass


class Device:
    mem_info = (MEMORY_BYTES, MEMORY_BYTES)
    compute_capability = "90"
    pci_bus_id = "0000:01:00.0"
    attributes = {
        "MultiProcessorCount": 2,
        "MaxSharedMemoryPerBlockOptin": kernels.MAX_SHARED_BYTES,
    }

    def __init__(self, device=None):
        self.id = device or 0

    def use(self):
        device_properties(self.id)
        return self

    def synchronize(self):
        """Launches have finished by the time they return; copies on streams have not."""
        streams.finish_all()

    def __enter__(self):
        return self.use()

    def __exit__(self, *exception):
        return None


def device_properties(index):
    if index != 0:
        raise CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
    return {
        "name": b"Emulated GPU",
        "totalGlobalMem": MEMORY_BYTES,
        "major": 9,
        "minor": 0,
        "multiProcessorCount": Device.attributes["MultiProcessorCount"],
        "sharedMemPerBlockOptin": kernels.MAX_SHARED_BYTES,
    }


def fake_cupy():
    """A new module-like object with one device. Tests may patch it freely."""
    runtime = SimpleNamespace(
        getDeviceCount=lambda: 1,
        getDeviceProperties=device_properties,
        CUDARuntimeError=CUDARuntimeError,
    )
    cuda = SimpleNamespace(
        Device=Device,
        Stream=streams.Stream,
        get_current_stream=lambda: streams.DEFAULT,
        alloc_pinned_memory=streams.alloc_pinned_memory,
        runtime=runtime,
        memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
        compiler=SimpleNamespace(CompileException=CompileException),
    )
    module = ModuleType("cupy")
    vars(module).update(arrays.namespace(), RawModule=kernels.RawModule, cuda=cuda)
    pool = SimpleNamespace(free_bytes=lambda: 0, used_bytes=lambda: 0, get_limit=lambda: 0)
    module.get_default_memory_pool = lambda: pool
    return module
