#include "engine/functions/arrays.h"

#include "engine/types/decimal.h"

bool call_expect_array(const Call *call, size_t arg, Error *err) {
    return call_expect(call, arg, call->arg_types[arg]->kind == TYPE_ARRAY, "an array", err);
}

bool call_expect_map(const Call *call, size_t arg, Error *err) {
    return call_expect(call, arg, call->arg_types[arg]->kind == TYPE_MAP, "a map", err);
}

bool call_expect_comparable(const Call *call, size_t arg, Error *err) {
    return call_expect(call, arg, !type_holds_states(call->arg_types[arg]), "of a type that can be compared", err);
}

static size_t depth_of(const Type *type) {
    size_t deepest = 0;
    for (size_t i = 0; i < type->child_count; i++) {
        size_t depth = 1 + depth_of(type->children[i]);
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

bool call_expect_nestable(const Call *call, Error *err) {
    enum { NESTED_NAMES_MAX_BYTES = 1 << 18 };
    for (size_t i = 0, name_bytes = 0; i < call->arg_count; i++) {
        const Type *type = call->arg_types[i];
        if (type->child_count && (name_bytes += strlen(type->name)) > NESTED_NAMES_MAX_BYTES)
            return FAIL(err, ERR_TOO_BIG_AST, "the types of the arguments of %s take more than %d bytes to name",
                        call->def->name, NESTED_NAMES_MAX_BYTES);
        if (depth_of(type) >= TYPE_DEPTH_MAX)
            return FAIL(err, ERR_TOO_DEEP_RECURSION, "a type can nest at most %d deep", TYPE_DEPTH_MAX);
    }
    return true;
}

const Type *call_element_type(const Call *call, size_t arg) {
    return type_without_low_cardinality(call->arg_types[arg]->children[0]);
}

static bool is_native_number(const Type *type) { return type_is_integer(type) || type_is_float(type); }

bool type_for_comparing(const Type *a, const Type *b, const Type **out, Error *err) {
    /* As a Bool, 2 would equal true. */
    if (a->kind == TYPE_BOOL && b->kind == TYPE_UINT8) return type_common(b, a, out, err);
    if (type_common(a, b, out, err)) return true;
    TRY(is_native_number(a) && is_native_number(b));
    *out = type_is_float(a) || type_is_float(b) ? type_of(TYPE_FLOAT64) : type_decimal(DECIMAL_DIGITS_MAX, 0);
    *out = type_with_nullable(*out, a->nullable || b->nullable);
    return true;
}

/* As in ClickHouse, a UInt64 constant that an Int64 can hold goes with negative numbers. */
static const Type *type_beside_signed(const Call *call, size_t arg) {
    const Column *constant = call->constants[arg];
    bool fits = constant && constant->type == type_of(TYPE_UINT64) && column_integer(constant, 0) >= 0;
    return fits ? type_of(TYPE_INT64) : call->arg_types[arg];
}

bool call_unify_args(Call *call, size_t first, size_t stride, const Type **out, Error *err) {
    bool any_signed = false;
    for (size_t i = first; i < call->arg_count; i += stride)
        any_signed |= type_is_integer(call->arg_types[i]) && call->arg_types[i]->layout == LAYOUT_SIGNED;
    *out = type_of(TYPE_NOTHING);
    for (size_t i = first; i < call->arg_count; i += stride)
        TRY(type_common(*out, any_signed ? type_beside_signed(call, i) : call->arg_types[i], out, err));
    for (size_t i = first; i < call->arg_count; i += stride) call->arg_types[i] = *out;
    return true;
}

bool bind_same_array(const Planning *planning, Call *call, Error *err) {
    call->result = type_without_low_cardinality(call->arg_types[0]);
    return call_expect_array(call, 0, err);
}

static size_t value_bytes(const Column *column) {
    size_t bytes = column->rows * (column->offsets ? sizeof(uint64_t) : column->type->width);
    if (column->type->layout == LAYOUT_STRING) bytes += column->offsets[column->rows];
    for (size_t i = 0; i < column->type->child_count; i++) bytes += value_bytes(column->children[i]);
    return bytes;
}

bool elements_admit(const Column *sample, size_t count, Error *err) {
    if (count > ARRAY_ELEMENTS_MAX || sample->rows >= ELEMENT_ABSENT)
        return FAIL(err, ERR_TOO_LARGE_ARRAY_SIZE, "the arrays of one batch would have more than %d elements",
                    ARRAY_ELEMENTS_MAX);
    size_t each = sample->rows ? value_bytes(sample) / sample->rows : MAX(sample->type->width, sizeof(uint64_t));
    return memory_admit(count, sizeof(uint32_t) + each + sample->type->length, err);
}

bool arg_spread(Arg arg, size_t rows, Column **out, Error *err) {
    if (arg.column->rows == rows) {
        *out = column_retain(arg.column);
        return true;
    }
    if (arg.column->type->layout == LAYOUT_ARRAY)
        TRY(elements_admit(arg_elements(arg), arg_element_count(arg, rows), err));
    AUTO(column) Column *constant = column_new_constant(arg.column, 0, rows);
    *out = column_flatten(constant);
    return true;
}

bool arrays_expect_same_sizes(const Call *call, const Column *a, const Column *b, Error *err) {
    for (size_t row = 0; a->offsets != b->offsets && row < a->rows; row++)
        if (a->offsets[row + 1] != b->offsets[row + 1])
            return FAIL(err, ERR_SIZES_OF_ARRAYS_DONT_MATCH, "the arrays of %s must be of one size, not %zu and %zu",
                        call->def->name, column_length(a, row), column_length(b, row));
    return true;
}

KERNEL size_t count_absent(const uint32_t *picks, size_t count) {
    uint32_t absent = 0;
    for (size_t i = 0; i < count; i++) absent += picks[i] == ELEMENT_ABSENT;
    return absent;
}

/* Copies the values twice, but has no branch for each. */
static Column *pick_in_two_steps(const Type *type, const Column *elements, const uint32_t *picks, size_t count) {
    AUTO(memory) uint32_t *present = NEW_ARRAY(uint32_t, count);
    AUTO(memory) uint32_t *places = NEW_ARRAY(uint32_t, count);
    uint32_t present_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t is_present = picks[i] != ELEMENT_ABSENT;
        present[present_count] = picks[i];
        present_count += is_present;
        places[i] = present_count & -is_present;
    }
    AUTO(column) Column *choices = column_new_reserved(type, present_count + 1);
    column_append_defaults(choices, 1);
    column_append_rows(choices, elements, present, present_count);
    return column_gather(choices, places, count);
}

Column *elements_pick(const Type *type, const Column *elements, const uint32_t *picks, size_t count) {
    size_t absent = count_absent(picks, count);
    if (absent && !type->child_count) return pick_in_two_steps(type, elements, picks, count);
    Column *out = column_new_reserved(type, count);
    if (!absent) {
        column_append_rows(out, elements, picks, count);
        return out;
    }
    for (size_t begin = 0, end; begin < count; begin = end) {
        bool is_absent = picks[begin] == ELEMENT_ABSENT;
        for (end = begin + 1; end < count && (picks[end] == ELEMENT_ABSENT) == is_absent;) end++;
        if (is_absent)
            column_append_defaults(out, end - begin);
        else
            column_append_rows(out, elements, picks + begin, end - begin);
    }
    return out;
}

bool picker_start(Picker *picker, const Column *elements, size_t rows, size_t picks_max, Error *err) {
    TRY(elements_admit(elements, picks_max, err));
    *picker = (Picker){elements, NEW_ARRAY(uint32_t, picks_max), NEW_ARRAY(uint64_t, rows + 1)};
    picker->offsets[0] = 0;
    return true;
}

void picker_release(Picker *picker) {
    memory_free(picker->picks);
    memory_free(picker->offsets);
}

Column *picker_finish(const Picker *picker, const Type *type) {
    AUTO(column) Column *elements = elements_pick(type->children[0], picker->elements, picker->picks, picker->count);
    return column_new_array(type, elements, picker->offsets, picker->rows);
}

bool arrays_from_args(const Type *type, const Arg *args, size_t count, size_t stride, size_t rows, Column **out,
                      Error *err) {
    AUTO(column) Column *pool = column_new(type->children[0]);
    for (size_t i = 0; i < count; i += stride) column_append_range(pool, args[i].column, 0, args[i].column->rows);
    AUTO(picker) Picker picker = {0};
    TRY(picker_start(&picker, pool, rows, rows * (count / stride + 1), err));
    size_t length = (count + stride - 1) / stride;
    for (size_t i = 0, base = 0; i < count; base += args[i].column->rows, i += stride) {
        uint32_t *picks = picker.picks + i / stride;
        for (size_t row = 0, mask = args[i].mask; row < rows; row++)
            picks[row * length] = (uint32_t)(base + (row & mask));
    }
    uint64_t *offsets = picker.offsets;
    for (size_t row = 1; row <= rows; row++) offsets[row] = row * length;
    picker.count = rows * length;
    picker.rows = rows;
    *out = picker_finish(&picker, type);
    return true;
}

bool arrays_zip(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Column **fields = ARENA_ARRAY(arena, Column *, call->arg_count);
    const Column *first = NULL;
    for (size_t i = 0; i < call->arg_count; i++) {
        Column *arrays;
        TRY(arg_spread(args[i], rows, &arrays, err));
        fields[i] = column_give_to_arena(arrays, arena)->children[0];
        if (!first) first = arrays;
        TRY(arrays_expect_same_sizes(call, first, arrays, err));
    }
    AUTO(column) Column *tuples = column_new_tuple(call->result->children[0], fields, fields[0]->rows);
    *out = column_new_array(call->result, tuples, first->offsets, rows);
    return true;
}

bool arrays_concat(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *pool = column_new(call->result->children[0]);
    size_t total = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(elements_admit(arg_elements(args[i]), arg_elements(args[i])->rows, err));
        column_append_range(pool, arg_elements(args[i]), 0, arg_elements(args[i])->rows);
        total += arg_element_count(args[i], rows);
    }
    AUTO(picker) Picker picker = {0};
    TRY(picker_start(&picker, pool, rows, total, err));
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0, base = 0; i < call->arg_count; base += arg_elements(args[i++])->rows) {
            Extent extent = arg_extent(args[i], row);
            picker_add_range(&picker, base + extent.begin, base + extent.end);
        }
        picker_end_row(&picker);
    }
    *out = picker_finish(&picker, call->result);
    return true;
}

bool arrays_of_results(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *results = NULL;
    TRY(arg_spread(args[1], rows, &results, err));
    *out = column_retype(results, call->result);
    return true;
}

static uint32_t *list_owners(const Column *arrays, uint32_t *owners) {
    for (size_t row = 0; row < arrays->rows; row++)
        fill_progression(owners + arrays->offsets[row], column_length(arrays, row), (uint32_t)row, 0);
    return owners;
}

uint32_t *array_row_numbers(const Column *arrays) {
    return list_owners(arrays, NEW_ARRAY(uint32_t, arrays->offsets[arrays->rows]));
}

Column *arrays_owner_rows(const Column *arrays) {
    Column *owners = column_new_fixed(type_of(TYPE_UINT32), arrays->offsets[arrays->rows]);
    list_owners(arrays, owners->data);
    return owners;
}
