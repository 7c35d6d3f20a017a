"""Twin of `kernels/categorical.cuh`: draws from rows of products, without a branch.

One draw is a long chain of dependent steps, so 16 are made side by side, one in each lane.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.pointers import gather
from gpu_topics.backend.cpu.vectors.simd import (
    counting_from,
    lane_of,
    load,
    lowest_bit,
    mask_bits,
    previous_lane,
    running_sum,
    select,
    splat,
    store,
    transpose,
)
from gpu_topics.backend.cpu.vectors.types import LANES

GROUP_BITS = 7
GROUP = 1 << GROUP_BITS  # weights; with their sums kept up to date, a draw need not read the row


@inlined
def accumulate(left: Any, right: Any, running: Any, width: int) -> Any:
    """Stores running sums of products down each of the 16 columns; returns the columns' totals."""
    sums = load(left, 0) * load(right, 0)
    store(running, 0, sums)
    for index in range(LANES, width, LANES):
        sums = sums + load(left, index) * load(right, index)
        store(running, index, sums)
    return sums


@inlined
def choose_columns(totals: Any, u: Any) -> tuple[Any, Any, Any]:
    """The column that holds `u` times each of 16 rows' sum, how far in it lies, and that sum.

    The rows' column totals are overwritten.
    """
    transpose(totals)
    end = load(totals, 0)
    for index in range(LANES, LANES * LANES, LANES):
        end = end + load(totals, index)
        store(totals, index, end)
    target = end * u
    column, before = splat(np.int32(0)), splat(np.float32(0))
    for place in range(LANES - 1):
        passed = load(totals, place * LANES) <= target
        column = select(passed, place + 1, column)
        before = select(passed, load(totals, place * LANES), before)
    return column, target - before, end


@inlined
def draw_sixteen(totals: Any, running: Any, width: int, u: Any) -> Any:
    """An index for each of 16 rows, from what `accumulate` returned and stored for them.

    Rounding can leave `u` beyond the last positive product, and the index then in the padding.
    """
    column, rest, _ = choose_columns(totals, u)
    row_starts = counting_from(0) * width
    found, lines = row_starts + column, width // LANES
    while lines > 1:
        half = lines // 2
        passed = gather(running, found + (half - 1) * LANES) <= rest
        found = select(passed, found + half * LANES, found)
        lines -= half
    return found - row_starts


@inlined
def group_cell(index: int) -> int:
    """The place among the group sums that holds this weight."""
    return (index >> GROUP_BITS) * LANES + (index & (LANES - 1))


@inlined
def sum_groups(weights: Any, groups: Any, width: int) -> None:
    """A line for each `GROUP` of weights: the sums down its columns."""
    for first in range(0, width, GROUP):
        sums = load(weights, first)
        for index in range(first + LANES, min(first + GROUP, width), LANES):
            sums += load(weights, index)
        store(groups, group_cell(first), sums)


@inlined
def draw_one(weights: Any, groups: Any, running: Any, width: int, u: Any) -> int:
    """A single draw from weights and their group sums, or -1 if rounding finds none."""
    sums, lines = splat(np.float32(0)), (width + GROUP - 1) >> GROUP_BITS
    for index in range(0, lines * LANES, LANES):
        store(running, index, sums)
        sums += load(groups, index)
    ends = running_sum(sums)
    target = lane_of(ends, LANES - 1) * u
    column = lowest_bit(mask_bits(ends > target) | 1 << (LANES - 1))
    rest, group = target - lane_of(previous_lane(ends), column), 0
    while lines > 1:
        half = lines >> 1
        group += half * (running[(group + half) * LANES + column] <= rest)
        lines -= half
    found, reached = group * GROUP + column, running[group * LANES + column]
    for index in range(found, min(group * GROUP + GROUP, width) - LANES, LANES):
        reached += weights[index]
        found += LANES * (reached <= rest)
    return found if weights[found] > 0 else -1
