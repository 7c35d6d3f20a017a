"""Readers for what Python users hold in memory: strings, frames and token lists."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text.batches import cell_text, distinct_names, grouped, row_batches
from gpu_topics.text.columns import ID_NAMES, name_key
from gpu_topics.text.tokenizer import TokenBatch, given_tokens

_FRAME_ROWS = 2048
TOKEN_CHARACTERS = 8  # a token's weight when batches are sized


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
    for group in grouped(lists, lambda tokens: TOKEN_CHARACTERS * len(tokens)):
        tokens = [token for document in group for token in document]
        if wrong := [kind for kind in set(map(type, tokens)) if not issubclass(kind, str)]:
            raise InputError(f"Tokens must be strings, not {wrong[0].__name__}. Convert them.")
        yield given_tokens(tokens, list(map(len, group)))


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
