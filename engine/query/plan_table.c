/* One item of FROM: a table, a view, a named query, a subquery or a table function. */
#include "engine/query/scope.h"
#include "engine/sql/parser.h"
#include "engine/types/parse.h"

#include <glib.h>

/* ---- Table functions ---- */

static Plan *numbers_plan(Scope *scope, uint64_t first, uint64_t length, uint64_t step) {
    Plan *plan = plan_new(scope->planning.arena, PLAN_NUMBERS, NULL);
    plan_add_column(scope->planning.arena, plan, "number", type_of(TYPE_UINT64));
    plan->numbers.first = first;
    plan->numbers.count = length / step + (length % step != 0);
    plan->numbers.step = step;
    plan->numbers.batch_rows = scope->planning.settings->max_block_size;
    return plan;
}

static bool plan_numbers(Scope *scope, const AstExprList *args, Plan **out, Error *err) {
    uint64_t values[] = {0, UINT64_MAX, 1};
    if (args->count > COUNT_OF(values))
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
                    "numbers takes a length, or a start, a length and a step");
    for (size_t i = 0; i < args->count; i++)
        TRY(bind_count(scope, args->items[i], "an argument of numbers", ERR_ILLEGAL_TYPE_OF_ARGUMENT,
                       &values[args->count == 1 ? 1 : i], err));
    if (!values[2]) return FAIL(err, ERR_BAD_ARGUMENTS, "the step of numbers must not be 0");
    *out = numbers_plan(scope, values[0], values[1], values[2]);
    return true;
}

static bool plan_series(Scope *scope, const AstExprList *args, Plan **out, Error *err) {
    uint64_t values[] = {0, 0, 1};
    if (args->count < 2 || args->count > COUNT_OF(values))
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "generate_series takes a start, a stop and a step");
    for (size_t i = 0; i < args->count; i++)
        TRY(bind_count(scope, args->items[i], "an argument of generate_series", ERR_ILLEGAL_TYPE_OF_ARGUMENT,
                       &values[i], err));
    if (!values[2]) return FAIL(err, ERR_BAD_ARGUMENTS, "the step of generate_series must not be 0");
    uint64_t length = values[1] < values[0] ? 0 : MIN(values[1] - values[0], UINT64_MAX - 1) + 1;
    *out = numbers_plan(scope, values[0], length, values[2]);
    (*out)->schema.items[0].name = "generate_series";
    return true;
}

static void release_batch(void *batch) { batch_release((Batch **)&batch); }

/* Returns the batch to append the rows to. */
static Batch *start_values(Arena *arena, Plan *plan) {
    Batch *rows = batch_new_empty(&plan->schema);
    arena_defer(arena, release_batch, rows);
    plan->values = rows;
    return rows;
}

static Plan *one_row_plan(Arena *arena) {
    Plan *plan = plan_new(arena, PLAN_VALUES, NULL);
    plan_add_column(arena, plan, "dummy", type_of(TYPE_UINT8));
    Batch *rows = start_values(arena, plan);
    column_append_defaults(rows->columns[0], ++rows->rows);
    return plan;
}

/* A tuple's type if the text lists columns, and else NULL. */
static const Type *read_structure(Scope *scope, const AstExprList *args) {
    if (args->count < 2 || !ast_is_string(args->items[0])) return NULL;
    const char *text = arena_printf(scope->planning.arena, "Tuple(%.*s)", STR_ARG(args->items[0]->literal.text));
    const Type *type;
    Error ignored;
    return type_parse(str_from(text), &type, &ignored) && type->field_names ? type : NULL;
}

static bool bind_row(Scope *scope, const AstExpr *ast, bool is_single, ExprList *cells, Error *err) {
    Arena *arena = scope->planning.arena;
    const Expr *row;
    TRY(bind_constant(scope, ast, "a row of values", &row, err));
    if (is_single || row->type->kind != TYPE_TUPLE)
        ARENA_PUSH(arena, cells, row);
    else
        for (size_t i = 0; i < row->type->child_count; i++)
            ARENA_PUSH(arena, cells, expr_constant(arena, row->constant->children[i], 0));
    return true;
}

