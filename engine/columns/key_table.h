/* Numbers distinct rows of key columns 0, 1, 2... in order of first appearance. It is the one hash table behind GROUP
 * BY, DISTINCT, IN, joins and dictionaries. Key columns have any form, and the layouts of the table's types. */
#pragma once

#include "engine/columns/batch.h"

typedef struct KeyTable KeyTable;
#define KEY_ABSENT UINT32_MAX

KeyTable *key_table_new(const Type *const *types, size_t type_count);
void key_table_release(KeyTable **table);
/* Writes the number of each row's key to `ids`, adding keys that are new. One thread at a time. */
MUST_USE bool key_table_insert(KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids, Error *err);
/* Like insert, but gives KEY_ABSENT for a new key. Threads may do this together. */
void key_table_find(const KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids);
size_t key_table_count(const KeyTable *table);
/* Row i holds key i. Nothing may be inserted while the caller keeps a reference to these columns. */
const Batch *key_table_keys(const KeyTable *table);
