"""The prior that short texts get from their neighbours, and when they get it."""

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.errors import InputError
from gpu_topics.models import sampled
from tests.samples import planted_documents, rows
from tests.sampling.neighbours.planted import purity

SHORT = {"k": 4, "chains": 4, "sweeps": 30, "device": "cpu"}


def planted(alpha, length=8, count=700):
    documents, _, theta = planted_documents(count, length, [alpha] * 4, 300)
    return [[f"w{word}" for word in row] for row in rows(documents)], theta.argmax(axis=1)


def test_texts_of_one_topic_get_it_unasked(tmp_path):
    texts, labels = planted(0.01)
    model = gt.fit([*texts, []], **SHORT, threads=1, output=tmp_path / "a.topics")
    assert purity(model.doc_topic[:-1], labels) > 0.95 and np.isnan(model.doc_topic[-1]).all()
    leaning = model.estimate.alphas() - model.alpha
    assert purity(leaning[:-1], labels) > 0.95 and not leaning[-1].any()
    loaded, again = gt.load(tmp_path / "a.topics", "cpu"), gt.fit([*texts, []], **SHORT, threads=2)
    assert np.array_equal(loaded.doc_topic, again.doc_topic, equal_nan=True)
    shares = loaded.transform([*texts, ["unknown"]])
    assert purity(shares[:-1], labels) > 0.95 and np.isnan(shares[-1]).all()


def test_texts_that_mix_topics_get_plain_lda_unless_asked():
    texts = planted(0.3)[0]
    model, plain = gt.fit(texts, **SHORT), gt.fit(texts, **SHORT, short_texts=False)
    assert model.parts.prior is None and (model.doc_topic == plain.doc_topic).all()
    assert gt.fit(texts, **SHORT, short_texts="yes").parts.prior is not None


@pytest.mark.parametrize(
    ("length", "options"),
    [(40, {}), (8, {"chains": None}), (8, {"alpha": 0.05}), (8, {"effort": "quick"})],
)
def test_other_fits_stay_plain(length, options):
    assert gt.fit(planted(0.01, length)[0], **SHORT | options).parts.prior is None


def test_a_copy_gets_its_originals_prior():
    texts = [" ".join(words) for words in planted(0.01, 15)[0]]
    model = gt.fit([*texts, texts[3]], **SHORT, short_texts="yes", min_count=1)
    assert model.corpus.originals[-1] == 3 and (model.doc_topic[-1] == model.doc_topic[3]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"chains": 1}, "only one"), ({"k": 20}, "need 5 doc"), ({"short_texts": "on"}, "auto, yes")],
)
def test_asking_in_vain_says_why(options, message):
    with pytest.raises(InputError, match=message):
        gt.fit(planted(0.01, count=40)[0], **SHORT | {"short_texts": "yes"} | options)


def test_stability_counts_the_trials_of_chains_and_of_clusterings(monkeypatch):
    counts, rates = [], sampled.return_rates
    monkeypatch.setattr(
        sampled,
        "return_rates",
        lambda own, trials: counts.append(len(trials)) or rates(own, trials),
    )
    models = [gt.fit(planted(0.01)[0], **SHORT, short_texts=choice) for choice in ("no", "yes")]
    assert counts[1] == 2 * counts[0] and models[1].stability.min() > 0.8
