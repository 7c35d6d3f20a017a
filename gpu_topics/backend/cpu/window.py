"""Twin of `kernels/window.cu`."""

from typing import Any

import numpy as np

from ..base import Array
from .categorical import draw_from_products
from .compiler import inlined
from .random import random_bits, uniform
from .simd import LANES, advanced, keep_alive, pointer, prefetch
from .window_links import context_of, is_dense, is_private, own_of, start_of
from .window_weights import count_slots, fetch_rows, pair_count, weigh_lags, weigh_topics

TURNS = 4  # pieces sampled in turn, so that one's draw overlaps the next one's
MOST_LAGS = 32
LINKS_AHEAD = 6


@inlined
def _second_uniform(bits: Any) -> Any:
    return uniform(bits << np.uint64(41))


@inlined
def _start_counts(
    values: Any, length: int, long_row: int, long_table: Any, size: int, counts: Any
) -> None:
    for index in range(size):
        counts[index] = np.float32(0) if long_row < 0 else long_table[long_row * size + index]
    if long_row < 0:
        for step in range(length):
            counts[values[step]] += np.float32(1)


@inlined
def _change(counts: Any, weights: Any, prior: Any, index: int, change: Any, live: Any) -> None:
    counts[index] += change
    weights[index] = counts[index] + prior[index] * live


