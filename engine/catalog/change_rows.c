/* Deleting, updating and compacting rows within a change. */
#include "engine/catalog/change_state.h"
#include "engine/columns/compare.h"
#include "engine/functions/cast.h"
#include "engine/tables/granule.h"
#include "engine/tables/key_index.h"
#include "engine/tables/merge_policy.h"
#include "engine/tables/patch_rows.h"
#include "engine/tables/table_scan.h"
#include "engine/tables/table_writer.h"
#include "engine/views/follower.h"

static bool require_rows(const Object *object, Error *err) {
    if (object->table && object->table->kind == TABLE_SEGMENTS) return object_check_writable(object, err);
    return (object->table && table_keeps_rows(object->table)) ||
           FAIL(err, ERR_NOT_IMPLEMENTED, "%s keeps no rows of its own", excerpt(str_from(object->name)).text);
}

static void apply_rewrite(Change *change, const Object *object, const Rewrite *rewrite) {
    bool is_applied = rewrite_apply(rewrite, change_edit_data(change, object), change->exec.now_ns);
    ASSERT(is_applied); /* Nothing else can change the draft. */
}

static bool merge_partitions(Change *change, const Object *object, Error *err) {
    const Table *table = object->table;
    TRY(change_seal(change, object, err));
    AUTO(table_data) TableData *data = table_data_retain(snapshot_data(change->draft, object));
    AUTO(vec) PartRefs parts = parts_by_partition(table, data);
    for (size_t begin = 0, end; begin < parts.count; begin = end) {
        end = partition_end(table, &parts, begin);
        const TablePart *last = parts.items[end - 1];
        const char *disk = disk_for_part(table, last, change->exec.now_ns);
        if (end - begin == 1 && !last->dead && table_part_is_up_to_date(table, last) &&
            is_same_disk(disk, last->part->disk))
            continue;
        AUTO(rewrite) Rewrite rewrite = {0};
        for (size_t i = begin; i < end; i++) rewrite_add_input(&rewrite, data, parts.items[i]);
        TRY(rewrite_merge(&rewrite, table, &change->exec, disk, err));
        apply_rewrite(change, object, &rewrite);
    }
    return true;
}

/* A condition must see rows as a SELECT shows them. Conditions on keys do so anyway. */
static bool fold_for(Change *change, const Object *object, const Expr *where, Error *err) {
    if (!table_folds_rows(object->table) || (where && condition_is_on_keys(object->table, where, false))) return true;
    return merge_partitions(change, object, err);
}

/* Parts that go whole leave the key index behind; the next write builds another. */
static bool remove_parts(Change *change, const Object *object, const Column *partition, Error *err) {
    TRY(followers_prepare(change, object, err));
    TableData *data = snapshot_edit_data(change->draft, object);
    size_t kept = 0;
    VEC_EACH (part, &data->parts) {
        if (partition && column_compare(table_part_partition(object->table, part), 0, partition, 0))
            data->parts.items[kept++] = *part;
        else
            table_part_release(part);
    }
    if (kept < data->parts.count) key_index_release(&data->key_index);
    data->parts.count = kept;
    return followers_resync(change, object, err);
}

/* Kills the rows of a removal that lie in one granule, from *done on, and tells the followers. */
static bool remove_from_granule(Change *change, const Object *object, const Removal *removal, size_t index,
                                size_t *done, Error *err) {
    TableData *data = change_edit_data(change, object);
    TablePart *part = table_data_find(data, removal->part);
    size_t begin = *done;
    while (*done < removal->rows.count && removal->rows.items[*done] < removal->part->granule_starts[index + 1])
        ++*done;
    if (!part || *done == begin) return true;
    AUTO(granule) Granule granule = granule_open(object->table, &change->exec, part, index);
    AUTO(selection) Selection doomed =
        granule_find_part_rows(&granule, (Selection){removal->rows.items + begin, *done - begin});
    granule_keep(&granule, doomed);
    bool is_fed = object->followed && !table_folds_rows(object->table);
    if (is_fed) TRY(granule_load_all(&granule, object->followed, err));
    for (size_t row = 0; row < granule.picked.count; row++)
        remove_row(data, part, granule_part_row(&granule, row), change->exec.now_ns);
    return !is_fed || followers_apply(change, object, &(Delta){.removed = granule.rows, .is_unfinished = true}, err);
}

