/* Functions of aggregate states. */
#include "engine/aggregates/aggregate.h"
#include "engine/functions/function.h"

static bool bind_finalize(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 0, call->arg_types[0]->kind == TYPE_STATE, "the state of an aggregate function", err));
    call->result = call->arg_types[0]->aggregate->result;
    return true;
}

static bool run_finalize(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Aggregate *aggregate = call->arg_types[0]->aggregate;
    ConstStates states = {args[0].column->data, aggregate->state_bytes & args[0].mask};
    AUTO(column) Column *results = column_new(aggregate->result);
    if (rows) TRY(aggregate->ops->finish(aggregate, states, rows, results, err));
    *out = TAKE(results);
    return true;
}

const FunctionDef state_functions[] = {
    {.name = "finalizeAggregation",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_finalize,
     .run = run_finalize,
     .doc = "The result that an aggregate function's state stands for.",
     .example = {"finalizeAggregation(sumState(7))", "7"}},
    {0},
};
