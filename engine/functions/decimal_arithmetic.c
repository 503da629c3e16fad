/* Arithmetic on Decimals. As in ClickHouse, it overflows when the scaled operands or the result pass the result's
 * width of 32, 64 or 128 bits, whatever its precision. */
#include "engine/functions/arithmetic.h"

#include "engine/types/decimal.h"

typedef struct DecimalPlan {
    Int128 factors[2]; /* Applied to the operands first. */
    Int128 unit;       /* What 1 is in a quotient, for intDiv to cut off the fraction. */
    size_t width;
} DecimalPlan;

static bool fail_overflow(const Call *call, Error *err) {
    error_set(err, ERR_DECIMAL_OVERFLOW, "%s of %s and %s overflows", call->def->name, call->arg_types[0]->name,
              call->arg_types[1]->name);
    return WITH_HINT(err, "cast an argument to a Decimal of more digits");
}

TEMPLATE bool scale_operand(const void *values, size_t row, Int128 factor, size_t width, bool is_wide, Int128 *out) {
    if (!is_wide) {
        int64_t scaled;
        bool overflows = __builtin_mul_overflow(((const int64_t *)values)[row], (int64_t)factor, &scaled);
        *out = scaled;
        return !overflows && decimal_fits_width(scaled, width);
    }
    *out = ((const Int128 *)values)[row];
    return (factor == 1 || !__builtin_mul_overflow(*out, factor, out)) && decimal_fits_width(*out, width);
}

/* False on overflow. A divisor is not zero. */
TEMPLATE bool operate(Operation operation, Int128 a, Int128 b, bool is_wide, Int128 *out) {
    switch (operation) {
    case OPERATION_PLUS: return !__builtin_add_overflow(a, b, out);
    case OPERATION_MINUS: return !__builtin_sub_overflow(a, b, out);
    case OPERATION_MULTIPLY: return !__builtin_mul_overflow(a, b, out);
    case OPERATION_MODULO: *out = b == -1 ? 0 : a % b; return true;
    default:
        if (b == -1) return !__builtin_sub_overflow((Int128)0, a, out);
        *out = is_wide ? a / b : (int64_t)a / (int64_t)b;
        return true;
    }
}

TEMPLATE bool operate_on_strip(const Strip *strip, Operation operation, bool is_wide, Error *err) {
    const DecimalPlan plan = *(const DecimalPlan *)strip->data;
    const void *first = strip->in[0], *second = strip->in[1];
    void *out = strip->out;
    for (size_t i = 0, rows = strip->rows; i < rows; i++) {
        Int128 a, b, result = 0;
        if (!scale_operand(first, i, plan.factors[0], plan.width, is_wide, &a) ||
            !scale_operand(second, i, plan.factors[1], plan.width, is_wide, &b))
            return fail_overflow(strip->call, err);
        if (operation >= OPERATION_DIVIDE && b == 0) {
            if (!call_gives_zero(strip->call)) return fail_division_by_zero(strip->call, err);
        } else if (!operate(operation, a, b, is_wide, &result) || !decimal_fits_width(result, plan.width)) {
            return fail_overflow(strip->call, err);
        }
        if (operation == OPERATION_INT_DIV) result /= plan.unit;
        if (is_wide)
            ((Int128 *)out)[i] = result;
        else
            ((int64_t *)out)[i] = (int64_t)result;
    }
    return true;
}

TEMPLATE bool operate_in_lane(const Strip *strip, bool is_wide, Error *err) {
    switch (call_operation(strip->call)) {
    case OPERATION_PLUS: return operate_on_strip(strip, OPERATION_PLUS, is_wide, err);
    case OPERATION_MINUS: return operate_on_strip(strip, OPERATION_MINUS, is_wide, err);
    case OPERATION_MULTIPLY: return operate_on_strip(strip, OPERATION_MULTIPLY, is_wide, err);
    case OPERATION_DIVIDE: return operate_on_strip(strip, OPERATION_DIVIDE, is_wide, err);
    case OPERATION_INT_DIV: return operate_on_strip(strip, OPERATION_INT_DIV, is_wide, err);
    default: return operate_on_strip(strip, OPERATION_MODULO, is_wide, err);
    }
}

KERNEL unsigned bits_needed(const int64_t *values, int64_t factor, size_t rows) {
    uint64_t bits = 1;
    for (size_t i = 0; i < rows; i++) bits |= (uint64_t)(values[i] < 0 ? ~values[i] : values[i]);
    return 128 - __builtin_clzll(bits) - __builtin_clzll(factor);
}

