// One round of Gibbs sampling for the window model: each token's topic k and lag l are drawn from
//     (n_dk + alpha_k) (n_dl + gamma_l) (n_kcw + base[w, k] scale[k]) inverses[c, k],
// where c is the word at that lag and inverses is 1 / (n_kc + strength). The topic is drawn with
// the lag summed out, and then the lag given the topic.
//
// A warp owns a piece. Its threads stand for topics while they sum over lags, and otherwise for
// lags, so WINDOW is at most 32. Pieces of long documents start as in lda.cu.
//
// If `learning`, the shared counts include the token itself, which is taken out. They stay as they
// are until publish_window, but for the slots of rows that no other piece of the round reads, so
// the result does not depend on the order of the warps. `slots` and `cells` are the same memory.
// own_table is 1 when `base` holds posterior means that include the token's own table, and else 0.
#include "categorical.cuh"
#include "document_prior.cuh"
#include "random.cuh"
#include "window_links.cuh"

DEVICE int count_slots(const u16* row, int size, int topic) {
    int count = 0;
#pragma unroll 4
    for (int slot = 0; slot < size; ++slot) count += row[slot] == topic + 1;
    return count;
}

DEVICE int pair_count(Link link, const u16* slots, const int* cells, int topic) {
    return link.is_dense() ? cells[link.first_cell() + topic]
                           : count_slots(slots + link.start(), link.size(), topic);
}

// Adds up `value` over the lags, up to and including this thread's.
DEVICE float sum_along_lags(float value) {
#pragma unroll
    for (int distance = 1; distance < WINDOW; distance *= 2) {
        const float before = __shfl_up_sync(WHOLE_WARP, value, distance);
        if (team_member() >= distance) value += before;
    }
    return value;
}

// likelihoods[k] = the sum over lags, less what slots hold. Each thread gives its own lag's values.
DEVICE void weigh_topics(Link link, int context, float pi, const int* cells, const float* inverses,
                         const float* base, const float* scale, float* likelihoods) {
    const int first_cell = link.is_dense() ? (int)link.first_cell() : -1;
    for (int first = 0; first < WIDTH; first += WARP) {
        const int topic = min(first + team_member(), WIDTH - 1);
        float unseen = 0, seen = 0;
#pragma unroll 8
        for (int lag = 0; lag < WINDOW; ++lag) {
            const int row = from_member(context, lag), cell = from_member(first_cell, lag);
            const float weight = from_member(pi, lag) * inverses[row + topic];
            unseen += weight;
            seen += weight * (cell >= 0 ? cells[cell + topic] : 0);
        }
        if (first + team_member() < WIDTH)
            likelihoods[topic] = unseen * base[topic] * scale[topic] + seen;
    }
}

