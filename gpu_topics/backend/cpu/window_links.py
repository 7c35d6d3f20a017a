"""Twin of `kernels/window_links.cuh`. A `link` may also be a vector of links."""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.simd import convert, select

DENSE = 1 << 61


@inlined
def start_of(link: Any) -> Any:
    return link & 0xFFFFFFFF


@inlined
def size_of(link: Any) -> Any:
    return link >> 32 & 0x3FFF


@inlined
def own_of(link: Any) -> Any:
    return link >> 46 & 0x3FFF


@inlined
def slot_of(link: Any) -> Any:
    """This occurrence's own."""
    return start_of(link) + own_of(link)


@inlined
def is_private(link: Any) -> Any:
    return link >> 60 & 1


@inlined
def is_dense(link: Any) -> Any:
    return link >> 61


@inlined
def homes_of(links: Any, topics: Any) -> Any:
    cells = convert(start_of(links) >> 1, np.int32) + topics
    return select(is_dense(links) > 0, 0 - cells, convert(slot_of(links), np.int32))


@inlined
def context_of(words: Any, step: int, lag: int, lead: int, start_symbol: int) -> Any:
    return np.int64(words[step - lag - 1] if lag < step + lead else start_symbol)
