/* Writing JSON as ClickHouse does. */
#pragma once

#include "engine/columns/column.h"
#include "engine/query/settings.h"

/* Appends `text` in quotes. As in ClickHouse, `/`, U+2028 and U+2029 are escaped too. */
void json_write_string(Buffer *out, Str text);
void json_write_padded_string(Buffer *out, Str text); /* Faster, for text in a column or a Buffer. */
/* Appends one value of a column of any form. */
void json_write_value(Buffer *out, const Column *column, size_t row, const Settings *settings);

/* Puts each item of a tuple, map or object on a line of its own, for a value that is itself `depth` steps in. */
typedef struct JsonIndent {
    const char *step; /* NULL keeps everything on one line. */
    size_t depth;
} JsonIndent;
void json_write_indented(Buffer *out, const Column *column, size_t row, const Settings *settings, JsonIndent indent);

/* Appends a scanned value as JSONExtractRaw gives it: no spaces, the fewest escapes, and the shortest numbers. */
void json_write_compact(Buffer *out, Str value, Buffer *scratch);
/* Appends a scanned number at its shortest. False, having appended it as it is, if 64 bits cannot hold it. */
bool json_write_number(Buffer *out, Str number);
