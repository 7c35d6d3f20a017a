"""One held-out scorer for any tool's topics. It shares no code with the library's inference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_topics.corpus.documents import Documents
from gpu_topics.evaluation.perplexity import held_out_count, shuffled_distinct


@dataclass(frozen=True)
class Split:
    """Three sets of non-empty documents, whose vocabulary is the words of `train`."""

    train: Documents
    validation: Documents
    test: Documents


def rows(documents: Documents) -> list[NDArray[np.int32]]:
    return np.split(documents.words, documents.offsets[1:-1])


def from_rows(words: Sequence[NDArray[np.int32]], vocabulary_size: int) -> Documents:
    offsets = np.cumsum([0, *map(len, words)], dtype=np.int64)
    return Documents(np.concatenate(words).astype(np.int32), offsets, vocabulary_size)


def split(documents: Documents, held_out: float = 0.1, seed: int = 0) -> Split:
    """Drop repeated documents, then give validation and test the share `held_out` each."""
    every_row = rows(documents)
    shuffled = [every_row[row] for row in shuffled_distinct(documents, seed)[0]]
    size = held_out_count(len(shuffled), held_out)
    parts = shuffled[2 * size :], shuffled[:size], shuffled[size : 2 * size]
    known = np.zeros(documents.vocabulary_size, dtype=bool)
    known[np.concatenate(parts[0])] = True
    new_id = np.cumsum(known, dtype=np.int32) - 1

    def renumbered(part: list[NDArray[np.int32]]) -> Documents:
        kept = [new_id[row[known[row]]] for row in part]
        return from_rows([row for row in kept if len(row)], int(known.sum()))

    return Split(*map(renumbered, parts))


def capped(documents: Documents, tokens: int) -> Documents:
    """The fewest first documents that have this many tokens, or all of them."""
    return documents.between(0, min(len(documents), int(documents.offsets.searchsorted(tokens))))


def perplexity(
    topic_word: ArrayLike, alpha: ArrayLike, documents: Documents, seed: int = 0
) -> float:
    """Perplexity of each document's second half, given theta's posterior mean from the first.

    The first half is floor(n / 2) words. `alpha` is one number for each topic, or one for all.
    """
    # Imported late, so that Numba does not count in a peer's peak memory.
    from benchmarks.fold_in import log_probability

    table = np.asarray(topic_word)
    totals = table.sum(axis=1, dtype=np.float64)
    if table.shape[1] != documents.vocabulary_size or not np.allclose(totals, 1, 1e-3):
        raise ValueError("Each topic must be a distribution over the documents' vocabulary.")
    used, words = np.unique(documents.words, return_inverse=True)
    word_topic = np.ascontiguousarray(table.take(used, axis=1).T, np.float32)
    word_topic /= totals.astype(np.float32)
    prior = np.full(len(table), alpha, dtype=np.float64)
    total = log_probability(word_topic, prior, words, documents.offsets, seed)
    return float(np.exp(-total / (documents.lengths - documents.lengths // 2).sum()))
