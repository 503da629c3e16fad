/* A table's columns, their defaults, and its keys. */
#include "engine/sql/format.h"
#include "engine/tables/table_plan.h"

enum { TABLE_COLUMNS_MAX = 10000 };

bool *table_inputs_of(const Table *table, const Expr *expr) {
    bool *used = NEW_ZEROED_ARRAY(bool, table->columns.count);
    if (expr) expr_mark_inputs(expr, used);
    return used;
}

bool *table_key_inputs(const Table *table) {
    bool *used = table_inputs_of(table, NULL);
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.items[i];
        used[i] |= column->is_key;
        if (column->is_key && i >= table->declared_count) expr_mark_inputs(column->default_value, used);
    }
    return used;
}

static bool is_storable(const Type *type) {
    for (size_t i = 0; i < type->child_count; i++) TRY(is_storable(type->children[i]));
    return type->kind != TYPE_NOTHING && type->kind != TYPE_INTERVAL;
}

static bool declare_column(TablePlanner *planner, const AstColumn *ast, const StoredNames *stored_names, Error *err) {
    Table *table = planner->table;
    TableColumn column = {.name = ast->name, .default_kind = ast->default_kind, .stored_name = ast->name};
    Excerpt name = excerpt(str_from(ast->name));
    if (schema_find(&table->declared, ast->name) != NOT_FOUND)
        return FAIL(err, ERR_ILLEGAL_COLUMN, "column %s is declared twice", name.text);
    if (!ast->type) return FAIL(err, ERR_BAD_ARGUMENTS, "column %s needs a type", name.text);
    TRY(type_parse(str_from(ast->type), &column.type, err));
    if (!is_storable(column.type))
        return FAIL(err, ERR_DATA_TYPE_CANNOT_BE_USED_IN_TABLES, "column %s cannot have the type %s", name.text,
                    column.type->name);
    VEC_EACH (known, stored_names) {
        if (!strcmp(known->column, ast->name)) column.stored_name = known->stored;
    }
    if (ast->default_kind == AST_DEFAULT_ALIAS) column.stored_name = NULL;
    ARENA_PUSH(planner->planning->arena, &table->columns, column);
    ARENA_PUSH(planner->planning->arena, &table->declared, (Field){column.name, column.type});
    return true;
}

typedef enum Visit { UNVISITED, VISITING, VISITED } Visit;

static bool order_default(TablePlanner *planner, size_t column, Visit *visits, size_t depth, Error *err) {
    Table *table = planner->table;
    if (visits[column] == VISITED) return true;
    if (visits[column] == VISITING || depth > AST_DEPTH_MAX)
        return FAIL_AT(err, planner->create->columns.items[column].position, ERR_CYCLIC_ALIASES,
                       "the default of column %s depends on itself, or on a chain of over %d others",
                       excerpt(str_from(table->columns.items[column].name)).text, AST_DEPTH_MAX);
    visits[column] = VISITING;
    AUTO(memory) bool *inputs = table_inputs_of(table, table->columns.items[column].default_value);
    for (size_t i = 0; i < table->declared_count; i++)
        if (inputs[i]) TRY(order_default(planner, i, visits, depth + 1, err));
    visits[column] = VISITED;
    ARENA_PUSH(planner->planning->arena, &table->default_order, column);
    return true;
}

static bool plan_table_columns(TablePlanner *planner, const StoredNames *stored_names, Error *err) {
    Table *table = planner->table;
    const AstColumns *asts = &planner->create->columns;
    if (!asts->count || asts->count > TABLE_COLUMNS_MAX)
        return FAIL(err, ERR_INCORRECT_QUERY, "a table needs from 1 to %d columns", TABLE_COLUMNS_MAX);
    VEC_EACH (ast, asts) TRY(declare_column(planner, ast, stored_names, err) || WITH_POSITION(err, ast->position));
    table->declared_count = asts->count;
    for (size_t i = 0; i < asts->count; i++) {
        TableColumn *column = &table->columns.items[i];
        const Expr *value;
        if (!asts->items[i].default_value) continue;
        TRY(expr_bind(planner->planning, asts->items[i].default_value, &table->declared, &value, err));
        TRY(expr_cast_to_store(planner->planning, value, column->type, &column->default_value, err) ||
            WITH_POSITION(err, asts->items[i].position));
    }
    AUTO(memory) Visit *visits = NEW_ZEROED_ARRAY(Visit, asts->count);
    for (size_t i = 0; i < asts->count; i++) TRY(order_default(planner, i, visits, 0, err));
    return true;
}

