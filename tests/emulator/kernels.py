"""`cupy.RawModule` for the CPU: compile CUDA C with g++, and check every launch."""

import ctypes
import functools
import hashlib
import operator
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.emulator.arrays import ndarray

HEADERS = Path(__file__).parent
DEFAULT_SHARED_BYTES = 48 * 1024
MAX_SHARED_BYTES = 227 * 1024
FLAGS = """-std=c++17 -O2 -shared -fPIC -fvisibility=hidden -fno-strict-aliasing -fwrapv
    -fno-exceptions -fno-threadsafe-statics -fno-math-errno -ffp-contract=off -w
    -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0
    --param=asan-stack=0 --param=asan-globals=0"""

KERNEL = re.compile(
    r'extern\s+"C"\s+__global__\s+void\s+(?:__launch_bounds__\s*\((.*?)\)\s*)?(\w+)\s*\(', re.DOTALL
)
DYNAMIC_SHARED = re.compile(r"extern\s+__shared__\s+([\w ]+?)\s+(\w+)\s*\[\s*\]\s*;")
STATIC_SHARED = re.compile(r"__shared__\s+([^;]*?(\w+)\s*(?:\[[^;]*\])?)\s*;")
MODELS = {"p": "pointer", "f": "float", "i": "integer", "s": "structure"}


class CompileException(Exception):
    pass


class KernelError(RuntimeError):
    """A launch that would fail, hang or be undefined on a GPU."""


def _compiler(arguments, source):
    try:
        done = subprocess.run(
            ["g++", "-x", "c++", "-", *arguments], input=source, capture_output=True, text=True
        )
    except FileNotFoundError:
        pytest.skip("g++ is needed to run CUDA kernels on the CPU")
    if done.returncode:
        raise CompileException(done.stderr)
    return done.stdout


def _as_cpp(code, defines):
    # Preprocessing first finds the kernels that macros make and drops those that #if removes.
    code = _compiler(["-E", "-std=c++17", "-nostdinc", *defines], code)
    code = DYNAMIC_SHARED.sub(r"DYNAMIC_SHARED(\2, \1);", code)
    code = STATIC_SHARED.sub(r"static \1; POISON_FOR_EACH_BLOCK(\2);", code)
    exports = [f"EXPORT_KERNEL({name}, {bounds or 1024})" for bounds, name in KERNEL.findall(code)]
    return "\n".join(['#include "cuda.h"', code, *exports])


@functools.cache
def _library(code, defines):
    emulator = [path.read_text() for path in [*sorted(HEADERS.glob("*.h")), Path(__file__)]]
    digest = hashlib.sha256(repr((code, defines, emulator)).encode()).hexdigest()
    cache = Path(tempfile.gettempdir()) / f"gpu-topics-emulator-{os.getuid()}"
    cache.mkdir(mode=0o700, exist_ok=True)
    if cache.stat().st_uid != os.getuid():
        raise PermissionError(f"{cache} belongs to another user; set TMPDIR to a folder of yours")
    path = cache / f"{digest[:32]}.so"
    if not path.exists():
        unfinished = path.with_suffix(f".{os.urandom(8).hex()}")
        arguments = [*FLAGS.split(), *defines, "-iquote", HEADERS, "-o", unfinished]
        _compiler(arguments, _as_cpp(code, defines))
        unfinished.replace(path)
    # PyDLL holds the GIL during a launch, which guards the scheduler's global state.
    return ctypes.PyDLL(str(path))


class RawModule:
    """Compiles lazily, as CuPy does. Of the options, only `-D` has an effect."""

    def __init__(self, *, code, options=()):
        if not isinstance(options, tuple):
            raise TypeError("options must be a tuple")
        self._source = code, tuple(option for option in options if option.startswith("-D"))

    def compile(self):
        _library(*self._source)

    def get_function(self, name):
        library = _library(*self._source)
        if not hasattr(library, f"launch_{name}"):
            raise KernelError(f"CUDA_ERROR_NOT_FOUND: no kernel is named {name}")
        return RawKernel(library, name)


def _pack(argument):
    """The kind of an argument, and the bytes that CuPy would hand to the kernel."""
    if argument is None:
        return "p", bytes(8)
    if isinstance(argument, ndarray):
        if not argument.flags.c_contiguous:
            raise KernelError("A kernel ignores strides, so its arrays must be contiguous")
        return "p", np.uint64(argument.data.ptr).tobytes()
    if not isinstance(argument, int | float | np.number | np.bool_):
        raise TypeError(f"Unsupported type {type(argument)}")
    scalar = np.asarray(argument)
    return "f" if scalar.dtype.kind == "f" else "i", scalar.tobytes()


def _one_dimension(shape, name, limit):
    if not isinstance(shape, tuple):
        raise TypeError(f"The {name} must be a tuple")
    size, *rest = map(operator.index, shape)
    if not 1 <= size <= limit or any(length != 1 for length in rest):
        raise KernelError(f"The {name} must be one-dimensional, of 1 to {limit}, not {shape}")
    return size


class RawKernel:
    def __init__(self, library, name):
        self.name = name
        self.max_dynamic_shared_size_bytes = DEFAULT_SHARED_BYTES
        self.max_threads_per_block = ctypes.c_int.in_dll(library, f"max_threads_{name}").value
        self._launch = library[f"launch_{name}"]
        self._launch.restype = ctypes.c_char_p
        self._launches = 0
        describe = library[f"parameters_{name}"]
        describe.restype = ctypes.c_char_p
        described = describe().decode().split()
        self._parameters = [(parameter[0], int(parameter[1:])) for parameter in described]

    def __call__(self, grid, block, args, *, shared_mem=0):
        blocks = _one_dimension(grid, "grid", 2**31 - 1)
        threads = _one_dimension(block, "block", self.max_threads_per_block)
        if not 0 <= shared_mem <= self.max_dynamic_shared_size_bytes <= MAX_SHARED_BYTES:
            raise KernelError(
                f"{self.name} wants {shared_mem} bytes of shared memory; "
                f"max_dynamic_shared_size_bytes is {self.max_dynamic_shared_size_bytes} "
                f"and the device has {MAX_SHARED_BYTES}"
            )
        values = self._checked(args)
        pointers = (ctypes.c_char_p * len(values))(*values)
        extents = [(a.data.ptr, a.nbytes) if isinstance(a, ndarray) else (0, 0) for a in args]
        memory = np.array(extents, np.uint64).tobytes(), len(args)
        backwards = self._launches % 2
        fault = self._launch(blocks, threads, int(shared_mem), backwards, pointers, *memory)
        self._launches += 1
        if fault:
            raise KernelError(f"{self.name}: {fault.decode()}")

    def _checked(self, args):
        if len(args) != len(self._parameters):
            raise KernelError(
                f"{self.name} takes {len(self._parameters)} arguments, not {len(args)}"
            )
        packed = [_pack(argument) for argument in args]
        for position, (kind, value) in enumerate(packed):
            wanted_kind, wanted_size = self._parameters[position]
            if (kind, len(value)) != (wanted_kind, wanted_size):
                raise KernelError(
                    f"Argument {position} of {self.name} is a {len(value)}-byte {MODELS[kind]}, "
                    f"but the parameter is a {wanted_size}-byte {MODELS[wanted_kind]}"
                )
        return [value for _, value in packed]
