"""The documents nearest to another, beside a plain sort of all of them."""

import json

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.errors import InputError
from tests.commands import run
from tests.themes import THEMES, quick_options, stories

FRAME = pd.DataFrame(stories())
FRAME.loc[[58, 59], "body"] = FRAME.body[[0, 1]].tolist()
FRAME.loc[57, "id"] = FRAME.id[56]
VECTORS = np.eye(8)[FRAME.desk.factorize()[0]] + np.random.default_rng(0).normal(0, 0.2, (60, 8))


@pytest.fixture(scope="module")
def plain():
    return gt.fit(FRAME, 3, text="body", id="id", **quick_options("lda"))


@pytest.fixture(scope="module")
def embedded():
    return gt.fit(FRAME, 3, text="body", id="id", embeddings=VECTORS, **quick_options("lda"))


def ranked(vectors, own, left_out):
    cosines = vectors @ own / np.linalg.norm(vectors, axis=1) / np.linalg.norm(own)
    return pd.Series(cosines).drop([3, 58, 59, *left_out]).dropna().sort_values(ascending=False)


def test_by_shares(plain):
    found, roots = plain.similar(id="00058", n=100), np.sqrt(plain.doc_topic)
    assert list(found) == ["id", "row", "similarity", "desk", "text"]
    expected = ranked(roots, roots[0], [0])
    assert found.similarity.tolist() == pytest.approx(expected.tolist())
    assert set(found.row) == set(expected.index)
    assert found.text.tolist() == FRAME.body[found.row].tolist()
    assert set(plain.similar(" ".join(THEMES["music"]), n=5).desk) == {"desk-music"}


def test_by_embeddings(embedded):
    found, expected = embedded.similar(id="00007", n=5), ranked(VECTORS, VECTORS[7], [7])[:5]
    assert found.row.tolist() == expected.index.tolist() and found.attrs["by"] == "embeddings"
    assert found.similarity.tolist() == pytest.approx(expected.tolist(), abs=1e-3)
    assert embedded.similar("zebra", n=1, embeddings=VECTORS[9]).row.tolist() == [9]
    by_shares = embedded.similar("zebra", n=3, by="shares", embeddings=VECTORS[9])
    assert set(by_shares.desk) == {FRAME.desk[9]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either one text"),
        ({"to": "whale", "id": "00001"}, "either one text"),
        ({"to": "zebra"}, "no shares"),
        ({"id": "00003"}, "is empty"),
        ({"id": 7}, "id '7'. The first one's is '00000'"),
        ({"id": "00056"}, "2 different documents"),
        ({"to": "whale", "by": "embeddings"}, "give --embeddings"),
        ({"to": "whale", "by": "words"}, "shares or embeddings"),
        ({"to": "whale", "embeddings": [1, 2, 3]}, "3 dimensions"),
    ],
)
def test_mistakes_are_named(embedded, options, message):
    with pytest.raises(InputError, match=message):
        embedded.similar(**options)


def test_short_copies_and_excluded_rows():
    texts = ["whale tide", "Whale, tide!", "whale reef", "whale reef", "oven pan", "oven tide"]
    frame = pd.DataFrame({"text": texts, "used": list("yyyyyn")})
    model = gt.fit(frame, 2, text="text", where="used=y", min_count=1, **quick_options("lda"))
    assert sorted(model.similar(id=0).text) == ["oven pan", "whale reef"]
    with pytest.raises(InputError, match="left document '5' out"):
        model.similar(id=5)


def test_the_command(plain, tmp_path):
    plain.save(path := tmp_path / "a.topics")
    records = json.loads(run(f"similar {path} --id 00007 -n 3 --json").stdout)
    assert records == plain.similar(id="00007", n=3).to_dict("records")
    assert run(f"similar {path} --to violin -n 2").stdout.count("desk: desk-music") == 2
    assert "no embeddings" in run(f"similar {path} --id 00007 --by embeddings", 1).stderr
