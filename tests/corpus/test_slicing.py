"""A slice is the corpus that its rows alone would give, but for the parent's choice of words."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from tests.samples import texts, word_lists

ROWS = ["Trains ran late.", "", "The train driver waited", "Zebra crossing, 40 trains", "drivers"]
FRAME = pd.DataFrame({"id": list("abcde"), "desk": list("xxyyz"), "text": ROWS})


def read(frame, **cleaning):
    return gt.Corpus.from_frame(frame, "text", "id", language="en", **cleaning)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.booleans(), min_size=5, max_size=5).filter(any))
def test_a_slice_matches_reading_its_rows_alone(mask):
    part, alone = read(FRAME).subset(mask), read(FRAME[mask].reset_index(drop=True))
    assert (texts(part), word_lists(part)) == (texts(alone), word_lists(alone))
    assert part.rows.to_pydict() == alone.rows.to_pydict()
    assert dict(zip(part.words, part.word_counts, strict=True)) == dict(
        zip(alone.words, alone.word_counts, strict=True)
    )
    for figure in "rows", "empty_rows", "tokens", "kept_tokens", "kept_words":
        assert getattr(part.receipt(), figure) == getattr(alone.receipt(), figure)


def test_each_slice_has_a_fingerprint_of_its_own():
    corpus = read(FRAME)
    parts = corpus, corpus.between(0, 2), corpus.between(0, 3), corpus.between(2, 2)
    assert len({part.fingerprint for part in parts}) == 4
    assert corpus.subset([1, 0]).fingerprint == parts[1].fingerprint


def test_a_model_of_a_slice_saves_only_those_rows(tmp_path):
    read(FRAME, stem=True).save(tmp_path / "all.corpus")
    part = gt.Corpus.load(tmp_path / "all.corpus").subset([2, 4])
    gt.fit(part, 2, sweeps=4, output=tmp_path / "m.topics")
    model = gt.load(tmp_path / "m.topics")
    assert model.documents()[["id", "desk"]].values.tolist() == [["c", "y"], ["e", "z"]]
    assert sorted(model.vocabulary) == ["driver", "trains", "waited"]
    assert "zebra" not in model.corpus.words


def test_rows_without_ids_keep_their_numbers():
    assert gt.Corpus.from_texts(ROWS).between(3, 5).rows["id"].to_pylist() == ["3", "4"]


@pytest.mark.parametrize("rows", [[True], [5], [-1], [0.5], "a", [[0]]])
def test_rows_that_are_not_there_are_refused(rows):
    with pytest.raises(gt.InputError, match="each of the 5 rows"):
        read(FRAME).subset(rows)
