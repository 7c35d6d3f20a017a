"""Twin of `kernels/window.cu`: sixteen pieces side by side, one in each lane."""

from typing import Any

import numpy as np

from gpu_topics.backend.base import Array
from gpu_topics.backend.cpu.categorical import accumulate, draw_sixteen
from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.pointers import (
    advanced,
    as_integers,
    gather,
    keep_alive,
    pointer,
    prefetch,
)
from gpu_topics.backend.cpu.random import random_bits, uniform_pair
from gpu_topics.backend.cpu.simd import convert, select
from gpu_topics.backend.cpu.slots import (
    SLOTS,
    STRETCH,
    aligned,
    count_topics,
    new_slots,
    place_pieces,
    slot_bits,
)
from gpu_topics.backend.cpu.vector_math import load, store
from gpu_topics.backend.cpu.vector_type import LANES
from gpu_topics.backend.cpu.window_lags import (
    at_lags,
    change_lags,
    draw_lags,
    draw_tables,
    weigh_lags,
)
from gpu_topics.backend.cpu.window_links import context_of, home_of, is_private, slot_of
from gpu_topics.backend.cpu.window_rows import (
    add_rows,
    count_pairs,
    fetch_rows,
    new_lists,
    read_rows,
)
from gpu_topics.backend.cpu.window_stretch import fetch_tokens, load_steps, store_steps

FIXED_WIDTH = 0  # see compiler.py
LINES_AT_ONCE = 4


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


