/* What a name means. A lambda's parameter comes first, then an alias, then a column, then an outer query's WITH. */
#include "engine/query/scope.h"
#include "engine/sql/format.h"

#include <glib.h>

enum { ALIASES_MAX = 20000 };

/* ---- Aliases ---- */

Alias *scope_find_alias(const Scope *scope, const char *name) {
    for (size_t i = scope->aliases.count; i-- > 0;)
        if (!strcmp(scope->aliases.items[i]->name, name)) return scope->aliases.items[i];
    return NULL;
}

Alias *scope_add_alias(Scope *scope, const char *name, const AstExpr *ast) {
    Alias *alias = ARENA_NEW(scope->planning.arena, Alias);
    *alias = (Alias){name, ast, .locals = scope->locals};
    ARENA_PUSH(scope->planning.arena, &scope->aliases, alias);
    return alias;
}

typedef struct Declaring {
    Scope *scope;
    const AstExpr *conflict;
} Declaring;

static bool declare_alias(void *context, AstExpr *ast) {
    Declaring *declaring = context;
    Scope *scope = declaring->scope;
    if (ast->alias && scope->aliases.count <= ALIASES_MAX) {
        const Alias *known = scope_find_alias(scope, ast->alias);
        if (!known || known->inherited || known->locals.innermost != scope->locals.innermost)
            scope_add_alias(scope, ast->alias, ast);
        else if (!ast_expr_equal(known->ast, ast))
            declaring->conflict = ast;
    }
    return ast->kind == AST_CALL;
}

bool scope_declare_aliases(Scope *scope, const AstExpr *ast, Error *err) {
    Declaring declaring = {scope};
    ast_visit_expr(ast, &(AstVisitor){.expr = declare_alias, .context = &declaring});
    if (scope->aliases.count > ALIASES_MAX)
        return FAIL(err, ERR_TOO_BIG_AST, "a SELECT may have at most %d aliases", ALIASES_MAX);
    return !declaring.conflict ||
           FAIL_AT(err, declaring.conflict->position, ERR_MULTIPLE_EXPRESSIONS_FOR_ALIAS,
                   "two different expressions are named %s", excerpt(str_from(declaring.conflict->alias)).text);
}

void scope_forget_bound_aliases(Scope *scope) {
    VEC_EACH (alias, &scope->aliases) (*alias)->bound = NULL;
}

bool bind_alias(Scope *scope, Alias *alias, const Expr **out, Error *err) {
    if (!alias->bound) {
        Locals locals = scope->locals;
        scope->locals = alias->locals;
        alias->binding = true;
        bool ok = bind_unaliased(scope, alias->ast, out, err);
        alias->binding = false;
        scope->locals = locals;
        TRY(ok && (!alias->type || expr_cast_to_store(&scope->planning, *out, alias->type, out, err)));
        alias->bound = *out;
    }
    *out = alias->bound;
    return true;
}

/* ---- Identifiers ---- */

/* The first `length` parts of an identifier name one of these, and the others a subcolumn of it. */
typedef struct Meaning {
    const Local *local;
    Alias *alias;
    const SourceColumn *column;
    size_t length, qualifier_length;
} Meaning;

static bool is_named(const char *name_or_null, const char *name) { return name_or_null && !strcmp(name_or_null, name); }

/* Whether the name is these parts with dots between them. */
static bool has_parts(const char *name, const char *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(parts[i]);
        if (strncmp(name, parts[i], size) != 0 || name[size] != (i + 1 < count ? '.' : '\0')) return false;
        name += size + 1;
    }
    return true;
}

static bool is_qualified_by(const SourceColumn *column, const char *const *parts, size_t count) {
    if (count == 1) return is_named(column->table_alias, parts[0]) || is_named(column->table, parts[0]);
    if (count == 2) return is_named(column->database, parts[0]) && is_named(column->table, parts[1]);
    return !count && !column->needs_qualifier;
}

SourceColumn *columns_find(const SourceColumns *columns, const char *name) {
    VEC_EACH (column, columns)
        if (!column->needs_qualifier && !strcmp(column->name, name)) return column;
    return NULL;
}

static Meaning find_prefix(const Scope *scope, const char *const *parts, size_t length) {
    Meaning meaning = {.length = length};
    for (size_t i = scope->aliases.count; i-- > 0 && !meaning.alias;) {
        Alias *alias = scope->aliases.items[i];
        if (!alias->binding && alias->ast->kind != AST_LAMBDA && has_parts(alias->name, parts, length))
            meaning.alias = alias;
    }
    if (meaning.alias && !meaning.alias->inherited && !scope->planning.settings->prefer_column_name_to_alias)
        return meaning;
    for (size_t qualifier = 0; qualifier < MIN(length, (size_t)3); qualifier++)
        VEC_EACH (column, &scope->columns)
            if (has_parts(column->name, parts + qualifier, length - qualifier) &&
                is_qualified_by(column, parts, qualifier))
                return (Meaning){.column = column, .length = length, .qualifier_length = qualifier};
    return meaning;
}

