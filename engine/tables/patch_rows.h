/* The table setting merge_patch: a row's JSON is a patch to that of the row with the same key. */
#pragma once

#include "engine/tables/shadow.h"
#include "engine/tables/table.h"

MUST_USE bool check_patches(const Table *table, const Batch *rows, Error *err);
/* The rows that each key has after each of these in turn. The shadow has every stored column of the live rows, and
 * row i has the key ids[i]. `doomed` is as in Upsert; a late row loses its flag, since it takes the live row's columns.
 */
Batch *apply_patches(const Table *table, Shadow *shadow, const uint32_t *ids, const Batch *rows, uint8_t *doomed,
                     size_t key_count);
