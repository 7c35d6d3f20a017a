"""Columns as categories, lines and curves."""

import numpy as np
import pyarrow as pa
import pytest

import gpu_topics as gt
from gpu_topics.corpus.terms import Term
from gpu_topics.errors import InputError


def term_of(spec, cells, **options):
    rows = pa.table({"Some Column": pa.array(cells, pa.large_string())})
    return Term.of(f"some column{spec}", rows, np.ones(len(cells), bool), **options), rows


def dense(term, rows):
    return term.features(rows).matrix(term.size).toarray()


def test_a_category_has_no_weight_for_a_blank_or_a_new_level():
    term, rows = term_of("", ["b", "a", "", "b"])
    assert term.levels == ("a", "b")
    assert dense(term, rows).tolist() == [[0, 1], [1, 0], [0, 0], [0, 1]]
    assert dense(term, term_of("", ["a", "c"])[1]).tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize(
    "cells",
    [
        ["0.5", "1200", "NA", "-3"],
        [" 0.5", "1,200", "", "−3"],
        ["0,5", "1.200", "n/a", "-3"],
        ["$0.50", "$1 200", "NULL", "-3e0"],
    ],
)
def test_numbers_are_read_as_people_save_them(cells):
    term, rows = term_of(":Number", cells)
    assert np.array_equal(term.values(rows), [0.5, 1200, np.nan, -3], equal_nan=True)
    assert dense(term, rows) @ term.knots == pytest.approx([0.5, 1200, 0, -3], abs=1e-3)


def test_dates_count_in_years_and_new_ones_are_read_in_the_same_order():
    term, rows = term_of(":number", ["01/01/2020", "02/07/2020 10:30", "", "31/12/2021"])
    assert term.is_date
    assert term.values(rows)[[0, 1, 3]] == pytest.approx([2020, 2020.5, 2021 + 364 / 365])
    assert term.values(rows.slice(1, 1)) == pytest.approx([2020.5])
    assert np.isnan(term.values(rows.slice(2, 1))).all()


def test_a_curve_can_be_any_cubic():
    x = np.random.default_rng(0).gamma(2, size=400)
    term, rows = term_of(":smooth", list(map(str, x.tolist())))
    basis, cubic = dense(term, rows), x**3 - 4 * x
    assert basis.shape[1] == 10 and basis.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert basis @ np.linalg.lstsq(basis, cubic)[0] == pytest.approx(cubic, abs=1e-3)


@pytest.mark.parametrize(
    ("spec", "cells", "message"),
    [
        ("", ["a", "", "a"], 'only "a"'),
        (":number", ["", "NA"], "no value"),
        (":number", ["1", "2", "three"], '"three", which is not a number'),
        (":number", ["1,200", "3,400"], "thousands or decimals"),
        (":smooth", ["1", "2", "3"], "needs 4 different values"),
        (":smooth", ["01/02/2020", "03/04/2020"], "date-order"),
        (":spline", ["1", "2"], "number, smooth or a period"),
        ("s:number", ["1", "2"], "no column"),
    ],
)
def test_an_unusable_column_is_refused_with_the_cause(spec, cells, message):
    with pytest.raises(InputError, match=message):
        term_of(spec, cells)


@pytest.mark.parametrize("missing", ["NA", "#N/A", "<NA>", "\\N", "None", "-"])
def test_where_and_a_line_agree_on_what_is_no_number(missing):
    corpus = gt.Corpus.from_frame(pa.table({"text": ["rain"] * 3, "age": ["30", missing, "50"]}))
    assert corpus.where("age>=0").excluded.tolist() == [False, True, False]
    term = Term.of("age:number", corpus.rows, np.ones(3, bool))
    assert np.isnan(term.values(corpus.rows)).tolist() == [False, True, False]
