"""Neighbours, clusters and the guide, beside brute force and on every device."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from gpu_topics.sampling.neighbours import graph
from gpu_topics.sampling.neighbours.clusters import Neighbourhood
from gpu_topics.sampling.neighbours.guide import Guide, Sample
from gpu_topics.sampling.neighbours.points import flattened, k_means, on_sphere, principal_axes
from tests.samples import documents_of


def blobs(count, groups, dimension=12, noise=0.4, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % groups
    vectors = random.normal(size=(groups, dimension))[labels]
    vectors += noise * random.normal(size=vectors.shape)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), labels


def sample_of(vectors):
    return Sample.of(
        vectors.__getitem__, np.arange(len(vectors)), documents_of([[0]] * len(vectors))
    )


def brute_force(points, count):
    products = points.astype(np.int64) @ points.T.astype(np.int64)
    np.fill_diagonal(products, -(2**40))
    return products, np.argsort(-products, axis=1, kind="stable")[:, :count]


def test_flattening_keeps_the_axes_that_points_lie_near():
    points = on_sphere(blobs(300, 10, dimension=80, noise=0.05)[0])
    flat = flattened(points, 0.99, 4)
    assert 10 <= flat.shape[1] <= 12 and flattened(points, 0.99, 30).shape[1] == 30
    assert np.abs(flat @ flat.T - points @ points.T).max() < 0.02 * 512**2
    assert flattened(np.zeros((5, 9), np.float32), 0.99, 4).shape == (5, 4)


def test_neighbours_are_exact_and_ties_go_by_row(backend):
    points = on_sphere(blobs(50, 3)[0][np.arange(200) % 50])
    with backend.active():
        found = graph.nearest_neighbours(points, 7, backend)
    assert (found == brute_force(points, 7)[1]).all()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(6, 600), st.integers(2, 5), st.integers(1, 5))
def test_neighbours_are_as_near_as_those_of_brute_force(cpu, count, dimension, wanted):
    points = on_sphere(np.random.default_rng(count).integers(-2, 3, (count, dimension)) * 1.0)
    products, best = brute_force(points, wanted)
    found = graph.nearest_neighbours(points, wanted, cpu)
    assert (np.take_along_axis(products, found, 1) == np.take_along_axis(products, best, 1)).all()


def test_cells_find_most_neighbours_and_the_same_on_every_device(backend, cpu, monkeypatch):
    monkeypatch.setattr(graph, "CANDIDATES", 512)
    points = on_sphere(blobs(2000, 25)[0])
    with backend.active():
        found = graph.nearest_neighbours(points, 10, backend)
    assert (found == graph.nearest_neighbours(points, 10, cpu)).all()
    assert (found[:, :, None] == brute_force(points, 10)[1][:, None]).sum() > 0.9 * found.size


def test_k_means_ends_with_each_point_at_its_nearest_mean(backend):
    points = on_sphere(blobs(300, 5)[0])
    with backend.active():
        centres, groups = k_means(points, points[5::5][:4], 100, backend, pinned=1)
    assert (groups == (points @ centres.T).argmax(axis=1)).all()
    means = [points[5], *(points[groups == group].sum(axis=0) for group in (1, 2, 3))]
    assert centres == pytest.approx(on_sphere(np.array(means)), abs=1)


def test_axes_keep_about_as_much_as_the_best_ones():
    sample = np.random.default_rng(0).normal(size=(300, 40)) / np.arange(1, 41)
    best = np.square(np.linalg.svd(sample, compute_uv=False)[:8]).sum()
    assert np.square(sample @ principal_axes(sample, 8)).sum() > 0.99 * best


def test_the_guide_sends_new_vectors_to_their_planted_cluster(backend, cpu):
    vectors, labels = blobs(400, 8, dimension=300, noise=2)
    vectors[-1] = 0
    sample = sample_of(vectors[:300])

    def features_on(device):
        with device.active():
            hood = Neighbourhood(on_sphere(sample.values), 8, device)
            clusters = hood.agreed([hood.rough(key) for key in range(4)], hood.points[:0])
        guide = Guide.fitted(sample, clusters, hood.mixes(clusters))
        return guide, guide.features(vectors.__getitem__, 400, 5, device)

    (guide, found), (_, on_cpu) = features_on(backend), features_on(cpu)
    assert (found.ids == on_cpu.ids).all() and (found.weights == on_cpu.weights).all()
    assert len(set(zip(labels[:-1], found.ids[:-1, 0], strict=True))) == 8
    plain = 5 * softmax(vectors @ guide.weights + guide.bias, axis=1)
    assert found.matrix(8).toarray()[:-1] == pytest.approx(plain[:-1], abs=0.02)
    assert not found.weights[-1].any()


def test_no_cluster_is_small_enough_to_give_a_vector_away(cpu):
    vectors = blobs(25, 1, noise=0.05)[0]
    vectors[0] *= -1  # an outlier, which k-means would leave alone
    copies = vectors[np.append(np.arange(25), np.zeros(9, int))]
    hood = Neighbourhood(on_sphere(sample_of(copies).values), 5, cpu)
    assert len(hood.points) == 25
    assert np.bincount(hood.settled(hood.points[[0] * 5]), minlength=5).min() >= 3
