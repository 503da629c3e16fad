/* Applies the pipeline files again on request. It has a thread of its own, because that waits for the disk. */
#pragma once

#include "daemon/config.h"

typedef struct ReloadStatus {
    bool is_reloading;
    uint64_t count, refusals;
    int64_t last_seconds; /* When the last one ended; 0 before the first. */
    ErrorText refusal;    /* Why the last one was refused; empty if it was not. */
} ReloadStatus;

typedef struct Reloader Reloader;

Reloader *reloader_new(Engine *engine, const Config *config); /* Both are borrowed. */
void reloader_release(Reloader **reloader);                   /* Waits for a reload that has begun. */

/* These do not block. Requests that come during a reload share one more. */
void reloader_request(Reloader *reloader);
ReloadStatus reloader_status(Reloader *reloader);
