/* count, sum, avg and the bitwise folds. Integers wrap, as in ClickHouse. */
#include "engine/aggregates/common.h"

#include <math.h>

/* ---- count ---- */

static bool count_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                      Error *err) {
    if (!groups) *(uint64_t *)into.base += rows;
    for (size_t i = 0; groups && i < rows; i++) ++*(uint64_t *)state_at(into, groups[i]);
    return true;
}

static bool count_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                        Error *err) {
    for (size_t i = 0; i < rows; i++)
        *(uint64_t *)state_of_row(into, groups, i) += *(const uint64_t *)const_state_at(from, i);
    return true;
}

static bool count_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t i = 0; i < rows; i++) column_append_integer(out, *(const uint64_t *)const_state_at(states, i));
    return true;
}

static void count_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    buffer_append_varint(out, *(const uint64_t *)state);
}

static bool count_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    *(uint64_t *)state = reader_varint(in);
    return state_check(aggregate, in, true, err);
}

static bool bind_count(const AggregateBinding *binding, Error *err) {
    binding->aggregate->result = type_of(TYPE_UINT64);
    binding->aggregate->state_bytes = sizeof(uint64_t);
    binding->aggregate->state_key = "count";
    return true;
}

/* ---- sum ---- */

typedef UInt128 WideSum __attribute__((aligned(8)));

/* ClickHouse sums the floats of a lone group in this many lanes, and the order of additions decides the rounding. */
enum { FLOAT_LANES = 16 };

KERNEL uint64_t total_of_integers(const uint64_t *values, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total += values[i];
    return total;
}

KERNEL void add_to_lanes(double *restrict lanes, const double *values, size_t count) {
    for (size_t i = 0; i < count; i += FLOAT_LANES)
        for (size_t lane = 0; lane < FLOAT_LANES; lane++) lanes[lane] += values[i + lane];
}

static void sum_integers(States into, const uint32_t *groups, const Column *column, size_t rows) {
    uint64_t strip[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        const uint64_t *values = column_widen_integers(column, begin, count, strip);
        if (!groups) *(uint64_t *)into.base += total_of_integers(values, count);
        for (size_t i = 0; groups && i < count; i++) *(uint64_t *)state_at(into, groups[begin + i]) += values[i];
    }
}

static void sum_floats_of_one_group(double *sum, const Column *column, size_t rows) {
    double strip[STRIP_ROWS], lanes[FLOAT_LANES] = {0}, rest = 0;
    size_t lane_rows = rows - rows % FLOAT_LANES;
    for (size_t begin = 0; begin < lane_rows; begin += STRIP_ROWS) {
        size_t count = MIN(lane_rows - begin, (size_t)STRIP_ROWS);
        add_to_lanes(lanes, column_widen_floats(column, begin, count, strip), count);
    }
    for (size_t lane = 0; lane < FLOAT_LANES; lane++) *sum += lanes[lane];
    for (size_t row = lane_rows; row < rows; row++) rest += column_float(column, row);
    *sum += rest;
}

static void sum_floats(States into, const uint32_t *groups, const Column *column, size_t rows) {
    if (!groups) {
        sum_floats_of_one_group((double *)into.base, column, rows);
        return;
    }
    double strip[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        const double *values = column_widen_floats(column, begin, count, strip);
        for (size_t i = 0; i < count; i++) *(double *)state_at(into, groups[begin + i]) += values[i];
    }
}

static void sum_wide(States into, const uint32_t *groups, const Column *column, size_t rows) {
    bool is_wide = column->type->width == sizeof(WideSum);
    for (size_t i = 0; i < rows; i++)
        *(WideSum *)state_of_row(into, groups, i) +=
            is_wide ? ((const WideSum *)column->data)[i] : (UInt128)column_integer(column, i);
}

static bool has_wide_sum(const Type *type) { return type->kind == TYPE_DECIMAL || type->kind == TYPE_DATETIME64; }
static size_t sum_bytes(const Aggregate *aggregate) {
    return has_wide_sum(aggregate->arguments[0]) ? sizeof(WideSum) : sizeof(uint64_t);
}

static bool sum_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                    Error *err) {
    if (has_wide_sum(aggregate->arguments[0]))
        sum_wide(into, groups, args[0], rows);
    else if (type_is_float(aggregate->arguments[0]))
        sum_floats(into, groups, args[0], rows);
    else
        sum_integers(into, groups, args[0], rows);
    return true;
}

