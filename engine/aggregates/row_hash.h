/* A 128-bit hash of each row of some columns. States store these, so they are a stored format: XXH3 of a lone string's
 * bytes, and otherwise of the packed row. */
#pragma once

#include "engine/aggregates/common.h"

typedef struct RowHash {
    uint64_t low, high;
} RowHash;

/* Of the aggregate's arguments, in any form. The caller frees the array. */
RowHash *hash_rows(const Aggregate *aggregate, Column *const *args, size_t rows);
