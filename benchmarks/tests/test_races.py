"""The generator, the scorer and the races that the published figures rest on."""

import gzip
import itertools
import json
import os
import time

import click
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import gammaln

from benchmarks import commands, generate, peers, plot, processes, rivals, scoring, streaming
from benchmarks.__main__ import main, run_step, steps
from benchmarks.contenders import Rival, Samples, Topics
from gpu_topics import cli
from gpu_topics.models.registry import MODELS

SMALL = {"vocabulary_size": 2000, "topics": 10, "mean_length": 50}


@pytest.fixture(scope="module")
def documents():
    return generate.generate(300_000, **SMALL)


def test_the_seed_decides_the_corpus(documents):
    assert len(documents) > 2 * generate.CHUNK_DOCUMENTS
    np.testing.assert_array_equal(generate.generate(300_000, **SMALL).words, documents.words)
    assert (generate.generate(300_000, **SMALL, seed=1).words != documents.words).mean() > 0.9


def test_lengths_are_skewed_and_frequencies_follow_zipf(documents):
    lengths = documents.lengths
    assert lengths.sum() == len(documents.words) == 300_000 and lengths.min() >= 1
    assert lengths.mean() == pytest.approx(50, rel=0.05)
    assert np.median(lengths) < 40 and lengths.max() > 500
    counts = np.sort(np.bincount(documents.words))[::-1]
    ranks = np.arange(50, 1000)
    assert np.polyfit(np.log(ranks), np.log(counts[ranks]), 1)[0] == pytest.approx(-1, abs=0.1)


def test_planted_topics_explain_the_corpus_and_others_do_not(documents):
    def score(joint):
        shares = joint.sum(axis=1)
        alpha = generate.CONCENTRATION * shares
        return scoring.perplexity(joint / shares[:, None], alpha, documents.between(0, 300))

    planted, other = (generate.planted_topics(2000, 10, seed).toarray() for seed in (0, 1))
    unigram = score(planted.sum(axis=0, keepdims=True))
    assert score(planted) < 0.8 * unigram < unigram < score(other)


def test_the_command_writes_the_same_corpus_and_overwrites_nothing(tmp_path):
    path = tmp_path / "corpus.jsonl"
    assert CliRunner().invoke(generate.main, [str(path), "--tokens", "900"]).exit_code == 0
    assert CliRunner().invoke(generate.main, [str(path), "--tokens", "5"]).exit_code == 1
    written = [json.loads(line)["text"].split() for line in path.read_text().splitlines()]
    expected = scoring.rows(generate.generate(900))
    assert written == [[generate.made_up_word(word) for word in row.tolist()] for row in expected]
    assert len({generate.made_up_word(word) for word in range(200_000)}) == 200_000


