import errno
import os
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.errors import Stopped
from gpu_topics.models.sampled import SampledModel
from gpu_topics.sampling import checkpoints
from gpu_topics.sampling.checkpoints import Checkpoints
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.storage import read_container, write_container
from gpu_topics.storage.scratch import Spool
from tests.chains import (
    LENGTHS,
    SMALL_OPTIONS,
    contents,
    corpus_of,
    file_contents,
    memory_that_streams,
    sampler_of,
)
from tests.commands import run
from tests.themes import write_stories

CORPUS = corpus_of([*LENGTHS, 2500])


class Crash(Exception):
    pass


def crash_after(last):
    """The crash comes in the next sweep, since a sweep's checkpoint follows its progress."""

    def progress(sweep, _):
        if sweep > last:
            raise Crash

    return progress


def fit(path, kind="lda", corpus=CORPUS, k=5, **options):
    usual = {"sweeps": 30, "burn_in": 22, "lag": 3, "device": "cpu", **SMALL_OPTIONS[kind]}
    return gt.fit(corpus, k, kind, output=path, **usual | options)


def crashed(folder, kind="lda", last=25):
    with pytest.raises(Crash):
        fit(folder / "m.topics", kind, checkpoint_every=0, progress=crash_after(last))
    return folder / "m.topics", folder / "m.topics.checkpoint"


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".corpus")


@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_a_fit_broken_at_every_sweep_ends_as_an_unbroken_one(tmp_path, kind, monkeypatch):
    monkeypatch.setattr("gpu_topics.models.lda.sampler.MOMENTUM_SWEEPS", 5)
    fit(tmp_path / "whole.topics", kind)
    for last in range(30):
        with pytest.raises(Crash):
            stop = crash_after(last)
            fit(tmp_path / "m.topics", kind, checkpoint_every=0, resume=True, progress=stop)
    sweeps = []
    fit(tmp_path / "m.topics", kind, resume=True, threads=1, progress=lambda n, _: sweeps.append(n))
    assert sweeps == [30]
    assert file_contents(tmp_path / "m.topics") == file_contents(tmp_path / "whole.topics")
    assert names(tmp_path) == ["m.topics", "whole.topics"]


@pytest.mark.parametrize("kind", ["lda", "window"])
def test_a_checkpoint_is_the_same_streamed_and_resumes_either_way(backend, tmp_path, kind):
    corpus, schedule = corpus_of(LENGTHS), Schedule.resolve(3, 1, 1)

    def chain(streamed, name, progress=None):
        sampler = sampler_of(kind, corpus, backend)
        sampler.runtime = Runtime(
            memory_limit=memory_that_streams(sampler, 2) if streamed else None
        )
        keeper = Checkpoints(tmp_path / name, {"sweeps": 3}, backend.name, 0)
        if keeper.path.exists():
            keeper.load()
        return contents(*run_chain(sampler, schedule, progress, keeper))

    for streamed, name in enumerate("ab"):
        with pytest.raises(Crash):
            chain(streamed, name, crash_after(2))
    assert file_contents(tmp_path / "a", "checkpoint") == file_contents(
        tmp_path / "b", "checkpoint"
    )
    assert chain(True, "a") == chain(False, "b") == chain(False, "c")
    assert chain(False, "c", pytest.fail) == chain(True, "a", pytest.fail)  # from the last sweep


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 6}, "k was 5, and is now 6"),
        ({"seed": 1, "beta": 0.1}, "seed was 0, and is now 1; beta was not given, and is now 0.1"),
        ({"seed_words": {"A": ["wordaa"]}}, "seed-words was not given"),
        ({"sweeps": 40}, "sweeps was 30, and is now 40"),
        ({"kind": "bigram"}, "fit: model was lda, and is now bigram\\."),
        ({"corpus": corpus_of([*LENGTHS, 2500], seed=1)}, "not the same documents"),
    ],
)
def test_resuming_another_fit_is_refused(tmp_path, change, message):
    path, checkpoint = crashed(tmp_path, last=2)
    before = checkpoint.read_bytes()
    with pytest.raises(gt.InputError, match=message):
        fit(path, resume=True, **change)
    assert checkpoint.read_bytes() == before


def test_a_checkpoint_is_given_up_only_when_asked(tmp_path):
    path, checkpoint = crashed(tmp_path, last=2)
    with pytest.raises(gt.InputError, match="unfinished fit.*--resume.*--overwrite"):
        fit(path)
    assert fit(path, k=3, overwrite=True).k == 3 and not checkpoint.exists()
    checkpoint.write_text("my notes")
    with pytest.raises(gt.InputError, match="not a checkpoint file"):
        fit(path, overwrite=True)


