#include "engine/views/retractable.h"

#include "engine/aggregates/aggregate.h"
#include "engine/aggregates/row_hash.h"
#include "engine/query/expr_internal.h"
#include "engine/views/exact_sum.h"
#include "engine/views/multiset.h"

#include <math.h>

typedef enum Function { COUNT, SUM, AVG, LEAST, GREATEST, DISTINCT, HISTOGRAM } Function;

struct Retractable {
    const Expr *call;
    Function function;
    bool has_condition;
    size_t value_count; /* Arguments, without the condition. */
    Arena *arena;
    VEC(uint64_t) rows; /* For each group, those that count: no NULL, and the condition holds. */
    VEC(UInt128) integer_sums;
    VEC(ExactSum) float_sums;
    Multiset *values;
    const Aggregate *hashed;  /* If not NULL, `values` holds hashes of its arguments. */
    Accumulator added, taken; /* A histogram is that of all rows ever added, less that of all taken out. */
};

static bool find_function(Retractable *aggregate, Error *err) {
    static const struct {
        const char *name;
        Function function;
    } known[] = {{"count", COUNT},
                 {"sum", SUM},
                 {"avg", AVG},
                 {"min", LEAST},
                 {"max", GREATEST},
                 {"uniqExact", DISTINCT},
                 {"countDistinct", DISTINCT},
                 {"HISTOGRAM", HISTOGRAM}};
    Str name = str_from(aggregate->call->aggregate->name), suffix = STR("If");
    aggregate->has_condition =
        name.size > suffix.size && str_equal(str_slice(name, name.size - suffix.size, name.size), suffix);
    if (aggregate->has_condition) name.size -= suffix.size;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        aggregate->function = known[i].function;
        if (str_equal_ignoring_case(name, str_from(known[i].name))) return true;
    }
    return FAIL(err, ERR_NOT_IMPLEMENTED, "%s cannot give a row back", aggregate->call->aggregate->name);
}

static bool has_floats(const Type *const *types, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (type_is_float(types[i]) || has_floats(types[i]->children, types[i]->child_count)) return true;
    return false;
}

static bool prepare_state(Retractable *aggregate, Error *err) {
    const Expr *call = aggregate->call;
    const Type **types = ARENA_ARRAY(aggregate->arena, const Type *, aggregate->value_count);
    const Column **constants = ARENA_ARRAY(aggregate->arena, const Column *, aggregate->value_count);
    for (size_t i = 0; i < aggregate->value_count; i++) {
        types[i] = call->args[i]->type->plain;
        constants[i] = call->args[i]->constant;
    }
    if (aggregate->function == DISTINCT && has_floats(types, aggregate->value_count)) {
        /* uniqExact goes by a float's bits, while as keys 0 and -0 are one. */
        aggregate->values = multiset_new((const Type *[]){type_of(TYPE_UUID)}, 1, EXTREME_NONE);
        return aggregate_bind_call(aggregate->arena, "uniqExact", NULL, 0, types, constants, aggregate->value_count,
                                   &aggregate->hashed, err);
    }
    switch (aggregate->function) {
    case COUNT: return true;
    case SUM:
    case AVG:
        return type_is_number(types[0]) ||
               FAIL(err, ERR_NOT_IMPLEMENTED, "%s of %s cannot give a row back", call->aggregate->name, types[0]->name);
    case HISTOGRAM:
        TRY(aggregate_bind_call(aggregate->arena, "HISTOGRAM", call->aggregate->parameters,
                                call->aggregate->parameter_count, types, constants, aggregate->value_count,
                                &aggregate->added.aggregate, err));
        aggregate->taken.aggregate = aggregate->added.aggregate;
        return true;
    default:
        aggregate->values = multiset_new(types, aggregate->value_count,
                                         aggregate->function == LEAST      ? EXTREME_LEAST
                                         : aggregate->function == GREATEST ? EXTREME_GREATEST
                                                                           : EXTREME_NONE);
        return true;
    }
}

bool retractable_new(const Expr *call, Retractable **out, Error *err) {
    AUTO(retractable) Retractable *aggregate = NEW(Retractable);
    *aggregate = (Retractable){.call = call, .arena = arena_new()};
    TRY(find_function(aggregate, err));
    aggregate->value_count = call->arg_count - aggregate->has_condition;
    TRY(prepare_state(aggregate, err));
    *out = TAKE(aggregate);
    return true;
}

void retractable_release(Retractable **aggregate) {
    Retractable *dying = TAKE(*aggregate);
    if (!dying) return;
    vec_release(&dying->rows);
    vec_release(&dying->integer_sums);
    vec_release(&dying->float_sums);
    multiset_release(&dying->values);
    accumulator_release(&dying->added);
    accumulator_release(&dying->taken);
    arena_release(&dying->arena);
    memory_free(dying);
}

static bool sums(const Retractable *aggregate) { return aggregate->function == SUM || aggregate->function == AVG; }
static const Type *value_type(const Retractable *aggregate) { return aggregate->call->args[0]->type; }

void retractable_grow(Retractable *aggregate, size_t group_count) {
    while (aggregate->rows.count < group_count) {
        VEC_PUSH(&aggregate->rows, 0);
        if (sums(aggregate) && type_is_float(value_type(aggregate)))
            VEC_PUSH(&aggregate->float_sums, (ExactSum){0});
        else if (sums(aggregate))
            VEC_PUSH(&aggregate->integer_sums, 0);
    }
    if (aggregate->values) multiset_grow(aggregate->values, group_count);
    if (aggregate->function != HISTOGRAM) return;
    accumulator_grow(&aggregate->added, group_count);
    accumulator_grow(&aggregate->taken, group_count);
}

