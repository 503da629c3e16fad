/* Arrays as sets. One hash table numbers the distinct elements of a whole batch, so that each row's work is on small
 * integers. A mark left by one row need not be cleared for the next, because it names its row. */
#include "engine/columns/key_table.h"
#include "engine/functions/arrays.h"
#include "engine/functions/cast.h"

#include <math.h>

typedef struct Mark {
    uint32_t row; /* From 1. */
    uint32_t count;
} Mark;

typedef struct Numbering {
    Arena *arena;
    uint32_t **ids;    /* For each argument, the number of each element. */
    Mark *marks;       /* For each number. */
    uint32_t spare_id; /* One that no element has. */
} Numbering;

static void numbering_release(Numbering *numbering) { arena_release(&numbering->arena); }

/* The count that this row has left for an element. */
static uint32_t *count_of(const Numbering *numbering, size_t arg, size_t element, size_t row) {
    Mark *mark = &numbering->marks[numbering->ids[arg][element]];
    if (mark->row != row + 1) *mark = (Mark){.row = (uint32_t)row + 1};
    return &mark->count;
}

/* The arguments' elements are all of one type. */
static bool number_elements(Numbering *numbering, const Arg *args, size_t count, Error *err) {
    numbering->arena = arena_new();
    numbering->ids = ARENA_ARRAY(numbering->arena, uint32_t *, count);
    AUTO(key_table) KeyTable *table = key_table_new(&arg_elements(args[0])->type, 1);
    for (size_t i = 0; i < count; i++) {
        const Column *elements = arg_elements(args[i]);
        TRY(elements_admit(elements, elements->rows, err));
        numbering->ids[i] = ARENA_ARRAY(numbering->arena, uint32_t, elements->rows + PADDING_BYTES);
        TRY(key_table_insert(table, args[i].column->children, elements->rows, numbering->ids[i], err));
    }
    numbering->marks = ARENA_ARRAY(numbering->arena, Mark, key_table_count(table) + 1);
    numbering->spare_id = (uint32_t)key_table_count(table);
    return true;
}

static bool expect_sets(const Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++)
        TRY(call_expect_array(call, i, err) && call_expect_comparable(call, i, err));
    return true;
}

static bool unify_sets(Call *call, Error *err) {
    TRY(expect_sets(call, err));
    const Type *element = type_of(TYPE_NOTHING);
    for (size_t i = 0; i < call->arg_count; i++)
        TRY(type_for_comparing(element, call_element_type(call, i), &element, err));
    for (size_t i = 0; i < call->arg_count; i++) call->arg_types[i] = type_array(element);
    return true;
}

/* ---- Within one array, or across several side by side ---- */

typedef enum Tally { TALLY_DISTINCT, TALLY_OCCURRENCE, TALLY_RANK } Tally;

/* For each element and for the end, how many elements before it are the first of their value in their array, and are
 * not `skipped`. One sweep over all elements has no short loops to mispredict. */
static uint32_t *count_firsts(const Numbering *numbering, const Column *arrays, const uint8_t *skipped) {
    size_t count = arrays->children[0]->rows;
    const uint32_t *ids = numbering->ids[0];
    Mark *marks = numbering->marks;
    uint32_t *before = array_row_numbers(arrays), total = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t row = before[at] + 1;
        before[at] = total;
        total += (marks[ids[at]].row != row) & !(skipped && skipped[at]);
        marks[ids[at]].row = row;
    }
    before[count] = total; /* In the padding. */
    return before;
}

static bool bind_tally(const Planning *planning, Call *call, Error *err) {
    TRY(expect_sets(call, err));
    const Type **fields = ARENA_ARRAY(planning->arena, const Type *, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++) fields[i] = call_element_type(call, i);
    call->data = type_array(type_tuple(fields, NULL, call->arg_count));
    call->result = call->def->variant == TALLY_DISTINCT ? type_of(TYPE_UINT32) : type_array(type_of(TYPE_UINT32));
    return true;
}

