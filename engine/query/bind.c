/* From the syntax tree of an expression to a typed tree: calls, lambdas, SQL functions and subcolumns. */
#include "engine/query/scope.h"

#include <glib.h>

enum { BIND_DEPTH_MAX = 1000, BIND_STEPS_MAX = 1000000 };

bool planner_descend(Planner *planner, Error *err) {
    if (++planner->depth > BIND_DEPTH_MAX)
        return FAIL(err, ERR_TOO_DEEP_RECURSION, "aliases and SQL functions nest more than %d deep", BIND_DEPTH_MAX);
    if (++planner->steps > BIND_STEPS_MAX)
        return FAIL(err, ERR_TOO_BIG_AST, "the statement has more than %d parts once its names are expanded",
                    BIND_STEPS_MAX);
    return memory_admit(0, 0, err);
}

bool refuse_traits(const Expr *expr, ExprTraits refused, const char *place, Error *err) {
    ExprTraits found = expr->traits & refused;
    if (found & TRAIT_AGGREGATE) {
        error_set(err, ERR_ILLEGAL_AGGREGATION, "an aggregate function cannot be used in %s", place);
        return WITH_HINT(err, "use HAVING or a subquery; an alias with the name of a column hides that column");
    }
    if (found & TRAIT_WINDOW)
        return FAIL(err, ERR_ILLEGAL_AGGREGATION, "a window function cannot be used in %s", place);
    return !found || FAIL(err, ERR_BAD_ARGUMENTS, "arrayJoin cannot be used in %s", place);
}

bool check_comparable(const Expr *expr, const char *place, Error *err) {
    return !type_holds_states(expr->type) ||
           FAIL(err, ERR_ILLEGAL_COLUMN, "%s cannot compare values of type %s", place, expr->type->name);
}

bool bind_list(Scope *scope, const AstExprList *asts, ExprList *out, Error *err) {
    VEC_EACH (ast, asts) {
        const Expr *expr;
        if (stands_for_columns(*ast)) {
            TRY(bind_columns(scope, *ast, out, NULL, err));
            continue;
        }
        TRY(bind_expr(scope, *ast, &expr, err));
        ARENA_PUSH(scope->planning.arena, out, expr);
    }
    return true;
}

bool bind_constant(Scope *scope, const AstExpr *ast, const char *place, const Expr **out, Error *err) {
    TRY(bind_expr(scope, ast, out, err));
    return (*out)->constant || FAIL_AT(err, ast->position, ERR_BAD_ARGUMENTS,
                                       "%s must be a constant that is known before the query runs", place);
}

bool bind_count(Scope *scope, const AstExpr *ast, const char *place, ErrorCode code, uint64_t *out, Error *err) {
    const Expr *expr;
    TRY(bind_constant(scope, ast, place, &expr, err));
    if (!type_is_number(expr->type) || column_is_null(expr->constant, 0) ||
        !expr_cast(&scope->planning, expr, type_of(TYPE_UINT64), CAST_ACCURATE, &expr, err))
        return FAIL_AT(err, ast->position, code, "%s must be a whole number that is not negative", place);
    *out = (uint64_t)column_integer(expr->constant, 0);
    return true;
}

bool bind_condition(Scope *scope, const AstExpr *ast, const char *place, ExprTraits refused, const Expr **out,
                    Error *err) {
    TRY(bind_expr(scope, ast, out, err));
    const Type *type = (*out)->type;
    if (!type_is_integer(type) && !type_is_float(type) && type->kind != TYPE_NOTHING)
        return FAIL_AT(err, ast->position, ERR_ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "%s needs a condition, not a %s",
                       place, type->name);
    return refuse_traits(*out, refused, place, err) || WITH_POSITION(err, ast->position);
}

/* ---- Subcolumns ---- */

static size_t field_position(const Type *tuple, const char *name) {
    for (size_t i = 0; tuple->field_names && i < tuple->child_count; i++)
        if (!strcmp(tuple->field_names[i], name)) return i + 1;
    guint64 position;
    return g_ascii_string_to_unsigned(name, 10, 1, MAX(tuple->child_count, (size_t)1), &position, NULL) ? position : 0;
}

static const char *subcolumn_function(const Type *type, const char *name) {
    if (type->nullable && !strcmp(name, "null")) return "isNull";
    if (type->layout == LAYOUT_ARRAY && !strcmp(name, "size0")) return "length";
    if (type->kind == TYPE_STRING && !strcmp(name, "size")) return "length";
    if (type->kind == TYPE_MAP && !strcmp(name, "keys")) return "mapKeys";
    return type->kind == TYPE_MAP && !strcmp(name, "values") ? "mapValues" : NULL;
}

