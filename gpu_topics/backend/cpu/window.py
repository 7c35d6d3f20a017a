"""Twin of `kernels/window.cu`: sixteen pieces side by side, one in each lane.

Tokens are turned so that each step is a vector. A token's state is `topic | lag << 16 | table <<
24`. A word is held as the start of its row, and the steps' words run backwards, so that a step's
contexts follow its word in the order of the lags. Arrays of lags hold a vector for each lag.

Most pairs have no row, and most slots of a row are empty. Branching on that for each token would be
a toss of a coin, so each stage lists what the next one needs, for all sixteen tokens at once.
A token's lag has the *place* `lag * 16 + slot` in `pi`, `contexts`, `others` and `ranks`.
"""

from collections import namedtuple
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
    store_where,
)
from gpu_topics.backend.cpu.vectors.simd import (
    convert,
    counting_from,
    load,
    lowest_bit,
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
    fetch_tokens,
    load_numbers,
    new_slots,
    place_pieces,
    slot_bits,
)
from gpu_topics.backend.cpu.vectors.types import LANES
from gpu_topics.backend.cpu.window_links import (
    context_of,
    home_of,
    is_dense,
    is_private,
    own_of,
    size_of,
    slot_of,
    start_of,
)

# Pointers. `dense` and `runs` are of places and their rows; `held` is of the slots that are in use.
Lists = namedtuple("Lists", "links places dense runs run_places held")
_PLACE = 0x1FF
FIXED_WIDTH = 0  # see compiler.py
LINES_AT_ONCE = 4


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


