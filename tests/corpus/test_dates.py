from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics import InputError
from gpu_topics.corpus.metadata import group_rows


def grouped(values, by="date:month", order=None):
    groups = group_rows(pa.table({"date": pa.array(values, pa.large_string())}), by, order)
    return [groups.keys[0][code] for code in groups.codes], " ".join(groups.notes)


SPELLINGS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y-%m", "%m/%Y", "%Y%m", "%Y%m%d%H%M%S"),
    *("%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+05:30", "%Y%m%dT%H%M%SZ", "%Y-%m-%dT%H"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%d.%m.%Y %H.%M.%S", "%m/%d/%Y %I:%M %p"),
    *("%m/%d/%y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%d %B %Y", "%B %Y", "%A, %B %dth, %Y"),
    *("%a, %d %b %Y %H:%M:%S -0700", "%a %b %d %H:%M:%S +0000 %Y", "%d/%b/%Y:%H:%M:%S -0700"),
    *("%Y年%m月%d日", "%Y년 %m월", "  %Y-%m-%d "),
)


@pytest.mark.parametrize("spelling", SPELLINGS)
@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.datetimes(datetime(1969, 1, 1), datetime(2068, 1, 1)), max_size=8))
def test_common_spellings_give_the_month(spelling, moments):
    moments = [*moments, datetime(2021, 10, 25, 23, 59)]  # a day that is no month settles the order
    months, _ = grouped([moment.strftime(spelling) for moment in moments])
    assert months == [moment.strftime("%Y-%m") for moment in moments]


def test_months_in_other_languages():
    values = ["3. März 2021", "mar. 2 févr. 2021", "5 de agosto de 2021", "7 ноября 2021 г."]
    assert grouped(values)[0] == ["2021-03", "2021-02", "2021-08", "2021-11"]
    names = "Jänner fevrier Maerz aprile mei junho июль aout settembre outubro ноябрь decembre"
    months, _ = grouped([f"{name} 2021" for name in names.split()])
    assert months == [f"2021-{month:02}" for month in range(1, 13)]


def test_periods():
    values = ["1999-12-31", "2000-01-01", "2000-04-01"]
    assert grouped(values, "DATE:Year")[0] == ["1999", "2000", "2000"]
    assert grouped(values, "date:quarter")[0] == ["1999-Q4", "2000-Q1", "2000-Q2"]
    assert grouped(["1790", "1799.0", "1800-Q3"], "date:decade")[0] == ["1790s", "1790s", "1800s"]


def test_numbers_are_read_aloud():
    seconds = int(datetime(2021, 3, 4, tzinfo=UTC).timestamp())
    months, notes = grouped([str(seconds), f"{seconds}000", f"{seconds}.5", "44259", "44259.75"])
    assert months == ["2021-03"] * 5
    assert "Unix" in notes and "Excel" in notes
    assert "1969 to 2068" in grouped(["12/25/68"])[1]


def test_an_open_order_is_never_guessed():
    values = ["03/04/2021", "05/05/2020"]
    with pytest.raises(InputError, match=r'"03/04/2021".*--date-order dmy or mdy'):
        grouped(values)
    assert grouped(values, order="dmy")[0] == ["2021-04", "2020-05"]
    assert grouped(values, order="mdy")[0] == ["2021-03", "2020-05"]
    assert grouped(values, "date:year")[0] == ["2021", "2020"]  # the same either way
    with pytest.raises(InputError, match="dmy or ymd"):
        grouped(["25/03/21"], "date:year")


def test_one_date_settles_the_column_and_says_so():
    months, notes = grouped(["03/04/2021", "13/04/2021", "2021-01-02"])
    assert months == ["2021-04", "2021-04", "2021-01"]
    assert "day/month/year" in notes
    with pytest.raises(InputError, match="disagree"):
        grouped(["03/04/2021", "13/04/2021", "04/13/2021"])


def test_rows_without_a_date_stay_in_sight():
    months, notes = grouped(["2021-03-04", "", "unknown", "2021-02-30", "2021", "9" * 5000])
    assert months == ["2021-03", *["(no date)"] * 5]
    assert '4 rows ("unknown", "2021-02-30", "2021")' in notes
    with pytest.raises(InputError, match=r'No month can be read.*"1999"'):
        grouped(["1999", "2000"])
    with pytest.raises(InputError, match="decade, year"):
        grouped(["1999"], "date:week")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("0123456789²٣/-.: TMarchQ年", max_size=20))
def test_any_text_is_a_date_or_is_set_aside(text):
    first, second = grouped(["2021-03-04", text], "date:year", "dmy")[0]
    assert first == "2021"
    assert second == "(no date)" or (second.isdecimal() and len(second) == 4)
