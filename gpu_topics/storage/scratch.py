"""Arrays that live in nameless files, so that the system can page them out."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpu_topics.errors import InputError

FIRST_FILE_BYTES, USUAL_FILE_BYTES = 2**20, 2**28
ALIGNMENT = 64


class Scratch:
    """Arrays share a few large files, and a file goes when its last array does."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or Path(tempfile.gettempdir())
        self._free: NDArray[np.uint8] = np.empty(0, np.uint8)
        self._file_bytes = FIRST_FILE_BYTES

    def empty(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        size = length * np.dtype(dtype).itemsize
        if size > len(self._free):
            self._free = self._new_file(max(size, self._file_bytes))
            self._file_bytes = min(2 * self._file_bytes, USUAL_FILE_BYTES)
        array, self._free = self._free[:size], self._free[size + -size % ALIGNMENT :]
        return array.view(dtype)

    def _new_file(self, size: int) -> NDArray[np.uint8]:
        try:
            with tempfile.TemporaryFile(dir=self.folder) as file:
                # Space is claimed now, since a full disk under a mapping kills the process.
                getattr(os, "posix_fallocate", lambda *_: None)(file.fileno(), 0, size)
                file.truncate(size)
                return np.frombuffer(mmap.mmap(file.fileno(), size), np.uint8)
        except OSError as error:
            raise InputError(
                f"What does not fit in memory cannot be kept in {self.folder}: {error.strerror}. "
                "Free some space there, or write the model to another disk."
            ) from error
