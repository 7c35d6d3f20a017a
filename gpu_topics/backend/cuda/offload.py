"""Streaming through a GPU: uploads, kernels and downloads each have a stream, and overlap.

The bus is the limit, so values travel in as few bytes as their bound allows.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.offload import Allowance, Array, Load, Offloaded, Offloader
from gpu_topics.storage.scratch import Scratch

BUFFERS = 3  # one each for the loads that are arriving, in use and leaving


class CudaOffloader(Offloader):
    """Up to `pinned_bytes` wait in pinned RAM. The rest wait in files, and copy more slowly."""

    what_shards_do = "stream from the host"

    def __init__(self, cupy: Any, scratch: Scratch, pinned_bytes: int) -> None:
        super().__init__(scratch)
        self.xp, self._pinned = cupy, Allowance(pinned_bytes)
        self._up, self._down = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))

    def offload(self, array: Array, bound: int | None = None) -> Offloaded:
        planes = []
        for part in _split(array.reshape(-1), _plane_types(array.dtype, bound)):
            planes.append(part.get(out=self._host_array(len(part), part.dtype)))
        return Offloaded(array.shape, array.dtype, tuple(planes))

    def fetch(self, offloaded: Offloaded) -> Array:
        planes = [self.xp.empty(plane.shape, plane.dtype) for plane in offloaded.planes]
        for plane, source in zip(planes, offloaded.planes, strict=True):
            plane.set(source)
        self.xp.cuda.get_current_stream().synchronize()  # the caller may now let `offloaded` go
        return _joined(planes, offloaded)

    def stream(self, loads: Sequence[Load], changed: Collection[str]) -> Iterator[dict[str, Array]]:
        kernels, coming = self.xp.cuda.get_current_stream(), [load for load in loads if load]
        buffers = [_Buffer(self.xp, coming) for _ in coming[:BUFFERS]]
        # The pool may have handed out memory that earlier kernels still use.
        self._up.wait_event(kernels.record())
        sent = done = 0
        try:
            for load in loads:
                while sent < min(done + BUFFERS, len(coming)):
                    self._upload(coming[sent], buffers[sent % BUFFERS])
                    sent += 1
                if not load:
                    yield {}
                    continue
                buffer, done = buffers[done % BUFFERS], done + 1
                kernels.wait_event(buffer.ready)
                arrays = {
                    name: _joined(buffer.planes(name, offloaded), offloaded)
                    for name, offloaded in load.items()
                }
                yield arrays
                self._download({name: load[name] for name in changed}, arrays, buffer)
                arrays.clear()
        finally:
            self._up.synchronize()
            self._down.synchronize()

    def _upload(self, load: Load, buffer: "_Buffer") -> None:
        if buffer.ready is not None:
            self._up.wait_event(buffer.ready)
        for name, offloaded in load.items():
            for plane, source in zip(buffer.planes(name, offloaded), offloaded.planes, strict=True):
                plane.set(source, self._up)
        buffer.ready = self._up.record()

    def _download(self, load: Load, arrays: dict[str, Array], buffer: "_Buffer") -> None:
        copies: list[tuple[Array, NDArray[Any]]] = []
        for name, offloaded in load.items():
            planes = buffer.planes(name, offloaded)
            if planes[0].dtype != offloaded.dtype:
                for plane, part in zip(planes, _parts(arrays[name].reshape(-1)), strict=False):
                    plane[...] = part
            copies += zip(planes, offloaded.planes, strict=True)
        self._down.wait_event(self.xp.cuda.get_current_stream().record())
        for plane, target in copies:
            plane.get(self._down, out=target, blocking=False)
        buffer.ready = self._down.record()

    def _host_array(self, length: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        size = length * dtype.itemsize
        taken = 1 << (size - 1).bit_length()  # as CuPy's pinned pool rounds it
        if not size or taken > self._pinned.left:
            return self.scratch.empty(length, dtype)
        try:
            array = np.frombuffer(self.xp.cuda.alloc_pinned_memory(size), dtype, length)
        except self.xp.cuda.runtime.CUDARuntimeError:  # WSL2 pins far less than the RAM it has
            self._pinned.left = 0
            return self.scratch.empty(length, dtype)
        self._pinned.lend(taken, array)
        return array


class _Buffer:
    """Room on the device for the planes of any of the loads."""

    def __init__(self, cupy: Any, loads: Sequence[Load]) -> None:
        self.ready: Any = None  # the event that ends the latest copy in or out
        self._planes = {}
        for name, offloaded in loads[0].items():
            most = max(math.prod(load[name].shape) for load in loads)
            self._planes[name] = [cupy.empty(most, plane.dtype) for plane in offloaded.planes]

    def planes(self, name: str, offloaded: Offloaded) -> list[Array]:
        return [plane[: math.prod(offloaded.shape)] for plane in self._planes[name]]


def _plane_types(dtype: np.dtype[Any], bound: int | None) -> tuple[Any, ...]:
    for size, types in enumerate([(np.uint8,), (np.uint16,), (np.uint16, np.uint8)], 1):
        if bound is not None and bound <= 256**size and size < dtype.itemsize:
            return types
    return (dtype,)


def _parts(values: Array) -> Iterator[Array]:
    """What each plane takes the low bytes of."""
    yield values
    yield values >> 16


def _split(values: Array, types: tuple[Any, ...]) -> Iterator[Array]:
    return (part.astype(t, copy=False) for t, part in zip(types, _parts(values), strict=False))


def _joined(planes: list[Array], offloaded: Offloaded) -> Array:
    if len(planes) == 1:
        return planes[0].astype(offloaded.dtype, copy=False).reshape(offloaded.shape)
    values = planes[1].astype(offloaded.dtype)
    values <<= 16
    values |= planes[0]
    return values.reshape(offloaded.shape)
