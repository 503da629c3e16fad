#include "engine/base/durations.h"

#define MS ((int64_t)NS_PER_MS)

const int64_t duration_bounds_ns[DURATION_BUCKETS] = {
    MS / 10, MS / 2, MS, 5 * MS, 10 * MS, 25 * MS, 50 * MS, 100 * MS, 250 * MS, 1000 * MS, 5000 * MS, 30000 * MS,
};

void durations_add(Durations *durations, int64_t duration_ns) {
    durations->count++;
    durations->total_ns += (uint64_t)MAX(duration_ns, 0);
    for (size_t i = 0; i < DURATION_BUCKETS; i++) durations->at_most[i] += duration_ns <= duration_bounds_ns[i];
}
