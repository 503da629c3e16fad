/* A path into a JSON column has no type of its own, and is text unless its use asks for more. Where it is converted,
 * computed with or compared with a number, it is read as that type, as ClickHouse's Dynamic would be. */
#include "engine/query/expr_internal.h"

#include <glib.h>

static const char *const comparisons[] = {"equals",  "notEquals",       "less", "lessOrEquals",
                                          "greater", "greaterOrEquals", NULL};
static const char *const arithmetic[] = {"plus", "minus", "multiply", "divide", "negate",
                                         "abs",  "round", "floor",    "ceil",   NULL};
static const char *const conversions[] = {"CAST",     "toString",  "toBool",    "toInt8",   "toInt16",
                                          "toInt32",  "toInt64",   "toUInt8",   "toUInt16", "toUInt32",
                                          "toUInt64", "toFloat32", "toFloat64", NULL};

static bool is_untyped_path(const Expr *expr) { return expr_is_call(expr, "getSubcolumn") && expr->arg_count == 2; }

static bool read_path_as(const Planning *planning, const Expr **path, const Type *type, Error *err) {
    const Expr *name = expr_literal(planning->arena, &(Literal){LITERAL_STRING, .text = str_from(type->name)});
    return expr_call(planning, "getSubcolumn", (const Expr *[]){(*path)->args[0], (*path)->args[1], name}, 3, path,
                     err);
}

static bool has_number(const Expr *const *args, size_t arg_count) {
    for (size_t i = 0; i < arg_count; i++)
        if (type_is_number(args[i]->type)) return true;
    return false;
}

bool json_paths_take_types(const Planning *planning, const FunctionDef *def, const Expr **args, size_t arg_count,
                           Error *err) {
    for (size_t i = 0; i < arg_count; i++) {
        if (!is_untyped_path(args[i])) continue;
        const Type *type = type_nullable(type_of(TYPE_FLOAT64));
        if (g_strv_contains(conversions, def->name)) {
            const Expr *converted,
                *as_text[] = {expr_default(planning->arena, type_of(TYPE_STRING)), args[arg_count - 1]};
            if (i || arg_count > COUNT_OF(as_text)) continue;
            TRY(expr_apply(planning, def, as_text, arg_count, &converted, err));
            type = converted->type;
        } else if (g_strv_contains(comparisons, def->name) ? !has_number(args, arg_count)
                                                           : !g_strv_contains(arithmetic, def->name)) {
            continue;
        }
        TRY(read_path_as(planning, &args[i], type, err));
    }
    return true;
}
