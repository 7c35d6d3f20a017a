"""Memory as C sees it, for Numba: pointers, vector loads and stores, prefetching and atomics."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.types import I32, LANES, MASK, Vector, call_llvm, primitive


@primitive(lambda array: types.CPointer(array.dtype))
def pointer(context: Any, builder: Any, signature: Any, array: Any) -> Any:
    """An array's first element, to index as in C: no negative indices, no reference counts.

    The array must outlive the pointer: an argument of the twin does; see `keep_alive`.
    """
    return context.make_array(signature.args[0])(context, builder, array).data


@primitive(lambda *arrays: types.void)
def keep_alive(context: Any, builder: Any, signature: Any, *arrays: Any) -> Any:
    """Numba frees an array after its last use; this is a use, for after its pointer's last."""
    return context.get_dummy_value()


@primitive(lambda start, index: start)
def advanced(context: Any, builder: Any, signature: Any, start: Any, index: Any) -> Any:
    """C's `start + index`."""
    return builder.gep(start, [context.cast(builder, index, signature.args[1], types.intp)])


@primitive(lambda at: types.CPointer(types.int32))
def as_integers(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    """C's `(int*) at`."""
    return builder.bitcast(at, I32.as_pointer())


@primitive(lambda at: Vector(at.dtype))
def load_at(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(at, kind.as_pointer()), align=1)


@primitive(lambda at, vector: types.void)
def store_at(context: Any, builder: Any, signature: Any, at: Any, vector: Any) -> Any:
    builder.store(vector, builder.bitcast(at, vector.type.as_pointer()), align=1)
    return context.get_dummy_value()


@primitive(lambda at, mask: Vector(at.dtype))
def load_where(context: Any, builder: Any, signature: Any, at: Any, mask: Any) -> Any:
    """Zero in the other lanes, whose memory is not touched."""
    kind = context.get_value_type(signature.return_type)
    address, zeros = builder.bitcast(at, kind.as_pointer()), ir.Constant(kind, None)
    name = f"llvm.masked.load.{_suffix(signature.return_type)}.p0"
    return call_llvm(builder, name, kind, address, I32(1), mask, zeros)


@primitive(lambda at, mask, vector: types.void)
def store_where(context: Any, builder: Any, signature: Any, at: Any, mask: Any, vector: Any) -> Any:
    address = builder.bitcast(at, vector.type.as_pointer())
    name = f"llvm.masked.store.{_suffix(signature.args[2])}.p0"
    call_llvm(builder, name, ir.VoidType(), vector, address, I32(1), mask)
    return context.get_dummy_value()


@primitive(lambda at, indices: Vector(at.dtype))
def gather(context: Any, builder: Any, signature: Any, at: Any, indices: Any) -> Any:
    """`at[indices]`."""
    kind = context.get_value_type(signature.return_type)
    addresses = builder.gep(at, [indices], source_etype=kind.element)
    addresses.type = ir.VectorType(at.type, LANES)  # llvmlite does not know vector addressing
    everywhere = ir.Constant(context.get_value_type(MASK), [1] * LANES)
    name = f"llvm.masked.gather.{_suffix(signature.return_type)}.v{LANES}p0"
    return call_llvm(builder, name, kind, addresses, I32(4), everywhere, ir.Constant(kind, None))


@primitive(lambda at, indices: Vector(at.dtype))
def look_up(context: Any, builder: Any, signature: Any, at: Any, indices: Any) -> Any:
    """`at[indices[:16]]` for unsigned indices in memory; single loads beat a gather there."""
    vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    for lane in map(I32, range(LANES)):
        # Atomic only so that LLVM does not merge the loads, and then take the vector apart again.
        size = signature.args[1].dtype.bitwidth // 8
        index = builder.load_atomic(builder.gep(indices, [lane]), "monotonic", size)
        index = builder.zext(index, ir.IntType(64))
        vector = builder.insert_element(vector, builder.load(builder.gep(at, [index])), lane)
    return vector


def _suffix(vector: Vector) -> str:
    return f"v{LANES}{'f' if isinstance(vector.dtype, types.Float) else 'i'}{vector.dtype.bitwidth}"


@primitive(lambda at: types.void)
def prefetch(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    return _prefetch(context, builder, at, writing=False)


@primitive(lambda at: types.void)
def prefetch_to_write(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    return _prefetch(context, builder, at, writing=True)


@inlined
def prefetch_span(start: Any, first: int, count: int) -> None:
    """Every cache line of `start[first : first + count]`."""
    line = _line_length(start)
    for index in range(0, count + line - 1, line):
        prefetch(advanced(start, first + index))


@primitive(lambda at: types.int64)
def _line_length(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    return context.get_constant(types.int64, 512 // signature.args[0].dtype.bitwidth)


def _prefetch(context: Any, builder: Any, at: Any, writing: bool) -> Any:
    address = builder.bitcast(at, cgutils.voidptr_t)
    call_llvm(
        builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(int(writing)), I32(3), I32(1)
    )
    return context.get_dummy_value()


@primitive(lambda at, amount: types.void)
def atomic_add(context: Any, builder: Any, signature: Any, at: Any, amount: Any) -> Any:
    amount = context.cast(builder, amount, signature.args[1], signature.args[0].dtype)
    builder.atomic_rmw("add", at, amount, "monotonic")
    return context.get_dummy_value()


@primitive(lambda at: types.boolean)
def try_lock(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    """Sets an int32 to 1, and says whether it was 0."""
    return builder.icmp_signed("==", builder.atomic_rmw("xchg", at, I32(1), "acquire"), I32(0))


@primitive(lambda at: types.void)
def unlock(context: Any, builder: Any, signature: Any, at: Any) -> Any:
    builder.atomic_rmw("xchg", at, I32(0), "release")
    return context.get_dummy_value()
