/* Making arrays, and taking one element out. */
#include "engine/functions/arrays.h"

static bool bind_array(const Planning *planning, Call *call, Error *err) {
    const Type *element;
    TRY(call_unify_args(call, 0, 1, &element, err));
    call->result = type_array(element);
    Call one_element = {.def = call->def, .arg_count = 1, .arg_types = &element};
    return call_expect_nestable(&one_element, err);
}

static bool run_array(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return arrays_from_args(call->result, args, call->arg_count, 1, rows, out, err);
}

static bool bind_empty_array(const Planning *planning, Call *call, Error *err) {
    call->result = type_array(type_of((TypeKind)call->def->variant));
    return true;
}

static bool bind_with_constant(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_nestable(call, err));
    call->result = type_array(type_without_low_cardinality(call->arg_types[1]));
    return call_expect(call, 0, type_is_integer(call->arg_types[0]) && !call->arg_types[0]->nullable, "an integer",
                       err);
}

static bool run_with_constant(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                              Error *err) {
    size_t total = 0;
    for (size_t row = 0; row < rows; row++) {
        if (arg_position(args[0], row) < 0)
            return FAIL(err, ERR_TOO_LARGE_ARRAY_SIZE, "the size of an array cannot be negative");
        total += (size_t)MIN(arg_position(args[0], row), UINT32_MAX);
    }
    AUTO(picker) Picker picker = {0};
    TRY(picker_start(&picker, args[1].column, rows, total, err));
    for (size_t row = 0; row < rows; row++) {
        for (int64_t left = arg_position(args[0], row); left; left--) picker_add(&picker, row & args[1].mask);
        picker_end_row(&picker);
    }
    *out = picker_finish(&picker, call->result);
    return true;
}

/* ---- range ---- */

typedef struct Progression {
    Int128 start, step;
    size_t count;
} Progression;

static bool bind_range(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(call_expect(call, i, type_is_integer(call->arg_types[i]), "an integer", err));
        call->arg_types[i] = call->arg_types[i]->plain;
    }
    return bind_array(planning, call, err);
}

static bool progression_at(const Call *call, const Arg *args, size_t row, Progression *out, Error *err) {
    Int128 bounds[] = {0, 0, 1}; /* Start, end and step; a lone argument is the end. */
    for (size_t i = 0; i < call->arg_count; i++)
        bounds[i + (call->arg_count == 1)] = column_wide_integer(args[i].column, row & args[i].mask);
    Int128 distance = bounds[1] - bounds[0], step = bounds[2], stride = step < 0 ? -step : step;
    if (!step) return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the step of range cannot be zero");
    if (call->arg_count == 1 && distance < 0)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the size of a range cannot be negative");
    if (step < 0) distance = -distance;
    Int128 count = distance <= 0 ? 0 : stride == 1 ? distance : (distance - 1) / stride + 1;
    *out = (Progression){bounds[0], step, (size_t)MIN(count, UINT32_MAX)};
    return true;
}

static bool run_range(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(memory) Progression *progressions = NEW_ARRAY(Progression, rows);
    size_t total = 0;
    for (size_t row = 0; row < rows; row++) {
        TRY(progression_at(call, args, row, &progressions[row], err));
        total += progressions[row].count;
    }
    if (total > ARRAY_ELEMENTS_MAX)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "range would make more than %d elements in one batch",
                    ARRAY_ELEMENTS_MAX);
    const Type *type = call->result->children[0];
    TRY(memory_admit(total, type->width, err));
    AUTO(column) Column *elements = column_new_fixed(type, total);
    *out = column_new_array(call->result, elements, NULL, rows);
    char *slot = elements->data;
    for (size_t row = 0, width = type->width; row < rows; row++) {
        uint64_t value = (uint64_t)progressions[row].start, step = (uint64_t)progressions[row].step;
        for (size_t left = progressions[row].count; left; left--, value += step, slot += width)
            memcpy(slot, &value, sizeof value); /* The excess falls on later elements or the padding. */
        (*out)->offsets[row + 1] = (*out)->offsets[row] + progressions[row].count;
    }
    return true;
}

/* ---- a[i] and m[k] ---- */

static void pick_positions(Arg arrays, Arg index, size_t rows, uint32_t absent, uint32_t *picks) {
    for (size_t row = 0; row < rows; row++) {
        Extent extent = arg_extent(arrays, row);
        int64_t position = arg_position(index, row);
        uint64_t at = position < 0 ? extent_size(extent) + (uint64_t)position : (uint64_t)position - 1;
        picks[row] = at < extent_size(extent) ? (uint32_t)(extent.begin + at) : absent;
    }
}

