/* One SELECT. Every clause is first bound against the columns of FROM, with aggregates, windows and arrayJoin as nodes
 * of the trees. Then each stage adds its plan nodes, and rewrites the expressions still to come so that they read its
 * output. */
#include "engine/query/scope.h"

enum { RESULT_COLUMNS_MAX = 10000, ROLLUP_KEYS_MAX = 63, CUBE_KEYS_MAX = 12, GROUPING_SETS_MAX = 4096 };

/* A clause is emptied once it has been planned. */
typedef enum Clause { WHERE, GROUP_BY, HAVING, QUALIFY, RESULTS, ORDER_BY, LIMIT_BY, CLAUSE_COUNT } Clause;

typedef struct Select {
    Scope *scope;
    Arena *arena;
    const AstQuery *ast;
    Plan *plan;
    ExprList clauses[CLAUSE_COUNT];
    Schema names;
    VEC(const AstOrder *) orders; /* For each item of ORDER BY. */
} Select;

/* ---- Binding the clauses ---- */

static bool bind_results(Select *select, Error *err) {
    ExprList *results = &select->clauses[RESULTS];
    VEC_EACH (item, &select->ast->columns) {
        const Expr *expr;
        if (stands_for_columns(*item)) {
            if (!bind_columns(select->scope, *item, results, &select->names, err))
                return WITH_POSITION(err, (*item)->position);
        } else {
            TRY(bind_expr(select->scope, *item, &expr, err));
            ARENA_PUSH(select->arena, results, expr);
            ARENA_PUSH(select->arena, &select->names, (Field){scope_result_name(select->scope, *item), expr->type});
        }
        if (results->count > RESULT_COLUMNS_MAX)
            return FAIL(err, ERR_TOO_MANY_COLUMNS, "a SELECT may have at most %d columns", RESULT_COLUMNS_MAX);
    }
    return results->count || FAIL(err, ERR_EMPTY_LIST_OF_COLUMNS_QUERIED, "the SELECT has no columns");
}

static bool add_condition(Select *select, Clause clause, const AstExpr *ast, const char *place, ExprTraits refused,
                          Error *err) {
    const Expr *condition;
    if (!ast) return true;
    TRY(bind_condition(select->scope, ast, place, refused, &condition, err));
    ARENA_PUSH(select->arena, &select->clauses[clause], condition);
    return true;
}

/* A whole number stands for that column of the result, counted from the end if negative. */
static bool add_key(Select *select, Clause clause, const AstExpr *ast, const char *place, Error *err) {
    const ExprList *results = &select->clauses[RESULTS];
    const Literal *literal = &ast->literal;
    const Expr *key;
    if (ast->kind == AST_LITERAL && !ast->alias && select->scope->planning.settings->enable_positional_arguments &&
        (literal->kind == LITERAL_UNSIGNED || literal->kind == LITERAL_NEGATIVE)) {
        size_t index = literal->unsigned_value + (literal->kind == LITERAL_NEGATIVE ? results->count : SIZE_MAX);
        if (index >= results->count)
            return FAIL_AT(err, ast->position, ERR_BAD_ARGUMENTS, "a position in %s must be between 1 and %zu", place,
                           results->count);
        key = results->items[index];
    } else {
        TRY(bind_expr(select->scope, ast, &key, err));
    }
    if (!check_comparable(key, place, err) ||
        !refuse_traits(key, clause == GROUP_BY ? TRAIT_AGGREGATE | TRAIT_WINDOW : 0, place, err))
        return WITH_POSITION(err, ast->position);
    ARENA_PUSH(select->arena, &select->clauses[clause], key);
    return true;
}

/* GROUP BY ALL takes the largest parts of the results that hold no aggregate. */
static void add_implied_keys(Select *select, const Expr *expr) {
    if (expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_GROUPING || !(expr->traits & ~TRAIT_PER_RUN)) return;
    if (expr->traits & (TRAIT_AGGREGATE | TRAIT_WINDOW) || expr->free_parameters)
        for (size_t i = 0; i < expr->arg_count; i++) add_implied_keys(select, expr->args[i]);
    else
        ARENA_PUSH(select->arena, &select->clauses[GROUP_BY], expr);
}

