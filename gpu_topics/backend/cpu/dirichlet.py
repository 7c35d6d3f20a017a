"""Twins of `kernels/dirichlet.cu`, which explains the methods."""

import math
from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.momentum import carried_on
from gpu_topics.backend.cpu.random import below, random_bits, uniform, uniform_pair
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    keep_alive,
    pointer,
    prefetch,
    prefetch_to_write,
)
from gpu_topics.backend.cpu.vectors.simd import (
    at_least,
    convert,
    counting_from,
    exp_of_negative,
    load,
    log,
    lowest_bit,
    mask_bits,
    select,
    sin,
    splat,
    sqrt,
    store,
)
from gpu_topics.backend.cpu.vectors.types import LANES
from gpu_topics.backend.keys import STRIDE

GAMMA_FLOOR = 1e-14
CELLS_AHEAD = 1024


@inlined
def _try_small_shape(shape: Any, bits: Any) -> tuple[Any, Any]:
    u, test = uniform_pair(bits)
    bound = 1.0 + shape * (1 / math.e)
    in_body = bound * u <= 1.0
    logarithm = log(select(in_body, bound * u, bound * (1.0 - u) / shape))
    x = select(in_body, exp_of_negative(logarithm / shape), 0.0 - logarithm)
    return x, log(test) <= select(in_body, 0.0 - x, (shape - 1.0) * log(x))


@inlined
def _try_large_shape(shape: Any, bits: Any) -> tuple[Any, Any]:
    radius, angle = uniform_pair(bits)
    test, _ = uniform_pair(random_bits(bits, np.uint64(1)))
    d = shape - 1 / 3
    t = sqrt(-2.0 * log(radius) / (9.0 * d)) * sin((angle - 0.5) * math.pi)
    t2 = t * t
    series = t2 * t2 * (-1 / 4 + t * (1 / 5 + t * (-1 / 6 + t * (1 / 7))))
    direct = log(1.0 + t) - t + t2 * (1 / 2 - t * (1 / 3))
    accepted = (t > -1.0) & (log(test) < 3.0 * d * select(t2 < 0.01, series, direct))
    return d * (1.0 + t) * (1.0 + t) * (1.0 + t), accepted


@inlined
def _draw_easy_cells(
    counts: Any,
    prior: Any,
    weights: Any,
    unsettled: Any,
    tests: Any,
    cell: int,
    end: int,
    width: int,
    key: Any,
) -> None:
    """The first attempt, where a squeeze accepts it: nearly every cell without a count."""
    # In three short passes over a row, whose steps overlap better than one long pass's.
    vector = 0
    for row in range(cell, end, width):
        for column in range(0, width, LANES):
            prefetch(advanced(counts, row + column + CELLS_AHEAD))
            prefetch_to_write(advanced(weights, row + column + CELLS_AHEAD))
            cells = convert(counting_from(row + column), np.uint64)
            u, test = uniform_pair(random_bits(key, cells))
            scaled = (1.0 + load(prior, column) * (1 / math.e)) * u
            store(weights, row + column, scaled)
            store(tests, column, select(scaled <= 1.0, test, 2.0))
        for column in range(0, width, LANES):
            store(weights, row + column, log(load(weights, row + column)) / load(prior, column))
        for column in range(0, width, LANES):
            x = exp_of_negative(load(weights, row + column))
            store(weights, row + column, at_least(x, GAMMA_FLOOR))
            small = (load(counts, row + column) == 0) & (load(prior, column) < 1.0)
            unsettled[vector] = ~mask_bits(small & (load(tests, column) <= 1.0 - x))
            vector += 1


