"""The part of a report that needs only the model file."""

from typing import Any

from gpu_topics.model import Model
from gpu_topics.report import topic_map
from gpu_topics.report.words import SLIDER_STEPS, topic_words

# Lists are shorter for many topics: up to this many topics, this many words and further terms.
_LIST_LENGTHS = ((1000, 20, 12), (4096, 10, 5))
_SHORTEST_LISTS = 5, 3
_SIMILAR = 4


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
        "namedBy": "Phrases" if model.kind == "phrase-groups" else None,
        "sliderSteps": SLIDER_STEPS,
        "map": {
            "size": topic_map.SIZE.tolist(),
            "circles": topic_map.circles(profiles, shares).round(1).tolist(),
        },
        "trace": {
            "sweeps": sweeps.tolist(),
            "values": values.round(4).tolist(),
            "burnIn": record.options.get("burn_in", 0),
        },
        "breakdowns": [],
    }
