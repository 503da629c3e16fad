/* Testing for NULL, replacing it and making it. */
#include "engine/functions/choice.h"
#include "engine/functions/composite.h"

/* Writes `null_value` where an argument is NULL, and the opposite elsewhere. */
KERNEL uint8_t *mark_nulls(Arg arg, bool null_value, uint8_t *restrict out, size_t rows) {
    const uint8_t *nulls = arg.column->nulls;
    if (arg_is_constant(arg) || !nulls) return memset(out, column_is_null(arg.column, 0) == null_value, rows);
    for (size_t i = 0; i < rows; i++) out[i] = nulls[i] == null_value;
    return out;
}

static bool run_null_test(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_fixed(call->result, rows);
    mark_nulls(args[0], call->def->variant, (*out)->data, rows);
    return true;
}

static bool bind_null_test(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT8);
    call->run = run_null_test;
    return true;
}

static const uint8_t *test_not_null(const Arg *args, size_t branch, size_t rows, uint8_t *room) {
    return mark_nulls(args[branch], false, room, rows);
}

/* The arguments after one that cannot be NULL play no part, not even in the type. */
static size_t reachable_args(const Call *call) {
    size_t count = 1;
    while (count < call->arg_count && call->arg_types[count - 1]->nullable) count++;
    return count;
}

static bool run_coalesce(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = choice_run(&(Choice){call->result, args, reachable_args(call), test_not_null, args}, rows);
    return true;
}

static bool bind_coalesce(const Planning *planning, Call *call, Error *err) {
    size_t count = reachable_args(call);
    const Type *common = NULL;
    for (size_t i = 0; i < count; i++) TRY(call_widen_common(call, call->arg_types[i]->plain, &common, err));
    call->result = type_with_nullable(common, call->arg_types[count - 1]->nullable);
    call->result = type_with_low_cardinality(call->result, call_keeps_low_cardinality(call));
    for (size_t i = 0; i < count; i++) {
        const Type **type = &call->arg_types[i];
        if ((*type)->plain == common) continue;
        if ((*type)->nullable && !type_nullable(common)->nullable)
            return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot mix NULL with %s, which is never NULL",
                        call->def->name, common->name);
        *type = type_with_nullable(common, (*type)->nullable);
    }
    call->run = run_coalesce;
    return true;
}

static bool bind_null_if(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 0, type_nullable(call->arg_types[0])->nullable, "of a type that can be Nullable", err));
    const Expr *value = call_argument(planning, call, 0), *body;
    TRY(COMPOSE(planning, &body, err, "equals", value, call_argument(planning, call, 1)));
    TRY(COMPOSE(planning, &body, err, "if", body, expr_of_literal(planning, (Literal){.kind = LITERAL_NULL}), value));
    call_use_expr(call, body);
    return true;
}

static bool run_assume_not_null(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                                Error *err) {
    AUTO(column) Column *values = column_retype(args[0].column, call->result);
    *out = arg_is_constant(args[0]) ? column_new_constant(values, 0, rows) : TAKE(values);
    return true;
}

static bool bind_assume_not_null(const Planning *planning, Call *call, Error *err) {
    call->result = type_with_low_cardinality(call->arg_types[0]->plain, call_keeps_low_cardinality(call));
    return call_expect(call, 0, call->result->kind != TYPE_NOTHING, "something other than a bare NULL", err);
}

const FunctionDef nulls_functions[] = {
    {.name = "isNull",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_null_test,
     .variant = true,
     .doc = "x IS NULL.",
     .example = {"isNull(NULL)", "1"}},
    {.name = "isNotNull",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_null_test,
     .variant = false,
     .doc = "x IS NOT NULL.",
     .example = {"isNotNull(0)", "1"}},
    {.name = "coalesce",
     .args_min = 1,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_coalesce,
     .doc = "The first argument that is not NULL.",
     .example = {"coalesce(NULL, 2, 3)", "2"}},
    {.name = "ifNull",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_coalesce,
     .doc = "The first argument, or the second where that is NULL.",
     .example = {"ifNull(NULL, 'none')", "none"}},
    {.name = "nullIf",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_null_if,
     .doc = "The first argument, or NULL where it equals the second.",
     .example = {"nullIf(0, 0)", "\\N"}},
    {.name = "assumeNotNull",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_assume_not_null,
     .run = run_assume_not_null,
     .doc = "Drops Nullable from a type. A NULL becomes an arbitrary value.",
     .example = {"toTypeName(assumeNotNull(nullIf(1, 2)))", "UInt8"}},
    {0},
};
