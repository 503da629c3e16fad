/* Snapshots as a store's entries. Numbers are varints, and texts have a varint length.
 *
 *   o <id>              a definition: text, file, zone, detached, join_use_nulls, then column and stored name in pairs
 *   p <part id>         a part, which the entry holds: its table's id, its arrival
 *   d <part id> <n>     the n-th list of that part's dead rows: when the first died, then the gaps between the rows
 *   n <key>             a note: its value
 *
 * Only the holder of the commit lock uses this. */
#pragma once

#include "engine/catalog/snapshot.h"

typedef struct Stored Stored;

/* Gives the snapshot of the last commit. Its version is 0. */
MUST_USE bool stored_open(const Engine *engine, Stored **out, Snapshot **snapshot, Error *err);
void stored_release(Stored **stored);
/* Commits what differs. `before` is what was committed last; `after` has no fresh parts in durable tables. */
MUST_USE bool stored_commit(Stored *stored, const Snapshot *before, const Snapshot *after, Error *err);
/* A copy of the last commit, with an empty note added. It needs no lock. */
MUST_USE bool stored_back_up(Store *store, const char *directory, Str note_key, const _Atomic(bool) *cancelled,
                             Error *err);
