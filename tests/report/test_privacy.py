"""Unasked, a report charts only sizeable groups that identify nobody."""

from datetime import date, timedelta

import pyarrow as pa
import pytest

from gpu_topics.report.columns import suitable_columns
from tests.report.samples import data_in, fitted

NAMES = ["Ada Quill", "Bo Marsh", "Cy Thorn"]
BIRTHS = ["1950-03-04", "1961-07-09", "1972-11-30"]


def charted(**columns):
    """Each column repeats its values over 120 rows."""
    columns = {"id": ["0"]} | columns
    return suitable_columns(pa.table({n: (v * 120)[:120] for n, v in columns.items()}), None)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        *((heading, NAMES) for heading in ("patient_name", "x", "label", "party_leader")),
        *((heading, BIRTHS) for heading in ("date_of_birth", "DOB", "Geburtsdatum", "born")),
        ("birthYear", ["1950", "1961"]),
        ("x", ["Ada", "Bo"]),
        ("x", ["QUILL, ADA", "MARSH, BO"]),
        ("x", ["ada quill", "bo marsh"]),
        ("x", ["张三", "李四"]),
        ("x", ["+44 20 7946 0000", "+44 20 7946 0001"]),
        ("x", ["192.0.2.1", "192.0.2.2"]),
        ("x", ["@ada", "@bo"]),
        ("source", ["ada@example.com", "bo@example.com"]),
        ("source", ["07700 900123", "07700 900456"]),
        ("site", ["202-555-0101", "202-555-0102"]),
        ("Location", ["12 High Street, Leeds", "4 Mill Lane, York"]),
        ("region", ["Lindenstraße 4", "Birkenweg 12"]),
        ("handler", ["ada", "bo"]),
        ("screenName", ["ada", "bo"]),
        ("assigned_to", ["ada", "bo"]),
        ("respondent_id", ["1", "2"]),
        ("category", [f"kind-{n}" for n in range(40)]),
    ],
)
def test_people_and_small_groups_are_withheld_however_often_they_repeat(heading, values):
    columns, [note] = charted(**{heading: values})
    assert columns == [] and f'"{heading}"' in note and "--by" in note


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("party", ["Green Party", "Free Democrats"]),
        ("speaker_party", ["Whig", "Tory"]),
        ("CountryName", ["New Zealand", "Chad"]),
        ("label", ["Sport", "CDU/CSU", "world news"]),
        ("x", ["Yes", "No"]),
        ("score", ["0.3333333333", "0.6666666667"]),
        ("source", ["Wall Street Journal", "Channel 4"]),
        ("x", ["0.66667", "1"]),
        ("x", ["sci.space", "rec.autos"]),
    ],
)
def test_categories_are_charted(heading, values):
    assert charted(**{heading: values}) == ([heading], [])


def test_a_column_that_stands_for_a_person_is_withheld_whatever_its_heading():
    columns, _ = charted(author=NAMES, x=BIRTHS, y=list("abc"), z=list("ab"), region=list("abc"))
    assert columns == ["z", "region"]


@pytest.mark.parametrize(
    ("days", "period"),
    [
        (10, "day"),
        (110, "week"),
        (360, "month"),
        (1500, "quarter"),
        (4000, "year"),
        (30000, "decade"),
    ],
)
def test_dates_are_pooled_until_their_periods_are_sizeable(days, period):
    sent = [str(date(1940, 1, 1) + timedelta(days * row // 120)) for row in range(120)]
    assert charted(sent=sent) == ([f"sent:{period}"], [])


def test_the_page_holds_no_person_and_no_small_group_unless_asked(tmp_path):
    emails = [f"p{n}@example.com" for n in range(3)]
    ward = ["north-ward", "south-ward"] * 44 + ["rare-ward"] * 2
    model = fitted(who=NAMES * 30, dob=BIRTHS * 30, contact=emails * 30, ward=ward)
    path = model.report(tmp_path / "a.html", excerpts=False).path
    page = path.read_text(encoding="utf-8")
    assert not any(value in page for value in (*NAMES, *emails, "dob", "1950-03", "rare-ward"))
    charts = {chart["name"]: chart for chart in data_in(path)["breakdowns"]}
    assert list(charts) == ["desk", "ward"]
    assert charts["ward"]["note"] == "Left out: 2 documents in groups of under 5."

    asked = model.report(tmp_path / "b.html", by=["who", "ward"], excerpts=False).path
    assert all(value in asked.read_text(encoding="utf-8") for value in (*NAMES, "rare-ward"))
