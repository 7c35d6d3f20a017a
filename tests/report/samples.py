"""Small models for the tests of the report."""

import json
import re

import pandas as pd

import gpu_topics as gt
from tests.themes import quick_options, stories


def fitted(kind="lda", k=3, count=90, **columns):
    frame = pd.DataFrame(stories(count)).assign(**columns)
    return gt.fit(gt.Corpus.from_frame(frame, text="body"), k, kind, **quick_options(kind))


def months(count=90):
    return [f"{2020 + row % 18 // 12}-{row % 18 % 12 + 1:02}-15" for row in range(count)]


def data_in(path):
    page = path.read_text(encoding="utf-8")
    return json.loads(re.search('type="application/json">(.*?)</script>', page, re.DOTALL)[1])
