/* The inside of a Change, and the kind that the engine uses for itself. */
#pragma once

#include "engine/catalog/build.h"
#include "engine/catalog/change.h"
#include "engine/engine_state.h"
#include "engine/tables/removal.h"
#include "engine/tables/rewrite.h"

/* Fresh rows are committed early once they take this much memory, and sources wait at a multiple of it. */
enum { SEAL_BYTES = 16 << 20, FRESH_BYTES_MAX = 3 * SEAL_BYTES };

struct Change {
    Engine *engine;
    bool holds_commit_lock;
    Snapshot *draft;    /* NULL once published. */
    Snapshot *replaced; /* By publishing. It is freed after the locks are. */
    Exec exec;
    Arena *arena;
    Blueprints blueprints;                /* Empty unless definitions were edited since the last rebuild. */
    VEC(KeyIndex *) key_indexes;          /* That it may have changed in place. */
    VEC(FollowerState *) follower_states; /* Likewise. */
    bool has_messages;                    /* It has added to the outbox. */
    const Object *resyncing;              /* The table for whose sake a follower is being built again, or NULL. */
    bool is_setting_aside;                /* Dead letters are being inserted, and any that those cause are not kept. */
};

/* For Kafka's rows and for upkeep, which are visible at once and durable with the next commit. It does not wait for a
 * running commit, and must not edit definitions. */
Change *change_begin_quick(Engine *engine);
/* `to_be_stored` is false if a restart would lose nothing without it. */
void change_publish(Change *change, bool to_be_stored);

void change_keep_catalog(Change *change); /* The draft's, for as long as the change lives. */
TableData *change_edit_data(Change *change, const Object *table);
/* Adds whole rows to a table, past its ordinary views. Of a replacing table's, the `doomed` die as soon as they have
 * displaced their keys' rows. */
MUST_USE bool change_append(Change *change, const Object *table, const Batch *rows, Selection doomed, Error *err);
/* Kills rows that were found on a snapshot, skipping parts that have gone since. */
MUST_USE bool change_remove(Change *change, const Object *table, const Removals *removals, Error *err);
/* Seals the fresh parts of a table in the draft, or with NULL of all. */
MUST_USE bool change_seal(Change *change, const Object *table, Error *err);
/* Writes anew the parts that hold a column under another type than its table's, or lack one with a default such as
 * now(). */
MUST_USE bool change_convert_columns(Change *change, const Object *table, Error *err);
