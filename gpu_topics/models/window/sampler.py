"""Approximate parallel Gibbs sampling for the window model."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.phi import weigh_start
from gpu_topics.models.lda.sweep import Phi
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.pair_counts import PairSum
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.models.window.shards import (
    CELL_COLUMNS,
    OLD,
    WindowShard,
    WordRuns,
    deal_rounds,
    lay_out_pairs,
)
from gpu_topics.models.window.sweep import SAMPLED, Contexts, WordWeights
from gpu_topics.phrases.sorted_keys import runs_of
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.memory.plan import Needs
from gpu_topics.sampling.mpi.shared_counts import SharedChanges, SharedCounts
from gpu_topics.sampling.pieces import Origin, Pieces
from gpu_topics.sampling.polya import Histogram
from gpu_topics.sampling.priors import LEAST_PRIOR, MOST_PRIOR
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.sums import DenseSum, SparseSum
from gpu_topics.sampling.tables import MAX_CELLS, chunks_of, padded, padded_width
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior

# Two occurrences of a pair that meet in a round can swap topics. The flat prior ties them harder.
ROUNDS = {"backoff": 6, "flat": 8}
PAIR_BYTES = 4  # of the pair table for each token and lag, roughly
PAIR_SUM_BYTES = 60  # of the sums for each token, roughly, after the usual 50 samples
START_SWEEPS = 10
LOG_UNIT = 2**26  # logarithms are added as whole numbers of these parts, so in any order
STRENGTH_STEPS = 30


class WindowSampler(Sampler):
    """The context distributions are collapsed, and their counts are a little stale.

    A pair's counts are brought up to date after each round, and at once where only one piece of
    the round reads them. Each context's totals and the base are taken once a sweep: the base as its
    mean without the token's own table in burn-in, and drawn afterwards, like LDA's phi.
    """

    def __init__(
        self,
        documents: Documents,
        k: int,
        backend: Backend,
        seed: int,
        settings: WindowSettings,
        seed_prior: SeedPrior = UNSEEDED,
    ) -> None:
        super().__init__(documents, k, backend, seed)
        self.settings, self.rounds, self.seed_prior = settings, ROUNDS[settings.prior], seed_prior
        self.beta, self.learns_alpha = settings.beta, settings.alpha is None
        self.state = {"topics": k, "lags": settings.window, "tables": 1 + settings.backs_off}
        self.priors = {
            "topics": settings.first_alpha(k),
            "lags": settings.first_gamma(),
            "strength": np.array([settings.first_strength(documents.vocabulary_size)]),
        }

    @property
    def strength(self) -> float:
        return float(self.priors["strength"][0])

    def needs(self) -> Needs:
        window, copies = self.settings.window, 1 + (self.runtime.comm.size > 1)
        cells = self.documents.vocabulary_size * padded_width(self.k)
        pairs = min(PAIR_BYTES * self.tokens * window, 2 * MAX_CELLS)
        tables = cells * (8 + 12 * copies) + pairs * copies
        return Needs(
            k=self.k,
            tables=tables,
            per_token=31 + 8 * window,
            setup_per_token=32,
            sums_per_token=PAIR_SUM_BYTES,
            most_tokens=MAX_CELLS // max(2, window),
            advice="shorten the window, lower k, or prune the vocabulary with --min-count",
        )

    def start(self, *arguments: Any) -> None:
        self._piece_rounds = deal_rounds(self.documents.offsets, self.rounds)
        super().start(*arguments)

    def make_shard(self, documents: Documents, origin: Origin) -> WindowShard:
        pieces = Pieces(documents, self.backend, origin=origin)
        contexts = Contexts(documents, pieces, self.settings.window)
        key = derive_key(self.seed, "start")
        priors = self.priors["topics"], self.priors["lags"]
        shard = WindowShard(contexts, *priors, key, self._piece_rounds, self.rounds)
        shard.tables.fill(int(self.settings.backs_off))
        return shard

    def make_tables(self, resumed: bool) -> None:
        backend, comm, k, settings = self.backend, self.comm, self.k, self.settings
        size, word_totals = self.documents.vocabulary_size, self.count_words(settings.window)
        if self.first_topics is not None and not resumed:
            self._draw_first_topics(self.first_topics, word_totals)
        self._counts = {
            "context_counts": SharedCounts(backend, comm, size + 1, k),
            "table_counts": SharedCounts(backend, comm, size * settings.backs_off, k),
        }
        self.context_counts, self.table_counts = (counts.total for counts in self._counts.values())
        self._runs = WordRuns(self.shards, word_totals, settings.window)
        self.cells = lay_out_pairs(self._runs, self._piece_rounds, k, settings.window)
        self._pair_changes = SharedChanges(backend, comm, self.cells)
        for shard in self.shards.visit(["links", "topics", "lags"], changing=["homes"]):
            shard.find_homes(self.cells)
        for number in range(self.rounds):
            self._publish(number, fresh=True)

        self._inverses = backend.empty(self.context_counts.shape, np.float32)
        self._base = DirichletTable(backend, len(self.table_counts), k)
        self._device_beta = padded(backend, np.full(k, settings.beta), filler=settings.beta)
        self._flat_scale = padded(backend, np.full(k, settings.beta))
        self._word_sums = SparseSum(self.memory, size, k, int(word_totals.max()))
        self._table_sums = SparseSum(self.memory, len(self.table_counts), k, int(word_totals.max()))
        self._lag_sums = DenseSum(self.memory, 1, settings.window, self.tokens)
        self._pair_sums = PairSum(self._runs, size, k)
        self.sums |= {"word": self._word_sums, "lag": self._lag_sums, "pair": self._pair_sums}
        if settings.backs_off:
            self.sums["table"] = self._table_sums

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        if round_number == 0:
            self._weights = self._weigh(
                None if burning_in else derive_key(self.seed, "base", sweep)
            )
            for shard in self.shards.visit(SAMPLED, changing=OLD):
                for name, old in shard.old().items():
                    old[...] = shard.pieces.columns[name]
        key = derive_key(self.seed, "tokens", sweep, round_number)
        for shard in self.shards.visit(["words", "links"], changing=SAMPLED):
            part, pairs = shard.rounds[round_number], shard.pairs(self.cells)
            shard.sample(part, pairs, self._weights, key, burning_in, learning=True)
        self._publish(round_number, fresh=False)

    def learn_priors(self) -> None:
        settings = self.settings
        for name in ("topics", "lags") if settings.gamma is None else ("topics",):
            if self.state[name] > 1:
                self.learn_document_prior(name, partial(self.document_cells, name))
        if settings.backs_off and settings.strength is None:
            strength = learn_strength(self.strength, self._runs, len(self.context_counts), self.k)
            self.priors["strength"] = np.array([strength])

    def keep_sample(self) -> None:
        super().keep_sample()
        backend, xp, lags = self.backend, self.backend.xp, padded_width(self.settings.window)
        words = SharedCounts(backend, self.comm, self.documents.vocabulary_size, self.k)
        own_lags = np.zeros(lags, np.int64)
        for shard in self.shards.visit(["words", "topics", "lags"]):
            shard.pieces.add_word_counts(shard.topics.values, words.own)
            own_lags += shard.pieces.totals("lags", lags)
        self._word_sums.add(chunks_of(backend, words.combine()))
        self._table_sums.add(table.copy() for table in chunks_of(backend, self.table_counts))
        self._lag_sums.add(xp.asarray(np.sum(self.comm.each(own_lags), axis=0, keepdims=True)))
        self._pair_sums.add(self.cell_keys())

    def cell_keys(self) -> Iterator[Array]:
        """Each token's `pair key * k + topic`, for this rank's runs of words."""
        return self._runs.gather(WindowShard.cell_keys, CELL_COLUMNS)

    def log_likelihood(self) -> float:
        """With the backoff prior, given the base's posterior mean."""
        xp, weights = self.backend.xp, self._weigh(None)
        totals = Histogram.of_tables(self.backend, chunks_of(self.backend, self.context_counts))
        total, units = -totals.log_rising(self.strength), 0
        for name in "topics", "lags":
            total += self.log_assignments(name, partial(self.document_cells, name))
        for keys in self.cell_keys():
            keys.sort()
            firsts, cell_of = runs_of(xp, keys)
            words, topics = keys // (self.k * len(self.context_counts)), keys % self.k
            prior = weights.scale[topics]
            if weights.base is not None:
                prior *= weights.base.reshape(-1)[words * len(weights.scale) + topics]
            logs = xp.log(prior + (xp.arange(len(keys)) - firsts[cell_of]))
            units += int(xp.rint(logs * LOG_UNIT).astype(np.int64).sum())
        return (total + sum(self.comm.each(units)) / LOG_UNIT) / self.tokens

    def estimate(self) -> TopicCounts:
        self._pair_sums.hands_over = True
        return super().estimate()

    def make_estimate(self, totals: dict[str, Any]) -> WindowEstimate:
        return WindowEstimate(
            **vars(super().make_estimate(totals)),
            gamma=self.priors["lags"],
            strength=self.strength,
            lag_counts=totals["lag"].dense()[0].astype(np.int64),
            table_counts=totals.get("table"),
            pairs=totals["pair"],
        )

    def _draw_first_topics(self, counts: TopicCounts, word_totals: NDArray[np.int64]) -> None:
        """As LDA would, with its topics fixed."""
        weights = self.backend.empty((len(word_totals), padded_width(self.k)), np.float32)
        weigh_start(weights, counts, word_totals, self.backend)
        phi = Phi(weights, padded(self.backend, np.ones(self.k)))
        for shard in self.shards.visit(["words"], changing=["topics"]):
            for sweep in range(START_SWEEPS):
                shard.topics.sample(phi, derive_key(self.seed, "start", sweep), True)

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
        with self.seed_prior.added_to(self.table_counts, self.backend, self.ripeness):
            self._base.weigh(self.table_counts, self._device_beta, key)
        self._base.normalise()
        scale = self._base.scale * np.float32(self.strength)
        return WordWeights(self._inverses, self._base.weights, scale, self.strength)

    def _publish(self, round_number: int, fresh: bool) -> None:
        own = {name: counts.own for name, counts in self._counts.items()}
        for shard in self.shards.visit(["words", *SAMPLED, *OLD]):
            part, old = shard.rounds[round_number], None if fresh else shard.old()
            shard.publish(part, shard.pairs(self.cells), old, **own)
        self._pair_changes.combine()
        if round_number == self.rounds - 1:
            for counts in self._counts.values():
                counts.combine()


