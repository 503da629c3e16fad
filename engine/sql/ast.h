/* The syntax tree of expressions and of SELECT. It is plain data in the parser's arena, and read-only once parsed.
 *
 * Names end with NUL and are unquoted. Whatever was not written is NULL, empty or false. Types stay as text, for
 * type_parse. A position is a byte index into the parsed text, or -1.
 *
 * Operators and special forms are calls under ClickHouse's names:
 *   a + b, -a, a || b || c       plus(a, b), negate(a), concat(a, b, c); -1 is a literal
 *   a AND b AND c, NOT a         and(a, b, c), not(a)
 *   a [NOT] IN (1, 2), a IN t    in / notIn(a, tuple(1, 2)), in(a, t); `IN (1)` has the bare 1
 *   a BETWEEN b AND c            and(greaterOrEquals(a, b), lessOrEquals(a, c)); nodes may thus be shared
 *   a[1], (a).1, [..], (.., ..)  arrayElement, tupleElement, array, tuple
 *   c ? a : b, CASE              if; multiIf, or caseWithExpression(x, when, then, ..., else)
 *   a::T, CAST(a AS T)           CAST(a, 'T')
 *   INTERVAL 1 DAY, DATE '..'    toIntervalDay(1), toDate('..')
 *   count(DISTINCT a)            countDistinct(a); count(*) is count()
 *   sum(a) FILTER (WHERE c)      sumIf(a, c)
 *   {name:Type}                  CAST('its value', 'Type'): the parser is given the values */
#pragma once

#include "engine/base/vec.h"
#include "engine/types/literal.h"

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;
typedef VEC(AstExpr *) AstExprList;
typedef VEC(const char *) AstNames;

/* No tree is deeper than this, counting expressions and queries, so code may recurse over one. */
enum { AST_DEPTH_MAX = 256 };

typedef struct AstTableName {
    const char *database; /* NULL for the current one. */
    const char *name;
    int64_t position;
} AstTableName;

typedef struct AstSetting {
    const char *name;
    Literal value;
    int64_t position;
    bool is_default; /* `= DEFAULT`, which only a statement's own settings heed. To the others it is that text. */
} AstSetting;
typedef VEC(AstSetting) AstSettings;

typedef struct AstOrder {
    AstExpr *expr;
    bool descending;
    bool nulls_first;
    bool says_nulls_last; /* Only its text depends on it. */
    bool with_fill;
    AstExpr *fill_from, *fill_to, *fill_step;
} AstOrder;
typedef VEC(AstOrder) AstOrderList;

/* ---- Windows ---- */

typedef enum AstFrameKind { AST_FRAME_DEFAULT, AST_FRAME_ROWS, AST_FRAME_RANGE } AstFrameKind;

