"""Each topic's mean share in groups of documents, with intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from gpu_topics.analysis.tables import (
    as_frame,
    beside,
    share_columns,
    topic_column,
)
from gpu_topics.corpus.metadata import Groups, group_rows
from gpu_topics.errors import InputError
from gpu_topics.labels import find_topic
from gpu_topics.messages import counted
from gpu_topics.models.base import Model, row_ranges

MAX_CELLS = 50_000_000
_UPPER_TAIL = 0.975
_RESULTS = ("topic", "topic_label", "n", "share", "low", "high")


@dataclass(frozen=True)
class GroupShares:
    """`share`, `low` and `high` have a row for each group and a column for each of `topics`."""

    groups: Groups
    topics: list[int]
    labels: list[str]
    n: NDArray[np.int64]
    share: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    def notes(self) -> list[str]:
        notes = list(self.groups.notes)
        if left_out := len(self.groups.codes) - int(self.n.sum()):
            notes.append(f"Left out {counted(left_out, 'row')} without shares.")
        if single := int((self.n == 1).sum()):
            notes.append(f"No interval for {counted(single, 'group')} of one document.")
            if single > len(self.n) / 2:
                notes[-1] += " Years and dates can be pooled, as in year:decade."
        return notes

    def batches(self) -> Iterator[pa.Table]:
        """A row for each group and topic."""
        names = [*beside(self.groups.columns, _RESULTS), *_RESULTS]
        keys = [pa.array(key) for key in self.groups.keys]
        topics, labels = np.array(self.topics), pa.array(self.labels)
        for first, last in row_ranges(len(self.groups), len(topics) * len(names)):
            group, topic = np.divmod(
                np.arange(first * len(topics), last * len(topics)), len(topics)
            )
            columns = [*(key.take(group) for key in keys), topics[topic], labels.take(topic)]
            figures = [part[first:last].ravel() for part in (self.share, self.low, self.high)]
            columns += [pa.array(part, from_pandas=True) for part in (self.n[group], *figures)]
            yield pa.Table.from_arrays(columns, names=names)

    def wide_table(self) -> pa.Table:
        """A row for each group and a column for each topic, without the intervals."""
        results = ["n", *map(topic_column, self.topics, self.labels)]
        columns = [*self.groups.keys, self.n, *share_columns(self.share)]
        return pa.table(columns, names=beside(self.groups.columns, results) + results)


def group_shares(
    model: Model,
    by: str | Sequence[str],
    date_order: str | None = None,
    topics: Sequence[int | str] | None = None,
) -> GroupShares:
    """Means in which every document counts once, and their 95% intervals."""
    labels = model.labels
    chosen = list(dict.fromkeys(find_topic(topic, labels) for topic in topics or range(model.k)))
    groups = group_rows(model.corpus.rows, by, date_order).among(~model.corpus.excluded)
    if len(groups) * len(chosen) > MAX_CELLS:
        raise InputError(
            f"{len(groups):,} groups of {len(chosen):,} topics exceed the limit of {MAX_CELLS:,} "
            "shares. Group by a column with fewer values, or ask for fewer topics."
        )
    n = np.zeros(len(groups), np.int64)
    sums, squares = np.zeros((2, len(groups), len(chosen)))
    for first, block in model.share_blocks():
        rows = np.flatnonzero(~np.isnan(block[:, 0]))
        rows = rows[np.argsort(groups.codes[first + rows], kind="stable")]
        present, starts, sizes = np.unique(
            groups.codes[first + rows], return_index=True, return_counts=True
        )
        block = block[rows[:, None], chosen]
        n[present] += sizes
        sums[present] += np.add.reduceat(block, starts)
        squares[present] += np.add.reduceat(block * block, starts)
    size = n[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = sums / size
        if model.one_topic_each:
            # Wilson's interval: t would claim certainty for a group that a topic is absent from.
            extra = ndtri(_UPPER_TAIL) ** 2
            centre = (sums + extra / 2) / (size + extra)
            margin = np.sqrt(extra * (sums * (1 - mean) + extra / 4)) / (size + extra)
        else:
            variance = np.maximum(squares - sums * mean, 0) / (size - 1)
            centre, margin = mean, stdtrit(size - 1, _UPPER_TAIL) * np.sqrt(variance / size)
    margin[n < 2] = np.nan
    low, high = np.clip(centre - margin, 0, mean), np.clip(centre + margin, mean, 1)
    return GroupShares(groups, chosen, [labels[topic] for topic in chosen], n, mean, low, high)


def shares_frame(model: Model, by: Any, date_order: str | None, new: Any) -> Any:
    found = group_shares(model, by, date_order)
    frame = as_frame(found.batches())
    frame.attrs["notes"] = found.notes()
    return frame
