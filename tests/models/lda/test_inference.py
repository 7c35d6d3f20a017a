"""New documents: their short burn-in, and a large k, where a token draws from its word's list."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.stats import betabinom

from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.lda.sweep import Topics
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts
from tests.samples import documents_of

K, WORDS = 600, 12


@pytest.fixture(scope="module")
def estimate():
    """Three topics have most of the prior. Others have faint counts, which no list holds."""
    random = np.random.default_rng(0)
    counts = random.poisson(0.3, (WORDS, K))
    counts[:, :3] = random.integers(0, 400, (WORDS, 3))
    rows, columns = np.nonzero(counts)
    offsets = np.searchsorted(rows, np.arange(WORDS + 1))
    table = SparseCounts(offsets, columns.astype(np.uint16), counts[rows, columns], K)
    alpha = np.where(np.arange(K) < 3, 0.3, 0.001)
    return TopicCounts(alpha=alpha, beta=0.1, samples=4, word_counts=table, document_counts=table)


def test_shares_are_the_posterior_mean(cpu, estimate):
    pairs, phi, alpha = list(product(range(WORDS), repeat=2)), estimate.topic_word(), estimate.alpha
    expected = []
    for first, second in pairs:
        joint = np.outer(phi[:, first] * alpha, phi[:, second] * alpha)
        joint[np.diag_indices(K)] *= 1 + 1 / alpha
        expected.append(((joint.sum(0) + joint.sum(1)) / joint.sum() + alpha) / (2 + alpha.sum()))
    inference = LdaInference(estimate, cpu)
    assert inference.phi.lists
    found = np.mean([inference.infer(documents_of(pairs), seed) for seed in range(8)], axis=0)
    found, expected = (np.add.reduceat(each, range(4), axis=1) for each in (found, expected))
    assert np.abs(found - expected).mean() < 0.015
    assert np.abs((found - expected).mean(axis=0)).max() < 0.005


def test_a_short_document_between_two_topics_does_not_always_fall_to_one(cpu):
    table = SparseCounts.of_dense(np.array([[5120, 4880], [4880, 5120]]))
    alpha, length = np.full(2, 0.01), 16
    estimate = TopicCounts(
        alpha=alpha, beta=0.01, samples=1, word_counts=table, document_counts=table
    )
    first = np.arange(length + 1)
    chances = betabinom.pmf(first, length, *alpha) * (5120 / 4880) ** first
    expected = np.average((first + alpha[0]) / (length + alpha.sum()), weights=chances)
    inference, document = LdaInference(estimate, cpu), documents_of([[0] * length])
    found = np.mean([inference.infer(document, seed)[0, 0] for seed in range(100)])
    assert found == pytest.approx(expected, abs=0.2)


def test_shares_and_scores_do_not_depend_on_the_other_documents(cpu, estimate):
    random = np.random.default_rng(1)
    texts = [random.integers(0, WORDS, length).tolist() for length in range(1, 400, 10)]
    inference, alone = LdaInference(estimate, cpu), [documents_of([text]) for text in texts[::13]]
    shares = np.vstack([inference.infer(document, 0) for document in alone])
    np.testing.assert_array_equal(shares, inference.infer(documents_of(texts), 0)[::13])
    scores = sum(inference.score(document, 0)[0] for document in alone)
    assert scores == pytest.approx(inference.score(documents_of(texts[::13]), 0)[0], rel=1e-12)


@pytest.mark.sanitize
def test_kernels_and_twins_agree_on_new_documents(cpu, kernels, estimate, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.inference.SAMPLES", 2)
    random = np.random.default_rng(2)
    documents = documents_of([random.integers(0, WORDS, n).tolist() for n in (3, 0, 45, 1, 8)])
    ours, twin = (LdaInference(estimate, backend) for backend in (kernels, cpu))
    assert ours.phi.lists
    np.testing.assert_allclose(ours.infer(documents, 0), twin.infer(documents, 0))
    assert ours.score(documents, 0) == pytest.approx(twin.score(documents, 0))


@pytest.mark.parametrize("length", [12, 150, 2500])
def test_a_short_burn_in_is_as_near_to_a_long_chain_as_a_whole_one(cpu, length):
    random = np.random.default_rng(length)
    phi = random.dirichlet(np.full(200, 0.1), 12)
    counts = np.ceil(3000 * phi.T).astype(np.int64).ravel()
    table = SparseCounts(
        np.arange(201) * 12, np.tile(np.arange(12, dtype=np.uint16), 200), counts, 12
    )
    estimate = TopicCounts(
        alpha=np.full(12, 0.1), beta=0.01, samples=1, word_counts=table, document_counts=table
    )
    mixes = random.dirichlet(estimate.alpha, 30_000 // length) @ phi
    documents = documents_of([random.choice(200, length, p=mix).tolist() for mix in mixes])
    inference = LdaInference(estimate, cpu)

    def from_random_topics(seed, sweeps):
        topics = Topics(Pieces(documents, cpu), estimate.alpha, seed)
        chain = [topics], partial(topics.sample, inference.phi)
        return inference.means_of(chain, seed, None, sweeps)[0]

    long = from_random_topics(1, (100, 600))
    whole = np.abs(from_random_topics(2, (30, 70)) - long).mean()
    assert np.abs(inference.infer(documents, 3) - long).mean() < 1.25 * whole
