"""Held-out perplexity: the split and the baseline, which are the same for every model."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.evaluation.row_fit import Verdict
from gpu_topics.storage import arrow


@dataclass(frozen=True)
class HeldOutScore:
    perplexity: float
    unigram_perplexity: float  # of the same words, from their training frequencies alone
    coverage: float  # the share of the held-out words, stop words aside, that the model knows
    documents: int
    scored_documents: int
    scored_words: int
    fit: Verdict | None = None  # how it compares with the training text
    notes: tuple[str, ...] = ()


def check_scorable(documents: Documents) -> None:
    if len(documents.words) == 0:
        raise InputError(
            "The held-out text has no word that the model knows, so there is nothing to score. "
            "Check that it is the right column and the language of the training text."
        )


def unigram_perplexity(word_counts: NDArray[np.int64], documents: Documents) -> float:
    """The perplexity of each document's second half, given only the training word counts."""
    scored = documents.words[~documents.in_beginning(documents.lengths // 2)]
    return float(np.exp(-np.log(word_counts / word_counts.sum())[scored].mean()))


def shuffled_distinct(
    documents: Documents, seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row of each distinct, non-empty document, in random order; and each row's place.

    Copies share a place in that order, and empty rows have the place -1.
    """
    words = np.ascontiguousarray(documents.words)
    buffers = [None, pa.py_buffer(documents.offsets * words.itemsize), pa.py_buffer(words)]
    as_bytes = pa.Array.from_buffers(pa.large_binary(), len(documents), buffers)
    _, codes = arrow.dictionary_encoded(as_bytes)
    _, firsts = np.unique(codes, return_index=True)
    rows = firsts[documents.lengths[firsts] > 0]
    rows = rows[np.random.default_rng(seed).permutation(len(rows))]
    places = np.full(len(firsts), -1)
    places[codes[rows]] = np.arange(len(rows))
    return rows, places[codes]


def held_out_count(distinct: int, share: float) -> int:
    return max(1, round(share * distinct))
