/* Most lanes are stretches of granules, each read alone. Where rows of several parts may have to be combined, a lane is
 * a merger over one partition, or under FINAL over them all. */
#include "engine/tables/table_scan.h"

#include "engine/catalog/snapshot.h"
#include "engine/columns/compare.h"
#include "engine/tables/fold.h"
#include "engine/tables/granule.h"
#include "engine/tables/merge_policy.h"
#include "engine/tables/merger.h"
#include "engine/tables/prune.h"
#include "engine/tables/top_scan.h"

enum { LANE_ROWS_MAX = 16 * BATCH_ROWS, LANES_PER_WORKER = 4 };

typedef struct Lane {
    size_t next, end; /* In `granules`. */
    Merger *merger;
} Lane;

typedef struct TableScan {
    Scan scan;
    Arena *arena;
    const Table *table;
    TableData *data;
    const Exec *exec;
    bool across_partitions;
    Conditions early, late; /* Applied before and after rows are combined. */
    bool *wanted, *merged_columns;
    size_t slot_count; /* Of the batches that it gives. */
    const Pruner *pruner;
    GranuleList granules;
    VEC(Lane) lanes;
} TableScan;

void conditions_add(Arena *arena, Conditions *conditions, const Expr *filter) {
    if (!filter) return;
    if (filter->kind == EXPR_CALL && !strcmp(filter->call->def->name, "and"))
        for (size_t i = 0; i < filter->arg_count; i++) conditions_add(arena, conditions, filter->args[i]);
    else
        ARENA_PUSH(arena, conditions, filter);
}

static bool is_key(const Table *table, size_t column, bool across_partitions) {
    if (column != table->partition || !across_partitions) return table->columns.items[column].is_key;
    VEC_EACH (key, &table->order_by) {
        if (*key == column) return true;
    }
    return false;
}

bool condition_is_on_keys(const Table *table, const Expr *condition, bool across_partitions) {
    if (condition->kind == EXPR_INPUT) return is_key(table, condition->input, across_partitions);
    if (expr_is_uniform(condition)) return true;
    for (size_t i = table->declared_count; i < table->columns.count; i++)
        if (is_key(table, i, across_partitions) && expr_equal(table->columns.items[i].default_value, condition))
            return true;
    TRY(condition->kind == EXPR_IN ||
        (condition->kind == EXPR_CALL && !(condition->call->def->flags & FUNCTION_PER_ROW)));
    for (size_t i = 0; i < condition->arg_count; i++)
        TRY(condition_is_on_keys(table, condition->args[i], across_partitions));
    return true;
}

static Batch *wanted_columns(const TableScan *scan, const Batch *rows) {
    Batch *out = batch_new(scan->slot_count, rows->rows);
    for (size_t i = 0; i < out->column_count; i++)
        if (scan->wanted[i]) out->columns[i] = column_retain(rows->columns[i]);
    return out;
}

static bool filter_granule(const TableScan *scan, Selection chosen, Granule *granule, Error *err) {
    if (chosen.count) {
        AUTO(selection) Selection rows = granule_find_part_rows(granule, chosen);
        granule_keep(granule, rows);
        return true;
    }
    VEC_EACH (condition, &scan->early) TRY(granule_filter(granule, *condition, err));
    VEC_EACH (condition, &scan->late) TRY(granule_filter(granule, *condition, err));
    return true;
}

static bool next_granule(TableScan *scan, Lane *lane, Batch **out, Error *err) {
    while (lane->next < lane->end) {
        TRY(exec_check(scan->exec, err));
        GranuleRef ref = scan->granules.items[lane->next++];
        AUTO(granule) Granule granule = granule_open(scan->table, scan->exec, ref.part, ref.index);
        TRY(filter_granule(scan, ref.chosen, &granule, err));
        if (!granule.rows->rows) continue;
        TRY(granule_load_all(&granule, scan->wanted, err));
        *out = wanted_columns(scan, granule.rows);
        break;
    }
    return true;
}

static bool next_merged(TableScan *scan, Lane *lane, Batch **out, Error *err) {
    while (!*out) {
        AUTO(batch) Batch *rows = NULL;
        TRY(merger_next(lane->merger, &rows, err));
        if (!rows) break;
        for (size_t i = 0; rows->rows && i < scan->late.count; i++) {
            AUTO(batch) Batch *before = TAKE(rows);
            AUTO(selection) Selection passing = {0};
            TRY(expr_select(scan->late.items[i], scan->exec, before, &passing, err));
            rows = batch_select(before, passing);
        }
        if (rows->rows) *out = wanted_columns(scan, rows);
    }
    return true;
}

