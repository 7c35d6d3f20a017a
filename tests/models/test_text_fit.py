"""How well a model explains new text, and when that is worth a warning."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.models.text_fit import TextFit
from tests.commands import run
from tests.models.editing.test_updating import without_corpus

TOPICS, SIZE = 6, 900
PHI = np.random.default_rng(0).dirichlet(np.full(SIZE, 0.03), TOPICS)
WORDS = np.array([f"w{a}{b}{c}" for a in "bcdfghjklm" for b in "aeiouyzxqv" for c in "nprstwkgb"])
NEWS = ["ebola", "outbreak", "liberia", "quarantine"]


def texts(count, seed, news=0.0, alpha=(0.1,) * TOPICS):
    """Planted rows. In a share of them, half the words are about something else."""
    rng, rows = np.random.default_rng(seed), []
    for row in range(count):
        words = rng.choice(WORDS, 12, p=rng.dirichlet(alpha) @ PHI).tolist()
        words[:6] = rng.choice(NEWS, 6) if row < news * count else words[:6]
        rows.append(" ".join(words) + ". Thanks.")
    return rows


@pytest.fixture(scope="module")
def model():
    return gt.fit(
        texts(600, 0), TOPICS, sweeps=100, max_share=0.9, min_count=2, language="none", device="cpu"
    )


def test_a_rows_fit_is_as_defined(model, backend, monkeypatch):
    rows = [f"{WORDS[PHI[0].argmax()]} {WORDS[PHI[1].argmax()]} ebola thanks 12", "ebola", "12"]
    shares, ids = model.transform(rows), [model.word_ids[word] for word in rows[0].split()[:2]]
    frequencies = model.record.word_counts / model.record.word_counts.sum()
    p = shares[0] @ model.topic_word[:, ids]
    q = np.maximum(frequencies[ids], np.prod(frequencies**frequencies))
    monkeypatch.setattr(gt.Model, "backend", backend)
    fits = TextFit(model, model.new_text(rows)).add(0, 3, shares)
    assert fits == pytest.approx([(p / (p + q)).sum() / 3, 0, np.nan], nan_ok=True, rel=1e-4)


@pytest.mark.parametrize("rows", [1, 5, 40, 1500])
def test_ordinary_text_raises_no_alarm(model, rows):
    score = model.evaluate(texts(rows, rows))
    assert not score.fit.is_worse and not score.fit.unexplained_words
    assert score.fit.mean == pytest.approx(score.fit.usual_mean, abs=0.03 + 0.2 / rows**0.5)


def test_nor_does_more_of_an_old_topic_or_one_odd_row_many_times(model):
    assert not model.evaluate(texts(500, 1, alpha=[5, *[0.01] * 5])).fit.is_worse
    assert not model.evaluate(texts(300, 1) + texts(1, 2, news=1) * 200).fit.is_worse


@pytest.mark.parametrize("news", [0.15, 0.6])
def test_a_new_subject_is_noticed_and_named_from_the_model_file_alone(model, news, tmp_path):
    table = without_corpus(model, tmp_path).documents(texts(200, 1, news))
    assert table.columns[:4].tolist() == ["id", "status", "tokens", "fit"]
    assert table.fit[: int(200 * news)].max() < table.fit[int(200 * news) :].quantile(0.1)
    assert "much worse" in table.attrs["notes"][0]
    assert sorted(table.attrs["notes"][1].split(": ")[1][:-1].split(", ")[:4]) == sorted(NEWS)


def test_one_long_row_in_another_language_is_enough(model):
    [_, words, _] = model.documents(["der Regen fiel auf die Stadt " * 10]).attrs["notes"][1:]
    assert "regen" in words


def test_an_older_file_needs_no_corpus_to_notice_new_words(model):
    older = model.bare(replace(model.record, usual=None))
    usual, news = (older.evaluate(texts(200, 1, news)).fit for news in (0, 0.6))
    assert (usual.is_worse, news.is_worse, news.usual_mean) == (False, True, None)
    assert sorted(news.unexplained_words[:4]) == sorted(NEWS)


def test_the_commands_say_so(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.edited(model.record, model.corpus).save("tweets.topics")
    for name, news in ("usual", 0), ("news", 0.6):
        pd.DataFrame({"text": texts(100, 1, news), "fit": "x"}).to_csv(f"{name}.csv", index=False)
        for command in "apply", "evaluate":
            said = run(f"{command} tweets.topics {name}.csv").stderr
            assert ("much worse" in said) == ("liberia" in said) == bool(news)
    assert (
        run("apply tweets.topics news.csv")
        .stdout.replace('"', "")
        .startswith("id,status,tokens,fit,input_fit,")
    )
    assert json.loads(run("evaluate tweets.topics news.csv --json").stdout)["fit"]["is_worse"]