static bool run_tally(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Call zip = *call;
    zip.result = call->data;
    AUTO(column) Column *arrays = NULL;
    AUTO(numbering) Numbering numbering = {0};
    TRY(call->arg_count > 1 ? arrays_zip(&zip, exec, args, rows, &arrays, err)
                            : arg_spread(args[0], rows, &arrays, err));
    TRY(number_elements(&numbering, &(Arg){arrays, SIZE_MAX}, 1, err));
    Tally tally = call->def->variant;
    if (tally == TALLY_DISTINCT) {
        AUTO(memory) uint32_t *before = count_firsts(&numbering, arrays, NULL);
        *out = column_new_fixed(call->result, rows);
        uint32_t *totals = (*out)->data;
        const uint64_t *offsets = arrays->offsets;
        for (size_t row = 0; row < rows; row++) totals[row] = before[offsets[row + 1]] - before[offsets[row]];
        return true;
    }
    AUTO(column) Column *labels = column_new_fixed(type_of(TYPE_UINT32), arrays->offsets[rows]);
    for (size_t row = 0; row < rows; row++) {
        uint32_t distinct = 0;
        for (size_t at = arrays->offsets[row]; at < arrays->offsets[row + 1]; at++) {
            uint32_t *count = count_of(&numbering, 0, at, row);
            distinct += !*count;
            ((uint32_t *)labels->data)[at] = *count = tally != TALLY_RANK ? *count + 1 : *count ? *count : distinct;
        }
    }
    *out = column_new_array(call->result, labels, arrays->offsets, rows);
    return true;
}

static bool bind_enumerate(const Planning *planning, Call *call, Error *err) {
    call->result = type_array(type_of(TYPE_UINT32));
    return call_expect_array(call, 0, err);
}

static bool run_enumerate(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *arrays = args[0].column;
    AUTO(column) Column *positions = column_new_fixed(type_of(TYPE_UINT32), arrays->offsets[rows]);
    for (size_t row = 0; row < rows; row++) {
        uint32_t *first = (uint32_t *)positions->data + arrays->offsets[row];
        for (size_t i = 0, size = column_length(arrays, row); i < size; i++) first[i] = (uint32_t)i + 1;
    }
    *out = column_new_array(call->result, positions, arrays->offsets, rows);
    return true;
}

/* ---- Between arrays ---- */

static void mark_all(const Numbering *numbering, const Arg *args, size_t arg, size_t row) {
    Extent extent = arg_extent(args[arg], row);
    for (size_t at = extent.begin; at < extent.end; at++) *count_of(numbering, arg, at, row) = 1;
}

static bool bind_has_many(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT8);
    return unify_sets(call, err);
}

typedef enum Overlap { OVERLAP_ANY, OVERLAP_ALL, OVERLAP_RUN } Overlap;

static bool has_run(const Numbering *numbering, Extent whole, Extent part) {
    const uint32_t *ids = numbering->ids[0], *wanted = numbering->ids[1] + part.begin;
    for (size_t at = whole.begin; at + extent_size(part) <= whole.end; at++)
        if (!memcmp(ids + at, wanted, extent_size(part) * sizeof *ids)) return true;
    return false;
}

static bool overlaps(const Numbering *numbering, const Arg *args, size_t row, Overlap overlap) {
    Extent wanted = arg_extent(args[1], row);
    if (overlap == OVERLAP_RUN) return has_run(numbering, arg_extent(args[0], row), wanted);
    mark_all(numbering, args, 0, row);
    size_t found = 0;
    for (size_t at = wanted.begin; at < wanted.end; at++) found += *count_of(numbering, 1, at, row);
    return overlap == OVERLAP_ALL ? found == extent_size(wanted) : found > 0;
}

static bool has_any_constant(const Column *arrays, const Column *wanted, Column **out, Error *err) {
    const Column *elements = arrays->children[0];
    TRY(elements_admit(elements, elements->rows, err));
    AUTO(key_table) KeyTable *table = key_table_new(&wanted->type, 1);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, MAX(wanted->rows, elements->rows));
    TRY(key_table_insert(table, (Column *const *)&wanted, wanted->rows, ids, err));
    key_table_find(table, arrays->children, elements->rows, ids);
    AUTO(memory) uint8_t *flags = NEW_ARRAY(uint8_t, elements->rows);
    for (size_t at = 0, count = elements->rows; at < count; at++) flags[at] = ids[at] != KEY_ABSENT;
    *out = column_new_fixed(type_of(TYPE_UINT8), arrays->rows);
    uint8_t *restrict results = (*out)->data;
    for (size_t row = 0; row < arrays->rows; row++)
        results[row] = first_flagged(flags, extent_of(arrays, row)) != ELEMENT_ABSENT;
    return true;
}

