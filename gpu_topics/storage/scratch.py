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


class Spool:
    """With a `folder`, it grows in a nameless file there, which goes when the array does.

    A `precious` one moves to memory if the disk fills, where another raises.
    """

    def __init__(
        self, dtype: DTypeLike, folder: Path | None = None, precious: bool = False
    ) -> None:
        self._precious = precious
        self._dtype = np.dtype(dtype)
        self._memory = bytearray()  # grows in place, where joining arrays would double the peak
        self._file = None if folder is None else tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def append(self, values: NDArray[Any]) -> None:
        data = np.ascontiguousarray(values, self._dtype).reshape(-1).data
        if self._file is None:
            self._memory += data
            return
        size = self._file.tell()
        try:
            self._file.write(data)
            self._file.flush()
        except OSError:
            if not self._precious:
                raise
            with self._file.raw as written:
                written.seek(0)
                self._memory = bytearray(written.readall()[:size]) + data
            self._file = None

    def finish(self) -> NDArray[Any]:
        """All that was appended, as one writable array."""
        if self._file is not None:
            with self._file as file:
                if file.tell():
                    return np.frombuffer(mmap.mmap(file.fileno(), 0), self._dtype)
        return np.frombuffer(self._memory, self._dtype)

    def __del__(self) -> None:
        if (file := getattr(self, "_file", None)) is not None:
            file.raw.close()  # after an error there is nothing worth flushing
