"""A real sentence model, which is downloaded by name."""

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.embeddings import encoding
from gpu_topics.errors import InputError
from tests.commands import run

pytest.importorskip("sentence_transformers", reason="needs the embed extra")

NAME = "sentence-transformers/all-MiniLM-L6-v2"
FOOD = "bread soup cheese pasta salad butter rice pie".split()  # noqa: SIM905
MUSIC = "violin piano drum flute guitar cello trumpet harp".split()  # noqa: SIM905
TEXTS = [f"{a} and {b}" for theme in (FOOD, MUSIC) for a in theme[:3] for b in theme[3:]]


# One test, so that only one worker pays for importing torch.
def test_a_sentence_model_from_fit_to_new_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(30), "text": TEXTS}).to_csv("a.csv", index=False)
    fit = f"fit a.csv --embeddings {NAME} --min-count 1 --device cpu --effort quick"
    assert "Embedding 30/30" in run(f"{fit} -k 9", 1).stderr  # too many topics
    assert "Embedding 30/30" not in run(f"{fit} -k 2").stderr
    model, peer = gt.load("a.topics", "cpu"), encoding.Encoder(NAME, "cpu", None).model
    assert model.corpus.embeddings.vectors == pytest.approx(peer.encode(TEXTS), abs=1e-3)

    new = model.documents(["a tasty sandwich", "the orchestra rehearses"], embeddings=NAME)
    assert set(new.status) == {"no known words; shares from the embedding"}
    topics = new[["topic_0", "topic_1"]].to_numpy().argmax(axis=1)
    assert (model.doc_topic.argmax(axis=1) == topics.repeat(15)).all()
    assert "cello" in model.similar("a cellist", n=1, embeddings=NAME).text[0]
    with pytest.raises(InputError, match=f"need them too.*{NAME}"):
        model.transform(["bread"])

    # The model alone would stop before the music.
    halves = " ".join(FOOD * 35), " ".join(MUSIC * 35)
    whole = gt.Corpus.from_texts([" ".join(halves)]).with_embeddings(NAME, "cpu").embeddings
    assert (peer.encode(halves) @ whole.vectors[0].astype(np.float32) > 0.7).all()

    steps = gt.TopicTransformer(2, device="cpu", embeddings=NAME, effort="quick", min_count=1)
    assert steps.fit(TEXTS).transform(["a tasty sandwich"]).max() > 0.8
