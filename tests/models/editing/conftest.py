"""Planted themes, of which a model has seen only some."""

import functools

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from tests.themes import THEMES, quick_options

WORDS = THEMES | {"sky": ["comet", "orbit", "planet", "lunar", "star", "rocket", "nebula", "solar"]}
SAMPLED = ["lda", "bigram", "window", "phrase-lda"]


def table(themes, count, seed=0, year=2020, length=20):
    """Rows on each of the themes in turn."""
    rng, rows = np.random.default_rng(seed), []
    for row in range(count):
        theme = themes[row % len(themes)]
        body = " ".join(rng.choice(WORDS[theme], length)) + "."
        rows.append({"id": f"{seed}-{row}", "theme": theme, "year": str(year), "body": body})
    return pd.DataFrame(rows)


def themes_of(model):
    """For each topic, the themes of its top words."""
    lists = model.topics(8).words
    return ["+".join(t for t in WORDS if set(words) & set(WORDS[t])) for words in lists]


def assert_whole(model, tmp_path):
    """Its counts match its corpus, and its file gives it back."""
    parts, corpus = model.parts, model.corpus
    assert corpus.vocabulary == model.vocabulary
    assert (
        parts.word_counts.matrix().sum(axis=1) == parts.samples * model.record.word_counts
    ).all()
    lengths = corpus.for_shares().lengths()[corpus.originals]
    assert parts.document_counts.matrix().sum(axis=1) / parts.samples == pytest.approx(
        lengths, rel=0.11
    )
    model.save(tmp_path / "whole.topics", overwrite=True)
    again = gt.load(tmp_path / "whole.topics", "cpu", 1)
    pd.testing.assert_frame_equal(again.documents(), model.documents())
    pd.testing.assert_frame_equal(again.topics(), model.topics())
    assert again.corpus.texts(0, len(corpus)) == corpus.texts(0, len(corpus))
    return again


OLD = table(list(THEMES), 90)
NEW = table(["sky", "sea", "sky", "music"], 40, seed=1, year=2021)


@pytest.fixture(scope="session")
def fitted():
    @functools.cache
    def fit(kind="lda", k=3, **options):
        return gt.fit(OLD, k, kind, keep_repeats=True, **quick_options(kind) | options)

    return fit
