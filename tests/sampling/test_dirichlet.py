"""The gamma and Dirichlet draws, against SciPy's distributions."""

import numpy as np
import pytest
from scipy import special, stats

from gpu_topics.backend.cpu.dirichlet import GAMMA_FLOOR
from gpu_topics.sampling.dirichlet import DirichletTable
from gpu_topics.sampling.tables import padded


def drawn_table(backend, counts, prior, key):
    table = DirichletTable(backend, *counts.shape)
    table.weigh(backend.to_device(counts.astype(np.int32)), padded(backend, prior), key)
    table.normalise()
    return backend.to_host(table.weights), backend.to_host(table.scale)


@pytest.mark.parametrize(
    ("count", "prior"),
    [(0, 0.001), (0, 0.01), (0, 0.3), (0, 0.999), (0, 1), (0, 2.5), (1, 0.01), (11, 0.1)]
    + [(300, 0.01), (10**4, 0.01), (10**6, 0.01)],
)
def test_gamma_draws_have_the_gamma_distribution(backend, count, prior):
    counts = np.full((20_000, 16), count)
    counts[0] += 1  # no column is empty
    draws = drawn_table(backend, counts, np.full(16, prior), key=7)[0][1:].astype(float).ravel()
    shape = count + prior
    under = special.gammainc(shape, GAMMA_FLOOR)
    above = draws[draws > np.float32(GAMMA_FLOOR)]
    assert stats.binomtest(len(above), len(draws), 1 - under).pvalue > 1e-4
    comm = (special.gammainc(shape, above) - under) / (1 - under)
    assert stats.kstest(comm, "uniform").pvalue > 1e-4
    assert abs(draws.mean() - shape) < 4.5 * np.sqrt(shape / len(draws))
    assert abs(stats.spearmanr(draws[1:], draws[:-1]).statistic) < 0.01


def test_an_empty_column_is_a_dirichlet_draw_at_a_tiny_prior(backend):
    weights, scale = drawn_table(backend, np.zeros((3, 4096)), np.full(4096, 0.002), key=1)
    phi = weights * scale
    assert phi.sum(axis=0) == pytest.approx(1, abs=1e-5)
    assert phi.mean(axis=1) == pytest.approx(1 / 3, abs=0.03)
    assert (phi**2).sum(axis=0).mean() == pytest.approx(1.002 / 1.006, abs=0.003)


def test_means_are_the_smoothed_counts(backend):
    counts = np.random.default_rng(0).poisson(0.5, (101, 32))
    weights, scale = drawn_table(backend, counts, np.full(32, 0.01), key=None)
    assert weights * scale == pytest.approx((counts + 0.01) / (counts + 0.01).sum(axis=0), 1e-5)


def test_kernel_and_twin_draw_the_same_numbers(cpu, kernels):
    random = np.random.default_rng(0)
    counts = random.poisson(0.2, (333, 48)) * random.integers(1, 500, (333, 48))
    counts[:, 5] = 0
    prior = 10 ** random.uniform(-2, 0.5, 48)
    ours, theirs = (drawn_table(side, counts, prior, key=3) for side in (cpu, kernels))
    assert np.isclose(ours[0], theirs[0], rtol=1e-3, atol=0).mean() > 0.999
    assert ours[1] == pytest.approx(theirs[1], rel=0.01)
