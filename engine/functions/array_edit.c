/* Arrays with elements added, removed or moved. */
#include "engine/columns/compare.h"
#include "engine/functions/arrays.h"
#include "engine/json/lanes.h"

typedef enum End { END_FRONT, END_BACK } End;

static bool bind_concat(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++) TRY(call_expect_array(call, i, err));
    TRY(call_unify_args(call, 0, 1, &call->result, err));
    call->result = type_without_low_cardinality(call->result);
    return true;
}

/* ---- Keeping some elements ---- */

/* Picks elements of one row's array. */
typedef void (*RowPicker)(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row);

TEMPLATE bool pick_each_row(RowPicker pick, const Call *call, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(picker) Picker picker = {0};
    /* One spare for each row, which may gain a default. */
    TRY(picker_start(&picker, arg_elements(args[0]), rows, arg_element_count(args[0], rows) + rows, err));
    for (size_t row = 0; row < rows; row++) {
        pick(&picker, arg_extent(args[0], row), call, args, row);
        picker_end_row(&picker);
    }
    *out = picker_finish(&picker, call->result);
    return true;
}

#define PICKING_KERNEL(name, pick)                                                                                 \
    static bool name(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) { \
        return pick_each_row(pick, call, args, rows, out, err);                                                    \
    }

static bool bind_with_integers(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 1; i < call->arg_count; i++) {
        const Type *type = call->arg_types[i];
        TRY(call_expect(call, i, type_is_integer(type) || type->kind == TYPE_NOTHING, "an integer", err));
    }
    return bind_same_array(planning, call, err);
}

static int64_t position_or(const Call *call, const Arg *args, size_t arg, size_t row, int64_t otherwise) {
    bool is_given = arg < call->arg_count && !column_is_null(args[arg].column, row & args[arg].mask);
    return is_given ? MIN(MAX(arg_position(args[arg], row), INT64_MIN / 4), INT64_MAX / 4) : otherwise;
}

static void pick_slice(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row) {
    int64_t size = (int64_t)extent_size(extent), offset = position_or(call, args, 1, row, 1);
    int64_t length = position_or(call, args, 2, row, INT64_MAX / 2);
    int64_t begin = offset > 0 ? offset - 1 : size + offset, end = length < 0 ? size + length : begin + length;
    begin = MAX(begin, 0), end = MIN(end, size);
    if (begin < end) picker_add_range(picker, extent.begin + (size_t)begin, extent.begin + (size_t)end);
}
PICKING_KERNEL(run_slice, pick_slice)

static void pick_all_but_end(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row) {
    bool is_front = call->def->variant == END_FRONT;
    if (extent_size(extent)) picker_add_range(picker, extent.begin + is_front, extent.end - !is_front);
}
PICKING_KERNEL(run_pop, pick_all_but_end)

static void pick_backwards(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row) {
    for (size_t at = extent.end; at > extent.begin;) picker_add(picker, --at);
}
PICKING_KERNEL(run_reverse, pick_backwards)

static void pick_rotated(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row) {
    int64_t size = (int64_t)extent_size(extent), steps = arg_position(args[1], row);
    if (!size) return;
    steps = call->def->variant == END_FRONT ? steps % size : -(steps % size);
    size_t first = extent.begin + (size_t)(steps < 0 ? steps + size : steps);
    picker_add_range(picker, first, extent.end);
    picker_add_range(picker, extent.begin, first);
}
PICKING_KERNEL(run_rotate, pick_rotated)

static void pick_at_least_one(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row) {
    picker_add_range(picker, extent.begin, extent.end);
    picker_add_if(picker, ELEMENT_ABSENT, !extent_size(extent));
}
PICKING_KERNEL(run_empty_to_single, pick_at_least_one)

static bool bind_compact(const Planning *planning, Call *call, Error *err) {
    return bind_same_array(planning, call, err) && call_expect_comparable(call, call->arg_count - 1, err);
}

static void pick_changes(Picker *picker, Extent extent, const Call *call, const Arg *args, size_t row) {
    const Column *keys = arg_elements(args[1]);
    size_t first_key = arg_extent(args[1], row).begin;
    for (size_t i = 0; i < extent_size(extent); i++)
        picker_add_if(picker, extent.begin + i, !i || column_compare(keys, first_key + i - 1, keys, first_key + i));
}
PICKING_KERNEL(run_compact, pick_changes)

/* ---- Adding elements ---- */

