/* Names, literals and expressions as text. Like ClickHouse, it puts every operator inside another in parentheses. */
#include "engine/sql/grammar.h"
#include "engine/sql/writer.h"
#include "engine/types/print.h"

#include <glib.h>

enum { INDENT_SPACES = 4, EXACT_DOUBLE_DIGITS = 15 };

/* Words that would not read back as a name in some place where a name can stand. */
static const char keywords[] =
    "ALL AND ANY AS BETWEEN BOTH CASE CUBE CURRENT_DATE CURRENT_TIMESTAMP COLUMNS DISTINCT EXISTS FALSE FROM GROUPS IN "
    "inf INTERVAL LEADING nan NOT NULL OR ORDER PARTITION RANGE RECURSIVE ROLLUP ROWS SELECT TOP TRAILING TRUE WITH";

void write_break(Writer *w, const char *instead) {
    if (w->flags & FORMAT_MULTILINE)
        buffer_printf(w->out, "\n%*s", (int)w->indent * INDENT_SPACES, "");
    else
        write_text(w, instead);
}

static bool is_plain_word(const char *name, const char *reserved) {
    for (const char *c = name; *c; c++)
        if (!is_word_char(*c)) return false;
    return *name && !g_ascii_isdigit(*name) && !token_is_any(&(Token){TOKEN_WORD, .text = str_from(name)}, reserved);
}

void format_quoted_name(Buffer *out, const char *name) {
    buffer_append_char(out, '`');
    for (; *name; name++) {
        if (*name == '`' || *name == '\\') buffer_append_char(out, '\\');
        buffer_append_char(out, *name);
    }
    buffer_append_char(out, '`');
}

static void format_word(Buffer *out, const char *name, const char *reserved) {
    if (is_plain_word(name, reserved))
        buffer_append_text(out, name);
    else
        format_quoted_name(out, name);
}

void format_name(Buffer *out, const char *name) { format_word(out, name, keywords); }

void format_table_name(Buffer *out, const AstTableName *table) {
    if (table->database) {
        format_name(out, table->database);
        buffer_append_char(out, '.');
    }
    format_name(out, table->name);
}

void format_string(Buffer *out, Str text) { print_quoted(out, text); }

static void format_double(Buffer *out, double value) {
    char text[SPELL_MAX_BYTES + 1];
    *spell_double(text, value) = '\0';
    buffer_append_text(out, text);
    if (!strpbrk(text, ".en")) buffer_append_char(out, '.');
}

void format_literal(Buffer *out, const Literal *literal) {
    char text[SPELL_MAX_BYTES];
    switch (literal->kind) {
    case LITERAL_NULL: buffer_append_text(out, "NULL"); break;
    case LITERAL_BOOL: buffer_append_text(out, literal->unsigned_value ? "true" : "false"); break;
    case LITERAL_UNSIGNED: buffer_append(out, text, spell_unsigned(text, literal->unsigned_value) - text); break;
    case LITERAL_NEGATIVE: buffer_append(out, text, spell_signed(text, literal->negative_value) - text); break;
    case LITERAL_STRING: format_string(out, literal->text); break;
    case LITERAL_FLOAT:
        /* A Decimal may want digits that a double loses. */
        if (literal->text.size > EXACT_DOUBLE_DIGITS)
            buffer_append_str(out, literal->text);
        else
            format_double(out, literal->float_value);
        break;
    }
}

static void write_names(Writer *w, const AstNames *names, const char *separator) {
    for (size_t i = 0; i < names->count; i++) {
        if (i) write_text(w, separator);
        if (w->naming)
            write_text(w, names->items[i]);
        else
            format_name(w->out, names->items[i]);
    }
}

void write_exprs(Writer *w, const AstExprList *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (i) write_text(w, ", ");
        write_expr(w, list->items[i]);
    }
}

static void write_bracketed(Writer *w, const char *open, const AstExprList *list, const char *close) {
    write_text(w, open);
    write_exprs(w, list);
    write_text(w, close);
}

static const Operator *infix_of(const AstExpr *call) {
    const Operator *infix = call->as_operator ? operator_of_function(call->name) : NULL;
    return infix && (call->args.count == 2 || (infix->chains && call->args.count > 2)) ? infix : NULL;
}

static bool is_plain_call(const AstExpr *expr) {
    return expr->kind == AST_CALL && !expr->window && !expr->parameters.count;
}

static bool is_unary(const AstExpr *call, const char *name) {
    return call->as_operator && call->args.count == 1 && !strcmp(call->name, name);
}

static bool needs_parentheses(const AstExpr *expr) {
    if (expr->alias || expr->kind == AST_LAMBDA || expr->kind == AST_ASTERISK) return true;
    return is_plain_call(expr) && (infix_of(expr) || is_unary(expr, "not") || is_unary(expr, "negate") ||
                                   is_unary(expr, "isNull") || is_unary(expr, "isNotNull"));
}

static void write_enclosed(Writer *w, const AstExpr *expr, bool enclose) {
    if (enclose) write_text(w, "(");
    write_expr(w, expr);
    if (enclose) write_text(w, ")");
}

void write_operand(Writer *w, const AstExpr *expr) { write_enclosed(w, expr, expr->alias && !w->naming); }

/* Next to a sign or a dot, a number would become part of another. */
static void write_tight_operand(Writer *w, const AstExpr *expr) {
    write_enclosed(w, expr, needs_parentheses(expr) || expr->kind == AST_LITERAL);
}

static void write_infix(Writer *w, const AstExpr *call, const Operator *infix) {
    bool is_in = ast_is_call(call, "in") || ast_is_call(call, "notIn");
    for (size_t i = 0; i < call->args.count; i++) {
        const AstExpr *arg = call->args.items[i];
        if (i) buffer_printf(w->out, " %s ", infix->phrase);
        write_enclosed(w, arg, needs_parentheses(arg) || (i && is_in && arg->kind == AST_LITERAL));
    }
}

