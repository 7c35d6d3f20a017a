"""What shortens burn-in: momentum in the counts, and a warm beta."""

import numpy as np
import pytest

from gpu_topics.models.lda import phi as lda_phi
from gpu_topics.models.lda import sampler as lda
from gpu_topics.models.lda.phi import PhiSource
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.tables import padded_width
from gpu_topics.seed_words.prior import SeedCells, SeedPrior
from tests.samples import planted_documents


def rows_of(phi, backend, k):
    """Unscaled, whether the sweep reads them whole or from lists."""
    if not phi.lists:
        return backend.to_host(phi.weights)[:, :k]
    starts, lines, bounds, values, topics = map(backend.to_host, phi.lists.arrays)
    rows = np.repeat(bounds[:, None], k, axis=1)
    for row, start, end in zip(rows, starts, starts[:-1] + 16 * lines, strict=False):
        np.add.at(row, topics[start:end], values[start:end])
    return rows


def mean_phi(backend, counts, earlier, listed, warm=False):
    k = counts.shape[1]
    padding = (0, 0), (0, padded_width(k) - k)
    tables = (backend.to_device(np.pad(t, padding).astype(np.int32)) for t in (counts, earlier))
    phi = PhiSource(backend, counts.sum(axis=1), k, listed).mean(*tables, 0.01, warm)
    return rows_of(phi, backend, k), backend.to_host(phi.scale)[:k]


@pytest.mark.sanitize
@pytest.mark.parametrize("listed", [False, True])
def test_counts_are_carried_half_as_far_again(backend, listed):
    random = np.random.default_rng(0)
    counts, earlier = random.geometric(0.1, (2, 70, 90)) * (random.random((2, 70, 90)) < 0.4)
    carried = np.maximum(counts + np.trunc((counts - earlier) / 2), counts > 0) + 0.01
    rows, scale = mean_phi(backend, counts, earlier, listed)
    assert rows == pytest.approx(carried, rel=1e-6)
    assert scale == pytest.approx(1 / carried.sum(axis=0), rel=1e-5)


@pytest.mark.parametrize("listed", [False, True])
def test_the_largest_count_does_not_wrap(backend, listed):
    counts = np.array([[2**31 - 5, 1], [0, 7]])
    rows, scale = mean_phi(backend, counts, 0 * counts, listed)
    assert rows[0, 0] == pytest.approx(2**31)
    assert rows[0, 0] * scale[0] == pytest.approx(1)


@pytest.mark.parametrize("listed", [False, True])
def test_a_warm_beta_favours_only_topics_below_the_mean_size(backend, listed):
    counts = np.random.default_rng(0).poisson([9, 6, 2, 0.5, 0], (200, 5))
    rows, scale = mean_phi(backend, counts, counts, listed, warm=True)
    masses = rows.sum(axis=0) * scale
    assert rows - counts == pytest.approx(0.15 * np.sqrt(counts.mean()), rel=1e-4)
    assert masses[:2] == pytest.approx(1, rel=1e-5)
    assert 1 < masses[2] < masses[3] < masses[4] < 20


def test_a_warm_beta_is_at_most_a_third_of_the_mean_count(cpu):
    counts = np.random.default_rng(0).poisson(0.1, (200, 50))
    rows, _ = mean_phi(cpu, counts, counts, listed=False, warm=True)
    assert rows - counts == pytest.approx(counts.mean() / 3, rel=1e-4)


def test_momentum_leaves_the_fading_lean_of_seeds_alone(cpu):
    documents, _, _ = planted_documents(30, 40, np.full(3, 0.5), 50)
    cells = SeedCells(np.array([7]), np.array([0]), np.ones(1))
    sampler = LdaSampler(documents, 3, cpu, 0, beta=1, seed_prior=SeedPrior(1, cells, cells, 600))
    sampler.start()
    for sweep, sampler.stage, lean in (1, 0, 600), (2, 0.5, 100):
        weight = sampler.next_phi(sweep, burning_in=True).weights[7, 0]
        assert weight == sampler.word_counts[7, 0] + 1 + lean + 1


def test_burn_in_leaves_no_topic_empty_when_k_is_generous(cpu, monkeypatch):
    documents, _, _ = planted_documents(40, 1500, np.full(3, 0.5), 3000)

    def empty_topics():
        estimate, _ = run_chain(LdaSampler(documents, 30, cpu, 0), Schedule.resolve(210, 200))
        return np.count_nonzero(estimate.shares < 0.01 / 30)

    assert empty_topics() == 0
    monkeypatch.setattr(lda_phi, "LEAST_CHARGED", 1)
    assert empty_topics() > 3


@pytest.mark.parametrize(("wanted", "warm_sweeps"), [(300, 37), (30, 30), (5, 23)])
def test_momentum_and_warmth_end_before_burn_in_does(cpu, monkeypatch, wanted, warm_sweeps):
    monkeypatch.setattr(lda, "WARM_SWEEPS", wanted)
    documents, _, _ = planted_documents(30, 40, np.full(3, 0.5), 50)
    seen, tables, mean = [], [], PhiSource.mean

    def watched(self, counts, earlier, beta, warm):
        seen.append((earlier is not counts, warm, sampler.priors["topics"][0] != 0.1))
        tables.append((counts.copy(), earlier.copy()))
        return mean(self, counts, earlier, beta, warm)

    monkeypatch.setattr(PhiSource, "mean", watched)
    sampler = LdaSampler(documents, 3, cpu, 0)
    run_chain(sampler, Schedule.resolve(45, 40))
    carried, warm, learned = np.array(seen).T
    assert np.flatnonzero(carried).tolist() == list(range(1, int(40 * lda.MOMENTUM_UNTIL) - 1))
    assert warm.tolist() == [True] * warm_sweeps + [False] * (40 - warm_sweeps)
    assert learned.tolist() == [False] * 30 + [True] * 10
    for sweep, held_in in (2, 1), (17, 1), (18, 17), (23, 17):
        assert (tables[sweep - 1][1] == tables[held_in - 1][0]).all()
    assert sampler.held_tables["earlier"].table is None
