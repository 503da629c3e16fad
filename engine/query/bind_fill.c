/* The FROM, TO and STEP of WITH FILL. */
#include "engine/query/scope.h"

#include <math.h>

static bool refuse_fill(const AstOrder *ast, const char *why, Error *err) {
    return FAIL_AT(err, ast->expr->position, ERR_INVALID_WITH_FILL_EXPRESSION, "WITH FILL %s", why);
}

static bool bind_edge(Scope *scope, const AstOrder *order, const AstExpr *ast, const Type *type, const Expr **out,
                      Error *err) {
    if (!ast) return true;
    TRY(bind_expr(scope, ast, out, err));
    if (!expr_is_uniform(*out)) return refuse_fill(order, "needs constants after FROM and TO", err);
    if (type_is_float(type) || type_is_time(type)) return expr_cast(&scope->planning, *out, type, CAST_PLAIN, out, err);
    return expr_cast(&scope->planning, *out, type, CAST_ACCURATE, out, err) ||
           refuse_fill(order, "has a bound that the key's type cannot hold", err);
}

/* *sign is that of the step. */
static bool bind_step(Scope *scope, const AstOrder *ast, const Type *type, Fill *fill, double *sign, Error *err) {
    const Planning *planning = &scope->planning;
    const Expr *step =
        expr_literal(planning->arena, &(Literal){LITERAL_FLOAT, .float_value = ast->descending ? -1 : 1});
    if (ast->fill_step) TRY(bind_constant(scope, ast->fill_step, "STEP", &step, err));
    bool is_interval = step->type->kind == TYPE_INTERVAL;
    if (is_interval ? !type_is_time(type) : !type_is_number(step->type))
        return refuse_fill(ast, "has a STEP of the wrong type", err);
    *sign = column_float(step->constant, 0);
    if (is_interval) {
        const Expr *args[] = {expr_input(planning->arena, 0, type), step};
        return expr_call(planning, "plus", args, COUNT_OF(args), &fill->advance, err) &&
               expr_cast(planning, fill->advance, type, CAST_PLAIN, &fill->advance, err);
    }
    bool is_scaled = type->kind == TYPE_DECIMAL || type->kind == TYPE_DATETIME64;
    const Type *units =
        is_scaled ? type_decimal(38, type->scale) : type_of(type_is_float(type) ? TYPE_FLOAT64 : TYPE_INT64);
    if (!expr_cast(planning, step, units, is_scaled ? CAST_PLAIN : CAST_ACCURATE, &step, err))
        return refuse_fill(ast, "has a STEP that the key's type cannot hold", err);
    fill->step = fill_value_of(step->constant, 0);
    return true;
}

bool bind_fill(Scope *scope, const AstOrder *ast, const Type *type, const Fill **out, Error *err) {
    if (!type_is_number(type) && !type_is_time(type)) return refuse_fill(ast, "needs a number, a date or a time", err);
    Fill *fill = ARENA_NEW(scope->planning.arena, Fill);
    double sign;
    TRY(bind_step(scope, ast, type->plain, fill, &sign, err));
    if (!isfinite(sign) || !(ast->descending ? sign < 0 : sign > 0))
        return refuse_fill(ast, "needs a STEP that is positive for ASC and negative for DESC", err);
    *out = fill;
    return bind_edge(scope, ast, ast->fill_from, type->plain, &fill->from, err) &&
           bind_edge(scope, ast, ast->fill_to, type->plain, &fill->to, err);
}
