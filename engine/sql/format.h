/* Syntax trees to SQL text, which parses back to the same tree. Each function appends to `out`. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/sql/statement.h"

typedef enum FormatFlags {
    FORMAT_ONE_LINE = 0,
    FORMAT_MULTILINE = 1,    /* The layout of SHOW CREATE. */
    FORMAT_HIDE_SECRETS = 2, /* Passwords become '[HIDDEN]'. */
} FormatFlags;

#define HIDDEN_SECRET "'[HIDDEN]'"
bool names_a_secret(Str setting);

void format_name(Buffer *out, const char *name); /* In back quotes if it needs them. */
void format_quoted_name(Buffer *out, const char *name);
void format_table_name(Buffer *out, const AstTableName *table);
void format_string(Buffer *out, Str text); /* In single quotes. */
void format_literal(Buffer *out, const Literal *literal);
void format_expr(Buffer *out, const AstExpr *expr); /* On one line, with operators and its alias. */
void format_query(Buffer *out, const AstQuery *query, FormatFlags flags);
void format_create(Buffer *out, const AstCreate *create, FormatFlags flags);
/* A table's engine with its keys, TTL and settings, on one line. */
void format_storage(Buffer *out, const AstCreate *create, FormatFlags flags);
void format_codecs(Buffer *out, const AstExprList *codecs); /* "Delta, ZSTD(1)". */

const char *ast_expr_text(Arena *arena, const AstExpr *expr); /* As format_expr. */
/* The name that ClickHouse gives a result column: the alias, or else the like of `plus(a, 1)`. */
const char *ast_column_name(Arena *arena, const AstExpr *expr);

const char *ast_object_keyword(AstObjectKind kind);   /* "MATERIALIZED VIEW". */
const char *ast_default_keyword(AstDefaultKind kind); /* "DEFAULT", or "" for none. */
