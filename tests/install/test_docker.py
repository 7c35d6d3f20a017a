"""Replays the Dockerfile with a temporary folder as the image's root; no engine is needed."""

import json
import os
import re
import shlex
import shutil
import stat
import sys
import tomllib
from fnmatch import fnmatch

import pytest
import yaml

from tests.install.installing import PROJECT, WITHOUT_DEPENDENCIES, check_demo, run

pytestmark = pytest.mark.skipif(shutil.which("sh") is None, reason="needs a POSIX shell")

DOCKERFILE = PROJECT / "docker" / "Dockerfile"
CACHES = ("NUMBA_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH")
ABSOLUTE_PATH = re.compile(r"""(?<![^\s="'])/(?=\w)""")


def lines_of(path):
    lines = map(str.strip, path.read_text().replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def in_context(path):
    """Whether .dockerignore lets a file through. The last pattern to match it or a folder wins."""
    relative, included = path.relative_to(PROJECT), True
    names = [part.as_posix() for part in (relative, *relative.parents[:-1])]
    for line in lines_of(PROJECT / ".dockerignore"):
        if any(fnmatch(name, line.removeprefix("!")) for name in names):
            included = line.startswith("!")
    return included


class Image:
    def __init__(self, root):
        self.root, self.site = root, root / "site"
        self.arguments, self.variables, self.settings = {}, {}, {}
        for line in lines_of(DOCKERFILE):
            instruction, rest = line.split(None, 1)
            self.apply(instruction, ABSOLUTE_PATH.sub(f"{root}/", rest))

    def apply(self, instruction, rest):
        match instruction:
            case "ARG" | "ENV":
                chosen = self.arguments if instruction == "ARG" else self.variables
                chosen.update(pair.split("=", 1) for pair in shlex.split(rest))
            case "COPY":
                *sources, target = shlex.split(rest)
                for source in sources:
                    self.copy(PROJECT / source, self.root / target)
            case "RUN":
                flags = shlex.join([*WITHOUT_DEPENDENCIES, "--target", str(self.site)])
                pip = f'pip() {{ {shlex.quote(sys.executable)} -m pip "$@" {flags}; }}; '
                run("sh", "-c", pip + rest, cwd=self.root, env=self.environment() | self.arguments)
            case "FROM" | "USER" | "WORKDIR" | "ENTRYPOINT" | "CMD":
                self.settings[instruction] = rest
            case _:
                pytest.fail(f"The replay does not know {instruction}.")

    def copy(self, source, folder):
        top = source if source.is_dir() else source.parent
        files = [p for p in (source, *source.rglob("*")) if p.is_file() and in_context(p)]
        assert files, f"{source} is not in the build context"
        for path in files:
            (folder / path.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / path.relative_to(top))

    def environment(self):
        path = f"{self.site / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return os.environ | {"PATH": path, "PYTHONPATH": str(self.site)} | self.variables


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


def test_the_entry_point_runs_the_demo_and_fills_the_cache(image):
    program, usual = (json.loads(image.settings[name]) for name in ("ENTRYPOINT", "CMD"))
    inside = {"cwd": image.settings["WORKDIR"], "env": image.environment()}
    inside["env"]["CUDA_VISIBLE_DEVICES"] = ""
    assert "Usage: gpu-topics" in run(*program, *usual, **inside)
    check_demo(*program, **inside)
    assert os.listdir(image.settings["WORKDIR"]) == ["gpu-topics-demo.html"]
    assert list((image.root / image.variables["NUMBA_CACHE_DIR"]).rglob("lda.*.nbc"))
    assert not list(image.site.rglob("*.nbc"))


def test_the_user_is_not_root_and_may_write_data_and_caches(image):
    assert int(image.settings["USER"].split(":")[0]) > 0
    folders = [os.path.dirname(image.variables[name]) for name in CACHES]
    for folder in (*folders, image.settings["WORKDIR"]):
        assert os.stat(folder).st_mode & stat.S_IWOTH


def test_the_image_and_the_compose_file_ask_for_the_gpu(image):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    [cupy] = project["optional-dependencies"][image.arguments["EXTRAS"]]
    assert "[ctk]" in cupy  # the base image has no CUDA Toolkit
    assert "compute" in image.variables["NVIDIA_DRIVER_CAPABILITIES"].split(",")

    compose = yaml.safe_load(DOCKERFILE.with_name("compose.yaml").read_text())
    [service] = compose["services"].values()
    context = (DOCKERFILE.parent / service["build"]["context"]).resolve()
    assert (context, context / service["build"]["dockerfile"]) == (PROJECT, DOCKERFILE)
    assert service["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    mounted = {f"{image.root}{volume.rpartition(':')[2]}" for volume in service["volumes"]}
    assert mounted == {image.settings["WORKDIR"], os.path.dirname(image.variables[CACHES[0]])}


def test_data_stays_out_of_the_build_context():
    for name in ("news.csv", ".git/config", "data/a.corpus", "gpu_topics/__pycache__/a.pyc"):
        assert not in_context(PROJECT / name)
