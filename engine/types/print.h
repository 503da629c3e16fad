/* Values as text, exactly as ClickHouse writes them. Columns have any form. `zone` serves types that name none. */
#pragma once

#include "engine/columns/column.h"

/* As toString gives it: nothing is quoted or escaped, except inside arrays, tuples and maps. NULL is "NULL". */
void print_value(Buffer *out, const Column *column, size_t row, const TimeZone *zone);
/* As inside an array: strings, times, enums, UUIDs and addresses are escaped and in single quotes. */
void print_quoted_value(Buffer *out, const Column *column, size_t row, const TimeZone *zone);
/* Appends each value of a flat column of integers, of up to 8 bytes, to a column of strings. NULLs are ignored. */
void print_integers(Column *out, const Column *integers);
/* With backslash escapes, as in TabSeparated; and the same in single quotes. */
void print_escaped(Buffer *out, Str text);
void print_quoted(Buffer *out, Str text);
/* In backquotes, unless it is a plain word that SQL cannot mistake for a keyword. */
void print_identifier(Buffer *out, Str name);
void print_literal(Buffer *out, const Literal *literal); /* As in a column's name: 1, 1., 'a', NULL. */

/* These write into at least SPELL_MAX_BYTES of room, add no NUL, and return the end of what they wrote. */
enum { SPELL_MAX_BYTES = 64 };
char *spell_unsigned(char *out, uint64_t value);
char *spell_signed(char *out, int64_t value);
char *spell_padded(char *out, uint64_t value, unsigned digits); /* The last `digits` digits, with leading zeros. */
char *spell_double(char *out, double value); /* The shortest text that reads back the same; inf, -inf or nan. */
char *spell_float(char *out, float value);
char *spell_decimal(char *out, Int128 value, unsigned scale); /* Without trailing zeros. */
char *spell_date(char *out, int32_t days);
char *spell_datetime(char *out, int64_t local);
char *spell_uuid(char *out, UInt128 value);
char *spell_ipv4(char *out, uint32_t value);
char *spell_ipv6(char *out, UInt128 value);
/* Any row of a flat, fixed-width column other than of states, ignoring NULLs. An enum gives its number. */
char *spell_value(char *out, const Column *column, size_t row, const TimeZone *zone);
