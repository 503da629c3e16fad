/* Calls of aggregate functions and of window functions. */
#include "engine/query/scope.h"

#include <glib.h>

static bool bind_parameter(Scope *scope, const AstExpr *ast, Literal *out, Error *err) {
    if (ast->kind == AST_LITERAL) {
        *out = ast->literal;
        return true;
    }
    const Expr *expr;
    TRY(bind_constant(scope, ast, "an aggregate function's parameter", &expr, err));
    if (expr->type->kind == TYPE_DECIMAL)
        TRY(expr_cast(&scope->planning, expr, type_of(TYPE_FLOAT64), CAST_PLAIN, &expr, err));
    const Column *value = expr->constant;
    if (column_is_null(value, 0))
        *out = (Literal){LITERAL_NULL};
    else if (type_is_text(value->type))
        *out = (Literal){LITERAL_STRING, .text = column_string(value, 0)};
    else if (type_is_float(value->type))
        *out = (Literal){LITERAL_FLOAT, .float_value = column_float(value, 0)};
    else if (type_is_integer(value->type))
        *out = (Literal){column_float(value, 0) < 0 ? LITERAL_NEGATIVE : LITERAL_UNSIGNED,
                         .negative_value = column_integer(value, 0)};
    else
        return FAIL_AT(err, ast->position, ERR_BAD_ARGUMENTS, "a parameter must be a number or a string, not a %s",
                       value->type->name);
    return true;
}

static bool find_aggregate(Scope *scope, const AstExpr *ast, ExprList *args, const Aggregate **out, Error *err) {
    Arena *arena = scope->planning.arena;
    Literal *parameters = ARENA_ARRAY(arena, Literal, ast->parameters.count);
    for (size_t i = 0; i < ast->parameters.count; i++)
        TRY(bind_parameter(scope, ast->parameters.items[i], &parameters[i], err));
    const Type **types = ARENA_ARRAY(arena, const Type *, args->count);
    const Column **constants = ARENA_ARRAY(arena, const Column *, args->count);
    for (size_t i = 0; i < args->count; i++) {
        types[i] = args->items[i]->type;
        constants[i] = args->items[i]->constant;
    }
    size_t parameter_count = ast->parameters.count, moved = 0;
    if (!parameter_count)
        TRY(histogram_bins_as_parameters(arena, ast->name, constants, args->count, &moved, &parameters,
                                         &parameter_count, err));
    args->count -= moved;
    for (size_t i = 1; moved && i < args->count; i++) {
        args->items[i] = args->items[i + moved];
        types[i] = types[i + moved];
        constants[i] = constants[i + moved];
    }
    return aggregate_bind_call(arena, ast->name, parameters, parameter_count, types, constants, args->count, out, err);
}

static bool check_arguments(const ExprList *args, ExprTraits refused, const char *place, Error *err) {
    VEC_EACH (arg, args) {
        TRY(refuse_traits(*arg, refused, place, err));
        if ((*arg)->free_parameters)
            return FAIL(err, ERR_ILLEGAL_AGGREGATION, "a lambda's parameter cannot be used in %s", place);
    }
    return true;
}

/* groupConcat(x, separator) is groupConcat(separator)(x). */
static const AstExpr *with_separator_as_parameter(Arena *arena, const AstExpr *ast) {
    const char *const names[] = {"groupConcat", "group_concat", "string_agg"};
    for (size_t i = 0; i < COUNT_OF(names) && ast->args.count == 2 && !ast->parameters.count; i++) {
        if (g_ascii_strcasecmp(ast->name, names[i]) != 0) continue;
        AstExpr *copy = arena_copy(arena, ast, sizeof *ast);
        copy->parameters = (AstExprList){ast->args.items + --copy->args.count, 1};
        return copy;
    }
    return ast;
}

bool bind_aggregate(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    ast = with_separator_as_parameter(scope->planning.arena, ast);
    ExprList args = {0};
    const Aggregate *aggregate;
    TRY(bind_list(scope, &ast->args, &args, err));
    TRY(check_arguments(&args, TRAIT_AGGREGATE | TRAIT_WINDOW, "the argument of an aggregate function", err));
    TRY(find_aggregate(scope, ast, &args, &aggregate, err));
    *out = expr_make(scope->planning.arena,
                     (Expr){EXPR_AGGREGATE, aggregate->result, args.items, args.count, .aggregate = aggregate});
    return true;
}

/* ---- Windows ---- */

typedef struct WindowDef {
    const char *name;
    WindowKind kind;
    uint16_t args_min, args_max;
    bool ignores_frame;
} WindowDef;

