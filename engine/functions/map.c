/* Maps, which are arrays of (key, value). Lookup, search, sorting and filtering are with those of arrays. */
#include "engine/columns/compare.h"
#include "engine/functions/arrays.h"

typedef enum Side { SIDE_KEYS, SIDE_VALUES } Side;

static bool give_map(Call *call, const Type *key, const Type *value, Error *err) {
    if (key->nullable || type_holds_states(key))
        return FAIL(err, ERR_BAD_ARGUMENTS, "the keys of a Map cannot be %s", key->name);
    call->result = type_map(key, value);
    return true;
}

static bool bind_map(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_nestable(call, err));
    if (call->arg_count % 2)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
                    "map takes a value after each key, but got %zu arguments", call->arg_count);
    const Type *key, *value;
    return call_unify_args(call, SIDE_KEYS, 2, &key, err) && call_unify_args(call, SIDE_VALUES, 2, &value, err) &&
           give_map(call, key, value, err);
}

static bool run_map(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Type *entry = call->result->children[0];
    size_t count = call->arg_count, skip = MIN(count, 1);
    AUTO(column) Column *keys = NULL;
    AUTO(column) Column *values = NULL;
    TRY(arrays_from_args(type_array(entry->children[SIDE_KEYS]), args, count, 2, rows, &keys, err));
    TRY(arrays_from_args(type_array(entry->children[SIDE_VALUES]), args + skip, count - skip, 2, rows, &values, err));
    Call zip = *call;
    zip.arg_count = 2;
    return arrays_zip(&zip, exec, (Arg[]){{keys, SIZE_MAX}, {values, SIZE_MAX}}, rows, out, err);
}

static bool bind_from_arrays(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_nestable(call, err));
    return call_expect_array(call, 0, err) && call_expect_array(call, 1, err) &&
           give_map(call, call->arg_types[0]->children[0], call->arg_types[1]->children[0], err);
}

static bool bind_side(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_map(call, 0, err));
    call->result = type_array(call_element_type(call, 0)->children[call->def->variant]);
    return true;
}

static bool run_side(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_array(call->result, arg_elements(args[0])->children[call->def->variant], args[0].column->offsets,
                            rows);
    return true;
}

static bool bind_joined(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++) TRY(call_expect_map(call, i, err));
    TRY(call_unify_args(call, 0, 1, &call->result, err));
    call->result = type_without_low_cardinality(call->result);
    return true;
}

/* The entries of the first map whose keys the second lacks, and then the second. */
static bool run_update(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *old = NULL;
    AUTO(picker) Picker picker = {0};
    TRY(arg_spread(args[0], rows, &old, err));
    const Column *entries = old->children[0], *new_keys = arg_elements(args[1])->children[SIDE_KEYS];
    TRY(picker_start(&picker, entries, rows, entries->rows, err));
    for (size_t row = 0; row < rows; row++) {
        for (size_t at = old->offsets[row]; at < old->offsets[row + 1]; at++) {
            Extent rest = arg_extent(args[1], row);
            while (extent_size(rest) && column_compare(entries->children[SIDE_KEYS], at, new_keys, rest.begin))
                rest.begin++;
            picker_add_if(&picker, at, !extent_size(rest));
        }
        picker_end_row(&picker);
    }
    AUTO(column) Column *kept = picker_finish(&picker, call->result);
    return arrays_concat(call, exec, (Arg[]){{kept, SIZE_MAX}, args[1]}, rows, out, err);
}

static bool bind_apply(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_map(call, 0, err));
    const Type *entry = call_element_type(call, 1);
    if (entry->kind != TYPE_TUPLE || entry->child_count != 2)
        return FAIL(err, ERR_BAD_ARGUMENTS, "the lambda of mapApply must give (key, value), not %s", entry->name);
    return give_map(call, entry->children[SIDE_KEYS], entry->children[SIDE_VALUES], err);
}

/* clang-format off */
const FunctionDef map_functions[] = {
    {.name = "map", .args_max = ARGS_ANY, .flags = FUNCTION_SEES_NULLS, .bind = bind_map, .run = run_map,
     .doc = "A map of keys and values, given in turn.", .example = {"map(1, 5, 2, 6)", "{1:5,2:6}"}},
    {.name = "mapFromArrays", .aliases = {"MAP_FROM_ARRAYS"}, .args_min = 2, .args_max = 2, .bind = bind_from_arrays,
     .run = arrays_zip, .doc = "A map from an array of keys and one of values.",
     .example = {"mapFromArrays([1, 2], [5, 6])", "{1:5,2:6}"}},
    {.name = "mapKeys", .args_min = 1, .args_max = 1, .bind = bind_side, .run = run_side, .variant = SIDE_KEYS,
     .doc = "A map's keys.", .example = {"mapKeys(map(1, 5, 2, 6))", "[1,2]"}},
    {.name = "mapValues", .args_min = 1, .args_max = 1, .bind = bind_side, .run = run_side, .variant = SIDE_VALUES,
     .doc = "A map's values.", .example = {"mapValues(map(1, 5, 2, 6))", "[5,6]"}},
    {.name = "mapConcat", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_joined, .run = arrays_concat,
     .doc = "All the entries of several maps, repeated keys included.",
     .example = {"mapConcat(map(1, 5), map(1, 6))", "{1:5,1:6}"}},
    {.name = "mapUpdate", .args_min = 2, .args_max = 2, .bind = bind_joined, .run = run_update,
     .doc = "A map with the entries of another, which replace those with the same keys.",
     .example = {"mapUpdate(map(1, 5, 2, 6), map(1, 7))", "{2:6,1:7}"}},
    {.name = "mapApply", .args_min = 2, .args_max = 2, .flags = FUNCTION_TAKES_LAMBDA, .bind = bind_apply,
     .run = arrays_of_results, .doc = "A map of the (key, value) that a lambda makes of each entry.",
     .example = {"mapApply((k, v) -> (v, k), map(1, 5))", "{5:1}"}},
    {0},
};
/* clang-format on */
