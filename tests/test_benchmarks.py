"""The generator and the scorer that the published figures rest on."""

import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import gammaln

from benchmarks import generate, scoring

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
        given, rest = words[: len(words) // 2], words[len(words) // 2 :]
        theta = np.zeros(3)
        for topics in map(list, itertools.product(range(3), repeat=len(given))):
            weights = alpha + [topics.count(topic) for topic in range(3)]
            theta += weights * np.exp(gammaln(weights).sum()) * topic_word[topics, given].prod()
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
