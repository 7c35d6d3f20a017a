// For large k: each word's few heavy topics as a list, which listed_draw.cuh samples from.
#include "momentum.cuh"

// A warp owns a word. Its list is the cells above its bound, in order of topic, less that bound;
// zeros fill the last line of 16. It lies between starts[word] and starts[word + 1].
//
// If from_counts, the cells are its counts, carried on from `earlier`, plus `least_bound`, which is
// then the bound, and topic_totals gains those counts. If not, they are its row of phi, and the bound
// starts at least_bound + bound_per_token * word_totals[word] and doubles until the list fits.
extern "C" __global__ void list_words(
    i64 items, int from_counts, const int* counts, const int* earlier, const float* phi, int k,
    int width, const int* word_totals, float least_bound, float bound_per_token, const int* starts,
    float* values, u16* topics, int* lines, float* bounds, u64* topic_totals) {
    const i64 word = thread_number() / WARP;
    if (word >= items) return;
    const int lane = threadIdx.x % WARP, room = starts[word + 1] - starts[word];
    values += starts[word];
    topics += starts[word];
    float bound = least_bound + (from_counts ? 0 : bound_per_token * word_totals[word]);
    int size;
    for (;; bound *= 2) {
        size = 0;
        for (int first = 0; first < k; first += WARP) {
            const int topic = first + lane;
            int count = from_counts && topic < k ? counts[word * width + topic] : 0;
            if (count) count = carried_on(count, earlier[word * width + topic]);
            const float excess = from_counts || topic >= k ? count : phi[word * width + topic] - bound;
            const u32 heavy = __ballot_sync(WHOLE_WARP, excess > 0);
            const int place = size + __popc(heavy & ((1u << lane) - 1));
            if (excess > 0 && place < room) values[place] = excess, topics[place] = topic;
            if (count) atomicAdd(topic_totals + topic, (u64)count);
            size += __popc(heavy);
        }
        __syncwarp();
        if (size <= room || from_counts) break;
    }
    const int used_lines = (size + 15) / 16;
    if (size + lane < 16 * used_lines) values[size + lane] = 0, topics[size + lane] = 0;
    if (lane == 0) lines[word] = used_lines, bounds[word] = bound;
}
