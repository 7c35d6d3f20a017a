"""Repeated passages and copies count once; stop phrases; `where`."""

import json
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.corpus import repeats
from gpu_topics.models.registry import MODELS
from gpu_topics.text import counting
from tests.samples import word_lists
from tests.themes import quick_options

MONTHS = ["January", "March", "May", "October"]
SHORT = "© {n} Examplepress Ltd. All rights reserved."
LONG = (
    "This message was printed on {n} {month} 2021 by the Zorblatt newsroom, whose editors forbid "
    "copying, resale or broadcast without written permission from the publisher."
)


def stories(count=60, length=30, seed=0):
    rng = random.Random(seed)
    themes = [
        [f"{theme}{letter}" for letter in "abcdefghijklmnopqrst"] for theme in ("sea", "hill")
    ]
    return [" ".join(rng.choices(themes[row % 2], k=length)) + "." for row in range(count)]


def with_footers(texts, footer):
    return [
        f"{text} {footer.format(n=row + 1, month=MONTHS[row % 4])}" if row % 3 == 1 else text
        for row, text in enumerate(texts)
    ]


def counts(corpus):
    return dict(zip(corpus.vocabulary, corpus.vocabulary_counts.tolist(), strict=True))


@pytest.mark.parametrize(("footer", "word"), [(SHORT, "examplepress"), (LONG, "zorblatt")])
def test_a_footer_with_a_changing_date_counts_once(footer, word):
    clean, texts = gt.Corpus.from_texts(stories()), with_footers(stories(), footer)
    corpus = gt.Corpus.from_texts(texts)
    assert word_lists(corpus)[2:] == word_lists(clean)[2:]
    assert counts(corpus)[word] == 1
    assert counts(corpus) == Counter(sum(word_lists(corpus), []))
    [passage] = corpus.receipt().repeats.passages
    assert passage.repeats == 19 and word in passage.text and word in str(corpus.receipt())
    assert counts(gt.Corpus.from_texts(texts, keep_repeats=True))[word] == 20
    assert gt.Corpus.from_tokens(text.lower().split() for text in texts).aside is None


def test_a_formula_inside_documents_counts_once_and_a_name_every_time():
    formula = "The gentleman from Ohio is recognized for five minutes."
    name = "the United States Department of Agriculture"
    texts = [
        f"{a} {formula} {b[:-1]} {name} {c}" for a, b, c in zip(*map(_some, range(3)), strict=True)
    ]
    found = counts(gt.Corpus.from_texts(texts))
    assert (found["gentleman"], found["agriculture"]) == (1, 20)


def _some(seed):
    return stories(20, 10, seed)


@pytest.mark.parametrize(("size", "expected"), [(19, 19), (20, 0), (30, 0)])
def test_a_quotation_stays_in_the_row_that_had_it_first(size, expected):
    quoted = [f"said{number}" for number in range(size)]
    texts = stories(10)
    texts[2] += " " + " ".join(quoted) + " alpha"
    texts[7] = "beta " + " ".join(quoted) + " " + texts[7]
    rows = word_lists(gt.Corpus.from_texts(texts))
    assert [len(set(rows[row]) & set(quoted)) for row in (2, 7)] == [size, expected]
    assert len(rows[7]) == 31 + expected


@pytest.mark.parametrize(("prints", "is_story"), [(6, True), (20, False)])
def test_a_reprinted_story_keeps_its_shares_and_leaves_no_hashes(prints, is_story):
    *texts, story, _ = stories(62, 50)
    story = " ".join(
        f"{word} of" + f" name{at}," * (at % 4 == 0) for at, word in enumerate(story.split())
    )
    headers = stories(2 * prints, 5, seed=1)[1::2]  # of the other theme
    model = gt.fit(texts + [f"{h} {story}" for h in headers], 2, **quick_options("lda"))
    assert model.corpus.lengths()[61:].max() <= 5
    assert (len(model.record.boilerplate) == 0) == is_story
    theme = model.doc_topic[0 if is_story else 1].argmax()
    assert (model.doc_topic[60:].argmax(axis=1) == theme).all()


def test_short_answers_stay_and_placeholders_do_not():
    answers = ["Too expensive", "I am worried about the state of the economy"] * 20
    longer = [f"I am worried about the state of the economy because {text}" for text in stories()]
    assert gt.Corpus.from_texts(answers + longer).aside is None
    assert counts(gt.Corpus.from_texts(stories() + ["[No abstract]"] * 9))["abstract"] == 1
    assert counts(gt.Corpus.from_texts(stories(20, 90) + ["No abstract"] * 9))["abstract"] == 1


