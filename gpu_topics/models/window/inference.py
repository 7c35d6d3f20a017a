"""The window model on new documents: the sweep kernel with the counts held fixed."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.terms import Features
from gpu_topics.models.lda.sweep import Phi, Topics
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.pair_table import DENSE, MARGIN, PairTable
from gpu_topics.models.window.sweep import Contexts, Round, WindowState, WordWeights
from gpu_topics.phrases.sorted_keys import sorted_together
from gpu_topics.sampling.inference import Chain, Floats, Inference, Scorer
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import padded, padded_width, zero_counts

BATCH_CELLS = 2**26  # of the dense rows of a batch's pairs, if every pair were known
LAG_SWEEPS = 4, 4  # of burn-in, and averaged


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
        self._keys = backend.to_device(np.append(estimate.pairs.keys, np.iinfo(np.int64).max))

    def batches(self, documents: Documents) -> Iterable[tuple[int, int]]:
        size = max(1, BATCH_CELLS // (padded_width(self.estimate.k) * (self.window + 1)))
        running = documents.offsets + np.arange(len(documents) + 1)
        cuts = np.searchsorted(running, np.arange(0, running[-1], size))
        return pairwise(np.unique([*cuts, len(documents)]).tolist())

    def start_chain(self, documents: Documents, pieces: Pieces, key: int) -> Chain:
        contexts = Contexts(documents, pieces, self.window)
        return self._chain(contexts, self._pair_table(contexts), key)

    def shares(self, documents: Documents, seed: int, features: Features | None) -> Floats:
        """Shares hardly depend on a document's lag proportions, so a short chain settles those.

        With them fixed, each token has one row of likelihoods, and the rest is LDA's sweep.
        """
        backend, pieces = self.backend, Pieces(documents, self.backend, keyed_by_words=True)
        contexts, key = (
            Contexts(documents, pieces, self.window),
            derive_key(seed, "inference start"),
        )
        pairs, lags = self._pair_table(contexts), np.ones((len(documents), 1))
        if self.window > 1:
            chain = self._chain(contexts, pairs, key)
            lags = self.means_of(chain, derive_key(seed, "lags"), features, LAG_SWEEPS)[1]
        pi, tokens = padded(backend, lags), backend.xp.arange(pieces.tokens, dtype=np.int32)
        rows = pieces.rows[contexts.piece_of_tokens()]
        table = backend.empty((pieces.tokens, len(self.weights.scale)), np.float32)

        def fill(part: slice) -> None:
            table[part] = self._likelihoods(contexts, pairs, tokens[part], pi[rows[part]])

        backend.map(fill, self._stretches(pieces.tokens, table.shape[1]))
        pieces.add_column("words", tokens)
        topics = Topics(pieces, self.estimate.alpha, key)
        sweep = partial(topics.sample, Phi(table, padded(backend, np.ones(self.estimate.k))))
        return self.means_of(([topics], sweep), seed, features)[0]

    def scorer(self, documents: Documents, proportions: Sequence[Array]) -> Scorer:
        contexts = Contexts(documents, Pieces(documents, self.backend), self.window)
        pairs, (theta, pi) = self._pair_table(contexts), proportions

        def probabilities(tokens: Array, rows: Array) -> Array:
            by_topic = self._likelihoods(contexts, pairs, tokens, pi[rows])
            return (by_topic * theta[rows]).sum(axis=1).astype(np.float64)

        return probabilities

    def word_after(self, words: NDArray[np.int32], proportions: Sequence[Floats]) -> Floats:
        (theta, pi), mixture = proportions, self.estimate.predictive.mixture
        contexts = [*words[::-1][: self.window], *[self.estimate.vocabulary_size] * self.window]
        return np.sum([mixture(contexts[lag], theta * pi[lag]) for lag in range(self.window)], 0)

    def _chain(self, contexts: Contexts, pairs: PairTable, key: int) -> Chain:
        state = WindowState(contexts, self.estimate.alpha, self.estimate.gamma, key)
        everything = Round(contexts.pieces.order, contexts.pieces.running_tokens)
        sweep = partial(state.sample, everything, pairs, self.weights, learning=False)
        return [state.topics, state.lags], sweep

    def _likelihoods(self, contexts: Contexts, pairs: PairTable, tokens: Array, pi: Array) -> Array:
        """Of each token's word in each topic, given the token's row of lag proportions."""
        xp, weights, width = self.backend.xp, self.weights, len(self.weights.scale)
        priors = self._priors.take(contexts.pieces.words[tokens], 0) * weights.scale
        cells, total = pairs.cells.reshape(-1, width), xp.zeros_like(priors)
        places = (pairs.links[tokens] & (DENSE - 1)) // (2 * width)
        for lag in range(self.window):
            term = cells.take(places[:, lag], 0).astype(np.float32)
            term += priors
            term *= weights.inverses.take(contexts.at(tokens, lag), 0)
            term *= pi[:, lag, None]
            total += term
        return total

    def _pair_table(self, contexts: Contexts) -> PairTable:
        """Every pair of the batch that the model knows gets a dense row."""
        backend, xp, width = self.backend, self.backend.xp, len(self.weights.scale)
        links = backend.empty((contexts.pieces.tokens, self.window), np.int64)
        unknown = len(self._keys) - 1

        def find(part: slice) -> None:
            keys = contexts.all_pair_keys(xp.arange(part.start, part.stop)).reshape(-1)
            keys, order = sorted_together(xp, keys, xp.arange(len(keys)), len(keys))
            places = xp.searchsorted(self._keys, keys)
            links[part].reshape(-1)[order] = xp.where(self._keys[places] == keys, places, unknown)

        backend.map(find, self._stretches(len(links), self.window))
        used = xp.zeros(len(self._keys), np.bool_)
        used[links] = True
        pairs = xp.flatnonzero(used[:unknown])
        link_of = xp.zeros(len(self._keys), np.int64)
        link_of[pairs] = xp.arange(1, len(pairs) + 1) * (2 * width) | DENSE

        cells = zero_counts(backend, len(pairs) + 2, width)
        assert 2 * width >= MARGIN  # the first and last rows are the table's margins
        rows = self.estimate.predictive.rows(backend.to_host(pairs))
        rows /= self._unit
        cells[1:-1, : self.estimate.k] = backend.to_device(np.rint(rows, out=rows).astype(np.int32))
        return PairTable(link_of[links], cells.reshape(-1))

    def _stretches(self, tokens: int, cells: int) -> list[slice]:
        """Short enough that this many `cells` for each token stay in a CPU's cache."""
        step = max(1, self.backend.chunk_cells // (8 * cells))
        return [slice(first, min(first + step, tokens)) for first in range(0, tokens, step)]
