/* The inside of an Engine, for the code under engine/. Locks are taken in the order in which they are declared. */
#pragma once

#include "engine/base/lock.h"
#include "engine/catalog/snapshot.h"

#include <glib.h>

typedef struct SourceProgress {
    uint64_t source_id;
    int64_t until_ns;
} SourceProgress;

struct Engine {
    EngineHost host;
    Settings settings;                 /* The server's. */
    _Atomic(int64_t) fake_now_ns;      /* SYSTEM SET FAKE TIME; 0 while the clock is real. */
    _Atomic(int64_t) next_ttl_pass_us; /* On the monotonic clock. */
    _Atomic(size_t) next_merge_turn;   /* An object's index. */
    struct Refreshes *refreshes;
    struct Dictionaries *dictionaries;

    Mutex commit_mutex; /* Held by whoever is committing. Guards `stored`. */
    struct Stored *stored;
    Mutex write_mutex; /* Held by the one open Change. */

    Mutex process_mutex; /* Guards `processes`. */
    GQueue processes;

    Mutex mutex; /* Guards the rest, and is held only briefly. */
    struct QueryLog *query_log;
    pthread_cond_t committed;
    Snapshot *latest, *durable;
    VEC(struct WaitingInsert *) waiting_inserts;
    VEC(SourceProgress) source_progress;
    uint64_t fresh_bytes;   /* In durable tables of `latest`. */
    uint64_t sealing_bytes; /* Those of them that the running commit is dealing with. */
    uint64_t commits;
    int64_t last_commit_ns, last_commit_duration_ns;
    Durations commit_durations;
    Error commit_error; /* ERR_NONE unless the last commit failed. */
    bool merges_behind;
    Error merge_error; /* The latest since they fell behind, or ERR_NONE. */
    bool merges_stopped;
    VEC(uint64_t) merge_exceptions; /* The ids of the tables for which the opposite holds. */
};

int64_t engine_now_ns(const Engine *engine);
void engine_notify(const Engine *engine, EngineEvent event);
void engine_set_merges_stopped(Engine *engine, const Object *table_or_all, bool stopped);
/* SYSTEM SET FAKE TIME: freezes the clock at `now_ns`, and does whatever fell due. */
MUST_USE bool engine_set_fake_time(Engine *engine, int64_t now_ns, Error *err);
/* Whether sources may deliver, or else why not. The caller holds `mutex`. */
MUST_USE bool engine_has_room(const Engine *engine, Error *err);
