/* SELECT: planned once into something read-only, then run any number of times, by any number of threads. */
#pragma once

#include "engine/query/relation.h"

typedef struct Query Query;

/* Takes a run's batches, in order and one call at a time. A batch has rows, and is borrowed. */
typedef struct BatchSink {
    bool (*take)(void *context, const Batch *batch, Error *err);
    void *context;
} BatchSink;
BatchSink sink_into_list(BatchList *list);

MUST_USE bool query_plan(const Planning *planning, const AstQuery *ast, const Query **out, Error *err);
const Schema *query_schema(const Query *query);
const Settings *query_settings(const Query *query); /* With its own SETTINGS clause applied. */
MUST_USE bool query_run(const Query *query, const Exec *exec, BatchSink sink, Error *err);
/* Appends the plan as indented lines. With `indexes`, each scan says how many parts and granules it would read. */
MUST_USE bool query_explain(const Query *query, const Exec *exec, bool indexes, Buffer *out, Error *err);

/* A materialized view's SELECT. Its leftmost table, found through subqueries, is not scanned: each run is fed one batch
 * with that relation's columns in its place. */
MUST_USE bool query_plan_fed(const Planning *planning, const AstQuery *ast, const Query **out, Error *err);
const Relation *query_fed_relation(const Query *query);
const bool *query_fed_columns(const Query *query); /* Which of that relation's columns a run reads. */
MUST_USE bool query_run_fed(const Query *query, const Exec *exec, const Batch *fed, BatchSink sink, Error *err);
