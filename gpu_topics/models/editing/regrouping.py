"""Merging and dropping topics. Neither samples anything, and any kind of model can do both."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.labels import LONGEST_LABEL, find_topic
from gpu_topics.models.base import Model
from gpu_topics.models.editing.result import Edited, named, next_record, pooled
from gpu_topics.models.grouping import DROPPED

ESTIMATED = (
    "Without all the documents at hand, the merged topic's coherence is the mean of its parts'."
)


def merge(model: Model, given: Any) -> Edited:
    topics = _chosen(model, given)
    if len(topics) < 2:
        raise InputError("A merge takes two or more different topics.")
    targets = np.arange(model.k)
    targets[topics] = topics[0]
    numbers = np.unique(targets, return_inverse=True)[1]
    sentence, notes, measured = f"Topics {named(model, topics)} were merged.", [], None
    if model.has_all_rows:
        counts = model.grouping.then(numbers).counts(model.parts)
        [measured] = npmi([counts.top_words(TOP_WORDS)[topics[0]]], model.corpus.documents())
    else:
        sentence, notes = f"{sentence} {ESTIMATED}", [ESTIMATED]
    merged = _regrouped(model, numbers, sentence)
    if measured is not None:
        merged.coherence[topics[0]] = measured
    return Edited(merged, [[number] for number in numbers.tolist()], notes)


def drop(model: Model, given: Any) -> Edited:
    topics = _chosen(model, given)
    if not topics:
        raise InputError("Name at least one topic to drop.")
    kept = ~np.isin(np.arange(model.k), topics)
    if not model.estimate.shares[kept].any():
        raise InputError("That would leave no topic that has any words. Keep at least one.")
    numbers = np.where(kept, np.cumsum(kept) - 1, DROPPED)
    subject = "Topic {} was" if len(topics) == 1 else "Topics {} were"
    sentence = f"{subject.format(named(model, topics))} dropped, and the other shares rescaled."
    became = [[] if number == DROPPED else [number] for number in numbers.tolist()]
    return Edited(_regrouped(model, numbers, sentence), became)


def _chosen(model: Model, given: Any) -> list[int]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    labels = model.labels
    return sorted({find_topic(topic, labels) for topic in (given if several else [given])})


def _regrouped(model: Model, numbers: NDArray[np.int64], sentence: str) -> Model:
    """With topic `t` in topic `numbers[t]`. What is known of topics is pooled by their shares."""
    members = [np.flatnonzero(numbers == topic) for topic in range(numbers.max() + 1)]
    shares, labels = model.estimate.shares + 1e-12, model.labels

    def means(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.array([values[own] @ (shares[own] / shares[own].sum()) for own in members])

    terms = {
        name: [pooled([lists[t] for t in own], shares[own].tolist()) for own in members]
        for name, lists in model.topic_terms.items()
    }
    names = (dict.fromkeys(labels[t] for t in own if labels[t]) for own in members)
    record = next_record(
        model,
        sentence,
        numbers,
        grouping=model.grouping.then(numbers),
        topic_terms=terms,
        labels=tuple(" + ".join(own)[:LONGEST_LABEL] for own in names),
        coherence=means(model.coherence).clip(-1, 1),
        stability=None if model.record.stability is None else means(model.stability).clip(0, 1),
    )
    return model.edited(record)
