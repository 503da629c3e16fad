/* The parser's cursor, its errors and limits, and the smallest pieces of the grammar. */
#include "engine/sql/grammar.h"

#include "engine/sql/format.h"

#include "engine/base/buffer.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    NODES_MAX = 250000,
    NESTING_MAX = 3 * AST_DEPTH_MAX, /* Formatting a tree may put each level in parentheses. */
    NAME_BYTES_MAX = 1024,
};

/* Words that end an expression or a table's name, rather than giving it an alias. */
static const char not_aliases[] =
    "ALL AND ANTI ANY ARRAY AS ASOF BETWEEN COMMENT CROSS EXCEPT FETCH FINAL FORMAT FROM FULL GLOBAL GROUP HAVING "
    "ILIKE "
    "IN INNER INTERSECT INTO JOIN LEFT LIKE LIMIT NATURAL NOT OFFSET ON OR ORDER PASTE PREWHERE QUALIFY RIGHT SAMPLE "
    "SELECT SEMI SETTINGS UNION USING WHERE WINDOW WITH";

Parser parser_start(const Script *script, Arena *arena, Error *err) {
    Token first = lex(script->text, script->at);
    return (Parser){.script = script, .arena = arena, .err = err, .token = first, .start = first.begin};
}

void parser_advance(Parser *p) {
    if (p->failed) return;
    p->previous = p->token;
    p->token = parser_after(p, p->token);
    p->tried_count = 0;
    if (p->previous.end - p->start > STATEMENT_BYTES_MAX)
        parser_fail(p, (int64_t)p->start, ERR_TOO_BIG_AST, "the statement is longer than %d bytes",
                    STATEMENT_BYTES_MAX);
}

static Str next_word(const char **words) {
    const char *begin = *words, *end = strchrnul(begin, ' ');
    *words = *end ? end + 1 : end;
    return (Str){begin, (size_t)(end - begin)};
}

bool token_is_any(const Token *token, const char *words) {
    while (*words)
        if (token_is(token, next_word(&words))) return true;
    return false;
}

bool parser_at(const Parser *p, const char *phrase) {
    if (!p->token.text.size || (p->token.text.data[0] | 0x20) != (phrase[0] | 0x20)) return false;
    for (Token token = p->token; token_is(&token, next_word(&phrase)); token = parser_after(p, token))
        if (!*phrase) return true;
    return false;
}

bool parser_accept(Parser *p, const char *phrase) {
    if (!parser_at(p, phrase)) {
        if (p->tried_count < PHRASES_TRIED_MAX) p->tried[p->tried_count++] = phrase;
        return false;
    }
    for (; *phrase; next_word(&phrase)) parser_advance(p);
    return true;
}

void parser_expect(Parser *p, const char *phrase) {
    if (parser_accept(p, phrase)) return;
    parser_expected(p, is_word_char(phrase[0]) ? phrase : excerpt(str_from(phrase)).text);
}

