/* Talking to a daemon on its socket. One thread at a time; the connection is kept between requests. */
#pragma once

#include "engine/formats.h"

typedef struct HttpClient HttpClient;

typedef struct HttpRequest {
    const char *target; /* The path, with its parameters. */
    Str text;           /* With a POST, its body begins with this, and goes on with `data` if that is not NULL. */
    ByteSource *data;
    bool is_post;
    void *context;
    bool (*write)(void *context, Str bytes, Error *err); /* Gets the answer, but never an error's text. */
} HttpRequest;

HttpClient *http_client_new(const char *socket_or_null);
void http_client_release(HttpClient **client);
/* Fails with the daemon's own error, if it sent one. */
MUST_USE bool http_client_send(HttpClient *client, const HttpRequest *request, Error *err);
MUST_USE bool http_client_get(HttpClient *client, const char *target, Buffer *answer, Error *err);

void http_target_add(Buffer *target, const char *name, Str value); /* Appends a parameter. */
