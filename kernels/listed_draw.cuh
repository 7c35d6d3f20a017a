// One exact draw from weights[topic] * phi[topic] by a warp, reading only a short list of phi.
//
// phi = heavy + light, where light = min(phi, bound) and the list holds the non-zero heavy parts
// (see word_lists.cu). The light part weighs at most bound * the sum of the weights. A draw that
// falls there proposes a topic from the weights alone, and keeps it with probability light / bound;
// if it does not, it starts again.
#include "random.cuh"

// After this many refusals the whole row is read, which is as exact and bounds the time.
constexpr int LIGHT_ATTEMPTS = 8;

struct WordList {
    const float* values;
    const u16* topics;
    int lines;
    float bound;
};

template <int LANES>
DEVICE float running_sum(float value) {
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        const float before = __shfl_up_sync(WHOLE_WARP, value, distance, LANES);
        if (threadIdx.x % LANES >= distance) value += before;
    }
    return value;
}

// An index below 16 * lines with probability weight(index) / total, in categorical.cuh's order;
// or -1, if the total is 0 or rounding leaves u beyond it.
template <class Weight>
DEVICE int draw_by_columns(int lines, Weight weight, float u, float& total) {
    const int lane = threadIdx.x % WARP;
    float sum = 0;
#pragma unroll 4
    for (int index = lane; index < 16 * lines; index += WARP) sum += weight(index);
    sum += __shfl_xor_sync(WHOLE_WARP, sum, 16);
    const float end = running_sum<16>(sum);
    total = __shfl_sync(WHOLE_WARP, end, 15);
    const int column = __ffs(__ballot_sync(WHOLE_WARP, end > total * u)) - 1;
    if (column < 0) return -1;
    float rest = total * u - __shfl_sync(WHOLE_WARP, end - sum, column);
    for (int first = 0; first < lines; first += WARP) {
        const float own = first + lane < lines ? weight((first + lane) * 16 + column) : 0;
        const float reached = running_sum<WARP>(own);
        const u32 beyond = __ballot_sync(WHOLE_WARP, own > 0 && reached > rest);
        if (beyond) return (first + __ffs(beyond) - 1) * 16 + column;
        rest -= __shfl_sync(WHOLE_WARP, reached, WARP - 1);
    }
    return -1;
}

// With own_count, the list is of counts, which include this token's, and every light part equals
// the bound; `row`, the word's phi, is then not read. Returns -1 to keep the old topic.
DEVICE int draw_listed(const WordList& list, const float* row, const float* weights,
                       float weight_sum, int old_topic, float own_count, u64 bits) {
    float heavy, unused;
    const int entry = draw_by_columns(list.lines, [&](int index) {
        const int topic = list.topics[index];
        const float value = list.values[index];
        return weights[topic] * (topic == old_topic ? fmaxf(value - own_count, 0.0f) : value);
    }, uniform(bits), heavy);

    const float total = heavy + list.bound * weight_sum;
    for (int attempt = 0; attempt < LIGHT_ATTEMPTS; ++attempt) {
        if (second_uniform(bits) * total < heavy) return entry < 0 ? -1 : list.topics[entry];
        bits = random_bits(bits, 1);
        const int topic = draw_by_columns(WIDTH / 16, [&](int index) { return weights[index]; },
                                          uniform(bits), unused);
        if (topic < 0 || own_count || second_uniform(bits) * list.bound < row[topic]) return topic;
        bits = random_bits(bits, 1);
    }
    return draw_by_columns(WIDTH / 16, [&](int index) { return weights[index] * row[index]; },
                           uniform(bits), unused);
}
