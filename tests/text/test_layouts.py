"""A table gives the same documents whatever stands around it, or the error names the option."""

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics import Corpus, InputError
from tests.samples import csv_text, sentences, texts

TEXTS = sentences(12)
HEADER = ["nr", "when", "region", "opinion"]
ROWS = [
    [str(row + 1), f"2024-03-{row + 1:02}", ("North", "South")[row % 2], text]
    for row, text in enumerate(TEXTS)
]
ABOVE = {
    "nothing": [],
    "title": [["Visitor survey"], []],
    "title without a gap": [["Visitor survey, spring"]],
    "keys": [["Report:", "Visitor survey"], ["Exported:", "2024-04-01"], ["Rows:", "12"]],
    "keys and a gap": [["Report", "Visitor survey"], ["Exported", "2024-04-01"], []],
    "a wide row of keys": [["Site:", "Museum", "Wave:", "Spring"]],
    "comments": [["# version 2"], ["# rows: 12", "wave: 1"]],
    "long remark": [["About", TEXTS[0]], ["Owner", "Front desk"], []],
}
BELOW = {
    "nothing": [],
    "count": [[], ["Total: 12 rows"]],
    "remarks": [[], ["Source: front desk"], ["All rights reserved"], *[[]] * 40],
    "keys": [[], ["Exported:", "2024-04-01"]],
    "total": [["Total"]],
    "filters": [[], ["Applied filters:\nYear is 2024"]],
    "named count": [[], ["Total responses: 12"], ["Exported 2024-04-01 by the front desk"]],
    "stamp": [["Generated on 2024-04-01"]],
}


def save(path, rows, merged=(), **sheets):
    if path.suffix != ".xlsx":
        path.write_text(rows if isinstance(rows, str) else csv_text(rows), encoding="utf-8")
        return path
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, content in (sheets or {"Data": rows}).items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append([cell or None for cell in row])
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


@pytest.fixture(params=["a.csv", "a.xlsx"])
def read(request, tmp_path):
    return lambda rows, **options: Corpus.read(save(tmp_path / request.param, rows), **options)


@pytest.fixture
def read_csv(tmp_path):
    return lambda rows, **options: Corpus.read(save(tmp_path / "a.csv", rows), **options)


def table_of(corpus):
    """The corpus as rows under a header, with the text last and without the row numbers."""
    rows = [[*row.values()][1:] for row in corpus.rows.to_pylist()]
    header = [*corpus.rows.column_names[1:], corpus.receipt().source.text_column]
    return [header, *([*row, text] for row, text in zip(rows, texts(corpus), strict=True))]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(list(ABOVE)),
    st.sampled_from(list(BELOW)),
    st.sampled_from([[0, 1, 2, 3], [0, 1, 3], [0, 3]]),
    st.sampled_from(",;\t"),
    st.booleans(),
    st.sampled_from([{}, {"text": "opinion"}]),
)
def test_titles_and_footers_are_no_documents(
    tmp_path_factory, above, below, columns, separator, padded, options
):
    table = [[row[column] for column in columns] for row in (HEADER, *ROWS)]
    rows = [*ABOVE[above], *table, *BELOW[below]]
    width = max(map(len, rows)) * padded
    content = csv_text([row + [""] * (width - len(row)) for row in rows], delimiter=separator)
    path = save(tmp_path_factory.getbasetemp() / "layout.csv", content)
    assert table_of(Corpus.read(path, language="en", **options)) == table


@pytest.mark.parametrize("above", ABOVE)
def test_titles_in_a_workbook(tmp_path, above):
    path = save(tmp_path / "a.xlsx", [*ABOVE[above], HEADER, *ROWS, *BELOW["remarks"]])
    assert table_of(Corpus.read(path)) == [HEADER, *ROWS]


@pytest.mark.parametrize("gap", [[], [[]]])
def test_a_title_over_one_column(read, gap):
    corpus = read([["Visitor survey 2024"], *gap, ["Feedback"], *zip(TEXTS)])
    assert table_of(corpus) == [["Feedback"], *map(list, zip(TEXTS))]


