#include "engine/statements/definition.h"

#include "engine/segments/segments.h"
#include "engine/sql/format.h"
#include "engine/views/staging.h"

#include <glib.h>

enum { COLUMNS_MAX = 4096 };

/* ---- Names ---- */

const char *call_dictionary_name(const AstExpr *expr) {
    if (expr->kind != AST_CALL || !expr->args.count) return NULL;
    if (!g_str_has_prefix(expr->name, "dictGet") && !ast_is_call(expr, "dictHas")) return NULL;
    const AstExpr *first = expr->args.items[0];
    return ast_is_string(first) ? first->literal.text.data : first->kind == AST_IDENTIFIER ? first->name : NULL;
}

AstExpr *call_set_name(const AstExpr *expr) {
    bool is_in = (ast_is_call(expr, "in") || ast_is_call(expr, "notIn")) && expr->args.count == 2;
    return is_in && expr->args.items[1]->kind == AST_IDENTIFIER ? expr->args.items[1] : NULL;
}

static void qualify_table(void *planning, AstTableName *table) {
    if (table->name) table->database = database_of(planning, table);
}

static bool qualify_dictionary(void *context, AstExpr *expr) {
    const Planning *planning = context;
    const char *name = call_dictionary_name(expr);
    if (!name || strchr(name, '.')) return true;
    AstExpr *full =
        ast_string(planning->arena, str_from(arena_printf(planning->arena, "%s.%s", planning->database, name)));
    full->position = expr->args.items[0]->position;
    expr->args.items[0] = full;
    return true;
}

/* The name after IN may also be a column's, so it is qualified only if there is such a table. */
static bool qualify_set(void *context, AstExpr *expr) {
    const Planning *planning = context;
    AstExpr *set = call_set_name(expr);
    if (!set || set->parts.count > 1 || !catalog_object(planning->catalog, planning->database, set->name)) return true;
    ARENA_PUSH(planning->arena, &set->parts, set->name);
    set->parts.items[0] = planning->database;
    set->name = arena_printf(planning->arena, "%s.%s", planning->database, set->name);
    return true;
}

static void qualify_segments(const Planning *planning, AstCreate *create) {
    VEC_EACH (argument, &create->engine->args) {
        AstTableName table = segments_argument(*argument);
        if (!table.name || table.database) continue;
        AstExpr *name = *argument;
        ARENA_PUSH(planning->arena, &name->parts, table.name);
        name->parts.items[0] = planning->database;
        name->name = arena_printf(planning->arena, "%s.%s", planning->database, table.name);
    }
}

void definition_qualify(const Planning *planning, AstCreate *create) {
    if (create->kind == AST_OBJECT_DATABASE || create->kind == AST_OBJECT_FUNCTION) return;
    AstVisitor visitor = {.expr = qualify_dictionary, .table = qualify_table, .context = (void *)planning};
    qualify_table(visitor.context, &create->name);
    qualify_table(visitor.context, &create->to);
    qualify_table(visitor.context, &create->as_table);
    ast_visit_create(create, &visitor);
    if (is_segments_definition(create)) qualify_segments(planning, create);
    /* An object looks up what is left in its own database. */
    if (planning->catalog && strcmp(create->name.database, planning->database) != 0)
        ast_visit_create(create, &(AstVisitor){.expr = qualify_set, .context = visitor.context});
}

/* ---- Columns ---- */

size_t column_index(const AstColumns *columns, const char *name) {
    for (size_t i = 0; i < columns->count; i++)
        if (!strcmp(columns->items[i].name, name)) return i;
    return NOT_FOUND;
}

AstColumns columns_of_schema(Arena *arena, const Schema *schema) {
    AstColumns columns = {0};
    VEC_EACH (field, schema) ARENA_PUSH(arena, &columns, (AstColumn){-1, field->name, field->type->name});
    return columns;
}

static bool read_type(const AstColumn *column, const char *text, const Type **out, Error *err) {
    if (type_parse(str_from(text), out, err)) return true;
    err->position = column->position;
    return WITH_CONTEXT(err, "column %s", excerpt(str_from(column->name)).text);
}

