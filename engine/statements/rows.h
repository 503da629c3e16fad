/* Small results, written value by value: each call fills the next column, and the last column ends the row. */
#pragma once

#include "engine/columns/batch.h"

typedef struct Rows {
    Batch *batch;
    size_t column;
} Rows;

/* From a list such as "name String, size UInt64", which must be well formed. */
Schema schema_from_text(Arena *arena, const char *fields);

static inline Rows rows_new(const Schema *schema) { return (Rows){batch_new_empty(schema)}; }
static inline void rows_release(Rows *rows) { batch_release(&rows->batch); }

void rows_add_bytes(Rows *rows, Str bytes);
void rows_add_text(Rows *rows, const char *text); /* NULL gives the empty string. */
void rows_add_number(Rows *rows, uint64_t number);
void rows_add_float(Rows *rows, double number);
void rows_add_optional(Rows *rows, bool present, uint64_t number); /* NULL or zero unless present. */
void rows_add_time(Rows *rows, int64_t ns);                        /* To a DateTime; 0 is absent. */
