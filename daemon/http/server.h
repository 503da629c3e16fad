/* HTTP on one listening socket, driven by the loop. Only the loop's thread may call. */
#pragma once

#include "daemon/http/users.h"

#include <uv.h>

/* A GET endpoint that is answered on the loop, so `write` must not block. */
typedef struct HttpPage {
    const char *path, *content_type;
    void (*write)(void *context, Buffer *out);
    const char *security_policy; /* Its Content-Security-Policy, or NULL. */
} HttpPage;

typedef struct HttpOptions {
    uv_loop_t *loop;
    int listener; /* The server closes it. */
    Engine *engine;
    const HttpPage *pages; /* Besides `/` and `/ping`. Borrowed. */
    size_t page_count;
    void *context;
    unsigned max_connections;

    /* For TCP. With no accounts, nobody is asked to log in. All of these are borrowed. */
    const Account *accounts;
    size_t account_count;
    unsigned login_seconds;
    const char *tls_certificate, *tls_key; /* PEM text, or NULL. */
} HttpOptions;

typedef struct HttpServer HttpServer;

MUST_USE bool http_server_start(const HttpOptions *options, HttpServer **out, Error *err);
/* Cancels the statements and waits for them. The loop must run once more to free the rest. */
void http_server_release(HttpServer **server);
