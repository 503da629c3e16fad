/* How long things of one kind have taken, as a histogram. Starts as {0}. Its owner provides the lock. */
#pragma once

#include "engine/base/base.h"

enum { DURATION_BUCKETS = 12 };
extern const int64_t duration_bounds_ns[DURATION_BUCKETS]; /* Rising; each is inclusive. */

typedef struct Durations {
    uint64_t count, total_ns;
    uint64_t at_most[DURATION_BUCKETS]; /* How many were within each bound. */
} Durations;

void durations_add(Durations *durations, int64_t duration_ns);
