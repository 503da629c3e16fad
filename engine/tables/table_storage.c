/* What a table's parts hold: columns with their codecs, and the summary that serves keys, indexes and TTL. */
#include "engine/sql/format.h"
#include "engine/tables/table_plan.h"
#include "engine/types/timezone.h"

#include <strings.h>

/* The store picks an encoding for each granule from its values, so of all these only ZSTD's level is heeded. */
static const char *const codecs[] = {"ALP",     "Default", "Delta", "DoubleDelta", "FPC", "GCD",
                                     "Gorilla", "LZ4",     "LZ4HC", "NONE",        "T64", "ZSTD"};
enum { ZSTD_LEVEL_MAX = 22 };

static bool read_zstd_level(const AstColumn *column, int *level, Error *err) {
    VEC_EACH (item, &column->codecs) {
        const AstExpr *codec = *item;
        Suggestion suggestion = {.wanted = codec->name};
        for (size_t i = 0; i < COUNT_OF(codecs); i++) suggestion_offer(&suggestion, codecs[i]);
        if (!suggestion.best || suggestion.distance) {
            error_set(err, ERR_UNKNOWN_CODEC, "the codec %s is not supported", excerpt(str_from(codec->name)).text);
            error_set_position(err, codec->position);
            return WITH_SUGGESTION(err, &suggestion);
        }
        if (strcasecmp(codec->name, "ZSTD") != 0) continue;
        const AstExpr *arg = codec->args.count ? codec->args.items[0] : NULL;
        if (arg && (arg->literal.kind != LITERAL_UNSIGNED || arg->literal.unsigned_value > ZSTD_LEVEL_MAX))
            return FAIL_AT(err, arg->position, ERR_BAD_ARGUMENTS, "ZSTD takes a level of up to %d", ZSTD_LEVEL_MAX);
        *level = arg ? (int)arg->literal.unsigned_value : 1;
    }
    return true;
}

static void release_arena(void *arena) { arena_release((Arena **)&arena); }

static bool plan_stored_columns(TablePlanner *planner, Error *err) {
    Table *table = planner->table;
    Arena *arena = table->stored_arena = arena_new();
    arena_defer(planner->planning->arena, release_arena, arena);
    int *levels = ARENA_ARRAY(arena, int, table->columns.count);
    table->zstd_levels = levels;
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (!column->stored_name) continue;
        if (i < table->declared_count)
            TRY(read_zstd_level(&planner->create->columns.items[i], &levels[table->stored.count], err));
        ARENA_PUSH(arena, &table->stored, (Field){arena_text(arena, str_from(column->stored_name)), column->type});
        ARENA_PUSH(arena, &table->stored_columns, i);
    }
    return table->stored.count || FAIL(err, ERR_INCORRECT_QUERY, "a table needs a column that is not an ALIAS");
}

static size_t add_summary_field(TablePlanner *planner, const char *kind, const char *name, const Type *type) {
    Arena *arena = planner->planning->arena;
    ARENA_PUSH(arena, &planner->table->summary, (Field){arena_printf(arena, "%s %s", kind, name), type});
    return planner->table->summary.count - 1;
}

/* `name` must be one that no other values ever go by, since old parts are matched by it. */
static Summarised *summarise(TablePlanner *planner, const Expr *expr, const char *name, bool with_bounds,
                             double bloom_error_rate) {
    Table *table = planner->table;
    Summarised *summarised = NULL;
    VEC_EACH (known, &table->summarised) summarised = expr_equal(known->expr, expr) ? known : summarised;
    if (!summarised) {
        ARENA_PUSH(planner->planning->arena, &table->summarised, (Summarised){expr, NOT_FOUND, NOT_FOUND});
        summarised = &table->summarised.items[table->summarised.count - 1];
    }
    if (with_bounds && summarised->bounds == NOT_FOUND) {
        summarised->bounds = add_summary_field(planner, "min", name, expr->type);
        add_summary_field(planner, "max", name, expr->type);
    }
    if (bloom_error_rate > 0 && summarised->bloom == NOT_FOUND) {
        const char *typed_name = arena_printf(planner->planning->arena, "%s %s", name, expr->type->name);
        summarised->bloom = add_summary_field(planner, "bloom", typed_name, type_of(TYPE_STRING));
        summarised->bloom_error_rate = bloom_error_rate;
    }
    return summarised;
}

