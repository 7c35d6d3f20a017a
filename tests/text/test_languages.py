"""Stemming, the user's own lists, and what survives cleaning in other languages."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Stemmer import Stemmer

import gpu_topics as gt
from gpu_topics.text import batches, counting
from tests.samples import word_lists

RUNS = ["Runners were running and running to the city", "The cities are willing; she runs"]


@pytest.mark.parametrize(
    ("language", "text", "vocabulary"),
    [
        ("en", "studies study studies studied", ["studies"]),
        ("de", "Häuser Haus Häusern Haus", ["haus"]),
        ("ru", "президента президент президентом президент", ["президент"]),
        ("hi", "फ़िल्म फ़िल्मों फ़िल्म", ["फ़िल्म"]),
    ],
)
def test_a_stem_is_shown_as_its_commonest_form(language, text, vocabulary):
    corpus = gt.Corpus.from_texts([text], stem=True, language=language)
    assert corpus.vocabulary == vocabulary
    assert corpus.vocabulary_counts.tolist() == [len(text.split())]
    assert [corpus.words[token] for token in corpus.tokens] == text.lower().split()


FORMS = ["run", "runs", "running", "city", "cities", "will", "willing", "fox", "7"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(FORMS), max_size=6), max_size=6), st.integers(1, 3))
def test_pruning_counts_all_forms_together(documents, least):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_SPAN_TOKENS", 4)
        patch.setattr(batches, "BATCH_CHARACTERS", 100)
        texts = map(" ".join, documents)
        corpus = gt.Corpus.from_texts(texts, stem=True, language="en", min_documents=least)
    stem = Stemmer("english").stemWords
    stems = [stem([word for word in words if word not in ("will", "7")]) for words in documents]
    holders = Counter(word for words in stems for word in set(words))
    expected = [[word for word in words if holders[word] >= least] for words in stems]
    assert list(map(stem, word_lists(corpus))) == expected
    assert word_lists(corpus, corpus.vocabulary) == word_lists(corpus)
    assert corpus.vocabulary_counts.tolist() == np.bincount(corpus.documents().words).tolist()
    assert (np.diff(corpus.vocabulary_counts) <= 0).all()


def test_a_saved_model_stems_new_text_alike(tmp_path):
    gt.fit(RUNS, 2, stem=True, sweeps=4, output=tmp_path / "a.topics")
    model = gt.load(tmp_path / "a.topics")
    assert (
        model.vocabulary == model.corpus.vocabulary == ["running", "cities", "runners", "willing"]
    )
    expected = model.transform(["running runners cities"])
    for new in (["Run, runner, city's will"], gt.Corpus.from_texts(["run runner city"])):
        np.testing.assert_array_equal(model.transform(new), expected)
        assert model.coverage(new) == 1


def test_phrases_of_a_stemmed_corpus_are_words_as_written():
    texts = ["running shoes"] * 5 + ["runs. runs. shoe. shoe."] * 9
    corpus = gt.Corpus.from_texts(texts, stem=True, language="en")
    assert corpus.vocabulary == ["runs", "shoe"]
    assert gt.mine_phrases(corpus, min_count=3).table()["phrase"].tolist() == ["running shoes"]


def test_a_keep_word_is_not_joined_to_its_stem():
    corpus = gt.Corpus.from_texts(["the train and the training"], stem=True)
    apart = gt.Corpus.from_texts([corpus.text(0)], stem=True, keep_words=["training"])
    assert (corpus.vocabulary, apart.vocabulary) == (["train"], ["train", "training"])


@pytest.mark.parametrize("language", ["zh", "none"])
def test_stemming_needs_a_language_with_a_stemmer(language):
    with pytest.raises(gt.InputError, match="no stemmer.*--language"):
        gt.Corpus.from_texts(RUNS, stem=True, language=language)


def test_stop_and_keep_lists_come_from_files(tmp_path):
    stop, keep = tmp_path / "stop.txt", tmp_path / "keep"
    stop.write_bytes("# a fox list\r\nCafé  | not the owl\r\n\r\nhen,cow\r\n".encode("utf-16"))
    keep.write_text("the")
    text = ["the fox, the owl, a café, a hen and a cow"]
    corpus = gt.Corpus.from_texts(text, stop_words=str(stop), keep_words=keep)
    assert corpus.vocabulary == ["the", "fox", "owl"]
    with pytest.raises(gt.InputError, match="no file 'absent.txt'"):
        gt.Corpus.from_texts(text, stop_words="absent.txt")


@pytest.mark.parametrize(
    ("options", "text", "kept"),
    [
        ({"language": "fr"}, "J'ai eu un rapport (AI, EU) et J'AI", ["AI", "EU", "rapport"]),
        ({"language": "pt"}, "Eu li: a EU, eu sei", ["EU", "li"]),
        (
            {"language": "en"},
            "The US told us: AI, Ai, USE, EU's",
            ["ai", "US", "eu", "told", "use"],
        ),
        ({"language": "en", "stop_words": ["US", "AI"]}, "US us AI ai fox", ["fox"]),
        ({"language": "en", "keep_words": ["us"]}, "US us", ["us"]),
    ],
)
def test_names_in_capitals_outlive_the_stop_words_they_resemble(options, text, kept):
    assert gt.Corpus.from_texts([text], **options).vocabulary == kept


def test_two_spellings_in_one_document_are_one_document():
    texts = ["AI and ai", "EU", "eu"]
    assert gt.Corpus.from_texts(texts, language="en", min_documents=2).vocabulary == ["eu"]


def test_lone_han_characters_go_unless_they_are_nouns():
    corpus = gt.Corpus.from_texts(["斯，克，特，猫，北京，线"], keep_words=["线"], language="zh")
    assert corpus.vocabulary == ["北京", "猫", "线"]


def test_an_endless_run_of_marks_is_cut_short():
    corpus = gt.Corpus.from_texts(["x" + "\u0301\u0316" * 100_000 + "y fox"])
    assert sorted(map(len, corpus.words)) == [3, 66]
