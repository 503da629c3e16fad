/* What the parts of the parser share.
 *
 * The first error sticks. From then on the parser stands at the end of its text, so that every loop ends, and each
 * function gives a placeholder rather than NULL. Callers need not check, and only the entry points look at `failed`.
 *
 * A phrase is words and symbols with one space between them, such as "ORDER BY" or "( *". */
#pragma once

#include "engine/sql/lexer.h"
#include "engine/sql/parser.h"

enum { PHRASES_TRIED_MAX = 64 };

typedef struct Parser {
    const Script *script;
    Arena *arena;
    Error *err;
    bool failed;
    Token token, previous;
    size_t start;                         /* Of the statement. */
    size_t nodes;                         /* Made so far; a shared one counts each time. */
    unsigned nesting;                     /* Of the parser's own calls. */
    unsigned height;                      /* Of the tallest tree finished within the innermost parser_enter. */
    const char *tried[PHRASES_TRIED_MAX]; /* What could have stood at this token, for "did you mean". */
    size_t tried_count;
} Parser;

/* ---- Tokens (grammar.c) ---- */

Parser parser_start(const Script *script, Arena *arena, Error *err);
void parser_advance(Parser *p);
static inline Token parser_after(const Parser *p, Token token) { return lex(p->script->text, token.end); }
static inline int64_t parser_position(const Parser *p) { return (int64_t)p->token.begin; }

bool parser_at(const Parser *p, const char *phrase);
bool parser_accept(Parser *p, const char *phrase);
void parser_expect(Parser *p, const char *phrase);
bool token_is_any(const Token *token, const char *words); /* One of a list with a space between its items. */

PRINTF(4) void parser_fail(Parser *p, int64_t position, ErrorCode code, const char *format, ...);
void parser_expected(Parser *p, const char *what);
/* Fails with NOT_IMPLEMENTED if the phrase comes next. */
void parser_refuse(Parser *p, const char *phrase, const char *advice);

/* Every recursion of the grammar lies between these two. What the first returns is passed to the second. */
unsigned parser_enter(Parser *p);
void parser_leave(Parser *p, unsigned outer_height);
void parser_count_nodes(Parser *p, size_t count);
void parser_add_level(Parser *p); /* A node now stands over all that was parsed since parser_enter. */

bool parser_at_name(const Parser *p);
const char *parser_name(Parser *p, const char *what);
Str parser_parameter_value(Parser *p); /* Reads `{ name :`. */
AstTableName parser_table_name(Parser *p);
const char *parser_column_name(Parser *p); /* It may have dots. */
const char *parser_string(Parser *p, const char *what);
uint64_t parser_unsigned(Parser *p, const char *what);
const char *parser_type(Parser *p);
const char *parser_alias(Parser *p, bool without_as); /* NULL if none follows. */

/* ---- Expressions (parse_expr.c, parse_call.c) ---- */

/* How tightly an operator binds. */
typedef enum Precedence {
    BINDS_ANY,
    BINDS_CONDITIONAL,
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_IS,
    BINDS_BETWEEN,
    BINDS_COMPARISON,
    BINDS_CONCAT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_NEGATION,
} Precedence;

typedef struct Operator {
    const char *phrase, *function;
    Precedence binds;
    bool chains; /* a AND b AND c is one call. */
} Operator;
const Operator *operator_of_function(const char *function); /* The binary one that calls it, or NULL. */

AstExpr *parser_node(Parser *p, AstKind kind, int64_t position);
AstExpr *parser_call(Parser *p, int64_t position, const char *name, AstExpr *const *args, size_t arg_count);
#define PARSER_CALL(p, position, name, ...) \
    parser_call(p, position, name, (AstExpr *[]){__VA_ARGS__}, sizeof((AstExpr *[]){__VA_ARGS__}) / sizeof(AstExpr *))

AstExpr *parser_operand(Parser *p, Precedence above); /* Takes the operators that bind more tightly. */
static inline AstExpr *parser_expr(Parser *p) { return parser_operand(p, BINDS_ANY); }
AstExpr *parser_aliased_expr(Parser *p);
void parser_expr_list(Parser *p, AstExprList *list);                         /* At least one. */
void parser_expr_list_to(Parser *p, AstExprList *list, const char *closing); /* Any number, and the bracket. */
AstExpr *parser_primary(Parser *p);
AstExpr *parser_function(Parser *p, const char *name, int64_t position); /* After its opening parenthesis. */
AstExpr *parser_case(Parser *p);
AstExpr *parser_interval(Parser *p);      /* NULL if this INTERVAL is a column's name. */
const char *interval_unit_name(Str word); /* "Day" for DAYS or dd; else NULL. */

/* ---- SELECT (parse_select.c) ---- */

bool parser_at_query(const Parser *p); /* Whether SELECT, WITH or the like comes next. */
AstQuery *parser_query(Parser *p);
AstQuery *parser_set_operations(Parser *p, AstQuery *first);
AstWindow *parser_window(Parser *p);
void parser_settings(Parser *p, AstSettings *settings);

/* ---- Statements (parse_create.c, parse_alter.c, parse_show.c) ---- */

void parser_refuse_cluster(Parser *p);
AstTableName parser_object_name(Parser *p, AstObjectKind kind);
AstObjectKind parser_object_kind(Parser *p, bool required); /* A table unless it says otherwise. */
AstCreate *parser_create(Parser *p);                        /* Each of these starts after its keyword. */
AstColumn parser_column(Parser *p);
AstIndex parser_index(Parser *p);
AstTtls parser_ttl(Parser *p);
AstRefresh parser_refresh(Parser *p);
void parser_alter(Parser *p, AstStatement *statement);
void parser_delete(Parser *p, AstStatement *statement);
void parser_update(Parser *p, AstStatement *statement);
void parser_show(Parser *p, AstStatement *statement);
