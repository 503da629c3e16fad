/* SYSTEM ... and BACKUP. */
#include "engine/catalog/change_state.h"
#include "engine/operations.h"
#include "engine/statements/run.h"
#include "engine/switches.h"
#include "engine/tables/dictionary.h"
#include "engine/types/parse.h"
#include "engine/views/refresh.h"
#include "engine/views/replay.h"

static bool is_refreshable(const Object *object) {
    AstRefreshKind kind = object->create->refresh.kind;
    return !object->definition.detached && (kind == AST_REFRESH_EVERY || kind == AST_REFRESH_AFTER);
}

static bool is_dictionary(const Object *object) { return object->dictionary; }

static bool act_on(Run *run, const Object *object, Error *err) {
    AstSystemKind kind = run->statement->system.kind;
    if (kind == AST_SYSTEM_RELOAD_DICTIONARY) return dictionary_reload(object->dictionary, &run->exec, err);
    if (kind == AST_SYSTEM_WAIT_VIEW) return refresh_wait(run->engine, object, run->exec.progress, err);
    if (kind == AST_SYSTEM_REFRESH_VIEW)
        refresh_request(run->engine, object);
    else
        refresh_set_stopped(run->engine, object, kind == AST_SYSTEM_STOP_VIEW);
    return true;
}

/* Acts on the object that is named, or on all that suit. */
static bool act_on_each(Run *run, bool (*suits)(const Object *object), const char *noun, Error *err) {
    const AstTableName *name = &run->statement->table;
    if (name->name) {
        const Object *object;
        TRY(require_object(&run->planning, name, &object, err));
        if (suits(object)) return act_on(run, object, err);
        return FAIL_AT(err, name->position, ERR_BAD_ARGUMENTS, "%s is not %s", excerpt(str_from(name->name)).text,
                       noun);
    }
    VEC_EACH (object, &run->planning.catalog->objects)
        if (suits(*object)) TRY(act_on(run, *object, err));
    return true;
}

static bool set_merges_stopped(Run *run, bool stopped, Error *err) {
    const Object *table = NULL;
    if (run->statement->table.name) TRY(require_storage(&run->planning, &run->statement->table, &table, err));
    engine_set_merges_stopped(run->engine, table, stopped);
    return true;
}

static bool read_time_ns(const Run *run, int64_t *out, Error *err) {
    enum { NANOSECOND_DIGITS = 9 };
    AUTO(column) Column *time = column_new(type_datetime64(NANOSECOND_DIGITS, NULL));
    TRY(parse_value(time, str_from(run->statement->system.time), PARSE_INPUT, run->settings.zone, err));
    *out = column_integer(time, 0);
    return true;
}

static bool require_kafka_table(const Run *run, const Planning *planning, const Object **out, Error *err) {
    const AstTableName *name = &run->statement->table;
    TRY(require_object(planning, name, out, err));
    return (*out)->source || FAIL_AT(err, name->position, ERR_BAD_ARGUMENTS, "%s is not a Kafka table",
                                     excerpt(str_from(name->name)).text);
}

static bool set_switch(Run *run, Switch which, bool is_off, Error *err) {
    const Object *table = NULL;
    if (run->statement->table.name) TRY(require_kafka_table(run, &run->planning, &table, err));
    AUTO(change) Change *change = change_begin(run->engine, run->exec.progress);
    switch_set(change->draft, which, table ? table->source : NULL, is_off);
    return change_commit(change, err);
}

static bool seek(Run *run, Error *err) {
    static const SeekKind kinds[] = {[AST_SEEK_EARLIEST] = SEEK_EARLIEST,
                                     [AST_SEEK_LATEST] = SEEK_LATEST,
                                     [AST_SEEK_OFFSET] = SEEK_OFFSET,
                                     [AST_SEEK_TIME] = SEEK_TIME};
    const AstSystem *system = &run->statement->system;
    const EngineHost *host = &run->engine->host;
    const Object *table;
    int64_t time_ns = 0;
    TRY(require_kafka_table(run, &run->planning, &table, err));
    if (system->time) TRY(read_time_ns(run, &time_ns, err));
    if (!host->seek) return FAIL(err, ERR_QUERY_NOT_ALLOWED, "SYSTEM SEEK needs a daemon, which can ask the brokers");
    Seek to = {kinds[system->seek], system->has_partition, system->partition, system->offset, time_ns / NS_PER_MS};
    return host->seek(host->context, table->source, &to, err);
}

