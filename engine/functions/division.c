/* intDiv and the remainders. Operands of mixed signs are converted as ClickHouse converts them, which follows C. */
#include "engine/functions/arithmetic.h"

#include "engine/functions/divider.h"

#include <math.h>

bool fail_division_by_zero(const Call *call, Error *err) {
    error_set(err, ERR_ILLEGAL_DIVISION, "division by zero in %s", call->def->name);
    return WITH_HINT(err, "test the divisor with if(), or use intDivOrZero or moduloOrZero");
}

static bool fail_quotient(const Call *call, Error *err) {
    return FAIL(err, ERR_ILLEGAL_DIVISION, "the quotient in %s is not a number that its type can hold",
                call->def->name);
}

/* ---- Integers ---- */

static bool is_signed_division(const Call *call) {
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    return a->kind != TYPE_UINT64 && b->kind != TYPE_UINT64 && (type_has_sign(a) || type_has_sign(b));
}

KERNEL bool all_fit_32_bits(const uint64_t *values, size_t rows) {
    uint64_t bits = 0;
    for (size_t i = 0; i < rows; i++) bits |= values[i];
    return bits <= UINT32_MAX;
}

KERNEL void divide_by_constant(const uint64_t *values, uint64_t divisor, bool wants_rest, uint64_t *restrict out,
                               size_t rows) {
    if (!(divisor & (divisor - 1))) {
        unsigned shift = wants_rest ? 0 : __builtin_ctzll(divisor);
        uint64_t mask = wants_rest ? divisor - 1 : UINT64_MAX;
        for (size_t i = 0; i < rows; i++) out[i] = values[i] >> shift & mask;
    } else if (divisor <= UINT32_MAX && all_fit_32_bits(values, rows)) {
        Divider by = divider_for(divisor, 32);
        for (size_t i = 0; i < rows; i++) {
            uint32_t value = (uint32_t)values[i], quotient = divide32(value, by);
            out[i] = wants_rest ? value - quotient * (uint32_t)divisor : quotient;
        }
    } else {
        Divider by = divider_for(divisor, 64);
        for (size_t i = 0; i < rows; i++) {
            uint64_t quotient = divide64(values[i], by);
            out[i] = wants_rest ? values[i] - quotient * divisor : quotient;
        }
    }
}

KERNEL void divide_signed_by_constant(const int64_t *values, int64_t divisor, bool wants_rest, uint64_t *restrict out,
                                      size_t rows) {
    uint64_t magnitudes[STRIP_ROWS];
    for (size_t i = 0; i < rows; i++) magnitudes[i] = magnitude(values[i]);
    if (rows) divide_by_constant(magnitudes, magnitude(divisor), wants_rest, out, rows);
    int64_t sign = wants_rest ? 0 : divisor;
    for (size_t i = 0; i < rows; i++) out[i] = (values[i] ^ sign) < 0 ? -out[i] : out[i];
}

static bool divide_row_by_row(const Strip *strip, bool is_signed, bool wants_rest, Error *err) {
    const uint64_t *a = strip->in[0], *b = strip->in[1];
    uint64_t *out = strip->out;
    const Type *type = strip->call->arg_types[0];
    uint64_t least = UINT64_MAX << (8 * type->width - 1); /* Has no opposite. */
    for (size_t i = 0; i < strip->rows; i++) {
        if (UNLIKELY(!b[i] || (is_signed && b[i] == UINT64_MAX && a[i] == least))) {
            if (!call_gives_zero(strip->call))
                return b[i] ? fail_quotient(strip->call, err) : fail_division_by_zero(strip->call, err);
            out[i] = 0;
        } else if (is_signed) {
            out[i] = (uint64_t)(wants_rest ? (int64_t)a[i] % (int64_t)b[i] : (int64_t)a[i] / (int64_t)b[i]);
        } else {
            out[i] = wants_rest ? a[i] % b[i] : a[i] / b[i];
        }
    }
    return true;
}

static bool divide_integers(const Strip *strip, Error *err) {
    Operation operation = call_operation(strip->call);
    bool is_signed = is_signed_division(strip->call), wants_rest = operation != OPERATION_INT_DIV;
    const int64_t *divisors = strip->in[1];
    uint64_t *out = strip->out;
    if (!strip->is_constant[1] || divisors[0] == 0 || divisors[0] == -1)
        TRY(divide_row_by_row(strip, is_signed, wants_rest, err));
    else if (is_signed)
        divide_signed_by_constant(strip->in[0], divisors[0], wants_rest, out, strip->rows);
    else
        divide_by_constant(strip->in[0], divisors[0], wants_rest, out, strip->rows);

    if (operation == OPERATION_POSITIVE_MODULO && is_signed)
        for (size_t i = 0; i < strip->rows; i++) out[i] += (int64_t)out[i] < 0 ? magnitude(divisors[i]) : 0;
    return true;
}

/* If either operand has a sign, intDiv reads the dividend as signed, and the divisor too unless it is narrower. */
static void convert_for_quotient(Call *call) {
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    if (!type_has_sign(a) && !type_has_sign(b)) return;
    call->arg_types[0] = type_integer(true, a->width);
    if (a->width <= b->width) call->arg_types[1] = type_integer(true, b->width);
}