def test_a_finished_model_never_costs_a_later_fit_its_checkpoint(tmp_path):
    path, later = tmp_path / "m.topics", {"sweeps": 40, "checkpoint_every": 0}
    fit(path)
    with pytest.raises(Crash):
        fit(path, overwrite=True, progress=crash_after(5), **later)
    with pytest.raises(gt.InputError, match="sweeps was 40, and is now 30"):
        fit(path, resume=True)
    with pytest.raises(gt.InputError, match="both --resume and --overwrite"):
        fit(path, resume=True, **later)
    sweeps = []
    fit(path, resume=True, overwrite=True, progress=lambda n, _: sweeps.append(n), **later)
    assert sweeps[0] == 6


def test_resuming_adds_the_phrases_that_an_interrupted_save_left_out(tmp_path, monkeypatch):
    fit(tmp_path / "whole.topics")
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(SampledModel, "_late_terms", lambda _: crash_after(0)(1, None))
        fit(tmp_path / "m.topics")
    fit(tmp_path / "m.topics", resume=True, progress=pytest.fail)
    assert file_contents(tmp_path / "m.topics") == file_contents(tmp_path / "whole.topics")


def test_state_gathered_on_a_disk_that_fills_is_kept_whole(tmp_path):
    resource = pytest.importorskip("resource")
    spools = Spool(np.int64, tmp_path, precious=True), Spool(np.int64, tmp_path)
    limits, values = resource.getrlimit(resource.RLIMIT_FSIZE), np.arange(10**6)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_003, limits[1]))
    try:
        for part in np.split(values, 2000):
            spools[0].append(part)
        with pytest.raises(OSError):
            spools[1].append(values)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert np.array_equal(spools[0].finish(), values)


def test_a_seeded_fit_resumes(tmp_path):
    seeded = {"seed_words": {"A": ["wordab", "wordfa"]}, "resume": True}
    fit(tmp_path / "whole.topics", **seeded)
    with pytest.raises(Crash):
        fit(tmp_path / "m.topics", checkpoint_every=0, progress=crash_after(5), **seeded)
    for progress in None, pytest.fail:
        fit(tmp_path / "m.topics", progress=progress, **seeded)
    assert file_contents(tmp_path / "m.topics") == file_contents(tmp_path / "whole.topics")


def test_resuming_a_finished_fit_completes_its_files_and_spares_other_models(tmp_path):
    path = tmp_path / "m.topics"
    fit(path).corpus_path.unlink()
    before = path.read_bytes()
    assert len(fit(path, resume=True, progress=pytest.fail).corpus) == len(CORPUS)
    with pytest.raises(gt.InputError, match="already exists"):
        fit(path, resume=True, seed=1, progress=pytest.fail)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "options", [{"resume": True}, {"checkpoint_every": 5}, {"checkpoint_every": -1}, {"memory": 0}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(gt.InputError, match="output path|0 or more|above 0"):
        fit(None, **options)


def test_checkpoints_are_on_by_default_and_back_off_when_slow(tmp_path, monkeypatch):
    monkeypatch.setattr("gpu_topics.defaults.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "PATIENCE", 1e9)
    with pytest.raises(Crash):
        fit(tmp_path / "m.topics", progress=crash_after(9))
    assert read_container(tmp_path / "m.topics.checkpoint", "checkpoint").header["sweep"] == 1


@pytest.mark.parametrize(("asked", "waits"), [(None, [0, 1, 40, 600]), (30, [0, 1, 30, 30])])
def test_under_open_mpi_a_recent_checkpoint_is_always_there(tmp_path, monkeypatch, asked, waits):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    keeper, now = Checkpoints(tmp_path / "c", {}, "cpu", asked), [0]
    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=lambda: now[0]))
    for spent, wait in zip([0, 0.01, 2, 30], waits, strict=True):
        keeper.restart_clock(spent)
        now[0] += wait - 0.5
        assert not keeper.is_due()
        now[0] += 0.5
        assert keeper.is_due()


def test_a_full_disk_leaves_the_model_and_the_checkpoint_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fit(tmp_path / "m.topics", seed=9)
    with pytest.raises(Crash):
        fit(tmp_path / "m.topics", overwrite=True, checkpoint_every=0, progress=crash_after(28))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.warns(match="goes on after sweep"), pytest.raises(gt.InputError, match="space"):
            fit(tmp_path / "m.topics", overwrite=True, resume=True, checkpoint_every=0)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert fit(tmp_path / "m.topics", overwrite=True, resume=True).seed == 0


