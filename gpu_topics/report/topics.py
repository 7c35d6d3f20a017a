"""What a report shows of each topic: its words for the slider and the search, and its place."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.models.base import Model
from gpu_topics.text.stop_lists import NO_LANGUAGE, stop_list

SLIDER_STEPS = 10
SEARCHED_WORDS = 30_000
_NOTABLE_PART = 0.2
# Lists are shorter for many topics: up to this many topics, this many words and further terms.
_LIST_LENGTHS = ((1000, 20, 12), (4096, 10, 5))
_SHORTEST_LISTS = 5, 3
_SIMILAR = 4
# Chance alone gives a rare word to one topic, so the slider ranks only a topic's commoner words.
_RANKED_WORDS, _FEWEST_USES = 300, 5


def rounded(values: Any) -> list[float | None]:
    """To four significant digits, which keeps the page small; None for NaN.

    A value stays whole if the page, which shows tenths of a percent, would then round it wrongly.
    """
    exact = np.asarray(values, float)
    short = np.array([f"{value:.4g}" for value in exact.tolist()], float)
    short = np.where(np.abs(1000 * short % 1 - 0.5) < 1e-6, exact, short)
    return [value if value == value else None for value in short.tolist()]


def largest_topics(model: Model, count: int) -> list[int]:
    """In the order of their numbers, which after an edit is not that of their shares."""
    return sorted(np.argsort(-model.estimate.shares, kind="stable")[:count].tolist())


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
    common words that belong mostly or notably to the topic. The slider moves only the first
    `attested` words.
    """
    overall = word_counts / word_counts.sum()
    common = np.zeros(len(vocabulary), np.bool_)
    common[np.argsort(-overall, kind="stable")[:SEARCHED_WORDS]] = True
    parts = [shares[topic] * weights[topic] / overall[words] for topic, words in enumerate(used)]
    largest_part = np.zeros(len(vocabulary))
    np.maximum.at(largest_part, np.concatenate(used), np.concatenate(parts))

    for words, weight, part in zip(used, weights, parts, strict=True):
        ranked = np.count_nonzero((part * word_counts[words])[:_RANKED_WORDS] >= _FEWEST_USES)
        listed = np.arange(len(words)) < shown
        listed[:ranked] = _ever_relevant(weight[:ranked], part[:ranked], shown)
        found = common[words] & (part >= np.minimum(_NOTABLE_PART, largest_part[words]))
        yield {
            "words": [vocabulary[word] for word in words[listed].tolist()],
            "weights": rounded(weight[listed]),
            "parts": rounded(part[listed]),
            "attested": int(listed[:ranked].sum()),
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
    from gpu_topics.report import topic_map  # which loads SciPy

    lengths = (lengths for most, *lengths in _LIST_LENGTHS if model.k <= most)
    word_count, term_count = next(lengths, _SHORTEST_LISTS)
    estimate, record = model.estimate, model.record
    shares, size = estimate.shares, len(model.vocabulary)
    used, weights = estimate.top_words(size), estimate.top_probabilities(size)
    profiles = topic_map.word_profiles(used, weights, size)
    similar = topic_map.nearest_topics(profiles, _SIMILAR)
    records = model.topic_records(term_count)
    # A word's uses include those that went to dropped topics.
    of_all = estimate.word_counts.column_totals() / model.parts.word_counts.column_totals().sum()
    mapped = [topic for topic in largest_topics(model, topic_map.MOST_CIRCLES) if shares[topic]]
    circles = topic_map.circles(profiles[mapped], shares[mapped]).round(1).tolist()
    topics = [
        {
            "label": records[topic]["label"],
            "share": rounded([shares[topic]])[0],
            "measures": _measures(records[topic]),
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
            topic_words(used, weights, of_all, record.word_counts, model.vocabulary, word_count)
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
            "circles": [[topic, *circle] for topic, circle in zip(mapped, circles, strict=True)],
        },
        "trace": {
            "sweeps": sweeps.tolist(),
            "values": values.round(4).tolist(),
            "burnIn": model.settings.get("burn_in", 0),
        },
        # Not the user's own stop words, which may be names that were to be kept out.
        "stopWords": sorted(listed_stop_words(model)),
    }


def listed_stop_words(model: Model) -> frozenset[str]:
    """Those of the model's stop words that came from its language's list."""
    cleaning = model.cleaning
    return stop_list(cleaning.language or NO_LANGUAGE).intersection(cleaning.stop_words)


def word_forms(model: Model) -> list[list[str]]:
    """If the text was stemmed, each common word of the model followed by its other forms."""
    forms: dict[str, list[str]] = {}
    if model.cleaning.stem:
        corpus = model.corpus
        ids = corpus.vocabulary_ids()[:SEARCHED_WORDS].tolist()
        for form, word in zip(corpus.words, ids, strict=False):
            if word >= 0 and form != model.vocabulary[word]:
                forms.setdefault(model.vocabulary[word], []).append(form)
    return [[word, *others] for word, others in forms.items()]


def _measures(record: dict[str, Any]) -> list[str]:
    values = {name: record[name] for name in ("coherence", "stability") if record[name] is not None}
    return [f"{name} {value:z.2f}".replace("-", "−") for name, value in values.items()]
