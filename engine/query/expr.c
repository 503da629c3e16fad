/* Making, comparing and rewriting expression trees. */
#include "engine/aggregates/aggregate.h"
#include "engine/base/hash.h"
#include "engine/columns/compare.h"
#include "engine/query/expr_internal.h"
#include "engine/sql/ast.h"

static ExprTraits own_traits(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_INPUT: return TRAIT_INPUT;
    case EXPR_CALL:
        return (expr->call->def->flags & FUNCTION_PER_RUN ? TRAIT_PER_RUN : 0) |
               (expr->call->def->flags & FUNCTION_PER_ROW ? TRAIT_PER_ROW : 0);
    case EXPR_AGGREGATE:
    case EXPR_GROUPING: return TRAIT_AGGREGATE;
    case EXPR_WINDOW: return TRAIT_WINDOW;
    case EXPR_ARRAY_JOIN: return TRAIT_ARRAY_JOIN;
    default: return expr->subquery ? TRAIT_PER_RUN : 0;
    }
}

static uint64_t own_hash(const Expr *expr) {
    uint64_t hash = hash_combine((uintptr_t)expr->type + expr->kind, expr->input);
    if (expr->call) hash = hash_combine(hash, (uintptr_t)expr->call->def);
    if (expr->constant && !type_holds_states(expr->type)) column_hash(expr->constant, &hash);
    return hash;
}

const Expr *expr_make(Arena *arena, Expr node) {
    node.args = arena_copy(arena, (const void *)node.args, node.arg_count * sizeof *node.args);
    node.traits = own_traits(&node);
    node.hash = own_hash(&node);
    node.free_parameters = node.kind == EXPR_PARAMETER ? 1ULL << node.input : 0;
    node.size = node.depth = 1;
    for (size_t i = 0; i < node.arg_count; i++) {
        const Expr *arg = node.args[i];
        uint64_t outer = expr_has_lambda(&node) && i == 0 ? (1ULL << node.input) - 1 : UINT64_MAX;
        node.traits |= arg->traits;
        node.free_parameters |= arg->free_parameters & outer;
        node.hash = hash_combine(node.hash, arg->hash);
        node.size = MIN(node.size + arg->size, EXPR_SIZE_MAX + 1U);
        node.depth = MAX(node.depth, arg->depth + 1);
    }
    return arena_copy(arena, &node, sizeof node);
}

bool expr_check_size(const Expr *expr, Error *err) {
    if (expr->depth > EXPR_DEPTH_MAX)
        return FAIL(err, ERR_TOO_DEEP_AST, "the expression is more than %d deep once its aliases are expanded",
                    EXPR_DEPTH_MAX);
    return expr->size <= EXPR_SIZE_MAX ||
           FAIL(err, ERR_TOO_BIG_AST, "the expression has more than %d parts once its aliases are expanded",
                EXPR_SIZE_MAX);
}

const Expr *expr_input(Arena *arena, size_t input, const Type *type) {
    return expr_make(arena, (Expr){.kind = EXPR_INPUT, .type = type, .input = input});
}

static const Expr *constant_of(Arena *arena, Column *owned) {
    return expr_make(
        arena, (Expr){.kind = EXPR_CONSTANT, .type = owned->type, .constant = column_give_to_arena(owned, arena)});
}

const Expr *expr_constant(Arena *arena, const Column *column, size_t row) {
    AUTO(column) Column *constant = column_new_constant(column, row, 1);
    return constant_of(arena, column_retain(constant->values));
}

const Expr *expr_literal(Arena *arena, const Literal *literal) {
    return constant_of(arena, column_from_literal(literal));
}

const Expr *expr_default(Arena *arena, const Type *type) {
    AUTO(column) Column *defaults = column_new_defaults(type, 1);
    return expr_constant(arena, defaults, 0);
}

/* Stricter than column_compare, which cannot tell 0 from -0. */
static bool constants_equal(const Column *a, const Column *b) {
    if (a == b) return true;
    if (type_holds_states(a->type) || column_compare(a, 0, b, 0)) return false;
    return !type_is_float(a->type) || column_is_null(a, 0) || !memcmp(a->data, b->data, a->type->width);
}

static bool sets_equal(const KeyTable *a, const KeyTable *b) {
    if (a == b) return true;
    if (!a || !b || key_table_count(a) != key_table_count(b)) return false;
    const Batch *a_keys = key_table_keys(a), *b_keys = key_table_keys(b);
    for (size_t i = 0; i < a_keys->column_count; i++)
        for (size_t row = 0; row < a_keys->rows; row++)
            if (column_compare(a_keys->columns[i], row, b_keys->columns[i], row)) return false;
    return true;
}

