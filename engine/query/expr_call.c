/* Binding a function to typed arguments: result types, implicit conversions and constant folding. */
#include "engine/query/expr_internal.h"

static bool run_cast(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return cast_column(args[0].column, call->result, (CastMode)call->def->variant, call->zone, out, err);
}

#define CAST_DEF(mode) [mode] = {.name = "_CAST", .flags = FUNCTION_SEES_NULLS, .run = run_cast, .variant = mode}
static const FunctionDef cast_defs[] = {
    CAST_DEF(CAST_PLAIN),    CAST_DEF(CAST_OR_NULL),          CAST_DEF(CAST_OR_ZERO),
    CAST_DEF(CAST_ACCURATE), CAST_DEF(CAST_ACCURATE_OR_NULL), CAST_DEF(CAST_STORE),
};

static Call *call_new(const Planning *planning, const FunctionDef *def, const Expr *const *args, size_t arg_count) {
    const Type **types = ARENA_ARRAY(planning->arena, const Type *, arg_count);
    const Column **constants = ARENA_ARRAY(planning->arena, const Column *, arg_count);
    for (size_t i = 0; i < arg_count; i++) {
        types[i] = def->flags & FUNCTION_SEES_NULLS ? args[i]->type : args[i]->type->plain;
        constants[i] = args[i]->constant;
    }
    Call *call = ARENA_NEW(planning->arena, Call);
    *call = (Call){def, arg_count, types, constants, planning->settings->zone, .run = def->run};
    return call;
}

bool expr_fold(Arena *arena, const Expr **expr, Error *err) {
    if ((*expr)->kind == EXPR_CONSTANT || (*expr)->traits || (*expr)->free_parameters) return true;
    AUTO(column) Column *value = NULL;
    TRY(expr_eval(*expr, &(Exec){0}, &(Batch){.rows = 1}, &value, err));
    *expr = expr_constant(arena, value, 0);
    return true;
}

bool expr_cast(const Planning *planning, const Expr *expr, const Type *to, CastMode mode, const Expr **out,
               Error *err) {
    *out = expr;
    if (expr->type == to) return true;
    TRY(cast_check(expr->type, to, err));
    Call *call = call_new(planning, &cast_defs[mode], &expr, 1);
    call->result = to;
    *out = expr_make(planning->arena, (Expr){EXPR_CALL, to, &expr, 1, .call = call});
    return expr->kind != EXPR_CONSTANT || expr_fold(planning->arena, out, err);
}

bool expr_cast_to_store(const Planning *planning, const Expr *expr, const Type *to, const Expr **out, Error *err) {
    return expr_cast(planning, expr, to, CAST_STORE, out, err);
}

const Type *expr_result_type(const Type *result, const Expr *const *args, size_t arg_count) {
    bool any_coded = false;
    size_t varying = 0;
    bool varying_is_coded = true;
    for (size_t i = 0; i < arg_count; i++) {
        if (args[i]->type->nullable) result = type_nullable(result);
        any_coded |= args[i]->type->low_cardinality;
        if (expr_is_uniform(args[i])) continue;
        varying++;
        varying_is_coded &= args[i]->type->low_cardinality;
    }
    return any_coded && varying <= 1 && varying_is_coded ? type_with_low_cardinality(result, true) : result;
}

/* A function of NULL is NULL whatever its other arguments are, and one of an element of [] is never run. */
static const Type *nothing_among(const Expr *const *args, size_t arg_count) {
    const Type *found = NULL;
    for (size_t i = 0; i < arg_count; i++)
        if (args[i]->type->kind == TYPE_NOTHING && !(found && found->nullable)) found = args[i]->type;
    return found;
}

static bool convert_argument(const Planning *planning, const Call *call, size_t index, const Expr **arg, Error *err) {
    const Type *given = (*arg)->type, *wanted = call->arg_types[index];
    if (call->def->flags & FUNCTION_SEES_NULLS) return expr_cast(planning, *arg, wanted, CAST_PLAIN, arg, err);
    if (wanted == given->plain) return true;
    return expr_cast(planning, *arg, given->nullable ? type_nullable(wanted) : wanted, CAST_PLAIN, arg, err);
}

bool expr_apply(const Planning *planning, const FunctionDef *def, const Expr *const *args, size_t arg_count,
                const Expr **out, Error *err) {
    const Expr **typed = arena_copy(planning->arena, args, arg_count * sizeof *args);
    TRY(json_paths_take_types(planning, def, typed, arg_count, err));
    args = typed;
    bool sees_nulls = def->flags & FUNCTION_SEES_NULLS;
    const Type *nothing = sees_nulls ? NULL : nothing_among(args, arg_count);
    if (nothing) {
        *out = expr_default(planning->arena, nothing);
        return true;
    }
    Call *call = call_new(planning, def, args, arg_count);
    TRY(def->bind(planning, call, err));
    AUTO(memory) const Expr **converted = NEW_ARRAY(const Expr *, arg_count);
    for (size_t i = 0; i < arg_count; i++) {
        converted[i] = args[i];
        TRY(convert_argument(planning, call, i, &converted[i], err));
    }
    const Type *type = sees_nulls ? call->result : expr_result_type(call->result, args, arg_count);
    if (def->flags & FUNCTION_NEVER_LOW_CARDINALITY)
        type = type_with_low_cardinality(type, call->result->low_cardinality);
    *out = expr_make(planning->arena, (Expr){EXPR_CALL, type, converted, arg_count, .call = call});
    return true;
}

bool expr_check_arity(const FunctionDef *def, size_t arg_count, Error *err) {
    if (arg_count >= def->args_min && arg_count <= def->args_max) return true;
    if (arg_count > def->args_max && def->args_max == ARGS_ANY) return true;
    bool too_few = arg_count < def->args_min;
    unsigned bound = too_few ? def->args_min : def->args_max;
    const char *qualifier = too_few ? "at least " : "at most ";
    return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes %s%u argument%s, not %zu", def->name,
                def->args_min == def->args_max ? "" : qualifier, bound, bound == 1 ? "" : "s", arg_count);
}

bool expr_call(const Planning *planning, const char *function, const Expr *const *args, size_t arg_count,
               const Expr **out, Error *err) {
    const FunctionDef *def;
    TRY(function_find(function, &def, err));
    TRY(expr_check_arity(def, arg_count, err));
    if (def->flags & FUNCTION_TAKES_LAMBDA) {
        ASSERT(arg_count == 1);
        TRY(expr_apply(planning, def, (const Expr *[]){args[0], args[0]}, 2, out, err));
    } else {
        TRY(expr_apply(planning, def, args, arg_count, out, err));
    }
    return expr_fold(planning->arena, out, err);
}

bool function_short_circuits(const FunctionDef *def) {
    static const char *const names[] = {"if", "multiIf", "and", "or"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(def->name, names[i])) return true;
    return false;
}
