"""Vectors of 16 numbers for Numba, which LLVM maps to whatever registers the CPU has.

Vectors take Python's arithmetic, bit and comparison operators. A plain number beside a vector is
converted to the vector's type, so `x * 2.0` stays in single precision.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


MASK = Vector(types.boolean)


def _indices(lanes: Any) -> Any:
    return ir.Constant(ir.VectorType(_I32, LANES), list(lanes))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    one = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), _I32(0))
    return builder.shuffle_vector(one, blank, _indices([0] * LANES))


def _common(*operands: Any) -> Vector | None:
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(operation: Any, emit: Callable[..., Any], result: Vector | None = None) -> None:
    def typer(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        vector = _common(left, right)
        return vector and (result or vector)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _common(*signature.args)
        assert vector is not None
        pairs = zip(values, signature.args, strict=True)
        left, right = (_as_vector(context, builder, *pair, vector) for pair in pairs)
        return emit(builder, vector.dtype, left, right)

    type_callable(operation)(lambda context: typer)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *operands)(lower)


def _define_arithmetic(name: str, on_floats: str, on_signed: str, on_unsigned: str) -> None:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, on_floats)(left, right, flags=["contract"])
        signed = getattr(dtype, "signed", False)
        return getattr(builder, on_signed if signed else on_unsigned)(left, right)

    _define(getattr(operator, name), emit)
    _define(getattr(operator, "i" + name.rstrip("_")), emit)


def _define_comparison(name: str, symbol: str) -> None:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, left, right)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)

    _define(getattr(operator, name), emit, MASK)


for _instructions in (
    ("add", "fadd", "add", "add"),
    ("sub", "fsub", "sub", "sub"),
    ("mul", "fmul", "mul", "mul"),
    ("truediv", "fdiv", "", ""),
    ("and_", "", "and_", "and_"),
    ("or_", "", "or_", "or_"),
    ("xor", "", "xor", "xor"),
    ("lshift", "", "shl", "shl"),
    ("rshift", "", "ashr", "lshr"),
):
    _define_arithmetic(*_instructions)
for _comparison in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!="):
    _define_comparison(*_comparison)


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Makes `emit(context, builder, signature, *values)` callable from Numba code.

    `result` gives the type that it returns from the types of its arguments.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def typer(typing: Any, *given: Any) -> Any:
            def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                values = cgutils.unpack_tuple(builder, packed[0])
                return emit(context, builder, signature.return_type(*given), *values)

            given = tuple(map(types.unliteral, given))
            return result(*given)(types.StarArgTuple.from_types(given)), lower

        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return define


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@_primitive(lambda array: types.CPointer(array.dtype))
def pointer(context: Any, builder: Any, signature: Any, array: Any) -> Any:
    """An array's first element, to index as in C: no negative indices, no reference counts.

    The array must outlive the pointer: an argument of the twin does; see `keep_alive`.
    """
    return context.make_array(signature.args[0])(context, builder, array).data


@_primitive(lambda *arrays: types.void)
def keep_alive(context: Any, builder: Any, signature: Any, *arrays: Any) -> Any:
    """Numba frees an array after its last use; this is a use, for after its pointer's last."""
    return context.get_dummy_value()


@_primitive(lambda start, index: start)
def advanced(context: Any, builder: Any, signature: Any, start: Any, index: Any) -> Any:
    """C's `start + index`."""
    return builder.gep(start, [context.cast(builder, index, signature.args[1], types.intp)])


