/* Operators, by precedence climbing. */
#include "engine/sql/grammar.h"

/* Where a function has several spellings, the formatter writes the first. */
static const Operator operators[] = {
    {"+", "plus", BINDS_SUM},
    {"-", "minus", BINDS_SUM},
    {"*", "multiply", BINDS_PRODUCT},
    {"/", "divide", BINDS_PRODUCT},
    {"%", "modulo", BINDS_PRODUCT},
    {"MOD", "modulo", BINDS_PRODUCT},
    {"DIV", "intDiv", BINDS_PRODUCT},
    {"||", "concat", BINDS_CONCAT, .chains = true},
    {"=", "equals", BINDS_COMPARISON},
    {"==", "equals", BINDS_COMPARISON},
    {"!=", "notEquals", BINDS_COMPARISON},
    {"<>", "notEquals", BINDS_COMPARISON},
    {"<", "less", BINDS_COMPARISON},
    {"<=", "lessOrEquals", BINDS_COMPARISON},
    {">", "greater", BINDS_COMPARISON},
    {">=", "greaterOrEquals", BINDS_COMPARISON},
    {"<=>", "isNotDistinctFrom", BINDS_COMPARISON},
    {"LIKE", "like", BINDS_COMPARISON},
    {"NOT LIKE", "notLike", BINDS_COMPARISON},
    {"ILIKE", "ilike", BINDS_COMPARISON},
    {"NOT ILIKE", "notILike", BINDS_COMPARISON},
    {"REGEXP", "match", BINDS_COMPARISON},
    {"IN", "in", BINDS_COMPARISON},
    {"NOT IN", "notIn", BINDS_COMPARISON},
    {"GLOBAL IN", "in", BINDS_COMPARISON},
    {"GLOBAL NOT IN", "notIn", BINDS_COMPARISON},
    {"IS NOT DISTINCT FROM", "isNotDistinctFrom", BINDS_IS},
    {"IS DISTINCT FROM", "isDistinctFrom", BINDS_IS},
    {"AND", "and", BINDS_AND, .chains = true},
    {"OR", "or", BINDS_OR, .chains = true},
};

const Operator *operator_of_function(const char *function) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (!strcmp(operators[i].function, function)) return &operators[i];
    return NULL;
}

AstExpr *parser_node(Parser *p, AstKind kind, int64_t position) {
    parser_count_nodes(p, 1);
    AstExpr *node = ARENA_NEW(p->arena, AstExpr);
    node->kind = kind;
    node->position = position;
    return node;
}

AstExpr *parser_call(Parser *p, int64_t position, const char *name, AstExpr *const *args, size_t arg_count) {
    parser_count_nodes(p, 1);
    parser_add_level(p);
    AstExpr *call = ast_call(p->arena, name, args, arg_count);
    call->position = position;
    return call;
}

static AstExpr *as_operator(AstExpr *call) {
    call->as_operator = true;
    return call;
}

static bool is_number(const AstExpr *expr) {
    LiteralKind kind = expr->literal.kind;
    return expr->kind == AST_LITERAL && (kind == LITERAL_UNSIGNED || kind == LITERAL_NEGATIVE || kind == LITERAL_FLOAT);
}

/* Whether the text is brackets around plain numbers and strings. */
static bool is_literal_collection(Str text) {
    bool value_may_start = true;
    for (Token token = lex(text, 0); token.kind != TOKEN_END; token = lex(text, token.end)) {
        bool is_value = token.kind == TOKEN_NUMBER || token.kind == TOKEN_STRING;
        if (!is_value && !token_is_any(&token, value_may_start ? "[ ] ( ) -" : "] ) ,")) return false;
        value_may_start = token_is_any(&token, "[ ( ,");
    }
    return true;
}

