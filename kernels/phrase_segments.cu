// Cuts text into phrases as ToPMine does: the two neighbours whose union is most significant merge,
// the leftmost of those that tie, until no union reaches the threshold.
//
// A thread owns a stretch: tokens of which each forms a frequent pair with the next. It writes
// only that stretch of `sizes` (all 1 on entry; then a phrase's length at its first token and 0 at
// the others) and of `scores` (scratch: at a phrase's first token, its union with the next one).
#include "common.cuh"

constexpr float NEVER = -1e30f;

struct Graph {
    const int *longest, *prefix;
    const u16* lengths;
    const i64* counts;
    double tokens;
    int max_length;

    // Of the sequence of `size` words at `place`, which must be in the graph.
    DEVICE double count(i64 place, int size) const {
        int id = longest[place];
        for (int extra = lengths[id] - size; extra > 0; --extra) id = prefix[id];
        return counts[id];
    }

    DEVICE float significance(i64 place, int left, int right) const {
        if (left + right > min((int)lengths[longest[place]], max_length)) return NEVER;
        const double seen = count(place, left + right);
        const double expected = count(place, left) * count(place + left, right) / tokens;
        return (seen - expected) / sqrt(seen > expected ? seen : expected);
    }
};

extern "C" __global__ void merge_neighbours(
    i64 items, const i64* __restrict__ starts, const i64* __restrict__ ends,
    const int* __restrict__ longest, const int* __restrict__ prefix,
    const u16* __restrict__ lengths, const i64* __restrict__ counts, double tokens, int max_length,
    float threshold, float* __restrict__ scores, u8* __restrict__ sizes) {
    const i64 item = thread_number();
    if (item >= items) return;
    const Graph graph{longest, prefix, lengths, counts, tokens, max_length};
    const i64 start = starts[item], end = ends[item];
    for (i64 place = start; place < end; ++place)
        scores[place] = place + 1 < end ? graph.significance(place, 1, 1) : NEVER;

    while (true) {
        i64 best = start, before_best = -1;
        for (i64 before = start, place; (place = before + sizes[before]) < end; before = place)
            if (scores[place] > scores[best]) best = place, before_best = before;
        if (scores[best] < threshold) return;
        const i64 absorbed = best + sizes[best];
        const int size = sizes[best] += sizes[absorbed];
        sizes[absorbed] = 0;
        scores[best] = best + size < end ? graph.significance(best, size, sizes[best + size]) : NEVER;
        if (before_best >= 0)
            scores[before_best] = graph.significance(before_best, sizes[before_best], size);
    }
}