bool bind_stored_expr(const TablePlanner *planner, const AstExpr *ast, const char *clause, const Expr **out,
                      Error *err) {
    const Table *table = planner->table;
    TRY(expr_bind(planner->planning, ast, &table->declared, out, err));
    if (!expr_is_deterministic(*out))
        return FAIL_AT(err, ast->position, ERR_BAD_ARGUMENTS, "%s must give the same value for a row every time",
                       clause);
    if (type_holds_states((*out)->type))
        return FAIL_AT(err, ast->position, ERR_DATA_TYPE_CANNOT_BE_USED_IN_KEY, "%s cannot be of type %s", clause,
                       (*out)->type->name);
    AUTO(memory) bool *inputs = table_inputs_of(table, *out);
    for (size_t i = 0; i < table->declared_count; i++) {
        if (!inputs[i] || table->columns.items[i].stored_name) continue;
        error_set(err, ERR_UNKNOWN_IDENTIFIER, "%s cannot use the ALIAS column %s", clause,
                  excerpt(str_from(table->columns.items[i].name)).text);
        error_set_position(err, ast->position);
        return WITH_HINT(err, "make it MATERIALIZED");
    }
    return true;
}

size_t add_computed_column(TablePlanner *planner, TableColumn column) {
    column.default_kind = AST_DEFAULT_MATERIALIZED;
    ARENA_PUSH(planner->planning->arena, &planner->table->columns, column);
    return planner->table->columns.count - 1;
}

static bool holds_nulls(const Type *type) {
    for (size_t i = 0; i < type->child_count; i++)
        if (holds_nulls(type->children[i])) return true;
    return type->nullable;
}

/* Gives the column that holds a key's value, adding it under `stored_name` if there is none. */
static bool plan_key(TablePlanner *planner, const AstExpr *ast, const char *clause, const char *stored_name,
                     size_t *out, Error *err) {
    const Expr *expr;
    TRY(bind_stored_expr(planner, ast, clause, &expr, err));
    if (holds_nulls(expr->type) && !planner->allows_nullable_key) {
        error_set(err, ERR_ILLEGAL_COLUMN, "%s is of the nullable type %s", clause, expr->type->name);
        error_set_position(err, ast->position);
        return WITH_HINT(err, "add SETTINGS allow_nullable_key = 1");
    }
    if (expr->kind == EXPR_INPUT)
        *out = expr->input;
    else
        *out = add_computed_column(planner, (TableColumn){.name = ast_expr_text(planner->planning->arena, ast),
                                                          .type = expr->type,
                                                          .stored_name = stored_name,
                                                          .default_value = expr});
    return true;
}

static AstExprList key_items(AstExpr *const *key) {
    if (!*key) return (AstExprList){0};
    return ast_is_call(*key, "tuple") ? (*key)->args : (AstExprList){.items = (AstExpr **)key, .count = 1};
}

static bool check_key_clauses(const AstCreate *create, AstExprList order, Error *err) {
    if (!create->order_by && !create->primary_key) {
        error_set(err, ERR_BAD_ARGUMENTS, "a table of the MergeTree family needs an ORDER BY");
        error_set_position(err, create->name.position);
        return WITH_HINT(err, "ORDER BY tuple() keeps rows as they arrive");
    }
    AstExprList primary = key_items(&create->primary_key);
    for (size_t i = 0; i < primary.count; i++)
        if (i >= order.count || !ast_expr_equal(primary.items[i], order.items[i]))
            return FAIL_AT(err, primary.items[i]->position, ERR_BAD_ARGUMENTS,
                           "ORDER BY must begin with the PRIMARY KEY");
    bool has_sample_key = !create->sample_by;
    VEC_EACH (item, &order) has_sample_key = has_sample_key || ast_expr_equal(*item, create->sample_by);
    return has_sample_key ||
           FAIL_AT(err, create->sample_by->position, ERR_BAD_ARGUMENTS, "SAMPLE BY must be one of the ORDER BY items");
}

static bool plan_partition(TablePlanner *planner, Error *err) {
    Table *table = planner->table;
    table->partition_follows_key = true;
    if (!key_items(&planner->create->partition_by).count) return true;
    TRY(plan_key(planner, planner->create->partition_by, "PARTITION BY", " partition", &table->partition, err));
    TableColumn *partition = &table->columns.items[table->partition];
    bool is_computed = table->partition >= table->declared_count;
    AUTO(memory) bool *inputs = table_inputs_of(table, is_computed ? partition->default_value : NULL);
    inputs[table->partition] = !is_computed;
    for (size_t i = 0; i < table->columns.count; i++)
        table->partition_follows_key &= !inputs[i] || table->columns.items[i].is_key;
    VEC_EACH (key, &table->order_by) {
        if (is_computed && *key >= table->declared_count)
            table->partition_follows_key |=
                expr_equal(table->columns.items[*key].default_value, partition->default_value);
    }
    partition->is_key = true;
    return true;
}

