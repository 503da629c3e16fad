/* The whole state at one point in history: the catalog, every table's rows, and notes such as Kafka offsets. Frozen
 * once published, so a query needs no lock. A commit stores the difference between two snapshots. */
#pragma once

#include "engine/catalog/catalog.h"
#include "engine/tables/table_data.h"

typedef struct Note {
    RefCount refs;
    Str key, value;
} Note;

struct Snapshot {
    RefCount refs;
    uint64_t version; /* Rises with every change that a commit must store. */
    Catalog *catalog;
    TableData **data;  /* By Object.index; never NULL. */
    VEC(Note *) notes; /* By rising key. */
};

Snapshot *engine_snapshot(Engine *engine); /* The latest. Does not block. */
Snapshot *
engine_durable_snapshot(Engine *engine); /* That of the last commit. It has no fresh parts in durable tables. */
/* A run against `snapshot`, at the present time, with the host's workers. */
Exec engine_exec(Engine *engine, const Snapshot *snapshot, Progress *progress);

Snapshot *snapshot_new(const Catalog *catalog); /* With no rows or notes. */
Snapshot *snapshot_copy(const Snapshot *snapshot);
Snapshot *snapshot_retain(const Snapshot *snapshot);
void snapshot_release(Snapshot **snapshot);

/* The rows of an object, which may come from another version of the catalog. NULL if it has been dropped. */
const TableData *snapshot_data(const Snapshot *snapshot, const Object *object);
/* The place of the first note whose key is not below `key`. */
size_t snapshot_seek_note(const Snapshot *snapshot, Str key);
const Note *snapshot_note(const Snapshot *snapshot, Str key); /* Or NULL. */

/* These change a snapshot that is not published yet. */
TableData *snapshot_edit_data(Snapshot *snapshot, const Object *object);
void snapshot_set_note(Snapshot *snapshot, Str key, Str value);
void snapshot_erase_note(Snapshot *snapshot, Str key);
void snapshot_set_catalog(Snapshot *snapshot, const Catalog *catalog); /* Rows stay with their ids. */
