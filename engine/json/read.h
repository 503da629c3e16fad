/* JSON values into columns, by the rules for input: what plainly means a value is converted, and the rest refused. */
#pragma once

#include "engine/columns/column.h"

/* Appends a scanned value to a flat column of any type; null gives the default. A failure may leave part of a nested
 * value behind, which column_truncate removes. `zone` serves types that name none. */
MUST_USE bool json_read_value(Column *column, Str value, const TimeZone *zone, Buffer *scratch, Error *err);

/* The member of an object with this name, or failing that the first whose name differs only in case. */
MUST_USE bool json_member_in_any_case(Str value, Str name, Buffer *scratch, Str *out);
