/* The list of system tables, and those that tell of the engine's functions and activity. */
#include "engine/statements/system_tables.h"

#include "engine/engine_state.h"
#include "engine/segments/segments.h"
#include "engine/sql/parser.h"
#include "engine/statements/query_log.h"
#include "engine/tables/dictionary.h"
#include "engine/types/calendar.h"
#include "engine/types/timezone.h"
#include "engine/views/refresh.h"

enum { NS_PER_US = 1000 };

static void fill_one(const SystemScan *scan) { rows_add_number(scan->rows, 0); }

/* Tools poll system.mutations until an ALTER is done, which here it is once it has been answered. */
static void fill_mutations(const SystemScan *scan) {}

typedef struct FunctionRow {
    const char *name, *alias_to, *create_query, *doc, *example, *example_result;
    bool is_aggregate, any_case;
    const char *family;
} FunctionRow;

/* Some columns of system.functions are empty. They are there because editors select them. */
enum { UNDOCUMENTED_FUNCTION_COLUMNS = 3 };

static void add_function(const SystemScan *scan, const FunctionRow *function) {
    rows_add_text(scan->rows, function->name);
    rows_add_number(scan->rows, function->is_aggregate);
    rows_add_number(scan->rows, function->any_case);
    rows_add_text(scan->rows, function->alias_to);
    rows_add_text(scan->rows, function->create_query);
    rows_add_number(scan->rows, function->create_query != NULL);
    rows_add_text(scan->rows, function->doc);
    rows_add_text(scan->rows, function->example);
    rows_add_text(scan->rows, function->example_result);
    rows_add_text(scan->rows, function->example);
    for (size_t i = 0; i < UNDOCUMENTED_FUNCTION_COLUMNS; i++) rows_add_text(scan->rows, NULL);
    rows_add_text(scan->rows, function->family);
}

static void add_function_and_aliases(const SystemScan *scan, FunctionRow function, const char *const *aliases,
                                     size_t alias_slots) {
    add_function(scan, &function);
    function.alias_to = function.name;
    for (size_t i = 0; i < alias_slots && (function.name = aliases[i]); i++) add_function(scan, &function);
}

static void fill_functions(const SystemScan *scan) {
    const FunctionDef *def;
    for (size_t i = 0; (def = function_at(i)); i++) {
        FunctionRow row = {def->name,
                           .doc = def->doc,
                           def->example.expression,
                           def->example.result,
                           .any_case = def->flags & FUNCTION_ANY_CASE,
                           function_family(def)};
        add_function_and_aliases(scan, row, def->aliases, COUNT_OF(def->aliases));
    }
    const AggregateDef *aggregate;
    for (size_t i = 0; (aggregate = aggregate_at(i)); i++) {
        FunctionRow row = {aggregate->name,
                           .doc = aggregate->doc,
                           aggregate->example.expression,
                           aggregate->example.result,
                           .is_aggregate = true,
                           aggregate->flags & AGGREGATE_ANY_CASE,
                           "aggregate"};
        add_function_and_aliases(scan, row, aggregate->aliases, COUNT_OF(aggregate->aliases));
    }
    VEC_EACH (object, &scan->catalog->objects)
        if ((*object)->create->kind == AST_OBJECT_FUNCTION)
            add_function(scan, &(FunctionRow){(*object)->name, .create_query = (*object)->definition.text});
}

static void fill_settings(const SystemScan *scan) {
    SettingInfo setting;
    for (size_t i = 0; settings_describe(scan->settings, i, scan->arena, &setting); i++) {
        rows_add_text(scan->rows, setting.name);
        rows_add_text(scan->rows, setting.value);
        rows_add_number(scan->rows, setting.changed);
        rows_add_text(scan->rows, setting.doc);
        rows_add_text(scan->rows, setting.type);
        rows_add_number(scan->rows, false);
    }
}

