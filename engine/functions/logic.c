/* and, or, xor and not, in SQL's logic of three values. */
#include "engine/functions/logic.h"

bool call_expect_condition(const Call *call, size_t arg, Error *err) {
    const Type *type = call->arg_types[arg];
    bool is_right = type_is_integer(type) || type_is_float(type) || type->kind == TYPE_NOTHING;
    return call_expect(call, arg, is_right, "a condition (an integer, a float or a Bool)", err);
}

KERNEL void mark_true_rows(const Column *column, uint8_t *restrict out, size_t rows) {
    const void *values = column->data;
    const uint8_t *nulls = column->nulls;
    switch (type_number_code(column->type)) {
#define X(T, layout)                                                            \
    case NUMBER_CODE(layout, sizeof(T)):                                        \
        for (size_t i = 0; i < rows; i++) out[i] = ((const T *)values)[i] != 0; \
        break;
        EACH_NATIVE_NUMBER(X)
#undef X
    default: UNREACHABLE();
    }
    if (nulls)
        for (size_t i = 0; i < rows; i++) out[i] &= !nulls[i];
}

const uint8_t *condition_bytes(Arg condition, size_t rows, uint8_t *room) {
    const Column *column = condition.column;
    if (arg_is_constant(condition))
        return memset(room, !column_is_null(column, 0) && column_float(column, 0) != 0, rows);
    if (column->type->width == 1 && !column->nulls) return column->data;
    mark_true_rows(column, room, rows);
    return room;
}

typedef enum Connective { CONNECTIVE_AND, CONNECTIVE_OR, CONNECTIVE_XOR, CONNECTIVE_NOT } Connective;

KERNEL void connect(Connective connective, const uint8_t *truths, uint8_t *restrict result, size_t rows) {
    if (connective == CONNECTIVE_AND)
        for (size_t i = 0; i < rows; i++) result[i] &= truths[i] != 0;
    else if (connective == CONNECTIVE_OR)
        for (size_t i = 0; i < rows; i++) result[i] |= truths[i] != 0;
    else
        for (size_t i = 0; i < rows; i++) result[i] ^= truths[i] != 0;
}

/* A byte for each row, which is not zero where the condition is true or NULL. */
static const uint8_t *possible_bytes(Arg condition, size_t rows, uint8_t *room) {
    if (arg_is_constant(condition) && column_is_null(condition.column, 0)) return memset(room, true, rows);
    const uint8_t *truths = condition_bytes(condition, rows, room);
    if (!arg_is_constant(condition) && condition.column->nulls)
        connect(CONNECTIVE_OR, condition.column->nulls, room, rows);
    return truths;
}

/* A result is NULL where reading every NULL as false and reading every NULL as true disagree. `not` is a xor with 1. */
static bool run_connective(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Connective connective = (Connective)call->def->variant;
    bool start = connective == CONNECTIVE_AND || connective == CONNECTIVE_NOT;
    AUTO(memory) uint8_t *room = NEW_ARRAY(uint8_t, rows);
    Column *result = *out = column_new_fixed(call->result, rows);
    memset(result->data, start, rows);
    for (size_t i = 0; i < call->arg_count; i++)
        connect(connective, condition_bytes(args[i], rows, room), result->data, rows);
    if (!result->nulls) return true;
    memset(result->nulls, start, rows);
    for (size_t i = 0; i < call->arg_count; i++)
        connect(connective, possible_bytes(args[i], rows, room), result->nulls, rows);
    connect(CONNECTIVE_XOR, result->data, result->nulls, rows);
    return true;
}

static bool bind_connective(const Planning *planning, Call *call, Error *err) {
    bool has_bool = false, has_nulls = false;
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(call_expect_condition(call, i, err));
        const Type *type = call->arg_types[i];
        has_bool |= type->kind == TYPE_BOOL && !type->nullable;
        has_nulls |= type->nullable;
    }
    call->result = type_with_nullable(type_of(has_bool ? TYPE_BOOL : TYPE_UINT8), has_nulls);
    call->run = run_connective;
    return true;
}

const FunctionDef logic_functions[] = {
    {.name = "and",
     .args_min = 2,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_connective,
     .variant = CONNECTIVE_AND,
     .doc = "0 if any condition is false, else NULL if any is NULL, else 1.",
     .example = {"NULL AND 0", "0"}},
    {.name = "or",
     .args_min = 2,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_connective,
     .variant = CONNECTIVE_OR,
     .doc = "1 if any condition is true, else NULL if any is NULL, else 0.",
     .example = {"NULL OR 1", "1"}},
    {.name = "xor",
     .args_min = 2,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_NEVER_LOW_CARDINALITY,
     .bind = bind_connective,
     .variant = CONNECTIVE_XOR,
     .doc = "Whether an odd number of the conditions is true.",
     .example = {"xor(1, 1, 1)", "1"}},
    {.name = "not",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_connective,
     .variant = CONNECTIVE_NOT,
     .doc = "Whether a condition is false.",
     .example = {"NOT 5", "0"}},
    {0},
};
