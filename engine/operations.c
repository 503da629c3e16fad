/* The note "shard" holds text such as "1/4" unless there is only one. "replica" and "backup" are there or not. */
#include "engine/operations.h"

#include "engine/catalog/change_state.h"
#include "engine/catalog/stored.h"
#include "engine/outbox/queue.h"
#include "engine/switches.h"

#define SHARD_NOTE STR("shard")
#define REPLICA_NOTE STR("replica")
#define BACKUP_NOTE STR("backup")
#define ONLY_SHARD_TEXT STR("0/1")

static bool claim_shard(Change *change, Shard shard, bool *has_changed, Error *err) {
    Str wanted = str_from(arena_printf(change->arena, "%u/%u", shard.index, shard.count));
    const Note *note = snapshot_note(change->draft, SHARD_NOTE);
    Str held = note ? note->value : ONLY_SHARD_TEXT;
    if (str_equal(held, wanted)) return true;
    if (note || snapshot_has_positions(change->draft)) {
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "the data directory holds shard %.*s, and cannot serve as %.*s",
                  STR_ARG(held), STR_ARG(wanted));
        return WITH_HINT(err, "set shard = %.*s in the configuration, or start from an empty directory", STR_ARG(held));
    }
    snapshot_set_note(change->draft, SHARD_NOTE, wanted);
    *has_changed = true;
    return true;
}

bool engine_take_role(Engine *engine, Shard shard, bool is_replica, Error *err) {
    AUTO(change) Change *change = change_begin(engine, NULL);
    Snapshot *draft = change->draft;
    bool was_replica = snapshot_note(draft, REPLICA_NOTE), is_backup = snapshot_note(draft, BACKUP_NOTE);
    bool has_changed = is_backup || is_replica != was_replica;
    TRY(claim_shard(change, shard, &has_changed, err));
    if (is_backup || (is_replica && !was_replica)) {
        outbox_renew_identity(draft);
        switch_stand_by(draft);
    }
    snapshot_erase_note(draft, BACKUP_NOTE);
    snapshot_erase_note(draft, REPLICA_NOTE);
    if (is_replica) snapshot_set_note(draft, REPLICA_NOTE, STR(""));
    return !has_changed || change_commit(change, err);
}

bool engine_back_up(Engine *engine, const char *path, Progress *progress, Error *err) {
    const EngineHost *host = &engine->host;
    if (!host->place_backup) return FAIL(err, ERR_QUERY_NOT_ALLOWED, "there is no data directory to back up");
    AUTO(memory) char *directory = NULL;
    TRY(host->place_backup(host->context, path, &directory, err) && engine_commit(engine, err));
    return stored_back_up(host->store, directory, BACKUP_NOTE, progress ? &progress->cancelled : NULL, err);
}