static bool call_with_literal(Scope *scope, const char *function, Literal literal, const Expr **expr, Error *err) {
    const Expr *args[] = {*expr, expr_literal(scope->planning.arena, &literal)};
    return expr_call(&scope->planning, function, args, COUNT_OF(args), expr, err);
}

static bool bind_json_path(Scope *scope, const char *const *path, size_t count, const Expr **expr, Error *err) {
    AUTO(buffer) Buffer text = {0};
    for (size_t i = 0; i < count; i++) buffer_printf(&text, "%s%s", i ? "." : "", path[i]);
    return call_with_literal(scope, "getSubcolumn", (Literal){LITERAL_STRING, .text = buffer_str(&text)}, expr, err);
}

bool bind_subcolumn(Scope *scope, const char *const *path, size_t count, const Expr **expr, Error *err) {
    for (size_t i = 0; i < count; i++) {
        const Type *type = (*expr)->type, *element = type;
        const char *function = subcolumn_function(type, path[i]);
        if (type->kind == TYPE_JSON) return bind_json_path(scope, path + i, count - i, expr, err);
        while (element->kind == TYPE_ARRAY) element = element->children[0];
        size_t position = element->kind == TYPE_TUPLE ? field_position(element, path[i]) : 0;
        if (function)
            TRY(expr_call(&scope->planning, function, (const Expr *[]){*expr}, 1, expr, err));
        else if (position)
            TRY(call_with_literal(scope, "tupleElement", (Literal){LITERAL_UNSIGNED, {position}}, expr, err));
        else
            return FAIL(err, ERR_UNKNOWN_IDENTIFIER, "a %s has no part named %s", type->name,
                        excerpt(str_from(path[i])).text);
    }
    return true;
}

/* ---- Lambdas and SQL functions ---- */

/* Binds the body with each parameter standing for one of `values`. */
static bool bind_body(Scope *scope, const AstExpr *lambda, const Expr *const *values, Locals locals, const Expr **out,
                      Error *err) {
    for (size_t i = 0; i < lambda->parts.count; i++) {
        Local local = {lambda->parts.items[i], values[i], locals.innermost};
        locals.innermost = arena_copy(scope->planning.arena, &local, sizeof local);
    }
    Locals outer = scope->locals;
    size_t alias_count = scope->aliases.count;
    scope->locals = locals;
    bool ok = scope_declare_aliases(scope, lambda->body, err) && bind_expr(scope, lambda->body, out, err);
    scope->locals = outer;
    scope->aliases.count = alias_count;
    return ok;
}

/* The lambda that WITH or CREATE FUNCTION gave this name, or NULL. */
static const AstExpr *find_named_lambda(const Scope *scope, const char *name) {
    const Alias *alias = scope_find_alias(scope, name);
    if (alias && alias->ast->kind == AST_LAMBDA) return alias->ast;
    return scope->planning.catalog ? catalog_find_function(scope->planning.catalog, name) : NULL;
}

static bool bind_named_lambda(Scope *scope, const AstExpr *ast, const AstExpr *lambda, const Expr **out, Error *err) {
    ExprList args = {0};
    scope->open_branches++;
    TRY(bind_list(scope, &ast->args, &args, err));
    scope->open_branches--;
    if (args.count != lambda->parts.count)
        return FAIL(err, ERR_BAD_ARGUMENTS, "%s takes %zu arguments, not %zu", excerpt(str_from(ast->name)).text,
                    lambda->parts.count, args.count);
    if (bind_body(scope, lambda, args.items, (Locals){NULL, scope->locals.lambda_parameters}, out, err)) return true;
    err->position = -1; /* It would point into the function's own text. */
    return err->code != ERR_TOO_DEEP_RECURSION && WITH_CONTEXT(err, "in %s", excerpt(str_from(ast->name)).text);
}

static bool check_parameter_count(size_t count, Error *err) {
    return count < LAMBDA_PARAMETERS_MAX ||
           FAIL(err, ERR_TOO_DEEP_AST, "nested lambdas must have fewer than %d parameters", LAMBDA_PARAMETERS_MAX);
}

static const Expr *lambda_parameter(Arena *arena, const Type *type, size_t number) {
    return expr_make(arena, (Expr){EXPR_PARAMETER, type_with_low_cardinality(type, false), .input = number});
}

