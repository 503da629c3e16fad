#include "daemon/http/server.h"

#include "daemon/http/errors.h"
#include "daemon/http/pinot.h"
#include "daemon/http/queries.h"
#include "daemon/http/response.h"
#include "daemon/http/visitor.h"

#include <glib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    IDLE_CONNECTION_SECONDS = 300,
    CONNECTION_MEMORY_BYTES = 64 << 10, /* The URL and the headers must fit. It is zeroed after each request. */
    CLIENT_CHECK_INTERVAL_MS = 200,
};
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct HttpServer {
    HttpOptions options;
    struct MHD_Daemon *daemon;
    Users *users; /* NULL where nobody logs in. */
    Visitors *visitors;
    Queries *queries;
    size_t connection_count;
    int bell; /* An eventfd. With uv_async_t, the loop spins until the thread that woke it runs again. */
    uv_poll_t activity, woken;
    uv_timer_t deadline, client_check;
    int open_handles;
};

/* What a connection's current request has turned out to be. */
typedef enum Route { ROUTE_UNKNOWN, ROUTE_PAGE, ROUTE_REFUSAL, ROUTE_STATEMENT } Route;

typedef struct Connection {
    Visitor *visitor;
    Route route;
    QueryCall *call;
    Error refusal;
} Connection;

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

static void on_woken(uv_poll_t *poll, int status, int events) {
    HttpServer *server = poll->data;
    eventfd_t rings;
    eventfd_read(server->bell, &rings);
    visitors_resume(server->visitors);
    queries_resume(server->queries);
    run_daemon(server);
}

static void on_client_check(uv_timer_t *timer) {
    HttpServer *server = timer->data;
    visitors_drop_late(server->visitors);
    queries_check_clients(server->queries);
    if (!queries_sweep_sessions(server->queries) && !server->connection_count) uv_timer_stop(timer);
    run_daemon(server);
}

static void wake(void *context) { eventfd_write(((HttpServer *)context)->bell, 1); }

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

static enum MHD_Result send_refusal(struct MHD_Connection *connection, const Error *refusal) {
    Buffer body = {0};
    http_error_write(refusal, &body);
    struct MHD_Response *response = response_from_buffer(&body);
    g_autofree char *code = g_strdup_printf("%d", refusal->code);
    MHD_add_response_header(response, EXCEPTION_CODE_HEADER, code);
    bool asks_again = refusal->code == ERR_AUTHENTICATION_FAILED && access_is_browser(connection);
    unsigned status = asks_again ? MHD_HTTP_UNAUTHORIZED : http_error_status(refusal);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                                "Basic realm=\"riffle\", charset=\"UTF-8\"");
    return response_send(connection, status, PLAIN_TEXT, response);
}

/* Decides by the headers alone, so that no byte of a stranger's body is kept. */
static Route find_route(HttpServer *server, struct MHD_Connection *connection, Connection *state, const char *path,
                        const char *method, bool is_get) {
    bool is_root = !strcmp(path, "/");
    bool has_statement = is_get ? MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0
                                : !strcmp(method, MHD_HTTP_METHOD_POST);
    if (!strcmp(path, "/ping") || (is_root && !has_statement)) return ROUTE_PAGE;
    bool is_pinot = has_statement && !is_get && !strcmp(path, PINOT_PATH);
    bool is_statement = (has_statement && is_root) || is_pinot;
    if (is_statement && !access_check_site(connection, &state->refusal)) return ROUTE_REFUSAL;
    const User *user;
    Admission admission = visitor_admit(state->visitor, &user, &state->refusal);
    if (admission != ADMISSION_GRANTED) return admission == ADMISSION_REFUSED ? ROUTE_REFUSAL : ROUTE_UNKNOWN;
    if (!is_statement) return ROUTE_PAGE;
    state->call = query_call_begin(server->queries, connection, user, is_get, is_pinot);
    return ROUTE_STATEMENT;
}

static Connection *state_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_bytes, void **request) {
    Connection *state = state_of(connection);
    if (state->route == ROUTE_STATEMENT) return query_call_continue(state->call, upload, upload_bytes);
    bool is_get = !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD);
    if (state->route == ROUTE_UNKNOWN) {
        state->route = find_route(context, connection, state, path, method, is_get);
        return MHD_YES; /* Answering at this first call would close the connection. */
    }
    if (*upload_bytes) {
        *upload_bytes = 0;
        return MHD_YES;
    }
    return state->route == ROUTE_PAGE ? send_page(context, connection, path, is_get)
                                      : send_refusal(connection, &state->refusal);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **request,
                         enum MHD_RequestTerminationCode why) {
    Connection *state = state_of(connection);
    if (state->call) query_call_end(TAKE(state->call));
    state->route = ROUTE_UNKNOWN;
    visitor_end_request(state->visitor);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode event) {
    HttpServer *server = context;
    Connection *state = *socket_context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        server->connection_count--;
        visitor_release(&state->visitor);
        memory_release(socket_context);
        return;
    }
    *socket_context = state = NEW(Connection);
    state->visitor = visitor_new(server->visitors, connection);
    server->connection_count++;
    if (!uv_is_active((uv_handle_t *)&server->client_check))
        uv_timer_start(&server->client_check, on_client_check, CLIENT_CHECK_INTERVAL_MS, CLIENT_CHECK_INTERVAL_MS);
}

static bool start_daemon(HttpServer *server, Error *err) {
    const HttpOptions *options = &server->options;
    struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)options->tls_certificate},
                                   {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->tls_key},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
                                   {MHD_OPTION_END}};
    if (!options->tls_key) tls[0].option = MHD_OPTION_END;
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (options->tls_key ? MHD_USE_TLS : 0);
    // clang-format off
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, handle, server,
        MHD_OPTION_LISTEN_SOCKET, options->listener,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_CONNECTION_LIMIT, options->max_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_CONNECTION_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    // clang-format on
    if (server->daemon) return true;
    if (!options->tls_key) return FAIL(err, ERR_NETWORK_ERROR, "libmicrohttpd could not start");
    error_set(err, ERR_INVALID_CONFIG_PARAMETER, "TLS could not start with this tls_certificate and tls_key");
    return WITH_HINT(err, "both must be PEM, and the key must be the certificate's and have no passphrase");
}

bool http_server_start(const HttpOptions *options, HttpServer **out, Error *err) {
    AUTO(memory) HttpServer *server = NEW(HttpServer);
    server->options = *options;
    TRY(start_daemon(server, err));
    if (options->account_count) server->users = users_new(options->accounts, options->account_count);
    server->visitors = visitors_new(server->users, options->login_seconds, wake, server);
    server->queries = queries_new(options->engine, server->users != NULL, wake, server);
    uv_poll_init(options->loop, &server->activity,
                 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&server->activity, UV_READABLE, on_activity);
    uv_timer_init(options->loop, &server->deadline);
    uv_timer_init(options->loop, &server->client_check);
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    ASSERT(server->bell >= 0);
    uv_poll_init(options->loop, &server->woken, server->bell);
    uv_poll_start(&server->woken, UV_READABLE, on_woken);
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
    visitors_stop(dying->visitors);
    queries_stop(dying->queries);
    void *handles[] = {&dying->activity, &dying->deadline, &dying->client_check, &dying->woken};
    dying->open_handles = COUNT_OF(handles);
    for (size_t i = 0; i < COUNT_OF(handles); i++) uv_close(handles[i], on_closed);
    close(dying->bell);
    MHD_stop_daemon(dying->daemon);
    queries_release(&dying->queries);
    visitors_release(&dying->visitors);
    users_release(&dying->users);
}