void parser_fail(Parser *p, int64_t position, ErrorCode code, const char *format, ...) {
    if (p->failed) return;
    char message[sizeof p->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(p->err, code, "%s", message);
    error_set_position(p->err, position);
    p->failed = true;
    p->token = lex(p->script->text, p->script->text.size);
}

/* Suggests the keyword that a word was probably meant to be. */
static bool suggest_keyword(Parser *p, const Token *token, const char *const *phrases, size_t count) {
    if (token->kind != TOKEN_WORD || token->text.size < 3) return false;
    char *word = arena_text(p->arena, token->text);
    for (char *c = word; *c; c++) *c = g_ascii_toupper(*c);
    Suggestion suggestion = {.wanted = word};
    for (size_t i = 0; i < count; i++) {
        const char *rest = phrases[i], *keyword = arena_text(p->arena, next_word(&rest));
        if (!strcmp(keyword, word)) {
            if (*rest) error_set_hint(p->err, "did you mean '%s'?", phrases[i]);
            return true;
        }
        suggestion_offer(&suggestion, keyword);
    }
    error_suggest(p->err, &suggestion);
    return suggestion.best;
}

/* The current token for a message, which may reach the log: hidden if it stands just after the like of `password`. */
static Excerpt show_token(const Parser *p) {
    enum { SECRET_REACH_TOKENS = 3 };
    Str text = p->script->text;
    int reach = 0;
    for (Token token = lex(text, p->start); token.kind != TOKEN_END && token.begin < p->token.begin;
         token = lex(text, token.end))
        reach = names_a_secret(token.text) ? SECRET_REACH_TOKENS : MAX(reach - 1, 0);
    bool holds_secret = p->token.kind != TOKEN_WORD && names_a_secret(p->token.text);
    return reach || holds_secret ? (Excerpt){HIDDEN_SECRET} : excerpt(p->token.text);
}

void parser_expected(Parser *p, const char *what) {
    if (p->failed) return;
    Token found = p->token;
    int64_t position = parser_position(p);
    if (found.kind == TOKEN_BAD) {
        parser_fail(p, position, ERR_SYNTAX_ERROR, "%s: %s", found.problem, show_token(p).text);
        return;
    }
    parser_fail(p, position, ERR_SYNTAX_ERROR, "expected %s, but found %s", what,
                found.kind == TOKEN_END ? "the end of the text" : show_token(p).text);
    /* A misspelt clause reads as an alias, so that the error comes one token late. */
    static const char *const clauses[] = {"FROM", "WHERE", "GROUP", "ORDER", "LIMIT", "HAVING", "JOIN"};
    if (!suggest_keyword(p, &found, p->tried, p->tried_count))
        suggest_keyword(p, &p->previous, clauses, COUNT_OF(clauses));
}

void parser_refuse(Parser *p, const char *phrase, const char *advice) {
    if (!parser_at(p, phrase)) return;
    parser_fail(p, parser_position(p), ERR_NOT_IMPLEMENTED, "%s is not supported", phrase);
    error_set_hint(p->err, "%s", advice);
}

static void fail_too_deep(Parser *p) {
    parser_fail(p, parser_position(p), ERR_TOO_DEEP_AST, "expressions and queries nest more than %d deep",
                AST_DEPTH_MAX);
}

unsigned parser_enter(Parser *p) {
    if (++p->nesting > NESTING_MAX) fail_too_deep(p);
    unsigned outer_height = p->height;
    p->height = 0;
    return outer_height;
}

void parser_leave(Parser *p, unsigned outer_height) {
    p->nesting--;
    p->height = MAX(p->height, outer_height);
}

void parser_add_level(Parser *p) {
    if (++p->height > AST_DEPTH_MAX) fail_too_deep(p);
}

void parser_count_nodes(Parser *p, size_t count) {
    p->nodes += count;
    if (p->nodes > NODES_MAX)
        parser_fail(p, parser_position(p), ERR_TOO_BIG_AST, "the statement has more than %d elements", NODES_MAX);
}

static bool at_identifier_parameter(const Parser *p) {
    if (!parser_at(p, "{")) return false;
    Token type = parser_after(p, parser_after(p, parser_after(p, p->token)));
    return token_is(&type, STR("Identifier"));
}

bool parser_at_name(const Parser *p) {
    return p->token.kind == TOKEN_WORD || p->token.kind == TOKEN_QUOTED_NAME || at_identifier_parameter(p);
}

Str parser_parameter_value(Parser *p) {
    int64_t position = parser_position(p);
    parser_expect(p, "{");
    if (p->token.kind != TOKEN_WORD) parser_expected(p, "a parameter, as in {name:Type}");
    const char *name = token_value(&p->token, p->arena).data;
    parser_advance(p);
    parser_expect(p, ":");
    const QueryParameters *parameters = &p->script->parameters;
    Str value = STR("");
    if (p->failed || (parameters->find && parameters->find(parameters->context, name, &value))) return value;
    parser_fail(p, position, ERR_UNKNOWN_QUERY_PARAMETER, "the parameter %s has no value",
                excerpt(str_from(name)).text);
    error_set_hint(p->err, "give it one with SET param_%s = ...", name);
    return STR("");
}

const char *parser_name(Parser *p, const char *what) {
    int64_t position = parser_position(p);
    Str name = STR("");
    if (at_identifier_parameter(p)) {
        name = parser_parameter_value(p);
        name.data = arena_text(p->arena, name);
        parser_expect(p, "Identifier }");
    } else if (parser_at_name(p)) {
        name = token_value(&p->token, p->arena);
        parser_advance(p);
    } else {
        parser_expected(p, what);
    }
    if (!name.size || name.size > NAME_BYTES_MAX || strlen(name.data) != name.size)
        parser_fail(p, position, ERR_SYNTAX_ERROR, "a name has 1 to %d bytes, and none is zero", NAME_BYTES_MAX);
    return name.data;
}

AstTableName parser_table_name(Parser *p) {
    AstTableName table = {.position = parser_position(p)};
    table.name = parser_name(p, "a table's name");
    if (parser_accept(p, ".")) {
        table.database = table.name;
        table.name = parser_name(p, "a table's name");
    }
    return table;
}

const char *parser_column_name(Parser *p) {
    const char *name = parser_name(p, "a column's name");
    if (!parser_accept(p, ".")) return name;
    return arena_printf(p->arena, "%s.%s", name, parser_name(p, "a column's name"));
}

const char *parser_string(Parser *p, const char *what) {
    if (p->token.kind != TOKEN_STRING) parser_expected(p, arena_printf(p->arena, "%s in single quotes", what));
    Str value = token_value(&p->token, p->arena);
    if (strlen(value.data) != value.size) parser_expected(p, arena_printf(p->arena, "%s without zero bytes", what));
    parser_advance(p);
    return value.data;
}

uint64_t parser_unsigned(Parser *p, const char *what) {
    Literal number;
    if (p->token.kind != TOKEN_NUMBER || !token_number(&p->token, false, p->arena, &number) ||
        number.kind != LITERAL_UNSIGNED) {
        parser_expected(p, what);
        return 0;
    }
    parser_advance(p);
    return number.unsigned_value;
}

/* Copies a token of a type's name, spaced as ClickHouse prints types. */
static void copy_type_token(Parser *p, Buffer *text) {
    bool joined = token_is_any(&p->token, "( ) , .") || token_is_any(&p->previous, "( . -");
    if (text->size && !joined) buffer_append_char(text, ' ');
    buffer_append_str(text, p->token.text);
    parser_advance(p);
}

const char *parser_type(Parser *p) {
    static const char more_words[] = "PRECISION VARYING UNSIGNED SIGNED LARGE OBJECT CHAR CHARACTER";
    AUTO(buffer) Buffer text = {0};
    if (p->token.kind != TOKEN_WORD) parser_expected(p, "a type");
    do copy_type_token(p, &text);
    while (token_is_any(&p->token, more_words));
    for (size_t depth = 0; depth || parser_at(p, "("); copy_type_token(p, &text)) {
        if (p->token.kind == TOKEN_END || p->token.kind == TOKEN_BAD || parser_at(p, ";")) {
            parser_expect(p, ")");
            break;
        }
        depth += parser_at(p, "(") - parser_at(p, ")");
    }
    if (token_is_any(&p->token, "UNSIGNED SIGNED")) copy_type_token(p, &text);
    return arena_text(p->arena, buffer_str(&text));
}

const char *parser_alias(Parser *p, bool without_as) {
    if (parser_accept(p, "AS") || (without_as && parser_at_name(p) && !token_is_any(&p->token, not_aliases)))
        return parser_name(p, "an alias");
    return NULL;
}
