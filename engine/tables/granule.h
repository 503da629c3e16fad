/* Reads the live rows of one granule as a table's rows. Columns are loaded only when needed, and then only for the rows
 * that the filters so far have left. A column that the part is older than reads as its default. */
#pragma once

#include "engine/tables/table_data.h"

typedef struct Granule {
    const Table *table;
    const Exec *exec;
    const TablePart *part;
    size_t index;
    Selection picked; /* The remaining rows, counted from the granule's first. No array means all of them. */
    Batch *rows;      /* Those rows, with the columns loaded so far. */
} Granule;

Granule granule_open(const Table *table, const Exec *exec, const TablePart *part, size_t index);
void granule_release(Granule *granule);
MUST_USE bool granule_load(Granule *granule, size_t column, Error *err);
MUST_USE bool granule_load_all(Granule *granule, const bool *wanted, Error *err); /* NULL: all that a rewrite keeps. */
MUST_USE bool granule_load_inputs(Granule *granule, const Expr *expr, Error *err);
void granule_keep(Granule *granule, Selection rising_rows); /* Of the remaining ones. */
MUST_USE bool granule_filter(Granule *granule, const Expr *condition, Error *err);

/* The place in the part of one of the remaining rows. */
static inline size_t granule_part_row(const Granule *granule, size_t row) {
    return granule->part->part->granule_starts[granule->index] +
           (granule->picked.rows ? granule->picked.rows[row] : row);
}
/* Which of the remaining rows are among some rising places in the part. */
Selection granule_find_part_rows(const Granule *granule, Selection places);
bool granule_has_dead_rows(const TablePart *part, size_t index);
