#include "tests/unit/stored_parts.h"

#include "tests/unit/unit.h"

bool seeded_part_write(Store *store, const char *disk, uint64_t seed, size_t rows, Part **out, Error *err) {
    Field field = {"value", type_of(TYPE_UINT64)};
    Schema schema = {&field, 1};
    AUTO(part_writer) PartWriter *writer = NULL;
    TRY(store->begin_part(store, &(PartOptions){.schema = &schema, .disk = disk}, &writer, err));
    AUTO(batch) Batch *summary = batch_new_empty(&schema);
    Random random = {seed};
    for (size_t begin = 0; begin < rows; begin += BATCH_ROWS, summary->rows++) {
        AUTO(batch) Batch *granule = batch_new_empty(&schema);
        granule->rows = MIN(rows - begin, BATCH_ROWS);
        for (size_t row = 0; row < granule->rows; row++)
            column_append_integer(granule->columns[0], random_next(&random));
        column_append_row(summary->columns[0], granule->columns[0], 0);
        TRY(writer->append(writer, granule, err));
    }
    return writer->finish(writer, &schema, summary, out, err);
}

bool seeded_part_check(const Part *part, uint64_t seed, size_t rows, Error *err) {
    Random random = {seed};
    size_t wrong = 0, seen = 0;
    for (size_t granule = 0; granule < part->granule_count; granule++) {
        AUTO(column) Column *stored = NULL;
        TRY(part->ops->read(part, granule, 0, NULL, &stored, err));
        AUTO(column) Column *flat = column_flatten(stored);
        wrong += column_integer(part->summary->columns[0], granule) != column_integer(flat, 0);
        for (size_t row = 0; row < flat->rows; row++)
            wrong += (uint64_t)column_integer(flat, row) != random_next(&random);
        wrong += part->granule_starts[granule] != seen;
        seen += flat->rows;
    }
    if (wrong || seen != rows || part->rows != rows) ck_abort_msg("a part does not hold what was written");
    return true;
}
