"""Vectors that users bring, and how a corpus keeps them."""

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.errors import InputError
from tests.commands import run

TEXTS = ["rain and wind", "", "wheat and barley", "42", "wind and hail"]
VECTORS = np.random.default_rng(0).normal(size=(len(TEXTS), 6))
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True) * [[1], [0], [1], [1], [1]]


@pytest.fixture(scope="module")
def corpus():
    return gt.Corpus.from_frame(pd.DataFrame({"text": TEXTS, "desk": list("aabba")}), text="text")


def changed(row, value):
    vectors = VECTORS.copy()
    vectors[row] = value
    return vectors


@pytest.mark.parametrize(
    "given",
    [
        VECTORS * 1e200,
        np.asfortranarray(VECTORS.astype(">f4")),
        VECTORS.tolist(),
        pd.DataFrame(VECTORS),
        pd.Series(list(VECTORS)),
        changed(1, np.nan),  # the row with no text
    ],
)
def test_any_table_gives_the_same_unit_vectors(corpus, given):
    assert corpus.with_embeddings(given).embeddings.vectors == pytest.approx(UNIT, abs=1e-3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (VECTORS[:4], "4 rows, but the input has 5"),
        (VECTORS.T, "transposing"),
        (changed(2, [0, 1, np.nan, 0, 0, 0]), "row 2 .* NaN"),
        (changed(3, np.inf), "row 3 .* infinite"),
        (changed([0, 4], 0), "row 0 .* all zeros, like 1 other"),
        (VECTORS[:, :1], "from 2 to"),
        ([[1, 2], [3]], "differ in length"),
        (TEXTS, "table of numbers"),
        ("missing.npy", "no file or folder"),
        ("./some-model", "no file or folder"),
        (__file__, "not a whole .npy file"),
    ],
)
def test_bad_vectors_are_refused_with_the_cause(corpus, given, message):
    with pytest.raises(InputError, match=message):
        corpus.with_embeddings(given)


def test_vectors_follow_their_rows_and_change_the_fingerprint(corpus):
    own = corpus.with_embeddings(VECTORS)
    assert own.subset([2, 4]).embeddings.vectors == pytest.approx(UNIT[[2, 4]], abs=1e-3)
    assert own.where("desk=b").for_shares().embeddings.vectors == pytest.approx(UNIT, abs=1e-3)
    others = corpus, own, corpus.with_embeddings(changed(0, 1))
    assert len({each.fingerprint for each in others}) == 3
    assert own.with_embeddings("none").between(0, 2).embeddings.dimension == 0


def test_prepare_keeps_the_vectors_no_more_openly_than_their_file(tmp_path):
    pd.DataFrame({"id": range(5), "text": TEXTS}).to_csv(tmp_path / "a.csv", index=False)
    np.save(tmp_path / "a.npy", VECTORS)
    (tmp_path / "a.npy").chmod(0o600)
    output = tmp_path / "a.corpus"
    run(f"prepare {tmp_path}/a.csv --embeddings {tmp_path}/a.npy -o {output}")
    assert gt.Corpus.load(output).embeddings.vectors == pytest.approx(UNIT, abs=1e-3)
    assert output.stat().st_mode & 0o077 == 0


def test_an_empty_token_list_needs_no_vector():
    corpus = gt.Corpus.from_tokens([["rain"], [], ["hail"]])
    for vectors in [[1, 0], [0, 0], [0, 1]], [[1, 0], [1, 1], [0, 1]]:
        assert corpus.with_embeddings(vectors).embeddings.present.tolist() == [True, False, True]
