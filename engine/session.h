/* Running SQL. A session holds the current database and settings, and serves one thread at a time. */
#pragma once

#include "engine/engine.h"

typedef struct Session Session;

typedef struct Setting {
    const char *name;
    Str value; /* Followed by a NUL. */
} Setting;

/* Who runs statements, and the limits that no setting can raise. 0 is no limit. */
typedef struct User {
    const char *name;
    bool read_only;
    double max_execution_time;
    uint64_t max_memory_usage;
} User;

typedef struct Request {
    Str script;         /* PADDING_BYTES after it can be read. */
    const char *origin; /* The script's file name for errors, or NULL. */
    ByteSource *data;   /* The rows of an INSERT ... FORMAT that has none in the script. May be NULL. */
    const char *default_format;
    const OutputFormat *format; /* If not NULL, that of every result, whatever the statement says. */
    bool read_only;
    Progress *progress;      /* May be NULL. */
    const char *query_id;    /* For system.processes and KILL QUERY. May be NULL. */
    const Setting *settings; /* With param_x. On top of the session's, for this request alone. */
    size_t setting_count;

    void *context;
    void (*begin_result)(void *context, const OutputFormat *format, const Settings *settings); /* May be NULL. */
    bool (*write)(void *context, Str bytes, Error *err);
} Request;

Session *session_new(Engine *engine);                       /* For the user `default`, with no limits. */
Session *session_new_for(Engine *engine, const User *user); /* The user must outlive the engine. */
void session_release(Session **session);
MUST_USE bool session_use(Session *session, const char *database, Error *err);
/* A setting, or with the prefix "param_" the value of a {name:Type} parameter. */
MUST_USE bool session_set(Session *session, const char *name, Str value, Error *err);
/* Runs the statements in order and stops at the first error, which comes with its place. What a statement wrote is
 * durable before the next one starts. */
MUST_USE bool session_run(Session *session, const Request *request, Error *err);
