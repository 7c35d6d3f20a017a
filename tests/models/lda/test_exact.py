"""The chain's long-run frequencies against the posterior, found by enumeration."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from gpu_topics.backend.cpu import compiler
from gpu_topics.corpus.terms import Features
from gpu_topics.models.lda import phi as lda_phi
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.lda.phi import PhiSource
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling import pieces
from gpu_topics.sampling.assignments import Assignments
from gpu_topics.sampling.covariates import CovariatePrior
from gpu_topics.sampling.document_prior import DocumentPrior
from gpu_topics.sampling.engine import run_sweep
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts
from tests.samples import documents_of

ROWS = [[0, 0, 1], [], [2, 1]]
ALPHA, BETA = np.array([0.4, 0.9]), 0.5
SWEEPS = 12_000
TOLERANCE = 0.04  # in total variation; chance alone gives about 0.025
TABLE = np.array([[2.0, 0.0], [0.1, 1.0], [0.0, 0.5]])
FEATURES = Features(np.int32([[0, 1], [0, 0], [2, 1]]), np.float32([[1, 0.5], [0, 0], [1, 0.25]]))
SUMS = np.array([[2.05, 0.5], [0, 0], [0.025, 0.75]])
OWN_ALPHAS = {False: ALPHA + SUMS, True: ALPHA * np.exp(SUMS)}
ADDED = DocumentPrior(table=TABLE, features=FEATURES)
MULTIPLIED = CovariatePrior(table=TABLE, features=FEATURES, terms=())


def log_joint(rows, topics, alpha, beta):
    documents = documents_of(rows)
    by_word = np.zeros((alpha.shape[-1], documents.vocabulary_size))
    by_document = np.zeros((len(rows), alpha.shape[-1]))
    np.add.at(by_word, (topics, documents.words), 1)
    np.add.at(by_document, (np.repeat(range(len(rows)), documents.lengths), topics), 1)

    def polya(counts, prior):
        whole = gammaln(prior.sum(axis=-1)) - gammaln(prior.sum(axis=-1) + counts.sum(axis=1))
        return whole.sum() + (gammaln(counts + prior) - gammaln(prior)).sum()

    return polya(by_word, np.full(by_word.shape[1], beta)) + polya(by_document, alpha)


def distance_from_posterior(backend, rows=ROWS, alpha=ALPHA, beta=BETA, burning_in=False, own=None):
    documents, k = documents_of(rows), len(alpha)
    states = list(product(range(k), repeat=len(documents.words)))
    alphas = OWN_ALPHAS[own.exponential] if own else alpha
    posterior = softmax([log_joint(rows, list(state), alphas, beta) for state in states])
    visits = dict.fromkeys(states, 0)
    sampler = LdaSampler(documents, k, backend, 0, alpha, beta)
    sampler.document_prior = own
    sampler.start()
    for sweep in range(SWEEPS):
        run_sweep(sampler, sweep, burning_in)
        visits[tuple(backend.to_host(sampler.shards[0].topics.values).tolist())] += 1
    return np.abs(np.array(list(visits.values())) / SWEEPS - posterior).sum() / 2


def test_frequencies_match_the_posterior(backend):
    assert distance_from_posterior(backend) < TOLERANCE


def test_documents_cut_into_pieces_match_the_posterior(backend, monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 2)
    assert distance_from_posterior(backend) < TOLERANCE


@pytest.mark.parametrize(("bound", "longest"), [(0.5, 9), (4, 2), (100, 9)])
def test_draws_from_lists_match_the_posterior(backend, monkeypatch, bound, longest):
    """The bounds make most draws heavy, most light, and most refused until the row is read."""
    monkeypatch.setattr("gpu_topics.models.lda.sampler.LEAST_LISTED_K", 1)
    monkeypatch.setattr(compiler, "WIDEST_FIXED", 0)
    monkeypatch.setattr(lda_phi, "BOUND_IN_BETAS", bound)
    monkeypatch.setattr(pieces, "LONGEST_PIECE", longest)
    assert distance_from_posterior(backend) < TOLERANCE


@pytest.mark.parametrize(("own", "longest"), [(ADDED, 9), (MULTIPLIED, 2)])
def test_documents_with_their_own_priors_match_the_posterior(backend, monkeypatch, own, longest):
    """In the second case, one document is whole and one is cut into pieces."""
    monkeypatch.setattr(pieces, "LONGEST_PIECE", longest)
    assert distance_from_posterior(backend, own=own) < TOLERANCE


def test_empty_topics_are_exact_when_their_draws_underflow(cpu):
    # With phi even in an empty topic, the second word would often share the first one's topic.
    assert distance_from_posterior(cpu, [[0], [0], [1]], np.ones(3), 0.002) < 2 * TOLERANCE


def test_the_check_fails_if_phi_is_not_drawn(cpu, monkeypatch):
    def mean(self, counts, beta, key):
        return replace(self.mean(counts, counts, beta), holds_own_count=False)

    monkeypatch.setattr(PhiSource, "drawn", mean)
    assert distance_from_posterior(cpu) > 1.5 * TOLERANCE


def test_the_check_fails_for_burn_in_sweeps(cpu):
    assert distance_from_posterior(cpu, burning_in=True) > 1.5 * TOLERANCE


def test_the_check_fails_if_a_token_counts_itself(cpu, monkeypatch):
    long_table = Assignments.long_table
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 1)
    monkeypatch.setattr(
        Assignments, "long_table", lambda self, key: long_table(self, None) + self.device_prior
    )
    assert distance_from_posterior(cpu) > 1.5 * TOLERANCE


@pytest.mark.parametrize("own", [None, ADDED, MULTIPLIED])
def test_log_likelihood_is_the_joint_probability(backend, own):
    sampler = LdaSampler(documents_of(ROWS), 2, backend, 0, ALPHA, BETA)
    sampler.document_prior, alphas = own, OWN_ALPHAS[own.exponential] if own else ALPHA
    sampler.start()
    for sweep in range(5):
        run_sweep(sampler, sweep, False)
        expected = (
            log_joint(ROWS, backend.to_host(sampler.shards[0].topics.values), alphas, BETA) / 5
        )
        assert sampler.log_likelihood() == pytest.approx(expected, rel=1e-5 if own else 1e-6)


@pytest.mark.parametrize("own", [None, MULTIPLIED])
def test_inference_gives_the_posterior_mean(backend, own):
    alpha, features = (OWN_ALPHAS[True][0], FEATURES[:1]) if own else (ALPHA, None)
    counts = np.array([9, 1, 3, 4, 1, 12], np.uint8)
    table = SparseCounts(np.arange(0, 7, 2), np.array([0, 1] * 3, np.uint16), counts, 2)
    estimate = TopicCounts(
        alpha=ALPHA, beta=BETA, samples=1, word_counts=table, document_counts=table, prior=own
    )
    words, phi = [0, 2, 1, 0], estimate.topic_word()
    states = np.array(list(product(range(2), repeat=len(words))))
    sizes = np.stack([(states == topic).sum(axis=1) for topic in range(2)], axis=1)
    weights = softmax(np.log(phi[states, words]).sum(axis=1) + gammaln(sizes + alpha).sum(axis=1))
    expected = weights @ (sizes + alpha) / (len(words) + alpha.sum())
    found = [
        LdaInference(estimate, backend).infer(documents_of([words]), seed, features)[0]
        for seed in range(30)
    ]
    assert np.mean(found, axis=0) == pytest.approx(expected, abs=0.025)
