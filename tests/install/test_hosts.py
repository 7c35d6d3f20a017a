"""The library on awkward hosts. Compiling is slow, so one process meets all the hardships."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from gpu_topics.backend.cpu import compiler
from gpu_topics.backend.signatures import all_signatures
from tests.install.hosts_user import MODELS, TABLES
from tests.install.installing import PROJECT, run
from tests.themes import THEMES, stories

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and Unix permissions")

STRANGER = 54321  # a user with no account, as in `docker run --user`
AS_STRANGER = ["setpriv", f"--reuid={STRANGER}", f"--regid={STRANGER}", "--clear-groups"]
MAY_READ_ALL = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
# CuPy makes its folder at import, and writes each kernel there unless told not to.
STAND_IN_FOR_CUPY = """
import os, tempfile
folder = os.environ.get("CUPY_CACHE_DIR", os.path.expanduser("~/.cupy/kernel_cache"))
if not os.path.isdir(folder):
    os.makedirs(folder)
if os.environ.get("CUPY_CACHE_IN_MEMORY") != "1":
    tempfile.TemporaryFile(dir=folder).close()
raise RuntimeError("the cache is " + os.environ.get("CUPY_CACHE_IN_MEMORY", "on disk"))
"""


def unprivileged_python():
    """Root ignores permissions. Its Python may be private, so its stand-in may need to read all."""
    if os.getuid() != 0:
        return [sys.executable]
    for prefix in (AS_STRANGER, AS_STRANGER + MAY_READ_ALL) if shutil.which("setpriv") else ():
        trial = [*prefix, sys.executable, "-c", "import sys, numba; print(sys.base_prefix, end='')"]
        if subprocess.run(trial, capture_output=True, text=True).stdout == sys.base_prefix:
            return [*prefix, sys.executable]
    pytest.skip("cannot run this Python as a user other than root")


@pytest.fixture(scope="module")
def python():
    """Runs Python on a read-only copy of the package, with a home that cannot be made."""
    command = unprivileged_python()
    with tempfile.TemporaryDirectory() as name:
        site, work = Path(name, "site"), Path(name, "work")
        for part in ("gpu_topics", "kernels"):
            shutil.copytree(PROJECT / part, site / part, ignore=lambda *_: ["__pycache__"])
        shutil.copy(PROJECT / "tests" / "install" / "hosts_user.py", site)
        (site / "cupy.py").write_text(STAND_IN_FOR_CUPY)
        work.mkdir()
        frame = pd.DataFrame(stories(1500))  # enough for a sweep to be shared among threads
        frame.to_csv(work / TABLES[0], index=False)
        frame.to_json(work / TABLES[1], orient="records", lines=True)
        frame.to_parquet(work / TABLES[2])
        for path in (Path(name), *Path(name).rglob("*")):
            path.chmod(0o777 if path == work else 0o555)
        base = {"PATH": os.environ["PATH"], "PYTHONPATH": str(site), "HOME": str(site / "home")}
        yield lambda *arguments, **more: run(
            *command, *arguments, cwd=work, env=base | more, timeout=400
        )


@pytest.fixture(scope="module")
def found(python):
    return json.loads(python("-m", "hosts_user", NUMBA_CPU_NAME="generic"))


def test_a_read_only_install_finds_the_themes_with_no_home_and_the_plainest_cpu(found):
    assert (found["user"] != 0, found["writable"]) == (True, False)
    assert not Path(found["package"]).is_relative_to(PROJECT)
    for topics in found["words"]:
        assert set(map(frozenset, topics)) >= set(map(frozenset, THEMES.values()))


def test_threads_that_compile_and_fit_at_once_get_the_results_of_one_alone(found):
    assert found["threads"]["fits"] == found["alone"]["fits"] * 2


def test_threads_share_a_model(found):
    assert len(set(found["alone"]["transforms"])) == len(MODELS)
    assert found["threads"]["transforms"] == found["alone"]["transforms"] * 3


def test_a_forked_child_gets_its_parents_results(found):
    assert found["child"] == found["alone"]


def test_every_twin_becomes_aarch64_code(found):
    if found["aarch64"] is None:
        pytest.skip("this llvmlite cannot generate code for aarch64")
    assert found["aarch64"].keys() == all_signatures().keys()
    assert min(found["aarch64"].values()) > 0


def test_cupy_keeps_kernels_in_memory_only_where_it_cannot_write(python):
    why = "-c", "from gpu_topics.backend import select_backend; print(select_backend().reason)"
    assert "the cache is 1" in python(*why)
    assert "the cache is 1" in python(*why, CUPY_CACHE_DIR="../site")
    assert "the cache is on disk" in python(*why, HOME="home")


def test_compiled_twins_of_other_sources_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler.numba.config, "CACHE_DIR", str(tmp_path))

    def files_after_compiling(digest, kernel):
        monkeypatch.setattr(compiler, "_sources_digest", lambda: digest * 12)
        compiler._compile.__wrapped__(kernel, 0)
        return sorted(path.name.partition("-")[0] for path in tmp_path.rglob("*.nb[ic]"))

    assert files_after_compiling("a", "hash_pieces") == ["counts.hash_pieces_0_0_" + "a" * 12] * 2
    assert files_after_compiling("b", "hash_pieces") == ["counts.hash_pieces_0_0_" + "b" * 12] * 2
    assert len(files_after_compiling("b", "count_by_word")) == 4


def test_the_cache_key_follows_every_source_that_a_twin_can_inline(tmp_path, monkeypatch):
    folder = shutil.copytree(compiler._BACKEND, tmp_path / "backend")
    monkeypatch.setattr(compiler, "_BACKEND", folder)
    digests = {compiler._sources_digest.__wrapped__()}
    for name in "keys.py", "cpu/lda.py", "cpu/vectors/simd.py":
        (folder / name).write_text("changed")
        digests.add(compiler._sources_digest.__wrapped__())
    assert len(digests) == 4
