"""Twin of `kernels/window_links.cuh`."""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined


@inlined
def start_of(link: int) -> int:
    return link & 0xFFFFFFFF


@inlined
def size_of(link: int) -> int:
    return link >> 32 & 0x3FFF


@inlined
def own_of(link: int) -> int:
    return link >> 46 & 0x3FFF


@inlined
def slot_of(link: int) -> int:
    """This occurrence's own."""
    return start_of(link) + own_of(link)


@inlined
def is_private(link: int) -> int:
    return link >> 60 & 1


@inlined
def is_dense(link: int) -> int:
    return link >> 61


@inlined
def home_of(link: int, topic: int) -> int:
    return -((start_of(link) >> 1) + topic) if is_dense(link) else slot_of(link)


@inlined
def context_of(words: Any, step: int, lag: int, lead: int, start_symbol: int) -> Any:
    return np.int64(words[step - lag - 1] if lag < step + lead else start_symbol)
