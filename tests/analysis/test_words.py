"""Wording, distinctive words and correlations."""

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from tests.analysis.planted import CLEANING, fitted
from tests.themes import THEMES


@pytest.fixture(scope="module")
def model():
    """Since 2020, "ferry" is a word of the sea. One story of 2019 repeats "kraken"."""
    random, rows = np.random.default_rng(0), []
    for row in range(200):
        year = 2019 + row % 2
        sea = THEMES["sea"] + ["ferry"] * (year == 2020)
        other = THEMES["kitchen" if random.random() < 0.2 + 0.6 * (year == 2020) else "music"]
        words = [*random.choice(sea, 20)] * (row % 3 > 0) + [*random.choice(other, 20)] * (
            row % 5 < 3
        )
        words += ["said"] * 4 + ["kraken"] * 30 * (row == 4) + ["barnacle"] * (row == 8)
        rows.append({"text": " ".join(words), "date": f"{year}-05-01"})
    rare = {"min_count": 1, "min_documents": 1}
    frame = pd.DataFrame(rows)
    return gt.fit(frame, 3, text="text", sweeps=100, device="cpu", threads=1, **CLEANING, **rare)


def topic_of(model, word):
    return model.topic_word[:, model.vocabulary.index(word)].argmax()


def test_wording_finds_a_groups_word_and_not_its_other_topics_or_one_documents_word(model):
    table = model.wording(topic_of(model, "whale"), by="date:year")
    assert table.query("z > 4")[["date:year", "rank", "word"]].values.tolist() == [
        ["2020", 1, "ferry"]
    ]
    ferry = table.query("word == 'ferry'").iloc[0]
    uses = model.record.word_counts[model.vocabulary.index("ferry")]
    assert ferry["count"] == pytest.approx(uses, rel=0.02) and ferry.rate_elsewhere == 0
    assert 0.08 < ferry.rate < 1 / 9


def test_a_merged_topics_wording_is_that_of_all_its_parts(model):
    sea, kitchen = sorted([topic_of(model, "whale"), topic_of(model, "oven")])
    table = model.merge([sea, kitchen]).wording(sea, "date:year", n=9)
    assert set(table[table["date:year"] == "2020"].word) == {"ferry", *THEMES["kitchen"]}
    with pytest.raises(gt.InputError, match="Fewer than two groups"):
        model.wording(sea, np.ones(200))


def test_distinctive_words_are_neither_common_to_all_topics_nor_rare(model):
    table = model.distinctive_words(n=6)
    for theme in THEMES.values():
        own = table[table.topic == topic_of(model, theme[0])]
        assert set(own.word) <= set(theme) and own["rank"].tolist() == [1, 2, 3, 4, 5, 6]
        assert own.frex.is_monotonic_decreasing and own.exclusivity.min() > 0.75
    assert any("said" in words for words in model.topics(6).words)
    words = [model.vocabulary.index(word) for word in table.word]
    np.testing.assert_allclose(table.probability, model.topic_word[table.topic, words])


def test_correlations_are_those_of_the_documents_shares(monkeypatch):
    monkeypatch.setattr("gpu_topics.models.base.BATCH_CELLS", 1000)
    for model in fitted()[1], fitted()[1].drop([0]):
        table = model.correlations()
        assert len(table) == model.k * (model.k - 1) / 2
        assert table.correlation.is_monotonic_decreasing
        expected = np.corrcoef(model.doc_topic.T)[table.topic, table.other_topic]
        np.testing.assert_allclose(table.correlation, expected)
