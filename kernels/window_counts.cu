// The window model's shared counts. Each slot has one owner and the rest are integer atomics, so
// order never matters.
#include "window_links.cuh"

// A warp owns a piece, and moves its tokens from their old assignments to their present ones in
// the pair rows, in context_counts[context, topic] and in table_counts[word, topic].
// If `fresh`, nothing is counted yet. `slots` and `cells` are the same memory.
// Only the twin uses the locks.
extern "C" __global__ void publish_window(
    i64 items, const int* order, const i64* starts, const int* lengths, const int* leads,
    const int* words, int start_symbol, int width, int fresh, const u16* old_topics,
    const u16* old_lags, const u8* old_tables, const int* old_homes, const u16* topics,
    const u16* lags, const u8* tables, const int* homes, u16* slots, int* cells,
    int* context_counts, int* table_counts, int* locks) {
    const i64 item = thread_number() / WARP;
    if (item >= items) return;
    const int piece = order[item], length = lengths[piece], lead = leads[piece];
    const i64 start = starts[piece];
    for (int step = threadIdx.x % WARP; step < length; step += WARP) {
        const i64 token = start + step;
        const bool new_topic = fresh || old_topics[token] != topics[token];
        const bool new_cell = new_topic || old_lags[token] != lags[token];
        const bool new_table = new_topic || old_tables[token] != tables[token];
        for (int change = fresh ? 1 : -1; change <= 1; change += 2) {
            const int topic = (change < 0 ? old_topics : topics)[token];
            const int lag = (change < 0 ? old_lags : lags)[token];
            if (new_table && (change < 0 ? old_tables : tables)[token])
                atomicAdd(table_counts + words[token] * width + topic, change);
            if (!new_cell) continue;
            const int context = context_of(words + start, step, lag, lead, start_symbol);
            atomicAdd(context_counts + context * width + topic, change);
            const int home = (change < 0 ? old_homes : homes)[token];
            if (home < 0) atomicAdd(cells - home, change);
            if (home > 0) slots[home] = change < 0 ? 0 : topic + 1;
        }
    }
}

// A thread owns a cell.
extern "C" __global__ void invert_counts(
    i64 items, const int* counts, float strength, float* inverses) {
    const i64 cell = thread_number();
    if (cell < items) inverses[cell] = 1.0f / (counts[cell] + strength);
}
