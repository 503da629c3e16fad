/* Rows in memory, as columns of equal length, and the names and types that describe them. */
#pragma once

#include "engine/columns/column.h"

typedef struct Field {
    const char *name;
    const Type *type;
} Field;

typedef VEC(Field) Schema;
#define NOT_FOUND SIZE_MAX
size_t schema_find(const Schema *schema, const char *name); /* An index, or NOT_FOUND. */
bool schema_equal(const Schema *a, const Schema *b);

/* Frozen once shared. It may have rows and no columns. A column that nothing reads may be NULL, and stays so. */
typedef struct Batch {
    RefCount refs;
    size_t rows, column_count;
    Column *columns[];
} Batch;

typedef VEC(Batch *) BatchList;
void batch_list_release(BatchList *list); /* The batches too. */

enum { BATCH_ROWS = 8192 }; /* What producers aim for: a few columns of this many rows fit the L2 cache. */

Batch *batch_new(size_t column_count, size_t rows); /* The caller moves a reference into each slot. */
Batch *batch_new_empty(const Schema *schema);       /* Flat columns to append to; the caller keeps `rows` in step. */
Batch *batch_retain(const Batch *batch);
void batch_release(Batch **batch);
size_t batch_bytes(const Batch *batch);

Batch *batch_gather(const Batch *batch, const uint32_t *rows, size_t count);
Batch *batch_select(const Batch *batch, Selection rising_rows); /* Free when that is every row. */
Batch *batch_slice(const Batch *batch, size_t begin, size_t count);
Batch *batch_concat(Batch *const *batches, size_t count); /* At least one. */