static bool bind_keys(Select *select, Error *err) {
    const AstQuery *ast = select->ast;
    const ExprList *results = &select->clauses[RESULTS];
    const AstExprList *keys = &ast->group_by;
    if (ast->has_grouping_sets ||
        (keys->count == 1 && ast_is_call(keys->items[0], "tuple") && !keys->items[0]->alias)) {
        VEC_EACH (set, keys)
            VEC_EACH (key, &(*set)->args) TRY(add_key(select, GROUP_BY, *key, "GROUP BY", err));
    } else {
        VEC_EACH (key, keys) TRY(add_key(select, GROUP_BY, *key, "GROUP BY", err));
    }
    for (size_t i = 0; ast->group_by_all && i < results->count; i++) add_implied_keys(select, results->items[i]);
    VEC_EACH (key, &select->clauses[GROUP_BY]) TRY(check_comparable(*key, "GROUP BY", err));
    for (size_t i = 0; i < (ast->order_by_all ? results->count : ast->order_by.count); i++) {
        const AstOrder *order = &ast->order_by.items[ast->order_by_all ? 0 : i];
        ARENA_PUSH(select->arena, &select->orders, order);
        if (!ast->order_by_all) {
            TRY(add_key(select, ORDER_BY, order->expr, "ORDER BY", err));
            continue;
        }
        TRY(check_comparable(results->items[i], "ORDER BY", err));
        ARENA_PUSH(select->arena, &select->clauses[ORDER_BY], results->items[i]);
    }
    VEC_EACH (key, &ast->limit_by) TRY(add_key(select, LIMIT_BY, *key, "LIMIT BY", err));
    for (size_t i = 0; ast->distinct && i < results->count; i++)
        TRY(check_comparable(results->items[i], "DISTINCT", err));
    return true;
}

static bool bind_clauses(Select *select, Error *err) {
    const AstQuery *ast = select->ast;
    return bind_results(select, err) &&
           add_condition(select, WHERE, ast->prewhere, "PREWHERE", TRAIT_AGGREGATE | TRAIT_WINDOW, err) &&
           add_condition(select, WHERE, ast->where, "WHERE", TRAIT_AGGREGATE | TRAIT_WINDOW, err) &&
           add_condition(select, HAVING, ast->having, "HAVING", TRAIT_WINDOW, err) &&
           add_condition(select, QUALIFY, ast->qualify, "QUALIFY", 0, err) && bind_keys(select, err);
}

/* ---- Rewriting ---- */

static void rewrite_clauses(Select *select, ExprReplace replace, void *context) {
    for (Clause clause = 0; clause < CLAUSE_COUNT; clause++)
        VEC_EACH (expr, &select->clauses[clause]) *expr = expr_rewrite(select->arena, *expr, replace, context);
}

/* Calls that have become columns. */
typedef struct Lifted {
    ExprList calls, columns;
} Lifted;

static const Expr *replace_lifted(void *context, const Expr *expr) {
    const Lifted *lifted = context;
    size_t index = expr_list_find(&lifted->calls, expr);
    if (index != NOT_FOUND) return lifted->columns.items[index];
    return expr->traits & (TRAIT_WINDOW | TRAIT_ARRAY_JOIN) ? NULL : expr;
}

static void collect(Arena *arena, const Expr *expr, ExprKind kind, ExprTraits trait, ExprList *found) {
    if (expr->kind == kind)
        expr_list_intern(arena, found, expr);
    else
        for (size_t i = 0; expr->traits & trait && i < expr->arg_count; i++)
            collect(arena, expr->args[i], kind, trait, found);
}

static ExprList collect_all(Select *select, ExprKind kind, ExprTraits trait) {
    ExprList found = {0};
    for (Clause clause = 0; clause < CLAUSE_COUNT; clause++)
        VEC_EACH (expr, &select->clauses[clause]) collect(select->arena, *expr, kind, trait, &found);
    return found;
}

static const Expr *innermost_array_join(const Expr *const *exprs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!(exprs[i]->traits & TRAIT_ARRAY_JOIN)) continue;
        const Expr *inner = innermost_array_join(exprs[i]->args, exprs[i]->arg_count);
        return inner ? inner : exprs[i];
    }
    return NULL;
}

