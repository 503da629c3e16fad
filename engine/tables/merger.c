/* Each step takes the least of the inputs' last loaded keys as its bound. No row still unread can come before that, so
 * everything up to it is gathered from all inputs and sorted as one batch. A granule is loaded only once its summary
 * says that it may reach below the bound. */
#include "engine/tables/merger.h"

#include "engine/columns/compare.h"
#include "engine/tables/fold.h"
#include "engine/tables/granule.h"

typedef struct Cursor {
    const TablePart *part; /* NULL for rows that were given whole. */
    const uint8_t *chosen;
    const Column *least, *greatest; /* The first key's bounds in each granule. */
    bool may_copy;
    size_t granule; /* The next to load. */
    Batch *rows;    /* Loaded and not all taken, or NULL. */
    size_t taken;
} Cursor;

struct Merger {
    const Table *table;
    const Exec *exec;
    MergeOptions options;
    VEC(Cursor) cursors;
};

Merger *merger_new(const Table *table, const Exec *exec, MergeOptions options) {
    Merger *merger = NEW(Merger);
    *merger = (Merger){table, exec, options};
    return merger;
}

void merger_release(Merger **merger) {
    Merger *dying = TAKE(*merger);
    if (!dying) return;
    VEC_EACH (cursor, &dying->cursors) batch_release(&cursor->rows);
    vec_release(&dying->cursors);
    memory_free(dying);
}

static void seek_granule(Cursor *cursor, size_t granule) {
    while (cursor->chosen && granule < cursor->part->part->granule_count && !cursor->chosen[granule]) granule++;
    cursor->granule = granule;
}

void merger_add_part(Merger *merger, const TablePart *part, const uint8_t *chosen) {
    const Table *table = merger->table;
    Cursor cursor = {part, chosen, .may_copy = merger->options.copy_to && table_part_is_up_to_date(table, part)};
    if (table->order_by.count) {
        size_t bounds = table->columns.items[table->order_by.items[0]].bounds;
        cursor.least = table_part_summary(table, part, bounds);
        cursor.greatest = table_part_summary(table, part, bounds + 1);
        ASSERT(cursor.least && cursor.greatest);
    }
    seek_granule(&cursor, 0);
    VEC_PUSH(&merger->cursors, cursor);
}

void merger_add_rows(Merger *merger, const Batch *sorted) {
    VEC_PUSH(&merger->cursors, (Cursor){.rows = batch_retain(sorted)});
}

static bool has_unloaded_granule(const Cursor *cursor) {
    return !cursor->rows && cursor->part && cursor->granule < cursor->part->part->granule_count;
}

/* Compares the first key of the cursor's next row, or a bound below it, with a value. Without keys all rows tie. */
static int compare_next(const Merger *merger, const Cursor *cursor, const Column *values, size_t row) {
    if (!merger->table->order_by.count) return 0;
    if (!cursor->rows) return column_compare(cursor->least, cursor->granule, values, row);
    return column_compare(cursor->rows->columns[merger->table->order_by.items[0]], cursor->taken, values, row);
}

static bool combines_rows(const Merger *merger) { return merger->table->kind != TABLE_MERGE_TREE; }

/* Whether rows of `other` can come before, or be combined with, a row of `cursor` whose first key is this value. */
static bool reaches(const Merger *merger, const Cursor *other, const Cursor *cursor, const Column *values, size_t row) {
    int order = compare_next(merger, other, values, row);
    bool ties_matter = merger->table->order_by.count || other < cursor || combines_rows(merger);
    return order < 0 || (order == 0 && ties_matter);
}

static bool can_copy(const Merger *merger, const Cursor *cursor) {
    const uint64_t *starts = cursor->part->part->granule_starts + cursor->granule;
    /* Short granules are decoded, so that they join up. Those of folding tables are short because they are large. */
    bool is_full = (starts[1] - starts[0]) * 2 > merger->table->granule_rows ||
                   (table_folds_rows(merger->table) && cursor->part->part->granule_count > 1);
    TRY(cursor->may_copy && is_full && !granule_has_dead_rows(cursor->part, cursor->granule));
    VEC_EACH (other, &merger->cursors) {
        if (other != cursor && (other->rows || has_unloaded_granule(other)))
            TRY(!reaches(merger, other, cursor, cursor->greatest, cursor->granule));
    }
    return true;
}