static const WindowDef window_defs[] = {
    {"row_number", WINDOW_ROW_NUMBER},
    {"rank", WINDOW_RANK},
    {"dense_rank", WINDOW_DENSE_RANK},
    {"denseRank", WINDOW_DENSE_RANK},
    {"percent_rank", WINDOW_PERCENT_RANK},
    {"percentRank", WINDOW_PERCENT_RANK},
    {"cume_dist", WINDOW_CUME_DIST},
    {"ntile", WINDOW_NTILE, 1, 1},
    {"lag", WINDOW_LAG, 1, 3, .ignores_frame = true},
    {"lead", WINDOW_LEAD, 1, 3, .ignores_frame = true},
    {"lagInFrame", WINDOW_LAG, 1, 3},
    {"leadInFrame", WINDOW_LEAD, 1, 3},
    {"nth_value", WINDOW_NTH_VALUE, 2, 2},
};

static const WindowDef *find_window_def(const char *name) {
    for (size_t i = 0; i < COUNT_OF(window_defs); i++)
        if (!g_ascii_strcasecmp(window_defs[i].name, name)) return &window_defs[i];
    return NULL;
}

bool is_window_function(const char *name) { return find_window_def(name); }

/* Fills in what the window takes from named ones. Each may extend only one that was defined before it. */
static bool resolve_window(const Scope *scope, AstWindow *window, Error *err) {
    for (size_t i = scope->query ? scope->query->windows.count : 0; window->base && i-- > 0;) {
        const AstNamedWindow *named = &scope->query->windows.items[i];
        if (strcmp(named->name, window->base) != 0) continue;
        AstWindow merged = *named->window;
        if (window->partition_by.count || (window->order_by.count && merged.order_by.count) ||
            (merged.frame && (window->frame || window->order_by.count)))
            return FAIL(err, ERR_BAD_ARGUMENTS, "a window may only add to %s the ORDER BY or the frame that it lacks",
                        excerpt(str_from(named->name)).text);
        if (window->order_by.count) merged.order_by = window->order_by;
        if (window->frame) merged.frame = window->frame, merged.start = window->start, merged.end = window->end;
        *window = merged;
    }
    return !window->base || FAIL(err, ERR_BAD_ARGUMENTS, "no window named %s", excerpt(str_from(window->base)).text);
}

static bool bind_keys(Scope *scope, const AstWindow *window, WindowCall *call, ExprList *args, Error *err) {
    Arena *arena = scope->planning.arena;
    TRY(bind_list(scope, &window->partition_by, args, err));
    call->partition_count = args->count - call->arg_count;
    for (size_t i = 0; i < call->partition_count; i++) ARENA_PUSH(arena, &call->order, (OrderKey){i});
    VEC_EACH (order, &window->order_by) {
        if (order->with_fill) return FAIL(err, ERR_NOT_IMPLEMENTED, "WITH FILL is not supported in a window");
        const Expr *key;
        TRY(bind_expr(scope, order->expr, &key, err));
        ARENA_PUSH(arena, args, key);
        ARENA_PUSH(arena, &call->order, (OrderKey){call->order.count, order->descending, order->nulls_first});
    }
    for (size_t i = call->arg_count; i < args->count; i++) TRY(check_comparable(args->items[i], "a window", err));
    return true;
}

static bool bind_bound(Scope *scope, const AstBound *ast, FrameBound *out, Error *err) {
    *out = (FrameBound){ast->kind};
    return !ast->offset || bind_count(scope, ast->offset, "a frame's offset", ERR_BAD_ARGUMENTS, &out->offset, err);
}

static Int128 bound_position(FrameBound bound) {
    const Int128 positions[] = {-((Int128)1 << 100), -(Int128)bound.offset, 0, bound.offset, (Int128)1 << 100};
    return positions[bound.kind];
}

static bool bind_frame(Scope *scope, const AstWindow *window, const ExprList *args, WindowCall *call, Error *err) {
    call->by_range = window->frame != AST_FRAME_ROWS;
    call->end.kind = AST_BOUND_CURRENT_ROW;
    if (window->frame == AST_FRAME_DEFAULT) return true;
    TRY(bind_bound(scope, &window->start, &call->start, err) && bind_bound(scope, &window->end, &call->end, err));
    if (bound_position(call->start) > bound_position(call->end) || call->start.kind == AST_BOUND_UNBOUNDED_FOLLOWING ||
        call->end.kind == AST_BOUND_UNBOUNDED_PRECEDING)
        return FAIL(err, ERR_BAD_ARGUMENTS, "the frame ends before it starts");
    if (!call->by_range || (!window->start.offset && !window->end.offset)) return true;
    if (window->order_by.count != 1)
        return FAIL(err, ERR_BAD_ARGUMENTS, "a RANGE frame with an offset needs exactly one ORDER BY key");
    const Type *key = args->items[args->count - 1]->type;
    return type_is_integer(key) || type_is_float(key) || type_is_date(key) || key->kind == TYPE_DATETIME ||
           FAIL(err, ERR_NOT_IMPLEMENTED, "a RANGE frame with an offset cannot be ordered by a %s", key->name);
}