@inlined
def _draw_listed_cells(
    cells: Any, shapes: Any, waiting: int, results: Any, weights: Any, key: Any, skipped: Any
) -> None:
    """Attempts for 16 cells at a time; the rejected ones go back on the list."""
    attempt = 0
    while waiting:
        attempt_key = random_bits(key, np.uint64(attempt)) + skipped
        rejected = 0
        for start in range(0, waiting, LANES):
            shape = load(shapes, start)
            bits = random_bits(attempt_key, convert(load(cells, start), np.uint64))
            x, accepted = _try_large_shape(shape, bits)
            small = shape < 1.0
            if mask_bits(small):
                small_x, small_accepted = _try_small_shape(shape, bits)
                x = select(small, small_x, x)
                accepted = select(small, small_accepted, accepted)
            store(results, start, select(accepted, at_least(x, GAMMA_FLOOR), 0.0))
        for place in range(waiting):
            weights[cells[place]] = results[place]
            cells[rejected], shapes[rejected] = cells[place], shapes[place]
            rejected += results[place] == 0
        waiting = rejected
        attempt += 1


def weigh_counts(
    first: int,
    last: int,
    counts: Array,
    earlier: Array,
    prior: Array,
    rows: int,
    block_rows: int,
    width: int,
    drawn: int,
    key: int,
    first_cell: int,
    weights: Array,
    block_weights: Array,
    block_counts: Array,
) -> None:
    counts, earlier = pointer(counts), pointer(earlier)
    prior, weights = pointer(prior), pointer(weights)
    room, skipped = block_rows * width, np.uint64(first_cell) * STRIDE
    mask_room, cell_room = np.empty(room // 64 + 1, np.int64), np.zeros(room, np.int32)
    shape_room, result_room = np.ones(room, np.float32), np.empty(room, np.float32)
    unsettled, cells, shapes = pointer(mask_room), pointer(cell_room), pointer(shape_room)
    for block in range(first, last):
        start, end = block * room, min((block + 1) * room, rows * width)
        if drawn:
            unsettled[(end - start) // 64] = 0
            masks = pointer(mask_room.view(np.uint16))
            first_key = random_bits(key, np.uint64(0)) + skipped
            _draw_easy_cells(
                counts, prior, weights, masks, pointer(result_room), start, end, width, first_key
            )
            waiting = 0
            for group in range((end - start + 63) // 64):
                bits = unsettled[group]
                while bits:
                    cell = start + 64 * group + lowest_bit(bits)
                    bits &= bits - 1
                    cells[waiting] = cell
                    shapes[waiting] = (
                        np.float32(counts[cell]) + prior[np.uint32(cell) % np.uint32(width)]
                    )
                    waiting += 1
            _draw_listed_cells(cells, shapes, waiting, pointer(result_room), weights, key, skipped)
        weight_sums, count_sums = (
            pointer(block_weights[block * width :]),
            pointer(block_counts[block * width :]),
        )
        for column in range(0, width, LANES):
            store(weight_sums, column, splat(np.float32(0)))
            store(count_sums, column, splat(np.int32(0)))
        for row in range(start, end, width):
            for column in range(0, width, LANES):
                count = load(counts, row + column)
                if not drawn:
                    carried = convert(carried_on(count, load(earlier, row + column)), np.float32)
                    store(weights, row + column, carried + load(prior, column))
                store(weight_sums, column, load(weight_sums, column) + load(weights, row + column))
                store(count_sums, column, load(count_sums, column) + count)
    keep_alive(mask_room, cell_room, shape_room, result_room)


def scale_columns(
    first: int,
    last: int,
    block_weights: Array,
    block_counts: Array,
    blocks: int,
    rows: int,
    width: int,
    drawn: int,
    key: int,
    weights: Array,
    scale: Array,
) -> None:
    totals = np.zeros(last - first, np.float64)
    used = np.zeros(last - first, np.int32)
    for block in range(blocks):
        block_weight = pointer(block_weights[block * width + first :])
        block_count = pointer(block_counts[block * width + first :])
        for place in range(last - first):
            totals[place] += block_weight[place]
            used[place] |= block_count[place]
    for column in range(first, last):
        total = totals[column - first]
        if drawn and not used[column - first]:
            bits = random_bits(key, np.uint64(column))
            extra = -math.log(uniform(random_bits(bits, np.uint64(1))))
            weights[below(bits, rows) * width + column] += extra
            total += extra
        scale[column] = 1 / total
