#include "engine/catalog/stored.h"
#include "engine/engine_state.h"
#include "engine/segments/segments.h"
#include "engine/statements/query_log.h"
#include "engine/tables/dictionary.h"
#include "engine/views/refresh.h"

bool engine_open(const EngineHost *host, Engine **out, Error *err) {
    AUTO(engine) Engine *engine = NEW(Engine);
    engine->host = *host;
    engine->settings = settings_default(host->zone);
    engine->commit_mutex = engine->write_mutex = engine->process_mutex = engine->mutex = MUTEX_INIT;
    engine->committed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    engine->refreshes = refreshes_new();
    engine->dictionaries = dictionaries_new();
    TRY(stored_open(engine, &engine->stored, &engine->durable, err));
    engine->latest = snapshot_retain(engine->durable);
    TRY(segments_open(engine, err));
    *out = TAKE(engine);
    return true;
}

void engine_release(Engine **engine) {
    Engine *dying = TAKE(*engine);
    if (!dying) return;
    query_log_release(&dying->query_log);
    refreshes_release(&dying->refreshes);
    dictionaries_release(&dying->dictionaries);
    snapshot_release(&dying->latest);
    snapshot_release(&dying->durable);
    stored_release(&dying->stored);
    vec_release(&dying->waiting_inserts);
    vec_release(&dying->source_progress);
    vec_release(&dying->merge_exceptions);
    memory_free(dying);
}

int64_t engine_now_ns(const Engine *engine) {
    int64_t fake_ns = engine->fake_now_ns;
    return fake_ns ? fake_ns : engine->host.now_ns(engine->host.context);
}

void engine_notify(const Engine *engine, EngineEvent event) {
    if (engine->host.notify) engine->host.notify(engine->host.context, event);
}

Snapshot *engine_snapshot(Engine *engine) {
    LOCK(&engine->mutex);
    return snapshot_retain(engine->latest);
}

Snapshot *engine_durable_snapshot(Engine *engine) {
    LOCK(&engine->mutex);
    return snapshot_retain(engine->durable);
}

Exec engine_exec(Engine *engine, const Snapshot *snapshot, Progress *progress) {
    return (Exec){.engine = engine,
                  .snapshot = snapshot,
                  .workers = engine->host.workers,
                  .now_ns = engine_now_ns(engine),
                  .progress = progress};
}

EngineStatus engine_status(Engine *engine, Arena *arena) {
    EngineStatus status = {0};
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    VEC_EACH (item, &snapshot->catalog->objects) {
        const Object *object = *item;
        if (!object_has_rows(object)) continue;
        TableSize size = table_data_size(snapshot->data[object->index]);
        ARENA_PUSH(arena, &status.tables,
                   (TableStatus){arena_text(arena, str_from(object->database)),
                                 arena_text(arena, str_from(object->name)), object->table->engine, size.rows,
                                 size.stored_parts, size.stored_bytes, size.fresh_bytes});
    }
    query_log_totals(engine, status.statements);
    LOCK(&engine->mutex);
    status.commits = engine->commits;
    status.commit_durations = engine->commit_durations;
    status.last_commit_ns = engine->last_commit_ns;
    status.last_commit_duration_ns = engine->last_commit_duration_ns;
    status.uncommitted_bytes = engine->fresh_bytes;
    Error hold;
    if (!engine_has_room(engine, &hold)) status.hold = arena_text(arena, str_from(error_text(&hold).text));
    return status;
}
