"""A new kind of model needs only a subclass and an entry in the registry."""

import inspect
from dataclasses import replace
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import gpu_topics as gt
from gpu_topics.cli import main
from gpu_topics.models.lda.model import LdaModel
from gpu_topics.models.registry import MODELS, SAMPLING, all_options


class Slogans(LdaModel):
    needs_word_order = True

    @classmethod
    def fit_estimate(cls, job):
        return replace(super().fit_estimate(job), topic_terms={"slogans": [["go on", "sail off"]]})

    def info(self):
        return super().info() | {"slogan_count": 2}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    kind = SimpleNamespace(options=SAMPLING, model_class=lambda: Slogans)
    monkeypatch.setitem(MODELS, "slogans", kind)


def test_its_columns_and_facts_are_saved_and_shown(tmp_path):
    path = str(tmp_path / "m.topics")
    gt.fit(["go on, sail off"], k=1, model="slogans", sweeps=2, output=path)
    assert gt.load(path).topics(1).slogans.tolist() == [["go on"]]
    assert "slogans  go on, sail off" in CliRunner().invoke(main, ["topics", path]).stdout
    assert "slogan count" in CliRunner().invoke(main, ["info", path]).stdout


def test_it_can_refuse_bags_of_words():
    bags = gt.Corpus.from_counts([[1, 2]], ["go", "sail"])
    with pytest.raises(gt.InputError, match="words in their order"):
        gt.fit(bags, k=1, model="slogans")
    with pytest.raises(gt.InputError, match="words in their order"):
        gt.fit([["go", "sail"]], k=1, model="slogans", sweeps=2).transform(bags)


def test_fit_names_every_option():
    named = inspect.signature(gt.fit).parameters
    assert [option.name for option in all_options() if option.name not in named] == []
    with pytest.raises(gt.InputError, match="no option 'sweps'"):
        gt.fit([["go"]], 1, sweps=2)
