import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics.errors import InputError
from gpu_topics.evaluation import coherence
from gpu_topics.evaluation.perplexity import unigram_perplexity
from gpu_topics.sampling.schedule import still_improving
from tests.samples import documents_of

SIZE = 8
word_ids = st.integers(0, SIZE - 1)
corpora = st.lists(st.lists(word_ids, max_size=9), max_size=12)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def slow_npmi(topic, rows):
    sets = [set(row) for row in rows if len(row)]

    def probability(*words):
        return sum(set(words) <= present for present in sets) / max(len(sets), 1)

    def score(a, b):
        both = probability(a, b)
        if both in (0, 1):
            return 2 * both - 1
        return math.log(both / probability(a) / probability(b)) / -math.log(both)

    return np.mean([score(*pair) for pair in itertools.combinations(topic, 2)] or [0])


@seeded
@given(st.lists(st.lists(word_ids, unique=True, max_size=5), max_size=4), corpora)
def test_npmi_matches_its_definition(topics, rows):
    expected = [slow_npmi(topic, rows) for topic in topics]
    assert coherence.npmi(topics, documents_of(rows, SIZE)) == pytest.approx(expected)


@pytest.mark.parametrize("limit", ["_BLOCK_CELLS", "_BLOCK_TOKENS", "_CACHED_BITS"])
def test_npmi_adds_up_over_blocks(monkeypatch, limit):
    rng = np.random.default_rng(0)
    rows = [rng.integers(0, 40, rng.integers(0, 30)).tolist() for _ in range(300)]
    topics = [rng.permutation(40)[:6].tolist() for _ in range(3)]
    monkeypatch.setattr(coherence, limit, 20)
    expected = [slow_npmi(topic, rows) for topic in topics]
    assert coherence.npmi(topics, documents_of(rows, 40)) == pytest.approx(expected)


def test_npmi_of_inseparable_independent_and_estranged_words():
    rows = [[0, 1, 2], [0, 1], [2, 3], [3], []]
    scores = coherence.npmi([[0, 1], [0, 2], [0, 3], [0, 7], [0], []], documents_of(rows, SIZE))
    assert scores == pytest.approx([1, 0, -1, -1, 0, 0])


def test_npmi_refuses_too_many_words():
    with pytest.raises(InputError, match="at most 100"):
        coherence.npmi([range(101)], documents_of([[0]], 200))


@seeded
@given(corpora.filter(any), st.lists(st.integers(1, 50), min_size=SIZE, max_size=SIZE))
def test_unigram_baseline_scores_second_halves(rows, counts):
    logs = [math.log(counts[w] / sum(counts)) for row in rows for w in row[len(row) // 2 :]]
    found = unigram_perplexity(np.array(counts), documents_of(rows, SIZE))
    assert found == pytest.approx(math.exp(-np.mean(logs)))


def test_only_a_clear_rise_after_burn_in_counts_as_improving():
    sweeps = np.arange(10, 1001, 10.0)
    noise = np.random.default_rng(0).normal(size=len(sweeps))

    def improving(values):
        return still_improving(np.stack([sweeps, values], axis=1), burn_in=500)

    assert improving(-8 + sweeps / 5000 + noise / 1000)
    assert not improving(-8 - np.exp(-sweeps / 50) + noise / 1000)
    assert not improving(-8 + sweeps / 18_000)  # the slow creep of a fit to long documents
    assert not improving(-8 + noise / 5)
    assert not still_improving(np.array([[1, -8.0]]), burn_in=0)
    assert not still_improving(np.zeros((0, 2)), burn_in=0)
