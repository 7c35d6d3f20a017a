// One draw from a row of WIDTH weights by a team of TEAM threads (4, 8, 16 or 32) in one warp.
//
// The row is read as lines of 16 floats. Four threads span a line, one float4 each, and each such
// quad holds DEPTH consecutive lines in registers. The weights are accumulated down each of the 16
// columns in turn. The CPU twin keeps the same order, so both draw the same index from the same
// uniform, except where rounding differs.
#include "common.cuh"

constexpr int LINES = WIDTH / 16;
constexpr int QUADS = TEAM / 4;
constexpr int DEPTH = (LINES + QUADS - 1) / QUADS;

DEVICE int team_member() { return threadIdx.x % TEAM; }

template <class T>
DEVICE T from_member(T value, int member) {
    return __shfl_sync(WHOLE_WARP, value, member, TEAM);
}

// This thread's share of a row.
struct Share {
    float4 lines[DEPTH];

    DEVICE void load(const float* row) {
        const int first_line = team_member() / 4 * DEPTH;
        const float4* own = reinterpret_cast<const float4*>(row) + first_line * 4 + threadIdx.x % 4;
#pragma unroll
        for (int line = 0; line < DEPTH; ++line) {
            const bool inside = (QUADS - 1) * DEPTH + line < LINES || first_line + line < LINES;
            lines[line] = inside ? own[4 * line] : make_float4(0, 0, 0, 0);
        }
    }

    // Becomes the running sums of left * right down each column.
    DEVICE void accumulate(const Share& left, const Share& right) {
        float4 sum = make_float4(0, 0, 0, 0);
#pragma unroll
        for (int line = 0; line < DEPTH; ++line) {
            const float4 a = left.lines[line], b = right.lines[line];
            lines[line] = sum = make_float4(sum.x + a.x * b.x, sum.y + a.y * b.y,
                                            sum.z + a.z * b.z, sum.w + a.w * b.w);
        }
    }
};

DEVICE float component(float4 v, int index) {
    return index < 2 ? (index == 0 ? v.x : v.y) : (index == 2 ? v.z : v.w);
}

// Adds up `value` over the team's quads, up to and including this one.
DEVICE float sum_down_quads(float value) {
#pragma unroll
    for (int distance = 4; distance < TEAM; distance *= 2) {
        const float above = __shfl_up_sync(WHOLE_WARP, value, distance, TEAM);
        if (team_member() >= distance) value += above;
    }
    return value;
}

// The index at which the running sums pass u times their total; the whole warp must call it.
// Rounding can leave that point beyond the last positive weight; the index is then -1.
DEVICE int draw_from_sums(const Share& sums, float u) {
    const int member = team_member(), across = member % 4;
    float4 ends = sums.lines[DEPTH - 1], columns = ends;
    if (QUADS > 1) {
        ends = make_float4(sum_down_quads(ends.x), sum_down_quads(ends.y), sum_down_quads(ends.z),
                           sum_down_quads(ends.w));
        const int bottom = TEAM - 4 + across;
        columns = make_float4(from_member(ends.x, bottom), from_member(ends.y, bottom),
                              from_member(ends.z, bottom), from_member(ends.w, bottom));
    }
    const float4 before = make_float4(0, columns.x, columns.x + columns.y,
                                      columns.x + columns.y + columns.z);
    const float own = before.w + columns.w;
    const float to_1 = __shfl_sync(WHOLE_WARP, own, 0, 4);
    const float to_2 = to_1 + __shfl_sync(WHOLE_WARP, own, 1, 4);
    const float to_3 = to_2 + __shfl_sync(WHOLE_WARP, own, 2, 4);
    const float total = to_3 + __shfl_sync(WHOLE_WARP, own, 3, 4);

    // Each thread searches as if the point were its own; it is so for at most one.
    float rest = total * u - component(make_float4(0, to_1, to_2, to_3), across);
    const int column = (before.y <= rest) + (before.z <= rest) + (before.w <= rest);
    rest -= component(before, column);
    if (QUADS > 1) {
        const float above = __shfl_up_sync(WHOLE_WARP, component(ends, column), 4, TEAM);
        if (member >= 4) rest -= above;
    }
    int passed = 0;
#pragma unroll
    for (int line = 0; line < DEPTH; ++line) passed += component(sums.lines[line], column) <= rest;
    const int index = (member / 4 * DEPTH + passed) * 16 + across * 4 + column;

    const u32 team_bits = WHOLE_WARP >> (WARP - TEAM);
    const u32 finders = __ballot_sync(WHOLE_WARP, rest >= 0 && passed < DEPTH) >>
                        (threadIdx.x % WARP - member) & team_bits;
    const int found = from_member(index, __ffs(finders) - 1);
    return finders ? found : -1;
}
