#include "daemon/http/queries.h"

#include "daemon/http/pinot.h"
#include "daemon/http/response.h"
#include "daemon/http/statement.h"
#include "daemon/scheduling.h"

#include <glib.h>
#include <poll.h>
#include <stdatomic.h>

enum { RUNNING_STATEMENTS_MAX = 64, RUNNING_OVERSEERS_MAX = 8, SEND_BLOCK_BYTES = 64 << 10 };

struct Queries {
    StatementHost host;
    bool is_tcp;
    GThreadPool *threads; /* At most one for each connection. */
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

    /* Of a streamed response. */
    Buffer sending;
    size_t sent_bytes;
    Piece piece; /* What `sending` is. */
};

/* Repeats the order that the pool's own lock gives, which ThreadSanitizer cannot see. */
static _Atomic(unsigned) handovers;

static void run_statement(void *task, void *context) {
    (void)atomic_load(&handovers);
    thread_ask_for_short_turns();
    AUTO(http_statement) HttpStatement *statement = task;
    (statement->is_pinot ? pinot_statement_run : http_statement_run)(statement, &((Queries *)context)->host);
}

Queries *queries_new(Engine *engine, bool is_tcp, void (*wake)(void *context), void *context) {
    Queries *queries = NEW(Queries);
    *queries = (Queries){.host = {engine, sessions_new(engine)}, .is_tcp = is_tcp, .wake = wake, .context = context};
    sem_init(&queries->host.turns, false, RUNNING_STATEMENTS_MAX);
    sem_init(&queries->host.overseer_turns, false, RUNNING_OVERSEERS_MAX);
    /* Threads are kept: one that ends takes with it the last few kilobytes of its memory accounting. */
    g_thread_pool_set_max_unused_threads(RUNNING_STATEMENTS_MAX);
    g_thread_pool_set_max_idle_time(0);
    queries->threads = g_thread_pool_new(run_statement, queries, -1, false, NULL);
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
    sessions_release(&(*queries)->host.sessions);
    memory_release(queries);
}

void queries_resume(Queries *queries) {
    for (GList *link = queries->calls.head; link; link = link->next) {
        QueryCall *call = link->data;
        if (exchange_was_woken(call->exchange)) resume(call);
    }
}

void queries_check_clients(Queries *queries) {
    for (GList *link = queries->calls.head; link; link = link->next) {
        QueryCall *call = link->data;
        struct pollfd client = {
            .fd = MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            .events = queries->is_tcp ? POLLRDHUP : 0}; /* On TCP, leaving looks like closing one direction. */
        if (call->is_suspended && poll(&client, 1, 0) > 0) drop(call);
    }
}

bool queries_sweep_sessions(Queries *queries) { return sessions_sweep(queries->host.sessions); }

static enum MHD_Result add_argument(void *statement, enum MHD_ValueKind kind, const char *name, size_t name_bytes,
                                    const char *value, size_t value_bytes) {
    if (name_bytes) http_statement_add(statement, name, (Str){value ? value : "", value_bytes});
    return MHD_YES;
}

static const char *copy_header(const QueryCall *call, const char *name) {
    const char *value = MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
    return value ? arena_text(call->statement->arena, str_from(value)) : "";
}

QueryCall *query_call_begin(Queries *queries, struct MHD_Connection *connection, const User *user, bool read_only,
                            bool is_pinot) {
    static const struct {
        const char *header, *parameter;
    } headers[] = {{"X-ClickHouse-Database", "database"},
                   {"Database", "database"},
                   {"X-ClickHouse-Format", "default_format"},
                   {"X-ClickHouse-Query-Id", "query_id"}};
    QueryCall *call = NEW(QueryCall);
    *call = (QueryCall){.link.data = call, .queries = queries, .connection = connection};
    g_queue_push_tail_link(&queries->calls, &call->link);
    call->exchange = exchange_new(queries->wake, queries->context);
    call->statement = http_statement_new(call->exchange);
    call->statement->user = user;
    call->statement->read_only = read_only;
    call->statement->is_pinot = is_pinot;
    call->statement->content_type = copy_header(call, MHD_HTTP_HEADER_CONTENT_TYPE);
    call->statement->content_encoding = copy_header(call, MHD_HTTP_HEADER_CONTENT_ENCODING);
    call->statement->accept_encoding = copy_header(call, MHD_HTTP_HEADER_ACCEPT_ENCODING);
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
    if (!call->statement) return;
    handovers++;
    g_thread_pool_push(call->queries->threads, TAKE(call->statement), NULL);
}

static ssize_t stream_result(void *context, uint64_t position, char *into, size_t capacity) {
    QueryCall *call = context;
    if (call->is_dropped) return MHD_CONTENT_READER_END_WITH_ERROR;
    while (call->sent_bytes == call->sending.size) {
        if (call->piece == PIECE_LAST) return MHD_CONTENT_READER_END_OF_STREAM;
        if (call->piece == PIECE_LAST_BEFORE_CUT) return MHD_CONTENT_READER_END_WITH_ERROR;
        buffer_release(&call->sending);
        call->sent_bytes = 0;
        call->piece = exchange_take(call->exchange, &call->sending);
        if (call->piece != PIECE_PENDING) continue;
        suspend(call);
        return 0;
    }
    size_t bytes = MIN(capacity, call->sending.size - call->sent_bytes);
    memcpy(into, call->sending.data + call->sent_bytes, bytes);
    call->sent_bytes += bytes;
    return (ssize_t)bytes;
}

static enum MHD_Result respond(QueryCall *call, const Head *head) {
    Buffer whole = {0};
    if (!head->is_streamed) exchange_take(call->exchange, &whole);
    struct MHD_Response *response =
        head->is_streamed
            ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SEND_BLOCK_BYTES, stream_result, call, NULL)
            : response_from_buffer(&whole);
    for (size_t at = 0; at < head->headers.size;) {
        const char *name = head->headers.data + at, *value = name + strlen(name) + 1;
        MHD_add_response_header(response, name, value); /* It leaves out a value with a line end. */
        at += strlen(name) + strlen(value) + 2;
    }
    return response_send(call->connection, head->status, head->content_type, response);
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
        const Head *head = exchange_head(call->exchange);
        if (head) return respond(call, head);
    }
    start(call);
    suspend(call);
    return MHD_YES;
}
