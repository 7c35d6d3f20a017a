// A piece's topic counts, for a team of TEAM threads that keeps them in shared memory.
#include "categorical.cuh"
#include "document_prior.cuh"

// Counts the piece's tokens and adds its own prior, or copies its long document's row.
// The whole warp must call it.
// Member m writes the topics m, m + TEAM, ..., and may read only those before the next barrier.
DEVICE void count_topics(float* counts, const u16* topics, int length, const float* long_table,
                         i64 long_row, const OwnPrior& prior) {
    const int member = team_member();
    int* whole_counts = reinterpret_cast<int*>(counts);
    for (int topic = member; topic < WIDTH; topic += TEAM) whole_counts[topic] = 0;
    __syncwarp();
    if (long_row < 0)
        for (int step = member; step < length; step += TEAM) atomicAdd(whole_counts + topics[step], 1);
    __syncwarp();
    for (int topic = member; topic < WIDTH; topic += TEAM)
        counts[topic] = long_row < 0 ? whole_counts[topic] + prior.of_topic(topic)
                                     : long_table[long_row * WIDTH + topic];
}
