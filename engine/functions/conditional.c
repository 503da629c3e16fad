/* if, multiIf, CASE and transform. */
#include "engine/columns/key_table.h"
#include "engine/functions/cast.h"
#include "engine/functions/choice.h"
#include "engine/functions/composite.h"
#include "engine/functions/logic.h"

/* ---- if and multiIf: condition, value, condition, value..., the value otherwise ---- */

static const uint8_t *test_condition(const Arg *args, size_t branch, size_t rows, uint8_t *room) {
    return condition_bytes(args[2 * branch], rows, room);
}

static size_t branch_count(const Call *call) { return call->arg_count / 2 + 1; }
static size_t branch_arg(const Call *call, size_t branch) { return MIN(2 * branch + 1, call->arg_count - 1); }

static bool run_multi_if(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    size_t count = branch_count(call);
    AUTO(memory) Arg *branches = NEW_ARRAY(Arg, count);
    for (size_t i = 0; i < count; i++) branches[i] = args[branch_arg(call, i)];
    *out = choice_run(&(Choice){call->result, branches, count, test_condition, args}, rows);
    return true;
}

static bool bind_multi_if(const Planning *planning, Call *call, Error *err) {
    if (call->arg_count % 2 == 0)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
                    "%s takes pairs of a condition and a value, and then one more value", call->def->name);
    const Type *common = NULL;
    for (size_t i = 0; i < branch_count(call); i++) {
        if (i) TRY(call_expect_condition(call, 2 * (i - 1), err));
        TRY(call_widen_common(call, call->arg_types[branch_arg(call, i)], &common, err));
    }
    for (size_t i = 0; i < branch_count(call); i++) {
        const Type **type = &call->arg_types[branch_arg(call, i)];
        if ((*type)->plain != common->plain) *type = type_with_nullable(common, (*type)->nullable);
    }
    call->result = common;
    call->run = run_multi_if;
    return true;
}

static bool bind_case(const Planning *planning, Call *call, Error *err) {
    if (call->arg_count % 2)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
                    "%s takes a subject, pairs of a match and a value, and then one more value", call->def->name);
    size_t count = call->arg_count - 1;
    const Expr *subject = call_argument(planning, call, 0), *body;
    const Expr **args = ARENA_ARRAY(planning->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        args[i] = call_argument(planning, call, i + 1);
        if (i % 2 == 0 && i + 1 < count) TRY(COMPOSE(planning, &args[i], err, "isNotDistinctFrom", subject, args[i]));
    }
    TRY(expr_call(planning, "multiIf", args, count, &body, err));
    call_use_expr(call, body);
    return true;
}

/* ---- transform(subject, from, to[, default]) ---- */

typedef struct Mapping {
    KeyTable *keys;
    Column *values; /* Row i belongs to key i. A default that is a known constant comes last. */
    bool has_default;
} Mapping;

static void mapping_free(void *object) {
    Mapping *mapping = object;
    key_table_release(&mapping->keys);
    column_release(&mapping->values);
}

static const uint8_t *test_given(const Arg *args, size_t branch, size_t rows, uint8_t *room) {
    return args->column->data;
}

static bool run_transform(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Mapping *mapping = call->data;
    AUTO(column) Column *subject =
        arg_is_constant(args[0]) ? column_new_constant(args[0].column, 0, rows) : column_retain(args[0].column);
    AUTO(column) Column *mapped = column_new_dictionary(mapping->values, rows);
    AUTO(column) Column *found = column_new_fixed(type_of(TYPE_UINT8), rows);
    uint32_t *codes = mapped->codes, last = (uint32_t)mapping->values->rows - 1;
    uint8_t *is_found = found->data;
    key_table_find(mapping->keys, &subject, rows, codes);
    for (size_t i = 0; i < rows; i++) {
        is_found[i] = codes[i] != KEY_ABSENT;
        codes[i] = MIN(codes[i], last);
    }
    if (mapping->has_default) {
        *out = type_is_fixed_width(call->result) ? column_flatten(mapped) : TAKE(mapped);
        return true;
    }
    Arg otherwise = args[call->arg_count == 4 ? 3 : 0];
    AUTO(column) Column *converted = NULL;
    TRY(cast_column(otherwise.column, call->result, CAST_PLAIN, call->zone, &converted, err));
    AUTO(column) Column *defaults = column_flatten(converted);
    AUTO(column) Column *values = column_flatten(mapped);
    Arg branches[] = {{values, SIZE_MAX}, {defaults, otherwise.mask}};
    *out = choice_run(&(Choice){call->result, branches, 2, test_given, &(Arg){found, SIZE_MAX}}, rows);
    return true;
}

