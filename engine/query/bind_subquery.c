/* IN, EXISTS and subqueries that stand for a value. */
#include "engine/query/scope.h"

static bool plan_inner(Scope *scope, const AstQuery *ast, Plan **out, Error *err) {
    Scope parent = *scope;
    parent.outer = scope;
    bool feeding = scope->planner->feeding;
    scope->planner->feeding = false;
    bool ok = plan_query(&parent, ast, out, err);
    scope->planner->feeding = feeding;
    return ok;
}

static const Subquery *finish_subquery(Scope *scope, const AstQuery *ast, Plan *plan, ExprList results,
                                       bool empty_is_default) {
    Arena *arena = scope->planning.arena;
    plan = plan_project(arena, plan, results, NULL);
    plan_prune(arena, plan);
    return arena_copy(arena, &(Subquery){plan, empty_is_default, ast, scope->with}, sizeof(Subquery));
}

/* Several columns make a tuple, which takes their names if those are distinct. */
static bool row_as_value(Scope *scope, const Plan *plan, const Expr **out, Error *err) {
    Arena *arena = scope->planning.arena;
    ExprList columns = plan_columns(arena, plan);
    if (columns.count == 1) {
        const Type *type = columns.items[0]->type;
        return expr_cast(&scope->planning, columns.items[0], type->low_cardinality ? type : type_nullable(type),
                         CAST_PLAIN, out, err);
    }
    TRY(expr_call(&scope->planning, "tuple", columns.items, columns.count, out, err));
    const char **names = ARENA_ARRAY(arena, const char *, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        names[i] = plan->schema.items[i].name;
        if (schema_find(&plan->schema, names[i]) != i) return true;
    }
    const Type *named = type_tuple((*out)->type->children, names, columns.count);
    return expr_cast(&scope->planning, *out, named, CAST_PLAIN, out, err);
}

bool bind_subquery(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    Arena *arena = scope->planning.arena;
    bool exists = ast->kind == AST_EXISTS;
    Plan *plan;
    TRY(plan_inner(scope, ast->query, &plan, err));
    plan = plan_limit(arena, plan, (Limit){0, exists ? 1 : 2});
    const Expr *value = expr_literal(arena, &(Literal){LITERAL_UNSIGNED, {1}});
    if (!exists) TRY(row_as_value(scope, plan, &value, err));
    const Subquery *subquery =
        finish_subquery(scope, ast->query, plan, (ExprList){&value, 1}, exists || value->type->nullable);
    *out = expr_make(arena, (Expr){EXPR_SUBQUERY, value->type, .subquery = subquery});
    return true;
}

/* ---- IN ---- */

static size_t key_count_of(const Type *type) { return type->kind == TYPE_TUPLE ? type->child_count : 1; }

static bool split_tuple(Scope *scope, const Expr *tuple, ExprList *fields, Error *err) {
    Arena *arena = scope->planning.arena;
    for (size_t i = 0; i < tuple->type->child_count; i++) {
        const Expr *field = tuple;
        const char *position = arena_printf(arena, "%zu", i + 1);
        if (tuple->constant)
            field = expr_constant(arena, tuple->constant->children[i], 0);
        else
            TRY(bind_subcolumn(scope, &position, 1, &field, err));
        ARENA_PUSH(arena, fields, field);
    }
    return true;
}

