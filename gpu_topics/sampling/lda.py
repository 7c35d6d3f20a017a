"""Partially collapsed Gibbs sampling for LDA."""

from typing import Any

from ..backend import Backend
from ..backend.keys import derive_key
from ..documents import Documents
from ..errors import InputError
from ..seeds.steering import UNSEEDED, Steering
from . import word_lists
from .choices import Choices
from .lda_estimate import LdaEstimate
from .lda_phi import PhiSource
from .lda_sweep import Phi, sample_topics
from .passages import START_SWEEPS
from .phrase_pieces import PhrasePieces, pieces_of
from .polya import Histogram, learn_prior
from .priors import check_seed, check_topic_count, topic_prior, word_prior
from .sparse_counts import SparseSum, sum_type
from .tables import chunks_of, zero_counts

HOTTEST_BETA_IN_COUNTS = 0.5  # as a share of the mean count in the words' table


class LdaSampler:
    """After burn-in, phi is drawn before each sweep, and the chain is exact.

    In burn-in, phi's mean without the token's own count stands in: it mixes about twice as fast.
    Topics start from passages of the corpus, and beta starts high and cools to its value, which
    keeps words from sticking to their first topics. An `alpha` that is not given is learned once
    beta is cool; sooner, it would starve the smaller topics.
    """

    rounds = 1
    heat = 0.0

    def __init__(
        self,
        documents: Documents,
        k: int,
        backend: Backend,
        seed: int,
        alpha: Any = None,
        beta: float | None = None,
        steering: Steering = UNSEEDED,
    ) -> None:
        if not len(documents.words):
            raise InputError("there are no words to model: every document is empty")
        self.documents, self.backend = documents, backend
        self.k, self.seed = check_topic_count(k), check_seed(seed)
        self.first_alpha, self.learns_alpha = topic_prior(alpha, self.k), alpha is None
        self.beta, self.steering = word_prior(beta), steering

    def start(self) -> None:
        backend, k, words = self.backend, self.k, self.documents.vocabulary_size
        self._word_sums = zero_counts(backend, words, k)
        self.pieces = pieces_of(self.documents, backend)
        self.topics = Choices(self.pieces, self.first_alpha, derive_key(self.seed, "start"))
        self.word_counts = self.pieces.word_counts(self.topics.values, words, k)
        word_totals = backend.to_host(self.word_counts.sum(axis=1))
        listed = k >= word_lists.LEAST_LISTED_K and not isinstance(self.pieces, PhrasePieces)
        self.phi_source = PhiSource(backend, word_totals, k, listed, self.steering)
        self._lengths = Histogram.of_totals(self.documents.lengths)
        self._document_sums = SparseSum(backend, k, int(self._lengths.counts.max()))
        self._commonest_word = int(word_totals.max())
        self._document_cells: Histogram | None = None
        phi = self.phi_source.of_passages(self.documents, derive_key(self.seed, "passages"))
        for sweep in range(START_SWEEPS):
            key = derive_key(self.seed, "start", sweep)
            sample_topics(self.topics, phi, key, True, self.word_counts)

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        self.phi = self.next_phi(sweep, burning_in)
        key = derive_key(self.seed, "topics", sweep)
        sample_topics(self.topics, self.phi, key, burning_in, self.word_counts)
        self._document_cells = None

    def next_phi(self, sweep: int, burning_in: bool) -> Phi:
        if not burning_in:
            key = derive_key(self.seed, "phi", sweep)
            return self.phi_source.drawn(self.word_counts, self.beta, key)
        mean_count = len(self.documents.words) / (self.k * self.documents.vocabulary_size)
        hottest = max(1.0, HOTTEST_BETA_IN_COUNTS * mean_count / self.beta)
        return self.phi_source.mean(self.word_counts, self.beta * hottest**self.heat, self.heat)

    def learn_priors(self) -> None:
        if self.learns_alpha and not self.heat:
            self.topics.set_prior(learn_prior(self.topics.prior, self._cells(), self._lengths))

    def keep_sample(self) -> None:
        self._document_sums.add(self.pieces.document_counts(self.topics.values, self.k))
        largest = self._document_sums.samples * self._commonest_word
        self._word_sums = self._word_sums.astype(sum_type(largest), copy=False)
        self._word_sums += self.word_counts

    def log_likelihood(self) -> float:
        alpha, cells = self.topics.prior, self._cells()
        words = Histogram.of_tables(self.backend, chunks_of(self.backend, self.word_counts))
        topic_sizes = Histogram.of_totals(cells.column_totals(self.k))
        of_topics = cells.log_rising(alpha) - self._lengths.log_rising(alpha.sum())
        of_words = words.log_rising(self.beta) - topic_sizes.log_rising(
            self.beta * len(self.word_counts)
        )
        return (of_topics + of_words) / self.pieces.tokens

    def estimate(self) -> LdaEstimate:
        word_sums = SparseSum(
            self.backend, self.k, self._document_sums.samples * self._commonest_word
        )
        word_sums.add(chunks_of(self.backend, self._word_sums))
        return LdaEstimate(
            self.topics.prior,
            self.beta,
            self._document_sums.samples,
            word_sums.total(),
            self._document_sums.total(),
        ).by_falling_share()

    def _cells(self) -> Histogram:
        if self._document_cells is None:
            tables = self.pieces.document_counts(self.topics.values, self.k)
            self._document_cells = Histogram.of_tables(self.backend, tables)
        return self._document_cells