static bool bind_lambda(Scope *scope, const AstExpr *ast, const ExprList *arrays, const Expr **out, Error *err) {
    Arena *arena = scope->planning.arena;
    size_t first = scope->locals.lambda_parameters, count = ast->parts.count;
    const Type *element = arrays->items[0]->type->children[0];
    bool unpacks = arrays->count == 1 && count > 1 && element->kind == TYPE_TUPLE && element->child_count == count;
    if (!unpacks && count != arrays->count)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "the lambda has %zu parameters for %zu arrays", count,
                    arrays->count);
    TRY(check_parameter_count(first + count, err));
    const Expr **parameters = ARENA_ARRAY(arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        const Type *type = unpacks ? element->children[i] : arrays->items[i]->type->children[0];
        parameters[i] = lambda_parameter(arena, type, first + i);
    }
    const Expr **args = ARENA_ARRAY(arena, const Expr *, arrays->count + 1);
    TRY(bind_body(scope, ast, parameters, (Locals){scope->locals.innermost, first + count}, &args[0], err));
    memcpy((void *)(args + 1), (const void *)arrays->items, arrays->count * sizeof *args);
    const Type *type = type_array(type_with_low_cardinality(args[0]->type, false));
    *out = expr_make(arena, (Expr){EXPR_LAMBDA, type, args, arrays->count + 1, first, .unpacks_tuple = unpacks});
    return true;
}

/* x -> f(x), for the name of a built-in function in place of a lambda; NULL if there is none. */
static const AstExpr *lambda_calling(Arena *arena, const AstExpr *name, size_t arity) {
    const FunctionDef *def;
    if (!function_find(name->name, &def, &(Error){0})) return NULL;
    AstExpr lambda = {AST_LAMBDA, name->position, .body = ast_call(arena, name->name, NULL, 0)};
    for (size_t i = 0; i < arity; i++) {
        ARENA_PUSH(arena, &lambda.parts, arena_printf(arena, "x%zu", i));
        ARENA_PUSH(arena, &lambda.body->args, ast_identifier(arena, lambda.parts.items[i]));
    }
    return arena_copy(arena, &lambda, sizeof lambda);
}

/* The lambda that a call's first argument is or names, or NULL. */
static const AstExpr *lambda_of(Scope *scope, const AstExpr *call) {
    const AstExpr *first = call->args.items[0];
    if (first->kind != AST_IDENTIFIER || scope_knows(scope, first)) return first->kind == AST_LAMBDA ? first : NULL;
    const AstExpr *named = find_named_lambda(scope, first->name);
    return named || call->args.count == 1 ? named : lambda_calling(scope->planning.arena, first, call->args.count - 1);
}

static bool expect_arrays(const char *function, const Expr *const *args, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++)
        if (args[i]->type->layout != LAYOUT_ARRAY)
            return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s needs an array, not a %s", function,
                        args[i]->type->name);
    return true;
}

/* arrayFold((total, x...) -> next total, arrays..., first total) */
static bool bind_fold(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    Arena *arena = scope->planning.arena;
    const AstExpr *lambda = ast->args.count >= 3 ? lambda_of(scope, ast) : NULL;
    ExprList args = {0};
    ARENA_PUSH(arena, &args, NULL); /* The body. */
    if (lambda) TRY(bind_list(scope, &(AstExprList){ast->args.items + 1, ast->args.count - 1}, &args, err));
    size_t first = scope->locals.lambda_parameters, count = args.count - 1;
    if (!lambda || count < 2 || lambda->parts.count != count)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT,
                    "arrayFold takes a lambda such as (total, x) -> total + x, then arrays, then the first total");
    TRY(expect_arrays(ast->name, args.items + 1, count - 1, err) && check_parameter_count(first + count, err));
    const Expr **parameters = ARENA_ARRAY(arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        parameters[i] =
            lambda_parameter(arena, i ? args.items[i]->type->children[0] : args.items[count]->type, first + i);
    TRY(bind_body(scope, lambda, parameters, (Locals){scope->locals.innermost, first + count}, &args.items[0], err));
    const Type *type = parameters[0]->type;
    if (type_with_low_cardinality(args.items[0]->type, false) != type) {
        error_set(err, ERR_TYPE_MISMATCH, "the lambda of arrayFold gives a %s, but the first total is a %s",
                  args.items[0]->type->name, type->name);
        return WITH_HINT(err, "cast one to the type of the other");
    }
    *out = expr_make(arena, (Expr){EXPR_FOLD, type, args.items, args.count, first});
    return true;
}