static void add_query(void *context, const QueryRecord *record) {
    enum { QUERY_FINISH = 2, EXCEPTION_WHILE_PROCESSING = 4 };
    const SystemScan *scan = context;
    Rows *rows = scan->rows;
    int64_t ended_ns = record->started_ns + record->duration_ns;
    rows_add_number(rows, record->code == ERR_NONE ? QUERY_FINISH : EXCEPTION_WHILE_PROCESSING);
    rows_add_number(rows,
                    (uint64_t)timezone_to_local(scan->settings->zone, ended_ns / NS_PER_SECOND) / SECONDS_PER_DAY);
    rows_add_time(rows, ended_ns);
    rows_add_number(rows, (uint64_t)ended_ns / NS_PER_US);
    rows_add_time(rows, record->started_ns);
    rows_add_number(rows, (uint64_t)record->duration_ns / NS_PER_MS);
    rows_add_number(rows, record->read_rows);
    rows_add_number(rows, record->read_bytes);
    rows_add_number(rows, record->written_rows);
    rows_add_number(rows, record->result_rows);
    rows_add_text(rows, record->database);
    rows_add_bytes(rows, record->text);
    rows_add_text(rows, record->kind);
    rows_add_number(rows, record->code);
    rows_add_text(rows, record->exception);
    rows_add_text(rows, record->user);
    rows_add_text(rows, record->query_id);
}

static void fill_query_log(const SystemScan *scan) { query_log_visit(scan->exec->engine, add_query, (void *)scan); }

static void fill_kafka_consumers(const SystemScan *scan) {
    const EngineHost *host = &scan->exec->engine->host;
    if (host->describe_consumers) host->describe_consumers(host->context, scan->schema, scan->rows->batch);
}

static void add_error(Rows *rows, const Error *error) {
    rows_add_text(rows, error->code == ERR_NONE ? NULL : error_text(error).text);
}

static void fill_view_refreshes(const SystemScan *scan) {
    Rows *rows = scan->rows;
    VEC_EACH (each, &scan->catalog->objects) {
        const Object *view = *each;
        AstRefreshKind kind = view->create->refresh.kind;
        if (view->definition.detached || (kind != AST_REFRESH_EVERY && kind != AST_REFRESH_AFTER)) continue;
        RefreshStatus status = refresh_status(scan->exec->engine, scan->exec->snapshot, view);
        rows_add_text(rows, view->database);
        rows_add_text(rows, view->name);
        rows_add_text(rows, status.running ? "Running" : status.stopped ? "Disabled" : "Scheduled");
        rows_add_time(rows, status.last_success_ns);
        rows_add_optional(rows, status.last_success_ns, (uint64_t)status.last_duration_ns / NS_PER_MS);
        rows_add_time(rows, status.last_attempt_ns);
        rows_add_time(rows, status.next_ns);
        add_error(rows, &status.error);
        rows_add_number(rows, status.read_rows);
    }
}

static void fill_dictionaries(const SystemScan *scan) {
    enum { NOT_LOADED, LOADED, FAILED };
    Rows *rows = scan->rows;
    VEC_EACH (each, &scan->catalog->objects) {
        const Object *object = *each;
        if (!object->dictionary) continue;
        DictionaryStatus status = dictionary_status(object->dictionary, scan->exec->engine);
        rows_add_text(rows, object->database);
        rows_add_text(rows, object->name);
        rows_add_number(rows, status.loaded ? LOADED : status.error.code ? FAILED : NOT_LOADED);
        rows_add_number(rows, status.bytes);
        rows_add_number(rows, status.rows);
        rows_add_number(rows, object->create->lifetime_min_seconds);
        rows_add_number(rows, object->create->lifetime_max_seconds);
        rows_add_time(rows, status.loaded_ns);
        add_error(rows, &status.error);
        rows_add_text(rows, object->create->comment);
    }
}

static void fill_segments(const SystemScan *scan) {
    Rows *rows = scan->rows;
    AudienceStatusList audiences = segments_status(scan->exec, SIZE_MAX, scan->arena);
    VEC_EACH (audience, &audiences)
        VEC_EACH (segment, &audience->segments) {
            rows_add_text(rows, audience->database);
            rows_add_text(rows, audience->name);
            rows_add_bytes(rows, segment->tenant);
            rows_add_bytes(rows, segment->segment);
            rows_add_text(rows, segment->state);
            rows_add_number(rows, segment->members);
            rows_add_number(rows, segment->entered);
            rows_add_number(rows, segment->exited);
        }
}

