"""Segmenting and sampling phrases, against plain versions and an enumerated posterior."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import gpu_topics as gt
from gpu_topics.backend.keys import derive_key, random_bits
from gpu_topics.models.phrase_lda.sampler import PhraseLdaSampler
from gpu_topics.phrases import segmenting
from gpu_topics.phrases.segmenting import PhrasedDocuments
from gpu_topics.sampling import pieces
from gpu_topics.sampling.engine import run_sweep
from gpu_topics.sampling.inference import Inference
from tests.models.lda.test_exact import log_joint
from tests.models.lda.test_kernels import assert_counts_follow_topics
from tests.phrases.test_mining import TEXTS, corpus_of, graph_on, occurrences
from tests.phrases.test_ranking import subject_texts
from tests.samples import documents_of


def phrased(bags):
    bags = [sorted(bag, key=len) for bag in bags]
    plain = documents_of([[word for phrase in bag for word in phrase] for bag in bags])
    sizes = [size for bag in bags for p in bag for size in [len(p)] + [0] * (len(p) - 1)]
    return PhrasedDocuments(plain.words, plain.offsets, plain.vocabulary_size, np.uint8(sizes))


def started(documents, k, backend, **priors):
    """After one sweep word by word, and one in phrases."""
    sampler = PhraseLdaSampler(documents, k, backend, 5, **priors)
    sampler.start()
    for sweep, sampler.stage in (-2, 0), (-1, 1):
        run_sweep(sampler, sweep, True)
    return sampler


def random_bags(counts, sizes, words=30):
    random = np.random.default_rng(1)
    return [
        [random.integers(words, size=n).tolist() for n in random.choice(sizes, c)] for c in counts
    ]


def merged_by_hand(words, counts, tokens, threshold):
    phrases = [(word,) for word in words]

    def significance(at):
        left, right = phrases[at : at + 2]
        if left + right not in counts:
            return -np.inf
        seen, expected = counts[left + right], counts[left] * counts[right] / tokens
        return np.float32((seen - expected) / max(seen, expected) ** 0.5)

    while len(phrases) > 1:
        at = max(range(len(phrases) - 1), key=significance)
        if significance(at) < threshold:
            break
        phrases[at : at + 2] = [phrases[at] + phrases[at + 1]]
    return phrases


def bags_of(backend, corpus, threshold, max_length, room=None):
    graph = graph_on(backend, corpus, 2, 6)
    segmenter = segmenting.Segmenter(graph.sequences, threshold, max_length)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backend, "sort_size", room or backend.sort_size)
        return segmenter.bags(
            graph.stream, graph.mined.longest, corpus.vocabulary_ids(), corpus.documents(), backend
        )


@pytest.mark.sanitize
@settings(max_examples=40, deadline=None, derandomize=True)
@given(TEXTS, st.sampled_from([0, 0.25, 1]), st.integers(2, 6), st.sampled_from([None, 10]))
def test_the_most_significant_neighbours_merge_first(backend, texts, threshold, longest, room):
    corpus = corpus_of(texts)
    counts = {words: len(at) for words, at in occurrences(texts, longest, 2).items()}
    ids = {word: id for id, word in enumerate(corpus.vocabulary)}
    bags = [
        [
            kept
            for clause in text.split(",")
            for phrase in merged_by_hand(clause.split(), counts, len(corpus.tokens), threshold)
            if (kept := [ids[word] for word in phrase if word in ids])
        ]
        for text in texts
    ]
    found, expected = bags_of(backend, corpus, threshold, longest, room), phrased(bags)
    assert found.words.tolist() == expected.words.tolist()
    assert found.sizes.tolist() == expected.sizes.tolist()


@pytest.mark.sanitize
def test_a_long_repeated_passage_is_merged_in_stretches(backend):
    corpus = gt.Corpus.from_tokens([[f"w{n}" for n in range(2 * 128 + 1)]] * 3)
    sizes = bags_of(backend, corpus, 1, 2).sizes
    assert np.bincount(sizes).tolist() == [3 * 128, 3, 3 * 128]


@pytest.mark.parametrize("longest_piece", [2048, 4])
def test_frequencies_match_the_posterior(backend, monkeypatch, longest_piece):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", longest_piece)
    documents = phrased([[[0], [1], [2], [0, 1, 1]], [], [[2, 0]]])
    rows = [part.tolist() for part in np.split(documents.words, documents.offsets[1:-1])]
    alpha, beta, sweeps = np.array([1.4, 2.2]), 1.5, 10_000
    sizes = documents.sizes[documents.sizes > 0]
    states = [tuple(np.repeat(topics, sizes)) for topics in product(range(2), repeat=len(sizes))]
    posterior = softmax([log_joint(rows, list(state), alpha, beta) for state in states])
    sampler, visits = (
        started(documents, 2, backend, alpha=alpha, beta=beta),
        dict.fromkeys(states, 0),
    )
    for sweep in range(sweeps):
        run_sweep(sampler, sweep, False)
        visits[tuple(backend.to_host(sampler.shards[0].topics.values).tolist())] += 1
    assert np.abs(np.array(list(visits.values())) / sweeps - posterior).sum() / 2 < 0.04


@pytest.mark.sanitize
@pytest.mark.parametrize("k", [1, 20, 130, 300, 1000, 8192])
@pytest.mark.parametrize("burning_in", [True, False])
def test_each_draw_inverts_its_conditional_even_where_floats_underflow(backend, k, burning_in):
    documents = phrased(random_bags([0, 1, 2, 12, 30, 7, 0, 5] * 3, [1, 1, 2, 2, 3, 5, 64], 3000))
    alpha = np.random.default_rng(0).uniform(0.01, 3, k) / np.sqrt(k)
    sampler = started(documents, k, backend, alpha=alpha, beta=1.0)
    sizes = documents.sizes[documents.sizes > 0]
    # Scrambled, so that no topic stands out.
    topics = np.repeat(np.random.default_rng(2).integers(k, size=len(sizes)), sizes).astype("u2")
    sampler.shards[0].topics.values[...] = backend.to_device(topics)
    sampler.recount()
    run_sweep(sampler, 1, burning_in)
    drawn = backend.to_host(sampler.shards[0].topics.values)
    phi, scale = (backend.to_host(a)[..., :k] for a in (sampler.phi.weights, sampler.phi.scale))
    key = np.uint64(derive_key(derive_key(5, "topics", 1), "phrases"))
    keys = random_bits(key, backend.to_host(sampler.shards[0].pieces.keys))
    order = np.argsort(np.arange(k) % 16, kind="stable")
    topics[documents.sizes == 1] = drawn[documents.sizes == 1]

    for row, key in zip(np.flatnonzero(documents.lengths), keys, strict=True):
        start, end = documents.offsets[row : row + 2]
        firsts = start + np.flatnonzero(documents.sizes[start:end] > 1)
        uniforms = (random_bits(key, np.arange(len(firsts), dtype=np.uint64)) >> 41) / 2**23
        for first, u in zip(firsts, uniforms, strict=True):
            size, own = int(documents.sizes[first]), np.arange(k) == topics[first]
            others = np.bincount(topics[start:end], minlength=k) - own * size
            rows = phi[documents.words[first : first + size]] - own * burning_in
            logs = np.log((others + alpha + np.arange(size)[:, None]) * rows * scale).sum(axis=0)
            ends = np.append(0, np.cumsum(softmax(logs)[order]))
            place = np.flatnonzero(order == drawn[first])[0]
            assert ends[place] - 5e-5 <= u <= ends[place + 1] + 5e-5
            topics[first : first + size] = drawn[first]
    assert (topics == drawn).all()
    assert_counts_follow_topics(sampler)


@pytest.mark.sanitize
def test_phrases_across_pieces_keep_the_counts_right(backend, monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 5)
    sampler = started(phrased(random_bags([20, 1, 9], [1, 2, 3, 12])), 3, backend)
    for sweep in range(4):
        run_sweep(sampler, sweep, sweep < 2)
        assert_counts_follow_topics(sampler)


@pytest.mark.sanitize
def test_a_fit_on_any_back_end_takes_new_text_in_phrases(cpu, backend, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.mpi.communicator.select_backend", lambda *_: backend)
    monkeypatch.setattr(gt.Model, "backend", backend)
    texts = subject_texts(30)[0]
    model = gt.fit(corpus_of(texts), 3, "phrase-lda", sweeps=6, alpha=0.5, significance=2)
    seen = []
    infer = Inference.infer
    monkeypatch.setattr(Inference, "infer", lambda *a: seen.append(a[1]) or infer(*a))
    shares = model.transform(["Interest rates at the Bank of England, world cup. Final", "yeti"])
    assert shares[0].sum() == pytest.approx(1) and np.isnan(shares[1]).all()
    assert seen[0].sizes.tolist() == [1, 2, 0, 2, 0, 2, 0]
    assert "bank of england" in model.topics(9).phrases.sum()


def test_held_out_text_is_scored_word_by_word_and_threads_change_nothing():
    texts = subject_texts(3000)[0]
    one, many = (gt.fit(texts, 3, "phrase-lda", sweeps=60, threads=n, device="cpu") for n in (1, 7))
    np.testing.assert_array_equal(one.doc_topic, many.doc_topic)
    apart = [text.replace(" ", ", ") for text in texts[:20]]
    assert one.perplexity(texts[:20]) == one.perplexity(apart) < len(one.vocabulary) / 2


def test_text_without_phrases_and_bad_options():
    model = gt.fit(["whale", "harbour"], 2, "phrase-lda", sweeps=4)
    assert model.transform(["whale harbour", ""])[0].sum() == pytest.approx(1)
    for option in {"significance": -1}, {"max_length": 65}, {"phrase_count": 1}:
        with pytest.raises(gt.InputError, match=f"{min(option)} must be"):
            gt.fit(["whale"], 2, "phrase-lda", **option)