static bool bind_higher_order(Scope *scope, const AstExpr *ast, const FunctionDef *def, const Expr **out, Error *err) {
    TRY(expr_check_arity(def, ast->args.count, err));
    const AstExpr *lambda = lambda_of(scope, ast);
    bool has_lambda = lambda;
    ExprList arrays = {0};
    TRY(bind_list(scope, &(AstExprList){ast->args.items + has_lambda, ast->args.count - has_lambda}, &arrays, err));
    if (!arrays.count || (!has_lambda && arrays.count > 1))
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s takes a lambda such as x -> x > 0, then arrays", def->name);
    TRY(expect_arrays(def->name, arrays.items, arrays.count, err));
    const Expr *args[] = {arrays.items[0], arrays.items[0]};
    if (has_lambda) TRY(bind_lambda(scope, lambda, &arrays, &args[1], err));
    return expr_apply(&scope->planning, def, args, COUNT_OF(args), out, err);
}

/* ---- Calls ---- */

bool bind_array_join(Scope *scope, const Expr *array, const Expr **out, Error *err) {
    if (array->type->layout != LAYOUT_ARRAY)
        return FAIL(err, ERR_TYPE_MISMATCH, "only an array or a map can be unfolded, not a %s", array->type->name);
    if (array->free_parameters) return FAIL(err, ERR_BAD_ARGUMENTS, "arrayJoin cannot unfold a lambda's parameter");
    *out = expr_make(scope->planning.arena, (Expr){EXPR_ARRAY_JOIN, array->type->children[0], &array, 1});
    return true;
}

static bool bind_array_join_call(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    if (ast->args.count != 1) return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "arrayJoin takes 1 argument");
    return bind_expr(scope, ast->args.items[0], out, err) && bind_array_join(scope, *out, out, err);
}

static bool bind_grouping(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    ExprList keys = {0};
    TRY(bind_list(scope, &ast->args, &keys, err));
    *out = expr_make(scope->planning.arena, (Expr){EXPR_GROUPING, type_of(TYPE_UINT64), keys.items, keys.count});
    return keys.count || FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "grouping takes at least 1 argument");
}

static bool bind_function(Scope *scope, const AstExpr *ast, const FunctionDef *def, const Expr **out, Error *err) {
    Arena *arena = scope->planning.arena;
    if (ast->parameters.count)
        return FAIL(err, ERR_FUNCTION_CANNOT_HAVE_PARAMETERS, "%s takes no parameters", def->name);
    if (def->flags & FUNCTION_TAKES_LAMBDA) return bind_higher_order(scope, ast, def, out, err);
    ExprList args = {0};
    AstExprList rest = ast->args;
    if (rest.count && g_str_has_prefix(def->name, "dict") && rest.items[0]->kind == AST_IDENTIFIER &&
        !scope_find_alias(scope, rest.items[0]->name)) {
        ARENA_PUSH(arena, &args,
                   expr_literal(arena, &(Literal){LITERAL_STRING, .text = str_from(rest.items[0]->name)}));
        rest = (AstExprList){rest.items + 1, rest.count - 1};
    }
    bool branches = function_short_circuits(def);
    scope->open_branches += branches;
    TRY(bind_list(scope, &rest, &args, err));
    scope->open_branches -= branches;
    /* A type's name or zone is a constant, which needs no GROUP BY and can serve as the argument of a conversion. */
    bool reads_type = args.count == 1 && (!strcmp(def->name, "toTypeName") ||
                                          (!strcmp(def->name, "timezoneOf") && !args.items[0]->type->nullable));
    if (reads_type && !(args.items[0]->traits & TRAITS_OF_PLAN_NODES))
        args.items[0] = expr_default(arena, args.items[0]->type);
    return expr_check_arity(def, args.count, err) &&
           expr_apply(&scope->planning, def, args.items, args.count, out, err);
}

/* `err` is function_find's. */
static bool refuse_unknown_function(const char *name, Error *err) {
    if (is_window_function(name)) {
        error_set(err, ERR_BAD_ARGUMENTS, "%s is a window function", name);
        return WITH_HINT(err, "add OVER (ORDER BY ...)");
    }
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; function_at(i); i++) suggestion_offer(&suggestion, function_at(i)->name);
    AUTO(arena) Arena *names = arena_new();
    aggregate_suggest(names, &suggestion);
    return WITH_SUGGESTION(err, &suggestion);
}

