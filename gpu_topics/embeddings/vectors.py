"""A vector for each row of a corpus, and the checks on those that users bring."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.messages import counted

NONE = "none"  # in place of embeddings: go by the words alone
MAX_DIMENSION = 16_384
_CELLS = 1 << 22
_DATA_FILES = (".npy", ".npz", ".csv", ".tsv", ".parquet", ".pt", ".pkl", ".json", ".txt")


@dataclass(frozen=True)
class Maker:
    """The sentence model that made some vectors. It is only ever shown and compared."""

    name: str
    signature: tuple[float, ...]  # of its vector for a fixed sentence

    @classmethod
    def restore(cls, stored: Mapping[str, Any] | None) -> "Maker | None":
        if stored is None:
            return None
        return cls(str(stored["name"]), tuple(map(float, stored["signature"])))

    def is_like(self, other: "Maker") -> bool:
        """A model may go by a name and a folder, and its last digits vary with the device."""
        one, two = self.signature, other.signature
        return len(one) == len(two) and np.allclose(one, two, atol=0.005)


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Vectors of unit length; zeros for a row with no text. No columns stand for `NONE`."""

    vectors: NDArray[np.float16]
    maker: Maker | None = None
    recipe: str | None = None  # a hash of the model and the texts, by which to find them again

    @property
    def dimension(self) -> int:
        return self.vectors.shape[1]

    @property
    def present(self) -> NDArray[np.bool_]:
        return np.asarray(self.vectors.view(np.uint16).any(axis=1))

    def taken(self, rows: NDArray[np.int64]) -> "Embeddings":
        if len(rows) == len(self.vectors):
            return self
        return replace(self, vectors=self.vectors[rows], recipe=None)

    @staticmethod
    def joined(old: "Embeddings | None", new: "Embeddings | None") -> "Embeddings | None":
        """Those of a training corpus with new rows after it."""
        if old is None or not old.dimension:
            return None
        new = required(new, old.dimension, old.maker)
        more = new.vectors if new.dimension else np.zeros((len(new.vectors), old.dimension))
        return Embeddings(np.concatenate([old.vectors, more], dtype=np.float16), old.maker)


def required(new: Embeddings | None, dimension: int, maker: Maker | None) -> Embeddings:
    """New documents' embeddings, if they are `NONE` or like those of the training documents."""
    if new is None:
        source = f"the model that made those, {maker.name}" if maker else "a .npy file of vectors"
        raise InputError(
            "The model was fitted with embeddings, so new documents need them too. Give "
            f'--embeddings (embeddings= in Python) with {source}, or with "{NONE}" to go by the '
            "words alone."
        )
    same = f"Use {maker.name}, which made those." if maker else "Make both with the same model."
    if new.dimension not in (0, dimension):
        raise InputError(
            f"These embeddings have {new.dimension:,} dimensions, but those of the training "
            f"documents have {dimension:,}. {same}"
        )
    if maker and new.maker and not maker.is_like(new.maker):
        raise InputError(
            f"{new.maker.name} is not the model that embedded the training documents. {same}"
        )
    return new


def status_with_shares(status: Sequence[str], shares: NDArray[np.float64]) -> list[str]:
    """Rows' status, which says so where a row has no word to go by and yet has shares."""
    return [
        name
        if name == "ok" or missing
        else f"{'no words' if name == 'empty' else name}; shares from the embedding"
        for name, missing in zip(status, np.isnan(shares[:, 0]).tolist(), strict=True)
    ]


def is_none(given: Any) -> bool:
    return given is False or (isinstance(given, str) and given.lower() == NONE)


def names_a_model(given: Any) -> bool:
    """Whether it is a model, its name or its folder. A mistyped path is never looked up online."""
    if not isinstance(given, str | os.PathLike):
        return hasattr(given, "encode") and hasattr(given, "tokenizer")
    path, text = Path(given).expanduser(), os.fspath(given)
    if os.path.exists(path) and text:
        return path.is_dir()
    is_path = not isinstance(given, str) or not text[:1].isalnum() or text.count("/") > 1
    if is_path or "\\" in text or path.suffix.lower() in _DATA_FILES:
        raise InputError(f"There is no file or folder {text!r} to take embeddings from.")
    return True


def as_table(given: Any) -> NDArray[Any]:
    """An array, or a mapped .npy file, that has a row of numbers for each document."""
    is_file = isinstance(given, str | os.PathLike)
    table: Any = _mapped(Path(given).expanduser()) if is_file else given
    if hasattr(table, "detach"):  # a torch tensor, which may be on a GPU
        table = table.detach().float().cpu()
    try:
        if getattr(table, "ndim", 0) == 1 and table.dtype == object:  # a column of vectors
            table = list(table)
        table = np.asarray(table.get() if hasattr(table, "__cuda_array_interface__") else table)
    except (ValueError, TypeError) as error:
        raise InputError("The embeddings differ in length. Give an array of numbers.") from error
    if table.dtype.kind not in "fiub" or table.ndim not in (1, 2):
        raise InputError(
            "Embeddings must be a dense table of numbers with a row for each document, a .npy "
            f"file, or a model's name or folder. These have shape {table.shape} and type "
            f"{table.dtype}."
        )
    table = np.atleast_2d(table)
    if not 2 <= table.shape[1] <= MAX_DIMENSION:
        raise InputError(
            f"An embedding must have from 2 to {MAX_DIMENSION:,} numbers, not {table.shape[1]:,}."
        )
    return table


def unit_vectors(table: NDArray[Any], wanted: NDArray[np.bool_]) -> NDArray[np.float16]:
    """The `wanted` rows at unit length. The others may hold anything, and become zeros."""
    if len(table) != len(wanted):
        turned = " The table may need transposing." * (table.shape[1] == len(wanted))
        raise InputError(
            f"The embeddings have {counted(len(table), 'row')}, but the input has {len(wanted):,}. "
            f"Give a vector for every input row, empty ones included, in the same order.{turned}"
        )
    vectors, largest = np.zeros(table.shape, np.float16), np.ones(len(table))
    for span in row_blocks(*table.shape):
        block = table[span].astype(np.result_type(table.dtype, np.float32), order="C")
        largest[span] = np.abs(block).max(axis=1)
        good = wanted[span] & np.isfinite(largest[span]) & (largest[span] > 0)
        block = block[good] / largest[span][good, None].astype(block.dtype)  # lest squares overflow
        vectors[span][good] = block / np.linalg.norm(block, axis=1, keepdims=True)
    for bad, problem in (~np.isfinite(largest), "NaN or infinite"), (largest == 0, "all zeros"):
        if len(rows := np.flatnonzero(bad & wanted)):
            others = f", like {counted(len(rows) - 1, 'other')}" * (len(rows) > 1)
            raise InputError(
                f"The embedding of row {rows[0]} (counted from 0) is {problem}{others}. "
                "Embed that text again, or leave out its row."
            )
    return vectors


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _CELLS // max(width, 1))
    return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


def _mapped(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} is not a whole .npy file of numbers. Save the embeddings with numpy.save."
        ) from error
