/* The engine starts no threads. Its host lends it some through this interface. */
#pragma once

#include "engine/base/error.h"

/* `worker` is below workers_count, and no two tasks of one run use the same value at once. */
typedef bool (*TaskFn)(void *context, size_t task, size_t worker, Error *err);

typedef struct Workers {
    size_t count; /* The calling thread included. */
    /* Calls `body(context)` on the calling thread and on up to `helpers` idle ones, and returns when all calls have.
     * It never waits for a thread to become idle, so runs may nest. */
    void (*enlist)(struct Workers *workers, size_t helpers, void (*body)(void *context), void *context);
} Workers;

static inline size_t workers_count(const Workers *workers) { return workers ? workers->count : 1; }

/* Runs tasks 0 to count - 1, starting them in that order; on the calling thread alone if `workers` is NULL. After a
 * failure no more are started, and the error is that of the lowest task. */
MUST_USE bool workers_run(Workers *workers, size_t count, TaskFn run, void *context, Error *err);
