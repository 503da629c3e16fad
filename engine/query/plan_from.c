/* FROM: tables joined from left to right, and ARRAY JOIN. */
#include "engine/query/scope.h"

/* One input of a join. */
typedef struct Side {
    Plan *plan;
    SourceColumns columns;
} Side;

static bool make_nullable(Scope *scope, Side *side, Error *err) {
    Arena *arena = scope->planning.arena;
    ExprList exprs = {0};
    Schema names = {0};
    VEC_EACH (column, &side->columns) {
        const Expr *nullable;
        TRY(expr_cast(&scope->planning, column->expr, type_nullable(column->expr->type), CAST_PLAIN, &nullable, err));
        column->expr = expr_input(arena, exprs.count, nullable->type);
        ARENA_PUSH(arena, &exprs, nullable);
        ARENA_PUSH(arena, &names, (Field){column->name});
    }
    side->plan = plan_project(arena, side->plan, exprs, &names);
    return true;
}

static void add_right_input(Arena *arena, Plan *join, Side *right) {
    plan_add_input(arena, join, right->plan);
    ExprList moved = {0};
    VEC_EACH (field, &right->plan->schema)
        ARENA_PUSH(arena, &moved, plan_add_column(arena, join, field->name, field->type));
    VEC_EACH (column, &right->columns) column->expr = expr_substitute(arena, column->expr, moved.items);
}

/* A column of USING, by its place in each side. */
typedef struct UsingKey {
    const char *name;
    const Type *type; /* What the two have in common, before join_use_nulls has a say. */
    size_t columns[2];
} UsingKey;

/* Both columns take their common type, and give up their bare name. */
static bool bind_using_key(Scope *scope, const AstExpr *name, Side *sides, UsingKey *out, Error *err) {
    if (name->kind != AST_IDENTIFIER) return FAIL(err, ERR_BAD_ARGUMENTS, "USING takes the names of columns");
    const Expr **pair[2];
    for (size_t i = 0; i < 2; i++) {
        SourceColumn *column = columns_find(&sides[i].columns, name->name);
        if (!column)
            return FAIL_AT(err, name->position, ERR_UNKNOWN_IDENTIFIER, "the %s side of the join has no column %s",
                           i ? "right" : "left", excerpt(str_from(name->name)).text);
        column->needs_qualifier = true;
        out->columns[i] = (size_t)(column - sides[i].columns.items);
        pair[i] = &column->expr;
        TRY(check_comparable(*pair[i], "USING", err));
    }
    out->name = name->name;
    TRY(type_common((*pair[0])->type, (*pair[1])->type, &out->type, err));
    for (size_t i = 0; i < 2; i++) TRY(expr_cast(&scope->planning, *pair[i], out->type, CAST_PLAIN, pair[i], err));
    return true;
}

/* Each USING column is the key of whichever side has a row, so only a FULL join can make it Nullable. */
static bool add_using_columns(Scope *scope, const UsingKey *keys, Plan *join, Error *err) {
    for (size_t i = 0; i < join->join.using_count; i++) {
        const Expr *key =
            plan_add_column(scope->planning.arena, join, keys[i].name, join->join.left_keys.items[i]->type);
        if (join->join.kind != AST_JOIN_FULL)
            TRY(expr_cast(&scope->planning, key, keys[i].type, CAST_PLAIN, &key, err));
        ARENA_PUSH(scope->planning.arena, &scope->columns, (SourceColumn){keys[i].name, .expr = key});
    }
    return true;
}

static bool check_join(const AstJoin *ast, Error *err) {
    if (ast->strictness == AST_STRICT_ASOF && ast->kind != AST_JOIN_INNER && ast->kind != AST_JOIN_LEFT)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "an ASOF JOIN must be INNER or LEFT");
    if (ast->kind == AST_JOIN_FULL && ast->strictness != AST_STRICT_ALL)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "FULL JOIN cannot be ANY, SEMI or ANTI");
    return true;
}

static bool plan_join(Scope *scope, const AstJoin *ast, Plan **plan, Error *err) {
    Arena *arena = scope->planning.arena;
    TRY(check_join(ast, err));
    Side sides[2] = {{*plan, scope->columns}};
    TRY(plan_table(scope, ast->table, &sides[1].plan, &sides[1].columns, err));
    UsingKey *using = ARENA_ARRAY(arena, UsingKey, ast->using.count);
    for (size_t i = 0; i < ast->using.count; i++)
        TRY(bind_using_key(scope, ast->using.items[i], sides, &using[i], err));
    AstJoinKind kind = ast->kind == AST_JOIN_CROSS ? AST_JOIN_INNER : ast->kind;
    if (scope->planning.settings->join_use_nulls) {
        if (kind == AST_JOIN_RIGHT || kind == AST_JOIN_FULL) TRY(make_nullable(scope, &sides[0], err));
        if (kind == AST_JOIN_LEFT || kind == AST_JOIN_FULL) TRY(make_nullable(scope, &sides[1], err));
    }
    ExprList keys[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < ast->using.count; i++)
            ARENA_PUSH(arena, &keys[side], sides[side].columns.items[using[i].columns[side]].expr);

    bool swapped = kind == AST_JOIN_RIGHT && ast->strictness != AST_STRICT_ALL;
    Plan *join = *plan = plan_new(arena, PLAN_JOIN, sides[swapped].plan);
    join->join =
        (Join){swapped ? AST_JOIN_LEFT : kind, ast->strictness, keys[swapped], keys[!swapped], ast->using.count};
    add_right_input(arena, join, &sides[!swapped]);
    scope->columns = (SourceColumns){0};
    TRY(add_using_columns(scope, using, join, err));
    for (size_t i = 0; i < 2; i++)
        VEC_EACH (column, &sides[i].columns) ARENA_PUSH(arena, &scope->columns, *column);
    scope_forget_bound_aliases(scope);
    const Expr *on;
    return !ast->on ||
           (bind_condition(scope, ast->on, "ON", TRAITS_OF_PLAN_NODES, &on, err) &&
            (ast->strictness == AST_STRICT_ASOF ? plan_asof_join_on : plan_join_on)(&scope->planning, join, on, err));
}

