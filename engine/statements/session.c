/* Sessions, and the loop over a script's statements. */
#include "engine/engine_state.h"
#include "engine/sql/format.h"
#include "engine/statements/processes.h"
#include "engine/statements/query_log.h"
#include "engine/statements/run.h"

#include <glib.h>
#include <math.h>

enum { PARAMETERS_MAX = 1024, SET_PARAMETER_BYTES_MAX = 64 << 10 };
static const char parameter_prefix[] = "param_";

typedef struct Parameter {
    char *name;
    Buffer value;
} Parameter;

struct Session {
    Engine *engine;
    char *database;
    Settings settings;
    const User *user;
    VEC(Parameter) parameters;
    const Request *request; /* While it runs. */
};

Session *session_new_for(Engine *engine, const User *user) {
    Session *session = NEW(Session);
    *session = (Session){engine, memory_copy_text(STR("default")), engine->settings, user};
    session->settings.user = user->name;
    session->settings.readonly = user->read_only;
    return session;
}

Session *session_new(Engine *engine) {
    static const User owner = {"default"};
    return session_new_for(engine, &owner);
}

void session_release(Session **session) {
    Session *dying = TAKE(*session);
    if (!dying) return;
    VEC_EACH (parameter, &dying->parameters) {
        memory_free(parameter->name);
        buffer_release(&parameter->value);
    }
    vec_release(&dying->parameters);
    memory_free(dying->database);
    memory_free(dying);
}

bool session_use(Session *session, const char *database, Error *err) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(session->engine);
    const Object *found;
    TRY(require_database(snapshot->catalog, database, &found, err));
    memory_free(session->database);
    session->database = memory_copy_text(str_from(found->name));
    return true;
}

static Parameter *find_parameter(const Session *session, const char *name) {
    VEC_EACH (parameter, &session->parameters)
        if (!strcmp(parameter->name, name)) return parameter;
    return NULL;
}

static const char *parameter_name(const char *setting) {
    return g_str_has_prefix(setting, parameter_prefix) ? setting + strlen(parameter_prefix) : NULL;
}

static bool give_parameter(void *context, const char *name, Str *value) {
    const Session *session = context;
    for (size_t i = session->request->setting_count; i--;) {
        *value = session->request->settings[i].value;
        if (!g_strcmp0(parameter_name(session->request->settings[i].name), name)) return true;
    }
    const Parameter *parameter = find_parameter(session, name);
    if (parameter) *value = buffer_str(&parameter->value);
    return parameter;
}

static bool set_parameter(Session *session, const char *name, Str value, Error *err) {
    MEMORY_USE(MEMORY_FOR_QUERIES);
    TRY(memory_admit(value.size, 1, err));
    if (!find_parameter(session, name)) {
        if (session->parameters.count == PARAMETERS_MAX)
            return FAIL(err, ERR_BAD_ARGUMENTS, "a session has at most %d parameters", PARAMETERS_MAX);
        VEC_PUSH(&session->parameters, (Parameter){memory_copy_text(str_from(name))});
    }
    Buffer *stored = &find_parameter(session, name)->value;
    buffer_release(stored);
    buffer_append_str(stored, value);
    return true;
}

bool session_set(Session *session, const char *name, Str value, Error *err) {
    if (parameter_name(name)) return set_parameter(session, parameter_name(name), value, err);
    AUTO(memory) char *text = memory_copy_text(value);
    return settings_set(&session->settings, name, &(Literal){LITERAL_STRING, .text = {text, value.size}}, err);
}

static bool apply_settings(const Engine *engine, Settings *settings, const AstSettings *changes, Error *err) {
    VEC_EACH (change, changes) {
        if (g_str_has_prefix(change->name, parameter_prefix)) continue;
        bool is_set = change->is_default ? settings_restore(settings, change->name, &engine->settings, err)
                                         : settings_set(settings, change->name, &change->value, err);
        if (!is_set) return WITH_POSITION(err, change->position);
    }
    return true;
}

