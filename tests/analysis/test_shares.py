"""Corrected shares: against planted truth, and for new documents, Series and edited models."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gpu_topics as gt
from gpu_topics.analysis import shares
from gpu_topics.corpus.series import with_series
from tests.analysis.planted import BASE, CLEANING, DIFFERENCE, by_group, documents, fitted
from tests.commands import run

TRUTH = np.array([BASE, BASE + DIFFERENCE])


def size_of(table, column, order):
    return np.diff(by_group(table, column)[:, order], axis=0)[0] @ DIFFERENCE / 0.08


@pytest.mark.parametrize("new", [None, documents(seed=2)], ids=["training", "new"])
def test_differences_have_their_true_size_where_plain_means_fall_short(new):
    _, model, order = fitted()
    table = model.shares("party", new=new)
    assert size_of(table, "share", order) == pytest.approx(1, abs=0.1)
    assert size_of(table, "document_mean", order) < 0.85
    low, high = (by_group(table, end)[:, order] for end in ("low", "high"))
    assert ((low < TRUTH) & (high > TRUTH)).sum() >= 7 and (high - low).max() < 0.07


def test_the_default_fit_learns_alpha_at_about_its_true_size():
    assert 1.5 < fitted()[1].alpha.sum() < 2.6


def test_a_share_is_the_weighted_regression_of_word_frequencies_on_the_topics():
    frame, model, _ = fitted()
    words = frame.text.str.split().explode()
    frequencies = pd.crosstab(words.index, words.to_numpy())[list(model.vocabulary)]
    means = frequencies.div(frequencies.sum(axis=1), axis=0).groupby(frame.party).mean()
    counts = model.estimate.word_counts.dense()
    weights = counts.sum(axis=1, keepdims=True) ** -0.5
    expected = np.linalg.lstsq(weights * counts / counts.sum(axis=0), weights * means.to_numpy().T)
    np.testing.assert_allclose(by_group(model.shares("party"), "share"), expected[0].T, atol=5e-4)


def test_intervals_of_small_groups_hold_and_those_of_large_ones_carry_the_topics_error():
    frame, model, _ = fitted()
    whole = model.shares(np.zeros(len(frame)))
    small = model.shares(np.random.default_rng(0).permutation(len(frame)) // 10)
    truth = whole.share.to_numpy()[small.topic]
    assert 0.93 < ((small.low <= truth) & (truth <= small.high)).mean() < 0.995
    # Sampling error alone would shrink to a quarter.
    many = gt.Corpus.from_frame(pd.concat([frame[:750]] * 16), text="text", **CLEANING)
    widths = [
        np.mean(table.high - table.low)
        for table in (model.shares("party", new=frame[:750]), model.shares("party", new=many))
    ]
    assert 0.3 < widths[1] / widths[0] < 0.6


def test_merged_shares_add_up_and_those_left_by_a_drop_are_rescaled():
    model = fitted()[1]
    for by in "party", "date:day":  # small groups, whose estimates leave 0 to 1
        before = by_group(model.shares(by), "share")
        merged = by_group(model.merge([0, 2]).shares(by), "share")
        np.testing.assert_allclose(merged[:, 0], before[:, 0] + before[:, 2])
        left, kept = model.drop([1]).shares(by), np.delete(before, 1, axis=1)
        some = kept.sum(axis=1) > 0
        expected = kept[some] / kept[some].sum(axis=1, keepdims=True)
        np.testing.assert_allclose(by_group(left, "share")[some], expected)
        assert left.query("n > 1").eval("0 <= low <= share <= high <= 1").all()


def test_small_batches_change_nothing(monkeypatch):
    model = fitted()[1]
    expected = model.drop([1]).shares("speaker"), model.drop([1]).effects("party", "day:smooth")
    monkeypatch.setattr("gpu_topics.models.base.BATCH_CELLS", 1000)
    pd.testing.assert_frame_equal(model.drop([1]).shares("speaker"), expected[0])
    pd.testing.assert_frame_equal(model.drop([1]).effects("party", "day:smooth"), expected[1])


def test_what_is_remembered_neither_travels_with_a_model_nor_outlives_it():
    model = fitted()[1].merge([0, 1])
    size = len(pickle.dumps(model))
    model.shares("party")
    assert len(pickle.dumps(model)) < size + 100_000
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("k", [1, 12])
def test_more_topics_than_words_can_tell_apart_still_give_shares(k):
    frame = pd.DataFrame({"text": ["whale reef", "reef oven", "oven oven"] * 4, "g": [*"ab"] * 6})
    model = gt.fit(frame, k, text="text", sweeps=4, device="cpu", **CLEANING)
    table = model.shares("g")
    assert table.eval("0 <= low <= share <= high <= 1").all()
    np.testing.assert_allclose(by_group(table, "share").sum(axis=1), 1)
    assert model.effects("g").eval("0 <= p_value <= q_value <= 1").all()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(arrays(float, (2, 5), elements=st.floats(-2, 2)))
def test_an_estimate_is_moved_to_the_nearest_possible_shares(means):
    nearest = shares._nearest_shares(means)
    np.testing.assert_allclose(nearest.sum(axis=1), 1)
    for mean, found in zip(means, nearest, strict=True):  # no step towards a corner comes closer
        assert found.min() >= 0 and ((np.eye(5) - found) @ (mean - found)).max() < 1e-9


def test_a_series_is_a_column():
    frame, model, _ = fitted()
    dates = pd.to_datetime(frame.date).rename("when:week")
    found, expected = model.shares([dates, "party"]), model.shares(["date:week", "party"])
    pd.testing.assert_frame_equal(found.rename(columns={"when:week": "date:week"}), expected)
    assert found["when:week"][0] == "2020-W01"
    ages = pd.cut(frame.day, [-1, 100, 500, 900], labels=["new", "middle", "old"])
    assert model.shares(ages).day.unique().tolist() == ["new", "middle", "old", "(blank)"]
    both = model.shares(["party", frame.party.str.upper()])
    assert both.iloc[0, :2].tolist() == ["a", "A"] and len(both) == 8


def test_a_series_is_matched_by_ids_or_by_position_and_never_by_a_guess():
    rows = gt.Corpus.from_frame(pd.DataFrame({"id": [*"xyz"], "text": "rain"}), text="text").rows

    def column(index, values=(1, 2, 3)):
        return with_series(rows, pd.Series(values, index))[0]["group"].to_pylist()

    assert column([*"zxy"]) == ["2", "3", "1"] and column([*"zx"], (1, 2)) == ["2", "", "1"]
    assert column([4, 9, 7]) == column(range(3)) == ["1", "2", "3"]
    with pytest.raises(gt.InputError, match="sort_index"):
        column([2, 0, 1])
    with pytest.raises(gt.InputError, match="2 values for 3 rows"):
        column([0, 2], (1, 2))
    with pytest.raises(gt.InputError, match="Series with a value for each row, not int"):
        with_series(rows, [1, 2, 3])


def test_the_command_takes_new_documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, new = fitted()[1].edited(fitted()[1].record, fitted()[1].corpus), documents(200, seed=3)
    model.save("m.topics")
    new.rename(columns={"text": "words"}).to_csv("later.csv", index=False)
    run("shares m.topics --by date:year --new later.csv --text words --device cpu -o s.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("s.parquet"), model.shares("date:year", new=new))
    assert "give --new too" in run("shares m.topics --by party --where party=a", 2).stderr
    refused = run("shares m.topics --by party --new later.csv -o later.csv --overwrite", 1)
    assert "is an input" in refused.stderr
