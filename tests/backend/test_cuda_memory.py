"""What CuPy's documents and source say of its memory pools, played by the emulator."""

import numpy as np
import pytest

from gpu_topics.backend.base import BYTES_PER_CHUNK_CELL
from gpu_topics.backend.cuda.backend import MOST_STAGED_BYTES, CudaBackend
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.schedule import Schedule
from tests.chains import LENGTHS, contents, corpus_of, memory_that_streams, sampler_of
from tests.emulator import MEMORY_BYTES, CUDARuntimeError, fake_cupy, needs_compiler


@needs_compiler
@pytest.mark.parametrize("granted", [0, 3])
def test_a_streamed_fit_goes_on_in_files_when_pinned_memory_is_refused(granted):
    def allocate(size):
        asked.append(size)
        if len(asked) > granted:
            raise CUDARuntimeError("cudaErrorMemoryAllocation: out of memory")
        return bytearray(size)

    asked, backend = [], CudaBackend(fake_cupy(), 0)
    backend.xp.cuda.alloc_pinned_memory = allocate
    corpus, schedule = corpus_of(LENGTHS), Schedule.resolve(2, 1, 1)
    resident, streamed = (sampler_of("lda", corpus, backend) for _ in range(2))
    streamed.runtime = Runtime(memory_limit=memory_that_streams(streamed, 3))
    assert contents(*run_chain(streamed, schedule)) == contents(*run_chain(resident, schedule))
    assert len(asked) == granted + 1


@pytest.mark.parametrize(
    ("limit", "free"), [(0, MEMORY_BYTES), (10**6, 700_000), (10**5, 0), (10**12, MEMORY_BYTES)]
)
def test_the_pools_limit_bounds_the_free_memory_and_the_temporary_tables(limit, free):
    cupy = fake_cupy()
    vars(cupy.get_default_memory_pool()).update(get_limit=lambda: limit, used_bytes=lambda: 300_000)
    backend = CudaBackend(cupy, 0)
    assert backend.free_memory() == free
    assert backend.chunk_cells * BYTES_PER_CHUNK_CELL <= (limit or MEMORY_BYTES)


def test_a_large_array_reaches_the_device_without_a_pinned_copy():
    backend = CudaBackend(fake_cupy(), 0)
    backend.xp.asarray = backend.xp.array = pytest.fail  # each would pin a copy of it
    values = np.arange(MOST_STAGED_BYTES, dtype=np.int32).reshape(4, -1).T
    on_device = backend.to_device(values)
    assert on_device.flags.c_contiguous and np.array_equal(backend.to_host(on_device), values)
    assert backend.to_device(on_device) is on_device
