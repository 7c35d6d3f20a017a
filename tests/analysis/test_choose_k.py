import contextlib
import json
from itertools import permutations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.analysis.choose_k import split
from gpu_topics.analysis.k_plot import write_plot
from gpu_topics.analysis.k_recommendation import MEASURES, recommend
from gpu_topics.evaluation.stability import agreement, diversity, stability
from gpu_topics.models.registry import MODELS
from tests.commands import run
from tests.themes import write_stories

SVG = "{http://www.w3.org/2000/svg}"
three_topics = st.lists(st.lists(st.integers(0, 9), unique=True), min_size=3, max_size=3)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(three_topics, three_topics)
def test_agreement_is_the_best_of_all_pairings(first, second):
    def overlap(a, b):
        return len(set(a) & set(b)) / max(len(a), len(b), 1)

    best = max(sum(map(overlap, first, order)) / 3 for order in permutations(second))
    assert agreement(first, second) == pytest.approx(best)


def test_stability_and_diversity_by_hand():
    topics = [[0, 1], [2, 3]]
    assert stability([topics, topics[::-1], [[0, 9], [7, 8]]]) == [0.625, 0.625, 0.25]
    assert diversity(topics) == 1 and diversity([[0, 1], [1, 0]]) == 0.5


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=2), max_size=40), st.integers(0, 9))
def test_copies_stay_on_one_side(rows, seed):
    rows = [["a"], ["z"], *rows]
    parts = split(gt.Corpus.from_tokens(rows), 0.3, seed)
    training, held_out = ([part.text(row).split() for row in range(len(part))] for part in parts)
    assert training == [row for row in rows if row and row not in held_out]
    distinct = {tuple(row) for row in rows if row}
    assert len({tuple(row) for row in held_out}) == len(held_out) == round(0.3 * len(distinct))
    assert sorted(parts[0].vocabulary) == sorted({word for row in training for word in row})


def test_the_planted_number_is_recommended():
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(1, 21)
    rows = [
        [f"t{topic}w{rng.choice(20, p=zipf / zipf.sum())}" for topic in rng.choice(6, 40, p=mix)]
        for mix in rng.dirichlet([0.1] * 6, 400)
    ]
    choice = gt.choose_k(rows, [24, 2, 3, 6], seeds=2, sweeps=200, device="cpu")
    table = choice.table.set_index("k")
    assert choice.k == 6 and table.diversity[6] > table.diversity[24]
    assert table.perplexity[6] < table.perplexity[2] < choice.unigram_perplexity
    assert (choice.training_documents, choice.held_out_documents) == (360, 40)
    training, held_out = split(gt.Corpus.from_tokens(rows), 0.1, 0)
    alone = gt.fit(training, 3, seed=1, sweeps=200, device="cpu").perplexity(held_out)
    assert choice.runs.set_index(["k", "seed"]).perplexity[3, 1] == alone


@pytest.mark.parametrize(
    ("perplexity", "coherence", "stable", "k", "told"),
    [
        ([900, 800, 700], [0.2, 0.2, 0.2], [0.9, 0.8, 0.7], 40, "largest k tried"),
        ([900, 800, 795], [0.2, 0.2, 0.2], [0.9, 0.8, 0.7], 20, "within 1%"),
        ([900, 800, 700], [0.2, 0.2, 0.3], [0.9, 0.6, 0.3], 20, "k = 40 the topics change"),
        ([900, 800, 700], [0.2, 0.2, 0.1], [0.9, 0.8, 0.7], 20, "k = 40 the topics are less"),
        ([900, 800, 700], [0.2, 0.2, 0.2], [0.4, 0.3, 0.2], 10, "share only 40%"),
        ([1100, 1200, 1300], [0.0, 0.0, 0.0], [np.nan] * 3, 10, "no better than word freq"),
        ([np.nan] * 3, [0.1, 0.3, 0.2], [np.nan] * 3, 20, "highest coherence"),
    ],
)
def test_the_recommendation_gives_its_reason(perplexity, coherence, stable, k, told):
    measures = {"perplexity": perplexity, "coherence": coherence, "stability": stable}
    baseline = None if np.isnan(perplexity[0]) else 1000.0
    chosen, reason, notes = recommend(pd.DataFrame({"k": [10, 20, 40], **measures}), baseline)
    assert chosen == k and told in " ".join([reason, *notes])


@pytest.fixture
def study(tmp_path):
    write_stories(tmp_path / "stories.csv")
    with contextlib.chdir(tmp_path):
        yield tmp_path


@pytest.mark.parametrize("kind", MODELS)
def test_the_command_gives_table_plot_and_reason(study, kind):
    sampled = any(option.name == "sweeps" for option in MODELS[kind].options)
    command = f"choose-k stories.csv -k 1,3 --seeds 2 --model {kind} --device cpu"
    command += " --sweeps 40" * sampled
    shown = run(command).stdout
    assert "<- recommended" in shown.splitlines()[2] and "Recommended k = 3" in shown
    found = json.loads(run(f"{command} --json -q -o table.csv").stdout)
    assert found["k"] == 3 and len(found["runs"]) == (4 if sampled else 2)
    assert (found["table"][0]["perplexity"] is not None) == sampled
    assert pd.read_csv("table.csv").k.tolist() == [1, 3]
    first, second = (study / f"stories.choose-k{number}.svg" for number in ("", "-2"))
    assert first.read_text() == second.read_text()
    picture = ElementTree.parse(first)
    dots = [dot for name in MEASURES for dot in picture.findall(f".//*[@id='{name}']//{SVG}use")]
    assert len(dots) == (16 if sampled else 4)


def test_the_plot_keeps_text_as_text_whatever_the_users_settings(tmp_path):
    runs = pd.DataFrame({"k": range(2, 102)} | dict.fromkeys(MEASURES, 0.5))
    reason = r"From $5 to $\alpha <b> & more"
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        write_plot(tmp_path / "a.svg", runs, 57, reason, overwrite=False)
        assert matplotlib.rcParams["svg.fonttype"] == "path"
    shown = [text.text for text in ElementTree.parse(tmp_path / "a.svg").iter(f"{SVG}text")]
    assert reason in shown and "57" in shown and "58" not in shown


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        ("-k 20", 1, "10,20,40"),
        ("-k 5,x", 2, "whole numbers"),
        ("-k 0,5", 1, "from 1 to"),
        ("--seeds 0", 1, "seeds must be"),
        ("--held-out 10", 1, "at most 0.5"),
        ("--plot a.png", 1, ".svg"),
        ("-o missing/a.csv", 1, "does not exist"),
    ],
)
def test_mistakes_are_found_before_reading(study, arguments, status, told):
    assert told in run(f"choose-k absent.csv {arguments}", status).stderr


def test_one_document_cannot_be_split():
    with pytest.raises(gt.InputError, match="two different documents"):
        gt.choose_k(["whale harbour", "Whale, harbour!"], [1, 2])
