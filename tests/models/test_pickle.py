"""A model pickles whatever it has done, and takes no device along."""

import pickle

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.models.registry import MODELS
from tests.themes import quick_options, stories

TEXTS = [row["body"] for row in stories()]


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_pickles_after_scoring(kind, loaded, tmp_path):
    model = gt.fit(TEXTS, 3, kind, stem=True, **quick_options(kind))
    if loaded:
        model.save(tmp_path / "m.topics")
        model = gt.load(tmp_path / "m.topics", device="cpu")
    shares, examples = model.transform(TEXTS[:3]), model.examples(0)
    if model.is_sampled:
        model.perplexity(TEXTS), model.next_word("whale")
    pickled = pickle.dumps(model)
    assert b"gpu_topics.backend" not in pickled
    copy = pickle.loads(pickled)
    np.testing.assert_array_equal(copy.transform(TEXTS[:3]), shares)
    assert copy.examples(0).equals(examples) and copy.topic_records() == model.topic_records()


def test_a_pickle_scores_where_its_gpu_is_missing(tmp_path):
    model = gt.fit(TEXTS, 3, output=tmp_path / "m.topics", **quick_options("lda"))
    copy = pickle.loads(pickle.dumps(gt.load(tmp_path / "m.topics", device="cuda:99")))
    np.testing.assert_allclose(copy.transform(TEXTS[:3]), model.transform(TEXTS[:3]), atol=0.05)
