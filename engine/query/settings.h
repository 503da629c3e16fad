/* The settings of a session or of one statement. Plain data: copy it to change it. */
#pragma once

#include "engine/types/type.h"

typedef struct Settings {
    const TimeZone *zone; /* session_timezone; never NULL. */
    bool final;
    bool join_use_nulls;
    uint64_t max_block_size; /* Rows per batch from numbers() and from INSERT. */
    uint64_t max_threads;    /* 0 for every core. */
    bool output_format_json_quote_64bit_integers;
    char format_csv_delimiter;
} Settings;

Settings settings_default(const TimeZone *zone);
/* A setting that only tunes ClickHouse's speed is accepted and changes nothing. One that would change a result that
 * riffle cannot give is refused by name. */
MUST_USE bool settings_set(Settings *settings, const char *name, const Literal *value, Error *err);
