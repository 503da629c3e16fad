/* Numbers the keys of a replacing table, and keeps a few bytes with each. A KeyTable is built for batches that come and
 * go; this lives as long as the table and holds every key, so it is built for size and for few cache misses:
 *
 *     bucket, one cache line:  | 12 tags | count | 12 ids |        record:  | payload | key |
 *
 * A key of fixed-width columns lies in its record. Any other is serialised, and the record points to it. */
#pragma once

#include "engine/columns/column.h"

enum { KEY_PAYLOAD_BYTES = 16 };

typedef struct KeyMap {
    size_t count;
    size_t key_bytes; /* In a record. */
    bool is_inline;
    Pages records, buckets;
    size_t bucket_count;
    Arena *arena; /* For the serialised keys. */
} KeyMap;

/* A map starts as {0}, and takes its key's types from the first columns that it is given. */
void key_map_release(KeyMap *map);
/* Writes the number of each row's key to `ids`. A new key's payload is zeroed. */
MUST_USE bool key_map_insert(KeyMap *map, Column *const *keys, size_t key_count, size_t rows, uint32_t *ids,
                             Error *err);

static inline void *key_map_payload(const KeyMap *map, uint32_t id) {
    return map->records.data + id * (KEY_PAYLOAD_BYTES + map->key_bytes);
}
