/* Sums, extremes and other aggregates of an array's elements. Argument 1 holds the values: a lambda's results, or the
 * array itself. */
#include "engine/aggregates/aggregate.h"
#include "engine/columns/compare.h"
#include "engine/functions/arrays.h"
#include "engine/functions/cast.h"
#include "engine/types/decimal.h"

#include <math.h>

typedef enum Fold { FOLD_SUM, FOLD_AVERAGE, FOLD_PRODUCT, FOLD_RUNNING_SUM, FOLD_RUNNING_FLOOR, FOLD_DIFFERENCE } Fold;

static const Type *sum_type(const Type *element) {
    if (element->kind == TYPE_DECIMAL) return type_decimal(DECIMAL_DIGITS_MAX, element->scale);
    return type_is_float(element) ? type_of(TYPE_FLOAT64) : type_integer(element->layout == LAYOUT_SIGNED, 8);
}

static const Type *difference_type(const Type *element) {
    if (element->kind == TYPE_DATETIME64) return type_decimal(DECIMAL64_DIGITS, element->scale);
    if (element->kind == TYPE_DECIMAL) return element;
    return type_is_float(element) ? type_of(TYPE_FLOAT64) : type_integer(true, MIN(2 * element->width, 8));
}

static bool bind_fold(const Planning *planning, Call *call, Error *err) {
    Fold fold = call->def->variant;
    TRY(call_expect_array(call, 0, err));
    const Type *element = call_element_type(call, 1);
    if (element->nullable || !(type_is_number(element) || (fold == FOLD_DIFFERENCE && type_is_time(element))))
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s needs numbers that cannot be NULL, not %s", call->def->name,
                    element->name);
    const Type *result = fold == FOLD_DIFFERENCE ? difference_type(element->plain) : sum_type(element);
    if (fold == FOLD_AVERAGE || fold == FOLD_PRODUCT) result = type_of(TYPE_FLOAT64);
    call->arg_types[1] = type_array(sum_type(fold == FOLD_AVERAGE && element->kind == TYPE_DECIMAL ? element : result));
    call->result = fold >= FOLD_RUNNING_SUM ? type_array(result) : result;
    return true;
}

/* Folds are computed in 64 or 128 bits, which wrap, or in doubles. These work on the bytes of any of the three. */
typedef union Number {
    uint64_t narrow;
    UInt128 wide;
    double real;
} Number;

typedef enum Carrier { CARRIER_NARROW, CARRIER_WIDE, CARRIER_REAL } Carrier;

TEMPLATE size_t width_of(Carrier carrier) { return carrier == CARRIER_WIDE ? sizeof(UInt128) : sizeof(uint64_t); }

TEMPLATE Number load(Carrier carrier, const char *values, size_t at) {
    Number number = {.wide = 0};
    memcpy(&number, values + at * width_of(carrier), width_of(carrier));
    return number;
}

TEMPLATE void store(Carrier carrier, char *values, size_t at, Number number) {
    memcpy(values + at * width_of(carrier), &number, width_of(carrier));
}

TEMPLATE Number add(Carrier carrier, Number a, int sign, Number b) {
    if (carrier == CARRIER_REAL) return (Number){.real = a.real + sign * b.real};
    if (carrier == CARRIER_WIDE) return (Number){.wide = a.wide + (UInt128)sign * b.wide};
    return (Number){.narrow = a.narrow + (uint64_t)sign * b.narrow};
}

TEMPLATE bool is_negative(Carrier carrier, Number number) {
    if (carrier == CARRIER_REAL) return number.real < 0;
    return carrier == CARRIER_WIDE ? (Int128)number.wide < 0 : (int64_t)number.narrow < 0;
}

