// Checks every load and store of a kernel against the arrays that it was given.
//
// g++'s kernel-address sanitizer calls the functions below before each access, and needs no library.
#pragma once
#include "scheduler.h"

extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];  // of this library

namespace emulator {

// An argument's memory. That of a number or a null pointer has no bytes.
struct Extent {
    const char* start;
    unsigned long bytes;

    UNCHECKED bool holds(const char* address, unsigned long size) const {
        return (unsigned long)(address - start) < bytes && address + size <= start + bytes;
    }
};

namespace {

const Extent* extents;
int extent_count;

UNCHECKED __attribute__((noinline)) void check_arguments(const char* address, unsigned long size,
                                                         const char* access) {
    for (int index = 0; index < extent_count; index++)
        if (extents[index].holds(address, size)) return;
    int nearest = 0;
    unsigned long least = -1;
    for (int index = 0; index < extent_count; index++) {
        const long offset = address - extents[index].start;
        const unsigned long gap = offset < 0 ? -offset : offset + size - extents[index].bytes;
        if (gap < least) least = gap, nearest = index;
    }
    fail("a %s outside every array, in thread %u of block %u; the nearest is argument %d, "
         "which has %lu bytes, and this is at byte %ld",
         access, threadIdx.x, blockIdx.x, nearest, extents[nearest].bytes,
         address - extents[nearest].start);
    switch_fiber(&current->fiber, &scheduler);
}

UNCHECKED __attribute__((noinline)) void stop_shared(const char* address, const char* access) {
    fail("a %s outside the %lu bytes of dynamic shared memory, at byte %ld, in thread %u",
         access, dynamic_bytes, address - dynamic_shared, threadIdx.x);
    switch_fiber(&current->fiber, &scheduler);
}

// The library's own memory has the threads' stacks, the constants and all shared memory.
UNCHECKED inline void check(const char* address, unsigned long size, const char* access) {
    if (Extent{shared_room, sizeof shared_room}.holds(address, 1)) {
        if (!Extent{dynamic_shared, dynamic_bytes}.holds(address, size)) stop_shared(address, access);
    } else if (address < __ehdr_start || address >= _end) {
        check_arguments(address, size, access);
    }
}

}  // namespace
}  // namespace emulator

#define CHECKS(suffix, size, ...)                                                          \
    extern "C" UNCHECKED void __asan_load##suffix##_noabort(void* at, ##__VA_ARGS__) {     \
        emulator::check((char*)at, size, "read");                                          \
    }                                                                                      \
    extern "C" UNCHECKED void __asan_store##suffix##_noabort(void* at, ##__VA_ARGS__) {    \
        emulator::check((char*)at, size, "write");                                         \
    }
CHECKS(1, 1) CHECKS(2, 2) CHECKS(4, 4) CHECKS(8, 8) CHECKS(16, 16) CHECKS(N, size, long size)
#undef CHECKS
extern "C" UNCHECKED void __asan_handle_no_return() {}