static bool run_has_many(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    size_t constant = arg_is_constant(args[1]);
    if (call->def->variant == OVERLAP_ANY && arg_is_constant(args[0]) != arg_is_constant(args[1]) &&
        arg_elements(args[constant])->rows <= rows && !type_is_float(arg_elements(args[0])->type))
        return has_any_constant(args[!constant].column, arg_elements(args[constant]), out, err);
    AUTO(numbering) Numbering numbering = {0};
    TRY(number_elements(&numbering, args, call->arg_count, err));
    const Column *wanted = arg_elements(args[1]);
    for (size_t i = 0; type_is_float(wanted->type) && i < wanted->rows; i++)
        if (isnan(column_float(wanted, i)) && !column_is_null(wanted, i)) numbering.ids[1][i] = numbering.spare_id;
    *out = column_new_fixed(call->result, rows);
    for (size_t row = 0; row < rows; row++)
        ((uint8_t *)(*out)->data)[row] = overlaps(&numbering, args, row, (Overlap)call->def->variant);
    return true;
}

/* What the functions below keep of their first array. */
typedef enum Keep { KEEP_DISTINCT, KEEP_SHARED, KEEP_UNSHARED } Keep;

/* Of two types with a common one, the type that holds whatever both hold. */
static const Type *narrower(const Type *a, const Type *b) {
    bool takes_b = b == type_of(TYPE_NOTHING) || (type_is_float(a) && type_is_integer(b));
    if (type_is_number(a) && type_is_number(b) && type_is_float(a) == type_is_float(b))
        takes_b = b->width < a->width || (b->width == a->width && a->layout == LAYOUT_SIGNED);
    return type_with_nullable(takes_b ? b : a, a->nullable && b->nullable);
}

static bool bind_keep(const Planning *planning, Call *call, Error *err) {
    TRY(expect_sets(call, err));
    const Type *element = call_element_type(call, 0);
    if (call->def->variant == KEEP_DISTINCT) element = type_with_nullable(element, false);
    for (size_t i = 1; call->def->variant == KEEP_SHARED && i < call->arg_count; i++)
        element = narrower(element, call_element_type(call, i));
    call->result = type_array(element);
    TRY(unify_sets(call, err));
    return element == type_of(TYPE_NOTHING) || cast_check(call->arg_types[0], call->result, err);
}

/* Leaves for each element the number of arrays, from the second on without a gap, that have it. */
static void count_sharers(const Numbering *numbering, const Arg *args, size_t arg_count, size_t row) {
    for (size_t i = 1; i < arg_count; i++) {
        Extent extent = arg_extent(args[i], row);
        for (size_t at = extent.begin; at < extent.end; at++) {
            uint32_t *count = count_of(numbering, i, at, row);
            *count += *count == i - 1;
        }
    }
}

static void pick_by_sharers(const Numbering *numbering, const Call *call, const Arg *args, size_t rows,
                            Picker *picker) {
    bool keeps_shared = call->def->variant == KEEP_SHARED;
    for (size_t row = 0; row < rows; row++) {
        count_sharers(numbering, args, call->arg_count, row);
        Extent extent = arg_extent(args[0], row);
        for (size_t at = extent.begin; at < extent.end; at++) {
            uint32_t *count = count_of(numbering, 0, at, row);
            bool is_kept = *count == (keeps_shared ? call->arg_count - 1 : 0);
            if (keeps_shared) *count += is_kept; /* So that a repeat is not. */
            picker_add_if(picker, at, is_kept);
        }
        picker_end_row(picker);
    }
}

