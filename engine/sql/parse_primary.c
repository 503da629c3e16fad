/* Expressions without operators: literals, names, asterisks, parameters and whatever is in brackets. */
#include "engine/sql/grammar.h"

#include "engine/types/parse.h"

#include <math.h>

static AstExpr *literal_node(Parser *p, int64_t position, Literal literal) {
    AstExpr *node = parser_node(p, AST_LITERAL, position);
    node->literal = literal;
    parser_advance(p);
    return node;
}

static AstExpr *parse_number(Parser *p) {
    int64_t position = parser_position(p);
    bool negative = parser_accept(p, "-");
    Literal number = {LITERAL_FLOAT};
    if (parser_at(p, "inf")) {
        number.float_value = negative ? -INFINITY : INFINITY;
        number.text = negative ? STR("-inf") : STR("inf");
    } else if (parser_at(p, "nan")) {
        number.float_value = NAN;
        number.text = STR("nan");
    } else if (!token_number(&p->token, negative, p->arena, &number)) {
        parser_fail(p, position, ERR_SYNTAX_ERROR, "%s is not a number", excerpt(p->token.text).text);
    }
    return literal_node(p, position, number);
}

/* A value is written as in TabSeparated: a scalar has escapes, and \N is NULL. */
static AstExpr *parse_parameter(Parser *p) {
    int64_t position = parser_position(p);
    Str written = parser_parameter_value(p), type = str_from(parser_type(p));
    parser_expect(p, "}");
    AUTO(buffer) Buffer value = {0};
    if (str_starts_with(type, STR("Array")) || str_starts_with(type, STR("Tuple")) || str_starts_with(type, STR("Map")))
        buffer_append_str(&value, written);
    else
        parse_escapes(&value, written);
    parser_count_nodes(p, value.size / sizeof(AstExpr));
    AstExpr *literal = ast_string(p->arena, (Str){arena_text(p->arena, buffer_str(&value)), value.size});
    if (str_equal(written, STR("\\N"))) literal->literal = (Literal){LITERAL_NULL};
    return PARSER_CALL(p, position, "CAST", literal, ast_string(p->arena, type));
}

static bool at_except_columns(const Parser *p) {
    if (!parser_at(p, "EXCEPT")) return false;
    Token token = parser_after(p, p->token);
    if (token_is_any(&token, "ALL DISTINCT")) return false;
    if (token_is(&token, STR("("))) token = parser_after(p, token);
    return !token_is_any(&token, "SELECT WITH (");
}

static void parse_transformer(Parser *p, AstExpr *asterisk, bool replaces) {
    parser_advance(p);
    bool parenthesised = parser_accept(p, "(");
    do {
        if (!replaces) {
            ARENA_PUSH(p->arena, &asterisk->except, parser_column_name(p));
            continue;
        }
        AstExpr *value = parser_expr(p);
        parser_expect(p, "AS");
        value->alias = parser_name(p, "the column to replace");
        ARENA_PUSH(p->arena, &asterisk->replace, value);
    } while (parenthesised && parser_accept(p, ","));
    if (parenthesised) parser_expect(p, ")");
}

static AstExpr *parse_asterisk(Parser *p, int64_t position, AstNames qualifier) {
    AstExpr *asterisk = parser_node(p, AST_ASTERISK, position);
    asterisk->parts = qualifier;
    while (at_except_columns(p) || parser_at(p, "REPLACE")) parse_transformer(p, asterisk, parser_at(p, "REPLACE"));
    parser_refuse(p, "APPLY", "apply the function to each column by name");
    if (asterisk->replace.count) parser_add_level(p);
    return asterisk;
}

static AstExpr *parse_named(Parser *p) {
    int64_t position = parser_position(p);
    const char *first = parser_name(p, "an expression");
    if (parser_accept(p, "(")) return parser_function(p, first, position);
    AstExpr *identifier = parser_node(p, AST_IDENTIFIER, position);
    ARENA_PUSH(p->arena, &identifier->parts, first);
    AUTO(buffer) Buffer joined = {0};
    buffer_append_text(&joined, first);
    while (parser_at(p, ".") && parser_after(p, p->token).kind != TOKEN_NUMBER) {
        parser_advance(p);
        if (parser_accept(p, "*")) return parse_asterisk(p, position, identifier->parts);
        parser_refuse(p, ":", "convert the path with ::Type");
        const char *part = parser_name(p, "a name");
        ARENA_PUSH(p->arena, &identifier->parts, part);
        buffer_printf(&joined, ".%s", part);
        if (identifier->parts.count > AST_DEPTH_MAX)
            parser_fail(p, position, ERR_TOO_DEEP_AST, "a name has more than %d parts", AST_DEPTH_MAX);
    }
    identifier->name = arena_text(p->arena, buffer_str(&joined));
    return identifier;
}

