/* Building, comparing and walking trees. */
#include "engine/sql/statement.h"

#include <glib.h>
#include <inttypes.h>

static AstExpr *new_node(Arena *arena, AstKind kind) {
    AstExpr *node = ARENA_NEW(arena, AstExpr);
    node->kind = kind;
    node->position = -1;
    return node;
}

AstExpr *ast_literal(Arena *arena, Literal literal) {
    AstExpr *node = new_node(arena, AST_LITERAL);
    node->literal = literal;
    return node;
}

AstExpr *ast_unsigned(Arena *arena, uint64_t value) {
    Str text = str_from(arena_printf(arena, "%" PRIu64, value));
    return ast_literal(arena, (Literal){LITERAL_UNSIGNED, .unsigned_value = value, .text = text});
}

AstExpr *ast_string(Arena *arena, Str text) { return ast_literal(arena, (Literal){LITERAL_STRING, .text = text}); }

AstExpr *ast_identifier(Arena *arena, const char *name) {
    AstExpr *node = new_node(arena, AST_IDENTIFIER);
    node->name = name;
    ARENA_PUSH(arena, &node->parts, name);
    return node;
}

AstExpr *ast_call(Arena *arena, const char *name, AstExpr *const *args, size_t arg_count) {
    AstExpr *node = new_node(arena, AST_CALL);
    node->name = name;
    for (size_t i = 0; i < arg_count; i++) ARENA_PUSH(arena, &node->args, args[i]);
    return node;
}

const AstSetting *ast_find_setting(const AstSettings *settings, const char *name) {
    for (size_t i = settings->count; i--;)
        if (!strcmp(settings->items[i].name, name)) return &settings->items[i];
    return NULL;
}

/* ---- Equality ---- */

/* Returns false from the caller unless two vectors have equal items. */
#define TRY_EACH_EQUAL(a, b, equal)                                                    \
    do {                                                                               \
        TRY((a).count == (b).count);                                                   \
        for (size_t i = 0; i < (a).count; i++) TRY(equal((a).items[i], (b).items[i])); \
    } while (0)

static bool names_equal(const char *a, const char *b) { return !g_strcmp0(a, b); }

static bool literals_equal(const Literal *a, const Literal *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == LITERAL_STRING) return str_equal(a->text, b->text);
    return a->kind == LITERAL_NULL || a->unsigned_value == b->unsigned_value;
}

static bool aliased_equal(const AstExpr *a, const AstExpr *b) {
    return ast_expr_equal(a, b) && (!a || names_equal(a->alias, b->alias));
}

static bool orders_equal(AstOrder a, AstOrder b) {
    return aliased_equal(a.expr, b.expr) && a.descending == b.descending && a.nulls_first == b.nulls_first &&
           a.with_fill == b.with_fill && aliased_equal(a.fill_from, b.fill_from) &&
           aliased_equal(a.fill_to, b.fill_to) && aliased_equal(a.fill_step, b.fill_step);
}

static bool bounds_equal(AstBound a, AstBound b) { return a.kind == b.kind && aliased_equal(a.offset, b.offset); }

static bool windows_equal(const AstWindow *a, const AstWindow *b) {
    if (!a || !b) return a == b;
    TRY_EACH_EQUAL(a->partition_by, b->partition_by, aliased_equal);
    TRY_EACH_EQUAL(a->order_by, b->order_by, orders_equal);
    return names_equal(a->base, b->base) && a->frame == b->frame && bounds_equal(a->start, b->start) &&
           bounds_equal(a->end, b->end);
}

bool ast_expr_equal(const AstExpr *a, const AstExpr *b) {
    if (a == b || !a || !b) return a == b;
    TRY(a->kind == b->kind && names_equal(a->name, b->name) && literals_equal(&a->literal, &b->literal));
    if (a->kind != AST_IDENTIFIER) TRY_EACH_EQUAL(a->parts, b->parts, names_equal);
    TRY_EACH_EQUAL(a->args, b->args, aliased_equal);
    TRY_EACH_EQUAL(a->parameters, b->parameters, aliased_equal);
    TRY_EACH_EQUAL(a->except, b->except, names_equal);
    TRY_EACH_EQUAL(a->replace, b->replace, aliased_equal);
    return windows_equal(a->window, b->window) && aliased_equal(a->body, b->body) &&
           ast_query_equal(a->query, b->query);
}

