"""What Numba code can do with vectors, besides the operators of `vector_type.py`."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gpu_topics.backend.cpu.vector_type import (
    I32,
    LANES,
    Vector,
    as_vector,
    call_llvm,
    common_vector,
    lane_numbers,
    primitive,
)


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
