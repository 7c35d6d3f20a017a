// Burn-in reads each count as if it had gone on changing: half as far again from its earlier value.
#include "common.cuh"

// A cell in use stays at 1 or more, from which a token's own count can be taken, and an empty one
// stays empty. With earlier == count, nothing changes.
DEVICE int carried_on(int count, int earlier) {
    const int change = min((count - earlier) / 2, 0x7FFFFFFF - count);
    return max(count + change, min(count, 1));
}
