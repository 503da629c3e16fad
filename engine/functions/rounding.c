/* Rounding to a number of decimal digits, or to a set of steps. The result has the argument's type. */
#include "engine/columns/compare.h"
#include "engine/functions/arithmetic.h"
#include "engine/functions/cast.h"
#include "engine/functions/composite.h"
#include "engine/functions/divider.h"
#include "engine/types/decimal.h"

#include <math.h>

typedef enum RoundMode {
    ROUND_NEAREST, /* A tie goes away from zero, but to the even neighbour for a float. */
    ROUND_BANKERS, /* A tie goes to the even neighbour. */
    ROUND_FLOOR,
    ROUND_CEIL,
    ROUND_TRUNC,
} RoundMode;

static bool check_digits(const Call *call, double digits, Error *err) {
    return (digits >= INT16_MIN && digits <= INT16_MAX) ||
           FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the digits of %s must be between %d and %d", call->def->name,
                INT16_MIN, INT16_MAX);
}

/* ---- Floats ---- */

/* `narrow` rounds each step as the argument's own type would. */
#define ROUND_ROWS(to_whole, narrow)                                                                        \
    if (digits >= 0)                                                                                        \
        for (size_t i = 0; i < rows; i++) out[i] = to_whole((double)(narrow)(values[i] * factor)) / factor; \
    else                                                                                                    \
        for (size_t i = 0; i < rows; i++) out[i] = to_whole((double)(narrow)(values[i] / factor)) * factor

#define ROUND_BY_MODE(narrow)                           \
    switch (mode) {                                     \
    case ROUND_FLOOR: ROUND_ROWS(floor, narrow); break; \
    case ROUND_CEIL: ROUND_ROWS(ceil, narrow); break;   \
    case ROUND_TRUNC: ROUND_ROWS(trunc, narrow); break; \
    default: ROUND_ROWS(nearbyint, narrow);             \
    }

KERNEL void round_floats_to(const double *values, int digits, RoundMode mode, bool is_single, double *restrict out,
                            size_t rows) {
    size_t exponent = (size_t)MAX(digits, -digits);
    double factor = exponent < COUNT_OF(powers_of_ten) ? (double)powers_of_ten[exponent] : (double)UINT64_MAX;
    if (is_single) {
        factor = (float)factor;
        ROUND_BY_MODE(float)
    } else {
        ROUND_BY_MODE(double)
    }
}

static bool round_floats(const Strip *strip, Error *err) {
    const Call *call = strip->call;
    const double *values = strip->in[0], *digits = call->arg_count > 1 ? strip->in[1] : &(double){0};
    size_t run = call->arg_count > 1 && !strip->is_constant[1] ? 1 : strip->rows;
    for (size_t i = 0; i < strip->rows; i += run) {
        TRY(check_digits(call, digits[i], err));
        round_floats_to(values + i, (int)digits[i], (RoundMode)call->def->variant, call->result->kind == TYPE_FLOAT32,
                        (double *)strip->out + i, run);
    }
    return true;
}

/* ---- Integers and Decimals ---- */

/* How far past a multiple of the step a value may lie without going on to the next one from zero. For bankers, a value
 * past an odd multiple counts as one further. */
TEMPLATE UInt128 rest_limit(RoundMode mode, UInt128 step, bool is_negative) {
    switch (mode) {
    case ROUND_NEAREST: return (step - 1) / 2;
    case ROUND_BANKERS: return MAX(step / 2, 1);
    case ROUND_FLOOR: return is_negative ? 0 : step;
    case ROUND_CEIL: return is_negative ? step : 0;
    default: return step;
    }
}

/* Zero if the type cannot hold the step; every value then rounds to zero. */
static Int128 step_keeping(const Type *type, int digits) {
    Int128 greatest = (Int128)(~(UInt128)0 >> (8 * (sizeof(Int128) - type->width) + type_has_sign(type)));
    int dropped = MAX(type->scale - digits, 0);
    return dropped <= DECIMAL_DIGITS_MAX && power_of_ten(dropped) <= greatest ? power_of_ten(dropped) : 0;
}

static bool round_exact(const Strip *strip, Error *err) {
    const Call *call = strip->call;
    const Int128 *values = strip->in[0], *digits = strip->in[1];
    RoundMode mode = (RoundMode)call->def->variant;
    UInt128 *out = strip->out, step = step_keeping(call->result, 0);
    for (size_t i = 0; i < strip->rows; i++) {
        if (call->arg_count > 1 && (i == 0 || digits[i] != digits[i - 1])) {
            TRY(check_digits(call, (double)digits[i], err));
            step = step_keeping(call->result, (int)digits[i]);
        }
        bool is_negative = values[i] < 0;
        UInt128 size = is_negative ? -(UInt128)values[i] : (UInt128)values[i], quotient = step ? size / step : 0;
        quotient += size - quotient * step + (quotient & (mode == ROUND_BANKERS)) > rest_limit(mode, step, is_negative);
        out[i] = is_negative ? -quotient * step : quotient * step;
    }
    return true;
}

STRIP_KERNEL1(keep_integers, uint64_t, uint64_t, a)

#define ROUND_MAGNITUDES(Size, Signed, divide)                                            \
    Divider by = divider_for(step, 8 * sizeof(Size));                                     \
    for (size_t i = 0; i < rows; i++) {                                                   \
        Size sign = -((Size)values[i] >> (8 * sizeof(Size) - 1) & (Size)has_sign);        \
        Size size = ((Size)values[i] ^ sign) - sign, quotient = divide(size, by);         \
        Size limit = ((Size)negative_limit & sign) | ((Size)positive_limit & ~sign);      \
        quotient += size - quotient * (Size)step + (quotient & (Size)is_bankers) > limit; \
        out[i] = (uint64_t)(Signed)((quotient * (Size)step ^ sign) - sign);               \
    }

