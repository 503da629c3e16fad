#include "engine/query/settings.h"

#include "engine/columns/batch.h"
#include "engine/types/parse.h"
#include "engine/types/timezone.h"

#include <glib.h>
#include <inttypes.h>

typedef enum SettingKind {
    SETTING_BOOL,
    SETTING_COUNT,
    SETTING_SECONDS,
    SETTING_OVERFLOW_MODE,
    SETTING_CHAR,
    SETTING_ZONE,
    SETTING_FIXED,   /* Would change results, so only the value that describes riffle is accepted. */
    SETTING_IGNORED, /* Any value gives the same results. */
} SettingKind;

typedef struct SettingDef {
    const char *name;
    SettingKind kind;
    size_t offset;
    const char *value; /* For the last two kinds. */
    const char *doc;
} SettingDef;

#define FIELD(name, kind, doc) {#name, kind, offsetof(Settings, name), NULL, doc}
#define FIXED(name, value) {#name, SETTING_FIXED, 0, value, "Only this value is supported."}
#define IGNORED(name, value) {#name, SETTING_IGNORED, 0, value, "Accepted for compatibility; changes nothing."}

static const SettingDef settings_table[] = {
    {"session_timezone", SETTING_ZONE, offsetof(Settings, zone), NULL, "The zone of times whose type names none."},
    FIELD(final, SETTING_BOOL, "Reads every table as if FINAL followed it."),
    FIELD(join_use_nulls, SETTING_BOOL, "Fills the missing side of an outer join with NULLs instead of defaults."),
    FIELD(prefer_column_name_to_alias, SETTING_BOOL, "A name that is both a column and an alias means the column."),
    FIELD(enable_positional_arguments, SETTING_BOOL, "A number in GROUP BY, ORDER BY or LIMIT BY names a column."),
    FIELD(allow_nullable_key, SETTING_BOOL, "Lets a new table have Nullable columns in its keys."),
    FIELD(max_block_size, SETTING_COUNT, "Rows per batch from numbers() and from INSERT."),
    FIELD(max_threads, SETTING_COUNT, "The most threads for one query; 0 for every core."),
    FIELD(output_format_json_quote_64bit_integers, SETTING_BOOL, "Writes 64-bit integers as strings in JSON."),
    FIELD(output_format_json_quote_decimals, SETTING_BOOL, "Writes Decimals as strings in JSON."),
    FIELD(format_csv_delimiter, SETTING_CHAR, "The character between CSV fields."),
    FIELD(input_format_binary_read_json_as_string, SETTING_BOOL, "Reads JSON in RowBinary as text."),
    FIELD(output_format_binary_write_json_as_string, SETTING_BOOL, "Writes JSON in RowBinary as text."),
    FIELD(output_format_native_write_json_as_string, SETTING_BOOL, "Writes JSON in Native as text."),
    FIELD(client_protocol_version, SETTING_COUNT, "The revision of the format Native that the client reads."),
    FIELD(readonly, SETTING_COUNT, "Above 0, refuses statements that write. It cannot go back to 0."),
    FIELD(limit, SETTING_COUNT, "The most rows to take from the outermost query; 0 for all."),
    FIELD(offset, SETTING_COUNT, "Rows to skip in the outermost query."),
    FIELD(max_result_rows, SETTING_COUNT, "The most rows in a result; 0 for no limit."),
    {"result_overflow_mode", SETTING_OVERFLOW_MODE, offsetof(Settings, breaks_on_overflow), NULL,
     "Whether a result past max_result_rows fails ('throw') or ends there ('break')."},
    FIELD(max_execution_time, SETTING_SECONDS, "The seconds after which a statement fails; 0 for no limit."),
    FIELD(max_memory_usage, SETTING_COUNT, "The most bytes that one statement may hold; 0 for no limit."),
    {"additional_table_filters", SETTING_FIXED, 0, "{}", "Conditions on tables, in a SELECT's own SETTINGS only."},

    FIXED(aggregate_functions_null_for_empty, "0"),
    FIXED(allow_experimental_analyzer, "1"),
    FIXED(any_join_distinct_right_table_keys, "0"),
    FIXED(asterisk_include_alias_columns, "0"),
    FIXED(asterisk_include_materialized_columns, "0"),
    FIXED(cast_keep_nullable, "0"),
    FIXED(count_distinct_implementation, "uniqExact"),
    FIXED(data_type_default_nullable, "0"),
    FIXED(date_time_input_format, "best_effort"),
    FIXED(date_time_output_format, "simple"),
    FIXED(do_not_merge_across_partitions_select_final, "0"),
    FIXED(empty_result_for_aggregation_by_empty_set, "0"),
    FIXED(enable_analyzer, "1"),
    FIXED(enable_global_with_statement, "1"),
    FIXED(extremes, "0"),
    FIXED(flatten_nested, "1"),
    FIXED(group_by_use_nulls, "0"),
    FIXED(input_format_defaults_for_omitted_fields, "1"),
    FIXED(input_format_import_nested_json, "0"),
    FIXED(input_format_null_as_default, "1"),
    FIXED(input_format_skip_unknown_fields, "1"),
    FIXED(insert_null_as_default, "1"),
    FIXED(join_any_take_last_row, "0"),
    FIXED(join_default_strictness, "ALL"),
    FIXED(materialized_views_ignore_errors, "0"),
    FIXED(max_rows_to_read, "0"),
    FIXED(short_circuit_function_evaluation, "enable"),
    FIXED(timeout_overflow_mode, "throw"),
    FIXED(transform_null_in, "0"),

    IGNORED(allow_nondeterministic_mutations, "1"),
    IGNORED(alter_sync, "1"),
    IGNORED(async_insert, "0"),
    IGNORED(async_insert_busy_timeout_ms, "200"),
    IGNORED(async_insert_max_data_size, "10485760"),
    IGNORED(cancel_http_readonly_queries_on_client_close, "0"),
    IGNORED(compile_aggregate_expressions, "0"),
    IGNORED(compile_expressions, "0"),
    IGNORED(database_atomic_wait_for_drop_and_detach_synchronously, "0"),
    IGNORED(distributed_product_mode, "deny"),
    IGNORED(enable_filesystem_cache, "1"),
    IGNORED(enable_http_compression, "1"),
    IGNORED(enable_json_type, "1"),
    IGNORED(enable_lightweight_delete, "1"),
    IGNORED(enable_optimize_predicate_expression, "1"),
    IGNORED(group_by_two_level_threshold, "100000"),
    IGNORED(group_by_two_level_threshold_bytes, "50000000"),
    IGNORED(http_headers_progress_interval_ms, "100"),
    IGNORED(http_zlib_compression_level, "3"),
    IGNORED(input_format_parallel_parsing, "1"),
    IGNORED(insert_deduplicate, "1"),
    IGNORED(insert_distributed_sync, "0"),
    IGNORED(insert_quorum, "0"),
    IGNORED(join_algorithm, "hash"),
    IGNORED(joined_subquery_requires_alias, "0"),
    IGNORED(lightweight_deletes_sync, "2"),
    IGNORED(load_balancing, "random"),
    IGNORED(log_comment, ""),
    IGNORED(log_queries, "1"),
    IGNORED(max_bytes_before_external_group_by, "0"),
    IGNORED(max_bytes_before_external_sort, "0"),
    IGNORED(max_bytes_ratio_before_external_group_by, "0"),
    IGNORED(max_bytes_ratio_before_external_sort, "0"),
    IGNORED(max_final_threads, "0"),
    IGNORED(max_insert_block_size, "1048449"),
    IGNORED(max_insert_threads, "0"),
    IGNORED(max_parser_depth, "1000"),
    IGNORED(max_partitions_per_insert_block, "100"),
    IGNORED(max_query_size, "262144"),
    IGNORED(min_insert_block_size_bytes, "268402944"),
    IGNORED(min_insert_block_size_rows, "1048449"),
    IGNORED(mutations_sync, "0"),
    IGNORED(optimize_aggregation_in_order, "0"),
    IGNORED(optimize_distinct_in_order, "1"),
    IGNORED(optimize_move_to_prewhere, "1"),
    IGNORED(optimize_move_to_prewhere_if_final, "0"),
    IGNORED(optimize_on_insert, "1"),
    IGNORED(optimize_read_in_order, "1"),
    IGNORED(optimize_skip_unused_shards, "0"),
    IGNORED(optimize_throw_if_noop, "0"),
    IGNORED(optimize_trivial_count_query, "1"),
    IGNORED(optimize_use_implicit_projections, "1"),
    IGNORED(optimize_use_projections, "1"),
    IGNORED(output_format_parallel_formatting, "1"),
    IGNORED(parallel_view_processing, "0"),
    IGNORED(prefer_localhost_replica, "1"),
    IGNORED(preferred_block_size_bytes, "1000000"),
    IGNORED(priority, "0"),
    IGNORED(replication_alter_partitions_sync, "1"),
    IGNORED(select_sequential_consistency, "0"),
    IGNORED(send_progress_in_http_headers, "0"),
    IGNORED(stream_flush_interval_ms, "7500"),
    IGNORED(stream_poll_timeout_ms, "500"),
    IGNORED(use_query_cache, "0"),
    IGNORED(use_query_condition_cache, "0"),
    IGNORED(use_skip_indexes, "1"),
    IGNORED(use_skip_indexes_if_final, "1"),
    IGNORED(use_uncompressed_cache, "0"),
    IGNORED(wait_for_async_insert, "1"),
};

