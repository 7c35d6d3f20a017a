"""Columns and tables of NumPy, pandas, polars and Arrow."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gpu_topics import Corpus, InputError
from gpu_topics.corpus.inputs import as_corpus

TEXTS = ["The red fox.", None, "A brown hen!"]
TOKENS = [["new york", "c++", "the"], None, ["covid-19"]]
TABLES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch, lambda c: pa.table(c).to_reader()]
COLUMNS = [pd.Series, pl.Series, pa.array, lambda values: pa.chunked_array([values]), iter]


def words(corpus):
    return [
        [corpus.words[token] for token in corpus.tokens[first:last]]
        for first, last in zip(corpus.offsets[:-1], corpus.offsets[1:], strict=True)
    ]


@pytest.mark.parametrize("column", [*COLUMNS, lambda values: np.array(values)[:, None]])
def test_a_column_of_strings_is_text(column):
    corpus = as_corpus(column(TEXTS))
    assert words(corpus) == [["the", "red", "fox"], [], ["a", "brown", "hen"]]
    assert Corpus.from_texts(column(TEXTS)).fingerprint == corpus.fingerprint


@pytest.mark.parametrize("column", COLUMNS)
def test_a_column_of_lists_is_tokens(column):
    assert words(as_corpus(column(TOKENS))) == [TOKENS[0], [], TOKENS[2]]


@pytest.mark.parametrize("table", TABLES)
def test_any_table_gives_its_text_ids_and_metadata(table):
    columns = {"id": [2**60 + 1, 5, 6], "text": TEXTS, "year": [2020, None, 2021]}
    corpus = as_corpus(table(columns | {"score": [0.5, 1.0, None], "tags": [["a", "b"], None, []]}))
    assert corpus.texts(0, 3) == [TEXTS[0], "", TEXTS[2]]
    assert corpus.rows.to_pydict() == {
        "id": [str(2**60 + 1), "5", "6"],
        "year": ["2020", "", "2021"],
        "score": ["0.5", "1", ""],
        "tags": ["a; b", "", ""],
    }


def test_categories_and_dates_of_polars_are_text():
    frame = pl.DataFrame({"text": ["red fox"], "desk": ["news"], "day": ["2021-03-04"]})
    frame = frame.with_columns(pl.col("desk").cast(pl.Categorical), pl.col("day").str.to_date())
    assert as_corpus(frame).rows.to_pylist() == [{"id": "0", "desk": "news", "day": "2021-03-04"}]
    with pytest.raises(InputError, match="collect"):
        as_corpus(frame.lazy())


@pytest.mark.parametrize("table", TABLES)
def test_token_lists_in_a_table_are_taken_as_given(table):
    columns = {"id": list("abc"), "text": TOKENS}
    corpus = as_corpus(table(columns))
    assert words(corpus) == [TOKENS[0], [], TOKENS[2]]
    assert sorted(corpus.vocabulary) == ["c++", "covid-19", "new york", "the"]
    assert corpus.rows["id"].to_pylist() == list("abc")
    assert "the" not in as_corpus(table(columns), language="en").vocabulary


def test_paragraphs_in_a_table_are_text():
    frame = pd.DataFrame({"text": [["The red fox ran.", "It saw an owl."]]})
    assert sorted(as_corpus(frame).vocabulary) == ["fox", "owl", "ran", "red", "saw"]


@pytest.mark.parametrize("documents", [TEXTS, TOKENS])
def test_the_index_of_a_series_is_kept(documents):
    def rows(index):
        return as_corpus(pd.Series(documents, index)).rows.to_pydict()

    assert rows([7, 3, 9]) == rows(pd.Index([7, 3, 9], name="ID")) == {"id": ["7", "3", "9"]}
    assert rows(pd.Index(list("abc"), name="file")) == {"id": list("abc"), "file": list("abc")}
    assert rows(pd.Index(list("aab"), name="desk")) == {"id": list("012"), "desk": list("aab")}
    levels = pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]], names=["book", "page"])
    assert rows(levels) == {"id": list("012"), "book": list("aab"), "page": list("121")}


@pytest.mark.parametrize(
    "rows",
    [
        [["The red fox ran."], ["It met a hen."]],
        np.array([["1", "The red fox ran far away."], ["2", "It met a small brown hen."]]),
        [{"id": "1", "text": "The red fox ran."}],
    ],
)
def test_the_rows_of_a_table_are_not_taken_for_tokens(rows):
    with pytest.raises(InputError, match="DataFrame"):
        as_corpus(rows)
