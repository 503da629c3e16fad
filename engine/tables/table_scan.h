/* Reading a table as if it were fully merged. */
#pragma once

#include "engine/tables/table_data.h"

/* The scan retains the data. Its batches have a slot for each declared column. */
MUST_USE bool table_scan(const Table *table, const TableData *data, const ScanRequest *request, const Exec *exec,
                         Scan **out, Error *err);

void conditions_add(Arena *arena, Conditions *conditions, const Expr *filter); /* Splits it at its ANDs. */
/* Whether rows that would be combined all pass a condition or all fail it. */
bool condition_is_on_keys(const Table *table, const Expr *condition, bool across_partitions);
