/* ALTER. A command either changes rows, or edits a copy of the definition, which the catalog then checks as a whole. */
#include "engine/statements/definition.h"

typedef struct Altering {
    Planning planning;
    Change *change;
    const Object *object;
    AstCreate *create; /* The copy. */
    const AstAlter *command;
} Altering;

#define REMOVE_AT(vec, index) \
    memmove(&(vec)->items[index], &(vec)->items[(index) + 1], (--(vec)->count - (index)) * sizeof *(vec)->items)

/* ---- Columns ---- */

static bool fail_no_column(const Altering *a, const char *name, ErrorCode code, Error *err) {
    Suggestion suggestion = {.wanted = name};
    VEC_EACH (column, &a->create->columns) suggestion_offer(&suggestion, column->name);
    error_set(err, code, "%s has no column named %s", excerpt(str_from(a->object->name)).text,
              excerpt(str_from(name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

static bool skip_missing_column(const Altering *a, const char *name, Error *err) {
    return a->command->if_exists || fail_no_column(a, name, ERR_NOT_FOUND_COLUMN_IN_BLOCK, err);
}

static bool fail_column_exists(const char *name, Error *err) {
    return FAIL(err, ERR_DUPLICATE_COLUMN, "there is already a column named %s", excerpt(str_from(name)).text);
}

/* Whether it is that column, or a field of the Nested with that name. */
static bool column_is_within(const AstColumn *column, const char *name) {
    size_t size = strlen(name);
    return !strncmp(column->name, name, size) && (!column->name[size] || column->name[size] == '.');
}

/* Puts the column where FIRST or AFTER says, or else at `place`. */
static bool insert_column(Altering *a, AstColumn column, size_t place, Error *err) {
    AstColumns *columns = &a->create->columns;
    const char *after = a->command->after;
    if (a->command->first) place = 0;
    if (after) {
        place = columns->count;
        while (place && !column_is_within(&columns->items[place - 1], after)) place--;
        if (!place) return fail_no_column(a, after, ERR_NO_SUCH_COLUMN_IN_TABLE, err);
    }
    ARENA_PUSH(a->planning.arena, columns, column);
    memmove(&columns->items[place + 1], &columns->items[place], (columns->count - 1 - place) * sizeof column);
    columns->items[place] = column;
    return true;
}

static bool add_column(Altering *a, Error *err) {
    const AstColumn *column = &a->command->column;
    if (column_index(&a->create->columns, column->name) != NOT_FOUND)
        return a->command->if_exists || fail_column_exists(column->name, err);
    return insert_column(a, *column, a->create->columns.count, err);
}

static bool drop_column(Altering *a, Error *err) {
    AstColumns *columns = &a->create->columns;
    const char *name = a->command->name;
    size_t count = columns->count, exact = column_index(columns, name);
    for (size_t i = count; i--;) {
        if (exact == NOT_FOUND ? !column_is_within(&columns->items[i], name) : i != exact) continue;
        change_rename_column(a->change, a->object->definition.id, columns->items[i].name, NULL);
        REMOVE_AT(columns, i);
    }
    if (!columns->count) return FAIL(err, ERR_BAD_ARGUMENTS, "a table cannot lose its last column");
    return columns->count < count || skip_missing_column(a, name, err);
}

/* Puts expressions in the place of columns, all at once. */
typedef struct Substitution {
    Arena *arena;
    const Schema *columns;
    AstExpr **values; /* For each column; NULL leaves it. */
    bool happened;
} Substitution;

static Substitution substitution_new(const Altering *a) {
    const Schema *columns = &a->object->table->declared;
    return (Substitution){a->planning.arena, columns, ARENA_ARRAY(a->planning.arena, AstExpr *, columns->count)};
}

static bool substitute(void *context, AstExpr *expr) {
    Substitution *outer = context;
    if (expr->kind == AST_LAMBDA) {
        Substitution inner = *outer;
        inner.values = arena_copy(outer->arena, outer->values, outer->columns->count * sizeof *outer->values);
        VEC_EACH (parameter, &expr->parts) {
            size_t hidden = schema_find(outer->columns, *parameter);
            if (hidden != NOT_FOUND) inner.values[hidden] = NULL;
        }
        ast_visit_expr(expr->body, &(AstVisitor){.expr = substitute, .context = &inner});
        outer->happened = inner.happened;
        return false;
    }
    size_t column = expr->kind == AST_IDENTIFIER ? schema_find(outer->columns, expr->name) : NOT_FOUND;
    if (column == NOT_FOUND || !outer->values[column]) return !expr->query;
    const char *alias = expr->alias;
    *expr = *outer->values[column];
    expr->alias = alias;
    outer->happened = true;
    return false;
}

static bool rename_column(Altering *a, Error *err) {
    const char *from = a->command->name, *to = a->command->new_name;
    AstCreate *create = a->create;
    size_t index = column_index(&create->columns, from);
    if (index == NOT_FOUND) return skip_missing_column(a, from, err);
    if (column_index(&create->columns, to) != NOT_FOUND) return fail_column_exists(to, err);
    create->columns.items[index].name = to;
    change_rename_column(a->change, a->object->definition.id, from, to);

    Substitution renaming = substitution_new(a);
    renaming.values[index] = ast_identifier(a->planning.arena, to);
    AstVisitor visitor = {.expr = substitute, .context = &renaming};
    AstCreate keys = {.engine = create->engine, .partition_by = create->partition_by, .order_by = create->order_by};
    ast_visit_create(&keys, &visitor);
    if (renaming.happened)
        return FAIL(err, ERR_ALTER_OF_COLUMN_IS_FORBIDDEN, "%s is part of a key, so it cannot be renamed",
                    excerpt(str_from(from)).text);
    AstCreate others = {.columns = create->columns, .indexes = create->indexes, .ttl = create->ttl};
    ast_visit_create(&others, &visitor);
    return true;
}

static bool modify_column(Altering *a, Error *err) {
    const AstColumn *change = &a->command->column;
    AstColumnProperty removes = a->command->removes;
    size_t index = column_index(&a->create->columns, change->name);
    if (index == NOT_FOUND) return skip_missing_column(a, change->name, err);
    AstColumn column = a->create->columns.items[index];
    column.position = change->position;
    if (change->type) column.type = change->type;
    if (change->default_value || removes == AST_PROPERTY_DEFAULT) {
        column.default_kind = change->default_kind;
        column.default_value = change->default_value;
    }
    if (change->codecs.count || removes == AST_PROPERTY_CODEC) column.codecs = change->codecs;
    if (change->comment || removes == AST_PROPERTY_COMMENT) column.comment = change->comment;
    REMOVE_AT(&a->create->columns, index);
    return insert_column(a, column, index, err);
}

/* ---- Indexes, TTL, settings and views ---- */

static size_t find_index(const AstCreate *create, const char *name) {
    for (size_t i = 0; i < create->indexes.count; i++)
        if (!strcmp(create->indexes.items[i].name, name)) return i;
    return NOT_FOUND;
}

static bool skip_missing_index(const Altering *a, Error *err) {
    return a->command->if_exists ||
           FAIL(err, ERR_BAD_ARGUMENTS, "there is no index named %s", excerpt(str_from(a->command->name)).text);
}

static bool add_index(Altering *a, Error *err) {
    const AstIndex *index = &a->command->index;
    if (find_index(a->create, index->name) != NOT_FOUND)
        return a->command->if_exists ||
               FAIL(err, ERR_ILLEGAL_COLUMN, "there is already an index named %s", excerpt(str_from(index->name)).text);
    ARENA_PUSH(a->planning.arena, &a->create->indexes, *index);
    return true;
}

static bool drop_index(Altering *a, Error *err) {
    size_t index = find_index(a->create, a->command->name);
    if (index == NOT_FOUND) return skip_missing_index(a, err);
    REMOVE_AT(&a->create->indexes, index);
    return true;
}

static bool modify_ttl(Altering *a, Error *err) {
    a->create->ttl = a->command->ttl;
    return true;
}

static void remove_setting(AstSettings *settings, const char *name) {
    for (size_t i = settings->count; i--;)
        if (!strcmp(settings->items[i].name, name)) REMOVE_AT(settings, i);
}

static bool modify_settings(Altering *a, Error *err) {
    TRY(definition_check_secrets(&a->command->settings, err));
    if (a->command->name) remove_setting(&a->create->settings, a->command->name);
    VEC_EACH (setting, &a->command->settings) {
        remove_setting(&a->create->settings, setting->name);
        ARENA_PUSH(a->planning.arena, &a->create->settings, *setting);
    }
    return true;
}

static bool modify_comment(Altering *a, Error *err) {
    a->create->comment = *a->command->comment ? a->command->comment : NULL;
    return true;
}

static bool modify_query(Altering *a, Error *err) {
    if (a->create->kind != AST_OBJECT_MATERIALIZED_VIEW) {
        error_set(err, ERR_NOT_IMPLEMENTED, "MODIFY QUERY is for materialized views");
        return WITH_HINT(err, "change a plain view with CREATE OR REPLACE VIEW");
    }
    a->create->query = a->command->query;
    return true;
}

static bool modify_refresh(Altering *a, Error *err) {
    const AstRefresh *old = &a->create->refresh, *wanted = &a->command->refresh;
    if (old->kind == AST_REFRESH_NONE || old->append != wanted->append ||
        (old->kind == AST_REFRESH_CONTINUOUSLY) != (wanted->kind == AST_REFRESH_CONTINUOUSLY))
        return FAIL(err, ERR_NOT_IMPLEMENTED,
                    "MODIFY REFRESH changes only the schedule of a view that has one, and must repeat its APPEND");
    a->create->refresh = *wanted;
    return true;
}

/* ---- Rows ---- */

static bool apply_ttl(Altering *a, Error *err) { return change_apply_ttl(a->change, a->object, err); }

static bool materialize_index(Altering *a, Error *err) {
    if (find_index(a->create, a->command->name) == NOT_FOUND) return skip_missing_index(a, err);
    return change_optimize(a->change, a->object, err);
}

static bool drop_partition(Altering *a, Error *err) {
    const Table *table = a->object->table;
    const char *id = a->command->partition_id;
    const AstExpr *value = id ? ast_string(a->planning.arena, str_from(id)) : a->command->partition;
    if (!value) return change_delete(a->change, a->object, NULL, err);
    if (table->partition == NOT_FOUND) {
        if (id ? strcmp(id, "all") != 0 : !ast_is_call(value, "tuple") || value->args.count)
            return FAIL(err, ERR_INVALID_PARTITION_VALUE,
                        "the table has no PARTITION BY: its one partition is tuple()");
        return change_delete(a->change, a->object, NULL, err);
    }
    const Type *key = table->columns.items[table->partition].type;
    if (id && !type_is_integer(key) && !type_is_date(key)) {
        error_set(err, ERR_NOT_IMPLEMENTED, "PARTITION ID is not supported for a key of type %s", key->name);
        return WITH_HINT(err, "give the partition's value, as system.parts shows it");
    }
    if (key->kind != TYPE_TUPLE && ast_is_call(value, "tuple") && value->args.count == 1) value = value->args.items[0];
    AUTO(column) Column *partition = NULL;
    TRY(evaluate_constant(&a->planning, change_exec(a->change), value, &partition, err));
    return change_drop_partition(a->change, a->object, partition, err);
}

static bool bind_over_rows(const Altering *a, const AstExpr *ast, const Expr **out, Error *err) {
    const Object *object = a->object;
    return expr_bind_in_table(&a->planning, ast, object->database, object->name, &object->table->declared, out, err);
}

static bool bind_condition(const Altering *a, const Expr **out, Error *err) {
    TRY(bind_over_rows(a, a->command->where, out, err));
    const Type *type = (*out)->type;
    return type_is_integer(type) || type_is_float(type) || type->kind == TYPE_NOTHING ||
           FAIL_AT(err, a->command->where->position, ERR_ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER,
                   "a condition must be a number, not %s", type->name);
}

static bool delete_rows(Altering *a, Error *err) {
    const Expr *where;
    return bind_condition(a, &where, err) && change_delete(a->change, a->object, where, err);
}

static AstExpr *cast_to_column(const Altering *a, AstExpr *value, size_t column) {
    const char *type = a->object->table->declared.items[column].type->name;
    return AST_CALL_OF(a->planning.arena, "CAST", value, ast_string(a->planning.arena, str_from(type)));
}

/* A computed column that reads an updated one gets a new value too, in terms of the old row. */
static void update_computed_columns(const Altering *a, Substitution *update) {
    VEC_EACH (column, &a->object->table->default_order) {
        if (*column >= a->create->columns.count) continue;
        const AstColumn *computed = &a->create->columns.items[*column];
        if (computed->default_kind <= AST_DEFAULT_VALUE) continue;
        update->happened = false;
        ast_visit_expr(computed->default_value, &(AstVisitor){.expr = substitute, .context = update});
        if (update->happened) update->values[*column] = cast_to_column(a, computed->default_value, *column);
    }
}

static bool update_rows(Altering *a, Error *err) {
    const Table *table = a->object->table;
    Substitution update = substitution_new(a);
    VEC_EACH (assignment, &a->command->assignments) {
        size_t column = schema_find(&table->declared, assignment->column);
        if (column == NOT_FOUND) return fail_no_column(a, assignment->column, ERR_NO_SUCH_COLUMN_IN_TABLE, err);
        if (update.values[column] || table->columns.items[column].default_kind > AST_DEFAULT_VALUE)
            return FAIL_AT(err, assignment->position, ERR_CANNOT_UPDATE_COLUMN, "%s is %s",
                           excerpt(str_from(assignment->column)).text,
                           update.values[column] ? "set twice" : "computed");
        update.values[column] = cast_to_column(a, assignment->value, column);
    }
    update_computed_columns(a, &update);

    const Expr **values = ARENA_ARRAY(a->planning.arena, const Expr *, table->declared_count), *where;
    for (size_t i = 0; i < table->declared_count; i++) {
        if (!update.values[i] || table->columns.items[i].default_kind == AST_DEFAULT_ALIAS) continue;
        const Expr *value;
        TRY(bind_over_rows(a, update.values[i], &value, err));
        TRY(expr_cast_to_store(&a->planning, value, table->declared.items[i].type, &values[i], err));
    }
    return bind_condition(a, &where, err) && change_update(a->change, a->object, values, where, err);
}

/* ---- The statement ---- */

static const struct {
    bool (*edit)(Altering *a, Error *err); /* Each may be NULL. */
    bool (*change_rows)(Altering *a, Error *err);
    bool suits_views;
} commands[] = {
    [AST_ALTER_ADD_COLUMN] = {add_column},
    [AST_ALTER_DROP_COLUMN] = {drop_column},
    [AST_ALTER_RENAME_COLUMN] = {rename_column},
    [AST_ALTER_MODIFY_COLUMN] = {modify_column},
    [AST_ALTER_ADD_INDEX] = {add_index},
    [AST_ALTER_DROP_INDEX] = {drop_index},
    [AST_ALTER_MATERIALIZE_INDEX] = {NULL, materialize_index},
    [AST_ALTER_MODIFY_TTL] = {modify_ttl, apply_ttl},
    [AST_ALTER_MATERIALIZE_TTL] = {NULL, apply_ttl},
    [AST_ALTER_MODIFY_SETTING] = {modify_settings},
    [AST_ALTER_RESET_SETTING] = {modify_settings},
    [AST_ALTER_MODIFY_COMMENT] = {modify_comment, .suits_views = true},
    [AST_ALTER_MODIFY_QUERY] = {modify_query, .suits_views = true},
    [AST_ALTER_MODIFY_REFRESH] = {modify_refresh, .suits_views = true},
    [AST_ALTER_DROP_PARTITION] = {NULL, drop_partition},
    [AST_ALTER_UPDATE] = {NULL, update_rows},
    [AST_ALTER_DELETE] = {NULL, delete_rows},
};

static bool edit_definition(Altering *a, const AstTableName *name, Error *err) {
    TRY(require_object(&a->planning, name, &a->object, err));
    bool bounds_dead_letters = a->object->definition.id == DEAD_LETTERS_ID && a->command->kind == AST_ALTER_MODIFY_TTL;
    TRY(bounds_dead_letters || definition_check_editable(a->object, err));
    if (!a->object->table && !commands[a->command->kind].suits_views)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "%s is a %s with no table of its own to alter",
                    excerpt(str_from(name->name)).text, kind_noun(a->object->create->kind));
    a->create = definition_copy(a->planning.arena, a->object);
    TRY(commands[a->command->kind].edit(a, err));
    definition_qualify(&a->planning, a->create);
    TRY(definition_complete_columns(&a->planning, &a->create->columns, err));
    change_define(a->change, a->create, (DefineOptions){.id = a->object->definition.id});
    TRY(change_rebuild(a->change, NULL, err));
    a->planning = planning_in(&a->planning, a->change);
    return true;
}

static bool run_command(Altering *a, const AstTableName *name, Error *err) {
    if (commands[a->command->kind].edit) TRY(edit_definition(a, name, err));
    if (!commands[a->command->kind].change_rows) return true;
    TRY(require_storage(&a->planning, name, &a->object, err));
    a->create = definition_copy(a->planning.arena, a->object);
    return commands[a->command->kind].change_rows(a, err);
}

bool run_alter(Run *run, const Planning *planning, Change *change, Error *err) {
    VEC_EACH (command, &run->statement->alters) {
        Altering altering = {planning_in(planning, change), change, .command = command};
        TRY(run_command(&altering, &run->statement->table, err) || WITH_POSITION(err, command->position));
    }
    return true;
}
