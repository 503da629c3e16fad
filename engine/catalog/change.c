/* The life of a change, and the commit.
 *
 * A commit seals a snapshot's fresh parts, stores what differs from the last durable snapshot, and only then swaps the
 * sealed parts into the latest one. The writer's lock is free until that last step, so Kafka's rows keep arriving. A
 * statement's change commits its own draft with the lock held, and so is never seen unless it is durable. */
#include "engine/catalog/change_state.h"
#include "engine/catalog/stored.h"
#include "engine/tables/key_index.h"

#include <glib.h>

static void release_catalog(void *catalog) { catalog_release((Catalog **)&catalog); }

void change_keep_catalog(Change *change) {
    arena_defer(change->arena, release_catalog, catalog_retain(change->draft->catalog));
}

Change *change_begin_quick(Engine *engine) {
    pthread_mutex_lock(&engine->write_mutex);
    AUTO(snapshot) Snapshot *latest = engine_snapshot(engine);
    Change *change = NEW(Change);
    *change = (Change){.engine = engine, .draft = snapshot_copy(latest), .arena = arena_new()};
    change->exec = engine_exec(engine, change->draft, NULL);
    change_keep_catalog(change);
    return change;
}

void change_release(Change **change) {
    Change *dying = TAKE(*change);
    if (!dying) return;
    VEC_EACH (index, &dying->key_indexes) {
        if (dying->draft) key_index_spoil(*index);
        key_index_release(index);
    }
    VEC_EACH (state, &dying->follower_states) {
        (*state)->spoiled |= dying->draft != NULL;
        if (dying->draft && (*state)->empty) (*state)->empty(*state);
        follower_state_release(state);
    }
    pthread_mutex_unlock(&dying->engine->write_mutex);
    if (dying->holds_commit_lock) pthread_mutex_unlock(&dying->engine->commit_mutex);
    run_state_release(&dying->exec.run);
    snapshot_release(&dying->draft);
    snapshot_release(&dying->replaced);
    arena_release(&dying->arena);
    memory_free(dying);
}

const Catalog *change_catalog(const Change *change) { return change->draft->catalog; }
const Exec *change_exec(const Change *change) { return &change->exec; }

TableData *change_edit_data(Change *change, const Object *table) {
    TableData *data = snapshot_edit_data(change->draft, table);
    KeyIndex *index = data->key_index;
    VEC_EACH (known, &change->key_indexes) index = *known == index ? NULL : index;
    if (index) ARENA_PUSH(change->arena, &change->key_indexes, key_index_retain(index));
    return data;
}

static bool is_durable(const Object *object) { return object->table && table_is_durable(object->table); }

static uint64_t count_fresh_bytes(const Snapshot *snapshot, const Snapshot *unless_same_in) {
    uint64_t bytes = 0;
    VEC_EACH (object, &snapshot->catalog->objects) {
        const TableData *data = snapshot->data[(*object)->index];
        bool is_same = snapshot->catalog == unless_same_in->catalog && data == unless_same_in->data[(*object)->index];
        if (is_durable(*object) && !is_same) bytes += table_data_size(data).fresh_bytes;
    }
    return bytes;
}

static void give_editions(const Snapshot *snapshot) {
    static _Atomic(uint64_t) last_edition;
    for (size_t i = 0; i < snapshot->catalog->objects.count; i++)
        if (snapshot->data[i] && !snapshot->data[i]->edition) snapshot->data[i]->edition = ++last_edition;
}

void change_publish(Change *change, bool to_be_stored) {
    Engine *engine = change->engine;
    Snapshot *draft = TAKE(change->draft);
    draft->version += to_be_stored;
    give_editions(draft);
    change->replaced = engine->latest; /* Only the holder of the writer's lock changes it. */
    uint64_t added = count_fresh_bytes(draft, change->replaced), removed = count_fresh_bytes(change->replaced, draft);
    bool wants_commit;
    {
        LOCK(&engine->mutex);
        engine->latest = draft;
        engine->fresh_bytes += added - removed;
        wants_commit = added > removed && engine->fresh_bytes - engine->sealing_bytes >= SEAL_BYTES;
    }
    if (removed > added) pthread_cond_broadcast(&engine->committed);
    if (wants_commit) engine_notify(engine, EVENT_COMMIT_WANTED);
    if (change->has_messages && !change->holds_commit_lock) engine_notify(engine, EVENT_MESSAGES_WAIT);
    if (draft->catalog != change->replaced->catalog) engine_notify(engine, EVENT_SOURCES_CHANGED);
}

typedef struct Seal {
    const Object *table;
    Rewrite rewrite;
} Seal;

typedef struct Seals {
    Exec exec;
    VEC(Seal) list;
} Seals;

static void seals_release(Seals *seals) {
    VEC_EACH (seal, &seals->list) rewrite_release(&seal->rewrite);
    vec_release(&seals->list);
}

/* One for each stretch of fresh parts, so that rows keep their order of arrival. */
static void plan_seals(Seals *seals, const Object *table, const TableData *data) {
    VEC_EACH (part, &data->parts) {
        if (!table_part_is_fresh(part)) continue;
        if (part == data->parts.items || !table_part_is_fresh(part - 1)) VEC_PUSH(&seals->list, (Seal){table});
        rewrite_add_input(&seals->list.items[seals->list.count - 1].rewrite, data, part);
    }
}

static bool run_seal(void *context, size_t task, size_t worker, Error *err) {
    Seals *seals = context;
    Seal *seal = &seals->list.items[task];
    return rewrite_seal(&seal->rewrite, seal->table->table, &seals->exec, err) ||
           WITH_CONTEXT(err, "writing %s", excerpt(str_from(seal->table->name)).text);
}