/* Leaves out repeats of a key, and keys that the subject's type cannot hold. */
static bool fill_mapping(const Call *call, Mapping *mapping, Error *err) {
    const Column *from = call->constants[1]->children[0];
    const Type *key_type = type_with_nullable(call->arg_types[0]->plain, call->arg_types[0]->nullable);
    AUTO(column) Column *keys = NULL;
    AUTO(column) Column *values = NULL;
    bool may_not_fit = type_is_number(key_type) && type_is_number(from->type);
    TRY(cast_column(from, type_nullable(key_type), may_not_fit ? CAST_ACCURATE_OR_NULL : CAST_PLAIN, call->zone, &keys,
                    err));
    TRY(cast_column(call->constants[2]->children[0], call->result, CAST_PLAIN, call->zone, &values, err));
    mapping->keys = key_table_new(&key_type, 1);
    mapping->values = column_new(call->result);
    for (size_t i = 0; i < from->rows; i++) {
        size_t row = i;
        const Column *flat = column_resolve(keys, &row);
        if (column_is_null(flat, row) && !(key_type->nullable && column_is_null(from, i))) continue;
        AUTO(column) Column *key = column_new(key_type);
        column_append_row(key, flat, row);
        uint32_t id;
        TRY(key_table_insert(mapping->keys, &key, 1, &id, err));
        if (id == mapping->values->rows) column_append_row(mapping->values, values, i);
    }
    return true;
}

static bool add_default(const Call *call, Mapping *mapping, Error *err) {
    mapping->has_default = call->arg_count == 4 && call->constants[3];
    if (!mapping->has_default) {
        column_append_defaults(mapping->values, 1);
        return true;
    }
    AUTO(column) Column *value = NULL;
    TRY(cast_column(call->constants[3], call->result, CAST_PLAIN, call->zone, &value, err));
    column_append_row(mapping->values, value, 0);
    return true;
}

static bool bind_transform(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 0, !type_holds_states(call->arg_types[0]), "a value that can be compared", err));
    for (size_t i = 1; i <= 2; i++) {
        TRY(call_expect(call, i, call->arg_types[i]->kind == TYPE_ARRAY, "an array", err));
        TRY(call_expect_constant(call, i, err));
    }
    if (column_length(call->constants[1], 0) != column_length(call->constants[2], 0))
        return FAIL(err, ERR_BAD_ARGUMENTS, "the two arrays of transform must have the same length");
    const Type *common = NULL;
    TRY(call_widen_common(call, call->arg_types[2]->children[0], &common, err));
    if (!call_widen_common(call, call->arg_types[call->arg_count == 4 ? 3 : 0], &common, err))
        return call->arg_count == 3 && WITH_HINT(err, "give a default as the fourth argument");
    call->result = type_with_low_cardinality(common, call_keeps_low_cardinality(call));
    Mapping *mapping = ARENA_NEW(planning->arena, Mapping);
    arena_defer(planning->arena, mapping_free, mapping);
    call->data = mapping;
    return fill_mapping(call, mapping, err) && add_default(call, mapping, err);
}

const FunctionDef conditional_functions[] = {
    {.name = "if",
     .args_min = 3,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_multi_if,
     .doc = "The second argument where the first is true, and else the third.",
     .example = {"if(2 > 1, 'yes', 'no')", "yes"}},
    {.name = "multiIf",
     .aliases = {"caseWithoutExpression", "caseWithoutExpr"},
     .args_min = 3,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_multi_if,
     .doc = "The value after the first true condition, or else the last argument.",
     .example = {"multiIf(0, 'a', 1, 'b', 'c')", "b"}},
    {.name = "caseWithExpression",
     .aliases = {"caseWithExpr"},
     .args_min = 4,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_case,
     .doc = "CASE subject WHEN match THEN value ... ELSE value END.",
     .example = {"CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' ELSE 'c' END", "b"}},
    {.name = "transform",
     .args_min = 3,
     .args_max = 4,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_transform,
     .run = run_transform,
     .doc = "Maps a value through two constant arrays. One that is not found gives the default, or stays as it is.",
     .example = {"transform(2, [1, 2], ['one', 'two'], 'many')", "two"}},
    {0},
};
