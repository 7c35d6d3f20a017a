"""Twin of `kernels/word_lists.cu`."""

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.momentum import carried_on
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    atomic_add,
    gather,
    pointer,
    prefetch,
)
from gpu_topics.backend.cpu.vectors.simd import (
    convert,
    counting_from,
    lane_of,
    load,
    lowest_bit,
    mask_bits,
    select,
    store,
)
from gpu_topics.backend.cpu.vectors.types import LANES

CELLS_AHEAD = 1024


def list_words(
    first: int,
    last: int,
    from_counts: int,
    counts: Array,
    earlier: Array,
    phi: Array,
    k: int,
    width: int,
    word_totals: Array,
    least_bound: np.float32,
    bound_per_token: np.float32,
    starts: Array,
    values: Array,
    topics: Array,
    lines: Array,
    bounds: Array,
    topic_totals: Array,
) -> None:
    totals = np.zeros(k, np.int64)
    for word in range(first, last):
        count_row, phi_row = (
            advanced(pointer(counts), word * width),
            advanced(pointer(phi), word * width),
        )
        own_values, own_topics = (
            advanced(pointer(values), starts[word]),
            advanced(pointer(topics), starts[word]),
        )
        earlier_row = advanced(pointer(earlier), word * width)
        source = count_row if from_counts else as_integers(phi_row)
        room, bound = starts[word + 1] - starts[word], least_bound
        if not from_counts:
            bound += bound_per_token * np.float32(word_totals[word])
        while True:
            size = 0
            for group in range(0, width, 64):  # 64 to a mask, for fewer unforeseen ends of loops
                heavy = 0
                for line in range(group, min(group + 64, width), LANES):
                    prefetch(advanced(source, line + CELLS_AHEAD))
                    above = (
                        load(count_row, line) > 0 if from_counts else load(phi_row, line) > bound
                    )
                    heavy |= mask_bits(above & (counting_from(line) < k)) << line - group
                while heavy:
                    topic = group + lowest_bit(heavy)
                    heavy &= heavy - 1
                    if size < room:
                        own_topics[size] = topic
                        if from_counts:
                            prefetch(advanced(earlier_row, topic))
                        else:
                            own_values[size] = phi_row[topic] - bound
                    size += 1
            if size <= room or from_counts:
                break
            bound *= np.float32(2)
        lines[word], bounds[word] = (size + LANES - 1) // LANES, bound
        for place in range(size, LANES * lines[word]):
            own_values[place], own_topics[place] = 0, 0
        for line in range(0, size if from_counts else 0, LANES):
            cells = convert(load(own_topics, line), np.int32)
            carried = carried_on(gather(count_row, cells), gather(earlier_row, cells))
            carried = select(counting_from(line) < size, carried, 0)
            store(own_values, line, convert(carried, np.float32))
            for place in range(line, min(line + LANES, size)):
                pointer(totals)[own_topics[place]] += lane_of(carried, place - line)
    for topic in range(k if from_counts else 0):
        atomic_add(advanced(pointer(topic_totals), topic), totals[topic])