static bool run_element(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *elements = arg_elements(args[0]);
    TRY(elements_admit(elements, 0, err));
    if (arg_is_constant(args[0]) && elements->rows < rows) {
        AUTO(column) Column *values = column_new_reserved(call->result, elements->rows + 1);
        column_append_range(values, elements, 0, elements->rows);
        column_append_defaults(values, 1);
        *out = column_new_dictionary(values, rows);
        pick_positions(args[0], args[1], rows, (uint32_t)elements->rows, (*out)->codes);
        return true;
    }
    AUTO(memory) uint32_t *picks = NEW_ARRAY(uint32_t, rows);
    pick_positions(args[0], args[1], rows, ELEMENT_ABSENT, picks);
    *out = elements_pick(call->result, elements, picks, rows);
    return true;
}

static bool run_lookup(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *entries = arg_elements(args[0]);
    AUTO(memory) uint32_t *picks = NEW_ARRAY(uint32_t, rows);
    TRY(elements_find(args[0], entries->children[0], args[1], rows, picks, err));
    *out = elements_pick(call->result, entries->children[1], picks, rows);
    return true;
}

static bool bind_element(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 0, call->arg_types[0]->layout == LAYOUT_ARRAY, "an array or a map", err));
    call->result = call_element_type(call, 0);
    if (call->arg_types[0]->kind == TYPE_MAP) {
        call->result = call->result->children[1];
        call->run = run_lookup;
        if (!call_match_needle(call, err)) return call_expect(call, 1, false, "of the type of the map's keys", err);
    } else {
        TRY(call_expect(call, 1, type_is_integer(call->arg_types[1]), "an integer", err));
        TRY(call_expect(call, 0, call->result != type_of(TYPE_NOTHING), "an array with a type of element", err));
    }
    if (call->def->variant) call->result = type_nullable(call->result);
    return true;
}

/* clang-format off */
#define EMPTY_ARRAY(type, kind)                                                                                       \
    {.name = "emptyArray" type, .bind = bind_empty_array, .run = run_array, .variant = (kind),                        \
     .doc = "An empty array of " type ".", .example = {"emptyArray" type "()", "[]"}}

const FunctionDef array_make_functions[] = {
    {.name = "array", .args_max = ARGS_ANY, .flags = FUNCTION_SEES_NULLS, .bind = bind_array, .run = run_array,
     .doc = "An array of the arguments, in their common type. Also written [a, b].",
     .example = {"array(1, -2, NULL)", "[1,-2,NULL]"}},
    {.name = "arrayElement", .args_min = 2, .args_max = 2, .bind = bind_element, .run = run_element,
     .doc = "An array's element, counted from 1 or back from -1, or a map's value; else the default. Also written a[i].",
     .example = {"arrayElement([5, 6, 7], -1)", "7"}},
    {.name = "arrayElementOrNull", .args_min = 2, .args_max = 2, .bind = bind_element, .run = run_element,
     .variant = true, .doc = "Like arrayElement, but gives NULL where there is none.",
     .example = {"arrayElementOrNull([5], 2)", "\\N"}},
    {.name = "arrayWithConstant", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS,
     .bind = bind_with_constant, .run = run_with_constant, .doc = "An array of a given size, filled with one value.",
     .example = {"arrayWithConstant(3, 7)", "[7,7,7]"}},
    {.name = "range", .args_min = 1, .args_max = 3, .flags = FUNCTION_SEES_NULLS, .bind = bind_range, .run = run_range,
     .doc = "The integers from a start, or 0, up to but without an end, by a step, or 1.",
     .example = {"range(1, 8, 3)", "[1,4,7]"}},
    EMPTY_ARRAY("UInt8", TYPE_UINT8), EMPTY_ARRAY("UInt16", TYPE_UINT16),
    EMPTY_ARRAY("UInt32", TYPE_UINT32), EMPTY_ARRAY("UInt64", TYPE_UINT64),
    EMPTY_ARRAY("Int8", TYPE_INT8), EMPTY_ARRAY("Int16", TYPE_INT16),
    EMPTY_ARRAY("Int32", TYPE_INT32), EMPTY_ARRAY("Int64", TYPE_INT64),
    EMPTY_ARRAY("Float32", TYPE_FLOAT32), EMPTY_ARRAY("Float64", TYPE_FLOAT64),
    EMPTY_ARRAY("Date", TYPE_DATE), EMPTY_ARRAY("DateTime", TYPE_DATETIME), EMPTY_ARRAY("String", TYPE_STRING),
    {0},
};
/* clang-format on */
