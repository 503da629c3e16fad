/* Tuples. A column of them is a column for each field, so nothing here copies a value. */
#include "engine/functions/arrays.h"

#include <inttypes.h>

static bool bind_tuple(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_nestable(call, err));
    call->result = type_tuple(call->arg_types, NULL, call->arg_count);
    return true;
}

static bool bind_tuple_concat(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_nestable(call, err));
    VEC(const Type *) fields = {0};
    for (size_t i = 0; i < call->arg_count; i++) {
        const Type *tuple = call->arg_types[i];
        TRY(call_expect(call, i, tuple->kind == TYPE_TUPLE, "a tuple", err));
        for (size_t j = 0; j < tuple->child_count; j++) ARENA_PUSH(planning->arena, &fields, tuple->children[j]);
    }
    call->result = type_tuple(fields.items, NULL, fields.count);
    return true;
}

/* With the variant set, each argument gives its fields and not itself. */
static bool run_tuple(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    VEC(Column *) fields = {0};
    for (size_t i = 0; i < call->arg_count; i++) {
        Column *column;
        TRY(arg_spread(args[i], rows, &column, err));
        column_give_to_arena(column, arena);
        if (!call->def->variant) ARENA_PUSH(arena, &fields, column);
        for (size_t j = 0; call->def->variant && j < column->type->child_count; j++)
            ARENA_PUSH(arena, &fields, column->children[j]);
    }
    *out = column_new_tuple(call->result, fields.items, rows);
    return true;
}

/* ---- t.1 and t.name, also through arrays of tuples ---- */

static const char *field_name(Arena *arena, const Type *tuple, size_t field) {
    return tuple->field_names ? tuple->field_names[field] : arena_printf(arena, "%zu", field + 1);
}

static bool find_named_field(const Planning *planning, const Call *call, const Type *tuple, size_t *out, Error *err) {
    Str name;
    TRY(call_constant_string(call, 1, &name, err));
    Suggestion suggestion = {.wanted = arena_text(planning->arena, name)};
    for (*out = 0; *out < tuple->child_count; ++*out) {
        const char *field = field_name(planning->arena, tuple, *out);
        if (str_equal(name, str_from(field))) return true;
        suggestion_offer(&suggestion, field);
    }
    error_set(err, ERR_BAD_ARGUMENTS, "%s has no field named %s", tuple->name, excerpt(name).text);
    return WITH_SUGGESTION(err, &suggestion);
}

static bool find_numbered_field(const Call *call, const Type *tuple, size_t *out, Error *err) {
    int64_t position, count = (int64_t)tuple->child_count;
    TRY(call_constant_integer(call, 1, INT64_MIN, INT64_MAX, &position, err));
    if (!position || position > count || position < -count)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "%s has no field %" PRId64, tuple->name, position);
    *out = (size_t)(position > 0 ? position - 1 : count + position);
    return true;
}

static const Type *field_type(const Type *type, size_t field) {
    return type->kind == TYPE_TUPLE ? type->children[field] : type_array(field_type(type->children[0], field));
}

static Column *field_column(const Column *column, const Type *type, size_t field) {
    if (column->type->kind == TYPE_TUPLE) return column_retain(column->children[field]);
    AUTO(column) Column *elements = field_column(column->children[0], type->children[0], field);
    return column_new_array(type, elements, column->offsets, column->rows);
}

static bool run_field(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *field = field_column(args[0].column, call->result, *(const size_t *)call->data);
    return arg_spread((Arg){field, args[0].mask}, rows, out, err);
}

static bool run_absent_field(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                             Error *err) {
    return arg_spread(args[2], rows, out, err);
}

static bool bind_field(const Planning *planning, Call *call, Error *err) {
    const Type *tuple = call->arg_types[0];
    while (tuple->kind == TYPE_ARRAY) tuple = tuple->children[0];
    TRY(call_expect(call, 0, tuple->kind == TYPE_TUPLE, "a tuple or an array of tuples", err));
    size_t *field = ARENA_NEW(planning->arena, size_t);
    call->data = field;
    if (type_is_text(call->arg_types[1]) ? find_named_field(planning, call, tuple, field, err)
                                         : find_numbered_field(call, tuple, field, err)) {
        call->result = field_type(call->arg_types[0], *field);
        return true;
    }
    TRY(call->arg_count == 3 && (err->code == ERR_BAD_ARGUMENTS || err->code == ERR_ARGUMENT_OUT_OF_BOUND));
    call->result = call->arg_types[2];
    call->run = run_absent_field;
    return true;
}

static bool bind_names(const Planning *planning, Call *call, Error *err) {
    const Type *tuple = call->arg_types[0];
    TRY(call_expect(call, 0, tuple->kind == TYPE_TUPLE, "a tuple", err));
    call->result = type_array(type_of(TYPE_STRING));
    Column *names = column_give_to_arena(column_new(call->result), planning->arena);
    for (size_t i = 0; i < tuple->child_count; i++)
        column_append_string(names->children[0], str_from(field_name(planning->arena, tuple, i)));
    column_end_nested(names);
    call->data = names;
    return true;
}

static bool run_names(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_constant(call->data, 0, rows);
    return true;
}

/* clang-format off */
const FunctionDef tuple_functions[] = {
    {.name = "tuple", .args_max = ARGS_ANY, .flags = FUNCTION_SEES_NULLS, .bind = bind_tuple, .run = run_tuple,
     .doc = "A tuple of the arguments. Also written (a, b).", .example = {"tuple(1, NULL)", "(1,NULL)"}},
    {.name = "tupleElement", .args_min = 2, .args_max = 3, .flags = FUNCTION_SEES_NULLS, .bind = bind_field,
     .run = run_field, .example = {"tupleElement((5, 6), 2)", "6"},
     .doc = "A tuple's field by number or name, or the third argument if there is none. Also written t.1 or t.name."},
    {.name = "tupleConcat", .args_min = 1, .args_max = ARGS_ANY, .bind = bind_tuple_concat, .run = run_tuple,
     .variant = true, .doc = "A tuple of the fields of several.", .example = {"tupleConcat((1, 2), (3, 4))", "(1,2,3,4)"}},
    {.name = "tupleNames", .args_min = 1, .args_max = 1, .bind = bind_names, .run = run_names,
     .doc = "The names of a tuple's fields, or their numbers.", .example = {"tupleNames((5, 6))", "['1','2']"}},
    {0},
};
/* clang-format on */
