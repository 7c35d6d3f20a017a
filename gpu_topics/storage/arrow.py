"""Moves data between Python, NumPy and Arrow through buffers.

`pyarrow.array` and `to_numpy` import pandas, which takes longer than reading a small corpus.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

TEXT = pa.large_string()


def offsets_from(lengths: ArrayLike) -> NDArray[np.int64]:
    """Where each of a run of items starts, and where the last one ends."""
    lengths = np.asarray(lengths, dtype=None if np.size(lengths) else np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def string_array(strings: Sequence[str]) -> pa.Array:
    """Strings as Arrow text. Half of a surrogate pair, as in a cut-off emoji, becomes "?"."""
    encoded = [string.encode("utf-8", "replace") for string in strings]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return strings_from_buffers(offsets_from(lengths), b"".join(encoded))


def strings_from_buffers(offsets: NDArray[np.int64], utf8: Any) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(utf8)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def string_buffers(strings: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Offsets from zero and UTF-8 bytes of a `TEXT` array."""
    if not len(strings):
        return np.zeros(1, np.int64), np.zeros(0, np.uint8)
    _, offset_buffer, utf8 = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(strings) + 1, strings.offset * 8)
    return offsets - offsets[0], np.frombuffer(utf8 or b"", np.uint8)[offsets[0] : offsets[-1]]


def dictionary_encoded(strings: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct strings in order of first use, and which of them each string is."""
    encoded = strings.dictionary_encode()
    return encoded.dictionary, numbers_of(encoded.indices, np.int32)


def number_array(numbers: NDArray[Any]) -> pa.Array:
    flat = np.ascontiguousarray(numbers).reshape(-1)
    kind = pa.from_numpy_dtype(flat.dtype)
    return pa.Array.from_buffers(kind, len(flat), [None, pa.py_buffer(flat)])


def numbers_of(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """A view of an array that has no nulls."""
    skipped = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), skipped)
