/* What ENGINE and SETTINGS mean for a table. */
#include "engine/tables/table_plan.h"

static const struct {
    const char *name;
    TableKind kind;
    size_t args_max;
} engines[] = {
    {"MergeTree", TABLE_MERGE_TREE, 0},
    {"AggregatingMergeTree", TABLE_AGGREGATING, 0},
    {"SummingMergeTree", TABLE_SUMMING, 1},
    {"ReplacingMergeTree", TABLE_REPLACING, 2},
    {"Memory", TABLE_MEMORY, 0},
    {"Null", TABLE_NULL, 0},
    {"Kafka", TABLE_KAFKA, SIZE_MAX},
    {"Segments", TABLE_SEGMENTS, 0},
};

/* These tune how ClickHouse lays out and merges parts, and no result depends on them. */
static const char *const tuning_settings[] = {
    "allow_experimental_replacing_merge_with_cleanup",
    "allow_suspicious_indices",
    "enable_block_number_column",
    "enable_block_offset_column",
    "enable_mixed_granularity_parts",
    "enable_vertical_merge_algorithm",
    "fsync_after_insert",
    "index_granularity_bytes",
    "marks_compress_block_size",
    "materialize_ttl_recalculate_only",
    "max_bytes_to_merge_at_max_space_in_pool",
    "max_compress_block_size",
    "max_parts_in_total",
    "max_suspicious_broken_parts",
    "merge_max_block_size",
    "merge_with_recompression_ttl_timeout",
    "merge_with_ttl_timeout",
    "min_age_to_force_merge_on_partition_only",
    "min_age_to_force_merge_seconds",
    "min_bytes_for_wide_part",
    "min_compress_block_size",
    "min_index_granularity_bytes",
    "min_rows_for_wide_part",
    "number_of_free_entries_in_pool_to_execute_mutation",
    "old_parts_lifetime",
    "replicated_deduplication_window",
    "parts_to_delay_insert",
    "parts_to_throw_insert",
    "ratio_of_defaults_for_sparse_serialization",
    "storage_policy",
    "ttl_only_drop_parts",
    "use_minimalistic_part_header_in_zookeeper",
    "write_final_mark",
};

enum { GRANULE_ROWS_MAX = 1 << 16 };

static bool find_engine(const AstExpr *engine, size_t *out, Error *err) {
    for (*out = 0; *out < COUNT_OF(engines); ++*out)
        if (!strcmp(engines[*out].name, engine->name)) return true;
    Suggestion suggestion = {.wanted = engine->name};
    for (size_t i = 0; i < COUNT_OF(engines); i++) suggestion_offer(&suggestion, engines[i].name);
    error_set(err, ERR_UNKNOWN_STORAGE, "there is no table engine %s", excerpt(str_from(engine->name)).text);
    error_set_hint(
        err, "there are MergeTree, its Aggregating, Summing and Replacing kinds, Memory, Null, Kafka and Segments");
    return WITH_SUGGESTION(err, &suggestion);
}

static bool choose_patched_column(Table *table, const Literal *name, Error *err) {
    for (size_t i = 0; name->kind == LITERAL_STRING && i < table->declared_count; i++)
        if (str_equal(name->text, str_from(table->declared.items[i].name)) && table->columns.items[i].stored_name)
            table->merge_patch = i;
    const Type *type = table->merge_patch == NOT_FOUND ? NULL : table->declared.items[table->merge_patch].type;
    return (table->kind == TABLE_REPLACING && type == type_of(TYPE_STRING)) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "merge_patch must name a String column of a ReplacingMergeTree");
}

