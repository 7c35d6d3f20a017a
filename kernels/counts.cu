// Starting assignments and their count tables. Counts are integer atomics, so order never matters.
#include "random.cuh"

// A warp owns a piece, and gives each of its tokens a value from 0 to choices - 1.
extern "C" __global__ void draw_uniformly(
    i64 items, const i64* starts, const int* lengths, const u64* keys, int choices, u64 key,
    u16* values) {
    const i64 piece = thread_number() / WARP;
    if (piece >= items) return;
    const u64 piece_key = random_bits(key, keys[piece]);
    for (int step = threadIdx.x % WARP; step < lengths[piece]; step += WARP)
        values[starts[piece] + step] = below(random_bits(piece_key, step), choices);
}

// A thread owns a token, and adds it to table[word, value].
extern "C" __global__ void count_by_word(
    i64 items, const int* words, const u16* values, int width, int* table) {
    const i64 token = thread_number();
    if (token < items) atomicAdd(table + (i64)words[token] * width + values[token], 1);
}

// A warp owns a piece, and adds its tokens to table[rows[piece] - first_row, value].
// Only the twin reads long_rows, to spare itself atomics on the rows that no pieces share.
extern "C" __global__ void count_by_document(
    i64 items, const i64* starts, const int* lengths, const int* rows, const int* long_rows,
    int first_row, const u16* values, int width, int* table) {
    const i64 piece = thread_number() / WARP;
    if (piece >= items) return;
    int* row = table + (i64)(rows[piece] - first_row) * width;
    const u16* own = values + starts[piece];
    const int length = lengths[piece];
    for (int step = threadIdx.x % WARP; step < length; step += WARP) atomicAdd(row + own[step], 1);
}

// A thread owns a piece, and hashes its words in order.
extern "C" __global__ void hash_pieces(
    i64 items, const i64* starts, const int* lengths, const int* words, u64* hashes) {
    const i64 piece = thread_number();
    if (piece >= items) return;
    u64 state = 0;
    for (int step = 0; step < lengths[piece]; ++step)
        state = random_bits(state, words[starts[piece] + step] + 1);
    hashes[piece] = state;
}
