"""Regrouping counts, and grouping topics, against dense arithmetic and SciPy's Ward."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from gpu_topics.sampling.consensus import TopicVectors, consensus, ward_groups
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts


def counts_of(table):
    return TopicCounts.of_words(SparseCounts.of(sparse.csr_array(table)), 1)


def partition(groups):
    return sorted(np.flatnonzero(groups == group).tolist() for group in set(groups))


@pytest.mark.parametrize("seed", range(5))
def test_regrouping_adds_columns_without_overflow(seed):
    random = np.random.default_rng(seed)
    words, documents = (
        random.integers(0, 2, (n, 6)) * random.integers(200, 255, (n, 6)) for n in (9, 4)
    )
    tables = {"word_counts": words, "document_counts": documents}
    counts = TopicCounts(
        alpha=np.arange(1.0, 7),
        beta=0.1,
        samples=2,
        **{name: counts_of(table).word_counts for name, table in tables.items()},
    )
    groups = random.integers(0, 3, 6)
    members, merged = np.eye(4)[groups], counts.regrouped(groups, 4)
    for name, table in tables.items():
        np.testing.assert_array_equal(getattr(merged, name).dense(), table @ members)
    np.testing.assert_array_equal(merged.alpha, counts.alpha @ members)


@pytest.mark.parametrize("seed", range(10))
def test_a_weighted_point_merges_as_its_copies_would(seed):
    random = np.random.default_rng(seed)
    points, copies = random.integers(0, 500, (25, 6)), random.integers(1, 4, 25)
    count = int(random.integers(1, 20))
    expected = fcluster(linkage(points.repeat(copies, axis=0), "ward"), count, "maxclust")
    found = ward_groups(TopicVectors(points.astype(np.float32), copies.astype(float)), count)
    assert partition(found) == partition(expected[np.cumsum(copies) - 1])


def test_the_consensus_has_the_topics_that_each_chain_partly_misses():
    random = np.random.default_rng(0)
    planted = np.kron(np.eye(6), np.full((10, 1), 50))
    chains = []
    for lost in range(6):  # each joins two topics, and splits a third
        table = planted.copy()
        table[:, lost - 1] += table[:, lost]
        table[:, lost] = table[:, lost - 3] = table[:, lost - 3] / 2
        chains.append(counts_of(random.poisson(table[:, random.permutation(6)])))
    found = consensus(chains, 6)
    assert (
        sorted(sorted(words.tolist()) for words in found.top_words(10))
        == np.arange(60).reshape(6, 10).tolist()
    )
    assert found.word_counts.counts.sum() == sum(chain.word_counts.counts.sum() for chain in chains)


def test_seeded_topics_keep_their_numbers():
    table = np.diag([1, 50, 60])
    found = consensus([counts_of(table), counts_of(table[:, [0, 2, 1]])], 3, seeded=1)
    assert found.word_counts.dense()[:, 0].tolist() == [2, 0, 0]
    assert sorted(found.word_counts.dense().max(axis=0)) == [2, 100, 120]


@pytest.mark.parametrize(
    "values, burn_in",
    [
        ([0, 0.1, 0.15], 30),
        ([0, 1, 2, 2.1, 2.15], 50),
        ([0, 1, 2, 3, 4, 5, 6, 7], 70),
        ([0, 1], 30),
    ],
)
def test_burn_in_grows_while_it_pays_and_no_further_than_its_limit(values, burn_in):
    trace = [(10 * step, value) for step, value in enumerate(values, 1)]
    grown = Schedule(50, 30, 5, most_added=40, least_gain=0.1).after(trace)
    assert (grown.burn_in, grown.sweeps, grown.samples) == (burn_in, burn_in + 20, 4)
    assert grown.stage(15) == 0.5 and grown.after(trace) == grown
