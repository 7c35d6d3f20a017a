// Phrase-LDA's part of a sweep: each phrase of a piece in turn takes one topic, drawn from
//     the product over its words j = 0, 1, ... of (other counts + alpha + j) * scale * phi[word j].
//
// The piece's first singles[piece] tokens are left to lda.cu, which also explains the teams, the
// arguments and why the result is deterministic. `sizes` has a phrase's length at its first token,
// and no phrase leaves its piece. Phrases come shortest first, so a warp's teams do alike.
//
// Two factors fit a float. For more, each product's exponent is moved to an integer at every step.
#include "piece_counts.cuh"
#include "random.cuh"

constexpr int TEAM_FLOATS = WIDTH + (TEAM < WARP ? 16 : 0);
constexpr int CELLS = 4 * DEPTH;

DEVICE float& cell(Share& share, int index) {
    float4& line = share.lines[index / 4];
    return index % 4 == 0 ? line.x : index % 4 == 1 ? line.y : index % 4 == 2 ? line.z : line.w;
}

// Leaves x from 1 to 2, or 0, and returns the biased exponent that it had.
DEVICE int take_exponent(float& x) {
    const int bits = __float_as_int(x) & 0x7f800000;
    x *= __int_as_float(0x7f000000 - bits);
    return bits >> 23;
}

DEVICE float two_to_the(int power) { return __int_as_float(max(power + 127, 0) << 23); }

extern "C" __global__ void __launch_bounds__(BLOCK, 1) sample_phrases(
    i64 items, const int* __restrict__ order, const i64* __restrict__ starts,
    const int* __restrict__ lengths, const int* __restrict__ singles, const u8* __restrict__ sizes,
    const u64* __restrict__ keys, const int* __restrict__ long_rows,
    const float* __restrict__ long_table, int theta_drawn,
    const int* __restrict__ prior_ids, const float* __restrict__ prior_weights,
    const float* __restrict__ prior_table, int prior_entries, int prior_exponential,
    const int* __restrict__ words,
    const float* __restrict__ phi, const float* __restrict__ scale, const float* __restrict__ alpha,
    int width, float own_count, u64 key, u16* __restrict__ topics, int learning,
    int* __restrict__ word_counts, int* locks) {
    extern __shared__ float4 shared_memory[];
    float* counts = reinterpret_cast<float*>(shared_memory) + threadIdx.x / TEAM * TEAM_FLOATS;
    const int member = team_member();
    const int first_topic = member / 4 * DEPTH * 16 + member % 4 * 4;  // of this thread's share

    const i64 item = thread_number() / TEAM;
    const int piece = order[min(item, items - 1)];
    const int length = item < items ? lengths[piece] : 0;
    const float live = long_rows[piece] < 0 || !theta_drawn;
    const u64 piece_key = random_bits(key, keys[piece]);
    words += starts[piece];
    topics += starts[piece];
    sizes += starts[piece];
    const OwnPrior own = {prior_ids, prior_weights, prior_table, prior_entries, prior_exponential};
    count_topics(counts, topics, length, long_table, long_rows[piece],
                 own.of_piece(piece, long_rows[piece]));

    for (int at = singles[piece], step = 0; __any_sync(WHOLE_WARP, at < length); ++step) {
        const int size = at < length ? sizes[at] : 0;
        const int old_topic = size ? topics[at] : 0;
        __syncwarp();
        if (member == 0) counts[old_topic] -= size * live;
        __syncwarp();

        Share product, multiplier;
        int exponents[CELLS];
#pragma unroll
        for (int index = 0; index < CELLS; ++index) cell(product, index) = 1, exponents[index] = 0;
        for (int place = 0; place < size; ++place) {
            Share row, document, prior, scales;
            row.load(phi + (i64)words[at + place] * WIDTH);
            document.load(counts);
            prior.load(alpha);
            scales.load(scale);
            if (own_count) {
#pragma unroll
                for (int index = 0; index < CELLS; ++index)
                    if (index / 4 * 16 + index % 4 == old_topic - first_topic)
                        cell(row, index) -= own_count;
            }
#pragma unroll
            for (int index = 0; index < CELLS; ++index) {
                const float weight = cell(document, index) + (cell(prior, index) + place) * live;
                cell(product, index) *= weight * cell(scales, index) * cell(row, index);
            }
            if (size > 2) {
#pragma unroll
                for (int index = 0; index < CELLS; ++index)
                    exponents[index] += take_exponent(cell(product, index));
            }
        }

        int top = 0;
#pragma unroll
        for (int index = 0; index < CELLS; ++index) top = max(top, exponents[index]);
#pragma unroll
        for (int distance = 1; distance < TEAM; distance *= 2)
            top = max(top, __shfl_xor_sync(WHOLE_WARP, top, distance, TEAM));
#pragma unroll
        for (int index = 0; index < CELLS; ++index)
            cell(multiplier, index) = two_to_the(exponents[index] - top);
        product.accumulate(product, multiplier);
        const int drawn = draw_from_sums(product, uniform(random_bits(piece_key, step)));
        const int new_topic = drawn >= 0 ? drawn : old_topic;

        __syncwarp();
        if (member == 0) counts[size ? new_topic : 0] += size * live;
        if (new_topic != old_topic) {
            for (int token = at + member; token < at + size; token += TEAM) {
                topics[token] = new_topic;
                if (learning) {
                    atomicAdd(word_counts + (i64)words[token] * WIDTH + old_topic, -1);
                    atomicAdd(word_counts + (i64)words[token] * WIDTH + new_topic, 1);
                }
            }
        }
        at += size;
    }
}
