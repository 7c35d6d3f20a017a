"""The emulator must compute what a GPU would, and object to what a GPU would get wrong."""

import numpy as np
import pytest

from tests.emulator import CompileException, KernelError, fake_cupy, needs_compiler

xp = fake_cupy()

SOURCE = r"""
#define ALL 0xffffffffu
#define KERNEL extern "C" __global__ void

KERNEL __launch_bounds__(2 * (32), 1) scale(float* __restrict__ x, float by, long long n) {
    long long i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= by;
}
KERNEL shuffles(int* out, int by, int width) {
    int t = threadIdx.x;
    out[t] = __shfl_sync(ALL, t, by, width);
    out[64 + t] = __shfl_up_sync(ALL, double(t), by, width);
    out[128 + t] = __shfl_down_sync(ALL, float(t), by, width);
    out[192 + t] = __shfl_xor_sync(ALL, t, by, width);
}
KERNEL votes(unsigned* out, const int* flags) {
    int flag = __ldg(flags + threadIdx.x);
    unsigned* own = out + 3 * threadIdx.x;
    own[0] = __ballot_sync(ALL, flag);
    own[1] = __any_sync(ALL, flag);
    own[2] = __all_sync(ALL, flag);
}
KERNEL broadcast(float* out, int writer, bool barrier) {
    extern __shared__ float4 shared_memory[];
    __shared__ float fixed[2][1];
    if (threadIdx.x == writer) shared_memory[0] = make_float4(1, 2, 3, 4), fixed[1][0] = 5;
    if (barrier) __syncthreads();
    out[2 * (blockIdx.x * blockDim.x + threadIdx.x)] = shared_memory[0].w;
    out[2 * (blockIdx.x * blockDim.x + threadIdx.x) + 1] = fixed[1][0];
}
KERNEL atomics(int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(out, i), atomicSub(out + 1, 1), atomicMax(out + 2, i), atomicMin(out + 3, -i);
    atomicOr(out + 4, i);
    if (atomicCAS(out + 5, 0, 7) == 0) atomicAdd(out + 6, 1);
}
KERNEL stray(int how, long long at, float* values, int* out) {
    extern __shared__ float shared[];
    if (how == 0) *out = values[at];
    if (how == 1) values[at] = 1;
    if (how == 2) atomicAdd((int*)values + at, 1);
    if (how == 3) *out = __ldg((float4*)(values + at - 3)).w + __ldg((float4*)values).x;
    if (how == 4) *out = shared[at];
    if (how == 5) shared[at] = 1;
}
KERNEL misbehave(int how) {
    int t = threadIdx.x;
    if (how == 0 && t < 32) __syncthreads();
    if (how == 1 && t % 2) __syncthreads();
    if (how == 1 && t % 2 == 0) __syncthreads();
    if (how == 2 && t != 40) __shfl_sync(ALL, t, 0);
    if (how == 3) __ballot_sync(0xffff, t);
    if (how == 4) __shfl_sync(ALL, t, 0, 3);
}
"""


def kernel(name, *options):
    return xp.RawModule(code=SOURCE, options=options).get_function(name)


