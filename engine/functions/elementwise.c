/* Arithmetic on arrays and tuples, and on intervals of mixed units, which are tuples. */
#include "engine/functions/arithmetic.h"
#include "engine/functions/composite.h"

static bool is_interval_tuple(const Type *type) {
    for (size_t i = 0; i < type->child_count; i++) TRY(type->children[i]->kind == TYPE_INTERVAL);
    return type->kind == TYPE_TUPLE && type->child_count;
}

bool call_is_elementwise(const Call *call) {
    const Type *a = call->arg_types[0], *b = call->arg_types[call->arg_count - 1];
    return a->kind == TYPE_ARRAY || b->kind == TYPE_ARRAY || a->kind == TYPE_TUPLE || b->kind == TYPE_TUPLE ||
           (a->kind == TYPE_INTERVAL && b->kind == TYPE_INTERVAL && a != b);
}

static size_t field_count(const Type *type) { return type->kind == TYPE_TUPLE ? type->child_count : 1; }

/* What is not a tuple stands for itself in every field. */
static bool field_of(const Planning *planning, const Call *call, size_t arg, size_t field, const Expr **out,
                     Error *err) {
    *out = call_argument(planning, call, arg);
    return (*out)->type->kind != TYPE_TUPLE ||
           COMPOSE(planning, out, err, "tupleElement", *out,
                   expr_of_literal(planning, (Literal){LITERAL_UNSIGNED, {field + 1}}));
}

static bool shift_by_each(const Planning *planning, const Call *call, size_t time_arg, const Expr **out, Error *err) {
    *out = call_argument(planning, call, time_arg);
    for (size_t i = 0; i < field_count(call->arg_types[!time_arg]); i++) {
        const Expr *interval;
        TRY(field_of(planning, call, !time_arg, i, &interval, err));
        TRY(COMPOSE(planning, out, err, call->def->name, *out, interval));
    }
    return true;
}

/* An interval joins the last one if that has its unit, and else follows it. */
static bool append_interval(const Planning *planning, const Call *call, const Expr **out, Error *err) {
    size_t count = field_count(call->arg_types[0]);
    const Expr **fields = ARENA_ARRAY(planning->arena, const Expr *, count + 1),
               *added = call_argument(planning, call, 1);
    for (size_t i = 0; i < count; i++) TRY(field_of(planning, call, 0, i, &fields[i], err));
    if (fields[count - 1]->type == added->type) {
        TRY(COMPOSE(planning, &fields[count - 1], err, call->def->name, fields[count - 1], added));
    } else {
        if (call_operation(call) == OPERATION_MINUS) TRY(COMPOSE(planning, &added, err, "negate", added));
        fields[count++] = added;
    }
    return expr_call(planning, "tuple", fields, count, out, err);
}

static bool apply_to_fields(const Planning *planning, const Call *call, const Expr **out, Error *err) {
    size_t count = MAX(field_count(call->arg_types[0]), field_count(call->arg_types[call->arg_count - 1]));
    const Expr **fields = ARENA_ARRAY(planning->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        const Expr *operands[2];
        for (size_t arg = 0; arg < call->arg_count; arg++) TRY(field_of(planning, call, arg, i, &operands[arg], err));
        TRY(expr_call(planning, call->def->name, operands, call->arg_count, &fields[i], err));
    }
    return expr_call(planning, "tuple", fields, count, out, err);
}

/* Sums pair up the elements of two collections. Products and quotients have a collection and a number. */
bool bind_elementwise(const Planning *planning, Call *call, Error *err) {
    const Type *a = call->arg_types[0], *b = call->arg_types[call->arg_count - 1];
    bool is_unary = call->arg_count == 1, is_sum = !is_unary && call_operation(call) <= OPERATION_MINUS;
    bool is_reversed = call_operation(call) == OPERATION_MULTIPLY && type_is_number(a);
    bool has_shape = is_unary || (is_sum ? a->kind == b->kind && a->child_count == b->child_count
                                         : type_is_number(b) || is_reversed);
    const Expr *body;
    if (is_sum && type_is_time(a) && is_interval_tuple(b)) {
        TRY(shift_by_each(planning, call, 0, &body, err));
    } else if (is_sum && call_operation(call) == OPERATION_PLUS && type_is_time(b) && is_interval_tuple(a)) {
        TRY(shift_by_each(planning, call, 1, &body, err));
    } else if (is_sum && b->kind == TYPE_INTERVAL && (a->kind == TYPE_INTERVAL || is_interval_tuple(a))) {
        TRY(append_interval(planning, call, &body, err));
    } else if (!has_shape) {
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot take %s and %s", call->def->name, a->name, b->name);
    } else if (a->kind == TYPE_TUPLE || b->kind == TYPE_TUPLE) {
        TRY(apply_to_fields(planning, call, &body, err));
    } else {
        const char *formula = is_sum ? arena_printf(planning->arena, "arrayMap(%s, a, b)", call->def->name)
                              : is_reversed
                                  ? "arrayMap(x -> a * x, b)"
                                  : arena_printf(planning->arena, "arrayMap(x -> %s(x, b), a)", call->def->name);
        return call_use_formula(planning, call, formula, err);
    }
    call_use_expr(call, body);
    return true;
}