/* Beside a UInt32, a signed operand that is no wider is read as one. */
static void convert_for_remainder(Call *call) {
    for (size_t i = 0; i < 2; i++)
        if (call->arg_types[!i]->kind == TYPE_UINT32 && type_has_sign(call->arg_types[i]) &&
            call->arg_types[i]->width <= sizeof(uint32_t))
            call->arg_types[i] = type_of(TYPE_UINT32);
}

/* ---- Floats ---- */

static inline double float_remainder(double a, double b) { return a - trunc(a / b) * b; }
static inline double positive_float_remainder(double a, double b) {
    double rest = float_remainder(a, b);
    return rest < 0 ? rest + fabs(b) : rest;
}
STRIP_KERNEL2(modulo_floats, double, double, float_remainder(a, b))
STRIP_KERNEL2(positive_modulo_floats, double, double, positive_float_remainder(a, b))

static bool int_div_floats(const Strip *strip, Error *err) {
    const Call *call = strip->call;
    const double *a = strip->in[0], *b = strip->in[1];
    int64_t *out = strip->out;
    bool is_single = call->arg_types[0]->kind != TYPE_FLOAT64 && call->arg_types[1]->kind != TYPE_FLOAT64;
    double limit = ldexp(1, 8 * (int)call->result->width - 1);
    for (size_t i = 0; i < strip->rows; i++) {
        if (b[i] == 0) {
            if (!call_gives_zero(call)) return fail_division_by_zero(call, err);
            out[i] = 0;
            continue;
        }
        double quotient = is_single ? (float)a[i] / (float)b[i] : a[i] / b[i];
        if (!(quotient > -limit && quotient < limit - 1) || isinf(b[i])) return fail_quotient(call, err);
        out[i] = (int64_t)quotient;
    }
    return true;
}

/* ---- Binding ---- */

static bool has_float(const Call *call) {
    return type_is_float(call->arg_types[0]) || type_is_float(call->arg_types[1]);
}
static bool has_decimal(const Call *call) {
    return call->arg_types[0]->kind == TYPE_DECIMAL || call->arg_types[1]->kind == TYPE_DECIMAL;
}

static bool bind_int_div(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_numbers(call, err));
    if (has_decimal(call) && !has_float(call)) return bind_decimal_operation(planning, call, err);
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    TRY(call_expect(call, 0, a->width <= sizeof(int64_t), "a number of up to 18 digits", err));
    call->result = type_integer(type_has_sign(a) || type_has_sign(b), a->width);
    if (has_float(call)) {
        call_cast_decimals_to_floats(call);
        call_use_strips(planning, call, LANE_FLOAT, int_div_floats);
    } else {
        convert_for_quotient(call);
        call_use_strips(planning, call, LANE_INTEGER, divide_integers);
    }
    return true;
}

static bool bind_modulo(const Planning *planning, Call *call, Error *err) {
    TypeKind kind = call->arg_types[0]->kind;
    bool is_time = kind == TYPE_DATE || kind == TYPE_DATETIME;
    if (is_time || kind == TYPE_IPV4) call->arg_types[0] = type_integer(false, call->arg_types[0]->width);
    TRY(call_expect_numbers(call, err));
    bool is_positive = call_operation(call) == OPERATION_POSITIVE_MODULO;
    if (has_float(call)) {
        call_cast_decimals_to_floats(call);
        call->result = type_of(TYPE_FLOAT64);
        call_use_strips(planning, call, LANE_FLOAT, is_positive ? positive_modulo_floats : modulo_floats);
        return true;
    }
    if (has_decimal(call)) return bind_decimal_operation(planning, call, err);
    size_t width = call->arg_types[1]->width;
    bool is_signed = type_has_sign(call->arg_types[0]) && !is_positive;
    call->result = type_integer(is_signed, is_signed ? next_width(width) : width);
    if (is_time) call->result = type_integer(type_has_sign(call->arg_types[1]), width);
    convert_for_remainder(call);
    call_use_strips(planning, call, LANE_INTEGER, divide_integers);
    return true;
}

const FunctionDef division_functions[] = {
    {.name = "intDiv",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_int_div,
     .variant = OPERATION_INT_DIV,
     .doc = "A quotient, cut towards zero.",
     .example = {"intDiv(-7, 2)", "-3"}},
    {.name = "intDivOrZero",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_int_div,
     .variant = OPERATION_INT_DIV | OR_ZERO,
     .doc = "Like intDiv, but 0 when the divisor is 0.",
     .example = {"intDivOrZero(7, 0)", "0"}},
    {.name = "modulo",
     .aliases = {"mod"},
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_modulo,
     .variant = OPERATION_MODULO,
     .doc = "a % b: the remainder, with the sign of a.",
     .example = {"-7 % 3", "-1"}},
    {.name = "moduloOrZero",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_modulo,
     .variant = OPERATION_MODULO | OR_ZERO,
     .doc = "Like modulo, but 0 when an integer divisor is 0.",
     .example = {"moduloOrZero(7, 0)", "0"}},
    {.name = "positiveModulo",
     .aliases = {"positive_modulo", "pmod"},
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_modulo,
     .variant = OPERATION_POSITIVE_MODULO,
     .doc = "The remainder that is never negative.",
     .example = {"positiveModulo(-7, 3)", "2"}},
    {0},
};
