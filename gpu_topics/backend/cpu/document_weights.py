"""Each slot's topic counts, and its weights: (count + alpha) * scale."""

from collections import namedtuple
from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.simd import lane_of, running_sum, splat
from gpu_topics.backend.cpu.vector_math import load, store
from gpu_topics.backend.cpu.vector_type import LANES

# Pointers. `live` is 1 for a slot that holds counts, and 0 for one with a fixed draw of theta.
DocumentWeights = namedtuple("DocumentWeights", "counts weights live alpha scale")


@inlined
def weigh_topics(documents: Any, slot: int, width: int) -> float:
    """Sets a slot's weights from its counts, and returns their sum."""
    sums, live = splat(np.float32(0)), documents.live[slot]
    for index in range(0, width, LANES):
        mass = load(documents.counts, slot * width + index) + load(documents.alpha, index) * live
        weights = mass * load(documents.scale, index)
        store(documents.weights, slot * width + index, weights)
        sums += weights
    return lane_of(running_sum(sums), LANES - 1)


@inlined
def weight_of(documents: Any, slot: int, width: int, topic: int) -> float:
    mass = documents.counts[slot * width + topic] + documents.alpha[topic] * documents.live[slot]
    return mass * documents.scale[topic]


@inlined
def add_token(documents: Any, slot: int, width: int, topic: int) -> None:
    documents.counts[slot * width + topic] += documents.live[slot]
    documents.weights[slot * width + topic] = weight_of(documents, slot, width, topic)


@inlined
def remove_token(documents: Any, slot: int, width: int, topic: int, factor: float) -> None:
    """The weight is multiplied by `factor`."""
    documents.counts[slot * width + topic] -= documents.live[slot]
    documents.weights[slot * width + topic] = weight_of(documents, slot, width, topic) * factor
