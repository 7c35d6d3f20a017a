"""The package works when installed away from its checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
SHIPPED = ["pyproject.toml", "README.md", ".gitignore", "gpu_topics", "kernels"]
KERNEL_FOLDER = "from gpu_topics.backend.signatures import KERNELS; print(KERNELS)"
# Where the build back end is installed, not even that is downloaded.
OFFLINE = find_spec("hatchling") is not None


def run(*command, **settings):
    result = subprocess.run(command, capture_output=True, text=True, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(source):
    # With no target named, `build` makes the wheel from a source archive, which tests both.
    run(sys.executable, "-m", "build", *["--no-isolation"] * OFFLINE, source)
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_runs_the_demo_and_finds_its_kernels(tmp_path, package):
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    for name in SHIPPED:
        copy = shutil.copytree if (PROJECT / name).is_dir() else shutil.copy
        copy(PROJECT / name, source / name)
    flags = ["--no-deps", "--no-cache-dir", *["--no-build-isolation"] * OFFLINE]
    run(sys.executable, "-m", "pip", "install", *flags, "--target", site, package(source))
    shutil.rmtree(source)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    kernels = Path(run(sys.executable, "-c", KERNEL_FOLDER, **outside).strip())
    assert kernels == site / "gpu_topics" / "_kernels"
    assert sorted(os.listdir(kernels)) == sorted(os.listdir(PROJECT / "kernels"))

    program = shutil.which("gpu-topics", path=site / "bin")
    topics = json.loads(run(program, "demo", "--sweeps", "40", "-n", "10", "--json", **outside))
    assert len(topics) == 20
    assert {"file", "string"} <= {word for topic in topics for word in topic["words"]}