static AstExpr *parse_subquery(Parser *p, AstKind kind, int64_t position) {
    AstExpr *node = parser_node(p, kind, position);
    node->query = parser_query(p);
    parser_expect(p, ")");
    parser_add_level(p);
    return node;
}

static AstExpr *finish_collection(Parser *p, int64_t position, AstExprList items, bool is_array) {
    parser_expr_list_to(p, &items, is_array ? "]" : ")");
    AstExpr *call = parser_call(p, position, is_array ? "array" : "tuple", NULL, 0);
    call->args = items;
    call->as_operator = true;
    return call;
}

static AstExpr *parse_parenthesised(Parser *p, int64_t position) {
    if (parser_at_query(p)) return parse_subquery(p, AST_SUBQUERY, position);
    AstExprList items = {0};
    if (parser_at(p, ")")) return finish_collection(p, position, items, false);
    AstExpr *first = parser_aliased_expr(p);
    if (first->kind == AST_SUBQUERY) first->query = parser_set_operations(p, first->query);
    if (!parser_accept(p, ",")) {
        parser_expect(p, ")");
        return first;
    }
    ARENA_PUSH(p->arena, &items, first);
    return finish_collection(p, position, items, false);
}

/* NULL if the word is a plain name here. */
static AstExpr *parse_keyword(Parser *p) {
    int64_t position = parser_position(p);
    if (parser_at(p, "NULL")) return literal_node(p, position, (Literal){LITERAL_NULL});
    if (token_is_any(&p->token, "TRUE FALSE"))
        return literal_node(p, position, (Literal){LITERAL_BOOL, .unsigned_value = parser_at(p, "TRUE")});
    if (token_is_any(&p->token, "inf nan")) return parse_number(p);
    if (parser_at(p, "CASE")) return parser_case(p);
    if (parser_at(p, "INTERVAL")) return parser_interval(p);
    if (parser_accept(p, "EXISTS (")) return parse_subquery(p, AST_EXISTS, position);
    parser_refuse(p, "COLUMNS (", "list the columns, or write * EXCEPT (...)");
    if (token_is_any(&p->token, "DATE TIMESTAMP") && parser_after(p, p->token).kind == TOKEN_STRING) {
        const char *function = parser_at(p, "DATE") ? "toDate" : "toDateTime";
        parser_advance(p);
        return PARSER_CALL(p, position, function, parser_primary(p));
    }
    if (token_is_any(&p->token, "CURRENT_DATE CURRENT_TIMESTAMP")) {
        AstExpr *call = parser_call(p, position, arena_text(p->arena, p->token.text), NULL, 0);
        parser_advance(p);
        call->is_bare = !parser_accept(p, "( )");
        return call;
    }
    return NULL;
}

/* Pinot's ARRAY[1, 2]. Without the comma it is an element of a column named `array`. */
static bool at_array_keyword(const Parser *p) {
    if (!parser_at(p, "ARRAY [")) return false;
    Token first = parser_after(p, parser_after(p, p->token));
    if (token_is(&first, STR("-"))) first = parser_after(p, first);
    Token next = parser_after(p, first);
    return token_is(&next, STR(","));
}

AstExpr *parser_primary(Parser *p) {
    int64_t position = parser_position(p);
    if (p->token.kind == TOKEN_NUMBER || parser_at(p, "-")) return parse_number(p);
    if (p->token.kind == TOKEN_STRING)
        return literal_node(p, position, (Literal){LITERAL_STRING, .text = token_value(&p->token, p->arena)});
    if (parser_accept(p, "(")) return parse_parenthesised(p, position);
    if (at_array_keyword(p)) parser_advance(p);
    if (parser_accept(p, "[")) return finish_collection(p, position, (AstExprList){0}, true);
    if (parser_accept(p, "*")) return parse_asterisk(p, position, (AstNames){0});
    if (parser_at(p, "{") && !parser_at_name(p)) return parse_parameter(p);
    AstExpr *special = p->token.kind == TOKEN_WORD ? parse_keyword(p) : NULL;
    return special ? special : parse_named(p);
}