/* The usual case: at most 64 bits, and one step that is known when planning. Small values vectorise in 32 bits. */
KERNEL bool round_by_known_step(const Strip *strip, Error *err) {
    enum { SMALL_LIMIT = 1 << 30 };
    RoundMode mode = (RoundMode)strip->call->def->variant;
    const uint64_t *values = strip->in[0], step = *(const uint64_t *)strip->data, rows = strip->rows;
    uint64_t has_sign = type_has_sign(strip->call->result), is_bankers = mode == ROUND_BANKERS, bits = step;
    uint64_t negative_limit = (uint64_t)rest_limit(mode, step, true),
             positive_limit = (uint64_t)rest_limit(mode, step, false);
    uint64_t *restrict out = strip->out;
    for (size_t i = 0; i < rows; i++) bits |= values[i] ^ -(values[i] >> 63 & has_sign);
    if (bits < SMALL_LIMIT) {
        ROUND_MAGNITUDES(uint32_t, int32_t, divide32)
    } else {
        ROUND_MAGNITUDES(uint64_t, int64_t, divide64)
    }
    return true;
}

static void bind_exact(const Planning *planning, Call *call) {
    const Type *type = call->result;
    bool is_known = type->width <= sizeof(uint64_t) && (call->arg_count == 1 || call->constants[1]);
    Int128 kept = is_known && call->arg_count > 1 ? column_wide_integer(call->constants[1], 0) : 0;
    uint64_t step = is_known && kept >= INT16_MIN && kept <= INT16_MAX ? (uint64_t)step_keeping(type, (int)kept) : 0;
    if (!step) {
        call_use_strips(planning, call, LANE_WIDE, round_exact);
        return;
    }
    call_use_strips(planning, call, LANE_INTEGER, step == 1 ? keep_integers : round_by_known_step)->data =
        arena_copy(planning->arena, &step, sizeof step);
}

static bool bind_round(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_numbers(call, err));
    if (call->arg_count > 1) TRY(call_expect(call, 1, type_is_integer(call->arg_types[1]), "an integer", err));
    call->result = call->arg_types[0];
    if (type_is_float(call->result))
        call_use_strips(planning, call, LANE_FLOAT, round_floats);
    else
        bind_exact(planning, call);
    return true;
}

/* ---- To steps ---- */

static bool run_round_down(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *steps = call->data;
    AUTO(memory) uint32_t *chosen = NEW_ARRAY(uint32_t, rows);
    for (size_t i = 0; i < rows; i++) {
        size_t low = 0;
        for (size_t count = steps->rows; count > 1; count -= count / 2)
            if (column_compare(steps, low + count / 2, args[0].column, i & args[0].mask) <= 0) low += count / 2;
        chosen[i] = (uint32_t)low;
    }
    *out = column_gather(steps, chosen, rows);
    return true;
}

static bool bind_round_down(const Planning *planning, Call *call, Error *err) {
    const Type *array = call->arg_types[1];
    TRY(call_expect(call, 0, type_is_number(call->arg_types[0]), "a number", err));
    TRY(call_expect(call, 1,
                    array->kind == TYPE_ARRAY && type_is_number(array->children[0]) && !array->children[0]->nullable,
                    "an array of numbers", err));
    TRY(call_expect_constant(call, 1, err));
    if (!column_length(call->constants[1], 0))
        return FAIL(err, ERR_ILLEGAL_COLUMN, "roundDown needs at least one step");
    TRY(type_common(call->arg_types[0], array->children[0], &call->result, err));
    call->arg_types[0] = call->result;
    const Expr *sorted;
    AUTO(column) Column *steps = NULL;
    TRY(COMPOSE(planning, &sorted, err, "arraySort", call_argument(planning, call, 1)));
    ASSERT(sorted->kind == EXPR_CONSTANT);
    TRY(cast_column(sorted->constant->children[0], call->result, CAST_PLAIN, call->zone, &steps, err));
    call->data = column_give_to_arena(column_flatten(steps), planning->arena);
    call->run = run_round_down;
    return true;
}

#define ROUND(function, mode) \
    .name = function, .args_min = 1, .args_max = 2, .flags = FUNCTION_ANY_CASE, .bind = bind_round, .variant = (mode)

const FunctionDef rounding_functions[] = {
    {ROUND("round", ROUND_NEAREST),
     .doc = "Rounds to some digits after the point, or before it if negative. A float's tie goes to the even side.",
     .example = {"round(3.14159, 2)", "3.14"}},
    {ROUND("roundBankers", ROUND_BANKERS), .doc = "Like round, but every tie goes to the even side.",
     .example = {"roundBankers(25, -1)", "20"}},
    {ROUND("floor", ROUND_FLOOR), .doc = "Rounds down.", .example = {"floor(-1.5)", "-2"}},
    {ROUND("ceil", ROUND_CEIL), .aliases = {"ceiling"}, .doc = "Rounds up.", .example = {"ceil(1.21, 1)", "1.3"}},
    {ROUND("trunc", ROUND_TRUNC), .aliases = {"truncate"}, .doc = "Rounds towards zero.",
     .example = {"trunc(-1.5)", "-1"}},
    {.name = "roundDown",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_round_down,
     .doc = "The greatest element of a constant array that is not above a number, or else the least.",
     .example = {"roundDown(42, [0, 10, 100])", "10"}},
    {0},
};
