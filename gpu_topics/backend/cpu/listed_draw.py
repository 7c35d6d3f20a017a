"""Twin of `kernels/listed_draw.cuh`, which explains the method, for 16 slots at once."""

from collections import namedtuple
from typing import Any

import numpy as np

from gpu_topics.backend.cpu.categorical import choose_columns, draw_one, sum_groups
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.random import random_bits, uniform
from gpu_topics.backend.cpu.vectors.pointers import advanced, gather, look_up, prefetch
from gpu_topics.backend.cpu.vectors.simd import (
    at_least,
    convert,
    counting_from,
    load,
    mask_bits,
    select,
    splat,
    store,
)
from gpu_topics.backend.cpu.vectors.types import LANES

LIGHT_ATTEMPTS = 8

WordLists = namedtuple("WordLists", "starts lines bounds values topics")  # pointers


@inlined
def prefetch_list(lists: Any, word: int) -> None:
    start = lists.starts[word]
    for index in range(0, 4 * LANES, LANES):
        prefetch(advanced(lists.values, start + index))
    prefetch(advanced(lists.topics, start))
    prefetch(advanced(lists.topics, start + 2 * LANES))


@inlined
def accumulate_list(
    lists: Any, word: int, weights: Any, old: int, own_count: float, running: Any
) -> Any:
    """As `categorical.accumulate`, over a word's list."""
    sums, start = splat(np.float32(0)), lists.starts[word]
    for index in range(0, LANES * lists.lines[word], LANES):
        topics, values = (
            convert(load(lists.topics, start + index), np.int32),
            load(lists.values, start + index),
        )
        values = select(topics == old, at_least(values - own_count, 0.0), values)
        sums = sums + look_up(weights, advanced(lists.topics, start + index)) * values
        store(running, index, sums)
    return sums


@inlined
def draw_entries(totals: Any, running: Any, width: int, lines: Any, u: Any) -> tuple[Any, Any]:
    """As `categorical.draw_sixteen`, for rows of different numbers of lines; and their sums."""
    column, rest, total = choose_columns(totals, u)
    row_starts = counting_from(0) * width
    found = row_starts + column
    while mask_bits(lines > 1):
        half = lines >> 1
        passed = gather(running, found + select(half > 0, half - 1, 0) * LANES) <= rest
        found = select(passed, found + half * LANES, found)
        lines -= half
    return found - row_starts, total


@inlined
def settle_draw(
    lists: Any,
    word: int,
    entry: int,
    heavy: float,
    row: Any,
    weights: Any,
    groups: Any,
    weight_sum: float,
    own_count: float,
    bits: Any,
    scratch: Any,
    width: int,
) -> Any:
    """The topic of the list's `entry`, unless the draw falls in the light part; or -1."""
    bound = lists.bounds[word]
    total = heavy + bound * weight_sum
    for _ in range(LIGHT_ATTEMPTS):
        if uniform(bits << np.uint64(41)) * total < heavy:
            entry += lists.starts[word]
            return np.int64(lists.topics[entry]) if lists.values[entry] else -1
        bits = random_bits(bits, np.uint64(1))
        topic = draw_one(weights, groups, scratch, width, uniform(bits))
        if topic < 0 or own_count or uniform(bits << np.uint64(41)) * bound < row[topic]:
            return topic
        bits = random_bits(bits, np.uint64(1))
    products = advanced(scratch, width)
    for index in range(0, width, LANES):
        store(products, index, load(weights, index) * load(row, index))
    sum_groups(products, scratch, width)
    return draw_one(products, scratch, advanced(scratch, 2 * width), width, uniform(bits))
