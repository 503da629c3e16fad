/* A planned query: a tree of plain, read-only nodes.
 *
 * Expressions in a node read the columns of its input by position. Pruning never renumbers columns: one that nothing
 * reads keeps its place, is marked in `needed`, and may be NULL in the batches. */
#pragma once

#include "engine/aggregates/aggregate.h"
#include "engine/query/expr_internal.h"
#include "engine/query/query.h"
#include "engine/sql/ast.h"

typedef enum PlanKind {
    PLAN_SCAN,       /* `scan`. */
    PLAN_FED,        /* The batch that a view's run is given, in place of scan.relation. */
    PLAN_NUMBERS,    /* `numbers`. */
    PLAN_VALUES,     /* `values`. */
    PLAN_FILTER,     /* The rows where `condition` holds. */
    PLAN_PROJECT,    /* One column for each of `exprs`. */
    PLAN_ARRAY_JOIN, /* The input, then an element of each of the arrays `exprs`. */
    PLAN_AGGREGATE,  /* The keys `exprs`, then group.aggregates, then the row's grouping set, from 1. */
    PLAN_WINDOW,     /* The input, then the calls `exprs`, which all have the same partitions and order. */
    PLAN_SORT,       /* By `order`. Only the first limit.count rows are wanted. */
    PLAN_FILL,       /* The sorted input with the gaps in `order` filled. */
    PLAN_LIMIT,      /* `limit`. */
    PLAN_LIMIT_BY,   /* `limit` for each value of `exprs`. DISTINCT is one of these. */
    PLAN_UNION,      /* The inputs, one after another. */
    PLAN_INTERSECT,  /* The rows of the first input that pair off with one of the second. `exprs` is all columns. */
    PLAN_EXCEPT,     /* The others. */
    PLAN_JOIN,       /* The left input, the right input, then the join.using_count first keys. */
} PlanKind;

#define NO_LIMIT UINT64_MAX

typedef struct Limit {
    uint64_t offset, count;
} Limit;

/* Values are in the column's own units, and doubles for a float column. */
typedef union FillValue {
    Int128 integer;
    double real;
} FillValue;
FillValue fill_value_of(const Column *flat, size_t row);

typedef struct Fill {
    const Expr *from, *to; /* Uniform, and of the key's type; or NULL. */
    FillValue step;
    const Expr *advance; /* For a step of calendar units: the next value, from input 0. Otherwise NULL. */
} Fill;

typedef struct OrderKey {
    size_t column;
    bool descending, nulls_first;
    const Fill *fill; /* NULL without WITH FILL. */
} OrderKey;
typedef VEC(OrderKey) Order;

typedef enum WindowKind {
    WINDOW_AGGREGATE,
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    WINDOW_LAG,  /* The value, the offset and the default, within the frame. */
    WINDOW_LEAD, /* Likewise. */
    WINDOW_NTH_VALUE,
} WindowKind;

typedef struct FrameBound {
    AstBoundKind kind;
    uint64_t offset;
} FrameBound;

/* The arguments of an EXPR_WINDOW are the function's own, then the partition keys, then the order keys. */
typedef struct WindowCall {
    const char *name;
    WindowKind kind;
    const Aggregate *aggregate;
    size_t arg_count, partition_count;
    Order order; /* Partition keys first. Columns count from the first of those. */
    bool by_range;
    FrameBound start, end;
} WindowCall;

typedef struct Join {
    AstJoinKind kind; /* INNER, LEFT, RIGHT or FULL; the last two are always ALL. */
    AstStrictness strictness;
    ExprList left_keys, right_keys; /* Each over its own input, and pairwise of one type but for Nullable. */
    size_t using_count;
    /* Under ASOF the last keys are not equal: the right row is the nearest one on this side of the left row. */
    bool looks_ahead, skips_equal;
    const Expr *residual; /* Over both inputs: what else a pair must satisfy. May be NULL. */
} Join;

typedef struct Plan Plan;
struct Plan {
    PlanKind kind;
    VEC(Plan *) inputs;
    Schema schema;
    const bool *needed; /* For each column. */
    size_t depth;

    ExprList exprs; /* A projection's is NULL where the column is not needed. */
    const Expr *condition;
    Order order;
    Limit limit;
    const Batch *values;
    Join join;
    struct {
        const Relation *relation;
        ScanRequest request;
        /* NULL without SAMPLE, whose share can depend on the size of the table when the query runs. */
        const struct Sampling *sampling;
    } scan;
    struct {
        uint64_t first, count, step, batch_rows;
    } numbers;
    struct {
        ExprList aggregates;   /* Of kind EXPR_AGGREGATE. */
        const size_t *columns; /* Where each goes in the output. Pruning drops those that are not needed. */
        VEC(uint64_t) sets;    /* For ROLLUP and CUBE; the first is 0. Bit i says that the set leaves key i out. */
        bool lists_sets;       /* GROUPING SETS: the first is not reported, and one without keys always has a row. */
    } group;
    bool keeps_empty; /* LEFT ARRAY JOIN. */
};

struct Query {
    const Plan *root;
    const Settings *settings;
    const Relation *fed_relation; /* NULL unless it was planned for a view. */
    const bool *fed_columns;
    struct Memo *memo; /* Likewise. */
};

/* With the schema of `input`, which may be NULL. */
Plan *plan_new(Arena *arena, PlanKind kind, Plan *input);
void plan_add_input(Arena *arena, Plan *plan, Plan *input);
/* Returns an expression that reads the new column. */
const Expr *plan_add_column(Arena *arena, Plan *plan, const char *name, const Type *type);
const Expr *plan_column(Arena *arena, const Plan *plan, size_t column);
ExprList plan_columns(Arena *arena, const Plan *plan);
/* `names` may be NULL, or shorter than `exprs`. */
Plan *plan_project(Arena *arena, Plan *input, ExprList exprs, const Schema *names);
Plan *plan_limit(Arena *arena, Plan *input, Limit limit);
Plan *plan_limit_setting(const Planning *planning, Plan *input); /* By the settings `limit` and `offset`. */
Plan *plan_distinct(Arena *arena, Plan *input);
static inline Plan *plan_input(const Plan *plan) { return plan->inputs.items[0]; }

/* Filters *plan, with each part of the condition as near to the tables as it may go. */
MUST_USE bool plan_filter(const Planning *planning, Plan **plan, const Expr *condition, Error *err);
/* Adds a condition over both inputs to what a join's pairs must satisfy. */
MUST_USE bool plan_join_on(const Planning *planning, Plan *join, const Expr *condition, Error *err);
/* For the ON of an ASOF join, which has one inequality between the sides. */
MUST_USE bool plan_asof_join_on(const Planning *planning, Plan *join, const Expr *condition, Error *err);
/* The last step: works out which columns each node must produce. */
void plan_prune(Arena *arena, Plan *root);

/* ---- SAMPLE ---- */

typedef struct Ratio {
    UInt128 numerator, denominator;
} Ratio;
typedef struct Sampling {
    Planning planning;
    const Expr *key;
    Ratio size, offset; /* A share, or above 1 a number of rows. */
} Sampling;
MUST_USE bool sampling_read_ratio(const AstExpr *ast, Ratio *out, Error *err); /* NULL gives 0. */
/* Adds the sample's bounds to *filter, which may be NULL. */
MUST_USE bool sampling_narrow(const Sampling *sampling, Arena *arena, uint64_t table_rows, const Expr **filter,
                              Error *err);
