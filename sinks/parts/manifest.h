/* The committed entries in memory, and the payloads of the log records that lead to them. A payload is a series of
 * operations, each a byte and then varints and sized bytes:
 *
 *   NEXT_ID   the lowest part id that was never given out
 *   PART      id, disk (empty for the default), bytes, contents (empty if it has a file)
 *   PUT       key, value, part id or 0
 *   ERASE     key
 *
 * A PART comes before the PUT of any part that no entry held when the record began. One thread at a time. */
#pragma once

#include "sinks/parts/disk_part.h"

typedef struct Manifest {
    PartHome *home;
    GHashTable *entries; /* A set of StoreEntry, by key. Each has a reference to its part. */
    GHashTable *parts;   /* Those that entries hold, by id. */
    uint64_t bytes;      /* About what a checkpoint would take. */
    _Atomic(uint64_t) next_part_id;
} Manifest;

void manifest_init(Manifest *manifest, PartHome *home);
void manifest_release(Manifest *manifest);

typedef VEC(Part *) HeldParts;
void held_parts_release(HeldParts *parts);

/* Appends the payload that makes the changes. */
void manifest_describe(const Manifest *manifest, const StoreEntry *changes, size_t count, Buffer *out);
/* Makes the changes. The references that entries gave up go to `dropped`. */
void manifest_apply(Manifest *manifest, const StoreEntry *changes, size_t count, HeldParts *dropped);
/* Applies a payload. The parts that it brings are not loaded, and those with files not placed. */
MUST_USE bool manifest_replay(Manifest *manifest, Str payload, Error *err);

/* Gives out payloads of bounded size that rebuild the manifest, which must not change meanwhile. */
typedef struct Checkpoint {
    const Manifest *manifest;
    GHashTableIter entries;
    GHashTable *described; /* Parts. */
    bool is_done;
} Checkpoint;
void checkpoint_init(Checkpoint *checkpoint, const Manifest *manifest);
void checkpoint_release(Checkpoint *checkpoint);
bool checkpoint_next(void *checkpoint, Buffer *out); /* A NextRecord. */
