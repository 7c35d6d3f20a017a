import sys
import types

import pytest

from gpu_topics.backend import describe_devices, select_backend, selector
from gpu_topics.errors import DeviceError, InputError
from tests.emulator import fake_cupy


@pytest.fixture
def install_cupy(monkeypatch):
    selector._probe.cache_clear()
    yield lambda module: monkeypatch.setitem(sys.modules, "cupy", module)
    selector._probe.cache_clear()


def test_without_cupy_auto_says_why_and_cuda_is_an_error(install_cupy):
    install_cupy(None)
    assert (select_backend().name, "CuPy is not" in select_backend().reason) == ("cpu", True)
    with pytest.raises(DeviceError, match="cuda12 or cuda13"):
        select_backend("cuda")


def test_a_driver_error_is_kept_as_the_reason(install_cupy):
    def fail():
        raise RuntimeError("driver is too old\nand more")

    runtime = types.SimpleNamespace(getDeviceCount=fail)
    install_cupy(types.SimpleNamespace(cuda=types.SimpleNamespace(runtime=runtime)))
    assert select_backend().reason == "no CUDA GPU was found (driver is too old)"
    assert [device["available"] for device in describe_devices()] == [True, False]


@pytest.mark.parametrize("ending", [" from ImportError('libcuda.so.1 is absent')", ""])
def test_a_failed_import_is_reported_by_its_cause(install_cupy, monkeypatch, tmp_path, ending):
    said = "Failed to import CuPy." if ending else "libcuda.so.1 is absent"
    (tmp_path / "cupy.py").write_text(f"raise ImportError('\\n=====\\n{said}\\n====='){ending}")
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    assert select_backend().reason.endswith("does not load (libcuda.so.1 is absent)")


def test_a_working_gpu_is_chosen_and_an_absent_one_is_named(install_cupy):
    install_cupy(fake_cupy())
    assert (select_backend().name, select_backend("cpu").name) == ("cuda:0", "cpu")
    with pytest.raises(DeviceError, match="no GPU number 3"):
        select_backend("cuda:3")


def test_the_processes_of_a_job_take_the_gpus_in_turn(install_cupy, monkeypatch):
    cupy = fake_cupy()
    properties = cupy.cuda.runtime.getDeviceProperties(0)
    cupy.cuda.runtime.getDeviceCount = lambda: 2
    cupy.cuda.runtime.getDeviceProperties = lambda _: properties
    monkeypatch.setattr(cupy.cuda.Device, "use", lambda self: self)
    install_cupy(cupy)
    assert [select_backend("cuda", None, turn).index for turn in range(4)] == [0, 1, 0, 1]
    assert select_backend("cuda:0", None, 1).index == 0


@pytest.mark.parametrize("settings", [{"device": "tpu"}, {"threads": 0}, {"threads": 1.5}])
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        select_backend(**settings)