static bool tables_equal(const AstTable *a, const AstTable *b) {
    if (!a || !b) return a == b;
    return names_equal(a->table.database, b->table.database) && names_equal(a->table.name, b->table.name) &&
           ast_expr_equal(a->function, b->function) && ast_query_equal(a->subquery, b->subquery) &&
           names_equal(a->alias, b->alias) && a->final == b->final && aliased_equal(a->sample, b->sample) &&
           aliased_equal(a->sample_offset, b->sample_offset);
}

static bool joins_equal(AstJoin a, AstJoin b) {
    TRY_EACH_EQUAL(a.using, b.using, aliased_equal);
    TRY_EACH_EQUAL(a.arrays, b.arrays, aliased_equal);
    return a.kind == b.kind && a.strictness == b.strictness && tables_equal(a.table, b.table) &&
           aliased_equal(a.on, b.on);
}

static bool named_queries_equal(AstNamedQuery a, AstNamedQuery b) {
    return names_equal(a.name, b.name) && ast_query_equal(a.query, b.query);
}

static bool named_windows_equal(AstNamedWindow a, AstNamedWindow b) {
    return names_equal(a.name, b.name) && windows_equal(a.window, b.window);
}

static bool settings_equal(AstSetting a, AstSetting b) {
    return names_equal(a.name, b.name) && literals_equal(&a.value, &b.value);
}

bool ast_query_equal(const AstQuery *a, const AstQuery *b) {
    if (a == b || !a || !b) return a == b;
    TRY(a->operation == b->operation && a->distinct == b->distinct && a->group_by_all == b->group_by_all &&
        a->with_rollup == b->with_rollup && a->with_cube == b->with_cube && a->with_totals == b->with_totals &&
        a->has_grouping_sets == b->has_grouping_sets);
    TRY_EACH_EQUAL(a->operands, b->operands, ast_query_equal);
    TRY_EACH_EQUAL(a->with, b->with, aliased_equal);
    TRY_EACH_EQUAL(a->with_queries, b->with_queries, named_queries_equal);
    TRY_EACH_EQUAL(a->columns, b->columns, aliased_equal);
    TRY_EACH_EQUAL(a->joins, b->joins, joins_equal);
    TRY_EACH_EQUAL(a->group_by, b->group_by, aliased_equal);
    TRY_EACH_EQUAL(a->windows, b->windows, named_windows_equal);
    TRY_EACH_EQUAL(a->order_by, b->order_by, orders_equal);
    TRY_EACH_EQUAL(a->limit_by, b->limit_by, aliased_equal);
    TRY_EACH_EQUAL(a->settings, b->settings, settings_equal);
    return tables_equal(a->from, b->from) && aliased_equal(a->prewhere, b->prewhere) &&
           aliased_equal(a->where, b->where) && aliased_equal(a->having, b->having) &&
           aliased_equal(a->qualify, b->qualify) && aliased_equal(a->limit_by_count, b->limit_by_count) &&
           aliased_equal(a->limit_by_offset, b->limit_by_offset) && aliased_equal(a->limit, b->limit) &&
           aliased_equal(a->offset, b->offset);
}

/* ---- Walking ---- */

/* The WITH queries that a name can mean: the first `count` of `query`, and those further out. */
typedef struct Walk {
    const AstVisitor *visitor;
    const AstQuery *query;
    size_t count;
    const struct Walk *outer;
} Walk;

static void walk_query(const Walk *outer, AstQuery *query);
static void walk_expr(const Walk *walk, AstExpr *expr);

static void walk_list(const Walk *walk, const AstExprList *list) {
    VEC_EACH (item, list) walk_expr(walk, *item);
}

static void walk_orders(const Walk *walk, const AstOrderList *orders) {
    VEC_EACH (order, orders) {
        AstExpr *parts[] = {order->expr, order->fill_from, order->fill_to, order->fill_step};
        walk_list(walk, &(AstExprList){parts, COUNT_OF(parts)});
    }
}

