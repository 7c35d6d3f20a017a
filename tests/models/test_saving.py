"""No work is lost when a model is replaced, moved or fitted twice at once."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import gpu_topics as gt
from tests.chains import SMALL_OPTIONS
from tests.commands import run
from tests.themes import THEMES, write_stories

FIT = "fit s.csv -k 3 --sweeps 60 --device cpu -o m.topics"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stories("s.csv")
    run(FIT)


def files(pattern="*"):
    return {path: path.read_bytes() for path in Path().glob(pattern)}


def rows_of(path):
    return len(gt.load(path).documents())


def label_by_theme():
    model = gt.load("m.topics")
    for topic, theme in enumerate(themes_of(model)):
        run(["label", "m.topics", str(topic), theme])


def themes_of(model):
    theme_of = {word: theme for theme, words in THEMES.items() for word in words}
    return [theme_of.get(words[0], "") for words in model.topics().words]


def texts_about(*topics):
    random = np.random.default_rng(1)
    sizes = [words for number, words in enumerate(topics) for _ in range(10 + 10 * number)]
    return [" ".join(random.choice(words, 20)) for words in sizes]


def test_a_refit_leaves_no_deleted_row_behind():
    write_stories("s.csv", 30)
    assert "Removed the earlier model's corpus" in run(f"{FIT} --overwrite").stderr
    assert [len(gt.Corpus.load(path)) for path in files("*.corpus")] == [30]


def test_a_refit_on_the_models_own_corpus_keeps_it_its_own():
    [own] = files("*.corpus")
    run(f"{FIT} --overwrite".replace("s.csv", str(own)))
    assert rows_of("m.topics") == 60
    write_stories("s.csv", 30)
    run(f"{FIT} --overwrite")
    assert not own.exists()


def test_a_refit_takes_no_corpus_from_the_user_or_from_a_model_elsewhere():
    [own] = files("*.corpus")
    Path("other").mkdir()
    run(f"fit {own} -k 2 --sweeps 5 --device cpu -o other/far.topics")
    shutil.copy(own, received := own.name.replace("m.", "received.", 1))
    run(f"{FIT} --overwrite".replace("s.csv", received))
    write_stories("s.csv", 30)
    assert "is your own file and stays" in run(f"{FIT} --overwrite").stderr
    assert not own.exists() and len(gt.Corpus.load(received)) == rows_of("other/far.topics") == 60


@pytest.mark.parametrize("failing_write", [1, 2])
def test_a_full_disk_leaves_the_earlier_model_with_its_corpus(monkeypatch, failing_write):
    def fsync(file):
        writes.append(file)
        if len(writes) >= failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_stories("s.csv", 30)
    writes, before = [], files()
    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left" in run(f"{FIT} --overwrite", 1).stderr
    assert files() == before and rows_of("m.topics") == 60


def test_labels_follow_their_topics_and_the_lost_ones_are_named():
    label_by_theme()
    garden = ["spade", "hedge", "tulip", "compost", "lawn", "rake", "seedling", "fern"]
    Path("t.txt").write_text("\n".join(texts_about(THEMES["sea"], garden, THEMES["music"])))
    said = run(f"{FIT} --overwrite".replace("s.csv", "t.txt")).stderr
    model = gt.load("m.topics")
    assert model.labels == themes_of(model) == ["music", "", "sea"]
    assert "Carried 2 labels" in said and "Lost 1 label" in said
    assert said.split('"kitchen" (')[1].split()[0] in THEMES["kitchen"]


def test_saving_a_new_fit_carries_labels_but_keeps_its_own_and_a_removed_one_stays_removed():
    label_by_theme()
    model = gt.fit(texts_about(*THEMES.values()), 3, sweeps=60, device="cpu")
    model.label(0, "Mine")
    with pytest.warns(match='Lost 1 label .*: "music"'):
        model.save("m.topics", overwrite=True)
    assert model.labels == gt.load("m.topics").labels == ["Mine", "kitchen", "sea"]
    for saved in model, gt.load("m.topics"):
        saved.label(1, "")
        saved.save("m.topics", overwrite=True)
        assert gt.load("m.topics").labels == ["Mine", "", "sea"]


@pytest.mark.parametrize("name", ["documents.corpus", "no-ending"])
def test_a_renamed_corpus_is_found_and_never_removed(name):
    [own] = files("*.corpus")
    own.rename(name)
    gt.Corpus.from_texts(["other words"]).save(own)
    Path("cut.corpus").write_bytes(own.read_bytes()[:-50])
    os.rename("m.topics", "n.topics")
    assert rows_of("n.topics") == 60 and gt.load("n.topics").corpus_path.name == name
    run(f"{FIT} --overwrite --min-count 20".replace("m.topics", "n.topics"))
    assert len(gt.Corpus.load(name)) == 60


def test_a_model_and_a_given_corpus_are_moved_into_one_folder():
    for folder in "data", "sent":
        Path(folder).mkdir()
    run("prepare s.csv -o data/s.corpus")
    run("fit data/s.corpus -k 2 --sweeps 5 --device cpu -o n.topics")
    for path in "data/s.corpus", "n.topics":
        shutil.move(path, "sent")
    assert "missing" not in run("info sent/n.topics").stderr and rows_of("sent/n.topics") == 60


def test_a_second_fit_to_one_output_is_refused_before_it_reads():
    def second_fit(sweep, _):
        Path("link.topics").unlink(missing_ok=True)
        Path("link.topics").symlink_to("n.topics")
        for output in "n.topics", "n.topics --overwrite", "link.topics --resume":
            assert "Another fit is writing" in run(f"fit absent.csv -k 3 -o {output}", 1).stderr
        run(f"{FIT} --overwrite")

    gt.fit(Path("s.csv"), 3, sweeps=2, output="n.topics", checkpoint_every=0, progress=second_fit)
    assert rows_of("n.topics") == 60 and not files(".*")


def test_a_fit_holds_its_output_while_it_reads_and_a_kill_frees_it():
    command = [sys.executable, "-m", "gpu_topics", "fit", "-", "-k", "3", "-o", "n.topics"]
    again = FIT.replace("m.topics", "n.topics")
    with subprocess.Popen(command, stdin=subprocess.PIPE) as first:
        first.stdin.write(b"whale harbour\n" * 100_000)  # more than a pipe holds unread
        first.stdin.flush()
        try:
            assert "Another fit is writing" in run(again, 1).stderr
        finally:
            first.kill()
    run(again)
    assert not files(".*")


@pytest.fixture
def as_on_windows(monkeypatch):
    """There, a file that is mapped can be neither replaced nor removed."""
    if not hasattr(psutil.Process, "memory_maps"):
        pytest.skip("this system does not list a process's mapped files")

    def guarded(function):
        def call(*paths, **options):
            mapped = {part.path for part in psutil.Process().memory_maps()}
            assert os.path.realpath(paths[-1]) not in mapped
            return function(*paths, **options)

        return call

    for name in "replace", "unlink":
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


def test_no_command_replaces_a_file_that_it_has_mapped(as_on_windows):
    run("label m.topics 0 First")
    gt.load("m.topics").save("m.topics", overwrite=True)
    run("prepare s.csv -o p.corpus")
    run("prepare p.corpus -o p.corpus --overwrite")
    write_stories("s.csv", 30)
    run(f"{FIT} --overwrite")
    assert (len(gt.Corpus.load("p.corpus")), rows_of("m.topics")) == (60, 30)


@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_a_resumed_fit_lets_go_of_its_checkpoint(kind, request):
    def stop(sweep, _):
        if sweep == 7:
            raise TimeoutError

    options = {"sweeps": 8, "burn_in": 2, "lag": 1, "checkpoint_every": 0, **SMALL_OPTIONS[kind]}
    with pytest.raises(TimeoutError):
        gt.fit(Path("s.csv"), 3, kind, output="n.topics", progress=stop, **options)
    request.getfixturevalue("as_on_windows")
    gt.fit(Path("s.csv"), 3, kind, output="n.topics", resume=True, **options)
    assert not files("*.checkpoint")
