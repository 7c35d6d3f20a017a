"""The words of each topic that the relevance slider and the search need."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SLIDER_STEPS = 10
SEARCHED_WORDS = 30_000
_NOTABLE_PART = 0.2


def rounded(values: Any) -> list[float | None]:
    """To four significant digits, which keeps the page small; None for NaN."""
    return [float(f"{v:.4g}") if v == v else None for v in np.asarray(values, float).tolist()]


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def topic_words(
    used: Sequence[NDArray[np.integer]],
    weights: Sequence[NDArray[np.float64]],
    shares: NDArray[np.float64],
    word_counts: NDArray[np.int64],
    vocabulary: Sequence[str],
    shown: int,
) -> Iterator[dict[str, Any]]:
    """For each topic, every word that is among its first `shown` at some step of the slider.

    `used` lists, likeliest first, the words that each topic was ever given; no other is shown.
    A word's `weight` is p(word | topic) and its `part` is p(topic | word). `also` has the other
    common words that belong mostly or notably to the topic.
    """
    overall = word_counts / word_counts.sum()
    common = np.zeros(len(vocabulary), np.bool_)
    common[np.argsort(-overall, kind="stable")[:SEARCHED_WORDS]] = True
    parts = [shares[topic] * weights[topic] / overall[words] for topic, words in enumerate(used)]
    largest_part = np.zeros(len(vocabulary))
    np.maximum.at(largest_part, np.concatenate(used), np.concatenate(parts))

    for words, weight, part in zip(used, weights, parts, strict=True):
        listed = _ever_relevant(weight, part, shown)
        found = common[words] & (part >= np.minimum(_NOTABLE_PART, largest_part[words]))
        yield {
            "words": [vocabulary[word] for word in words[listed].tolist()],
            "weights": rounded(weight[listed]),
            "parts": rounded(part[listed]),
            "also": [vocabulary[word] for word in words[found & ~listed].tolist()],
        }


def _ever_relevant(
    weight: NDArray[np.float64], part: NDArray[np.float64], shown: int
) -> NDArray[np.bool_]:
    """Relevance is s log(weight) + (1 - s) log(lift); within a topic, lift ranks as `part` does."""
    listed = np.arange(len(weight)) < shown
    if len(weight) > shown:
        # A later word is no likelier than the first ones, so it can only win by its part.
        rivals = np.flatnonzero(part >= part[:shown].min())
        steps = np.linspace(0, 1, SLIDER_STEPS + 1)[:-1, None]
        relevance = steps * np.log(weight[rivals]) + (1 - steps) * np.log(part[rivals])
        listed[rivals[np.argpartition(-relevance, shown - 1)[:, :shown]]] = True
    return listed
