"""The default fit: short chains, their consensus, and what it says of each topic."""

import json
import time
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import gpu_topics as gt
from gpu_topics.backend.cuda import backend as cuda_backend
from gpu_topics.evaluation.stability import paired
from gpu_topics.models.lda.search import ShortChains, some_of
from gpu_topics.sampling.effort import EFFORTS, checked_effort, choose
from gpu_topics.seed_words.prior import UNSEEDED, SeedCells, SeedPrior
from tests.chains import LENGTHS, SMALL_OPTIONS, corpus_of, file_contents
from tests.commands import run
from tests.samples import random_documents, rows

QUICK = {"effort": "quick", "device": "cpu"}
SIZES = np.array([30, 20, 12, 10, 8, 6, 5, 4, 3, 2]) / 100


def planted(count=500, noise=0):
    """Ten topics of uneven size, with ten words each; and documents of words that mean nothing."""
    random = np.random.default_rng(0)
    topics = (random.choice(10, 40, p=theta) for theta in random.dirichlet(2 * SIZES, count))
    texts = [[f"t{topic}w{random.integers(10)}" for topic in row] for row in topics]
    return texts + [[f"n{word}" for word in random.integers(200, size=40)] for _ in range(noise)]


def tables(found):
    return [counts.word_counts.dense().tolist() for counts in found]


@pytest.mark.sanitize
@pytest.mark.parametrize("k, seeded", [(3, False), (20, True)])
def test_chains_that_share_launches_end_as_each_would_alone(backend, k, seeded, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.pieces.LONGEST_PIECE", 16)
    cells = SeedCells(np.array([2]), np.array([0]), np.array([9]))
    seeds = SeedPrior(1, cells, cells, 2) if seeded else UNSEEDED
    chains = ShortChains(random_documents([9, 40, 3, 17, 1, 12], 11), 0.8, k, 0, seeds, 4)
    starts = [None] * 3
    with backend.active():
        for _ in "chains", "trials":
            together = chains.run(range(3), starts, backend)
            alone = [chains.run(range(n, n + 1), starts[n : n + 1], backend)[0] for n in range(3)]
            assert tables(together) == tables(alone) != tables(alone[::-1])
            starts = together


def test_many_chains_take_the_launches_of_one(kernels, monkeypatch):
    chains, launches = ShortChains(random_documents([5, 3], 4), 1, 2, 0, UNSEEDED, 4), []
    monkeypatch.setattr(
        cuda_backend.CudaBackend,
        "_run",
        lambda *a, run=kernels._run: (launches.append(a[1].name), run(*a[1:])),
    )
    counts = []
    with kernels.active():
        for number in 1, 4:
            chains.run(range(number), [None] * number, kernels)
            counts.append(len(launches))
    assert counts[1] == 2 * counts[0]
    assert chains.at_once(kernels, 10**9) >= 64 and chains.at_once(kernels, 1) == 1


def test_a_sample_has_whole_documents_and_is_never_empty():
    documents = random_documents([0, 3, *[5] * 400], 30)
    half = some_of(documents, 0.5, 1)
    assert 160 < np.count_nonzero(half.lengths) < 240
    for own, whole in zip(rows(half), rows(documents), strict=True):
        assert own.tolist() in ([], whole.tolist())
    assert np.count_nonzero(some_of(documents, 1e-9, 1).lengths) == 1


@pytest.mark.parametrize("seed", range(3))
def test_every_planted_topic_is_found_and_called_stable(seed):
    model = gt.fit(planted(), 10, seed=seed, device="cpu")
    assert sorted("".join({word[:2] for word in words}) for words in model.topics().words) == [
        f"t{topic}" for topic in range(10)
    ]
    assert model.stability.shape == (10,) and model.stability.mean() > 0.9


def test_topics_of_noise_are_called_unstable_and_do_not_return():
    one, other = (gt.fit(planted(noise=400), 14, seed=seed, device="cpu") for seed in (0, 1))
    real = np.array([all(w[0] == "t" for w in words) for words in one.topics().words])
    returned = paired(one.estimate.top_words(10), other.estimate.top_words(10))[2]
    assert 0 < (~real).sum() <= 5
    assert one.stability[real].mean() > one.stability[~real].mean() + 0.2
    assert returned[real].mean() > returned[~real].mean() + 0.2


def test_a_chain_reads_only_a_part_of_a_large_corpus(monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], chain_tokens=1000))
    read, run_chains = [], ShortChains.run

    def watched(*arguments):
        found = run_chains(*arguments)
        read.extend(counts.word_counts.counts.sum() / counts.samples for counts in found)
        return found

    monkeypatch.setattr(ShortChains, "run", watched)
    model = gt.fit(planted(), 10, **QUICK)
    assert 0 < max(read) < 2000 and model.doc_topic.shape == (500, 10)