@needs_compiler
class TestKernels:
    def test_arguments_reach_every_block_and_denormals_are_flushed(self):
        values = xp.asarray(np.array([*range(99), 1e-38, 7], np.float32))
        kernel("scale")((2,), (64,), (values, np.float32(0.5), 100))
        assert values.tolist() == [*(np.arange(99) / 2), 0, 7]
        assert np.float32(1e-38) * np.float32(0.5) > 0

    @pytest.mark.parametrize("options", [(), ("-DPORTABLE_FIBERS",)])
    @pytest.mark.parametrize(("by", "width"), [(1, 32), (5, 8), (16, 16), (3, 4)])
    def test_shuffles(self, by, width, options):
        out = xp.empty((4, 64), xp.int32)
        kernel("shuffles", *options)((1,), (64,), (out, np.int32(by), np.int32(width)))
        t = np.arange(64)
        first = t - t % width
        assert out.tolist() == [
            list(first + by % width),
            list(np.where(t - by >= first, t - by, t)),
            list(np.where(t + by < first + width, t + by, t)),
            list(np.where(t ^ by < first + width, t ^ by, t)),
        ]

    def test_votes(self):
        flags = np.array([0] * 32 + [9] * 32 + [1, 0] * 16, np.int32)
        out = xp.empty((96, 3), xp.uint32)
        kernel("votes")((1,), (96,), (out, xp.asarray(flags)))
        expected = [[0, 0, 0], [0xFFFFFFFF, 1, 1], [0x55555555, 1, 0]]
        np.testing.assert_array_equal(out.get(), np.repeat(expected, 32, axis=0))

    def test_atomics(self):
        out = xp.zeros(7, xp.int32)
        kernel("atomics")((2,), (50,), (out,))
        assert out.tolist() == [4950, -100, 99, -99, 127, 7, 1]

    @pytest.mark.parametrize("writer", [0, 500, 1023])
    @pytest.mark.parametrize("barrier", [True, False])
    @pytest.mark.parametrize(("blocks", "launches"), [(2, 1), (1, 2)])
    def test_a_missing_barrier_reads_poison(self, writer, barrier, blocks, launches):
        broadcast, out = kernel("broadcast"), xp.zeros((launches, blocks * 1024, 2), xp.float32)
        for part in out:
            broadcast((blocks,), (1024,), (part, np.int32(writer), barrier), shared_mem=16)
        assert (out.get() == [4, 5]).all(axis=(0, 1)).tolist() == [barrier, barrier]

    @pytest.mark.parametrize(
        ("how", "message"), list(enumerate(["divergence"] * 3 + ["full mask", "width"]))
    )
    def test_undefined_behaviour_raises_and_the_next_launch_works(self, how, message):
        misbehave = kernel("misbehave")
        with pytest.raises(KernelError, match=message):
            misbehave((1,), (64,), (np.int32(how),))
        misbehave((1,), (64,), (np.int32(-1),))

    @pytest.mark.parametrize(
        ("how", "access"), list(enumerate(["read", "write", "read", "read", "read", "write"]))
    )
    @pytest.mark.parametrize("outside", [-1, 8, 11, 5000, -5000])
    def test_an_access_outside_an_array_is_stopped(self, how, access, outside):
        room, out = xp.zeros(24, xp.float32), xp.zeros(1, xp.int32)

        def launch(at):
            kernel("stray")((1,), (1,), (np.int32(how), at, room[8:16], out), shared_mem=32)

        with pytest.raises(KernelError, match=f"a {access} outside"):
            launch(outside)
        assert not room.any()
        launch(7)

    def test_a_stray_access_is_named_by_its_nearest_array(self):
        arguments = np.int32(1), 9, xp.zeros(99, xp.float32)[:8], xp.zeros(1, xp.int32)
        with pytest.raises(KernelError, match="argument 2, which has 32 bytes, .* at byte 36"):
            kernel("stray")((1,), (1,), arguments)

    def test_shared_memory_limits(self):
        broadcast = kernel("broadcast")
        launch = (1,), (32,), (xp.empty(64, xp.float32), np.int32(0), True)
        with pytest.raises(KernelError, match="outside the 12 bytes of dynamic shared"):
            broadcast(*launch, shared_mem=12)
        with pytest.raises(KernelError, match="max_dynamic_shared_size_bytes"):
            broadcast(*launch, shared_mem=50_000)
        broadcast.max_dynamic_shared_size_bytes = 50_000
        broadcast(*launch, shared_mem=50_000)

    @pytest.mark.parametrize(
        ("blocks", "threads", "arguments", "message"),
        [
            (1, 32, (xp.ones(4, "f4"), 2.0, 4), "8-byte float"),
            (1, 32, (xp.ones(4, "f4"), np.int32(2), 4), "4-byte integer"),
            (1, 32, (xp.ones(4, "f4"), np.float32(2)), "takes 3"),
            (1, 32, (np.ones(4, "f4"), np.float32(2), 4), "numpy.ndarray"),
            (1, 32, (xp.ones(8, "f4")[::2], np.float32(2), 4), "contiguous"),
            (0, 32, (), "grid"),
            (1, 96, (), "1 to 64"),
        ],
    )
    def test_bad_launches(self, blocks, threads, arguments, message):
        with pytest.raises((KernelError, TypeError), match=message):
            kernel("scale")((blocks,), (threads,), arguments)

    def test_blocks_hold_at_most_1024_threads(self):
        with pytest.raises(KernelError, match="1 to 1024"):
            kernel("misbehave")((1,), (1025,), (np.int32(-1),))

    def test_there_is_no_c_library(self):
        with pytest.raises(CompileException, match="stdint.h"):
            xp.RawModule(code="#include <stdint.h>").compile()


def test_array_code_gives_numpys_answer():
    def count_runs(xp, keys):
        keys = xp.sort(xp.asarray(keys))
        starts = xp.flatnonzero(xp.concatenate([xp.ones(1, bool), keys[1:] != keys[:-1]]))
        counts = xp.searchsorted(keys, keys[starts], side="right") - starts
        counts[counts < 3] = 0
        counts *= np.int64(2)
        return xp.bincount(xp.repeat(keys[starts], counts)).cumsum()

    keys = np.random.default_rng(0).integers(20, size=60)
    np.testing.assert_array_equal(xp.asnumpy(count_runs(xp, keys)), count_runs(np, keys))


def test_results_stay_on_the_device_and_transfers_copy():
    host = np.arange(3)
    device = xp.asarray(host)
    host[0] = device.get()[1] = 9
    assert device.tolist() == [0, 1, 2]
    assert xp.asarray(device) is device
    for result in (device.sum(), device[1], xp.count_nonzero(device)):
        assert isinstance(result, xp.ndarray) and result.shape == ()
    assert xp.isnan(xp.empty((2, 2), xp.float32)).all()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda a: a + np.ones(2),
        lambda a: np.ones(2) * a,
        lambda a: a + [1, 2],
        lambda a: np.asarray(a),
        lambda a: np.ones(2)[a],
        lambda a: a.__setitem__(slice(None), np.ones(2)),
        lambda a: xp.concatenate([[0], a]),
        lambda a: xp.cumsum([1, 2]),
        lambda a: xp.zeros(a.sum()),
        lambda a: a.max(initial=0),
        lambda a: xp.maximum.accumulate(a),
        lambda a: xp.insert(a, 0, 1),
        lambda a: xp.unique(a[None], axis=0),
        lambda a: xp.lexsort((a, a)),
        lambda a: xp.sort(a, kind="quicksort"),
        lambda a: xp.bincount(a, weights=xp.ones(2)),
        lambda a: xp.add.at(xp.ones(2), a, 1.0),
        lambda a: xp.asarray(["word"]),
    ],
)
def test_what_cupy_refuses_is_refused(misuse):
    with pytest.raises((TypeError, ValueError, AttributeError, NotImplementedError)):
        misuse(xp.arange(2))