/* The array at argument 0 and the value at `arg` come to share a type of element. */
static bool unify_with_value(Call *call, size_t arg, Error *err) {
    const Type *element;
    TRY(call_expect_array(call, 0, err) &&
        type_common(call->arg_types[0]->children[0], call->arg_types[arg], &element, err));
    call->arg_types[arg] = element = type_without_low_cardinality(element);
    call->arg_types[0] = call->result = type_array(element);
    return true;
}

static bool bind_push(const Planning *planning, Call *call, Error *err) { return unify_with_value(call, 1, err); }

static bool run_push(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *singles = NULL;
    TRY(arrays_from_args(call->result, &args[1], 1, 1, args[1].column->rows, &singles, err));
    Arg added = {singles, args[1].mask};
    bool is_front = call->def->variant == END_FRONT;
    return arrays_concat(call, exec, (Arg[]){is_front ? added : args[0], is_front ? args[0] : added}, rows, out, err);
}

static bool bind_resize(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 1, type_is_integer(call->arg_types[1]) && !call->arg_types[1]->nullable, "an integer", err));
    return call->arg_count == 3 ? unify_with_value(call, 2, err) : bind_same_array(planning, call, err);
}

static bool run_resize(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *elements = arg_elements(args[0]);
    AUTO(column) Column *pool = column_new(call->result->children[0]);
    column_append_range(pool, elements, 0, elements->rows);
    if (call->arg_count == 3)
        column_append_range(pool, args[2].column, 0, args[2].column->rows);
    else
        column_append_defaults(pool, 1);
    size_t total = 0, filler_mask = call->arg_count == 3 ? args[2].mask : 0;
    for (size_t row = 0; row < rows; row++) total += MIN(magnitude_of(arg_position(args[1], row)), UINT32_MAX);
    AUTO(picker) Picker picker = {0};
    TRY(picker_start(&picker, pool, rows, total, err));
    for (size_t row = 0; row < rows; row++) {
        Extent extent = arg_extent(args[0], row);
        int64_t wanted = arg_position(args[1], row);
        size_t size = magnitude_of(wanted), kept = MIN(size, extent_size(extent));
        if (wanted > 0) picker_add_range(&picker, extent.begin, extent.begin + kept);
        for (size_t i = kept; i < size; i++) picker_add(&picker, elements->rows + (row & filler_mask));
        if (wanted < 0) picker_add_range(&picker, extent.end - kept, extent.end);
        picker_end_row(&picker);
    }
    *out = picker_finish(&picker, call->result);
    return true;
}

/* ---- Changing the shape ---- */

static bool bind_flatten(const Planning *planning, Call *call, Error *err) {
    TRY(bind_same_array(planning, call, err));
    while (call->result->children[0]->kind == TYPE_ARRAY) call->result = call->result->children[0];
    return true;
}

static bool run_flatten(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *innermost = args[0].column;
    while (innermost->children[0]->type->kind == TYPE_ARRAY) innermost = innermost->children[0];
    *out = column_new_array(call->result, innermost->children[0], args[0].column->offsets, rows);
    for (const Column *level = args[0].column; level != innermost; level = level->children[0])
        for (size_t row = 1; row <= rows; row++)
            (*out)->offsets[row] = level->children[0]->offsets[(*out)->offsets[row]];
    return true;
}

static bool bind_zip(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_nestable(call, err));
    const Type **fields = ARENA_ARRAY(planning->arena, const Type *, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(call_expect_array(call, i, err));
        fields[i] = call_element_type(call, i);
    }
    call->result = type_array(type_tuple(fields, NULL, call->arg_count));
    return true;
}

static bool bind_string_concat(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_array(call, 0, err));
    Str separator;
    if (call->arg_count == 2) TRY(call_constant_string(call, 1, &separator, err));
    call->result = type_of(TYPE_STRING);
    const Type *element = call->arg_types[0]->children[0];
    if (element->kind != TYPE_STRING)
        call->arg_types[0] = type_array(type_with_nullable(call->result, element->nullable));
    return true;
}

static bool run_string_concat(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                              Error *err) {
    const Column *texts = arg_elements(args[0]);
    Str separator = call->arg_count == 2 ? arg_string(args[1], 0) : STR("");
    TRY(memory_admit(texts->rows, separator.size, err));
    *out = column_new_reserved(call->result, rows);
    for (size_t row = 0; row < rows; row++) {
        Extent extent = arg_extent(args[0], row);
        size_t text_bytes = texts->offsets[extent.end] - texts->offsets[extent.begin], joined = 0;
        char *room = column_begin_string(*out, text_bytes + extent_size(extent) * separator.size), *end = room;
        for (size_t at = extent.begin; at < extent.end; at++) {
            if (column_is_null(texts, at)) continue;
            if (separator.size) end = lanes_copy(end, separator.data, joined++ ? separator.size : 0);
            end = lanes_copy(end, column_string(texts, at).data, column_length(texts, at));
        }
        column_end_string(*out, (size_t)(end - room));
    }
    return true;
}

