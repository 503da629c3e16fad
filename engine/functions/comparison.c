/* The comparison operators: which types can meet, and what each is converted to. */
#include "engine/functions/cast.h"
#include "engine/functions/comparison_kernels.h"
#include "engine/functions/composite.h"

enum { NOT_EQUAL = OUTCOME_LESS | OUTCOME_GREATER | OUTCOME_UNORDERED };
enum { ORDERED_FIELDS_MAX = 128 }; /* Ordering tuples nests two calls for each field. */

static bool fail_types(const Call *call, ErrorCode code, Error *err) {
    error_set(err, code, "cannot compare %s with %s", call->arg_types[0]->name, call->arg_types[1]->name);
    return WITH_HINT(err, "cast one side to the other's type");
}

/* ---- A constant string, read once as the type of the other side ---- */

static bool run_unordered(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_fixed(call->result, rows);
    memset((*out)->data, call->def->variant == NOT_EQUAL, rows);
    return true;
}

/* Sets `is_value` to false for text that is well formed but names nothing in the type, as '300' for a UInt8. */
static bool check_text(const Call *call, const Column *text, const Type *type, bool *is_value, Error *err) {
    AUTO(column) Column *value = NULL;
    Str string = column_string(text, 0);
    *is_value = true;
    if (type->kind == TYPE_ENUM) {
        *is_value = cast_column(text, type, CAST_PLAIN, call->zone, &value, err);
        return true;
    }
    bool is_counted = type_is_integer(type) && type->kind != TYPE_BOOL;
    const Type *read_as = is_counted ? type_integer(str_starts_with(string, STR("-")), sizeof(uint64_t)) : type;
    bool has_time_of_day = type_is_date(type) && string.size > strlen("YYYY-MM-DD");
    if (has_time_of_day || !cast_column(text, read_as, CAST_PLAIN, call->zone, &value, err)) {
        if (!has_time_of_day && !type_is_number(type)) return false;
        return FAIL(err, ERR_TYPE_MISMATCH, "cannot read %s as %s, to compare it with one", excerpt(string).text,
                    type->name);
    }
    if (!is_counted) return true;
    AUTO(column) Column *fitted = NULL;
    TRY(cast_column(value, type_nullable(type), CAST_ACCURATE_OR_NULL, call->zone, &fitted, err));
    size_t row = 0;
    const Column *flat = column_resolve(fitted, &row);
    *is_value = !column_is_null(flat, row);
    return true;
}

static bool convert_text(Call *call, size_t text_arg, Error *err) {
    const Type *other = call->arg_types[!text_arg];
    if (!call->constants[text_arg]) {
        if (other->kind != TYPE_ENUM) return fail_types(call, ERR_NO_COMMON_TYPE, err);
        call->arg_types[!text_arg] = type_of(TYPE_STRING);
        return true;
    }
    bool is_value = false;
    if (!column_is_null(call->constants[text_arg], 0))
        TRY(check_text(call, call->constants[text_arg], other, &is_value, err));
    if (is_value)
        call->arg_types[text_arg] = other;
    else
        call->run = run_unordered;
    return true;
}

/* ---- Tuples, field by field, so that a NULL in one makes the result NULL ---- */

static bool compare_field(const Planning *planning, const Call *call, const char *function, size_t field,
                          const Expr **out, Error *err) {
    const Expr *index = expr_of_literal(planning, (Literal){.kind = LITERAL_UNSIGNED, .unsigned_value = field + 1});
    const Expr *sides[2];
    for (size_t i = 0; i < 2; i++)
        TRY(COMPOSE(planning, &sides[i], err, "tupleElement", call_argument(planning, call, i), index));
    return expr_call(planning, function, sides, 2, out, err);
}

static bool equate_tuples(const Planning *planning, const Call *call, size_t count, const Expr **out, Error *err) {
    const Expr **fields = ARENA_ARRAY(planning->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) TRY(compare_field(planning, call, call->def->name, i, &fields[i], err));
    *out = fields[0];
    return count == 1 || expr_call(planning, call->def->variant == NOT_EQUAL ? "or" : "and", fields, count, out, err);
}

