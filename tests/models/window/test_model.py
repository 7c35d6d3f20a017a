"""The bigram and window models as users meet them: scores, views, files and refusals."""

import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import gammaln

import gpu_topics as gt
from gpu_topics.cli import main
from gpu_topics.errors import InputError
from gpu_topics.models.window import inference, pair_counts
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.inference import WindowInference
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.models.window.shareable import without_rare_pairs
from gpu_topics.sampling import pieces
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from tests.models.window.oracle import contexts_of
from tests.models.window.texts import assigned, common_pairs, planted
from tests.samples import documents_of, rows

SIZE, K, WINDOW = 8, 2, 2
PHRASES = (
    ["wall street", "dow jones", "stock exchange"],
    ["supreme court", "grand jury", "death penalty"],
)


@pytest.fixture(scope="module", params=["flat", "backoff"])
def chain(request, cpu):
    """Documents, their estimate, and its counts and base worked out from the kept assignments."""
    documents = planted(30, 40, SIZE, K, [0.6, 0.4])[0]
    chosen = WindowSettings.resolve(K, WINDOW, request.param, alpha=[0.5, 0.8], gamma=[1, 0.6])
    sampler, schedule = WindowSampler(documents, K, cpu, 0, chosen), Schedule.resolve(60, 30, 2)
    cells, tables = np.zeros((K, SIZE + 1, SIZE)), np.zeros((K, 1, SIZE))

    def keep(sweep, _):
        if schedule.keeps(sweep):
            topics, lags, opened = assigned(sampler)
            contexts = contexts_of(documents, WINDOW)[np.arange(len(lags)), lags]
            np.add.at(cells, (topics, contexts, documents.words), 1 / schedule.samples)
            np.add.at(tables, (topics, 0, documents.words), opened / schedule.samples)

    estimate = run_chain(sampler, schedule, keep)[0]
    base = (tables + chosen.beta) / (tables + chosen.beta).sum(axis=2, keepdims=True)
    order = [0, 1] if estimate.alpha[0] == 0.5 else [1, 0]
    return documents, estimate, cells[order], base[order]


@pytest.fixture(scope="module", params=[1, 8], ids=["every pair", "some pairs"])
def fitted(request, chain, cpu):
    """An estimate, and its p[topic, context, word] by the formulas of the manual."""
    (documents, estimate, cells, base), least = chain, request.param
    weight = estimate.strength
    if least > 1:
        shares, by_word = cells.sum(axis=(1, 2)) / cells.sum(), cells.sum(axis=1)
        starts = len(documents) * np.average([1, 2], weights=estimate.lag_counts) * shares
        uses, common = np.column_stack([by_word, starts]), np.zeros((SIZE + 1, SIZE), bool)
        for pair in common_pairs(rows(documents), WINDOW, least, SIZE):
            common[pair] = True
        assert common.any() and not common.all()
        cells = 0.8 * cells * common + 0.2 * shares[:, None, None] * cells.sum(axis=0) * common
        left = np.maximum(uses.sum(axis=0) - cells.sum(axis=(0, 2)), 0)
        missing = left * (0.8 * uses / np.maximum(uses.sum(axis=0), 1e-9) + 0.2 * shares[:, None])
        weight = (np.maximum(missing, 0.05 * cells.sum(axis=2)) + weight / 4)[:, :, None]
    table = cells + weight * base
    estimate = without_rare_pairs(estimate, documents, least, cpu)
    return estimate, table / table.sum(axis=2, keepdims=True)


def exact_proportions(estimate, table, words, given):
    """Of topics and lags, enumerated from the first words."""
    contexts = contexts_of(documents_of([np.append(words, 0)], SIZE), WINDOW)
    theta, pi = np.zeros(K), np.zeros(WINDOW)
    for state in itertools.product(range(K * WINDOW), repeat=given):
        topics, lags = np.divmod(np.array(state, int), WINDOW)
        by_topic = np.bincount(topics, minlength=K) + estimate.alpha
        by_lag = np.bincount(lags, minlength=WINDOW) + estimate.gamma
        weight = table[topics, contexts[np.arange(given), lags], words[:given]].prod()
        weight *= np.exp(gammaln(by_topic).sum() + gammaln(by_lag).sum())
        theta, pi = theta + weight * by_topic, pi + weight * by_lag
    return theta / theta.sum(), pi / pi.sum()