@_primitive(lambda at: types.CPointer(types.int32))
def as_integers(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    """C's `(int*) at`."""
    return builder.bitcast(at, _I32.as_pointer())


@_primitive(lambda at: Vector(at.dtype))
def load_at(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(at, kind.as_pointer()), align=1)


@_primitive(lambda at, vector: types.void)
def store_at(context: Any, builder: Any, signature: Any, at: Any, vector: Any) -> Any:
    builder.store(vector, builder.bitcast(at, vector.type.as_pointer()), align=1)
    return context.get_dummy_value()


@_primitive(lambda at, mask: Vector(at.dtype))
def load_where(context: Any, builder: Any, signature: Any, at: Any, mask: Any) -> Any:
    """Zero in the other lanes, whose memory is not touched."""
    kind = context.get_value_type(signature.return_type)
    address, zeros = builder.bitcast(at, kind.as_pointer()), ir.Constant(kind, None)
    name = f"llvm.masked.load.{_suffix(signature.return_type)}.p0"
    return _call(builder, name, kind, address, _I32(1), mask, zeros)


@_primitive(lambda at, mask, vector: types.void)
def store_where(context: Any, builder: Any, signature: Any, at: Any, mask: Any, vector: Any) -> Any:
    address = builder.bitcast(at, vector.type.as_pointer())
    name = f"llvm.masked.store.{_suffix(signature.args[2])}.p0"
    _call(builder, name, ir.VoidType(), vector, address, _I32(1), mask)
    return context.get_dummy_value()


@_primitive(lambda at, indices: Vector(at.dtype))
def gather(context: Any, builder: Any, signature: Any, at: Any, indices: Any) -> Any:
    """`at[indices]`."""
    kind = context.get_value_type(signature.return_type)
    addresses = builder.gep(at, [indices], source_etype=kind.element)
    addresses.type = ir.VectorType(at.type, LANES)  # llvmlite does not know vector addressing
    everywhere = ir.Constant(context.get_value_type(MASK), [1] * LANES)
    name = f"llvm.masked.gather.{_suffix(signature.return_type)}.v{LANES}p0"
    return _call(builder, name, kind, addresses, _I32(4), everywhere, ir.Constant(kind, None))


@_primitive(lambda at, indices: Vector(at.dtype))
def look_up(context: Any, builder: Any, signature: Any, at: Any, indices: Any) -> Any:
    """`at[indices[:16]]` for unsigned indices in memory; single loads beat a gather there."""
    vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    for lane in map(_I32, range(LANES)):
        # Atomic only so that LLVM does not merge the loads, and then take the vector apart again.
        size = signature.args[1].dtype.bitwidth // 8
        index = builder.load_atomic(builder.gep(indices, [lane]), "monotonic", size)
        index = builder.zext(index, ir.IntType(64))
        vector = builder.insert_element(vector, builder.load(builder.gep(at, [index])), lane)
    return vector


def _suffix(vector: Vector) -> str:
    return f"v{LANES}{'f' if isinstance(vector.dtype, types.Float) else 'i'}{vector.dtype.bitwidth}"


@_primitive(lambda at: types.void)
def prefetch(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    return _prefetch(context, builder, at, writing=False)


@_primitive(lambda at: types.void)
def prefetch_to_write(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    return _prefetch(context, builder, at, writing=True)


def _prefetch(context: Any, builder: Any, at: Any, writing: bool) -> Any:
    address = builder.bitcast(at, cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(int(writing)), _I32(3), _I32(1))
    return context.get_dummy_value()


@_primitive(lambda at, amount: types.void)
def atomic_add(context: Any, builder: Any, signature: Any, at: Any, amount: Any) -> Any:
    amount = context.cast(builder, amount, signature.args[1], signature.args[0].dtype)
    builder.atomic_rmw("add", at, amount, "monotonic")
    return context.get_dummy_value()


@_primitive(lambda at: types.boolean)
def try_lock(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    """Sets an int32 to 1, and says whether it was 0."""
    return builder.icmp_signed("==", builder.atomic_rmw("xchg", at, _I32(1), "acquire"), _I32(0))


@_primitive(lambda at: types.void)
def unlock(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    builder.atomic_rmw("xchg", at, _I32(0), "release")
    return context.get_dummy_value()


@_primitive(Vector)
def splat(context: Any, builder: Any, signature: Any, number: Any) -> Any:
    return _as_vector(context, builder, number, signature.args[0], signature.return_type)


@_primitive(lambda first: Vector(types.int32))
def counting_from(context: Any, builder: Any, signature: Any, first: Any) -> Any:
    start = _as_vector(context, builder, first, signature.args[0], signature.return_type)
    return builder.add(start, _indices(range(LANES)))


@_primitive(lambda vector, lane: vector.dtype)
def lane_of(context: Any, builder: Any, signature: Any, vector: Any, lane: Any) -> Any:
    return builder.extract_element(vector, lane)


@_primitive(lambda mask, chosen, otherwise: _common(chosen, otherwise))
def select(context: Any, builder: Any, signature: Any, mask: Any, *choices: Any) -> Any:
    pairs = zip(choices, signature.args[1:], strict=True)
    vectors = [_as_vector(context, builder, *pair, signature.return_type) for pair in pairs]
    return builder.select(mask, *vectors)


@_primitive(lambda vector, dtype: Vector(dtype.instance_type))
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


@_primitive(lambda vector, dtype: Vector(dtype.instance_type))
def reinterpret(context: Any, builder: Any, signature: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another type."""
    return builder.bitcast(vector, context.get_value_type(signature.return_type))


@_primitive(lambda vector: vector)
def sqrt(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f32", vector.type, vector)


@_primitive(lambda at: types.void)
def transpose(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    """In place, of the 16 vectors that start here."""
    first = builder.bitcast(
        at, context.get_value_type(Vector(signature.args[0].dtype)).as_pointer()
    )
    places = [builder.gep(first, [_I32(row)]) for row in range(LANES)]
    rows = [builder.load(place, align=1) for place in places]
    for size in 1, 2, 4, 8:  # swap the off-diagonal blocks of each size
        upper = _indices(i + (LANES - size) * bool(i & size) for i in range(LANES))
        lower = _indices(i + (LANES if i & size else size) for i in range(LANES))
        for top in (row for row in range(LANES) if not row & size):
            pair = rows[top], rows[top + size]
            rows[top] = builder.shuffle_vector(*pair, upper)
            rows[top + size] = builder.shuffle_vector(*pair, lower)
    for row, place in zip(rows, places, strict=True):
        builder.store(row, place, align=1)
    return context.get_dummy_value()


def _shifted_up(builder: Any, vector: Any, places: int) -> Any:
    lanes = _indices(range(LANES - places, 2 * LANES - places))
    return builder.shuffle_vector(ir.Constant(vector.type, None), vector, lanes)


@_primitive(lambda vector: vector)
def previous_lane(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    """Each lane's left neighbour, and zero in the first."""
    return _shifted_up(builder, vector, 1)


@_primitive(lambda vector: vector)
def running_sum(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    for places in 1, 2, 4, 8:
        vector = builder.fadd(vector, _shifted_up(builder, vector, places))
    return vector


@_primitive(lambda mask: types.int64)
def mask_bits(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    """Bit `i` is lane `i`."""
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))


@_primitive(lambda bits: types.int64)
def lowest_bit(context: Any, builder: Any, signature: Any, bits: Any) -> Any:
    """The place of the lowest set bit of a 64-bit number."""
    return builder.cttz(bits, cgutils.false_bit)


@_primitive(lambda bits: types.int64)
def count_bits(context: Any, builder: Any, signature: Any, bits: Any) -> Any:
    """How many bits of a 64-bit number are set."""
    return builder.ctpop(bits)
