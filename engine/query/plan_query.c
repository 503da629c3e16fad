/* A query's scope, with its settings and aliases; and set operations. */
#include "engine/query/scope.h"

enum { QUERY_DEPTH_MAX = 100, PLAN_DEPTH_MAX = 1000, STEPS_PER_QUERY = 50 };

bool plan_check_depth(const Plan *plan, Error *err) {
    return plan->depth <= PLAN_DEPTH_MAX ||
           FAIL(err, ERR_TOO_DEEP_SUBQUERIES, "the query needs more than %d steps in a row", PLAN_DEPTH_MAX);
}

static bool apply_settings(Scope *scope, Error *err) {
    const AstSettings *changes = &scope->query->settings;
    if (!changes->count) return true;
    Settings *settings = arena_copy(scope->planning.arena, scope->planning.settings, sizeof *settings);
    VEC_EACH (change, changes) {
        if (!strcmp(change->name, "additional_table_filters"))
            settings->table_filters = change->value.text;
        else if (!settings_set(settings, change->name, &change->value, err))
            return WITH_POSITION(err, change->position);
    }
    scope->planning.settings = settings;
    return true;
}

static void inherit_aliases(Scope *scope, const With *with) {
    if (!with) return;
    inherit_aliases(scope, with->outer);
    if (!with->query) return;
    VEC_EACH (ast, &with->query->with)
        if ((*ast)->alias) scope_add_alias(scope, (*ast)->alias, *ast)->inherited = true;
}

static bool declare_all(Scope *scope, const AstExprList *asts, Error *err) {
    VEC_EACH (ast, asts) TRY(scope_declare_aliases(scope, *ast, err));
    return true;
}

static bool declare_query_aliases(Scope *scope, Error *err) {
    const AstQuery *ast = scope->query;
    const AstExprList *lists[] = {&ast->with, &ast->columns, &ast->group_by, &ast->limit_by};
    for (size_t i = 0; i < COUNT_OF(lists); i++) TRY(declare_all(scope, lists[i], err));
    const AstExpr *conditions[] = {ast->prewhere, ast->where, ast->having, ast->qualify};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) TRY(scope_declare_aliases(scope, conditions[i], err));
    VEC_EACH (order, &ast->order_by) TRY(scope_declare_aliases(scope, order->expr, err));
    VEC_EACH (join, &ast->joins) {
        TRY(scope_declare_aliases(scope, join->on, err));
        VEC_EACH (array, &join->arrays) TRY(declare_all(scope, &(*array)->args, err));
    }
    return true;
}

static const With *with_of(const Scope *scope, const AstQuery *ast) {
    return arena_copy(scope->planning.arena, &(With){ast, .outer = scope->with}, sizeof(With));
}

Plan *plan_limit_setting(const Planning *planning, Plan *input) {
    const Settings *settings = planning->settings;
    if (!settings->limit && !settings->offset) return input;
    return plan_limit(planning->arena, input, (Limit){settings->offset, settings->limit ? settings->limit : NO_LIMIT});
}

static bool plan_one_select(const Scope *parent, const AstQuery *ast, Plan **out, Error *err) {
    Scope scope = {parent->planner, parent->planning, with_of(parent, ast), parent->outer, ast};
    TRY(apply_settings(&scope, err));
    if (ast == scope.planner->root) scope.planner->root_settings = scope.planning.settings;
    inherit_aliases(&scope, parent->with);
    TRY(declare_query_aliases(&scope, err) && plan_select(&scope, out, err));
    bool sets_limit = ast_find_setting(&ast->settings, "limit") || ast_find_setting(&ast->settings, "offset");
    if (sets_limit && ast != scope.planner->root) *out = plan_limit_setting(&scope.planning, *out);
    return true;
}

/* ---- Set operations ---- */

/* Gives every operand the names of the first and the types that they have in common. */
static bool unify_operands(const Planning *planning, Plan **operands, size_t count, Error *err) {
    Schema schema = {0};
    VEC_EACH (field, &operands[0]->schema) ARENA_PUSH(planning->arena, &schema, *field);
    for (size_t i = 1; i < count; i++) {
        if (operands[i]->schema.count != schema.count)
            return FAIL(err, ERR_UNION_ALL_RESULT_STRUCTURES_MISMATCH, "one SELECT has %zu columns and another %zu",
                        schema.count, operands[i]->schema.count);
        for (size_t column = 0; column < schema.count; column++) {
            Field *field = &schema.items[column];
            if (!type_common(field->type, operands[i]->schema.items[column].type, &field->type, err))
                return WITH_CONTEXT(err, "column %s", excerpt(str_from(field->name)).text);
        }
    }
    for (size_t i = 0; i < count; i++) {
        ExprList columns = plan_columns(planning->arena, operands[i]);
        for (size_t column = 0; column < schema.count; column++)
            TRY(expr_cast(planning, columns.items[column], schema.items[column].type, CAST_PLAIN,
                          &columns.items[column], err));
        operands[i] = plan_project(planning->arena, operands[i], columns, &schema);
    }
    return true;
}

static bool plan_set_operation(const Scope *parent, const AstQuery *ast, Plan **out, Error *err) {
    Arena *arena = parent->planning.arena;
    size_t count = ast->operands.count;
    const AstQuery *first = ast;
    while (first->operands.count) first = first->operands.items[0];
    Scope later = *parent;
    later.with = with_of(parent, first);
    Plan **operands = ARENA_ARRAY(arena, Plan *, count);
    for (size_t i = 0; i < count; i++) TRY(plan_query(i ? &later : parent, ast->operands.items[i], &operands[i], err));
    TRY(unify_operands(&parent->planning, operands, count, err));
    ExprList columns = plan_columns(arena, operands[0]);
    if (ast->operation != AST_UNION_ALL)
        VEC_EACH (column, &columns) TRY(check_comparable(*column, "a set operation", err));
    bool is_union = ast->operation == AST_UNION_ALL || ast->operation == AST_UNION_DISTINCT;
    *out = is_union ? plan_new(arena, PLAN_UNION, operands[0]) : operands[0];
    for (size_t i = 1; i < count; i++) {
        if (!is_union) {
            *out = plan_new(arena, ast->operation == AST_INTERSECT ? PLAN_INTERSECT : PLAN_EXCEPT, *out);
            (*out)->exprs = columns;
        }
        plan_add_input(arena, *out, operands[i]);
    }
    if (ast->operation == AST_UNION_DISTINCT) *out = plan_distinct(arena, *out);
    return true;
}

bool plan_query(const Scope *parent, const AstQuery *ast, Plan **out, Error *err) {
    Planner *planner = parent->planner;
    if (planner->query_depth >= QUERY_DEPTH_MAX)
        return FAIL(err, ERR_TOO_DEEP_SUBQUERIES, "subqueries and views nest more than %d deep", QUERY_DEPTH_MAX);
    planner->query_depth++;
    planner->steps += STEPS_PER_QUERY;
    bool ok = planner_descend(planner, err) &&
              (ast->operands.count ? plan_set_operation : plan_one_select)(parent, ast, out, err) &&
              plan_check_depth(*out, err);
    planner->depth--;
    planner->query_depth--;
    return ok || WITH_POSITION(err, ast->position);
}
