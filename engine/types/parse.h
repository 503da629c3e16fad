/* Values from text. The text needs no padding; scan.h has the inline fast paths.
 *
 * Each function appends one row to a flat column, or fails and leaves the column as it was. An error quotes the value
 * and gives the cause; the caller adds the row and the column. `err` may be NULL where the cause is of no interest.
 * `zone` serves types that name none. */
#pragma once

#include "engine/columns/column.h"

typedef enum ParseRules {
    /* ClickHouse's CAST from String: integers wrap, times beyond a type's range are clamped, and a DateTime may have
     * any spelling that parseDateTimeBestEffort knows. */
    PARSE_CAST,
    PARSE_ACCURATE,    /* The same, except that an integer which the type cannot hold is refused. */
    PARSE_BASIC,       /* As PARSE_ACCURATE, but a DateTime is YYYY-MM-DD hh:mm:ss or an epoch. */
    PARSE_MONTH_FIRST, /* As PARSE_ACCURATE, but 03/04/2024 is in March. */
    /* Kafka, INSERT and files. Takes 3.0 and 3e2 as integers, booleans in any case, ISO 8601, and epochs whose size
     * gives their unit. Nothing is wrapped, clamped or guessed. */
    PARSE_INPUT,
} ParseRules;

/* The whole text as one value of any type, with no quotes or escapes around it. It never gives NULL: each format has
 * its own spelling of that. Arrays, tuples and maps are in their quoted form. */
MUST_USE bool parse_value(Column *column, Str text, ParseRules rules, const TimeZone *zone, Error *err);
/* The whole text as a value is written inside an array: 1, 'a\tb', NULL, [1,2], (1,'a'), {'k':1}. NULL gives the
 * default if the type is not nullable. */
MUST_USE bool parse_quoted_value(Column *column, Str text, ParseRules rules, const TimeZone *zone, Error *err);

/* The nearest double to the whole text, which may also be inf or nan. */
MUST_USE bool parse_double(Str text, double *out);
/* Appends the text with its backslash escapes resolved, as in TabSeparated and in quoted strings. */
void parse_escapes(Buffer *out, Str text);
/* Takes a quoted string off the front of *rest, whose first byte is the quote, and appends what it stands for. False if
 * it does not end. */
MUST_USE bool parse_quoted_text(Str *rest, Buffer *out);
