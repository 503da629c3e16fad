/* Writing JSON as ClickHouse does. */
#pragma once

#include "engine/columns/column.h"
#include "engine/query/settings.h"

/* Appends `text` in quotes. As in ClickHouse, `/`, U+2028 and U+2029 are escaped too. */
void json_write_string(Buffer *out, Str text);
/* Appends one value of a column of any form. */
void json_write_value(Buffer *out, const Column *column, size_t row, const Settings *settings);
