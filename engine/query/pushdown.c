/* Moves conditions towards the tables, and turns equalities between the sides of a join into its keys. */
#include "engine/query/plan.h"

/* A condition is not moved below a projection if writing that out could make it larger than this. */
enum { MOVED_SIZE_MAX = 20000 };
/* Conditions beyond this many move as one, since each move rebuilds the conjunction that it joins. */
enum { SEPARATE_CONDITIONS_MAX = 64 };

static bool push(const Planning *planning, Plan **slot, const Expr *condition, Error *err);

/* Earlier conditions stay first, since they may guard later ones against failing. */
static bool add_condition(const Planning *planning, const Expr **all, const Expr *condition, Error *err) {
    ExprList conditions = {0};
    if (*all) expr_split_conjunction(planning->arena, *all, &conditions);
    expr_list_intern(planning->arena, &conditions, condition);
    return expr_conjunction(planning, &conditions, all, err);
}

static bool split_condition(const Planning *planning, const Expr *condition, ExprList *out, Error *err) {
    expr_split_conjunction(planning->arena, condition, out);
    if (out->count <= SEPARATE_CONDITIONS_MAX) return true;
    ExprList rest = {out->items + SEPARATE_CONDITIONS_MAX, out->count - SEPARATE_CONDITIONS_MAX};
    out->count = SEPARATE_CONDITIONS_MAX + 1;
    return expr_conjunction(planning, &rest, rest.items, err);
}

static bool stay_above(const Planning *planning, Plan **plan, const Expr *condition, Error *err) {
    if ((*plan)->kind != PLAN_FILTER) *plan = plan_new(planning->arena, PLAN_FILTER, *plan);
    return add_condition(planning, &(*plan)->condition, condition, err);
}

static bool reads_within(const Expr *expr, size_t begin, size_t end) {
    if (expr->kind == EXPR_INPUT) return expr->input >= begin && expr->input < end;
    for (size_t i = 0; i < expr->arg_count; i++)
        if (expr->args[i]->traits & TRAIT_INPUT && !reads_within(expr->args[i], begin, end)) return false;
    return true;
}

/* The condition in terms of the input that `exprs` read, or NULL if it cannot be moved there. */
static const Expr *written_out(Arena *arena, const Expr *condition, const ExprList *exprs) {
    if (!reads_within(condition, 0, exprs->count)) return NULL;
    const Expr *moved = expr_substitute(arena, condition, exprs->items);
    bool fits = moved->size <= MAX(condition->size, (uint32_t)MOVED_SIZE_MAX) && moved->depth <= EXPR_DEPTH_MAX;
    return fits && !(moved->traits & TRAIT_PER_ROW) ? moved : NULL;
}

/* ---- Joins ---- */

static size_t left_width(const Plan *join) { return plan_input(join)->schema.count; }

static bool reads_left(const Plan *join, const Expr *expr) { return reads_within(expr, 0, left_width(join)); }
static bool reads_right(const Plan *join, const Expr *expr) {
    return reads_within(expr, left_width(join), left_width(join) + join->inputs.items[1]->schema.count);
}

/* For an expression that reads only the right side. */
static const Expr *over_right(Arena *arena, const Plan *join, const Expr *expr) {
    const Plan *right = join->inputs.items[1];
    AUTO(memory) const Expr **inputs = NEW_ZEROED_ARRAY(const Expr *, join->schema.count);
    for (size_t i = 0; i < right->schema.count; i++) inputs[left_width(join) + i] = plan_column(arena, right, i);
    return expr_substitute(arena, expr, inputs);
}

static bool convert_key(const Planning *planning, const Expr **key, const Type *to, Error *err) {
    if ((*key)->type->plain == to->plain) return true;
    return expr_cast(planning, *key, type_with_nullable(to->plain, (*key)->type->nullable), CAST_PLAIN, key, err);
}