TEMPLATE void fold_to_values(Carrier carrier, Fold fold, const Column *arrays, char *out) {
    const char *values = arrays->children[0]->data;
    for (size_t row = 0; row < arrays->rows; row++) {
        Extent extent = extent_of(arrays, row);
        Number total = {.wide = 0};
        if (fold == FOLD_PRODUCT) {
            total.real = extent_size(extent) != 0;
            for (size_t at = extent.begin; at < extent.end; at++) total.real *= load(carrier, values, at).real;
        } else {
            for (size_t at = extent.begin; at < extent.end; at++)
                total = add(carrier, total, 1, load(carrier, values, at));
        }
        size_t divisor = MAX(extent_size(extent), 1);
        if (fold == FOLD_AVERAGE && carrier == CARRIER_REAL) total.real /= (double)divisor;
        if (fold == FOLD_AVERAGE && carrier == CARRIER_WIDE)
            total.wide = (UInt128)((Int128)total.wide / (Int128)divisor);
        store(carrier, out, row, total);
    }
}

TEMPLATE void fold_to_arrays(Carrier carrier, Fold fold, const Column *arrays, char *out) {
    const char *values = arrays->children[0]->data;
    bool has_floor = fold == FOLD_RUNNING_FLOOR && arrays->children[0]->type->layout != LAYOUT_UNSIGNED;
    for (size_t row = 0; row < arrays->rows; row++) {
        Extent extent = extent_of(arrays, row);
        Number result = {.wide = 0};
        for (size_t at = extent.begin; at < extent.end; at++) {
            if (fold != FOLD_DIFFERENCE)
                result = add(carrier, result, 1, load(carrier, values, at));
            else if (at > extent.begin)
                result = add(carrier, load(carrier, values, at), -1, load(carrier, values, at - 1));
            if (has_floor && is_negative(carrier, result)) result = (Number){.wide = 0};
            store(carrier, out, at, result);
        }
    }
}

TEMPLATE void fold_rows(Carrier carrier, Fold fold, const Column *arrays, char *out) {
    if (fold >= FOLD_RUNNING_SUM)
        fold_to_arrays(carrier, fold, arrays, out);
    else
        fold_to_values(carrier, fold, arrays, out);
}

/* Sums wrap, so each is a difference of two running totals, and the lengths of the arrays cause no branches. */
static void sum_by_totals(const Column *arrays, uint64_t *restrict out) {
    const Column *elements = arrays->children[0];
    const uint64_t *values = elements->data;
    AUTO(memory) uint64_t *before = NEW_ARRAY(uint64_t, elements->rows + 1);
    uint64_t total = before[0] = 0;
    for (size_t i = 0, count = elements->rows; i < count; i++) before[i + 1] = total += values[i];
    for (size_t row = 0; row < arrays->rows; row++)
        out[row] = before[arrays->offsets[row + 1]] - before[arrays->offsets[row]];
}

/* For each element, 0 if it is the first of its array and else -1. A fold that masks its total with these can sweep
 * over all elements, with no short loops to mispredict. */
static int8_t *carry_masks(const Column *arrays) {
    size_t count = arrays->children[0]->rows;
    int8_t *masks = memset(NEW_ARRAY(int8_t, count), -1, count);
    const uint64_t *offsets = arrays->offsets;
    for (size_t row = 0, rows = arrays->rows; row < rows; row++) masks[offsets[row]] = 0;
    return masks;
}

static void sum_running(const Column *arrays, uint64_t *restrict out) {
    AUTO(memory) int8_t *carries = carry_masks(arrays);
    const uint64_t *values = arrays->children[0]->data;
    for (uint64_t i = 0, count = arrays->children[0]->rows, total = 0; i < count; i++)
        out[i] = total = (total & (uint64_t)carries[i]) + values[i];
}

