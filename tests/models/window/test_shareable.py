"""A model file keeps only the pairs of several different documents."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.models.file import VERSION
from gpu_topics.models.window.sampler import WindowSampler
from gpu_topics.models.window.settings import WindowSettings
from gpu_topics.models.window.shareable import without_rare_pairs
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.storage import read_container
from tests.chains import file_contents
from tests.commands import run
from tests.fixtures.write import FIXTURES
from tests.models.window.test_model import news
from tests.models.window.texts import common_pairs, uneven
from tests.samples import documents_of
from tests.sampling.test_checkpoints import Crash, crash_after

SECRET = ["marta", "kowalczyk", "stole", "insulin", "ward", "eleven", "tuesday"]
KINDS = [(kind, prior) for kind in ("bigram", "window") for prior in ("backoff", "flat")]


def fit(texts, path=None, kind="bigram", **options):
    return gt.fit(texts, 2, kind, sweeps=20, min_count=1, device="cpu", output=path, **options)


def cells_of(pairs):
    contexts, words = pairs.contexts.tolist(), np.repeat(np.arange(12), pairs.word_pairs).tolist()
    counts = pairs.rows(np.arange(len(words)), 3).tolist()
    return dict(zip(zip(contexts, words, strict=True), counts, strict=True))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    texts=st.lists(st.lists(st.integers(0, 5), max_size=9), min_size=4, max_size=14).filter(any),
    window=st.sampled_from([1, 3]),
    least=st.integers(2, 4),
    chunk_cells=st.sampled_from([1, 20, 2**20]),
)
def test_the_kept_pairs_are_those_of_a_plain_count(cpu, texts, window, least, chunk_cells):
    texts = [*texts, texts[0], [], texts[1][::-1], texts[0]]
    documents = documents_of([np.array(text, int) for text in texts], 12)
    sampler = WindowSampler(documents, 3, cpu, 0, WindowSettings.resolve(3, window))
    whole = run_chain(sampler, Schedule.resolve(4))[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cpu, "chunk_cells", chunk_cells)
        kept = without_rare_pairs(whole, documents, least, cpu)
    common = common_pairs(texts, window, least, 12)
    assert cells_of(kept.pairs) == {p: n for p, n in cells_of(whole.pairs).items() if p in common}
    for context in range(13):
        assert kept.predictive.after(context).sum(axis=0) == pytest.approx(1)


def test_a_gpu_keeps_the_same_pairs(kernels, cpu):
    documents = uneven([30, 0, 2, 50, 17, 40, 25], 12)
    sampler = WindowSampler(documents, 3, cpu, 0, WindowSettings.resolve(3, 3))
    whole = run_chain(sampler, Schedule.resolve(4))[0]
    ours, theirs = (
        cells_of(without_rare_pairs(whole, documents, 3, b).pairs) for b in (cpu, kernels)
    )
    assert ours == theirs and 0 < len(ours) < len(whole.pairs.contexts)


def stored_pairs(path):
    """Read as a stranger would, from the manual."""
    file = read_container(path, "model", VERSION)
    words = [*file["vocabulary"].to_pylist(), "<start>"]
    ends = np.repeat(words[:-1], file["estimate/pair_word_pairs"])
    listed = {
        tuple(pair.split()) for pairs in file.header["topic_terms"]["pairs"] for pair in pairs
    }
    return listed | {
        (words[c], w) for c, w in zip(file["estimate/pair_contexts"], ends, strict=True)
    }


def rebuilt(pairs, first):
    row, following = [first], dict(pairs)
    while row[-1] in following and len(row) < 20:
        row.append(following[row[-1]])
    return row


def test_a_row_can_be_rebuilt_only_if_every_pair_was_asked_for(tmp_path):
    texts = [*news(), " ".join(SECRET)]
    fit(texts, tmp_path / "every.topics", min_pair_documents=1)
    assert rebuilt(stored_pairs(tmp_path / "every.topics"), "marta") == SECRET
    fit(texts, tmp_path / "usual.topics")
    assert rebuilt(stored_pairs(tmp_path / "usual.topics"), "marta") == ["marta"]


@pytest.mark.parametrize(("kind", "prior"), KINDS)
def test_copies_and_repeats_give_no_pair_away_and_saving_changes_nothing(tmp_path, kind, prior):
    row, path = " ".join(SECRET), tmp_path / "m.topics"
    texts = [*news(), row, row, f"The {row.upper()}!", f"{row} 17", f"{row}. " * 5]
    model = fit(texts, path, kind, prior=prior)
    pairs = stored_pairs(path)
    assert ("wall", "street") in pairs and set(SECRET) <= set(model.vocabulary)
    assert not {word for pair in pairs for word in pair} & set(SECRET)
    loaded, new = gt.load(path, device="cpu"), [row, "wall street marta grand jury"]
    assert (loaded.transform(new) == model.transform(new)).all()
    assert loaded.perplexity(new) == model.perplexity(new)
    assert (loaded.next_word("wall") == model.next_word("wall")).all()
    assert loaded.next_word("wall").sum() == pytest.approx(1)


def test_the_file_is_the_same_whichever_rare_pairs_the_fit_had(cpu):
    """So no array, such as a context's total, can tell which word followed which."""
    rare = [[6, 7, 8, 9], [6, 8, 7, 9]]
    common = [[0, 1, 2], [0, 1, 3], [0, 1, 4, 5]]
    documents = [documents_of([np.array(text) for text in [*common, row]], 10) for row in rare]
    samplers = [WindowSampler(d, 2, cpu, 0, WindowSettings.resolve(2, 1)) for d in documents]
    first, second = (run_chain(sampler, Schedule.resolve(20))[0] for sampler in samplers)
    second = replace(first, pairs=replace(first.pairs, contexts=second.pairs.contexts))
    assert (first.pairs.contexts != second.pairs.contexts).any()
    one, other = (
        without_rare_pairs(estimate, own, 3, cpu).stored()
        for estimate, own in zip((first, second), documents, strict=True)
    )
    np.testing.assert_equal(one, other)


