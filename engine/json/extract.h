/* JSON values into columns as the JSONExtract functions convert them, which is looser than the rules for input: 3.7 is
 * the integer 3, and what cannot be converted is the default. */
#pragma once

#include "engine/columns/column.h"
#include "engine/json/scanner.h"

/* Starts with a zone and otherwise zeroed. One thread. */
typedef struct Extractor {
    const TimeZone *zone;
    Buffer scratch, text, number;
    JsonTrail *trail; /* Followed where opening a document has to scan it. May be NULL. */
} Extractor;
void extractor_release(Extractor *extractor);

/* The value in a row of a String or JSON column. False where ClickHouse's functions see broken JSON, which includes
 * half a surrogate pair and a number that 64 bits cannot hold. */
MUST_USE bool extractor_open(Extractor *extractor, const Column *documents, size_t row, Str *value);

/* Appends a scanned value to a flat column; or appends nothing and returns false, if it cannot be converted. */
MUST_USE bool extract_value(Extractor *extractor, Column *column, Str value);
/* Appends the value's JSON text to a String column. */
void extract_raw(Extractor *extractor, Column *column, Str value);
/* Fails with ILLEGAL_TYPE_OF_ARGUMENT for a type that extract_value cannot fill. */
MUST_USE bool extract_check_type(const Type *type, Error *err);