static bool plan_table_keys(TablePlanner *planner, Error *err) {
    const AstCreate *create = planner->create;
    Table *table = planner->table;
    Arena *arena = planner->planning->arena;
    AstExprList order = key_items(create->order_by ? &create->order_by : &create->primary_key);
    TRY(check_key_clauses(create, order, err));
    for (size_t i = 0; i < order.count; i++) {
        size_t column;
        TRY(plan_key(planner, order.items[i], "ORDER BY", arena_printf(arena, " order %zu", i), &column, err));
        table->columns.items[column].is_key = true;
        ARENA_PUSH(arena, &table->order_by, column);
        const Type *type = table->columns.items[column].type;
        if (create->sample_by && ast_expr_equal(order.items[i], create->sample_by) &&
            (!type_is_integer(type) || type->layout != LAYOUT_UNSIGNED))
            return FAIL_AT(err, create->sample_by->position, ERR_ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER,
                           "SAMPLE BY must be an unsigned integer, not %s", type->name);
    }
    return plan_partition(planner, err);
}

static void plan_arrival(TablePlanner *planner, const char *const *tied) {
    Table *table = planner->table;
    AUTO(memory) bool *reorders = table_key_inputs(table);
    for (size_t column; *tied; tied++)
        if ((column = schema_find(&table->declared, *tied)) != NOT_FOUND) reorders[column] = false;
    if (!memchr(reorders, true, table->declared_count)) return;
    AUTO(column) Column *zero = column_new_defaults(type_of(TYPE_UINT64), 1);
    table->arrival =
        add_computed_column(planner, (TableColumn){" arrival", zero->type, " arrival",
                                                   .default_value = expr_constant(planner->planning->arena, zero, 0)});
}

bool table_plan(const Planning *planning, const AstCreate *create, const StoredNames *stored_names, const Table **out,
                Error *err) {
    return table_plan_keeping_order(planning, create, stored_names, NULL, out, err);
}

bool table_plan_keeping_order(const Planning *planning, const AstCreate *create, const StoredNames *stored_names,
                              const char *const *tied, const Table **out, Error *err) {
    Table *table = ARENA_NEW(planning->arena, Table);
    *table = (Table){.zone = planning->settings->zone,
                     .partition = NOT_FOUND,
                     .version = NOT_FOUND,
                     .is_deleted = NOT_FOUND,
                     .key_id = NOT_FOUND,
                     .merge_patch = NOT_FOUND,
                     .arrival = NOT_FOUND,
                     .granule_rows = BATCH_ROWS};
    TablePlanner planner = {planning, create, table};
    TRY(plan_table_columns(&planner, stored_names, err));
    TRY(plan_table_engine(&planner, err));
    if (table_is_durable(table)) TRY(plan_table_keys(&planner, err) && plan_table_merging(&planner, err));
    if (tied && table->kind == TABLE_MERGE_TREE) plan_arrival(&planner, tied);
    TRY(plan_table_storage(&planner, err));
    *out = table;
    return true;
}

static bool is_same_column(const Table *table, size_t column, const Table *before, size_t column_before) {
    if (column == NOT_FOUND || column_before == NOT_FOUND) return column == column_before;
    const TableColumn *now = &table->columns.items[column], *then = &before->columns.items[column_before];
    bool only_adds_members = now->type->kind == TYPE_ENUM && then->type->kind == TYPE_ENUM &&
                             now->type->width == then->type->width &&
                             now->type->member_count >= then->type->member_count;
    for (size_t i = 0; only_adds_members && i < then->type->member_count; i++)
        only_adds_members = now->type->members[i].value == then->type->members[i].value &&
                            str_equal(now->type->members[i].name, then->type->members[i].name);
    return !strcmp(now->stored_name, then->stored_name) && (now->type == then->type || only_adds_members) &&
           (column < table->declared_count || !strcmp(now->name, then->name));
}

/* Whether the declared columns behind a computed key still have their types. */
static bool has_same_inputs(const Table *table, const Table *before) {
    AUTO(memory) bool *inputs = table_key_inputs(before);
    for (size_t i = 0; i < before->declared_count; i++) {
        if (!inputs[i] || before->columns.items[i].is_key) continue;
        TRY(is_same_column(table, schema_find(&table->declared, before->declared.items[i].name), before, i));
    }
    return true;
}

bool table_check_successor(const Table *table, const Table *before, Error *err) {
    bool has_same_order = table->order_by.count == before->order_by.count;
    for (size_t i = 0; has_same_order && i < table->order_by.count; i++)
        has_same_order = is_same_column(table, table->order_by.items[i], before, before->order_by.items[i]);
    const char *difference = table->kind != before->kind                                           ? "the engine"
                             : !has_same_order                                                     ? "ORDER BY"
                             : !is_same_column(table, table->partition, before, before->partition) ? "PARTITION BY"
                             : !has_same_inputs(table, before) ? "a column that a key is made from"
                             : !is_same_column(table, table->version, before, before->version) ? "the version column"
                             : !is_same_column(table, table->is_deleted, before, before->is_deleted)
                                 ? "the is_deleted column"
                                 : NULL;
    if (!difference) return true;
    error_set(err, ERR_ALTER_OF_COLUMN_IS_FORBIDDEN, "%s of a stored table cannot change", difference);
    return WITH_HINT(err, "create a new table, INSERT ... SELECT into it, and EXCHANGE the two");
}
