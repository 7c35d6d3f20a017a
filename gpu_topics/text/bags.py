"""Bags of words: count matrices, checked and dealt out as tokens."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gpu_topics.backend.keys import random_bits
from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text.batches import grouped
from gpu_topics.text.in_memory import TOKEN_CHARACTERS
from gpu_topics.text.tokenizer import TokenBatch

MAX_DOCUMENT_TOKENS = 100_000_000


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
    for rows in grouped(range(len(lengths)), lambda row: TOKEN_CHARACTERS * int(lengths[row])):
        part, part_lengths = matrix[rows[0] : rows[-1] + 1], lengths[rows[0] : rows[-1] + 1]
        counts = part.data.astype(np.int64)
        used, columns = np.unique(part.indices, return_inverse=True)
        copy = np.arange(counts.sum()) - np.repeat(arrow.offsets_from(counts)[:-1], counts)
        keys = random_bits(
            np.repeat(salts[part.indices], counts) + copy.astype(np.uint64), np.uint64(0)
        )
        # Without the document's own sum, a word would come early in every document or in none.
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(keys)])
        seeds = np.diff(sums[arrow.offsets_from(part_lengths)])
        keys = random_bits(keys ^ np.repeat(seeds, part_lengths), np.uint64(0))
        documents = np.repeat(np.arange(len(rows), dtype=np.uint64), part_lengths)
        order = np.argsort(documents << np.uint64(44) | keys >> np.uint64(20), kind="stable")
        tokens = np.repeat(columns.astype(np.int32), counts)[order]
        yield TokenBatch(
            arrow.string_array([words[w] for w in used]),
            tokens,
            np.zeros(len(tokens), bool),
            part_lengths,
        )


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
