"""The window model's kernels and twins: their counts, their draws, and their agreement."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics.backend.cpu.backend import CpuBackend
from gpu_topics.backend.cuda.plans import PLANS
from gpu_topics.models.window.inference import WindowInference
from gpu_topics.models.window.pair_table import DENSE, PRIVATE, SIZE_SHIFT
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import MAX_TOPICS, WindowSettings
from gpu_topics.sampling import pieces
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from tests.models.window.oracle import contexts_of, pair_keys
from tests.models.window.texts import assigned, swept, uneven
from tests.samples import documents_of

LENGTHS = [45, 0, 1, 3, 70, 17, 33, 8, 130, 2, 21]


def check_counts(sampler):
    """Every shared count equals a recount from the assignments."""
    documents, k, host = sampler.documents, sampler.k, sampler.backend.to_host
    topics, lags, tables = assigned(sampler)
    tokens, window = np.arange(len(topics)), sampler.settings.window
    assert topics.max() < k and lags.max() < window

    def counted(rows, weights, shape):
        table = np.zeros(shape, np.int64)
        np.add.at(table, (rows, topics), weights)
        return table

    totals = host(sampler.context_counts)
    contexts = contexts_of(documents, window)[tokens, lags]
    assert (totals == counted(contexts, 1, totals.shape)).all()
    if sampler.settings.backs_off:
        opened = host(sampler.table_counts)
        assert (opened == counted(documents.words, tables, opened.shape)).all()

    keys = pair_keys(documents, window)
    _, pairs, seen = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    expected = counted(pairs.reshape(keys.shape)[tokens, lags], 1, (len(seen), k))
    cells = host(sampler.cells)
    for pair, link in zip(
        pairs, host(sampler.shards[0].pieces.columns["links"]).ravel().tolist(), strict=True
    ):
        start, size = link & 0xFFFFFFFF, link >> SIZE_SHIFT & 0x3FFF
        if link & DENSE:
            assert (cells[start // 2 :][:k] == expected[pair]).all()
        elif size:
            slots = cells.view(np.uint16)[start:][:size]
            assert (np.bincount(slots, minlength=k + 1)[1:] == expected[pair]).all()
        else:
            assert (link, seen[pair]) == (0, 1)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("k", "window", "prior"),
    [(3, 1, "flat"), (20, 10, "backoff"), (100, 5, "backoff"), (5, 32, "flat")],
)
def test_kernels_draw_what_their_twins_draw(kernels, cpu, monkeypatch, k, window, prior):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 64)
    documents = uneven(LENGTHS, 12)
    ours, twin = (swept(documents, k, b, window=window, prior=prior) for b in (kernels, cpu))
    links = cpu.to_host(twin.shards[0].pairs(twin.cells).links)
    assert (links & DENSE).any() and (links & PRIVATE).any() and (links == 0).any()
    assert (kernels.to_host(ours.shards[0].pairs(ours.cells).links) == links).all()
    check_counts(ours)
    for values, twins in zip(assigned(ours), assigned(twin), strict=True):
        assert (values == twins).mean() > 0.97


@pytest.mark.gpu
@pytest.mark.parametrize(("k", "window"), [(20, 1), (20, 10), (1100, 3), (MAX_TOPICS, 32)])
def test_a_gpu_repeats_itself_and_follows_the_twin(cpu, k, window):
    from tests.conftest import backend_named

    gpu, documents = backend_named("cuda"), uneven([3000, *range(150)], 300)
    first, second, twin = (swept(documents, k, b, 1, window=window) for b in (gpu, gpu, cpu))
    # One draw that rounds the other way changes the rest of its document, so compare beginnings.
    early = documents.in_beginning(np.minimum(documents.lengths, 8))
    for values, again, twins in zip(*map(assigned, (first, second, twin)), strict=True):
        assert (values == again).all() and (values == twins)[early].mean() > 0.9
    if k == 20:
        check_counts(swept(documents, k, gpu, 6, window=window))


@pytest.mark.sanitize
def test_a_fit_and_its_scores_agree_between_devices(kernels, cpu, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.inference.BURN_IN", 1)
    monkeypatch.setattr("gpu_topics.sampling.inference.SAMPLES", 2)
    documents, new = uneven([9, 0, 14, 5, 12], 6), uneven([7, 0, 1, 10], 6, seed=1)
    results = []
    for backend in kernels, cpu:
        sampler = WindowSampler(documents, 20, backend, 0, WindowSettings.resolve(20, 10))
        estimate, trace = run_chain(sampler, Schedule.resolve(14, 10, 1))
        score, _ = WindowInference(estimate, backend).score(new, 0)
        results.append([trace[-1][1], estimate.strength, score, *estimate.gamma])
    assert results[0] == pytest.approx(results[1], rel=1e-3)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.integers(0, 4), max_size=50), min_size=1, max_size=7).filter(any),
    st.sampled_from([1, 2, 17, 200]),
    st.integers(1, 32),
    st.sampled_from(["flat", "backoff"]),
)
def test_counts_follow_the_assignments(cpu, texts, k, window, prior):
    documents = documents_of([np.array(text, int) for text in texts], 5)
    check_counts(swept(documents, k, cpu, 3, window=window, prior=prior))


@pytest.mark.parametrize(("k", "window"), [(20, 1), (20, 7), (100, 7)])
def test_threads_and_chunks_do_not_change_the_chain(k, window):
    documents = uneven([5000, *range(400)], 500)
    many = CpuBackend(5)
    many.chunk_cells = 2**15
    one, other = (swept(documents, k, b, 4, window=window) for b in (CpuBackend(1), many))
    for values, others in zip(assigned(one), assigned(other), strict=True):
        assert (values == others).all()


@pytest.mark.parametrize("prior", ["flat", "backoff"])
@pytest.mark.parametrize(("k", "length"), [(2, 60), (70, 25)])
def test_a_first_token_is_drawn_from_the_joint_conditional(cpu, prior, k, length):
    """Against the equation itself, over many keys, for a token whose rows are of every kind."""
    documents, window = uneven([length] * 12, 4), 3
    chosen = {"window": window, "prior": prior, "alpha": 0.7, "gamma": [0.5, 2, 1], "beta": 0.3}
    sampler = swept(documents, k, cpu, 2, **chosen)
    topics, lags, tables = assigned(sampler)
    contexts, words, others = contexts_of(documents, window), documents.words, slice(1, None)
    used = contexts[np.arange(len(words)), lags][others]
    opened = np.zeros((4, k))
    np.add.at(opened, (words, topics), tables)
    base = (opened + 0.3) / (opened + 0.3).sum(axis=0)
    base[words[0], topics[0]] -= tables[0] / (opened + 0.3).sum(axis=0)[topics[0]]
    expected = np.zeros((k, window))
    for topic, lag in np.ndindex(k, window):
        cell = (topics[others] == topic) & (used == contexts[0, lag])
        word = (cell & (words[others] == words[0])).sum() + sampler.strength * base[words[0], topic]
        expected[topic, lag] = word / (cell.sum() + sampler.strength)
    expected *= np.bincount(topics[1:length], minlength=k)[:, None] + 0.7
    expected *= np.bincount(lags[1:length], minlength=window) + chosen["gamma"]

    state = [*sampler.shards[0].values().values(), sampler.cells]
    state += [sampler.context_counts, sampler.table_counts]
    saved, drawn, draws = [array.copy() for array in state], np.zeros((k, window)), 2500
    for sweep in range(draws):
        for array, values in zip(state, saved, strict=True):
            array[...] = values
        sampler.sample_round(10 + sweep, 0, burning_in=True)
        drawn[state[0][0], state[1][0]] += 1
    expected *= draws / expected.sum()
    assert (np.abs(drawn - expected) < 4.5 * np.sqrt(expected) + 1).all()


def test_the_largest_k_fits_every_gpu():
    assert PLANS["sample_window"]({"width": MAX_TOPICS, "window": 32}).shared_bytes <= 48 * 1024