QUESTIONS = ["Nr", "When", "Where do you live?", "What should the museum improve first?"]
MARKS = [f'{{"ImportId":"QID{column}"}}' for column in range(4)]


@pytest.mark.parametrize(
    "header",
    [
        [HEADER, QUESTIONS, MARKS],
        [HEADER, QUESTIONS],
        [HEADER, ["", "", "", "Open-Ended Response"]],
        [HEADER, ["", "", "-", ""]],
        [HEADER, ["count", "day", "", "free text"]],
        [["Visit", "", "Answers", ""], HEADER],
        [["Visit", "Visit", "Answers", "Answers"], HEADER],
        [["nr", "when", "Answers", ""], ["", "", "region", "opinion"]],
    ],
)
@pytest.mark.parametrize("options", [{}, {"text": "opinion"}])
def test_headers_of_several_rows(read, header, options):
    assert table_of(read([*header, *ROWS], **options)) == [HEADER, *ROWS]


def test_questions_under_their_codes_are_no_document(read):
    rows = [["Q1", "Q2"], *(row[2:] for row in ROWS)]
    assert table_of(read([rows[0], QUESTIONS[2:], *rows[1:]])) == rows


def test_either_row_of_a_qualtrics_header_can_give_the_names(read):
    for options in ({"header_row": 2}, {"text": QUESTIONS[3]}):
        assert table_of(read([HEADER, QUESTIONS, MARKS, *ROWS], **options)) == [QUESTIONS, *ROWS]
    assert table_of(read([HEADER, QUESTIONS, MARKS, *ROWS], header_row=1)) == [HEADER, *ROWS]


def test_groups_tell_repeated_names_apart(read):
    header = [["", "Before", "", "After", ""], ["nr", "mark", "why", "mark", "why"]]
    rows = [[str(row), "3", "no reason", "4", text] for row, text in enumerate(TEXTS)]
    names = ["nr", "Before mark", "Before why", "After mark", "After why"]
    assert table_of(read([*header, *rows])) == [names, *rows]


def test_a_table_without_a_header_keeps_its_first_row(read):
    names = [f"column_{column}" for column in (1, 2, 3, 4)]
    for options in ({}, {"no_header": True}, {"text": "column_4"}):
        assert table_of(read(ROWS, **options)) == [names, *ROWS]
    assert texts(read([["0", "Great"], *(row[::3] for row in ROWS)])) == ["Great", *TEXTS]
    assert texts(read([row[2:] for row in ROWS])) == TEXTS


@pytest.mark.parametrize(
    ("rows", "choices"),
    [
        (list(zip(TEXTS)), {"no_header": (True, TEXTS), "header_row": (1, TEXTS[1:])}),
        ([["North", "Fine"], *(r[2:] for r in ROWS)], {"no_header": (True, ["Fine", *TEXTS])}),
        ([["Visitors"], [], ["Opinion"], *zip(TEXTS)], {"header_row": (3, TEXTS)}),
        (
            [["age", "why"], ["thirty", "Fine"], *(row[::3] for row in ROWS)],
            {"header_row": (1, ["Fine", *TEXTS])},
        ),
    ],
)
def test_real_doubt_names_the_option_that_settles_it(read, rows, choices):
    for option, (value, expected) in choices.items():
        with pytest.raises(InputError, match="cannot tell.*--" + option.replace("_", "-")):
            read(rows)
        assert texts(read(rows, **{option: value})) == expected


@pytest.mark.parametrize(
    "odd",
    [
        ["", "", "", "The first visitor gave no number and no date, but a long answer."],
        ["99", "", "", ""],
        ["99", "unknown", "North", "Total"],
        ["99", "2024-01-01", "", "Source: a friend told me"],
    ],
)
def test_an_odd_document_at_either_end_stays(read, odd):
    assert table_of(read([HEADER, odd, *ROWS, odd])) == [HEADER, odd, *ROWS, odd]


