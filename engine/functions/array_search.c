/* Looking for one value in an array, or one key in a map. */
#include "engine/columns/compare.h"
#include "engine/columns/key_table.h"
#include "engine/functions/arrays.h"
#include "engine/functions/text.h"

#include <math.h>

typedef bool (*Matcher)(const Column *elements, size_t element, const Column *needles, size_t needle);

#define MATCH_NATIVE(Native)                                                                                   \
    static bool match_##Native(const Column *elements, size_t element, const Column *needles, size_t needle) { \
        return ((const Native *)elements->data)[element] == ((const Native *)needles->data)[needle];           \
    }
MATCH_NATIVE(uint8_t)
MATCH_NATIVE(uint16_t)
MATCH_NATIVE(uint32_t)
MATCH_NATIVE(uint64_t)

TEMPLATE bool match_string(const Column *elements, size_t element, const Column *needles, size_t needle) {
    Str a = column_string(elements, element), b = column_string(needles, needle);
    return (a.size == b.size) & text_starts_with(a, b);
}

static bool match_any(const Column *elements, size_t element, const Column *needles, size_t needle) {
    bool is_nan =
        type_is_float(needles->type) && !column_is_null(needles, needle) && isnan(column_float(needles, needle));
    return !is_nan && !column_compare(elements, element, needles, needle);
}

#define FLAG_EQUAL(Native) \
    for (size_t at = 0; at < count; at++) flags[at] = ((const Native *)values)[at] == (Native)needle

KERNEL void flag_equal(const void *values, size_t width, size_t count, uint64_t needle, uint8_t *restrict flags) {
    switch (width) {
    case 1: FLAG_EQUAL(uint8_t); break;
    case 2: FLAG_EQUAL(uint16_t); break;
    case 4: FLAG_EQUAL(uint32_t); break;
    default: FLAG_EQUAL(uint64_t);
    }
}

/* For one needle in short arrays: testing every element costs less than a mispredicted branch for each row. */
static void find_in_one_sweep(const Column *arrays, const Column *elements, const Column *needle,
                              uint32_t *restrict found) {
    AUTO(memory) uint8_t *flags = NEW_ARRAY(uint8_t, elements->rows);
    if (elements->type->layout == LAYOUT_STRING)
        text_flag_equal_rows(elements, column_string(needle, 0), false, flags);
    else
        flag_equal(elements->data, elements->type->width, elements->rows, (uint64_t)column_integer(needle, 0), flags);
    for (size_t row = 0; row < arrays->rows; row++) found[row] = first_flagged(flags, extent_of(arrays, row));
}

TEMPLATE void find_with(Matcher match, Arg haystack, const Column *elements, Arg needle, size_t rows, uint32_t *found) {
    for (size_t row = 0; row < rows; row++) {
        Extent extent = arg_extent(haystack, row);
        size_t at = extent.begin;
        while (at < extent.end && !match(elements, at, needle.column, row & needle.mask)) at++;
        found[row] = at < extent.end ? (uint32_t)at : ELEMENT_ABSENT;
    }
}

static bool find_by_hashing(const Column *elements, const Column *needles, uint32_t *found, Error *err) {
    AUTO(key_table) KeyTable *table = key_table_new(&elements->type, 1);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, elements->rows);
    AUTO(memory) uint32_t *first = NEW_ARRAY(uint32_t, elements->rows);
    TRY(key_table_insert(table, (Column *const *)&elements, elements->rows, ids, err));
    for (size_t i = elements->rows; i--;) first[ids[i]] = (uint32_t)i;
    key_table_find(table, (Column *const *)&needles, needles->rows, found);
    for (size_t row = 0; row < needles->rows; row++)
        found[row] = found[row] == KEY_ABSENT ? ELEMENT_ABSENT : first[found[row]];
    return true;
}

