#include "engine/functions/composite.h"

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
