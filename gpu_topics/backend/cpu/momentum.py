"""Twin of `kernels/momentum.cuh`."""

from typing import Any

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.simd import select


@inlined
def carried_on(counts: Any, earlier: Any) -> Any:
    change = counts - earlier
    change = select(change < 0, change + 1, change) >> 1
    room = 0x7FFFFFFF - counts
    carried = counts + select(change < room, change, room)
    return select(carried > 0, carried, select(counts > 0, 1, counts))