def test_a_third_document_makes_a_pair_common():
    texts = [*news(), *(" ".join([*SECRET, last]) for last in ("dow", "jury", "wall"))]
    for count, least, kept in (-1, 3, False), (-1, 2, True), (None, 3, True), (None, 4, False):
        table = fit(texts[:count], min_pair_documents=least).pairs(1000)
        found = set(zip(table["context"], table["word"], strict=True)) & set(pairwise(SECRET))
        assert found == (set(pairwise(SECRET)) if kept else set())


@pytest.mark.parametrize(("kind", "prior"), KINDS)
def test_a_corpus_too_small_for_any_pair_gives_a_model_that_works(tmp_path, kind, prior):
    texts, path = [" ".join(SECRET), "wall street"], str(tmp_path / "m.topics")
    fit(texts, path, kind, prior=prior)
    model = gt.load(path, device="cpu")
    assert not stored_pairs(path) and model.pairs().empty
    assert model.transform(texts).sum(axis=1) == pytest.approx(1)
    assert 1 < model.perplexity(texts) < np.inf
    np.testing.assert_allclose(*(model.pairs(9, word)["probability"] for word in SECRET[:2]))
    assert "No pair of words is in 3 different documents" in model.notes()[-1]
    assert "marta" in run(["topics", path]).stdout
    assert "--min-pair-documents" in run(["pairs", path]).stderr
    assert json.loads(run(["pairs", path, "--json"]).stdout) == []
    run(["report", path, "-o", str(tmp_path / "report.html")])


@pytest.mark.parametrize("kind", ["bigram", "window"])
def test_a_file_of_format_1_has_every_pair_and_keeps_its_answers_when_saved_again(tmp_path, kind):
    old = gt.load(FIXTURES / "corpus-1-model-1" / f"{kind}.topics", device="cpu")
    old.save(tmp_path / "m.topics")
    new = gt.load(tmp_path / "m.topics", device="cpu")
    assert old.info()["min_pair_documents"] == new.info()["min_pair_documents"] == 1
    assert (old.next_word("night") == new.next_word("night")).all()


def test_a_checkpoint_serves_any_setting_but_a_finished_model_only_its_own(tmp_path):
    texts, path = [*news(), " ".join(SECRET)], tmp_path / "m.topics"
    with pytest.raises(Crash):
        fit(texts, path, min_pair_documents=1, checkpoint_every=0, progress=crash_after(15))
    # As in the checkpoints that were written before the option was added.
    identity = read_container(f"{path}.checkpoint", "checkpoint").header["identity"]
    assert "min_pair_documents" not in identity
    sweeps = []
    fit(texts, path, resume=True, progress=lambda sweep, _: sweeps.append(sweep))
    fit(texts, tmp_path / "whole.topics")
    assert sweeps[0] == 16 and file_contents(path) == file_contents(tmp_path / "whole.topics")
    with pytest.raises(gt.InputError, match="overwrite"):
        fit(texts, path, resume=True, min_pair_documents=5)
