"""Twin of `kernels/window.cu`: sixteen pieces side by side, one in each lane.

Tokens are turned so that each step is a vector. A token's state is `topic | lag << 16 | table <<
24`. A word is held as the start of its row, and the steps' words run backwards, so that a step's
contexts follow its word in the order of the lags. Arrays of lags hold a vector for each lag.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.categorical import accumulate, draw_sixteen
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.document_prior import add_own_prior, own_prior
from gpu_topics.backend.cpu.random import random_bits, uniform_pair
from gpu_topics.backend.cpu.vectors.pointers import (
    advanced,
    as_integers,
    gather,
    keep_alive,
    load_where,
    pointer,
    prefetch,
    prefetch_span,
    store_where,
)
from gpu_topics.backend.cpu.vectors.simd import (
    at_least,
    convert,
    counting_from,
    load,
    mask_bits,
    select,
    splat,
    store,
    transpose,
)
from gpu_topics.backend.cpu.vectors.slots import (
    SLOTS,
    STRETCH,
    aligned,
    count_topics,
    load_numbers,
    new_slots,
    place_pieces,
    slot_bits,
)
from gpu_topics.backend.cpu.vectors.types import LANES
from gpu_topics.backend.cpu.window_links import (
    context_of,
    homes_of,
    is_dense,
    own_of,
)
from gpu_topics.backend.cpu.window_rows import (
    LINES_FETCHED,
    add_dense,
    add_slots,
    count_dense,
    count_earlier,
    count_held,
    fetch_first_links,
    fetch_rows,
    fetch_wide_rows,
    list_dense,
    new_lists,
    read_slots,
    write_private,
)

FIXED_WIDTH = FIXED_WINDOW = 0  # see compiler.py
LINES_AT_ONCE = 4


@inlined
def fetch_piece(text: Any, links: Any, start: int, length: int, window: int) -> None:
    """Asks for what the first steps read, as pieces lie far apart."""
    words, topics, lags, tables, _ = text
    prefetch_span(topics, start, min(length, 256))
    prefetch_span(lags, start, min(length, 256))
    prefetch_span(words, start, STRETCH)
    prefetch(advanced(tables, start))
    fetch_first_links(links, start, window)


@inlined
def load_steps(slots: Any, used: int, start: int, text: Any, width: int, rows: Any) -> None:
    """Fills `slots.olds` with states, and `rows` and the vectors before it with words."""
    words, topics, lags, tables, homes = text
    for slot in range(SLOTS):
        token = slots.starts[slot] + start
        inside = counting_from(start) < (slots.lengths[slot] if slot < used else 0)
        store(slots.words, slot * STRETCH, load_where(advanced(words, token), inside) * width)
        state = load_numbers(topics, token, inside) | load_numbers(lags, token, inside) << 16
        store(slots.olds, slot * STRETCH, state | load_numbers(tables, token, inside) << 24)
        prefetch(advanced(words, token + 2 * STRETCH))
        prefetch(advanced(tables, token + 2 * STRETCH))
        prefetch(advanced(homes, token + STRETCH - 1))
    transpose(slots.words)
    transpose(slots.olds)
    for step in range(STRETCH):
        store(rows, -step * SLOTS, load(slots.words, step * SLOTS))


@inlined
def store_steps(slots: Any, used: int, start: int, text: Any, new_homes: Any) -> None:
    """Writes back the states in `slots.news`, and their homes."""
    _, topics, lags, tables, homes = text
    transpose(slots.news)
    transpose(new_homes)
    for slot in range(used):
        token, inside = slots.starts[slot] + start, counting_from(start) < slots.lengths[slot]
        state = load(slots.news, slot * STRETCH)
        store_where(advanced(topics, token), inside, convert(state, np.uint16))
        store_where(advanced(lags, token), inside, convert(state >> 16 & 0xFF, np.uint16))
        store_where(advanced(tables, token), inside, convert(state >> 24, np.uint8))
        store_where(advanced(homes, token), inside, load(new_homes, slot * STRETCH))


@inlined
def change_lags(
    pi: Any, lag_counts: Any, gamma: Any, window: int, lags: Any, by: Any, live: Any
) -> None:
    for lag in range(window):
        count = load(lag_counts, lag * SLOTS) + select(lags == lag, by, 0)
        store(lag_counts, lag * SLOTS, count)
        store(pi, lag * SLOTS, count + live * gamma[lag])


@inlined
def at_lags(table: Any, window: int, lags: Any) -> Any:
    chosen = load(table, 0)
    for lag in range(1, window):
        chosen = select(lags == lag, load(table, lag * SLOTS), chosen)
    return chosen


@inlined
def _others(counts: Any, holds_token: Any) -> Any:
    return convert(at_least(select(holds_token, counts - 1, counts), 0), np.float32)


@inlined
def weigh_lags(
    weights: Any,
    counts: Any,
    window: int,
    without: Any,
    running: Any,
    topics: Any,
    prior: Any,
    own_contexts: Any,
) -> Any:
    """Running sums over lags for each token's topic, and their totals.

    A token is itself counted where `own_contexts` says, and there its inverse is `without`.
    """
    pi, contexts, inverses = weights
    total = splat(np.float32(0))
    for place in range(0, window * SLOTS, SLOTS):
        holds_token = load(contexts, place) == own_contexts
        inverse = select(holds_token, without, gather(inverses, load(contexts, place) + topics))
        others = _others(load(counts, place), holds_token)
        total = total + load(pi, place) * inverse * (others + prior)
        store(running, place, total)
    return total


@inlined
def draw_lags(running: Any, window: int, target: Any, otherwise: Any) -> Any:
    lags = splat(np.int32(0))
    for lag in range(window):
        lags = select(load(running, lag * SLOTS) <= target, lag + 1, lags)
    return select(lags < window, lags, otherwise)


@inlined
def draw_tables(
    rows: Any, in_use: int, links: Any, topics: Any, others: Any, passed: Any, prior: Any, bits: Any
) -> Any:
    """The j-th token of a cell opens a table with probability prior / (prior + j).

    A dense row does not say which token is which, so there j is drawn evenly. In a row of slots,
    j does not count the token's old slot, if it has `passed` that.
    """
    u, other_u = uniform_pair(random_bits(bits, np.uint64(1)))
    wanted = in_use & mask_bits((others > 0) & (own_of(links) > 0))
    earlier = _others(count_earlier(rows, wanted, links, topics), passed)
    anywhere = convert(convert(other_u * (others + 1.0), np.int32), np.float32)
    j = select(is_dense(links) > 0, anywhere, earlier)
    return select(u * (prior + j) <= prior, splat(np.int32(1)), 0)


@inlined
def _weigh_unseen(
    pi: Any, contexts: Any, window: int, inverses: Any, base: Any, scale: Any, width: int, out: Any
) -> None:
    """The part of each topic's likelihood that comes from the prior, summed over lags."""
    last = width - LANES
    for a in range(0, width, LINES_AT_ONCE * LANES):
        b, c, d = min(a + LANES, last), min(a + 2 * LANES, last), min(a + 3 * LANES, last)
        row, weight = advanced(inverses, contexts[0]), pi[0]
        at_a, at_b = load(row, a) * weight, load(row, b) * weight
        at_c, at_d = load(row, c) * weight, load(row, d) * weight
        for lag in range(1, window):
            row, weight = advanced(inverses, contexts[lag * SLOTS]), pi[lag * SLOTS]
            at_a, at_b = at_a + load(row, a) * weight, at_b + load(row, b) * weight
            at_c, at_d = at_c + load(row, c) * weight, at_d + load(row, d) * weight
        at_a, at_b = at_a * load(base, a) * load(scale, a), at_b * load(base, b) * load(scale, b)
        at_c, at_d = at_c * load(base, c) * load(scale, c), at_d * load(base, d) * load(scale, d)
        store(out, a, at_a)
        store(out, b, at_b)
        store(out, c, at_c)
        store(out, d, at_d)


