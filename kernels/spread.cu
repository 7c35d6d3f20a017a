// Spreads each token over the topics that it could have had, given all the other tokens:
//     (its document's other counts + alpha) * (its word's other counts + beta) / (the topic's total).
// That has the same mean as its topic, and far less noise. No token's topic changes.
//
// A token makes DRAWS evenly spaced draws from one uniform number, which keeps the table sparse and
// whole. They fall, in order, on its own topic, on its word's list of counts (see word_lists.cu),
// and on the part that beta gives to every topic, whose running sums the document's tokens share.
//
// A warp owns a piece, and a thread one token at a time. long_table has the counts of long
// documents. The table takes integer atomics, so order never matters. Only the twin uses the locks.
#include "piece_counts.cuh"
#include "random.cuh"

constexpr int DRAWS = 16;

// The first of k running sums that is above the target, or the last.
DEVICE int first_above(const float* running, int k, float target) {
    int found = 0;
    for (; k > 1; k -= k / 2) found += running[found + k / 2 - 1] <= target ? k / 2 : 0;
    return found;
}

extern "C" __global__ void __launch_bounds__(WARP) spread_tokens(
    i64 items, const int* order, const i64* starts, const int* lengths, const u64* keys,
    const int* long_rows, const float* long_table, const int* prior_ids, const float* prior_weights,
    const float* prior_table, int prior_entries, int prior_exponential, const int* words,
    const int* list_starts, const int* list_lines, const float* list_bounds,
    const float* list_values, const u16* list_topics, const float* scale, const float* alpha,
    int k, int width, u64 key, const u16* topics, int* table, int* locks) {
    extern __shared__ float4 shared_memory[];
    float* weights = reinterpret_cast<float*>(shared_memory);
    float* running = weights + WIDTH;
    const int lane = threadIdx.x, piece = order[blockIdx.x], length = lengths[piece];
    const u64 piece_key = random_bits(key, keys[piece]);
    words += starts[piece];
    topics += starts[piece];

    const OwnPrior own = {prior_ids, prior_weights, prior_table, prior_entries, prior_exponential};
    count_topics(weights, topics, length, long_table, long_rows[piece],
                 own.of_piece(piece, long_rows[piece]));
    float weight_sum = 0;
    for (int first = 0; first < WIDTH; first += WARP) {
        const int topic = first + lane;
        float sum = topic < WIDTH ? weights[topic] = (weights[topic] + alpha[topic]) * scale[topic] : 0;
        for (int distance = 1; distance < WARP; distance *= 2) {
            const float before = __shfl_up_sync(WHOLE_WARP, sum, distance);
            if (lane >= distance) sum += before;
        }
        if (topic < WIDTH) running[topic] = weight_sum + sum;
        weight_sum += __shfl_sync(WHOLE_WARP, sum, WARP - 1);
    }
    __syncwarp();

    for (int step = lane; step < length; step += WARP) {
        const int word = words[step], old = topics[step], size = 16 * list_lines[word];
        const float* values = list_values + list_starts[word];
        const u16* listed = list_topics + list_starts[word];
        const float beta = list_bounds[word];
        float heavy = 0, old_count = 0;
        for (int entry = 0; entry < size; ++entry) {
            if (listed[entry] == old) old_count += values[entry];
            else heavy += weights[listed[entry]] * values[entry];
        }
        const float stay = fmaxf(weights[old] / scale[old] - 1, alpha[old]) * (old_count - 1 + beta) /
                           fmaxf(1 / scale[old] - 1, beta);
        const float gap = (stay + heavy + beta * fmaxf(weight_sum - weights[old], 0.0f)) / DRAWS;
        const float u = uniform(random_bits(piece_key, step));
        int* row = table + (i64)word * WIDTH;

        int done = min(DRAWS, max(0, (int)ceilf(stay / gap - u)));
        if (done) atomicAdd(row + old, done);
        float reached = 0;
        for (int entry = 0; entry < size && done < DRAWS; ++entry) {
            if (listed[entry] != old) reached += weights[listed[entry]] * values[entry];
            const int before = done;
            while (done < DRAWS && (done + u) * gap - stay < reached) ++done;
            if (done > before) atomicAdd(row + listed[entry], done - before);
        }
        for (; done < DRAWS; ++done) {
            float target = ((done + u) * gap - stay - heavy) / beta;
            if (target >= running[old] - weights[old]) target += weights[old];
            atomicAdd(row + first_above(running, k, target), 1);
        }
    }
}
