#include "daemon/outline.h"

#include "engine/sql/lexer.h"

static Token after(Str script, const Token *token) { return lex(script, token->end); }

static bool ends_statement(const Token *token) { return token->kind == TOKEN_END || token_is(token, STR(";")); }

/* The table's name may be any word, FORMAT included. */
static Token skip_insert_target(Str script, Token token) {
    do token = after(script, &token);
    while (token_is(&token, STR("INTO")) || token_is(&token, STR("TABLE")));
    while (!ends_statement(&token)) {
        token = after(script, &token);
        if (!token_is(&token, STR("."))) break;
        token = after(script, &token);
    }
    return token;
}

static size_t skip_any(Str script, size_t at, const char *bytes) {
    while (at < script.size && script.data[at] && strchr(bytes, script.data[at])) at++;
    return at;
}

/* Rows may be binary or begin with an empty field, so only the rest of the statement's own line is skipped. */
static void find_rows(Str script, Outline *outline) {
    size_t at = skip_any(script, outline->end, " \t");
    outline->is_closed = at < script.size && script.data[at] == ';';
    if (outline->is_closed) at = skip_any(script, at + 1, " \t");
    at += at < script.size && script.data[at] == '\r';
    outline->next = at + (at < script.size && script.data[at] == '\n');
    outline->has_rows = true;
}

/* Returns the token from which only the semicolon is still to be found. */
static Token outline_insert(Str script, Token token, Arena *arena, Outline *outline) {
    int depth = 0;
    for (token = skip_insert_target(script, token); !ends_statement(&token); token = after(script, &token)) {
        depth += token_is(&token, STR("(")) - token_is(&token, STR(")"));
        if (depth || token.kind != TOKEN_WORD) continue;
        if (token_is(&token, STR("SELECT")) || token_is(&token, STR("WITH"))) break;
        Token next = after(script, &token);
        if (token_is(&token, STR("VALUES"))) {
            outline->lacks_values = ends_statement(&next);
            break;
        }
        if (token_is(&token, STR("FORMAT")) && next.kind == TOKEN_WORD) {
            outline->format = token_value(&next, arena).data;
            outline->end = next.end;
            if (token_is(&next, STR("Values"))) continue;
            if (!outline->infile) find_rows(script, outline);
            break;
        }
        Token path = after(script, &next);
        if (token_is(&token, STR("FROM")) && token_is(&next, STR("INFILE")) && path.kind == TOKEN_STRING) {
            outline->infile = token_value(&path, arena).data;
            outline->infile_begin = token.begin;
            outline->infile_end = path.end;
        }
    }
    return token;
}

Outline outline_statement(Str script, size_t at, Arena *arena) {
    Token token = lex(script, at);
    while (token_is(&token, STR(";"))) token = after(script, &token);
    Outline outline = {.begin = token.begin};
    if (token_is(&token, STR("INSERT"))) token = outline_insert(script, token, arena, &outline);
    if (outline.has_rows) return outline;
    while (!ends_statement(&token) && token.end > token.begin) token = after(script, &token);
    outline.is_closed = token_is(&token, STR(";"));
    outline.end = outline.is_closed ? token.begin : script.size;
    outline.next = outline.is_closed ? token.end : script.size;
    return outline;
}
