#include "engine/tables/table_writer.h"

#include "engine/columns/compare.h"
#include "engine/engine_state.h"
#include "engine/tables/bloom.h"

enum { GRANULE_BYTES = 4 << 20 }; /* In memory. Wide rows and large states make shorter granules. */

struct TableWriter {
    const Table *table;
    const Exec *exec;
    const char *disk;
    PartWriter *part;
    BatchList pending; /* The start of the next granule. */
    size_t pending_rows, expected_rows;
    Batch *summary;
    Column *key_ids;
};

TableWriter *table_writer_new(const Table *table, const Exec *exec, const char *disk, size_t expected_rows) {
    TableWriter *writer = NEW(TableWriter);
    *writer = (TableWriter){.table = table, .exec = exec, .disk = disk, .summary = batch_new_empty(&table->summary)};
    writer->expected_rows = expected_rows;
    return writer;
}

void table_writer_release(TableWriter **writer) {
    TableWriter *dying = TAKE(*writer);
    if (!dying) return;
    part_writer_release(&dying->part);
    batch_list_release(&dying->pending);
    batch_release(&dying->summary);
    column_release(&dying->key_ids);
    memory_free(dying);
}

static bool begin_granule(TableWriter *writer, const Column *key_ids, size_t first_id, size_t rows, Error *err) {
    if (key_ids && !writer->key_ids) writer->key_ids = column_new_reserved(key_ids->type, writer->expected_rows);
    if (key_ids) column_append_range(writer->key_ids, key_ids, first_id, rows);
    writer->summary->rows++;
    if (writer->part) return true;
    Store *store = writer->exec->engine->host.store;
    PartOptions options = {&writer->table->stored, writer->table->zstd_levels, writer->disk};
    return store->begin_part(store, &options, &writer->part, err);
}

static bool summarise(TableWriter *writer, const Summarised *summarised, const Batch *rows, Error *err) {
    Column **summary = writer->summary->columns;
    AUTO(column) Column *values = NULL;
    TRY(expr_eval(summarised->expr, writer->exec, rows, &values, err));
    if (summarised->bounds != NOT_FOUND) {
        size_t least, greatest;
        column_extremes(values, &least, &greatest);
        column_append_row(summary[summarised->bounds], values, least);
        column_append_row(summary[summarised->bounds + 1], values, greatest);
    }
    return summarised->bloom == NOT_FOUND ||
           bloom_append(summary[summarised->bloom], values, summarised->bloom_error_rate, err);
}

static bool write_pending(TableWriter *writer, Error *err) {
    if (!writer->pending_rows) return true;
    const Table *table = writer->table;
    AUTO(batch) Batch *rows = batch_concat(writer->pending.items, writer->pending.count);
    batch_list_release(&writer->pending);
    writer->pending_rows = 0;
    TRY(begin_granule(writer, table->key_id == NOT_FOUND ? NULL : rows->columns[table->key_id], 0, rows->rows, err));
    VEC_EACH (summarised, &table->summarised) TRY(summarise(writer, summarised, rows, err));
    AUTO(batch) Batch *stored = table_stored_columns(table, rows);
    return writer->part->append(writer->part, stored, err);
}

static size_t granule_rows_for(const Table *table, const Batch *rows) {
    size_t row_bytes = 1;
    for (size_t i = 0; i < rows->column_count; i++) {
        const Column *column = rows->columns[i];
        if (column && column->values) column = column->values;
        if (column && column->rows) row_bytes += column_bytes(column) / column->rows;
    }
    /* A few rows say little: their size is mostly that of the columns' own bookkeeping. */
    if (rows->rows * row_bytes < GRANULE_BYTES / 64) return table->granule_rows;
    return MIN(table->granule_rows, GRANULE_BYTES / row_bytes + 1);
}

bool table_writer_add(TableWriter *writer, const Batch *rows, Error *err) {
    size_t granule_rows = granule_rows_for(writer->table, rows);
    if (writer->pending_rows >= granule_rows) TRY(write_pending(writer, err));
    for (size_t done = 0, count; done < rows->rows; done += count) {
        count = MIN(rows->rows - done, granule_rows - writer->pending_rows);
        VEC_PUSH(&writer->pending, batch_slice(rows, done, count));
        writer->pending_rows += count;
        if (writer->pending_rows == granule_rows) TRY(write_pending(writer, err));
    }
    return true;
}

bool table_writer_copy(TableWriter *writer, const TablePart *from, size_t granule, Error *err) {
    const uint64_t *starts = from->part->granule_starts;
    TRY(write_pending(writer, err));
    TRY(begin_granule(writer, from->key_ids, starts[granule], starts[granule + 1] - starts[granule], err));
    for (size_t i = 0; i < writer->summary->column_count; i++)
        column_append_row(writer->summary->columns[i], from->part->summary->columns[i], granule);
    return writer->part->copy(writer->part, from->part, granule, err);
}

bool table_writer_finish(TableWriter *writer, PartList *out, Error *err) {
    TRY(write_pending(writer, err));
    if (!writer->part) return true;
    TablePart written = {.created_ns = writer->exec->now_ns};
    TRY(writer->part->finish(writer->part, &writer->table->summary, writer->summary, &written.part, err));
    if (writer->key_ids && writer->key_ids->rows == written.part->rows) written.key_ids = TAKE(writer->key_ids);
    VEC_PUSH(out, written);
    return true;
}
