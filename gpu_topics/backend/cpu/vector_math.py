"""Elementary functions of float32 vectors, good to a few units in the last place."""

import math
from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.pointers import advanced, load_at, store_at
from gpu_topics.backend.cpu.simd import convert, reinterpret, select

_BITS_OF_ROOT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))
_LN2 = math.log(2)
_LN2_HIGH = 355 / 512  # few bits, so that its whole multiples are exact
_LN2_LOW = _LN2 - _LN2_HIGH


@inlined
def load(start: Any, index: int) -> Any:
    return load_at(advanced(start, index))


@inlined
def store(start: Any, index: int, vector: Any) -> None:
    store_at(advanced(start, index), vector)


@inlined
def at_least(x: Any, floor: float) -> Any:
    return select(x > floor, x, floor)


@inlined
def log(x: Any) -> Any:
    """For positive normal numbers: x = m * 2^e with m near 1, then the series of atanh."""
    bits = reinterpret(x, np.int32)
    exponent = (bits - _BITS_OF_ROOT_HALF) >> 23
    mantissa = reinterpret(bits - (exponent << 23), np.float32)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    series = 2.0 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7 + s2 * (2 / 9))))
    return convert(exponent, np.float32) * _LN2 + s * series


@inlined
def exp_of_negative(x: Any) -> Any:
    """For x <= 0; arguments below -80 count as -80, which keeps the result a normal number."""
    x = at_least(x, -80.0)
    exponent = convert(x * (1 / _LN2) - 0.5, np.int32)
    whole = convert(exponent, np.float32)
    r = x - whole * _LN2_HIGH - whole * _LN2_LOW
    series = 1.0 + r * (
        1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))))
    )
    return reinterpret(reinterpret(series, np.int32) + (exponent << 23), np.float32)


@inlined
def sin(x: Any) -> Any:
    """For |x| <= pi / 2."""
    x2 = x * x
    tail = 1 / 5040 - x2 * (1 / 362880 - x2 * (1 / 39916800))
    return x * (1.0 - x2 * (1 / 6 - x2 * (1 / 120 - x2 * tail)))
