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
    return float(np.exp(-np.log(word_counts / word_counts.sum())[scored].mean()))
