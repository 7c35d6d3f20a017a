// Dirichlet draws and means for the columns of a count table. Weights stay unnormalised; the
// sweeps multiply by each column's scale, which spares a pass over the table.
#include "momentum.cuh"
#include "random.cuh"

// Draws below this are raised to it, so that a product of two of them and a scale is a normal
// float and a token's weights are never all zero.
constexpr float GAMMA_FLOOR = 1e-14f;

// Ahrens and Dieter's method GS, for shapes below 1.
DEVICE bool try_small_shape(float shape, u64 bits, float& x) {
    const float u = uniform(bits), test = second_uniform(bits);
    const float bound = 1.0f + shape * 0.36787944f;
    if (bound * u <= 1.0f) {
        x = expf(logf(bound * u) / shape);
        return test <= 1.0f - x || logf(test) <= -x;
    }
    x = -logf(bound * (1.0f - u) / shape);
    return logf(test) <= (shape - 1.0f) * logf(x);
}

// Marsaglia and Tsang's method. Its test is rearranged as 3d (log(1 + t) - t + t^2/2 - t^3/3), and
// taken from the series for small t, because the usual form cancels to noise at large shapes.
DEVICE bool try_large_shape(float shape, u64 bits, float& x) {
    const float d = shape - 1.0f / 3;
    const float t = sqrtf(-2.0f * logf(uniform(bits)) / (9.0f * d)) *
                    __sinf((second_uniform(bits) - 0.5f) * 3.14159265f);
    if (t <= -1.0f) return false;
    const float t2 = t * t;
    const float remainder =
        t2 < 0.01f ? t2 * t2 * (-1.0f / 4 + t * (1.0f / 5 + t * (-1.0f / 6 + t * (1.0f / 7))))
                   : logf(1.0f + t) - t + t2 * (1.0f / 2 - t * (1.0f / 3));
    x = d * (1.0f + t) * (1.0f + t) * (1.0f + t);
    return logf(uniform(random_bits(bits, 1))) < 3.0f * d * remainder;
}

DEVICE float draw_gamma(float shape, u64 key, i64 cell) {
    for (int attempt = 0;; ++attempt) {
        const u64 bits = random_bits(random_bits(key, attempt), cell);
        float x;
        if (shape < 1.0f ? try_small_shape(shape, bits, x) : try_large_shape(shape, bits, x))
            return fmaxf(x, GAMMA_FLOOR);
    }
}

// weights[row, column] = Gamma(count + prior[column]) if drawn, and else that shape, its mean,
// with the count carried on from `earlier`.
// An item is block_rows rows; a thread owns one column of it, and sums it in row order.
// The width is a multiple of 16, and the table has fewer than 2^31 cells.
// Draws are counted from first_cell, for a table that is part of a larger one.
extern "C" __global__ void weigh_counts(
    i64 items, const int* counts, const int* earlier, const float* prior, int rows, int block_rows,
    int width, int drawn, u64 key, i64 first_cell, float* weights, float* block_weights,
    int* block_counts) {
    const i64 thread = thread_number(), block = thread / width;
    if (block >= items) return;
    const int column = thread % width, end = min((i64)rows, (block + 1) * block_rows);
    float weight_sum = 0;
    int count_sum = 0;
    for (i64 row = block * block_rows; row < end; ++row) {
        const i64 cell = row * width + column;
        const int count = counts[cell];
        const float shape = (drawn ? count : carried_on(count, earlier[cell])) + prior[column];
        weight_sum += weights[cell] = drawn ? draw_gamma(shape, key, first_cell + cell) : shape;
        count_sum += count;
    }
    block_weights[thread] = weight_sum;
    block_counts[thread] = count_sum;
}

// scale[column] = 1 / the column's sum. A warp owns a column, and adds in a fixed order.
// Every draw of an empty column can fall under the floor. But a symmetric Dirichlet is the even
// mixture of itself with one count added to any one row, so a random row gains a Gamma(1) draw.
extern "C" __global__ void scale_columns(
    i64 items, const float* block_weights, const int* block_counts, int blocks, int rows,
    int width, int drawn, u64 key, float* weights, float* scale) {
    const i64 column = thread_number() / WARP;
    if (column >= items) return;
    double total = 0;
    int used = 0;
    for (i64 block = threadIdx.x % WARP; block < blocks; block += WARP) {
        total += block_weights[block * width + column];
        used |= block_counts[block * width + column];
    }
    for (int distance = 1; distance < WARP; distance *= 2)
        total += __shfl_xor_sync(WHOLE_WARP, total, distance);
    used = __any_sync(WHOLE_WARP, used);
    if (threadIdx.x % WARP) return;
    if (drawn && !used) {
        const u64 bits = random_bits(key, column);
        const float extra = -logf(uniform(random_bits(bits, 1)));
        weights[(i64)below(bits, rows) * width + column] += extra;
        total += extra;
    }
    scale[column] = 1.0 / total;
}
