"""The table of documents, in batches, so that no documents x k array is ever whole."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise, repeat
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.storage import arrow
from gpu_topics.text.batches import distinct_names

if TYPE_CHECKING:
    import pandas as pd

    from gpu_topics.corpus import Corpus
    from gpu_topics.model import Model

BATCH_CELLS = 1 << 20
BATCH_TOKENS = 1 << 21  # of text
_INFERRED = 4  # times the cells, because a GPU needs many documents at once

# The first row of a run of documents, and their topic shares.
ShareBlocks = Iterable[tuple[int, NDArray[np.float64]]]


def row_ranges(rows: int, width: int) -> Iterator[tuple[int, int]]:
    step = max(1, BATCH_CELLS // width)
    for first in range(0, max(rows, 1), step):
        yield first, min(first + step, rows)


def _by_tokens(
    ranges: Iterable[tuple[int, int]], offsets: NDArray[np.int64]
) -> Iterator[tuple[int, int]]:
    for first, last in ranges:
        cuts = np.flatnonzero(np.diff(offsets[first:last] // BATCH_TOKENS)) + first + 1
        yield from pairwise([first, *cuts.tolist(), last])


def training_shares(model: Model) -> ShareBlocks:
    for first, last in row_ranges(model.record.document_count, model.k):
        yield first, model.estimate.doc_topic(first, last)


def beside(names: Iterable[str], results: Collection[str]) -> list[str]:
    """The input's column names, changed where a result column has taken them."""
    return distinct_names(f"input_{name}" if name in results else name for name in names)


def topic_column(topic: int, label: str) -> str:
    return f"topic_{topic} {label}".rstrip()


def share_columns(shares: NDArray[np.float64]) -> list[pa.Array]:
    """A column for each topic, empty where the share is NaN."""
    return [pa.array(topic, from_pandas=True) for topic in np.ascontiguousarray(shares.T)]


def as_frame(batches: Iterable[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(batches).to_pandas()


def document_batches(
    model: Model, new: Corpus | None = None, with_text: bool = False, with_labels: bool = False
) -> Iterator[pa.Table]:
    """`id`, `status`, `tokens`, the metadata, then a column for each topic.

    Of the training documents, or else of `new` ones.
    """
    corpus = model.corpus if new is None else new
    vocabulary = None if new is None else model.word_ids
    status, tokens = corpus.status(vocabulary), corpus.lengths(vocabulary)
    results = ["text"] if with_text else []
    results += map(topic_column, range(model.k), model.labels if with_labels else repeat(""))
    _, *metadata = beside(corpus.rows.column_names, {"status", "tokens", *results})
    names = ["id", "status", "tokens", *metadata, *results]
    ranges = row_ranges(len(corpus), len(names) if new is None else len(names) // _INFERRED + 1)
    for first, last in _by_tokens(ranges, corpus.offsets) if with_text else ranges:
        if new is None:
            shares = model.estimate.doc_topic(first, last)
        else:
            shares = model.transform(new.between(first, last))
        ids, *others = corpus.rows[first:last].columns
        counts = arrow.number_array(tokens[first:last])
        columns = [ids, arrow.string_array(status[first:last]), counts, *others]
        if with_text:
            columns.append(arrow.string_array(corpus.texts(first, last)))
        yield pa.Table.from_arrays(columns + share_columns(shares), names=names)
