import json
import re
import unicodedata
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError
from gpu_topics.text.cleaning import Cleaning, WordStatus


def spelled(corpus, row=0):
    """A row's tokens, with a bar for each break."""
    span = slice(*corpus.offsets[row : row + 2])
    pairs = zip(corpus.tokens[span], corpus.breaks[span], strict=True)
    return " ".join("| " * int(stop) + corpus.words[token] for token, stop in pairs)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, big World!", "hello | big world"),
        ("(first) last.", "first | last"),
        ("well-known snake_case - dash--dash", "well known snake case | dash | dash"),
        ("one\ntwo\r\nthree\n \nfour\r\n\r\nfive\r\rsix", "one two three | four | five | six"),
        ("Don’t say 'no'", "don't say | no"),
        ("L'homme qu'elle aime, o'clock", "l homme qu elle aime | o'clock"),
        ("cafe\u0301 CAFÉ İstanbul", "café café istanbul"),
        ("ﬁre ＡＩ infor\u00admation no\u00a0gap", "fire ai information no gap"),
        ("हिन्दी भाषा। नमस्ते", "हिन्दी भाषा | नमस्ते"),
        ("می\u200cخواهم بروم", "می\u200cخواهم بروم"),
        ("我们喜欢北京。大学", "我们 喜欢 北京 | 大学"),
        ("東京の大学", "東京 の 大学"),
        ("ฉันกินข้าว", "ฉัน กิน ข้าว"),
        ("see https://a.example/b?c=d&e now", "see | now"),
        ("ask Jo.Lee+x@mail.example.org, or (www.example.de) t.co/x1 too", "ask | or | too"),
        ("at example.com today", "at | today"),
        ("good<br /><br />very <i>bad</i> &amp; caf&eacute;", "good | very bad | café"),
        ("if a <b and c> d", "if a | b and c | d"),
        ("\x1b[32mgreen\x1b[0m ❤️ cut\ud83d", "green | cut"),
        ("", ""),
        (" ... ", ""),
    ],
)
def test_tokens_and_breaks(text, expected):
    corpus = Corpus.from_texts(["before.", text, ", after"])
    assert [spelled(corpus, row) for row in range(3)] == ["before", expected, "after"]


def slowly_spelled(text):
    def kind(character):
        return "word" if unicodedata.category(character)[0] in "LMN" else "gap"

    runs = [(k, "".join(run)) for k, run in groupby(unicodedata.normalize("NFC", text), kind)]
    result = []
    for index, (k, run) in enumerate(runs):
        if k == "word":
            result.append(run.lower())
        elif 0 < index < len(runs) - 1 and run != "-" and (run.strip() or run.count("\n") > 1):
            result.append("|")
    return " ".join(result)


# Initials, decimals and words cut at a line's end have rules of their own: see test_words.py.
PLAIN_TEXTS = st.text("abEéΩकि7\u0301  \t\n\u00a0,.-!😀", max_size=30).filter(
    lambda text: not re.search(r"[\w\u0301]\.\w|E\.|7,777|-[ \t]*\n", text)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(PLAIN_TEXTS, max_size=6))
def test_tokens_match_a_character_by_character_reading(texts):
    corpus = Corpus.from_texts(texts, language="none")
    assert [spelled(corpus, row) for row in range(len(corpus))] == list(map(slowly_spelled, texts))
    assert [corpus.text(row) for row in range(len(corpus))] == texts


def test_three_short_sentences_keep_their_content_words():
    long_word = "pneumonoultramicroscopicsilicovolcanoconiosis"
    corpus = Corpus.from_texts(["The EU and AI.", "A fire at the G7 in 2021.", f"x {long_word}"])
    assert corpus.vocabulary == ["ai", "eu", "fire", "g7", long_word]
    status = dict(zip(corpus.words, corpus.word_status, strict=True))
    assert status["the"] == WordStatus.STOP_WORD
    assert status["2021"] == WordStatus.NUMBER
    assert status["x"] == WordStatus.SINGLE_LETTER


@pytest.mark.parametrize(
    ("language", "text", "kept"),
    [
        ("en", "The dog is in the garden with a bone.", "bone dog garden"),
        ("de", "Der Hund ist mit den Menschen in dem Garten.", "garten hund menschen"),
        ("fr", "Le chien est dans le jardin avec l'enfant.", "chien enfant jardin"),
        ("ru", "Это война, и она не для того, чтобы был мир.", "война мир"),
        ("hi", "भारत में यह किताब है और उन्होंने भी", "किताब भारत"),
        ("zh", "我们的猫在北京，但是他们的狗也是", "北京 狗 猫"),
        ("ja", "これは東京の大学で学生がしている研究です", "大学 学生 東京 研究"),
        ("th", "ฉันและเพื่อนกินข้าวที่โรงเรียน แต่เขาไม่ได้มา", "กิน ข้าว เพื่อน โรงเรียน"),
    ],
)
def test_the_stop_list_that_fits_is_used_and_named(language, text, kept):
    corpus = Corpus.from_texts([text])
    assert corpus.cleaning.language == language
    assert corpus.vocabulary == kept.split()
    assert f"stop list: {language}" in str(corpus.receipt())


def test_keywords_are_not_taken_for_another_language():
    corpus = Corpus.from_texts(["die cast metal", "war film", "red hat linux"])
    assert {"die", "war", "hat"} <= set(corpus.vocabulary)


def test_stop_and_keep_words_are_spelled_like_the_text():
    texts = ["The WHO says COVID-19 needs vitamin C and der Arzt"]
    corpus = Corpus.from_texts(
        texts, language="en,DE", stop_words=["Covid-19"], keep_words=["WHO", "C"]
    )
    assert corpus.vocabulary == ["arzt", "c", "needs", "vitamin", "who"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"min_count": 3}, ["ant", "cow"]),
        ({"min_documents": 2}, ["ant", "bee"]),
        ({"max_share": 0.7}, ["cow", "bee", "dog"]),
        ({"min_count": 9, "keep_words": ["dog"]}, ["dog"]),
    ],
)
def test_pruning(options, kept):
    texts = ["ant bee cow cow cow", "ant bee", "ant dog", ""]
    assert Corpus.from_texts(texts, **options).vocabulary == kept


def test_a_larger_corpus_loses_its_rare_words_unless_they_are_most_of_it():
    common = " ".join(f"w{i}" for i in range(60))
    corpus = Corpus.from_texts([f"{common} once{row}" for row in range(1000)], keep_repeats=True)
    assert sorted(corpus.vocabulary) == sorted(common.split())
    unique = Corpus.from_texts([" ".join(f"w{r}x{i}" for i in range(60)) for r in range(200)])
    assert len(unique.vocabulary) == 12_000


def test_stored_cleaning_treats_new_text_alike():
    trained = Corpus.from_texts(["Der Hund ist mit der Katze in dem Garten"], stop_words=["Katze"])
    cleaning = Cleaning.from_dict(json.loads(json.dumps(trained.cleaning.to_dict())))
    assert cleaning == trained.cleaning
    new = Corpus.from_texts(["The Katze and the Hund, der Hund"], cleaning=cleaning)
    assert new.vocabulary == ["hund", "the", "and"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "de, el, en"),
        ({"min_count": 0}, "min_count"),
        ({"min_documents": 0.1}, "whole number"),
        ({"max_share": 50}, "at most 1"),
        ({"stop_words": [1]}, "list of words"),
        ({"min_df": 2}, "min_documents"),
        ({"cleaning": Cleaning(), "min_count": 2}, "not both"),
    ],
)
def test_bad_options_name_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_texts(["some text"], **options)
