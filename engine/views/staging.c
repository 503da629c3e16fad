/* The way of new rows through defaults, keys and views. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"
#include "engine/tables/removal.h"
#include "engine/tables/table_writer.h"
#include "engine/views/staging_state.h"
#include "engine/views/view.h"

Staging *staging_new(const Exec *exec, const TimeZone *zone) {
    Staging *staging = NEW(Staging);
    *staging = (Staging){exec, zone};
    return staging;
}

static void empty_staging(Staging *staging) {
    VEC_EACH (staged, &staging->tables) {
        part_list_release(&staged->spilled);
        batch_list_release(&staged->batches);
    }
    vec_release(&staging->tables);
    vec_release(&staging->entered);
    staging->bytes = 0;
}

void staging_release(Staging **staging) {
    Staging *dying = TAKE(*staging);
    if (!dying) return;
    empty_staging(dying);
    memory_free(dying);
}

static StagedTable *staged_table(Staging *staging, const Object *table) {
    VEC_EACH (staged, &staging->tables) {
        if (staged->table == table) return staged;
    }
    VEC_PUSH(&staging->tables, (StagedTable){table});
    return &staging->tables.items[staging->tables.count - 1];
}

static void note_entry(Staging *staging, const Object *table) {
    VEC_EACH (known, &staging->entered) {
        if (*known == table) return;
    }
    VEC_PUSH(&staging->entered, table);
}

void staging_take(Staging *staging, Staging *from) {
    VEC_EACH (table, &from->entered) note_entry(staging, *table);
    VEC_EACH (staged, &from->tables) {
        StagedTable *into = staged_table(staging, staged->table);
        ASSERT(!staged->spilled.count || !into->batches.count);
        VEC_EACH (part, &staged->spilled) VEC_PUSH(&into->spilled, table_part_copy(part));
        VEC_EACH (batch, &staged->batches) VEC_PUSH(&into->batches, TAKE(*batch));
    }
    staging->bytes += from->bytes;
    empty_staging(from);
}

bool staging_is_current(const Staging *staging, const Catalog *catalog) {
    VEC_EACH (table, &staging->entered) {
        const Object *now = catalog_by_id(catalog, (*table)->definition.id);
        TRY(now && now->flow_hash == (*table)->flow_hash);
    }
    return true;
}

/* Rows that have already expired are not kept, except that in a replacing table they first displace older ones. */
static bool keep_rows(Staging *staging, const Object *object, const Batch *rows, Error *err) {
    const Table *table = object->table;
    if (!table_keeps_rows(table)) return true;
    AUTO(selection) Selection alive = {NULL, rows->rows};
    if (table->ttl.count) TRY(select_by_expiry(table, rows, staging->exec, false, &alive, err));
    Batch *kept = table->kind == TABLE_REPLACING ? batch_retain(rows) : batch_select(rows, alive);
    staging->bytes += batch_bytes(kept);
    if (kept->rows)
        VEC_PUSH(&staged_table(staging, object)->batches, kept);
    else
        batch_release(&kept);
    return true;
}

static void list_staged(const Staging *staging, const Object *table, BatchList *out) {
    if (staging->outer) list_staged(staging->outer, table, out);
    VEC_EACH (staged, &staging->tables)
        for (size_t i = 0; staged->table == table && i < staged->batches.count; i++)
            VEC_PUSH(out, batch_retain(staged->batches.items[i]));
}

static bool check_criteria(const Staging *staging, const Object *table, const Batch *rows, Error *err) {
    AUTO(batch_list) BatchList earlier = {0};
    list_staged(staging, table, &earlier);
    return criteria_check(staging->exec, table, &earlier, rows, err);
}

Asides staging_build_asides(const Staging *staging) {
    Asides asides = {0};
    VEC_EACH (staged, &staging->tables)
        if (staged->batches.count && holds_criteria(staged->table))
            asides_build(&asides, staging->exec, staged->table, &staged->batches);
    return asides;
}

static bool keep_messages(Staging *staging, const Object *table, const Batch *rows, Error *err) {
    if (staging->drops_messages) return true;
    AUTO(batch) Batch *messages = NULL;
    return messages_encode(table, staging->exec->engine, rows, &messages, err) &&
           keep_rows(staging, catalog_outbox(table->planning.catalog), messages, err);
}

static bool add_rows(Staging *staging, const Object *table, const TimeZone *zone, const Batch *given,
                     const Batch *absent, Error *err);

typedef struct ResultSink {
    Staging *staging;
    const Object *table;
    const size_t *columns;
    const TimeZone *zone;
    bool spills;
    uint64_t rows;
} ResultSink;