static bool sum_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                      Error *err) {
    if (has_wide_sum(aggregate->arguments[0]))
        for (size_t i = 0; i < rows; i++)
            *(WideSum *)state_of_row(into, groups, i) += *(const WideSum *)const_state_at(from, i);
    else if (type_is_float(aggregate->arguments[0]))
        for (size_t i = 0; i < rows; i++)
            *(double *)state_of_row(into, groups, i) += *(const double *)const_state_at(from, i);
    else
        return count_merge(aggregate, into, groups, from, rows, err);
    return true;
}

static bool sum_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    if (type_is_float(out->type))
        for (size_t i = 0; i < rows; i++) column_append_float(out, *(const double *)const_state_at(states, i));
    else if (out->type->width == sizeof(WideSum))
        for (size_t i = 0; i < rows; i++) memcpy(column_append_slot(out), const_state_at(states, i), sizeof(WideSum));
    else
        return count_finish(aggregate, states, rows, out, err);
    return true;
}

enum { SUM_WIDENS, SUM_KEEPS_TYPE };
enum { DECIMAL_DIGITS_MAX = 38 };

static const Type *widened(const Type *type) {
    if (type->kind == TYPE_DECIMAL) return type_decimal(DECIMAL_DIGITS_MAX, type->scale);
    return type_is_float(type) ? type_of(TYPE_FLOAT64) : type_integer(type->layout == LAYOUT_SIGNED, sizeof(uint64_t));
}

static bool bind_sum(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    const Type *type = aggregate->arguments[0];
    TRY(aggregate_expect(aggregate, 0, type_is_number(type) || type->kind == TYPE_ENUM, "a number", err));
    if (type->kind == TYPE_ENUM) type = type_integer(true, type->width);
    aggregate->result = binding->def->variant == SUM_WIDENS ? widened(type) : type_without_bool(type);
    aggregate->state_bytes = sum_bytes(aggregate);
    return true;
}

/* ---- avg: a sum followed by a count ---- */

static States counts_of(const Aggregate *aggregate, States states) {
    return (States){states.base + sum_bytes(aggregate), states.stride};
}

static bool avg_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                    Error *err) {
    TRY(sum_add(aggregate, into, groups, args, rows, err));
    return count_add(aggregate, counts_of(aggregate, into), groups, args, rows, err);
}

static bool avg_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                      Error *err) {
    if (!rows) return true;
    TRY(sum_merge(aggregate, into, groups, from, rows, err));
    from.base += sum_bytes(aggregate);
    return count_merge(aggregate, counts_of(aggregate, into), groups, from, rows, err);
}

static double sum_as_float(const Type *type, const void *sum) {
    if (type_is_float(type)) return *(const double *)sum;
    if (has_wide_sum(type)) return (double)(Int128) * (const WideSum *)sum;
    return type->layout == LAYOUT_SIGNED ? (double)*(const int64_t *)sum : (double)*(const uint64_t *)sum;
}

static bool avg_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const Type *type = aggregate->arguments[0];
    double unit = type->kind == TYPE_DECIMAL ? pow(10, type->scale) : 1;
    for (size_t i = 0; i < rows; i++) {
        const char *state = const_state_at(states, i);
        uint64_t count = *(const uint64_t *)(state + sum_bytes(aggregate));
        double mean = count ? sum_as_float(type, state) / unit / (double)count : NAN;
        if (type_is_time(type))
            column_append_integer(out, count ? (uint64_t)llrint(mean) : 0);
        else
            column_append_float(out, mean);
    }
    return true;
}

static void avg_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    buffer_append(out, state, sum_bytes(aggregate));
    count_save(aggregate, (const char *)state + sum_bytes(aggregate), out);
}

static bool avg_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    reader_copy(in, state, sum_bytes(aggregate));
    return count_load(aggregate, (char *)state + sum_bytes(aggregate), arena, in, err);
}

static bool bind_avg(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    const Type *type = aggregate->arguments[0];
    TRY(aggregate_expect(aggregate, 0, type_is_number(type) || type_is_time(type), "a number or a time", err));
    aggregate->result = type_is_time(type) ? type : type_of(TYPE_FLOAT64);
    aggregate->state_bytes = sum_bytes(aggregate) + sizeof(uint64_t);
    return true;
}

