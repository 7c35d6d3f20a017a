"""The graph against counting by brute force, on every back end."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.phrases import sorted_keys
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.stream import Stream

TEXTS = st.lists(
    st.lists(st.sampled_from(["ox", "ox", "elk", "elk", "the", "7", ","]), max_size=25).map(
        " ".join
    ),
    min_size=1,
    max_size=6,
).map(lambda texts: [*texts, "yak"])


def corpus_of(texts):
    return gt.Corpus.from_texts(texts, language="en", keep_repeats=True)


def occurrences(texts, max_length, min_count):
    """Each frequent sequence's (row, place) pairs."""
    found = defaultdict(list)
    for row, text in enumerate(texts):
        place = 0
        for words in map(str.split, text.split(",")):
            for first in range(len(words)):
                for last in range(first + 1, min(first + max_length, len(words)) + 1):
                    found[tuple(words[first:last])].append([row, place + first])
            place += len(words)
    return {words: places for words, places in found.items() if len(places) >= min_count}


def graph_on(backend, corpus, min_count, max_length, room=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backend, "sort_size", room or backend.sort_size)
        return PhraseGraph(corpus, Stream.of(corpus), min_count, max_length, backend)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TEXTS, st.integers(1, 4), st.integers(2, 5), st.sampled_from([None, 3, 20]))
def test_the_table_is_what_brute_force_counts(backend, texts, min_count, max_length, room):
    graph = graph_on(backend, corpus_of(texts), min_count, max_length, room)
    further = occurrences(texts, max_length + 1, min_count)
    expected = {words: at for words, at in further.items() if 1 < len(words) <= max_length}
    counts = {words: len(at) for words, at in further.items()}
    tokens = sum(len(text.replace(",", "").split()) for text in texts)
    rows = graph.arrow_table().to_pylist()
    assert sorted(row["phrase"] for row in rows) == sorted(map(" ".join, expected))
    assert [row["significance"] for row in rows] == sorted(
        (row["significance"] for row in rows), reverse=True
    )
    for row in rows:
        words = tuple(row["phrase"].split())
        grows = any(words in (longer[1:], longer[:-1]) for longer in further)
        chance = max(counts[words[:i]] * counts[words[i:]] / tokens for i in range(1, len(words)))
        assert (row["length"], row["count"]) == (len(words), counts[words])
        assert row["documents"] == len({place[0] for place in expected[words]})
        assert row["maximal"] == (not grows or len(words) == max_length)
        assert row["cut_off"] == (grows and len(words) == max_length)
        assert row["stop_edge"] == ("the" in (words[0], words[-1]) or set(words) <= {"7", "the"})
        assert row["significance"] == pytest.approx(
            (row["count"] - chance) / max(row["count"], chance) ** 0.5
        )
        assert graph.positions(words).tolist() == expected[words]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(TEXTS)
def test_links_lead_to_the_sequences_inside_and_around(texts):
    graph, expected = gt.mine_phrases(corpus_of(texts), 2, 4), occurrences(texts, 4, 2)
    for words in list(expected)[:8]:
        inside = [" ".join(part) for part in (words[:-1], words[1:]) if part]
        around = {(" ".join(longer), "left") for longer in expected if longer[1:] == words}
        around |= {(" ".join(longer), "right") for longer in expected if longer[:-1] == words}
        table = graph.extensions(words)
        assert graph.parts(words) == inside
        assert set(zip(table.phrase, table.side, strict=True)) == around
        assert table["count"].is_monotonic_decreasing


@settings(max_examples=30, deadline=None, derandomize=True)
@given(TEXTS)
def test_the_papers_normalisation_drops_punctuation_and_numbers(texts):
    table = gt.mine_phrases(corpus_of(texts), 2, 4, drop_punctuation=True).table()
    expected = occurrences([text.replace(",", "").replace("7", "") for text in texts], 4, 2)
    assert dict(zip(table.phrase, table["count"], strict=True)) == {
        " ".join(words): len(at) for words, at in expected.items() if len(words) > 1
    }