/* ---- ARRAY JOIN ---- */

/* The element gets `name`, or else stands in for the array's column. */
static bool unfold(Scope *scope, Plan *plan, const Expr *array, const char *name, SourceColumns *columns, Error *err) {
    Arena *arena = scope->planning.arena;
    const Expr *element;
    TRY(refuse_traits(array, TRAITS_OF_PLAN_NODES, "ARRAY JOIN", err) && bind_array_join(scope, array, &element, err));
    ARENA_PUSH(arena, &plan->exprs, array);
    element = plan_add_column(arena, plan, name ? name : "", element->type);
    if (!name) {
        VEC_EACH (column, columns)
            if (column->expr == array) column->expr = element;
        return true;
    }
    SourceColumn *namesake = columns_find(columns, name);
    if (namesake)
        namesake->expr = element;
    else
        ARENA_PUSH(arena, columns, (SourceColumn){name, .expr = element, .hidden = true});
    return true;
}

/* ARRAY JOIN n, for the columns n.a, n.b of a Nested. */
static bool unfold_nested(Scope *scope, Plan *plan, const AstExpr *ast, SourceColumns *columns, Error *err) {
    size_t prefix = strlen(ast->name), before = plan->exprs.count;
    VEC_EACH (column, &scope->columns) {
        if (strncmp(column->name, ast->name, prefix) != 0 || column->name[prefix] != '.') continue;
        const char *name =
            ast->alias ? arena_printf(scope->planning.arena, "%s%s", ast->alias, column->name + prefix) : NULL;
        TRY(unfold(scope, plan, column->expr, name, columns, err));
    }
    const Expr *unknown;
    return plan->exprs.count > before || bind_unaliased(scope, ast, &unknown, err);
}

static bool unfold_item(Scope *scope, Plan *plan, const AstExpr *ast, SourceColumns *columns, Error *err) {
    bool is_name = ast->kind == AST_IDENTIFIER;
    if (is_name && !scope_knows(scope, ast)) return unfold_nested(scope, plan, ast, columns, err);
    const Expr *array;
    TRY(bind_unaliased(scope, ast, &array, err));
    bool is_column = false;
    VEC_EACH (column, columns) is_column |= is_name && column->expr == array;
    Alias *alias = is_name && !ast->alias ? scope_find_alias(scope, ast->name) : NULL;
    if (alias) alias->inherited = true; /* The element now comes first. */
    return unfold(scope, plan, array, ast->alias || (is_column && !alias) ? ast->alias : scope_result_name(scope, ast),
                  columns, err);
}

static bool plan_array_join(Scope *scope, const AstJoin *ast, Plan **plan, Error *err) {
    Arena *arena = scope->planning.arena;
    *plan = plan_new(arena, PLAN_ARRAY_JOIN, *plan);
    (*plan)->keeps_empty = ast->kind == AST_JOIN_LEFT_ARRAY;
    SourceColumns columns = {0};
    VEC_EACH (column, &scope->columns) ARENA_PUSH(arena, &columns, *column);
    VEC_EACH (item, &ast->arrays) TRY(unfold_item(scope, *plan, *item, &columns, err));
    scope->columns = columns;
    return true;
}

/* What a subquery selects as a constant stays one, for functions that need it to be. A join could blank it. */
static void keep_constants(Scope *scope, const Plan *plan) {
    while (plan->kind == PLAN_LIMIT || plan->kind == PLAN_SORT || plan->kind == PLAN_LIMIT_BY) plan = plan_input(plan);
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < scope->columns.count; i++)
        if (plan->exprs.items[i]->constant) scope->columns.items[i].expr = plan->exprs.items[i];
}

bool plan_from(Scope *scope, Plan **out, Error *err) {
    SourceColumns columns = {0};
    TRY(plan_table(scope, scope->query->from, out, &columns, err));
    scope->columns = columns;
    if (!scope->query->joins.count) keep_constants(scope, *out);
    VEC_EACH (join, &scope->query->joins) {
        if (!(join->table ? plan_join : plan_array_join)(scope, join, out, err) || !plan_check_depth(*out, err))
            return WITH_POSITION(err, join->position);
        scope_forget_bound_aliases(scope);
    }
    return true;
}
