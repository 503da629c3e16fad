/* Some columns of each key's live row, in memory. Reading displaced rows back from parts would decode a granule for
 * each one. Rows are only appended; those that have been superseded go once they are a third of all. */
#pragma once

#include "engine/columns/batch.h"

#define NO_ROW UINT32_MAX

/* Starts as {0}. */
typedef struct Shadow {
    Batch *rows;                  /* Flat, with the slots of the table's rows. */
    Buffer places;                /* For each key id, its row or NO_ROW. */
    bool has_malformed_documents; /* In the merge_patch column, from before it was one. */
} Shadow;

void shadow_release(Shadow *shadow);
/* Appends the flagged columns of some rows, which no key points to yet, and returns the place of the first. It may move
 * the earlier rows. */
uint32_t shadow_append(Shadow *shadow, const bool *columns, const Batch *rows, size_t key_count);
static inline uint32_t *shadow_places(const Shadow *shadow) { return (uint32_t *)shadow->places.data; }
