"""Held-out perplexity: the parts that are the same for every kind of model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.documents import Documents
from gpu_topics.errors import InputError


@dataclass(frozen=True)
class HeldOutScore:
    perplexity: float
    unigram_perplexity: float  # of the same words, from their training frequencies alone
    coverage: float  # the share of the held-out words, stop words aside, that the model knows
    documents: int
    scored_documents: int
    scored_words: int


def check_scorable(documents: Documents) -> None:
    if len(documents.words) == 0:
        raise InputError(
            "The held-out text has no word that the model knows, so there is nothing to score. "
            "Check that it is the right column and the language of the training text."
        )


def unigram_perplexity(word_counts: NDArray[np.int64], documents: Documents) -> float:
    """The perplexity of each document's second half, given only the training word counts."""
    scored = documents.words[~documents.in_beginning(documents.lengths // 2)]
    repeats = np.bincount(scored, minlength=len(word_counts))
    seen = repeats > 0
    log_probability = repeats[seen] @ np.log(word_counts[seen] / word_counts.sum())
    return float(np.exp(-log_probability / len(scored)))


def shuffled(documents: Documents) -> Documents:
    """Bags of words in a random order that depends on each document's own words alone.

    Left as stored, a bag's two halves would hold different words.
    """
    owner = np.repeat(np.arange(len(documents)), documents.lengths)
    words = documents.words[np.lexsort((documents.words, owner))]
    position = np.arange(len(words)) - documents.offsets[owner]
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_scrambled(words))])
    signature = np.diff(running[documents.offsets])
    order = np.lexsort((_scrambled(signature[owner] + position.astype(np.uint64)), owner))
    return Documents(words[order], documents.offsets, documents.vocabulary_size)


def _scrambled(values: NDArray[np.integer]) -> NDArray[np.uint64]:
    """SplitMix64's output function."""
    bits = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)
