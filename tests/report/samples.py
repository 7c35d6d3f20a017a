"""Small models for the tests of the report."""

import json
import re

import pandas as pd

import gpu_topics as gt
from tests.themes import quick_options, stories

DESKTOP, PHONE = 1280, 360


def fitted(kind="lda", k=3, count=90, **columns):
    frame = pd.DataFrame(stories(count)).assign(**columns)
    return gt.fit(gt.Corpus.from_frame(frame, text="body"), k, kind, **quick_options(kind))


def months(count=90):
    return [f"{2020 + row % 18 // 12}-{row % 18 % 12 + 1:02}-15" for row in range(count)]


def data_in(path):
    page = path.read_text(encoding="utf-8")
    return json.loads(re.search('type="application/json">(.*?)</script>', page, re.DOTALL)[1])


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def news():
    """Daily stories of 2021 without April, with one story in June and three very old ones."""
    days = [f"2021-{month:02}-{day:02}" for month in (1, 2, 3, 5, 7, 8) for day in range(4, 14)]
    sent = [*days * 6, "2021-06-15", "2009-03-02", "2011-07-09", "2014-01-01"]
    frame = pd.DataFrame(stories(len(sent))).assign(sent=sent)
    return gt.fit(gt.Corpus.from_frame(frame, text="body"), 3, device="cpu", threads=1)