static bool run_fold(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Fold fold = call->def->variant;
    AUTO(column) Column *arrays = NULL;
    TRY(arg_spread(args[1], rows, &arrays, err));
    const Type *type = arrays->children[0]->type;
    bool gives_array = fold >= FOLD_RUNNING_SUM;
    AUTO(column) Column *values = column_new_fixed(type, gives_array ? arrays->offsets[rows] : rows);
    if (type_is_float(type))
        fold_rows(CARRIER_REAL, fold, arrays, values->data);
    else if (type->width == sizeof(UInt128))
        fold_rows(CARRIER_WIDE, fold, arrays, values->data);
    else if (fold == FOLD_SUM)
        sum_by_totals(arrays, values->data);
    else if (fold == FOLD_RUNNING_SUM)
        sum_running(arrays, values->data);
    else
        fold_rows(CARRIER_NARROW, fold, arrays, values->data);
    AUTO(column) Column *results =
        gives_array ? column_new_array(arrays->type, values, arrays->offsets, rows) : TAKE(values);
    return cast_column(results, call->result, CAST_PLAIN, call->zone, out, err);
}

/* ---- arrayMin and arrayMax, whose variant is the sign of a better value's comparison ---- */

static bool bind_extreme(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_array(call, 0, err) && call_expect_comparable(call, 1, err));
    call->result = call_element_type(call, 1);
    return call_expect(call, 0, call->result != type_of(TYPE_NOTHING), "an array with a type of element", err);
}

static Column *best_integers(const Column *arrays, const Type *type, int sign) {
    const Column *values = arrays->children[0];
    uint64_t flip = (values->type->layout == LAYOUT_SIGNED ? 1ULL << 63 : 0) ^ (sign < 0 ? UINT64_MAX : 0);
    AUTO(memory) int8_t *carries = carry_masks(arrays);
    AUTO(memory) uint64_t *tops = NEW_ARRAY(uint64_t, values->rows + 1);
    const uint64_t *integers = column_widen_integers(values, 0, values->rows, tops + 1), *offsets = arrays->offsets;
    for (uint64_t i = 0, count = values->rows, top = tops[0] = 0; i < count; i++)
        tops[i + 1] = top = MAX(top & (uint64_t)carries[i], integers[i] ^ flip);
    Column *best = column_new_fixed(type, arrays->rows);
    char *slot = best->data;
    for (size_t row = 0, rows = arrays->rows, width = type->width; row < rows; row++, slot += width) {
        uint64_t value = (tops[offsets[row + 1]] ^ flip) & -(uint64_t)(offsets[row] < offsets[row + 1]);
        memcpy(slot, &value, sizeof value); /* The excess falls on later rows or the padding. */
    }
    return best;
}

/* NaN and NULL sort last, and win only if there is nothing else. */
static size_t best_value(const Column *values, Extent extent, int sign) {
    size_t best = extent.begin;
    bool best_is_odd = true;
    for (size_t at = extent.begin; at < extent.end; at++) {
        bool is_odd = column_is_null(values, at) || (type_is_float(values->type) && isnan(column_float(values, at)));
        if (at == best || column_compare(values, at, values, best) * (is_odd || best_is_odd ? -1 : sign) > 0)
            best = at, best_is_odd = is_odd;
    }
    return best;
}

static bool run_extreme(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *values = arg_elements(args[1]);
    TRY(elements_admit(values, rows, err));
    bool is_integer = values->type->layout <= LAYOUT_SIGNED && values->type->width <= 8 && !values->nulls;
    if (is_integer && values->type->kind != TYPE_ENUM && args[1].column->rows == rows) {
        TRY(memory_admit(values->rows, sizeof(uint64_t), err));
        *out = best_integers(args[1].column, call->result, (int)call->def->variant);
        return true;
    }
    AUTO(memory) uint32_t *picks = NEW_ARRAY(uint32_t, rows);
    for (size_t row = 0; row < rows; row++) {
        Extent extent = arg_extent(args[1], row);
        size_t best = best_value(values, extent, (int)call->def->variant);
        picks[row] = extent_size(extent) ? (uint32_t)best : ELEMENT_ABSENT;
    }
    *out = elements_pick(call->result, values, picks, rows);
    return true;
}

