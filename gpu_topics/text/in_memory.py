"""Readers for what Python users hold in memory: strings, token lists, columns and tables."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import filterfalse, islice
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text.batches import batch_of, cell_text, distinct_names, grouped, row_batches
from gpu_topics.text.columns import ID_NAMES, name_key
from gpu_topics.text.tokenizer import TokenBatch, given_tokens

_FRAME_ROWS = 2048
_SAMPLE = 200
_WORDS_IN_A_TOKEN = 2.5  # on average; "new york" is a token, and a sentence is not
TOKEN_CHARACTERS = 8  # a token's weight when batches are sized


def is_table(given: Any) -> bool:
    # Asked of the class, because a polars LazyFrame works out its columns when they are read.
    return hasattr(type(given), "columns") or isinstance(given, pa.RecordBatchReader)


def as_frame(table: Any) -> Any:
    """A pandas DataFrame, which shares the memory of a polars or Arrow table."""
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        return table
    if not is_table(table) or not hasattr(table, "__arrow_c_stream__"):
        raise InputError(
            f"Expected a pandas or polars DataFrame or an Arrow table, not {type(table).__name__}."
            + (" Call its collect() first." if hasattr(table, "collect") else "")
        )
    # polars streams its text as string views, which pandas cannot take apart.
    table = table.to_arrow() if hasattr(table, "to_arrow") else table
    return pa.table(table).to_pandas(types_mapper=pd.ArrowDtype)


def as_column(documents: Any) -> Any:
    """An Arrow array or an array of one column as its plain values; anything else as it is."""
    if isinstance(documents, pa.Array | pa.ChunkedArray):
        return documents.to_pylist()
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,):
        return documents[:, 0]
    return documents


def sampled_lists(documents: Iterable[Any]) -> list[Any]:
    """The lists among the first documents that are not missing."""
    return list(filter(is_list, islice(filterfalse(_is_missing, documents), _SAMPLE)))


def holds_token_lists(documents: Iterable[Any]) -> bool:
    """Whether these are lists, and not of sentences or paragraphs."""
    lists = sampled_lists(documents)
    items = [item for tokens in lists if isinstance(tokens, Collection) for item in tokens]
    sizes = [len(item.split()) if isinstance(item, str) else 1 for item in items]
    return bool(lists) and sum(sizes) <= _WORDS_IN_A_TOKEN * len(sizes)


def string_batches(texts: Iterable[str | None]) -> Iterator[pa.Array]:
    _require_collection(texts, "a list of strings, one for each document")
    strings = (
        text if isinstance(text, str) else _missing(row, text)
        for row, text in enumerate(as_column(texts))
    )
    return map(arrow.string_array, grouped(strings, len))


def index_rows(documents: Any) -> list[pa.RecordBatch]:
    """The ids and metadata in the index of a pandas Series, unless that just counts the rows."""
    index = getattr(documents, "index", None)
    if index is None or not hasattr(index, "nlevels") or not len(index) or _counts_rows(index):
        return []
    levels = [cell_texts(index.get_level_values(level)) for level in range(index.nlevels)]
    names = [str(name or "") for name in index.names]
    if len(levels) == 1 and name_key(names[0]) in ("", *ID_NAMES):
        return [batch_of(["id"], levels)]
    ids = levels[0] if len(levels) == 1 and index.is_unique else list(map(str, range(len(index))))
    return [batch_of(distinct_names(["id", *names]), [ids, *levels])]


def frame_columns(table: Any) -> dict[str, Any]:
    """Each column as a pandas Series. An index other than 0, 1, ... is a column too."""
    frame = as_frame(table)
    if not _counts_rows(frame.index):
        has_id = any(name_key(str(name)) in ID_NAMES for name in frame.columns)
        if frame.index.names == [None] and not has_id:
            frame = frame.rename_axis("id")
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct_names(map(str, frame.columns))
    return {name: column for name, (_, column) in zip(names, frame.items(), strict=True)}


def frame_batches(columns: Mapping[str, Any]) -> Iterator[pa.RecordBatch]:
    def rows() -> Iterator[tuple[str, ...]]:
        for start in range(0, max(map(len, columns.values()), default=0), _FRAME_ROWS):
            parts = (column.iloc[start : start + _FRAME_ROWS] for column in columns.values())
            yield from zip(*map(cell_texts, parts), strict=True)

    return row_batches(list(columns), rows())


def token_batches(documents: Iterable[Iterable[str]]) -> Iterator[TokenBatch]:
    _require_collection(documents, "a list of token lists, one for each document")
    if isinstance(documents, pa.Array | pa.ChunkedArray):
        documents = as_column(documents)
    lists = (_token_list(row, tokens) for row, tokens in enumerate(documents))
    for group in grouped(lists, lambda tokens: TOKEN_CHARACTERS * len(tokens)):
        tokens = [token for document in group for token in document]
        if wrong := [kind for kind in set(map(type, tokens)) if not issubclass(kind, str)]:
            raise InputError(f"Tokens must be strings, not {wrong[0].__name__}. Convert them.")
        yield given_tokens(tokens, list(map(len, group)))


def _require_collection(documents: Any, wanted: str) -> None:
    if is_table(documents) or not is_list(documents):
        raise InputError(
            f"Expected {wanted}, not {type(documents).__name__}. "
            "Use Corpus.read for a file and Corpus.from_frame for a table."
        )


def _counts_rows(index: Any) -> bool:
    import pandas as pd

    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def is_list(value: Any) -> bool:
    return not isinstance(value, str | bytes | Mapping) and np.iterable(value)


def _is_missing(value: Any) -> bool:
    return (
        value is None or type(value).__name__ == "NAType" or (np.isscalar(value) and value != value)
    )


def _missing(row: int, value: Any) -> str:
    if _is_missing(value):
        return ""
    raise InputError(
        f"Document {row} is {type(value).__name__}, not a string. "
        "Convert it; or use Corpus.from_tokens for token lists, and a DataFrame for records."
    )


def _token_list(row: int, tokens: Any) -> list[str]:
    if _is_missing(tokens):
        return []
    if not is_list(tokens):
        raise InputError(
            f"Document {row} is {type(tokens).__name__}, not a list of tokens. "
            "Use Corpus.from_texts for strings."
        )
    return list(tokens)


def cell_texts(column: Any) -> list[str]:
    values = column.to_numpy() if column.dtype.kind == "f" else column.tolist()
    gaps = column.isna().tolist()
    return ["" if gap else cell_text(value) for value, gap in zip(values, gaps, strict=True)]
