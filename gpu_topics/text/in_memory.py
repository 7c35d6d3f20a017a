"""Readers for what Python users hold in memory: strings, frames, token lists, count matrices."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text.batches import cell_text, distinct_names, grouped, row_batches
from gpu_topics.text.columns import ID_NAMES, name_key
from gpu_topics.text.tokenizer import TokenBatch, given_tokens

MAX_DOCUMENT_TOKENS = 100_000_000
_FRAME_ROWS = 2048
_TOKEN_CHARACTERS = 8  # a token's weight when batches are sized


def string_batches(texts: Iterable[str | None]) -> Iterator[pa.Array]:
    _require_collection(texts, "a list of strings, one for each document")
    strings = (
        text if isinstance(text, str) else _missing(row, text) for row, text in enumerate(texts)
    )
    return map(arrow.string_array, grouped(strings, len))


def frame_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        has_id = any(name_key(str(name)) in ID_NAMES for name in frame.columns)
        if frame.index.names == [None] and not has_id:
            frame = frame.rename_axis("id")
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct_names(map(str, frame.columns))

    def rows() -> Iterator[tuple[str, ...]]:
        for start in range(0, len(frame), _FRAME_ROWS):
            part = frame.iloc[start : start + _FRAME_ROWS]
            yield from zip(*(_cells(column) for _, column in part.items()), strict=True)

    return row_batches(names, rows())


def token_batches(documents: Iterable[Iterable[str]]) -> Iterator[TokenBatch]:
    _require_collection(documents, "a list of token lists, one for each document")
    lists = (_token_list(row, tokens) for row, tokens in enumerate(documents))
    for group in grouped(lists, lambda tokens: _TOKEN_CHARACTERS * len(tokens)):
        tokens = [token for document in group for token in document]
        if wrong := [kind for kind in set(map(type, tokens)) if not issubclass(kind, str)]:
            raise InputError(f"Tokens must be strings, not {wrong[0].__name__}. Convert them.")
        yield given_tokens(tokens, list(map(len, group)))


def is_count_matrix(value: Any) -> bool:
    is_dense = isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "biuf"
    return is_dense or hasattr(value, "tocsr")


def count_batches(matrices: Iterable[Any], words: Sequence[str]) -> Iterator[TokenBatch]:
    """Each row's tokens, shuffled in a way that depends only on its own words and counts."""
    salts = np.frombuffer(
        b"".join(
            hashlib.blake2b(w.encode(errors="replace"), digest_size=8).digest() for w in words
        ),
        "<u8",
    )
    for matrix in matrices:
        yield from _shuffled(_checked_counts(matrix, len(words)), words, salts)


def _shuffled(matrix: Any, words: Sequence[str], salts: Any) -> Iterator[TokenBatch]:
    lengths = np.asarray(matrix.sum(axis=1, dtype=np.int64)).ravel()
    for rows in grouped(range(len(lengths)), lambda row: _TOKEN_CHARACTERS * int(lengths[row])):
        part, part_lengths = matrix[rows[0] : rows[-1] + 1], lengths[rows[0] : rows[-1] + 1]
        counts = part.data.astype(np.int64)
        used, columns = np.unique(part.indices, return_inverse=True)
        copy = np.arange(counts.sum()) - np.repeat(arrow.offsets_from(counts)[:-1], counts)
        keys = _mixed(np.repeat(salts[part.indices], counts) + copy.astype(np.uint64))
        # Without the document's own sum, a word would come early in every document or in none.
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(keys)])
        seeds = np.diff(sums[arrow.offsets_from(part_lengths)])
        keys = _mixed(keys ^ np.repeat(seeds, part_lengths))
        documents = np.repeat(np.arange(len(rows), dtype=np.uint64), part_lengths)
        order = np.argsort(documents << np.uint64(44) | keys >> np.uint64(20), kind="stable")
        tokens = np.repeat(columns.astype(np.int32), counts)[order]
        yield TokenBatch(
            arrow.string_array([words[w] for w in used]),
            tokens,
            np.zeros(len(tokens), bool),
            part_lengths,
        )


def _mixed(keys: Any) -> Any:
    """The SplitMix64 finaliser."""
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ keys >> np.uint64(31)


def matrix_words(vocabulary: Sequence[str] | Mapping[str, int]) -> list[str]:
    words = list(vocabulary)
    if not all(isinstance(word, str) for word in words) or len(set(words)) != len(words):
        raise InputError("The vocabulary must list a different string for each column.")
    if isinstance(vocabulary, Mapping):  # scikit-learn's vocabulary_ is not in column order
        if set(vocabulary.values()) != set(range(len(words))):
            raise InputError("A vocabulary given as a dict must map each word to its column.")
        words.sort(key=vocabulary.__getitem__)
    return list(map(str, words))


def _checked_counts(matrix: Any, columns: int) -> Any:
    from scipy import sparse

    try:
        matrix = sparse.csr_array(matrix)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected a documents x words matrix of counts ({error}).") from error
    if matrix.ndim != 2 or matrix.shape[1] != columns:
        raise InputError(
            f"The matrix has the shape {matrix.shape} and the vocabulary {columns:,} words. "
            "Give one row for each document and one column for each word."
        )
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    data = matrix.data
    if (data < 0).any() or (data.dtype.kind == "f" and (data != np.floor(data)).any()):
        raise InputError("Counts must be whole numbers of 0 or more. Give raw counts, not tf-idf.")
    if (matrix.sum(axis=1, dtype=np.float64) > MAX_DOCUMENT_TOKENS).any():
        raise InputError(f"A row counts more than {MAX_DOCUMENT_TOKENS:,} tokens. Split it.")
    return matrix


def _require_collection(documents: Any, wanted: str) -> None:
    is_table = isinstance(documents, Mapping) or hasattr(documents, "columns")
    if is_table or isinstance(documents, str | bytes | os.PathLike) or not np.iterable(documents):
        raise InputError(
            f"Expected {wanted}, not {type(documents).__name__}. "
            "Use Corpus.read for a file and Corpus.from_frame for a table."
        )


def _missing(row: int, value: Any) -> str:
    if value is None or type(value).__name__ == "NAType" or (np.isscalar(value) and value != value):
        return ""
    raise InputError(
        f"Document {row} is {type(value).__name__}, not a string. "
        "Convert it, or use Corpus.from_tokens for token lists."
    )


def _token_list(row: int, tokens: Any) -> list[str]:
    if isinstance(tokens, str) or not np.iterable(tokens):
        raise InputError(
            f"Document {row} is {type(tokens).__name__}, not a list of tokens. "
            "Use Corpus.from_texts for strings."
        )
    return list(tokens)


def _cells(column: Any) -> list[str]:
    values = column.to_numpy() if column.dtype.kind == "f" else column.tolist()
    gaps = column.isna().tolist()
    return ["" if gap else cell_text(value) for value, gap in zip(values, gaps, strict=True)]
