/* SQL text to syntax trees. A tree lives in the arena that it is given, and borrows nothing but a statement's `text`.
 */
#pragma once

#include "engine/sql/statement.h"

/* The most text in one statement or one value of VALUES. An INSERT's rows do not count. */
enum { STATEMENT_BYTES_MAX = 4 << 20 };

/* Gives the values of {name:Type}. `find` may be NULL. */
typedef struct QueryParameters {
    bool (*find)(void *context, const char *name, Str *value);
    void *context;
} QueryParameters;

/* A script, and how far it has been read. */
typedef struct Script {
    Str text;
    size_t at;
    QueryParameters parameters;
} Script;

/* Reads the next statement and its semicolon; *out is NULL at the end. After an INSERT with VALUES or FORMAT, `at` is
 * where its rows begin, and the caller moves it past them. */
MUST_USE bool parse_statement(Script *script, Arena *arena, AstStatement **out, Error *err);
/* Reads one expression inside a row of VALUES, and leaves `at` on the token after it. */
MUST_USE bool parse_row_value(Script *script, Arena *arena, AstExpr **out, Error *err);

/* Each reads a whole text. */
MUST_USE bool parse_create(Str text, Arena *arena, AstCreate **out, Error *err);
MUST_USE bool parse_query(Str text, Arena *arena, AstQuery **out, Error *err);
MUST_USE bool parse_expression(Str text, Arena *arena, AstExpr **out, Error *err);