/* False if the call has no spelling as an operator. */
static bool write_operator(Writer *w, const AstExpr *call) {
    AstExpr *const *args = call->args.items;
    bool binary = call->as_operator && call->args.count == 2;
    if (infix_of(call)) {
        write_infix(w, call, infix_of(call));
    } else if (is_unary(call, "not")) {
        write_text(w, "NOT ");
        write_enclosed(w, args[0], needs_parentheses(args[0]));
    } else if (is_unary(call, "negate")) {
        write_text(w, "-");
        write_tight_operand(w, args[0]);
    } else if (is_unary(call, "isNull") || is_unary(call, "isNotNull")) {
        write_enclosed(w, args[0], needs_parentheses(args[0]));
        write_text(w, ast_is_call(call, "isNull") ? " IS NULL" : " IS NOT NULL");
    } else if (binary && ast_is_call(call, "arrayElement")) {
        write_tight_operand(w, args[0]);
        write_bracketed(w, "[", &(AstExprList){call->args.items + 1, 1}, "]");
    } else if (binary && ast_is_call(call, "tupleElement") && args[1]->literal.kind == LITERAL_UNSIGNED) {
        write_tight_operand(w, args[0]);
        write_text(w, ".");
        format_literal(w->out, &args[1]->literal);
    } else {
        return false;
    }
    return true;
}

static void write_over(Writer *w, const AstWindow *window) {
    write_text(w, " OVER ");
    if (window->base && !window->partition_by.count && !window->order_by.count && !window->frame)
        format_name(w->out, window->base);
    else
        write_window(w, window);
}

static bool write_collection(Writer *w, const AstExpr *call) {
    bool is_array = ast_is_call(call, "array"), is_tuple = ast_is_call(call, "tuple");
    if (!is_array && !is_tuple) return false;
    if (!w->naming && (!call->as_operator || (is_tuple && call->args.count < 2))) return false;
    write_bracketed(w, is_array ? "[" : "(", &call->args, is_array ? "]" : ")");
    return true;
}

static void write_call(Writer *w, const AstExpr *call) {
    if (is_plain_call(call) && (write_collection(w, call) || (!w->naming && write_operator(w, call)))) return;
    if (w->naming)
        write_text(w, call->name);
    else
        format_word(w->out, call->name,
                    "NOT CASE INTERVAL EXISTS COLUMNS NULL TRUE FALSE inf nan SELECT FROM WITH ALL DISTINCT");
    if (call->parameters.count) write_bracketed(w, "(", &call->parameters, ")");
    /* position(a IN b) means position(b, a). */
    bool hides_in = ast_is_call(call, "position") && call->args.count == 1 && ast_is_call(call->args.items[0], "in");
    write_bracketed(w, "(", &call->args, hides_in ? ",)" : ")");
    if (call->window) write_over(w, call->window);
}

static void write_asterisk(Writer *w, const AstExpr *asterisk) {
    write_names(w, &asterisk->parts, ".");
    write_text(w, asterisk->parts.count ? ".*" : "*");
    if (asterisk->except.count) {
        write_text(w, " EXCEPT (");
        write_names(w, &asterisk->except, ", ");
        write_text(w, ")");
    }
    if (asterisk->replace.count) write_bracketed(w, " REPLACE (", &asterisk->replace, ")");
}

static void write_lambda(Writer *w, const AstExpr *lambda) {
    bool enclose = w->naming || lambda->parts.count != 1;
    write_text(w, w->naming ? "lambda(tuple(" : enclose ? "(" : "");
    write_names(w, &lambda->parts, ", ");
    write_text(w, w->naming ? "), " : enclose ? ") -> " : " -> ");
    write_enclosed(w, lambda->body, !w->naming && needs_parentheses(lambda->body));
    if (w->naming) write_text(w, ")");
}

static void write_unaliased(Writer *w, const AstExpr *expr) {
    switch (expr->kind) {
    case AST_LITERAL:
        if (w->naming && expr->literal.kind == LITERAL_FLOAT)
            format_double(w->out, expr->literal.float_value);
        else
            format_literal(w->out, &expr->literal);
        break;
    case AST_IDENTIFIER: write_names(w, &expr->parts, "."); break;
    case AST_ASTERISK: write_asterisk(w, expr); break;
    case AST_CALL: write_call(w, expr); break;
    case AST_LAMBDA: write_lambda(w, expr); break;
    case AST_SUBQUERY:
    case AST_EXISTS:
        if (expr->kind == AST_EXISTS) write_text(w, "exists");
        write_subquery(&(Writer){w->out, w->flags, w->indent}, expr->query);
        break;
    }
}

void write_expr(Writer *w, const AstExpr *expr) {
    if (w->naming && expr->alias) {
        write_text(w, expr->alias);
        return;
    }
    write_unaliased(w, expr);
    if (!expr->alias) return;
    write_text(w, " AS ");
    format_name(w->out, expr->alias);
}

void format_expr(Buffer *out, const AstExpr *expr) { write_expr(&(Writer){out}, expr); }

static const char *text_in_arena(Arena *arena, const AstExpr *expr, bool naming) {
    AUTO(buffer) Buffer text = {0};
    write_expr(&(Writer){&text, .naming = naming}, expr);
    return arena_text(arena, buffer_str(&text));
}

const char *ast_expr_text(Arena *arena, const AstExpr *expr) { return text_in_arena(arena, expr, false); }
const char *ast_column_name(Arena *arena, const AstExpr *expr) { return text_in_arena(arena, expr, true); }
