"""The window model on new documents: the sweep kernel with the counts held fixed."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.pair_table import DENSE, MARGIN, PairTable
from gpu_topics.models.window.sweep import Contexts, Round, WindowState, WordWeights
from gpu_topics.sampling.inference import Chain, Floats, Inference, Scorer
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import padded, padded_width, zero_counts

BATCH_CELLS = 2**26  # of the dense rows of a batch's pairs, if every pair were known


class WindowInference(Inference):
    estimate: WindowEstimate

    def __init__(self, estimate: WindowEstimate, backend: Backend) -> None:
        super().__init__(estimate, backend)
        self.window = len(estimate.gamma)
        # The kernel reads 32-bit whole numbers, so counts are in the finest power of two that fits.
        self._unit = 2.0 ** (math.frexp(estimate.predictive.largest)[1] - 30)
        self._priors = padded(backend, estimate.predictive.priors)
        inverses = padded(backend, estimate.predictive.inverses * self._unit, filler=1)
        scale = padded(backend, np.full(estimate.k, 1 / self._unit))
        self.weights = WordWeights(inverses, self._priors, scale, strength=1)

    def batches(self, documents: Documents) -> Iterable[tuple[int, int]]:
        size = max(1, BATCH_CELLS // (padded_width(self.estimate.k) * self.window))
        running = documents.offsets + np.arange(len(documents) + 1)
        cuts = np.searchsorted(running, np.arange(0, running[-1], size))
        return pairwise(np.unique([*cuts, len(documents)]).tolist())

    def start_chain(self, documents: Documents, pieces: Pieces, key: int) -> Chain:
        contexts = Contexts(documents, pieces, self.window)
        state = WindowState(contexts, self.estimate.alpha, self.estimate.gamma, key)
        everything, pairs = Round(pieces.order, pieces.running_tokens), self._pair_table(contexts)
        sweep = partial(state.sample, everything, pairs, self.weights, learning=False)
        return [state.topics, state.lags], sweep

    def scorer(self, documents: Documents, proportions: Sequence[Array]) -> Scorer:
        backend, known, (theta, pi) = self.backend, self.estimate.predictive, proportions
        contexts = Contexts(documents, Pieces(documents, backend), self.window)

        def probabilities(tokens: Array, rows: Array) -> Array:
            pairs, places = known.pairs.find(backend.to_host(contexts.all_pair_keys(tokens)))
            counts = padded(backend, np.vstack([np.zeros(self.estimate.k), known.rows(pairs)]))
            places, priors = (
                backend.to_device(places + 1),
                self._priors[contexts.pieces.words[tokens]],
            )
            by_topic = backend.xp.zeros_like(priors)
            for lag in range(self.window):
                inverses = self.weights.inverses[contexts.at(tokens, lag)] / self._unit
                by_topic += (counts[places[:, lag]] + priors) * inverses * pi[rows, lag, None]
            return (by_topic * theta[rows]).sum(axis=1).astype(np.float64)

        return probabilities

    def word_after(self, words: NDArray[np.int32], proportions: Sequence[Floats]) -> Floats:
        (theta, pi), mixture = proportions, self.estimate.predictive.mixture
        contexts = [*words[::-1][: self.window], *[self.estimate.vocabulary_size] * self.window]
        return np.sum([mixture(contexts[lag], theta * pi[lag]) for lag in range(self.window)], 0)

    def _pair_table(self, contexts: Contexts) -> PairTable:
        """Every pair of the batch that the model knows gets a dense row."""
        backend, width = self.backend, len(self.weights.scale)
        keys = contexts.all_pair_keys(backend.xp.arange(contexts.pieces.tokens))
        pairs, places = self.estimate.pairs.find(backend.to_host(keys))
        cells = zero_counts(backend, len(pairs) + 2, width)
        assert 2 * width >= MARGIN  # the first and last rows are the table's margins
        rows = self.estimate.predictive.rows(pairs)
        rows /= self._unit
        cells[1:-1, : self.estimate.k] = backend.to_device(np.rint(rows, out=rows).astype(np.int32))
        links = np.where(places >= 0, (places + 1) * (2 * width) | DENSE, 0)
        return PairTable(backend.to_device(links), cells.reshape(-1))