static bool flatten_nested(Arena *arena, const AstColumn *nested, AstColumns *flat, Error *err) {
    const Type *tuple;
    TRY(read_type(nested, arena_printf(arena, "Tuple%s", strchr(nested->type, '(')), &tuple, err));
    if (!tuple->field_names || nested->default_value)
        return FAIL_AT(err, nested->position, ERR_BAD_ARGUMENTS, "Nested takes named fields, and no default");
    for (size_t i = 0; i < tuple->child_count; i++) {
        AstColumn column = *nested;
        column.name = arena_printf(arena, "%s.%s", nested->name, tuple->field_names[i]);
        column.type = type_array(tuple->children[i])->name;
        ARENA_PUSH(arena, flat, column);
    }
    return true;
}

/* A default may read columns whose own types are still unknown, so go round until nothing is learnt. */
static bool infer_types(const Planning *planning, AstColumns *columns, Schema *typed, Error *err) {
    while (typed->count < columns->count) {
        size_t known = typed->count;
        VEC_EACH (column, columns) {
            AUTO(arena) Arena *scratch = arena_new();
            Planning attempt = {scratch, planning->catalog, planning->database, planning->settings};
            const Expr *value;
            if (column->type || !expr_bind(&attempt, column->default_value, typed, &value, err)) continue;
            column->type = value->type->name;
            ARENA_PUSH(planning->arena, typed, (Field){column->name, value->type});
        }
        if (typed->count == known) return false;
    }
    return true;
}

bool definition_complete_columns(const Planning *planning, AstColumns *columns, Error *err) {
    AstColumns flat = {0};
    VEC_EACH (column, columns) {
        if (column->type && g_str_has_prefix(column->type, "Nested("))
            TRY(flatten_nested(planning->arena, column, &flat, err));
        else
            ARENA_PUSH(planning->arena, &flat, *column);
    }
    if (flat.count > COLUMNS_MAX) return FAIL(err, ERR_BAD_ARGUMENTS, "a table has at most %d columns", COLUMNS_MAX);
    *columns = flat;
    Schema typed = {0};
    VEC_EACH (column, columns) {
        if (&columns->items[column_index(columns, column->name)] != column)
            return FAIL_AT(err, column->position, ERR_ILLEGAL_COLUMN, "there are two columns named %s",
                           excerpt(str_from(column->name)).text);
        if (!column->type) continue;
        const Type *type;
        TRY(read_type(column, column->type, &type, err));
        column->type = type->name;
        ARENA_PUSH(planning->arena, &typed, (Field){column->name, type});
    }
    return infer_types(planning, columns, &typed, err);
}

/* The columns of a continuous view or a Segments table are not declared: they follow from what it reads. */
static bool declares_table(const AstCreate *create) {
    if (create->refresh.kind == AST_REFRESH_CONTINUOUSLY || is_segments_definition(create)) return false;
    return create->kind == AST_OBJECT_TABLE || (create->kind == AST_OBJECT_MATERIALIZED_VIEW && !create->to.name);
}

bool definition_infers_columns(const AstCreate *create) {
    VEC_EACH (column, &create->columns)
        if (!column->type) return true;
    return create->kind == AST_OBJECT_VIEW ? create->columns.count : declares_table(create) && !create->columns.count;
}

static bool columns_of_query(const Planning *planning, const AstCreate *create, AstColumns *out, Error *err) {
    bool is_fed = create->kind == AST_OBJECT_MATERIALIZED_VIEW && create->refresh.kind == AST_REFRESH_NONE;
    const Query *query;
    TRY((is_fed ? query_plan_fed : query_plan)(planning, create->query, &query, err));
    *out = columns_of_schema(planning->arena, query_schema(query));
    return true;
}

/* A plain view's columns are always those of its query, so a list can only repeat them. */
static bool check_view_columns(const Planning *planning, const AstCreate *create, Error *err) {
    AstColumns actual;
    TRY(columns_of_query(planning, create, &actual, err));
    bool same = actual.count == create->columns.count;
    for (size_t i = 0; same && i < actual.count; i++) {
        const AstColumn *a = &actual.items[i], *b = &create->columns.items[i];
        same = !strcmp(a->name, b->name) && !strcmp(a->type, b->type) && !b->default_value;
    }
    if (same) return true;
    error_set(err, ERR_NOT_IMPLEMENTED, "a view with other columns than those of its SELECT is not supported");
    return WITH_HINT(err, "leave the list out, and name and cast the columns in the SELECT");
}

