/* Writes a table's rows, in the order given, as one stored part: cuts them into granules and summarises each. */
#pragma once

#include "engine/tables/table_data.h"

typedef struct TableWriter TableWriter;

/* `expected_rows` only saves memory, and may be 0. */
TableWriter *table_writer_new(const Table *table, const Exec *exec, const char *disk, size_t expected_rows);
void table_writer_release(TableWriter **writer);
MUST_USE bool table_writer_add(TableWriter *writer, const Batch *rows, Error *err);
/* Adds a granule without decoding it. The part is up to date, and the granule has no dead rows. */
MUST_USE bool table_writer_copy(TableWriter *writer, const TablePart *from, size_t granule, Error *err);
/* Adds the part to `out`, unless it has no rows. */
MUST_USE bool table_writer_finish(TableWriter *writer, PartList *out, Error *err);
