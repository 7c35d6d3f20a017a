"""One held-out scorer for any tool's topics. It shares no code with the library's inference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_topics.documents import Documents
from gpu_topics.evaluation.held_out import held_out_count, shuffled_distinct

FOLD_IN_SWEEPS = 200
FOLD_IN_BURN_IN = 40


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


def perplexity(
    topic_word: ArrayLike, alpha: ArrayLike, documents: Documents, seed: int = 0
) -> float:
    """Perplexity of each document's second half, given theta's posterior mean from the first.

    The first half is floor(n / 2) words. `alpha` is one number for each topic, or one for all.
    """
    word_topic = np.ascontiguousarray(np.transpose(topic_word), dtype=np.float64)
    if len(word_topic) != documents.vocabulary_size or not np.allclose(word_topic.sum(0), 1, 1e-3):
        raise ValueError("Each topic must be a distribution over the documents' vocabulary.")
    word_topic = word_topic / word_topic.sum(axis=0)
    prior = np.full(word_topic.shape[1], alpha, dtype=np.float64)
    random = np.random.default_rng(seed)
    log_probability, scored = 0.0, 0
    for words in rows(documents):
        given, rest = np.split(words, [len(words) // 2])
        theta = _mean_theta(word_topic[given], prior, random)
        log_probability += np.log(word_topic[rest] @ theta).sum()
        scored += len(rest)
    return float(np.exp(-log_probability / scored))


@numba.njit(error_model="numpy")
def _mean_theta(
    token_topic: NDArray[np.float64], alpha: NDArray[np.float64], random: np.random.Generator
) -> NDArray[np.float64]:
    """Collapsed Gibbs sampling of one document, given each token's probability in each topic."""
    length, k = token_topic.shape
    assigned = np.zeros(length, np.int64)
    counts, cumulative, expected = np.zeros(k), np.zeros(k), np.zeros(k)
    for sweep in range(FOLD_IN_SWEEPS):
        for token in range(length):
            if sweep > 0:
                counts[assigned[token]] -= 1
            total = 0.0
            for topic in range(k):
                total += (counts[topic] + alpha[topic]) * token_topic[token, topic]
                cumulative[topic] = total
            if sweep >= FOLD_IN_BURN_IN:
                # Summing the probabilities has the same mean as counting draws, with less noise.
                scale = 1 / total
                for topic in range(k):
                    expected[topic] += (
                        (counts[topic] + alpha[topic]) * token_topic[token, topic] * scale
                    )
            assigned[token] = min(np.searchsorted(cumulative, random.random() * total), k - 1)
            counts[assigned[token]] += 1
    return (expected / (FOLD_IN_SWEEPS - FOLD_IN_BURN_IN) + alpha) / (length + alpha.sum())