static bool order_tuples(const Planning *planning, const Call *call, size_t count, const Expr **out, Error *err) {
    if (count > ORDERED_FIELDS_MAX)
        return FAIL(err, ERR_TOO_BIG_AST, "%s takes tuples of up to %d fields", call->def->name, ORDERED_FIELDS_MAX);
    const char *strictly = call->def->variant & OUTCOME_LESS ? "less" : "greater";
    TRY(compare_field(planning, call, call->def->name, count - 1, out, err));
    for (size_t i = count - 1; i-- > 0;) {
        const Expr *decides, *ties;
        TRY(compare_field(planning, call, strictly, i, &decides, err));
        TRY(compare_field(planning, call, "equals", i, &ties, err));
        TRY(COMPOSE(planning, &ties, err, "and", ties, *out));
        TRY(COMPOSE(planning, out, err, "or", decides, ties));
    }
    return true;
}

static bool bind_tuples(const Planning *planning, Call *call, Error *err) {
    size_t count = call->arg_types[0]->child_count;
    if (count != call->arg_types[1]->child_count) return fail_types(call, ERR_ILLEGAL_TYPE_OF_ARGUMENT, err);
    for (size_t i = 0; i < 2 * count; i++) {
        if (call->arg_types[i % 2]->children[i / 2]->kind != TYPE_NOTHING) continue;
        call_use_default(planning, call, type_nullable(call->result)); /* A bare NULL outweighs the other fields. */
        return true;
    }
    const Expr *body;
    bool is_ordering = call->def->variant != OUTCOME_EQUAL && call->def->variant != NOT_EQUAL;
    TRY((is_ordering ? order_tuples : equate_tuples)(planning, call, count, &body, err));
    call_use_expr(call, body);
    return true;
}

/* ---- Everything else ---- */

static bool bind_common_type(Call *call, Error *err) {
    const Type *common;
    if (!type_common(call->arg_types[0], call->arg_types[1], &common, err) || type_holds_states(common))
        return fail_types(call, ERR_ILLEGAL_TYPE_OF_ARGUMENT, err);
    call->arg_types[0] = call->arg_types[1] = common;
    call->run = compare_values;
    return true;
}

/* Beside a time, a date means its first instant in that time's zone. ClickHouse makes an exception of a Date32 beside
 * a DateTime, which it reads in the session's. */
static void convert_times(Call *call) {
    for (size_t i = 0; i < 2; i++) {
        const Type *own = call->arg_types[i], *other = call->arg_types[!i];
        if (!type_is_date(own) || type_is_date(other)) continue;
        call->arg_types[i] =
            type_datetime64(0, own->kind == TYPE_DATE32 && other->kind == TYPE_DATETIME ? NULL : other->zone);
    }
}

static bool is_comparable_with_number(const Type *type, const Type *number) {
    if (type_is_number(type) || type->kind == TYPE_DATETIME64) return true;
    return number->kind != TYPE_DECIMAL && (type->kind == TYPE_DATETIME || type->kind == TYPE_ENUM ||
                                            type->kind == TYPE_INTERVAL || type->kind == TYPE_IPV4);
}

static void convert_numbers(Call *call) {
    const Type **types = call->arg_types;
    for (size_t i = 0; i < 2; i++)
        if (type_is_float(types[!i]) && (types[i]->kind == TYPE_DECIMAL || types[i]->kind == TYPE_DATETIME64))
            types[i] = type_of(TYPE_FLOAT64);
    /* Two columns are compared fastest when they are alike. */
    const Type *common;
    Error no_common_type;
    if (!call->constants[0] && !call->constants[1] && type_is_number(types[0]) && type_is_number(types[1]) &&
        types[0]->kind != TYPE_DECIMAL && types[1]->kind != TYPE_DECIMAL &&
        type_common(types[0], types[1], &common, &no_common_type) && common->kind != TYPE_BOOL)
        types[0] = types[1] = common;
}

