#include "engine/views/continuous.h"
#include "engine/views/retractable.h"
#include "engine/views/view.h"

static bool refuse(const char *what, Error *err) {
    return FAIL(err, ERR_NOT_IMPLEMENTED, "a continuous view cannot have %s", what);
}

static bool check_exprs(const Plan *node, Error *err) {
    bool is_deterministic = !node->condition || expr_is_deterministic(node->condition);
    VEC_EACH (expr, &node->exprs) is_deterministic &= !*expr || expr_is_deterministic(*expr);
    VEC_EACH (call, &node->group.aggregates)
        for (size_t i = 0; i < (*call)->arg_count; i++) is_deterministic &= expr_is_deterministic((*call)->args[i]);
    return is_deterministic ||
           refuse("a value that changes by itself, such as now(), rand(), dictGet() or a subquery", err);
}

static bool check_feed(const Plan *node, Error *err) {
    for (; node->kind != PLAN_FED; node = plan_input(node)) {
        if (node->kind != PLAN_FILTER && node->kind != PLAN_PROJECT && node->kind != PLAN_ARRAY_JOIN)
            return refuse("a join, a union, or a subquery that does more than filter and compute", err);
        TRY(check_exprs(node, err));
    }
    const Expr *filter = node->scan.request.filter;
    return !filter || check_exprs(&(Plan){.condition = filter}, err);
}

static bool cut_query(Arena *arena, const Query *query, Continuous *view, Error *err) {
    const Plan *node = query->root;
    for (; node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT; node = plan_input(node)) {
        TRY(check_exprs(node, err));
        ARENA_PUSH(arena, &view->finish, node);
    }
    if (node->kind == PLAN_FED || node->kind == PLAN_ARRAY_JOIN)
        return refuse("a query that does not end in GROUP BY", err);
    if (node->kind != PLAN_AGGREGATE)
        return refuse("ORDER BY, LIMIT, DISTINCT, a join, a union or a window function", err);
    if (node->group.sets.count > 1) return refuse("ROLLUP or CUBE", err);
    TRY(check_exprs(node, err) && check_feed(plan_input(node), err));
    view->grouping = node;
    view->feed = *query;
    view->feed.root = plan_input(node);
    VEC_EACH (key, &node->exprs) ARENA_PUSH(arena, &view->inputs, *key);
    VEC_EACH (call, &node->group.aggregates) {
        AUTO(retractable) Retractable *unused = NULL;
        TRY(retractable_new(*call, &unused, err));
        for (size_t i = 0; i < (*call)->arg_count; i++) ARENA_PUSH(arena, &view->inputs, (*call)->args[i]);
    }
    return true;
}

static bool find_source(const Object *object, const Query *query, Continuous *view, Error *err) {
    view->source = view_find_source(object);
    const Table *table = view->source ? view->source->table : NULL;
    if (!table || !(table_is_durable(table) || view->source->follower) ||
        query_fed_relation(query) != &view->source->relation) {
        error_set(err, ERR_NOT_IMPLEMENTED,
                  "a continuous view must select from a MergeTree or Segments table, or another continuous view");
        return WITH_HINT(err, "let an ordinary view store the rows first");
    }
    const Plan *fed = view->feed.root;
    while (fed->kind != PLAN_FED) fed = plan_input(fed);
    bool merges_partitions = fed->scan.request.final && table->kind != TABLE_MERGE_TREE && table_is_durable(table) &&
                             !table->partition_follows_key;
    return !merges_partitions || refuse("FINAL on a table whose partitions can split a key", err);
}

/* The result column that simply shows a key, or NOT_FOUND. */
static size_t column_showing(const Continuous *view, size_t key) {
    for (size_t result = 0; result < view->result_count; result++) {
        size_t column = result;
        VEC_EACH (step, &view->finish) {
            const Expr *expr =
                (*step)->kind == PLAN_PROJECT && column != NOT_FOUND ? (*step)->exprs.items[column] : NULL;
            if (expr) column = expr->kind == EXPR_INPUT ? expr->input : NOT_FOUND;
        }
        if (column == key) return result;
    }
    return NOT_FOUND;
}

static size_t declare(Arena *arena, AstCreate *create, const char *name, const Type *type, AstDefaultKind kind) {
    ARENA_PUSH(arena, &create->columns, (AstColumn){-1, name, type->name, kind});
    return create->columns.count - 1;
}

static bool plan_own_table(const Object *object, const Schema *result, Continuous *view, const Table **out,
                           Error *err) {
    Arena *arena = object->planning.arena;
    AstCreate *create = ARENA_NEW(arena, AstCreate);
    create->engine = ast_call(arena, "ReplacingMergeTree", NULL, 0);
    create->order_by = ast_call(arena, "tuple", NULL, 0);
    ARENA_PUSH(arena, &create->settings, (AstSetting){"allow_nullable_key", {LITERAL_UNSIGNED, {1}}});
    VEC_EACH (field, result) declare(arena, create, field->name, field->type, AST_DEFAULT_NONE);
    for (size_t key = 0; key < view->grouping->exprs.count; key++) {
        size_t column = column_showing(view, key);
        if (column == NOT_FOUND)
            column = declare(arena, create, arena_printf(arena, "_key%zu", key), view->inputs.items[key]->type,
                             AST_DEFAULT_MATERIALIZED);
        ARENA_PUSH(arena, &view->key_columns, column);
        ARENA_PUSH(arena, &create->order_by->args, ast_identifier(arena, create->columns.items[column].name));
    }
    view->change_column = declare(arena, create, "_change", type_with_low_cardinality(type_of(TYPE_STRING), true),
                                  AST_DEFAULT_MATERIALIZED);
    return table_plan(&object->planning, create, &(StoredNames){0}, out, err);
}

bool continuous_plan(const Object *object, const Table **table, const Follower **follower, Error *err) {
    const AstCreate *create = object->create;
    Arena *arena = object->planning.arena;
    if (create->to.name || create->engine || create->order_by || create->partition_by || create->ttl.count ||
        create->refresh.append) {
        error_set(err, ERR_NOT_IMPLEMENTED,
                  "a continuous view keeps its own rows, and takes no TO, APPEND, ENGINE or keys");
        return WITH_HINT(err, "a second view that selects from it receives its changes");
    }
    Continuous *view = ARENA_NEW(arena, Continuous);
    const Query *query;
    TRY(query_plan_fed(&object->planning, create->query, &query, err));
    view->result_count = query_schema(query)->count;
    if (!cut_query(arena, query, view, err)) {
        error_set_position(err, create->query->position);
        return WITH_HINT(err, "REFRESH EVERY runs any query on a timer");
    }
    TRY(find_source(object, query, view, err) && plan_own_table(object, query_schema(query), view, table, err));
    view->follower.ops = &continuous_ops;
    ARENA_PUSH(arena, &view->follower.tables,
               (Followed){view->source, query_fed_columns(query), .needs_displaced = true});
    *follower = &view->follower;
    return true;
}
