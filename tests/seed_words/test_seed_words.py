"""Seed words: reading them, the prior that they make, and the topics that come out."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import gammaln, softmax

import gpu_topics as gt
from gpu_topics.backend.cpu import compiler
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.registry import MODELS
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.report.method import method_paragraphs
from gpu_topics.sampling.engine import run_chain, run_sweep
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.seed_words.groups import SeedGroup, matched_groups
from gpu_topics.seed_words.prior import SeedCells, SeedPrior
from gpu_topics.seed_words.reading import checked_groups
from tests.commands import run
from tests.samples import documents_of
from tests.themes import THEMES, quick_options, stories, write_stories

TEXTS = [row["body"] for row in stories()]
SEEDS = {"Music": ["Violin", "drum"], "Sea": ["whale"], "Food": ["flour", "oven"]}

ROWS, ALPHA, BETA = [[0, 0, 1], [2, 1]], np.array([0.4, 0.9]), 0.5
CELLS = SeedCells(np.array([0, 2, 2]), np.array([0, 0, 1]), np.array([2, 1, 3]))
SEED_PRIOR = SeedPrior(2, CELLS, CELLS)


def posterior(states, word_prior):
    words, rows = np.concatenate(ROWS), np.repeat([0, 1], [3, 2])
    logs = []
    for state in states:
        by_word, by_row = word_prior.copy(), np.tile(ALPHA, (2, 1))
        np.add.at(by_word, (words, list(state)), 1)
        np.add.at(by_row, (rows, list(state)), 1)
        logs.append(gammaln(by_word).sum() - gammaln(by_word.sum(0)).sum() + gammaln(by_row).sum())
    return softmax(logs)


@pytest.mark.parametrize("listed", [False, True])
def test_the_chain_is_exact_for_the_seeded_prior(backend, monkeypatch, listed):
    if listed:
        monkeypatch.setattr("gpu_topics.models.lda.sampler.LEAST_LISTED_K", 1)
        monkeypatch.setattr(compiler, "WIDEST_FIXED", 0)
    sweeps, visits = 8000, dict.fromkeys(product(range(2), repeat=5), 0)
    sampler = LdaSampler(documents_of(ROWS), 2, backend, 0, ALPHA, BETA, seed_prior=SEED_PRIOR)
    sampler.start()
    for sweep in range(sweeps):
        run_sweep(sampler, sweep, False)
        visits[tuple(backend.to_host(sampler.shards[0].topics.values).tolist())] += 1
    found, plain = np.array(list(visits.values())) / sweeps, np.full((3, 2), BETA)
    seeded = plain + np.array([[2, 0], [0, 0], [1, 3]])
    assert np.abs(found - posterior(visits, seeded)).sum() / 2 < 0.04
    assert np.abs(found - posterior(visits, plain)).sum() / 2 > 0.2


@pytest.mark.sanitize
@pytest.mark.parametrize(("kind", "k"), [("lda", 3), ("lda", 300), ("window", 3)])
def test_only_real_tokens_are_kept(backend, kind, k):
    # The rare word 2 seeds more topics than its list would have room for.
    topics = np.arange(min(k, 100))
    cells = SeedCells(np.full(len(topics), 2), topics, np.ones_like(topics))
    seed_prior, documents = SeedPrior(len(topics), cells, cells, lean=5), documents_of(ROWS)
    if kind == "lda":
        sampler = LdaSampler(documents, k, backend, 0, seed_prior=seed_prior)
    else:
        own = WindowSettings.resolve(k, 2)
        sampler = WindowSampler(documents, k, backend, 0, own, seed_prior=seed_prior)
    counts, _ = run_chain(sampler, Schedule.resolve(8))
    assert (counts.word_counts.dense().sum(axis=1) / counts.samples).tolist() == [2, 2, 1]
    if kind == "window":
        assert counts.table_counts.dense()[2].sum() == counts.samples


@pytest.mark.parametrize("kind", MODELS)
def test_seeded_topics_come_out_named(kind, tmp_path):
    path = tmp_path / "m.topics"
    gt.fit(TEXTS, 3, kind, seed_words=SEEDS, output=path, **quick_options(kind))
    model = gt.load(path)
    words = {record["label"]: set(record["words"]) for record in model.topic_records(8)}
    assert words == dict(zip(["Sea", "Food", "Music"], map(set, THEMES.values()), strict=True))
    music = {"name": "Music", "topic": 2, "words": ["violin", "drum"], "unmatched": []}
    assert model.info()["seed_words"][0] == music
    model.label("Music", "Songs")
    assert "Music (topic 2): violin, drum; Sea (topic" in method_paragraphs(model)[0]


def with_a_small_topic():
    """Four large topics, and a small one in 4% of the rows."""
    rng = np.random.default_rng(0)
    common = [f"common{i}" for i in range(10)]
    pools = [common + [f"{name}{i}" for i in range(20)] for name in "abcd"]
    pools.append(common + [f"small{i}" for i in range(12)])
    sources = np.repeat(range(5), [120, 120, 120, 120, 20])
    rng.shuffle(sources)
    return [rng.choice(pools[source], 30).tolist() for source in sources], sources == 4


@pytest.mark.parametrize("kind", MODELS)
def test_seeds_find_a_small_topic_that_would_be_merged_away(kind):
    rows, small = with_a_small_topic()

    def small_words(model):
        return [sum(w.startswith("small") for w in r["words"]) for r in model.topic_records(22)]

    assert max(small_words(gt.fit(rows, 4, kind, **quick_options(kind)))) < 6
    seeds = [["small0", "small1", "small2"]]
    model = gt.fit(rows, 4, kind, seed_words=seeds, **quick_options(kind))
    topic = model.labels.index("small0")
    assert small_words(model)[topic] == 12
    assert np.mean((model.doc_topic.argmax(axis=1) == topic) == small) > 0.99


@pytest.mark.parametrize("seeds", [{}, {"Space": ["rocket", "the"]}])
@pytest.mark.parametrize("kind", MODELS)
def test_seeds_that_match_nothing_change_nothing(kind, seeds):
    plain = gt.fit(TEXTS, 3, kind, **quick_options(kind))
    model = gt.fit(TEXTS, 3, kind, seed_words=seeds, **quick_options(kind))
    assert np.array_equal(model.topic_word, plain.topic_word)
    assert model.labels == [""] * 3
    notes = " ".join(model.notes())
    assert ("rocket, the (Space)" in notes) == ('seeded for "Space"' in notes) == bool(seeds)


def test_a_name_that_its_topic_does_not_bear_out_is_noted():
    rows = [[f"word{i}" for i in range(40)]] * 5 + [["rare"]]
    model = gt.fit(rows, 1, seed_words={"Rare": ["rare"]}, **quick_options("lda"))
    assert 'No seed word of "Rare" is among the top 30' in model.notes()[0]


def test_seeds_are_read_as_the_text_was():
    corpus = gt.Corpus.from_texts(TEXTS, stem=True, language="en")
    seeds = {"None": ["42"], "Sea": ["WHALES!", "whale", "tides of reefs", "", "yacht"]}
    assert matched_groups(checked_groups(seeds, 2), corpus) == (
        SeedGroup("None", None, [], ["42"]),
        SeedGroup("Sea", 0, ["whale", "tide", "reef"], ["of", "yacht"]),
    )
    tokens = gt.Corpus.from_tokens([["New York", "x"]])
    assert matched_groups(checked_groups([["New York"]], 1), tokens)[0].words == ["New York"]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.text(max_size=8).filter(str.strip), min_size=1, max_size=4))
def test_any_seed_is_matched_or_listed(words):
    corpus = gt.Corpus.from_texts(TEXTS[:3], language="en", min_count=1)
    [group] = matched_groups(checked_groups([words], 1), corpus)
    assert set(group.words) <= set(corpus.vocabulary)
    assert group.words or set(group.unmatched) == {word.strip() for word in words}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_spelling_gives_the_same_groups(tmp_path, encoding):
    path = tmp_path / "seeds.txt"
    path.write_bytes('# mine\r\n"A/B: x; y,"\r\n\r\n,,\r\nC : z\r\na/b:w\r\n'.encode(encoding))
    expected = [{"name": "A/B", "words": ["x", "y", "w"]}, {"name": "C", "words": ["z"]}]
    for seeds in path, str(path), ["A/B: x, y, w", "C: z"], {"A/B": "x, y, w", "C": {"z"}}:
        assert checked_groups(seeds, 2) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed_words": [["a"], ["b"], ["c"]]}, "3 groups of seed words, and k is 2"),
        ({"seed_words": ["tax", "jobs"]}, "flat list"),
        ({"seed_words": {"A": []}}, '"A" has no words'),
        ({"seed_words": {"A": [1]}}, "list of words"),
        ({"seed_words": {0: ["a"]}}, "name of a group"),
        ({"seed_words": 3}, "list of lists"),
        ({"seed_words": "missing.txt"}, "no file"),
        ({"seed_words": [["a"] * 100_001]}, "over 100,000"),
        ({"seed_words": [["a"]], "model": "phrase-groups", "grouping": "hamming"}, "no centres"),
        ({"seed_words": [["a"]], "model": "window", "prior": "flat"}, "flat prior"),
    ],
)
def test_mistakes_are_found_before_the_text_is_read(tmp_path, options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.fit(tmp_path / "absent.csv", 2, **options)


@pytest.mark.parametrize("change", [{"topic": 3}, {"words": []}, {"words": [1]}, {"name": None}])
def test_impossible_seeds_in_a_file_are_refused(tmp_path, change):
    model = gt.fit(TEXTS, 3, seed_words=SEEDS, **quick_options("lda"))
    broken = replace(model.record.seed_groups[0], **change)
    model.record = replace(model.record, seed_groups=(broken,))
    model.save(tmp_path / "m.topics")
    with pytest.raises(gt.InputError, match="seed words"):
        gt.load(tmp_path / "m.topics")


def test_the_command_takes_lines_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stories("s.csv")
    (tmp_path / "seeds.txt").write_text("Food: flour, oven\nSpace: rocket\n")
    seeds = '--seed-words "Music: violin, banjo" --seed-words seeds.txt'
    result = run(f"fit s.csv -k 3 --sweeps 60 --device cpu {seeds}")
    assert "[Food]" in result.stdout
    assert "banjo (Music); rocket (Space)" in result.stderr
    assert "Music (topic 2): violin; Food (topic" in run("info s.topics").stdout
    assert json.loads(run("info s.topics --json").stdout)["seed_words"][2]["topic"] is None
    assert "k is 2" in run(f"fit s.csv -k 2 -o other.topics {seeds}", 1).stderr


def test_a_rare_word_near_many_groups_fits_its_list(cpu):
    topics = np.arange(200)
    nearby = SeedCells(np.zeros(200, np.int64), topics, np.ones(200))
    seed_prior = SeedPrior(
        200, SeedCells(topics + 1, topics, np.ones(200, np.int64)), nearby, lean=5
    )
    sampler = LdaSampler(documents_of([range(201)]), 600, cpu, 0, seed_prior=seed_prior)
    sampler.start()
    sampler.stage = 0
    starts, lines, *_ = sampler.next_phi(1, burning_in=True).lists.arrays
    assert lines[0] * 16 >= 200
    assert (lines * 16 <= np.diff(starts)).all()
