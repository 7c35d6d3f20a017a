"""Merging, dropping and splitting, and the tree that suggests merges."""

import json

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.analysis.tree import topic_tree
from gpu_topics.errors import InputError
from gpu_topics.evaluation.coherence import npmi
from gpu_topics.storage.lock import claimed
from tests.commands import run
from tests.models.editing.conftest import OLD, SAMPLED, assert_whole, table, themes_of
from tests.themes import quick_options

KINDS = [*SAMPLED, "phrase-groups"]
TEXTS = ["whale tide reef oven dough violin", "choir drum song whale"]


@pytest.mark.parametrize("kind", KINDS)
def test_merged_shares_add_up_and_dropped_ones_are_rescaled(fitted, kind, tmp_path):
    model = fitted(kind)
    merged = assert_whole(model.merge([2, 0]), tmp_path)
    dropped = assert_whole(model.drop([0]), tmp_path)
    for shares in (lambda m: m.doc_topic, lambda m: m.transform(TEXTS)):
        whole = shares(model)
        assert shares(merged) == pytest.approx(whole @ [[1, 0], [0, 1], [1, 0]])
        with np.errstate(invalid="ignore"):
            rest = whole[:, 1:] / whole[:, 1:].sum(axis=1, keepdims=True)
        assert shares(dropped) == pytest.approx(rest, nan_ok=True)
    assert merged.coherence == pytest.approx(
        npmi(merged.estimate.top_words(10), model.corpus.documents())
    )
    assert "were merged" in merged.fit_sentences()[-1] and model.k == 3


@pytest.mark.parametrize("kind", SAMPLED)
def test_a_split_parts_two_themes_and_changes_nothing_else(fitted, kind, tmp_path):
    model = fitted(kind)
    merged = model.merge([0, 1])
    merged.label(0, "Both")
    split = assert_whole(merged.split("both"), tmp_path)
    assert sorted(themes_of(split)[:2]) == sorted(themes_of(model)[:2])
    assert split.labels == ["Both (1)", "Both (2)", ""]
    assert (split.topic_word[2] == model.topic_word[2]).all()
    assert split.doc_topic @ [[1, 0], [1, 0], [0, 1]] == pytest.approx(merged.doc_topic)
    assert np.take(themes_of(split), split.doc_topic.argmax(axis=1)).tolist() == OLD.theme.tolist()
    assert (
        np.take(themes_of(split), split.transform(OLD[:9]).argmax(axis=1)).tolist()
        == OLD.theme[:9].tolist()
    )
    assert split.topics().columns.tolist() == model.topics().columns.tolist()


@pytest.mark.parametrize("options", [{"covariates": "theme"}, {"alpha": (0.1, 0.2, 0.3)}])
def test_a_split_shares_out_the_prior(fitted, options, tmp_path):
    model = fitted(**options).drop([0])
    split = assert_whole(model.split(0, into=3), tmp_path)
    assert split.merge([0, 1, 2]).doc_topic == pytest.approx(model.doc_topic, abs=0.01)


def test_mistakes_are_refused(fitted):
    model = fitted()
    for edit, reason in [
        (lambda: model.merge([1, 1]), "two or more"),
        (lambda: model.drop([0, 1, 2]), "Keep at least one"),
        (lambda: model.split(3), "topic"),
        (lambda: model.split(0, into=1), "into"),
        (lambda: model.split(0, into=50), "too little text"),
        (lambda: fitted("phrase-groups").split(0), "cannot be split: it groups"),
    ]:
        with pytest.raises(InputError, match=reason):
            edit()


@pytest.mark.parametrize("n", [1, 3, 40])
def test_top_words_go_by_count_and_then_by_word(n):
    from gpu_topics.sampling.sparse_counts import SparseCounts
    from gpu_topics.sampling.topic_counts import TopicCounts

    table = np.random.default_rng(n).poisson([0, 0.2, 3], (30, 3))
    found = TopicCounts.of_words(SparseCounts.of_dense(table), 1).top_words(n)
    for words, counts in zip(found, table.T, strict=True):
        assert words.tolist() == sorted(np.flatnonzero(counts), key=lambda w: -counts[w])[:n]


def test_the_tree_suggests_merging_a_doubled_topic(fitted):
    assert topic_tree(fitted()).merges == []
    doubled = fitted().parts.divided(
        np.array([True, False, False]), np.ones((24, 2)), lambda rows: np.ones((len(rows), 2))
    )
    from dataclasses import replace

    [merge] = topic_tree(fitted().bare(replace(fitted().record, estimate=doubled))).merges
    assert merge.topics == [2, 3] and merge.similarity > 0.99


def test_the_commands_print_old_and_new_numbers(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().edited(fitted().record, fitted().corpus).save("a.topics")
    original = (tmp_path / "a.topics").read_bytes()
    assert run("merge a.topics 0 1 -o b.topics").stdout.splitlines()[1].split()[:4] == [
        "0",
        "+",
        "1",
        "0",
    ]
    assert "dropped" in run("drop a.topics 1").stdout
    numbers = json.loads(run("split b.topics 0 -o c.topics --json").stdout)
    assert numbers == [{"old": 0, "new": [0, 1]}, {"old": 1, "new": [2]}]
    assert "Topic 2" in run("tree c.topics").stdout
    assert [gt.load(f"{name}.topics").k for name in ("a-edited", "b", "c")] == [2, 2, 3]
    assert (tmp_path / "a.topics").read_bytes() == original


def test_an_edit_leaves_alone_a_file_that_another_run_is_writing(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().edited(fitted().record, fitted().corpus).save("a.topics")
    with claimed(tmp_path / "a.topics"):
        assert "is writing" in run("merge a.topics 0 1 -o a.topics --overwrite", 1).stderr
    run("merge a.topics 0 1 -o a.topics --overwrite")
    assert gt.load("a.topics").k == 2


def test_a_dropped_topics_words_swell_no_circle_of_pyldavis():
    rows = OLD.assign(body=OLD.body + np.where(OLD.theme == "sea", " comet orbit lunar" * 7, ""))
    sky = table(["sky"], 30, seed=1)
    model = gt.fit(pd.concat([rows, sky]).body, 4, keep_repeats=True, **quick_options("lda"))
    dropped = model.drop(themes_of(model).index("sky"))
    given = dropped.to_pyldavis()
    sizes = given["doc_lengths"] @ given["doc_topic_dists"]
    assert sizes / sizes.sum() == pytest.approx(dropped.topics().share.tolist(), abs=0.02)