/* Declines unless the sizes of the operands show that no row can overflow. */
KERNEL bool operate_unchecked(const Strip *strip) {
    const DecimalPlan *plan = strip->data;
    Operation operation = call_operation(strip->call);
    if (operation > OPERATION_MULTIPLY) return false;
    const int64_t *a = strip->in[0], *b = strip->in[1];
    int64_t *restrict out = strip->out, a_factor = (int64_t)plan->factors[0], b_factor = (int64_t)plan->factors[1];
    size_t rows = strip->rows;
    unsigned a_bits = bits_needed(a, a_factor, rows), b_bits = bits_needed(b, b_factor, rows);
    if ((operation == OPERATION_MULTIPLY ? a_bits + b_bits : MAX(a_bits, b_bits) + 1) >= 8 * plan->width) return false;
    if (operation == OPERATION_MINUS) b_factor = -b_factor;
    if (operation == OPERATION_MULTIPLY)
        for (size_t i = 0; i < rows; i++) out[i] = a[i] * b[i];
    else
        for (size_t i = 0; i < rows; i++) out[i] = a[i] * a_factor + b[i] * b_factor;
    return true;
}

static bool operate_on_narrow(const Strip *strip, Error *err) {
    return operate_unchecked(strip) || operate_in_lane(strip, false, err);
}
static bool operate_on_wide(const Strip *strip, Error *err) { return operate_in_lane(strip, true, err); }

static unsigned digits_of_width(size_t width) {
    return width == sizeof(int32_t)   ? DECIMAL32_DIGITS
           : width == sizeof(int64_t) ? DECIMAL64_DIGITS
                                      : DECIMAL_DIGITS_MAX;
}

static bool is_scaled(const Type *type) { return type->kind == TYPE_DECIMAL || type->kind == TYPE_DATETIME64; }

static bool fail_scales(const Call *call, const char *mend, Error *err) {
    error_set(err, ERR_ARGUMENT_OUT_OF_BOUND, "the scales of %s and %s do not suit %s", call->arg_types[0]->name,
              call->arg_types[1]->name, call->def->name);
    return WITH_HINT(err, "%s", mend);
}

/* The scale of the result, and the powers of ten that the operands need for it. */
static bool choose_scales(const Call *call, unsigned *scale, unsigned exponents[2], Error *err) {
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    *scale = MAX(a->scale, b->scale);
    switch (call_operation(call)) {
    case OPERATION_PLUS:
    case OPERATION_MINUS:
        exponents[0] = *scale - a->scale;
        exponents[1] = *scale - b->scale;
        return true;
    case OPERATION_MULTIPLY: *scale = a->scale + b->scale; return true;
    case OPERATION_DIVIDE:
    case OPERATION_INT_DIV:
        exponents[0] = *scale + b->scale - a->scale;
        return !is_scaled(a) || a->scale >= b->scale ||
               fail_scales(call, "cast the dividend to at least the divisor's scale", err);
    case OPERATION_MODULO: return a->scale == b->scale || fail_scales(call, "cast both to one Decimal type", err);
    default: return FAIL(err, ERR_NOT_IMPLEMENTED, "%s does not take a Decimal", call->def->name);
    }
}

bool bind_decimal_operation(const Planning *planning, Call *call, Error *err) {
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    DecimalPlan *plan = ARENA_NEW(planning->arena, DecimalPlan);
    plan->width = MAX(is_scaled(a) ? a->width : 0, is_scaled(b) ? b->width : 0);
    unsigned digits = digits_of_width(plan->width), scale, exponents[2] = {0, 0};
    TRY(choose_scales(call, &scale, exponents, err));
    if (scale > digits) return fail_scales(call, "cast an argument to a Decimal of more digits", err);
    if (exponents[0] > digits) return fail_overflow(call, err);
    plan->unit = power_of_ten(scale);
    for (size_t i = 0; i < 2; i++) plan->factors[i] = power_of_ten(exponents[i]);

    if (call_operation(call) == OPERATION_INT_DIV) {
        TRY(call_expect(call, 0, a->width <= sizeof(int64_t), "a number of up to 18 digits", err));
        call->result = type_integer(true, a->width);
    } else if (type_is_integer(a) || type_is_integer(b)) {
        call->result = type_is_integer(a) ? b : a;
    } else {
        call->result = type_decimal(digits, scale);
    }
    bool is_wide = plan->width == sizeof(Int128) || a->kind == TYPE_UINT64 || b->kind == TYPE_UINT64;
    call_use_strips(planning, call, is_wide ? LANE_WIDE : LANE_INTEGER, is_wide ? operate_on_wide : operate_on_narrow)
        ->data = plan;
    return true;
}
