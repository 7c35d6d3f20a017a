"""LDA on new documents: the sweep kernel with phi held fixed."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sweep import Phi, Topics
from gpu_topics.sampling.inference import Chain, Floats, Inference, Scorer
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import padded
from gpu_topics.sampling.topic_counts import TopicCounts


class LdaInference(Inference):
    def __init__(self, estimate: TopicCounts, backend: Backend) -> None:
        super().__init__(estimate, backend)
        self.phi = Phi(padded(backend, estimate.word_topic()), padded(backend, np.ones(estimate.k)))

    def start_chain(self, documents: Documents, pieces: Pieces, key: int) -> Chain:
        topics = Topics(pieces, self.estimate.alpha, key)
        return [topics], partial(topics.sample, self.phi)

    def scorer(self, documents: Documents, proportions: Sequence[Array]) -> Scorer:
        (theta,), phi, words = (
            proportions,
            self.phi.weights,
            self.backend.to_device(documents.words),
        )
        return lambda tokens, rows: (
            (theta[rows] * phi[words[tokens]]).sum(axis=1).astype(np.float64)
        )

    def word_after(self, words: NDArray[np.int32], proportions: Sequence[Floats]) -> Floats:
        return self.estimate.expected_words(proportions[0])
