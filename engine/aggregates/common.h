/* What the aggregate families and combinators share. */
#pragma once

#include "engine/aggregates/aggregate.h"

TEMPLATE void *state_at(States states, size_t index) { return states.base + index * states.stride; }
TEMPLATE void *state_of_row(States states, const uint32_t *groups, size_t row) {
    return state_at(states, groups ? groups[row] : 0);
}
TEMPLATE const void *const_state_at(ConstStates states, size_t index) { return states.base + index * states.stride; }

/* Where the rows that share the state of row `begin` end. */
static inline size_t group_run_end(const uint32_t *groups, size_t begin, size_t rows) {
    if (!groups) return rows;
    size_t end = begin + 1;
    while (end < rows && groups[end] == groups[begin]) end++;
    return end;
}

/* Arguments made for an inner aggregate, each holding a reference. */
typedef struct Arguments {
    Column *columns[AGGREGATE_ARGUMENTS_MAX];
    size_t count;
} Arguments;
void arguments_release(Arguments *arguments);

/* Calls ops->add with arguments of any form. */
MUST_USE bool aggregate_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                            size_t rows, Error *err);

/* Operations for a state that is nothing but numbers, and is stored as it lies. */
void plain_state_save(const Aggregate *aggregate, const void *state, Buffer *out);
MUST_USE bool plain_state_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err);
/* For `load`: fails with CORRUPTED_DATA unless every read succeeded and `is_sound` holds. */
MUST_USE bool state_check(const Aggregate *aggregate, const Reader *in, bool is_sound, Error *err);

/* For `bind`. `expected` reads like "a number". */
MUST_USE bool aggregate_expect(const Aggregate *aggregate, size_t argument, bool is_right, const char *expected,
                               Error *err);
MUST_USE bool aggregate_expect_values(const Aggregate *aggregate, Error *err); /* Refuses arguments that hold states. */
MUST_USE bool aggregate_integer_parameter(const Aggregate *aggregate, size_t parameter, uint64_t min, uint64_t max,
                                          uint64_t *out, Error *err);
/* For an array of the argument's values, whose length an optional parameter limits. */
MUST_USE bool bind_limited_array(const AggregateBinding *binding, Error *err);
static inline uint64_t aggregate_limit(const Aggregate *aggregate) {
    return aggregate->data ? *(const uint64_t *)aggregate->data : UINT64_MAX;
}
/* Whether it has one argument, and that has order keys. */
static inline bool aggregate_takes_one_word(const Aggregate *aggregate) {
    size_t width = aggregate->arguments[0]->width;
    return aggregate->argument_count == 1 && width && width <= sizeof(uint64_t);
}
static inline bool type_is_native_number(const Type *type) { return type_is_integer(type) || type_is_float(type); }
static inline const Type *type_without_bool(const Type *type) {
    return type->kind == TYPE_BOOL ? type_of(TYPE_UINT8) : type;
}
/* Like column_widen_floats, but a Decimal is scaled. */
const double *widen_numbers(const Column *column, size_t begin, size_t count, double *strip);

/* An order-preserving map from a number of up to 8 bytes to an unsigned one. NaN has no fixed place. */
void widen_order_keys(const Column *column, size_t begin, size_t count, uint64_t *keys);
void append_order_key(Column *out, uint64_t key);
double order_key_number(const Type *type, uint64_t key); /* A Decimal is not scaled. */
static inline double order_key_float(uint64_t key) {
    uint64_t bits = key ^ (~(uint64_t)((int64_t)key >> 63) | UINT64_C(1) << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
/* For the keys of floats, among which NaNs lie beyond the infinities. */
static inline bool order_key_is_nan(uint64_t key) {
    const uint64_t negative_infinity = UINT64_C(0x000fffffffffffff);
    return key < negative_infinity || key > ~negative_infinity;
}