/* What a session keeps is charged to no statement. */
static bool check_room_for_parameter(const Session *session, const char *name, Str value, Error *err) {
    size_t bytes = strlen(name) + value.size;
    VEC_EACH (other, &session->parameters)
        if (strcmp(other->name, name) != 0) bytes += strlen(other->name) + other->value.size;
    if (bytes <= SET_PARAMETER_BYTES_MAX) return true;
    error_set(err, ERR_BAD_ARGUMENTS, "a session keeps at most %d KiB of parameters", SET_PARAMETER_BYTES_MAX >> 10);
    return WITH_HINT(err, "send a larger value with each request, or with --param");
}

/* The run has shown that the new values are valid. */
static bool run_set(Session *session, const Run *run, Error *err) {
    VEC_EACH (setting, &run->statement->settings) {
        if (!g_str_has_prefix(setting->name, parameter_prefix)) continue;
        AUTO(buffer) Buffer text = {0};
        if (setting->value.kind == LITERAL_NULL)
            buffer_append_text(&text, "\\N");
        else if (setting->value.kind == LITERAL_BOOL)
            format_literal(&text, &setting->value);
        else
            buffer_append_str(&text, setting->value.text);
        TRY(check_room_for_parameter(session, parameter_name(setting->name), buffer_str(&text), err));
        TRY(session_set(session, setting->name, buffer_str(&text), err));
    }
    return apply_settings(run->engine, &session->settings, &run->statement->settings, err);
}

static const struct {
    const char *name; /* In system.query_log. */
    bool only_reads;
    RunStatement run;
    RunChange change;
} kinds[] = {
    [AST_SELECT] = {"Select", true, run_select},
    [AST_EXPLAIN] = {"Explain", true, run_explain},
    [AST_SHOW_CREATE] = {"Show", true, run_show_create},
    [AST_DESCRIBE] = {"Describe", true, run_describe},
    [AST_EXISTS_OBJECT] = {"Exists", true, run_exists},
    [AST_USE] = {"Use", true},
    [AST_SET] = {"Set", true},
    [AST_INSERT] = {"Insert", .run = run_insert},
    [AST_SYSTEM] = {"System", .run = run_system},
    [AST_BACKUP] = {"Backup", .run = run_backup},
    [AST_KILL_QUERY] = {"KillQuery", true, run_kill_query},
    [AST_CREATE] = {"Create", .change = run_create},
    [AST_DROP] = {"Drop", .change = run_drop},
    [AST_DETACH] = {"Drop", .change = run_detach},
    [AST_ATTACH] = {"Create", .change = run_attach},
    [AST_TRUNCATE] = {"Drop", .change = run_truncate},
    [AST_RENAME] = {"Rename", .change = run_rename},
    [AST_EXCHANGE] = {"Rename", .change = run_exchange},
    [AST_ALTER] = {"Alter", .change = run_alter},
    [AST_OPTIMIZE] = {"Optimize", .change = run_optimize},
};

static uint64_t tighter(uint64_t a, uint64_t b) { return a && (!b || a < b) ? a : b; }
static uint64_t whole_ms(double seconds) { return (uint64_t)ceil(seconds * MS_PER_SECOND); }

/* The limits in a query's own SETTINGS must hold from its start, so they cannot wait for the planner. */
static void impose_limits(const User *user, const Run *run, Process *process) {
    Settings settings = run->settings;
    const AstQuery *query = run->statement->query;
    while (query && query->operands.count) query = query->operands.items[query->operands.count - 1];
    Error reported_by_planner;
    if (query)
        VEC_EACH (change, &query->settings)
            (void)!settings_set(&settings, change->name, &change->value, &reported_by_planner);
    uint64_t allowed_ms = tighter(whole_ms(settings.max_execution_time), whole_ms(user->max_execution_time));
    if (allowed_ms) run->exec.progress->deadline_ms = monotonic_ms() + (int64_t)allowed_ms;
    process->memory.limit_bytes = tighter(settings.max_memory_usage, user->max_memory_usage);
}

