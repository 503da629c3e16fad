/* The `open` of each family of output formats, and what its `variant` means. */
#pragma once

#include "engine/formats.h"

typedef enum RowSyntaxName {
    ROWS_TSV,
    ROWS_TSV_RAW,
    ROWS_TSKV,
    ROWS_CSV,
    ROWS_VALUES,
    ROWS_JSON_LINES,
    ROWS_JSON_COMPACT_LINES,
    ROWS_JSON,
    ROWS_JSON_COMPACT,
} RowSyntaxName;
enum { ROWS_WITH_NAMES = 1 << 8, ROWS_WITH_TYPES = 1 << 9 };
/* The variant is a RowSyntaxName with those flags. */
Encoder *row_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings);

/* The variant has only those flags. */
Encoder *row_binary_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings);
Encoder *native_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings);

typedef enum TableStyle { TABLE_RULED, TABLE_COMPACT } TableStyle;
Encoder *pretty_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings);

Encoder *vertical_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings);

/* For encoders that have nothing to write at one end. */
static inline void encoder_begin_silently(Encoder *encoder, Buffer *out) {}
static inline void encoder_end_silently(Encoder *encoder, const RunStatistics *statistics, Buffer *out) {}