static bool plan_values(Scope *scope, const AstExprList *args, Plan **out, Error *err) {
    Arena *arena = scope->planning.arena;
    const Type *structure = read_structure(scope, args);
    size_t first = structure != NULL, width = structure ? structure->child_count : 0;
    ExprList cells = {0};
    for (size_t i = first; i < args->count; i++) {
        TRY(bind_row(scope, args->items[i], structure && width == 1, &cells, err));
        if (!width) width = cells.count;
        if (cells.count != (i + 1 - first) * width)
            return FAIL_AT(err, args->items[i]->position, ERR_BAD_ARGUMENTS, "each row must have %zu values", width);
    }
    if (!width) return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "values takes at least one row");
    Plan *plan = *out = plan_new(arena, PLAN_VALUES, NULL);
    for (size_t column = 0; column < width; column++) {
        const Type *type = structure ? structure->children[column] : cells.items[column]->type;
        for (size_t i = column; !structure && i < cells.count; i += width)
            TRY(type_common(type, cells.items[i]->type, &type, err));
        plan_add_column(arena, plan,
                        structure ? structure->field_names[column] : arena_printf(arena, "c%zu", column + 1), type);
    }
    Batch *rows = start_values(arena, plan);
    for (size_t i = 0; i < cells.count; i++) {
        Column *column = rows->columns[i % width];
        TRY(expr_cast_to_store(&scope->planning, cells.items[i], column->type, &cells.items[i], err));
        column_append_row(column, cells.items[i]->constant, 0);
    }
    rows->rows = cells.count / width;
    return true;
}

static bool plan_table_function(Scope *scope, const AstExpr *call, Plan **out, Error *err) {
    if (ast_is_call(call, "numbers") || ast_is_call(call, "numbers_mt"))
        return plan_numbers(scope, &call->args, out, err);
    if (!g_ascii_strcasecmp(call->name, "values")) return plan_values(scope, &call->args, out, err);
    if (ast_is_call(call, "generate_series") || ast_is_call(call, "generateSeries"))
        return plan_series(scope, &call->args, out, err);
    if (ast_is_call(call, "view") && call->args.count == 1 && call->args.items[0]->kind == AST_SUBQUERY)
        return plan_query(scope, call->args.items[0]->query, out, err);
    error_set(err, ERR_UNKNOWN_FUNCTION, "no table function named %s", excerpt(str_from(call->name)).text);
    return WITH_HINT(err, "riffle has numbers, generate_series, values and view");
}

/* ---- Tables ---- */

/* Binds against the table's own columns, where an ALIAS column means its definition. */
static Scope relation_scope(const Scope *scope, const Relation *relation, const Plan *scan) {
    Scope own = {scope->planner, scope->planning, .source_count = 1};
    own.planning.database = relation->database;
    for (size_t i = 0; i < relation->columns.count; i++) {
        const RelationColumn *column = &relation->columns.items[i];
        Arena *arena = own.planning.arena;
        if (column->alias)
            scope_add_alias(&own, column->name, column->alias)->type = column->type;
        else
            ARENA_PUSH(arena, &own.columns, (SourceColumn){column->name, .expr = plan_column(arena, scan, i)});
    }
    return own;
}