def test_perplexity_matches_enumeration():
    topic_word = np.array([[0.7, 0.1, 0.1, 0.1], [0.1, 0.5, 0.3, 0.1], [0.1, 0.1, 0.2, 0.6]])
    alpha = np.array([0.2, 0.5, 1.0])
    texts = [[0, 0, 1, 0, 0, 3, 0], [2], [], [1, 2, 1, 1]]
    log_probabilities = []
    for words in texts:
        seen, rest = words[: len(words) // 2], words[len(words) // 2 :]
        theta = np.zeros(3)
        for topics in map(list, itertools.product(range(3), repeat=len(seen))):
            weights = alpha + [topics.count(topic) for topic in range(3)]
            theta += weights * np.exp(gammaln(weights).sum()) * topic_word[topics, seen].prod()
        log_probabilities += list(np.log(theta / theta.sum() @ topic_word[:, rest]))
    held_out = scoring.from_rows([np.array(words, np.int32) for words in texts] * 100, 4)
    assert scoring.perplexity(topic_word, alpha, held_out) == pytest.approx(
        np.exp(-np.mean(log_probabilities)), rel=0.005
    )


def test_the_split_drops_repeats_and_words_unseen_in_training():
    # Document n is word 99 repeated n times, then a word of its own.
    texts = [np.array([99] * n + [n], np.int32) for n in range(1, 21)]
    split = scoring.split(scoring.from_rows(texts * 2 + [np.array([], np.int32)], 100))
    assert (len(split.train), len(split.validation), len(split.test)) == (16, 2, 2)
    assert set(split.train.words) == set(range(split.train.vocabulary_size)) == set(range(17))
    assert set(split.validation.words) == set(split.test.words) == {16}
    lengths = [*(split.train.lengths - 1), *split.validation.lengths, *split.test.lengths]
    assert sorted(lengths) == list(range(1, 21))


def test_held_out_documents_are_capped_whole():
    held_out = scoring.from_rows([np.zeros(n, np.int32) for n in (5, 3, 4)], 1)
    assert [len(scoring.capped(held_out, n)) for n in (1, 5, 6, 8, 9, 99)] == [1, 1, 2, 2, 3, 3]


def test_a_peers_snapshots_are_from_its_second_half():
    assert list(peers.kept_sweeps(500, 5)) == [300, 350, 400, 450, 500]
    assert list(peers.kept_sweeps(500, 1)) == [500]


def test_topics_are_read_in_the_order_of_our_word_ids(tmp_path):
    state = "#doc source pos typeindex type topic\n#alpha : 0.1 0.1 \n#beta : 1.0\n"
    state += "0 NA 0 0 2 1\n0 NA 1 1 0 0\n1 NA 0 0 2 1\n"
    (path := tmp_path / "state.gz").write_bytes(gzip.compress(state.encode()))
    topics = rivals.topics_of_state(path, words=3)
    np.testing.assert_allclose(topics.topic_word, [[0.5, 0.25, 0.25], [0.2, 0.2, 0.6]], 1e-6)
    other = Topics.of([[0.25, 0.5, 0.25], [0.0, 1.0, 0.0]], [0.1, 0.4], ["2", "0", "1"])
    mean = topics.plus(topics, 2).plus(other, 3)
    np.testing.assert_allclose(mean.topic_word[1], [1.4 / 3, 0.4 / 3, 0.4], 1e-6)
    np.testing.assert_allclose(mean.alpha, [0.1, 0.2])


def test_a_process_that_overruns_or_dies_is_reported():
    with pytest.raises(TimeoutError):
        processes.apart(0.2, time.sleep, 60)
    with pytest.raises(ChildProcessError):
        processes.apart(60, os._exit, 1)


class Unigram(Rival):
    """A peer whose topics are all the corpus's word frequencies, at a second a sweep and seed."""

    module = "numpy"

    def sample(self, kept, seed, **priors):
        shares = np.bincount(self.documents.words) / len(self.documents.words)
        topics = Topics(np.tile(shares, (self.k, 1)), np.ones(self.k))
        return Samples(topics, topics, float(kept[-1] + seed))


class Diverging(Unigram):
    def sample(self, kept, seed, **priors):
        topics = Topics(np.full((self.k, self.documents.vocabulary_size), np.nan), np.ones(self.k))
        return Samples(topics, topics, 1.0)


class Absent(Rival):
    module = "not_installed_anywhere"


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("benchmark") / "small.jsonl"
    size = ["--tokens", "40000", "--vocabulary-size", "500", "--topics", "5", "--mean-length", "80"]
    assert CliRunner().invoke(main, ["generate", str(path), *size]).exit_code == 0
    return path


def rows_of(tmp_path, *arguments):
    results = tmp_path / "results.jsonl"
    ran = CliRunner().invoke(main, [*map(str, arguments), "--results", str(results)])
    assert ran.exit_code == 0, ran.output
    return [json.loads(line) for line in results.read_text().splitlines()]


def test_a_race_reports_every_peer_and_can_be_plotted(text, tmp_path, monkeypatch):
    stand_ins = {"tomotopy": Unigram, "topica-sparse": Absent, "mallet": Diverging}
    monkeypatch.setattr(peers, "RIVALS", stand_ins)
    rows = rows_of(tmp_path, "peers", text, "-k", 5, "--effort", "quick")
    ran, absent, diverged, ours = rows
    assert diverged["Perplexity"] is None and "not numbers" in diverged["Note"]
    assert (ran["Seconds"], absent["Note"], ours["Note"]) == (
        501,
        "not installed",
        "beside tomotopy",
    )
    change = 100 * (ours["Perplexity"] / ran["Perplexity"] - 1)
    assert ours["Change in perplexity, %"] == change < 0
    assert next(plot.charts(rows))[2]["ours, quick"] == {"small, k=5": 501 / ours["Seconds"]}


def test_every_command_and_model_has_a_job():
    names = [job.name for job in commands.jobs()]
    assert {name.split()[0] for name in names} == {*cli.main.commands, "plot-by"}
    assert {f"{job} {kind}" for kind in MODELS for job in ("fit", "report")} <= set(names)
    needed = [job.name for job in commands.chosen_jobs(["tree"], ["window"])]
    assert needed == ["fit window", "tree window"]


def test_a_command_is_timed_both_ways(text, tmp_path):
    [row] = rows_of(tmp_path, "commands", text, "--only", "prepare")
    assert min(row[f"{way}, {unit}"] for way in ("Library", "Command line") for unit in ("s", "MB"))


def test_all_fits_in_an_hour_and_gives_each_step_arguments_that_it_takes(tmp_path):
    (path := tmp_path / "results.jsonl").touch()
    planned = list(steps(path, path, tmp_path, path))
    assert sum(minutes for minutes, _ in planned) <= 60
    for _, step in planned:
        command, words = main, list(map(str, step))
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        command.make_context("step", words)


def test_a_step_is_stopped_at_its_limit():
    assert run_step(["--version"], 1) is False
    assert run_step(["plot", "--help"], 1) is True
    assert run_step(["plot", "--help"], 1e-5) is False


def test_streaming_compares_like_with_like(monkeypatch):
    monkeypatch.setattr(streaming, "DISTINCT_TOKENS", 70_000)
    whole, streamed, larger = streaming.measure(200_000, [1e-3], 300_000, 100, 5, 4, "cpu")
    assert whole["Streamed, %"] == 0 < streamed["Streamed, %"]
    assert whole["Checksum"] == streamed["Checksum"] != larger["Checksum"]
    assert larger["All counted"] and larger["Million tokens"] == 0.3


def test_default_fits_are_compared_over_seeds(text, tmp_path):
    [row] = rows_of(tmp_path, "defaults", text, "-k", 4, "--seeds", 2, "--fit", "quick")
    assert row["Fit"] == "quick" and 0 < row["Overlap"] <= 1 and row["Perplexity"] > 1