@pytest.mark.parametrize("kind", MODELS)
def test_every_model_gives_every_row_shares_and_treats_new_text_alike(kind, tmp_path):
    own, footer = stories(), LONG.format(n=9, month="June")
    texts = [*with_footers(own, LONG), own[0], own[0].upper(), own[3][:149], footer, ""]
    model = gt.fit(texts, 2, kind, **quick_options(kind))
    model.save(tmp_path / "a.topics")
    model = gt.load(tmp_path / "a.topics", device="cpu")
    shares, table = model.doc_topic, model.documents()
    assert table["status"].tolist() == ["ok"] * 64 + ["empty"]
    assert table["tokens"][:62].tolist() == [30] * 62
    np.testing.assert_allclose(shares[:64].sum(axis=1), 1)
    np.testing.assert_array_equal(shares[[60, 61]], shares[[0, 0]])
    assert shares[62].argmax() == shares[3].argmax() != shares[0].argmax()
    assert model.record.word_counts[model.word_ids["zorblatt"]] == 1
    assert not {60, 61} & {row for t in (0, 1) for row in model.examples(t, 99)["row"]}

    [new] = stories(1, seed=5)
    both = model.transform([new, f"{new} {footer}", footer])
    np.testing.assert_array_equal(both[0], both[1])
    assert np.isfinite(both).all()
    assert model.documents([f"{new} {footer}", new, new])["tokens"].tolist() == [30] * 3
    model.report(tmp_path / "a.html", excerpts=False)
    for name in ("a.topics", "a.html"):
        assert b"zorblatt newsroom" not in (tmp_path / name).read_bytes().lower()


@pytest.mark.parametrize("count", [30, 300, 3000])
def test_text_drawn_from_a_few_terms_has_no_boilerplate(count):
    rng = random.Random(0)
    terms = ["bank of england", "interest rates", "gilt yields", "loan", "debt", "bond", "pound"]
    corpus = gt.Corpus.from_texts([", the ".join(rng.choices(terms, k=25)) for _ in range(count)])
    assert len(corpus.boilerplate) == 0
    assert corpus.for_fitting().word_counts.sum() > 0.99 * len(corpus.tokens)


def test_copies_change_no_topic():
    texts = stories()
    one, many = (gt.fit(t, 2, **quick_options("lda")) for t in (texts, texts + texts[:1] * 50))
    assert counts(one.corpus) == counts(many.corpus)
    assert word_lists(many.corpus) == word_lists(one.corpus) + [[]] * 50


def test_copies_change_no_probability_of_a_first_word(tmp_path):
    texts, options = stories(), quick_options("bigram")
    gt.fit(texts + texts * 5, 2, "bigram", output=tmp_path / "many.topics", **options)
    one, many = gt.fit(texts, 2, "bigram", **options), gt.load(tmp_path / "many.topics", "cpu")
    np.testing.assert_allclose(many.next_word(""), one.next_word(""), rtol=1e-6)


def test_a_part_counts_once_what_the_rest_had_first():
    texts = with_footers(stories(), LONG)
    corpus = gt.Corpus.from_texts([*texts, texts[0], texts[0]])
    part = corpus.subset([4, 7, 60, 61])
    assert counts(part)["zorblatt"] == 1
    assert part.originals.tolist() == [0, 1, 2, 2]
    assert part.lengths()[1:].tolist() == [30, 30, 0]


def test_a_part_keeps_no_hash_of_a_passage_that_only_other_rows_have():
    corpus = gt.Corpus.from_texts([*with_footers(stories(), LONG), stories()[0]])
    assert len(corpus.subset([0, 1, 60]).boilerplate) > 0
    assert len(corpus.subset([0, 2, 60]).boilerplate) == 0


def test_the_end_of_one_row_does_not_lengthen_a_clause_of_the_next():
    texts = [f"Thanks, dear chair. {story} 1 2 3 4 5 6" for story in stories(20, 10)]
    assert counts(gt.Corpus.from_texts(texts))["chair"] == 20


def test_a_stop_entry_that_no_text_has_is_in_the_receipt():
    receipt = gt.Corpus.from_texts(["oak and elm"], stop_words=["oak ash elm"]).receipt()
    assert "removed stop phrases: 0 tokens (oak ash elm)" in str(receipt)


