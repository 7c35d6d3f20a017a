"""The tables that `export` and `apply` write, as batches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from gpu_topics.analysis.tables import document_batches
from gpu_topics.checks import whole_number
from gpu_topics.errors import InputError
from gpu_topics.model.new_text import TextInput, as_corpus

if TYPE_CHECKING:
    from gpu_topics.model import Model

TABLES = ("documents", "topics", "words")
_DEFAULT_WORDS = {"topics": 20, "words": 100}


def table_batches(
    model: Model,
    table: str,
    new: TextInput | None = None,
    n: int | None = None,
    with_text: bool = False,
    with_labels: bool = False,
) -> Iterator[pa.Table]:
    """One of `TABLES`. `n` is the number of words for each topic; the rest concern documents."""
    if table not in TABLES:
        raise InputError(f"There is no table called {table!r}. Choose from: {', '.join(TABLES)}.")
    if table == "documents":
        if n is not None:
            raise InputError("The documents table has no words to count. Leave out -n (n=).")
        corpus = None if new is None else as_corpus(new, model.cleaning, model.vocabulary)
        return document_batches(model, corpus, with_text, with_labels)
    if new is not None or with_text:
        raise InputError(f"The {table} table holds no documents. Ask for the documents table.")
    n = whole_number("n", _DEFAULT_WORDS[table] if n is None else n, 1, 2**31)
    if table == "topics":
        # The label goes beside the number.
        records = [{"topic": None, "label": None} | record for record in model.topic_records(n)]
        return iter([pa.Table.from_pylist(records)])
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