/* False if the two cannot be hashed alike, and must be compared pair by pair. */
static bool unify_keys(const Planning *planning, const Expr **left, const Expr **right) {
    Error ignored;
    const Type *left_type = (*left)->type, *right_type = (*right)->type, *common;
    if (type_common(left_type, right_type, &common, &ignored))
        return convert_key(planning, left, common, &ignored) && convert_key(planning, right, common, &ignored);
    return type_is_number(left_type) && type_is_number(right_type) &&
           expr_cast(planning, *right, type_nullable(left_type->plain), CAST_ACCURATE_OR_NULL, right, &ignored);
}

/* For a comparison. False unless it has one side of the join on each side. */
static bool add_as_keys(const Planning *planning, Plan *join, const Expr *condition) {
    if (condition->traits & TRAIT_PER_ROW) return false;
    bool swapped = !reads_left(join, condition->args[0]);
    const Expr *left = condition->args[swapped], *right = condition->args[!swapped];
    if (!(left->traits & right->traits & TRAIT_INPUT) || !reads_left(join, left) || !reads_right(join, right))
        return false;
    right = over_right(planning->arena, join, right);
    if (!unify_keys(planning, &left, &right)) return false;
    ARENA_PUSH(planning->arena, &join->join.left_keys, left);
    ARENA_PUSH(planning->arena, &join->join.right_keys, right);
    return true;
}

static bool add_to_join(const Planning *planning, Plan *join, const Expr *condition, Error *err) {
    AstJoinKind kind = join->join.kind;
    bool movable = !(condition->traits & TRAIT_PER_ROW);
    if (movable && reads_left(join, condition) && (kind == AST_JOIN_INNER || kind == AST_JOIN_RIGHT))
        return push(planning, &join->inputs.items[0], condition, err);
    if (movable && reads_right(join, condition) && (kind == AST_JOIN_INNER || kind == AST_JOIN_LEFT))
        return push(planning, &join->inputs.items[1], over_right(planning->arena, join, condition), err);
    return (expr_is_call(condition, "equals") && add_as_keys(planning, join, condition)) ||
           add_condition(planning, &join->join.residual, condition, err);
}

bool plan_join_on(const Planning *planning, Plan *join, const Expr *condition, Error *err) {
    ExprList conditions = {0};
    TRY(split_condition(planning, condition, &conditions, err));
    VEC_EACH (each, &conditions) TRY(add_to_join(planning, join, *each, err));
    return true;
}

bool plan_asof_join_on(const Planning *planning, Plan *join, const Expr *condition, Error *err) {
    ExprList conditions = {0};
    TRY(split_condition(planning, condition, &conditions, err));
    const Expr *order = NULL;
    VEC_EACH (each, &conditions) {
        if (order || expr_is_call(*each, "equals") || reads_left(join, *each) || reads_right(join, *each))
            TRY(add_to_join(planning, join, *each, err));
        else
            order = *each;
    }
    bool is_less = order && (expr_is_call(order, "less") || expr_is_call(order, "lessOrEquals"));
    bool is_greater = order && (expr_is_call(order, "greater") || expr_is_call(order, "greaterOrEquals"));
    if (!(is_less || is_greater) || join->join.residual || !add_as_keys(planning, join, order))
        return FAIL(err, ERR_INVALID_JOIN_ON_EXPRESSION,
                    "the ON of an ASOF JOIN takes equalities and one of <, <=, > and >= between the two sides");
    join->join.looks_ahead = is_less == reads_left(join, order->args[0]);
    join->join.skips_equal = expr_is_call(order, "less") || expr_is_call(order, "greater");
    return true;
}

/* Puts the left keys in place of the USING columns, which is right unless a row can lack its left side. */
static const Expr *without_using_columns(Arena *arena, const Plan *plan, const Expr *condition) {
    ExprList columns = plan_columns(arena, plan);
    size_t count = plan->join.using_count;
    for (size_t i = 0; i < count; i++) columns.items[columns.count - count + i] = plan->join.left_keys.items[i];
    return written_out(arena, condition, &columns);
}

