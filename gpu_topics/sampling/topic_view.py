"""What an estimate shows of its topics, if it holds them as LDA's counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.sampling.lda_estimate import LdaEstimate


@dataclass(frozen=True, eq=False)
class TopicView:
    topics: LdaEstimate

    @property
    def k(self) -> int:
        return self.topics.k

    @property
    def vocabulary_size(self) -> int:
        return self.topics.vocabulary_size

    @property
    def shares(self) -> NDArray[np.float64]:
        return self.topics.shares

    @property
    def origins(self) -> Sequence[int]:
        return self.topics.origins

    def topic_word(self) -> NDArray[np.float64]:
        return self.topics.topic_word()

    def top_words(self, n: int) -> list[NDArray[np.int64]]:
        return self.topics.top_words(n)

    def top_probabilities(self, n: int) -> list[NDArray[np.float64]]:
        return self.topics.top_probabilities(n)

    def doc_topic(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        return self.topics.doc_topic(first, last)
