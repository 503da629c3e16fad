/* What the decoders of Native and RowBinary share. engine/binary_layout.h has the layouts. */
#pragma once

#include "engine/binary_layout.h"
#include "engine/columns/column.h"

/* Whether the input held all that was read. If not, `in->failed` is how a caller tells that more input may mend it. */
MUST_USE bool binary_check_read(const Reader *in, Error *err);
/* The bytes of `count` items, or a failed read. Never overflows. */
Str binary_read_items(Reader *in, uint64_t count, size_t item_bytes);
/* Reads a type's name from a header. */
MUST_USE bool binary_read_type(Reader *in, const Type **out, Error *err);
/* Refuses a type that holds aggregate states, which only riffle's own functions may make. */
MUST_USE bool binary_check_type(const Type *type, Error *err);
/* Appends `count` values of a type that is neither array nor tuple to `out`, or skips them if that is NULL. JSON comes
 * as text. A row that is 1 in `nulls`, which may be NULL, has filler. Values that the type cannot hold are refused. */
MUST_USE bool binary_read_scalars(Reader *in, const Type *type, size_t count, const uint8_t *nulls, Column *out,
                                  Error *err);
