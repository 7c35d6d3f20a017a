// Types and launch conventions shared by all kernels. A kernel's first parameter is the number of
// independent items; the launcher gives each item the number of threads that its plan names.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

#define DEVICE __device__ __forceinline__

#define WHOLE_WARP 0xffffffffu
#define WARP 32

DEVICE i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }
