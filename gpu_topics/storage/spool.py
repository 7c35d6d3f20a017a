"""An array that grows at its end, in memory or on disk."""

import mmap
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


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