static bool advance(Merger *merger, Cursor *cursor, Error *err) {
    TRY(exec_check(merger->exec, err));
    size_t index = cursor->granule;
    bool copies = can_copy(merger, cursor);
    seek_granule(cursor, index + 1);
    if (copies) return table_writer_copy(merger->options.copy_to, cursor->part, index, err);
    AUTO(granule) Granule granule = granule_open(merger->table, merger->exec, cursor->part, index);
    if (merger->options.conditions)
        VEC_EACH (condition, merger->options.conditions) TRY(granule_filter(&granule, *condition, err));
    if (!granule.rows->rows) return true;
    TRY(granule_load_all(&granule, merger->options.wanted, err));
    cursor->rows = TAKE(granule.rows);
    cursor->taken = 0;
    return true;
}

/* The first of the loaded cursors whose last key is least, or NULL. */
static const Cursor *find_bound(const Merger *merger) {
    const Cursor *bound = NULL;
    VEC_EACH (cursor, &merger->cursors) {
        if (cursor->rows && (!bound || table_compare_keys(merger->table, cursor->rows, cursor->rows->rows - 1,
                                                          bound->rows, bound->rows->rows - 1) < 0))
            bound = cursor;
    }
    return bound;
}

/* The cursor with the lowest granule that has to be loaded before the bound holds, or NULL. */
static Cursor *find_needed(const Merger *merger, const Cursor *bound) {
    const Table *table = merger->table;
    const Column *bound_keys = bound && table->order_by.count ? bound->rows->columns[table->order_by.items[0]] : NULL;
    Cursor *lowest = NULL;
    VEC_EACH (cursor, &merger->cursors) {
        if (!has_unloaded_granule(cursor)) continue;
        if (bound && !reaches(merger, cursor, bound, bound_keys, bound->rows->rows - 1)) continue;
        if (!lowest || compare_next(merger, cursor, lowest->least, lowest->granule) < 0) lowest = cursor;
    }
    return lowest;
}

static size_t end_within_bound(const Merger *merger, const Cursor *cursor, const Batch *bound, bool takes_equal) {
    size_t low = cursor->taken, high = cursor->rows->rows;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table_compare_keys(merger->table, cursor->rows, middle, bound, bound->rows - 1) < (takes_equal ? 1 : 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Batch *take_up_to(Merger *merger, const Cursor *bound) {
    AUTO(batch) Batch *bound_rows = batch_retain(bound->rows);
    AUTO(batch_list) BatchList pieces = {0};
    VEC_EACH (cursor, &merger->cursors) {
        if (!cursor->rows) continue;
        /* In a plain table the bound's key may go on in its next granule, which comes before later inputs' rows. */
        size_t end = end_within_bound(merger, cursor, bound_rows, cursor <= bound || combines_rows(merger));
        if (end > cursor->taken) VEC_PUSH(&pieces, batch_slice(cursor->rows, cursor->taken, end - cursor->taken));
        cursor->taken = end;
        if (end == cursor->rows->rows) batch_release(&cursor->rows);
    }
    AUTO(batch) Batch *rows = batch_concat(pieces.items, pieces.count);
    if (pieces.count == 1) return TAKE(rows);
    AUTO(selection) Selection order = table_sort_rows(merger->table, rows, false);
    return batch_gather(rows, order.rows, order.count);
}

bool merger_next(Merger *merger, Batch **out, Error *err) {
    const Cursor *bound;
    for (Cursor *needed; (needed = find_needed(merger, bound = find_bound(merger)));) TRY(advance(merger, needed, err));
    AUTO(batch) Batch *rows = bound ? take_up_to(merger, bound) : NULL;
    if (rows && combines_rows(merger)) return table_fold_rows(merger->table, rows, out, err);
    *out = TAKE(rows);
    return true;
}
