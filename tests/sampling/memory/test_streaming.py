import errno
import gc
import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.backend import host_memory
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sampler import LEAST_LISTED_K, LdaSampler
from gpu_topics.sampling import pieces
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.memory.plan import STREAMED_COPIES, Needs, plan_memory
from gpu_topics.sampling.memory.shards import DeviceMemory
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.sums import DenseSum, SparseSum
from gpu_topics.storage.scratch import Scratch
from tests.chains import (
    LENGTHS,
    SMALL_OPTIONS,
    contents,
    corpus_of,
    memory_that_streams,
    sampler_of,
)
from tests.emulator import streams


@pytest.mark.sanitize
@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_streamed_shards_give_the_resident_result(backend, kind, monkeypatch, tmp_path):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 16)
    monkeypatch.setattr("gpu_topics.sampling.schedule.LEARNING_INTERVAL", 2)
    corpus, schedule = corpus_of(LENGTHS * 3), Schedule.resolve(4, 2, 1)
    resident, streamed = (sampler_of(kind, corpus, backend, sweeps=4) for _ in range(2))
    streamed.runtime = Runtime(memory_limit=memory_that_streams(streamed, 5), folder=tmp_path)
    assert contents(*run_chain(streamed, schedule)) == contents(*run_chain(resident, schedule))
    assert resident.plan.resident == [True]
    assert any(streamed.plan.resident) and streamed.plan.resident.count(False) >= 5
    assert not list(tmp_path.iterdir())


def test_word_lists_are_streamed_too(cpu):
    corpus, schedule = corpus_of(LENGTHS * 40), Schedule.resolve(6)
    resident, streamed = (sampler_of("lda", corpus, cpu, k=LEAST_LISTED_K) for _ in range(2))
    streamed.runtime = Runtime(memory_limit=memory_that_streams(streamed, 3))
    assert contents(*run_chain(streamed, schedule)) == contents(*run_chain(resident, schedule))


@pytest.mark.sanitize
@pytest.mark.parametrize(("hasty", "pinned"), [(False, 2**20), (True, 2**20), (False, 0)])
@pytest.mark.parametrize(("bound", "size"), [(256, 1), (257, 2), (2**24, 3), (2**24 + 1, 4)])
def test_the_offloader_packs_values_and_brings_changes_back(
    kernels, monkeypatch, hasty, pinned, bound, size
):
    monkeypatch.setattr(streams.Stream, "hasty", hasty)
    random = np.random.default_rng(0)
    values = [np.append(random.integers(bound, size=n), bound - 1).astype("i4") for n in range(9)]
    with kernels.active():
        offloader = kernels.offloader(Scratch(), pinned)
        loads = [
            {
                name: offloader.offload(kernels.to_device(part), bound)
                for name in ("read", "changed")
            }
            for part in values
        ]
        assert sum(plane.nbytes for plane in loads[3]["read"].planes) == 4 * size
        for arrays in offloader.stream([*loads[:2], {}, {}, *loads[2:]], ["changed"]):
            if arrays:
                arrays["changed"][...] = bound - 1 - arrays["read"]
        for load, part in zip(loads, values, strict=True):
            assert (kernels.to_host(offloader.fetch(load["read"])) == part).all()
            assert (kernels.to_host(offloader.fetch(load["changed"])) == bound - 1 - part).all()


def test_what_is_kept_stays_on_the_device_only_while_memory_is_spare(backend):
    with backend.active():
        memory, array = DeviceMemory(backend, Runtime()), backend.xp.arange(100, dtype=np.int64)
        memory.spare.left = 1000
        first, second = memory.keep(array), memory.keep(array)
        assert first.fetch() is array and second.fetch() is not array
        assert backend.to_host(second.fetch()).tolist() == list(range(100))
        del first
        gc.collect()
        assert memory.keep(array).fetch() is array


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.integers(0, 3000), max_size=200), st.integers(10**4, 10**6))
def test_a_plan_covers_every_document_within_its_budget(lengths, budget):
    needs, offsets = (
        Needs(k=10, tables=5000, per_token=6, setup_per_token=4, most_tokens=50_000),
        np.cumsum([0, *lengths]) + 77,
    )
    try:
        plan = plan_memory(needs, offsets, budget, 16)
    except gt.DeviceError as error:
        assert "needs at least" in str(error)
        assert budget < 5000 + 640 + 250 * len(lengths) + 28 * max(lengths)
        return
    sizes, resident = np.diff(offsets[plan.cuts]), np.array(plan.resident, bool)
    assert (plan.cuts[0], plan.cuts[-1]) == (0, len(lengths)) and (np.diff(plan.cuts) > 0).all()
    assert sizes.max(initial=0) <= 50_000
    held = 6 * sizes[resident].sum() + 6 * STREAMED_COPIES * sizes[~resident].max(initial=0)
    assert 5000 + held + plan.spare <= budget and plan.spare >= 0


