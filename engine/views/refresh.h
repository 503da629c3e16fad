/* Views with REFRESH EVERY or AFTER. A new one is due at once, unless it was created EMPTY. */
#pragma once

#include "engine/catalog/snapshot.h"

typedef struct Refreshes Refreshes; /* The engine's record of them, with its own lock. */
Refreshes *refreshes_new(void);
void refreshes_release(Refreshes **refreshes);

typedef struct RefreshStatus {
    bool running, stopped;
    int64_t last_success_ns, last_attempt_ns, last_duration_ns, next_ns; /* 0 for never. */
    uint64_t read_rows;
    Error error; /* Of the last attempt; ERR_NONE if it succeeded. */
} RefreshStatus;
RefreshStatus refresh_status(Engine *engine, const Snapshot *snapshot, const Object *view);

void refresh_request(Engine *engine, const Object *view); /* SYSTEM REFRESH VIEW: makes it due. */
void refresh_set_stopped(Engine *engine, const Object *view, bool stopped);
/* SYSTEM WAIT VIEW: waits for a running refresh, runs one that is due, and fails if the last one failed. */
MUST_USE bool refresh_wait(Engine *engine, const Object *view, Progress *progress, Error *err);
/* Runs the refreshes that are due, and says whether there were any. A failure goes into its view's status. */
bool refresh_run_due(Engine *engine, Progress *progress);