def exact_next_words(estimate, table, words, given):
    """Each place's word probabilities, given the first words."""
    contexts = contexts_of(documents_of([np.append(words, 0)], SIZE), WINDOW)
    proportions = exact_proportions(estimate, table, words, given)
    return np.einsum("k,l,kilw->iw", *proportions, table[:, contexts])


def test_shares_agree_with_enumeration(fitted, cpu, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.inference.SAMPLES", 3000)
    texts = [np.random.default_rng(n).integers(SIZE, size=n) for n in (1, 2, 4, 5)]
    found = WindowInference(fitted[0], cpu).infer(documents_of(texts, SIZE), 0)
    expected = [exact_proportions(*fitted, words, len(words))[0] for words in texts]
    np.testing.assert_allclose(found, expected, atol=0.03)


@pytest.mark.parametrize("longest_piece", [2048, 2])
def test_scores_agree_with_enumeration(fitted, cpu, monkeypatch, longest_piece):
    monkeypatch.setattr("gpu_topics.sampling.inference.SAMPLES", 6000)
    monkeypatch.setattr(pieces, "LONGEST_PIECE", longest_piece)
    estimate, table = fitted
    texts = [np.random.default_rng(n).integers(SIZE, size=n) for n in (1, 0, 4, 7, 9, 10)]
    expected = 0
    for words in texts:
        exact = exact_next_words(estimate, table, words, len(words) // 2)
        expected += np.log(exact[np.arange(len(words)), words])[len(words) // 2 :].sum()
    total, scored = WindowInference(estimate, cpu).score(documents_of(texts, SIZE), 0)
    assert (total, scored) == (pytest.approx(expected, abs=0.2), 17)
    for words in texts[:3]:
        exact = exact_next_words(estimate, table, words, len(words))[-1]
        assert WindowInference(estimate, cpu).next_word(
            documents_of([words], SIZE), 0
        ) == pytest.approx(exact, abs=0.01)


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.lists(st.integers(0, SIZE - 1), max_size=2))
def test_no_scored_word_leaks_into_its_own_score(fitted, cpu, beginning):
    """If one did, the probabilities of all possible endings would not add up to 1."""
    estimate, _ = fitted
    endings = itertools.product(range(SIZE), repeat=max(1, len(beginning)))
    texts = [documents_of([np.array([*beginning, *ending])], SIZE) for ending in endings]
    assert sum(
        np.exp(WindowInference(estimate, cpu).score(text, 0)[0]) for text in texts
    ) == pytest.approx(1, 1e-5)
    start = documents_of([np.array(beginning, int)], SIZE)
    assert WindowInference(estimate, cpu).next_word(start, 0).sum() == pytest.approx(1)


def test_a_document_gets_the_same_shares_in_any_batch(fitted, cpu, monkeypatch):
    estimate, texts = fitted[0], rows(planted(9, 30, SIZE, K, [1], seed=1)[0])
    together = WindowInference(estimate, cpu).infer(documents_of(texts, SIZE), 0)
    monkeypatch.setattr(inference, "BATCH_CELLS", 2000)
    assert (
        WindowInference(estimate, cpu).infer(documents_of(texts[::-1], SIZE), 0)[::-1] == together
    ).all()


def test_the_words_after_each_context_have_their_probabilities(fitted):
    estimate, table = fitted
    for model in estimate, WindowEstimate.restore(*estimate.stored()):
        for context in range(SIZE + 1):
            assert pytest.approx(table[:, context]) == model.predictive.after(context).T


def test_the_top_pairs_are_the_counts(chain, monkeypatch):
    monkeypatch.setattr(pair_counts, "_CHUNK_PAIRS", 7)
    estimate = chain[1]
    counts = estimate.pairs.rows(np.arange(len(estimate.pairs.keys)), K)
    words, contexts = np.divmod(estimate.pairs.keys, SIZE + 1)
    for column, top in zip(counts.T.astype(int), estimate.top_pairs(5), strict=True):
        best = np.argsort(-column * (contexts < SIZE), kind="stable")[:5]
        assert top == list(
            zip(contexts[best], words[best], column[best] / column.sum(), strict=True)
        )


@pytest.mark.parametrize(
    "name", ["pair_word_pairs", "pair_contexts", "pair_sizes", "pair_topics", "gamma", "lag_counts"]
)
def test_damaged_arrays_are_refused(chain, name):
    header, arrays = chain[1].stored()
    for damaged in arrays[name][:-1], np.full_like(arrays[name], -1 if "pair" not in name else 255):
        with pytest.raises(InputError):
            WindowEstimate.restore(header, arrays | {name: damaged})


def news():
    random = np.random.default_rng(0)
    return [" ".join(random.choice(PHRASES[row % 3 == 0], 12)) for row in range(60)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("window") / "news.topics"
    return gt.fit(news(), 2, "window", window=3, sweeps=200, device="cpu", output=path), path


def test_topics_read_as_their_pairs(saved):
    model = gt.load(saved[1], device="cpu")
    assert [set(pairs) for pairs in model.topics(3)["pairs"]] == [set(own) for own in PHRASES]
    assert model.pairs(1, after="Grand").loc[1, ["context", "word"]].tolist() == ["grand", "jury"]
    assert model.lag_shares.argmax() == 0 and model.lag_shares.sum() == pytest.approx(1)
    assert model.vocabulary[model.next_word(["stock", "exchange", "dow"]).argmax()] == "jones"
    assert model.perplexity(news()) == saved[0].perplexity(news()) < 2
    with pytest.raises(InputError, match="not a word of this model"):
        model.pairs(after="the")


def test_the_command_shows_pairs(saved, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["pairs", *map(str, arguments)])

    assert "wall street" in run(saved[1]).stdout and "each lag" in run(saved[1]).stderr
    (row,) = json.loads(run(saved[1], "--after", "dow", "-t", 0, "-n", 1, "--json").stdout)
    assert row == {
        "topic": 0,
        "context": "dow",
        "word": "jones",
        "probability": pytest.approx(1, 0.05),
    }
    gt.fit(news(), 2, sweeps=2, device="cpu", output=tmp_path / "lda.topics")
    assert "--model bigram" in run(tmp_path / "lda.topics").stderr


def test_the_bigram_model_is_a_window_of_one_and_flat_is_the_papers():
    bigram = gt.fit(news(), 5, "bigram", prior="flat", sweeps=30, device="cpu")
    window = gt.fit(news(), 5, "window", prior="flat", window=1, sweeps=30, device="cpu")
    assert (bigram.doc_topic == window.doc_topic).all()
    assert bigram.alpha.tolist() == [10] * 5 and bigram.gamma.tolist() == [1 / 55]
    assert bigram.strength == 0.01 * len(bigram.vocabulary)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 33}, "from 1 to 32"),
        ({"k": 5000}, "4,096"),
        ({"prior": "Pitman"}, "backoff or flat"),
        ({"gamma": [1, 2]}, "10 numbers"),
        ({"min_pair_documents": 0}, "min-pair-documents must be"),
        ({"strength": 0}, "strength must be"),
        ({"prior": "flat", "strength": 3}, "set beta"),
        ({"model": "bigram", "window": 2}, "use the window model"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        gt.fit(news(), **{"k": 2, "model": "window", "device": "cpu"} | options)


def test_a_bag_of_words_is_refused(saved):
    bag = gt.Corpus.from_counts(sparse.csr_array([[1, 2]]), ["wall", "street"])
    for use in saved[0].transform, lambda corpus: gt.fit(corpus, 2, "bigram", device="cpu"):
        with pytest.raises(InputError, match="in their order"):
            use(bag)


def test_topics_leave_out_a_word_paired_with_itself_but_the_table_of_pairs_keeps_it():
    texts = ["Prices rose 3 percent, 4 percent and 5 percent."] * 10
    model = gt.fit(texts, 1, "bigram", min_pair_documents=1, sweeps=4, device="cpu")
    assert set(model.topics()["pairs"][0]) == {"prices rose", "rose percent"}
    assert model.pairs(1).loc[0, ["context", "word"]].tolist() == ["percent", "percent"]
