"""Two models' topics, paired one to one by their top words."""

from typing import Any

import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.evaluation.stability import paired
from gpu_topics.models.base import Model


def compare_topics(model: Model, other: Model, n: int) -> pa.Table:
    """A row for each topic of `model`, then for those of `other` that were left over."""
    if not isinstance(other, Model):
        raise InputError(f"compare takes a model, as `load` gives, not a {type(other).__name__}.")
    ours, theirs = model.topic_records(n), other.topic_records(n)
    ids: dict[str, int] = {}
    sides = [
        [[ids.setdefault(word, len(ids)) for word in topic["words"]] for topic in side]
        for side in (ours, theirs)
    ]
    pairs = {
        left: (theirs[right], overlap)
        for left, right, overlap in zip(*paired(*sides), strict=True)
        if overlap
    }
    nobody: dict[str, Any] = {"topic": None, "label": "", "words": []}
    taken = {partner["topic"] for partner, _ in pairs.values()}
    rows: list[Any] = [(topic, *pairs.get(topic["topic"], (nobody, 0))) for topic in ours]
    rows += [(nobody, topic, 0) for topic in theirs if topic["topic"] not in taken]
    words = pa.list_(pa.string())
    columns = {"topic": pa.int64(), "other_topic": pa.int64(), "overlap": pa.float64()}
    columns |= dict.fromkeys(["shared_words", "words", "other_words"], words)
    columns |= dict.fromkeys(["label", "other_label"], pa.string())
    records = [
        {
            **{name: left[name] for name in nobody},
            **{f"other_{name}": right[name] for name in nobody},
            "overlap": float(overlap),
            "shared_words": [word for word in left["words"] if word in right["words"]],
        }
        for left, right, overlap in rows
    ]
    return pa.Table.from_pylist(records, pa.schema(columns))