/* A value that the key's type cannot hold equals no key, so it becomes NULL. Text that is no such value is an error. */
static bool convert_member(Scope *scope, const Type *key, const Expr **member, Error *err) {
    const Type *from = (*member)->type, *nullable = type_nullable(key->plain);
    if (from->plain == key->plain) return true;
    if (!nullable->nullable) return expr_cast(&scope->planning, *member, key->plain, CAST_PLAIN, member, err);
    const Column *text = from->kind == TYPE_STRING ? (*member)->constant : NULL;
    bool must_parse = text && !column_is_null(text, 0) && key->kind != TYPE_ENUM && !type_is_text(key);
    if (from->kind == TYPE_DATETIME64 && key->kind != TYPE_DATETIME64)
        return FAIL(err, ERR_TYPE_MISMATCH, "IN cannot look for a %s among values of %s", key->plain->name, from->name);
    CastMode mode = type_is_time(from) && type_is_time(key) ? CAST_PLAIN : CAST_ACCURATE_OR_NULL;
    TRY(expr_cast(&scope->planning, *member, nullable, mode, member, err));
    return !must_parse || !column_is_null((*member)->constant, 0) ||
           FAIL(err, ERR_TYPE_MISMATCH, "IN cannot read %s as a %s", excerpt(column_string(text, 0)).text,
                key->plain->name);
}

/* Turns a member, whole or as its fields, into one value for each key of the set. */
static bool member_keys(Scope *scope, const Type *type, ExprList *values, ErrorCode mismatch, Error *err) {
    if (values->count == 1 && type->kind == TYPE_TUPLE && values->items[0]->type->kind == TYPE_TUPLE) {
        const Expr *tuple = values->items[0];
        *values = (ExprList){0};
        TRY(split_tuple(scope, tuple, values, err));
    }
    if (values->count != key_count_of(type))
        return FAIL(err, mismatch, "IN has %zu values on its left and %zu on its right", key_count_of(type),
                    values->count);
    for (size_t i = 0; i < values->count; i++)
        TRY(convert_member(scope, type->kind == TYPE_TUPLE ? type->children[i] : type, &values->items[i], err));
    return true;
}

static bool bind_in_query(Scope *scope, const AstQuery *ast, Expr *in, Error *err) {
    Plan *plan;
    TRY(plan_inner(scope, ast, &plan, err));
    ExprList keys = plan_columns(scope->planning.arena, plan);
    TRY(member_keys(scope, in->args[0]->type, &keys, ERR_NUMBER_OF_COLUMNS_DOESNT_MATCH, err));
    in->subquery = finish_subquery(scope, ast, plan, keys, false);
    return true;
}

static const AstQuery *select_all_from(Arena *arena, const AstExpr *name) {
    AstQuery *query = ARENA_NEW(arena, AstQuery);
    query->position = name->position;
    ARENA_PUSH(arena, &query->columns, arena_copy(arena, &(AstExpr){AST_ASTERISK, name->position}, sizeof(AstExpr)));
    query->from = ARENA_NEW(arena, AstTable);
    const char *database = name->parts.count == 2 ? name->parts.items[0] : NULL;
    *query->from = (AstTable){name->position, {database, name->parts.items[name->parts.count - 1], name->position}};
    return query;
}

/* The query that the right side of IN is or names, or NULL. */
static const AstQuery *query_behind(Scope *scope, const AstExpr *ast) {
    const Alias *alias = ast->kind == AST_IDENTIFIER ? scope_find_alias(scope, ast->name) : NULL;
    if (alias && alias->ast->kind == AST_SUBQUERY) return alias->ast->query;
    if (ast->kind == AST_IDENTIFIER && ast->parts.count <= 2 && !scope_knows(scope, ast))
        return select_all_from(scope->planning.arena, ast);
    return ast->kind == AST_SUBQUERY ? ast->query : NULL;
}

static void release_set(void *set) { key_table_release((KeyTable **)&set); }

static bool make_set(Scope *scope, const ExprList *members, Expr *in, Error *err) {
    const Type *type = in->args[0]->type;
    KeyTable *set = set_new(type);
    arena_defer(scope->planning.arena, release_set, set);
    in->set = set;
    VEC_EACH (member, members) {
        if ((*member)->type->kind == TYPE_NOTHING) continue;
        ExprList keys = {member, 1};
        TRY(member_keys(scope, type, &keys, ERR_INCORRECT_ELEMENT_OF_SET, err));
        AUTO(batch) Batch *row = NULL;
        TRY(expr_eval_list(keys.items, keys.count, &(Exec){0}, &(Batch){.rows = 1}, &row, err));
        TRY(set_add(set, row, err));
    }
    return true;
}

