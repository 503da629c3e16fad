/* A column of any type as bytes. The reader knows the type and the number of rows.
 *
 *   nullable          the number of NULLs; if there are any, a list of 0 and 1; then the other rows, as below
 *   integer           list; for 16 bytes, one of the low halves and one of the high
 *   float, string     see float_codec.h and string_codec.h
 *   aggregate state   spans, the saved states
 *   array, map        spans, the column of elements
 *   tuple             the column of each field
 */
#pragma once

#include "engine/columns/column.h"

/* The column has any form. */
void column_encode(const Column *column, Buffer *out);
/* Encodes, as a column of their own, the states from `begin` on until they pass `target_bytes`. Returns how many. */
size_t column_encode_states(const Column *states, size_t begin, size_t target_bytes, Buffer *out);
/* Decodes the rising `rows` of `count`, or all if that is NULL, in any form. PADDING_BYTES must follow the input. */
MUST_USE bool column_decode(Reader *in, const Type *type, size_t count, const Selection *rows, Column **out,
                            Error *err);
