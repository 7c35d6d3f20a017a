"""The window models' benchmarks run, on a small stand-in for the Associated Press stories."""

import json

import numpy as np
import pytest

from benchmarks import window_data, window_paper, window_quality
from benchmarks.generate import made_up_word


@pytest.fixture
def stories(tmp_path, monkeypatch):
    monkeypatch.setattr(window_data, "STORIES", 90)
    monkeypatch.setattr(window_data, "TRAINING_STORIES", 60)
    random = np.random.default_rng(0)
    words, successors = (
        random.choice(200, (100, 60), p=random.dirichlet(np.ones(200))),
        random.permutation(200),
    )
    for place in range(1, 60):
        follows = random.random(100) < 0.8
        words[follows, place] = successors[words[follows, place - 1]]
    path = tmp_path / "stories.jsonl"
    texts = (" ".join(made_up_word(1000 + word) for word in row) for row in words)
    path.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    return path


def test_the_papers_split_keeps_only_repeated_training_words(stories):
    split, words = window_data.paper_split(stories)
    assert [len(part) for part in (split.train, split.test, split.validation)] == [60, 30, 10]
    training, test = (np.bincount(p.words, minlength=len(words)) for p in (split.train, split.test))
    assert training.min() >= 1 and (training + test).min() >= 2


def test_the_replication_scores_every_model(stories):
    results = window_paper.replicate(stories, sweeps=20)
    assert len(results.rows()) == 9
    assert {sweep: len(chains) for sweep, chains in results.scores["flat", 10].items()} == {
        10: 2,
        20: 2,
    }
    assert results.mean(("backoff", 1))[1] < results.mean(("lda", 0))[1]
    assert results.cells[1] > 0 and len(results.pairs["flat", 10]) == window_paper.K


def test_word_order_pays_where_it_was_planted(stories):
    row = window_quality.measure(stories, as_paper=True, k=2, sweeps=40, device="cpu")
    assert all("(-" in row[name] for name in ("Bigram, k=2", "Window 10, k=2"))
    assert "(-" in row["Bigram, k=2, every pair"] != row["Bigram, k=2"]
