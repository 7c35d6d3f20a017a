"""Approximate parallel Gibbs sampling for the window model."""

from collections.abc import Iterator

import numpy as np

from ...backend import Array, Backend
from ...backend.keys import derive_key
from ...documents import Documents
from ...errors import InputError
from ...seeds.steering import UNSEEDED, Steering
from ..choices import Choices
from ..dirichlet import DirichletTable
from ..lda_estimate import LdaEstimate
from ..pieces import Pieces
from ..polya import Histogram, learn_prior
from ..priors import check_seed
from ..sparse_counts import SparseCounts, SparseSum
from ..tables import chunks_of, padded, zero_counts
from .contexts import Contexts, runs_of
from .estimate import WindowEstimate
from .pair_counts import PairSum
from .pair_table import empty_pair_table, tokens_by_word
from .settings import WindowSettings
from .strength import learn_strength
from .sweep import Assignments, WordWeights, deal_rounds

# Two occurrences of a pair that meet in a round can swap topics. The flat prior ties them harder.
ROUNDS = {"backoff": 6, "flat": 8}


class WindowSampler:
    """The context distributions are collapsed, and their counts are a little stale.

    A pair's counts are brought up to date after each round, and at once where only one piece of
    the round reads them. Each context's totals and the base are taken once a sweep: the base as its
    mean without the token's own table in burn-in, and drawn afterwards, like LDA's phi.
    The chain's state is `assignments` and `strength`; all counts follow from those.
    """

    heat = 0.0

    def __init__(
        self,
        documents: Documents,
        k: int,
        backend: Backend,
        seed: int,
        settings: WindowSettings,
        steering: Steering = UNSEEDED,
    ) -> None:
        if not len(documents.words):
            raise InputError("there are no words to model: every document is empty")
        self.documents, self.k, self.backend = documents, k, backend
        self.seed, self.settings = check_seed(seed), settings
        self.rounds, self.steering = ROUNDS[settings.prior], steering

    def start(self) -> None:
        backend, k, settings = self.backend, self.k, self.settings
        size = self.documents.vocabulary_size
        self.context_counts = zero_counts(backend, size + 1, k)
        self.table_counts = zero_counts(backend, size * settings.backs_off, k)
        self.pieces = Pieces(self.documents, backend)
        self.contexts = Contexts(self.documents, self.pieces, settings.window)
        priors = settings.first_alpha(k), settings.first_gamma()
        self.assignments = Assignments(self.contexts, *priors, derive_key(self.seed, "start"))
        self.assignments.tables.fill(int(settings.backs_off))
        self.strength = settings.first_strength(size)

        self._rounds = deal_rounds(self.pieces, self.rounds)
        piece_rounds = backend.xp.zeros(self.pieces.count, np.int64)
        for number, part in enumerate(self._rounds):
            piece_rounds[part.order] = number
        self._by_word = tokens_by_word(self.contexts, piece_rounds, self.rounds)
        self.pairs = empty_pair_table(self.contexts, self._by_word, piece_rounds, k)
        topics, lags = self.assignments.topics.values, self.assignments.lags.values
        for tokens in self._by_word:
            homes = self.pairs.homes(tokens, topics[tokens], lags[tokens].astype(np.int32))
            self.assignments.homes[tokens] = homes.astype(np.int32)
        for number in range(self.rounds):
            self._publish(number, None)

        self._old = {name: values.copy() for name, values in self.assignments.values().items()}
        self._inverses = backend.empty(self.context_counts.shape, np.float32)
        self._base = DirichletTable(backend, len(self.table_counts), k)
        self._device_beta = padded(backend, np.full(k, settings.beta), filler=settings.beta)
        self._flat_scale = padded(backend, np.full(k, settings.beta))
        self._lengths = Histogram.of_totals(self.documents.lengths)
        self._document_sums = SparseSum(backend, k, int(self._lengths.counts.max()))
        self._table_sums = SparseSum(backend, k, self.pieces.tokens)
        self._word_sums = SparseSum(backend, k, self.pieces.tokens)
        self._lag_sums = np.zeros(settings.window, np.int64)
        self._pair_sums = PairSum(backend, size, k)

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        if round_number == 0:
            self._weights = self._weigh(
                None if burning_in else derive_key(self.seed, "base", sweep)
            )
            for name, values in self.assignments.values().items():
                self._old[name][...] = values
        key, part = derive_key(self.seed, "tokens", sweep, round_number), self._rounds[round_number]
        self.assignments.sample(part, self.pairs, self._weights, key, burning_in, learning=True)
        self._publish(round_number, self._old)

    def learn_priors(self) -> None:
        settings, topics, lags = self.settings, self.assignments.topics, self.assignments.lags
        for choices, given in (topics, settings.alpha), (lags, settings.gamma):
            if given is None and choices.size > 1:
                choices.set_prior(learn_prior(choices.prior, self._cells(choices), self._lengths))
        if settings.backs_off and settings.strength is None:
            self.strength = learn_strength(self.strength, self.assignments, self._by_word)

    def keep_sample(self) -> None:
        backend, size = self.backend, self.documents.vocabulary_size
        topics, lags = self.assignments.topics.values, self.assignments.lags.values
        self._document_sums.add(self.pieces.document_counts(topics, self.k))
        self._word_sums.add(chunks_of(backend, self.pieces.word_counts(topics, size, self.k)))
        self._table_sums.add(table.copy() for table in chunks_of(backend, self.table_counts))
        self._lag_sums += backend.to_host(
            backend.xp.bincount(lags.astype(np.int32), minlength=self.settings.window)
        )
        self._pair_sums.add(self.cell_keys())

    def cell_keys(self) -> Iterator[Array]:
        """Each token's `pair key * k + topic`, a run of words at a time."""
        topics, lags = self.assignments.topics.values, self.assignments.lags.values
        for tokens in self._by_word:
            yield self.contexts.pair_keys(tokens, lags[tokens]) * self.k + topics[tokens]

    def log_likelihood(self) -> float:
        """With the backoff prior, given the base's posterior mean."""
        xp, weights = self.backend.xp, self._weigh(None)
        totals = Histogram.of_tables(self.backend, chunks_of(self.backend, self.context_counts))
        total = -totals.log_rising(self.strength)
        for choices in self.assignments.topics, self.assignments.lags:
            total += self._cells(choices).log_rising(choices.prior)
            total -= self._lengths.log_rising(choices.prior.sum())
        for keys in self.cell_keys():
            keys.sort()
            firsts, cell_of = runs_of(xp, keys)
            words, topics = keys // (self.k * len(self.context_counts)), keys % self.k
            prior = weights.scale[topics]
            if weights.base is not None:
                prior *= weights.base.reshape(-1)[words * len(weights.scale) + topics]
            total += float(xp.log(prior + (xp.arange(len(keys)) - firsts[cell_of])).sum())
        return total / self.pieces.tokens

    def estimate(self) -> WindowEstimate:
        topics = LdaEstimate(
            self.assignments.topics.prior,
            self.settings.beta,
            self._document_sums.samples,
            self._word_sums.total(),
            self._document_sums.total(),
        )
        tables: SparseCounts | None = self._table_sums.total() if self.settings.backs_off else None
        gamma, pairs = self.assignments.lags.prior, self._pair_sums.total()
        estimate = WindowEstimate(topics, gamma, self.strength, self._lag_sums, tables, pairs)
        return estimate.by_falling_share()

    def _weigh(self, key: int | None) -> WordWeights:
        self.backend.launch(
            "invert_counts",
            self._inverses.size,
            self._inverses.size // 4,
            counts=self.context_counts,
            strength=self.strength,
            inverses=self._inverses,
        )
        if not self.settings.backs_off:
            return WordWeights(self._inverses, None, self._flat_scale, self.strength)
        with self.steering.added_to(self.table_counts, self.backend, self.heat):
            self._base.weigh(self.table_counts, self._device_beta, key)
        self._base.normalise()
        scale = self._base.scale * np.float32(self.strength)
        return WordWeights(self._inverses, self._base.weights, scale, self.strength)

    def _publish(self, round_number: int, old: dict[str, Array] | None) -> None:
        counts = {"context_counts": self.context_counts, "table_counts": self.table_counts}
        self.assignments.publish(self._rounds[round_number], self.pairs, old, **counts)

    def _cells(self, choices: Choices) -> Histogram:
        tables = self.pieces.document_counts(choices.values, choices.size)
        return Histogram.of_tables(self.backend, tables)
