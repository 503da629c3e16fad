#include "tests/fuzz/fuzz.h"

#include "daemon/streams.h"
#include "engine/aggregates/aggregate.h"
#include "engine/catalog/snapshot.h"
#include "engine/query/query.h"
#include "engine/session.h"
#include "engine/sql/parser.h"
#include "engine/types/print.h"
#include "engine/types/timezone.h"

#include <glib.h>
#include <stdio.h>

enum { MEMORY_LIMIT_BYTES = 128 << 20, VALUES_TOUCHED_MAX = 100 };

static const Target *const targets[] = {&json_target,  &sql_target,    &rules_target, &formats_target,
                                        &pages_target, &states_target, &parts_target, &log_target};
static const Target *target;

void abort_with(const char *what, const Error *err) {
    (void)fprintf(stderr, "%s: %s\n", what, error_text(err).text);
    abort();
}

void add_seed(Str input) {
    static unsigned count;
    g_autofree char *path = g_strdup_printf("%s/seed-%u", getenv("FUZZ_SEEDS"), count++);
    ASSERT(g_file_set_contents_full(path, input.data, (gssize)input.size, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

Host *host_in_memory(void) {
    Error err;
    Host *host;
    MUST(host_open(&(HostOptions){.threads = 1, .zone = timezone_utc()}, &host, &err));
    return host;
}

static bool discard(void *context, Str bytes, Error *err) { return true; }

bool run_script(Engine *engine, Str script, Progress *progress, Error *err) {
    AUTO(session) Session *session = session_new(engine);
    Request request = {script, .default_format = "TabSeparated", .progress = progress, .write = discard};
    return session_run(session, &request, err);
}

static Sample read_table(Host *host, Arena *arena, const char *name) {
    Error err;
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(host_engine(host));
    Exec exec = engine_exec(host_engine(host), snapshot, NULL);
    Settings settings = settings_default(timezone_utc());
    AstQuery *ast;
    const Query *query;
    AUTO(batch_list) BatchList batches = {0};
    MUST(parse_query(str_from(arena_printf(arena, "SELECT * FROM %s", name)), arena, &ast, &err));
    MUST(query_plan(&(Planning){arena, snapshot->catalog, "default", &settings}, ast, &query, &err));
    MUST(query_run(query, &exec, sink_into_list(&batches), &err));
    return (Sample){*query_schema(query), batch_concat(batches.items, batches.count)};
}

const Sample *sample(SampleKind kind) {
    static const char *const names[SAMPLE_COUNT] = {"scalars", "composites", "states"};
    static Sample samples[SAMPLE_COUNT];
    static Host *host;
    static Arena *arena;
    if (host) return &samples[kind];
    host = host_in_memory();
    arena = arena_new();
    Error err;
    AUTO(buffer) Buffer script = {0};
    MUST(stream_read_file("tests/compatibility/values.sql", &script, &err));
    MUST(run_script(host_engine(host), buffer_str(&script), NULL, &err));
    for (size_t i = 0; i < SAMPLE_COUNT; i++) samples[i] = read_table(host, arena, names[i]);
    return &samples[kind];
}

static void touch_states(const Column *states) {
    Error ignored;
    const Aggregate *aggregate = states->type->aggregate;
    AUTO(accumulator) Accumulator all = {aggregate};
    accumulator_grow(&all, 1);
    AUTO(column) Column *results = column_new(aggregate->result);
    ConstStates merged = {all.states.data, aggregate->state_bytes};
    if (accumulator_merge_column(&all, NULL, states, &ignored) &&
        aggregate->ops->finish(aggregate, merged, 1, results, &ignored))
        touch_values(results);
}

void touch_values(const Column *column) {
    AUTO(buffer) Buffer text = {0};
    if (column->type->kind == TYPE_STATE) touch_states(column);
    for (size_t row = 0; !type_holds_states(column->type) && row < MIN(column->rows, VALUES_TOUCHED_MAX); row++)
        print_value(&text, column, column->rows - 1 - row, timezone_utc());
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (!g_strcmp0(targets[i]->name, getenv("FUZZ_TARGET"))) target = targets[i];
    for (size_t i = 0; !target && i < COUNT_OF(targets); i++) puts(targets[i]->name);
    if (!target) exit(0);
    memory_set_limit(MEMORY_LIMIT_BYTES);
    if (getenv("FUZZ_SEEDS")) target->seed();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *padded = g_malloc(size + PADDING_BYTES);
    memset(mempcpy(padded, data, size), "\"}1,"[size % 4], PADDING_BYTES);
    target->run((Str){padded, size});
    return 0;
}
