#include "engine/tables/removal.h"

#include "engine/catalog/snapshot.h"
#include "engine/engine_state.h"
#include "engine/tables/granule.h"
#include "engine/tables/key_index.h"
#include "engine/tables/prune.h"
#include "engine/tables/table_scan.h"

void removals_release(Removals *removals) {
    VEC_EACH (removal, removals) {
        part_release(&removal->part);
        vec_release(&removal->rows);
    }
    vec_release(removals);
}

static Removal *removal_for(Removals *removals, const TablePart *part) {
    if (!removals->count || removals->items[removals->count - 1].part != part->part)
        VEC_PUSH(removals, (Removal){.part = part_retain(part->part)});
    return &removals->items[removals->count - 1];
}

static void add_remaining_rows(Removals *removals, const Granule *granule) {
    if (!granule->picked.count) return;
    Removal *removal = removal_for(removals, granule->part);
    for (size_t row = 0; row < granule->picked.count; row++)
        VEC_PUSH(&removal->rows, (uint32_t)granule_part_row(granule, row));
}

bool find_matching_rows(const Table *table, const TableData *data, const Expr *where, const Exec *exec, Removals *out,
                        Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Conditions conditions = {0};
    /* A row that is marked deleted stays, so that an older one cannot revive its key. */
    conditions_add(arena, &conditions, table->is_present);
    conditions_add(arena, &conditions, where);
    Planning planning = {arena, exec->snapshot->catalog, "default", &exec->engine->settings};
    const Pruner *pruner = pruner_new(&planning, table, &conditions, exec);
    VEC_EACH (part, &data->parts) {
        AUTO(memory) uint8_t *chosen = pruner_choose(pruner, part);
        for (size_t i = 0; i < part->part->granule_count; i++) {
            if (!chosen[i]) continue;
            TRY(exec_check(exec, err));
            AUTO(granule) Granule granule = granule_open(table, exec, part, i);
            VEC_EACH (condition, &conditions) TRY(granule_filter(&granule, *condition, err));
            add_remaining_rows(out, &granule);
        }
    }
    return true;
}

KERNEL void mark_due(const int64_t *restrict deadlines, size_t rows, int64_t now, uint8_t *restrict due) {
    for (size_t row = 0; row < rows; row++) due[row] = deadlines[row] <= now && deadlines[row] != 0;
}

static bool mark_expired(const TtlRule *rule, const Batch *rows, const Exec *exec, uint8_t *expired, Error *err) {
    AUTO(column) Column *deadlines = NULL;
    AUTO(column) Column *verdicts = NULL;
    TRY(expr_eval(rule->deadline, exec, rows, &deadlines, err));
    if (rule->where) TRY(expr_eval(rule->where, exec, rows, &verdicts, err));
    AUTO(column) Column *flat = column_flatten(deadlines);
    AUTO(memory) uint8_t *due = NEW_ARRAY(uint8_t, rows->rows);
    mark_due(flat->data, rows->rows, exec->now_ns / NS_PER_SECOND, due);
    if (rule->to_disk || !memchr(due, 1, rows->rows)) return true;
    AUTO(selection) Selection subject = verdicts ? selection_where(verdicts) : selection_of_nonzero(due, rows->rows);
    for (size_t i = 0; i < subject.count; i++) expired[subject.rows[i]] |= due[subject.rows[i]];
    return true;
}

bool select_by_expiry(const Table *table, const Batch *rows, const Exec *exec, bool expired, Selection *out,
                      Error *err) {
    size_t count = rows->rows;
    AUTO(memory) uint8_t *flags = NEW_ZEROED_ARRAY(uint8_t, count);
    VEC_EACH (rule, &table->ttl)
        TRY(mark_expired(rule, rows, exec, flags, err) || WITH_CONTEXT(err, "computing the TTL"));
    for (size_t row = 0; !expired && row < count; row++) flags[row] ^= 1;
    *out = selection_of_nonzero(flags, count);
    return true;
}

static int64_t bound_at(const Column *bounds, size_t granule) {
    const Column *flat = column_resolve(bounds, &granule);
    return column_integer(flat, granule);
}

/* Flags the granules in which a deadline may have passed since the part was last looked at. */
static uint8_t *granules_due(const Table *table, const TablePart *part, int64_t now) {
    uint8_t *due = NEW_ZEROED_ARRAY(uint8_t, part->part->granule_count);
    VEC_EACH (rule, &table->ttl) {
        const Column *least = table_part_summary(table, part, rule->bounds);
        const Column *greatest = table_part_summary(table, part, rule->bounds + 1);
        for (size_t i = 0; !rule->to_disk && i < part->part->granule_count; i++)
            due[i] |= !least || (bound_at(least, i) <= now &&
                                 (!part->ttl_applied_seconds || bound_at(greatest, i) > part->ttl_applied_seconds));
    }
    return due;
}

bool find_expired_rows(const Table *table, const TableData *data, const Exec *exec, Removals *out, Error *err) {
    int64_t now = exec->now_ns / NS_PER_SECOND;
    VEC_EACH (part, &data->parts) {
        AUTO(memory) uint8_t *due = granules_due(table, part, now);
        for (size_t i = 0; i < part->part->granule_count; i++) {
            if (!due[i]) continue;
            TRY(exec_check(exec, err));
            AUTO(granule) Granule granule = granule_open(table, exec, part, i);
            VEC_EACH (rule, &table->ttl)
                TRY(granule_load_inputs(&granule, rule->deadline, err) &&
                    granule_load_inputs(&granule, rule->where, err));
            AUTO(selection) Selection expired = {0};
            TRY(select_by_expiry(table, granule.rows, exec, true, &expired, err));
            granule_keep(&granule, expired);
            add_remaining_rows(out, &granule);
            removal_for(out, part)->ttl_applied_seconds = now;
        }
    }
    return true;
}

void remove_row(TableData *data, TablePart *part, size_t row, int64_t now_ns) {
    if (part->dead && dead_rows_has(part->dead, row)) return;
    if (key_index_is_usable(data->key_index)) key_index_forget(data->key_index, part, row);
    table_part_kill(part, row, now_ns);
}