static bool dispatch(Session *session, Run *run, Error *err) {
    const AstStatement *statement = run->statement;
    if ((run->request->read_only || run->settings.readonly) && !kinds[statement->kind].only_reads)
        return FAIL(err, ERR_READONLY, "this %s is read-only, and the statement would change something",
                    session->user->read_only ? "user" : "request");
    /* A statement must be able to start at the memory limit: it may be the DROP that makes room. */
    TRY(exec_check(&run->exec, err) || err->code == ERR_MEMORY_LIMIT_EXCEEDED);
    TRY(apply_settings(run->engine, &run->settings, &statement->settings, err));
    if (statement->kind == AST_SET) return run_set(session, run, err);
    if (statement->kind == AST_USE) return session_use(session, statement->table.name, err);

    AUTO(process) Process process = {.kind = kinds[statement->kind].name,
                                     .user = session->user->name,
                                     .query_id = run->request->query_id ? run->request->query_id : ""};
    impose_limits(session->user, run, &process);
    TRY(process_begin(&process, run, err));
    MEMORY_ACCOUNT(&process.memory);
    if (kinds[statement->kind].run) {
        MEMORY_USE(MEMORY_FOR_QUERIES);
        return kinds[statement->kind].run(run, err);
    }

    AUTO(change) Change *change = change_begin(run->engine, run->exec.progress);
    Planning planning = planning_in(&run->planning, change);
    return kinds[statement->kind].change(run, &planning, change, err) &&
           check_kafka_tables(run, planning.catalog, change_catalog(change), err) && change_commit(change, err);
}

static bool run_statement(Session *session, Run *run, Error *err) {
    Progress own_progress = {0}, *progress = run->request->progress ? run->request->progress : &own_progress;
    progress->read_rows = progress->read_bytes = 0;
    progress->deadline_ms = 0;
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(run->engine);
    run->exec = engine_exec(run->engine, snapshot, progress);
    run->planning =
        (Planning){run->arena, snapshot->catalog, arena_text(run->arena, str_from(session->database)), &run->settings};

    bool succeeded = dispatch(session, run, err) || WITH_POSITION(err, run->statement->position);
    progress->written_rows += succeeded ? run->written_rows : 0;
    progress->result_rows += run->result_rows;
    query_log_add(run->engine, &(QueryRecord){.kind = kinds[run->statement->kind].name,
                                              .database = run->planning.database,
                                              .user = session->user->name,
                                              .query_id = run->request->query_id ? run->request->query_id : "",
                                              .text = run->statement->text,
                                              .started_ns = run->exec.now_ns,
                                              .duration_ns = run_elapsed_ns(run),
                                              .read_rows = progress->read_rows,
                                              .read_bytes = progress->read_bytes,
                                              .written_rows = run->written_rows,
                                              .result_rows = run->result_rows,
                                              .code = succeeded ? ERR_NONE : err->code,
                                              .exception = succeeded ? "" : err->message});
    return succeeded;
}

static bool run_script(Session *session, const Request *request, Error *err) {
    Script script = {request->script, .parameters = {give_parameter, session}};
    while (script.at < script.text.size) {
        AUTO(arena) Arena *arena = arena_new();
        Run run = {session->engine, request, &script, .arena = arena, .settings = session->settings};
        run.started_ns = run_elapsed_ns(&run);
        for (const Setting *each = request->settings; each && each < request->settings + request->setting_count; each++)
            if (!parameter_name(each->name))
                TRY(settings_set(&run.settings, each->name, &(Literal){LITERAL_STRING, .text = each->value}, err));
        TRY(parse_statement(&script, arena, &run.statement, err));
        if (run.statement) TRY(run_statement(session, &run, err));
    }
    return true;
}

bool session_run(Session *session, const Request *request, Error *err) {
    session->request = request;
    bool succeeded = run_script(session, request, err);
    session->request = NULL;
    if (succeeded) return true;
    error_locate(err, request->origin, request->script);
    return false;
}