static void walk_window(const Walk *walk, const AstWindow *window) {
    walk_list(walk, &window->partition_by);
    walk_orders(walk, &window->order_by);
    walk_expr(walk, window->start.offset);
    walk_expr(walk, window->end.offset);
}

static void walk_expr(const Walk *walk, AstExpr *expr) {
    if (!expr || (walk->visitor->expr && !walk->visitor->expr(walk->visitor->context, expr))) return;
    walk_list(walk, &expr->parameters);
    walk_list(walk, &expr->args);
    walk_list(walk, &expr->replace);
    if (expr->window) walk_window(walk, expr->window);
    walk_expr(walk, expr->body);
    walk_query(walk, expr->query);
}

static bool names_with_query(const Walk *walk, const AstTableName *table) {
    for (; walk && !table->database; walk = walk->outer)
        for (size_t i = 0; i < walk->count; i++)
            if (!strcmp(walk->query->with_queries.items[i].name, table->name)) return true;
    return false;
}

static void walk_table(const Walk *walk, AstTable *table) {
    if (!table) return;
    if (table->table.name && walk->visitor->table && !names_with_query(walk, &table->table))
        walk->visitor->table(walk->visitor->context, &table->table);
    walk_expr(walk, table->function);
    walk_query(walk, table->subquery);
    walk_expr(walk, table->sample);
    walk_expr(walk, table->sample_offset);
}

static void walk_operands(const Walk *outer, AstQuery *query) {
    const AstQuery *first = query;
    while (first->operands.count) first = first->operands.items[0];
    Walk later = {outer->visitor, first, first->with_queries.count, outer};
    for (size_t i = 0; i < query->operands.count; i++) walk_query(i ? &later : outer, query->operands.items[i]);
}

static void walk_query(const Walk *outer, AstQuery *query) {
    if (!query || (outer->visitor->query && !outer->visitor->query(outer->visitor->context, query))) return;
    walk_operands(outer, query);
    Walk walk = {outer->visitor, query, 0, outer};
    for (; walk.count < query->with_queries.count; walk.count++)
        walk_query(&walk, query->with_queries.items[walk.count].query);
    walk_table(&walk, query->from);
    VEC_EACH (join, &query->joins) {
        walk_table(&walk, join->table);
        walk_expr(&walk, join->on);
        walk_list(&walk, &join->using);
        walk_list(&walk, &join->arrays);
    }
    walk_list(&walk, &query->with);
    walk_list(&walk, &query->columns);
    walk_list(&walk, &query->group_by);
    VEC_EACH (named, &query->windows) walk_window(&walk, named->window);
    walk_orders(&walk, &query->order_by);
    walk_list(&walk, &query->limit_by);
    AstExpr *others[] = {query->prewhere,       query->where,           query->having, query->qualify,
                         query->limit_by_count, query->limit_by_offset, query->limit,  query->offset};
    walk_list(&walk, &(AstExprList){others, COUNT_OF(others)});
}

void ast_visit_expr(const AstExpr *expr, const AstVisitor *visitor) { walk_expr(&(Walk){visitor}, (AstExpr *)expr); }

void ast_visit_query(const AstQuery *query, const AstVisitor *visitor) {
    walk_query(&(Walk){visitor}, (AstQuery *)query);
}

void ast_visit_create(const AstCreate *create, const AstVisitor *visitor) {
    VEC_EACH (column, &create->columns) ast_visit_expr(column->default_value, visitor);
    VEC_EACH (index, &create->indexes) ast_visit_expr(index->expr, visitor);
    VEC_EACH (rule, &create->ttl) {
        ast_visit_expr(rule->expr, visitor);
        ast_visit_expr(rule->where, visitor);
    }
    for (size_t i = 0; create->engine && i < create->engine->args.count; i++)
        ast_visit_expr(create->engine->args.items[i], visitor);
    const AstExpr *others[] = {create->partition_by, create->order_by, create->primary_key, create->sample_by,
                               create->lambda};
    for (size_t i = 0; i < COUNT_OF(others); i++) ast_visit_expr(others[i], visitor);
    ast_visit_query(create->query, visitor);
}