/* As in ClickHouse, 0.1::T converts the text of its literal, so that a Decimal gets every digit. */
static AstExpr *cast_operator(Parser *p, AstExpr *value, size_t begin) {
    Str written = str_slice(p->script->text, begin, p->previous.end);
    bool collection = value->as_operator && (ast_is_call(value, "array") || ast_is_call(value, "tuple"));
    if (is_number(value) && written.data[0] != '(') {
        value = ast_string(p->arena, value->literal.text);
    } else if (collection && value->position == (int64_t)begin && is_literal_collection(written)) {
        value = ast_string(p->arena, (Str){arena_text(p->arena, written), written.size});
    }
    int64_t position = parser_position(p);
    parser_advance(p);
    return PARSER_CALL(p, position, "CAST", value, ast_string(p->arena, str_from(parser_type(p))));
}

static AstExpr *parse_postfix(Parser *p) {
    size_t begin = p->token.begin;
    AstExpr *expr = parser_primary(p);
    for (;;) {
        int64_t position = parser_position(p);
        if (parser_accept(p, "[")) {
            expr = as_operator(PARSER_CALL(p, position, "arrayElement", expr, parser_aliased_expr(p)));
            parser_expect(p, "]");
        } else if (parser_accept(p, ".")) {
            AstExpr *field = parser_at_name(p) ? ast_string(p->arena, str_from(parser_name(p, "a field")))
                                               : ast_unsigned(p->arena, parser_unsigned(p, "a field's name or number"));
            expr = as_operator(PARSER_CALL(p, position, "tupleElement", expr, field));
        } else if (parser_at(p, "::")) {
            expr = cast_operator(p, expr, begin);
        } else if (parser_accept(p, "AT TIME ZONE")) {
            expr = PARSER_CALL(p, position, "toTimeZone", expr, parser_operand(p, BINDS_NEGATION));
        } else {
            return expr;
        }
    }
}

static bool at_lambda(const Parser *p) {
    bool parenthesised = parser_at(p, "(");
    Token token = parenthesised ? parser_after(p, p->token) : p->token;
    while (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME) {
        token = parser_after(p, token);
        if (!parenthesised || !token_is(&token, STR(","))) break;
        token = parser_after(p, token);
    }
    if (parenthesised && !token_is(&token, STR(")"))) return false;
    if (parenthesised) token = parser_after(p, token);
    return token_is(&token, STR("->"));
}

static AstExpr *parse_lambda(Parser *p) {
    AstExpr *lambda = parser_node(p, AST_LAMBDA, parser_position(p));
    bool parenthesised = parser_accept(p, "(");
    if (!parser_at(p, ")")) {
        do ARENA_PUSH(p->arena, &lambda->parts, parser_name(p, "a parameter's name"));
        while (parenthesised && parser_accept(p, ","));
    }
    if (parenthesised) parser_expect(p, ")");
    parser_expect(p, "->");
    lambda->body = parser_expr(p);
    parser_add_level(p);
    return lambda;
}

static AstExpr *parse_prefix(Parser *p) {
    int64_t position = parser_position(p);
    if (at_lambda(p)) return parse_lambda(p);
    if (parser_accept(p, "NOT")) return as_operator(PARSER_CALL(p, position, "not", parser_operand(p, BINDS_NOT)));
    if (parser_accept(p, "+")) return parser_operand(p, BINDS_NEGATION);
    if (parser_at(p, "-")) {
        Token next = parser_after(p, p->token);
        if (next.kind == TOKEN_NUMBER || token_is(&next, STR("inf"))) return parse_postfix(p);
        parser_advance(p);
        return as_operator(PARSER_CALL(p, position, "negate", parser_operand(p, BINDS_NEGATION)));
    }
    return parse_postfix(p);
}

static bool count_node(void *count, AstExpr *expr) { return ++*(size_t *)count; }