/* ---- Bitwise folds. The state of AND is the OR of the complements, so that zero is the empty state. ---- */

typedef enum BitFold { FOLD_AND, FOLD_OR, FOLD_XOR } BitFold;

static BitFold fold_of(const Aggregate *aggregate) { return (BitFold)((const AggregateDef *)aggregate->data)->variant; }
static uint64_t complement_of(const Aggregate *aggregate) { return fold_of(aggregate) == FOLD_AND ? UINT64_MAX : 0; }
static void fold_into(uint64_t *state, BitFold fold, uint64_t bits) {
    *state = fold == FOLD_XOR ? *state ^ bits : *state | bits;
}

static bool bits_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                     Error *err) {
    BitFold fold = fold_of(aggregate);
    uint64_t strip[STRIP_ROWS], complement = complement_of(aggregate);
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        const uint64_t *values = column_widen_integers(args[0], begin, count, strip);
        for (size_t i = 0; i < count; i++)
            fold_into(state_of_row(into, groups, begin + i), fold, values[i] ^ complement);
    }
    return true;
}

static bool bits_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                       Error *err) {
    for (size_t i = 0; i < rows; i++)
        fold_into(state_of_row(into, groups, i), fold_of(aggregate), *(const uint64_t *)const_state_at(from, i));
    return true;
}

static bool bits_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t i = 0; i < rows; i++)
        column_append_integer(out, *(const uint64_t *)const_state_at(states, i) ^ complement_of(aggregate));
    return true;
}

static bool bind_bits(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    aggregate->result = type_without_bool(aggregate->arguments[0]);
    aggregate->state_bytes = sizeof(uint64_t);
    aggregate->data = binding->def;
    return aggregate_expect(aggregate, 0, type_is_integer(aggregate->arguments[0]), "an integer", err);
}

static const AggregateOps count_ops = {true, count_add, count_merge, count_finish, count_save, count_load};
static const AggregateOps sum_ops = {false, sum_add, sum_merge, sum_finish, plain_state_save, plain_state_load};
static const AggregateOps avg_ops = {false, avg_add, avg_merge, avg_finish, avg_save, avg_load};
static const AggregateOps bits_ops = {false, bits_add, bits_merge, bits_finish, plain_state_save, plain_state_load};

const AggregateDef sum_aggregates[] = {
    {.name = "count",
     .args_max = 1,
     .flags = AGGREGATE_ANY_CASE | AGGREGATE_NEVER_NULL,
     .bind = bind_count,
     .ops = &count_ops,
     .doc = "The number of rows, or of values that are not NULL.",
     .example = {"count()", "5"}},
    {.name = "sum",
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_ANY_CASE | AGGREGATE_SIMPLE,
     .bind = bind_sum,
     .ops = &sum_ops,
     .variant = SUM_WIDENS,
     .doc = "The sum, in the widest type of its kind.",
     .example = {"sum(number)", "10"}},
    {.name = "sumWithOverflow",
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_SIMPLE,
     .bind = bind_sum,
     .ops = &sum_ops,
     .variant = SUM_KEEPS_TYPE,
     .doc = "The sum in the argument's own type, which may wrap.",
     .example = {"sumWithOverflow(100)", "244"}},
    {.name = "avg",
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_ANY_CASE,
     .bind = bind_avg,
     .ops = &avg_ops,
     .doc = "The arithmetic mean.",
     .example = {"avg(number)", "2"}},
    {.name = "groupBitAnd",
     .aliases = {"BIT_AND"},
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_SIMPLE,
     .bind = bind_bits,
     .ops = &bits_ops,
     .variant = FOLD_AND,
     .doc = "The bits that every value has.",
     .example = {"groupBitAnd(number + 8)", "8"}},
    {.name = "groupBitOr",
     .aliases = {"BIT_OR"},
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_SIMPLE,
     .bind = bind_bits,
     .ops = &bits_ops,
     .variant = FOLD_OR,
     .doc = "The bits that some value has.",
     .example = {"groupBitOr(number)", "7"}},
    {.name = "groupBitXor",
     .aliases = {"BIT_XOR"},
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_SIMPLE,
     .bind = bind_bits,
     .ops = &bits_ops,
     .variant = FOLD_XOR,
     .doc = "The bits that an odd number of values have.",
     .example = {"groupBitXor(number)", "4"}},
    {0},
};
