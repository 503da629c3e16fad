/* plus, minus, multiply, divide, negate and abs. An integer result is twice as wide as the wider argument, up to 64
 * bits, where it wraps. */
#include "engine/functions/arithmetic.h"

#include "engine/functions/divider.h"
#include "engine/functions/time_shift.h"

#include <math.h>

STRIP_KERNEL2(plus_integers, uint64_t, uint64_t, a + b)
STRIP_KERNEL2(minus_integers, uint64_t, uint64_t, a - b)
STRIP_KERNEL2(multiply_integers, uint64_t, uint64_t, (a * b))
STRIP_KERNEL2(plus_floats, double, double, a + b)
STRIP_KERNEL2(minus_floats, double, double, a - b)
STRIP_KERNEL2(multiply_floats, double, double, (a * b))
STRIP_KERNEL2(divide_floats, double, double, a / b)
STRIP_KERNEL1(negate_integers, uint64_t, uint64_t, -a)
STRIP_KERNEL1(negate_floats, double, double, -a)
STRIP_KERNEL1(negate_wides, UInt128, UInt128, -a)
STRIP_KERNEL1(abs_signed, int64_t, uint64_t, magnitude(a))
STRIP_KERNEL1(abs_unsigned, uint64_t, uint64_t, a)
STRIP_KERNEL1(abs_floats, double, double, fabs(a))
STRIP_KERNEL1(abs_wides, Int128, UInt128, a < 0 ? -(UInt128)a : (UInt128)a)

static const StripKernel integer_kernels[] = {plus_integers, minus_integers, multiply_integers};
static const StripKernel float_kernels[] = {plus_floats, minus_floats, multiply_floats, divide_floats};

void call_cast_decimals_to_floats(Call *call) {
    for (size_t i = 0; i < call->arg_count; i++)
        if (call->arg_types[i]->kind == TYPE_DECIMAL) call->arg_types[i] = type_of(TYPE_FLOAT64);
}

bool call_expect_numbers(const Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++)
        TRY(call_expect(call, i, type_is_number(call->arg_types[i]), "a number", err));
    return true;
}

bool call_expect_integers(const Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++)
        TRY(call_expect(call, i, type_is_integer(call->arg_types[i]), "an integer", err));
    return true;
}

static bool bind_numbers(const Planning *planning, Call *call, Error *err) {
    if (call_is_elementwise(call)) return bind_elementwise(planning, call, err);
    for (size_t i = 0; i < call->arg_count; i++)
        if (call->arg_types[i]->kind == TYPE_IPV4) call->arg_types[i] = type_of(TYPE_UINT32);
    TRY(call_expect_numbers(call, err));
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    Operation operation = call_operation(call);
    bool has_float = type_is_float(a) || type_is_float(b);
    if (!has_float && (a->kind == TYPE_DECIMAL || b->kind == TYPE_DECIMAL))
        return bind_decimal_operation(planning, call, err);
    if (has_float || operation == OPERATION_DIVIDE) {
        call_cast_decimals_to_floats(call);
        call->result = type_of(TYPE_FLOAT64);
        call_use_strips(planning, call, LANE_FLOAT, float_kernels[operation]);
        return true;
    }
    bool is_signed = operation == OPERATION_MINUS || type_has_sign(a) || type_has_sign(b);
    call->result = type_integer(is_signed, next_width(MAX(a->width, b->width)));
    call_use_strips(planning, call, LANE_INTEGER, integer_kernels[operation]);
    return true;
}

static bool fail_operands(const Call *call, Error *err) {
    return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot take %s and %s", call->def->name,
                call->arg_types[0]->name, call->arg_types[1]->name);
}

static bool bind_time_difference(const Planning *planning, Call *call, Error *err) {
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    if (!type_is_date(a) && !type_is_date(b) && (a->kind == TYPE_DATETIME64 || b->kind == TYPE_DATETIME64))
        return bind_decimal_operation(planning, call, err);
    if (a->kind != b->kind) return fail_operands(call, err) || WITH_HINT(err, "use dateDiff");
    call->result = type_of(TYPE_INT32);
    call_use_strips(planning, call, LANE_INTEGER, minus_integers);
    return true;
}

