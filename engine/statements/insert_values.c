/* The rows of VALUES. A plain literal goes from its text straight into the column, by the rules for input; anything
 * else is parsed and evaluated as an expression. */
#include "engine/functions/cast.h"
#include "engine/sql/lexer.h"
#include "engine/statements/insert.h"
#include "engine/types/parse.h"

#include <glib.h>
#include <inttypes.h>

enum { VALUES_BATCH_ROWS = 65536 };

typedef struct Values {
    Insert *insert;
    Script *script;
    Token token;
    Batch *rows, *absent;
    Buffer unescaped;
} Values;

static void values_release(Values *values) {
    batch_release(&values->rows);
    batch_release(&values->absent);
    buffer_release(&values->unescaped);
}

static bool is_symbol(const Token *token, char symbol) {
    return token->kind == TOKEN_SYMBOL && token->text.size == 1 && token->text.data[0] == symbol;
}

static bool accept_symbol(Values *values, char symbol) {
    if (!is_symbol(&values->token, symbol)) return false;
    values->token = lex(values->script->text, values->token.end);
    return true;
}

static bool ends_value(const Token *token) { return is_symbol(token, ',') || is_symbol(token, ')'); }

/* A decimal number, or a string with no doubled quote: what reads the same in SQL and as input. */
static bool is_plain(const Token *token) {
    Str text = token->text;
    if (token->kind == TOKEN_STRING) return text.data[0] == '\'' && !memmem(text.data + 1, text.size - 2, "''", 2);
    return token->kind == TOKEN_NUMBER && !memchr(text.data, '_', text.size) &&
           (text.size < 2 || !strchr("xXbB", text.data[1]));
}

/* The last token of the brackets that start here, if they hold only plain literals and spaces; else TOKEN_BAD. */
static Token end_of_plain_brackets(Str text, Token token) {
    for (size_t depth = 0;;) {
        char symbol = token.kind == TOKEN_SYMBOL && token.text.size == 1 ? token.text.data[0] : ' ';
        if (!strchr("[]{}(),:-", symbol) && !is_plain(&token) && !token_is(&token, STR("NULL")) &&
            !token_is(&token, STR("true")) && !token_is(&token, STR("false")))
            return (Token){TOKEN_BAD};
        depth += (strchr("[{(", symbol) != NULL) - (strchr("]})", symbol) != NULL);
        if (!depth) return token;
        Token next = lex(text, token.end);
        bool subtracts = is_symbol(&next, '-') && !strchr("[{(,:", symbol);
        if (subtracts || str_trim(str_slice(text, token.end, next.begin)).size) return (Token){TOKEN_BAD};
        token = next;
    }
}

/* The last token of the value that starts here, if that can be a plain literal for the type; else TOKEN_BAD. */
static Token end_of_plain_value(const Values *values, const Type *type) {
    Token first = values->token;
    Str text = values->script->text;
    if (is_symbol(&first, type->kind == TYPE_MAP ? '{' : type->kind == TYPE_ARRAY ? '[' : '('))
        return type->child_count ? end_of_plain_brackets(text, first) : (Token){TOKEN_BAD};
    if (is_symbol(&first, '-') && first.end < text.size && g_ascii_isdigit(text.data[first.end]))
        first = lex(text, first.end);
    bool suits = first.kind == TOKEN_STRING || type_is_number(type) || type_is_time(type) || type->kind == TYPE_STRING;
    return suits && is_plain(&first) ? first : (Token){TOKEN_BAD};
}

static bool append_plain(Values *values, Column *column, Str text, Error *err) {
    const TimeZone *zone = values->insert->run->settings.zone;
    if (values->token.kind == TOKEN_STRING) {
        text = str_slice(text, 1, text.size - 1);
        if (memchr(text.data, '\\', text.size)) {
            values->unescaped.size = 0;
            parse_escapes(&values->unescaped, text);
            text = buffer_str(&values->unescaped);
        }
    }
    return parse_value(column, text, PARSE_INPUT, zone, err);
}

/* Leaves the value to the column's default, or to NULL. */
static void append_absent(Values *values, size_t index, bool is_null) {
    Column *column = values->rows->columns[index], **flags = &values->absent->columns[index];
    if (!is_null || !column->type->nullable) {
        if (!*flags) *flags = column_new(type_of(TYPE_UINT8));
        column_append_defaults(*flags, column->rows - (*flags)->rows);
        column_append_integer(*flags, 1);
    }
    column_append_defaults(column, 1);
}

