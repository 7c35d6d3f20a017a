"""Any run of edits, on any form of input, leaves a whole model."""

import warnings

import numpy as np
import pandas as pd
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
    with pytest.warns(UserWarning, match="learned 20 rows that --where had left out") as said:
        updated = assert_whole(model.update(rows, 1, where="theme!=sea"), tmp_path)
    assert len(said) == 1
    assert updated.documents().theme[60:].tolist() == ["sky"] * 20


def test_a_corpus_file_that_was_prepared_again_blocks_no_edit(tmp_path):
    path = tmp_path / "export.corpus"
    gt.Corpus.from_frame(OLD).save(path)
    gt.fit(path, 3, output=tmp_path / "a.topics", **QUICK)
    gt.Corpus.from_frame(pd.concat([OLD, NEW], ignore_index=True)).save(path, overwrite=True)
    model = gt.load(tmp_path / "a.topics", "cpu", 1)
    model.merge([0, 1]).save(tmp_path / "b.topics")
    with pytest.warns(UserWarning, match="only the new rows"):
        assert len(model.update(path).corpus) == len(NEW)


@pytest.mark.parametrize("seeds", [["oven"], ["whale"]])
def test_seeds_follow_their_words_through_a_split(seeds):
    model = gt.fit(OLD[OLD.theme != "music"], 1, seed_words={"Mine": seeds}, **QUICK).split(0)
    assert seeds[0] in model.topics(8).words[model.record.seed_groups[0].topic]


def test_a_new_topic_without_words_is_pointed_out(fitted):
    with pytest.warns(UserWarning, match="of the new topics got no words"):
        fitted().update(["whale comet"], new_topics=20)