static void pick_distinct(const Numbering *numbering, const Column *arrays, Picker *picker) {
    size_t count = arrays->children[0]->rows;
    AUTO(memory) uint32_t *before = count_firsts(numbering, arrays, arrays->children[0]->nulls);
    uint32_t *picks = picker->picks;
    for (size_t at = 0; at < count; at++) picks[before[at]] = (uint32_t)at;
    for (size_t row = 1; row <= arrays->rows; row++) picker->offsets[row] = before[arrays->offsets[row]];
    picker->count = before[count];
    picker->rows = arrays->rows;
}

static bool run_keep(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Keep keep = call->def->variant;
    const Column *elements = arg_elements(args[0]);
    AUTO(numbering) Numbering numbering = {0};
    AUTO(picker) Picker picker = {0};
    TRY(number_elements(&numbering, args, call->arg_count, err));
    TRY(picker_start(&picker, elements, rows, arg_element_count(args[0], rows), err));
    if (keep == KEEP_DISTINCT)
        pick_distinct(&numbering, args[0].column, &picker);
    else
        pick_by_sharers(&numbering, call, args, rows, &picker);
    if (!picker.count) {
        *out = column_new_defaults(call->result, rows);
        return true;
    }
    AUTO(column) Column *kept = picker_finish(&picker, args[0].column->type);
    return cast_column(kept, call->result, CAST_PLAIN, call->zone, out, err);
}

/* clang-format off */
const FunctionDef array_set_functions[] = {
    {.name = "arrayUniq", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_tally, .run = run_tally,
     .variant = TALLY_DISTINCT, .doc = "The number of distinct elements; of several arrays, of distinct tuples.",
     .example = {"arrayUniq([5, 6, 5])", "2"}},
    {.name = "arrayEnumerateUniq", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_tally, .run = run_tally,
     .variant = TALLY_OCCURRENCE, .doc = "For each element, how often its value has occurred so far.",
     .example = {"arrayEnumerateUniq([5, 6, 5])", "[1,1,2]"}},
    {.name = "arrayEnumerateDense", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_tally, .run = run_tally,
     .variant = TALLY_RANK, .doc = "For each element, the number of its value in order of first occurrence.",
     .example = {"arrayEnumerateDense([5, 6, 5])", "[1,2,1]"}},
    {.name = "arrayEnumerate", .args_min = 1, .args_max = 1, .bind = bind_enumerate, .run = run_enumerate,
     .doc = "The positions of an array's elements.", .example = {"arrayEnumerate([5, 6, 5])", "[1,2,3]"}},
    {.name = "hasAny", .args_min = 2, .args_max = 2, .bind = bind_has_many, .run = run_has_many, .variant = OVERLAP_ANY,
     .doc = "Whether two arrays share an element.", .example = {"hasAny([1, 2], [2, 3])", "1"}},
    {.name = "hasAll", .args_min = 2, .args_max = 2, .bind = bind_has_many, .run = run_has_many, .variant = OVERLAP_ALL,
     .doc = "Whether an array has every element of another.", .example = {"hasAll([1, 2], [2, 3])", "0"}},
    {.name = "hasSubstr", .args_min = 2, .args_max = 2, .bind = bind_has_many, .run = run_has_many,
     .variant = OVERLAP_RUN, .doc = "Whether an array has the elements of another, in order and without gaps.",
     .example = {"hasSubstr([1, 2, 3], [2, 3])", "1"}},
    {.name = "arrayDistinct", .args_min = 1, .args_max = 1, .bind = bind_keep, .run = run_keep, .variant = KEEP_DISTINCT,
     .doc = "The first of each distinct element, without NULLs.", .example = {"arrayDistinct([6, 5, 6])", "[6,5]"}},
    {.name = "arrayIntersect", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_keep, .run = run_keep,
     .variant = KEEP_SHARED, .doc = "The distinct elements that all the arrays have.",
     .example = {"arrayIntersect([1, 2, 3], [3, 2])", "[2,3]"}},
    {.name = "arrayExcept", .args_min = 2, .args_max = 2, .bind = bind_keep, .run = run_keep, .variant = KEEP_UNSHARED,
     .doc = "The elements of an array that another lacks.", .example = {"arrayExcept([1, 2, 1], [2])", "[1,1]"}},
    {0},
};
/* clang-format on */