static AstExpr *parse_between(Parser *p, AstExpr *subject, bool negated, int64_t position) {
    size_t repeated = 0;
    ast_visit_expr(subject, &(AstVisitor){.expr = count_node, .context = &repeated});
    parser_count_nodes(p, repeated);
    AstExpr *low = parser_operand(p, BINDS_BETWEEN);
    parser_expect(p, "AND");
    AstExpr *high = parser_operand(p, BINDS_BETWEEN);
    low = as_operator(PARSER_CALL(p, position, negated ? "less" : "greaterOrEquals", subject, low));
    high = as_operator(PARSER_CALL(p, position, negated ? "greater" : "lessOrEquals", subject, high));
    return as_operator(PARSER_CALL(p, position, negated ? "or" : "and", low, high));
}

static AstExpr *parse_is(Parser *p, AstExpr *subject, int64_t position) {
    bool negated = parser_accept(p, "NOT");
    if (token_is_any(&p->token, "TRUE FALSE"))
        return PARSER_CALL(p, position, negated ? "isDistinctFrom" : "isNotDistinctFrom", subject, parser_primary(p));
    if (!parser_accept(p, "UNKNOWN")) parser_expect(p, "NULL");
    return as_operator(PARSER_CALL(p, position, negated ? "isNotNull" : "isNull", subject));
}

static AstExpr *parse_binary(Parser *p, AstExpr *left, const Operator *infix) {
    int64_t position = parser_position(p);
    const char *function = infix->function;
    parser_expect(p, infix->phrase);
    if (parser_at(p, "ANY ( SELECT") || parser_at(p, "ALL ( SELECT")) {
        bool any = parser_at(p, "ANY");
        if (strcmp(function, any ? "equals" : "notEquals") != 0)
            parser_refuse(p, any ? "ANY" : "ALL", "compare with a subquery that selects min() or max()");
        parser_advance(p);
        function = any ? "in" : "notIn";
    }
    AstExprList args = {0};
    ARENA_PUSH(p->arena, &args, left);
    do ARENA_PUSH(p->arena, &args, parser_operand(p, infix->binds));
    while (infix->chains && parser_accept(p, infix->phrase));
    return as_operator(parser_call(p, position, function, args.items, args.count));
}

/* NULL if no operator follows that binds tightly enough. */
static AstExpr *parse_infix(Parser *p, AstExpr *left, Precedence above) {
    int64_t position = parser_position(p);
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (parser_at(p, operators[i].phrase))
            return operators[i].binds > above ? parse_binary(p, left, &operators[i]) : NULL;
    if (BINDS_BETWEEN > above && parser_accept(p, "BETWEEN")) return parse_between(p, left, false, position);
    if (BINDS_BETWEEN > above && parser_accept(p, "NOT BETWEEN")) return parse_between(p, left, true, position);
    if (BINDS_IS > above && parser_accept(p, "IS")) return parse_is(p, left, position);
    if (BINDS_CONDITIONAL > above && parser_accept(p, "?")) {
        AstExpr *then = parser_expr(p);
        parser_expect(p, ":");
        return PARSER_CALL(p, position, "if", left, then, parser_expr(p));
    }
    return NULL;
}

AstExpr *parser_operand(Parser *p, Precedence above) {
    unsigned outer = parser_enter(p);
    AstExpr *expr = parse_prefix(p);
    for (AstExpr *longer; (longer = parse_infix(p, expr, above));) expr = longer;
    parser_leave(p, outer);
    return expr;
}

AstExpr *parser_aliased_expr(Parser *p) {
    AstExpr *expr = parser_expr(p);
    const char *alias = parser_alias(p, false);
    if (alias) expr->alias = alias;
    return expr;
}

void parser_expr_list(Parser *p, AstExprList *list) {
    do ARENA_PUSH(p->arena, list, parser_aliased_expr(p));
    while (parser_accept(p, ","));
}

void parser_expr_list_to(Parser *p, AstExprList *list, const char *closing) {
    while (!parser_at(p, closing)) {
        ARENA_PUSH(p->arena, list, parser_aliased_expr(p));
        if (!parser_accept(p, ",")) break;
    }
    parser_expect(p, closing);
}
