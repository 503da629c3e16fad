/* Functions of the bits of integers, at their declared width. */
#include "engine/functions/arithmetic.h"

#include <inttypes.h>

static unsigned bits_of(const Type *type) { return 8 * type->width; }
static uint64_t mask_of(const Type *type) { return UINT64_MAX >> (64 - bits_of(type)); }

STRIP_KERNEL2(and_bits, uint64_t, uint64_t, (a & b))
STRIP_KERNEL2(or_bits, uint64_t, uint64_t, a | b)
STRIP_KERNEL2(xor_bits, uint64_t, uint64_t, a ^ b)
STRIP_KERNEL1(invert_bits, uint64_t, uint64_t, ~a)

KERNEL uint64_t bits_in_any(const uint64_t *values, size_t rows) {
    uint64_t bits = 0;
    for (size_t i = 0; i < rows; i++) bits |= values[i];
    return bits;
}

static bool check_shifts(const Strip *strip, Error *err) {
    bool is_negative = type_has_sign(strip->call->arg_types[1]) && (int64_t)bits_in_any(strip->in[1], strip->rows) < 0;
    return !is_negative ||
           FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "%s cannot shift by a negative count", strip->call->def->name);
}

/* Shifting by the whole width or more gives zero, whatever the sign. */
KERNEL bool shift_left(const Strip *strip, Error *err) {
    const uint64_t *values = strip->in[0], *counts = strip->in[1];
    uint64_t *restrict out = strip->out, width = bits_of(strip->call->arg_types[0]);
    for (size_t i = 0, rows = strip->rows; i < rows; i++)
        out[i] = values[i] << (counts[i] % 64) & -(uint64_t)(counts[i] < width);
    return check_shifts(strip, err);
}

KERNEL bool shift_right(const Strip *strip, Error *err) {
    const uint64_t *values = strip->in[0], *counts = strip->in[1];
    uint64_t *restrict out = strip->out, width = bits_of(strip->call->arg_types[0]);
    uint64_t has_sign = type_has_sign(strip->call->arg_types[0]);
    for (size_t i = 0, rows = strip->rows; i < rows; i++) {
        uint64_t sign = -(values[i] >> 63 & has_sign);
        out[i] = ((values[i] ^ sign) >> (counts[i] % 64) ^ sign) & -(uint64_t)(counts[i] < width);
    }
    return check_shifts(strip, err);
}

static bool bind_pair(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++)
        if (call->arg_types[i]->kind == TYPE_IPV4) call->arg_types[i] = type_of(TYPE_UINT32);
    TRY(call_expect_integers(call, err));
    const Type *a = call->arg_types[0], *b = call->arg_types[call->arg_count - 1];
    call->result = type_integer(type_has_sign(a) || type_has_sign(b), MAX(a->width, b->width));
    call_use_strips(planning, call, LANE_INTEGER, (StripKernel)call->def->variant);
    return true;
}

KERNEL bool count_bits(const Strip *strip, Error *err) {
    const uint64_t *values = strip->in[0];
    uint64_t *restrict out = strip->out, mask = mask_of(strip->call->arg_types[0]);
    for (size_t i = 0, rows = strip->rows; i < rows; i++) out[i] = __builtin_popcountll(values[i] & mask);
    return true;
}

STRIP_KERNEL2(count_differing_bits, uint64_t, uint64_t, __builtin_popcountll(a ^ b))

static bool bind_count(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT8);
    call_use_strips(planning, call, LANE_INTEGER, (StripKernel)call->def->variant);
    return call_expect_integers(call, err);
}

/* The variant is true if every position must be set, and false if any will do. */
static bool run_test(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *result = column_new_fixed(call->result, rows);
    uint8_t *passes = result->data;
    unsigned width = bits_of(call->arg_types[0]);
    for (size_t row = 0; row < rows; row++) {
        uint64_t wanted = 0;
        for (size_t i = 1; i < call->arg_count; i++) {
            int64_t position = arg_integer(args[i], row);
            if ((uint64_t)position >= width)
                return FAIL(err, ERR_PARAMETER_OUT_OF_BOUND, "%s has bits 0 to %u, so %s cannot test bit %" PRId64,
                            call->arg_types[0]->name, width - 1, call->def->name, position);
            wanted |= UINT64_C(1) << position;
        }
        uint64_t found = arg_integer(args[0], row) & wanted;
        passes[row] = call->def->variant ? found == wanted : found != 0;
    }
    *out = TAKE(result);
    return true;
}

STRIP_KERNEL2(test_valid_bit, uint64_t, uint64_t, a >> b & 1)

static bool bind_test(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT8);
    call->run = run_test;
    TRY(call_expect_integers(call, err));
    if (call->arg_count == 2 && call->constants[1] &&
        (uint64_t)column_integer(call->constants[1], 0) < bits_of(call->arg_types[0]))
        call_use_strips(planning, call, LANE_INTEGER, test_valid_bit);
    return true;
}

#define ENTRY(function, arity, binder, how) \
    .name = function, .args_min = (arity), .args_max = (arity), .bind = (binder), .variant = (intptr_t)(how)
#define TEST_MANY(function, needs_all) \
    .name = function, .args_min = 2, .args_max = ARGS_ANY, .bind = bind_test, .variant = (needs_all)

const FunctionDef bits_functions[] = {
    {ENTRY("bitAnd", 2, bind_pair, and_bits), .doc = "The bits set in both.", .example = {"bitAnd(12, 10)", "8"}},
    {ENTRY("bitOr", 2, bind_pair, or_bits), .doc = "The bits set in either.", .example = {"bitOr(12, 10)", "14"}},
    {ENTRY("bitXor", 2, bind_pair, xor_bits), .doc = "The bits set in just one.", .example = {"bitXor(12, 10)", "6"}},
    {ENTRY("bitNot", 1, bind_pair, invert_bits), .doc = "Every bit inverted.", .example = {"bitNot(1)", "254"}},
    {ENTRY("bitShiftLeft", 2, bind_pair, shift_left), .doc = "Shifts towards the high bits, without widening.",
     .example = {"bitShiftLeft(3, 7)", "128"}},
    {ENTRY("bitShiftRight", 2, bind_pair, shift_right), .doc = "Shifts towards the low bits, keeping the sign.",
     .example = {"bitShiftRight(-8, 1)", "-4"}},
    {ENTRY("bitCount", 1, bind_count, count_bits), .doc = "How many bits are set.", .example = {"bitCount(-1)", "8"}},
    {ENTRY("bitHammingDistance", 2, bind_count, count_differing_bits), .doc = "How many bits differ.",
     .example = {"bitHammingDistance(12, 10)", "2"}},
    {ENTRY("bitTest", 2, bind_test, true), .doc = "The bit at a position, counted from 0 at the low end.",
     .example = {"bitTest(4, 2)", "1"}},
    {TEST_MANY("bitTestAll", true), .doc = "Whether the bits at all the positions are set.",
     .example = {"bitTestAll(5, 0, 1)", "0"}},
    {TEST_MANY("bitTestAny", false), .doc = "Whether the bit at any of the positions is set.",
     .example = {"bitTestAny(5, 0, 1)", "1"}},
    {0},
};
