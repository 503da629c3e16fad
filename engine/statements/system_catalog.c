/* The system tables that tell of the catalog and of stored parts. */
#include "engine/sql/format.h"
#include "engine/statements/definition.h"
#include "engine/statements/system_tables.h"
#include "engine/types/print.h"

#include <inttypes.h>

/* An attached table, view or dictionary. */
static bool is_listed(const Object *object) { return object->create->name.database && !object->definition.detached; }

static void fill_databases(const SystemScan *scan) {
    VEC_EACH (object, &scan->catalog->objects) {
        if ((*object)->create->kind != AST_OBJECT_DATABASE) continue;
        rows_add_text(scan->rows, (*object)->name);
        rows_add_text(scan->rows, "Atomic");
        rows_add_text(scan->rows, (*object)->create->comment);
        rows_add_text(scan->rows, (*object)->name);
    }
}

const SystemTable system_databases = {"databases", "name String, engine String, comment String, database String",
                                      fill_databases};

/* Calls `add` for every object, and then with no object for each table that is made on demand. */
static void add_each(const SystemScan *scan,
                     void (*add)(const SystemScan *scan, const AstCreate *shown, const Object *object)) {
    VEC_EACH (object, &scan->catalog->objects)
        if (is_listed(*object)) add(scan, definition_shown(scan->arena, *object), *object);
    const Relation *relation;
    for (size_t i = 0; (relation = system_relation_at(i)); i++)
        add(scan, definition_of_system_table(scan->arena, relation), NULL);
}

static void add_key(const SystemScan *scan, const AstExpr *key) {
    AUTO(buffer) Buffer text = {0};
    bool is_list = key && ast_is_call(key, "tuple");
    for (size_t i = 0; is_list && i < key->args.count; i++) {
        if (i) buffer_append_text(&text, ", ");
        format_expr(&text, key->args.items[i]);
    }
    if (key && !is_list) format_expr(&text, key);
    rows_add_bytes(scan->rows, buffer_str(&text));
}

static const AstExpr *primary_key_of(const AstCreate *create) {
    return create->primary_key ? create->primary_key : create->order_by;
}

const char *definition_engine_name(const AstCreate *create) {
    switch (create->kind) {
    case AST_OBJECT_VIEW: return "View";
    case AST_OBJECT_MATERIALIZED_VIEW: return "MaterializedView";
    case AST_OBJECT_DICTIONARY: return "Dictionary";
    default: return create->engine->name;
    }
}

static void add_table(const SystemScan *scan, const AstCreate *create, const Object *object) {
    Rows *rows = scan->rows;
    AUTO(buffer) Buffer statement = {0};
    AUTO(buffer) Buffer storage = {0};
    AUTO(buffer) Buffer select = {0};
    format_create(&statement, create, FORMAT_HIDE_SECRETS);
    if (create->kind == AST_OBJECT_TABLE) format_storage(&storage, create, FORMAT_HIDE_SECRETS);
    if (create->query) format_query(&select, create->query, FORMAT_HIDE_SECRETS);
    rows_add_text(rows, create->name.database);
    rows_add_text(rows, create->name.name);
    rows_add_text(rows, definition_engine_name(create));
    rows_add_number(rows, false);
    rows_add_bytes(rows, buffer_str(&statement));
    rows_add_bytes(rows, buffer_str(&storage));
    rows_add_bytes(rows, buffer_str(&select));
    add_key(scan, create->partition_by);
    add_key(scan, create->order_by);
    add_key(scan, primary_key_of(create));
    add_key(scan, create->sample_by);
    bool has_rows = object && object_has_rows(object);
    TableSize size = has_rows ? table_data_size(snapshot_data(scan->exec->snapshot, object)) : (TableSize){0};
    rows_add_optional(rows, has_rows, size.rows);
    rows_add_optional(rows, has_rows, size.stored_bytes + size.fresh_bytes);
    rows_add_optional(rows, has_rows, size.stored_parts);
    rows_add_text(rows, create->comment);
    rows_add_text(rows, create->name.name);
    rows_add_text(rows, object ? object->definition.file : NULL);
}

static void fill_tables(const SystemScan *scan) { add_each(scan, add_table); }

const SystemTable system_tables = {
    "tables",
    "database String, name String, engine String, is_temporary UInt8, create_table_query String, engine_full String, "
    "as_select String, partition_key String, sorting_key String, primary_key String, sampling_key String, "
    "total_rows Nullable(UInt64), total_bytes Nullable(UInt64), active_parts Nullable(UInt64), comment String, "
    "table String, pipeline_file String",
    fill_tables};

