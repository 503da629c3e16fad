/* Ordering arrays of 64-bit ids. */
#pragma once

#include "engine/base/base.h"

typedef struct IdRange {
    uint64_t least, greatest;
} IdRange;

IdRange ids_range(const uint64_t *ids, size_t count); /* {UINT64_MAX, 0} for none. */
/* `scratch` has room for `count` ids. */
void ids_sort(uint64_t *ids, size_t count, uint64_t *scratch);
/* Drops the repeats from sorted ids, and returns how many are left. */
size_t ids_drop_repeats(uint64_t *ids, size_t count);
/* Drops many of the repeats from ids in any order, if they have many, for less than sorting those would cost. Returns
 * how many ids are left. `scratch` has room for `count` ids. */
size_t ids_thin_out(uint64_t *ids, size_t count, uint64_t *scratch);
/* The union of two rising arrays. Returns its size. */
size_t ids_unite(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count, uint64_t *out);
