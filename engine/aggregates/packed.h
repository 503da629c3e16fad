/* A value of any type but a state, as a run of at least one byte. This is a stored format.
 *
 *   nullable      1 for NULL, or 0 and the value
 *   fixed width   its bytes
 *   string        a varint length and the bytes
 *   array, map    a varint count and the elements
 *   tuple         its fields, or one zero byte if it has none
 *
 * `type` says which levels are nullable, whatever the column says. Columns are flat, and packed bytes are followed by
 * PADDING_BYTES that may be read. */
#pragma once

#include "engine/columns/column.h"

void packed_append(Buffer *out, const Type *type, const Column *column, size_t row);

/* Every row of some columns, each row's values end to end. */
typedef struct PackedRows {
    Buffer bytes;
    uint64_t *offsets;
} PackedRows;
PackedRows packed_rows(const Type *const *types, Column *const *columns, size_t column_count, size_t rows);
void packed_rows_release(PackedRows *rows);
static inline Str packed_range(const PackedRows *rows, size_t begin, size_t end) {
    return str_slice(buffer_str(&rows->bytes), rows->offsets[begin], rows->offsets[end]);
}

/* Steps over one value of bytes that are not trusted. A malformed one fails the reader. */
void packed_skip(const Type *type, Reader *in);
/* Appends one value to `out`, and returns where it ended. */
const char *packed_read(const Type *type, const char *packed, Column *out);
/* Appends all the values, of which there are at most `count_max`. */
void packed_read_all(const Type *type, Str packed, size_t count_max, Column *out);
/* In the order of column_compare. */
int packed_compare(const Type *type, const char *a, const char *b);