static bool bind_call(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    if (ast->window) return bind_window(scope, ast, out, err);
    if (ast_is_call(ast, "in") || ast_is_call(ast, "globalIn")) return bind_in(scope, ast, false, out, err);
    if (ast_is_call(ast, "notIn") || ast_is_call(ast, "globalNotIn")) return bind_in(scope, ast, true, out, err);
    if (ast_is_call(ast, "untuple"))
        return FAIL(err, ERR_UNSUPPORTED_METHOD,
                    "untuple can only stand among a SELECT's columns or a call's arguments");
    if (ast_is_call(ast, "arrayJoin")) return bind_array_join_call(scope, ast, out, err);
    if (ast_is_call(ast, "arrayFold")) return bind_fold(scope, ast, out, err);
    if (!g_ascii_strcasecmp(ast->name, "grouping")) return bind_grouping(scope, ast, out, err);
    const AstExpr *lambda = find_named_lambda(scope, ast->name);
    if (lambda) return bind_named_lambda(scope, ast, lambda, out, err);
    if (aggregate_exists(ast->name)) return bind_aggregate(scope, ast, out, err);
    const FunctionDef *def;
    if (!function_find(ast->name, &def, err)) return refuse_unknown_function(ast->name, err);
    return bind_function(scope, ast, def, out, err);
}

static bool bind_by_kind(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    switch (ast->kind) {
    case AST_LITERAL: *out = expr_literal(scope->planning.arena, &ast->literal); return true;
    case AST_IDENTIFIER: return bind_identifier(scope, ast, out, err);
    case AST_CALL: return bind_call(scope, ast, out, err);
    case AST_SUBQUERY:
    case AST_EXISTS: return bind_subquery(scope, ast, out, err);
    case AST_ASTERISK: return FAIL(err, ERR_UNSUPPORTED_METHOD, "* cannot be used here");
    case AST_LAMBDA:
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT,
                    "a lambda must be the first argument of a function like arrayMap");
    }
    UNREACHABLE();
}

/* A constant that fails inside a branch is left to fail if a row ever reaches it. */
static bool finish_expr(Scope *scope, const Expr **expr, Error *err) {
    TRY(expr_check_size(*expr, err));
    return expr_fold(scope->planning.arena, expr, err) || (scope->open_branches && !error_is_environmental(err));
}

bool bind_unaliased(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    bool ok =
        planner_descend(scope->planner, err) && bind_by_kind(scope, ast, out, err) && finish_expr(scope, out, err);
    scope->planner->depth--;
    return ok || WITH_POSITION(err, ast->position);
}

bool bind_expr(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    Alias *alias = ast->alias ? scope_find_alias(scope, ast->alias) : NULL;
    if (alias && !alias->binding && (alias->ast == ast || ast_expr_equal(alias->ast, ast)))
        return bind_alias(scope, alias, out, err);
    return bind_unaliased(scope, ast, out, err);
}

static bool bind_alone(const Planning *planning, const AstExpr *ast, SourceColumns columns, const Expr **out,
                       Error *err) {
    Planner planner = {0};
    Scope scope = {&planner, *planning, .columns = columns, .source_count = 1};
    TRY(scope_declare_aliases(&scope, ast, err) && bind_expr(&scope, ast, out, err));
    return refuse_traits(*out, TRAITS_OF_PLAN_NODES, "this expression", err) || WITH_POSITION(err, ast->position);
}

bool expr_bind_in_table(const Planning *planning, const AstExpr *ast, const char *database, const char *table,
                        const Schema *inputs, const Expr **out, Error *err) {
    SourceColumns columns = {0};
    for (size_t i = 0; inputs && i < inputs->count; i++)
        ARENA_PUSH(planning->arena, &columns,
                   (SourceColumn){inputs->items[i].name, .database = database, .table = table,
                                  .expr = expr_input(planning->arena, i, inputs->items[i].type)});
    return bind_alone(planning, ast, columns, out, err);
}

bool expr_bind(const Planning *planning, const AstExpr *ast, const Schema *inputs, const Expr **out, Error *err) {
    return expr_bind_in_table(planning, ast, NULL, NULL, inputs, out, err);
}

bool expr_bind_over(const Planning *planning, const AstExpr *ast, const char *const *names, const Expr *const *values,
                    size_t count, const Expr **out, Error *err) {
    SourceColumns columns = {0};
    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(planning->arena, &columns, (SourceColumn){names[i], .expr = values[i]});
    return bind_alone(planning, ast, columns, out, err);
}