/* Whole families that only unlock a feature or steer ClickHouse's planner. */
static const char *const ignored_prefixes[] = {"allow_experimental_", "allow_suspicious_", "query_plan_"};

enum { BLOCK_ROWS_MAX = 1 << 20 };

Settings settings_default(const TimeZone *zone) {
    return (Settings){.zone = zone,
                      .user = "default",
                      .enable_positional_arguments = true,
                      .max_block_size = BATCH_ROWS,
                      .format_csv_delimiter = ','};
}

/* Values arrive as strings over HTTP, so every kind is read from text. Booleans become 0 and 1. */
static char *value_text(const Literal *value) {
    if (value->kind == LITERAL_BOOL || value->kind == LITERAL_UNSIGNED)
        return g_strdup_printf("%" PRIu64, value->unsigned_value);
    if (value->kind == LITERAL_NULL) return g_strdup("NULL");
    if (str_equal_ignoring_case(value->text, STR("true"))) return g_strdup("1");
    if (str_equal_ignoring_case(value->text, STR("false"))) return g_strdup("0");
    return g_strndup(value->text.size ? value->text.data : "", value->text.size);
}

static bool refuse_value(const SettingDef *def, const char *text, const char *expected, Error *err) {
    return FAIL(err, ERR_BAD_ARGUMENTS, "the setting %s takes %s, not %s", def->name, expected,
                excerpt(str_from(text)).text);
}

