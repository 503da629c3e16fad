/* Objects as the planner sees them. */
#include "engine/catalog/build.h"
#include "engine/catalog/snapshot.h"
#include "engine/segments/segments.h"
#include "engine/tables/dictionary.h"
#include "engine/tables/kafka_table.h"
#include "engine/tables/table_scan.h"

static const Object *relation_object(const Relation *relation) {
    return (const Object *)((const char *)relation - offsetof(Object, relation));
}

static bool scan_table(const Relation *relation, const ScanRequest *request, const Exec *exec, Scan **out, Error *err) {
    const Object *object = relation_object(relation);
    if (object->source) {
        error_set(err, ERR_QUERY_NOT_ALLOWED, "the Kafka table %s can only be read by materialized views",
                  excerpt(str_from(object->name)).text);
        return WITH_HINT(err, "CREATE MATERIALIZED VIEW ... TO a table, and query that table");
    }
    const TableData *data = snapshot_data(exec->snapshot, object);
    if (!data)
        return FAIL(err, ERR_UNKNOWN_TABLE, "the table %s has been dropped", excerpt(str_from(object->name)).text);
    if (object->table->kind == TABLE_SEGMENTS) return segments_scan(object, request, exec, out, err);
    return table_scan(object->table, data, request, exec, out, err);
}

static uint64_t count_rows(const Relation *relation, const Exec *exec) {
    const TableData *data = snapshot_data(exec->snapshot, relation_object(relation));
    return data ? table_data_size(data).rows : 0;
}

static uint64_t table_edition(const Relation *relation, const Exec *exec) {
    const TableData *data = snapshot_data(exec->snapshot, relation_object(relation));
    return data ? data->edition : 0;
}

static bool scan_dictionary(const Relation *relation, const ScanRequest *request, const Exec *exec, Scan **out,
                            Error *err) {
    AUTO(dictionary_contents) DictionaryContents *contents = NULL;
    TRY(dictionary_contents(relation_object(relation)->dictionary, exec, &contents, err));
    AUTO(batch) Batch *rows = batch_slice(contents->rows, 0, contents->rows->rows - 1);
    *out = scan_of_batches(&rows, rows->rows > 0, request, exec);
    return true;
}

static void add_table_columns(Object *object) {
    Arena *arena = object->planning.arena;
    const Table *table = object->table;
    for (size_t i = 0; i < table->declared_count; i++) {
        const TableColumn *column = &table->columns.items[i];
        bool is_alias = column->default_kind == AST_DEFAULT_ALIAS;
        const AstExpr *alias = is_alias ? object->create->columns.items[i].default_value : NULL;
        bool hidden = is_alias || column->default_kind == AST_DEFAULT_MATERIALIZED;
        ARENA_PUSH(arena, &object->relation.columns, (RelationColumn){column->name, column->type, hidden, alias});
    }
    for (size_t i = 0; object->source && i < source_visible_virtuals(object->source); i++) {
        Field field = object->source->virtuals[i];
        if (schema_find(&table->declared, field.name) != NOT_FOUND)
            field.name = arena_printf(arena, "virtual %s", field.name);
        ARENA_PUSH(arena, &object->relation.columns, (RelationColumn){field.name, field.type, .hidden = true});
    }
}

void object_make_relation(Object *object) {
    Relation *relation = &object->relation;
    *relation = (Relation){object->database, object->name};
    if (object->table) {
        add_table_columns(object);
        relation->sample_key = object->create->sample_by;
        relation->scan = scan_table;
        relation->estimate_rows = count_rows;
        relation->edition = table_edition;
    } else if (object->dictionary) {
        VEC_EACH (field, &object->dictionary->columns)
            ARENA_PUSH(object->planning.arena, &relation->columns, (RelationColumn){field->name, field->type});
        relation->scan = scan_dictionary;
    } else {
        relation->view = object->create->query;
    }
}
