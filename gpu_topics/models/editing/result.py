"""What every edit gives, and the bookkeeping that they share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.messages import listed
from gpu_topics.models.base import Model
from gpu_topics.models.file import ModelRecord
from gpu_topics.models.grouping import DROPPED
from gpu_topics.models.history import Edit
from gpu_topics.sampling.topic_counts import STORED_TERMS

NAMING_WORDS = 3


@dataclass(frozen=True)
class Edited:
    model: Model
    numbers: list[list[int]]  # for each earlier topic, those that it became
    notes: list[str] = field(default_factory=list)


def named(model: Model, topics: Sequence[int]) -> str:
    """Such as "3 (tax, jobs, budget) and 7 (Economy)"."""
    words, labels = model.estimate.top_words(NAMING_WORDS), model.labels
    names = (labels[t] or ", ".join(model.vocabulary[w] for w in words[t]) for t in topics)
    return listed([f"{t} ({name or 'empty'})" for t, name in zip(topics, names, strict=True)])


def next_record(
    model: Model,
    sentence: str,
    numbers: NDArray[np.int64],
    moved: Sequence[float] = (),
    **changes: Any,
) -> ModelRecord:
    """The model's record with one more edit. Seeds follow topic `t` to `numbers[t]`."""
    record = model.record
    places = {old: new for old, new in enumerate(numbers.tolist()) if new != DROPPED}
    seeds = tuple(
        group if group.topic is None else replace(group, topic=places.get(group.topic))
        for group in record.seed_groups
    )
    edits = (*record.edits, Edit(sentence, model.k, model.estimate.documents, moved))
    parts, options = changes.get("estimate", record.estimate), record.options
    if isinstance(options.get("alpha"), list):  # which must have a value for each part
        options = options | {"alpha": parts.alpha.tolist()}
    return replace(record, seed_groups=seeds, edits=edits, options=options, **changes)


def pooled(lists: Sequence[list[str]], shares: Sequence[float]) -> list[str]:
    """Ranked lists as one. A term's frequency is taken to fall with its rank, as Zipf has it."""
    scores: Counter[str] = Counter()
    for terms, share in zip(lists, shares, strict=True):
        scores.update({term: share / (rank + 1) for rank, term in enumerate(terms)})
    return [term for term, score in scores.most_common(STORED_TERMS) if score > 0]