static bool subqueries_equal(const Subquery *a, const Subquery *b) {
    return a == b || (a && b && a->scope == b->scope && a->empty_is_default == b->empty_is_default &&
                      ast_query_equal(a->ast, b->ast));
}

static bool aggregates_equal(const Aggregate *a, const Aggregate *b) {
    if (strcmp(a->name, b->name) != 0 || a->parameter_count != b->parameter_count) return false;
    for (size_t i = 0; i < a->parameter_count; i++) {
        const Literal *x = &a->parameters[i], *y = &b->parameters[i];
        if (x->kind != y->kind) return false;
        if (x->kind == LITERAL_STRING ? !str_equal(x->text, y->text) : x->unsigned_value != y->unsigned_value)
            return false;
    }
    return true;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b) return true;
    if (a->hash != b->hash || a->kind != b->kind || a->type != b->type || a->input != b->input ||
        a->arg_count != b->arg_count || a->negated != b->negated || a->window != b->window)
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i])) return false;
    switch (a->kind) {
    case EXPR_CONSTANT: return constants_equal(a->constant, b->constant);
    case EXPR_CALL: return a->call->def == b->call->def && a->call->zone == b->call->zone;
    case EXPR_AGGREGATE: return aggregates_equal(a->aggregate, b->aggregate);
    default: return sets_equal(a->set, b->set) && subqueries_equal(a->subquery, b->subquery);
    }
}

void expr_mark_inputs(const Expr *expr, bool *used) {
    if (expr->kind == EXPR_INPUT) used[expr->input] = true;
    for (size_t i = 0; i < expr->arg_count; i++)
        if (expr->args[i]->traits & TRAIT_INPUT) expr_mark_inputs(expr->args[i], used);
}

bool expr_is_uniform(const Expr *expr) { return !(expr->traits & ~TRAIT_PER_RUN) && !expr->free_parameters; }
bool expr_is_deterministic(const Expr *expr) { return !(expr->traits & (TRAIT_PER_RUN | TRAIT_PER_ROW)); }

bool expr_is_call(const Expr *expr, const char *function) {
    return expr->kind == EXPR_CALL && !strcmp(expr->call->def->name, function);
}

const Expr *expr_rewrite(Arena *arena, const Expr *expr, ExprReplace replace, void *context) {
    const Expr *replacement = replace(context, expr);
    if (replacement || !expr->arg_count) return replacement ? replacement : expr;
    AUTO(memory) const Expr **args = NEW_ARRAY(const Expr *, expr->arg_count);
    bool changed = false;
    for (size_t i = 0; i < expr->arg_count; i++) {
        args[i] = expr_rewrite(arena, expr->args[i], replace, context);
        changed |= args[i] != expr->args[i];
    }
    if (!changed) return expr;
    Expr copy = *expr;
    copy.args = args;
    return expr_make(arena, copy);
}

static const Expr *replace_input(void *context, const Expr *expr) {
    const Expr *const *inputs = context;
    if (!(expr->traits & TRAIT_INPUT)) return expr;
    return expr->kind == EXPR_INPUT ? inputs[expr->input] : NULL;
}

const Expr *expr_substitute(Arena *arena, const Expr *expr, const Expr *const *inputs) {
    return expr_rewrite(arena, expr, replace_input, (void *)inputs);
}

size_t expr_list_find(const ExprList *list, const Expr *expr) {
    for (size_t i = 0; i < list->count; i++)
        if (expr_equal(list->items[i], expr)) return i;
    return NOT_FOUND;
}

size_t expr_list_intern(Arena *arena, ExprList *list, const Expr *expr) {
    size_t index = expr_list_find(list, expr);
    if (index != NOT_FOUND) return index;
    ARENA_PUSH(arena, list, expr);
    return list->count - 1;
}

void expr_split_conjunction(Arena *arena, const Expr *condition, ExprList *conditions) {
    if (!expr_is_call(condition, "and")) {
        ARENA_PUSH(arena, conditions, condition);
        return;
    }
    for (size_t i = 0; i < condition->arg_count; i++) expr_split_conjunction(arena, condition->args[i], conditions);
}

bool expr_conjunction(const Planning *planning, const ExprList *conditions, const Expr **out, Error *err) {
    if (conditions->count > 1) {
        const FunctionDef *def;
        return function_find("and", &def, err) &&
               expr_apply(planning, def, conditions->items, conditions->count, out, err);
    }
    *out = conditions->count ? conditions->items[0] : NULL;
    return true;
}

bool expr_list_is_deterministic(const ExprList *list) {
    VEC_EACH (expr, list) TRY(!*expr || expr_is_deterministic(*expr));
    return true;
}
