/* The change feed. A follower is an object whose rows are a function of other tables, and which keeps them so at a cost
 * per change. It runs under the writer's lock, in the same change as its cause, so it is exactly as durable. */
#pragma once

#include "engine/catalog/change.h"
#include "engine/query/query.h"

/* One step in a table's history. A batch has the table's slots, with at least the followed columns, or is NULL. Rows
 * that are marked is_deleted appear like any other. */
typedef struct Delta {
    const Batch *added;     /* In order of arrival. */
    const Batch *displaced; /* By those, if needs_displaced. Some may be among them. */
    const Batch *removed;   /* By DELETE or TTL. */
    const Column *doomed;   /* NULL, or a UInt8 for each added row: 1 if it displaces itself too, and is never seen. */
    bool is_unfinished;     /* More of the same removal follows, and last of all a delta that is empty. */
} Delta;

typedef struct FollowerOps {
    /* Makes the state from the draft's tables, and brings the follower's own rows into line with them. */
    bool (*build)(Change *change, const Object *object, FollowerState **out, Error *err);
    /* The draft already holds the delta. Setting `spoiled` asks for another build before the next one. */
    bool (*apply)(Change *change, const Object *object, FollowerState *state, const Object *table, const Delta *delta,
                  Error *err);
} FollowerOps;

typedef struct Followed {
    const Object *table;
    const bool *columns; /* For each declared one. */
    bool needs_displaced;
} Followed;

struct Follower {
    const FollowerOps *ops;
    VEC(Followed) tables;
    uint64_t plan_hash; /* Set by the catalog: a state outlives a catalog while this stays the same. */
};

/* Whoever changes a table's rows calls the first before, and one of the others after. Resyncing is for changes that
 * have no delta, such as TRUNCATE and UPDATE, and costs a pass over the table. */
MUST_USE bool followers_prepare(Change *change, const Object *table, Error *err);
MUST_USE bool followers_apply(Change *change, const Object *table, const Delta *delta, Error *err);
MUST_USE bool followers_resync(Change *change, const Object *table, Error *err);
MUST_USE bool follower_rebuild(Change *change, const Object *object, Error *err);
/* For a change to a follower that no table has caused. */
MUST_USE bool follower_edit_state(Change *change, const Object *object, FollowerState **out, Error *err);

/* Reads the rows of the draft's table that a SELECT would show, a batch at a time, with the flagged columns. */
MUST_USE bool change_read_table(Change *change, const Object *table, const bool *columns, const Expr *filter,
                                BatchSink sink, Error *err);
/* The same from the exec's snapshot. */
MUST_USE bool exec_read_table(const Exec *exec, const Object *table, ScanRequest request, BatchSink sink, Error *err);
/* `key IN (its values in these rows)`, or NULL where a NULL could be among them. */
MUST_USE bool key_is_among(Arena *arena, const Table *table, size_t key, const Batch *rows, const Expr **out,
                           Error *err);
/* The followed columns of at least the rows that share a key with one of `rows`. NULL if there are none. */
MUST_USE bool read_rows_near_keys(Change *change, const Object *table, const Batch *rows, Batch **out, Error *err);