/* Unfolds the arrayJoin calls in `exprs`, which it rewrites along with the clauses. */
static bool unfold_arrays(Select *select, ExprList *exprs, Error *err) {
    for (const Expr *call; (call = innermost_array_join(exprs->items, exprs->count));) {
        select->plan = plan_new(select->arena, PLAN_ARRAY_JOIN, select->plan);
        TRY(plan_check_depth(select->plan, err));
        ARENA_PUSH(select->arena, &select->plan->exprs, call->args[0]);
        const Expr *element = plan_add_column(select->arena, select->plan, "element", call->type);
        Lifted lifted = {{&call, 1}, {&element, 1}};
        rewrite_clauses(select, replace_lifted, &lifted);
        VEC_EACH (expr, exprs) *expr = expr_rewrite(select->arena, *expr, replace_lifted, &lifted);
    }
    return true;
}

static bool plan_condition(Select *select, Clause clause, Error *err) {
    ExprList *conditions = &select->clauses[clause];
    TRY(unfold_arrays(select, conditions, err));
    VEC_EACH (condition, conditions) TRY(plan_filter(&select->scope->planning, &select->plan, *condition, err));
    conditions->count = 0;
    return true;
}

/* ---- GROUP BY ---- */

typedef struct Regrouping {
    Select *select;
    bool failed;
    Error *err;
} Regrouping;

/* grouping(a, b) has a bit for each argument that the row's set leaves out. */
static bool regroup_grouping(Select *select, const Expr *call, const Expr **out, Error *err) {
    const Plan *plan = select->plan;
    AUTO(column) Column *answers = column_new(type_array(call->type));
    for (size_t set = 0; set < MAX(plan->group.sets.count, (size_t)1); set++) {
        uint64_t answer = 0;
        for (size_t i = 0; i < call->arg_count; i++) {
            size_t key = expr_list_find(&plan->exprs, call->args[i]);
            if (key == NOT_FOUND)
                return FAIL(err, ERR_BAD_ARGUMENTS, "the arguments of grouping must be keys of GROUP BY");
            answer = answer << 1 | (set ? plan->group.sets.items[set] >> key & 1 : 0);
        }
        column_append_integer(answers->children[0], answer);
    }
    column_end_nested(answers);
    *out = expr_default(select->arena, call->type);
    if (!plan->group.sets.count) return true;
    const Expr *args[] = {expr_constant(select->arena, answers, 0),
                          plan_column(select->arena, plan, plan->schema.count - 1)};
    return expr_call(&select->scope->planning, "arrayElement", args, COUNT_OF(args), out, err);
}

static bool refuse_ungrouped(const Select *select, const Expr *input, Error *err) {
    const char *name = plan_input(select->plan)->schema.items[input->input].name;
    error_set(err, ERR_NOT_AN_AGGREGATE, "%s is neither in GROUP BY nor inside an aggregate function",
              excerpt(str_from(name)).text);
    return WITH_HINT(err, "add it to GROUP BY, or wrap it in any()");
}

static const Expr *regroup(void *context, const Expr *expr) {
    Regrouping *regrouping = context;
    Select *select = regrouping->select;
    const Plan *plan = select->plan;
    if (regrouping->failed || expr_is_uniform(expr)) return expr;
    size_t column = expr_list_find(&plan->exprs, expr);
    if (expr->kind == EXPR_AGGREGATE) column = plan->exprs.count + expr_list_find(&plan->group.aggregates, expr);
    if (column != NOT_FOUND) return plan_column(select->arena, plan, column);
    const Expr *replacement = NULL;
    if (expr->kind == EXPR_GROUPING)
        regrouping->failed = !regroup_grouping(select, expr, &replacement, regrouping->err);
    if (expr->kind == EXPR_INPUT) regrouping->failed = !refuse_ungrouped(select, expr, regrouping->err);
    return replacement;
}

/* The keys of all the sets still lie end to end in the clause. */
static bool add_listed_sets(Select *select, Error *err) {
    Plan *plan = select->plan;
    if (plan->exprs.count > ROLLUP_KEYS_MAX || select->ast->group_by.count > GROUPING_SETS_MAX)
        return FAIL(err, ERR_TOO_MANY_COLUMNS, "GROUPING SETS takes at most %d keys in %d sets", ROLLUP_KEYS_MAX,
                    GROUPING_SETS_MAX);
    plan->group.lists_sets = true;
    ARENA_PUSH(select->arena, &plan->group.sets, 0);
    const Expr *const *key = select->clauses[GROUP_BY].items;
    VEC_EACH (listed, &select->ast->group_by) {
        uint64_t set = (1ULL << plan->exprs.count) - 1;
        for (size_t i = 0; i < (*listed)->args.count; i++) set &= ~(1ULL << expr_list_find(&plan->exprs, *key++));
        ARENA_PUSH(select->arena, &plan->group.sets, set);
    }
    plan_add_column(select->arena, plan, "grouping set", type_of(TYPE_UINT64));
    return true;
}