static bool plan_sample(Scope *own, const AstTable *table, Plan *scan, Error *err) {
    const Relation *relation = scan->scan.relation;
    if (!relation->sample_key || scan->kind == PLAN_FED)
        return FAIL(err, ERR_SAMPLING_NOT_SUPPORTED,
                    "%s cannot be sampled: that needs a scan of a table with SAMPLE BY",
                    excerpt(str_from(relation->name)).text);
    Sampling *sampling = ARENA_NEW(own->planning.arena, Sampling);
    sampling->planning = own->planning;
    scan->scan.sampling = sampling;
    TRY(bind_expr(own, relation->sample_key, &sampling->key, err));
    if (!type_is_integer(sampling->key->type) || sampling->key->type->layout != LAYOUT_UNSIGNED)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "SAMPLE BY must be an unsigned integer, not a %s",
                    sampling->key->type->name);
    TRY(sampling_read_ratio(table->sample, &sampling->size, err));
    TRY(sampling_read_ratio(table->sample_offset, &sampling->offset, err));
    return sampling->offset.numerator <= sampling->offset.denominator ||
           FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the OFFSET of SAMPLE must not be above 1");
}

static bool plan_relation(Scope *scope, const AstTable *table, const Relation *relation, Plan **out, Error *err) {
    Arena *arena = scope->planning.arena;
    Planner *planner = scope->planner;
    const Settings *settings = scope->planning.settings;
    bool is_fed = planner->feeding && (!planner->fed.count || planner->fed.items[0]->scan.relation == relation);
    Plan *scan = *out = plan_new(arena, is_fed ? PLAN_FED : PLAN_SCAN, NULL);
    if (is_fed) ARENA_PUSH(arena, &planner->fed, scan);
    scan->scan.relation = relation;
    scan->scan.request = (ScanRequest){.final = table->final || settings->final, .settings = settings};
    VEC_EACH (column, &relation->columns) ARENA_PUSH(arena, &scan->schema, (Field){column->name, column->type});
    Scope own = relation_scope(scope, relation, scan);
    if (table->sample) TRY(plan_sample(&own, table, scan, err));
    if (!own.aliases.count) return true;
    ExprList columns = plan_columns(arena, scan);
    for (size_t i = 0; i < columns.count; i++)
        if (relation->columns.items[i].alias)
            TRY(bind_alias(&own, scope_find_alias(&own, scan->schema.items[i].name), &columns.items[i], err));
    *out = plan_project(arena, scan, columns, &scan->schema);
    return true;
}

static bool plan_view(Scope *scope, const Relation *view, Plan **out, Error *err) {
    Scope parent = {scope->planner, scope->planning};
    parent.planning.database = view->database;
    if (plan_query(&parent, view->view, out, err)) return true;
    err->position = -1; /* It would point into the view's own text. */
    return err->code != ERR_TOO_DEEP_SUBQUERIES &&
           WITH_CONTEXT(err, "in the view %s", excerpt(str_from(view->name)).text);
}

static bool is_hidden(const With *with, const AstNamedQuery *named) {
    for (; with; with = with->outer)
        if (with->hidden == named) return true;
    return false;
}

/* Leaves *out alone if no WITH has this name. */
static bool plan_named_query(Scope *scope, const char *name, Plan **out, Error *err) {
    for (const With *with = scope->with; with; with = with->outer) {
        if (!with->query) continue;
        VEC_EACH (named, &with->query->with_queries) {
            if (strcmp(named->name, name) != 0 || is_hidden(scope->with, named)) continue;
            Scope parent = *scope;
            parent.with = arena_copy(scope->planning.arena, &(With){.hidden = named, .outer = with}, sizeof(With));
            return plan_query(&parent, named->query, out, err);
        }
    }
    return true;
}

static Plan *generated_system_table(Scope *scope, const char *database, const char *name) {
    if (strcmp(database, "system") != 0) return NULL;
    if (!strcmp(name, "one")) return one_row_plan(scope->planning.arena);
    return !strcmp(name, "numbers") || !strcmp(name, "numbers_mt") ? numbers_plan(scope, 0, UINT64_MAX, 1) : NULL;
}