def test_a_checkpoint_with_impossible_contents_is_refused(tmp_path):
    path, checkpoint = crashed(tmp_path, "window")
    file = read_container(checkpoint, "checkpoint")
    header, arrays = file.header, {name: np.array(file[name]) for name in file}
    changes = [({"sweep": sweep}, {}) for sweep in (0, 31, "1")]
    changes += [({}, {name: values[:-1]}) for name, values in arrays.items() if name != "trace"]
    for name in "topics", "lags", "tables", "word_columns", "document_columns", "pair_topics":
        changes.append(({}, {name: np.full_like(arrays[name], 200)}))
    changes += [({}, {name: -arrays[name]}) for name in arrays if name.startswith("prior")]
    for new_header, new_arrays in changes:
        write_container(checkpoint, "checkpoint", 1, header | new_header, arrays | new_arrays, True)
        with pytest.raises(gt.InputError, match="checkpoint is damaged"):
            fit(path, "window", resume=True, progress=pytest.fail)


def test_the_earlier_counts_of_a_checkpoint_are_optional_but_checked(tmp_path):
    path, checkpoint = crashed(tmp_path, last=5)
    file = read_container(checkpoint, "checkpoint")
    header, arrays = file.header, {name: np.array(file[name]) for name in file}
    assert arrays["earlier_counts"].sum() == len(arrays["topics"])
    for name, excess in ("earlier_columns", np.uint16(200)), ("earlier_counts", np.uint32(2**31)):
        damaged = arrays | {name: arrays[name] + excess}
        write_container(checkpoint, "checkpoint", 1, header, damaged, True)
        with pytest.raises(gt.InputError, match="checkpoint is damaged"):
            fit(path, resume=True, progress=pytest.fail)
    rest, sweeps = {name: arrays[name] for name in arrays if "earlier" not in name}, []
    write_container(checkpoint, "checkpoint", 1, header, rest, True)
    fit(path, resume=True, progress=lambda sweep, _: sweeps.append(sweep))
    assert sweeps == list(range(6, 31))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_fit_after_its_sweep_with_a_checkpoint(tmp_path, number):
    def progress(sweep, _):
        if sweep == 7:
            signal.raise_signal(number)

    handlers = signal.signal(signal.SIGINT, signal.default_int_handler), signal.getsignal(number)
    with pytest.raises(Stopped, match="after sweep 7.*--resume"):
        fit(tmp_path / "m.topics", progress=progress)
    assert signal.getsignal(number) == handlers[1]
    signal.signal(signal.SIGINT, handlers[0])
    assert names(tmp_path) == ["m.topics.checkpoint"]


def test_a_fit_in_another_thread_leaves_signals_alone(tmp_path):
    thread = threading.Thread(target=fit, args=[tmp_path / "m.topics"])
    thread.start()
    thread.join()
    assert names(tmp_path) == ["m.topics"]


def test_the_command_survives_sigterm_and_sigkill(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = f"fit {write_stories('s.csv')} -k 3 --sweeps 1500 --device cpu -o".split()
    run([*command, "whole.topics"])
    checkpoint, seen = tmp_path / "m.topics.checkpoint", 0
    for number, status in (signal.SIGTERM, 143), (signal.SIGKILL, -9):
        options = ["m.topics", "--resume", "--checkpoint-every", "0"]
        process = subprocess.Popen(
            [sys.executable, "-m", "gpu_topics", *command, *options], stderr=subprocess.PIPE
        )
        while process.poll() is None and not (
            checkpoint.exists() and read_container(checkpoint, "checkpoint").header["sweep"] > seen
        ):
            time.sleep(0.005)
        process.send_signal(number)
        said = process.communicate()[1].decode()
        assert process.returncode == status and "Traceback" not in said
        assert ("add --resume" in said) == (number == signal.SIGTERM)
        seen = read_container(checkpoint, "checkpoint").header["sweep"]
    assert f"Resuming after sweep {seen} " in run([*command, "m.topics", "--resume"]).stderr
    assert file_contents("m.topics") == file_contents("whole.topics")
    assert names(tmp_path) == ["m.topics", "s.csv", "whole.topics"]


def test_the_samples_kept_by_a_sweep_are_counted():
    for schedule in (
        Schedule.resolve(30, 22, 3),
        Schedule.resolve(9, 0, 1),
        Schedule.resolve(5, 2, 9),
    ):
        kept = np.cumsum([schedule.keeps(sweep) for sweep in range(schedule.sweeps + 1)])
        assert [schedule.kept_by(sweep) for sweep in range(schedule.sweeps + 1)] == kept.tolist()


@pytest.mark.parametrize("draws", [1, 16])
def test_a_large_k_resumes_from_samples_of_any_number_of_draws(tmp_path, monkeypatch, draws):
    path = tmp_path / "m.topics"
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr("gpu_topics.models.lda.sampler.DRAWS", draws)
        fit(path, k=600, checkpoint_every=0, progress=crash_after(25), threads=1)
    resumed, whole = fit(path, k=600, resume=True).estimate, fit(None, k=600, threads=2).estimate
    found, expected = resumed.word_counts.dense(), whole.word_counts.dense()
    assert resumed.samples == whole.samples and (found.sum(1) == expected.sum(1)).all()
    assert (found == expected).all() == (draws == 16)
