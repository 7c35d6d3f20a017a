"""Choosing a device, and saying why."""

import os
import re
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from typing import Any

from gpu_topics import defaults
from gpu_topics.backend.base import Backend
from gpu_topics.backend.cpu.backend import CpuBackend
from gpu_topics.backend.cuda.backend import CudaBackend
from gpu_topics.errors import DeviceError, InputError, whole_number

MAX_THREADS = 1024


def select_backend(
    device: str = defaults.DEVICE, threads: int | None = None, turn: int = 0
) -> Backend:
    """The back end for `auto`, `cpu`, `cuda` or `cuda:N`. `threads` defaults to all cores.

    The processes of one job on a machine take its GPUs in `turn`, unless they name one.
    """
    found = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", str(device).lower())
    if found is None:
        raise InputError(f"Unknown device {device!r}. Use auto, cpu, cuda or cuda:N.")
    if threads is None:
        threads = min(len(usable_cores()), MAX_THREADS)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    if found[0] == "cpu":
        return CpuBackend(threads, "as requested")
    cupy, problem = _probe(index := int(found[1] or _gpu_in_turn(turn)))
    if problem is None:
        return CudaBackend(cupy, index, "a working GPU" if found[0] == "auto" else "as requested")
    if found[0] == "auto":
        return CpuBackend(threads, problem)
    raise DeviceError(f"Cannot use {device}: {problem}. The device cpu needs no GPU.")


def describe_devices() -> list[dict[str, Any]]:
    """Each device, whether it works, and what it is or why it does not."""
    devices = [{"device": "cpu", "available": True, "detail": select_backend("cpu").description}]
    cupy, _ = _probe(0)
    for index in range(cupy.cuda.runtime.getDeviceCount() if cupy else 1):
        _, problem = _probe(index)
        detail = problem or CudaBackend(cupy, index).description
        devices.append({"device": f"cuda:{index}", "available": not problem, "detail": detail})
    return devices


def usable_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _gpu_in_turn(turn: int) -> int:
    # A GPU that cannot exist tells their number without a context on another process's GPU.
    cupy = _probe(sys.maxsize)[0] if turn else None
    return turn % cupy.cuda.runtime.getDeviceCount() if cupy else 0


@cache
def _probe(index: int) -> tuple[Any, str | None]:
    """CuPy, if it sees any GPU, and what stops this one from running a kernel."""
    _allow_for_no_kernel_cache()
    try:
        import cupy
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return None, "CuPy is not installed (for a GPU, install the cuda12 or cuda13 extra)"
        # CuPy wraps the cause in a page of general advice.
        return (
            None,
            f"CuPy is installed but does not load ({_first_line(error.__cause__ or error)})",
        )
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except Exception as error:
        return None, f"no CUDA GPU was found ({_first_line(error)})"
    if index >= count:
        return cupy if count else None, f"there is no GPU number {index} ({count} found)"
    try:
        # CuPy imports with no driver and compiles lazily, so only a real launch tells.
        with cupy.cuda.Device(index):
            cupy.arange(2).get()
    except Exception as error:
        return cupy, f"GPU {index} cannot run a kernel ({_first_line(error)})"
    return cupy, None


def _allow_for_no_kernel_cache() -> None:
    """CuPy needs its cache folder to exist at import, even when told to leave it unused."""
    if "cupy" in sys.modules or find_spec("cupy") is None:
        return
    folder = os.environ.get("CUPY_CACHE_DIR", os.path.expanduser("~/.cupy/kernel_cache"))
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        os.environ |= {"CUPY_CACHE_IN_MEMORY": "1", "CUPY_CACHE_DIR": os.path.dirname(__file__)}


def _first_line(error: BaseException) -> str:
    lines = (line.strip() for line in str(error).splitlines() if re.search(r"\w", line))
    return next(lines, type(error).__name__)
