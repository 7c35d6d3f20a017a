"""Whole chains: planted topics, averaging, and independence from threads and batches."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_info

import gpu_topics as gt
from gpu_topics.backend import select_backend
from gpu_topics.backend.cpu import backend as cpu_backend
from gpu_topics.errors import InputError
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from tests.conftest import GPU, backend_named
from tests.samples import documents_of, planted_documents, random_documents


def fitted(documents, k, backend, sweeps, seed=0):
    return run_chain(LdaSampler(documents, k, backend, seed), Schedule.resolve(sweeps))


def test_planted_topics_and_their_prior_are_recovered(backend):
    alpha = np.array([0.4, 0.2, 0.1, 0.1])
    documents, phi, theta = planted_documents(300, 40, alpha, 150)
    estimate, trace = fitted(documents, 4, backend, 120)
    distances = np.abs(phi[:, None] - estimate.topic_word()).sum(axis=2) / 2
    planted, found = linear_sum_assignment(distances)
    assert distances[planted, found].max() < 0.1
    assert np.abs(estimate.doc_topic()[:, found] - theta).mean() < 0.04
    assert estimate.alpha[found] == pytest.approx(alpha, rel=0.35)
    assert (np.diff(estimate.shares) <= 0).all()
    assert trace[-1][1] > trace[0][1]


@pytest.mark.parametrize("k", [37, 600])
def test_threads_do_not_change_the_result(monkeypatch, k):
    monkeypatch.setattr(cpu_backend, "LEAST_SHARD_COST", 1)
    documents = random_documents([*range(200), 5000, 2049], 500)
    results = [fitted(documents, k, select_backend("cpu", n), 30) for n in (1, 2, 7)]
    for estimate, trace in results[1:]:
        assert trace == results[0][1]
        for name, array in estimate.stored()[1].items():
            assert array.tobytes() == results[0][0].stored()[1][name].tobytes()
    assert fitted(documents, k, select_backend("cpu"), 30, seed=1)[1] != results[0][1]


def test_the_estimate_averages_the_kept_samples(backend, monkeypatch):
    monkeypatch.setattr(backend, "chunk_cells", 48)
    documents = random_documents([4, 0, 9, 30, 1, 0, 0, 0, 12], 11)
    sampler = LdaSampler(documents, 3, backend, 0, alpha=[0.1, 0.2, 0.3], beta=0.01)
    by_word, by_document = np.zeros((3, 11)), np.zeros((9, 3))

    def watch(sweep, _):
        if sweep in (5, 8, 11):
            topics = backend.to_host(sampler.shards[0].topics.values)
            np.add.at(by_word, (topics, documents.words), 1 / 3)
            np.add.at(by_document, (np.repeat(range(9), documents.lengths), topics), 1 / 3)

    estimate, _ = run_chain(sampler, Schedule.resolve(11, burn_in=4, lag=3), watch)
    order = np.round(estimate.alpha * 10).astype(int) - 1
    phi = (by_word + 0.01) / (by_word + 0.01).sum(axis=1, keepdims=True)
    theta = (by_document + [0.1, 0.2, 0.3]) / (documents.lengths[:, None] + 0.6)
    theta[documents.lengths == 0] = np.nan
    np.testing.assert_allclose(estimate.topic_word(), phi[order])
    np.testing.assert_allclose(estimate.doc_topic(), theta[:, order])
    np.testing.assert_allclose(estimate.doc_topic(2, 4), theta[2:4, order])


@pytest.mark.sanitize
def test_a_document_scores_the_same_in_any_batch(cpu, backend, monkeypatch):
    documents, _, _ = planted_documents(60, 20, np.full(3, 0.3), 40)
    estimate, _ = fitted(documents, 3, cpu, 20)
    rows = [[1, 2, 3], [], [7] * 9, [3, 2, 1], [5]]
    together = LdaInference(estimate, backend).infer(documents_of(rows, 40), 0)
    monkeypatch.setattr(backend, "chunk_cells", 32)
    np.testing.assert_array_equal(
        LdaInference(estimate, backend).infer(documents_of(rows[::-1], 40), 0), together[::-1]
    )
    assert np.isnan(together[1]).all()


def test_score_and_next_word_follow_their_definitions(cpu, backend):
    documents, _, _ = planted_documents(60, 20, np.full(3, 0.3), 40)
    estimate, _ = fitted(documents, 3, cpu, 20)
    rows, expected = [[1, 2, 3, 9, 4], [], [8], [7, 7]], 0
    for row in rows:
        beginning = documents_of([row[: len(row) // 2]], 40)
        following = LdaInference(estimate, backend).next_word(beginning, 0)
        assert following.sum() == pytest.approx(1)
        expected += np.log(following[row[len(row) // 2 :]]).sum()
    assert LdaInference(estimate, backend).score(documents_of(rows, 40), 0) == (
        pytest.approx(expected),
        5,
    )


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_a_million_token_document_beside_one_of_one_token(device):
    documents = documents_of([np.zeros(10**6, int), [1], np.arange(5000) % 3])
    estimate, _ = fitted(documents, 5, backend_named(device), 12)
    totals = estimate.document_counts.dense().sum(axis=1)
    assert totals.tolist() == (documents.lengths * estimate.samples).tolist()
    assert estimate.doc_topic().sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": 2.5}, "k must be"),
        ({"k": 10**5}, "8,192"),
        ({"seed": -1}, "seed must be"),
        ({"alpha": [1, 2, 3]}, "one number or 2 numbers"),
        ({"alpha": float("nan")}, "alpha must be from"),
        ({"beta": 0}, "beta must be from"),
    ],
)
def test_bad_settings_are_named(cpu, settings, message):
    with pytest.raises(InputError, match=message):
        LdaSampler(documents_of([[0]]), backend=cpu, **{"k": 2, "seed": 0} | settings)


def test_a_schedule_always_keeps_the_last_sweep():
    for sweeps, burn_in, lag in (1, None, None), (1000, None, None), (10, 9, 50), (20, 3, 4):
        schedule = Schedule.resolve(sweeps, burn_in, lag)
        assert schedule.keeps(sweeps)
        assert sum(map(schedule.keeps, range(1, sweeps + 1))) == schedule.samples
    with pytest.raises(InputError, match="leaves none"):
        Schedule.resolve(10, 10)


def test_matrix_products_keep_to_the_threads_of_a_fit():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    texts, seen = [["rain", "wind"], ["wheat", "barley"]], []
    gt.fit(texts, 2, sweeps=2, device="cpu")  # which loads every library
    before = blas_threads()
    gt.fit(texts, 2, sweeps=2, threads=1, progress=lambda *_: seen.append(blas_threads()))
    assert seen and all(counts <= {1} for counts in seen) and blas_threads() == before