def learn_strength(strength: float, runs: WordRuns, contexts: int, k: int) -> float:
    """Steps towards the strength at which the tables expected are the tables seen.

    A document repeats its own pairs far more than it repeats those of others. Counting those
    would make the prior too weak for new text, so a piece counts once in each cell that it uses.
    """
    from scipy.special import digamma

    backend, totals = runs.backend, SharedCounts(runs.backend, runs.comm, contexts, k)
    shards = runs.shards.visit([*CELL_COLUMNS, "tables", "by_word"])
    tables = sum(runs.comm.each(sum(_count_uses(shard, totals.own) for shard in shards)))
    histogram = Histogram.of_tables(backend, chunks_of(backend, totals.combine()))
    for _ in range(STRENGTH_STEPS):
        wanted = tables / histogram.gains(digamma, strength).sum()
        strength = float(np.clip(wanted, LEAST_PRIOR, MOST_PRIOR))
    return strength


def _count_uses(shard: WindowShard, totals: Array) -> int:
    """Add the cells that pieces use to their contexts' totals. Returns those with a table."""
    xp, contexts = shard.backend.xp, shard.contexts
    piece_of_tokens, tables = contexts.piece_of_tokens(), 0
    for first, last in pairwise(sorted(set(shard.run_ends))):
        tokens = shard.pieces.columns["by_word"][first:last]
        words = shard.pieces.words[tokens].astype(np.int64)
        _, uses = runs_of(xp, words << 31 | piece_of_tokens[tokens])
        cells = contexts.at(tokens, shard.lags.values[tokens]).astype(np.int64) * totals.shape[1]
        keys = (uses << 31 | (cells + shard.topics.values[tokens])) << 1 | shard.tables[tokens]
        keys.sort()
        lasts = keys[runs_of(xp, keys >> 1)[0][1:] - 1]  # which opened a table, if any did
        tables += int((lasts & 1).sum())
        xp.add.at(totals.reshape(-1), lasts >> 1 & 2**31 - 1, np.int32(1))
    return tables
