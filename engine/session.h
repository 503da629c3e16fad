/* Running SQL. A session holds the current database and settings, and serves one thread at a time. */
#pragma once

#include "engine/engine.h"

typedef struct Session Session;

typedef struct Request {
    Str script;         /* PADDING_BYTES after it can be read. */
    const char *origin; /* The script's file name for errors, or NULL. */
    ByteSource *data;   /* The rows of an INSERT ... FORMAT that has none in the script. May be NULL. */
    const char *default_format;
    bool read_only;
    Progress *progress; /* May be NULL. */

    void *context;
    void (*begin_result)(void *context, const OutputFormat *format); /* May be NULL. */
    bool (*write)(void *context, Str bytes, Error *err);
} Request;

Session *session_new(Engine *engine);
void session_release(Session **session);
MUST_USE bool session_use(Session *session, const char *database, Error *err);
/* A setting, or with the prefix "param_" the value of a {name:Type} parameter. */
MUST_USE bool session_set(Session *session, const char *name, Str value, Error *err);
/* Runs the statements in order and stops at the first error, which comes with its place. What a statement wrote is
 * durable before the next one starts. */
MUST_USE bool session_run(Session *session, const Request *request, Error *err);
