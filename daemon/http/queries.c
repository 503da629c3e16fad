#include "daemon/http/queries.h"

#include "daemon/http/errors.h"
#include "daemon/http/response.h"
#include "daemon/http/statement.h"

#include <glib.h>
#include <poll.h>
#include <stdatomic.h>

enum { STATEMENT_THREADS_MAX = 64, SEND_BLOCK_BYTES = 64 << 10 };

struct Queries {
    Engine *engine;
    Sessions *sessions;
    GThreadPool *threads;
    void (*wake)(void *context);
    void *context;
    GQueue calls;
};

struct QueryCall {
    GList link;
    Queries *queries;
    struct MHD_Connection *connection;
    Exchange *exchange;
    HttpStatement *statement; /* Until a thread is given it. */
    bool is_suspended, is_dropped;
    _Atomic(bool) is_woken;

    /* Of a streamed response. */
    Buffer sending;
    size_t sent_bytes;
    bool has_trailer;
    char tag[EXCEPTION_TAG_BYTES + 1];
};

static void run_statement(void *task, void *context) {
    AUTO(http_statement) HttpStatement *statement = task;
    const Queries *queries = context;
    http_statement_run(statement, queries->engine, queries->sessions);
}

Queries *queries_new(Engine *engine, void (*wake)(void *context), void *context) {
    Queries *queries = NEW(Queries);
    *queries = (Queries){.engine = engine, .sessions = sessions_new(engine), .wake = wake, .context = context};
    /* Threads are kept: one that ends takes with it the last few kilobytes of its memory accounting. */
    g_thread_pool_set_max_unused_threads(STATEMENT_THREADS_MAX);
    g_thread_pool_set_max_idle_time(0);
    queries->threads = g_thread_pool_new(run_statement, queries, STATEMENT_THREADS_MAX, false, NULL);
    return queries;
}

static void suspend(QueryCall *call) {
    call->is_suspended = true;
    MHD_suspend_connection(call->connection);
}

static void resume(QueryCall *call) {
    if (call->is_suspended) MHD_resume_connection(call->connection);
    call->is_suspended = false;
}

static void drop(QueryCall *call) {
    exchange_abandon(call->exchange);
    call->is_dropped = true;
    resume(call);
}

void queries_stop(Queries *queries) {
    for (GList *link = queries->calls.head; link; link = link->next) drop(link->data);
    g_thread_pool_free(TAKE(queries->threads), false, true);
}

void queries_release(Queries **queries) {
    if (!*queries) return;
    sessions_release(&(*queries)->sessions);
    memory_release(queries);
}

static void wake_call(void *context) {
    QueryCall *call = context;
    call->is_woken = true;
    call->queries->wake(call->queries->context);
}

void queries_resume(Queries *queries) {
    for (GList *link = queries->calls.head; link; link = link->next) {
        QueryCall *call = link->data;
        if (call->is_woken && atomic_exchange(&call->is_woken, false)) resume(call);
    }
}

bool queries_check_clients(Queries *queries) {
    for (GList *link = queries->calls.head; link; link = link->next) {
        QueryCall *call = link->data;
        struct pollfd client = {
            .fd = MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
        if (call->is_suspended && poll(&client, 1, 0) > 0) drop(call); /* Hang-ups are reported unasked. */
    }
    return queries->calls.length > 0;
}

static enum MHD_Result add_argument(void *statement, enum MHD_ValueKind kind, const char *name, size_t name_bytes,
                                    const char *value, size_t value_bytes) {
    if (name_bytes) http_statement_add(statement, name, (Str){value ? value : "", value_bytes});
    return MHD_YES;
}

QueryCall *query_call_begin(Queries *queries, struct MHD_Connection *connection, bool read_only) {
    static const struct {
        const char *header, *parameter;
    } headers[] = {{"X-ClickHouse-Database", "database"},
                   {"X-ClickHouse-Format", "default_format"},
                   {"Content-Encoding", "Content-Encoding"}};
    QueryCall *call = NEW(QueryCall);
    *call = (QueryCall){.link.data = call, .queries = queries, .connection = connection};
    g_queue_push_tail_link(&queries->calls, &call->link);
    call->exchange = exchange_new(wake_call, call);
    call->statement = http_statement_new(call->exchange);
    call->statement->read_only = read_only;
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_argument, call->statement);
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, headers[i].header);
        if (value) http_statement_add(call->statement, headers[i].parameter, str_from(value));
    }
    return call;
}

