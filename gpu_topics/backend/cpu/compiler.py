"""Compiles each twin once, with the argument types of its CUDA kernel."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from gpu_topics import defaults
from gpu_topics.backend.signatures import Parameter, signature_of

WIDEST_FIXED = 128
FIXED_WINDOWS, WIDEST_WITH_WINDOW = (1, defaults.WINDOW), 32
_BACKEND = Path(__file__).parents[1]
_DIGEST_LENGTH = 12
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Callable[..., Any]) -> Any:
    """Marks a helper of the twins, as `__device__ __forceinline__` does in CUDA."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return numba.njit(**options)(function)


@cache
def compiled_twin(kernel: str, width: int, window: int = 0) -> Callable[..., None]:
    """A twin that reads the global `FIXED_WIDTH` is compiled anew for each narrow `width`.

    It then finds the width there, as a constant that unrolls its loops; for wide rows it finds 0.
    `FIXED_WINDOW` does the same for the usual windows, where rows are short enough that it shows.
    """
    # Importing a twin extends Numba's registries, which another thread may be compiling from.
    with global_compiler_lock:
        fixed = width <= WIDEST_FIXED and "FIXED_WIDTH" in _source(kernel).__code__.co_names
        usual = fixed and width <= WIDEST_WITH_WINDOW and window in FIXED_WINDOWS
        return _compile(kernel, width if fixed else 0, window if usual else 0)


@cache
def _source(kernel: str) -> Any:
    return getattr(import_module(f"{__package__}.{signature_of(kernel).module}"), kernel)


@cache
def _compile(kernel: str, width: int, window: int = 0) -> Callable[..., None]:
    signature, source = signature_of(kernel), _source(kernel)
    constants = {"FIXED_WIDTH": width, "FIXED_WINDOW": window}
    twin = FunctionType(source.__code__, source.__globals__ | constants)
    types = numba.void(numba.int64, numba.int64, *map(_numba_type, signature.parameters))
    # Numba's cache watches only the twin's own file; its name makes it see the helpers too.
    twin.__qualname__ = f"{kernel}_{width}_{window}_{_sources_digest()}"
    try:
        compiled = numba.njit(types, cache=True, **_OPTIONS)(twin)
    except (RuntimeError, OSError):  # nowhere to write a cache
        return numba.njit(types, **_OPTIONS)(twin)
    if compiled.stats.cache_misses and (folder := compiled.stats.cache_path):
        _remove_outdated(Path(folder))
    return compiled


def _remove_outdated(folder: Path) -> None:
    """Numba gives this package a cache folder of its own, and never tidies it."""
    for path in folder.glob(f"*_{'[0-9a-f]' * _DIGEST_LENGTH}-*.nb[ic]"):
        if _sources_digest() not in path.name:
            with suppress(OSError):
                path.unlink()


def _numba_type(parameter: Parameter) -> Any:
    element = numba.from_dtype(parameter.dtype)
    if parameter.is_array:
        return numba.types.Array(element, 1, "C", readonly=parameter.is_const)
    return element


@cache
def _sources_digest() -> str:
    """Of all of `backend/`, since a twin may inline code from any file there."""
    sources = sorted(_BACKEND.rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    return digest.hexdigest()[:_DIGEST_LENGTH]