/* A number counts days for a date, and seconds for a time. */
static bool bind_time_and_number(const Planning *planning, Call *call, size_t time_arg, Error *err) {
    const Type *time = call->arg_types[time_arg], *number = call->arg_types[!time_arg];
    if (!type_is_integer(number) && !type_is_float(number)) return fail_operands(call, err);
    Operation operation = call_operation(call);
    if (time->kind == TYPE_DATETIME64)
        return bind_time_shift(planning, call, time_arg, UNIT_SECOND, operation == OPERATION_MINUS, err);
    if (type_is_float(number)) call->arg_types[!time_arg] = type_of(TYPE_INT64);
    call->result = time;
    call_use_strips(planning, call, LANE_INTEGER, integer_kernels[operation]);
    return true;
}

static bool bind_additive(const Planning *planning, Call *call, Error *err) {
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    bool is_minus = call_operation(call) == OPERATION_MINUS;
    if (call_is_elementwise(call)) return bind_elementwise(planning, call, err);
    if (a->kind == TYPE_INTERVAL && b->kind == TYPE_INTERVAL) {
        call->result = a;
        call_use_strips(planning, call, LANE_INTEGER, integer_kernels[call_operation(call)]);
        return true;
    }
    if (b->kind == TYPE_INTERVAL) return bind_time_shift(planning, call, 0, b->unit, is_minus, err);
    if (a->kind == TYPE_INTERVAL && !is_minus) return bind_time_shift(planning, call, 1, a->unit, false, err);
    if (type_is_time(a) && type_is_time(b) && is_minus) return bind_time_difference(planning, call, err);
    if (type_is_time(a)) return bind_time_and_number(planning, call, 0, err);
    if (type_is_time(b) && !is_minus) return bind_time_and_number(planning, call, 1, err);
    return bind_numbers(planning, call, err);
}

static bool bind_negate(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    if (type->kind == TYPE_TUPLE) return bind_elementwise(planning, call, err);
    TRY(call_expect(call, 0, type_is_number(type) || type->kind == TYPE_INTERVAL, "a number or an interval", err));
    call->result = type_has_sign(type) ? type : type_integer(true, next_width(type->width));
    if (type_is_float(type))
        call_use_strips(planning, call, LANE_FLOAT, negate_floats);
    else if (type->width == sizeof(Int128))
        call_use_strips(planning, call, LANE_WIDE, negate_wides);
    else
        call_use_strips(planning, call, LANE_INTEGER, negate_integers);
    return true;
}

static bool bind_abs(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_numbers(call, err));
    const Type *type = call->arg_types[0];
    call->result = type_is_integer(type) ? type_integer(false, type->width) : type;
    if (type_is_float(type))
        call_use_strips(planning, call, LANE_FLOAT, abs_floats);
    else if (type->width == sizeof(Int128))
        call_use_strips(planning, call, LANE_WIDE, abs_wides);
    else
        call_use_strips(planning, call, LANE_INTEGER, type_has_sign(type) ? abs_signed : abs_unsigned);
    return true;
}

const FunctionDef arithmetic_functions[] = {
    {.name = "plus",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_additive,
     .variant = OPERATION_PLUS,
     .doc = "a + b, for numbers, or for a time and a number or an interval.",
     .example = {"255 + 1", "256"}},
    {.name = "minus",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_additive,
     .variant = OPERATION_MINUS,
     .doc = "a - b, for numbers, for two times, or for a time and a number or an interval.",
     .example = {"1 - 3", "-2"}},
    {.name = "multiply",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_numbers,
     .variant = OPERATION_MULTIPLY,
     .doc = "a * b.",
     .example = {"6 * 7", "42"}},
    {.name = "divide",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_numbers,
     .variant = OPERATION_DIVIDE,
     .doc = "a / b, as a Float64 unless it is a division of Decimals.",
     .example = {"7 / 2", "3.5"}},
    {.name = "negate", .args_min = 1, .args_max = 1, .bind = bind_negate, .doc = "-a.", .example = {"negate(3)", "-3"}},
    {.name = "abs",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_abs,
     .doc = "A number without its sign.",
     .example = {"abs(-128)", "128"}},
    {0},
};
