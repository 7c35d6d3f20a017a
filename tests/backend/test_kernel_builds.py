"""Every kernel compiles with NVRTC, has a launch plan, and has a twin with its arguments."""

import inspect
import re
from importlib import import_module

import pytest

from gpu_topics.backend.cuda.backend import COMPILER_OPTIONS
from gpu_topics.backend.cuda.plans import PLANS
from gpu_topics.backend.signatures import all_signatures, source_of

SIGNATURES = all_signatures()
SMALLEST_SHARED_MEMORY = 64 * 1024  # sm_75's


def builds():
    """Each distinct source that the plans give, for narrow and wide rows."""
    found = {}
    for width, listed, chains in (112, 0, 1), (208, 0, 32), (1024, 0, 1), (1024, 1, 1):
        for name, signature in SIGNATURES.items():
            arguments = {parameter.name: 16 for parameter in signature.parameters}
            constants = PLANS[name](
                arguments | {"width": width, "listed": listed, "chains": chains}
            ).constants
            label = "-".join([signature.module, *map(str, constants.values())])
            found[label] = source_of(signature.module, constants)
    return found


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90", "sm_120"])
@pytest.mark.parametrize("source", builds().values(), ids=builds())
def test_nvrtc_compiles_without_spills(source, architecture):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    options = [*COMPILER_OPTIONS, "-ftz=true", f"-arch={architecture}", "--ptxas-options=-v"]
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(program)
    assert status == 0, log.decode()
    assert "warning" not in log.decode()
    assert not re.search(r"[1-9]\d* bytes spill", log.decode())


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_twin_has_the_kernels_arguments(name):
    signature = SIGNATURES[name]
    twin = getattr(import_module(f"gpu_topics.backend.cpu.{signature.module}"), name)
    expected = ["first", "last", *(parameter.name for parameter in signature.parameters)]
    assert list(inspect.signature(twin).parameters) == expected


def test_the_largest_k_fits_every_gpu():
    assert PLANS["sample_lda"]({"width": 8192}).shared_bytes <= SMALLEST_SHARED_MEMORY
