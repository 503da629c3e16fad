/* From a syntax tree to a plan: the state of the binder, and what its files offer each other. */
#pragma once

#include "engine/query/plan.h"

/* The WITH clauses in force, innermost first. A link has either a query or, inside a named query, that one to hide. */
typedef struct With {
    const AstQuery *query;
    const AstNamedQuery *hidden;
    const struct With *outer;
} With;

/* Shared by everything that one statement plans. */
typedef struct Planner {
    size_t depth, query_depth, steps; /* Against names that expand without end. */
    const AstQuery *root;
    const Settings *root_settings;
    bool feeding; /* Tables equal to the first one become PLAN_FED. */
    VEC(Plan *) fed;
} Planner;

/* A column that FROM offers. */
typedef struct SourceColumn {
    const char *name;
    const char *table_alias, *database, *table; /* Any may be NULL. */
    size_t source;                              /* Which table of the join, from 0. */
    const Expr *expr;                           /* Over the plan of FROM. */
    bool hidden;                                /* From `*`. */
    bool needs_qualifier;                       /* A USING column stands in for it. */
} SourceColumn;
typedef VEC(SourceColumn) SourceColumns;

/* A parameter of a lambda or of a SQL function. */
typedef struct Local {
    const char *name;
    const Expr *value;
    const struct Local *outer;
} Local;

typedef struct Locals {
    const Local *innermost;
    size_t lambda_parameters;
} Locals;

typedef struct Alias {
    const char *name;
    const AstExpr *ast;
    const Type *type; /* Declared, for an ALIAS column. */
    Locals locals;    /* Where it was defined. */
    bool inherited;   /* From an outer WITH, so a column of its name comes first. */
    bool binding;     /* Within its own definition, its name means the column. */
    const Expr *bound;
} Alias;

/* The names of one SELECT. */
typedef struct Scope {
    Planner *planner;
    Planning planning;
    const With *with;
    const struct Scope *outer; /* Of a subquery in an expression. */
    const AstQuery *query;     /* NULL for an expression on its own. */
    SourceColumns columns;
    size_t source_count;
    VEC(Alias *) aliases;
    Locals locals;
    size_t open_branches; /* Arguments of if and its kin being bound, which may never be evaluated. */
    size_t subqueries_named;
} Scope;

/* ---- names.c ---- */

Alias *scope_add_alias(Scope *scope, const char *name, const AstExpr *ast);
/* Declares the aliases anywhere in the expression, except inside lambdas and subqueries. Accepts NULL. */
MUST_USE bool scope_declare_aliases(Scope *scope, const AstExpr *ast, Error *err);
Alias *scope_find_alias(const Scope *scope, const char *name);
void scope_forget_bound_aliases(Scope *scope);                              /* For when the columns have changed. */
SourceColumn *columns_find(const SourceColumns *columns, const char *name); /* The first that needs no qualifier. */
MUST_USE bool bind_alias(Scope *scope, Alias *alias, const Expr **out, Error *err);
MUST_USE bool bind_identifier(Scope *scope, const AstExpr *ast, const Expr **out, Error *err);
bool scope_knows(const Scope *scope, const AstExpr *identifier);
/* For `*` and untuple. The second appends those columns; `names` may be NULL. */
bool stands_for_columns(const AstExpr *ast);
MUST_USE bool bind_columns(Scope *scope, const AstExpr *ast, ExprList *exprs, Schema *names, Error *err);
const char *scope_result_name(Scope *scope, const AstExpr *ast);

/* ---- bind.c and bind_*.c ---- */

/* Counts a step of work and a level of nesting, which the caller undoes in planner->depth. */
MUST_USE bool planner_descend(Planner *planner, Error *err);
MUST_USE bool bind_expr(Scope *scope, const AstExpr *ast, const Expr **out, Error *err);
MUST_USE bool bind_unaliased(Scope *scope, const AstExpr *ast, const Expr **out, Error *err);
MUST_USE bool bind_list(Scope *scope, const AstExprList *asts, ExprList *out, Error *err);
/* Each names `place` in its errors. */
MUST_USE bool bind_constant(Scope *scope, const AstExpr *ast, const char *place, const Expr **out, Error *err);
MUST_USE bool bind_count(Scope *scope, const AstExpr *ast, const char *place, ErrorCode code, uint64_t *out,
                         Error *err);
MUST_USE bool bind_condition(Scope *scope, const AstExpr *ast, const char *place, ExprTraits refused, const Expr **out,
                             Error *err);
MUST_USE bool refuse_traits(const Expr *expr, ExprTraits refused, const char *place, Error *err);
MUST_USE bool check_comparable(const Expr *expr, const char *place, Error *err);
MUST_USE bool bind_subcolumn(Scope *scope, const char *const *path, size_t count, const Expr **expr, Error *err);
MUST_USE bool bind_array_join(Scope *scope, const Expr *array, const Expr **out, Error *err);
MUST_USE bool bind_in(Scope *scope, const AstExpr *ast, bool negated, const Expr **out, Error *err);
MUST_USE bool bind_subquery(Scope *scope, const AstExpr *ast, const Expr **out, Error *err);
MUST_USE bool bind_aggregate(Scope *scope, const AstExpr *ast, const Expr **out, Error *err);
MUST_USE bool bind_window(Scope *scope, const AstExpr *ast, const Expr **out, Error *err);
bool is_window_function(const char *name);
MUST_USE bool bind_fill(Scope *scope, const AstOrder *ast, const Type *type, const Fill **out, Error *err);

/* ---- plan_*.c ---- */

/* Plans a query nested in `parent`, of which only the planning, WITH clauses and outer scope count. */
MUST_USE bool plan_query(const Scope *parent, const AstQuery *ast, Plan **out, Error *err);
MUST_USE bool plan_select(Scope *scope, Plan **out, Error *err);
/* Plans FROM with its joins, and fills scope->columns. */
MUST_USE bool plan_from(Scope *scope, Plan **out, Error *err);
/* Appends the table's columns, which read *out. A NULL table has one row. */
MUST_USE bool plan_table(Scope *scope, const AstTable *table, Plan **out, SourceColumns *columns, Error *err);
MUST_USE bool plan_check_depth(const Plan *plan, Error *err);
