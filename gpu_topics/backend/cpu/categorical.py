"""Twin of `kernels/categorical.cuh`: one draw from a row of products, without a branch."""

from typing import Any

import numpy as np

from .compiler import inlined
from .simd import LANES, lane_of, lowest_bit, mask_bits, previous_lane, running_sum, select, splat
from .vector_math import load, store


@inlined
def draw_from_products(left: Any, right: Any, running: Any, width: int, u: Any) -> int:
    """Index i with probability `left[i] * right[i]` over their sum; `running` is scratch.

    Rounding can leave `u` beyond the last positive product; the index is then `width` or more.
    """
    sums = splat(np.float32(0))
    for index in range(0, width, LANES):
        sums = sums + load(left, index) * load(right, index)
        store(running, index, sums)
    lane_ends = running_sum(sums)
    target = lane_of(lane_ends, LANES - 1) * u
    lane = lowest_bit(mask_bits(lane_ends > target) | 1 << (LANES - 1))
    within_lane = target - previous_lane(lane_ends)
    passed = splat(np.int32(0))
    for index in range(0, width, LANES):
        passed = select(load(running, index) <= within_lane, passed + LANES, passed)
    return lane_of(passed, lane) + lane