static Meaning find_meaning(const Scope *scope, const AstExpr *ast) {
    for (const Local *local = scope->locals.innermost; local; local = local->outer)
        if (!strcmp(local->name, ast->parts.items[0])) return (Meaning){.local = local, .length = 1};
    for (size_t length = ast->parts.count; length > 0; length--) {
        Meaning meaning = find_prefix(scope, ast->parts.items, length);
        if (meaning.alias || meaning.column) return meaning;
    }
    return (Meaning){0};
}

bool scope_knows(const Scope *scope, const AstExpr *identifier) { return find_meaning(scope, identifier).length; }

/* Between two tables the left one's column wins; among more, neither does. */
static bool is_ambiguous(const Scope *scope, const SourceColumn *column) {
    if (scope->source_count < 2 || (!column->table_alias && !column->table)) return false;
    VEC_EACH (other, &scope->columns) {
        bool competes = scope->source_count > 2 ? other->source != column->source : other->source < column->source;
        if (competes && !strcmp(other->name, column->name)) return true;
    }
    return false;
}

static bool refuse_unknown(const Scope *scope, const AstExpr *ast, Error *err) {
    Excerpt name = excerpt(str_from(ast->name));
    for (const Scope *outer = scope->outer; outer; outer = outer->outer) {
        if (!find_meaning(outer, ast).column) continue;
        error_set(err, ERR_NOT_IMPLEMENTED, "a subquery cannot read %s of the query around it", name.text);
        return WITH_HINT(err, "correlated subqueries are not supported; use a JOIN or IN");
    }
    if (scope_find_alias(scope, ast->name))
        return FAIL(err, ERR_UNKNOWN_IDENTIFIER, "%s is defined in terms of itself, and no column has that name",
                    name.text);
    if (g_strv_contains(
            (const char *[]){"_part", "_partition_id", "_partition_value", "_part_offset", "_sample_factor", NULL},
            ast->name)) {
        error_set(err, ERR_NOT_IMPLEMENTED, "the virtual column %s is not supported", name.text);
        return WITH_HINT(err, "compute it from the table's keys, or read system.parts");
    }
    Suggestion suggestion = {.wanted = ast->parts.items[ast->parts.count - 1]};
    VEC_EACH (column, &scope->columns) suggestion_offer(&suggestion, column->name);
    VEC_EACH (alias, &scope->aliases) suggestion_offer(&suggestion, (*alias)->name);
    for (const Local *local = scope->locals.innermost; local; local = local->outer)
        suggestion_offer(&suggestion, local->name);
    error_set(err, ERR_UNKNOWN_IDENTIFIER, "no column named %s", name.text);
    return WITH_SUGGESTION(err, &suggestion);
}

bool bind_identifier(Scope *scope, const AstExpr *ast, const Expr **out, Error *err) {
    Meaning meaning = find_meaning(scope, ast);
    if (!meaning.length) return refuse_unknown(scope, ast, err);
    if (meaning.column && !meaning.qualifier_length && scope->source_count > 2 && is_ambiguous(scope, meaning.column)) {
        error_set(err, ERR_AMBIGUOUS_IDENTIFIER, "several tables have a column %s", excerpt(str_from(ast->name)).text);
        return WITH_HINT(err, "put the table's name before it");
    }
    if (meaning.alias)
        TRY(bind_alias(scope, meaning.alias, out, err));
    else
        *out = meaning.local ? meaning.local->value : meaning.column->expr;
    return bind_subcolumn(scope, ast->parts.items + meaning.length, ast->parts.count - meaning.length, out, err);
}

/* ---- The names of results ---- */

static const char *column_result_name(const Scope *scope, const SourceColumn *column) {
    if (!is_ambiguous(scope, column)) return column->name;
    return arena_printf(scope->planning.arena, "%s.%s", column->table_alias ? column->table_alias : column->table,
                        column->name);
}

static const char *identifier_result_name(const Scope *scope, const AstExpr *ast) {
    Meaning meaning = find_meaning(scope, ast);
    if (!meaning.qualifier_length) return ast->name;
    const char *name = column_result_name(scope, meaning.column);
    for (size_t i = meaning.length; i < ast->parts.count; i++)
        name = arena_printf(scope->planning.arena, "%s.%s", name, ast->parts.items[i]);
    return name;
}

