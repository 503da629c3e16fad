#include "engine/functions/composite.h"

#include "engine/sql/parser.h"

const Expr *call_argument(const Planning *planning, const Call *call, size_t arg) {
    if (!call->constants[arg]) return expr_input(planning->arena, arg, call->arg_types[arg]);
    AUTO(column) Column *constant = column_retype(call->constants[arg], call->arg_types[arg]);
    return expr_constant(planning->arena, constant, 0);
}

const Expr *expr_of_literal(const Planning *planning, Literal literal) {
    AUTO(column) Column *column = column_from_literal(&literal);
    return expr_constant(planning->arena, column, 0);
}

static bool run_body(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(batch) Batch *batch = batch_new(call->arg_count, rows);
    for (size_t i = 0; i < call->arg_count; i++) {
        AUTO(column) Column *column = column_retype(args[i].column, call->arg_types[i]);
        batch->columns[i] = arg_is_constant(args[i]) ? column_new_constant(column, 0, rows) : TAKE(column);
    }
    return expr_eval(call->data, exec, batch, out, err);
}

void call_use_expr(Call *call, const Expr *body) {
    call->result = type_with_low_cardinality(body->type, call_keeps_low_cardinality(call));
    call->run = run_body;
    call->data = body;
}

bool call_use_formula(const Planning *planning, Call *call, const char *formula, Error *err) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};
    ASSERT(call->arg_count <= COUNT_OF(names));
    const Expr *values[COUNT_OF(names)], *body;
    for (size_t i = 0; i < call->arg_count; i++) values[i] = call_argument(planning, call, i);
    AstExpr *ast;
    ASSERT(parse_expression(str_from(formula), planning->arena, &ast, err));
    if (!expr_bind_over(planning, ast, names, values, call->arg_count, &body, err)) {
        err->position = -1; /* It would point into the formula. */
        return WITH_CONTEXT(err, "in %s", call->def->name);
    }
    call_use_expr(call, body);
    return true;
}
