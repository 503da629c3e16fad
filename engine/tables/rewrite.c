#include "engine/tables/rewrite.h"

#include "engine/tables/fold.h"
#include "engine/tables/granule.h"
#include "engine/tables/key_index.h"
#include "engine/tables/merger.h"

void rewrite_release(Rewrite *rewrite) {
    part_list_release(&rewrite->inputs);
    part_list_release(&rewrite->outputs);
    key_index_release(&rewrite->key_index);
}

void rewrite_add_input(Rewrite *rewrite, const TableData *data, const TablePart *part) {
    if (!rewrite->inputs.count && data->key_index) rewrite->key_index = key_index_retain(data->key_index);
    VEC_PUSH(&rewrite->inputs, table_part_copy(part));
}

static bool write_partition(const Table *table, const Exec *exec, const Batch *rows, Selection order, PartList *out,
                            Error *err) {
    AUTO(table_writer) TableWriter *writer = table_writer_new(table, exec, NULL, order.count);
    size_t step = table_folds_rows(table) ? order.count : table->granule_rows;
    for (size_t done = 0; done < order.count; done += step) {
        AUTO(batch) Batch *sorted = batch_gather(rows, order.rows + done, MIN(step, order.count - done));
        AUTO(batch) Batch *folded = NULL;
        if (table_folds_rows(table)) TRY(table_fold_rows(table, sorted, &folded, err));
        TRY(table_writer_add(writer, folded ? folded : sorted, err));
    }
    return table_writer_finish(writer, out, err);
}

/* A part takes kilobytes however few its rows, so this is where even a commit must respect the limit. */
static bool admit_partition(size_t count, Error *err) {
    enum { PARTITIONS_UNASKED = 1000 };
    MEMORY_USE(MEMORY_FOR_INGESTION);
    if (count < PARTITIONS_UNASKED || memory_admit(0, 0, err)) return true;
    error_prepend(err, "the new rows lie in over %zu partitions", count);
    return WITH_HINT(err, "choose a PARTITION BY with fewer values, such as toYYYYMM(time)");
}

bool seal_batches(const Table *table, const Exec *exec, BatchList *batches, PartList *out, Error *err) {
    AUTO(batch) Batch *rows = batch_concat(batches->items, batches->count);
    batch_list_release(batches);
    AUTO(selection) Selection order = table_sort_rows(table, rows, true);
    for (size_t begin = 0, end, count = 0; begin < order.count; begin = end, count++) {
        TRY(admit_partition(count, err));
        end = table_partition_end(table, rows, order, begin);
        TRY(write_partition(table, exec, rows, (Selection){order.rows + begin, end - begin}, out, err));
    }
    return true;
}

/* Leaving out dead rows copies the others, so this goes a column at a time. */
static bool join_column(Granule *granules, size_t count, size_t column, Column **out, Error *err) {
    AUTO(batch) Batch *pieces = batch_new(count, 0);
    for (size_t i = 0; i < count; i++) {
        TRY(granule_load(&granules[i], column, err));
        if (!(pieces->columns[i] = TAKE(granules[i].rows->columns[column]))) return true; /* It has no key ids. */
    }
    *out = column_concat(pieces->columns, count);
    return true;
}

bool rewrite_seal(Rewrite *rewrite, const Table *table, const Exec *exec, Error *err) {
    AUTO(batch_list) BatchList joined = {0};
    VEC_PUSH(&joined, batch_new(table->columns.count, 0));
    Batch *rows = joined.items[0];
    AUTO(vec) VEC(Granule) granules = {0};
    VEC_EACH (input, &rewrite->inputs) {
        VEC_PUSH(&granules, granule_open(table, exec, input, 0));
        rows->rows += table_part_live_rows(input);
    }
    bool is_joined = true;
    for (size_t i = 0; is_joined && i < table->columns.count; i++)
        if (table->columns.items[i].stored_name || i == table->key_id)
            is_joined = join_column(granules.items, granules.count, i, &rows->columns[i], err);
    VEC_EACH (granule, &granules) granule_release(granule);
    return is_joined && seal_batches(table, exec, &joined, &rewrite->outputs, err);
}

bool rewrite_merge(Rewrite *rewrite, const Table *table, const Exec *exec, const char *disk, Error *err) {
    size_t live_rows = 0;
    VEC_EACH (input, &rewrite->inputs) live_rows += table_part_live_rows(input);
    AUTO(table_writer) TableWriter *writer = table_writer_new(table, exec, disk, live_rows);
    AUTO(merger) Merger *merger = merger_new(table, exec, (MergeOptions){.copy_to = writer});
    VEC_EACH (input, &rewrite->inputs) merger_add_part(merger, input, NULL);
    for (;;) {
        AUTO(batch) Batch *rows = NULL;
        TRY(merger_next(merger, &rows, err));
        if (!rows) return table_writer_finish(writer, &rewrite->outputs, err);
        TRY(table_writer_add(writer, rows, err));
    }
}

/* Returns the place of the first output. */
static size_t replace_inputs(const Rewrite *rewrite, TableData *data) {
    PartList parts = {0};
    size_t next_input = 0, first_output = 0;
    VEC_EACH (part, &data->parts) {
        if (next_input == rewrite->inputs.count || part->part != rewrite->inputs.items[next_input].part) {
            VEC_PUSH(&parts, *part);
            continue;
        }
        if (!next_input++) {
            first_output = parts.count;
            VEC_EACH (output, &rewrite->outputs) {
                VEC_PUSH(&parts, table_part_copy(output));
                parts.items[parts.count - 1].arrival = part->arrival;
            }
        }
        table_part_release(part);
    }
    vec_release(&data->parts);
    data->parts = parts;
    return first_output;
}

void rewrite_replace(const Rewrite *rewrite, TableData *data) { replace_inputs(rewrite, data); }

bool rewrite_apply(const Rewrite *rewrite, TableData *data, int64_t now_ns) {
    KeyIndex *index = key_index_is_usable(data->key_index) ? data->key_index : NULL;
    TRY(!index || index == rewrite->key_index);
    size_t next_input = 0;
    VEC_EACH (part, &data->parts) {
        if (next_input == rewrite->inputs.count || part->part != rewrite->inputs.items[next_input].part) continue;
        /* Only the key index can tell where in the outputs the rows are that have died since. */
        TRY(index || part->dead == rewrite->inputs.items[next_input].dead);
        next_input++;
    }
    TRY(next_input == rewrite->inputs.count);
    size_t first_output = replace_inputs(rewrite, data);
    if (index) key_index_relocate(index, &rewrite->inputs, data, first_output, rewrite->outputs.count, now_ns);
    return true;
}
