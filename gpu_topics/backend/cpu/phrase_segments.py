"""Twin of `kernels/phrase_segments.cu`."""

import math
from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.pointers import pointer

NEVER = -1e30


@inlined
def _count(graph: Any, place: int, size: int) -> float:
    longest, prefix, lengths, counts, _, _ = graph
    id = longest[place]
    for _ in range(lengths[id] - size):
        id = prefix[id]
    return float(counts[id])


@inlined
def _significance(graph: Any, place: int, left: int, right: int) -> float:
    longest, _, lengths, _, tokens, max_length = graph
    if left + right > min(lengths[longest[place]], max_length):
        return NEVER
    seen = _count(graph, place, left + right)
    expected = _count(graph, place, left) * _count(graph, place + left, right) / tokens
    return (seen - expected) / math.sqrt(max(seen, expected))


def merge_neighbours(
    first: int,
    last: int,
    starts: Array,
    ends: Array,
    longest: Array,
    prefix: Array,
    lengths: Array,
    counts: Array,
    tokens: float,
    max_length: int,
    threshold: float,
    scores: Array,
    sizes: Array,
) -> None:
    graph = pointer(longest), pointer(prefix), pointer(lengths), pointer(counts), tokens, max_length
    for item in range(first, last):
        start, end = starts[item], ends[item]
        for place in range(start, end):
            scores[place] = _significance(graph, place, 1, 1) if place + 1 < end else NEVER

        while True:
            best, before_best, before, place = start, -1, start, start + sizes[start]
            while place < end:
                if scores[place] > scores[best]:
                    best, before_best = place, before
                before, place = place, place + sizes[place]
            if scores[best] < threshold:
                break
            absorbed = best + sizes[best]
            size = sizes[best] = np.int64(sizes[best] + sizes[absorbed])
            sizes[absorbed], scores[best] = 0, NEVER
            if best + size < end:
                scores[best] = _significance(graph, best, size, np.int64(sizes[best + size]))
            if before_best >= 0:
                scores[before_best] = _significance(graph, before_best, best - before_best, size)