@inlined
def _change_topic(
    theta: Any, counts: Any, row: int, alpha: Any, topic: int, by: Any, live: Any
) -> None:
    count = counts[row + topic] = counts[row + topic] + by
    theta[row + topic] = count + alpha[topic] * live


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
    prior_ids: Array,
    prior_weights: Array,
    prior_table: Array,
    prior_entries: int,
    prior_exponential: int,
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
    homes: Array,
) -> None:
    span, rows, cells = FIXED_WIDTH or np.int64(width), pointer(slots), pointer(cells)
    window = FIXED_WINDOW or window
    words, links, inverses, base = pointer(words), pointer(links), pointer(inverses), pointer(base)
    scale, alpha, gamma = pointer(scale), pointer(alpha), pointer(gamma)
    text = words, pointer(topics), pointer(lags), pointer(tables), pointer(homes)
    backs_off, lag_span = np.int32(base_stride != 0), (window + LANES - 1) // LANES * LANES
    steps = lengths[order[first]] + STRETCH

    priors = own_prior(prior_ids, prior_weights, prior_table, prior_entries, prior_exponential)
    pieces, piece_room = new_slots()
    linked, coming, lists, list_room = new_lists(window, span)
    room = np.zeros(SLOTS * (4 * span + 5 * window + steps + 48), np.float32)
    theta, by_topic, by_lag = aligned(room), SLOTS * span, SLOTS * window
    counts, likelihoods = advanced(theta, by_topic), advanced(theta, 2 * by_topic)
    running, pi = advanced(theta, 3 * by_topic), advanced(theta, 4 * by_topic)
    lag_counts, lag_sums = advanced(pi, by_lag), advanced(pi, 2 * by_lag)
    pairs, totals = as_integers(advanced(pi, 3 * by_lag)), advanced(pi, 4 * by_lag)
    lives = advanced(totals, SLOTS * LANES)
    chosen = as_integers(advanced(lives, SLOTS))
    new_homes = advanced(chosen, SLOTS)
    first_words = advanced(new_homes, (STRETCH + steps) * SLOTS)

    for batch in range(first, last, SLOTS):
        used = min(SLOTS, last - batch)
        place_pieces(pieces, order[batch : batch + used], starts, lengths, keys, key, *text[:2])
        for slot in range(used):
            piece, row = order[batch + slot], slot * span
            if batch + SLOTS + slot < last:
                later = order[batch + SLOTS + slot]
                fetch_piece(text, links, starts[later], lengths[later], window)
            live = lives[slot] = np.float32(long_rows[piece] < 0 or not proportions_drawn)
            long_row = long_rows[piece]
            count_topics(
                pieces, slot, text[1], pointer(long_topics), long_row, advanced(counts, row), span
            )
            add_own_prior(priors, np.int64(piece), long_row, advanced(counts, row), span)
            for index in range(0, span, LANES):
                store(theta, row + index, load(counts, row + index) + load(alpha, index) * live)
            count_topics(pieces, slot, text[2], pointer(long_lags), long_row, totals, lag_span)
            for lag in range(window):
                lag_counts[lag * SLOTS + slot] = totals[lag]
                word = context_of(
                    advanced(words, starts[piece]), 0, lag, leads[piece], start_symbol
                )
                first_words[(lag + 1) * SLOTS + slot] = word * span
        live = load(lives, 0)
        for slot in range(used):
            own_links = advanced(links, pieces.starts[slot] * window)
            fetch_rows(linked, slot, own_links, window, rows, span)

        for start in range(0, pieces.lengths[0], STRETCH):
            loaded = used
            load_steps(pieces, loaded, start, text, span, advanced(first_words, -start * SLOTS))
            for step in range(start, min(start + STRETCH, pieces.lengths[0])):
                own_words = advanced(first_words, -step * SLOTS)
                contexts = advanced(own_words, SLOTS)
                olds = advanced(pieces.olds, (step - start) * SLOTS)
                news = advanced(pieces.news, (step - start) * SLOTS)
                going_on = used
                while going_on and pieces.lengths[going_on - 1] <= step + 1:
                    going_on -= 1

                # Take each token out of its document, and weigh every topic.
                old_topics, old_lags = load(olds, 0) & 0xFFFF, load(olds, 0) >> 16 & 0xFF
                change_lags(pi, lag_counts, gamma, window, old_lags, 0 - live, live)
                store(chosen, 0, old_topics)
                for slot in range(used):
                    token, row = pieces.starts[slot] + step, slot * span
                    if slot < going_on:
                        own_links = advanced(links, (token + 1) * window)
                        fetch_rows(coming, slot, own_links, window, rows, span)
                        for index in range(0, min(span, LINES_FETCHED * LANES), LANES):
                            prefetch(advanced(base, words[token + 1] * base_stride + index))
                            prefetch(advanced(inverses, own_words[slot] + index))
                    _change_topic(
                        theta, counts, row, alpha, chosen[slot], -lives[slot], lives[slot]
                    )
                    own = advanced(pi, slot), advanced(contexts, slot), window, inverses
                    base_row = advanced(base, own_words[slot] * backs_off)
                    _weigh_unseen(*own, base_row, scale, span, advanced(likelihoods, row))
                fetch_wide_rows(lists, coming, going_on, window, cells, span)
                weights = pi, contexts, inverses
                runs = read_slots(lists, linked, used, window, rows, chosen, pairs)
                dense = list_dense(lists, linked, used, window)
                count_dense(linked, lists.dense, dense, cells, chosen, pairs)
                add_dense(linked, lists.dense, dense, cells, weights, span, likelihoods)
                entries = add_slots(lists.held, runs, rows, weights, span, likelihoods)

                # The old topic is weighed afresh, without the token.
                old_contexts = at_lags(contexts, window, old_lags)
                total = 1.0 / gather(inverses, old_contexts + old_topics)
                without = 1.0 / at_least(total - 1.0, strength)
                counted_at = old_contexts | (0 if learning else -1)
                base_rows = load(own_words, 0) * backs_off
                own_base = convert(load(olds, 0) >> 24, np.float32) * own_table
                prior = gather(base, base_rows + old_topics) - own_base
                prior *= gather(scale, old_topics)
                weighing = weights, pairs, window, without, lag_sums
                store(totals, 0, weigh_lags(*weighing, old_topics, prior, counted_at))
                for slot in range(used):
                    likelihoods[slot * span + chosen[slot]] = totals[slot]

                # Draw the topic.
                for slot in range(used):
                    left, right = advanced(theta, slot * span), advanced(likelihoods, slot * span)
                    sums = accumulate(left, right, advanced(running, slot * span), span)
                    store(totals, slot * LANES, sums)
                bits = slot_bits(pieces, step)
                topic_u, lag_u = uniform_pair(bits)
                drawn = draw_sixteen(totals, running, span, topic_u)
                drawn_scale = gather(scale, drawn)
                stays = (drawn == old_topics) | (drawn_scale == 0)
                drawn, counted_at = select(stays, old_topics, drawn), select(stays, counted_at, -1)
                prior = select(stays, prior, gather(base, base_rows + drawn) * drawn_scale)

                # Draw the lag given the topic, and put each token back.
                store(chosen, 0, drawn)
                for place in range(0, by_lag, SLOTS):
                    store(pairs, place, select(stays, load(pairs, place), 0))
                count_held(lists.held, entries, chosen, pairs)
                count_dense(linked, lists.dense, dense, cells, chosen, pairs)
                new_lags = old_lags
                if window > 1:
                    total = weigh_lags(*weighing, drawn, prior, counted_at)
                    new_lags = draw_lags(lag_sums, window, total * lag_u, old_lags)
                change_lags(pi, lag_counts, gamma, window, new_lags, live, live)
                for slot in range(used):
                    _change_topic(
                        theta, counts, slot * span, alpha, chosen[slot], lives[slot], lives[slot]
                    )

                # Draw the table, and record the new state.
                old_links = at_lags(linked, window, old_lags)
                new_links = at_lags(linked, window, new_lags)
                state, in_use = drawn | new_lags << 16, (1 << used) - 1
                moved = in_use & mask_bits(state != load(olds, 0) & 0xFFFFFF)
                if learning and backs_off:
                    holds_token = at_lags(contexts, window, new_lags) == counted_at
                    others = _others(at_lags(pairs, window, new_lags), holds_token)
                    passed = holds_token & (own_of(old_links) < own_of(new_links))
                    tabled = draw_tables(
                        rows, in_use, new_links, drawn, others, passed, prior, bits
                    )
                    state |= tabled << 24
                store(news, 0, state)
                store(new_homes, (step - start) * SLOTS, homes_of(new_links, drawn))
                write_private(rows, moved, old_links, splat(np.int32(0)))
                write_private(rows, moved, new_links, drawn + 1)
                linked, coming, used = coming, linked, going_on
            store_steps(pieces, loaded, start, text, new_homes)
    keep_alive(piece_room, list_room, room)
