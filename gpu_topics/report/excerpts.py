"""Example documents, each cut to the passage that says most about its topic."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from gpu_topics.analysis.examples import example_records
from gpu_topics.model import Model
from gpu_topics.report.words import shortened

_MOST_FOR_A_TOPIC = 4
_MOST_IN_ALL = 3000  # but every topic has one
_LONGEST, _SHORTEST = 360, 120
_SCANNED = 20_000_000  # characters, in all the examples together
_LONGEST_DETAIL = 80
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？।]")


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


def passage(text: str, words: Sequence[str], length: int) -> str:
    """Up to `length` characters with as many different `words` as may be; … marks a cut."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    start = _sentence_start(text, _richest_place(text, words, 2 * length // 3), length // 3)
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", end - length // 6, end + 1), 0) or end
    return "… " * (start > 0) + text[start:end] + " …" * (end < len(text))


def _richest_place(text: str, words: Sequence[str], span: int) -> int:
    text = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    hits = sorted((place, word) for word in words if word for place in _places(text, word.lower()))
    places, found = [place for place, _ in hits], [word for _, word in hits]
    variety = [len(set(found[i : bisect_right(places, at + span)])) for i, at in enumerate(places)]
    return places[variety.index(max(variety))] if places else 0


def _places(text: str, word: str) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        end = place + len(word)
        # Cased letters next to it make it part of a longer word; unspaced scripts have no case.
        if not (text[place - 1 : place] + text[end : end + 1]).islower():
            yield place


def _sentence_start(text: str, place: int, reach: int) -> int:
    if place <= reach:
        return 0
    ends = [match.end() for match in _SENTENCE_END.finditer(text, place - reach, place)]
    return ends[-1] if ends else text.find(" ", place - reach, place) + 1 or place