static bool take_result(void *context, const Batch *result, Error *err) {
    ResultSink *sink = context;
    sink->rows += result->rows;
    Progress *progress = sink->staging->exec->progress;
    if (sink->spills && progress) progress->written_bytes += batch_bytes(result);
    AUTO(batch) Batch *given = batch_new(sink->table->table->declared_count, result->rows);
    for (size_t i = 0; i < result->column_count; i++)
        if (sink->columns[i] != NOT_FOUND) given->columns[sink->columns[i]] = column_retain(result->columns[i]);
    TRY(add_rows(sink->staging, sink->table, sink->zone, given, NULL, err));
    return !sink->spills || staging_spill(sink->staging, err);
}

static bool run_view(Staging *staging, const Object *reader, const Batch *rows, Error *err) {
    if (reader->problem) {
        *err = *reader->problem;
        return false;
    }
    const View *view = reader->view;
    AUTO(batch) Batch *fed = batch_new(view->source->relation.columns.count, rows->rows);
    for (size_t i = 0; i < fed->column_count; i++)
        if (query_fed_columns(view->query)[i]) fed->columns[i] = column_retain(rows->columns[i]);
    Exec exec = *staging->exec;
    exec.workers = NULL;
    exec.run = NULL;
    ResultSink sink = {staging, view->target, view->columns, reader->planning.settings->zone};
    if (query_run_fed(view->query, &exec, fed, (BatchSink){take_result, &sink}, err)) return true;
    err->position = -1;
    return WITH_CONTEXT(err, "view %s", excerpt(str_from(reader->name)).text);
}

static bool run_readers(Staging *staging, const Object *table, const Batch *rows, Error *err) {
    VEC_EACH (reader, &table->readers) TRY(run_view(staging, *reader, rows, err));
    return true;
}

static bool add_rows(Staging *staging, const Object *table, const TimeZone *zone, const Batch *given,
                     const Batch *absent, Error *err) {
    TRY(object_check_insertable(table, err));
    if (!given->rows) return true;
    TRY(exec_check(staging->exec, err));
    AUTO(batch) Batch *rows = NULL;
    TRY(table_complete_rows(table->table, staging->exec, zone, given, absent, &rows, err));
    if (table->source) return keep_messages(staging, table, rows, err);
    if (holds_criteria(table)) TRY(check_criteria(staging, table, rows, err));
    return keep_rows(staging, table, rows, err) && run_readers(staging, table, rows, err);
}

bool staging_add(Staging *staging, const Object *table, const Batch *given, const Batch *absent, Error *err) {
    AUTO(staging) Staging *attempt = staging_new(staging->exec, staging->zone);
    attempt->outer = staging;
    attempt->drops_messages = staging->drops_messages;
    note_entry(attempt, table);
    TRY(add_rows(attempt, table, staging->zone, given, absent, err));
    staging_take(staging, attempt);
    return true;
}

bool staging_add_to_readers(Staging *staging, const Object *source, const Batch *rows, Error *err) {
    AUTO(staging) Staging *attempt = staging_new(staging->exec, staging->zone);
    attempt->outer = staging;
    note_entry(attempt, source);
    TRY(run_readers(attempt, source, rows, err));
    staging_take(staging, attempt);
    return true;
}

bool staging_add_query(Staging *staging, const Object *table, const Query *query, const size_t *columns,
                       uint64_t *rows_or_null, Error *err) {
    note_entry(staging, table);
    ResultSink sink = {staging, table, columns, staging->zone, .spills = true};
    TRY(query_run(query, staging->exec, (BatchSink){take_result, &sink}, err));
    if (rows_or_null) *rows_or_null = sink.rows;
    return true;
}

bool staging_add_to_view(Staging *staging, const Object *view, const Batch *rows, Error *err) {
    return run_view(staging, view, rows, err) && staging_spill(staging, err);
}

bool staging_add_past_views(Staging *staging, const Object *table, const Batch *given, Error *err) {
    note_entry(staging, table);
    AUTO(batch) Batch *rows = NULL;
    return table_complete_rows(table->table, staging->exec, staging->zone, given, NULL, &rows, err) &&
           keep_rows(staging, table, rows, err);
}

static bool spill_in_order(StagedTable *staged, const Exec *exec, Error *err) {
    AUTO(table_writer) TableWriter *writer = table_writer_new(staged->table->table, exec, NULL, 0);
    VEC_EACH (batch, &staged->batches) TRY(table_writer_add(writer, *batch, err));
    batch_list_release(&staged->batches);
    return table_writer_finish(writer, &staged->spilled, err);
}

static bool spill_table(void *context, size_t task, size_t worker, Error *err) {
    const Staging *staging = context;
    StagedTable *staged = &staging->tables.items[task];
    const Table *table = staged->table->table;
    if (!table_is_durable(table) || !staged->batches.count) return true;
    if (is_spilled_in_order(staged->table)) return spill_in_order(staged, staging->exec, err);
    return seal_batches(table, staging->exec, &staged->batches, &staged->spilled, err);
}

bool staging_spill(Staging *staging, Error *err) {
    if (staging->bytes < 2 * SEAL_BYTES) return true;
    staging->bytes = 0;
    return workers_run(staging->exec->workers, staging->tables.count, spill_table, staging, err);
}