def test_numbers_can_be_column_names(read):
    assert texts(read([["0", "1"], *(row[::3] for row in ROWS)])) == TEXTS
    rows = [[row[2], "5", "6", row[3]] for row in ROWS]
    assert texts(read([["region", "2023", "2024", "opinion"], *rows])) == TEXTS


def test_header_row_counts_as_a_spreadsheet_does(read):
    rows = [[], [], ["Two\nlines"], *[["a", "b", "c", "d"]] * 40, HEADER, *ROWS]
    assert table_of(read(rows, header_row=44)) == [HEADER, *ROWS]
    for options in ({"header_row": 2}, {"header_row": 99}, {"header_row": 1, "no_header": True}):
        with pytest.raises(InputError, match="--header-row"):
            read(rows, **options)


def test_joined_files_repeat_their_header(read):
    assert table_of(read([HEADER, *ROWS[:6], HEADER, *ROWS[6:]])) == [HEADER, *ROWS]


@pytest.mark.parametrize("ends", [("", ","), (",", ""), (",", ",,")])
@pytest.mark.parametrize("step", [1, 3])
def test_rows_that_end_in_a_separator(read_csv, ends, step):
    table = [row[::step] for row in (HEADER, *ROWS)]
    header, *lines = csv_text(table).splitlines()
    content = "\n".join([header + ends[0], *(line + ends[1] for line in lines)])
    assert table_of(read_csv(content)) == table


@pytest.mark.parametrize("header", [", ", ","])
def test_spaces_after_commas(read_csv, header):
    lines = [header.join(HEADER), *(", ".join([*row[:3], f'"{row[3]}"']) for row in ROWS)]
    assert table_of(read_csv("\n".join(lines))) == [HEADER, *ROWS]
    assert texts(read_csv("id,text\n1, indented\n2, too\n")) == [" indented", " too"]


def test_two_stray_quotes_between_commas_join_no_rows(read_csv):
    bodies = ['"Best laptop so far', "good keys", 'the screen is 15"', "heavy"]
    for ids in (["1", "2", "3", "4"], ["r8", "r9", "r10", "r11"]):
        lines = [f"{id},{body}" for id, body in zip(ids, bodies, strict=True)]
        assert texts(read_csv("\n".join(["id,text", *lines]))) == bodies
    for cell in ("It cost\n2,000 pounds", "My data:\n2,a\n3,b"):
        assert texts(read_csv([["id", "text"], ["1", cell], ["2", "next"]])) == [cell, "next"]


def test_commas_in_prose_are_no_separators(read_csv):
    lines = "\n".join(TEXTS)
    assert texts(read_csv("Feedback\n" + lines)) == TEXTS
    assert texts(read_csv("Opinion\n" + lines, header_row=1)) == TEXTS
    table = [row[::3] for row in (HEADER, *ROWS)]
    assert table_of(read_csv([["Comments"], [], *table])) == table


def test_a_first_document_of_very_many_lines(read_csv):
    bodies = ["one line, of many\n" * 900, *TEXTS]
    assert texts(read_csv([["nr", "opinion"], *enumerate(bodies)])) == bodies


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    rows = [["", "Survey"], ["", *HEADER], *(["", *row] for row in ROWS)]
    merged = ["B1:E1", "D3:D7", "D8:D14", "E13:E14"]
    corpus = Corpus.read(save(tmp_path / "a.xlsx", rows, merged))
    assert corpus.rows["region"].to_pylist() == ["North"] * 5 + ["South"] * 7
    assert texts(corpus) == [*TEXTS[:-1], ""]