/* Numbers and short strings all get bounds, which cost a few bytes a granule and stand in for a sparse index. */
static void summarise_columns(TablePlanner *planner) {
    Table *table = planner->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        TableColumn *column = &table->columns.items[i];
        bool is_small = column->type->layout < LAYOUT_STATE || column->type->low_cardinality;
        column->bounds = NOT_FOUND;
        if (!column->stored_name || !(is_small || column->is_key)) continue;
        column->bounds = add_summary_field(planner, "min", column->stored_name, column->type);
        add_summary_field(planner, "max", column->stored_name, column->type);
        Arena *arena = planner->planning->arena;
        ARENA_PUSH(arena, &table->summarised,
                   (Summarised){expr_input(arena, i, column->type), column->bounds, NOT_FOUND});
    }
}

/* The text of an expression, and all else that its values depend on. */
static const char *lasting_name(const TablePlanner *planner, const AstExpr *ast, const Expr *expr) {
    const Table *table = planner->table;
    if (expr->kind == EXPR_INPUT) return table->columns.items[expr->input].stored_name;
    AUTO(buffer) Buffer name = {0};
    format_expr(&name, ast);
    AUTO(memory) bool *inputs = table_inputs_of(table, expr);
    bool reads_times = false;
    for (size_t i = 0; i < table->declared_count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (inputs[i]) buffer_printf(&name, "; %s %s", column->stored_name, column->type->name);
        reads_times |= inputs[i] && type_is_time(column->type);
    }
    if (reads_times || type_is_time(expr->type)) buffer_printf(&name, "; %s", timezone_name(table->zone));
    return arena_text(planner->planning->arena, buffer_str(&name));
}

/* These become Bloom filters of whole values, which serve = and IN but not searches within a text. */
static bool indexes_text(const AstExpr *type) {
    return ast_is_call(type, "tokenbf_v1") || ast_is_call(type, "ngrambf_v1");
}

static bool read_error_rate(const AstExpr *type, double *rate, Error *err) {
    const double set_rate = 0.0001, bloom_rate = 0.025;
    if (ast_is_call(type, "minmax")) return true;
    *rate = ast_is_call(type, "set") ? set_rate : bloom_rate;
    if (ast_is_call(type, "set")) return true;
    if (indexes_text(type)) return true;
    if (!ast_is_call(type, "bloom_filter")) {
        error_set(err, ERR_INCORRECT_QUERY, "the index type %s is not supported", excerpt(str_from(type->name)).text);
        return WITH_HINT(err, "there are minmax, set and bloom_filter");
    }
    if (!type->args.count) return true;
    const Literal *given = &type->args.items[0]->literal;
    if (given->kind != LITERAL_FLOAT || !(given->float_value > 0 && given->float_value < 1))
        return FAIL(err, ERR_BAD_ARGUMENTS, "bloom_filter takes a rate of false positives between 0 and 1");
    *rate = given->float_value;
    return true;
}

static bool plan_index(TablePlanner *planner, const AstIndex *index, Error *err) {
    double error_rate = 0;
    TRY(read_error_rate(index->type, &error_rate, err) || WITH_POSITION(err, index->type->position));
    bool is_tuple = ast_is_call(index->expr, "tuple");
    for (size_t i = 0; i < (is_tuple ? index->expr->args.count : 1); i++) {
        const AstExpr *ast = is_tuple ? index->expr->args.items[i] : index->expr;
        const Expr *expr;
        TRY(bind_stored_expr(planner, ast, "an index", &expr, err));
        const Type *element = expr->type->kind == TYPE_ARRAY ? expr->type->children[0] : expr->type;
        if (element->child_count)
            return FAIL_AT(err, ast->position, ERR_BAD_ARGUMENTS, "values of type %s cannot be indexed",
                           expr->type->name);
        bool with_bounds =
            !ast_is_call(index->type, "bloom_filter") && !indexes_text(index->type) && element == expr->type;
        summarise(planner, expr, lasting_name(planner, ast, expr), with_bounds, error_rate)->is_index = true;
    }
    return true;
}

