/* The latest statements, kept in memory for system.query_log. Any thread may call anything. */
#pragma once

#include "engine/engine.h"

enum { QUERY_LOG_RECORDS = 4096, QUERY_LOG_TEXT_BYTES = 2048 };

typedef struct QueryLog QueryLog;
void query_log_release(QueryLog **log);

typedef struct QueryRecord {
    const char *kind; /* A string that lives for ever. */
    const char *user; /* Outlives the engine. */
    const char *database, *query_id;
    Str text;
    int64_t started_ns, duration_ns;
    uint64_t read_rows, read_bytes, written_rows, result_rows;
    ErrorCode code;
    const char *exception;
} QueryRecord;

/* Keeps a copy, with the text cut short and its passwords hidden. */
void query_log_add(Engine *engine, const QueryRecord *record);
/* Appends a statement in that way. */
void query_log_write_text(Buffer *out, Str text);
/* Oldest first, and under the log's lock. */
void query_log_visit(Engine *engine, void (*visit)(void *context, const QueryRecord *record), void *context);
void query_log_totals(Engine *engine, StatementTotals out[STATEMENT_CLASSES]); /* Of all that were ever added. */
