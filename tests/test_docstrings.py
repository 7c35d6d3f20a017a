"""The public API describes every parameter, and its examples run."""

import doctest
import inspect
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.corpus.inputs import ReadingOptions
from gpu_topics.evaluation.coherence import npmi
from gpu_topics.text.cleaning import CleaningOptions

METHODS = {
    gt.Corpus: "read from_texts from_frame from_tokens from_counts load save subset between where",
    gt.Model: "topics documents examples label shares compare export report to_pyldavis transform "
    "effects wording distinctive_words correlations plot similar "
    "merge drop split update coverage evaluate perplexity next_word notes info save",
    gt.PhraseGraph: "table parts extensions positions documents contexts",
}
FUNCTIONS = [gt.fit, gt.load, gt.choose_k, gt.mine_phrases, gt.TopicTransformer, npmi]
FUNCTIONS += [getattr(owner, name) for owner, names in METHODS.items() for name in names.split()]
KEYWORDS = {gt.fit: ReadingOptions, gt.Corpus.read: CleaningOptions}
WITH_EXAMPLES = [each for each in [*FUNCTIONS, *METHODS] if ">>>" in (each.__doc__ or "")]
STORIES = {
    "weather": "Storms closed the coast road, and heavy rain flooded the town.",
    "sport": "The home team won the match with a late goal.",
    "farming": "Farmers said that wheat prices rose after the harvest.",
}


def name_of(function):
    return function.__qualname__


@pytest.mark.parametrize("function", FUNCTIONS, ids=name_of)
def test_the_docstring_describes_exactly_the_parameters(function):
    wanted = set(inspect.signature(function).parameters) - {"self"}
    if function in KEYWORDS:
        wanted |= set(KEYWORDS[function].__annotations__)
    assert set(re.findall(r"^    \**(\w+): \S", inspect.getdoc(function), re.MULTILINE)) == wanted


@pytest.mark.parametrize("function", FUNCTIONS, ids=name_of)
def test_an_example_calls_it(function):
    owner = name_of(function).split(".")[0]
    examples = "".join(each.__doc__ for each in WITH_EXAMPLES if name_of(each).startswith(owner))
    assert re.search(rf">>> .*\b{function.__name__}\(", examples)


@pytest.mark.parametrize("documented", WITH_EXAMPLES, ids=name_of)
def test_the_example_runs_and_gives_what_it_shows(documented, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        (f"{year}-03-14", desk, f"{story} Year {year}.")
        for year in range(2000, 2012)
        for desk, story in STORIES.items()
    ]
    pd.DataFrame(rows, columns=["date", "desk", "body"]).to_csv("news.csv", index=False)
    corpus = gt.Corpus.read("news.csv", keep_repeats=True)
    names = {"gt": gt, "np": np, "pd": pd, "Path": Path, "npmi": npmi, "corpus": corpus}
    names["model"] = gt.fit(corpus, 3, sweeps=10)
    shown = []
    monkeypatch.setattr(sys, "displayhook", shown.append)
    for example in doctest.DocTestParser().get_examples(documented.__doc__):
        exec(compile(example.source, name_of(documented), "single"), names)
        if example.want:
            assert repr(shown[-1]) == example.want.strip()