static bool copy_from_table(const Planning *planning, AstCreate *create, Error *err) {
    const Relation *relation;
    const AstTableName *name = &create->as_table;
    TRY(catalog_find_relation(planning->catalog, name->database, name->name, &relation, err) ||
        WITH_POSITION(err, name->position));
    const Object *object = find_object(planning, AST_OBJECT_TABLE, name);
    if (object && is_segments_definition(object->create)) {
        VEC_EACH (column, &relation->columns)
            if (!column->hidden)
                ARENA_PUSH(planning->arena, &create->columns, (AstColumn){-1, column->name, column->type->name});
        return true;
    }
    if (!object || object->create->kind != AST_OBJECT_TABLE) {
        Arena *arena = planning->arena;
        create->columns =
            (object ? definition_shown(arena, object) : definition_of_system_table(arena, relation))->columns;
        return true;
    }
    const AstCreate *model = definition_copy(planning->arena, object);
    create->columns = model->columns;
    if (!create->engine) {
        create->engine = model->engine;
        if (!create->settings.count)
            VEC_EACH (setting, &model->settings)
                if (!names_a_secret(str_from(setting->name))) ARENA_PUSH(planning->arena, &create->settings, *setting);
    }
    if (!g_str_has_suffix(create->engine->name, "MergeTree")) return true;
    create->indexes = model->indexes;
    if (!create->primary_key && !create->order_by) create->primary_key = model->primary_key;
    if (!create->order_by) create->order_by = model->order_by;
    if (!create->partition_by) create->partition_by = model->partition_by;
    if (!create->sample_by) create->sample_by = model->sample_by;
    if (!create->ttl.count) create->ttl = model->ttl;
    return true;
}

static bool complete_table(const Planning *planning, AstCreate *create, Error *err) {
    if (create->as_table.name) TRY(copy_from_table(planning, create, err));
    if (!create->columns.count && create->query) TRY(columns_of_query(planning, create, &create->columns, err));
    if (!create->order_by) create->order_by = create->primary_key;
    if (!create->engine) create->engine = ast_call(planning->arena, "MergeTree", NULL, 0);
    if (!create->order_by && ast_is_call(create->engine, "MergeTree"))
        create->order_by = ast_call(planning->arena, "tuple", NULL, 0);
    return true;
}

/* ---- Other kinds ---- */

static bool check_function_name(const char *name, Error *err) {
    const FunctionDef *built_in;
    if (!function_find(name, &built_in, err) && !aggregate_exists(name)) return true;
    return FAIL(err, ERR_FUNCTION_ALREADY_EXISTS, "%s is a built-in function", excerpt(str_from(name)).text);
}

static bool complete_database(AstCreate *create, Error *err) {
    const AstExpr *engine = TAKE(create->engine);
    if (!engine || ast_is_call(engine, "Atomic") || ast_is_call(engine, "Ordinary")) return true;
    error_set(err, ERR_NOT_IMPLEMENTED, "the database engine %s is not supported",
              excerpt(str_from(engine->name)).text);
    return WITH_HINT(err, "leave ENGINE out");
}

bool definition_check_secrets(const AstSettings *settings, Error *err) {
    VEC_EACH (setting, settings) {
        if (!names_a_secret(str_from(setting->name)) || !str_equal(setting->value.text, STR("[HIDDEN]"))) continue;
        error_set(err, ERR_BAD_ARGUMENTS, "%s is " HIDDEN_SECRET ", which only stands for a secret", setting->name);
        error_set_position(err, setting->position);
        return WITH_HINT(err, "give the real one, or move it to a [kafka] section of the configuration");
    }
    return true;
}

bool definition_complete(const Planning *planning, AstCreate *create, Error *err) {
    if (create->populate && create->refresh.kind != AST_REFRESH_NONE)
        return FAIL(err, ERR_SYNTAX_ERROR, "a view with REFRESH fills itself, and takes no POPULATE");
    TRY(definition_check_secrets(&create->settings, err));
    if (create->kind == AST_OBJECT_FUNCTION) TRY(check_function_name(create->name.name, err));
    if (create->kind == AST_OBJECT_DATABASE) TRY(complete_database(create, err));
    if (is_segments_definition(create) && (create->query || create->as_table.name))
        return FAIL(err, ERR_BAD_ARGUMENTS, "a Segments table takes its rows from its arguments, and has no AS");
    if (declares_table(create)) TRY(complete_table(planning, create, err));
    TRY(definition_complete_columns(planning, &create->columns, err));
    if (create->kind == AST_OBJECT_VIEW && create->columns.count) TRY(check_view_columns(planning, create, err));
    if (create->kind == AST_OBJECT_VIEW || create->to.name) create->columns = (AstColumns){0};
    if (create->kind == AST_OBJECT_TABLE) create->query = NULL;
    create->as_table = (AstTableName){0};
    create->or_replace = create->if_not_exists = create->populate = false;
    create->empty &= create->refresh.kind != AST_REFRESH_NONE;
    return true;
}

