"""The tables that `export` and `apply` write, in batches, so no documents x k array is whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise, repeat
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import NewText, TextInput
from gpu_topics.embeddings.vectors import status_with_shares
from gpu_topics.errors import InputError, whole_number
from gpu_topics.messages import counted
from gpu_topics.models.base import BATCH_CELLS, Model, row_ranges
from gpu_topics.models.text_fit import TextFit
from gpu_topics.storage import arrow
from gpu_topics.text.batches import distinct_names

if TYPE_CHECKING:
    import pandas as pd


BATCH_TOKENS = 1 << 21  # of text
_INFERRED = 4  # times the cells at most, because a GPU needs many documents at once

TABLES = ("documents", "topics", "words")
DROPPED = "in a dropped topic"


def _by_tokens(
    ranges: Iterable[tuple[int, int]], offsets: NDArray[np.int64]
) -> Iterator[tuple[int, int]]:
    for first, last in ranges:
        cuts = np.flatnonzero(np.diff(offsets[first:last] // BATCH_TOKENS)) + first + 1
        yield from pairwise([first, *cuts.tolist(), last])


def beside(names: Iterable[str], results: Collection[str]) -> list[str]:
    """The input's column names, changed where a result column has taken them."""
    return distinct_names(f"input_{name}" if name in results else name for name in names)


def topic_column(topic: int, label: str) -> str:
    return f"topic_{topic} {label}".rstrip()


def share_columns(shares: NDArray[np.float64]) -> list[pa.Array]:
    """A column for each topic, empty where the share is NaN."""
    columns = np.ascontiguousarray(shares.T)
    present = np.packbits(~np.isnan(columns), axis=1, bitorder="little")
    return [
        pa.Array.from_buffers(pa.float64(), len(shares), [pa.py_buffer(bits), pa.py_buffer(values)])
        for bits, values in zip(present, columns, strict=True)
    ]


def as_frame(batches: Iterable[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(batches).to_pandas()


def _status(of_words: list[str], shares: NDArray[np.float64]) -> list[str]:
    pairs = zip(status_with_shares(of_words, shares), np.isnan(shares[:, 0]).tolist(), strict=True)
    return [DROPPED if lacking and status == "ok" else status for status, lacking in pairs]


def document_batches(
    model: Model,
    new: Corpus | None = None,
    with_text: bool = False,
    with_labels: bool = False,
    notes: list[str] | None = None,
    text: NewText | None = None,
) -> Iterator[pa.Table]:
    """`id`, `status`, `tokens`, the metadata, then a column for each topic.

    Of the training documents, or else of `new` ones, which have their `fit` after `tokens`. What
    their user should know of those is added to `notes` after the last batch. `text` is
    `model.new_text(new)`, if the caller has it.
    """
    corpus = model.corpus if new is None else new
    text = None if new is None else text or model.new_text(new)
    view, vocabulary = (corpus.for_shares(), None) if text is None else (text.corpus, text.word_ids)
    status, tokens = (corpus if text is None else view).status(vocabulary), view.lengths(vocabulary)
    results = ["text"] if with_text else []
    results += map(topic_column, range(model.k), model.labels if with_labels else repeat(""))
    fit = None if text is None else TextFit(model, text)
    own = ["status", "tokens", "fit"] if fit else ["status", "tokens"]
    _, *metadata = beside(corpus.rows.column_names, {*own, *results})
    names, lacking = ["id", *own, *metadata, *results], Counter[str]()
    larger = 1 if new is None else np.clip(model.backend.chunk_cells // BATCH_CELLS, 1, _INFERRED)
    ranges = row_ranges(len(corpus), -(-len(names) // int(larger)))
    for first, last in _by_tokens(ranges, corpus.offsets) if with_text else ranges:
        if fit is None:
            shares, fits = model.row_estimate.doc_topic(first, last), []
        else:
            of_parts = model.part_shares_of(fit.text.between(first, last))
            fits = share_columns(fit.add(first, last, of_parts).round(4)[:, None])
            shares = model.grouping.shares(of_parts)
        told = _status(status[first:last], shares)
        lacking.update(told[row] for row in np.flatnonzero(np.isnan(shares[:, 0])))
        ids, *others = corpus.rows[first:last].columns
        counts = arrow.number_array(tokens[first:last])
        columns = [ids, arrow.string_array(told), counts, *fits, *others]
        if with_text:
            columns.append(arrow.string_array(corpus.texts(first, last)))
        yield pa.Table.from_arrays(columns + share_columns(shares), names=names)
    if fit and notes is not None:
        notes += [f"No shares for {counted(rows, 'row')}: {why}." for why, rows in lacking.items()]
        notes += model.prior_notes(corpus) + fit.verdict().notes()


def table_batches(
    model: Model,
    table: str,
    *,
    new: TextInput | None = None,
    n: int | None = None,
    with_text: bool = False,
    with_labels: bool = False,
    notes: list[str] | None = None,
) -> Iterator[pa.Table]:
    """One of `TABLES`. `n` is the number of words for each topic; the rest concern documents."""
    if table not in TABLES:
        raise InputError(f"There is no table called {table!r}. Choose from: {', '.join(TABLES)}.")
    if table == "documents":
        if n is not None:
            raise InputError("The documents table has no words to count. Leave out -n (n=).")
        corpus = None if new is None else model.new_corpus(new)
        return document_batches(model, corpus, with_text, with_labels, notes)
    if new is not None or with_text:
        raise InputError(f"The {table} table holds no documents. Ask for the documents table.")
    n = whole_number("n", defaults.EXPORTED_WORDS[table] if n is None else n, 1, 2**31)
    if table == "topics":
        # The label goes beside the number.
        records = [{"topic": None, "label": None} | record for record in model.topic_records(n)]
        topics = pa.Table.from_pylist(records)
        stability = topics["stability"].cast(pa.float64())  # which may be all null
        return iter([topics.drop_columns("stability").append_column("stability", stability)])
    return _word_batches(model, n)


def _word_batches(model: Model, n: int) -> Iterator[pa.Table]:
    """A row for each of each topic's `n` likeliest words."""
    vocabulary = pa.array(model.vocabulary)
    for topic, (label, probabilities) in enumerate(
        zip(model.labels, model.topic_word, strict=True)
    ):
        words = np.argsort(-probabilities, kind="stable")[:n]
        yield pa.table(
            {
                "topic": np.full(len(words), topic),
                "label": pa.repeat(label, len(words)),
                "rank": np.arange(1, len(words) + 1),
                "word": vocabulary.take(words),
                "probability": probabilities[words],
                "corpus_count": model.record.word_counts[words],
            }
        )
