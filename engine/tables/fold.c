#include "engine/tables/fold.h"

#include "engine/columns/compare.h"
#include "engine/columns/sort.h"
#include "engine/functions/cast.h"

Selection table_sort_rows(const Table *table, const Batch *rows, bool by_partition_first) {
    AUTO(vec) VEC(SortKey) keys = {0};
    if (by_partition_first && table->partition != NOT_FOUND)
        VEC_PUSH(&keys, (SortKey){rows->columns[table->partition]});
    VEC_EACH (column, &table->order_by) VEC_PUSH(&keys, (SortKey){rows->columns[*column]});
    return sort_rows(keys.items, keys.count, rows->rows);
}

int table_compare_keys(const Table *table, const Batch *a, size_t a_row, const Batch *b, size_t b_row) {
    VEC_EACH (column, &table->order_by) {
        int order = column_compare(a->columns[*column], a_row, b->columns[*column], b_row);
        if (order) return order;
    }
    return 0;
}

size_t table_partition_end(const Table *table, const Batch *rows, Selection order, size_t begin) {
    if (table->partition == NOT_FOUND) return order.count;
    const Column *partition = rows->columns[table->partition];
    size_t low = begin + 1, high = order.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (column_compare(partition, order.rows[begin], partition, order.rows[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The first row of each run. */
static Selection run_starts(const Table *table, const Batch *sorted) {
    AUTO(memory) uint8_t *starts = NEW_ZEROED_ARRAY(uint8_t, sorted->rows);
    starts[0] = 1;
    VEC_EACH (column, &table->order_by) column_mark_changes(sorted->columns[*column], starts);
    return selection_of_nonzero(starts, sorted->rows);
}

static size_t run_end(Selection starts, size_t run, size_t rows) {
    return run + 1 < starts.count ? starts.rows[run + 1] : rows;
}

static Batch *keep_latest(const Table *table, const Batch *sorted, Selection starts) {
    const Column *versions = table->version == NOT_FOUND ? NULL : sorted->columns[table->version];
    for (size_t run = 0; run < starts.count; run++) {
        size_t latest = starts.rows[run];
        for (size_t row = latest + 1, end = run_end(starts, run, sorted->rows); row < end; row++)
            if (!versions || column_compare(versions, row, versions, latest) >= 0) latest = row;
        starts.rows[run] = (uint32_t)latest;
    }
    return batch_select(sorted, starts);
}

static bool fold_column(const Table *table, const TableColumn *column, const Column *values, const uint32_t *runs,
                        size_t run_count, Column **out, Error *err) {
    AUTO(accumulator) Accumulator accumulator = {.aggregate = column->fold};
    accumulator_grow(&accumulator, run_count);
    if (column->type->kind == TYPE_STATE) {
        TRY(accumulator_merge_column(&accumulator, runs, values, err));
        *out = accumulator_states(&accumulator, column->type);
        return true;
    }
    AUTO(column) Column *argument = column_retype(values, column->fold->arguments[0]);
    AUTO(column) Column *results = NULL;
    TRY(accumulator_add(&accumulator, runs, &argument, values->rows, err));
    TRY(accumulator_finish(&accumulator, 0, run_count, &results, err));
    return cast_column(results, column->type, CAST_STORE, table->zone, out, err);
}

static bool fold_runs(const Table *table, const Batch *sorted, Selection starts, Batch **out, Error *err) {
    AUTO(memory) uint32_t *runs = NEW_ARRAY(uint32_t, sorted->rows);
    for (size_t run = 0; run < starts.count; run++)
        for (size_t row = starts.rows[run], end = run_end(starts, run, sorted->rows); row < end; row++)
            runs[row] = (uint32_t)run;
    AUTO(batch) Batch *folded = batch_new(sorted->column_count, starts.count);
    for (size_t i = 0; i < sorted->column_count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (!sorted->columns[i]) continue;
        if (column->fold)
            TRY(fold_column(table, column, sorted->columns[i], runs, starts.count, &folded->columns[i], err));
        else
            folded->columns[i] = column_gather(sorted->columns[i], starts.rows, starts.count);
    }
    *out = TAKE(folded);
    return true;
}

/* A summing table drops a row whose sums are all zero, unless it also has aggregates. */
static Batch *without_zero_sums(const Table *table, const Batch *rows) {
    AUTO(memory) uint8_t *keep = NEW_ZEROED_ARRAY(uint8_t, rows->rows);
    bool has_sums = false;
    for (size_t i = 0; i < table->declared_count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (!column->fold) continue;
        if (column->type->kind == TYPE_STATE || column->type->simple_aggregate) return batch_retain(rows);
        has_sums = true;
        AUTO(selection) Selection nonzero = selection_where(rows->columns[i]);
        for (size_t j = 0; j < nonzero.count; j++) keep[nonzero.rows[j]] = 1;
    }
    AUTO(selection) Selection kept = selection_of_nonzero(keep, rows->rows);
    return has_sums ? batch_select(rows, kept) : batch_retain(rows);
}

bool table_fold_rows(const Table *table, const Batch *sorted, Batch **out, Error *err) {
    AUTO(selection) Selection starts = run_starts(table, sorted);
    AUTO(batch) Batch *folded = NULL;
    if (starts.count == sorted->rows)
        folded = batch_retain(sorted);
    else if (table->kind == TABLE_REPLACING)
        folded = keep_latest(table, sorted, starts);
    else
        TRY(fold_runs(table, sorted, starts, &folded, err));
    *out = table->kind == TABLE_SUMMING ? without_zero_sums(table, folded) : TAKE(folded);
    return true;
}
