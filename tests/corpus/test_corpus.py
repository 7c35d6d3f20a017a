import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.file import VERSION
from gpu_topics.errors import InputError
from gpu_topics.storage import read_container, write_container
from gpu_topics.text import batches, counting, originals
from gpu_topics.text.word_ids import word_ids
from tests.samples import word_lists

TEXTS = ["The cat, the hat.", "", "of the 12", "Cat and café: www.example.org", None]


def test_one_row_out_for_each_row_in():
    corpus = Corpus.from_texts(TEXTS)
    assert word_lists(corpus) == [["cat", "hat"], [], [], ["cat", "café"], []]
    assert corpus.status() == ["ok", "empty", "all words removed", "ok", "empty"]
    assert corpus.rows.to_pydict() == {"id": ["0", "1", "2", "3", "4"]}
    receipt = corpus.receipt()
    assert (receipt.rows, receipt.empty_rows, receipt.links) == (5, 3, 1)
    assert (receipt.tokens, receipt.kept_tokens, receipt.kept_words) == (10, 4, 3)
    assert [(r.reason, r.tokens) for r in receipt.removed] == [("stop words", 5), ("numbers", 1)]


def test_a_models_vocabulary_overrides_the_corpus_pruning():
    corpus = Corpus.from_texts(["owl cat cat", "zebra", "owl"], min_count=3)
    assert corpus.status() == ["only rare words"] * 3
    for vocabulary in (["dog", "cat", "owl"], word_ids(["dog", "cat", "owl"])):
        assert word_lists(corpus, vocabulary) == [["owl", "cat", "cat"], [], ["owl"]]
        assert corpus.status(vocabulary) == ["ok", "no known words", "ok"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["a", "The", "x y", "", "é", ".", "7"]), max_size=9)))
def test_tokens_are_taken_as_given(documents):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_SPAN_TOKENS", 4)
        patch.setattr(batches, "BATCH_CHARACTERS", 100)
        corpus = Corpus.from_tokens(documents)
        counts = Counter(token for document in documents for token in document)
        assert corpus.vocabulary == sorted(counts, key=lambda word: (-counts[word], word))
        assert corpus.word_counts.tolist() == sorted(counts.values(), reverse=True)
        assert word_lists(corpus) == documents
        known = ["é", "a"]
        assert word_lists(corpus, known) == [[t for t in d if t in known] for d in documents]


def test_new_text_for_given_tokens_is_split_at_spaces():
    cleaning = Corpus.from_tokens([["New_York", "the"]]).cleaning
    corpus = Corpus.from_texts([" the  New_York\n", ""], cleaning=cleaning)
    assert word_lists(corpus) == [["the", "New_York"], []]


@pytest.mark.parametrize(("batch_characters", "threads"), [(1, 1), (500, 2), (3000, 7)])
def test_batches_and_threads_change_nothing(monkeypatch, batch_characters, threads):
    pool = [*(f"w{i}" for i in range(200)), "the", "a,", "Ünï.", "北京大学", "\n\n", "x@y.org"]
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(pool, rng.integers(30))) for _ in range(80)]
    whole = Corpus.from_texts(texts, min_documents=5)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", batch_characters)
    monkeypatch.setattr(originals, "_BLOCK_BYTES", 37)
    cut = Corpus.from_texts(iter(texts), min_documents=5, threads=threads)
    assert word_lists(cut) == word_lists(whole)
    assert (cut.fingerprint, cut.receipt()) == (whole.fingerprint, whole.receipt())
    assert [cut.text(row) for row in range(len(cut))] == texts


def test_the_fingerprint_follows_text_rows_and_cleaning():
    def read(text="big cat", label="x", **options):
        return Corpus.from_frame(pd.DataFrame({"text": [text], "label": [label]}), **options)

    corpora = [read(), read(), read("Big cat"), read(label="y"), read(stop_words=["big"])]
    assert len({corpus.fingerprint for corpus in corpora}) == 4


def test_a_document_of_a_million_tokens():
    corpus = Corpus.from_texts(["ax " * 1_000_000, "ox"])
    assert corpus.documents().lengths.tolist() == [1_000_000, 1]
    assert (len(corpus.text(0)), corpus.text(-1)) == (3_000_000, "ox")