static bool strike_name(void *name, AstExpr *expr) {
    const char **wanted = name;
    if (*wanted && expr->kind == AST_IDENTIFIER && !strcmp(expr->name, *wanted)) *wanted = NULL;
    return true;
}

static bool key_reads(const AstExpr *key, const char *column) {
    ast_visit_expr(key, &(AstVisitor){.expr = strike_name, .context = (void *)&column});
    return !column;
}

static void add_columns(const SystemScan *scan, const AstCreate *create, const Object *object) {
    Rows *rows = scan->rows;
    VEC_EACH (column, &create->columns) {
        AUTO(buffer) Buffer codecs = {0};
        format_codecs(&codecs, &column->codecs);
        rows_add_text(rows, create->name.database);
        rows_add_text(rows, create->name.name);
        rows_add_text(rows, column->name);
        rows_add_text(rows, column->type);
        rows_add_number(rows, (uint64_t)(column - create->columns.items) + 1);
        rows_add_text(rows, ast_default_keyword(column->default_kind));
        rows_add_text(rows, column->default_value ? ast_expr_text(scan->arena, column->default_value) : NULL);
        rows_add_text(rows, column->comment);
        rows_add_number(rows, key_reads(create->partition_by, column->name));
        rows_add_number(rows, key_reads(create->order_by, column->name));
        rows_add_number(rows, key_reads(primary_key_of(create), column->name));
        rows_add_number(rows, key_reads(create->sample_by, column->name));
        rows_add_text(rows, codecs.size ? arena_printf(scan->arena, "CODEC(%s)", buffer_text(&codecs)) : NULL);
    }
}

static void fill_columns(const SystemScan *scan) { add_each(scan, add_columns); }

const SystemTable system_columns = {
    "columns",
    "database String, table String, name String, type String, position UInt64, default_kind String, "
    "default_expression String, comment String, is_in_partition_key UInt8, is_in_sorting_key UInt8, "
    "is_in_primary_key UInt8, is_in_sampling_key UInt8, compression_codec String",
    fill_columns};

/* For a number or a date this is ClickHouse's id; other values lose their punctuation in the same way. */
static const char *partition_id(Arena *arena, const Column *value, Str text) {
    if (!value) return "all";
    char *id = arena_text(arena, text), *end = id;
    for (const char *c = id; *c; c++)
        if (!strchr("-:()' ", *c) || (*c == '-' && type_is_integer(value->type))) *end++ = *c == ',' ? '-' : *c;
    *end = '\0';
    return id;
}

static void add_part(const SystemScan *scan, const Object *object, const TablePart *part) {
    Rows *rows = scan->rows;
    const Column *value = table_part_partition(object->table, part);
    AUTO(buffer) Buffer partition = {0};
    if (value)
        print_value(&partition, value, 0, object->table->zone);
    else
        buffer_append_text(&partition, "tuple()");
    const char *id = partition_id(scan->arena, value, buffer_str(&partition));
    rows_add_bytes(rows, buffer_str(&partition));
    rows_add_text(rows, arena_printf(scan->arena, "%s_%" PRIu64, id, part->part->id));
    rows_add_number(rows, true);
    rows_add_number(rows, part->part->granule_count);
    rows_add_number(rows, table_part_live_rows(part));
    rows_add_number(rows, part->part->bytes);
    rows_add_number(rows, part->part->bytes);
    rows_add_time(rows, part->created_ns);
    rows_add_text(rows, id);
    rows_add_text(rows, object->database);
    rows_add_text(rows, object->name);
    rows_add_text(rows, object->table->engine);
    rows_add_text(rows, part->part->disk ? part->part->disk : "default");
    rows_add_number(rows, part->part->bytes);
}

static void fill_parts(const SystemScan *scan) {
    VEC_EACH (object, &scan->catalog->objects) {
        if (!(*object)->table) continue;
        VEC_EACH (part, &snapshot_data(scan->exec->snapshot, *object)->parts)
            if (!table_part_is_fresh(part)) add_part(scan, *object, part);
    }
}

const SystemTable system_parts = {
    "parts",
    "partition String, name String, active UInt8, marks UInt64, rows UInt64, bytes_on_disk UInt64, "
    "data_compressed_bytes UInt64, modification_time DateTime, partition_id String, database String, table String, "
    "engine String, disk_name String, bytes UInt64",
    fill_parts};