typedef enum AstBoundKind {
    AST_BOUND_UNBOUNDED_PRECEDING,
    AST_BOUND_PRECEDING,
    AST_BOUND_CURRENT_ROW,
    AST_BOUND_FOLLOWING,
    AST_BOUND_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct AstBound {
    AstBoundKind kind;
    AstExpr *offset; /* For PRECEDING and FOLLOWING. */
} AstBound;

typedef struct AstWindow {
    const char *base; /* The named window that it is (OVER w) or extends (OVER (w ORDER BY ...)). */
    AstExprList partition_by;
    AstOrderList order_by;
    AstFrameKind frame;
    AstBound start, end; /* Unless the frame is the default. */
} AstWindow;

typedef struct AstNamedWindow {
    const char *name;
    AstWindow *window;
} AstNamedWindow;

/* ---- Expressions ---- */

typedef enum AstKind {
    AST_LITERAL,    /* `literal`. */
    AST_IDENTIFIER, /* `parts`, as in a.b.c. `name` is the parts joined with dots. */
    AST_ASTERISK,   /* `parts` qualify it, if any. `except` and `replace`. */
    AST_CALL,       /* name(parameters)(args) OVER window. The name is as written, in any letter case. */
    AST_LAMBDA,     /* parts -> body. */
    AST_SUBQUERY,   /* (query). */
    AST_EXISTS,     /* EXISTS (query). */
} AstKind;

struct AstExpr {
    AstKind kind;
    int64_t position;
    const char *alias;
    Literal literal;
    const char *name;
    AstNames parts;
    AstExprList args, parameters;
    AstWindow *window;
    AstExpr *body;
    AstQuery *query;
    AstNames except;
    AstExprList replace; /* The alias of each is the column that it replaces. */
    bool as_operator;    /* The call was written as an operator, or as [..] or (.., ..). Only its text depends on it. */
    bool is_bare;        /* The call was written without brackets, as CURRENT_DATE is. Only its name depends on it. */
};

/* ---- SELECT ---- */

/* One of a table, a table function and a subquery. */
typedef struct AstTable {
    int64_t position;
    AstTableName table; /* If its name is not NULL. */
    AstExpr *function;
    AstQuery *subquery;
    const char *alias;
    bool final;
    AstExpr *sample, *sample_offset; /* A number, or divide() of two. */
} AstTable;

typedef enum AstJoinKind {
    AST_JOIN_INNER,
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
    AST_JOIN_CROSS, /* A comma too. */
    AST_JOIN_ARRAY,
    AST_JOIN_LEFT_ARRAY,
} AstJoinKind;

typedef enum AstStrictness {
    AST_STRICT_ALL,
    AST_STRICT_ANY,
    AST_STRICT_SEMI,
    AST_STRICT_ANTI,
    AST_STRICT_ASOF,
} AstStrictness;

typedef struct AstJoin {
    int64_t position;
    AstJoinKind kind;
    AstStrictness strictness;
    AstTable *table; /* NULL for an ARRAY JOIN, which has `arrays`. */
    AstExpr *on;
    AstExprList using;
    AstExprList arrays;
} AstJoin;

/* WITH name AS (query). */
typedef struct AstNamedQuery {
    const char *name;
    AstQuery *query;
} AstNamedQuery;

typedef enum AstSetOperation { AST_UNION_ALL, AST_UNION_DISTINCT, AST_INTERSECT, AST_EXCEPT } AstSetOperation;

/* A SELECT or, if it has `operands`, a set operation, which has nothing else but its position. */
struct AstQuery {
    int64_t position;
    AstSetOperation operation;
    VEC(AstQuery *) operands; /* Two or more, left to right. The WITH of the first holds for the others too. */

    AstExprList with; /* WITH expression AS alias. */
    VEC(AstNamedQuery) with_queries;
    bool distinct;
    AstExprList columns;
    AstTable *from;
    VEC(AstJoin) joins;
    AstExpr *prewhere, *where;
    AstExprList group_by;
    bool group_by_all, with_rollup, with_cube, with_totals;
    bool has_grouping_sets; /* Each item of `group_by` is then a call of tuple. */
    AstExpr *having;
    VEC(AstNamedWindow) windows;
    AstExpr *qualify;
    AstOrderList order_by;
    bool order_by_all;    /* `order_by` then has one item, with the direction and no expression. */
    AstExprList limit_by; /* DISTINCT ON (x) is LIMIT 1 BY x. */
    AstExpr *limit_by_count, *limit_by_offset;
    AstExpr *limit, *offset;
    AstSettings settings;
};

/* ---- Building and reading trees ---- */

AstExpr *ast_literal(Arena *arena, Literal literal);
AstExpr *ast_unsigned(Arena *arena, uint64_t value);
AstExpr *ast_string(Arena *arena, Str text); /* Borrows the text. */
AstExpr *ast_identifier(Arena *arena, const char *name);
AstExpr *ast_call(Arena *arena, const char *name, AstExpr *const *args, size_t arg_count);
#define AST_CALL_OF(arena, name, ...) \
    ast_call(arena, name, (AstExpr *[]){__VA_ARGS__}, sizeof((AstExpr *[]){__VA_ARGS__}) / sizeof(AstExpr *))

static inline bool ast_is_call(const AstExpr *expr, const char *name) {
    return expr->kind == AST_CALL && !strcmp(expr->name, name);
}
static inline bool ast_is_string(const AstExpr *expr) {
    return expr->kind == AST_LITERAL && expr->literal.kind == LITERAL_STRING;
}
/* The last setting of that name, or NULL. */
const AstSetting *ast_find_setting(const AstSettings *settings, const char *name);

/* Whether two trees mean the same. Positions, spelling as an operator and the two roots' aliases do not count. */
bool ast_expr_equal(const AstExpr *a, const AstExpr *b);
bool ast_query_equal(const AstQuery *a, const AstQuery *b);

/* Each callback may be NULL. Nodes are not const, so that the owner of a tree can rewrite it in place. */
typedef struct AstVisitor {
    bool (*expr)(void *context, AstExpr *expr);    /* Before its children, which false skips. */
    bool (*query)(void *context, AstQuery *query); /* Likewise. */
    /* Every name in FROM and JOIN that is not that of a WITH query in scope. */
    void (*table)(void *context, AstTableName *table);
    void *context;
} AstVisitor;
void ast_visit_expr(const AstExpr *expr, const AstVisitor *visitor); /* Both accept NULL. */
void ast_visit_query(const AstQuery *query, const AstVisitor *visitor);
