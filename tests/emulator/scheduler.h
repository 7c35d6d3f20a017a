// Runs a grid one block at a time, with a fiber for each thread.
//
// The order is as unkind as CUDA allows: a lane runs alone until it must wait, and a warp runs
// alone until __syncthreads. Blocks, warps and lanes go forwards and backwards in turn, so code
// that lacks a barrier reads poison or stale values whichever thread does the writing.
#pragma once
#include "fiber.h"

struct dim3 {
    unsigned x, y, z;
};
static dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
namespace {

constexpr int WARP = 32, MAX_THREADS = 1024;
constexpr int STACK_BYTES = 128 * 1024 + 320;  // Uneven, or all stacks would share a cache set.
constexpr int POISON = 0xFF;

enum Wait { FOR_WARP, FOR_BLOCK, FINISHED };
const char* const WAIT_NAMES[] = {"a warp operation", "__syncthreads", "the kernel's end"};

struct Thread {
    Fiber fiber;
    Thread* next;  // Null for the lane that runs last in its warp.
    unsigned index;
    Wait wait;
    int line;
};

Thread threads[MAX_THREADS], *current;
Fiber scheduler;
alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
alignas(64) char shared_room[768 * 1024];  // with a margin at each end
// Volatile, or g++ would skip the check of a constant index.
char* volatile dynamic_shared = shared_room + 256 * 1024;
unsigned long dynamic_bytes;
void (*kernel_call)();
char fault[256];

// What the lanes offer in a warp operation. There are two sets, used in turn, because early
// lanes offer their next value before late lanes have read this one.
unsigned long long offers[2][WARP];
int turn;

template <class... Values>
bool fail(const char* format, Values... values) {
    __builtin_snprintf(fault, sizeof fault, format, values...);
    return false;
}

UNCHECKED inline Fiber* enter(Thread* thread) {
    current = thread;
    threadIdx.x = thread->index;
    return &thread->fiber;
}

UNCHECKED inline void suspend(Wait wait, int line) {
    Thread* self = current;
    self->wait = wait;
    self->line = line;
    switch_fiber(&self->fiber, self->next ? enter(self->next) : &scheduler);
}

// Called by a thread: abandon the launch.
void stop(const char* reason, int line) {
    fail("%s, on line %d in thread %u of block %u", reason, line, threadIdx.x, blockIdx.x);
    switch_fiber(&current->fiber, &scheduler);
}

void thread_body() {
    kernel_call();
    suspend(FINISHED, 0);
}

UNCHECKED bool wait_together(const Thread& a, const Thread& b) {
    return (a.wait == b.wait && a.line == b.line) ||
           fail("divergence in block %u: thread %u is at %s (line %d), thread %u at %s (line %d)",
                blockIdx.x, a.index, WAIT_NAMES[a.wait], a.line, b.index, WAIT_NAMES[b.wait],
                b.line);
}

// Runs until the warp finishes or reaches __syncthreads.
UNCHECKED bool run_warp(int warp, bool backwards) {
    Thread* lanes = threads + warp * WARP;
    int count = blockDim.x - warp * WARP < WARP ? blockDim.x - warp * WARP : WARP;
    for (int lane = 0; lane < count; lane++) {
        int next = backwards ? lane - 1 : lane + 1;
        lanes[lane].next = 0 <= next && next < count ? lanes + next : nullptr;
    }
    while (true) {
        switch_fiber(&scheduler, enter(backwards ? lanes + count - 1 : lanes));
        if (*fault) return false;
        for (int lane = 1; lane < count; lane++)
            if (!wait_together(lanes[0], lanes[lane])) return false;
        if (lanes->wait != FOR_WARP) return true;
        if (count < WARP) return fail("a warp operation in a warp of %d threads", count);
        turn ^= 1;
    }
}

// A __shared__ array of fixed size. All of them form a list.
struct StaticShared {
    static inline StaticShared* first;
    StaticShared* next;
    void* start;
    unsigned long size;

    StaticShared(void* start, unsigned long size) : next(first), start(start), size(size) {
        first = this;
        poison();
    }
    void poison() { __builtin_memset(start, POISON, size); }
};

UNCHECKED bool run_block(bool backwards) {
    __builtin_memset(dynamic_shared, POISON, dynamic_bytes);
    for (auto* array = StaticShared::first; array; array = array->next) array->poison();
    for (unsigned index = 0; index < blockDim.x; index++) {
        threads[index].index = index;
        prepare(threads[index].fiber, stacks[index], STACK_BYTES, thread_body);
    }
    int warps = (blockDim.x + WARP - 1) / WARP;
    do {
        for (int step = 0; step < warps; step++)
            if (!run_warp(backwards ? warps - 1 - step : step, backwards)) return false;
        for (int warp = 1; warp < warps; warp++)
            if (!wait_together(threads[0], threads[warp * WARP])) return false;
    } while (threads->wait != FINISHED);
    return true;
}

// CuPy compiles with -ftz=true. The x86 flags flush doubles as well, below 1e-308.
struct FlushDenormals {
#ifdef __x86_64__
    unsigned saved = __builtin_ia32_stmxcsr();
    FlushDenormals() { __builtin_ia32_ldmxcsr(saved | 0x8040); }
    ~FlushDenormals() { __builtin_ia32_ldmxcsr(saved); }
#endif
};

// Returns what went wrong, or null.
const char* run_grid(unsigned blocks, unsigned block_size, int shared_bytes, bool backwards) {
    FlushDenormals flush;
    gridDim = {blocks, 1, 1};
    blockDim = {block_size, 1, 1};
    *fault = 0;
    dynamic_bytes = shared_bytes;
    for (unsigned step = 0; step < blocks; step++) {
        blockIdx.x = backwards ? blocks - 1 - step : step;
        if (!run_block(backwards ^ (blockIdx.x & 1))) return fault;
    }
    return nullptr;
}

}  // namespace
}  // namespace emulator
