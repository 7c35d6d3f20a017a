"""Proportions and probabilities of new documents, by the sweep kernel with the counts fixed."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.documents import Documents
from gpu_topics.sampling.choices import posterior_means
from gpu_topics.sampling.lda_inference import BURN_IN, SAMPLES
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import padded, padded_width, row_chunks, zero_counts
from gpu_topics.sampling.window.contexts import Contexts
from gpu_topics.sampling.window.pair_table import DENSE, MARGIN, PairTable
from gpu_topics.sampling.window.predictive import Predictive
from gpu_topics.sampling.window.sweep import Assignments, Round, WordWeights

Floats = NDArray[np.float64]
BATCH_CELLS = 2**26  # of the dense rows of a batch's pairs, if every pair were known


class WindowInference:
    """A fitted model on a device. Use it while the back end is active."""

    def __init__(self, backend: Backend, model: Predictive, alpha: Floats, gamma: Floats) -> None:
        self.backend, self.model, self.alpha, self.gamma = backend, model, alpha, gamma
        # Sums over very many samples are divided down to fit the kernel's 32-bit counts.
        self._unit = int(model.pairs.counts.max()) // 2**31 + 1
        self.weights = WordWeights(
            padded(backend, model.inverses * self._unit, filler=1),
            padded(backend, model.priors),
            padded(backend, np.full(len(alpha), 1 / self._unit)),
            strength=1,
        )

    def proportions(self, documents: Documents, seed: int) -> tuple[Floats, Floats]:
        """Posterior means of theta and pi, which for an empty document are the priors'."""
        theta, pi = (np.empty((len(documents), len(p))) for p in (self.alpha, self.gamma))
        for rows, part in self._parts(documents):
            theta[rows], pi[rows] = self._sample(part, seed)
        return theta, pi

    def score(self, documents: Documents, seed: int) -> tuple[float, int]:
        """The log probability of each document's second half given its first, and their words."""
        xp, to_device = self.backend.xp, self.backend.to_device
        total, scored, width = 0.0, 0, len(self.weights.scale)
        for _, part in self._parts(documents):
            given = part.lengths // 2
            theta, pi = (
                padded(self.backend, p) for p in self._sample(part.beginnings(given), seed)
            )
            contexts = Contexts(part, Pieces(part, self.backend), len(self.gamma))
            all_tokens = to_device(np.flatnonzero(~part.in_beginning(given)))
            all_rows = to_device(np.repeat(np.arange(len(part)), part.lengths - given))
            for first, last in row_chunks(self.backend, len(all_tokens), width):
                tokens, rows = all_tokens[first:last], all_rows[first:last]
                pairs, places = self.model.pairs.find(
                    self.backend.to_host(contexts.all_pair_keys(tokens))
                )
                seen = np.vstack([np.zeros(width), self.model.pairs.rows(pairs, width)])
                counts, places = padded(self.backend, seen), to_device(places + 1)
                priors = self.weights.base[contexts.pieces.words[tokens]]  # type: ignore[index]
                by_topic = xp.zeros_like(priors)
                for lag in range(len(self.gamma)):
                    inverses = self.weights.inverses[contexts.at(tokens, lag)]
                    by_topic += (counts[places[:, lag]] + priors) * inverses * pi[rows, lag, None]
                probabilities = (by_topic * theta[rows]).sum(axis=1).astype(np.float64)
                total += float(xp.log(probabilities / self._unit).sum())
            scored += len(all_tokens)
        return total, scored

    def _parts(self, documents: Documents) -> Iterator[tuple[slice, Documents]]:
        size = max(1, BATCH_CELLS // (padded_width(len(self.alpha)) * len(self.gamma)))
        running = documents.offsets + np.arange(len(documents) + 1)
        cuts = np.searchsorted(running, np.arange(0, running[-1], size))
        for first, last in pairwise(np.unique([*cuts, len(documents)]).tolist()):
            yield slice(first, last), documents.between(first, last)

    def _sample(self, documents: Documents, seed: int) -> tuple[Floats, Floats]:
        pieces = Pieces(documents, self.backend, keyed_by_words=True)
        contexts = Contexts(documents, pieces, len(self.gamma))
        state = Assignments(contexts, self.alpha, self.gamma, derive_key(seed, "inference start"))
        everything, pairs = Round(pieces.order, pieces.running_tokens), self._pair_table(contexts)
        sums = [
            (choices, zero_counts(self.backend, len(documents), choices.size))
            for choices in (state.topics, state.lags)
        ]
        for sweep in range(BURN_IN + SAMPLES):
            key = derive_key(seed, "inference", sweep)
            state.sample(everything, pairs, self.weights, key, sweep < BURN_IN, learning=False)
            if sweep >= BURN_IN:
                for choices, counts in sums:
                    pieces.add_document_counts(choices.values, counts)
        theta, pi = (
            posterior_means(self.backend.to_host(counts)[:, : choices.size], SAMPLES, choices.prior)
            for choices, counts in sums
        )
        return theta, pi

    def _pair_table(self, contexts: Contexts) -> PairTable:
        """Every pair of the batch that the model knows gets a dense row."""
        backend, width = self.backend, len(self.weights.scale)
        keys = contexts.all_pair_keys(backend.xp.arange(contexts.pieces.tokens))
        pairs, places = self.model.pairs.find(backend.to_host(keys))
        cells = zero_counts(backend, len(pairs) + 2, width)
        assert 2 * width >= MARGIN  # the first and last rows are the table's margins
        rows = self.model.pairs.rows(pairs, width)
        cells[1:-1] = backend.to_device((rows // self._unit).astype(np.int32))
        links = np.where(places >= 0, (places + 1) * (2 * width) | DENSE, 0)
        return PairTable(backend.to_device(links), cells.reshape(-1))
