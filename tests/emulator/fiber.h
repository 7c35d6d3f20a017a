// Fibers: functions with their own stacks that hand the processor to each other.
#pragma once

// For the emulator's own functions, which bounds.h is not to check.
#define UNCHECKED __attribute__((no_sanitize("kernel-address")))

#if defined(__x86_64__) && !defined(PORTABLE_FIBERS)

namespace emulator {

struct Fiber {
    void *stack_pointer, *frame_pointer, *next_instruction;
};

// `body` must never return.
UNCHECKED inline void prepare(Fiber& fiber, char* stack, unsigned long size, void (*body)()) {
    // A function expects a return address just below a 16-byte boundary.
    fiber = {stack + size - 8, nullptr, (void*)body};
}

// Listing every register as clobbered makes the compiler save only those that are live.
__attribute__((always_inline)) inline void switch_fiber(Fiber* from, Fiber* to) {
    asm volatile(
        "leaq 1f(%%rip), %%rax\n"
        "movq %%rsp, 0(%0)\n"
        "movq %%rbp, 8(%0)\n"
        "movq %%rax, 16(%0)\n"
        "movq 0(%1), %%rsp\n"
        "movq 8(%1), %%rbp\n"
        "jmpq *16(%1)\n"
        "1:"
        : "+D"(from), "+S"(to)
        :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
          "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
          "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

}  // namespace emulator

#else

#include <ucontext.h>

namespace emulator {

using Fiber = ucontext_t;

inline void prepare(Fiber& fiber, char* stack, unsigned long size, void (*body)()) {
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = stack;
    fiber.uc_stack.ss_size = size;
    fiber.uc_link = nullptr;
    makecontext(&fiber, body, 0);
}

inline void switch_fiber(Fiber* from, Fiber* to) { swapcontext(from, to); }

}  // namespace emulator

#endif