/* Completes the arguments to a value, an offset and a default of the value's type. */
static bool complete_pick(Scope *scope, const WindowDef *def, ExprList *args, Error *err) {
    Arena *arena = scope->planning.arena;
    const Type *type = type_with_low_cardinality(args->items[0]->type, false), *common;
    if (args->count < 2) ARENA_PUSH(arena, args, expr_literal(arena, &(Literal){LITERAL_UNSIGNED, {1}}));
    if (args->count < 3) ARENA_PUSH(arena, args, expr_default(arena, type));
    const Type *offset = args->items[1]->type;
    if (!type_is_integer(offset) || offset->nullable)
        return FAIL(err, ERR_BAD_ARGUMENTS, "the offset of %s must be an integer, not a %s", def->name, offset->name);
    TRY(type_common(type, args->items[2]->type, &common, err));
    if (common->plain != type->plain || common->nullable != type->nullable)
        return FAIL(err, ERR_BAD_ARGUMENTS, "the default of %s is a %s, which does not fit the value's type %s",
                    def->name, args->items[2]->type->name, type->name);
    return expr_cast(&scope->planning, args->items[0], type, CAST_PLAIN, &args->items[0], err) &&
           expr_cast(&scope->planning, args->items[2], type, CAST_PLAIN, &args->items[2], err);
}

static bool bind_window_def(Scope *scope, const WindowDef *def, ExprList *args, const Type **result, Error *err) {
    FunctionDef arity = {def->name, .args_min = def->args_min, .args_max = def->args_max};
    TRY(expr_check_arity(&arity, args->count, err));
    *result = type_of(def->kind == WINDOW_PERCENT_RANK || def->kind == WINDOW_CUME_DIST ? TYPE_FLOAT64 : TYPE_UINT64);
    if (def->kind == WINDOW_NTILE) {
        const Column *tiles = args->items[0]->constant;
        return (tiles && type_is_integer(tiles->type) && column_wide_integer(tiles, 0) > 0) ||
               FAIL(err, ERR_BAD_ARGUMENTS, "ntile takes a constant, positive number of tiles");
    }
    if (!args->count) return true;
    TRY(complete_pick(scope, def, args, err));
    *result = args->items[0]->type;
    return true;
}

static bool bind_window_aggregate(Scope *scope, const AstExpr *ast, ExprList *args, WindowCall *call,
                                  const Type **result, Error *err) {
    TRY(find_aggregate(scope, ast, args, &call->aggregate, err));
    *result = call->aggregate->result;
    return !type_holds_states(*result) || FAIL(err, ERR_NOT_IMPLEMENTED, "-State is not supported with OVER");
}

bool bind_window(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    const WindowDef *def = find_window_def(ast->name);
    WindowCall *call = ARENA_NEW(scope->planning.arena, WindowCall);
    *call = (WindowCall){def ? def->name : ast->name, def ? def->kind : WINDOW_AGGREGATE};
    ExprList args = {0};
    const Type *result = NULL;
    TRY(bind_list(scope, &ast->args, &args, err));
    TRY(def ? bind_window_def(scope, def, &args, &result, err)
            : bind_window_aggregate(scope, ast, &args, call, &result, err));
    call->arg_count = args.count;
    AstWindow window = *ast->window;
    TRY(resolve_window(scope, &window, err) && bind_keys(scope, &window, call, &args, err));
    TRY(check_arguments(&args, TRAIT_WINDOW, "a window or its function", err));
    TRY(bind_frame(scope, &window, &args, call, err));
    if (def && def->ignores_frame) {
        if (window.frame)
            return FAIL(err, ERR_BAD_ARGUMENTS, "%s takes no frame; %sInFrame does", def->name, def->name);
        call->end.kind = AST_BOUND_UNBOUNDED_FOLLOWING;
    }
    *out = expr_make(scope->planning.arena, (Expr){EXPR_WINDOW, result, args.items, args.count, .window = call});
    return true;
}
