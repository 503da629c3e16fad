/* What the array and map functions share.
 *
 * Most of them never touch a value. They work out which elements go where, as a list of row numbers in the column of
 * elements, and one gather then serves every element type. */
#pragma once

#include "engine/functions/function.h"
#include "engine/json/lanes.h"

enum { ARRAY_ELEMENTS_MAX = 500000000 }; /* That one function may make for one batch. */
#define ELEMENT_ABSENT UINT32_MAX        /* Picks the default value. */

/* Where one row's elements lie in the column of elements. */
typedef struct Extent {
    size_t begin, end;
} Extent;

static inline Extent extent_of(const Column *arrays, size_t row) {
    return (Extent){arrays->offsets[row], arrays->offsets[row + 1]};
}
static inline Extent arg_extent(Arg arg, size_t row) { return extent_of(arg.column, row & arg.mask); }
static inline size_t extent_size(Extent extent) { return extent.end - extent.begin; }
static inline const Column *arg_elements(Arg arg) { return arg.column->children[0]; }
/* The elements that `rows` rows have between them; a constant's count once for each row. */
static inline size_t arg_element_count(Arg arg, size_t rows) {
    return arg_elements(arg)->rows * (arg_is_constant(arg) ? rows : 1);
}
/* An integer of any type, with a UInt64 beyond Int64's range taken as the greatest Int64. */
static inline int64_t arg_position(Arg arg, size_t row) {
    int64_t value = arg_integer(arg, row);
    return value < 0 && arg.column->type->layout == LAYOUT_UNSIGNED ? INT64_MAX : value;
}
static inline uint64_t magnitude_of(int64_t value) { return value < 0 ? 0 - (uint64_t)value : (uint64_t)value; }

/* ---- For `bind` ---- */

MUST_USE bool call_expect_array(const Call *call, size_t arg, Error *err);
MUST_USE bool call_expect_map(const Call *call, size_t arg, Error *err);
MUST_USE bool call_expect_comparable(const Call *call, size_t arg, Error *err);
/* For a function whose result's type holds those of its arguments, which could else double in size at each call. */
MUST_USE bool call_expect_nestable(const Call *call, Error *err);
/* Of an array or a map, without LowCardinality, which functions of arrays drop. */
const Type *call_element_type(const Call *call, size_t arg);
/* The type in which to compare two. Unlike type_common, it serves any two integers or floats. */
MUST_USE bool type_for_comparing(const Type *a, const Type *b, const Type **out, Error *err);
/* Has every `stride`th argument from `first` cast to their common type, and gives that. */
MUST_USE bool call_unify_args(Call *call, size_t first, size_t stride, const Type **out, Error *err);
/* For a function of one array that gives the same type. */
MUST_USE bool bind_same_array(const Planning *planning, Call *call, Error *err);

/* ---- For kernels ---- */

/* Refuses `count` values like those of `sample` if they are too many or memory is short. */
MUST_USE bool elements_admit(const Column *sample, size_t count, Error *err);
/* The argument as a flat column of `rows` rows. */
MUST_USE bool arg_spread(Arg arg, size_t rows, Column **out, Error *err);
/* Fails unless each row of two flat columns of arrays has as many elements in one as in the other. */
MUST_USE bool arrays_expect_same_sizes(const Call *call, const Column *a, const Column *b, Error *err);
/* Gathers into a flat column of `type`. */
Column *elements_pick(const Type *type, const Column *elements, const uint32_t *picks, size_t count);

/* Builds a column of arrays or maps out of another column's rows. Starts as {0}. */
typedef struct Picker {
    const Column *elements;
    uint32_t *picks;
    uint64_t *offsets;
    size_t count, rows;
} Picker;

MUST_USE bool picker_start(Picker *picker, const Column *elements, size_t rows, size_t picks_max, Error *err);
void picker_release(Picker *picker);
static inline void picker_add(Picker *picker, size_t element) { picker->picks[picker->count++] = (uint32_t)element; }
/* Without a branch to mispredict. */
static inline void picker_add_if(Picker *picker, size_t element, bool wanted) {
    picker->picks[picker->count] = (uint32_t)element;
    picker->count += wanted;
}
/* Writes first, first + step... in whole vectors, so that the lengths of short arrays cause no branches. The excess
 * falls on later items or the padding. */
TEMPLATE void fill_progression(uint32_t *items, size_t count, uint32_t first, uint32_t step) {
    typedef uint32_t Four __attribute__((vector_size(16)));
    Four low = first + step * (Four){0, 1, 2, 3}, high = low + 4 * step;
    for (size_t done = 0; !done || done < count; done += 8, low += 8 * step, high += 8 * step) {
        memcpy(items + done, &low, sizeof low);
        memcpy(items + done + 4, &high, sizeof high);
    }
}
static inline void picker_add_range(Picker *picker, size_t begin, size_t end) {
    fill_progression(picker->picks + picker->count, end - begin, (uint32_t)begin, 1);
    picker->count += end - begin;
}
static inline void picker_end_row(Picker *picker) { picker->offsets[++picker->rows] = picker->count; }
Column *picker_finish(const Picker *picker, const Type *type);

/* Each row's array of the values that every `stride`th argument, from the first, has in that row. */
MUST_USE bool arrays_from_args(const Type *type, const Arg *args, size_t count, size_t stride, size_t rows,
                               Column **out, Error *err);
/* Pairs up the elements of arguments of equal sizes, as a map or an array of tuples. */
MUST_USE bool arrays_zip(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err);
/* Joins the arguments, all arrays or all maps of the result's type, end to end. */
MUST_USE bool arrays_concat(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err);
/* Gives a lambda's results as they are. */
MUST_USE bool arrays_of_results(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                                Error *err);
/* For each element of a flat column of arrays, the row that it belongs to; and the same as a column of UInt32. */
uint32_t *array_row_numbers(const Column *arrays);
Column *arrays_owner_rows(const Column *arrays);

/* The first element whose flag, 0 or 1, is set; or ELEMENT_ABSENT. A short array causes no branch. */
static inline uint32_t first_flagged(const uint8_t *flags, Extent extent) {
    size_t at = extent.begin;
    unsigned set = LANES_MASK(lanes_load(flags + at) == 1);
    while (UNLIKELY((at + LANE_COUNT < extent.end) & !set))
        set = LANES_MASK(lanes_load(flags + (at += LANE_COUNT)) == 1);
    at += (size_t)__builtin_ctz(set | 1U << LANE_COUNT);
    return (uint32_t)at | -(uint32_t)(at >= extent.end);
}

/* For each row, the first element that equals the needle, or ELEMENT_ABSENT. `elements` is what `haystack` spans, or
 * one field of it. NULL equals NULL, and NaN equals nothing. */
MUST_USE bool elements_find(Arg haystack, const Column *elements, Arg needle, size_t rows, uint32_t *found, Error *err);
/* Has an array's elements, or a map's keys, and the needle after it cast to types that elements_find can compare. */
MUST_USE bool call_match_needle(Call *call, Error *err);
