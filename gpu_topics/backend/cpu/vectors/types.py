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
I32 = ir.IntType(32)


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


def lane_numbers(lanes: Any) -> Any:
    return ir.Constant(ir.VectorType(I32, LANES), list(lanes))


def as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    one = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), I32(0))
    return builder.shuffle_vector(one, blank, lane_numbers([0] * LANES))


def common_vector(*operands: Any) -> Vector | None:
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(operation: Any, emit: Callable[..., Any], result: Vector | None = None) -> None:
    def typer(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        vector = common_vector(left, right)
        return vector and (result or vector)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = common_vector(*signature.args)
        assert vector is not None
        pairs = zip(values, signature.args, strict=True)
        left, right = (as_vector(context, builder, *pair, vector) for pair in pairs)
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


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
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


def call_llvm(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)
