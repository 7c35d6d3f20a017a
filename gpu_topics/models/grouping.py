"""How the topics that were sampled, a model's *parts*, make up the topics that it shows.

Merging and dropping change only this. New text is still inferred with every part, which is why
merged shares add up exactly, and why a dropped topic goes on absorbing its words.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts

DROPPED = -1


@dataclass(frozen=True, eq=False)
class Grouping:
    topics: NDArray[np.int64]  # of each part, or DROPPED

    @cached_property
    def k(self) -> int:
        return int(self.topics.max()) + 1

    @cached_property
    def is_plain(self) -> bool:
        return bool((self.topics == np.arange(len(self.topics))).all())

    @property
    def drops(self) -> bool:
        return bool((self.topics == DROPPED).any())

    def then(self, numbers: NDArray[np.int64]) -> "Grouping":
        """With topic `t` as topic `numbers[t]`, which may be DROPPED."""
        return Grouping(np.append(numbers, DROPPED)[self.topics])

    def summed(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each part, on the last axis, to their sum for each topic."""
        if self.is_plain:
            return values
        parts = np.argsort(self.topics, kind="stable")
        parts = parts[self.topics[parts] != DROPPED]
        firsts = np.searchsorted(self.topics[parts], np.arange(self.k))
        return np.add.reduceat(values[..., parts], firsts, axis=-1)

    def shares(self, of_parts: NDArray[np.float64]) -> NDArray[np.float64]:
        """As `summed`, and rescaled to a sum of 1; NaN where nothing is left."""
        shares = self.summed(of_parts)
        if self.drops:
            with np.errstate(invalid="ignore"):
                shares /= shares.sum(axis=-1, keepdims=True)
        return shares

    def table(self, of_parts: SparseCounts) -> SparseCounts:
        """As `summed`, for the columns of a sparse table."""
        from scipy.sparse import csr_array

        parts = np.flatnonzero(self.topics != DROPPED)
        cells = np.ones(len(parts), np.int64), (parts, self.topics[parts])
        return SparseCounts.of(of_parts.matrix() @ csr_array(cells, (len(self.topics), self.k)))

    def counts(self, parts: TopicCounts) -> TopicCounts:
        if self.is_plain:
            return parts
        return GroupedCounts(
            alpha=self.summed(parts.alpha),
            beta=parts.beta,
            samples=parts.samples,
            word_counts=self.table(parts.word_counts),
            document_counts=self.table(parts.document_counts),
            parts=parts,
            grouping=self,
        )

    @classmethod
    def restore(cls, stored: Any, parts: TopicCounts) -> "Grouping":
        if not (
            type(stored) is list
            and len(stored) == parts.k
            and all(type(topic) is int and DROPPED <= topic < parts.k for topic in stored)
            and set(stored) - {DROPPED} == set(range(max(stored) + 1))
            and parts.shares[np.array(stored) != DROPPED].any()
        ):
            raise InputError("its parts do not make up its topics")
        return cls(np.array(stored, np.int64))


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedCounts(TopicCounts):
    """The counts of the topics that are shown. They are for reading, not for sampling."""

    parts: TopicCounts
    grouping: Grouping

    @property
    def documents(self) -> int:
        return self.parts.documents

    def doc_topic(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        return self.grouping.shares(self.parts.doc_topic(first, last))
