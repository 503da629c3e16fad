/* One request's body and result, on their way between the loop and the thread that runs the statement.
 *
 * Both directions are bounded. The statement's thread blocks when it is ahead; the loop never does: a call that returns
 * "not yet" promises a later call of `wake`. */
#pragma once

#include "engine/formats.h"

/* Also how much of a result is held back, so that an early failure can still choose the response's status. */
enum { EXCHANGE_BUFFER_BYTES = 1 << 20 };

typedef struct Exchange Exchange;

/* `wake` runs on the statement's thread, and never after exchange_abandon. */
Exchange *exchange_new(void (*wake)(void *context), void *context);
Exchange *exchange_retain(Exchange *exchange);
void exchange_release(Exchange **exchange);

/* ---- The loop's side ---- */

bool exchange_offer_body(Exchange *exchange, Str bytes); /* Takes all of them, or none yet. */
void exchange_end_body(Exchange *exchange);

typedef enum ResultState {
    RESULT_PENDING,
    RESULT_FLOWING, /* There are bytes, and more may follow. */
    RESULT_COMPLETE,
    RESULT_FAILED,
} ResultState;

/* Pending until the statement has ended, or `wanted_bytes` are there. */
ResultState exchange_result_state(Exchange *exchange, size_t wanted_bytes);
Buffer exchange_take_result(Exchange *exchange);         /* The bytes so far, which the caller releases. */
const OutputFormat *exchange_format(Exchange *exchange); /* NULL if no result has begun. */
const Error *exchange_error(const Exchange *exchange);   /* After RESULT_FAILED. */
void exchange_abandon(Exchange *exchange);               /* Cancels the statement. */

/* ---- The statement's side. Those that take the exchange as `context` fit a Request. ---- */

ByteSource *exchange_body(Exchange *exchange); /* Borrowed. */
void exchange_unread_body(Exchange *exchange, Str bytes);
Progress *exchange_progress(Exchange *exchange);
void exchange_begin_result(void *context, const OutputFormat *format);
MUST_USE bool exchange_write(void *context, Str bytes, Error *err);
void exchange_finish(Exchange *exchange, const Error *failure_or_null);
