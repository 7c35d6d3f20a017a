// Counter-based random numbers (SplitMix64): no state, so no draw depends on which thread makes it.
#include "common.cuh"

DEVICE u64 random_bits(u64 key, u64 counter) {
    u64 bits = key + counter * 0x9E3779B97F4A7C15ull;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
    return bits ^ (bits >> 31);
}

// Strictly between 0 and 1, from the top 23 bits.
DEVICE float uniform(u64 bits) { return (float)((int)(bits >> 41) * 2 + 1) * 0x1p-24f; }

// A second uniform, from the lowest 23 bits.
DEVICE float second_uniform(u64 bits) { return uniform(bits << 41); }

// A whole number from 0 to limit - 1.
DEVICE int below(u64 bits, int limit) { return (int)(((bits >> 32) * (u64)limit) >> 32); }
