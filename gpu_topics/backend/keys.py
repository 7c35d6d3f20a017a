"""Counter-based random numbers: every draw is a function of a key and a counter.

The generator is SplitMix64, as in `kernels/random.cuh`. These functions take NumPy `uint64`
arrays, and the twins compile them for single numbers and vectors.
"""

import hashlib
from typing import Any

import numpy as np

STRIDE = np.uint64(0x9E3779B97F4A7C15)


def random_bits(key: Any, counter: Any) -> Any:
    bits = key + counter * STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def derive_key(seed: int, purpose: str, *counters: int) -> int:
    """The key of one use of randomness, such as the tokens of one sweep."""
    name = " ".join(map(str, (seed, purpose, *counters)))
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), "little")
