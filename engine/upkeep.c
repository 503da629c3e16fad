/* Background work: TTL, merges, refreshes and reloads. Each piece is done on a snapshot, and takes the writer's lock
 * only to publish its result. */
#include "engine/catalog/change_state.h"
#include "engine/tables/dictionary.h"
#include "engine/tables/merge_policy.h"
#include "engine/tables/removal.h"
#include "engine/views/refresh.h"

#include <glib.h>

enum {
    PARTITION_PARTS_MAX = 300, /* Sources wait while a partition has more. */
    TTL_REST_FACTOR = 50,      /* Where deadlines lie all over a table, finding them must not take over a core. */
};

/* The table in a change's catalog, if it is still defined as it was. */
static const Object *still_defined(const Change *change, const Object *object) {
    const Object *now = catalog_by_id(change_catalog(change), object->definition.id);
    return now && now->table && !strcmp(now->definition.text, object->definition.text) ? now : NULL;
}

static bool expire_rows(const Exec *exec, const Object *object, Error *err) {
    AUTO(removals) Removals removals = {0};
    TRY(find_expired_rows(object->table, snapshot_data(exec->snapshot, object), exec, &removals, err));
    if (!removals.count) return true;
    AUTO(change) Change *change = change_begin_quick(exec->engine);
    const Object *table = still_defined(change, object);
    if (!table) return true;
    TRY(change_remove(change, table, &removals, err));
    change_publish(change, true);
    return true;
}

/* One table's failure does not hold up the others; the last one is reported. */
static bool apply_ttl(Engine *engine, Progress *progress, Error *err) {
    int64_t started_us = g_get_monotonic_time();
    if (started_us < engine->next_ttl_pass_us) return true;
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    Exec exec = engine_exec(engine, snapshot, progress);
    bool is_done = true;
    VEC_EACH (object, &snapshot->catalog->objects) {
        if ((*object)->table && (*object)->table->ttl.count && !expire_rows(&exec, *object, err))
            is_done = WITH_CONTEXT(err, "applying the TTL of %s", excerpt(str_from((*object)->name)).text);
    }
    int64_t ended_us = g_get_monotonic_time();
    engine->next_ttl_pass_us = ended_us + MAX((ended_us - started_us) * TTL_REST_FACTOR, G_USEC_PER_SEC / 2);
    return is_done;
}

static bool run_merge(Engine *engine, const Object *object, MergeChoice *choice, Progress *progress, Error *err) {
    AUTO(snapshot) Snapshot *catalog_only = snapshot_new(object->planning.catalog); /* Pins no other parts for long. */
    Exec exec = engine_exec(engine, catalog_only, progress);
    TRY(rewrite_merge(&choice->rewrite, object->table, &exec, choice->disk, err));
    AUTO(change) Change *change = change_begin_quick(engine);
    if (still_defined(change, object))
        change_publish(change,
                       rewrite_apply(&choice->rewrite, change_edit_data(change, object), engine_now_ns(engine)));
    return true;
}

static uint64_t *find_merge_exception(const Engine *engine, const Object *table) {
    VEC_EACH (id, &engine->merge_exceptions)
        if (*id == table->definition.id) return id;
    return NULL;
}

void engine_set_merges_stopped(Engine *engine, const Object *table_or_all, bool stopped) {
    {
        LOCK(&engine->mutex);
        uint64_t *exception = table_or_all ? find_merge_exception(engine, table_or_all) : NULL;
        if (exception) *exception = engine->merge_exceptions.items[--engine->merge_exceptions.count];
        if (!table_or_all) {
            engine->merges_stopped = stopped;
            engine->merge_exceptions.count = 0;
        } else if (stopped != engine->merges_stopped) {
            VEC_PUSH(&engine->merge_exceptions, table_or_all->definition.id);
        }
    }
    if (!stopped) engine_notify(engine, EVENT_UPKEEP_WANTED);
}

static bool merges_are_stopped(Engine *engine, const Object *table) {
    LOCK(&engine->mutex);
    return engine->merges_stopped != (find_merge_exception(engine, table) != NULL);
}

/* Tables take turns, so that neither a busy one nor a damaged one keeps the others waiting. */
static bool merge_once(Engine *engine, Progress *progress, bool *did_work, Error *err) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    AUTO(catalog) Catalog *catalog = catalog_retain(snapshot->catalog);
    AUTO(merge_choice) MergeChoice chosen = {0};
    const Object *table = NULL;
    bool is_behind = false;
    for (size_t i = 0, first = engine->next_merge_turn; i < catalog->objects.count; i++) {
        const Object *object = catalog->objects.items[(first + i) % catalog->objects.count];
        if (!object->table || !table_is_durable(object->table) || merges_are_stopped(engine, object)) continue;
        AUTO(merge_choice) MergeChoice choice =
            choose_merge(object->table, snapshot->data[object->index], engine_now_ns(engine));
        if (!choice.rewrite.inputs.count) continue;
        is_behind |= choice.most_parts > PARTITION_PARTS_MAX;
        if (table) continue;
        table = object;
        chosen = choice;
        choice = (MergeChoice){0};
    }
    snapshot_release(&snapshot);
    {
        LOCK(&engine->mutex);
        engine->merges_behind = is_behind;
        if (!is_behind) engine->merge_error.code = ERR_NONE;
    }
    if (!table) return true;
    engine->next_merge_turn = table->index + 1;
    if (run_merge(engine, table, &chosen, progress, err)) {
        *did_work = true;
        return true;
    }
    error_prepend(err, "merging %s", excerpt(str_from(table->name)).text);
    LOCK(&engine->mutex);
    engine->merge_error = *err;
    return false;
}

static bool reload_dictionary(Engine *engine, Progress *progress) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    Exec exec = engine_exec(engine, snapshot, progress);
    return dictionaries_reload_due(&exec);
}

bool engine_upkeep(Engine *engine, Progress *progress, bool *did_work, Error *err) {
    bool is_ttl_applied = apply_ttl(engine, progress, err);
    *did_work = reload_dictionary(engine, progress);
    *did_work |= refresh_run_due(engine, progress);
    return merge_once(engine, progress, did_work, err) && is_ttl_applied;
}

bool engine_set_fake_time(Engine *engine, int64_t now_ns, Error *err) {
    engine->fake_now_ns = now_ns;
    bool keeps_time;
    TRY(engine_tick(engine, &keeps_time, err));
    for (bool did_work = true; did_work;) {
        engine->next_ttl_pass_us = 0;
        TRY(engine_upkeep(engine, NULL, &did_work, err));
    }
    return engine_commit(engine, err);
}
