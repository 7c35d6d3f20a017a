"""The sequential oracle against enumeration, and the parallel sampler against the oracle."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln

from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from tests.models.window.oracle import Oracle, compare, contexts_of
from tests.models.window.texts import assigned, planted, swept, uneven
from tests.samples import documents_of

TINY = documents_of([np.array([0, 0, 1]), np.array([0])], 2)
ALPHA, GAMMA, BETA = np.array([0.4, 1.1]), np.array([0.9, 0.5]), 0.3


def log_polya(counts, prior):
    """Of one sequence for each row of counts."""
    prior = np.broadcast_to(prior, counts.shape)
    rows = gammaln(prior.sum(axis=-1)) - gammaln((prior + counts).sum(axis=-1))
    return rows.sum() + (gammaln(prior + counts) - gammaln(prior)).sum()


def count_tables(documents, topics, lags, k, window):
    size, tokens = documents.vocabulary_size, np.arange(len(topics))
    rows = np.repeat(np.arange(len(documents)), documents.lengths)
    by_topic, by_lag = np.zeros((len(documents), k)), np.zeros((len(documents), window))
    cells = np.zeros((k, size + 1, size))
    np.add.at(by_topic, (rows, topics), 1)
    np.add.at(by_lag, (rows, lags), 1)
    np.add.at(cells, (topics, contexts_of(documents, window)[tokens, lags], documents.words), 1)
    return by_topic, by_lag, cells


def backoff_probability(cells, strength):
    """With the base integrated out, as a sum over each cell's number of tables."""
    occupied, total = [tuple(cell) for cell in np.argwhere(cells)], 0
    stirling = [np.poly(-np.arange(cells[cell]))[::-1] for cell in occupied]
    for tables in itertools.product(*(range(1, len(row)) for row in stirling)):
        by_word = np.zeros_like(cells[:, 0])
        for (topic, _, word), opened in zip(occupied, tables, strict=True):
            by_word[topic, word] += opened
        ways = math.prod(row[opened] for row, opened in zip(stirling, tables, strict=True))
        total += ways * strength ** sum(tables) * np.exp(log_polya(by_word, BETA))
    return total * np.exp((gammaln(strength) - gammaln(strength + cells.sum(axis=2))).sum())


@pytest.mark.parametrize("strength", [None, 1.5])
def test_the_oracle_visits_each_state_as_often_as_enumeration_says(strength):
    exact = {}
    for state in itertools.product(range(2), repeat=8):
        by_topic, by_lag, cells = count_tables(TINY, list(state[:4]), list(state[4:]), 2, 2)
        words = backoff_probability(cells, strength) if strength else np.exp(log_polya(cells, BETA))
        exact[state] = words * np.exp(log_polya(by_topic, ALPHA) + log_polya(by_lag, GAMMA))
    oracle, visits, sweeps = Oracle(TINY, ALPHA, GAMMA, BETA, strength), Counter(), 40_000
    for _ in range(sweeps):
        oracle.sweep()
        visits[*oracle.topics.tolist(), *oracle.lags.tolist()] += 1
    total = sum(exact.values())
    assert sum(abs(visits[state] / sweeps - p / total) for state, p in exact.items()) / 2 < 0.04


@pytest.mark.parametrize("window", [1, 3])
@pytest.mark.parametrize("prior", ["flat", "backoff"])
def test_the_parallel_sampler_stays_close_to_the_oracle(cpu, prior, window):
    documents, _ = planted(500, 60, 300, 3, np.ones(window) / window, following=0.3)
    fixed = {"alpha": 0.3, "gamma": 1.0, "strength": 10.0 if prior == "backoff" else None}
    settings = WindowSettings.resolve(3, window, prior, **fixed)
    texts = documents.between(0, 300), documents.between(300, 500)
    ours, oracle = compare(*texts, 3, settings, Schedule.resolve(800), cpu)
    assert ours[0] == pytest.approx(oracle[0], rel=0.02)
    assert ours[1] == pytest.approx(oracle[1], abs=0.05)


def test_a_pair_repeated_within_a_document_is_sampled_in_order(cpu):
    """Rounds cannot part these occurrences; with stale counts they would keep swapping topics."""
    words = np.arange(600).reshape(-1, 6)
    documents = documents_of(list(np.hstack([words, words])), 600)
    settings = WindowSettings.resolve(4, 1, "flat")
    ours, oracle = compare(documents, documents, 4, settings, Schedule.resolve(200), cpu)
    assert ours[1] == pytest.approx(oracle[1], abs=0.02) and oracle[1] > 0.9


def test_planted_lags_and_pair_topics_are_recovered(cpu):
    lag_shares = [0.1, 0, 0.6, 0, 0.3]
    documents, successors = planted(400, 100, 40, 3, lag_shares, following=0.9)
    sampler = WindowSampler(documents, 3, cpu, 0, WindowSettings.resolve(3, 5))
    estimate, trace = run_chain(sampler, Schedule.resolve(300))
    assert estimate.lag_counts / estimate.lag_counts.sum() == pytest.approx(lag_shares, abs=0.06)
    assert np.argsort(estimate.gamma)[-3:].tolist() == [0, 4, 2]
    assert trace[-1][1] > trace[0][1]
    sources = set()
    for pairs in estimate.top_pairs(10):
        matches = sum(successors[:, context] == word for context, word, _ in pairs)
        assert matches.max() == 10
        sources.add(matches.argmax())
    assert len(sources) == 3


def test_the_learned_strength_is_the_planted_one(cpu):
    random, size, strength = np.random.default_rng(0), 60, 8.0
    following = random.dirichlet(np.full(size, strength / size), size).cumsum(axis=1)
    words = np.zeros((100, 200), int)
    for place in range(1, 200):
        words[:, place] = (random.random((100, 1)) > following[words[:, place - 1], :-1]).sum(
            axis=1
        )
    sampler = WindowSampler(
        documents_of(list(words), size), 1, cpu, 0, WindowSettings.resolve(1, 1)
    )
    assert run_chain(sampler, Schedule.resolve(200))[0].strength == pytest.approx(
        strength, rel=0.15
    )


@pytest.mark.parametrize("prior", ["flat", "backoff"])
def test_the_trace_is_the_joint_probability(cpu, prior):
    documents = uneven([40, 0, 7, 90], 9)
    sampler = swept(documents, 2, cpu, window=2, prior=prior, alpha=ALPHA, gamma=GAMMA, beta=BETA)
    topics, lags, tables = assigned(sampler)
    by_topic, by_lag, cells = count_tables(documents, topics, lags, 2, 2)
    base = np.full((2, 1, 9), BETA)
    np.add.at(base, (topics, 0, documents.words), tables)
    base *= sampler.strength / base.sum(axis=2, keepdims=True)
    expected = log_polya(by_topic, ALPHA) + log_polya(by_lag, GAMMA) + log_polya(cells, base)
    assert sampler.log_likelihood() == pytest.approx(expected / len(topics), rel=1e-5)