@inlined
def new_lists(window: int, width: int) -> tuple[Any, Any]:
    """The lists, and the array to keep alive. No row has more than `width` slots."""
    size = SLOTS * window + 1
    most_runs = size * (width // LANES)
    room = np.empty(3 * size + (2 + LANES) * most_runs, np.int64)
    links, runs = pointer(room), advanced(pointer(room), 3 * size)
    lists = Lists(
        links,
        advanced(links, size),
        advanced(links, 2 * size),
        runs,
        advanced(runs, most_runs),
        advanced(runs, 2 * most_runs),
    )
    return lists, room


@inlined
def fetch_rows(
    lists: Any, slots: Any, used: int, step: int, links: Any, window: int, rows: Any, width: int
) -> int:
    """Lists the links that have a row, and asks for those rows."""
    count = 0
    for slot in range(used):
        own = advanced(links, (slots.starts[slot] + step) * window)
        prefetch(advanced(own, 2 * window + 8))
        prefetch(advanced(own, 2 * window + 8 + window // 2))
        for lag in range(window):
            link = own[lag]
            lists.links[count], lists.places[count] = link, lag * SLOTS + slot
            count += link != 0
    for index in range(count):
        link = lists.links[index]
        row = advanced(rows, start_of(link))
        prefetch(row)
        prefetch(advanced(row, max(size_of(link), LANES - 1) + LANES * 2 * is_dense(link)))
        if width > 2 * LANES and is_dense(link):
            for line in range(2, min(width // LANES, 8)):
                prefetch(advanced(row, line * 2 * LANES))
    return count


@inlined
def read_rows(lists: Any, count: int, rows: Any, own_slots: Any) -> tuple[int, int]:
    """Lists the dense rows and the held slots, but for each token's own, and counts both."""
    dense = runs = held = 0
    for index in range(count):
        link, place = lists.links[index], lists.places[index]
        start, size = start_of(link), size_of(link)
        lists.dense[dense] = start << 8 | place  # a dense row's start is even
        dense += is_dense(link)
        place |= (start + own_of(link)) << 9
        while True:
            in_use = mask_bits(load(rows, start) > 0) & ((1 << min(size, LANES)) - 1)
            lists.runs[runs], lists.run_places[runs] = start << 16 | in_use, place
            runs += in_use != 0
            if size <= LANES:
                break
            start, size = start + LANES, size - LANES
    run = 0
    while run < runs:
        in_use, place = lists.runs[run], lists.run_places[run]
        at = (in_use >> 16) + lowest_bit(in_use)
        lists.held[held] = (rows[at] - 1) << 10 | (at < place >> 9) << 9 | place & _PLACE
        held += at != own_slots[place & (SLOTS - 1)]
        lists.runs[run] = in_use = in_use & (in_use - 1)
        run += in_use & 0xFFFF == 0
    return dense, held


@inlined
def add_rows(
    lists: Any,
    dense: int,
    held: int,
    cells: Any,
    pi: Any,
    contexts: Any,
    inverses: Any,
    width: int,
    likelihoods: Any,
) -> None:
    """Adds `pi * n_kcw * inverses[c, k]` to each slot's row of likelihoods."""
    for index in range(dense):
        place, counts = lists.dense[index] & _PLACE, advanced(cells, lists.dense[index] >> 9)
        row, weight = advanced(inverses, contexts[place]), pi[place]
        own = advanced(likelihoods, (place & (SLOTS - 1)) * width)
        for topic in range(0, width, LANES):
            seen = load(row, topic) * weight * convert(load(counts, topic), np.float32)
            store(own, topic, load(own, topic) + seen)
    for index in range(held):
        place, topic = lists.held[index] & _PLACE, lists.held[index] >> 10
        gain = pi[place] * inverses[contexts[place] + topic]
        likelihoods[(place & (SLOTS - 1)) * width + topic] += gain


@inlined
def count_pairs(
    lists: Any,
    dense: int,
    held: int,
    cells: Any,
    contexts: Any,
    window: int,
    topics: Any,
    own_contexts: Any,
    counts: Any,
) -> None:
    """For each place, the other tokens of its slot's topic in its row.

    For a row of slots, that is the low 16 bits, and above them stand those before its own slot.
    For a dense row it is -1 less their number. A token is counted where `own_contexts` says.
    """
    for lag in range(window):
        store(counts, lag * SLOTS, splat(np.int32(0)))
    for index in range(held):
        entry = lists.held[index]
        matches = entry >> 10 == topics[entry & (SLOTS - 1)]
        counts[entry & _PLACE] += (1 + ((entry & 0x200) << 7)) * matches
    for index in range(dense):
        place = lists.dense[index] & _PLACE
        slot = place & (SLOTS - 1)
        count = cells[(lists.dense[index] >> 9) + topics[slot]]
        counts[place] = -1 - count + (contexts[place] == own_contexts[slot])


@inlined
def _others(counts: Any) -> Any:
    return convert(select(counts < 0, -1 - counts, counts & 0xFFFF), np.float32)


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
def weigh_lags(
    pi: Any,
    contexts: Any,
    counts: Any,
    window: int,
    inverses: Any,
    strength: Any,
    topics: Any,
    prior: Any,
    own_contexts: Any,
    running: Any,
) -> Any:
    """Running sums over lags for each token's topic, and their totals."""
    total = splat(np.float32(0))
    for place in range(0, window * SLOTS, SLOTS):
        inverse = gather(inverses, load(contexts, place) + topics)
        without = 1.0 / inverse - 1.0
        without = 1.0 / select(without > strength, without, strength)
        inverse = select(load(contexts, place) == own_contexts, without, inverse)
        total = total + load(pi, place) * inverse * (_others(load(counts, place)) + prior)
        store(running, place, total)
    return total


@inlined
def draw_lags(running: Any, window: int, target: Any, otherwise: Any) -> Any:
    lags = splat(np.int32(0))
    for lag in range(window):
        lags = select(load(running, lag * SLOTS) <= target, lag + 1, lags)
    return select(lags < window, lags, otherwise)


@inlined
def draw_tables(counts: Any, prior: Any, u: Any, other_u: Any) -> Any:
    """The j-th token of a cell opens a table with probability prior / (prior + j).

    A dense row does not say which token is which, so there j is drawn evenly.
    """
    anywhere = convert(other_u * (_others(counts) + 1.0), np.int32)
    j = convert(select(counts < 0, anywhere, counts >> 16), np.float32)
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
    words, links, inverses, base = pointer(words), pointer(links), pointer(inverses), pointer(base)
    scale, alpha, gamma = pointer(scale), pointer(alpha), pointer(gamma)
    text = words, pointer(topics), pointer(lags), pointer(tables)
    backs_off, lag_span = np.int32(base_stride != 0), (window + LANES - 1) // LANES * LANES
    steps = lengths[order[first]] + STRETCH

    priors = own_prior(prior_ids, prior_weights, prior_table, prior_entries, prior_exponential)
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
