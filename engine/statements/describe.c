/* Statements that say what something is: EXPLAIN, DESCRIBE, SHOW CREATE and EXISTS. */
#include "engine/sql/format.h"
#include "engine/statements/definition.h"
#include "engine/statements/rows.h"

static bool send_lines(Run *run, Str text, Error *err) {
    Schema schema = schema_from_text(run->arena, "explain String");
    AUTO(rows) Rows rows = rows_new(&schema);
    while (text.size) {
        const char *line_end = memchr(text.data, '\n', text.size);
        size_t size = line_end ? (size_t)(line_end - text.data) : text.size;
        rows_add_bytes(&rows, str_slice(text, 0, size));
        text = str_slice(text, MIN(size + 1, text.size), text.size);
    }
    return send_rows(run, &schema, rows.batch, err);
}

bool run_explain(Run *run, Error *err) {
    const AstStatement *statement = run->statement;
    bool indexes = false;
    VEC_EACH (option, &statement->explain_options) {
        if (strcmp(option->name, "indexes") != 0 || option->value.kind > LITERAL_UNSIGNED)
            return FAIL_AT(err, option->position, ERR_UNKNOWN_SETTING, "the only option of EXPLAIN is indexes = 1");
        indexes = option->value.unsigned_value;
    }
    const Query *query;
    TRY(query_plan(&run->planning, statement->query, &query, err));
    AUTO(buffer) Buffer text = {0};
    if (statement->explain_syntax)
        format_query(&text, statement->query, FORMAT_MULTILINE);
    else
        TRY(query_explain(query, &run->exec, indexes, &text, err));
    return send_lines(run, buffer_str(&text), err);
}

static bool find_columns(Run *run, AstColumns *out, Error *err) {
    const Planning *planning = &run->planning;
    if (run->statement->query) {
        const Query *query;
        TRY(query_plan(planning, run->statement->query, &query, err));
        *out = columns_of_schema(run->arena, query_schema(query));
        return true;
    }
    const AstTableName *name = &run->statement->table;
    const Relation *relation;
    TRY(catalog_find_relation(planning->catalog, database_of(planning, name), name->name, &relation, err) ||
        WITH_POSITION(err, name->position));
    const Object *object = find_object(planning, AST_OBJECT_TABLE, name);
    *out = (object ? definition_shown(run->arena, object) : definition_of_system_table(run->arena, relation))->columns;
    return true;
}

bool run_describe(Run *run, Error *err) {
    AstColumns columns;
    TRY(find_columns(run, &columns, err));
    Schema schema =
        schema_from_text(run->arena, "name String, type String, default_type String, default_expression "
                                     "String, comment String, codec_expression String, ttl_expression String");
    AUTO(rows) Rows rows = rows_new(&schema);
    VEC_EACH (column, &columns) {
        AUTO(buffer) Buffer codecs = {0};
        format_codecs(&codecs, &column->codecs);
        rows_add_text(&rows, column->name);
        const Type *type;
        TRY(type_parse(str_from(column->type), &type, err));
        rows_add_text(&rows, type->child_count ? type_name_on_lines(run->arena, type) : column->type);
        rows_add_text(&rows, ast_default_keyword(column->default_kind));
        rows_add_text(&rows, column->default_value ? ast_expr_text(run->arena, column->default_value) : NULL);
        rows_add_text(&rows, column->comment);
        rows_add_bytes(&rows, buffer_str(&codecs));
        rows_add_text(&rows, NULL);
    }
    return send_rows(run, &schema, rows.batch, err);
}

static const Relation *find_system_relation(const Planning *planning, const AstTableName *name) {
    const Relation *relation = NULL;
    for (size_t i = 0; !strcmp(database_of(planning, name), "system") && (relation = system_relation_at(i)); i++)
        if (!strcmp(relation->name, name->name)) break;
    return relation;
}

static bool find_shown(Run *run, AstCreate **out, Error *err) {
    const Planning *planning = &run->planning;
    const AstTableName *name = &run->statement->table;
    AstObjectKind kind = run->statement->object;
    const Relation *built_in = kind == AST_OBJECT_TABLE ? find_system_relation(planning, name) : NULL;
    if (built_in) {
        *out = definition_of_system_table(run->arena, built_in);
        return true;
    }
    const Object *object = find_object(planning, kind, name);
    if (!object && kind == AST_OBJECT_FUNCTION)
        return FAIL(err, ERR_UNKNOWN_FUNCTION, "CREATE FUNCTION has made none named %s",
                    excerpt(str_from(name->name)).text);
    if (!object && kind == AST_OBJECT_DATABASE) TRY(require_database(planning->catalog, name->name, &object, err));
    if (!object) TRY(require_object(planning, name, &object, err));
    *out = definition_shown(run->arena, object);
    return true;
}

bool run_show_create(Run *run, Error *err) {
    AstCreate *create;
    TRY(find_shown(run, &create, err));
    AUTO(buffer) Buffer text = {0};
    format_create(&text, create, FORMAT_MULTILINE | FORMAT_HIDE_SECRETS);
    Schema schema = schema_from_text(run->arena, "statement String");
    AUTO(rows) Rows rows = rows_new(&schema);
    rows_add_bytes(&rows, buffer_str(&text));
    return send_rows(run, &schema, rows.batch, err);
}

bool run_exists(Run *run, Error *err) {
    AstObjectKind kind = run->statement->object;
    const Object *object = find_object(&run->planning, kind, &run->statement->table);
    bool exists = object && !object->definition.detached &&
                  (kind == AST_OBJECT_TABLE || kind == object->create->kind ||
                   (kind == AST_OBJECT_VIEW && object->create->query));
    if (kind == AST_OBJECT_TABLE && find_system_relation(&run->planning, &run->statement->table)) exists = true;
    Schema schema = schema_from_text(run->arena, "result UInt8");
    AUTO(rows) Rows rows = rows_new(&schema);
    rows_add_number(&rows, exists);
    return send_rows(run, &schema, rows.batch, err);
}
