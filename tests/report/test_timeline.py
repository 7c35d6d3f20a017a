"""Which periods a trend shows and joins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics.corpus.dates import PERIODS
from gpu_topics.report.timeline import Timeline


def years(sizes):
    return Timeline.of(list(map(str, sizes)), np.array(list(sizes.values())), "year")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sampled_from(["quarter", "month", "week", "day"]), st.lists(st.booleans(), max_size=40))
def test_lines_join_exactly_the_periods_that_follow_each_other(period, filled):
    days = (np.datetime64("2019-12-20") + np.arange(4000)).tolist()
    names = list(dict.fromkeys(map(PERIODS[period], days)))
    places = np.flatnonzero([True, *filled])
    line = Timeline.of([names[place] for place in places], np.full(len(places), 9), period)
    joined = [index for first, last in line.lines() for index in range(first, last - 1)]
    assert joined == np.flatnonzero(np.diff(places) == 1).tolist()


@pytest.mark.parametrize(
    ("sizes", "strays"),
    [
        ({1970: 12, 2019: 900, 2020: 900, 2021: 900, 2099: 1}, [1970, 2099]),
        ({1990: 40, 2019: 900, 2020: 900}, []),
        ({year: 1 for year in range(1790, 2020)}, []),
        ({year: int(1.3 ** (year - 1999)) for year in range(2000, 2012)}, []),
        ({2020: 1}, []),
    ],
)
def test_only_small_and_far_periods_are_strays(sizes, strays):
    line = years(sizes)
    assert line.times[line.strays()].tolist() == strays


def test_a_speech_every_fourth_year_makes_a_line_without_a_band():
    line = years({2000: 1, 2004: 1, 2008: 1, 2016: 1})
    assert (line.lines(), line.bands(), line.thin.any()) == ([(0, 3)], [], False)