/* How many arrays and tuples enclose the first scalar. A right side with more of them than the left is a list. */
static size_t nesting_of(const Type *type) { return type->child_count ? 1 + nesting_of(type->children[0]) : 0; }

static bool list_members(Scope *scope, const Expr *left, const Expr *right, ExprList *members, Error *err) {
    Arena *arena = scope->planning.arena;
    const Type *type = right->type;
    bool starts_with_null = type->child_count && type->children[0]->kind == TYPE_NOTHING;
    if (type->kind == TYPE_ARRAY && (left->type->kind != TYPE_ARRAY || nesting_of(type) > nesting_of(left->type))) {
        const Column *elements = right->constant->children[0];
        for (size_t i = 0; i < elements->rows; i++) ARENA_PUSH(arena, members, expr_constant(arena, elements, i));
        return true;
    }
    bool is_list = left->type->kind != TYPE_TUPLE || !type->child_count || nesting_of(type) > nesting_of(left->type) ||
                   (starts_with_null && type->children[type->child_count - 1]->kind == TYPE_TUPLE);
    if (type->kind == TYPE_TUPLE && is_list) return split_tuple(scope, right, members, err);
    ARENA_PUSH(arena, members, right);
    return true;
}

/* For members that are known only row by row. */
static bool compare_with_each(Scope *scope, const Expr *left, const ExprList *members, const Expr **out, Error *err) {
    const Planning *planning = &scope->planning;
    const Expr *zero = expr_default(planning->arena, type_of(TYPE_UINT8));
    ExprList tests = {0};
    VEC_EACH (member, members) {
        const Expr *test;
        TRY(expr_call(planning, "equals", (const Expr *[]){left, *member}, 2, &test, err));
        if (!left->type->nullable && test->type->nullable)
            TRY(expr_call(planning, "ifNull", (const Expr *[]){test, zero}, 2, &test, err));
        ARENA_PUSH(planning->arena, &tests, test);
    }
    *out = tests.items[0];
    return tests.count == 1 || expr_call(planning, "or", tests.items, tests.count, out, err);
}

/* Either fills in the set, or gives another expression for the test without NOT. */
static bool bind_in_values(Scope *scope, const AstExpr *ast, Expr *in, const Expr **test, Error *err) {
    const Expr *left = in->args[0], *right;
    TRY(bind_expr(scope, ast, &right, err));
    if (!right->constant && right->type->kind == TYPE_ARRAY && left->type != right->type)
        return expr_call(&scope->planning, "has", (const Expr *[]){right, left}, 2, test, err);
    ExprList members = {0};
    if (right->constant || right->type->kind == TYPE_TUPLE)
        TRY(list_members(scope, left, right, &members, err));
    else
        ARENA_PUSH(scope->planning.arena, &members, right);
    return right->constant || !members.count ? make_set(scope, &members, in, err)
                                             : compare_with_each(scope, left, &members, test, err);
}

bool bind_in(Scope *scope, const AstExpr *ast, bool negated, const Expr **out, Error *err) {
    if (ast->args.count != 2) return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes 2 arguments", ast->name);
    const Expr *left, *test = NULL;
    TRY(bind_expr(scope, ast->args.items[0], &left, err) && check_comparable(left, "IN", err));
    *out = left;
    if (left->type->kind == TYPE_NOTHING) return true;
    Expr in = {EXPR_IN, expr_result_type(type_of(TYPE_UINT8), &left, 1), &left, 1, .negated = negated};
    const AstQuery *query = query_behind(scope, ast->args.items[1]);
    TRY(query ? bind_in_query(scope, query, &in, err) : bind_in_values(scope, ast->args.items[1], &in, &test, err));
    *out = test ? test : expr_make(scope->planning.arena, in);
    return !test || !negated || expr_call(&scope->planning, "not", &test, 1, out, err);
}
