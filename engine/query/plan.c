/* Making plan nodes, and pruning the columns that nothing reads. */
#include "engine/query/plan.h"

#include "engine/query/top_rows.h"

void plan_add_input(Arena *arena, Plan *plan, Plan *input) {
    ARENA_PUSH(arena, &plan->inputs, input);
    plan->depth = MAX(plan->depth, input->depth + 1);
}

Plan *plan_new(Arena *arena, PlanKind kind, Plan *input) {
    Plan *plan = ARENA_NEW(arena, Plan);
    plan->kind = kind;
    plan->limit.count = NO_LIMIT;
    if (!input) return plan;
    plan_add_input(arena, plan, input);
    if (kind != PLAN_PROJECT && kind != PLAN_AGGREGATE)
        VEC_EACH (field, &input->schema) ARENA_PUSH(arena, &plan->schema, *field);
    return plan;
}

const Expr *plan_column(Arena *arena, const Plan *plan, size_t column) {
    return expr_input(arena, column, plan->schema.items[column].type);
}

const Expr *plan_add_column(Arena *arena, Plan *plan, const char *name, const Type *type) {
    ARENA_PUSH(arena, &plan->schema, (Field){name, type});
    return plan_column(arena, plan, plan->schema.count - 1);
}

ExprList plan_columns(Arena *arena, const Plan *plan) {
    ExprList columns = {0};
    for (size_t i = 0; i < plan->schema.count; i++) ARENA_PUSH(arena, &columns, plan_column(arena, plan, i));
    return columns;
}

Plan *plan_project(Arena *arena, Plan *input, ExprList exprs, const Schema *names) {
    Plan *plan = plan_new(arena, PLAN_PROJECT, input);
    for (size_t i = 0; i < exprs.count; i++) {
        const char *name = names && i < names->count ? names->items[i].name : "";
        ARENA_PUSH(arena, &plan->exprs, exprs.items[i]);
        ARENA_PUSH(arena, &plan->schema, (Field){name, exprs.items[i]->type});
    }
    return plan;
}

Plan *plan_limit(Arena *arena, Plan *input, Limit limit) {
    Plan *plan = plan_new(arena, PLAN_LIMIT, input);
    plan->limit = limit;
    uint64_t wanted = limit.count > NO_LIMIT - limit.offset ? NO_LIMIT : limit.count + limit.offset;
    while (input->kind == PLAN_PROJECT) input = plan_input(input);
    if (input->kind == PLAN_SORT || input->kind == PLAN_FILL) input->limit.count = MIN(input->limit.count, wanted);
    return plan;
}

Plan *plan_distinct(Arena *arena, Plan *input) {
    Plan *plan = plan_new(arena, PLAN_LIMIT_BY, input);
    plan->exprs = plan_columns(arena, input);
    plan->limit.count = 1;
    return plan;
}

/* ---- Pruning ---- */

static void mark_all(const ExprList *exprs, bool *used) {
    VEC_EACH (expr, exprs)
        if (*expr) expr_mark_inputs(*expr, used);
}

static void drop_unneeded_aggregates(Arena *arena, Plan *plan) {
    ExprList *aggregates = &plan->group.aggregates;
    size_t *columns = ARENA_ARRAY(arena, size_t, aggregates->count), kept = 0;
    for (size_t i = 0; i < aggregates->count; i++) {
        columns[kept] = plan->exprs.count + i;
        if (plan->needed[columns[kept]]) aggregates->items[kept++] = aggregates->items[i];
    }
    aggregates->count = kept;
    plan->group.columns = columns;
}

/* See ScanRequest.only_merges_states. */
static bool only_merges_states(Arena *arena, const Plan *plan) {
    const Plan *scan = plan_input(plan);
    bool *read = ARENA_ARRAY(arena, bool, scan->schema.count);
    mark_all(&plan->exprs, read);
    if (scan->scan.request.filter) expr_mark_inputs(scan->scan.request.filter, read);
    for (size_t i = 0; i < scan->schema.count; i++)
        if (read[i] && (type_holds_states(scan->schema.items[i].type) || scan->schema.items[i].type->simple_aggregate))
            return false;
    VEC_EACH (call, &plan->group.aggregates)
        if (!(*call)->aggregate->merges_states || (*call)->arg_count != 1 || (*call)->args[0]->kind != EXPR_INPUT)
            return false;
    return plan->group.aggregates.count;
}

/* See ScanRequest.top. */
static void tell_scan_of_top(Arena *arena, const Plan *sort) {
    ScanTop top = {.limit = sort->limit.count};
    Plan *input = plan_input(sort);
    VEC_EACH (key, &sort->order) {
        ARENA_PUSH(arena, &top.order, (OrderKey){top.keys.count, key->descending, key->nulls_first});
        ARENA_PUSH(arena, &top.keys, plan_column(arena, input, key->column));
    }
    for (; input->kind == PLAN_PROJECT; input = plan_input(input)) {
        VEC_EACH (key, &top.keys) {
            Error too_large;
            *key = expr_substitute(arena, *key, input->exprs.items);
            if (!expr_check_size(*key, &too_large)) return;
        }
    }
    if (input->kind == PLAN_SCAN && expr_list_is_deterministic(&top.keys))
        input->scan.request.top = arena_copy(arena, &top, sizeof top);
}

static void prune(Arena *arena, Plan *plan, const bool *needed);

static void prune_join(Arena *arena, Plan *plan, bool *used) {
    Plan *left = plan_input(plan);
    bool *right_used = used + left->schema.count;
    if (plan->join.residual) expr_mark_inputs(plan->join.residual, used);
    mark_all(&plan->join.left_keys, used);
    mark_all(&plan->join.right_keys, right_used);
    prune(arena, left, used);
    prune(arena, plan->inputs.items[1], right_used);
}

static void prune(Arena *arena, Plan *plan, const bool *needed) {
    plan->needed = plan->scan.request.wanted = needed;
    if (!plan->inputs.count) return;
    Plan *input = plan_input(plan);
    bool *used = ARENA_ARRAY(arena, bool, MAX(input->schema.count, plan->schema.count));
    if (plan->kind == PLAN_PROJECT) {
        for (size_t i = 0; i < plan->exprs.count; i++)
            if (!needed[i]) plan->exprs.items[i] = NULL;
    } else if (plan->kind == PLAN_AGGREGATE) {
        drop_unneeded_aggregates(arena, plan);
        mark_all(&plan->group.aggregates, used);
        if (input->kind == PLAN_SCAN) input->scan.request.only_merges_states = only_merges_states(arena, plan);
    } else {
        memcpy(used, needed, plan->schema.count);
    }
    if (plan->kind == PLAN_SORT && plan->limit.count != NO_LIMIT) tell_scan_of_top(arena, plan);
    if (plan->kind == PLAN_JOIN) {
        prune_join(arena, plan, used);
        return;
    }
    mark_all(&plan->exprs, used);
    if (plan->condition) expr_mark_inputs(plan->condition, used);
    VEC_EACH (key, &plan->order) used[key->column] = true;
    VEC_EACH (each, &plan->inputs) prune(arena, *each, used);
}

void plan_prune(Arena *arena, Plan *root) {
    prune(arena, root, memset(ARENA_ARRAY(arena, bool, root->schema.count), true, root->schema.count));
}
