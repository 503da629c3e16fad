#include "daemon/http/exchange.h"

#include "engine/base/lock.h"

#include <stdatomic.h>

enum { CANCEL_CHECK_NS = 100 * NS_PER_MS };

struct Exchange {
    ByteSource body_source;
    RefCount refs;
    Progress progress;
    void (*wake)(void *context);
    void *context;
    _Atomic(bool) is_woken;

    Mutex mutex; /* Guards the rest. */
    pthread_cond_t changed;
    bool loop_waits;

    Buffer body;
    size_t body_read_bytes;
    bool body_has_ended;

    Head head; /* Its status is 0 until it is there. */
    Buffer result, last;
    Piece ending; /* PIECE_PENDING until the statement has finished. */
};

void head_add(Head *head, const char *name, const char *value) {
    buffer_append(&head->headers, name, strlen(name) + 1);
    buffer_append(&head->headers, value, strlen(value) + 1);
}

/* The caller holds the mutex. It is let go for the call, or the loop would wake only to wait for it. */
static void wake_loop(Exchange *exchange) {
    if (!exchange->loop_waits) return;
    exchange->loop_waits = false;
    exchange->is_woken = true;
    pthread_mutex_unlock(&exchange->mutex);
    exchange->wake(exchange->context);
    pthread_mutex_lock(&exchange->mutex);
}

bool exchange_was_woken(Exchange *exchange) {
    return exchange->is_woken && atomic_exchange(&exchange->is_woken, false);
}

/* KILL QUERY and deadlines know nothing of the exchange, so the wait looks at them now and then. */
static bool wait_for_client(Exchange *exchange, Error *err) {
    TRY(progress_check(&exchange->progress, err));
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + CANCEL_CHECK_NS) / NS_PER_SECOND;
    until.tv_nsec = (until.tv_nsec + CANCEL_CHECK_NS) % NS_PER_SECOND;
    pthread_cond_clockwait(&exchange->changed, &exchange->mutex, CLOCK_MONOTONIC, &until);
    return true;
}

static bool read_body(ByteSource *source, char *into, size_t capacity, size_t *got, Error *err) {
    Exchange *exchange = (Exchange *)source;
    LOCK(&exchange->mutex);
    while (!exchange->body.size && !exchange->body_has_ended) TRY(wait_for_client(exchange, err));
    *got = MIN(capacity, exchange->body.size - exchange->body_read_bytes);
    memcpy(into, buffer_str(&exchange->body).data + exchange->body_read_bytes, *got);
    exchange->body_read_bytes += *got;
    if (exchange->body_read_bytes == exchange->body.size) {
        exchange->body.size = exchange->body_read_bytes = 0;
        if (!exchange->body_has_ended) wake_loop(exchange);
    }
    return progress_check(&exchange->progress, err);
}

Exchange *exchange_new(void (*wake)(void *context), void *context) {
    Exchange *exchange = NEW(Exchange);
    *exchange = (Exchange){.body_source = {.read = read_body},
                           .refs = 1,
                           .wake = wake,
                           .context = context,
                           .mutex = MUTEX_INIT,
                           .changed = PTHREAD_COND_INITIALIZER};
    return exchange;
}

Exchange *exchange_retain(Exchange *exchange) {
    ref_retain(&exchange->refs);
    return exchange;
}

void exchange_release(Exchange **exchange) {
    Exchange *dying = TAKE(*exchange);
    if (!dying || !ref_drop(&dying->refs)) return;
    buffer_release(&dying->body);
    buffer_release(&dying->head.headers);
    buffer_release(&dying->result);
    buffer_release(&dying->last);
    memory_free(dying);
}

bool exchange_offer_body(Exchange *exchange, Str bytes) {
    LOCK(&exchange->mutex);
    if (exchange->head.status) return true; /* The rest of the body must pass before the response can be sent. */
    exchange->loop_waits = exchange->body.size >= EXCHANGE_BUFFER_BYTES;
    if (exchange->loop_waits) return false;
    buffer_append_str(&exchange->body, bytes);
    pthread_cond_signal(&exchange->changed);
    return true;
}

void exchange_end_body(Exchange *exchange) {
    LOCK(&exchange->mutex);
    exchange->body_has_ended = true;
    pthread_cond_signal(&exchange->changed);
}

const Head *exchange_head(Exchange *exchange) {
    LOCK(&exchange->mutex);
    exchange->loop_waits = !exchange->head.status;
    return exchange->loop_waits ? NULL : &exchange->head;
}

Piece exchange_take(Exchange *exchange, Buffer *out) {
    LOCK(&exchange->mutex);
    Piece piece = exchange->result.size ? PIECE_MORE : exchange->ending;
    Buffer *bytes = piece == PIECE_MORE ? &exchange->result : &exchange->last;
    *out = *bytes;
    *bytes = (Buffer){0};
    exchange->loop_waits = piece == PIECE_PENDING;
    pthread_cond_signal(&exchange->changed);
    return piece;
}

void exchange_abandon(Exchange *exchange) {
    exchange->progress.cancelled = true;
    LOCK(&exchange->mutex);
    pthread_cond_signal(&exchange->changed);
}

ByteSource *exchange_body(Exchange *exchange) { return &exchange->body_source; }
Progress *exchange_progress(Exchange *exchange) { return &exchange->progress; }

void exchange_begin_stream(Exchange *exchange, Head head) {
    LOCK(&exchange->mutex);
    exchange->head = head;
    exchange->head.is_streamed = true;
    wake_loop(exchange);
}

bool exchange_write(Exchange *exchange, Str bytes, Error *err) {
    LOCK(&exchange->mutex);
    buffer_append_str(&exchange->result,
                      bytes); /* Before any failure, which would leave a gap in a compressed stream. */
    wake_loop(exchange);
    while (exchange->result.size >= EXCHANGE_BUFFER_BYTES) TRY(wait_for_client(exchange, err));
    return true;
}

void exchange_answer(Exchange *exchange, Head head, Buffer body) {
    LOCK(&exchange->mutex);
    exchange->head = head;
    exchange->last = body;
    exchange->ending = PIECE_LAST;
    wake_loop(exchange);
}

void exchange_end_stream(Exchange *exchange, Buffer last, bool is_cut) {
    LOCK(&exchange->mutex);
    exchange->last = last;
    exchange->ending = is_cut ? PIECE_LAST_BEFORE_CUT : PIECE_LAST;
    wake_loop(exchange);
}