static bool run_seals(Seals *seals, Error *err) {
    enum { BYTES_WORTH_SHARING = 1 << 20 };
    uint64_t bytes = 0;
    VEC_EACH (seal, &seals->list)
        VEC_EACH (input, &seal->rewrite.inputs) bytes += input->part->bytes;
    return workers_run(bytes < BYTES_WORTH_SHARING ? NULL : seals->exec.workers, seals->list.count, run_seal, seals,
                       err);
}

/* False if some fresh parts stay, which the next commit then seals again. */
static bool apply_seals(const Seals *seals, Change *change) {
    bool all_applied = true;
    VEC_EACH (seal, &seals->list)
        all_applied &= rewrite_apply(&seal->rewrite, change_edit_data(change, seal->table), change->exec.now_ns);
    return all_applied;
}

/* `only` is a table, or NULL for all. */
static bool seal_tables(Seals *seals, const Snapshot *snapshot, const Object *only, Error *err) {
    VEC_EACH (object, &snapshot->catalog->objects)
        if (is_durable(*object) && (!only || *object == only))
            plan_seals(seals, *object, snapshot->data[(*object)->index]);
    return run_seals(seals, err);
}

bool change_seal(Change *change, const Object *table, Error *err) {
    MEMORY_USE(MEMORY_FOR_COMMITS);
    AUTO(seals) Seals seals = {change->exec};
    TRY(seal_tables(&seals, change->draft, table, err));
    apply_seals(&seals, change);
    return true;
}

static bool store_sealed(Engine *engine, const Snapshot *snapshot, Seals *seals, Snapshot **out, Error *err) {
    MEMORY_USE(MEMORY_FOR_COMMITS);
    TRY(seal_tables(seals, snapshot, NULL, err));
    AUTO(snapshot) Snapshot *sealed = snapshot_copy(snapshot);
    VEC_EACH (seal, &seals->list) rewrite_replace(&seal->rewrite, snapshot_edit_data(sealed, seal->table));
    TRY(stored_commit(engine->stored, engine->durable, sealed, err));
    *out = TAKE(sealed);
    return true;
}

/* Makes a snapshot durable. The caller holds the commit lock, and then applies the seals. */
static bool persist(Engine *engine, const Snapshot *snapshot, Seals *seals, Error *err) {
    int64_t started_us = g_get_monotonic_time();
    seals->exec = engine_exec(engine, snapshot, NULL);
    {
        LOCK(&engine->mutex);
        engine->sealing_bytes = engine->fresh_bytes;
    }
    AUTO(snapshot) Snapshot *sealed = NULL;
    AUTO(snapshot) Snapshot *outdated = NULL; /* Freeing it may delete files, so that waits until after the lock. */
    bool is_stored = store_sealed(engine, snapshot, seals, &sealed, err);
    LOCK(&engine->mutex);
    engine->commit_error = is_stored ? (Error){0} : *err;
    engine->sealing_bytes = 0;
    if (!is_stored) return false;
    outdated = engine->durable;
    engine->durable = TAKE(sealed);
    engine->commits++;
    engine->last_commit_ns = engine_now_ns(engine);
    engine->last_commit_duration_ns = (g_get_monotonic_time() - started_us) * 1000;
    durations_add(&engine->commit_durations, engine->last_commit_duration_ns);
    return true;
}

static bool commit_latest(Engine *engine, Error *err) {
    AUTO(snapshot) Snapshot *latest = engine_snapshot(engine);
    if (latest->version == engine->durable->version) {
        LOCK(&engine->mutex);
        if (engine->commit_error.code != ERR_CANNOT_FSYNC) engine->commit_error = (Error){0};
        *err = engine->commit_error;
        return !err->code;
    }
    AUTO(seals) Seals seals = {0};
    TRY(persist(engine, latest, &seals, err));
    engine_notify(engine, EVENT_COMMITTED);
    if (!seals.list.count) return true;
    AUTO(change) Change *change = change_begin_quick(engine);
    change_publish(change, !apply_seals(&seals, change));
    engine_notify(engine, EVENT_UPKEEP_WANTED);
    return true;
}

bool engine_commit(Engine *engine, Error *err) {
    LOCK(&engine->commit_mutex);
    return commit_latest(engine, err);
}

static bool has_much_to_seal(Engine *engine) {
    LOCK(&engine->mutex);
    return engine->fresh_bytes > SEAL_BYTES / 8;
}

Change *change_begin(Engine *engine, Progress *progress) {
    pthread_mutex_lock(&engine->commit_mutex);
    /* Most of Kafka's rows are thus sealed without holding up the next ones. A failure recurs in change_commit. */
    Error ignored;
    if (has_much_to_seal(engine)) (void)commit_latest(engine, &ignored);
    Change *change = change_begin_quick(engine);
    change->holds_commit_lock = true;
    change->exec.progress = progress;
    change->exec.run = run_state_new();
    return change;
}

bool change_commit(Change *change, Error *err) {
    ASSERT(change->holds_commit_lock);
    if (change->blueprints.count) TRY(change_rebuild(change, NULL, err));
    change->draft->version++;
    AUTO(seals) Seals seals = {0};
    TRY(persist(change->engine, change->draft, &seals, err));
    change_publish(change, !apply_seals(&seals, change));
    engine_notify(change->engine, EVENT_COMMITTED);
    engine_notify(change->engine, EVENT_UPKEEP_WANTED);
    return true;
}