@pytest.mark.parametrize("room", [None, 3000])
def test_back_ends_and_chunks_give_identical_tables(cpu, backend, room):
    random = np.random.default_rng(0)
    rows = [[f"w{n}" for n in random.zipf(1.5, size) % 500] for size in random.poisson(90, 300)]
    corpus = gt.Corpus.from_tokens(rows)
    whole, other = graph_on(cpu, corpus, 3, 6), graph_on(backend, corpus, 3, 6, room)
    assert len(whole) > 2000
    assert whole.arrow_table().equals(other.arrow_table())
    assert (whole.mined.longest == other.mined.longest).all()


def test_keys_too_wide_to_pack_are_sorted_as_well(backend):
    keys = np.array([2**62, 5, 2**62, 0, 5])
    arrays = map(backend.to_device, (keys.copy(), np.arange(5)))
    found = sorted_keys.sorted_together(backend.xp, *arrays, 5)
    assert [part.tolist() for part in found] == [sorted(keys), [3, 1, 4, 0, 2]]


def test_one_token_repeated_counts_its_overlaps():
    table = gt.mine_phrases([["la"] * 200_000]).table().sort_values("length")
    assert table["count"].tolist() == [200_001 - length for length in range(2, 13)]
    assert table.cut_off.tolist() == [False] * 10 + [True]


def test_a_repeated_passage_is_listed_by_its_ends():
    words = [f"w{n}" for n in range(40)]
    table = gt.mine_phrases([words] * 20).table(fragments=False)
    assert set(table.phrase) == {" ".join(words[:12]), " ".join(words[-12:])}


@pytest.fixture(scope="module")
def banks():
    import pandas as pd

    texts = ["Rates rose, the Bank of England said. So it goes", None] + [
        f"the Bank of England, {word} the Bank of England" for word in ("or", "not")
    ]
    frame = pd.DataFrame({"id": list("abcd"), "text": texts, "count": list("wxyz")})
    return gt.mine_phrases(gt.Corpus.from_frame(frame, "text", "id", language="en"), 3)


def test_a_stop_word_in_front_makes_no_phrase_a_fragment(banks):
    assert banks.table(fragments=False, stop_edges=False).phrase.tolist() == ["bank of england"]
    assert banks.table().set_index("phrase").fragment["of england"]


def test_documents_and_contexts(banks):
    assert banks.documents("Bank of England").reset_index().values.tolist() == [
        [0, "a", 1, "w"],
        [2, "c", 2, "y"],
        [3, "d", 2, "z"],
    ]
    assert banks.contexts("bank of england", 3, width=3).values.tolist() == [
        [0, "a", "rates rose | the", "bank of england", "said | so it"],
        [2, "c", "the", "bank of england", "| or the bank"],
        [2, "c", "england | or the", "bank of england", ""],
    ]


def test_mistakes_are_named(banks):
    assert "england said" not in banks and "" not in banks and "of england" in banks
    with pytest.raises(gt.InputError, match="not among the sequences"):
        banks.documents("bank of wales")
    with pytest.raises(gt.InputError, match="max_length must be"):
        gt.mine_phrases(["a b"], max_length=1)
    with pytest.raises(gt.InputError, match="words in their order"):
        gt.mine_phrases(gt.Corpus.from_counts([[1, 2]], ["go", "sail"]))


def test_a_sample_has_only_real_neighbours_from_all_over(monkeypatch):
    monkeypatch.setattr("gpu_topics.phrases.stream.SAMPLE_WINDOW", 8)
    rows = [[f"{row}:{place}" for place in range(row * 7 % 23)] for row in range(100)]
    corpus = gt.Corpus.from_tokens(rows)
    sample, origins = Stream.of(corpus).sample(200)
    assert len(sample.tokens) == 200 and origins[0] < 5 and origins[-1] > 90
    assert Counter(sample.tokens.tolist()) == +Counter(dict(enumerate(sample.word_counts)))
    for row, first, last in zip(origins, sample.offsets, sample.offsets[1:], strict=False):
        named = np.array([corpus.words[t].split(":") for t in sample.tokens[first:last]], int)
        assert (named[:, 0] == row).all()
        assert ((np.diff(named[:, 1]) == 1) | sample.breaks[first + 1 : last]).all()
