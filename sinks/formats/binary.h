/* What the encoders of Native and RowBinary share. */
#pragma once

#include "engine/binary_layout.h"
#include "engine/columns/column.h"

/* Appends the value at a row of a flat column whose layout is neither array nor tuple. JSON goes as its text. */
void binary_write_scalar(Buffer *out, const Column *column, size_t row);

/* ---- JSON as ClickHouse keeps it: a list of paths, each with a typed value. The objects must be padded. ---- */

void json_write_row_binary(Buffer *out, Str object);
/* A Native column has two streams, and all of `prefix` is sent before `data`. */
void json_write_native(Buffer *prefix, Buffer *data, const Str *objects, size_t count);

static inline void buffer_append_uint64(Buffer *buffer, uint64_t value) { buffer_append(buffer, &value, sizeof value); }