bool elements_find(Arg haystack, const Column *elements, Arg needle, size_t rows, uint32_t *found, Error *err) {
    enum { WORTH_HASHING = 8, SHORT_LENGTH = 8 };
    TRY(elements_admit(elements, 0, err));
    const Type *type = elements->type;
    bool is_simple = !elements->nulls && !needle.column->nulls && !type_is_float(type);
    if (is_simple && arg_is_constant(haystack) && MIN(elements->rows, needle.column->rows) >= WORTH_HASHING)
        return find_by_hashing(elements, needle.column, found, err);
    bool is_sweepable =
        type->layout == LAYOUT_STRING || (type->layout <= LAYOUT_SIGNED && type->width <= sizeof(uint64_t));
    if (is_simple && is_sweepable && arg_is_constant(needle) && haystack.column->rows == rows &&
        elements->rows <= SHORT_LENGTH * rows) {
        find_in_one_sweep(haystack.column, elements, needle.column, found);
        return true;
    }
    if (is_simple && type->layout == LAYOUT_STRING) {
        find_with(match_string, haystack, elements, needle, rows, found);
        return true;
    }
    switch (is_simple ? type->width : 0) {
    case 1: find_with(match_uint8_t, haystack, elements, needle, rows, found); break;
    case 2: find_with(match_uint16_t, haystack, elements, needle, rows, found); break;
    case 4: find_with(match_uint32_t, haystack, elements, needle, rows, found); break;
    case 8: find_with(match_uint64_t, haystack, elements, needle, rows, found); break;
    default: find_with(match_any, haystack, elements, needle, rows, found);
    }
    return true;
}

bool call_match_needle(Call *call, Error *err) {
    const Type *entry = call->arg_types[0]->children[0], *needle = call->arg_types[1], *common;
    bool is_map = call->arg_types[0]->kind == TYPE_MAP;
    const Type *key = is_map ? entry->children[0] : entry;
    TRY(call_expect_comparable(call, 1, err) && type_for_comparing(key, needle, &common, err));
    call->arg_types[1] = type_with_nullable(common->plain, needle->nullable);
    if (common->plain == key->plain) return true;
    key = type_with_nullable(common->plain, key->nullable);
    call->arg_types[0] = is_map ? type_map(key, entry->children[1]) : type_array(key);
    return true;
}

typedef enum Search { SEARCH_HAS, SEARCH_HAS_KEY, SEARCH_INDEX, SEARCH_COUNT } Search;

static bool bind_search(const Planning *planning, Call *call, Error *err) {
    Search search = call->def->variant;
    bool is_map = call->arg_types[0]->kind == TYPE_MAP;
    if (search == SEARCH_HAS_KEY)
        TRY(call_expect_map(call, 0, err));
    else if (search != SEARCH_HAS || !is_map)
        TRY(call_expect_array(call, 0, err));
    call->result = type_of(search <= SEARCH_HAS_KEY ? TYPE_UINT8 : TYPE_UINT64);
    return call_match_needle(call, err);
}

static bool run_search(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *elements = arg_elements(args[0]);
    if (args[0].column->type->kind == TYPE_MAP) elements = elements->children[0];
    AUTO(memory) uint32_t *found = NEW_ARRAY(uint32_t, rows);
    TRY(elements_find(args[0], elements, args[1], rows, found, err));
    *out = column_new_fixed(call->result, rows);
    uint8_t *flags = (*out)->data;
    uint64_t *positions = (*out)->data;
    if (call->def->variant == SEARCH_INDEX)
        for (size_t row = 0; row < rows; row++)
            positions[row] = found[row] == ELEMENT_ABSENT ? 0 : found[row] - arg_extent(args[0], row).begin + 1;
    else
        for (size_t row = 0; row < rows; row++) flags[row] = found[row] != ELEMENT_ABSENT;
    return true;
}

static bool run_count_equal(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                            Error *err) {
    *out = column_new_fixed(call->result, rows);
    for (size_t row = 0; row < rows; row++) {
        Extent extent = arg_extent(args[0], row);
        uint64_t count = 0;
        for (size_t at = extent.begin; at < extent.end; at++)
            count += match_any(arg_elements(args[0]), at, args[1].column, row & args[1].mask);
        ((uint64_t *)(*out)->data)[row] = count;
    }
    return true;
}

/* clang-format off */
const FunctionDef array_search_functions[] = {
    {.name = "has", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_search, .run = run_search,
     .variant = SEARCH_HAS, .doc = "Whether an array has an element, or a map a key.",
     .example = {"has([1, NULL], NULL)", "1"}},
    {.name = "mapContainsKey", .aliases = {"mapContains"}, .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS,
     .bind = bind_search, .run = run_search, .variant = SEARCH_HAS_KEY, .doc = "Whether a map has a key.",
     .example = {"mapContains(map('a', 1), 'b')", "0"}},
    {.name = "indexOf", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_search,
     .run = run_search, .variant = SEARCH_INDEX, .doc = "Where a value first occurs in an array, from 1; else 0.",
     .example = {"indexOf([5, 6, 6], 6)", "2"}},
    {.name = "countEqual", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_search,
     .run = run_count_equal, .variant = SEARCH_COUNT, .doc = "How many elements equal a value.",
     .example = {"countEqual([5, 6, 6], 6)", "2"}},
    {0},
};
/* clang-format on */
