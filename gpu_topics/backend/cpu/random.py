"""Twin of `kernels/random.cuh`."""

from typing import Any

import numpy as np

from gpu_topics.backend import keys
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.simd import convert

random_bits = inlined(keys.random_bits)


@inlined
def uniform(bits: Any) -> Any:
    """Strictly between 0 and 1, from the top 23 bits."""
    return np.float32(np.int32(bits >> np.uint64(41)) * 2 + 1) * np.float32(2.0**-24)


@inlined
def uniform_pair(bits: Any) -> tuple[Any, Any]:
    """Two vectors of uniforms, from the top 23 bits and from the lowest 23."""
    high, low = convert(bits >> 41, np.int32), convert(bits, np.int32) & 0x7FFFFF
    return (
        convert(high, np.float32) * 2.0**-23 + 2.0**-24,
        convert(low, np.float32) * 2.0**-23 + 2.0**-24,
    )


@inlined
def below(bits: Any, limit: int) -> Any:
    """A whole number from 0 to `limit - 1`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
