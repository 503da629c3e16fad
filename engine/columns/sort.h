/* Stable sorting of rows by columns of any form. */
#pragma once

#include "engine/columns/column.h"

typedef struct SortKey {
    const Column *column;
    bool descending;
    bool nulls_first; /* NULL and NaN otherwise come last, in either direction. */
} SortKey;

/* The numbers of all rows, in order. */
Selection sort_rows(const SortKey *keys, size_t key_count, size_t rows);
/* The same, but a row stays within its run. Run i spans offsets[i] to offsets[i + 1], and offsets[0] is 0. */
Selection sort_runs(const SortKey *keys, size_t key_count, const uint64_t *offsets, size_t run_count);
/* The rows that may come no later than a row of `cutoff`, judged cheaply: some of them may come later after all. */
Selection sort_screen(SortKey key, const Column *cutoff, size_t cutoff_row);
/* Compares a row under `a` with one under `b`; the directions are those of `a`. */
int sort_compare(const SortKey *a, size_t a_row, const SortKey *b, size_t b_row, size_t key_count);
