"""Back ends for the tests that run on all of them."""

import os
import shutil

import pytest

from gpu_topics.backend import select_backend
from gpu_topics.backend.cuda.backend import CudaBackend
from gpu_topics.errors import DeviceError

GPU = pytest.param("cuda", marks=pytest.mark.gpu)


def backend_named(name):
    if name == "emulated":
        if shutil.which("g++") is None:
            pytest.skip("running the CUDA kernels on the CPU needs g++")
        from tests.emulator import fake_cupy

        return CudaBackend(fake_cupy(), 0)
    try:
        backend = select_backend(name, threads=2)
    except DeviceError:
        pytest.skip("needs a GPU")
    if name == "cuda" and os.environ.get("GPU_TOPICS_TEST_NO_POOL"):
        backend.xp.cuda.set_allocator(None)
    return backend


@pytest.fixture(scope="session")
def cpu():
    return backend_named("cpu")


@pytest.fixture(scope="session", params=["cpu", "emulated", GPU])
def backend(request):
    return backend_named(request.param)


@pytest.fixture(scope="session", params=["emulated", GPU])
def kernels(request):
    """The back ends that run the .cu files."""
    return backend_named(request.param)
