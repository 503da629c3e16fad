/* What the binder, the planner and the evaluator share about expressions. */
#pragma once

#include "engine/columns/key_table.h"
#include "engine/functions/cast.h"
#include "engine/query/expr.h"

/* Aliases and SQL functions expand, so these bound the tree that results and not the text. */
enum { EXPR_SIZE_MAX = 500000, EXPR_DEPTH_MAX = 512, LAMBDA_PARAMETERS_MAX = 64 };

typedef VEC(const Expr *) ExprList;

/* A query inside an expression. It runs at most once in a run. */
typedef struct Subquery {
    const struct Plan *plan; /* One column for a value; for IN, one for each key of the set. */
    bool empty_is_default;   /* Otherwise a value needs exactly one row. */
    const struct AstQuery *ast;
    const void *scope; /* The same text in the same scope is the same query. */
} Subquery;

/* ---- Building ---- */

/* Copies the node and its list of arguments, and fills in what follows from them. */
const Expr *expr_make(Arena *arena, Expr node);
const Expr *expr_literal(Arena *arena, const Literal *literal);
const Expr *expr_default(Arena *arena, const Type *type);
MUST_USE bool expr_check_size(const Expr *expr, Error *err);
MUST_USE bool expr_cast(const Planning *planning, const Expr *expr, const Type *to, CastMode mode, const Expr **out,
                        Error *err);
/* Like expr_call, but without folding. A function that takes a lambda gets its two arrays, and arity is unchecked. */
MUST_USE bool expr_apply(const Planning *planning, const FunctionDef *def, const Expr *const *args, size_t arg_count,
                         const Expr **out, Error *err);
/* Replaces each path into a JSON column among `args` by a reading of the type that the function needs. */
MUST_USE bool json_paths_take_types(const Planning *planning, const FunctionDef *def, const Expr **args,
                                    size_t arg_count, Error *err);
MUST_USE bool expr_check_arity(const FunctionDef *def, size_t arg_count, Error *err);
/* Replaces an expression by its value if that is known when planning. A failure leaves it as it was. */
MUST_USE bool expr_fold(Arena *arena, const Expr **expr, Error *err);
/* The type of a function of `args` that gives `result`, by the rules for Nullable and LowCardinality. */
const Type *expr_result_type(const Type *result, const Expr *const *args, size_t arg_count);
/* and() of the conditions; NULL for none. */
MUST_USE bool expr_conjunction(const Planning *planning, const ExprList *conditions, const Expr **out, Error *err);
void expr_split_conjunction(Arena *arena, const Expr *condition, ExprList *conditions);

/* `replace` gives what stands in for a node, or NULL to have its arguments rewritten. Types must not change. */
typedef const Expr *(*ExprReplace)(void *context, const Expr *expr);
const Expr *expr_rewrite(Arena *arena, const Expr *expr, ExprReplace replace, void *context);
const Expr *expr_substitute(Arena *arena, const Expr *expr, const Expr *const *inputs);

size_t expr_list_find(const ExprList *list, const Expr *expr); /* An index, or NOT_FOUND. */
size_t expr_list_intern(Arena *arena, ExprList *list, const Expr *expr);
bool expr_list_is_deterministic(const ExprList *list); /* It may hold NULLs. */
bool expr_is_call(const Expr *expr, const char *function);
/* Whether the function evaluates an argument only for the rows that its earlier arguments leave open. */
bool function_short_circuits(const FunctionDef *def);

/* ---- Evaluating ---- */

/* Runs a call on arguments of any form, by the contract in function.h. */
MUST_USE bool call_run(const Expr *expr, const Exec *exec, Column *const *args, size_t rows, Column **out, Error *err);
/* column_flatten, if memory allows: constants and dictionaries can grow without bound. */
MUST_USE bool flatten_admitted(const Column *column, Column **out, Error *err);
/* `rows` rows, of which the selected ones take `values` in turn and the others are defaults. */
Column *scatter_rows(const Column *values, Selection selected, size_t rows);
Column *column_coded_by(const Column *values, const uint32_t *codes, size_t rows); /* A dictionary. */
MUST_USE bool arrays_check_lengths(const Column *a, const Column *b, const char *user, Error *err);
/* The rows in which no column is NULL. */
Selection rows_without_nulls(Column *const *columns, size_t count, size_t rows);

/* A set for values of `type`. It has one key for each field of a tuple, and holds no NULL. */
KeyTable *set_new(const Type *type);
MUST_USE bool set_add(KeyTable *set, const Batch *keys, Error *err);
MUST_USE bool set_test(const Expr *in, const Exec *exec, const Column *values, Column **out, Error *err);
MUST_USE bool subquery_value(const Expr *expr, const Exec *exec, size_t rows, Column **out, Error *err);
