/* Whatever runs a terminal's statements: a session in this process, or a daemon. */
#pragma once

#include "engine/formats.h"
#include "engine/query/exec.h"

typedef struct ScriptJob {
    Str script;         /* PADDING_BYTES after it can be read. */
    ByteSource *data;   /* May be NULL. */
    Progress *progress; /* May be NULL. */
    void *context;
    bool (*write)(void *context, Str bytes, Error *err);
} ScriptJob;

typedef struct ScriptRunner {
    void *context;
    bool (*set)(void *context, const char *name, Str value, Error *err); /* As session_set. */
    bool (*run)(void *context, const ScriptJob *job, Error *err);
    /* From another thread, during a run: brings the counts up to date and passes on a cancellation. May be NULL. */
    void (*follow)(void *context, Progress *progress);
} ScriptRunner;
