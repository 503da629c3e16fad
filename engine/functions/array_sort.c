/* Sorting the elements of arrays. Events mostly arrive in order, so arrays that are in order already are found first
 * and left alone. The rest are sorted together, each as one run. */
#include "engine/columns/sort.h"
#include "engine/functions/arrays.h"

enum { SORT_DESCENDING = 1, SORT_MAP = 2 };
enum { TRIAL_ROWS = 32 }; /* Once many more than these are out of order, all are sorted without asking. */

static bool bind_sort(const Planning *planning, Call *call, Error *err) {
    TRY((call->def->variant & SORT_MAP ? call_expect_map : call_expect_array)(call, 0, err));
    call->result = type_without_low_cardinality(call->arg_types[0]);
    return call_expect_comparable(call, 1, err);
}

/* The part of the key that is compared first, if that is a plain integer; else NULL. */
static const Column *leading_integers(const Column *keys) {
    while (keys->type->kind == TYPE_TUPLE && keys->type->child_count) keys = keys->children[0];
    return keys->type->layout <= LAYOUT_SIGNED && keys->type->width <= sizeof(uint64_t) && !keys->nulls ? keys : NULL;
}

KERNEL void flag_doubts(const uint64_t *values, size_t count, uint64_t flip, uint8_t *restrict doubts) {
    for (size_t i = 1; i < count; i++) doubts[i] = (values[i - 1] ^ flip) >= (values[i] ^ flip);
}

/* Flags the elements that may belong before the one in front of them: all, unless an integer can tell. */
static uint8_t *find_doubts(SortKey key) {
    const Column *leading = leading_integers(key.column);
    size_t rows = key.column->rows;
    uint8_t *doubts = memset(NEW_ARRAY(uint8_t, rows), 1, rows);
    if (!leading) return doubts;
    uint64_t flip = (leading->type->layout == LAYOUT_SIGNED ? 1ULL << 63 : 0) ^ (key.descending ? UINT64_MAX : 0);
    uint64_t strip[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS - 1) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        flag_doubts(column_widen_integers(leading, begin, count, strip), count, flip, doubts + begin);
    }
    return doubts;
}

static bool is_in_order(SortKey key, const uint8_t *doubts, Extent extent) {
    for (size_t at = extent.begin + 1; at < extent.end; at++) {
        const uint8_t *doubt = memchr(doubts + at, 1, extent.end - at);
        if (!doubt) break;
        at = (size_t)(doubt - doubts);
        if (sort_compare(&key, at - 1, &key, at, 1) > 0) return false;
    }
    return true;
}

/* The elements of the given rows, each row's in sorted order. */
static Selection sort_elements(const Column *key_arrays, Selection rows, bool descending) {
    AUTO(column) Column *chosen = column_gather(key_arrays, rows.rows, rows.count);
    Selection order = sort_runs(&(SortKey){chosen->children[0], descending}, 1, chosen->offsets, chosen->rows);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t shift = (uint32_t)(key_arrays->offsets[rows.rows[i]] - chosen->offsets[i]);
        for (size_t at = chosen->offsets[i]; at < chosen->offsets[i + 1]; at++) order.rows[at] += shift;
    }
    return order;
}

/* Copies the elements, those of `rows` in the order given and the others as they are. */
static Column *reorder(const Column *arrays, Selection rows, Selection order) {
    const Column *elements = arrays->children[0];
    Column *out = column_new_reserved(elements->type, elements->rows);
    for (size_t i = 0, used = 0; i < rows.count;) {
        size_t begin = arrays->offsets[rows.rows[i++]];
        while (i < rows.count && rows.rows[i] == rows.rows[i - 1] + 1) i++;
        size_t count = arrays->offsets[rows.rows[i - 1] + 1] - begin;
        column_append_range(out, elements, out->rows, begin - out->rows);
        column_append_rows(out, elements, order.rows + used, count);
        used += count;
    }
    column_append_range(out, elements, out->rows, elements->rows - out->rows);
    return out;
}

static bool run_sort(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *arrays = NULL;
    AUTO(column) Column *key_arrays = NULL;
    TRY(arg_spread(args[0], rows, &arrays, err) && arg_spread(args[1], rows, &key_arrays, err));
    TRY(elements_admit(arrays->children[0], arrays->children[0]->rows, err));
    SortKey key = {key_arrays->children[0], .descending = call->def->variant & SORT_DESCENDING};
    AUTO(memory) uint8_t *doubts = find_doubts(key);
    AUTO(selection) Selection unsorted = {NEW_ARRAY(uint32_t, rows)};
    size_t checked = 0;
    for (; checked < rows && unsorted.count <= TRIAL_ROWS + checked / 4; checked++)
        if (!is_in_order(key, doubts, extent_of(arrays, checked))) unsorted.rows[unsorted.count++] = (uint32_t)checked;
    if (!unsorted.count) {
        *out = column_retype(arrays, call->result);
        return true;
    }
    bool sorts_all = checked < rows || unsorted.count == rows;
    AUTO(selection) Selection order =
        sorts_all ? sort_runs(&key, 1, arrays->offsets, rows) : sort_elements(key_arrays, unsorted, key.descending);
    AUTO(column) Column *elements =
        sorts_all ? column_gather(arrays->children[0], order.rows, order.count) : reorder(arrays, unsorted, order);
    *out = column_new_array(call->result, elements, arrays->offsets, rows);
    return true;
}

/* clang-format off */
#define SORT(function, own_variant, text, arguments, result)                                                          \
    {.name = function, .args_min = 1, .args_max = ARGS_ANY, .flags = FUNCTION_TAKES_LAMBDA, .bind = bind_sort,        \
     .run = run_sort, .variant = (own_variant), .doc = text ", by a lambda's results if one is given.",               \
     .example = {function "(" arguments ")", result}}

const FunctionDef array_sort_functions[] = {
    SORT("arraySort", 0, "The elements in rising order", "x -> -x, [1, 3, 2]", "[3,2,1]"),
    SORT("arrayReverseSort", SORT_DESCENDING, "The elements in falling order", "[1, NULL, 2]", "[2,1,NULL]"),
    SORT("mapSort", SORT_MAP, "The entries in rising order", "map(2, 5, 1, 6)", "{1:6,2:5}"),
    SORT("mapReverseSort", SORT_MAP | SORT_DESCENDING, "The entries in falling order", "map(1, 6, 2, 5)", "{2:5,1:6}"),
    {0},
};
/* clang-format on */