/* ---- arrayReduce ---- */

static bool bind_reduce(const Planning *planning, Call *call, Error *err) {
    Str function;
    TRY(call_constant_string(call, 0, &function, err));
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "AggregateFunction(%.*s", STR_ARG(function));
    for (size_t i = 1; i < call->arg_count; i++) {
        TRY(call_expect_array(call, i, err));
        call->arg_types[i] = type_without_low_cardinality(call->arg_types[i]);
        buffer_printf(&name, ", %s", call->arg_types[i]->children[0]->name);
    }
    buffer_append_char(&name, ')');
    const Type *state;
    TRY(type_parse(buffer_str(&name), &state, err));
    TRY(call_expect(call, 0, state->aggregate->argument_count == call->arg_count - 1, "one function's name", err));
    call->data = state->aggregate;
    call->result = state->aggregate->result;
    return true;
}

static bool run_reduce(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Column **values = ARENA_ARRAY(arena, Column *, call->arg_count), *arrays = NULL;
    for (size_t i = 1; i < call->arg_count; i++) {
        const Column *before = arrays;
        TRY(arg_spread(args[i], rows, &arrays, err));
        values[i - 1] = column_give_to_arena(arrays, arena)->children[0];
        TRY(!before || arrays_expect_same_sizes(call, before, arrays, err));
    }
    AUTO(column) Column *owners = arrays_owner_rows(arrays);
    AUTO(accumulator) Accumulator accumulator = {.aggregate = call->data};
    accumulator_grow(&accumulator, rows);
    return accumulator_add(&accumulator, owners->data, values, owners->rows, err) &&
           accumulator_finish(&accumulator, 0, rows, out, err);
}

/* clang-format off */
#define OF_VALUES(function, bind_function, run_function, own_variant, text, arguments, result)                        \
    {.name = function, .args_min = 1, .args_max = ARGS_ANY, .flags = FUNCTION_TAKES_LAMBDA, .bind = (bind_function),  \
     .run = (run_function), .variant = (own_variant), .doc = text " A lambda may give the values.",                   \
     .example = {function "(" arguments ")", result}}

const FunctionDef array_math_functions[] = {
    OF_VALUES("arraySum", bind_fold, run_fold, FOLD_SUM, "The sum of the elements.", "x -> x * x, [2, 3]", "13"),
    OF_VALUES("arrayAvg", bind_fold, run_fold, FOLD_AVERAGE, "The mean of the elements, or 0.", "[2, 3]", "2.5"),
    OF_VALUES("arrayProduct", bind_fold, run_fold, FOLD_PRODUCT, "The product of the elements, or 0.", "[2, 3]", "6"),
    OF_VALUES("arrayCumSum", bind_fold, run_fold, FOLD_RUNNING_SUM, "The running sums.", "[1, 2, 3]", "[1,3,6]"),
    OF_VALUES("arrayCumSumNonNegative", bind_fold, run_fold, FOLD_RUNNING_FLOOR,
              "The running sums, which start again from 0 when they fall below it.", "[1, -2, 3]", "[1,0,3]"),
    OF_VALUES("arrayDifference", bind_fold, run_fold, FOLD_DIFFERENCE,
              "Each element minus the one before it; 0 for the first.", "[1, 4, 2]", "[0,3,-2]"),
    OF_VALUES("arrayMin", bind_extreme, run_extreme, -1, "The least element.", "[2, 1, 3]", "1"),
    OF_VALUES("arrayMax", bind_extreme, run_extreme, 1, "The greatest element.", "[2, 3, 1]", "3"),
    {.name = "arrayReduce", .args_min = 2, .args_max = ARGS_ANY, .bind = bind_reduce, .run = run_reduce,
     .doc = "Applies the named aggregate function to the elements of arrays.",
     .example = {"arrayReduce('uniqExact', [1, 2, 1])", "2"}},
    {0},
};
/* clang-format on */
