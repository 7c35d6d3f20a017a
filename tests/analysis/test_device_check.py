"""`info --check` passes on devices that work, and fails on those that do not."""

import json

import numpy as np
import pytest

from gpu_topics.analysis import device_check
from gpu_topics.backend import selector
from gpu_topics.backend.cpu.backend import CpuBackend
from gpu_topics.backend.cuda.plans import PLANS
from gpu_topics.models.registry import MODELS
from tests.commands import run


@pytest.fixture
def gpu_that(monkeypatch):
    """Gives the machine a GPU, which changes the arguments of a kernel before it runs it."""

    def install(change, faulty="sample_lda", fit="lda"):
        class Gpu(CpuBackend):
            name = "cuda:0"

            def launch(self, kernel, items, cost, **arguments):
                changes = change(arguments) if kernel == faulty else {}
                super().launch(kernel, items, cost, **arguments | changes)

        monkeypatch.setattr(selector, "_probe", lambda index: (None, None))
        monkeypatch.setattr(selector, "CudaBackend", lambda *_: Gpu(1))
        monkeypatch.setattr(device_check, "FITS", {fit: device_check.FITS[fit]})

    monkeypatch.setattr(device_check, "GPU_DOCUMENTS", device_check.CPU_DOCUMENTS)
    monkeypatch.setitem(device_check.SCHEDULE, "effort", "quick")
    return install


def test_without_a_gpu_it_says_why_and_checks_every_model_and_kernel(monkeypatch):
    launched, launch = set(), CpuBackend._run

    def noted(backend, kernel, *arguments):
        launched.add(kernel.name)
        launch(backend, kernel, *arguments)

    monkeypatch.setattr(CpuBackend, "_run", noted)
    monkeypatch.setattr(selector, "_probe", lambda index: (None, "the driver is too old"))
    result = run("info --check --threads 1")
    assert "only the CPU: the driver is too old" in result.stderr
    names = [line.split("  ")[0] for line in result.stdout.splitlines()[3:]]
    assert names == [*MODELS, "lda, short texts", "lda, many topics"]
    assert launched == set(PLANS)
    assert "the driver is too old" in run("info --check --device cuda", 1).stderr
    assert "Leave out" in run("info m.topics --check", 2).stderr


def test_a_gpu_passes_though_its_chain_takes_another_path(gpu_that):
    gpu_that(lambda arguments: {"key": int(arguments["key"]) ^ 1})
    [check] = json.loads(run("info --check --json --threads 1").stdout)["models"]
    assert min(check["gaps"].values()) > 0
    assert check["speed_ratio"] == check["seconds"]["cpu"] / check["seconds"]["cuda:0"]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (lambda arguments: {"alpha": arguments["alpha"] + np.float32(0.5)}, "devices differ"),
        (lambda arguments: {"words": arguments["words"] * 0}, "what was planted"),
        (lambda arguments: 1 / 0, "On cuda:0 it ended with ZeroDivisionError"),
    ],
)
def test_a_faulty_gpu_fails(gpu_that, fault, named):
    gpu_that(fault)
    assert named in run("info --check --threads 1", 1).stderr


def test_a_gpu_fails_if_it_is_wrong_only_at_a_large_k(gpu_that):
    gpu_that(
        lambda given: {"words": given["words"][::-1].copy()}, "spread_tokens", "lda, many topics"
    )
    assert "differ in perplexity" in run("info --check --threads 1", 1).stderr


def test_a_gpu_fails_if_it_misreads_documents_own_priors(gpu_that):
    gpu_that(lambda given: {"prior_weights": given["prior_weights"] * 100}, fit="lda, short texts")
    assert "devices differ" in run("info --check --threads 1", 1).stderr


@pytest.mark.gpu
def test_a_real_gpu_passes():
    if selector.select_backend().name == "cpu":
        pytest.skip("needs a GPU")
    assert "the devices agree" in run("info --check").stderr
