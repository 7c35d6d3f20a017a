// What a document's own prior adds to the shared alpha. A sweep adds it to the piece's counts once,
// and then samples as it would without one. A long document's row holds it already.
//
// A piece has `entries` features, none if there is no such prior. Feature i has row i + 1 of the
// table, and every piece has row 0. An exponential prior is the exponential of the sum.
#include "common.cuh"

constexpr float MOST_LOG_PRIOR = 13.815511f;

struct OwnPrior {
    const int* ids;
    const float* weights;
    const float* table;
    int entries, exponential;

    DEVICE OwnPrior of_piece(i64 piece, i64 long_row) const {
        return {ids + piece * entries, weights + piece * entries, table, long_row < 0 ? entries : 0,
                exponential};
    }

    DEVICE float of_topic(int topic) const {
        if (!entries) return 0;
        float sum = table[topic];
#pragma unroll 1
        for (int entry = 0; entry < entries; ++entry)
            sum += weights[entry] * table[(ids[entry] + 1ll) * WIDTH + topic];
        return exponential ? expf(fminf(sum, MOST_LOG_PRIOR)) : sum;
    }
};
