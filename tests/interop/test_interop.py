"""The scikit-learn transformer, and the arrays for pyLDAvis."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import gpu_topics as gt
from gpu_topics.models.registry import MODELS
from tests.themes import BLANK_ROWS, THEMES, quick_options, stories

TRAIN, TEST = pd.DataFrame(stories(90)), pd.DataFrame(stories(30, seed=1)[5:])


def transformer(model="lda", **options):
    return gt.TopicTransformer(3, model, **quick_options(model) | options)


@pytest.mark.parametrize("kind", MODELS)
def test_a_pipeline_learns_the_themes_and_survives_clone_and_pickle(kind):
    pipeline = make_pipeline(transformer(kind), KNeighborsClassifier(3))
    pipeline.fit(TRAIN.body, TRAIN.desk)
    assert pipeline.score(TEST.body, TEST.desk) > 0.75  # the commonest theme has 0.5
    shares = pipeline[0].transform(TEST.body)
    np.testing.assert_allclose(shares.sum(axis=1), 1)

    restored = pickle.loads(pickle.dumps(pipeline))[0]
    np.testing.assert_array_equal(restored.transform(TEST.body), shares)
    assert restored.model_.topic_records() == pipeline[0].model_.topic_records()
    np.testing.assert_array_equal(clone(pipeline)[0].fit(TRAIN.body).transform(TEST.body), shares)


def test_a_pickle_holds_no_document():
    fitted = transformer().fit([*TRAIN.body, "The whale of 8675309."])
    pickled = pickle.dumps(fitted)
    assert b"8675309" not in pickled and b"Corpus" not in pickled
    with pytest.raises(gt.InputError, match="a pickle holds none"):
        pickle.loads(pickled).model_.documents()
    assert len(fitted.model_.documents()) == 91


def test_rows_without_known_words_are_zeros_and_fit_transform_agrees_with_transform():
    step = transformer()
    shares = step.fit_transform(TRAIN.body)
    assert np.flatnonzero(~shares.any(axis=1)).tolist() == list(BLANK_ROWS)
    np.testing.assert_array_equal(shares, step.transform(TRAIN.body))
    assert not step.transform(["zebra", None]).any()


def test_options_of_fitting_and_cleaning_are_parameters():
    step = transformer(stop_words=["whale"])
    changed = clone(step).set_params(k=2, beta=0.5).fit(TRAIN.body)
    assert (changed.model_.k, changed.model_.beta) == (2, 0.5)
    assert "whale" not in changed.model_.vocabulary
    assert "beta" not in step.get_params() and "beta=0.5" in repr(changed)
    with pytest.raises(gt.InputError, match="no option 'sweps'"):
        transformer(sweps=5).fit(TRAIN.body)


def test_a_grid_search_prefers_the_planted_number_of_topics():
    search = GridSearchCV(transformer(), {"k": [1, 3]}, cv=2).fit(TRAIN.body)
    assert search.best_params_ == {"k": 3}
    best = search.best_estimator_
    assert best.score(TEST.body) == pytest.approx(-np.log(best.model_.perplexity(TEST.body)))


def test_after_a_vectoriser_components_follow_its_columns():
    words = ["unused", *(word for theme in THEMES.values() for word in theme)]
    pipeline = make_pipeline(CountVectorizer(vocabulary=words), transformer()).fit(TRAIN.body)
    tops = [{words[column] for column in np.argsort(-row)[:8]} for row in pipeline[1].components_]
    assert tops == [set(theme) for theme in THEMES.values()]
    assert pipeline.transform(["oven flour yeast"]).argmax() == 1


@pytest.mark.parametrize("column", ["body", ["body"]])
def test_a_column_of_a_frame_gives_named_columns(column):
    columns = ColumnTransformer([("text", transformer(), column)]).set_output(transform="pandas")
    table = columns.fit(TRAIN).transform(TEST)
    assert list(table) == ["text__topic_0", "text__topic_1", "text__topic_2"]
    np.testing.assert_array_equal(table, transformer().fit(TRAIN.body).transform(TEST.body))


def test_input_that_would_be_misread_is_refused():
    counts = CountVectorizer().fit_transform(TRAIN.body)
    with pytest.raises(NotFittedError):
        transformer().transform(TEST.body)
    with pytest.raises(gt.InputError, match="one column of text, not 3"):
        transformer().fit(TRAIN)
    with pytest.raises(gt.InputError, match="not tf-idf"):
        transformer().fit(TfidfVectorizer().fit_transform(TRAIN.body))
    with pytest.raises(gt.InputError, match="already tokenised"):
        transformer(min_count=2).fit(counts)
    for other in (counts[:, 1:], TEST.body):
        with pytest.raises(gt.InputError, match="fitted on counts in 27 columns"):
            transformer().fit(counts).transform(other)


def test_without_scikit_learn_only_the_transformer_is_missing():
    code = "import sys; sys.modules['sklearn'] = None; from gpu_topics import *; print('ok'); "
    code += "from gpu_topics import TopicTransformer"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "ok\n" and "pip install scikit-learn" in result.stderr


@pytest.mark.parametrize("kind", MODELS)
def test_the_arrays_for_pyldavis_agree_with_each_other_and_skip_empty_rows(kind):
    model = gt.fit(TRAIN.body, 3, kind, **quick_options(kind))
    given = model.to_pyldavis()
    assert given["doc_lengths"].tolist() == [20] * 88
    assert given["doc_topic_dists"].shape == (88, 3)
    assert given["topic_term_dists"].shape == (3, len(given["vocab"]))
    for name in ("doc_topic_dists", "topic_term_dists"):
        np.testing.assert_allclose(given[name].sum(axis=1), 1)
    uses = [" ".join(TRAIN.body).count(f" {word}") for word in given["vocab"]]
    assert given["term_frequency"].tolist() == uses
    assert given["sort_topics"] is False


@pytest.mark.parametrize("k", [1, 2, 5])
def test_pyldavis_writes_its_page_with_its_usual_map(k, tmp_path):
    import pyLDAvis

    model = gt.fit(TRAIN.body, k, **quick_options("lda"))
    prepared = pyLDAvis.prepare(**model.to_pyldavis(), n_jobs=1)
    pyLDAvis.save_html(prepared, str(tmp_path / "page.html"))
    assert '"whale"' in (tmp_path / "page.html").read_text()
    usual = pyLDAvis.js_PCoA(model.topic_word).real
    np.testing.assert_allclose(
        pdist(prepared.topic_coordinates[["x", "y"]]), pdist(usual), atol=1e-6
    )


def test_unknown_parameters_are_refused_before_any_fit():
    with pytest.raises(ValueError, match="no option 'n_components'"):
        gt.TopicTransformer(n_components=3)
    pipeline = make_pipeline(transformer())
    with pytest.raises(ValueError, match="no option 'sweps'"):
        pipeline.set_params(topictransformer__sweps=5)
    assert "sweps" not in pipeline[0].get_params()


def test_a_matrix_or_a_table_sets_its_number_of_features():
    step = transformer()
    assert step.fit(CountVectorizer().fit_transform(TRAIN.body)).n_features_in_ == 27
    for table in (TRAIN[["body"]], pl.DataFrame({"body": TRAIN.body.tolist()})):
        step.fit(table)
        assert (step.n_features_in_, step.feature_names_in_.tolist()) == (1, ["body"])
        np.testing.assert_array_equal(step.transform(table), step.transform(TRAIN.body))
    assert not hasattr(step.fit(TRAIN.body), "n_features_in_")
