"""Compiles each twin once, with the argument types of its CUDA kernel."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numba

from ..signatures import Parameter, signature_of

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Callable[..., Any]) -> Any:
    """Marks a helper of the twins, as `__device__ __forceinline__` does in CUDA."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


@cache
def compiled_twin(kernel: str) -> Callable[..., None]:
    signature = signature_of(kernel)
    twin = getattr(import_module(f"{__package__}.{signature.module}"), kernel)
    types = numba.void(numba.int64, numba.int64, *map(_numba_type, signature.parameters))
    # Numba's cache watches only the twin's own file; its name makes it see the helpers too.
    twin.__qualname__ = f"{kernel}_{_sources_digest()}"
    try:
        return numba.njit(types, nogil=True, cache=True, **_OPTIONS)(twin)
    except (RuntimeError, OSError):  # nowhere to write a cache
        return numba.njit(types, nogil=True, **_OPTIONS)(twin)


def _numba_type(parameter: Parameter) -> Any:
    element = numba.from_dtype(parameter.dtype)
    if parameter.is_array:
        return numba.types.Array(element, 1, "C", readonly=parameter.is_const)
    return element


@cache
def _sources_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
