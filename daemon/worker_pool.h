/* The threads that the engine borrows for work that splits into tasks. */
#pragma once

#include "engine/base/workers.h"

/* `count` includes the thread that calls; the others start when they are first needed. */
Workers *worker_pool_new(size_t count);
void worker_pool_release(Workers **workers); /* No run may be in progress. */
