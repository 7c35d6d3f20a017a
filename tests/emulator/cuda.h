// CUDA's keywords, types and built-in functions for g++. Like NVRTC, it brings no C library.
#pragma once
#include "export.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Other fibers write through the same pointers, which g++ would take for a broken promise.
#define __restrict__

// kernels.py rewrites __shared__ declarations into these.
#define DYNAMIC_SHARED(name, ...) __VA_ARGS__* const name = (__VA_ARGS__*)emulator::dynamic_shared
#define POISON_FOR_EACH_BLOCK(name) \
    static emulator::StaticShared poison_##name((void*)&name, sizeof name)

using size_t = unsigned long;
constexpr int warpSize = emulator::WARP;

#define VECTOR_TYPES(name, T)                                  \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };         \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };   \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTOR_TYPES(float, float)
VECTOR_TYPES(int, int)
VECTOR_TYPES(uint, unsigned)
VECTOR_TYPES(short, short)
VECTOR_TYPES(ushort, unsigned short)

// ---- Barriers and warp operations. The caller's line tells one barrier from another. ----

#define CALLER int line = __builtin_LINE()
#define WAITS static inline __attribute__((always_inline))

namespace emulator {

template <class To, class From>
To same_bits(From value) {
    To result{};
    __builtin_memcpy(&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return result;
}

static inline int lane() { return threadIdx.x % WARP; }

// Offers a value, waits for the warp, and returns every lane's offer.
template <class T>
UNCHECKED static inline const unsigned long long* exchange(unsigned mask, T value, int line) {
    static_assert(!__is_class(T), "warp operations take numbers, not vectors");
    if (mask != 0xFFFFFFFFu) stop("only the full mask is supported", line);
    unsigned long long* offered = offers[turn];
    offered[lane()] = same_bits<unsigned long long>(value);
    suspend(FOR_WARP, line);
    return offered;
}

// `source` counts from the start of this lane's group of `width`. A lane whose source is in a
// later group, or before lane 0, keeps its own value.
template <class T>
UNCHECKED static inline T shuffle(unsigned mask, T value, int source, int width, int line) {
    if (width < 1 || width > WARP || (width & (width - 1))) stop("a bad shuffle width", line);
    source = source < width ? (lane() & -width) + source : lane();
    return same_bits<T>(exchange(mask, value, line)[source]);
}

}  // namespace emulator

WAITS void __syncthreads(CALLER) { emulator::suspend(emulator::FOR_BLOCK, line); }
WAITS void __syncwarp(unsigned mask = 0xFFFFFFFFu, CALLER) { emulator::exchange(mask, 0, line); }
inline void __threadfence() {}
inline void __threadfence_block() {}
WAITS void __trap(CALLER) { emulator::stop("__trap", line); }

template <class T>
WAITS T __shfl_sync(unsigned mask, T value, int source, int width = 32, CALLER) {
    return emulator::shuffle(mask, value, source & (width - 1), width, line);
}
template <class T>
WAITS T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, CALLER) {
    unsigned own = emulator::lane() & (width - 1);
    return emulator::shuffle(mask, value, own >= delta ? own - delta : own, width, line);
}
template <class T>
WAITS T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, CALLER) {
    return emulator::shuffle(mask, value, (emulator::lane() & (width - 1)) + delta, width, line);
}
template <class T>
WAITS T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32, CALLER) {
    int lane = emulator::lane();
    return emulator::shuffle(mask, value, (lane ^ (bits & 31)) - (lane & -width), width, line);
}

UNCHECKED static inline unsigned __ballot_sync(unsigned mask, int predicate, CALLER) {
    auto* votes = emulator::exchange(mask, unsigned(predicate != 0) << emulator::lane(), line);
    unsigned long long ballot = 0;
    for (int lane = 0; lane < warpSize; lane++) ballot |= votes[lane];
    return ballot;
}
WAITS int __any_sync(unsigned mask, int predicate, CALLER) {
    return __ballot_sync(mask, predicate, line) != 0;
}
WAITS int __all_sync(unsigned mask, int predicate, CALLER) {
    return __ballot_sync(mask, predicate, line) == mask;
}

#undef CALLER
#undef WAITS

// ---- Atomics, for the types that CUDA has. Fibers are never interrupted. ----

#define ATOMIC(name, T, updated)         \
    inline T name(T* address, T value) { \
        T old = *address;                \
        *address = updated;              \
        return old;                      \
    }
#define INTEGER_ATOMICS(T)                                                   \
    ATOMIC(atomicAdd, T, old + value)                                        \
    ATOMIC(atomicMax, T, old > value ? old : value)                          \
    ATOMIC(atomicMin, T, old < value ? old : value)                          \
    ATOMIC(atomicOr, T, old | value)                                         \
    ATOMIC(atomicAnd, T, old & value)                                        \
    ATOMIC(atomicExch, T, value)                                             \
    inline T atomicCAS(T* address, T expected, T value) {                    \
        return *address == expected ? atomicExch(address, value) : *address; \
    }
INTEGER_ATOMICS(int)
INTEGER_ATOMICS(unsigned)
INTEGER_ATOMICS(unsigned long long)
ATOMIC(atomicSub, int, old - value)
ATOMIC(atomicSub, unsigned, old - value)

// ---- Loads, bits and conversions. ----

template <class T> T __ldg(const T* address) { return *address; }
template <class T> T __ldcs(const T* address) { return *address; }
template <class T> T __ldcg(const T* address) { return *address; }

inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << (shift & 31) >> 32;
}

#define SAME_BITS(name, From, To) inline To name(From x) { return emulator::same_bits<To>(x); }
SAME_BITS(__float_as_int, float, int)
SAME_BITS(__float_as_uint, float, unsigned)
SAME_BITS(__int_as_float, int, float)
SAME_BITS(__uint_as_float, unsigned, float)
SAME_BITS(__double_as_longlong, double, long long)
SAME_BITS(__longlong_as_double, long long, double)

inline float __int2float_rn(int x) { return x; }
inline float __uint2float_rn(unsigned x) { return x; }
inline int __float2int_rn(float x) { return __builtin_rintf(x); }
inline long long __float2ll_rn(float x) { return __builtin_llrintf(x); }
inline long long __double2ll_rn(double x) { return __builtin_llrint(x); }

// ---- Mathematics. The fast variants are as exact as the others here. ----

#define UNARY(name)                                                         \
    static inline float name##f(float x) { return __builtin_##name##f(x); } \
    static inline float name(float x) { return __builtin_##name##f(x); }    \
    static inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name)                                                                    \
    static inline float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
    static inline float name(float x, float y) { return __builtin_##name##f(x, y); }    \
    static inline double name(double x, double y) { return __builtin_##name(x, y); }
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log1p) UNARY(lgamma)
UNARY(sqrt) UNARY(sin) UNARY(cos) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(trunc)
BINARY(pow) BINARY(fmin) BINARY(fmax) BINARY(copysign)
#undef UNARY
#undef BINARY

inline float __expf(float x) { return expf(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __powf(float x, float y) { return powf(x, y); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline void __sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
inline float sinpif(float x) { return sin(x * 3.141592653589793); }
inline float cospif(float x) { return cos(x * 3.141592653589793); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fmaf_rn(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
static inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }

template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> T abs(T x) { return x < 0 ? -x : x; }
template <class A, class B> auto min(A a, B b) { return a < b || b != b ? a : b; }
template <class A, class B> auto max(A a, B b) { return a > b || b != b ? a : b; }
