/* Putting staged rows into their tables. */
#include "engine/catalog/change_state.h"
#include "engine/tables/granule.h"
#include "engine/tables/key_index.h"
#include "engine/tables/removal.h"
#include "engine/views/staging_state.h"
#include "engine/views/view.h"

static bool upsert(Change *change, const Object *object, const Batch *rows, Error *err) {
    const Table *table = object->table;
    AUTO(selection) Selection expired = {0};
    if (table->ttl.count) TRY(select_by_expiry(table, rows, &change->exec, true, &expired, err));
    TableData *data = change_edit_data(change, object);
    TRY(key_index_upsert(table, &change->exec, data, rows, err));
    for (size_t i = 0; i < expired.count; i++)
        remove_row(data, &data->parts.items[data->parts.count - 1], expired.rows[i], change->exec.now_ns);
    return true;
}

static bool upsert_spilled(Change *change, const Object *object, const TablePart *spilled, Error *err) {
    enum { GRANULES_AT_ONCE = 8 };
    for (size_t next = 0; next < spilled->part->granule_count;) {
        AUTO(batch_list) BatchList batches = {0};
        while (next < spilled->part->granule_count && batches.count < GRANULES_AT_ONCE) {
            AUTO(granule) Granule granule = granule_open(object->table, &change->exec, spilled, next++);
            TRY(granule_load_all(&granule, NULL, err));
            VEC_PUSH(&batches, TAKE(granule.rows));
        }
        AUTO(batch) Batch *rows = batch_concat(batches.items, batches.count);
        TRY(upsert(change, object, rows, err));
    }
    return change_seal(change, object, err);
}

static bool insert_into(Change *change, const Object *object, const StagedTable *staged, Error *err) {
    const Table *table = object->table;
    VEC_EACH (part, &staged->spilled) {
        if (table->kind == TABLE_REPLACING)
            TRY(upsert_spilled(change, object, part, err));
        else
            table_data_append(change_edit_data(change, object), table_part_copy(part));
    }
    VEC_EACH (rows, &staged->batches) {
        if (table->kind == TABLE_REPLACING)
            TRY(upsert(change, object, *rows, err));
        else
            table_data_append(change_edit_data(change, object),
                              (TablePart){fresh_part_new(table, *rows), .created_ns = change->exec.now_ns});
    }
    return true;
}

bool change_insert(Change *change, const Staging *staging, Error *err) {
    const Catalog *catalog = change_catalog(change);
    if (!staging_is_current(staging, catalog)) {
        error_set(err, ERR_UNFINISHED,
                  "the table or one of its views was redefined meanwhile, and nothing was written");
        return WITH_HINT(err, "run the statement again");
    }
    VEC_EACH (staged, &staging->tables)
        TRY(insert_into(change, catalog_by_id(catalog, staged->table->definition.id), staged, err));
    return true;
}

bool change_populate(Change *change, const Object *object, Error *err) {
    const View *view = object->view;
    ASSERT(view);
    if (!view->source || !table_keeps_rows(view->source->table)) return true;
    const Relation *relation = &view->source->relation;
    ScanRequest request = {.wanted = query_fed_columns(view->query), .settings = object->planning.settings};
    AUTO(scan) Scan *scan = NULL;
    TRY(relation->scan(relation, &request, &change->exec, &scan, err));
    AUTO(staging) Staging *staging = staging_new(&change->exec, request.settings->zone);
    /* As in ClickHouse, the view sees large blocks: a GROUP BY over a small table then gives each group once. */
    AUTO(batch_list) BatchList block = {0};
    for (size_t lane = 0, block_bytes = 0; lane < scan->lane_count;) {
        Batch *rows;
        TRY(scan->next(scan, lane, &rows, err));
        if (rows) VEC_PUSH(&block, rows);
        block_bytes += rows ? batch_bytes(rows) : 0;
        lane += !rows;
        if (!block.count || (block_bytes < SEAL_BYTES && lane < scan->lane_count)) continue;
        AUTO(batch) Batch *joined = batch_concat(block.items, block.count);
        batch_list_release(&block);
        block_bytes = 0;
        TRY(staging_add_to_view(staging, object, joined, err));
    }
    return change_insert(change, staging, err);
}

/* Only the holder of the commit lock touches one that is in the queue. */
typedef struct WaitingInsert {
    const Staging *staging;
    bool is_settled;
    Error *err; /* ERR_NONE if it succeeded. */
} WaitingInsert;

static void settle(WaitingInsert *insert, const Error *outcome) {
    *insert->err = *outcome;
    insert->is_settled = true;
}

/* Commits every waiting INSERT at once. One that cannot be applied fails alone, and the others wait on. */
static void commit_waiting(Engine *engine, Change *change) {
    AUTO(vec) __typeof__(engine->waiting_inserts) group = {0};
    {
        LOCK(&engine->mutex);
        group = engine->waiting_inserts;
        engine->waiting_inserts = (__typeof__(group)){0};
    }
    Error outcome = {0};
    VEC_EACH (insert, &group) {
        if (change_insert(change, (*insert)->staging, &outcome)) continue;
        settle(*insert, &outcome);
        LOCK(&engine->mutex);
        VEC_EACH (other, &group) {
            if (other != insert) VEC_PUSH(&engine->waiting_inserts, *other);
        }
        return;
    }
    if (change_commit(change, &outcome)) outcome.code = ERR_NONE;
    VEC_EACH (insert, &group) settle(*insert, &outcome);
}

bool engine_insert(Engine *engine, const Staging *staging, Error *err) {
    if (!staging->tables.count) return true;
    WaitingInsert insert = {staging, .err = err};
    {
        LOCK(&engine->mutex);
        VEC_PUSH(&engine->waiting_inserts, &insert);
    }
    for (;;) {
        AUTO(change) Change *change = change_begin(engine, NULL);
        if (!insert.is_settled) commit_waiting(engine, change);
        if (insert.is_settled) return !err->code;
    }
}