def test_more_than_two_to_the_31_tokens_are_planned_in_shards_that_kernels_can_index(cpu):
    offsets = np.arange(0, 5 * 10**9 + 1, 10**5)
    words = np.broadcast_to(np.int32(0), (offsets[-1],))
    needs = LdaSampler(Documents(words, offsets, 1000), 100, cpu, 0).needs()
    for budget, all_resident in (80e9, True), (8e9, False):
        plan = plan_memory(needs, offsets, int(budget), 2**20)
        assert all(plan.resident) == all_resident and plan.cuts[-1] == len(offsets) - 1
        assert np.diff(offsets[plan.cuts]).max() < 2**31
        assert plan.wanted == pytest.approx(6 * 5e9, rel=0.02)


@pytest.mark.parametrize("kind", [SparseSum, DenseSum])
def test_sums_outgrow_32_bits(backend, kind):
    with backend.active():
        total = kind(DeviceMemory(backend, Runtime()), 2, 3, 2**31 - 1)
        for _ in range(3):
            table = backend.xp.zeros((2, 16), np.int32)
            table[1, 2] = 2**31 - 1
            total.add([table] if kind is SparseSum else table)
        assert total.total().dense().tolist() == [[0, 0, 0], [0, 0, 3 * (2**31 - 1)]]


def test_a_word_that_would_overflow_a_count_is_refused(cpu, monkeypatch):
    monkeypatch.setattr("gpu_topics.sampling.sampler.MOST_COUNT", 20)
    with pytest.raises(gt.InputError, match="One word has .* --max-share"):
        sampler_of("lda", corpus_of(LENGTHS), cpu).start()


@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_what_cannot_fit_is_refused_before_any_sweep_or_mining(kind, monkeypatch):
    monkeypatch.setattr("gpu_topics.models.phrase_lda.model.model_graph", None)
    with pytest.raises(gt.DeviceError, match=r"needs at least .* 0.1 MB is available: .*lower k"):
        gt.fit(corpus_of(LENGTHS), 4000, kind, device="cpu", memory=1e-4, progress=pytest.fail)


def test_a_corpus_larger_than_memory_runs_from_mapped_files(tmp_path, monkeypatch):
    corpus_of(LENGTHS * 400).save(tmp_path / "big.corpus")
    corpus, made = gt.Corpus.load(tmp_path / "big.corpus"), []
    new_file = Scratch._new_file
    monkeypatch.setattr(Scratch, "_new_file", lambda *a: made.append(a[0].folder) or new_file(*a))
    options = {"sweeps": 4, "device": "cpu", "output": tmp_path / "m.topics", "overwrite": True}
    whole = gt.fit(corpus, 5, **options)
    assert not made
    paged = gt.fit(corpus, 5, memory=6e-4, **options)
    assert made and set(made) == {tmp_path}
    assert contents(paged.estimate, []) == contents(whole.estimate, [])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big.corpus", "m.topics"]


def test_a_disk_too_full_for_the_shards_is_named(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(gt.InputError, match=f"cannot be kept in {tmp_path}: No space"):
        gt.fit(corpus_of(LENGTHS * 400), 5, device="cpu", memory=6e-4, output=tmp_path / "m.topics")


def test_the_estimate_is_told_before_the_first_sweep(cpu):
    said, sampler = [], sampler_of("lda", corpus_of(LENGTHS * 3), cpu)
    runtime = Runtime(memory_limit=memory_that_streams(sampler, 2), tell=said.append)
    for sampler.runtime in runtime, replace(runtime, memory_limit=10**9):
        sampler.start()
    assert "shards stay in mapped files" in said[0]
    assert said[1].startswith("Memory: about ") and said[1].endswith("of the 1.0 GB available")


@pytest.mark.parametrize(
    ("membership", "limit"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_a_control_groups_limit_bounds_free_memory(tmp_path, monkeypatch, membership, limit):
    monkeypatch.setattr(host_memory, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(host_memory, "GROUPS", tmp_path)
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / limit).parent.mkdir(parents=True)
    (tmp_path / limit).write_text("max\n")
    assert host_memory.free_host_memory() > 10**6
    (tmp_path / limit).write_text("1000\n")
    assert host_memory.free_host_memory() == 0