@inlined
def _write_slot(rows: Any, slot: int, value: int, spare: Any) -> None:
    """Slot 0 stands for none; writing to this thread's spare place then saves a branch."""
    (advanced(rows, slot) if slot else spare)[0] = value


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
    homes: Array,
) -> None:
    span, rows, cells = FIXED_WIDTH or np.int64(width), pointer(slots), pointer(cells)
    words, links, inverses, base = pointer(words), pointer(links), pointer(inverses), pointer(base)
    scale, alpha, gamma = pointer(scale), pointer(alpha), pointer(gamma)
    text = words, pointer(topics), pointer(lags), pointer(tables)
    backs_off, lag_span = np.int32(base_stride != 0), (window + LANES - 1) // LANES * LANES
    steps = lengths[order[first]] + STRETCH

    pieces, piece_room = new_slots()
    spare_room = np.empty(4 * LANES, np.uint16)
    spare = advanced(pointer(spare_room), 2 * LANES)
    (lists, room_a), (coming_lists, room_b) = new_lists(window, span), new_lists(window, span)
    room = np.zeros(SLOTS * (4 * span + 5 * window + steps + 32), np.float32)
    theta, by_topic, by_lag = aligned(room), SLOTS * span, SLOTS * window
    counts, likelihoods = advanced(theta, by_topic), advanced(theta, 2 * by_topic)
    running, pi = advanced(theta, 3 * by_topic), advanced(theta, 4 * by_topic)
    lag_counts, lag_sums = advanced(pi, by_lag), advanced(pi, 2 * by_lag)
    pairs, totals = as_integers(advanced(pi, 3 * by_lag)), advanced(pi, 4 * by_lag)
    lives = advanced(totals, SLOTS * LANES)
    chosen = as_integers(advanced(lives, SLOTS))
    own_contexts, own_slots = advanced(chosen, SLOTS), advanced(chosen, 2 * SLOTS)
    private_slots, first_words = advanced(chosen, 3 * SLOTS), advanced(chosen, (4 + steps) * SLOTS)

    for batch in range(first, last, SLOTS):
        used = min(SLOTS, last - batch)
        place_pieces(pieces, order[batch : batch + used], starts, lengths, keys, key, *text[:2])
        for slot in range(used):
            piece, row = order[batch + slot], slot * span
            if batch + slot + 2 < last:
                coming_piece = order[batch + slot + 2]
                for token in range(0, min(lengths[coming_piece], 512), 64):
                    fetch_tokens((*text[1:], pointer(homes)), starts[coming_piece] + token)
            live = lives[slot] = np.float32(long_rows[piece] < 0 or not proportions_drawn)
            long_row = long_rows[piece]
            count_topics(
                pieces, slot, text[1], pointer(long_topics), long_row, advanced(counts, row), span
            )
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
        linked = fetch_rows(lists, pieces, used, 0, links, window, rows, span)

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
                coming = fetch_rows(
                    coming_lists, pieces, going_on, step + 1, links, window, rows, span
                )

                # Take each token out of its document, and weigh every topic.
                old_topics, old_lags = load(olds, 0) & 0xFFFF, load(olds, 0) >> 16 & 0xFF
                change_lags(pi, lag_counts, gamma, window, old_lags, 0 - live, live)
                for slot in range(used):
                    token, row = pieces.starts[slot] + step, slot * span
                    next_word = words[token + (slot < going_on)]
                    for index in range(0, min(span, 8 * LANES), LANES):
                        prefetch(advanced(base, next_word * base_stride + index))
                        prefetch(advanced(inverses, own_words[slot] + index))
                    link = links[token * window + (olds[slot] >> 16 & 0xFF)]
                    own_slots[slot] = slot_of(link)
                    private_slots[slot] = slot_of(link) * is_private(link)
                    old = olds[slot] & 0xFFFF
                    _change_topic(theta, counts, row, alpha, old, -lives[slot], lives[slot])
                    own = advanced(pi, slot), advanced(contexts, slot), window, inverses
                    base_row = advanced(base, own_words[slot] * backs_off)
                    _weigh_unseen(*own, base_row, scale, span, advanced(likelihoods, row))
                dense, held = read_rows(lists, linked, rows, own_slots)
                add_rows(lists, dense, held, cells, pi, contexts, inverses, span, likelihoods)

                # The old topic is weighed afresh, without the token.
                counted_at = at_lags(contexts, window, old_lags) | (0 if learning else -1)
                base_rows = load(own_words, 0) * backs_off
                own_base = convert(load(olds, 0) >> 24, np.float32) * own_table
                counting = lists, dense, held, cells, contexts, window, chosen, own_contexts, pairs
                weighing = pi, contexts, pairs, window, inverses, strength
                store(chosen, 0, old_topics)
                store(own_contexts, 0, counted_at)
                count_pairs(*counting)
                prior = (gather(base, base_rows + old_topics) - own_base) * gather(
                    scale, old_topics
                )
                store(totals, 0, weigh_lags(*weighing, old_topics, prior, counted_at, lag_sums))
                for slot in range(used):
                    likelihoods[slot * span + chosen[slot]] = totals[slot]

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

                store(chosen, 0, drawn)
                store(own_contexts, 0, counted_at)
                count_pairs(*counting)
                new_lags = old_lags
                if window > 1:
                    total = weigh_lags(*weighing, drawn, prior, counted_at, lag_sums)
                    new_lags = draw_lags(lag_sums, window, total * lag_u, old_lags)
                change_lags(pi, lag_counts, gamma, window, new_lags, live, live)
                state = drawn | new_lags << 16
                if learning and backs_off:
                    u, other_u = uniform_pair(random_bits(bits, np.uint64(1)))
                    state |= draw_tables(at_lags(pairs, window, new_lags), prior, u, other_u) << 24
                store(news, 0, state)

                for slot in range(used):
                    topic = chosen[slot]
                    _change_topic(
                        theta, counts, slot * span, alpha, topic, lives[slot], lives[slot]
                    )
                    token = pieces.starts[slot] + step
                    link = links[token * window + (news[slot] >> 16 & 0xFF)]
                    pointer(homes)[token] = home_of(link, topic)
                    _write_slot(rows, private_slots[slot], 0, spare)
                    _write_slot(rows, slot_of(link) * is_private(link), topic + 1, spare)
                lists, coming_lists, linked, used = coming_lists, lists, coming, going_on
            store_steps(pieces, loaded, start, text)
    keep_alive(piece_room, room_a, room_b, room, spare_room)