static AstExpr *as_seconds(Arena *arena, AstExpr *time) {
    return AST_CALL_OF(arena, "toDateTime64", time, ast_unsigned(arena, 0));
}

/* Adding to a DateTime wraps around after 2106, which would make a row that is due late seem long overdue. */
static AstExpr *add_in_64_bits(Arena *arena, AstExpr *time) {
    bool adds_interval = time->kind == AST_CALL && time->args.count == 2 &&
                         (str_starts_with(str_from(time->name), STR("add")) ||
                          (ast_is_call(time, "plus") && time->args.items[1]->kind == AST_CALL &&
                           str_starts_with(str_from(time->args.items[1]->name), STR("toInterval"))));
    if (!adds_interval) return as_seconds(arena, time);
    return AST_CALL_OF(arena, time->name, add_in_64_bits(arena, time->args.items[0]), time->args.items[1]);
}

static bool plan_ttl(TablePlanner *planner, const AstTtl *ast, Error *err) {
    Arena *arena = planner->planning->arena;
    TtlRule rule = {.to_disk = ast->to_disk};
    TRY(bind_stored_expr(planner, ast->expr, "TTL", &rule.deadline, err));
    if (!type_is_time(rule.deadline->type) || rule.deadline->type->nullable || expr_is_uniform(rule.deadline))
        return FAIL_AT(err, ast->expr->position, ERR_BAD_TTL_EXPRESSION,
                       "TTL must be a date or a time that comes from the row and is never NULL, not %s",
                       rule.deadline->type->name);
    AstExpr *deadline = add_in_64_bits(arena, ast->expr);
    TRY(bind_stored_expr(planner, deadline, "TTL", &rule.deadline, err));
    if (rule.deadline->type->scale)
        TRY(bind_stored_expr(planner, as_seconds(arena, deadline), "TTL", &rule.deadline, err));
    rule.bounds = summarise(planner, rule.deadline, lasting_name(planner, deadline, rule.deadline), true, 0)->bounds;
    if (ast->where) TRY(bind_stored_expr(planner, ast->where, "the WHERE of TTL", &rule.where, err));
    if (rule.where && !type_is_number(rule.where->type))
        return FAIL_AT(err, ast->where->position, ERR_ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER,
                       "the WHERE of TTL must be a condition, not %s", rule.where->type->name);
    ARENA_PUSH(arena, &planner->table->ttl, rule);
    return true;
}

/* The patched document exists only under the writer's lock, too late for anything to be computed from it. */
static bool check_patched_column(const Table *table, Error *err) {
    if (table->merge_patch == NOT_FOUND) return true;
    if (!table->partition_follows_key) {
        error_set(err, ERR_BAD_ARGUMENTS, "with merge_patch, PARTITION BY must keep the rows of one key together");
        return WITH_HINT(err, "partition by the key's columns alone, or not at all");
    }
    AUTO(memory) bool *used = table_key_inputs(table);
    VEC_EACH (summarised, &table->summarised) expr_mark_inputs(summarised->expr, used);
    VEC_EACH (rule, &table->ttl)
        if (rule->where) expr_mark_inputs(rule->where, used);
    VEC_EACH (column, &table->columns)
        if (column->default_value && column->stored_name) expr_mark_inputs(column->default_value, used);
    if (!used[table->merge_patch]) return true;
    error_set(err, ERR_BAD_ARGUMENTS, "no key, index, TTL or default can be computed from the merge_patch column");
    return WITH_HINT(err, "an ALIAS column can");
}

bool plan_table_storage(TablePlanner *planner, Error *err) {
    TRY(plan_stored_columns(planner, err));
    summarise_columns(planner);
    VEC_EACH (index, &planner->create->indexes) TRY(plan_index(planner, index, err));
    VEC_EACH (ttl, &planner->create->ttl) TRY(plan_ttl(planner, ttl, err));
    return check_patched_column(planner->table, err);
}