def test_a_chain_reads_parts_of_many_books_and_none_whole(monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], chain_tokens=30_000))
    found, run_chains = [], ShortChains.run
    monkeypatch.setattr(
        ShortChains, "run", lambda *given: (found.extend(new := run_chains(*given)), new)[1]
    )
    gt.fit([[f"book{number}"] * 80_000 for number in range(6)], 6, **QUICK)
    for counts in found:
        assert counts.word_counts.counts.sum() / counts.samples < 60_000
        assert np.count_nonzero(np.diff(counts.word_counts.offsets)) >= 3


def test_threads_run_no_more_chains_than_the_memory_holds(monkeypatch):
    running, most, run_chains = [], [], ShortChains.run

    def watched(*arguments):
        running.append(1)
        time.sleep(0.02)
        most.append(len(running))
        running.pop()
        return run_chains(*arguments)

    monkeypatch.setattr(ShortChains, "run", watched)
    gt.fit(planted(), 10, threads=4, memory=8e-4, **QUICK)
    assert max(most) == 1


def test_chains_are_refused_at_a_k_too_large_to_group():
    with pytest.raises(gt.InputError, match="up to 1,024, not 3,000"):
        gt.fit([["a"]], 3000, chains=4, effort="thorough")


@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_threads_memory_and_stops_change_nothing(kind, tmp_path):
    corpus, options = corpus_of(LENGTHS * 60), {"model": kind, **QUICK, **SMALL_OPTIONS[kind]}
    model = gt.fit(corpus, 5, threads=1, output=tmp_path / "whole.topics", **options)
    assert (
        model.info()["chains"] > 1
        and not np.isnan(gt.load(tmp_path / "whole.topics").stability).any()
    )
    options |= {
        "threads": 3,
        "memory": 4e-4,
        "output": tmp_path / "m.topics",
        "checkpoint_every": 0,
    }
    for stop in 4, model.info()["burn_in"] + 1, model.info()["sweeps"]:

        def crash(sweep, _, stop=stop):
            if sweep == stop:
                raise ZeroDivisionError

        with pytest.raises(ZeroDivisionError):
            gt.fit(corpus, 5, progress=crash, resume=True, **options)
    for _ in "finishes", "finds it finished":
        gt.fit(corpus, 5, resume=True, **options)
    assert file_contents(tmp_path / "m.topics") == file_contents(tmp_path / "whole.topics")


def test_seed_words_keep_their_topic_through_the_search():
    model = gt.fit(
        planted(),
        10,
        seed_words={"Small": ["t9w0", "t9w1"], "Other": ["t4w1", "t4w2", "t4w3"]},
        **QUICK,
    )
    words = dict(zip(model.labels, model.topics(5).words, strict=True))
    assert [{word[:2] for word in words[name]} for name in ("Small", "Other")] == [{"t9"}, {"t4"}]


