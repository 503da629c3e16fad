/* What a plan is made against, and what one run of it sees. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/wakeup.h"
#include "engine/base/workers.h"
#include "engine/query/settings.h"

typedef struct Catalog Catalog;
typedef struct Engine Engine;
typedef struct Snapshot Snapshot;

typedef struct Planning {
    Arena *arena; /* Holds the plan, which also borrows the catalog and the syntax tree. */
    const Catalog *catalog;
    const char *database; /* For names without one. */
    const Settings *settings;
} Planning;

typedef struct Progress {
    _Atomic(uint64_t) read_rows, read_bytes, written_bytes;
    _Atomic(bool) cancelled;
    /* The statement's thread sets these. */
    int64_t deadline_ms; /* As monotonic_ms; 0 for none. */
    uint64_t written_rows, result_rows, result_bytes;
} Progress;

/* Fails if the statement was cancelled or its time is up. */
MUST_USE static inline bool progress_check(const Progress *progress, Error *err) {
    if (progress->cancelled) return FAIL(err, ERR_QUERY_WAS_CANCELLED, "cancelled");
    if (LIKELY(!progress->deadline_ms || monotonic_ms() < progress->deadline_ms)) return true;
    return FAIL(err, ERR_TIMEOUT_EXCEEDED, "the statement ran for longer than max_execution_time");
}

/* The threads of a run share it. */
typedef struct Exec {
    Engine *engine;
    const Snapshot *snapshot;
    Workers *workers;     /* NULL keeps the run on the calling thread. */
    int64_t now_ns;       /* Since 1970; the same throughout the run. */
    Progress *progress;   /* May be NULL. */
    struct RunState *run; /* The executor's own: the results of subqueries. NULL outside a query. */
} Exec;

/* Call once per batch: fails if the run was cancelled or timed out, or memory is past its limit. */
MUST_USE static inline bool exec_check(const Exec *exec, Error *err) {
    if (exec->progress) TRY(progress_check(exec->progress, err));
    return memory_admit(0, 0, err);
}