static bool next_batch(Scan *base, size_t lane_index, Batch **out, Error *err) {
    TableScan *scan = (TableScan *)base;
    Lane *lane = &scan->lanes.items[lane_index];
    *out = NULL;
    return lane->merger ? next_merged(scan, lane, out, err) : next_granule(scan, lane, out, err);
}

static void destroy_scan(Scan *base) {
    TableScan *scan = (TableScan *)base;
    VEC_EACH (lane, &scan->lanes) merger_release(&lane->merger);
    table_data_release(&scan->data);
    Arena *arena = scan->arena;
    arena_release(&arena);
}

/* NULL if no granule of the part is to be read. */
static const uint8_t *choose_granules(TableScan *scan, const TablePart *part) {
    AUTO(memory) uint8_t *chosen = pruner_choose(scan->pruner, part);
    size_t total = part->part->granule_count, count = 0;
    for (size_t i = 0; i < total; i++) count += chosen[i];
    scan->scan.chosen.parts += count > 0;
    scan->scan.chosen.parts_total++;
    scan->scan.chosen.granules += count;
    scan->scan.chosen.granules_total += total;
    return count ? arena_copy(scan->arena, chosen, total) : NULL;
}

static void list_granules(TableScan *scan, const TablePart *part, const uint8_t *chosen) {
    for (size_t i = 0; chosen && i < part->part->granule_count; i++)
        if (chosen[i]) ARENA_PUSH(scan->arena, &scan->granules, (GranuleRef){part, i});
}

/* Rows of states are few and costly, so each granule of them counts as a full one. */
static size_t granule_weight(const TableScan *scan, GranuleRef ref) {
    const uint64_t *starts = ref.part->part->granule_starts + ref.index;
    return table_folds_rows(scan->table) && !table_part_is_fresh(ref.part) ? BATCH_ROWS : starts[1] - starts[0];
}

/* Makes lanes of the granules listed from `begin` on. */
static void cut_lanes(TableScan *scan, size_t begin) {
    size_t total = 0, lane_weight = 0;
    for (size_t i = begin; i < scan->granules.count; i++) total += granule_weight(scan, scan->granules.items[i]);
    size_t target = MIN(total / (LANES_PER_WORKER * workers_count(scan->exec->workers)), (size_t)LANE_ROWS_MAX);
    for (size_t i = begin; i < scan->granules.count; i++) {
        lane_weight += granule_weight(scan, scan->granules.items[i]);
        if (lane_weight < MAX(target, 2 * BATCH_ROWS) && i + 1 < scan->granules.count) continue;
        ARENA_PUSH(scan->arena, &scan->lanes, (Lane){begin, i + 1});
        begin = i + 1;
        lane_weight = 0;
    }
}

/* The fresh rows that pass the early conditions, as one sorted batch for each lane that they belong to. */
static bool sort_fresh_rows(TableScan *scan, BatchList *out, Error *err) {
    const Table *table = scan->table;
    AUTO(batch_list) BatchList batches = {0};
    VEC_EACH (part, &scan->data->parts) {
        if (!table_part_is_fresh(part) || !choose_granules(scan, part)) continue;
        AUTO(granule) Granule granule = granule_open(table, scan->exec, part, 0);
        VEC_EACH (condition, &scan->early) TRY(granule_filter(&granule, *condition, err));
        TRY(granule_load_all(&granule, scan->merged_columns, err));
        if (granule.rows->rows) VEC_PUSH(&batches, TAKE(granule.rows));
    }
    if (!batches.count) return true;
    AUTO(batch) Batch *rows = batch_concat(batches.items, batches.count);
    AUTO(selection) Selection order = table_sort_rows(table, rows, !scan->across_partitions);
    for (size_t begin = 0, end; begin < order.count; begin = end) {
        end = scan->across_partitions ? order.count : table_partition_end(table, rows, order, begin);
        VEC_PUSH(out, batch_gather(rows, order.rows + begin, end - begin));
    }
    return true;
}

static void add_merged_lanes(TableScan *scan, const TablePart *const *parts, size_t count, const Batch *fresh) {
    AUTO(merger) Merger *merger =
        merger_new(scan->table, scan->exec, (MergeOptions){scan->merged_columns, &scan->early});
    size_t first_granule = scan->granules.count, inputs = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *chosen = choose_granules(scan, parts[i]);
        if (chosen) merger_add_part(merger, parts[i], chosen);
        if (chosen && !inputs++) list_granules(scan, parts[i], chosen);
    }
    if (fresh) merger_add_rows(merger, fresh);
    if (inputs <= 1 && !fresh)
        cut_lanes(scan, first_granule); /* One part is already merged. */
    else
        ARENA_PUSH(scan->arena, &scan->lanes, (Lane){.merger = TAKE(merger)});
}

