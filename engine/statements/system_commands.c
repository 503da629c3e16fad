/* SYSTEM ... */
#include "engine/engine_state.h"
#include "engine/statements/run.h"
#include "engine/tables/dictionary.h"
#include "engine/types/parse.h"
#include "engine/views/refresh.h"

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

/* Merging changes no result, so one switch serves every table. */
static bool set_merges_stopped(Run *run, bool stopped, Error *err) {
    const Object *table;
    if (run->statement->table.name) TRY(require_storage(&run->planning, &run->statement->table, &table, err));
    run->engine->merges_stopped = stopped;
    if (!stopped) engine_notify(run->engine, EVENT_UPKEEP_WANTED);
    return true;
}

static bool set_fake_time(Run *run, Error *err) {
    enum { NANOSECOND_DIGITS = 9 };
    if (!run->engine->host.allows_fake_time)
        return FAIL(err, ERR_QUERY_NOT_ALLOWED, "SYSTEM SET FAKE TIME works only in `riffle local`");
    AUTO(column) Column *time = column_new(type_datetime64(NANOSECOND_DIGITS, NULL));
    TRY(parse_value(time, str_from(run->statement->system.time), PARSE_INPUT, run->settings.zone, err));
    if (column_integer(time, 0) <= 0) return FAIL(err, ERR_BAD_ARGUMENTS, "the time must be after the start of 1970");
    return engine_set_fake_time(run->engine, column_integer(time, 0), err);
}

bool run_system(Run *run, Error *err) {
    const AstSystem *system = &run->statement->system;
    switch (system->kind) {
    case AST_SYSTEM_FLUSH_LOGS: return true; /* The logs are never behind. */
    case AST_SYSTEM_RELOAD_DICTIONARY: return act_on_each(run, is_dictionary, "a dictionary", err);
    case AST_SYSTEM_REFRESH_VIEW:
    case AST_SYSTEM_WAIT_VIEW:
    case AST_SYSTEM_STOP_VIEW:
    case AST_SYSTEM_START_VIEW: return act_on_each(run, is_refreshable, "a view with REFRESH EVERY or AFTER", err);
    case AST_SYSTEM_STOP_MERGES: return set_merges_stopped(run, true, err);
    case AST_SYSTEM_START_MERGES: return set_merges_stopped(run, false, err);
    case AST_SYSTEM_SET_FAKE_TIME: return set_fake_time(run, err);
    default: return FAIL(err, ERR_NOT_IMPLEMENTED, "SYSTEM %s is not supported", system->command);
    }
}