/* A copy without needless qualifiers, and with a short name for each subquery. */
static AstExpr *as_named(Scope *scope, const AstExpr *ast) {
    Arena *arena = scope->planning.arena;
    if (ast->alias) return ast_identifier(arena, ast->alias);
    if (ast->kind == AST_IDENTIFIER) return ast_identifier(arena, identifier_result_name(scope, ast));
    if (ast->is_bare) return ast_identifier(arena, ast->name);
    if (ast->kind == AST_SUBQUERY)
        return ast_identifier(arena, arena_printf(arena, "_subquery_%zu", ++scope->subqueries_named));
    AstExpr *copy = arena_copy(arena, ast, sizeof *ast);
    copy->args = (AstExprList){0};
    VEC_EACH (arg, &ast->args) ARENA_PUSH(arena, &copy->args, as_named(scope, *arg));
    if (ast->body) copy->body = as_named(scope, ast->body);
    return copy;
}

const char *scope_result_name(Scope *scope, const AstExpr *ast) {
    const AstExpr *named = as_named(scope, ast);
    return named->kind == AST_IDENTIFIER ? named->name : ast_column_name(scope->planning.arena, named);
}

/* ---- The asterisk ---- */

static bool is_excepted(const AstExpr *asterisk, const char *name) {
    VEC_EACH (excepted, &asterisk->except)
        if (!strcmp(*excepted, name)) return true;
    return false;
}

static void add_result(Scope *scope, const Expr *expr, const char *name, ExprList *exprs, Schema *names) {
    ARENA_PUSH(scope->planning.arena, exprs, expr);
    if (names) ARENA_PUSH(scope->planning.arena, names, (Field){name, expr->type});
}

/* The fields are named `prefix.field`, or without a prefix as calls of tupleElement on the argument of `ast`. */
static bool add_fields(Scope *scope, const AstExpr *ast, const Expr *tuple, const char *prefix, ExprList *exprs,
                       Schema *names, Error *err) {
    Arena *arena = scope->planning.arena;
    for (size_t i = 0; i < tuple->type->child_count; i++) {
        const char *field = tuple->type->field_names ? tuple->type->field_names[i] : arena_printf(arena, "%zu", i + 1);
        const Expr *expr = tuple;
        TRY(bind_subcolumn(scope, &field, 1, &expr, err));
        const char *name = prefix ? arena_printf(arena, "%s.%s", prefix, field)
                                  : scope_result_name(scope, AST_CALL_OF(arena, "tupleElement", ast->args.items[0],
                                                                         ast_string(arena, str_from(field))));
        if (!is_excepted(ast, field)) add_result(scope, expr, name, exprs, names);
    }
    return true;
}

/* `t.*` where t is a tuple and not a table. */
static bool bind_tuple_fields(Scope *scope, const AstExpr *ast, ExprList *exprs, Schema *names, Error *err) {
    const char *name = ast->parts.items[ast->parts.count - 1];
    const Expr *tuple;
    TRY(bind_expr(scope, &(AstExpr){AST_IDENTIFIER, ast->position, .name = name, .parts = ast->parts}, &tuple, err));
    if (tuple->type->kind != TYPE_TUPLE)
        return FAIL(err, ERR_UNSUPPORTED_METHOD, "%s is neither a table nor a tuple", excerpt(str_from(name)).text);
    return add_fields(scope, ast, tuple, name, exprs, names, err);
}

static bool bind_untuple(Scope *scope, const AstExpr *ast, ExprList *exprs, Schema *names, Error *err) {
    const Expr *tuple;
    if (ast->args.count != 1) return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "untuple takes 1 argument");
    TRY(bind_expr(scope, ast->args.items[0], &tuple, err));
    if (tuple->type->kind != TYPE_TUPLE)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "untuple needs a tuple, not a %s", tuple->type->name);
    return add_fields(scope, ast, tuple, ast->alias, exprs, names, err);
}

bool stands_for_columns(const AstExpr *ast) { return ast->kind == AST_ASTERISK || ast_is_call(ast, "untuple"); }

bool bind_columns(Scope *scope, const AstExpr *ast, ExprList *exprs, Schema *names, Error *err) {
    if (ast->kind == AST_CALL) return bind_untuple(scope, ast, exprs, names, err);
    bool found = !ast->parts.count;
    VEC_EACH (column, &scope->columns) {
        if (!is_qualified_by(column, ast->parts.items, ast->parts.count)) continue;
        found = true;
        if (column->hidden || is_excepted(ast, column->name)) continue;
        const Expr *expr = column->expr;
        VEC_EACH (replacement, &ast->replace)
            if (!strcmp((*replacement)->alias, column->name)) TRY(bind_unaliased(scope, *replacement, &expr, err));
        add_result(scope, expr, column_result_name(scope, column), exprs, names);
    }
    return found || bind_tuple_fields(scope, ast, exprs, names, err);
}
