"""How well a model explains each row of text, and whether a batch of new text is out of line.

A word's fit is p / (p + q), where p is its probability under its row's topics and q its frequency
in the training text, or a typical word's if that is higher. A word that the model does not know has
a fit of 0. A row's fit is the mean over its words.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.sampling.inference import row_products
from gpu_topics.sampling.tables import padded

Floats = NDArray[np.float64]
POOR_SHARE = 0.05  # of ordinary rows fit poorly, by definition
# New text is out of line if this share of its rows fit poorly, or of its tokens are unexplained.
MANY_POOR, MANY_UNEXPLAINED = 0.3, 0.015
TIMES_EXPECTED = 8  # an unexplained word is in this many times the rows that the topics lead to
_CHANCE = 1e-3


@dataclass(frozen=True)
class Usual:
    """What to expect of unseen text that is like the training text."""

    mean: float
    poor: float  # the fit that POOR_SHARE of its rows are below
    common_words: list[str]  # removed by `max_share`, so they are no news

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> "Usual":
        usual = cls(**stored)
        "".join(usual.common_words).encode()
        if not (0 <= usual.mean <= 1 and 0 <= usual.poor <= 1 and type(usual.common_words) is list):
            raise InputError("its usual fit is impossible")
        return usual


@dataclass(frozen=True)
class Verdict:
    rows: int  # that have a fit
    mean: float
    usual_mean: float | None  # an older model file without its corpus has none
    poor_rows: int
    unexplained_share: float  # of the tokens
    unexplained_words: list[str]  # those in the most rows first
    is_worse: bool

    def notes(self) -> list[str]:
        if not self.is_worse:
            return []
        against = ""
        if self.usual_mean is not None:
            against = (
                f": its mean fit is {self.mean:.2f} against {self.usual_mean:.2f}, and the fit is "
                f"poor in {self.poor_rows:,} of {counted(self.rows, 'row')}, where "
                "about a tenth or fewer is usual"
            )
        words = ", ".join(printable(word, 40) for word in self.unexplained_words)
        return [
            f"This text fits the model much worse than the training text did{against}.",
            *[f"The words that the topics do not explain: {words}."] * bool(words),
            "To give a new subject a topic, use update with --new-topics (new_topics= in Python).",
        ]


def typical_frequency(word_counts: NDArray[np.int64]) -> float:
    """The geometric mean over tokens."""
    frequencies = word_counts / word_counts.sum()
    return float(np.exp(frequencies @ np.log(frequencies)))


def probabilities(
    documents: Documents, theta: Floats, weights: Array, scale: Array, backend: Backend
) -> Floats:
    """Of each token, under its row's topics, whose words are as `word_weights` gave them."""
    shares, words = padded(backend, theta) * scale, backend.to_device(documents.words)
    rows = backend.to_device(np.repeat(np.arange(len(documents)), documents.lengths))
    return backend.to_host(row_products(backend, shares, rows, weights, words))


def row_fits(
    documents: Documents, likely: Floats, frequent: Floats, unknown: NDArray[np.int64]
) -> Floats:
    """From each token's two probabilities and each row's unknown words; NaN for no words."""
    rows = np.repeat(np.arange(len(documents)), documents.lengths)
    sums = np.bincount(rows, likely / (likely + frequent), len(documents))
    with np.errstate(invalid="ignore"):
        return sums / (documents.lengths + unknown)


def beyond_chance(seen: Any, expected: Any, tries: int = 1) -> Any:
    """Whether Poisson counts are too high for chance, by Chernoff's bound."""
    surprise = seen * np.log(np.maximum(seen, expected) / expected) - seen + expected
    return (seen > expected) & (surprise > np.log(tries / _CHANCE))