def sample_window(
    first: int,
    last: int,
    order: Array,
    starts: Array,
    lengths: Array,
    leads: Array,
    keys: Array,
    long_rows: Array,
    long_topics: Array,
    long_lags: Array,
    proportions_drawn: int,
    words: Array,
    start_symbol: int,
    links: Array,
    slots: Array,
    cells: Array,
    inverses: Array,
    base: Array,
    base_stride: int,
    scale: Array,
    alpha: Array,
    gamma: Array,
    width: int,
    window: int,
    strength: float,
    own_table: float,
    learning: int,
    key: int,
    topics: Array,
    lags: Array,
    tables: Array,
) -> None:
    words, links, slots, cells = pointer(words), pointer(links), pointer(slots), pointer(cells)
    inverses, base, scale = pointer(inverses), pointer(base), pointer(scale)
    alpha, gamma = pointer(alpha), pointer(gamma)
    topics, lags, tables = pointer(topics), pointer(lags), pointer(tables)
    lag_width, one = (window + LANES - 1) // LANES * LANES, np.float32(1)
    # A turn's floats: pi, its counts, the lags' running sums, theta, its counts, the likelihoods.
    floats = 3 * MOST_LAGS + 3 * width
    float_room = np.empty(TURNS * floats + width + LANES, np.float32)
    all_floats = advanced(pointer(float_room), (-np.int64(float_room.ctypes.data) & 63) // 4)
    scratch = advanced(all_floats, TURNS * floats)
    # A turn's contexts run backwards, so that each token's lie in the order of the lags.
    span = lengths[order[first]] + window
    context_room = np.empty(TURNS * span, np.int32)
    found_room = np.empty(window * (width // LANES + 1) + 1, np.int64)
    turn_room, live_room = np.empty(4 * TURNS, np.int64), np.empty(TURNS, np.float32)
    found, lives, begins = pointer(found_room), pointer(live_room), pointer(turn_room)
    sizes, piece_keys = advanced(begins, TURNS), advanced(begins, 2 * TURNS)
    drawn = advanced(begins, 3 * TURNS)

    for batch in range(first, last, TURNS):
        turns = min(TURNS, last - batch)
        for turn in range(turns):
            piece = order[batch + turn]
            begin, size, long_row = starts[piece], lengths[piece], np.int64(long_rows[piece])
            begins[turn], sizes[turn], piece_keys[turn] = begin, size, random_bits(key, keys[piece])
            live = lives[turn] = np.float32(long_row < 0 or not proportions_drawn)
            pi = advanced(all_floats, turn * floats)
            lag_counts, theta = advanced(pi, MOST_LAGS), advanced(pi, 3 * MOST_LAGS)
            counts = advanced(theta, width)
            _start_counts(advanced(topics, begin), size, long_row, long_topics, width, counts)
            _start_counts(advanced(lags, begin), size, long_row, long_lags, lag_width, lag_counts)
            for index in range(width):
                theta[index] = counts[index] + alpha[index] * live
            for index in range(window):
                pi[index] = lag_counts[index] + gamma[index] * live
            contexts = advanced(pointer(context_room), (turn + 1) * span - window - size)
            for back in range(size + window):
                word = context_of(advanced(words, begin), size, back, leads[piece], start_symbol)
                contexts[back] = word * width

        for step in range(sizes[0]):
            while sizes[turns - 1] <= step:
                turns -= 1
            for turn in range(turns):
                token, live = begins[turn] + step, lives[turn]
                coming = token + (step + 1 < sizes[turn])
                prefetch(advanced(links, (token + LINKS_AHEAD) * window))
                prefetch(advanced(links, (token + LINKS_AHEAD) * window + window // 2))
                fetch_rows(advanced(links, coming * window), window, slots, width)
                for index in range(0, width, LANES):
                    prefetch(advanced(base, words[coming] * base_stride + index))
                    prefetch(advanced(inverses, words[token] * width + index))

                pi = advanced(all_floats, turn * floats)
                running, theta = advanced(pi, 2 * MOST_LAGS), advanced(pi, 3 * MOST_LAGS)
                likelihoods = advanced(theta, 2 * width)
                contexts = advanced(pointer(context_room), (turn + 1) * span - window - step)
                own_links = advanced(links, token * window)
                base_row = advanced(base, words[token] * base_stride)
                old_topic, old_lag = np.int64(topics[token]), np.int64(lags[token])
                _change(advanced(theta, width), theta, alpha, old_topic, -live, live)
                _change(advanced(pi, MOST_LAGS), pi, gamma, old_lag, -live, live)
                rows = own_links, contexts, pi, window, slots, cells, inverses
                weigh_topics(*rows, base_row, scale, width, found, likelihoods)
                # The old topic is weighed afresh, without the token.
                own_context = contexts[old_lag] if learning else -1
                inverse = one / max(one / inverses[contexts[old_lag] + old_topic] - one, strength)
                prior = (base_row[old_topic] - own_table * tables[token]) * scale[old_topic]
                total = weigh_lags(*rows, old_topic, prior, own_context, inverse, running)
                likelihoods[old_topic] = total

            for turn in range(turns):
                theta = advanced(all_floats, turn * floats + 3 * MOST_LAGS)
                u = uniform(random_bits(np.uint64(piece_keys[turn]), np.uint64(step)))
                drawn[turn] = draw_from_products(
                    theta, advanced(theta, 2 * width), scratch, width, u
                )

            for turn in range(turns):
                token, live = begins[turn] + step, lives[turn]
                pi = advanced(all_floats, turn * floats)
                running, theta = advanced(pi, 2 * MOST_LAGS), advanced(pi, 3 * MOST_LAGS)
                contexts = advanced(pointer(context_room), (turn + 1) * span - window - step)
                own_links = advanced(links, token * window)
                old_topic, old_lag = np.int64(topics[token]), np.int64(lags[token])
                topic = drawn[turn] if drawn[turn] < width else old_topic
                stays = topic == old_topic
                own_base = own_table * np.float32(tables[token] & stays)
                prior = (base[words[token] * base_stride + topic] - own_base) * scale[topic]
                bits = random_bits(np.uint64(piece_keys[turn]), np.uint64(step))
                lag = 0
                if window > 1:
                    if not stays:
                        rows = own_links, contexts, pi, window, slots, cells, inverses
                        weigh_lags(*rows, topic, prior, -1, one, running)
                    target = running[window - 1] * _second_uniform(bits)
                    for index in range(window):
                        lag += running[index] <= target
                    lag = lag if lag < window else int(old_lag)
                _change(advanced(theta, width), theta, alpha, topic, live, live)
                _change(advanced(pi, MOST_LAGS), pi, gamma, lag, live, live)
                topics[token], lags[token] = topic, lag

                link, old_link = own_links[lag], own_links[old_lag]
                if learning and base_stride:
                    more = random_bits(bits, np.uint64(1))
                    holds_token = stays & (contexts[lag] == contexts[old_lag])
                    before = count_slots(slots, start_of(link), own_of(link), topic)
                    before -= holds_token & (own_of(old_link) < own_of(link))
                    others = pair_count(link, slots, cells, topic) - holds_token
                    anywhere = np.int64(_second_uniform(more) * np.float32(others + 1))
                    j = np.float32(before + anywhere * is_dense(link))
                    tables[token] = uniform(more) * (prior + j) <= prior
                if is_private(old_link | link):
                    if is_private(old_link):
                        slots[start_of(old_link) + own_of(old_link)] = 0
                    if is_private(link):
                        slots[start_of(link) + own_of(link)] = topic + 1
    keep_alive(float_room, context_room, found_room, turn_room, live_room)