@pytest.mark.parametrize("seed", range(3))
def test_the_result_does_not_depend_on_how_the_work_is_divided(seed, monkeypatch, tmp_path):
    rng = random.Random(seed)
    texts = with_footers(with_footers(stories(seed=seed), SHORT)[1:], LONG) + [""] * 5
    texts += [rng.choice(texts)[: rng.randrange(400)] + rng.choice(texts) for _ in range(40)]
    rng.shuffle(texts)
    whole = gt.Corpus.from_texts(texts, stop_words=["seaa seab"])
    view = word_lists(whole.for_shares()), whole.for_fitting().breaks.tolist()
    monkeypatch.setattr(counting, "_SPAN_TOKENS", 50)
    monkeypatch.setattr(repeats, "_TOKENS_SORTED_AT_ONCE", 700)
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    parts = gt.Corpus.read(tmp_path / "a.jsonl", output=tmp_path / "a", stop_words=["seaa seab"])
    for name in ("aside", "originals", "boilerplate", "word_status"):
        np.testing.assert_array_equal(getattr(parts, name), getattr(whole, name))
    assert parts.receipt().repeats == whole.receipt().repeats
    assert (word_lists(parts.for_shares()), parts.for_fitting().breaks.tolist()) == view


def test_a_stop_entry_of_several_words_removes_only_that_sequence():
    texts = [
        "Human rights. Reserved seats, all",
        "rights reserved",
        "ALL RIGHTS RESERVED",
        "Acme Ltd. Press",
    ]
    stops = ["all rights reserved", "rights reserved", "ltd. press", "human, acme"]
    corpus = gt.Corpus.from_texts([*texts, "press rights"], stop_words=stops)
    assert word_lists(corpus) == [["rights", "reserved", "seats"], [], [], [], ["press", "rights"]]
    assert corpus.status()[1:4] == ["all words removed"] * 3
    model = gt.fit(corpus, 2, **quick_options("lda"))
    table = model.documents(["seats rights reserved", "rights reserved"])
    assert (table["tokens"].tolist(), table["status"][1]) == ([1, 0], "all words removed")


FRAME = pd.DataFrame(
    {
        "text": ["oak elm", "ash elm", "fir yew", "oak box"],
        "chair": [True, False, False, False],
        "year": ["1949", "1950.0", "NA", "10000"],
        "date": ["2020-12-31", "2021-01-05 10:00", "", "2021-03-04"],
        "party": ["Green", "Red", "Blue", "Red"],
    }
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("chair=FALSE", [1, 2, 3]),
        ("year>=1950", [1, 3]),
        (["Year < 2000", "chair != true"], [1]),
        (["party=Green", "party == 'Blue'"], [0, 2]),
        ("date<=2021-01", [0, 1]),
        ("date=2021", [1, 3]),
        ("date=", [2]),
    ],
)
def test_where_picks_rows_and_the_others_keep_their_place(where, rows, tmp_path):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    gt.Corpus.from_frame(FRAME, "text").save(tmp_path / "a.corpus")
    tokens = FRAME.assign(text=FRAME["text"].str.split())
    for given in (FRAME, tokens, tmp_path / "a.csv", tmp_path / "a.corpus"):
        model = gt.fit(given, 2, text="text", where=where, **quick_options("lda"))
        table = model.documents()
        assert table["status"].tolist() == [
            "ok" if row in rows else "excluded by where" for row in range(4)
        ]
        assert np.flatnonzero(table["topic_0"].notna()).tolist() == rows
        assert set(model.vocabulary) == set(" ".join(FRAME["text"][rows]).split())
        assert table["party"].tolist() == FRAME["party"].tolist()


def test_shares_and_the_report_describe_only_the_chosen_rows(tmp_path):
    frame = pd.DataFrame(
        {
            "text": stories(),
            "party": ["blue", "green", "red"] * 20,
            "stage": ["a"] * 30 + ["b"] * 30,
        }
    )
    where = ["party!=green", "stage=b"]
    model = gt.fit(frame, 2, text="text", where=where, **quick_options("lda"))
    table = model.shares("party").query("topic == 0")
    means = model.documents().dropna().groupby("party")["topic_0"].mean()
    assert (table["party"].tolist(), table["n"].tolist()) == (["blue", "red"], [10, 10])
    np.testing.assert_allclose(table["document_mean"], means)
    report = model.report(tmp_path / "a.html")
    assert 'values of "party". ' in repr(report)
    assert "fitted to 20 documents" in report.path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("year", "a column, a sign and a value"),
        ("yaer=1", 'Choose from "chair"'),
        ("party=Pink", "No row has party=Pink"),
        ("party>3", 'cannot compare "Green"'),
        ("year>soon", "needs a number or a date"),
    ],
)
def test_a_bad_condition_is_explained(where, message):
    with pytest.raises(gt.InputError, match=message):
        gt.Corpus.from_frame(FRAME, "text", where=where)
