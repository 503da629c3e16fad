/* The settings of a session or of one statement. Plain data: copy it to change it. */
#pragma once

#include "engine/base/arena.h"
#include "engine/types/type.h"

typedef struct Settings {
    const TimeZone *zone; /* session_timezone; never NULL. */
    bool final;
    bool join_use_nulls;
    bool prefer_column_name_to_alias;
    bool enable_positional_arguments;
    bool allow_nullable_key;
    uint64_t max_block_size; /* Rows per batch from numbers() and from INSERT. */
    uint64_t max_threads;    /* 0 for every core. */
    bool output_format_json_quote_64bit_integers, output_format_json_quote_decimals;
    char format_csv_delimiter;
    bool input_format_binary_read_json_as_string, output_format_binary_write_json_as_string;
    bool output_format_native_write_json_as_string;
    uint64_t client_protocol_version;

    /* For each of these, 0 means no limit. */
    uint64_t readonly, limit, offset, max_result_rows, max_memory_usage;
    double max_execution_time; /* Seconds. */
    bool breaks_on_overflow;   /* result_overflow_mode = 'break'. */

    /* These are not set by settings_set. */
    const char *user;  /* Outlives the engine. */
    Str table_filters; /* additional_table_filters, borrowed from the query that is being planned. */
} Settings;

Settings settings_default(const TimeZone *zone);
/* A setting that only tunes ClickHouse's speed is accepted and changes nothing. One that would change a result that
 * riffle cannot give is refused by name. */
MUST_USE bool settings_set(Settings *settings, const char *name, const Literal *value, Error *err);
MUST_USE bool settings_restore(Settings *settings, const char *name, const Settings *defaults, Error *err);

/* A row of system.settings. */
typedef struct SettingInfo {
    const char *name, *type, *value, *doc;
    bool changed;
} SettingInfo;
/* False past the last setting. */
bool settings_describe(const Settings *settings, size_t index, Arena *arena, SettingInfo *out);
