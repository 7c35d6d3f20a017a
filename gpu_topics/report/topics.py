"""What a report shows of each topic: its words for the slider and search, and its examples."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.analysis.examples import example_records, passage
from gpu_topics.models.base import Model
from gpu_topics.report import topic_map

SLIDER_STEPS = 10
SEARCHED_WORDS = 30_000
_NOTABLE_PART = 0.2
# Lists are shorter for many topics: up to this many topics, this many words and further terms.
_LIST_LENGTHS = ((1000, 20, 12), (4096, 10, 5))
_SHORTEST_LISTS = 5, 3
_SIMILAR = 4
_MOST_FOR_A_TOPIC = 4
_MOST_IN_ALL = 3000  # but every topic has one
_LONGEST, _SHORTEST = 360, 120
_SCANNED = 20_000_000  # characters, in all the examples together
_LONGEST_DETAIL = 80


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


def topic_data(model: Model) -> dict[str, Any]:
    lengths = (lengths for most, *lengths in _LIST_LENGTHS if model.k <= most)
    word_count, term_count = next(lengths, _SHORTEST_LISTS)
    estimate, record = model.estimate, model.record
    shares, size = estimate.shares, len(model.vocabulary)
    used, weights = estimate.top_words(size), estimate.top_probabilities(size)
    profiles = topic_map.word_profiles(used, weights, size)
    similar = topic_map.nearest_topics(profiles, _SIMILAR)
    records = model.topic_records(term_count)
    topics = [
        {
            "label": records[topic]["label"],
            "share": float(f"{shares[topic]:.4g}"),
            "coherence": round(float(model.coherence[topic]), 3),
            "stability": rounded([model.stability[topic]])[0],
            **words,
            "terms": {
                name.replace("_", " ").capitalize(): terms
                for name, terms in records[topic].items()
                if name != "words" and isinstance(terms, list)
            },
            "similar": similar[topic],
            "examples": [],
        }
        for topic, words in enumerate(
            topic_words(used, weights, shares, record.word_counts, model.vocabulary, word_count)
        )
    ]
    sweeps, values = record.trace[:: len(record.trace) // 1000 + 1].T
    return {
        "topics": topics,
        "wordsShown": word_count,
        "namedBy": model.named_by and model.named_by.capitalize(),
        "sliderSteps": SLIDER_STEPS,
        "map": {
            "size": topic_map.SIZE.tolist(),
            "circles": topic_map.circles(profiles, shares).round(1).tolist(),
        },
        "trace": {
            "sweeps": sweeps.tolist(),
            "values": values.round(4).tolist(),
            "burnIn": model.settings.get("burn_in", 0),
        },
        "breakdowns": [],
    }


def excerpts(
    model: Model, top_words: Sequence[Sequence[str]], columns: Sequence[str]
) -> list[list[dict[str, Any]]]:
    """For each topic, its examples. Of the metadata they carry only `columns`."""
    topics = [topic for topic, words in enumerate(top_words) if words]
    count = min(max(_MOST_IN_ALL // len(topics), 1), _MOST_FOR_A_TOPIC)
    total = count * len(topics)
    length = max(min(_LONGEST, _LONGEST * _MOST_IN_ALL // total), _SHORTEST)
    rows = model.corpus.rows
    found: list[list[dict[str, Any]]] = [[] for _ in top_words]
    for topic, records in zip(topics, example_records(model, topics, count), strict=True):
        for record in records:
            cells = ((name, rows[name][record["row"]].as_py().strip()) for name in columns)
            details = [shortened(f"{n}: {cell}", _LONGEST_DETAIL) for n, cell in cells if cell]
            found[topic].append(
                {
                    "id": shortened(record["id"], _LONGEST_DETAIL),
                    "share": round(record["share"], 3),
                    "details": details,
                    "text": passage(record["text"][: _SCANNED // total], top_words[topic], length),
                }
            )
    return found
