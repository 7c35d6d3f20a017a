"""CuPy's array interface over NumPy, refusing what CuPy refuses or cannot do reproducibly.

Only listed names exist. Before adding one, check that CuPy has it.
"""

import operator
from types import SimpleNamespace

import numpy as np

from tests.emulator import streams

UNCHANGED = """bool_ int8 int16 int32 int64 intp uint8 uint16 uint32 uint64 float16 float32 float64
    integer floating dtype finfo iinfo issubdtype inf nan pi newaxis"""
CREATORS = "zeros ones full arange linspace eye"
FUNCTIONS = """all allclose any append argmax argmin argpartition argsort argwhere array_equal
    bincount broadcast_to clip column_stack concatenate copy copyto count_nonzero cumprod cumsum
    diff dot einsum expand_dims flatnonzero flip full_like hstack isclose isin lexsort matmul max
    mean min nonzero ones_like outer partition prod ravel repeat reshape roll round searchsorted
    sort squeeze stack std sum take take_along_axis tile transpose unique var vstack where
    zeros_like"""
UFUNCS = """abs absolute add bitwise_and bitwise_or bitwise_xor ceil divide divmod equal exp expm1
    floor floor_divide greater greater_equal invert isfinite isinf isnan left_shift less less_equal
    log log1p log2 logaddexp logical_and logical_not logical_or maximum minimum mod multiply
    negative not_equal power reciprocal right_shift rint sign sqrt square subtract true_divide"""
UFUNC_METHODS = {
    "add": "reduce accumulate reduceat at",
    "subtract": "at",
    "multiply": "reduce accumulate",
    "maximum": "reduce at",
    "minimum": "reduce at",
}
METHODS = """all any argmax argmin argpartition argsort astype clip copy cumprod cumsum dot fill
    flatten max mean min nonzero partition prod ravel repeat reshape round searchsorted sort squeeze
    std sum swapaxes take transpose var view"""
HOST_ATTRIBUTES = "dtype flags item itemsize nbytes ndim shape size strides tobytes tolist"
ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
OTHER_OPERATORS = "eq ne lt le gt ge neg pos abs invert"


class ndarray:
    """An array "on the device". Reductions and single elements are 0-d arrays, as in CuPy."""

    __slots__ = ("_values",)
    __array_ufunc__ = None
    __hash__ = None

    def __init__(self, values):
        if values.dtype.kind not in "biufc":
            raise ValueError(f"Unsupported dtype {values.dtype}")
        self._values = values

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use `.get()`.")

    def get(self, stream=None, order="C", out=None, blocking=True):
        if out is None:
            out = np.empty_like(self._values, order=order)
        _copy_alike(out, self._values, stream)
        if stream and blocking:
            stream.synchronize()
        return out

    def set(self, arr, stream=None):
        if not isinstance(arr, np.ndarray):
            raise TypeError("Only numpy.ndarray can be set to cupy.ndarray")
        if not self.flags.forc:
            raise RuntimeError("Cannot set to non-contiguous array")
        _copy_alike(self._values, arr, stream)

    @property
    def T(self):
        return ndarray(self._values.T)

    @property
    def data(self):
        return SimpleNamespace(ptr=self._values.ctypes.data)

    def __getitem__(self, index):
        return _wrap(self._values[_unwrap(index, allow_host=True)])

    def __setitem__(self, index, value):
        _refuse_sequence(value)
        self._values[_unwrap(index, allow_host=True)] = _unwrap(value)

    def __iter__(self):
        return map(_wrap, self._values)

    def __repr__(self):
        return f"device {self._values!r}"


def _copy_alike(target, source, stream):
    if (target.shape, target.dtype) != (source.shape, source.dtype):
        raise TypeError("Copies between host and device need the same shape and dtype")
    (stream or streams.DEFAULT).enqueue(lambda: np.copyto(target, source))


def _wrap(result):
    if isinstance(result, np.ndarray | np.generic):
        return ndarray(np.asarray(result))
    return tuple(map(_wrap, result)) if isinstance(result, tuple) else result


def _unwrap(value, allow_host=False):
    if isinstance(value, ndarray):
        return value._values
    if isinstance(value, np.ndarray) and not allow_host:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if type(value) in (list, tuple):
        return type(value)(_unwrap(item, allow_host) for item in value)
    return value


def _refuse_sequence(value):
    if isinstance(value, list | tuple | range):
        raise TypeError(f"Unsupported type {type(value)}")