static bool append_expression(Values *values, size_t index, Error *err) {
    const Run *run = values->insert->run;
    AUTO(arena) Arena *arena = arena_new();
    Planning planning = run->planning;
    planning.arena = arena;
    AstExpr *ast;
    values->script->at = values->token.begin;
    TRY(parse_row_value(values->script, arena, &ast, err));
    values->token = lex(values->script->text, values->script->at);

    AUTO(column) Column *value = NULL;
    TRY(evaluate_constant(&planning, &run->exec, ast, &value, err));
    Column *column = values->rows->columns[index];
    if (column_is_null(value, 0)) {
        append_absent(values, index, true);
        return true;
    }
    if (value->type->kind == TYPE_STRING)
        return parse_value(column, column_string(value, 0), PARSE_INPUT, run->settings.zone, err);
    CastMode mode = type_is_integer(column->type) && type_is_number(value->type) ? CAST_ACCURATE : CAST_STORE;
    AUTO(column) Column *cast = NULL;
    TRY(cast_check(value->type, column->type, err));
    TRY(cast_column(value, column->type, mode, run->settings.zone, &cast, err));
    column_append_row(column, cast, 0);
    return true;
}

static bool append_value(Values *values, size_t index, Error *err) {
    Column *column = values->rows->columns[index];
    Token first = values->token;
    bool is_null = token_is(&first, STR("NULL")), is_absent = is_null || token_is(&first, STR("DEFAULT"));
    Token last = is_absent ? first : end_of_plain_value(values, column->type);
    Token next = last.kind == TOKEN_BAD ? last : lex(values->script->text, last.end);
    if (!ends_value(&next)) return append_expression(values, index, err);
    if (is_absent)
        append_absent(values, index, is_null);
    else
        TRY(append_plain(values, column, str_slice(values->script->text, first.begin, last.end), err));
    values->token = next;
    return true;
}

static bool fail_expected(const Values *values, const char *what, Error *err) {
    const Token *found = &values->token;
    return FAIL_AT(err, (int64_t)found->begin, ERR_SYNTAX_ERROR, "expected %s, but found %s", what,
                   found->kind == TOKEN_END ? "the end of the text" : excerpt(found->text).text);
}

static bool append_row(Values *values, Error *err) {
    const Schema *schema = &values->insert->schema;
    if (!accept_symbol(values, '(')) return fail_expected(values, "'(' or ';'", err);
    for (size_t i = 0; i < schema->count; i++) {
        if (i && !accept_symbol(values, ',')) {
            if (!is_symbol(&values->token, ')')) return fail_expected(values, "','", err);
            return FAIL_AT(err, (int64_t)values->token.begin, ERR_SYNTAX_ERROR, "it has %zu of the %zu values", i,
                           schema->count);
        }
        int64_t position = (int64_t)values->token.begin;
        if (append_value(values, i, err)) continue;
        error_set_position(err, position);
        return WITH_CONTEXT(err, "column %s", excerpt(str_from(schema->items[i].name)).text);
    }
    accept_symbol(values, ',');
    if (!accept_symbol(values, ')')) return fail_expected(values, "')' after the last column's value", err);
    values->rows->rows++;
    return true;
}

static bool stage_batch(Values *values, Error *err) {
    AUTO(batch) Batch *rows = TAKE(values->rows);
    AUTO(batch) Batch *absent = TAKE(values->absent);
    absent->rows = rows->rows;
    for (size_t i = 0; i < absent->column_count; i++)
        if (absent->columns[i]) column_append_defaults(absent->columns[i], rows->rows - absent->columns[i]->rows);
    Insert *insert = values->insert;
    return insert_stage(insert, insert->staging, rows, absent, err) && staging_spill(insert->staging, err);
}

bool insert_values(Insert *insert, Script *script, Error *err) {
    AUTO(values) Values values = {insert, script, lex(script->text, script->at)};
    while (values.token.kind != TOKEN_END && !is_symbol(&values.token, ';')) {
        if (!values.rows) {
            values.rows = batch_new_empty(&insert->schema);
            values.absent = batch_new(insert->schema.count, 0);
        }
        uint64_t row = ++insert->run->written_rows;
        TRY(append_row(&values, err) || WITH_CONTEXT(err, "row %" PRIu64, row));
        accept_symbol(&values, ',');
        if (values.rows->rows == VALUES_BATCH_ROWS) TRY(stage_batch(&values, err));
    }
    script->at = values.token.end;
    return !values.rows || stage_batch(&values, err);
}
