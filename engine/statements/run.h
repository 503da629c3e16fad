/* One statement being run, and the code for each kind of statement. */
#pragma once

#include "engine/catalog/change.h"
#include "engine/query/query.h"
#include "engine/session.h"
#include "engine/sql/parser.h"

typedef struct Run {
    Engine *engine;
    const Request *request;
    Script *script;
    AstStatement *statement; /* The run's own, which it may rewrite. */
    Arena *arena;
    Settings settings; /* The session's, with the statement's on top. */
    Planning planning; /* These two see the snapshot that was the latest when the statement began. */
    Exec exec;
    int64_t started_ns; /* On a monotonic clock. */
    uint64_t result_rows, written_rows;
} Run;

typedef bool (*RunStatement)(Run *run, Error *err);

/* For planning against a change's draft. */
static inline Planning planning_in(const Planning *planning, const Change *change) {
    return (Planning){planning->arena, change_catalog(change), planning->database, planning->settings};
}
static inline const char *database_of(const Planning *planning, const AstTableName *name) {
    return name->database ? name->database : planning->database;
}

/* ---- run.c ---- */

int64_t run_elapsed_ns(const Run *run);
MUST_USE bool require_database(const Catalog *catalog, const char *name, const Object **out, Error *err);
/* An attached table, view or dictionary. */
MUST_USE bool require_object(const Planning *planning, const AstTableName *name, const Object **out, Error *err);
/* The same, if it holds rows, or else the table that holds them for it. */
MUST_USE bool require_storage(const Planning *planning, const AstTableName *name, const Object **out, Error *err);
/* Of any kind, and perhaps detached; or NULL. */
const Object *find_object(const Planning *planning, AstObjectKind kind, const AstTableName *name);
const char *kind_noun(AstObjectKind kind); /* "materialized view". */
/* The value of an expression that reads no column, as a flat column of one row. */
MUST_USE bool evaluate_constant(const Planning *planning, const Exec *exec, const AstExpr *ast, Column **out,
                                Error *err);

/* ---- select.c ---- */

MUST_USE bool run_select(Run *run, Error *err);
MUST_USE bool send_rows(Run *run, const Schema *schema, const Batch *rows, Error *err); /* As the whole result. */

/* ---- describe.c ---- */

MUST_USE bool run_explain(Run *run, Error *err);
MUST_USE bool run_describe(Run *run, Error *err);
MUST_USE bool run_show_create(Run *run, Error *err);
MUST_USE bool run_exists(Run *run, Error *err);

/* ---- insert.c, ddl.c, alter.c, system_commands.c ---- */

MUST_USE bool run_insert(Run *run, Error *err);
MUST_USE bool run_system(Run *run, Error *err);
MUST_USE bool run_backup(Run *run, Error *err);

/* These edit a change, which the caller commits. `planning` sees its draft as it was at the start. */
typedef bool (*RunChange)(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_create(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_drop(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_detach(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_attach(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_rename(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_exchange(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_truncate(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_optimize(Run *run, const Planning *planning, Change *change, Error *err);
MUST_USE bool run_alter(Run *run, const Planning *planning, Change *change, Error *err);

/* ---- kafka_tables.c ---- */

/* Before a change that the run has made is committed. */
MUST_USE bool check_kafka_tables(const Run *run, const Catalog *before, const Catalog *after, Error *err);