/* ---- First rows ---- */

Filling definition_filling(const AstCreate *create) {
    return (Filling){create->kind == AST_OBJECT_TABLE && !create->empty ? create->query : NULL, create->populate};
}

bool definition_fill(const Planning *planning, Change *change, uint64_t id, Filling filling, Error *err) {
    Planning draft = planning_in(planning, change);
    const Object *object = catalog_by_id(draft.catalog, id);
    if (filling.populate) return change_populate(change, object, err);
    if (!filling.query) return true;

    const Query *query;
    TRY(query_plan(&draft, filling.query, &query, err));
    const Table *table = object->table;
    IndexList targets = {0};
    for (size_t i = 0; i < table->declared_count; i++)
        if (table->columns.items[i].default_kind <= AST_DEFAULT_VALUE) ARENA_PUSH(draft.arena, &targets, i);
    if (targets.count != query_schema(query)->count)
        return FAIL(err, ERR_NUMBER_OF_COLUMNS_DOESNT_MATCH, "the SELECT gives %zu columns, but the table takes %zu",
                    query_schema(query)->count, targets.count);
    AUTO(staging) Staging *staging = staging_new(change_exec(change), query_settings(query)->zone);
    return staging_add_query(staging, object, query, targets.items, NULL, err) && change_insert(change, staging, err);
}

/* ---- Stored definitions ---- */

static bool forget_expr_position(void *unused, AstExpr *expr) {
    expr->position = -1;
    return true;
}

static void forget_table_position(void *unused, AstTableName *table) { table->position = -1; }

AstCreate *definition_copy(Arena *arena, const Object *object) {
    AstCreate *create;
    Error err;
    ASSERT(parse_create(str_from(object->definition.text), arena, &create, &err));
    ast_visit_create(create, &(AstVisitor){.expr = forget_expr_position, .table = forget_table_position});
    VEC_EACH (column, &create->columns) column->position = -1;
    VEC_EACH (index, &create->indexes) index->position = -1;
    VEC_EACH (setting, &create->settings) setting->position = -1;
    create->name.position = create->to.position = -1;
    return create;
}

AstCreate *definition_shown(Arena *arena, const Object *object) {
    AstCreate *create = definition_copy(arena, object);
    if (create->kind == AST_OBJECT_DATABASE) create->engine = ast_call(arena, "Atomic", NULL, 0);
    if (object->table && table_is_durable(object->table) && !ast_find_setting(&create->settings, "index_granularity"))
        ARENA_PUSH(arena, &create->settings,
                   (AstSetting){"index_granularity", ast_unsigned(arena, object->table->granule_rows)->literal});
    Planning planning = object->planning;
    planning.arena = arena;
    Error err;
    /* A view whose tables are gone is shown without columns. */
    if (!create->columns.count && create->query && !object->definition.detached)
        (void)!columns_of_query(&planning, create, &create->columns, &err);
    return create;
}

AstCreate *definition_of_system_table(Arena *arena, const Relation *relation) {
    AstCreate *create = ARENA_NEW(arena, AstCreate);
    create->name = (AstTableName){relation->database, relation->name, -1};
    create->engine = ast_call(arena, "System", NULL, 0);
    VEC_EACH (column, &relation->columns)
        ARENA_PUSH(arena, &create->columns, (AstColumn){-1, column->name, column->type->name});
    return create;
}

bool definition_check_editable(const Object *object, Error *err) {
    const char *noun = kind_noun(object->create->kind);
    Excerpt name = excerpt(str_from(object->name));
    if (object->definition.id < FIRST_USER_ID)
        return FAIL(err, ERR_QUERY_NOT_ALLOWED, "the %s %s is built in", noun, name.text);
    if (!object->definition.file) return true;
    error_set(err, ERR_QUERY_NOT_ALLOWED, "the %s %s is defined by %s", noun, name.text, object->definition.file);
    return WITH_HINT(err, "change that file, and reload or restart");
}
