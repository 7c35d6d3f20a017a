from datetime import UTC, date, datetime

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
    *("%b-%y", "%b '%y", "%Y%m%d%H%M", "%G-W%V-%u", "%Y年%m月%d日", "%Y년 %m월", "  %Y-%m-%d "),
)


@pytest.mark.parametrize("spelling", SPELLINGS)
@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.datetimes(datetime(1969, 1, 1), datetime(2025, 1, 1)), max_size=8))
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
        grouped(["1999"], "date:hour")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("0123456789²٣/-.: TMarchQ年", max_size=20))
def test_any_text_is_a_date_or_is_set_aside(text):
    first, second = grouped(["2021-03-04", text], "date:year", "dmy")[0]
    assert first == "2021"
    assert second == "(no date)" or (second.isdecimal() and len(second) == 4)


def test_two_digit_years_never_land_in_the_future():
    now = date.today().year
    values = [f"12/31/{year % 100:02}" for year in (1950, now - 99, now)]
    years, notes = grouped(values, "date:year")
    assert years == ["1950", str(now - 99), str(now)] and f"{now - 99} to {now}" in notes


def test_six_digits_have_one_reading_for_the_whole_column():
    values = ["210304", "210405", "200112"]
    with pytest.raises(InputError, match='"210304".*--date-order dmy or ymd'):
        grouped(values)
    assert grouped(values, order="ymd")[0] == ["2021-03", "2021-04", "2020-01"]
    assert grouped([*values, "990131"])[0] == ["2021-03", "2021-04", "2020-01", "1999-01"]
    assert grouped(["200112", "202103"])[0] == ["2001-12", "2021-03"]
    with pytest.raises(InputError, match="dmy or ymd or ym"):
        grouped(["200112", "200304"])
    assert grouped(["200112", "200304"], order="ym")[0] == ["2001-12", "2003-04"]


def test_a_number_that_lost_its_first_zero_is_still_a_date():
    assert grouped(["40321", "251299.0"], "date:day")[0] == ["2021-03-04", "1999-12-25"]
    assert grouped(["4032021", "25121999"], "date:day")[0] == ["2021-03-04", "1999-12-25"]


def test_a_month_and_two_digits_is_no_day_without_a_year():
    assert grouped(["Jan-21", "Dec-99", "Sept 05"])[0] == ["2021-01", "1999-12", "2005-09"]
    for values in (["Jan 4", "Jan 21"], ["21-Jan", "22-Feb"]):
        with pytest.raises(InputError, match="day without its year.*--date-order my"):
            grouped(values)
    assert grouped(["21-Jan", "03/21"], order="my")[0] == ["2021-01", "2021-03"]


def test_quarters():
    values = ["2021Q3", "2021-q3", "Q3 2021", "Q3-21", "3Q21", "21Q3", "3rd quarter of 2021"]
    assert grouped([*values, "Q5 2021"], "date:quarter")[0] == ["2021-Q3"] * 7 + ["(no date)"]
    with pytest.raises(InputError, match="No month"):
        grouped(values)


def test_seasons_count_under_their_first_year():
    years, notes = grouped(["2019-20", "2010-11", "1999/00", "2020/2021"], "date:year")
    assert years == ["2019", "2010", "1999", "2020"] and "seasons" in notes
    with pytest.raises(InputError, match="No month.*seasons"):
        grouped(["2010-11", "2011-12"])
    assert grouped(["2010-11", "2011-12"], order="ym")[0] == ["2010-11", "2011-12"]
    assert grouped(["2010-11", "2011-12", "2012-01"])[0] == ["2010-11", "2011-12", "2012-01"]
    values = ["Fall 2020", "Winter 2020/21", "FY20", "FY 2020-21", "2020 H2"]
    assert grouped(values, "date:year")[0] == ["2020"] * 5


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.dates(date(1900, 1, 1), date(2099, 1, 1)), min_size=1, max_size=8))
def test_weeks_are_isos_and_days_are_days(days):
    values = [day.strftime("%d %B %Y 23:59") for day in days]
    weeks = [day.strftime("%G-W%V") for day in days]
    assert grouped(values, "date:week")[0] == grouped(weeks, "date:week")[0] == weeks
    assert grouped(values, "date:day")[0] == list(map(str, days))


def in_order(values, order=None):
    groups = group_rows(pa.table({"date": values[::-1]}), "date", order)
    return groups.keys[0], " ".join(groups.notes)


@pytest.mark.parametrize(
    "values",
    [
        ["12/25/2020", "1/5/2021", "2/1/2021", "10/1/2021", "11/1/2021", "unknown"],
        ["Dec-20", "Jan-21", "Feb-21"],
        ["Q4 2020", "Q1 2021"],
        ["Spring 2020", "Fall 2020", "Spring 2021"],
        ["January", "Feb", "April", "December"],
        ["1/13/21 12:05 AM", "1/13/21 9:00 AM", "1/13/21 10:00 AM", "1/13/21 1:00 PM"],
        ["9", "10", "311299", "1012000"],
        ["April", "Ben", "June", "May", "Zoe"],
    ],
)
def test_dates_sort_by_time_and_other_values_as_they_are(values):
    assert in_order(values) == (values, "")


def test_an_open_order_leaves_the_groups_whole_and_says_so():
    values = ["02/01/2021", "01/02/2021"]
    assert in_order(values, "dmy") == (values, "")
    groups, notes = in_order(values)
    assert groups == values[::-1] and "--date-order dmy or mdy" in notes
