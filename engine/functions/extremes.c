/* least and greatest. They pass over NULLs. The variant is true for greatest. */
#include "engine/columns/compare.h"
#include "engine/functions/choice.h"
#include "engine/functions/strips.h"
#include "engine/types/decimal.h"

#include <math.h>

STRIP_KERNEL2(least_signed, int64_t, int64_t, MIN(a, b))
STRIP_KERNEL2(least_unsigned, uint64_t, uint64_t, MIN(a, b))
STRIP_KERNEL2(least_floats, double, double, MIN(a, b))
STRIP_KERNEL2(greatest_signed, int64_t, int64_t, MAX(a, b))
STRIP_KERNEL2(greatest_unsigned, uint64_t, uint64_t, MAX(a, b))
STRIP_KERNEL2(greatest_floats, double, double, MAX(a, b))
STRIP_KERNEL2(least_wides, Int128, Int128, MIN(a, b))
STRIP_KERNEL2(greatest_wides, Int128, Int128, MAX(a, b))

static const StripKernel pair_kernels[][2] = {
    [LAYOUT_UNSIGNED] = {least_unsigned, greatest_unsigned},
    [LAYOUT_SIGNED] = {least_signed, greatest_signed},
    [LAYOUT_FLOAT] = {least_floats, greatest_floats},
};

static bool run_integers(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *best = NULL;
    for (size_t i = 1; i < call->arg_count; i++) {
        Arg pair[] = {best ? (Arg){best, SIZE_MAX} : args[0], args[i]};
        Column *better;
        TRY(strips_run(call->data, call, pair, rows, &better, err));
        column_release(&best);
        best = better;
    }
    *out = TAKE(best);
    return true;
}

/* NULL loses to everything, and NaN to every number. */
static int weakness(Arg arg, size_t row) {
    if (column_is_null(arg.column, row & arg.mask)) return 2;
    return type_is_float(arg.column->type) && isnan(arg_float(arg, row));
}

static bool run_any(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new(call->result);
    for (size_t row = 0; row < rows; row++) {
        Arg best = args[0];
        for (size_t i = 1; i < call->arg_count; i++) {
            int lead = weakness(best, row) - weakness(args[i], row);
            if (!lead) {
                int order = column_compare(args[i].column, row & args[i].mask, best.column, row & best.mask);
                lead = call->def->variant ? order : -order;
            }
            if (lead > 0) best = args[i];
        }
        column_append_row(*out, best.column, row & best.mask);
    }
    return true;
}

static bool is_plain_number(const Type *type) {
    return !type->nullable && (type_is_integer(type) || type_is_float(type));
}

/* An Int64 and a UInt64 have no common type, but their least fits the one and their greatest the other. */
static bool bind_number_pair(const Planning *planning, Call *call, Error *err) {
    const Type *a = call->arg_types[0]->plain, *b = call->arg_types[1]->plain;
    bool is_greatest = call->def->variant;
    if (type_is_integer(a) && type_is_integer(b) && a->layout != b->layout &&
        MIN(a->width, b->width) == sizeof(uint64_t)) {
        call->result = type_integer(!is_greatest, sizeof(uint64_t));
        call_use_strips(planning, call, LANE_WIDE, is_greatest ? greatest_wides : least_wides);
        return true;
    }
    call->result = a;
    TRY(call_widen_common(call, b, &call->result, err));
    if (call->result->kind == TYPE_BOOL) call->result = type_of(TYPE_UINT8);
    call_use_strips(planning, call, type_is_float(call->result) ? LANE_FLOAT : LANE_INTEGER,
                    pair_kernels[call->result->layout][is_greatest]);
    return true;
}

static bool bind_any(const Planning *planning, Call *call, bool widens_decimal, Error *err) {
    const Type *common = NULL;
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(call_expect(call, i, !type_holds_states(call->arg_types[i]), "a value that can be compared", err));
        TRY(call_widen_common(call, call->arg_types[i], &common, err));
    }
    if (widens_decimal && common->kind == TYPE_DECIMAL)
        common = type_with_nullable(type_decimal(decimal_digits(common->width), common->scale), common->nullable);
    for (size_t i = 0; i < call->arg_count; i++) call->arg_types[i] = common;
    call->result = common;
    call->run = run_any;
    if (call->arg_count > 1 && !common->nullable && common->layout <= LAYOUT_SIGNED &&
        common->width <= sizeof(uint64_t)) {
        call_use_strips(planning, call, LANE_INTEGER, pair_kernels[common->layout][call->def->variant])->arg_count = 2;
        call->run = run_integers;
    }
    return true;
}

/* Of two numbers, a Decimal gives way to a float, and an integer to a Decimal. */
static void convert_beside_decimal(Call *call) {
    for (size_t i = 0; i < 2; i++) {
        const Type **own = &call->arg_types[i], **other = &call->arg_types[!i];
        if ((*own)->kind != TYPE_DECIMAL || !is_plain_number(*other) || (*own)->nullable) continue;
        if (type_is_float(*other))
            *own = type_of(TYPE_FLOAT64);
        else
            *other = *own;
    }
}

static bool bind_extreme(const Planning *planning, Call *call, Error *err) {
    bool is_coded = call_keeps_low_cardinality(call);
    bool are_decimals =
        call->arg_count == 2 && call->arg_types[0]->kind == TYPE_DECIMAL && call->arg_types[1]->kind == TYPE_DECIMAL;
    if (call->arg_count == 2) convert_beside_decimal(call);
    bool is_pair = call->arg_count == 2 && is_plain_number(call->arg_types[0]) && is_plain_number(call->arg_types[1]);
    TRY(is_pair ? bind_number_pair(planning, call, err) : bind_any(planning, call, are_decimals, err));
    call->result = type_with_low_cardinality(call->result, is_coded);
    return true;
}

const FunctionDef extremes_functions[] = {
    {.name = "least",
     .args_min = 1,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_extreme,
     .variant = false,
     .doc = "The smallest argument that is not NULL.",
     .example = {"least(3, NULL, 2)", "2"}},
    {.name = "greatest",
     .args_min = 1,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_extreme,
     .variant = true,
     .doc = "The largest argument that is not NULL.",
     .example = {"greatest('a', 'b')", "b"}},
    {0},
};
