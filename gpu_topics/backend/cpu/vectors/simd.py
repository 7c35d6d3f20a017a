"""What Numba code can do with vectors, besides the operators of `types.py`.

The elementary functions, of float32 vectors, are good to a few units in the last place.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.pointers import advanced, load_at, store_at
from gpu_topics.backend.cpu.vectors.types import (
    I32,
    LANES,
    Vector,
    as_vector,
    call_llvm,
    common_vector,
    lane_numbers,
    primitive,
)

_BITS_OF_ROOT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))
_LN2 = math.log(2)
_LN2_HIGH = 355 / 512  # few bits, so that its whole multiples are exact
_LN2_LOW = _LN2 - _LN2_HIGH


@primitive(Vector)
def splat(context: Any, builder: Any, signature: Any, number: Any) -> Any:
    return as_vector(context, builder, number, signature.args[0], signature.return_type)


@primitive(lambda first: Vector(types.int32))
def counting_from(context: Any, builder: Any, signature: Any, first: Any) -> Any:
    start = as_vector(context, builder, first, signature.args[0], signature.return_type)
    return builder.add(start, lane_numbers(range(LANES)))


@primitive(lambda vector, lane: vector.dtype)
def lane_of(context: Any, builder: Any, signature: Any, vector: Any, lane: Any) -> Any:
    return builder.extract_element(vector, lane)


@primitive(lambda mask, chosen, otherwise: common_vector(chosen, otherwise))
def select(context: Any, builder: Any, signature: Any, mask: Any, *choices: Any) -> Any:
    pairs = zip(choices, signature.args[1:], strict=True)
    vectors = [as_vector(context, builder, *pair, signature.return_type) for pair in pairs]
    return builder.select(mask, *vectors)


@primitive(lambda vector, dtype: Vector(dtype.instance_type))
def convert(context: Any, builder: Any, signature: Any, vector: Any, dtype: Any) -> Any:
    """The same numbers as another type; between integers and floats, int32 and float32 only."""
    old, new = signature.args[0].dtype, signature.return_type.dtype
    if isinstance(new, types.Float):
        instruction = builder.sitofp
    elif isinstance(old, types.Float):
        instruction = builder.fptosi
    elif new.bitwidth < old.bitwidth:
        instruction = builder.trunc
    else:
        instruction = builder.sext if old.signed else builder.zext
    return instruction(vector, context.get_value_type(signature.return_type))


@primitive(lambda vector, dtype: Vector(dtype.instance_type))
def reinterpret(context: Any, builder: Any, signature: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another type."""
    return builder.bitcast(vector, context.get_value_type(signature.return_type))


@primitive(lambda vector: vector)
def sqrt(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return call_llvm(builder, f"llvm.sqrt.v{LANES}f32", vector.type, vector)


@primitive(lambda at: types.void)
def transpose(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    """In place, of the 16 vectors that start here."""
    first = builder.bitcast(
        at, context.get_value_type(Vector(signature.args[0].dtype)).as_pointer()
    )
    places = [builder.gep(first, [I32(row)]) for row in range(LANES)]
    rows = [builder.load(place, align=1) for place in places]
    for size in 1, 2, 4, 8:  # swap the off-diagonal blocks of each size
        upper = lane_numbers(i + (LANES - size) * bool(i & size) for i in range(LANES))
        lower = lane_numbers(i + (LANES if i & size else size) for i in range(LANES))
        for top in (row for row in range(LANES) if not row & size):
            pair = rows[top], rows[top + size]
            rows[top] = builder.shuffle_vector(*pair, upper)
            rows[top + size] = builder.shuffle_vector(*pair, lower)
    for row, place in zip(rows, places, strict=True):
        builder.store(row, place, align=1)
    return context.get_dummy_value()


def _shifted_up(builder: Any, vector: Any, places: int) -> Any:
    lanes = lane_numbers(range(LANES - places, 2 * LANES - places))
    return builder.shuffle_vector(ir.Constant(vector.type, None), vector, lanes)


@primitive(lambda vector: vector)
def previous_lane(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    """Each lane's left neighbour, and zero in the first."""
    return _shifted_up(builder, vector, 1)


@primitive(lambda vector: vector)
def running_sum(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    for places in 1, 2, 4, 8:
        vector = builder.fadd(vector, _shifted_up(builder, vector, places))
    return vector


@primitive(lambda mask: types.int64)
def mask_bits(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    """Bit `i` is lane `i`."""
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))


@primitive(lambda bits: types.int64)
def lowest_bit(context: Any, builder: Any, signature: Any, bits: Any) -> Any:
    """The place of the lowest set bit of a 64-bit number."""
    return builder.cttz(bits, cgutils.false_bit)


@primitive(lambda bits: bits)
def count_bits(context: Any, builder: Any, signature: Any, bits: Any) -> Any:
    """Of a whole number, or in each lane."""
    lanes = f"v{LANES}{bits.type.element}" if isinstance(bits.type, ir.VectorType) else bits.type
    return call_llvm(builder, f"llvm.ctpop.{lanes}", bits.type, bits)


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
