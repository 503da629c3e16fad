/* Parts whose rows follow from a seed, for tests of the store. */
#pragma once

#include "engine/tables/store.h"

enum {
    SMALL_PART_ROWS = 50,    /* Travels in its commit record. */
    LARGE_PART_ROWS = 34000, /* Gets a file. */
};

/* One column of incompressible UInt64, and a summary with each granule's first value. */
MUST_USE bool seeded_part_write(Store *store, const char *disk, uint64_t seed, size_t rows, Part **out, Error *err);
/* Aborts the test if the part has other rows, and fails only if it cannot be read. */
MUST_USE bool seeded_part_check(const Part *part, uint64_t seed, size_t rows, Error *err);
