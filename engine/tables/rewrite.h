/* Making new parts from old ones: sealing fresh rows, merging, and moving to another disk.
 *
 * A rewrite works on a snapshot without any lock. Its result is then swapped into the latest data, unless its inputs
 * have changed in a way that it cannot follow; then it is thrown away, and nothing is lost but the work. */
#pragma once

#include "engine/tables/table_data.h"

typedef struct Rewrite {
    PartList inputs; /* In order of arrival, and with no other part of their partitions between them. */
    PartList outputs;
    KeyIndex *key_index; /* To which the inputs' key ids belong. */
} Rewrite;

void rewrite_release(Rewrite *rewrite);
void rewrite_add_input(Rewrite *rewrite, const TableData *data, const TablePart *part);

/* Sorts a table's rows into one stored part for each partition, and empties `batches`. */
MUST_USE bool seal_batches(const Table *table, const Exec *exec, BatchList *batches, PartList *out, Error *err);
/* The same for fresh inputs. */
MUST_USE bool rewrite_seal(Rewrite *rewrite, const Table *table, const Exec *exec, Error *err);
/* Stored inputs of one partition become one part on `disk`. */
MUST_USE bool rewrite_merge(Rewrite *rewrite, const Table *table, const Exec *exec, const char *disk, Error *err);

/* Replaces the inputs in unshared data that has not changed since they were taken. Leaves the key index alone. */
void rewrite_replace(const Rewrite *rewrite, TableData *data);
/* The same for the writer's draft, which may have changed; says whether it could. */
bool rewrite_apply(const Rewrite *rewrite, TableData *data, int64_t now_ns);
