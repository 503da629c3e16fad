/* SAMPLE keeps the rows whose key lies in a share of the key type's range, with the same bounds as ClickHouse. */
#include "engine/query/plan.h"

enum { RATIO_DIGITS_MAX = 18 };

static bool refuse_ratio(const AstExpr *ast, Error *err) {
    return FAIL_AT(err, ast->position, ERR_BAD_ARGUMENTS,
                   "SAMPLE takes a share such as 0.1 or 1/10, or a number of rows, of up to %d digits",
                   RATIO_DIGITS_MAX);
}

static Ratio lowest_terms(Ratio ratio) {
    UInt128 divisor = ratio.denominator;
    for (UInt128 rest = ratio.numerator % divisor; rest;) {
        UInt128 next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (Ratio){ratio.numerator / divisor, ratio.denominator / divisor};
}

/* A decimal fraction is taken exactly: 0.1 is one tenth, and not the nearest double. */
static bool read_number(const AstExpr *ast, Ratio *out, Error *err) {
    const Literal *literal = &ast->literal;
    if (ast->kind == AST_LITERAL && literal->kind == LITERAL_UNSIGNED) {
        *out = (Ratio){literal->unsigned_value, 1};
        return true;
    }
    if (ast->kind != AST_LITERAL || literal->kind != LITERAL_FLOAT || !(literal->float_value >= 0))
        return refuse_ratio(ast, err);
    uint64_t power = 1;
    for (unsigned digits = 0; digits <= RATIO_DIGITS_MAX; digits++, power *= 10) {
        double scaled = __builtin_round(literal->float_value * (double)power);
        if (scaled >= 0x1p63 || scaled / (double)power != literal->float_value) continue;
        *out = (Ratio){(uint64_t)scaled, power};
        return true;
    }
    return refuse_ratio(ast, err);
}

bool sampling_read_ratio(const AstExpr *ast, Ratio *out, Error *err) {
    *out = (Ratio){0, 1};
    if (!ast) return true;
    if (!ast_is_call(ast, "divide") || ast->args.count != 2) return read_number(ast, out, err);
    Ratio top, bottom;
    TRY(read_number(ast->args.items[0], &top, err) && read_number(ast->args.items[1], &bottom, err));
    if (!bottom.numerator) return refuse_ratio(ast, err);
    *out = lowest_terms((Ratio){top.numerator * bottom.denominator, top.denominator * bottom.numerator});
    return !((out->numerator | out->denominator) >> 63) || refuse_ratio(ast, err);
}

static bool add_bound(const Planning *planning, const char *comparison, const Expr *key, UInt128 bound,
                      ExprList *conditions, Error *err) {
    const Expr *value = expr_literal(planning->arena, &(Literal){LITERAL_UNSIGNED, .unsigned_value = (uint64_t)bound});
    const Expr *condition;
    TRY(expr_call(planning, comparison, (const Expr *[]){key, value}, 2, &condition, err));
    ARENA_PUSH(planning->arena, conditions, condition);
    return true;
}

bool sampling_narrow(const Sampling *sampling, Arena *arena, uint64_t table_rows, const Expr **filter, Error *err) {
    Planning planning = sampling->planning;
    planning.arena = arena;
    Ratio size = sampling->size, offset = sampling->offset;
    if (size.numerator > size.denominator) size = (Ratio){size.numerator / size.denominator, table_rows};
    if (!size.numerator || size.numerator >= size.denominator) return true;
    UInt128 universe = (UInt128)1 << 8 * sampling->key->type->width;
    UInt128 start = offset.numerator * universe, length = size.numerator * universe;
    UInt128 start_rest = start % offset.denominator * size.denominator;
    UInt128 length_rest = length % size.denominator * offset.denominator;
    UInt128 lower = start / offset.denominator;
    UInt128 upper =
        lower + length / size.denominator + (start_rest + length_rest >= offset.denominator * size.denominator);
    ExprList conditions = {0};
    if (lower) TRY(add_bound(&planning, "greater", sampling->key, lower - 1, &conditions, err));
    if (upper < universe) TRY(add_bound(&planning, "less", sampling->key, upper, &conditions, err));
    if (*filter) expr_split_conjunction(arena, *filter, &conditions);
    return expr_conjunction(&planning, &conditions, filter, err);
}