static bool set_count(Settings *settings, const SettingDef *def, const char *text, Error *err) {
    uint64_t *field = (uint64_t *)((char *)settings + def->offset);
    guint64 count = 0;
    bool is_automatic = field == &settings->max_threads && g_str_has_prefix(text, "auto");
    if (!is_automatic && !g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &count, NULL))
        return refuse_value(def, text, "a whole number", err);
    if (field == &settings->max_block_size) {
        if (!count) return refuse_value(def, text, "a positive number", err);
        count = MIN(count, (guint64)BLOCK_ROWS_MAX);
    }
    if (field == &settings->readonly && *field && !count)
        return FAIL(err, ERR_READONLY, "readonly cannot be turned off");
    *field = count;
    return true;
}

static bool set_seconds(double *field, const SettingDef *def, const char *text, Error *err) {
    double seconds;
    if (!parse_double(str_from(text), &seconds) || !(seconds >= 0 && seconds <= UINT32_MAX))
        return refuse_value(def, text, "a number of seconds", err);
    *field = seconds;
    return true;
}

static bool set_from_text(Settings *settings, const SettingDef *def, const char *text, Error *err) {
    char *field = (char *)settings + def->offset;
    switch (def->kind) {
    case SETTING_BOOL:
        if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0) return refuse_value(def, text, "0 or 1", err);
        *(bool *)field = *text == '1';
        return true;
    case SETTING_COUNT: return set_count(settings, def, text, err);
    case SETTING_SECONDS: return set_seconds((double *)field, def, text, err);
    case SETTING_OVERFLOW_MODE:
        if (strcmp(text, "throw") != 0 && strcmp(text, "break") != 0)
            return refuse_value(def, text, "'throw' or 'break'", err);
        *(bool *)field = !strcmp(text, "break");
        return true;
    case SETTING_CHAR:
        if (strlen(text) != 1) return refuse_value(def, text, "one character", err);
        *field = *text;
        return true;
    case SETTING_ZONE:
        if (*text) return timezone_find(text, &settings->zone, err);
        settings->zone = timezone_system();
        return true;
    case SETTING_FIXED:
        if (!strcmp(text, def->value)) return true;
        error_set(err, ERR_NOT_IMPLEMENTED, "%s = %s is not supported", def->name, excerpt(str_from(text)).text);
        if (def->value[0] == '{') return WITH_HINT(err, "give it in the SETTINGS clause of the SELECT itself");
        return WITH_HINT(err, "riffle always behaves as with %s = %s", def->name, def->value);
    case SETTING_IGNORED: return true;
    }
    UNREACHABLE();
}

