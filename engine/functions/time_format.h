/* Formats of % codes for times, as in MySQL: %i is the minute and %M the month's name. */
#pragma once

#include "engine/functions/time_series.h"

typedef enum TimeField {
    FIELD_NONE, /* A byte that stands for itself. */
    FIELD_YEAR,
    FIELD_SHORT_YEAR,
    FIELD_CENTURY,
    FIELD_ISO_YEAR,
    FIELD_SHORT_ISO_YEAR,
    FIELD_ISO_WEEK,
    FIELD_QUARTER,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_YEAR_DAY,
    FIELD_ISO_WEEKDAY,
    FIELD_WEEKDAY,
    FIELD_HOUR,
    FIELD_HOUR_OF_12,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_MICROSECOND,
    FIELD_MONTH_NAME,
    FIELD_WEEKDAY_NAME,
    FIELD_HALF_DAY,
    FIELD_OFFSET,
    FIELD_COUNT,
} TimeField;

typedef struct Step {
    TimeField field;
    uint8_t width;     /* Of a number or a shortened name; 0 for as much as it takes. */
    bool may_be_short; /* Whether reading takes fewer digits too. */
    char filler;       /* What pads a number, though a space is only read; for FIELD_NONE, the byte. */
} Step;

typedef struct TimeFormat {
    Clock clock;
    size_t time_arg;
    Str text;
    Step *steps;
    size_t step_count;
} TimeFormat;

enum { SHORT_NAME_BYTES = 3, HALF_DAY_HOURS = 12 };

/* Sets `text` and the steps. */
MUST_USE bool time_format_compile(TimeFormat *format, Arena *arena, Str text, Error *err);