/* *relation is set if rows come straight from one. */
static bool plan_source(Scope *scope, const AstTable *table, Plan **out, const Relation **relation, Error *err) {
    if (table->subquery) return plan_query(scope, table->subquery, out, err);
    if (table->function) return plan_table_function(scope, table->function, out, err);
    const char *database = table->table.database ? table->table.database : scope->planning.database;
    *out = NULL;
    if (!table->table.database) TRY(plan_named_query(scope, table->table.name, out, err));
    if (*out || (*out = generated_system_table(scope, database, table->table.name))) return true;
    const Relation *found;
    TRY(catalog_find_relation(scope->planning.catalog, database, table->table.name, &found, err));
    if (found->view) return plan_view(scope, found, out, err);
    *relation = found;
    return plan_relation(scope, table, found, out, err);
}

/* The setting additional_table_filters maps a table's name, full name or alias to a condition on its columns. */
static bool plan_table_filters(Scope *scope, const AstTable *table, const char *database, Plan **plan, Error *err) {
    Arena *arena = scope->planning.arena;
    Settings *unfiltered = arena_copy(arena, scope->planning.settings, sizeof *unfiltered);
    AUTO(column) Column *filters = column_new(type_map(type_of(TYPE_STRING), type_of(TYPE_STRING)));
    TRY(parse_quoted_value(filters, unfiltered->table_filters, PARSE_CAST, unfiltered->zone, err));
    unfiltered->table_filters = STR("");
    const char *names[] = {table->table.name, arena_printf(arena, "%s.%s", database, table->table.name), table->alias,
                           NULL};
    const Column *pairs = filters->children[0];
    for (size_t i = 0; i < pairs->rows; i++) {
        if (!g_strv_contains(names, arena_text(arena, column_string(pairs->children[0], i)))) continue;
        Scope own = {scope->planner, scope->planning, .source_count = 1};
        own.planning.settings = unfiltered;
        for (size_t column = 0; column < (*plan)->schema.count; column++)
            ARENA_PUSH(arena, &own.columns,
                       (SourceColumn){(*plan)->schema.items[column].name, table->alias, database, table->table.name,
                                      .expr = plan_column(arena, *plan, column)});
        AstExpr *ast;
        const Expr *condition;
        TRY(parse_expression(str_from(arena_text(arena, column_string(pairs->children[1], i))), arena, &ast, err));
        TRY(bind_condition(&own, ast, "a table's filter", TRAITS_OF_PLAN_NODES, &condition, err));
        TRY(plan_filter(&own.planning, plan, condition, err));
    }
    return true;
}

bool plan_table(Scope *scope, const AstTable *table, Plan **out, SourceColumns *columns, Error *err) {
    Arena *arena = scope->planning.arena;
    static const AstTable one_row = {.position = -1, .table = {"system", "one", -1}};
    if (!table) table = &one_row;
    const Relation *relation = NULL;
    if (!plan_source(scope, table, out, &relation, err)) return WITH_POSITION(err, table->position);
    if (table->final && !table->table.name)
        return FAIL_AT(err, table->position, ERR_ILLEGAL_FINAL, "FINAL can only follow a table");
    if (table->sample && !relation)
        return FAIL_AT(err, table->position, ERR_SAMPLING_NOT_SUPPORTED, "SAMPLE can only follow a table");
    const char *database = table->table.database ? table->table.database : scope->planning.database;
    if (scope->planning.settings->table_filters.size && table->table.name &&
        !plan_table_filters(scope, table, database, out, err)) {
        err->position = table->position; /* It was a place in the filter's own text. */
        return WITH_CONTEXT(err, "additional_table_filters");
    }
    for (size_t i = 0; i < (*out)->schema.count; i++)
        ARENA_PUSH(arena, columns,
                   (SourceColumn){(*out)->schema.items[i].name, table->alias, database, table->table.name,
                                  scope->source_count, plan_column(arena, *out, i),
                                  .hidden = relation && relation->columns.items[i].hidden});
    scope->source_count++;
    return true;
}
