"""Groupings against literal slow versions, and against planted themes."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import gpu_topics as gt
from gpu_topics.models.phrase_groups import grouping
from tests.phrases.test_mining import TEXTS, corpus_of, occurrences
from tests.phrases.test_ranking import SUBJECTS, subject_texts


def figure_4(sets, k):
    wanted, left, groups = math.ceil(len(sets) / k), list(range(len(sets))), []
    while left and len(groups) < k - 1:
        seed = max(left, key=lambda row: (len(sets[row]), -row))
        distance = {row: len(sets[row] ^ sets[seed]) for row in left}
        nearest = sorted(left, key=lambda row: (distance[row], row))[: 2 * wanted]
        cuts = [[row for row in nearest if distance[row] <= distance[at]] for at in nearest]
        groups.append(sorted(min(cuts, key=lambda cut: abs(len(cut) - wanted))))
        left = [row for row in left if row not in groups[-1]]
    return groups + [left] * bool(left)


def longest_by_hand(texts, max_length, min_count):
    spans = [[] for _ in texts]
    for words, places in occurrences(texts, max_length, min_count).items():
        for row, place in places:
            spans[row].append((place, place + len(words), " ".join(words)))
    return [
        {
            phrase
            for first, last, phrase in own
            if not any(a <= first and last <= b and b - a > last - first for a, b, _ in own)
        }
        for own in spans
    ]


def members(groups):
    return [np.flatnonzero(groups == group).tolist() for group in np.unique(groups)]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.integers(0, 6)), min_size=1, max_size=30), st.integers(1, 8))
def test_hamming_groups_are_those_of_figure_4(sets, k):
    table = sparse.csr_array(np.array([[i in own for i in range(7)] for own in sets], np.float32))
    assert members(grouping.hamming_groups(table, k)) == figure_4(sets, k)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(TEXTS, st.integers(2, 4))
def test_a_document_is_the_set_of_its_longest_sequences(texts, max_length):
    graph = gt.mine_phrases(corpus_of(texts), 2, max_length)
    frequent = graph.sequences.counts >= 2
    sets = grouping.longest_sequences(graph.stream, graph.mined.longest, graph.sequences, frequent)
    found = [set(graph.texts(ids).to_pylist()) for ids in np.split(sets.indices, sets.indptr[1:-1])]
    assert found == longest_by_hand(texts, max_length, 2)


def test_the_hamming_model_is_figure_4_from_text_to_names():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(list("abcdefg"), size)) for size in random.integers(2, 15, 50)]
    model = gt.fit(
        [text.split() for text in texts], 4, "phrase-groups", grouping="hamming", phrase_count=6
    )
    sets, groups = longest_by_hand(texts, 12, 6), model.doc_topic.argmax(axis=1)
    assert sorted(members(groups)) == sorted(figure_4(sets, 4))
    for rows, names in zip(members(groups), model.topics(30).phrases, strict=True):
        counts = Counter(phrase for row in rows for phrase in sets[row])
        assert [counts[name] for name in names[:5]] == [n for _, n in counts.most_common(5)]


@pytest.fixture(scope="module")
def grouped():
    texts, subjects = subject_texts()
    return gt.fit(["", *texts], len(SUBJECTS), "phrase-groups"), texts, subjects


def test_cosine_groups_recover_the_subjects(grouped):
    model, texts, subjects = grouped
    assert np.isnan(model.doc_topic[0]).all()
    assert sorted(members(model.doc_topic[1:].argmax(axis=1))) == sorted(members(subjects))
    assert model.topics().share.is_monotonic_decreasing
    np.testing.assert_allclose(model.topic_word.sum(axis=1), 1)
    np.testing.assert_array_equal(model.transform(["", *texts]), model.doc_topic)


def test_groups_have_no_probabilities(grouped):
    with pytest.raises(gt.InputError, match="has no perplexity"):
        grouped[0].perplexity(grouped[1])
    with pytest.raises(gt.InputError, match="has no next word"):
        grouped[0].next_word("interest")


@pytest.mark.parametrize("way", ["cosine", "hamming"])
@pytest.mark.parametrize("texts", [["whale"], ["blue whale"] * 9, ["ox", "elk", "the"]])
def test_more_groups_than_different_documents(tmp_path, way, texts):
    gt.fit(texts, 5, "phrase-groups", grouping=way, output=tmp_path / "m")
    model = gt.load(tmp_path / "m")
    assert model.doc_topic[0].sum() == model.transform(texts[:1]).sum() == 1
    assert "groups got no document" in model.notes()[0]


def test_an_unknown_grouping_is_named():
    with pytest.raises(gt.InputError, match="cosine or hamming"):
        gt.fit(["whale"], 1, "phrase-groups", grouping="euclid")


def test_a_schedule_is_ignored_and_a_prior_is_refused():
    texts = ["red fox runs", "red fox naps", "blue jay sings", "blue jay naps"]
    plain = gt.fit(texts, 2, "phrase-groups")
    assert (gt.fit(texts, 2, "phrase-groups", sweeps=5, lag=2).doc_topic == plain.doc_topic).all()
    with pytest.raises(gt.InputError, match="no option 'alpha'"):
        gt.fit(texts, 2, "phrase-groups", alpha=1)
