/* A statement's result on its way into a response: ClickHouse's headers, compression, and errors early or late. */
#pragma once

#include "daemon/http/compression.h"
#include "daemon/http/errors.h"
#include "daemon/http/exchange.h"

/* The caller sets the first group. It lives on the statement's thread. */
typedef struct Reply {
    Exchange *exchange;
    const char *query_id;
    int64_t started_us; /* As g_get_monotonic_time. */
    Coding coding;
    size_t hold_bytes; /* Nothing is sent before this many have gathered, so that a failure can choose the status. */

    const OutputFormat *format;
    const TimeZone *zone;
    Buffer held;
    Compressor *compressor; /* Not NULL once the response is being streamed. */
    char tag[EXCEPTION_TAG_BYTES + 1];
} Reply;

/* These two fit a Request whose context is the reply. */
void reply_begin_result(void *context, const OutputFormat *format, const Settings *settings);
MUST_USE bool reply_write(void *context, Str bytes, Error *err);
/* Ends the exchange, and frees what the reply holds. */
void reply_finish(Reply *reply, const Error *failure_or_null);