static bool commit_replay(Run *run, ReplayCounts *counts, Error *err) {
    AUTO(change) Change *change = change_begin(run->engine, run->exec.progress);
    Planning planning = planning_in(&run->planning, change);
    const Object *table;
    return require_kafka_table(run, &planning, &table, err) && change_replay_dead_letters(change, table, counts, err) &&
           change_commit(change, err);
}

static bool replay_dead_letters(Run *run, Error *err) {
    ReplayCounts counts = {0};
    TRY(commit_replay(run, &counts, err));
    Field fields[] = {{"replayed", type_of(TYPE_UINT64)}, {"kept", type_of(TYPE_UINT64)}};
    Schema schema = {fields, COUNT_OF(fields)};
    AUTO(batch) Batch *result = batch_new_empty(&schema);
    column_append_integer(result->columns[0], counts.replayed);
    column_append_integer(result->columns[1], counts.kept);
    result->rows = 1;
    return send_rows(run, &schema, result, err);
}

bool run_backup(Run *run, Error *err) {
    return engine_back_up(run->engine, run->statement->path, run->exec.progress, err);
}

static bool set_fake_time(Run *run, Error *err) {
    if (!run->engine->host.allows_fake_time)
        return FAIL(err, ERR_QUERY_NOT_ALLOWED, "SYSTEM SET FAKE TIME works only in `riffle local`");
    int64_t time_ns;
    TRY(read_time_ns(run, &time_ns, err));
    if (time_ns <= 0) return FAIL(err, ERR_BAD_ARGUMENTS, "the time must be after the start of 1970");
    return engine_set_fake_time(run->engine, time_ns, err);
}

bool run_system(Run *run, Error *err) {
    const AstSystem *system = &run->statement->system;
    switch (system->kind) {
    case AST_SYSTEM_FLUSH_LOGS: return true; /* The logs are never behind. */
    case AST_SYSTEM_DROP_CACHE: return true; /* No query reads through one. */
    case AST_SYSTEM_RELOAD_DICTIONARY: return act_on_each(run, is_dictionary, "a dictionary", err);
    case AST_SYSTEM_REFRESH_VIEW:
    case AST_SYSTEM_WAIT_VIEW:
    case AST_SYSTEM_STOP_VIEW:
    case AST_SYSTEM_START_VIEW: return act_on_each(run, is_refreshable, "a view with REFRESH EVERY or AFTER", err);
    case AST_SYSTEM_STOP_MERGES: return set_merges_stopped(run, true, err);
    case AST_SYSTEM_START_MERGES: return set_merges_stopped(run, false, err);
    case AST_SYSTEM_SET_FAKE_TIME: return set_fake_time(run, err);
    case AST_SYSTEM_STOP_CONSUMING: return set_switch(run, SWITCH_CONSUMING, true, err);
    case AST_SYSTEM_START_CONSUMING: return set_switch(run, SWITCH_CONSUMING, false, err);
    case AST_SYSTEM_STOP_PRODUCING: return set_switch(run, SWITCH_PRODUCING, true, err);
    case AST_SYSTEM_START_PRODUCING: return set_switch(run, SWITCH_PRODUCING, false, err);
    case AST_SYSTEM_SEEK: return seek(run, err);
    case AST_SYSTEM_REPLAY_DEAD_LETTERS: return replay_dead_letters(run, err);
    default: return FAIL(err, ERR_NOT_IMPLEMENTED, "SYSTEM %s is not supported", system->command);
    }
}
