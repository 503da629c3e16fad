/* ClickHouse's protocol, from a request's parameters and body to its result. It runs off the loop. */
#pragma once

#include "daemon/http/exchange.h"
#include "daemon/http/sessions.h"

typedef struct Parameter {
    const char *name;
    Str value; /* Followed by a NUL. */
} Parameter;

/* A copy of what the request said, which does not depend on the connection. */
typedef struct HttpStatement {
    Arena *arena;              /* Holds this too. */
    VEC(Parameter) parameters; /* From the URL, then those that headers stand for. The last of a name counts. */
    bool read_only;
    Exchange *exchange;
} HttpStatement;

HttpStatement *http_statement_new(Exchange *exchange);
void http_statement_release(HttpStatement **statement);
void http_statement_add(HttpStatement *statement, const char *name, Str value);
/* Blocks, and ends by finishing the exchange. */
void http_statement_run(const HttpStatement *statement, Engine *engine, Sessions *sessions);