static bool push_into_join(const Planning *planning, Plan **slot, const Expr *condition, Error *err) {
    Plan *plan = *slot;
    const Join *join = &plan->join;
    if (join->kind == AST_JOIN_RIGHT && reads_right(plan, condition))
        return push(planning, &plan->inputs.items[1], over_right(planning->arena, plan, condition), err);
    const Expr *moved = without_using_columns(planning->arena, plan, condition);
    if (moved && join->kind == AST_JOIN_LEFT && reads_left(plan, moved))
        return push(planning, &plan->inputs.items[0], moved, err);
    if (moved && join->kind == AST_JOIN_INNER && join->strictness == AST_STRICT_ALL)
        return add_to_join(planning, plan, moved, err);
    return stay_above(planning, slot, condition, err);
}

/* ---- The other nodes ---- */

/* Whether dropping rows of the input does what dropping them from the output would. */
static bool commutes(const Plan *plan, const Expr *condition) {
    switch (plan->kind) {
    case PLAN_SORT: return plan->limit.count == NO_LIMIT;
    case PLAN_UNION: return true;
    case PLAN_ARRAY_JOIN: return reads_within(condition, 0, plan_input(plan)->schema.count);
    case PLAN_LIMIT_BY: /* Only DISTINCT. */
        for (size_t i = 0; i < plan->exprs.count; i++)
            if (plan->exprs.items[i]->kind != EXPR_INPUT || plan->exprs.items[i]->input != i) return false;
        return reads_within(condition, 0, plan->exprs.count);
    default: return false;
    }
}

/* Only comparisons, which cannot fail, may overtake a condition that might be their guard. */
static bool cannot_fail(const Expr *expr) {
    static const char *const safe[] = {"equals", "notEquals", "less", "lessOrEquals", "greater",  "greaterOrEquals",
                                       "and",    "or",        "not",  "isNull",       "isNotNull"};
    bool ok = expr->kind == EXPR_INPUT || expr->kind == EXPR_IN;
    for (size_t i = 0; i < COUNT_OF(safe); i++) ok |= expr_is_call(expr, safe[i]);
    for (size_t i = 0; ok && i < expr->arg_count; i++) ok = cannot_fail(expr->args[i]);
    return ok || expr_is_uniform(expr);
}

static bool push_past_filter(const Planning *planning, Plan **slot, const Expr *condition, Error *err) {
    Plan *filter = *slot, *input = plan_input(filter);
    if (!cannot_fail(condition)) return stay_above(planning, slot, condition, err);
    TRY(push(planning, &filter->inputs.items[0], condition, err));
    if (plan_input(filter) == input) return true;
    filter->inputs.items[0] = input; /* It got no further, so one filter does for both. */
    return stay_above(planning, slot, condition, err);
}

static bool push(const Planning *planning, Plan **slot, const Expr *condition, Error *err) {
    Plan *plan = *slot;
    if (plan->kind == PLAN_SCAN) return add_condition(planning, &plan->scan.request.filter, condition, err);
    if (condition->traits & TRAIT_PER_ROW) return stay_above(planning, slot, condition, err);
    if (plan->kind == PLAN_FILTER) return push_past_filter(planning, slot, condition, err);
    if (plan->kind == PLAN_JOIN) return push_into_join(planning, slot, condition, err);
    bool has_plain_keys = plan->kind == PLAN_AGGREGATE && plan->exprs.count && !plan->group.sets.count;
    const Expr *moved = NULL;
    if (plan->kind == PLAN_PROJECT || has_plain_keys)
        moved = written_out(planning->arena, condition, &plan->exprs);
    else if (commutes(plan, condition))
        moved = condition;
    if (!moved) return stay_above(planning, slot, condition, err);
    VEC_EACH (input, &plan->inputs) TRY(plan_filter(planning, input, moved, err));
    return true;
}

static bool is_always_true(const Expr *condition) {
    const Column *value = condition->constant;
    return value && !column_is_null(value, 0) && column_float(value, 0) != 0;
}

bool plan_filter(const Planning *planning, Plan **plan, const Expr *condition, Error *err) {
    ExprList conditions = {0};
    TRY(split_condition(planning, condition, &conditions, err));
    VEC_EACH (each, &conditions)
        if (!is_always_true(*each)) TRY(push(planning, plan, *each, err));
    return true;
}