static void change_sums(Retractable *aggregate, const uint32_t *groups, const Column *values, int sign) {
    AUTO(column) Column *flat = column_flatten(values);
    if (type_is_float(flat->type))
        for (size_t row = 0; row < flat->rows; row++)
            exact_sum_add(&aggregate->float_sums.items[groups[row]], aggregate->arena, column_float(flat, row), sign);
    else
        for (size_t row = 0; row < flat->rows; row++)
            aggregate->integer_sums.items[groups[row]] += (UInt128)column_wide_integer(flat, row) * (UInt128)sign;
}

/* The groups and then the values of the rows that count. */
static Batch *counted_rows(const Retractable *aggregate, const Column *groups, Column *const *args) {
    AUTO(batch) Batch *rows = batch_new(1 + aggregate->value_count, groups->rows);
    rows->columns[0] = column_retain(groups);
    for (size_t i = 0; i < aggregate->value_count; i++) rows->columns[1 + i] = column_retain(args[i]);
    AUTO(selection) Selection chosen =
        aggregate->has_condition ? selection_where(args[aggregate->value_count]) : (Selection){NULL, groups->rows};
    AUTO(batch) Batch *passing = batch_select(rows, chosen);
    AUTO(selection) Selection known = rows_without_nulls(passing->columns, passing->column_count, passing->rows);
    AUTO(batch) Batch *counted = batch_select(passing, known);
    Batch *plain = batch_new(counted->column_count, counted->rows);
    for (size_t i = 0; i < plain->column_count; i++)
        plain->columns[i] = column_retype(counted->columns[i], counted->columns[i]->type->plain);
    return plain;
}

bool retractable_change(Retractable *aggregate, const Column *groups, Column *const *args, int sign, Error *err) {
    AUTO(batch) Batch *rows = counted_rows(aggregate, groups, args);
    const uint32_t *ids = rows->columns[0]->data;
    for (size_t row = 0; row < rows->rows; row++) aggregate->rows.items[ids[row]] += (uint64_t)sign;
    if (sums(aggregate)) change_sums(aggregate, ids, rows->columns[1], sign);
    if (aggregate->hashed) {
        AUTO(memory) RowHash *hashes = hash_rows(aggregate->hashed, rows->columns + 1, rows->rows);
        column_release(&rows->columns[1]);
        rows->columns[1] = column_new_fixed(type_of(TYPE_UUID), rows->rows);
        memcpy(rows->columns[1]->data, hashes, rows->rows * sizeof *hashes);
    }
    if (aggregate->values) return multiset_change(aggregate->values, rows->columns[0], rows->columns + 1, sign, err);
    return aggregate->function != HISTOGRAM ||
           accumulator_add(sign > 0 ? &aggregate->added : &aggregate->taken, ids, rows->columns + 1, rows->rows, err);
}

/* Like sum, it wraps at 64 bits unless the values are decimals. */
static double integer_mean(const Type *type, UInt128 sum, uint64_t rows) {
    if (type->kind == TYPE_DECIMAL) return (double)(Int128)sum / pow(10, type->scale) / (double)rows;
    return (type->layout == LAYOUT_SIGNED ? (double)(int64_t)sum : (double)(uint64_t)sum) / (double)rows;
}

static void append_sum(const Retractable *aggregate, uint32_t group, Column *out) {
    uint64_t rows = aggregate->rows.items[group];
    if (aggregate->float_sums.count)
        column_append_float(out, exact_sum_value(&aggregate->float_sums.items[group]) /
                                     (aggregate->function == AVG ? (double)rows : 1));
    else if (aggregate->function == AVG)
        column_append_float(out, integer_mean(value_type(aggregate), aggregate->integer_sums.items[group], rows));
    else
        memcpy(column_append_slot(out), &aggregate->integer_sums.items[group], out->type->width);
}

static bool append_histogram(const Retractable *aggregate, uint32_t group, Column *out, Error *err) {
    AUTO(column) Column *added = NULL;
    AUTO(column) Column *taken = NULL;
    TRY(accumulator_finish(&aggregate->added, group, 1, &added, err) &&
        accumulator_finish(&aggregate->taken, group, 1, &taken, err));
    for (size_t bin = 0; bin < added->children[0]->rows; bin++) {
        double count = column_float(added->children[0], bin) - column_float(taken->children[0], bin);
        if (type_is_float(out->children[0]->type))
            column_append_float(out->children[0], count);
        else
            column_append_integer(out->children[0], (uint64_t)count);
    }
    column_end_nested(out);
    return true;
}

bool retractable_results(Retractable *aggregate, Selection groups, Column **out, Error *err) {
    AUTO(column) Column *results = column_new_reserved(aggregate->call->type, groups.count);
    for (size_t i = 0; i < groups.count; i++) {
        uint32_t group = groups.rows[i];
        uint64_t rows = aggregate->rows.items[group];
        bool is_extreme = aggregate->function == LEAST || aggregate->function == GREATEST;
        if (!rows && (results->type->nullable || is_extreme))
            column_append_defaults(results, 1);
        else if (is_extreme)
            multiset_append_extreme(aggregate->values, group, results);
        else if (sums(aggregate))
            append_sum(aggregate, group, results);
        else if (aggregate->function == HISTOGRAM)
            TRY(append_histogram(aggregate, group, results, err));
        else
            column_append_integer(results, aggregate->values ? multiset_distinct(aggregate->values, group) : rows);
    }
    *out = TAKE(results);
    return true;
}

bool retractable_is_mostly_waste(const Retractable *aggregate) {
    return aggregate->values && multiset_is_mostly_waste(aggregate->values);
}
