#include "daemon/http/server.h"

#include "daemon/http/queries.h"
#include "daemon/http/response.h"

enum {
    CONNECTIONS_MAX = 1000,
    IDLE_CONNECTION_SECONDS = 300,
    CONNECTION_MEMORY_BYTES = 64 << 10, /* The URL and the headers must fit. */
    CLIENT_CHECK_INTERVAL_MS = 200,
};

struct HttpServer {
    HttpOptions options;
    struct MHD_Daemon *daemon;
    Queries *queries;
    uv_poll_t activity;
    uv_timer_t deadline, client_check;
    uv_async_t woken;
    int open_handles;
};

/* The state of a request for anything but a statement. */
static char page_request;

static void on_deadline(uv_timer_t *timer);

static void run_daemon(HttpServer *server) {
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES)
        uv_timer_start(&server->deadline, on_deadline, timeout_ms, 0);
    else
        uv_timer_stop(&server->deadline);
}

static void on_deadline(uv_timer_t *timer) { run_daemon(timer->data); }
static void on_activity(uv_poll_t *poll, int status, int events) { run_daemon(poll->data); }

static void on_woken(uv_async_t *async) {
    HttpServer *server = async->data;
    queries_resume(server->queries);
    run_daemon(server);
}

static void on_client_check(uv_timer_t *timer) {
    HttpServer *server = timer->data;
    if (!queries_check_clients(server->queries)) uv_timer_stop(timer);
    run_daemon(server);
}

static void wake(void *context) { uv_async_send(&((HttpServer *)context)->woken); }

static enum MHD_Result send_page(const HttpServer *server, struct MHD_Connection *connection, const char *path,
                                 bool is_get) {
    const HttpOptions *options = &server->options;
    if (!is_get)
        return response_send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET, or POST a statement to /.\n");
    if (!strcmp(path, "/") || !strcmp(path, "/ping")) return response_send_text(connection, MHD_HTTP_OK, "Ok.\n");
    Buffer body = {0};
    for (const HttpPage *page = options->pages; page < options->pages + options->page_count; page++) {
        if (strcmp(path, page->path) != 0) continue;
        page->write(options->context, &body);
        struct MHD_Response *response = response_from_buffer(&body);
        if (page->security_policy) MHD_add_response_header(response, "Content-Security-Policy", page->security_policy);
        return response_send(connection, MHD_HTTP_OK, page->content_type, response);
    }
    buffer_append_text(&body, "There is no such page. Try /?query=SELECT+1, /ping");
    for (size_t i = 0; i < options->page_count; i++) buffer_printf(&body, ", %s", options->pages[i].path);
    buffer_append_text(&body, ".\n");
    return response_send(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, response_from_buffer(&body));
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_bytes, void **request) {
    HttpServer *server = context;
    if (*request && *request != &page_request) return query_call_continue(*request, upload, upload_bytes);
    bool is_get = !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD);
    if (*request) {
        if (!*upload_bytes) return send_page(server, connection, path, is_get);
        *upload_bytes = 0;
        return MHD_YES;
    }
    bool has_statement = is_get ? MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0
                                : !strcmp(method, MHD_HTTP_METHOD_POST);
    if (!has_statement || strcmp(path, "/") != 0) {
        *request = &page_request; /* Answering at this first call would close the connection. */
        return MHD_YES;
    }
    *request = query_call_begin(server->queries, connection, is_get);
    if (!uv_is_active((uv_handle_t *)&server->client_check))
        uv_timer_start(&server->client_check, on_client_check, CLIENT_CHECK_INTERVAL_MS, CLIENT_CHECK_INTERVAL_MS);
    return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **request,
                         enum MHD_RequestTerminationCode why) {
    void *ended = TAKE(*request);
    if (ended && ended != &page_request) query_call_end(ended);
}

bool http_server_start(const HttpOptions *options, HttpServer **out, Error *err) {
    AUTO(memory) HttpServer *server = NEW(HttpServer);
    server->options = *options;
    // clang-format off
    server->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, server,
        MHD_OPTION_LISTEN_SOCKET, options->listener,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_CONNECTION_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_END);
    // clang-format on
    if (!server->daemon) return FAIL(err, ERR_NETWORK_ERROR, "libmicrohttpd could not start");
    server->queries = queries_new(options->engine, wake, server);
    uv_poll_init(options->loop, &server->activity,
                 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&server->activity, UV_READABLE, on_activity);
    uv_timer_init(options->loop, &server->deadline);
    uv_timer_init(options->loop, &server->client_check);
    uv_async_init(options->loop, &server->woken, on_woken);
    server->activity.data = server->deadline.data = server->client_check.data = server->woken.data = server;
    *out = TAKE(server);
    return true;
}

static void on_closed(uv_handle_t *handle) {
    HttpServer *server = handle->data;
    if (--server->open_handles == 0) memory_free(server);
}

void http_server_release(HttpServer **server) {
    HttpServer *dying = TAKE(*server);
    if (!dying) return;
    queries_stop(dying->queries);
    void *handles[] = {&dying->activity, &dying->deadline, &dying->client_check, &dying->woken};
    dying->open_handles = COUNT_OF(handles);
    for (size_t i = 0; i < COUNT_OF(handles); i++) uv_close(handles[i], on_closed);
    MHD_stop_daemon(dying->daemon);
    queries_release(&dying->queries);
}
