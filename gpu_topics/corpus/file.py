"""A corpus file's arrays, each checked against the others when it is first used."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gpu_topics.corpus.aside import Aside
from gpu_topics.corpus.passages import Keys
from gpu_topics.embeddings.vectors import Maker, row_blocks
from gpu_topics.storage import Container, PathLike, read_container
from gpu_topics.text.cleaning import Cleaning, WordStatus
from gpu_topics.text.receipt import Receipt

KIND = "corpus"
VERSION = 2


def stored_keys(file: Container, name: str) -> Keys:
    keys = file.array(name, np.uint64, (None,))
    file.require((keys[1:] > keys[:-1]).all(), f"{name} is out of order")
    return keys


class StoredArrays(Mapping[str, Any]):
    def __init__(self, path: PathLike) -> None:
        self.file: Container = read_container(path, KIND, VERSION)
        self._status = self.file.path.stat()
        self._checked: dict[str, Any] = {}
        header = self.file.header
        with self.file.reading("its header"):
            Cleaning.from_dict(header["cleaning"])
            receipt = Receipt.from_dict(header["receipt"])
            self._rows, self._tokens = int(receipt.rows), int(receipt.tokens)
            kinds = {"fingerprint": str, "ordered": bool, "columns": list}
            valid = all(isinstance(header[name], kind) for name, kind in kinds.items())
            valid &= all(isinstance(name, str) for name in header["columns"])
            receipt.lines()
            if "embeddings" in self.file:
                Maker.restore(header["embeddings"]["maker"])
                valid &= isinstance(header["embeddings"]["recipe"], str | None)
        self.file.require(valid, "its header cannot be read")

    def are_in(self, path: Path) -> bool:
        """Whether that is the mapped file itself, which need not be replaced by its own copy."""
        return path.exists() and os.path.samestat(self._status, path.stat())

    def __iter__(self) -> Iterator[str]:
        return iter(self.file)

    def __len__(self) -> int:
        return len(list(self.file))

    def __contains__(self, name: Any) -> bool:
        return name in self.file

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __getitem__(self, name: str) -> Any:
        if name not in self._checked:
            self._checked[name] = self._load(name)
        return self._checked[name]

    def _load(self, name: str) -> Any:
        file = self.file
        match name:
            case "tokens":
                return self._below(name, np.int32, self._tokens, len(self["words"]))
            case "offsets":
                return file.offsets(name, self._rows, self._tokens)
            case "breaks":
                return file.array(name, bool, (self._tokens,))
            case "words":
                return file.strings(name)
            case "word_status":
                return self._below(name, np.uint8, len(self["words"]), len(WordStatus))
            case "word_counts":
                return self._below(name, np.int64, len(self["words"]), self._tokens + 1)
            case "word_heads":
                heads = self._below(name, np.int32, len(self["words"]), len(self["words"]))
                status = self["word_status"]
                sound = (heads[heads] == heads) & (status[heads] == status)
                file.require(sound.all(), f"{name} does not match the words")
                return heads
            case "aside":
                return self._below(name, np.uint8, self._tokens, sum(Aside) + 1)
            case "originals":
                rows = self._below(name, np.int64, self._rows, self._rows)
                file.require((rows[rows] == rows).all(), f"{name} does not match the rows")
                return rows
            case "boilerplate":
                return stored_keys(file, name)
            case "excluded":
                return file.array(name, bool, (self._rows,))
            case "embeddings":
                vectors = file.array(name, np.float16, (self._rows, None))
                # Without its sign, a larger float16 is a larger whole number, and NaN the largest.
                sizes = (
                    vectors[rows].view(np.uint16) & 0x7FFF for rows in row_blocks(*vectors.shape)
                )
                small = all(
                    block.max(initial=0) <= np.float16(1).view(np.uint16) for block in sizes
                )
                file.require(small and vectors.shape[1] > 1, f"{name} is out of range")
                return vectors
            case "text_frames":
                return file.array(name, np.uint8, (None,))
            case "text_frame_offsets":
                return file.offsets(name, None, len(self["text_frames"]))
            case "text_block_offsets":
                return file.offsets(name, len(self["text_frame_offsets"]) - 1, None)
            case "text_row_offsets":
                return file.offsets(name, self._rows, self["text_block_offsets"][-1])
            case _:
                return file.strings(name, self._rows)

    def _below(self, name: str, dtype: Any, length: int, limit: int) -> Any:
        array = self.file.array(name, dtype, (length,))
        in_range = not length or (array.min() >= 0 and array.max() < limit)
        self.file.require(in_range, f"{name} is out of range")
        return array
