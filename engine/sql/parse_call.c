/* Function calls, and the forms of standard SQL that stand for one. */
#include "engine/sql/grammar.h"

#include <glib.h>

typedef struct Unit {
    const char *name, *spellings;
    const char *extractor; /* What EXTRACT calls. */
} Unit;

static const Unit units[] = {
    {"Nanosecond", "NANOSECOND NANOSECONDS NS"},
    {"Microsecond", "MICROSECOND MICROSECONDS MCS"},
    {"Millisecond", "MILLISECOND MILLISECONDS MS", "toMillisecond"},
    {"Second", "SECOND SECONDS SQL_TSI_SECOND SS S", "toSecond"},
    {"Minute", "MINUTE MINUTES SQL_TSI_MINUTE MI N", "toMinute"},
    {"Hour", "HOUR HOURS SQL_TSI_HOUR HH H", "toHour"},
    {"Day", "DAY DAYS SQL_TSI_DAY DD D", "toDayOfMonth"},
    {"Week", "WEEK WEEKS SQL_TSI_WEEK WK WW", "toISOWeek"},
    {"Month", "MONTH MONTHS SQL_TSI_MONTH MM M", "toMonth"},
    {"Quarter", "QUARTER QUARTERS SQL_TSI_QUARTER QQ Q", "toQuarter"},
    {"Year", "YEAR YEARS SQL_TSI_YEAR YYYY YY", "toYear"},
    {NULL, "EPOCH", "toUnixTimestamp"},
    {NULL, "DOY", "toDayOfYear"},
    {NULL, "DOW ISODOW", "toDayOfWeek"},
    {NULL, "ISOYEAR", "toISOYear"},
};

static Unit find_unit(Str word) {
    Token token = {TOKEN_WORD, .text = word};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (token_is_any(&token, units[i].spellings)) return units[i];
    return (Unit){0};
}

const char *interval_unit_name(Str word) { return find_unit(word).name; }

static AstExpr *interval_of(Parser *p, int64_t position, const char *unit, AstExpr *count) {
    return PARSER_CALL(p, position, arena_printf(p->arena, "toInterval%s", unit), count);
}

/* INTERVAL '1 day 2 hours'. */
static AstExpr *parse_interval_text(Parser *p, int64_t position) {
    Str text = token_value(&p->token, p->arena);
    AstExprList terms = {0};
    Token token = lex(text, 0);
    do {
        bool negative = token_is(&token, STR("-"));
        if (negative) token = lex(text, token.end);
        Token word = lex(text, token.end);
        Literal count;
        if (token.kind != TOKEN_NUMBER || !token_number(&token, negative, p->arena, &count) ||
            !interval_unit_name(word.text)) {
            parser_expected(p, "an interval such as 3 DAY or '3 days'");
            break;
        }
        ARENA_PUSH(p->arena, &terms,
                   interval_of(p, position, interval_unit_name(word.text), ast_literal(p->arena, count)));
        token = lex(text, word.end);
    } while (token.kind != TOKEN_END && !p->failed);
    parser_advance(p);
    return terms.count == 1 ? terms.items[0] : parser_call(p, position, "tuple", terms.items, terms.count);
}

/* Whether what follows the word INTERVAL is its operand. */
static bool starts_interval(const Parser *p) {
    Token first = parser_after(p, p->token), second = parser_after(p, first);
    if (first.kind == TOKEN_NUMBER || first.kind == TOKEN_STRING || token_is_any(&first, "( {")) return true;
    if (token_is(&first, STR("-"))) return interval_unit_name(parser_after(p, second).text);
    if (first.kind != TOKEN_WORD && first.kind != TOKEN_QUOTED_NAME) return false;
    return !token_is_any(&first, "AS FROM IN AND OR NOT BY JOIN WHERE BETWEEN THEN ELSE WHEN") &&
           (interval_unit_name(second.text) || token_is_any(&second, "( . + - * / % ["));
}

AstExpr *parser_interval(Parser *p) {
    if (!starts_interval(p)) return NULL;
    int64_t position = parser_position(p);
    parser_advance(p);
    if (p->token.kind == TOKEN_STRING && !interval_unit_name(parser_after(p, p->token).text))
        return parse_interval_text(p, position);
    AstExpr *count = parser_expr(p);
    const char *unit = interval_unit_name(p->token.text);
    if (!unit) parser_expected(p, "a unit of time, such as SECOND or DAY");
    parser_advance(p);
    return interval_of(p, position, unit ? unit : "", count);
}