static void choose_merged_columns(TableScan *scan) {
    const Table *table = scan->table;
    bool *columns = scan->merged_columns = arena_copy(scan->arena, scan->wanted, table->columns.count);
    VEC_EACH (condition, &scan->late) expr_mark_inputs(*condition, columns);
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.items[i];
        columns[i] |= column->is_key || i == table->version || (table->kind == TABLE_SUMMING && column->fold);
    }
}

static bool plan_merged_lanes(TableScan *scan, Error *err) {
    const Table *table = scan->table;
    choose_merged_columns(scan);
    AUTO(batch_list) BatchList fresh = {0};
    TRY(sort_fresh_rows(scan, &fresh, err));
    bool is_one_lane = scan->across_partitions || table->partition == NOT_FOUND;
    AUTO(vec) PartRefs parts = parts_by_partition(is_one_lane ? &(Table){.partition = NOT_FOUND} : table, scan->data);
    if (is_one_lane) {
        add_merged_lanes(scan, parts.items, parts.count, fresh.count ? fresh.items[0] : NULL);
        return true;
    }
    for (size_t begin = 0, next_fresh = 0; begin < parts.count || next_fresh < fresh.count;) {
        int order = begin == parts.count        ? 1
                    : next_fresh == fresh.count ? -1
                                                : column_compare(table_part_partition(table, parts.items[begin]), 0,
                                                                 fresh.items[next_fresh]->columns[table->partition], 0);
        size_t end = order <= 0 ? partition_end(table, &parts, begin) : begin;
        add_merged_lanes(scan, end > begin ? parts.items + begin : NULL, end - begin,
                         order >= 0 ? fresh.items[next_fresh++] : NULL);
        begin = end;
    }
    return true;
}

/* A query that merges the states itself, by keys alone, gets the same answer from unmerged rows. */
static bool query_merges_for_us(const TableScan *scan, const ScanRequest *request) {
    const Table *table = scan->table;
    TRY(request->only_merges_states && table->kind == TABLE_AGGREGATING && !scan->late.count);
    for (size_t i = 0; i < table->declared_count; i++)
        TRY(!scan->wanted[i] || table->columns.items[i].type->kind == TYPE_STATE ||
            is_key(table, i, scan->across_partitions));
    return true;
}

bool table_scan(const Table *table, const TableData *data, const ScanRequest *request, const Exec *exec, Scan **out,
                Error *err) {
    Arena *arena = arena_new();
    TableScan *scan = ARENA_NEW(arena, TableScan);
    *scan = (TableScan){{.next = next_batch, .destroy = destroy_scan}, arena, table, table_data_retain(data), exec};
    AUTO(scan) Scan *owned = &scan->scan;
    scan->across_partitions =
        request->final && table_is_durable(table) && table->kind != TABLE_MERGE_TREE && !table->partition_follows_key;
    scan->slot_count = request->with_computed ? table->columns.count : table->declared_count;
    scan->wanted = memcpy(ARENA_ARRAY(arena, bool, table->columns.count), request->wanted, scan->slot_count);
    bool combines = table_folds_rows(table) || scan->across_partitions;

    Conditions conditions = {0};
    conditions_add(arena, &conditions, table->is_present);
    conditions_add(arena, &conditions, request->filter);
    VEC_EACH (condition, &conditions) {
        bool is_late = combines && !condition_is_on_keys(table, *condition, scan->across_partitions);
        ARENA_PUSH(arena, is_late ? &scan->late : &scan->early, *condition);
    }
    Planning planning = {arena, exec->snapshot->catalog, "default", request->settings};
    scan->pruner = pruner_new(arena_copy(arena, &planning, sizeof planning), table, &scan->early, exec);

    if (combines && !query_merges_for_us(scan, request)) {
        TRY(plan_merged_lanes(scan, err));
    } else {
        VEC_EACH (part, &data->parts) list_granules(scan, part, choose_granules(scan, part));
        if (request->top && !combines)
            TRY(top_scan_narrow(arena, table, exec, request->top, &scan->early, &scan->granules, err));
        cut_lanes(scan, 0);
    }
    scan->scan.lane_count = scan->lanes.count;
    *out = TAKE(owned);
    return true;
}
