"""The text and id columns are the right ones, or the error lists names that can be typed."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import gpu_topics as gt
from gpu_topics.cli import main
from gpu_topics.corpus.file import VERSION
from gpu_topics.storage import read_container
from tests.samples import csv_text, sentences, texts

TEXTS = sentences(30)
TITLES = [f"Report on farm {chr(97 + row)}" for row in range(26)] + [""] * 4
LONGER = [" ".join(sentences(6, seed)) for seed in range(30)]
LINKS = [f"https://example.com/tickets/of/the/year/2024/number/{row}" for row in range(30)]
SPARSE = [text if row % 15 == 0 else "" for row, text in enumerate(TEXTS)]
NUMBERS = list(map(str, range(30)))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(columns, name="a.csv"):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    Path(name).write_text(csv_text(rows), encoding="utf-8")
    return Path(name)


def read(columns, **options):
    return gt.Corpus.read(saved(columns), **options)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Title": TITLES, "Abstract": TEXTS, "References": LONGER}, "Abstract"),
        ({"AB": TEXTS, "Authors with affiliations": LONGER, "Cited References": LONGER}, "AB"),
        ({"content": TEXTS, "user": [json.dumps({"bio": text}) for text in LONGER]}, "content"),
        ({"content": TEXTS, "user.bio": LONGER}, "content"),
        ({"user.bio": TEXTS[::-1], "data.text": TEXTS}, "data.text"),
        ({"url": LINKS, "comment": SPARSE}, "comment"),
        ({"url": LINKS, "why": SPARSE, "shop": ["The shop beside the old station"] * 30}, "why"),
        ({"url": LINKS, "comment": [""] * 30}, "comment"),
        ({"document": [f"scan_{row}.pdf" for row in range(30)], "words": TEXTS}, "words"),
        ({"abstract": TEXTS, "body": LONGER}, "body"),
        ({"Summary": TEXTS, "Bibliography": LONGER, "Reference list": LONGER}, "Summary"),
        ({"selftext": TEXTS, "selftext_html": [f"<p>{text}</p>" for text in TEXTS]}, "selftext"),
        ({"tweet.text": TEXTS, "tweet.quoted_status.text": LONGER}, "tweet.text"),
        ({"nr": NUMBERS, "What should the council improve first of all?": TEXTS}, None),
    ],
)
def test_the_text_column(columns, expected):
    assert texts(read(columns)) == columns[expected or list(columns)[-1]]


@pytest.mark.parametrize(
    "columns",
    [
        {"abstract": TEXTS, "appendix": LONGER},
        {"comment": [""] * 30, "product": TEXTS},
        {"url": LINKS, "nr": NUMBERS},
    ],
)
def test_no_column_is_clearly_the_text(columns):
    with pytest.raises(gt.InputError, match='", "'.join(columns) + ".*--text"):
        read(columns)


def test_every_listed_name_is_accepted():
    stem = "Thinking about your last visit to the library,\n what\u00a0did you "
    columns = {f"q{n}": NUMBERS for n in range(60)} | {f"{stem}like?": TEXTS}
    columns |= {f"{stem}dislike?": TEXTS[::-1], "Why? " * 200: sentences(30, 1)}
    with pytest.raises(gt.InputError) as error:
        read(columns)
    listed = re.findall('"((?:Thinking|Why)[^"]*)"', str(error.value))
    found = [texts(read(columns, text=name)) for name in listed]
    assert sorted(found) == sorted(list(columns.values())[-3:])


def test_several_columns_are_joined_by_a_break_and_remembered():
    columns = {"Title": TITLES, "body": TEXTS, "nr": NUMBERS}
    arguments = ["fit", str(saved(columns)), "--text", "title", "--text", "body", "-k", "2"]
    assert CliRunner().invoke(main, [*arguments, "--sweeps", "4"]).exit_code == 0
    model = gt.load("a.topics")
    joined = [f"{title}\n\n{text}".strip() for title, text in zip(TITLES, TEXTS, strict=True)]
    corpus = gt.Corpus.read(model.corpus_path, text=["title", "body"])
    assert (texts(corpus), corpus.rows.column_names) == (joined, ["id", "nr"])
    assert corpus.breaks[4] and not corpus.breaks[3]
    assert 'text in "Title" + "body"' in str(corpus.receipt())
    stored = read_container(model.corpus_path, "corpus", VERSION).header["cleaning"]["text_column"]
    assert stored == '["Title", "body"]'

    frame = pd.DataFrame(columns)
    assert texts(gt.Corpus.from_frame(frame, ["Title", "body"])) == joined
    np.testing.assert_array_equal(model.transform(frame), model.transform(joined))
    with pytest.raises(gt.InputError, match='lacks "body".*--text'):
        model.transform(frame.rename(columns={"body": "story"}))
    with pytest.raises(gt.InputError, match="not prepared with"):
        gt.Corpus.read(model.corpus_path, text="body")


def test_a_dotted_name_reaches_into_objects():
    frame = pd.DataFrame({"nr": NUMBERS, "data": [{"a": {"text": text}} for text in TEXTS]})
    frame.to_parquet("a.parquet")
    assert texts(gt.Corpus.read("a.parquet")) == TEXTS
    assert texts(gt.Corpus.from_frame(frame, "data.a.text")) == TEXTS
    cells = {"nr": NUMBERS, "data": list(map(json.dumps, frame["data"]))}
    assert texts(read(cells, text="data.a.text")) == TEXTS
    with pytest.raises(gt.InputError, match="no column"):
        read(cells, text="data.b")


def test_a_cell_that_stands_for_nothing_is_an_empty_text():
    cells = ["NULL", "nan", " NA ", "N/A", "#NAME?", "NULL pointer", "Nancy"]
    corpus = read({"text": cells, "land": ["NA"] * 7})
    assert texts(corpus) == [""] * 5 + cells[5:]
    assert corpus.rows["land"].to_pylist() == ["NA"] * 7


@pytest.mark.parametrize("last", ["7", "", "NULL"])
def test_ids_that_do_not_tell_rows_apart_are_taken_only_if_asked(last, monkeypatch):
    monkeypatch.setattr("gpu_topics.text.batches.BATCH_CHARACTERS", 500)
    ids = [*map(str, range(1, 300)), last]
    columns = {"id": ids, "text": TEXTS * 10}
    corpus, asked = read(columns), read(columns, id="id")
    assert corpus.rows.to_pydict() == {"id": list(map(str, range(300))), "id_2": ids}
    assert asked.rows.to_pydict() == {"id": ids}
    for each in (corpus, asked):
        assert ("repeat in 1 row" if last == "7" else "have blanks") in str(each.receipt())


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["text", "user_id", "article_id"], "article_id"),
        (["user_id", "text", "ResponseId"], "ResponseId"),
        (["Case ID", "text"], "Case ID"),
        (["patient_id", "text"], None),
        (["UserID", "text"], None),
        (["article_id", "text", "id"], "id"),
        (["paid", "text", "user_id"], None),
    ],
)
def test_the_id_column(names, expected):
    corpus = read({name: TEXTS if name == "text" else NUMBERS for name in names})
    assert corpus.receipt().source.id_column == expected


@pytest.mark.parametrize("column", ["url", "nr"])
def test_a_column_without_words_is_not_prepared(column):
    path = saved({"url": LINKS, "nr": NUMBERS, "comment": TEXTS})
    result = CliRunner().invoke(main, ["prepare", str(path), "--text", column])
    assert result.exit_code == 1 and re.search('no words.*"comment"', result.stderr)
    assert not Path("a.corpus").exists()
    assert "holds no words" in str(gt.Corpus.read(path, column).receipt())