AstExpr *parser_case(Parser *p) {
    int64_t position = parser_position(p);
    parser_advance(p);
    AstExprList args = {0};
    bool has_subject = !parser_at(p, "WHEN");
    if (has_subject) ARENA_PUSH(p->arena, &args, parser_expr(p));
    parser_expect(p, "WHEN");
    do {
        ARENA_PUSH(p->arena, &args, parser_expr(p));
        parser_expect(p, "THEN");
        ARENA_PUSH(p->arena, &args, parser_expr(p));
    } while (parser_accept(p, "WHEN"));
    ARENA_PUSH(p->arena, &args, parser_accept(p, "ELSE") ? parser_expr(p) : ast_literal(p->arena, (Literal){0}));
    parser_expect(p, "END");
    return parser_call(p, position, has_subject ? "caseWithExpression" : "multiIf", args.items, args.count);
}

/* ---- Special forms. Each reads the arguments that it knows, and leaves the rest of the list. ---- */

static void push_arg(Parser *p, AstExpr *call, AstExpr *arg) { ARENA_PUSH(p->arena, &call->args, arg); }

static void cast_form(Parser *p, AstExpr *call) {
    call->name = "CAST";
    AstExpr *value = parser_expr(p);
    push_arg(p, call, value);
    Token after_word = parser_after(p, parser_after(p, p->token));
    if (parser_at(p, "AS") && token_is_any(&after_word, "AS ,")) value->alias = parser_alias(p, false);
    if (parser_accept(p, "AS")) push_arg(p, call, ast_string(p->arena, str_from(parser_type(p))));
}

static void extract_form(Parser *p, AstExpr *call) {
    Token next = parser_after(p, p->token);
    if (!token_is(&next, STR("FROM"))) return;
    const char *extractor = find_unit(p->token.text).extractor;
    bool from_sunday = parser_at(p, "DOW");
    if (extractor) call->name = extractor;
    if (!extractor) parser_expected(p, "a part of a date, such as YEAR or HOUR");
    parser_advance(p);
    parser_advance(p);
    push_arg(p, call, parser_aliased_expr(p));
    enum { SUNDAY_IS_ZERO_MODE = 2 };
    if (from_sunday) push_arg(p, call, ast_unsigned(p->arena, SUNDAY_IS_ZERO_MODE));
}

static void substring_form(Parser *p, AstExpr *call) {
    call->name = "substring";
    push_arg(p, call, parser_aliased_expr(p));
    if (!parser_accept(p, "FROM")) return;
    push_arg(p, call, parser_aliased_expr(p));
    if (parser_accept(p, "FOR")) push_arg(p, call, parser_aliased_expr(p));
}

static void position_form(Parser *p, AstExpr *call) {
    call->name = "position";
    AstExpr *first = parser_aliased_expr(p);
    if (first->as_operator && ast_is_call(first, "in") && parser_at(p, ")")) {
        push_arg(p, call, first->args.items[1]);
        first = first->args.items[0];
    }
    push_arg(p, call, first);
}

static void trim_form(Parser *p, AstExpr *call) {
    char side = g_ascii_tolower(call->name[0]);
    call->name = side == 'l' ? "trimLeft" : side == 'r' ? "trimRight" : "trimBoth";
    Token next = parser_after(p, p->token);
    if (!token_is_any(&p->token, "BOTH LEADING TRAILING") || token_is_any(&next, ") ,")) return;
    call->name = parser_at(p, "LEADING") ? "trimLeft" : parser_at(p, "TRAILING") ? "trimRight" : "trimBoth";
    parser_advance(p);
    AstExpr *characters = parser_at(p, "FROM") ? NULL : parser_aliased_expr(p);
    parser_expect(p, "FROM");
    push_arg(p, call, parser_aliased_expr(p));
    if (characters) push_arg(p, call, characters);
}

