/* Putting staged rows into their tables. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"
#include "engine/tables/granule.h"
#include "engine/tables/key_index.h"
#include "engine/tables/removal.h"
#include "engine/views/follower.h"
#include "engine/views/staging_state.h"
#include "engine/views/view.h"

static bool upsert(Change *change, const Object *object, const Batch *rows, Selection doomed, Error *err) {
    AUTO(upsert) Upsert outcome = {object->follows_displaced ? object->followed : NULL, object->followed};
    if (doomed.count) {
        outcome.doomed = column_new_fixed(type_of(TYPE_UINT8), rows->rows);
        uint8_t *flags = memset(outcome.doomed->data, 0, rows->rows);
        for (size_t i = 0; i < doomed.count; i++) flags[doomed.rows[i]] = true;
    }
    return key_index_upsert(object->table, &change->exec, change_edit_data(change, object), rows, &outcome, err) &&
           followers_apply(change, object, &(Delta){outcome.accepted, outcome.displaced, .doomed = outcome.doomed},
                           err);
}

static Batch *number_arrivals(Change *change, const Table *table, const Batch *rows) {
    const Str key = STR("last arrival");
    const Note *note = snapshot_note(change->draft, key);
    uint64_t last = 0;
    if (note) reader_copy(&(Reader){note->value}, &last, sizeof last);
    Batch *numbered = batch_new(rows->column_count, rows->rows);
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows->columns[i] && i != table->arrival) numbered->columns[i] = column_retain(rows->columns[i]);
    Column *numbers = numbered->columns[table->arrival] = column_new_fixed(type_of(TYPE_UINT64), rows->rows);
    for (size_t row = 0; row < rows->rows; row++) ((uint64_t *)numbers->data)[row] = ++last;
    snapshot_set_note(change->draft, key, (Str){(char *)&last, sizeof last});
    return numbered;
}

bool change_append(Change *change, const Object *object, const Batch *rows, Selection doomed, Error *err) {
    const Table *table = object->table;
    AUTO(batch) Batch *numbered = object_is_outbox(object) ? outbox_number(change, rows) : NULL;
    if (table->arrival != NOT_FOUND) numbered = number_arrivals(change, table, rows);
    if (numbered) rows = numbered;
    TRY(followers_prepare(change, object, err));
    if (table->kind == TABLE_REPLACING) return upsert(change, object, rows, doomed, err);
    /* Followers of a table that folds rows see the folded ones, as they were and as they become. */
    bool compares = object->followed && table_folds_rows(table);
    AUTO(batch) Batch *before = NULL;
    AUTO(batch) Batch *after = NULL;
    if (compares) TRY(read_rows_near_keys(change, object, rows, &before, err));
    table_data_append(change_edit_data(change, object),
                      (TablePart){fresh_part_new(table, rows), .created_ns = change->exec.now_ns});
    if (compares) TRY(read_rows_near_keys(change, object, rows, &after, err));
    return followers_apply(change, object, &(Delta){compares ? after : rows, before}, err);
}

static bool append_unexpired(Change *change, const Object *object, const Batch *rows, Error *err) {
    AUTO(selection) Selection expired = {0};
    if (object->table->kind == TABLE_REPLACING && object->table->ttl.count)
        TRY(select_by_expiry(object->table, rows, &change->exec, true, &expired, err));
    return change_append(change, object, rows, expired, err);
}

static bool append_spilled(Change *change, bool is_in_order, const Object *object, const TablePart *spilled,
                           Error *err) {
    enum { GRANULES_AT_ONCE = 8 };
    if (!is_in_order) {
        TRY(followers_prepare(change, object, err));
        table_data_append(change_edit_data(change, object), table_part_copy(spilled));
        return followers_resync(change, object, err);
    }
    for (size_t next = 0; next < spilled->part->granule_count;) {
        AUTO(batch_list) BatchList batches = {0};
        while (next < spilled->part->granule_count && batches.count < GRANULES_AT_ONCE) {
            AUTO(granule) Granule granule = granule_open(object->table, &change->exec, spilled, next++);
            TRY(granule_load_all(&granule, NULL, err));
            VEC_PUSH(&batches, TAKE(granule.rows));
        }
        AUTO(batch) Batch *rows = batch_concat(batches.items, batches.count);
        TRY(append_unexpired(change, object, rows, err));
    }
    return change_seal(change, NULL, err);
}

static bool insert_into(Change *change, const Object *object, const StagedTable *staged, Error *err) {
    VEC_EACH (part, &staged->spilled)
        TRY(append_spilled(change, is_spilled_in_order(staged->table), object, part, err));
    if (holds_criteria(object) && staged->batches.count) { /* They take effect at one point. */
        AUTO(batch) Batch *rows = batch_concat(staged->batches.items, staged->batches.count);
        return append_unexpired(change, object, rows, err);
    }
    VEC_EACH (rows, &staged->batches) TRY(append_unexpired(change, object, *rows, err));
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
    if (!view || !view->source || !object_has_rows(view->source)) return true;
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
    VEC_EACH (table, &staging->entered)
        if ((*table)->source || (*table)->feeds_kafka) TRY(outbox_admit(engine, err));
    MEMORY_ACCOUNT(NULL); /* This thread may go on to commit the rows of others. */
    AUTO(asides) Asides asides = staging_build_asides(staging);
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