bool change_remove(Change *change, const Object *object, const Removals *removals, Error *err) {
    bool has_rows = false;
    VEC_EACH (removal, removals) has_rows |= removal->rows.count > 0;
    if (has_rows) TRY(followers_prepare(change, object, err));
    VEC_EACH (removal, removals) {
        for (size_t granule = 0, done = 0; done < removal->rows.count; granule++)
            TRY(remove_from_granule(change, object, removal, granule, &done, err));
        TablePart *part = table_data_find(change_edit_data(change, object), removal->part);
        if (part) part->ttl_applied_seconds = MAX(part->ttl_applied_seconds, removal->ttl_applied_seconds);
    }
    if (!has_rows) return true;
    return table_folds_rows(object->table) ? followers_resync(change, object, err)
                                           : followers_apply(change, object, &(Delta){0}, err);
}

bool change_delete(Change *change, const Object *object, const Expr *where, Error *err) {
    if (!where && object->table && object->table->kind == TABLE_NULL) return true;
    TRY(require_rows(object, err) && object_check_writable(object, err));
    if (!where) return remove_parts(change, object, NULL, err);
    TRY(fold_for(change, object, where, err));
    AUTO(removals) Removals removals = {0};
    TRY(find_matching_rows(object->table, snapshot_data(change->draft, object), where, &change->exec, &removals, err));
    return change_remove(change, object, &removals, err);
}

bool change_drop_partition(Change *change, const Object *object, const Column *value, Error *err) {
    TRY(require_rows(object, err) && change_seal(change, object, err));
    const Table *table = object->table;
    if (table->partition == NOT_FOUND)
        return FAIL(err, ERR_INVALID_PARTITION_VALUE, "%s has no PARTITION BY", excerpt(str_from(object->name)).text);
    AUTO(column) Column *partition = NULL;
    TRY(cast_column(value, table->columns.items[table->partition].type, CAST_ACCURATE, table->zone, &partition, err));
    return remove_parts(change, object, partition, err);
}

bool change_apply_ttl(Change *change, const Object *object, Error *err) {
    TRY(require_rows(object, err));
    AUTO(removals) Removals removals = {0};
    TRY(find_expired_rows(object->table, snapshot_data(change->draft, object), &change->exec, &removals, err));
    return change_remove(change, object, &removals, err);
}

bool change_optimize(Change *change, const Object *object, Error *err) {
    TRY(change_apply_ttl(change, object, err));
    return !table_is_durable(object->table) || merge_partitions(change, object, err);
}

typedef struct Update {
    const Expr *const *values;
    const Removal *rows; /* Those to update. */
} Update;

static bool update_granule(Granule *granule, const Update *update, Error *err) {
    Batch *rows = granule->rows;
    AUTO(selection) Selection matching =
        granule_find_part_rows(granule, (Selection){update->rows->rows.items, update->rows->rows.count});
    if (!matching.count) return true;
    for (size_t i = 0; i < granule->table->declared_count; i++)
        TRY(granule_load_inputs(granule, update->values[i], err));
    AUTO(batch) Batch *before = batch_gather(rows, matching.rows, matching.count);
    for (size_t i = 0; i < granule->table->declared_count; i++) {
        if (!update->values[i]) continue;
        AUTO(column) Column *values = NULL;
        TRY(expr_eval(update->values[i], granule->exec, before, &values, err));
        AUTO(column) Column *old = rows->columns[i];
        rows->columns[i] = column_patch(old, matching, values);
    }
    return true;
}

