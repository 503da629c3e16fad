/* Expressions with their names and types resolved. One evaluator serves queries, views, defaults, keys and TTL. */
#pragma once

#include "engine/columns/batch.h"
#include "engine/functions/function.h"

typedef struct AstExpr AstExpr;

typedef enum ExprKind {
    EXPR_INPUT,    /* Column `input` of the batch. */
    EXPR_CONSTANT, /* `constant`. */
    EXPR_CALL,     /* `call` on `args`. */
    EXPR_IN,       /* Whether args[0] is in a set. */
    EXPR_LAMBDA,   /* A lambda applied to the elements of arrays. */
    EXPR_SUBQUERY, /* A scalar subquery's value. */
} ExprKind;

typedef struct Expr Expr;
struct Expr {
    ExprKind kind;
    const Type *type;
    const Expr *const *args;
    size_t arg_count;
    size_t input;
    const Column *constant; /* Flat, of one row. */
    const Call *call;
};

/* Binds an expression without aggregates over `inputs`. */
MUST_USE bool expr_bind(const Planning *planning, const AstExpr *ast, const Schema *inputs, const Expr **out,
                        Error *err);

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
/* The members of an EXPR_IN that is not negated, as a column of the type of args[0]; else NULL. */
MUST_USE bool expr_in_members(const Expr *expr, const Exec *exec, Column **out, Error *err);
