/* Expressions with their names and types resolved. One evaluator serves queries, views, defaults, keys and TTL. */
#pragma once

#include "engine/columns/batch.h"
#include "engine/functions/function.h"

typedef struct AstExpr AstExpr;

typedef enum ExprKind {
    EXPR_INPUT,     /* Column `input` of the batch. */
    EXPR_CONSTANT,  /* `constant`. */
    EXPR_CALL,      /* `call` on `args`. A conversion that the user did not write is a call named _CAST. */
    EXPR_IN,        /* Whether args[0] is in `set`, or else among the rows of `subquery`. */
    EXPR_LAMBDA,    /* The array of args[0] for each element of the arrays that follow it. */
    EXPR_FOLD,      /* args[0] of the total so far and of each element of those arrays. The last is the first total. */
    EXPR_PARAMETER, /* Parameter `input` of the enclosing lambdas, counted from the outermost. */
    EXPR_SUBQUERY,  /* The value of `subquery`. */
    /* The planner turns the rest into plan nodes, so they are never evaluated. */
    EXPR_AGGREGATE,
    EXPR_GROUPING,
    EXPR_WINDOW,
    EXPR_ARRAY_JOIN,
} ExprKind;

/* What an expression holds, at any depth. */
typedef enum ExprTraits {
    TRAIT_INPUT = 1 << 0,
    TRAIT_PER_RUN = 1 << 1,
    TRAIT_PER_ROW = 1 << 2,
    TRAIT_AGGREGATE = 1 << 3,
    TRAIT_WINDOW = 1 << 4,
    TRAIT_ARRAY_JOIN = 1 << 5,
    TRAITS_OF_PLAN_NODES = TRAIT_AGGREGATE | TRAIT_WINDOW | TRAIT_ARRAY_JOIN,
} ExprTraits;

/* A tree whose nodes may be shared. */
typedef struct Expr Expr;
struct Expr {
    ExprKind kind;
    const Type *type;
    const Expr *const *args;
    size_t arg_count;
    size_t input;           /* For a lambda, the number of its first parameter. */
    const Column *constant; /* Flat, of one row. */
    const Call *call;
    const struct KeyTable *set;
    const struct Subquery *subquery;
    const Aggregate *aggregate;
    const struct WindowCall *window;
    bool negated;       /* NOT IN. */
    bool unpacks_tuple; /* A lambda's parameters are the fields of its one array's elements. */

    /* These follow from the above. */
    ExprTraits traits;
    uint64_t free_parameters; /* Bit i: it reads parameter i of a lambda outside it. */
    uint64_t hash;
    uint32_t size, depth; /* As if no node were shared. */
};

/* Binds an expression without aggregates over `inputs`. */
MUST_USE bool expr_bind(const Planning *planning, const AstExpr *ast, const Schema *inputs, const Expr **out,
                        Error *err);
/* The same, where a column's name may be qualified. */
MUST_USE bool expr_bind_in_table(const Planning *planning, const AstExpr *ast, const char *database, const char *table,
                                 const Schema *inputs, const Expr **out, Error *err);
/* The same, where each of `names` stands for an expression. */
MUST_USE bool expr_bind_over(const Planning *planning, const AstExpr *ast, const char *const *names,
                             const Expr *const *values, size_t count, const Expr **out, Error *err);

static inline bool expr_has_lambda(const Expr *expr) { return expr->kind == EXPR_LAMBDA || expr->kind == EXPR_FOLD; }

/* These build expressions directly. */
const Expr *expr_input(Arena *arena, size_t input, const Type *type);
const Expr *expr_constant(Arena *arena, const Column *column, size_t row);
MUST_USE bool expr_call(const Planning *planning, const char *function, const Expr *const *args, size_t arg_count,
                        const Expr **out, Error *err);
MUST_USE bool expr_cast_to_store(const Planning *planning, const Expr *expr, const Type *to, const Expr **out,
                                 Error *err);

bool expr_equal(const Expr *a, const Expr *b);
void expr_mark_inputs(const Expr *expr, bool *used); /* Sets used[i] for each input that it reads. */
/* Whether it has one value throughout a run: it reads no input and calls nothing FUNCTION_PER_ROW. */
bool expr_is_uniform(const Expr *expr);
bool expr_is_deterministic(const Expr *expr); /* Whether equal inputs give equal results in every run. */

/* The result has the expression's type, and any form. */
MUST_USE bool expr_eval(const Expr *expr, const Exec *exec, const Batch *in, Column **out, Error *err);
/* Gives one column for each expression, computing what they share once. A NULL expression gives a NULL column. */
MUST_USE bool expr_eval_list(const Expr *const *exprs, size_t count, const Exec *exec, const Batch *in, Batch **out,
                             Error *err);
/* The rows for which the condition is neither zero nor NULL. */
MUST_USE bool expr_select(const Expr *condition, const Exec *exec, const Batch *in, Selection *out, Error *err);
/* The members of an EXPR_IN that is not negated, as a column of the type of args[0]; else NULL. */
MUST_USE bool expr_in_members(const Expr *expr, const Exec *exec, Column **out, Error *err);

/* For Exec.run, where expressions are evaluated outside a query: their subqueries then run once and not per batch. */
typedef struct RunState RunState;
RunState *run_state_new(void);
void run_state_release(RunState **run);