static bool add_grouping_sets(Select *select, Error *err) {
    if (select->ast->has_grouping_sets) return add_listed_sets(select, err);
    Plan *plan = select->plan;
    size_t keys = plan->exprs.count;
    bool cube = select->ast->with_cube;
    if (!cube && !select->ast->with_rollup) return true;
    int keys_max = cube ? CUBE_KEYS_MAX : ROLLUP_KEYS_MAX;
    if (keys > (size_t)keys_max)
        return FAIL(err, ERR_TOO_MANY_COLUMNS, "%s takes at most %d keys", cube ? "CUBE" : "ROLLUP", keys_max);
    for (uint64_t order = 0; order < 1ULL << keys; order = cube ? order + 1 : 2 * order + 1) {
        uint64_t set = 0; /* The last key is the first to be left out. */
        for (size_t i = 0; i < keys; i++) set |= (order >> (keys - 1 - i) & 1) << i;
        ARENA_PUSH(select->arena, &plan->group.sets, set);
    }
    plan_add_column(select->arena, plan, "grouping set", type_of(TYPE_UINT64));
    return true;
}

static const char *name_of(const Plan *input, const Expr *expr) {
    if (expr->kind == EXPR_INPUT) return input->schema.items[expr->input].name;
    return expr->aggregate ? expr->aggregate->name : "";
}

static bool plan_grouping(Select *select, Error *err) {
    ExprList *keys = &select->clauses[GROUP_BY];
    TRY(unfold_arrays(select, keys, err));
    ExprList aggregates = collect_all(select, EXPR_AGGREGATE, TRAIT_AGGREGATE);
    if (!keys->count && !aggregates.count && !collect_all(select, EXPR_GROUPING, TRAIT_AGGREGATE).count) return true;
    TRY(unfold_arrays(select, &aggregates, err));
    Plan *input = select->plan, *plan = select->plan = plan_new(select->arena, PLAN_AGGREGATE, input);
    VEC_EACH (key, keys) expr_list_intern(select->arena, &plan->exprs, *key);
    plan->group.aggregates = aggregates;
    VEC_EACH (key, &plan->exprs) plan_add_column(select->arena, plan, name_of(input, *key), (*key)->type);
    VEC_EACH (call, &aggregates) plan_add_column(select->arena, plan, name_of(input, *call), (*call)->type);
    TRY(add_grouping_sets(select, err));
    keys->count = 0;
    Regrouping regrouping = {select, .err = err};
    rewrite_clauses(select, regroup, &regrouping);
    return !regrouping.failed;
}

/* ---- Windows ---- */

static bool same_window_order(const Expr *a, const Expr *b) {
    const WindowCall *x = a->window, *y = b->window;
    bool same = x->partition_count == y->partition_count && x->order.count == y->order.count;
    for (size_t i = 0; same && i < x->order.count; i++)
        same = expr_equal(a->args[x->arg_count + i], b->args[y->arg_count + i]) &&
               x->order.items[i].descending == y->order.items[i].descending &&
               x->order.items[i].nulls_first == y->order.items[i].nulls_first;
    return same;
}

static bool plan_windows(Select *select, Error *err) {
    ExprList calls = collect_all(select, EXPR_WINDOW, TRAIT_WINDOW);
    TRY(unfold_arrays(select, &calls, err));
    Lifted lifted = {0};
    VEC_EACH (first, &calls) {
        if (expr_list_find(&lifted.calls, *first) != NOT_FOUND) continue;
        Plan *plan = select->plan = plan_new(select->arena, PLAN_WINDOW, select->plan);
        TRY(plan_check_depth(plan, err));
        VEC_EACH (call, &calls) {
            if (!same_window_order(*first, *call)) continue;
            ARENA_PUSH(select->arena, &plan->exprs, *call);
            ARENA_PUSH(select->arena, &lifted.calls, *call);
            ARENA_PUSH(select->arena, &lifted.columns,
                       plan_add_column(select->arena, plan, (*call)->window->name, (*call)->type));
        }
    }
    rewrite_clauses(select, replace_lifted, &lifted);
    return true;
}