void query_call_end(QueryCall *call) {
    exchange_abandon(call->exchange);
    exchange_release(&call->exchange);
    http_statement_release(&call->statement);
    buffer_release(&call->sending);
    g_queue_unlink(&call->queries->calls, &call->link);
    memory_free(call);
}

/* A statement starts once its body is complete or fills the buffer, so a slow client holds no thread before that. */
static void start(QueryCall *call) {
    if (call->statement) g_thread_pool_push(call->queries->threads, TAKE(call->statement), NULL);
}

static ssize_t stream_result(void *context, uint64_t position, char *into, size_t capacity) {
    QueryCall *call = context;
    if (call->is_dropped) return MHD_CONTENT_READER_END_WITH_ERROR;
    if (call->sent_bytes == call->sending.size) {
        if (call->has_trailer) return MHD_CONTENT_READER_END_WITH_ERROR;
        buffer_release(&call->sending);
        call->sent_bytes = 0;
        switch (exchange_result_state(call->exchange, 1)) {
        case RESULT_PENDING: suspend(call); return 0;
        case RESULT_COMPLETE: return MHD_CONTENT_READER_END_OF_STREAM;
        case RESULT_FLOWING: call->sending = exchange_take_result(call->exchange); break;
        case RESULT_FAILED:
            http_error_write_trailer(exchange_error(call->exchange), call->tag, &call->sending);
            call->has_trailer = true;
            break;
        }
    }
    size_t bytes = MIN(capacity, call->sending.size - call->sent_bytes);
    memcpy(into, call->sending.data + call->sent_bytes, bytes);
    call->sent_bytes += bytes;
    return (ssize_t)bytes;
}

static struct MHD_Response *streamed_response(QueryCall *call) {
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SEND_BLOCK_BYTES, stream_result, call, NULL);
    for (size_t i = 0; i < EXCEPTION_TAG_BYTES; i++) call->tag[i] = (char)g_random_int_range('a', 'z' + 1);
    MHD_add_response_header(response, EXCEPTION_TAG_HEADER, call->tag);
    return response;
}

static enum MHD_Result send_result(QueryCall *call, bool is_complete) {
    AUTO(buffer) Buffer whole = is_complete ? exchange_take_result(call->exchange) : (Buffer){0};
    struct MHD_Response *response = is_complete ? response_from_buffer(&whole) : streamed_response(call);
    const OutputFormat *format = exchange_format(call->exchange);
    if (format) MHD_add_response_header(response, "X-ClickHouse-Format", format->name);
    return response_send(call->connection, MHD_HTTP_OK, format ? format->content_type : PLAIN_TEXT, response);
}

static enum MHD_Result send_error(QueryCall *call) {
    const Error *err = exchange_error(call->exchange);
    Buffer body = {0};
    http_error_write(err, &body);
    struct MHD_Response *response = response_from_buffer(&body);
    g_autofree char *code = g_strdup_printf("%d", err->code);
    MHD_add_response_header(response, EXCEPTION_CODE_HEADER, code);
    return response_send(call->connection, http_error_status(err), PLAIN_TEXT, response);
}

enum MHD_Result query_call_continue(QueryCall *call, const char *upload, size_t *upload_bytes) {
    if (call->is_dropped) return MHD_NO;
    if (*upload_bytes) {
        if (exchange_offer_body(call->exchange, (Str){upload, *upload_bytes})) {
            *upload_bytes = 0;
            return MHD_YES;
        }
    } else {
        exchange_end_body(call->exchange);
        ResultState state = exchange_result_state(call->exchange, EXCHANGE_BUFFER_BYTES);
        if (state == RESULT_FAILED) return send_error(call);
        if (state != RESULT_PENDING) return send_result(call, state == RESULT_COMPLETE);
    }
    start(call);
    suspend(call);
    return MHD_YES;
}
