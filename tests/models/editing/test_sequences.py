"""Any run of edits, on any form of input, leaves a whole model."""

import warnings

import numpy as np
import pytest

import gpu_topics as gt
from tests.models.editing.conftest import NEW, OLD, SAMPLED, WORDS, assert_whole, table
from tests.models.editing.test_updating import QUICK, without_corpus

FOOTER = " Sent from my phone, please excuse the brevity and any typing mistakes found here."


def untidy(rng, step):
    """Rows with empty ones, copies, a footer and rare words among them."""
    rows = table(list(WORDS), int(rng.choice([1, 3, 30])) if step else 40, seed=step, length=14)
    rare = rng.choice([f"rare{letter}s" for letter in "abcdefghij"], len(rows))
    rows.body += " " + rare + np.where(rng.random(len(rows)) < 0.4, "." + FOOTER, ".")
    rows.loc[2::7, "body"] = rng.choice(["", rows.body[0], OLD.body[0]])
    return rows


@pytest.mark.parametrize("seed", [0, 3, 4, 7])
def test_random_edits_keep_counts_corpus_and_file_in_step(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("gpu_topics.models.editing.splitting.EFFORT", "quick")
    rng = np.random.default_rng(seed)
    options = {"stem": bool(seed % 2), "min_count": 4, "stop_words": ["typing mistakes"]}
    options |= {"covariates": "theme"} if seed % 3 == 0 else {}
    model = gt.fit(untidy(rng, 0), 1 + seed % 3, SAMPLED[seed // 2], **options, **QUICK)
    for step in range(1, 7):
        topics, edit = rng.permutation(model.k).tolist(), rng.integers(5)
        if edit == 0:
            model = model.split(int(np.nansum(model.doc_topic, axis=0).argmax()))
        elif edit == 1 and model.k > 2:
            model = model.merge(topics[:2]) if step % 2 else model.drop(topics[:1])
        else:
            source = without_corpus(model, tmp_path) if edit == 4 and step > 3 else model
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                model = source.update(untidy(rng, step), int(rng.integers(3)))
        model = assert_whole(model, tmp_path)
        assert (
            np.isnan(model.doc_topic[:, 0]).tolist() == (model.documents().status != "ok").tolist()
        )
    assert len(model.record.edits) == 6
    assert model.shares(by="theme").topic.max() == model.k - 1
    model.report(tmp_path / "report.html")


def test_counts_and_token_lists_are_updated_in_their_own_form(tmp_path):
    words = [word for theme in WORDS.values() for word in theme]
    old, new = ([body[:-1].split() for body in rows.body] for rows in (OLD, NEW))
    bags = [np.array([[row.count(word) for word in words] for row in rows]) for rows in (old, new)]
    for model, given in [
        (gt.fit(old, 3, **QUICK), old[50:] + new),
        (gt.fit(bags[0], 3, vocabulary=words, **QUICK), np.vstack([bags[0][50:], bags[1]])),
    ]:
        updated = assert_whole(model.update(given, new_topics=1), tmp_path)
        assert len(updated.corpus) == 130 and set(updated.topics(8).words[3]) == set(WORDS["sky"])


def test_rows_that_where_left_out_can_be_added_later(tmp_path):
    rows = table(["sea", "music", "sky"], 60)
    model = gt.fit(rows, 2, where="theme!=sky", **QUICK)
    updated = assert_whole(model.update(rows, 1, where="theme!=sea"), tmp_path)
    assert updated.documents().theme[60:].tolist() == ["sky"] * 20
