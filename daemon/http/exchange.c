#include "daemon/http/exchange.h"

#include "engine/base/lock.h"

struct Exchange {
    ByteSource body_source;
    RefCount refs;
    Progress progress;
    void (*wake)(void *context);
    void *context;

    Mutex mutex; /* Guards the rest. */
    pthread_cond_t changed;
    bool loop_waits, is_abandoned;

    Buffer body;
    size_t body_read_bytes;
    bool body_has_ended;

    Buffer result;
    size_t wanted_result_bytes;
    const OutputFormat *format;
    bool is_finished, has_failed;
    Error error;
};

static void wake_loop(Exchange *exchange) {
    if (exchange->loop_waits && !exchange->is_abandoned) exchange->wake(exchange->context);
    exchange->loop_waits = false;
}

static bool check_client(const Exchange *exchange, Error *err) {
    return !exchange->is_abandoned || FAIL(err, ERR_QUERY_WAS_CANCELLED, "the connection was closed");
}

static bool read_body(ByteSource *source, char *into, size_t capacity, size_t *got, Error *err) {
    Exchange *exchange = (Exchange *)source;
    LOCK(&exchange->mutex);
    while (!exchange->body.size && !exchange->body_has_ended && !exchange->is_abandoned)
        pthread_cond_wait(&exchange->changed, &exchange->mutex);
    TRY(check_client(exchange, err));
    *got = MIN(capacity, exchange->body.size - exchange->body_read_bytes);
    memcpy(into, buffer_str(&exchange->body).data + exchange->body_read_bytes, *got);
    exchange->body_read_bytes += *got;
    if (exchange->body_read_bytes == exchange->body.size) {
        exchange->body.size = exchange->body_read_bytes = 0;
        if (!exchange->body_has_ended) wake_loop(exchange);
    }
    return true;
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
    buffer_release(&dying->result);
    memory_free(dying);
}

bool exchange_offer_body(Exchange *exchange, Str bytes) {
    LOCK(&exchange->mutex);
    if (exchange->is_finished) return true; /* The rest of the body must pass before the error can be sent. */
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

ResultState exchange_result_state(Exchange *exchange, size_t wanted_bytes) {
    LOCK(&exchange->mutex);
    if (exchange->result.size >= wanted_bytes) return RESULT_FLOWING;
    if (exchange->is_finished) return exchange->has_failed ? RESULT_FAILED : RESULT_COMPLETE;
    exchange->wanted_result_bytes = wanted_bytes;
    exchange->loop_waits = true;
    return RESULT_PENDING;
}

Buffer exchange_take_result(Exchange *exchange) {
    LOCK(&exchange->mutex);
    Buffer taken = exchange->result;
    exchange->result = (Buffer){0};
    pthread_cond_signal(&exchange->changed);
    return taken;
}

const OutputFormat *exchange_format(Exchange *exchange) {
    LOCK(&exchange->mutex);
    return exchange->format;
}

const Error *exchange_error(const Exchange *exchange) { return &exchange->error; }

void exchange_abandon(Exchange *exchange) {
    exchange->progress.cancelled = true;
    LOCK(&exchange->mutex);
    exchange->is_abandoned = true;
    pthread_cond_signal(&exchange->changed);
}

ByteSource *exchange_body(Exchange *exchange) { return &exchange->body_source; }
Progress *exchange_progress(Exchange *exchange) { return &exchange->progress; }

void exchange_unread_body(Exchange *exchange, Str bytes) {
    LOCK(&exchange->mutex);
    Buffer joined = {0};
    buffer_append_str(&joined, bytes);
    buffer_append_str(&joined, str_slice(buffer_str(&exchange->body), exchange->body_read_bytes, exchange->body.size));
    buffer_release(&exchange->body);
    exchange->body = joined;
    exchange->body_read_bytes = 0;
}

void exchange_begin_result(void *context, const OutputFormat *format) {
    Exchange *exchange = context;
    LOCK(&exchange->mutex);
    exchange->format = format;
}

bool exchange_write(void *context, Str bytes, Error *err) {
    Exchange *exchange = context;
    LOCK(&exchange->mutex);
    while (exchange->result.size >= EXCHANGE_BUFFER_BYTES && !exchange->is_abandoned)
        pthread_cond_wait(&exchange->changed, &exchange->mutex);
    TRY(check_client(exchange, err));
    buffer_append_str(&exchange->result, bytes);
    if (exchange->result.size >= exchange->wanted_result_bytes) wake_loop(exchange);
    return true;
}

void exchange_finish(Exchange *exchange, const Error *failure_or_null) {
    LOCK(&exchange->mutex);
    exchange->is_finished = true;
    exchange->has_failed = failure_or_null != NULL;
    if (failure_or_null) exchange->error = *failure_or_null;
    wake_loop(exchange);
}
