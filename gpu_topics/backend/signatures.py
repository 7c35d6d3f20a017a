"""Kernel sources, and their C signatures, against which both back ends check every launch."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the kernels inside the package; a checkout has them beside it.
KERNELS = _PACKAGE / "_kernels" if (_PACKAGE / "_kernels").is_dir() else _PACKAGE.parent / "kernels"

_C_TYPES = {
    "u8": np.uint8,
    "u16": np.uint16,
    "int": np.int32,
    "u32": np.uint32,
    "i64": np.int64,
    "u64": np.uint64,
    "float": np.float32,
    "double": np.float64,
}
_KERNEL = re.compile(r"__global__ void\s+(?:__launch_bounds__\(.*?\)\s+)?(\w+)\((.*?)\)", re.DOTALL)
_PARAMETER = re.compile(r"\s*(const )?(\w+)(\*)?(?: __restrict__)? (\w+)\s*")
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: np.dtype[Any]
    is_array: bool
    is_const: bool

    def check(self, value: Any, array_type: type[Any]) -> Any:
        if not self.is_array:
            return self.dtype.type(value)
        if not (
            isinstance(value, array_type) and value.dtype == self.dtype and value.flags.c_contiguous
        ):
            raise TypeError(f"{self.name} must be a contiguous {self.dtype} array on the device")
        return value


@dataclass(frozen=True)
class Signature:
    """A kernel in `kernels/<module>.cu`; its twin is in `backend/cpu/<module>.py`.

    `parameters` follow the kernel's leading `items`, and the twin's leading `first, last`.
    """

    module: str
    name: str
    parameters: tuple[Parameter, ...]

    def check(self, arguments: dict[str, Any], array_type: type[Any]) -> dict[str, Any]:
        """The arguments in order, with numbers converted to their C types."""
        if odd := arguments.keys() ^ {parameter.name for parameter in self.parameters}:
            raise TypeError(f"{self.name}: missing or unknown arguments {sorted(odd)}")
        return {p.name: p.check(arguments[p.name], array_type) for p in self.parameters}


def source_of(module: str, constants: dict[str, int]) -> str:
    """A .cu file with its headers pasted in, since CuPy's cache does not see included files."""
    pasted: set[str] = set()

    def paste(name: str) -> str:
        if name in pasted:
            return ""
        pasted.add(name)
        return _INCLUDE.sub(lambda found: paste(found[1]), (KERNELS / name).read_text("utf-8"))

    defines = "".join(f"#define {name} {value}\n" for name, value in constants.items())
    return defines + paste(f"{module}.cu")


@cache
def all_signatures() -> dict[str, Signature]:
    signatures = {}
    for path in sorted(KERNELS.glob("*.cu")):
        for name, declared in _KERNEL.findall(re.sub("//.*", "", path.read_text("utf-8"))):
            parameters = tuple(_parse(text) for text in declared.split(",")[1:])
            signatures[name] = Signature(path.stem, name, parameters)
    return signatures


def signature_of(kernel: str) -> Signature:
    return all_signatures()[kernel]


def _parse(declaration: str) -> Parameter:
    found = _PARAMETER.fullmatch(declaration)
    if found is None:
        raise SyntaxError(f"cannot read the kernel parameter {declaration.strip()!r}")
    const, c_type, pointer, name = found.groups()
    return Parameter(name, np.dtype(_C_TYPES[c_type]), bool(pointer), bool(const))