@pytest.mark.parametrize(
    "options, chains, sweeps",
    [
        ({"sweeps": 30}, 1, 30),
        ({"sweeps": 30, "chains": 3}, 3, 30),
        ({"sweeps": 30, "effort": "quick"}, 4, 30),
        ({"burn_in": 10}, 1, 1000),
        ({"chains": 1, "effort": "quick"}, 1, 200),
    ],
)
def test_what_is_given_is_used(options, chains, sweeps):
    model = gt.fit(planted(20), 3, device="cpu", **options)
    assert (model.info()["chains"], model.info()["sweeps"], model.trace.sweep.iloc[-1]) == (
        chains,
        sweeps,
        sweeps,
    )
    assert model.topics().stability.isna().all() == (chains == 1)


@pytest.mark.parametrize(
    "effort, k, tokens, length, sweeps, samples",
    [
        ("quick", 20, 10**6, 100, 110, 15),
        ("quick", 20, 10**6, 12, 35, 5),
        ("quick", 20, 10**8, 100, 35, 5),
        ("quick", 1000, 10**6, 100, 110, 3),
        ("quick", 1000, 10**6, 12, 70, 3),
        ("normal", 20, 10**6, 12, 190, 16),
    ],
)
def test_a_quick_fit_has_fewer_sweeps_for_short_or_many_documents(
    effort, k, tokens, length, sweeps, samples
):
    _, schedule = choose(checked_effort(k, {"effort": effort}), k, tokens, 1, length)
    assert (schedule.sweeps, schedule.samples) == (sweeps, samples)


@pytest.mark.parametrize("texts, k", [([["a"]], 1), ([["a"]], 5), ([["a", "b"], [], ["a"]], 20)])
def test_a_corpus_may_have_fewer_words_than_topics(texts, k):
    model = gt.fit(texts, k, **QUICK)
    assert model.topic_word.sum(axis=1) == pytest.approx(1)
    assert ((model.stability >= 0) & (model.stability <= 1)).all()


@pytest.mark.parametrize(
    "options", [{"effort": "hard"}, {"effort": 3}, {"chains": 0}, {"chains": 257}]
)
def test_a_wrong_effort_is_named(options):
    with pytest.raises(gt.InputError, match=next(iter(options))):
        gt.fit([["a"]], 2, **options)


def test_the_commands_say_what_was_chosen_and_how_two_fits_compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gt.Corpus.from_tokens(planted(200)).save("c.corpus")
    fitted = run("fit c.corpus -k 4 --effort quick -o a.topics")
    assert "Effort quick: 4 short chains" in fitted.stderr and "Search 6/6" in fitted.stderr
    assert "stability  words" in fitted.stdout
    assert "stability" in run("export a.topics --table topics").stdout.splitlines()[0]
    ours, other = gt.load("a.topics"), gt.fit(planted(200)[::-1], 6, sweeps=30, output="b.topics")
    assert "stability" not in run("topics b.topics").stdout
    assert json.loads(run("topics b.topics --json").stdout)[0]["stability"] is None
    other.export("b.parquet", "topics")
    assert pq.read_schema("b.parquet").field("stability").type == "double"

    table = ours.compare(other)
    assert table.topic.dropna().tolist() == list(range(4))
    assert sorted(table.other_topic.dropna()) == list(range(6))
    for row in table.dropna().itertuples():
        shared = set(ours.topics().words[row.topic]) & set(other.topics().words[row.other_topic])
        assert (set(row.shared_words), row.overlap) == (shared, len(shared) / 10)
    printed = json.loads(run("compare a.topics b.topics --json").stdout)
    assert [row["overlap"] for row in printed] == table.overlap.tolist()
    assert f"Mean overlap {table.overlap.sum() / 6:.2f}" in run("compare a.topics b.topics").stderr


def test_choose_k_needs_one_fit_for_each_k():
    choice = gt.choose_k(planted(200), [3, 10], **QUICK)
    assert len(choice.runs) == 2 and choice.table.stability.between(0, 1).all() and choice.k == 10
