/* Putting a table's rows in key order, and combining those with equal keys. */
#pragma once

#include "engine/tables/table.h"

Selection table_sort_rows(const Table *table, const Batch *rows, bool by_partition_first); /* Stable. */
int table_compare_keys(const Table *table, const Batch *a, size_t a_row, const Batch *b, size_t b_row);
/* The end of the run of `order` that starts at `begin` and lies in one partition. */
size_t table_partition_end(const Table *table, const Batch *rows, Selection order, size_t begin);

/* Makes one row of each run of equal keys, as the table's engine says; rows come in order of arrival within a run.
 * Columns that are not loaded stay so, but a summing table needs all that it sums. */
MUST_USE bool table_fold_rows(const Table *table, const Batch *sorted, Batch **out, Error *err);
