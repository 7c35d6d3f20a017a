"""The documents' original text, compressed in small blocks so that any row is quick to fetch."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.storage.scratch import Spool

_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class Originals:
    """`row_offsets` and `block_offsets` index the joined UTF-8 text, `frame_offsets` `frames`."""

    frames: NDArray[np.uint8]
    frame_offsets: NDArray[np.int64]
    block_offsets: NDArray[np.int64]
    row_offsets: NDArray[np.int64]

    def texts(self, first_row: int, last_row: int) -> list[str]:
        offsets = self.row_offsets[first_row : last_row + 1]
        start, end = offsets[0], offsets[-1]
        if start == end:
            return [""] * (len(offsets) - 1)
        first, last = np.searchsorted(self.block_offsets, [start, end - 1], side="right") - 1
        utf8 = b"".join(map(self._block, range(first, last + 1)))
        places = (offsets - self.block_offsets[first]).tolist()
        return [utf8[start:end].decode() for start, end in pairwise(places)]

    def _block(self, block: int) -> bytes:
        frame = self.frames[self.frame_offsets[block] : self.frame_offsets[block + 1]]
        size = int(self.block_offsets[block + 1] - self.block_offsets[block])
        if size > _BLOCK_BYTES:
            raise ValueError("oversized block")
        return pa.decompress(frame, size, "zstd", asbytes=True)


def compress(texts: pa.Array) -> list[tuple[int, bytes]]:
    """The size and the Zstandard frame of each block of these texts."""
    utf8 = arrow.string_buffers(texts)[1]
    blocks = (utf8[start : start + _BLOCK_BYTES] for start in range(0, len(utf8), _BLOCK_BYTES))
    return [(len(block), pa.compress(block, "zstd", asbytes=True)) for block in blocks]


class OriginalsBuilder:
    def __init__(self, folder: Path | None = None) -> None:
        self.digest = hashlib.sha256()
        self._frames = Spool(np.uint8, folder)
        self._frame_sizes: list[int] = []
        self._block_sizes: list[int] = []
        self._row_sizes = Spool(np.int64)

    def add(self, texts: pa.Array, blocks: list[tuple[int, bytes]]) -> None:
        offsets, utf8 = arrow.string_buffers(texts)
        self.digest.update(utf8.data)
        self._row_sizes.append(np.diff(offsets))
        for size, frame in blocks:
            self._frames.append(np.frombuffer(frame, np.uint8))
            self._frame_sizes.append(len(frame))
            self._block_sizes.append(size)

    def finish(self) -> Originals:
        return Originals(
            self._frames.finish(),
            arrow.offsets_from(self._frame_sizes),
            arrow.offsets_from(self._block_sizes),
            arrow.offsets_from(self._row_sizes.finish()),
        )