bool settings_set(Settings *settings, const char *name, const Literal *value, Error *err) {
    for (size_t i = 0; i < COUNT_OF(settings_table); i++) {
        if (strcmp(settings_table[i].name, name) != 0) continue;
        g_autofree char *text = value_text(value);
        return set_from_text(settings, &settings_table[i], text, err);
    }
    for (size_t i = 0; i < COUNT_OF(ignored_prefixes); i++)
        if (g_str_has_prefix(name, ignored_prefixes[i])) return true;
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(settings_table); i++) suggestion_offer(&suggestion, settings_table[i].name);
    error_set(err, ERR_UNKNOWN_SETTING, "riffle has no setting named %s", excerpt(str_from(name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

static const char *current_value(const Settings *settings, const SettingDef *def, Arena *arena) {
    const char *field = (const char *)settings + def->offset;
    switch (def->kind) {
    case SETTING_BOOL: return *(const bool *)field ? "1" : "0";
    case SETTING_COUNT: return arena_printf(arena, "%" PRIu64, *(const uint64_t *)field);
    case SETTING_SECONDS: return arena_printf(arena, "%.10g", *(const double *)field);
    case SETTING_OVERFLOW_MODE: return *(const bool *)field ? "break" : "throw";
    case SETTING_CHAR: return arena_text(arena, (Str){field, 1});
    case SETTING_ZONE: return timezone_name(settings->zone);
    default: return def->value;
    }
}

bool settings_restore(Settings *settings, const char *name, const Settings *defaults, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Literal value = {LITERAL_STRING, .text = STR("")};
    for (size_t i = 0; i < COUNT_OF(settings_table); i++)
        if (!strcmp(settings_table[i].name, name))
            value.text = str_from(current_value(defaults, &settings_table[i], arena));
    return settings_set(settings, name, &value, err);
}

bool settings_describe(const Settings *settings, size_t index, Arena *arena, SettingInfo *out) {
    if (index >= COUNT_OF(settings_table)) return false;
    const SettingDef *def = &settings_table[index];
    Settings defaults = settings_default(timezone_system());
    const char *value = current_value(settings, def, arena);
    const char *type = g_ascii_isdigit(*value) ? "UInt64" : "String";
    *out = (SettingInfo){def->name, def->kind == SETTING_BOOL ? "Bool" : type, value, def->doc,
                         strcmp(value, current_value(&defaults, def, arena)) != 0};
    return true;
}
