"""Installs from the files that the Dockerfile copies; no container engine is needed."""

import os
import re
import shutil
import sys
import tomllib

import pytest
import yaml

from tests.install.installing import PROJECT, WITHOUT_DEPENDENCIES, check_demo, run

DOCKERFILE = PROJECT / "docker" / "Dockerfile"
RECIPE = DOCKERFILE.read_text()
VARIABLES = dict(re.findall(r"(\w+)=(\S+)", RECIPE))
COPIED = " ".join(re.findall(r"(?m)^COPY (.+) /src/", RECIPE)).split()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX commands")
def test_the_copied_files_install_run_the_demo_and_fill_the_cache(tmp_path):
    source, site, cache, data = (tmp_path / name for name in ("src", "site", "cache", "data"))
    run("mkdir", source, data)
    run("cp", "-R", *COPIED, source, cwd=PROJECT)
    run(sys.executable, "-m", "pip", "install", *WITHOUT_DEPENDENCIES, "--target", site, source)
    shutil.rmtree(source)
    inside = {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(cache), "CUDA_VISIBLE_DEVICES": ""}
    [program] = re.findall(r'(?m)^ENTRYPOINT \["(.+)"\]', RECIPE)
    check_demo(site / "bin" / program, cwd=data, env=os.environ | inside)
    assert os.listdir(data) == ["gpu-topics-demo.html"]
    assert list(cache.rglob("lda.*.nbc")) and not list(site.rglob("*.nbc"))


def test_only_the_copied_files_enter_the_build_context():
    patterns = re.findall(r"(?m)^[^#\n].*", (PROJECT / ".dockerignore").read_text())
    assert patterns == ["*", *(f"!{name}" for name in COPIED), "**/__pycache__"]


def test_the_user_is_not_root_and_may_write_data_and_caches():
    assert re.search(r"(?m)^RUN mkdir -m 1777 /cache /data$", RECIPE)
    assert re.search(r"(?m)^USER [1-9].*\nWORKDIR /data$", RECIPE)
    for name in ("NUMBA_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"):
        assert VARIABLES[name].startswith("/cache/")


def test_the_image_and_the_compose_file_ask_for_the_gpu():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    [cupy] = project["optional-dependencies"][VARIABLES["EXTRAS"]]
    assert "[ctk]" in cupy  # the base image has no CUDA Toolkit
    assert "compute" in VARIABLES["NVIDIA_DRIVER_CAPABILITIES"].split(",")

    compose = yaml.safe_load(DOCKERFILE.with_name("compose.yaml").read_text())
    [service] = compose["services"].values()
    context = (DOCKERFILE.parent / service["build"]["context"]).resolve()
    assert (context, context / service["build"]["dockerfile"]) == (PROJECT, DOCKERFILE)
    assert service["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert {volume.rpartition(":")[2] for volume in service["volumes"]} == {"/data", "/cache"}