static const SystemTable *const tables[] = {
    &system_databases,
    &system_tables,
    &system_columns,
    &system_parts,
    &system_processes,
    &(const SystemTable){"segments",
                         "database String, table String, tenant_id String, segment_id String, state String, "
                         "members UInt64, entered UInt64, exited UInt64",
                         fill_segments},
    &(const SystemTable){"one", "dummy UInt8", fill_one},
    &(const SystemTable){"mutations",
                         "database String, table String, mutation_id String, command String, create_time DateTime, "
                         "parts_to_do Int64, is_done UInt8, latest_fail_reason String",
                         fill_mutations},
    &(const SystemTable){"functions",
                         "name String, is_aggregate UInt8, case_insensitive UInt8, alias_to String, create_query "
                         "String, origin Enum8('System' = 0, 'SQLUserDefined' = 1), description String, "
                         "example String, example_result String, examples String, syntax String, arguments String, "
                         "returned_value String, categories String",
                         fill_functions},
    &(const SystemTable){"settings",
                         "name String, value String, changed UInt8, description String, type String, readonly UInt8",
                         fill_settings},
    &(const SystemTable){"query_log",
                         "type Enum8('QueryStart' = 1, 'QueryFinish' = 2, 'ExceptionBeforeStart' = 3, "
                         "'ExceptionWhileProcessing' = 4), event_date Date, event_time DateTime, "
                         "event_time_microseconds DateTime64(6), query_start_time DateTime, query_duration_ms UInt64, "
                         "read_rows UInt64, read_bytes UInt64, written_rows UInt64, result_rows UInt64, "
                         "current_database LowCardinality(String), query String, query_kind LowCardinality(String), "
                         "exception_code Int32, exception String, user LowCardinality(String), query_id String",
                         fill_query_log},
    &(const SystemTable){"kafka_consumers",
                         "database String, table String, consumer_id String, `assignments.topic` Array(String), "
                         "`assignments.partition_id` Array(Int32), `assignments.current_offset` Array(Int64), "
                         "`exceptions.time` Array(DateTime), `exceptions.text` Array(String), last_poll_time DateTime, "
                         "num_messages_read UInt64, last_commit_time DateTime, num_commits UInt64, "
                         "is_currently_used UInt8",
                         fill_kafka_consumers},
    &(const SystemTable){"view_refreshes",
                         "database String, view String, status String, last_success_time Nullable(DateTime), "
                         "last_success_duration_ms Nullable(UInt64), last_refresh_time Nullable(DateTime), "
                         "next_refresh_time Nullable(DateTime), exception String, read_rows Nullable(UInt64)",
                         fill_view_refreshes},
    &(const SystemTable){"dictionaries",
                         "database String, name String, status Enum8('NOT_LOADED' = 0, 'LOADED' = 1, 'FAILED' = 2), "
                         "bytes_allocated UInt64, element_count UInt64, lifetime_min UInt64, lifetime_max UInt64, "
                         "last_successful_update_time DateTime, last_exception String, comment String",
                         fill_dictionaries},
};

/* Made on first use, and kept for ever. The last one is system.numbers. */
static struct SystemRelation {
    Relation relation;
    const SystemTable *table;
    Schema schema;
} relations[COUNT_OF(tables) + 1];
static Arena *relations_arena;

static bool scan_system_table(const Relation *relation, const ScanRequest *request, const Exec *exec, Scan **out,
                              Error *err) {
    const struct SystemRelation *system = (const struct SystemRelation *)relation;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(rows) Rows rows = rows_new(&system->schema);
    system->table->fill(&(SystemScan){arena, exec, exec->snapshot->catalog, request->settings, &system->schema, &rows});
    ASSERT(!rows.column);
    *out = scan_of_batches(&rows.batch, rows.batch->rows > 0, request, exec);
    return true;
}

static void make_relations(void) {
    Arena *arena = relations_arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        relations[i] = (struct SystemRelation){{"system", tables[i]->name, .scan = scan_system_table},
                                               tables[i],
                                               schema_from_text(arena, tables[i]->columns)};
        VEC_EACH (field, &relations[i].schema)
            ARENA_PUSH(arena, &relations[i].relation.columns, (RelationColumn){field->name, field->type});
    }
    AstQuery *endless;
    Error err;
    ASSERT(parse_query(STR("SELECT number FROM numbers()"), arena, &endless, &err));
    Relation *numbers = &relations[COUNT_OF(tables)].relation;
    *numbers = (Relation){"system", "numbers", .view = endless};
    ARENA_PUSH(arena, &numbers->columns, (RelationColumn){"number", type_of(TYPE_UINT64)});
}

const Relation *system_relation_at(size_t index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_relations);
    return index < COUNT_OF(relations) ? &relations[index].relation : NULL;
}