/* Rewrites one part in the table's present form, with an update or without. */
static bool rewrite_part(Change *change, const Object *object, const Part *which, const Update *update, Error *err) {
    const Table *table = object->table;
    const TableData *data = snapshot_data(change->draft, object);
    AUTO(rewrite) Rewrite rewrite = {0};
    rewrite_add_input(&rewrite, data, table_data_find(data, which));
    AUTO(table_writer) TableWriter *writer = table_writer_new(table, &change->exec, which->disk, which->rows);
    for (size_t i = 0; i < which->granule_count; i++) {
        TRY(exec_check(&change->exec, err));
        AUTO(granule) Granule granule = granule_open(table, &change->exec, &rewrite.inputs.items[0], i);
        if (!granule.rows->rows) continue;
        TRY(granule_load_all(&granule, NULL, err));
        if (update) TRY(update_granule(&granule, update, err));
        if (update && table->merge_patch != NOT_FOUND) TRY(check_patches(table, granule.rows, err));
        if (table_is_durable(table))
            TRY(table_writer_add(writer, granule.rows, err));
        else
            VEC_PUSH(&rewrite.outputs, (TablePart){fresh_part_new(table, granule.rows)});
    }
    TRY(table_writer_finish(writer, &rewrite.outputs, err));
    apply_rewrite(change, object, &rewrite);
    return true;
}

static bool check_updatable(const Table *table, const Expr *const *values, Error *err) {
    AUTO(memory) bool *is_fixed = table_key_inputs(table);
    for (size_t i = 0; i < table->declared_count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (values[i] && (is_fixed[i] || i == table->version || !column->stored_name))
            return FAIL(err, ERR_CANNOT_UPDATE_COLUMN, "%s is a key, a version or an ALIAS, which cannot be updated",
                        excerpt(str_from(column->name)).text);
    }
    return true;
}

bool change_update(Change *change, const Object *object, const Expr *const *values, const Expr *where, Error *err) {
    TRY(require_rows(object, err) && object_check_writable(object, err) && check_updatable(object->table, values, err));
    TRY(followers_prepare(change, object, err));
    TRY(change_seal(change, object, err) && fold_for(change, object, NULL, err));
    /* Subqueries in the new values must see the table as it was. */
    AUTO(snapshot) Snapshot *before = snapshot_copy(change->draft);
    change->exec.snapshot = before;
    AUTO(removals) Removals matches = {0};
    bool is_done =
        find_matching_rows(object->table, snapshot_data(before, object), where, &change->exec, &matches, err);
    VEC_EACH (match, &matches)
        is_done = is_done && rewrite_part(change, object, match->part, &(Update){values, match}, err);
    change->exec.snapshot = change->draft;
    if (!is_done || !matches.count) return is_done;
    /* Its shadow has the old values. */
    key_index_release(&snapshot_edit_data(change->draft, object)->key_index);
    return followers_resync(change, object, err);
}

/* Whether a column that the part lacks could read differently each time. */
static bool has_unsteady_default(const Table *table, size_t column) {
    const Expr *value = table->columns.items[column].default_value;
    if (value && !expr_is_deterministic(value)) return true;
    AUTO(memory) bool *inputs = table_inputs_of(table, value);
    for (size_t i = 0; i < table->declared_count; i++)
        if (inputs[i] && !table->columns.items[i].stored_name && has_unsteady_default(table, i)) return true;
    return false;
}

static bool needs_converting(const Table *table, const Part *part) {
    for (size_t i = 0; i < table->stored.count; i++) {
        size_t found = part_find_field(&part->schema, table->stored.items[i].name, i);
        if (found == NOT_FOUND ? has_unsteady_default(table, table->stored_columns.items[i])
                               : part->schema.items[found].type != table->stored.items[i].type)
            return true;
    }
    return false;
}

bool change_convert_columns(Change *change, const Object *object, Error *err) {
    TRY(change_seal(change, object, err));
    AUTO(table_data) TableData *data = table_data_retain(snapshot_data(change->draft, object));
    VEC_EACH (part, &data->parts) {
        if (needs_converting(object->table, part->part)) TRY(rewrite_part(change, object, part->part, NULL, err));
    }
    return true;
}
