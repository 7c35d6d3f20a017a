"""`fit` with embeddings, and what its model makes of new documents."""

import json
from dataclasses import replace

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.embeddings import encoding
from gpu_topics.embeddings.vectors import Maker
from gpu_topics.errors import InputError
from gpu_topics.sampling.document_prior import restore_prior
from tests.commands import run
from tests.sampling.neighbours.planted import THEMES, planted, purity

FRAME, VECTORS = planted(240)
FRAME.loc[:2, "text"] = "", "the of and", "🙂"
NEW, NEW_VECTORS = planted(60, seed=1)
QUICK = {"k": 4, "effort": "quick", "device": "cpu"}


@pytest.fixture(scope="module")
def corpus():
    return gt.Corpus.from_frame(FRAME, text="text", language="en").with_embeddings(VECTORS)


@pytest.fixture(scope="module")
def model(corpus):
    return gt.fit(corpus, **QUICK)


def test_vectors_sort_what_the_words_cannot(corpus, model):
    plain = gt.fit(corpus, **QUICK, embeddings="none")
    assert plain.parts.prior is None and purity(plain.doc_topic[3:], FRAME.theme[3:]) < 0.9
    assert purity(model.doc_topic[1:], FRAME.theme[1:]) > 0.98
    assert model.stability.min() > 0.8
    assert "not comparable" in str(model.evaluate(corpus).notes)
    assert "not comparable" not in str(model.evaluate(corpus, embeddings="none").notes)


@pytest.mark.parametrize("kind", ["bigram", "phrase-lda"])
def test_every_sampled_model_takes_them(corpus, kind):
    model = gt.fit(corpus, 4, kind, sweeps=20, device="cpu")
    assert purity(model.transform(NEW, embeddings=NEW_VECTORS), NEW.theme) > 0.95
    assert np.isnan(model.stability).all()


