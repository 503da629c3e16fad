/* ClickHouse's protocol, from a request's parameters and body to its result. It runs off the loop. */
#pragma once

#include "daemon/http/exchange.h"
#include "daemon/http/sessions.h"

#include <semaphore.h>

/* A copy of what the request said, which does not depend on the connection. */
typedef struct HttpStatement {
    Arena *arena;            /* Holds this too. */
    VEC(Setting) parameters; /* From the URL, then those that headers stand for. The last of a name counts. */
    const char *content_type, *content_encoding, *accept_encoding; /* Empty if absent. */
    const User *user;
    bool read_only, is_pinot;
    Exchange *exchange;
} HttpStatement;

/* What the statements of all connections share. */
typedef struct StatementHost {
    Engine *engine;
    Sessions *sessions;
    sem_t turns;          /* A statement holds one while it runs. */
    sem_t overseer_turns; /* Or one of these, if it finds or ends others, and so must not wait behind them. */
} StatementHost;
MUST_USE bool statement_host_run(StatementHost *host, Session *session, const Request *request,
                                 Error *err); /* In its turn. */

HttpStatement *http_statement_new(Exchange *exchange);
void http_statement_release(HttpStatement **statement);
void http_statement_add(HttpStatement *statement, const char *name, Str value);
/* Blocks, and ends by finishing the exchange. */
void http_statement_run(HttpStatement *statement, StatementHost *host);
