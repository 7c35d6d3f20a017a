"""Partially collapsed Gibbs sampling for LDA."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpu_topics.backend import Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.phi import (
    START_SWEEPS,
    PhiSource,
    least_beta,
    passage_words,
    suitable_beta,
)
from gpu_topics.models.lda.sweep import CHANCE_SHARE, DRAWS, Phi, Topics
from gpu_topics.sampling.memory.plan import Needs
from gpu_topics.sampling.mpi.shared_counts import SharedCounts
from gpu_topics.sampling.pieces import Origin, Pieces
from gpu_topics.sampling.polya import Histogram
from gpu_topics.sampling.priors import check_topic_count, topic_prior, word_prior
from gpu_topics.sampling.sampler import MOST_COUNT, Sampler
from gpu_topics.sampling.sums import HeldTable, WordSum, times
from gpu_topics.sampling.tables import by_chunks, chunks_of, clear, padded_width
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior

SHARD_TOKENS = 2**30
LEAST_LISTED_K = 513
MOMENTUM_SWEEPS = 16  # between copies of the counts
MOMENTUM_UNTIL = 0.6  # of the burn-in
# Warmth ends with the momentum, so that the chain can settle; but a short burn-in gains more from
# staying warm for this many sweeps, or this share of it.
WARM_SWEEPS = 300
WARM_UNTIL = 0.95


@dataclass(frozen=True)
class LdaShard:
    pieces: Pieces
    topics: Topics


class LdaSampler(Sampler):
    """After burn-in, phi is drawn before each sweep, and the chain is exact.

    In burn-in, phi's mean without the token's own count stands in: it mixes about twice as fast.
    Topics start from passages of the corpus. A raised beta keeps words from sticking to their
    first topics, and momentum in the counts speeds their slow drift; both end before burn-in does.
    Priors that are not given are learned once the momentum ends; sooner, they would starve
    the smaller topics. A chain that starts from topics is warm throughout burn-in, and has no
    momentum, which would carry it away from them by chance.
    At a large k, a word is seen in few of its likely topics, so a sample spreads each token over
    them (see `kernels/spread.cu`), and counts as `DRAWS` samples.
    """

    def __init__(
        self,
        documents: Documents,
        k: int,
        backend: Backend,
        seed: int,
        alpha: Any = None,
        beta: float | None = None,
        seed_prior: SeedPrior = UNSEEDED,
    ) -> None:
        super().__init__(documents, check_topic_count(k), backend, seed)
        self.state, self.priors = {"topics": self.k}, {"topics": topic_prior(alpha, self.k)}
        self.learns_alpha, self.learns_beta = alpha is None, beta is None
        self.beta = least_beta(self.k) if beta is None else word_prior(beta)
        self.seed_prior = seed_prior
        self.listed = self.k >= LEAST_LISTED_K

    def needs(self) -> Needs:
        """A cell has a count, a weight and a sum; with several ranks, a second count."""
        cells = self.documents.vocabulary_size * padded_width(self.k)
        tables = cells * (13 + 4 * (self.runtime.comm.size > 1) + 4 * (self.tokens >= 2**31))
        lists = 6 * min(cells, self.tokens + int(CHANCE_SHARE * cells)) * self.listed
        return Needs(k=self.k, tables=tables + lists, per_token=6, most_tokens=SHARD_TOKENS)

    def make_shard(self, documents: Documents, origin: Origin) -> LdaShard:
        pieces = Pieces(documents, self.backend, origin=origin)
        return LdaShard(pieces, self.make_topics(documents, pieces, derive_key(self.seed, "start")))

    def make_topics(self, documents: Documents, pieces: Pieces, key: int) -> Topics:
        return Topics(pieces, self.priors["topics"], key)

    def make_tables(self, resumed: bool) -> None:
        backend, k, word_totals = self.backend, self.k, self.count_words()
        self._counts = SharedCounts(backend, self.comm, len(word_totals), k)
        self.word_counts = self._counts.total
        most = int(self.seed_prior.with_room(word_totals).max())
        self._draws = DRAWS if self.listed and DRAWS * most <= MOST_COUNT else 1
        self._word_sums = WordSum(self.memory, word_totals, k, self._draws)
        self.sums["word"] = self._word_sums
        self._earlier = HeldTable(self.memory, len(word_totals), k, int(word_totals.max()))
        self.held_tables["earlier"] = self._earlier
        self.phi_source = PhiSource(backend, word_totals, k, self.listed, self.seed_prior)
        self.recount()
        if resumed:
            return
        if self.first_topics is None:
            key = derive_key(self.seed, "passages")
            cells = self.comm.from_leader(lambda: passage_words(self.documents, k, key))
            phi = self.phi_source.of_passages(cells)
        else:
            phi = self.phi_source.of_counts(self.first_topics)
        for sweep in range(START_SWEEPS):
            self._sample(phi, derive_key(self.seed, "start", sweep), True)
        if self.first_topics is not None:
            self._learn_beta()

    def recount(self) -> None:
        clear(self.backend, self._counts.own)
        for shard in self.shards.visit(["words", "topics"]):
            shard.pieces.add_word_counts(shard.topics.values, self._counts.own)
        self._counts_changed()

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        self.phi = self.next_phi(sweep, burning_in)
        self._sample(self.phi, derive_key(self.seed, "topics", sweep), burning_in)

    def next_phi(self, sweep: int, burning_in: bool) -> Phi:
        counts, earlier = self.word_counts, self._earlier
        stage = self.ripeness
        early = stage < MOMENTUM_UNTIL
        warm = early or not self.starts_afresh or (sweep <= WARM_SWEEPS and stage < WARM_UNTIL)
        if not early:
            earlier.give_room_to(self._word_sums)
        tables = [counts, earlier.table] if earlier.samples else [counts]
        with ExitStack() as seeded:
            for table in tables:  # both, or momentum would act on the seeds' pseudo-counts
                seeded.enter_context(self.seed_prior.added_to(table, self.backend, stage))
            if not burning_in:
                return self.phi_source.drawn(counts, self.beta, derive_key(self.seed, "phi", sweep))
            phi = self.phi_source.mean(counts, tables[-1], self.beta, warm)
        if early and (sweep - 1) % MOMENTUM_SWEEPS == 0:
            earlier.hold(counts)
        return phi

    def learn_priors(self) -> None:
        self._learn_beta()
        if self.stage >= MOMENTUM_UNTIL:
            self.learn_document_prior("topics", self._cells)

    def keep_sample(self) -> None:
        super().keep_sample()
        if self._draws == 1:
            self._word_sums.add(self.word_counts)
            return
        counts, key = self._counts, derive_key(self.seed, "spread", self.samples)
        with self.seed_prior.added_to(counts.total, self.backend):
            phi = self.phi_source.mean(counts.total, counts.total, self.beta)
        clear(self.backend, counts.own)  # the lists hold the counts now, so their table can be lent
        for shard in self.shards.visit(["words", "topics"]):
            shard.topics.spread(phi, key, counts.own)
        self._word_sums.add(counts.combine())
        self.recount()

    def make_estimate(self, totals: dict[str, Any]) -> TopicCounts:
        estimate = super().make_estimate(totals)
        if self._draws == 1:
            return estimate
        documents = times(estimate.document_counts, self._draws)
        return replace(estimate, samples=self.samples * self._draws, document_counts=documents)

    def log_likelihood(self) -> float:
        words = Histogram.of_tables(self.backend, chunks_of(self.backend, self.word_counts))
        topic_sizes = Histogram.of_totals(words.column_totals(self.k))
        of_topics = self.log_assignments("topics", self._cells)
        of_words = words.log_rising(self.beta) - topic_sizes.log_rising(
            self.beta * len(self.word_counts)
        )
        return (of_topics + of_words) / self.tokens

    def _learn_beta(self) -> None:
        if self.learns_beta and self.ripeness >= MOMENTUM_UNTIL:
            parts = by_chunks(self.backend, lambda t: t.sum(0, np.int64), self.word_counts)
            sizes = self.backend.to_host(sum(parts))[: self.k]
            self.beta = suitable_beta(sizes, len(self.word_counts))

    def _sample(self, phi: Phi, key: int, burning_in: bool) -> None:
        for shard in self.shards.visit(changing=["topics"]):
            shard.topics.sample(phi, key, burning_in, self._counts.own)
        self._counts_changed()

    def _counts_changed(self) -> None:
        self._counts.combine()
        self._document_cells: Histogram | None = None

    def _cells(self) -> Histogram:
        if self._document_cells is None:
            self._document_cells = self.document_cells("topics")
        return self._document_cells