/* ---- From the results onwards ---- */

static bool bind_limit(Select *select, const AstExpr *count, const AstExpr *offset, Limit *out, Error *err) {
    *out = (Limit){0, NO_LIMIT};
    return (!count || bind_count(select->scope, count, "LIMIT", ERR_INVALID_LIMIT_EXPRESSION, &out->count, err)) &&
           (!offset || bind_count(select->scope, offset, "OFFSET", ERR_INVALID_LIMIT_EXPRESSION, &out->offset, err));
}

static bool plan_order(Select *select, const ExprList *columns, Error *err) {
    const ExprList *keys = &select->clauses[ORDER_BY];
    if (!keys->count) return true;
    Plan *sort = select->plan = plan_new(select->arena, PLAN_SORT, select->plan);
    bool fills = false;
    for (size_t i = 0; i < keys->count; i++) {
        const AstOrder *ast = select->orders.items[i];
        OrderKey key = {expr_list_find(columns, keys->items[i]), ast->descending, ast->nulls_first};
        if (ast->with_fill) TRY(bind_fill(select->scope, ast, keys->items[i]->type, &key.fill, err));
        fills |= ast->with_fill;
        if (expr_list_find(keys, keys->items[i]) == i) ARENA_PUSH(select->arena, &sort->order, key);
    }
    if (!fills) return true;
    select->plan = plan_new(select->arena, PLAN_FILL, sort);
    select->plan->order = sort->order;
    return true;
}

static bool plan_limit_by(Select *select, const ExprList *columns, Error *err) {
    if (!select->clauses[LIMIT_BY].count) return true;
    Plan *plan = select->plan = plan_new(select->arena, PLAN_LIMIT_BY, select->plan);
    VEC_EACH (key, &select->clauses[LIMIT_BY])
        ARENA_PUSH(select->arena, &plan->exprs, plan_column(select->arena, plan, expr_list_find(columns, *key)));
    return bind_limit(select, select->ast->limit_by_count, select->ast->limit_by_offset, &plan->limit, err);
}

/* The results are computed with the keys of ORDER BY and LIMIT BY after them, which are dropped at the end. */
static bool plan_results(Select *select, Error *err) {
    Arena *arena = select->arena;
    for (Clause clause = RESULTS; clause < CLAUSE_COUNT; clause++)
        TRY(unfold_arrays(select, &select->clauses[clause], err));
    ExprList columns = select->clauses[RESULTS];
    size_t result_count = columns.count;
    for (Clause clause = ORDER_BY; clause < CLAUSE_COUNT; clause++)
        VEC_EACH (key, &select->clauses[clause]) expr_list_intern(arena, &columns, *key);
    select->plan = plan_project(arena, select->plan, columns, &select->names);
    if (select->ast->distinct) {
        select->plan = plan_distinct(arena, select->plan);
        select->plan->exprs.count = result_count;
    }
    TRY(plan_order(select, &columns, err) && plan_limit_by(select, &columns, err));
    Limit limit;
    TRY(bind_limit(select, select->ast->limit, select->ast->offset, &limit, err));
    if (limit.offset || limit.count != NO_LIMIT) select->plan = plan_limit(arena, select->plan, limit);
    if (columns.count == result_count) return true;
    ExprList results = plan_columns(arena, select->plan);
    results.count = result_count;
    select->plan = plan_project(arena, select->plan, results, &select->names);
    return true;
}

bool plan_select(Scope *scope, Plan **out, Error *err) {
    Select select = {scope, scope->planning.arena, scope->query};
    if (select.ast->with_totals) {
        error_set(err, ERR_NOT_IMPLEMENTED, "WITH TOTALS is not supported");
        return WITH_HINT(err, "WITH ROLLUP gives the totals as a row");
    }
    TRY(plan_from(scope, &select.plan, err) && bind_clauses(&select, err));
    TRY(plan_condition(&select, WHERE, err) && plan_grouping(&select, err) && plan_condition(&select, HAVING, err));
    TRY(plan_windows(&select, err) && plan_condition(&select, QUALIFY, err) && plan_results(&select, err));
    *out = select.plan;
    return true;
}
