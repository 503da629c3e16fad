/* Values from text. The text needs no padding; scan.h has the inline fast paths.
 *
 * Each function appends one row to a flat column, or fails and leaves the column as it was. An error quotes the value
 * and gives the cause; the caller adds the row and the column. `err` may be NULL where the cause is of no interest.
 * `zone` serves types that name none. */
#pragma once

#include "engine/columns/column.h"

typedef enum ParseRules {
    /* ClickHouse's CAST from String: integers wrap, and dates beyond a type's range are clamped. */
    PARSE_CAST,
    /* The same, except that a number which the type cannot hold is refused. */
    PARSE_ACCURATE,
    /* Kafka, INSERT and files. Takes 3.0 and 3e2 as integers, booleans in any case, ISO 8601, and epochs whose size
     * gives their unit. Nothing is wrapped, clamped or guessed. */
    PARSE_INPUT,
    /* As PARSE_CAST, but times may also be in the spellings of parseDateTimeBestEffort, the day or the month first. */
    PARSE_BEST_EFFORT,
    PARSE_BEST_EFFORT_US,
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
