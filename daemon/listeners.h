/* The daemon's two ways in: the Unix socket, and TCP if it is configured. Each has its own connections, sessions and
 * threads, so a crowd on TCP cannot lock an operator out of the socket. */
#pragma once

#include "daemon/config.h"
#include "daemon/http/server.h"

/* Starts as {0}. */
typedef struct Listeners {
    const char *socket_path;
    HttpServer *socket, *tcp;
    Buffer tls_certificate, tls_key;
} Listeners;

/* `common` has the loop, the engine and the pages. The configuration must outlive the listeners. */
MUST_USE bool listeners_start(Listeners *listeners, const Config *config, HttpOptions common, Error *err);
void listeners_release(Listeners *listeners); /* As http_server_release. */
