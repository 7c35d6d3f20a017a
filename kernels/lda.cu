// One round of partially collapsed Gibbs sampling for LDA: each token in turn is drawn from
//     (its document's other counts + alpha) * scale * phi[word].
//
// A team of TEAM threads owns a piece: a document, or a stretch of a long one. `order` lists the
// pieces longest first, so the teams of a warp, which move in step, finish together. The piece's
// counts and its weights, (count + alpha) * scale, live in shared memory. Its first
// singles[piece] tokens are sampled: all of them, unless some are left to phrase_lda.cu.
//
// A piece of a long document starts from its row of long_table. If theta_drawn, that row is a draw
// of theta and stays fixed, which is exact; if not, it is the whole document's counts.
// own_count is 1 when phi holds posterior means that include the token itself, and else 0.
// If BATCHED, which is `chains` > 1 at compile time, several chains share the launch: a word's row
// in phi and word_counts is word * chains + its chain, and scale has a row for each chain.
// If LISTED, which is `listed` at compile time, a team is a warp, and draws by listed_draw.cuh.
//
// Nothing that a piece reads changes during the launch, and word_counts takes integer atomics, so
// the result does not depend on the order of the teams. scale is 0 in the padding beyond k.
// Only the twin uses the locks.
#include "listed_draw.cuh"
#include "piece_counts.cuh"

// Counts and weights, and a line more so that neighbouring teams use different banks.
constexpr int TEAM_FLOATS = 2 * WIDTH + (TEAM < WARP ? 16 : 0);

// Small shares leave registers for the next token's row, which then loads during this draw.
constexpr bool LOAD_AHEAD = !LISTED && DEPTH <= 8;

// Every draw waits for alpha and scale, which the rows of phi push out of the cache.
constexpr bool SHARED_PRIORS = TEAM < WARP && !BATCHED;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) sample_lda(
    i64 items, const int* __restrict__ order, const i64* __restrict__ starts,
    const int* __restrict__ lengths, const int* __restrict__ singles, const u64* __restrict__ keys,
    const int* __restrict__ long_rows, const float* __restrict__ long_table, int theta_drawn,
    const int* __restrict__ prior_ids, const float* __restrict__ prior_weights,
    const float* __restrict__ prior_table, int prior_entries, int prior_exponential,
    const int* __restrict__ words, const float* __restrict__ phi, int listed,
    const int* __restrict__ list_starts, const int* __restrict__ list_lines,
    const float* __restrict__ list_bounds, const float* __restrict__ list_values,
    const u16* __restrict__ list_topics, const float* scale, int chains,
    const float* alpha, int width, float own_count, u64 key, u16* __restrict__ topics,
    int learning, int* __restrict__ word_counts, int* locks) {
    extern __shared__ float4 shared_memory[];
    float* weights = reinterpret_cast<float*>(shared_memory) + threadIdx.x / TEAM * TEAM_FLOATS;
    float* counts = weights + WIDTH;
    const int member = team_member();

    if (SHARED_PRIORS) {
        float* copies = reinterpret_cast<float*>(shared_memory) + BLOCK / TEAM * TEAM_FLOATS;
        for (int topic = threadIdx.x; topic < WIDTH; topic += BLOCK)
            copies[topic] = alpha[topic], copies[WIDTH + topic] = scale[topic];
        alpha = copies, scale = copies + WIDTH;
        __syncthreads();
    }

    // Teams beyond the last piece stay, with no tokens, because shuffles need the whole warp.
    const i64 item = thread_number() / TEAM;
    const int piece = order[min(item, items - 1)];
    const int length = item < items ? singles[piece] : 0;
    const int longest = __shfl_sync(WHOLE_WARP, length, 0);
    const i64 long_row = long_rows[piece];
    const float live = long_row < 0 || !theta_drawn;
    const u64 piece_key = random_bits(key, keys[piece]);
    words += starts[piece];
    topics += starts[piece];
    if (BATCHED) scale += words[0] % chains * WIDTH;

    const OwnPrior own = {prior_ids, prior_weights, prior_table, prior_entries, prior_exponential};
    count_topics(counts, topics, item < items ? lengths[piece] : 0, long_table, long_row,
                 own.of_piece(piece, long_row));
    float weight_sum = 0;
    for (int topic = member; topic < WIDTH; topic += TEAM)
        weight_sum += weights[topic] = (counts[topic] + alpha[topic] * live) * scale[topic];
    if (LISTED) weight_sum = from_member(running_sum<WARP>(weight_sum), WARP - 1);

    Share row, document, sums;
    int word = member < length ? words[member] : 0, old_topic = member < length ? topics[member] : 0;
    if (LOAD_AHEAD) row.load(phi + (i64)from_member(word, 0) * WIDTH);

    // Each member prepares one of the next TEAM tokens, and does that token's bookkeeping.
    for (int base = 0; base < longest; base += TEAM) {
        const int step = base + member;
        const bool has_token = step < length;
        const int next_word = step + TEAM < length ? words[step + TEAM] : 0;
        const int next_topic = step + TEAM < length ? topics[step + TEAM] : 0;
        const u64 bits = random_bits(piece_key, step);
        const float old_alpha = alpha[old_topic] * live, old_scale = scale[old_topic];
        const float others =
            own_count && !LISTED ? 1.0f - own_count / phi[(i64)word * WIDTH + old_topic] : 1.0f;
        const int list_start = LISTED ? list_starts[word] : 0, lines = LISTED ? list_lines[word] : 0;
        const float bound = LISTED ? list_bounds[word] : 0;
        int new_topic = old_topic;

        for (int turn = 0; turn < min(TEAM, longest - base); ++turn) {
            const bool my_turn = has_token && member == turn;
            float old_weight = 0;
            __syncwarp();
            if (my_turn) {
                old_weight = ((counts[old_topic] -= live) + old_alpha) * old_scale;
                weights[old_topic] = old_weight * others;
            }
            __syncwarp();
            int drawn;
            if (LISTED) {
                const int start = from_member(list_start, turn), old = from_member(old_topic, turn);
                const WordList list = {list_values + start, list_topics + start,
                                       from_member(lines, turn), from_member(bound, turn)};
                weight_sum -= live * from_member(old_scale, turn);
                drawn = draw_listed(list, phi + (i64)from_member(word, turn) * WIDTH, weights,
                                    weight_sum, old, own_count, from_member(bits, turn));
                weight_sum += live * scale[drawn < 0 ? old : drawn];
            } else {
                if (!LOAD_AHEAD) row.load(phi + (i64)from_member(word, turn) * WIDTH);
                document.load(weights);
                sums.accumulate(document, row);
                if (LOAD_AHEAD) {
                    const int coming = turn + 1 < TEAM ? word : next_word;
                    row.load(phi + (i64)from_member(coming, (turn + 1) % TEAM) * WIDTH);
                }
                drawn = draw_from_sums(sums, from_member(uniform(bits), turn));
            }
            __syncwarp();
            if (my_turn) {
                if (drawn >= 0) new_topic = drawn;
                weights[old_topic] = old_weight;
                weights[new_topic] =
                    ((counts[new_topic] += live) + alpha[new_topic] * live) * scale[new_topic];
            }
        }

        if (new_topic != old_topic) {
            topics[step] = new_topic;
            if (learning) {
                atomicAdd(word_counts + (i64)word * WIDTH + old_topic, -1);
                atomicAdd(word_counts + (i64)word * WIDTH + new_topic, 1);
            }
        }
        word = next_word, old_topic = next_topic;
    }
}
