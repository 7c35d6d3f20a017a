"""Nothing that is made from a private input is more open than it."""

import os
import stat
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import gpu_topics as gt
from gpu_topics.storage import atomic_output
from gpu_topics.storage.access import Access
from tests.commands import run
from tests.themes import write_stories

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
FIT = "fit s.csv -k 3 --sweeps 20 --device cpu -o m.topics"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield write_stories(Path("s.csv"))
    os.umask(before)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def modes(pattern):
    return [mode(path) for path in Path().glob(pattern)]


@pytest.mark.parametrize(("given", "made"), [(0o600, 0o600), (0o440, 0o640), (0o777, 0o644)])
def test_every_command_writes_files_as_private_as_its_input(table, given, made):
    table.chmod(given)
    for command in (
        "prepare s.csv -o p.corpus",
        "fit p.corpus -k 2 --sweeps 5 --device cpu -o p.topics",
        FIT,
        "label m.topics 0 First",
        "report m.topics -o r.html",
        "export m.topics --with-text -o documents.csv",
        "shares m.topics --by desk -o shares.xlsx",
        "apply m.topics s.csv -o applied.parquet",
        "phrases s.csv -o phrases.csv",
    ):
        run(command)
    written = {path.name: mode(path) for path in Path().iterdir() if path != table}
    assert len(written) == 9 and written == dict.fromkeys(written, made)


def test_a_checkpoint_and_what_python_writes_are_private_too(table):
    table.chmod(0o600)
    corpus, seen = gt.Corpus.read(table), set()
    gt.fit(
        corpus,
        3,
        sweeps=4,
        output="m.topics",
        checkpoint_every=0,
        progress=lambda *_: seen.update(modes("*.checkpoint")),
    )
    corpus.between(0, 9).save("part.corpus")
    gt.load("m.topics").save("copy.topics")
    assert seen == set(modes("*")) == {0o600}


def test_private_new_text_makes_the_table_of_an_open_model_private():
    run(FIT)
    write_stories(Path("new.csv")).chmod(0o600)
    run("apply m.topics new.csv -o applied.csv")
    gt.load("m.topics").export("exported.csv", new=Path("new.csv"))
    assert (mode("m.topics"), mode("applied.csv"), mode("exported.csv")) == (0o644, 0o600, 0o600)


@pytest.mark.parametrize("private", ["notes", "notes/old", "notes/old/b.txt", None])
def test_a_folder_is_as_private_as_anything_in_it(private):
    Path("notes/old").mkdir(parents=True)
    for name in "a.txt", "old/b.txt", ".hidden":
        Path("notes", name).write_text("whale harbour")
    Path("notes/old/up").symlink_to("..")
    for name in {"notes/.hidden", private} - {None}:
        os.chmod(name, 0o700)
    run("prepare notes -o n.corpus")
    assert mode("n.corpus") == (0o600 if private else 0o644)


def test_piped_text_is_private(table):
    command = [sys.executable, "-m", "gpu_topics", "prepare", "-", "-o", "p.corpus"]
    subprocess.run(command, input=table.read_bytes(), check=True, capture_output=True)
    assert mode("p.corpus") == 0o600


@pytest.mark.parametrize(("private", "rows"), [("*.corpus", 30), ("*.topics", 30), ("*.csv", 60)])
def test_a_refit_is_as_private_as_its_input_and_what_it_replaces(table, private, rows):
    run(FIT)
    next(Path().glob(private)).chmod(0o600)
    write_stories(table, rows)
    run(f"{FIT} --overwrite")
    assert modes("*.corpus") == [0o600]


def test_a_model_that_was_opened_for_sharing_stays_open_when_labelled(table):
    table.chmod(0o600)
    run(FIT)
    os.chmod("m.topics", 0o644)
    run("label m.topics 0 First")
    run("report m.topics -o r.html")
    assert (mode("m.topics"), mode("r.html")) == (0o644, 0o600)


@pytest.mark.parametrize("member", [True, False])
def test_a_group_that_may_not_read_the_input_may_not_read_the_output(monkeypatch, member):
    def chown(path, user, group):
        asked.append(group)
        if not member:
            raise PermissionError

    asked = []
    monkeypatch.setattr(os, "chown", chown)
    with atomic_output("out", access=Access(0o4, 0, os.getegid() + 1)):
        assert modes(".*.part") == [0o640 if member else 0o600]
    assert asked == [os.getegid() + 1]


def test_two_limits_together_let_in_nobody_whom_one_keeps_out():
    def bits(access, groups):
        return access.group if access.group_id in groups else access.others

    limits = [Access(g, g & o, n) for g, o, n in product([0, 4, 6], [0, 4, 6], [1, 2])]
    for one, other in product([Access(), *limits], repeat=2):
        for groups in (), (1,), (2,), (1, 2):
            assert not bits(one & other, groups) & ~(bits(one, groups) & bits(other, groups))
        assert one & Access() == Access() & one == one & one == one
