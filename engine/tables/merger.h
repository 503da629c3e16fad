/* Merges runs of rows that are each in key order, a batch at a time. Equal keys keep the order of their inputs, and are
 * combined unless the table is a plain MergeTree. It serves both background merges and reads that must look merged. */
#pragma once

#include "engine/tables/table_writer.h"

typedef struct MergeOptions {
    const bool *wanted;           /* As for granule_load_all. The keys must be among them. */
    const Conditions *conditions; /* Applied before rows are combined. May be NULL. */
    TableWriter *copy_to; /* If not NULL, a granule that no other input overlaps is copied here and not returned. */
} MergeOptions;

typedef struct Merger Merger;

Merger *merger_new(const Table *table, const Exec *exec, MergeOptions options);
void merger_release(Merger **merger);
/* Inputs are borrowed, and added in order of arrival. `chosen` flags the granules to read; NULL reads all. */
void merger_add_part(Merger *merger, const TablePart *part, const uint8_t *chosen);
void merger_add_rows(Merger *merger, const Batch *sorted);
/* NULL at the end. A batch may be empty. */
MUST_USE bool merger_next(Merger *merger, Batch **out, Error *err);
