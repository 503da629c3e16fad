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

static bool bind_range(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(call_expect(call, i, type_is_integer(call->arg_types[i]), "an integer", err));
        call->arg_types[i] = call->arg_types[i]->plain;
    }
    return bind_array(planning, call, err);
}

/* The start, the end and the step, for a strip of rows. */
typedef struct Bounds {
    const uint64_t *starts, *ends, *steps;
    uint64_t rooms[3][STRIP_ROWS];
} Bounds;

static void load_bounds(const Call *call, const Arg *args, size_t begin, size_t count, Bounds *bounds) {
    const uint64_t **strips[] = {&bounds->starts, &bounds->ends, &bounds->steps};
    for (size_t i = 0; i < COUNT_OF(strips); i++) {
        size_t arg = i - (call->arg_count == 1); /* A lone argument is the end. */
        uint64_t *room = bounds->rooms[i];
        bool is_given = arg < call->arg_count, varies = is_given && !arg_is_constant(args[arg]);
        *strips[i] = varies ? column_widen_integers(args[arg].column, begin, count, room) : room;
        uint64_t constant = is_given ? (uint64_t)arg_integer(args[arg], 0) : strips[i] == &bounds->steps;
        for (size_t row = 0; !varies && !begin && row < count; row++) room[row] = constant;
    }
}

/* Continues `offsets` by the size of each range. */
static bool measure_ranges(const Call *call, const Bounds *bounds, size_t count, uint64_t *offsets, Error *err) {
    uint64_t sign = call->result->children[0]->layout == LAYOUT_SIGNED ? 1ULL << 63 : 0, total = offsets[0];
    for (size_t i = 0; i < count; i++) {
        uint64_t low = bounds->starts[i] ^ sign, high = bounds->ends[i] ^ sign, stride = bounds->steps[i];
        if (!stride) return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the step of range cannot be zero");
        if (call->arg_count == 1 && high < low)
            return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the size of a range cannot be negative");
        if (stride & sign) low = ~low, high = ~high, stride = -stride;
        uint64_t size = high - MIN(low, high);
        if (stride != 1 && size) size = (size - 1) / stride + 1;
        offsets[i + 1] = total += MIN(size, UINT32_MAX);
    }
    return true;
}

/* Writes eight at a time, so that short ranges cause no branches. The excess falls on later rows or the padding. */
#define FILL_RANGES(Item)                                                                \
    for (size_t i = 0; i < count; i++) {                                                 \
        typedef Item Eight __attribute__((vector_size(8 * sizeof(Item))));               \
        Item step = (Item)bounds->steps[i];                                              \
        Eight values = (Item)bounds->starts[i] + step * (Eight){0, 1, 2, 3, 4, 5, 6, 7}; \
        for (size_t at = offsets[i];; values += (Item)(8 * step)) {                      \
            memcpy((Item *)data + at, &values, sizeof values);                           \
            if ((at += 8) >= offsets[i + 1]) break;                                      \
        }                                                                                \
    }

KERNEL void fill_ranges(const Bounds *bounds, size_t count, const uint64_t *offsets, size_t width, void *data) {
    switch (width) {
    case 1: FILL_RANGES(uint8_t) break;
    case 2: FILL_RANGES(uint16_t) break;
    case 4: FILL_RANGES(uint32_t) break;
    default: FILL_RANGES(uint64_t)
    }
}

static bool run_range(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(memory) uint64_t *offsets = NEW_ARRAY(uint64_t, rows + 1);
    Bounds bounds;
    offsets[0] = 0;
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        load_bounds(call, args, begin, count, &bounds);
        TRY(measure_ranges(call, &bounds, count, offsets + begin, err));
    }
    if (offsets[rows] > ARRAY_ELEMENTS_MAX)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "range would make more than %d elements in one batch",
                    ARRAY_ELEMENTS_MAX);
    const Type *type = call->result->children[0];
    TRY(memory_admit(offsets[rows], type->width, err));
    AUTO(column) Column *elements = column_new_fixed(type, offsets[rows]);
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        load_bounds(call, args, begin, count, &bounds);
        fill_ranges(&bounds, count, offsets + begin, type->width, elements->data);
    }
    *out = column_new_array(call->result, elements, offsets, rows);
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