/* clang-format off */
const FunctionDef array_edit_functions[] = {
    {.name = "arrayConcat", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_concat, .run = arrays_concat,
     .doc = "Joins arrays end to end.", .example = {"arrayConcat([1], [2, 3])", "[1,2,3]"}},
    {.name = "arraySlice", .args_min = 2, .args_max = 3, .flags = FUNCTION_SEES_NULLS, .bind = bind_with_integers,
     .run = run_slice, .doc = "The elements from a position, for a length. Negative numbers count from the end.",
     .example = {"arraySlice([1, 2, 3, 4], 2, -1)", "[2,3]"}},
    {.name = "arrayPopFront", .args_min = 1, .args_max = 1, .bind = bind_same_array, .run = run_pop,
     .variant = END_FRONT, .doc = "An array without its first element.", .example = {"arrayPopFront([1, 2])", "[2]"}},
    {.name = "arrayPopBack", .args_min = 1, .args_max = 1, .bind = bind_same_array, .run = run_pop,
     .variant = END_BACK, .doc = "An array without its last element.", .example = {"arrayPopBack([1, 2])", "[1]"}},
    {.name = "arrayPushFront", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_push,
     .run = run_push, .variant = END_FRONT, .doc = "An array with a value before it.",
     .example = {"arrayPushFront([1], 2)", "[2,1]"}},
    {.name = "arrayPushBack", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_push,
     .run = run_push, .variant = END_BACK, .doc = "An array with a value after it.",
     .example = {"arrayPushBack([1], 2)", "[1,2]"}},
    {.name = "arrayReverse", .args_min = 1, .args_max = 1, .bind = bind_same_array, .run = run_reverse,
     .doc = "The elements in the opposite order.", .example = {"arrayReverse([1, 2])", "[2,1]"}},
    {.name = "arrayRotateLeft", .args_min = 2, .args_max = 2, .bind = bind_with_integers, .run = run_rotate,
     .variant = END_FRONT, .doc = "Moves some elements from the front to the back.",
     .example = {"arrayRotateLeft([1, 2, 3], 1)", "[2,3,1]"}},
    {.name = "arrayRotateRight", .args_min = 2, .args_max = 2, .bind = bind_with_integers, .run = run_rotate,
     .variant = END_BACK, .doc = "Moves some elements from the back to the front.",
     .example = {"arrayRotateRight([1, 2, 3], 1)", "[3,1,2]"}},
    {.name = "emptyArrayToSingle", .args_min = 1, .args_max = 1, .bind = bind_same_array, .run = run_empty_to_single,
     .doc = "An array, or one default element in place of an empty one.",
     .example = {"emptyArrayToSingle(emptyArrayUInt8())", "[0]"}},
    {.name = "arrayCompact", .args_min = 1, .args_max = ARGS_ANY, .flags = FUNCTION_TAKES_LAMBDA, .bind = bind_compact,
     .run = run_compact, .doc = "Drops each element that equals the one before it.",
     .example = {"arrayCompact([1, 1, 2, 1])", "[1,2,1]"}},
    {.name = "arrayResize", .args_min = 2, .args_max = 3, .flags = FUNCTION_SEES_NULLS, .bind = bind_resize,
     .run = run_resize, .doc = "Cuts or pads an array to a size: at its back, or for a negative size at its front.",
     .example = {"arrayResize([1], 3, 9)", "[1,9,9]"}},
    {.name = "arrayFlatten", .aliases = {"flatten"}, .args_min = 1, .args_max = 1, .bind = bind_flatten,
     .run = run_flatten, .doc = "The elements of nested arrays, at any depth, as one array.",
     .example = {"arrayFlatten([[1], [], [2, 3]])", "[1,2,3]"}},
    {.name = "arrayZip", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_zip, .run = arrays_zip,
     .doc = "An array of tuples, from arrays of one size.", .example = {"arrayZip([1, 2], [3, 4])", "[(1,3),(2,4)]"}},
    {.name = "arrayStringConcat", .aliases = {"array_to_string"}, .args_min = 1, .args_max = 2,
     .bind = bind_string_concat, .run = run_string_concat,
     .doc = "The elements as text, with a separator between them. NULLs are left out.",
     .example = {"arrayStringConcat([1, NULL, 2], '-')", "1-2"}},
    {0},
};
/* clang-format on */