static bool bind_comparison(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT8);
    if (type_is_text(call->arg_types[0]) != type_is_text(call->arg_types[1])) {
        TRY(convert_text(call, type_is_text(call->arg_types[1]), err));
        if (call->run) return true;
        if (call->arg_types[0]->kind == TYPE_TUPLE) return bind_common_type(call, err);
    }
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    call->run = compare_numbers;
    if (type_is_text(a) && type_is_text(b)) {
        call->run = compare_strings;
        call->takes_codes = true;
    } else if (type_is_time(a) && type_is_time(b)) {
        convert_times(call);
    } else if ((type_is_number(b) && is_comparable_with_number(a, b)) ||
               (type_is_number(a) && is_comparable_with_number(b, a))) {
        convert_numbers(call);
    } else if (a->kind == TYPE_TUPLE && b->kind == TYPE_TUPLE && a->child_count) {
        return bind_tuples(planning, call, err);
    } else if ((a->kind == TYPE_IPV4 && b->kind == TYPE_IPV6) || (a->kind == TYPE_IPV6 && b->kind == TYPE_IPV4)) {
        call->arg_types[0] = call->arg_types[1] = type_of(TYPE_IPV6);
        call->run = compare_values;
    } else if (a->kind != b->kind || (a->kind != TYPE_ENUM && a->kind != TYPE_IPV4)) {
        return bind_common_type(call, err);
    }
    return true;
}

/* The variant is true for isDistinctFrom. */
static bool bind_distinctness(const Planning *planning, Call *call, Error *err) {
    const Expr *a = call_argument(planning, call, 0), *b = call_argument(planning, call, 1);
    const Expr *body, *a_is_null, *b_is_null, *both_are_null;
    if (a->type->kind == TYPE_TUPLE && b->type->kind == TYPE_TUPLE) { /* Inside an array, NULL equals NULL. */
        TRY(COMPOSE(planning, &a, err, "array", a));
        TRY(COMPOSE(planning, &b, err, "array", b));
    }
    TRY(COMPOSE(planning, &body, err, "equals", a, b));
    if (body->type->nullable) {
        TRY(COMPOSE(planning, &a_is_null, err, "isNull", a));
        TRY(COMPOSE(planning, &b_is_null, err, "isNull", b));
        TRY(COMPOSE(planning, &both_are_null, err, "and", a_is_null, b_is_null));
        TRY(COMPOSE(planning, &body, err, "ifNull", body, both_are_null));
    }
    if (call->def->variant) TRY(COMPOSE(planning, &body, err, "not", body));
    call_use_expr(call, body);
    return true;
}

#define OPERATOR(function, outcomes) \
    .name = function, .args_min = 2, .args_max = 2, .bind = bind_comparison, .variant = (outcomes)

const FunctionDef comparison_functions[] = {
    {OPERATOR("equals", OUTCOME_EQUAL), .doc = "a = b. A constant string is read as the other side's type.",
     .example = {"toDate('2024-03-05') = '2024-03-05'", "1"}},
    {OPERATOR("notEquals", NOT_EQUAL), .doc = "a != b.", .example = {"'a' != 'b'", "1"}},
    {OPERATOR("less", OUTCOME_LESS), .doc = "a < b.", .example = {"-1 < 18446744073709551615", "1"}},
    {OPERATOR("lessOrEquals", OUTCOME_LESS | OUTCOME_EQUAL), .doc = "a <= b.", .example = {"2 <= 1.5", "0"}},
    {OPERATOR("greater", OUTCOME_GREATER), .doc = "a > b.", .example = {"(1, 'b') > (1, 'a')", "1"}},
    {OPERATOR("greaterOrEquals", OUTCOME_GREATER | OUTCOME_EQUAL), .doc = "a >= b.", .example = {"[1, 2] >= [1]", "1"}},
    {.name = "isNotDistinctFrom",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_distinctness,
     .doc = "a <=> b: like equals, but NULL equals NULL and nothing else.",
     .example = {"isNotDistinctFrom(NULL, NULL)", "1"}},
    {.name = "isDistinctFrom",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_distinctness,
     .variant = true,
     .doc = "The opposite of isNotDistinctFrom.",
     .example = {"isDistinctFrom(1, NULL)", "1"}},
    {0},
};
