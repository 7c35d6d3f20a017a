"""Tokens of sixteen pieces, turned so that each step is a vector, for the twin of `window.cu`.

A token's state is `topic | lag << 16 | table << 24`. A word is held as the start of its row, and
the steps' words run backwards, so that a step's contexts follow its word in the order of the lags.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.pointers import advanced, load_where, prefetch, store_where
from gpu_topics.backend.cpu.simd import convert, counting_from, transpose
from gpu_topics.backend.cpu.slots import SLOTS, STRETCH
from gpu_topics.backend.cpu.vector_math import load, store


@inlined
def load_numbers(values: Any, first: int, inside: Any) -> Any:
    return convert(load_where(advanced(values, first), inside), np.int32)


@inlined
def fetch_tokens(values: Any, token: int) -> None:
    """Asks for 64 tokens' topics, lags, tables and homes, as pieces lie far apart."""
    topics, lags, tables, homes = values
    prefetch(advanced(tables, token))
    for half in 0, 32:
        prefetch(advanced(topics, token + half))
        prefetch(advanced(lags, token + half))
        prefetch(advanced(homes, token + half))
        prefetch(advanced(homes, token + half + 16))


@inlined
def load_steps(slots: Any, used: int, start: int, text: Any, width: int, rows: Any) -> None:
    """Fills `slots.olds` with states, and `rows` and the vectors before it with words."""
    words, topics, lags, tables = text
    for slot in range(SLOTS):
        token = slots.starts[slot] + start
        inside = counting_from(start) < (slots.lengths[slot] if slot < used else 0)
        store(slots.words, slot * STRETCH, load_where(advanced(words, token), inside) * width)
        state = load_numbers(topics, token, inside) | load_numbers(lags, token, inside) << 16
        store(slots.olds, slot * STRETCH, state | load_numbers(tables, token, inside) << 24)
        prefetch(advanced(words, token + 2 * STRETCH))
        prefetch(advanced(tables, token + 2 * STRETCH))
    transpose(slots.words)
    transpose(slots.olds)
    for step in range(STRETCH):
        store(rows, -step * SLOTS, load(slots.words, step * SLOTS))


@inlined
def store_steps(slots: Any, used: int, start: int, text: Any) -> None:
    """Writes back the states in `slots.news`."""
    _, topics, lags, tables = text
    transpose(slots.news)
    for slot in range(used):
        token, inside = slots.starts[slot] + start, counting_from(start) < slots.lengths[slot]
        state = load(slots.news, slot * STRETCH)
        store_where(advanced(topics, token), inside, convert(state, np.uint16))
        store_where(advanced(lags, token), inside, convert(state >> 16 & 0xFF, np.uint16))
        store_where(advanced(tables, token), inside, convert(state >> 24, np.uint8))