def test_a_gpu_finds_the_same_prior(corpus, model, backend, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.mpi.communicator.select_backend", lambda *_: backend)
    monkeypatch.setattr("gpu_topics.models.base.select_backend", lambda *_: backend)
    other = gt.fit(corpus, **QUICK, sweeps=2)
    assert (other.parts.prior.features.weights == model.parts.prior.features.weights).all()
    assert purity(other.transform(NEW[:12], embeddings=NEW_VECTORS[:12]), NEW.theme[:12]) == 1


def test_the_model_file_alone_treats_new_documents_alike(corpus, model, tmp_path):
    model.save(tmp_path / "a.topics")
    model.corpus_path.unlink()
    loaded = gt.load(tmp_path / "a.topics", "cpu")
    shares = loaded.transform(NEW, embeddings=NEW_VECTORS)
    assert purity(np.vstack([shares, model.doc_topic[1:]]), [*NEW.theme, *FRAME.theme[1:]]) > 0.98
    assert (loaded.transform(NEW[5:6], embeddings=NEW_VECTORS[5]) == shares[5]).all()
    assert (loaded.features_of(corpus).weights == model.parts.prior.features.weights).all()
    assert loaded.perplexity(NEW, embeddings=NEW_VECTORS) < loaded.perplexity(
        NEW, embeddings="none"
    )
    stored = (tmp_path / "a.topics").read_bytes()
    assert not any(vector.tobytes() in stored for vector in corpus.embeddings.vectors[1:])


def test_a_row_with_no_word_gets_shares_from_its_vector(corpus, model):
    table, removed = model.documents(), "all words removed; shares from the embedding"
    assert table.status[:4].tolist() == [
        "empty",
        removed,
        "no words; shares from the embedding",
        "ok",
    ]
    assert table.topic_0[:4].isna().tolist() == [True, False, False, False]
    new = model.documents(["zebra", " "], embeddings=VECTORS[[7, 7]])
    assert new.status.tolist() == ["no known words; shares from the embedding", "empty"]
    assert new[f"topic_{model.doc_topic[7].argmax()}"][0] > 0.8 and np.isnan(new.topic_0[1])
    assert np.isnan(model.transform(["zebra"], embeddings="none")).all()
    some = gt.fit(corpus, **QUICK | {"k": 3}, where="theme!=sea")
    assert np.isnan(some.doc_topic[FRAME.theme == "sea"]).all()


def test_different_texts_may_share_a_vector(corpus):
    model = gt.fit(corpus, **QUICK, embeddings=np.eye(4)[FRAME.theme.factorize()[0]])
    assert purity(model.doc_topic[1:], FRAME.theme[1:]) > 0.98


def test_seeded_topics_get_the_clusters_of_their_words(corpus):
    seeds = {name: [f"{name}xb", f"{name}xc"] for name in THEMES[::-1][:3]}
    model = gt.fit(corpus, **QUICK, seed_words=seeds)
    for name in seeds:
        assert np.nanmean(model.doc_topic[FRAME.theme == name, model.labels.index(name)]) > 0.85


def test_threads_and_a_resumed_fit_change_nothing(corpus, tmp_path):
    def stop(sweep, _):
        if sweep == 5:
            raise KeyboardInterrupt

    kept = {"output": tmp_path / "a.topics", "checkpoint_every": 0, "sweeps": 8, **QUICK}
    with pytest.raises(KeyboardInterrupt):
        gt.fit(corpus, **kept, threads=1, progress=stop)
    with pytest.raises(InputError, match="embeddings|documents"):
        gt.fit(corpus, **kept, resume=True, embeddings="none")
    resumed, whole = gt.fit(corpus, **kept, resume=True), gt.fit(corpus, **QUICK, sweeps=8)
    assert np.array_equal(resumed.doc_topic, whole.doc_topic, equal_nan=True)


@pytest.mark.filterwarnings("error")
def test_vectors_in_another_order_get_a_warning():
    frame, vectors = planted(900)
    gt.fit(frame, **QUICK, embeddings=vectors)
    with pytest.warns(UserWarning, match="input rows' order"):
        gt.fit(frame, **QUICK, embeddings=vectors[::-1])


def test_new_clusters_take_the_rows_of_a_new_subject(corpus, cpu):
    prior = gt.fit(corpus, **QUICK | {"k": 3}, where="theme!=sea").parts.prior
    is_new = (FRAME.theme == "sea").to_numpy()
    grown = prior.with_clusters(corpus, 0.8 * is_new[:, None], cpu)
    features = grown.features_of(gt.Corpus.from_frame(NEW).with_embeddings(NEW_VECTORS), cpu)
    assert ((features.ids[:, 0] == 3) == (NEW.theme == "sea")).all()
    assert grown.alphas(np.zeros(4))[:, :3] == pytest.approx(prior.alphas(np.zeros(3)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": "theme"}, "one prior"),
        ({"short_texts": "yes"}, "one prior"),
        ({"model": "phrase-groups", "embeddings": VECTORS}, "no prior for embeddings"),
        ({"k": 100}, "5 documents for each of the 100"),
        ({"k": 2000}, "With embeddings, k"),
        ({"embeddings": np.ones((240, 3))}, "the same vector"),
        ({"embeddings": VECTORS[1:]}, "239 rows, but the input has 240"),
    ],
)
def test_a_fit_that_cannot_use_them_says_why(corpus, options, message):
    with pytest.raises(InputError, match=message):
        gt.fit(corpus, **QUICK | options)


def test_a_model_file_never_runs_the_sentence_model_that_it_names(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "_loaded", lambda *_: pytest.fail("a model was loaded"))
    named = replace(corpus.embeddings, maker=Maker("some/model", (0.5,)))
    gt.fit(corpus.with_embeddings(named), **QUICK, output=tmp_path / "a.topics")
    model = gt.load(tmp_path / "a.topics", "cpu")
    for call in model.transform, model.documents, model.evaluate:
        with pytest.raises(InputError, match="need them too.*some/model"):
            call(NEW)
    with pytest.raises(InputError, match="have 5 dimensions.*16. Use some/model"):
        model.transform(NEW, embeddings=NEW_VECTORS[:, :5])
    with pytest.raises(InputError, match="other is not the model"):
        model.transform(FRAME, embeddings=replace(named, maker=Maker("other", (0.7,))))
    assert model.similar("seaxb").attrs["by"] == "shares"


@pytest.mark.parametrize("name", ["guide_weights", "guide_bias"])
@pytest.mark.parametrize("damage", [lambda array: array[..., 1:], lambda array: array * np.nan])
def test_a_damaged_guide_is_refused(model, name, damage):
    stored = model.parts.prior.stored()
    stored[f"own_prior_{name}"] = damage(stored[f"own_prior_{name}"])
    with pytest.raises(InputError, match="clusters do not match"):
        restore_prior(stored, 4, 240)


def test_the_commands_take_a_file_of_vectors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("a.csv", index=False)
    np.save("a.npy", VECTORS)
    given = "a.csv --text text --embeddings a.npy --effort quick --device cpu"
    assert "clusterings of the embeddings" in run(f"fit {given} -k 4").stderr
    assert purity(gt.load("a.topics").doc_topic[1:], FRAME.theme[1:]) > 0.98
    assert len(json.loads(run(f"choose-k {given} -k 2,4 --json").stdout)["table"]) == 2
    help = run("fit --help").stdout
    assert help.index("Guiding the topics:") < help.index("--embeddings") < help.index("Running:")
