"""The package works when installed away from its checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.install.installing import OFFLINE, PROJECT, WITHOUT_DEPENDENCIES, check_demo, run

SHIPPED = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "gpu_topics", "kernels"]
KERNEL_FOLDER = "from gpu_topics.backend.signatures import KERNELS; print(KERNELS)"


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
    flags = [*WITHOUT_DEPENDENCIES, "--target", site]
    run(sys.executable, "-m", "pip", "install", *flags, package(source))
    shutil.rmtree(source)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    kernels = Path(run(sys.executable, "-c", KERNEL_FOLDER, **outside).strip())
    assert kernels == site / "gpu_topics" / "_kernels"
    assert sorted(os.listdir(kernels)) == sorted(os.listdir(PROJECT / "kernels"))

    check_demo(shutil.which("gpu-topics", path=site / "bin"), **outside)
