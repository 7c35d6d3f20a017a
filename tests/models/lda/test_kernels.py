"""The sweep, on every back end, against a plain version of it and against its own counts."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gpu_topics.backend.keys import derive_key, random_bits
from gpu_topics.models.lda import phi as lda_phi
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.sweep import DRAWS
from gpu_topics.sampling import pieces
from gpu_topics.sampling.engine import run_sweep
from gpu_topics.sampling.priors import MAX_TOPICS
from tests.samples import documents_of, random_documents

pytestmark = pytest.mark.sanitize

# One k for each shape of team, with and without padding.
TOPIC_COUNTS = [1, 20, 128, 130, 300, 1000, 4096, MAX_TOPICS]


def started(documents, k, backend, **priors):
    sampler = LdaSampler(documents, k, backend, 5, **priors)
    sampler.start()
    return sampler


def assert_counts_follow_topics(sampler):
    topics = sampler.backend.to_host(sampler.shards[0].topics.values)
    assert topics.max() < sampler.k
    expected = np.zeros(sampler.word_counts.shape, np.int32)
    np.add.at(expected, (sampler.documents.words, topics), 1)
    assert (sampler.backend.to_host(sampler.word_counts) == expected).all()


@pytest.mark.parametrize("k", TOPIC_COUNTS)
@pytest.mark.parametrize("burning_in", [True, False])
def test_each_draw_inverts_its_conditional_distribution(backend, k, burning_in, monkeypatch):
    monkeypatch.setattr("gpu_topics.models.lda.sampler.LEAST_LISTED_K", MAX_TOPICS + 1)
    documents = random_documents([0, 1, 2, 33, 64, 7, 0, 5, 9, 70, 3, 3], 30)
    alpha = np.random.default_rng(0).uniform(0.01, 3, k) / np.sqrt(k)
    sampler = started(documents, k, backend, alpha=alpha)
    topics = backend.to_host(sampler.shards[0].topics.values).copy()
    run_sweep(sampler, 1, burning_in)
    drawn = backend.to_host(sampler.shards[0].topics.values)
    phi, scale = (backend.to_host(a)[..., :k] for a in (sampler.phi.weights, sampler.phi.scale))
    keys = random_bits(
        np.uint64(derive_key(5, "topics", 1)), backend.to_host(sampler.shards[0].pieces.keys)
    )
    order = np.argsort(np.arange(k) % 16, kind="stable")

    for row, key in zip(np.flatnonzero(documents.lengths), keys, strict=True):
        start, end = documents.offsets[row : row + 2]
        uniforms = (random_bits(key, np.arange(end - start, dtype=np.uint64)) >> 41) / 2**23
        for token, u in zip(range(start, end), uniforms, strict=True):
            own = np.arange(k) == topics[token]
            others = np.bincount(topics[start:end], minlength=k) - own
            weights = (others + alpha) * (phi[documents.words[token]] - own * burning_in) * scale
            ends = np.append(0, np.cumsum(weights[order])) / weights.sum()
            place = np.flatnonzero(order == drawn[token])[0]
            assert ends[place] - 2e-5 <= u <= ends[place + 1] + 2e-5
            topics[token] = drawn[token]
    assert_counts_follow_topics(sampler)


@pytest.mark.parametrize("k", [20, 300, 600, 1100])
def test_kernels_and_twins_agree_with_long_documents(cpu, kernels, k, monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 50)
    documents = random_documents([3, 170, 0, 50, 51, 20, 99], 40)
    ours, theirs = started(documents, k, cpu), started(documents, k, kernels)
    for sweep, burning_in in enumerate([True, True, False, False]):
        # From the same state, since one draw that rounds differently changes all later sweeps.
        theirs.shards[0].topics.values[...] = kernels.to_device(ours.shards[0].topics.values)
        theirs.word_counts[...] = kernels.to_device(ours.word_counts)
        for sampler in ours, theirs:
            run_sweep(sampler, sweep, burning_in)
        drawn = kernels.to_host(theirs.shards[0].topics.values)
        assert (ours.shards[0].topics.values == drawn).mean() > 0.97
    assert_counts_follow_topics(theirs)


@pytest.mark.parametrize("burning_in", [True, False])
def test_a_short_piece_draws_the_same_whichever_came_before_it(cpu, burning_in, monkeypatch):
    lengths = np.random.default_rng(0).integers(1, 60, 100)
    documents, drawn = random_documents(lengths, 40), []
    for shards in (lambda items, _: [(0, items)], lambda items, _: pairwise(range(items + 1))):
        monkeypatch.setattr(cpu, "_shards", lambda *work, shards=shards: list(shards(*work)))
        sampler = started(documents, 700, cpu)
        run_sweep(sampler, 1, burning_in)
        drawn.append(sampler.shards[0].topics.values)
    assert (drawn[0] == drawn[1]).all()


@pytest.mark.parametrize("burning_in", [True, False])
def test_draws_from_long_lists_have_their_conditional_distribution(
    backend, burning_in, monkeypatch
):
    # So low a bound overflows the rarer words' lists, and has to be raised.
    monkeypatch.setattr(lda_phi, "BOUND_IN_BETAS", 1e-3)
    k, random = 700, np.random.default_rng(0)
    words = np.append(random.choice(3, 6000, p=[0.8, 0.19, 0.01]), np.arange(3, 300))
    alpha = random.uniform(0.1, 1, k)
    sampler = started(documents_of(words[:, None]), k, backend, alpha=alpha, beta=0.2)
    old, counts = (
        backend.to_host(a).copy() for a in (sampler.shards[0].topics.values, sampler.word_counts)
    )
    run_sweep(sampler, 1, burning_in)
    phi = counts + 0.2 if burning_in else backend.to_host(sampler.phi.weights)
    chances = phi[words, :k] - burning_in * (np.arange(k) == old[:, None])
    chances *= alpha * backend.to_host(sampler.phi.scale)[:k]
    chances /= chances.sum(axis=1, keepdims=True)
    drawn = chances[np.arange(len(words)), backend.to_host(sampler.shards[0].topics.values)][
        :, None
    ]
    comm = (chances * (chances < drawn)).sum(axis=1) + drawn[:, 0] * random.random(len(words))
    assert stats.kstest(comm, "uniform").pvalue > 1e-3
    assert_counts_follow_topics(sampler)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.lists(st.integers(0, 6), max_size=40), min_size=1, max_size=12).filter(any),
    k=st.sampled_from([17, 32, 600]),
    alpha=st.sampled_from([1e-6, 0.1, 1e6]),
    beta=st.sampled_from([1e-6, 0.01, 1e6]),
)
def test_counts_stay_whole_at_extreme_priors(backend, rows, k, alpha, beta):
    sampler = started(documents_of(rows), k, backend, alpha=alpha, beta=beta)
    for sweep in range(4):
        run_sweep(sampler, sweep, burning_in=sweep < 2)
        assert_counts_follow_topics(sampler)
    assert np.isfinite(sampler.log_likelihood())
    sampler.keep_sample()
    estimate = sampler.estimate()
    assert estimate.word_counts.counts.sum() == estimate.samples * sampler.tokens
    assert estimate.word_counts.columns.max() < k


def test_a_launch_refuses_arguments_that_the_kernel_would_misread(backend):
    xp = backend.xp
    good = {"words": xp.zeros(4, np.int32), "values": xp.zeros(4, np.uint16), "width": 16}
    table = xp.zeros(16, np.int32)
    for bad in {"words": xp.zeros(4, np.int64)}, {"words": xp.zeros(8, np.int32)[::2]}, {"k": 1}:
        with pytest.raises(TypeError, match=next(iter(bad))):
            backend.launch("count_by_word", 4, 0, table=table, **good | bad)
    backend.launch("count_by_word", 0, 0, table=table, **good)
    assert not backend.to_host(table).any()


def conditionals(sampler, topics):
    """Each token's, given all the others, by the collapsed model's definition."""
    documents, k, beta = sampler.documents, sampler.k, sampler.beta
    rows, own = np.repeat(np.arange(len(documents)), documents.lengths), np.eye(k)[topics]
    by_document, by_word = ((x[:, None] == x) @ own - own for x in (rows, documents.words))
    totals = own.sum(axis=0) - own + beta * documents.vocabulary_size
    chances = (by_document + sampler.priors["topics"]) * (by_word + beta) / totals
    return chances / chances.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("k", [3, 40, 600])
def test_a_kept_sample_spreads_tokens_by_their_conditionals(backend, k, monkeypatch):
    monkeypatch.setattr("gpu_topics.models.lda.sampler.LEAST_LISTED_K", 1)
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 50)
    documents, samples = random_documents([3, 120, 0, 1, 45, 20], 6), 40
    alpha = np.random.default_rng(0).uniform(0.1, 5, k) / k
    sampler = started(documents, k, backend, alpha=alpha, beta=0.3)
    topics = backend.to_host(sampler.shards[0].topics.values).copy()
    for _ in range(samples):
        sampler.keep_sample()
    assert (backend.to_host(sampler.shards[0].topics.values) == topics).all()
    assert_counts_follow_topics(sampler)

    estimate, words = sampler.make_estimate(sampler.totals()), np.eye(6)[documents.words].T
    assert (estimate.document_counts.dense().sum(1) == estimate.samples * documents.lengths).all()
    found = estimate.word_counts.dense()
    assert (found.sum(axis=1) == estimate.samples * words.sum(axis=1)).all()
    # A topic has two stretches of the evenly spaced draws, and each misses its mean by under one.
    means = conditionals(sampler, topics) * DRAWS
    variance = samples * words @ np.minimum(2 * means, 1)
    assert (abs(found - samples * words @ means) < 4.5 * variance**0.5 + 2).all()