def test_sheets_of_one_layout_are_read_together(tmp_path):
    later = [row[::-1] for row in ([name.upper() for name in HEADER], *ROWS[4:])]
    sheets = {"About": [["Made by the front desk"]], "2023": [HEADER, *ROWS[:4]], "2024": later}
    path = save(tmp_path / "a.xlsx", None, **sheets)
    corpus = Corpus.read(path)
    assert texts(corpus) == TEXTS
    assert corpus.rows["sheet"].to_pylist() == ["2023"] * 4 + ["2024"] * 8
    assert corpus.rows["nr"].to_pylist() == [row[0] for row in ROWS]
    assert 'not read: "About"' in str(corpus.receipt())
    assert table_of(Corpus.read(path, sheet="2023")) == [HEADER, *ROWS[:4]]


@pytest.mark.parametrize(
    "other", [[HEADER, *ROWS[:5]], [["a", "b", "c", "opinion"], *ROWS[:5]]], ids=["copy", "unlike"]
)
def test_sheets_that_may_not_belong_together_are_a_question(tmp_path, other):
    path = save(tmp_path / "a.xlsx", None, All=[HEADER, *ROWS], Other=other)
    with pytest.raises(InputError, match='"All", "Other".*--sheet'):
        Corpus.read(path, "opinion")
    assert texts(Corpus.read(path, "opinion", sheet="*")) == TEXTS + TEXTS[:5]


@pytest.mark.parametrize("name", ["text", "opinion", "0"])
@pytest.mark.parametrize("count", [2, 12])
def test_one_column_beside_unnamed_row_numbers_as_pandas_saves_it(read, name, count):
    rows = [[str(row), text] for row, text in enumerate(TEXTS[:count])]
    assert texts(read([["", name], *rows])) == TEXTS[:count]


def test_a_year_names_a_column_of_smaller_numbers(read):
    assert texts(read([["2020", "opinion"], *(row[::3] for row in ROWS)])) == TEXTS


def test_a_first_document_may_have_a_value_that_is_also_a_usual_name(read):
    kinds = ["Review", *["Article"] * 11]
    assert texts(read([["kind", "opinion"], *zip(kinds, TEXTS, strict=True)])) == TEXTS


def test_a_few_rows_under_a_text_column_are_not_questioned(read):
    rows = [["10 - Extremely likely", "No"], ["9", TEXTS[0]], ["7", TEXTS[1]]]
    assert texts(read([["nps", "text"], *rows])) == ["No", *TEXTS[:2]]


@pytest.mark.parametrize("first", ["Very good.", "Great!", "Nothing"])
def test_a_short_first_answer_is_not_taken_for_a_header(read, first):
    answers = [first, *TEXTS, "Nothing"]
    with pytest.raises(InputError, match="--no-header"):
        read([[answer] for answer in answers])
    for name in ("Please explain.", "No.", "Open answer"):
        assert texts(read([[cell] for cell in (name, *answers)])) == answers


def test_a_last_document_that_starts_like_a_remark_is_kept(read):
    rows = [["opinion", "score"], *([text, "3"] for text in TEXTS), [], [f"Note: {TEXTS[0]}", "4"]]
    assert texts(read(rows)) == [*TEXTS, f"Note: {TEXTS[0]}"]


def test_an_indented_title_is_no_header_with_an_unnamed_column(read):
    assert texts(read([["", "Visitor survey"], *(row[2:] for row in (HEADER, *ROWS))])) == TEXTS


def test_a_first_document_without_spaces_is_not_taken_for_a_header(read):
    with pytest.raises(InputError, match="--no-header"):
        read([["今天天气很好我们去公园散步" + "好" * row] for row in range(12)])


def test_questions_under_the_names_of_columns_of_words_are_no_document(read):
    rows = [HEADER[2:], ["Where do you live?", "How was it?"], *(row[2:] for row in ROWS)]
    assert texts(read(rows)) == TEXTS


def test_keys_as_wide_as_a_table_of_words_do_not_pass_for_its_header(read):
    keys = [["Project", "Visitors"], ["Date", "2024-04-01"], ["Rows", "12"], []]
    rows = [*keys, *(row[:1:-1] for row in (HEADER, *ROWS))]
    with pytest.raises(InputError, match="--header-row 5"):
        read(rows)
    assert texts(read(rows, header_row=5)) == TEXTS
