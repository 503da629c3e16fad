#include "engine/statements/processes.h"

#include "engine/engine_state.h"
#include "engine/statements/query_log.h"
#include "engine/statements/system_tables.h"

enum { KILL_POLL_US = 5000 };

/* The caller holds the engine's process_mutex. */
static Process *find_process(const Engine *engine, Str user, Str query_id) {
    for (GList *link = engine->processes.head; link && query_id.size; link = link->next) {
        Process *process = link->data;
        if (str_equal(str_from(process->query_id), query_id) && str_equal(str_from(process->user), user))
            return process;
    }
    return NULL;
}

bool process_begin(Process *process, const Run *run, Error *err) {
    Engine *engine = run->engine;
    LOCK(&engine->process_mutex);
    if (find_process(engine, str_from(process->user), str_from(process->query_id)))
        return FAIL(err, ERR_QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING, "a statement with the query_id %s is running",
                    excerpt(str_from(process->query_id)).text);
    process->run = run;
    process->link.data = process;
    g_queue_push_tail_link(&engine->processes, &process->link);
    return true;
}

void process_release(Process *process) {
    if (!process->run) return;
    Engine *engine = process->run->engine;
    LOCK(&engine->process_mutex);
    g_queue_unlink(&engine->processes, &process->link);
}

static void add_process(Rows *rows, const Process *process) {
    const Run *run = process->run;
    const Progress *progress = run->exec.progress;
    AUTO(buffer) Buffer text = {0};
    query_log_write_text(&text, run->statement->text);
    rows_add_text(rows, process->user);
    rows_add_text(rows, process->query_id);
    rows_add_float(rows, (double)run_elapsed_ns(run) / NS_PER_SECOND);
    rows_add_number(rows, progress->cancelled);
    rows_add_number(rows, progress->read_rows);
    rows_add_number(rows, progress->read_bytes);
    rows_add_number(rows, (uint64_t)MAX(process->memory.used_bytes, 0));
    rows_add_bytes(rows, buffer_str(&text));
    rows_add_text(rows, process->kind);
    rows_add_text(rows, run->planning.database);
}

static void fill_processes(const SystemScan *scan) {
    Engine *engine = scan->exec->engine;
    LOCK(&engine->process_mutex);
    for (GList *link = engine->processes.head; link; link = link->next) add_process(scan->rows, link->data);
}

const SystemTable system_processes = {
    "processes",
    "user String, query_id String, elapsed Float64, is_cancelled UInt8, read_rows UInt64, read_bytes UInt64, "
    "memory_usage Int64, query String, query_kind String, current_database String",
    fill_processes};

enum { VICTIM_QUERY_ID, VICTIM_USER, VICTIM_QUERY };

static bool find_victims(Run *run, BatchList *victims, Error *err) {
    AstQuery *ast;
    const Query *query;
    TRY(parse_query(STR("SELECT query_id, user, query FROM system.processes"), run->arena, &ast, err));
    ast->where = run->statement->where;
    return query_plan(&run->planning, ast, &query, err) && query_run(query, &run->exec, sink_into_list(victims), err);
}

/* False if no other such statement is running. */
static bool cancel(const Run *run, Str user, Str query_id) {
    LOCK(&run->engine->process_mutex);
    const Process *process = find_process(run->engine, user, query_id);
    if (!process || process->run == run) return false;
    process->run->exec.progress->cancelled = true;
    return true;
}

static Str victim_field(const Batch *victims, size_t column, size_t row) {
    const Column *flat = column_resolve(victims->columns[column], &row);
    return column_string(flat, row);
}

static bool kill_victim(Run *run, const Batch *victims, size_t row, Rows *report, Error *err) {
    Str user = victim_field(victims, VICTIM_USER, row), query_id = victim_field(victims, VICTIM_QUERY_ID, row);
    if (run->settings.readonly && !str_equal(user, str_from(run->settings.user)))
        return FAIL(err, ERR_ACCESS_DENIED, "a read-only user cannot kill the statements of %s", excerpt(user).text);
    if (!cancel(run, user, query_id)) return true;
    while (run->statement->waits && cancel(run, user, query_id)) {
        TRY(progress_check(run->exec.progress, err));
        g_usleep(KILL_POLL_US);
    }
    rows_add_text(report, run->statement->waits ? "finished" : "waiting");
    rows_add_bytes(report, query_id);
    rows_add_bytes(report, user);
    rows_add_bytes(report, victim_field(victims, VICTIM_QUERY, row));
    return true;
}

bool run_kill_query(Run *run, Error *err) {
    if (run->request->read_only) return FAIL(err, ERR_READONLY, "this request is read-only; send KILL QUERY by POST");
    AUTO(batch_list) BatchList victims = {0};
    TRY(find_victims(run, &victims, err));
    Schema schema = schema_from_text(run->arena, "kill_status String, query_id String, user String, query String");
    AUTO(rows) Rows report = rows_new(&schema);
    VEC_EACH (batch, &victims)
        for (size_t row = 0; row < (*batch)->rows; row++) TRY(kill_victim(run, *batch, row, &report, err));
    return send_rows(run, &schema, report.batch, err);
}
