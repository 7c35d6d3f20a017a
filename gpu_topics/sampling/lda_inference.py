"""Topic proportions of new documents, by the sweep kernel with phi held fixed."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.documents import Documents
from gpu_topics.sampling.choices import Choices, posterior_means
from gpu_topics.sampling.lda_sweep import Phi, sample_topics
from gpu_topics.sampling.phrase_pieces import PhrasePieces, pieces_of
from gpu_topics.sampling.tables import padded, row_chunks, zero_counts

BURN_IN = 30
SAMPLES = 70


class LdaInference:
    """A fitted model on a device. Use it while the back end is active."""

    def __init__(
        self, backend: Backend, word_topic: NDArray[np.float64], alpha: NDArray[np.float64]
    ) -> None:
        self.backend, self.alpha = backend, alpha
        self.phi = Phi(padded(backend, word_topic), padded(backend, np.ones(len(alpha))))

    def proportions(self, documents: Documents, seed: int) -> NDArray[np.float64]:
        """Posterior means, which for an empty document are the prior's."""
        theta = np.empty((len(documents), len(self.alpha)))
        for rows, part in self._parts(documents):
            theta[rows] = self._sample(part, seed)
        return theta

    def score(self, documents: Documents, seed: int) -> tuple[float, int]:
        """The log probability of each document's second half given its first, and their words."""
        xp, to_device = self.backend.xp, self.backend.to_device
        total, scored = 0.0, 0
        for _, part in self._parts(documents):
            given = part.lengths // 2
            theta = padded(self.backend, self._sample(part.beginnings(given), seed))
            words = to_device(part.words[~part.in_beginning(given)])
            rows = to_device(np.repeat(np.arange(len(part), dtype=np.int32), part.lengths - given))
            for first, last in row_chunks(self.backend, len(words), len(self.alpha)):
                joint = theta[rows[first:last]] * self.phi.weights[words[first:last]]
                total += float(xp.log(joint.sum(axis=1).astype(np.float64)).sum())
            scored += len(words)
        return total, scored

    def _parts(self, documents: Documents) -> Iterator[tuple[slice, Documents]]:
        for first, last in row_chunks(self.backend, len(documents), len(self.alpha)):
            yield slice(first, last), documents.between(first, last)

    def _sample(self, documents: Documents, seed: int) -> NDArray[np.float64]:
        k = len(self.alpha)
        pieces = pieces_of(documents, self.backend, keyed_by_words=True)
        topics = Choices(pieces, self.alpha, derive_key(seed, "inference start"))
        counts = zero_counts(self.backend, len(documents), k)
        for sweep in range(BURN_IN + SAMPLES):
            if sweep == BURN_IN // 2 and isinstance(pieces, PhrasePieces):
                pieces.tie(topics.values)
            key = derive_key(seed, "inference", sweep)
            sample_topics(topics, self.phi, key, burning_in=sweep < BURN_IN)
            if sweep >= BURN_IN:
                pieces.add_document_counts(topics.values, counts)
        return posterior_means(self.backend.to_host(counts)[:, :k], SAMPLES, self.alpha)
