"""Twin of `kernels/document_prior.cuh`."""

from collections import namedtuple
from typing import Any

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.pointers import advanced, pointer
from gpu_topics.backend.cpu.vectors.simd import at_least, exp_of_negative, load, store
from gpu_topics.backend.cpu.vectors.types import LANES

MOST_PRIOR, MOST_LOG_PRIOR = 1e6, 13.815511

OwnPrior = namedtuple("OwnPrior", "ids weights table entries exponential")  # the first, pointers


@inlined
def own_prior(ids: Any, weights: Any, table: Any, entries: int, exponential: int) -> Any:
    return OwnPrior(pointer(ids), pointer(weights), pointer(table), entries, exponential)


@inlined
def add_own_prior(prior: Any, piece: int, long_row: int, counts: Any, width: int) -> None:
    if not prior.entries or long_row >= 0:
        return
    first = piece * prior.entries
    for index in range(0, width, LANES):
        sums = load(prior.table, index)
        for entry in range(first, first + prior.entries):
            row = advanced(prior.table, (prior.ids[entry] + 1) * width)
            sums = sums + load(row, index) * prior.weights[entry]
        if prior.exponential:
            sums = exp_of_negative(0.0 - at_least(MOST_LOG_PRIOR - sums, 0.0)) * MOST_PRIOR
        store(counts, index, load(counts, index) + sums)