/* Reads `unit ,` if it is there. */
static const char *accept_unit_argument(Parser *p) {
    const char *unit = p->token.kind == TOKEN_WORD ? interval_unit_name(p->token.text) : NULL;
    Token next = parser_after(p, p->token);
    if (!unit || !token_is(&next, STR(","))) return NULL;
    parser_advance(p);
    parser_advance(p);
    return unit;
}

static void date_diff_form(Parser *p, AstExpr *call) {
    call->name = "dateDiff";
    const char *unit = accept_unit_argument(p);
    if (!unit) return;
    const char *lower_case = arena_printf(p->arena, "%c%s", g_ascii_tolower(unit[0]), unit + 1);
    push_arg(p, call, ast_string(p->arena, str_from(lower_case)));
    push_arg(p, call, parser_aliased_expr(p));
}

static void date_add_form(Parser *p, AstExpr *call) {
    call->name = strcasestr(call->name, "add") ? "plus" : "minus";
    call->as_operator = true;
    Token second = parser_after(p, parser_after(p, p->token));
    const char *unit = token_is(&second, STR("INTERVAL")) ? NULL : accept_unit_argument(p);
    if (!unit) return;
    AstExpr *interval = interval_of(p, call->position, unit, parser_aliased_expr(p));
    parser_expect(p, ",");
    push_arg(p, call, parser_aliased_expr(p));
    push_arg(p, call, interval);
}

static const struct {
    const char *names;
    void (*parse)(Parser *p, AstExpr *call);
} special_forms[] = {
    {"CAST", cast_form},
    {"EXTRACT", extract_form},
    {"SUBSTRING", substring_form},
    {"POSITION", position_form},
    {"TRIM LTRIM RTRIM", trim_form},
    {"DATEDIFF DATE_DIFF TIMESTAMPDIFF TIMESTAMP_DIFF", date_diff_form},
    {"DATEADD DATE_ADD TIMESTAMPADD TIMESTAMP_ADD DATESUB DATE_SUB TIMESTAMPSUB TIMESTAMP_SUB", date_add_form},
};

static void parse_arguments(Parser *p, AstExpr *call) {
    Token next = parser_after(p, p->token);
    if (token_is_any(&p->token, "DISTINCT ALL") && !token_is_any(&next, ") ,")) {
        if (parser_at(p, "DISTINCT")) call->name = arena_printf(p->arena, "%sDistinct", call->name);
        parser_advance(p);
    }
    if (str_equal_ignoring_case(str_from(call->name), STR("count")) && parser_accept(p, "* )")) return;
    if (parser_at_query(p)) {
        AstExpr *subquery = parser_node(p, AST_SUBQUERY, parser_position(p));
        subquery->query = parser_query(p);
        parser_add_level(p);
        push_arg(p, call, subquery);
    }
    if (call->args.count && !parser_accept(p, ","))
        parser_expect(p, ")");
    else
        parser_expr_list_to(p, &call->args, ")");
}

static void parse_modifiers(Parser *p, AstExpr *call) {
    parser_refuse(p, "RESPECT NULLS", "wrap the argument in tuple() to keep its NULLs");
    parser_accept(p, "IGNORE NULLS");
    if (parser_accept(p, "FILTER ( WHERE")) {
        call->name = arena_printf(p->arena, "%sIf", call->name);
        push_arg(p, call, parser_aliased_expr(p));
        parser_expect(p, ")");
    }
    if (!parser_accept(p, "OVER")) return;
    if (parser_at(p, "(")) {
        call->window = parser_window(p);
    } else {
        call->window = ARENA_NEW(p->arena, AstWindow);
        call->window->base = parser_name(p, "a window, or its name");
    }
}

AstExpr *parser_function(Parser *p, const char *name, int64_t position) {
    AstExpr *call = parser_node(p, AST_CALL, position);
    call->name = name;
    Token word = {TOKEN_WORD, .text = str_from(name)};
    for (size_t i = 0; i < COUNT_OF(special_forms); i++)
        if (token_is_any(&word, special_forms[i].names) && !parser_at(p, ")")) special_forms[i].parse(p, call);
    parse_arguments(p, call);
    if (parser_accept(p, "(")) {
        call->parameters = call->args;
        call->args = (AstExprList){0};
        parse_arguments(p, call);
    }
    parse_modifiers(p, call);
    parser_add_level(p);
    return call;
}
