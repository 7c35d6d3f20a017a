"""Example documents, each cut to the passage that says most about its topic."""

from collections.abc import Sequence
from typing import Any

from gpu_topics.analysis.examples import example_records
from gpu_topics.analysis.passage import passage
from gpu_topics.model import Model
from gpu_topics.report.words import shortened

_MOST_FOR_A_TOPIC = 4
_MOST_IN_ALL = 3000  # but every topic has one
_LONGEST, _SHORTEST = 360, 120
_SCANNED = 20_000_000  # characters, in all the examples together
_LONGEST_DETAIL = 80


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
