#include "engine/aggregates/common.h"

#include <inttypes.h>
#include <math.h>

#define SIGN_BIT (UINT64_C(1) << 63)

void arguments_release(Arguments *arguments) {
    while (arguments->count) column_release(&arguments->columns[--arguments->count]);
}

bool aggregate_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                   Error *err) {
    if (!rows) return true;
    if (aggregate->ops->takes_any_form) return aggregate->ops->add(aggregate, into, groups, args, rows, err);
    AUTO(arguments) Arguments flat = {0};
    for (size_t i = 0; i < aggregate->argument_count; i++) flat.columns[flat.count++] = column_flatten(args[i]);
    return aggregate->ops->add(aggregate, into, groups, flat.columns, rows, err);
}

void plain_state_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    buffer_append(out, state, aggregate->state_bytes);
}

bool plain_state_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    reader_copy(in, state, aggregate->state_bytes);
    return state_check(aggregate, in, true, err);
}

bool state_check(const Aggregate *aggregate, const Reader *in, bool is_sound, Error *err) {
    return (is_sound && !in->failed) ||
           FAIL(err, ERR_CORRUPTED_DATA, "a stored state of %s is cut short or malformed", aggregate->name);
}

bool aggregate_expect(const Aggregate *aggregate, size_t argument, bool is_right, const char *expected, Error *err) {
    return is_right || FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "argument %zu of %s must be %s, not %s", argument + 1,
                            aggregate->name, expected, aggregate->arguments[argument]->name);
}

bool aggregate_expect_values(const Aggregate *aggregate, Error *err) {
    for (size_t i = 0; i < aggregate->argument_count; i++)
        if (!aggregate_expect(aggregate, i, !type_holds_states(aggregate->arguments[i]), "an ordinary value", err))
            return WITH_HINT(err, "read states with a -Merge function or finalizeAggregation");
    return true;
}

bool aggregate_integer_parameter(const Aggregate *aggregate, size_t parameter, uint64_t min, uint64_t max,
                                 uint64_t *out, Error *err) {
    const Literal *literal = &aggregate->parameters[parameter];
    if (literal->kind != LITERAL_UNSIGNED || literal->unsigned_value < min || literal->unsigned_value > max)
        return FAIL(err, ERR_BAD_ARGUMENTS, "parameter %zu of %s must be an integer from %" PRIu64 " to %" PRIu64,
                    parameter + 1, aggregate->name, min, max);
    *out = literal->unsigned_value;
    return true;
}

bool bind_limited_array(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    if (aggregate->parameter_count) {
        uint64_t *limit = ARENA_NEW(binding->arena, uint64_t);
        TRY(aggregate_integer_parameter(aggregate, 0, 1, UINT64_MAX, limit, err));
        aggregate->data = limit;
    }
    aggregate->result = type_array(aggregate->arguments[0]);
    return aggregate_expect_values(aggregate, err);
}

const double *widen_numbers(const Column *column, size_t begin, size_t count, double *strip) {
    if (column->type->kind != TYPE_DECIMAL) return column_widen_floats(column, begin, count, strip);
    double unit = pow(10, column->type->scale);
    for (size_t i = 0; i < count; i++) strip[i] = column_float(column, begin + i) / unit;
    return strip;
}

void widen_order_keys(const Column *column, size_t begin, size_t count, uint64_t *keys) {
    if (type_is_float(column->type)) {
        const uint64_t *bits = (const uint64_t *)column_widen_floats(column, begin, count, (double *)keys);
        for (size_t i = 0; i < count; i++) keys[i] = bits[i] & SIGN_BIT ? ~bits[i] : bits[i] | SIGN_BIT;
        return;
    }
    const uint64_t *values = column_widen_integers(column, begin, count, keys);
    uint64_t flip = column->type->layout == LAYOUT_SIGNED ? SIGN_BIT : 0;
    for (size_t i = 0; i < count; i++) keys[i] = values[i] ^ flip;
}

double order_key_number(const Type *type, uint64_t key) {
    if (!type_is_float(type)) return type->layout == LAYOUT_SIGNED ? (double)(int64_t)(key ^ SIGN_BIT) : (double)key;
    double value = order_key_float(key);
    return isnan(value) ? NAN : value;
}

void append_order_key(Column *out, uint64_t key) {
    if (type_is_float(out->type))
        column_append_float(out, order_key_number(out->type, key));
    else
        column_append_integer(out, out->type->layout == LAYOUT_SIGNED ? key ^ SIGN_BIT : key);
}