static bool apply_setting(TablePlanner *planner, const AstSetting *setting, Error *err) {
    bool is_number = setting->value.kind == LITERAL_UNSIGNED || setting->value.kind == LITERAL_BOOL;
    uint64_t number = is_number ? setting->value.unsigned_value : 0;
    bool *flag = !strcmp(setting->name, "allow_nullable_key")                     ? &planner->allows_nullable_key
                 : !strcmp(setting->name, "allow_dimensions_outside_sorting_key") ? &planner->allows_loose_columns
                                                                                  : NULL;
    if (flag) {
        *flag = number != 0;
        return is_number || FAIL(err, ERR_BAD_ARGUMENTS, "%s must be 0 or 1", setting->name);
    }
    if (!strcmp(setting->name, "merge_patch")) return choose_patched_column(planner->table, &setting->value, err);
    if (!strcmp(setting->name, "index_granularity")) {
        planner->table->granule_rows = MIN(number, (uint64_t)GRANULE_ROWS_MAX);
        return number || FAIL(err, ERR_BAD_ARGUMENTS, "index_granularity must be a number of rows above 0");
    }
    Suggestion suggestion = {.wanted = setting->name};
    suggestion_offer(&suggestion, "allow_nullable_key");
    suggestion_offer(&suggestion, "index_granularity");
    suggestion_offer(&suggestion, "merge_patch");
    for (size_t i = 0; i < COUNT_OF(tuning_settings); i++) {
        if (!strcmp(tuning_settings[i], setting->name)) return true;
        suggestion_offer(&suggestion, tuning_settings[i]);
    }
    error_set(err, ERR_UNKNOWN_SETTING, "the table setting %s is not supported", excerpt(str_from(setting->name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

bool plan_table_engine(TablePlanner *planner, Error *err) {
    const AstCreate *create = planner->create;
    const AstExpr *engine = create->engine;
    Table *table = planner->table;
    size_t found = 0; /* As in ClickHouse, no ENGINE means MergeTree. */
    if (engine) TRY(find_engine(engine, &found, err) || WITH_POSITION(err, engine->position));
    table->kind = engines[found].kind;
    table->engine = engines[found].name;
    if (engine && engine->args.count > engines[found].args_max)
        return FAIL_AT(err, engine->position, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes at most %zu arguments",
                       table->engine, engines[found].args_max);
    bool has_keys = create->order_by || create->partition_by || create->primary_key || create->sample_by ||
                    create->ttl.count || create->indexes.count;
    if (has_keys && !table_is_durable(table))
        return FAIL(err, ERR_BAD_ARGUMENTS, "a %s table has no ORDER BY, PARTITION BY, TTL or indexes", table->engine);
    if (table->kind == TABLE_KAFKA) return true;
    VEC_EACH (setting, &create->settings)
        TRY(apply_setting(planner, setting, err) || WITH_POSITION(err, setting->position));
    return true;
}

static bool find_engine_column(const Table *table, const AstExpr *arg, size_t *out, Error *err) {
    if (arg->kind != AST_IDENTIFIER)
        return FAIL_AT(err, arg->position, ERR_BAD_ARGUMENTS, "the arguments of %s must name columns", table->engine);
    *out = schema_find(&table->declared, arg->name);
    return (*out != NOT_FOUND && table->columns.items[*out].stored_name) ||
           FAIL_AT(err, arg->position, ERR_NO_SUCH_COLUMN_IN_TABLE, "the table stores no column %s",
                   excerpt(str_from(arg->name)).text);
}

static bool plan_replacing(TablePlanner *planner, AstExprList args, Error *err) {
    Table *table = planner->table;
    table->key_id = add_computed_column(planner, (TableColumn){.name = " key id", .type = type_of(TYPE_UINT32)});
    if (!args.count) return true;
    TRY(find_engine_column(table, args.items[0], &table->version, err));
    const Type *type = table->columns.items[table->version].type;
    if (type->nullable || !(type_is_integer(type) || type_is_time(type)))
        return FAIL_AT(err, args.items[0]->position, ERR_BAD_TYPE_OF_FIELD,
                       "the version must be an integer, a date or a time, not %s", type->name);
    if (args.count < 2) return true;
    TRY(find_engine_column(table, args.items[1], &table->is_deleted, err));
    type = table->columns.items[table->is_deleted].type;
    if (type != type_of(TYPE_UINT8) && type != type_of(TYPE_BOOL))
        return FAIL_AT(err, args.items[1]->position, ERR_BAD_TYPE_OF_FIELD, "is_deleted must be UInt8, not %s",
                       type->name);
    const Expr *is_deleted = expr_input(planner->planning->arena, table->is_deleted, type);
    return expr_call(planner->planning, "not", &is_deleted, 1, &table->is_present, err);
}

static bool bind_fold(const TablePlanner *planner, TableColumn *column, const char *function, Error *err) {
    const Type *type = type_with_nullable(column->type->plain, column->type->nullable);
    const Type **argument = arena_copy(planner->planning->arena, &type, sizeof type);
    return aggregate_bind(planner->planning->arena, function, NULL, 0, argument, 1, &column->fold, err);
}

static bool is_summable(const TableColumn *column) {
    return type_is_number(column->type) && !column->type->nullable && column->type->kind != TYPE_BOOL;
}

static bool plan_summing(TablePlanner *planner, AstExprList args, Error *err) {
    Table *table = planner->table;
    if (args.count && ast_is_call(args.items[0], "tuple")) args = args.items[0]->args;
    AUTO(memory) bool *is_kept = table_key_inputs(table);
    for (size_t i = 0; i < table->declared_count; i++) {
        TableColumn *column = &table->columns.items[i];
        if (column->type->kind == TYPE_ARRAY && strstr(column->name, "Map.")) {
            error_set(err, ERR_NOT_IMPLEMENTED, "SummingMergeTree does not sum a Nested column whose name ends in Map");
            return WITH_HINT(err, "use SimpleAggregateFunction(sumMap, Map(...))");
        }
        if (!args.count && column->stored_name && !is_kept[i] && !column->fold && is_summable(column))
            TRY(bind_fold(planner, column, "sumWithOverflow", err));
    }
    VEC_EACH (arg, &args) {
        size_t i;
        TRY(find_engine_column(table, *arg, &i, err));
        TableColumn *column = &table->columns.items[i];
        if (is_kept[i]) return FAIL_AT(err, (*arg)->position, ERR_BAD_ARGUMENTS, "a column of a key cannot be summed");
        if (!column->fold && is_summable(column)) TRY(bind_fold(planner, column, "sumWithOverflow", err));
    }
    return true;
}

/* A column that is neither key nor aggregate keeps its first value, which is seldom what a rollup's author meant. */
static bool check_dimensions(const TablePlanner *planner, Error *err) {
    const Table *table = planner->table;
    AUTO(memory) bool *is_key = table_key_inputs(table);
    bool has_aggregates = false;
    VEC_EACH (column, &table->columns) has_aggregates |= column->fold != NULL;
    for (size_t i = 0; has_aggregates && !planner->allows_loose_columns && i < table->declared_count; i++) {
        const TableColumn *column = &table->columns.items[i];
        if (is_key[i] || column->fold || column->default_kind > AST_DEFAULT_VALUE) continue;
        error_set(err, ERR_BAD_ARGUMENTS,
                  "column %s is neither in a key nor an aggregate, so rows that differ in it would be combined",
                  excerpt(str_from(column->name)).text);
        error_set_position(err, planner->create->columns.items[i].position);
        return WITH_HINT(err, "add it to ORDER BY, or add SETTINGS allow_dimensions_outside_sorting_key = 1");
    }
    return true;
}

bool plan_table_merging(TablePlanner *planner, Error *err) {
    Table *table = planner->table;
    AstExprList args = planner->create->engine ? planner->create->engine->args : (AstExprList){0};
    if (table->kind == TABLE_REPLACING) return plan_replacing(planner, args, err);
    if (!table_folds_rows(table)) return true;
    VEC_EACH (column, &table->columns) {
        if (column->is_key || !column->stored_name) continue;
        if (column->type->kind == TYPE_STATE) column->fold = column->type->aggregate;
        if (column->type->simple_aggregate) TRY(bind_fold(planner, column, column->type->simple_aggregate, err));
    }
    return table->kind == TABLE_SUMMING ? plan_summing(planner, args, err) : check_dimensions(planner, err);
}