def test_counts_are_shuffled_by_their_own_document_alone():
    counts = np.random.default_rng(0).integers(0, 3, (400, 20))
    counts[3] = 0
    names = [f"w{i}" for i in range(20)]
    corpus = Corpus.from_counts(sparse.csc_matrix(counts), names)
    lists = word_lists(corpus)
    assert not corpus.ordered
    assert [[words.count(name) for name in names] for words in lists] == counts.tolist()
    columns = {name: 19 - index for index, name in enumerate(names)}
    assert word_lists(Corpus.from_counts(counts[[9, 5], ::-1], columns)) == [lists[9], lists[5]]
    early = Counter(word for words in lists for word in words[: len(words) // 2])
    assert np.allclose([early[name] for name in names] / counts.sum(axis=0), 0.5, atol=0.1)


def test_a_frame_keeps_its_index_and_its_cells_as_text():
    columns = {"Body": ["red fox", None], "year": [2020, None], "tags": [["a", "b"], None]}
    corpus = Corpus.from_frame(pd.DataFrame(columns, index=[17, 4]))
    assert corpus.rows.to_pydict() == {
        "id": ["17", "4"],
        "year": ["2020", ""],
        "tags": ["a; b", ""],
    }
    assert word_lists(corpus) == [["red", "fox"], []]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Corpus.from_texts("news.csv"), "Corpus.read"),
        (lambda: Corpus.from_texts(pd.DataFrame({"text": ["a"]})), "from_frame"),
        (lambda: Corpus.from_texts(["a", ["b"]]), "Document 1 .*from_tokens"),
        (lambda: Corpus.from_tokens(["a b"]), "from_texts"),
        (lambda: Corpus.from_tokens([[(0, 2)]]), "must be strings"),
        (lambda: Corpus.from_frame(["a"]), "DataFrame"),
        (lambda: Corpus.from_counts([[0.5]], ["a"]), "tf-idf"),
        (lambda: Corpus.from_counts([[np.nan]], ["a"]), "whole numbers"),
        (lambda: Corpus.from_counts([[-1]], ["a"]), "0 or more"),
        (lambda: Corpus.from_counts([[10**12]], ["a"]), "more than"),
        (lambda: Corpus.from_counts([[1, 2]], ["a"]), "shape"),
        (lambda: Corpus.from_counts([[1, 2]], ["a", "a"]), "different string"),
    ],
)
def test_wrong_input_names_the_fix(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize(
    "build",
    [
        lambda: Corpus.from_frame(pd.DataFrame({"text": TEXTS, "id": list("vwxyz"), "n": 1})),
        lambda: Corpus.from_texts([""]),
        lambda: Corpus.from_tokens([]),
        lambda: Corpus.from_counts([[1, 2]], ["a", "b"]),
    ],
)
def test_a_saved_corpus_comes_back_whole(tmp_path, build):
    corpus = build()
    corpus.save(tmp_path / "first")
    Corpus.read(tmp_path / "first").save(tmp_path / "second")
    loaded = Corpus.read(tmp_path / "second")
    assert (corpus.path, loaded.path) == (tmp_path / "first", tmp_path / "second")
    for name in ("words", "vocabulary", "rows", "cleaning", "fingerprint", "ordered"):
        assert getattr(loaded, name) == getattr(corpus, name)
    for name in ("tokens", "offsets", "breaks", "word_status", "word_counts"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(corpus, name), strict=True)
    assert loaded.receipt() == corpus.receipt()
    assert all(loaded.text(row) == corpus.text(row) for row in range(len(corpus)))
    with pytest.raises(InputError, match="already cleaned"):
        Corpus.read(tmp_path / "first", min_count=3)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("tokens", lambda a: a + 1),
        ("tokens", lambda a: a - 1),
        ("tokens", lambda a: a.astype(np.int64)),
        ("offsets", lambda a: a * 2),
        ("offsets", lambda a: a[[0, 3, 1, 2, 4, 5]]),
        ("word_status", lambda a: a[1:]),
        ("text_frames", lambda a: a[::-1]),
    ],
)
def test_inconsistent_arrays_never_reach_a_sampler(tmp_path, name, change):
    Corpus.from_texts(TEXTS).save(tmp_path / "good")
    file = read_container(tmp_path / "good", "corpus", VERSION)
    arrays = {key: file[key] for key in file} | {name: change(file[name])}
    write_container(tmp_path / "bad", "corpus", VERSION, file.header, arrays)
    with pytest.raises(InputError, match="damaged"):
        corpus = Corpus.read(tmp_path / "bad")
        corpus.documents()
        corpus.text(0)


def test_reading_and_saving_do_not_import_pandas(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,red fox\n")
    script = (
        "import sys; from gpu_topics.corpus import Corpus; Corpus.read('a.csv').save('a.corpus');"
        "c = Corpus.read('a.corpus'); c.documents(); c.status(); c.text(0); c.rows;"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
