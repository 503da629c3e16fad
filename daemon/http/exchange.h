/* One request's body and response, on their way between the loop and the thread that runs the statement.
 *
 * Both directions are bounded. The statement's thread blocks when it is ahead; the loop never does: a call that returns
 * "not yet" promises a later call of `wake`. */
#pragma once

#include "engine/formats.h"

enum { EXCHANGE_BUFFER_BYTES = 1 << 20 };

/* What goes before a response's body. */
typedef struct Head {
    unsigned status;
    const char *content_type; /* Lives for ever. */
    Buffer headers;           /* Names and values in turn, each ended by a NUL. */
    bool is_streamed;
} Head;
void head_add(Head *head, const char *name, const char *value);

typedef struct Exchange Exchange;

/* `wake` runs on the statement's thread, so its context must outlive that. */
Exchange *exchange_new(void (*wake)(void *context), void *context);
Exchange *exchange_retain(Exchange *exchange);
void exchange_release(Exchange **exchange);

/* ---- The loop's side ---- */

bool exchange_was_woken(Exchange *exchange);             /* Since the last time that this was asked. */
bool exchange_offer_body(Exchange *exchange, Str bytes); /* Takes all of them, or none yet. */
void exchange_end_body(Exchange *exchange);
const Head *exchange_head(Exchange *exchange); /* NULL while it is not there yet. */

typedef enum Piece {
    PIECE_PENDING,
    PIECE_MORE,
    PIECE_LAST,
    PIECE_LAST_BEFORE_CUT, /* The connection must then be closed, so that the client sees that something is missing. */
} Piece;
/* The next bytes of the response, which the caller releases. Unless it is streamed, the first piece is the last. */
Piece exchange_take(Exchange *exchange, Buffer *out);
void exchange_abandon(Exchange *exchange); /* Cancels the statement. */

/* ---- The statement's side. Waits end when the statement is cancelled or times out. ---- */

ByteSource *exchange_body(Exchange *exchange); /* Borrowed. */
Progress *exchange_progress(Exchange *exchange);
void exchange_begin_stream(Exchange *exchange, Head head); /* Takes the head over. */
MUST_USE bool exchange_write(Exchange *exchange, Str bytes, Error *err);
/* Each takes its arguments over. The first is for a response that is not streamed. */
void exchange_answer(Exchange *exchange, Head head, Buffer body);
void exchange_end_stream(Exchange *exchange, Buffer last, bool is_cut);
