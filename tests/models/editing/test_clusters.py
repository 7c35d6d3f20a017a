"""Edits of models whose documents lean towards their neighbours' topics."""

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.errors import InputError
from tests.models.editing.conftest import WORDS, assert_whole, table, themes_of
from tests.models.editing.test_updating import without_corpus

OLD = table(["sea", "kitchen", "music"], 300, length=6)
NEW = table(["sky", "sea"], 80, seed=1, length=6)


def vectors(rows):
    places = rows.theme.map(list(WORDS).index).to_numpy()
    return np.eye(8)[places] + np.random.default_rng(len(rows)).normal(0, 0.1, (len(rows), 8))


@pytest.fixture(scope="module", params=["embeddings", "short texts"])
def case(request):
    """A model, and what gives new rows their embeddings."""
    given = vectors if request.param == "embeddings" else lambda rows: None
    prior = {"embeddings": vectors(OLD)} if given is vectors else {"short_texts": "yes"}
    model = gt.fit(OLD, 3, effort="quick", device="cpu", threads=1, **prior)
    assert model.parts.prior.kind == "neighbours"
    return model, given


def assert_sorted(model, shares, rows):
    assert np.take(themes_of(model), shares.argmax(axis=1)).tolist() == rows.theme.tolist()
    assert np.median(shares.max(axis=1)) > 0.9


def test_new_rows_are_not_pulled_to_old_clusters(case, tmp_path):
    model, given = case
    updated = assert_whole(model.update(NEW, 1, embeddings=given(NEW)), tmp_path)
    assert_sorted(updated, updated.doc_topic[:300], OLD)
    assert_sorted(updated, updated.doc_topic[300:], NEW)
    assert_sorted(updated, updated.transform(NEW[:20:2], embeddings=given(NEW[:20:2])), NEW[:20:2])
    with pytest.warns(UserWarning, match="only the new rows|80 short rows"):
        alone = without_corpus(model, tmp_path).update(NEW, 1, embeddings=given(NEW))
    assert_sorted(alone, assert_whole(alone, tmp_path).doc_topic, NEW)


def test_the_parts_of_a_split_get_clusters_of_their_own(case, tmp_path):
    model, given = case
    merged = model.merge([1, 2])
    split = assert_whole(merged.split(1), tmp_path)
    assert split.doc_topic[:, 0] == pytest.approx(model.doc_topic[:, 0])
    assert_sorted(split, split.doc_topic, OLD)
    assert_sorted(split, split.transform(OLD[:21], embeddings=given(OLD[:21])), OLD[:21])


def test_an_update_needs_embeddings_just_if_the_fit_had_them(case):
    model, given = case
    with pytest.raises(InputError, match="was fitted with(out)? embeddings"):
        model.update(NEW, embeddings=vectors(NEW) if given(NEW) is None else None)
    assert len(model.update(NEW, 1, embeddings="none").corpus) == 380