def _check(name, args, kwargs):
    """Raise where NumPy would accept the call but CuPy would fail or vary from run to run."""
    if name in ("concatenate", "stack", "hstack", "vstack", "column_stack"):
        if not all(isinstance(part, ndarray) for part in args[0]):
            raise TypeError(f"Only device arrays can be given to {name}")
    elif name == "einsum":
        _check("stack", [args[1:]], kwargs)
    elif name in CREATORS.split():
        if name in ("zeros", "ones", "full") and args:
            _check_shape(args[0])
    elif name in UFUNCS.split() or name in ("where", "searchsorted", "isin", "operator"):
        for operand in args:
            _refuse_sequence(operand)
    elif args and not isinstance(args[0], ndarray):
        raise TypeError(f"{name} needs a device array, not {type(args[0])}")

    if name == "unique" and kwargs.get("axis") is not None:
        raise NotImplementedError("unique(axis=) loops over rows in Python in CuPy")
    if name in ("sort", "argsort") and kwargs.get("kind") not in (None, "stable"):
        raise ValueError("kind can only be None or 'stable'")
    if name == "bincount" and (args[1] if len(args) > 1 else kwargs.get("weights")) is not None:
        raise TypeError("A weighted bincount is not deterministic on a GPU")
    if name in ("add.at", "subtract.at", "add.reduceat") and args[0].dtype.kind == "f":
        raise TypeError(f"{name} on floats is not deterministic or not exact on a GPU")
    if name.endswith(".at") and args[0].itemsize < 4:
        raise TypeError(f"{name} does not support {args[0].dtype}")
    for keyword in ("initial", "where", "stable"):
        if keyword in kwargs:
            raise TypeError(f"{name}() got an unexpected keyword argument '{keyword}'")


def _check_shape(shape):
    for length in shape if isinstance(shape, tuple | list) else [shape]:
        operator.index(length)


def _on_device(name, function):
    def call(*args, **kwargs):
        _check(name, args, kwargs)
        if name in ("sort", "argsort"):
            kwargs["kind"] = "stable"
        with np.errstate(all="ignore"):
            result = function(*_unwrap(args), **{key: _unwrap(kwargs[key]) for key in kwargs})
        if name in ("count_nonzero", "allclose", "array_equal"):
            result = np.asarray(result)
        unchanged = args and isinstance(args[0], ndarray) and result is args[0]._values
        return args[0] if unchanged else _wrap(result)

    return call


def _add_members():
    for name in METHODS.split():
        setattr(ndarray, name, _on_device(name, getattr(np.ndarray, name)))
    for name in HOST_ATTRIBUTES.split():
        setattr(ndarray, name, property(operator.attrgetter(f"_values.{name}")))
    variants = [prefix + name for name in ARITHMETIC.split() for prefix in ("", "r", "i")]
    for name in variants + OTHER_OPERATORS.split() + ["len", "bool", "int", "float"]:
        setattr(ndarray, f"__{name}__", _on_device("operator", getattr(np.ndarray, f"__{name}__")))


_add_members()


def empty(shape, dtype=float, order="C"):
    """Every bit is set, so an unwritten cell reads as NaN, -1 or the largest unsigned number."""
    _check_shape(shape)
    values = np.empty(shape, dtype, order)
    values.ravel("K").view(np.uint8).fill(1 if values.dtype == bool else 0xFF)
    return ndarray(values)


def empty_like(prototype, dtype=None):
    return empty(prototype.shape, prototype.dtype if dtype is None else dtype)


def array(source, dtype=None, order="K"):
    return ndarray(np.array(_unwrap(source, allow_host=True), dtype, order=order))


def asarray(source, dtype=None, order="K"):
    if not isinstance(source, ndarray):
        return array(source, dtype, order)
    return source.astype(source.dtype if dtype is None else dtype, order, copy=False)


def ascontiguousarray(source, dtype=None):
    return _on_device("ascontiguousarray", np.ascontiguousarray)(source, dtype)


def asnumpy(source):
    return source.get() if isinstance(source, ndarray) else np.asarray(source)


def namespace():
    """The array-related attributes of the `cupy` module."""
    names = {name: getattr(np, name) for name in UNCHANGED.split()}
    for name in f"{CREATORS} {FUNCTIONS} {UFUNCS}".split():
        names[name] = _on_device(name, getattr(np, name))
        for method in UFUNC_METHODS.get(name, "").split():
            function = getattr(getattr(np, name), method)
            setattr(names[name], method, _on_device(f"{name}.{method}", function))
    own = (ndarray, empty, empty_like, array, asarray, ascontiguousarray, asnumpy)
    return names | {member.__name__: member for member in own}