// Adds what the slots hold for the lags whose bits are set, in a fixed order.
DEVICE void add_slots(u32 lags, Link link, int context, float pi, const u16* slots,
                      const float* inverses, float* likelihoods) {
    for (; lags; lags &= lags - 1) {
        const int lag = __ffs(lags) - 1, row = from_member(context, lag);
        const Link shared = {from_member(link.bits, lag)};
        const float weight = from_member(pi, lag);
        for (int first = 0; first < shared.size(); first += WARP) {
            const int slot = first + team_member();
            const int topic = (slot < shared.size() ? slots[shared.start() + slot] : 0) - 1;
            const float gain = topic >= 0 ? weight * inverses[row + topic] : 0;
            for (u32 held = __ballot_sync(WHOLE_WARP, topic >= 0); held; held &= held - 1) {
                if (team_member() == __ffs(held) - 1) likelihoods[topic] += gain;
                __syncwarp();
            }
        }
    }
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1) sample_window(
    i64 items, const int* __restrict__ order, const i64* __restrict__ starts,
    const int* __restrict__ lengths, const int* __restrict__ leads, const u64* __restrict__ keys,
    const int* __restrict__ long_rows, const float* __restrict__ long_topics,
    const float* __restrict__ long_lags, int proportions_drawn,
    const int* __restrict__ prior_ids, const float* __restrict__ prior_weights,
    const float* __restrict__ prior_table, int prior_entries, int prior_exponential,
    const int* __restrict__ words,
    int start_symbol, const i64* __restrict__ links, u16* slots, const int* cells,
    const float* __restrict__ inverses, const float* __restrict__ base, int base_stride,
    const float* __restrict__ scale, const float* __restrict__ alpha,
    const float* __restrict__ gamma, int width, int window, float strength, float own_table,
    int learning, u64 key, u16* topics, u16* lags, u8* tables, int* homes) {
    extern __shared__ float4 shared_memory[];
    float* theta = reinterpret_cast<float*>(shared_memory) + threadIdx.x / WARP * 3 * WIDTH;
    float* counts = theta + WIDTH;
    float* likelihoods = counts + WIDTH;
    const int lane = team_member();
    const bool is_lag = lane < WINDOW;

    const i64 item = thread_number() / WARP;
    if (item >= items) return;
    const int piece = order[item], length = lengths[piece];
    const i64 long_row = long_rows[piece], start = starts[piece];
    const float live = long_row < 0 || !proportions_drawn;
    const u64 piece_key = random_bits(key, keys[piece]);
    words += start, topics += start, lags += start, tables += start, links += start * WINDOW;

    // The lags are counted in the room of the likelihoods, which has at least 16 cells, and theta's.
    int* whole_counts = reinterpret_cast<int*>(counts);
    int* low_lags = reinterpret_cast<int*>(likelihoods);
    int* high_lags = reinterpret_cast<int*>(theta);
    for (int topic = lane; topic < WIDTH; topic += WARP)
        whole_counts[topic] = low_lags[topic] = high_lags[topic] = 0;
    __syncwarp();
    if (long_row < 0)
        for (int step = lane; step < length; step += WARP) {
            atomicAdd(whole_counts + topics[step], 1);
            atomicAdd((lags[step] < 16 ? low_lags : high_lags) + lags[step] % 16, 1);
        }
    __syncwarp();
    float lag_count = (lane < 16 ? low_lags : high_lags)[lane % 16];
    if (long_row >= 0 && is_lag) lag_count = long_lags[long_row * ((WINDOW + 15) / 16 * 16) + lane];
    const float lag_prior = is_lag ? gamma[lane] * live : 0;
    __syncwarp();
    const OwnPrior own = {prior_ids, prior_weights, prior_table, prior_entries, prior_exponential};
    for (int topic = lane; topic < WIDTH; topic += WARP) {
        const float count = long_row < 0
                                ? whole_counts[topic] + own.of_piece(piece, long_row).of_topic(topic)
                                : long_topics[long_row * WIDTH + topic];
        counts[topic] = count;
        theta[topic] = count + alpha[topic] * live;
    }
    __syncwarp();

    // A context is held as the start of its row. What a token needs first loads a token ahead.
    int context = (is_lag ? context_of(words, 0, lane, leads[piece], start_symbol) : 0) * WIDTH;
    Link next_link = {is_lag ? links[lane] : 0};
    int next_word = words[0], next_topic = topics[0], next_lag = lags[0], next_table = tables[0];
    for (int step = 0; step < length; ++step) {
        const Link link = next_link;
        const int word = next_word, old_topic = next_topic, old_lag = next_lag;
        const float own_base = own_table * next_table;
        if (step + 1 < length) {
            next_link.bits = is_lag ? links[(step + 1) * WINDOW + lane] : 0;
            next_word = words[step + 1], next_topic = topics[step + 1];
            next_lag = lags[step + 1], next_table = tables[step + 1];
        }
        const float* base_row = base + word * base_stride;
        if (lane == old_lag) lag_count -= live;
        const float pi = lag_count + lag_prior;
        weigh_topics(link, context, pi, cells, inverses, base_row, scale, likelihoods);
        __syncwarp();
        const int empty = count_slots(slots + link.start(), link.size(), -1);
        const u32 holding = __ballot_sync(WHOLE_WARP, empty < link.size());
        add_slots(holding, link, context, pi, slots, inverses, likelihoods);

        // The old topic is weighed afresh, without the token, at each lag that has its context.
        const bool holds_token = from_member(context, old_lag) == context && learning;
        int others = max(pair_count(link, slots, cells, old_topic) - holds_token, 0);
        float inverse = inverses[context + old_topic];
        if (holds_token) inverse = 1.0f / fmaxf(1.0f / inverse - 1.0f, strength);
        float prior = (base_row[old_topic] - own_base) * scale[old_topic];
        float running = sum_along_lags(pi * inverse * (others + prior));
        if (lane == WINDOW - 1) {
            likelihoods[old_topic] = running;
            theta[old_topic] = (counts[old_topic] -= live) + alpha[old_topic] * live;
        }
        __syncwarp();

        const u64 bits = random_bits(piece_key, step);
        Share document, token, sums;
        document.load(theta);
        token.load(likelihoods);
        sums.accumulate(document, token);
        int topic = draw_from_sums(sums, uniform(bits));
        if (topic < 0) topic = old_topic;
        if (topic != old_topic) {
            others = pair_count(link, slots, cells, topic);
            prior = base_row[topic] * scale[topic];
            running = sum_along_lags(pi * inverses[context + topic] * (others + prior));
        }
        const float target = from_member(running, WINDOW - 1) * second_uniform(bits);
        const u32 beyond = __ballot_sync(WHOLE_WARP, is_lag && running > target);
        const int lag = beyond ? __ffs(beyond) - 1 : old_lag;
        const Link old_link = {from_member(link.bits, old_lag)};
        __syncwarp();

        if (lane == lag) {
            lag_count += live;
            theta[topic] = (counts[topic] += live) + alpha[topic] * live;
            topics[step] = topic, lags[step] = lag, homes[start + step] = link.home(topic);
            if (learning && base_stride) {
                // The j-th token of a cell opens a table with probability prior / (prior + j).
                const u64 more = random_bits(bits, 1);
                int j = count_slots(slots + link.start(), link.own(), topic) -
                        (holds_token && topic == old_topic && old_link.own() < link.own());
                if (link.is_dense()) j = second_uniform(more) * (others + 1);
                tables[step] = uniform(more) * (prior + j) <= prior;
            }
            if (old_link.is_private()) slots[old_link.start() + old_link.own()] = 0;
            if (link.is_private()) slots[link.start() + link.own()] = topic + 1;
        }
        const int earlier = __shfl_up_sync(WHOLE_WARP, context, 1);
        context = lane == 0 ? word * WIDTH : is_lag ? earlier : 0;
        __syncwarp();
    }
}
