/* What the engine needs from storage. A store keeps immutable parts, and a small map of entries that changes in atomic
 * commits. It knows nothing of tables, keys or offsets: those are entries. Any thread may call anything. */
#pragma once

#include "engine/columns/batch.h"

/* Rows in granules, each column of which can be read alone. */
typedef struct Part Part;
struct Part {
    RefCount refs;
    const struct PartOps *ops;
    uint64_t id;          /* Unique in its store, for good. 0 for rows that are only in memory. */
    const char *disk;     /* NULL for the default one. */
    uint64_t rows, bytes; /* Bytes as stored. */
    Schema schema;
    size_t granule_count;
    uint64_t *granule_starts; /* The first row of each, then `rows`. */
    Schema summary_schema;
    Batch *summary; /* One row per granule, kept in memory: the indexes. The engine decides its columns. */
};

typedef struct PartOps {
    /* Reads a column of a granule in any form: the rising `rows` of it, or all if that is NULL. */
    bool (*read)(const Part *part, size_t granule, size_t column, const Selection *rows, Column **out, Error *err);
    void (*destroy)(Part *part);
} PartOps;

static inline Part *part_retain(const Part *part) {
    ref_retain(&((Part *)part)->refs);
    return (Part *)part;
}
static inline void part_release(Part **part) {
    Part *dying = TAKE(*part);
    if (dying && ref_drop(&dying->refs)) dying->ops->destroy(dying);
}

/* Builds one part. One thread at a time. After a failure, only release is allowed. */
typedef struct PartWriter PartWriter;
struct PartWriter {
    /* Adds a granule. The batch has rows, and its columns have any form. */
    bool (*append)(PartWriter *writer, const Batch *granule, Error *err);
    /* Adds a granule of a stored part with the same schema, without decoding it. */
    bool (*copy)(PartWriter *writer, const Part *from, size_t granule, Error *err);
    /* The part can be read at once. It is durable only when a commit names it, and vanishes if none does. */
    bool (*finish)(PartWriter *writer, const Schema *summary_schema, const Batch *summary, Part **out, Error *err);
    void (*destroy)(PartWriter *writer);
};
static inline void part_writer_release(PartWriter **writer) {
    PartWriter *dying = TAKE(*writer);
    if (dying) dying->destroy(dying);
}

typedef struct PartOptions {
    const Schema *schema;
    const int *zstd_levels; /* Per column, from CODEC: 0 lets the store choose. May be NULL. */
    const char *disk;       /* NULL for the default one. */
} PartOptions;

/* A part is kept while some entry holds it, and its space is reclaimed once none does and nobody reads it. */
typedef struct StoreEntry {
    Str key, value;
    Part *part; /* May be NULL. */
    bool erase; /* In a commit: removes the key. */
} StoreEntry;

typedef struct Store Store;
struct Store {
    /* Visits the entries of the last commit, in no order. */
    bool (*load)(Store *store, bool (*visit)(void *context, const StoreEntry *entry, Error *err), void *context,
                 Error *err);
    bool (*begin_part)(Store *store, const PartOptions *options, PartWriter **out, Error *err);
    /* Makes all the changes durable, or none, and may then be tried again. After CANNOT_FSYNC nobody knows which, so
     * every later commit fails too and the process must start afresh. */
    bool (*commit)(Store *store, const StoreEntry *changes, size_t count, Error *err);
    /* Makes a new directory that holds the last commit and one more entry, with no part. Commits go on meanwhile.
     * `cancelled` may be NULL. */
    bool (*back_up)(Store *store, const char *directory, const StoreEntry *extra, const _Atomic(bool) *cancelled,
                    Error *err);
    bool (*has_disk)(Store *store, const char *name);
    void (*destroy)(Store *store); /* After all its parts are released. */
};
static inline void store_release(Store **store) {
    Store *dying = TAKE(*store);
    if (dying) dying->destroy(dying);
}
