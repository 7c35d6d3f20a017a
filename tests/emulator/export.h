// Gives each kernel the C entry points that kernels.py calls.
#pragma once
#include "bounds.h"

namespace emulator {
namespace {

template <class T> constexpr char KIND = __is_class(T) ? 's' : 'i';
template <class T> constexpr char KIND<T*> = 'p';
template <> constexpr char KIND<float> = 'f';
template <> constexpr char KIND<double> = 'f';

// The kind and size of each parameter, such as "p8 i4 f4 ".
template <class... Parameters>
UNCHECKED const char* describe(void (*)(Parameters...)) {
    static char text[1024];
    char* end = text;
    ((end += __builtin_sprintf(end, "%c%d ", KIND<Parameters>, (int)sizeof(Parameters))), ...);
    return text;
}

void** arguments;

// Reads one argument for each parameter of `Kernel`, then calls it.
template <auto Kernel, class... Read>
void call(void (*)(), Read... read) {
    Kernel(read...);
}
template <auto Kernel, class Next, class... Rest, class... Read>
UNCHECKED void call(void (*)(Next, Rest...), Read... read) {
    call<Kernel>((void (*)(Rest...)) nullptr, read..., *(Next*)arguments[sizeof...(Read)]);
}

constexpr int thread_limit(int threads, int blocks_per_processor = 0) { return threads; }

}  // namespace
}  // namespace emulator

#define EXPORTED extern "C" __attribute__((visibility("default")))

// The arguments after the name are those of __launch_bounds__.
#define EXPORT_KERNEL(name, ...)                                                  \
    EXPORTED const int max_threads_##name = emulator::thread_limit(__VA_ARGS__);  \
    EXPORTED const char* parameters_##name() { return emulator::describe(name); } \
    EXPORTED const char* launch_##name(int blocks, int threads, int shared_bytes, \
                                       int backwards, void** arguments,           \
                                       emulator::Extent* extents, int count) {    \
        emulator::extents = extents, emulator::extent_count = count;              \
        emulator::arguments = arguments;                                          \
        emulator::kernel_call = [] { emulator::call<name>(name); };               \
        return emulator::run_grid(blocks, threads, shared_bytes, backwards);      \
    }
