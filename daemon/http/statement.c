#include "daemon/http/statement.h"

#include "daemon/outline.h"
#include "daemon/streams.h"

#include <glib.h>

enum { SESSION_SECONDS_DEFAULT = 60, SESSION_SECONDS_MAX = 3600 };

/* Every other parameter is a setting. The socket's file mode decides who may connect, so a login is not checked. */
static const char *const protocol_parameters[] = {
    "query",    "database", "default_format", "session_id", "session_timeout", "close_session",     "user",
    "password", "query_id", "quota_key",      "stacktrace", "buffer_size",     "wait_end_of_query", NULL,
};
/* Each of these would change the bytes that go either way. */
static const char *const unsupported_parameters[] = {"compress", "decompress", "Content-Encoding", NULL};

HttpStatement *http_statement_new(Exchange *exchange) {
    Arena *arena = arena_new();
    HttpStatement *statement = ARENA_NEW(arena, HttpStatement);
    *statement = (HttpStatement){.arena = arena, .exchange = exchange_retain(exchange)};
    return statement;
}

void http_statement_release(HttpStatement **statement) {
    HttpStatement *dying = TAKE(*statement);
    if (!dying) return;
    exchange_release(&dying->exchange);
    arena_release(&dying->arena);
}

void http_statement_add(HttpStatement *statement, const char *name, Str value) {
    Arena *arena = statement->arena;
    ARENA_PUSH(arena, &statement->parameters,
               (Parameter){arena_text(arena, str_from(name)), {arena_text(arena, value), value.size}});
}

static Str find_parameter(const HttpStatement *statement, const char *name, const char *otherwise) {
    Str value = str_from(otherwise);
    VEC_EACH (parameter, &statement->parameters)
        if (!strcmp(parameter->name, name)) value = parameter->value;
    return value;
}

static bool apply_parameters(const HttpStatement *statement, Session *session, Error *err) {
    VEC_EACH (parameter, &statement->parameters) {
        if (g_strv_contains(protocol_parameters, parameter->name)) continue;
        if (!g_strv_contains(unsupported_parameters, parameter->name))
            TRY(session_set(session, parameter->name, parameter->value, err));
        else if (!str_equal(parameter->value, STR("0")) && !str_equal(parameter->value, STR("identity")))
            return FAIL(err, ERR_NOT_IMPLEMENTED, "%s is not supported", parameter->name);
    }
    Str database = find_parameter(statement, "database", "");
    return !database.size || session_use(session, database.data, err);
}

/* The text is the `query` parameter, a line end, then the body. Rows after INSERT ... FORMAT are not read in. */
static bool run_text(const HttpStatement *statement, Session *session, Error *err) {
    Exchange *exchange = statement->exchange;
    AUTO(buffer) Buffer text = {0};
    buffer_append_str(&text, find_parameter(statement, "query", ""));
    if (text.size) buffer_append_char(&text, '\n');
    TRY(stream_fill(exchange_body(exchange), text.size + EXCHANGE_BUFFER_BYTES, &text, err));

    Outline outline = outline_statement(buffer_str(&text), 0, statement->arena);
    if (outline.begin == outline.end && text.size < EXCHANGE_BUFFER_BYTES)
        return FAIL(err, ERR_SYNTAX_ERROR, "the request has no statement");
    bool streams_rows = outline.has_rows && (outline.end < text.size || text.size < EXCHANGE_BUFFER_BYTES);
    if (streams_rows) {
        exchange_unread_body(exchange, str_slice(buffer_str(&text), outline.next, text.size));
        text.size = outline.end;
    } else {
        TRY(stream_fill(exchange_body(exchange), SIZE_MAX, &text, err));
    }
    Request request = {
        .script = buffer_str(&text),
        .data = streams_rows ? exchange_body(exchange) : NULL,
        .default_format = find_parameter(statement, "default_format", "TabSeparated").data,
        .read_only = statement->read_only,
        .progress = exchange_progress(exchange),
        .context = exchange,
        .begin_result = exchange_begin_result,
        .write = exchange_write,
    };
    return session_run(session, &request, err);
}

static bool read_session_timeout(const HttpStatement *statement, guint64 *seconds, Error *err) {
    Str timeout = find_parameter(statement, "session_timeout", "");
    *seconds = SESSION_SECONDS_DEFAULT;
    if (timeout.size && !g_ascii_string_to_unsigned(timeout.data, 10, 0, SESSION_SECONDS_MAX, seconds, NULL))
        return FAIL(err, ERR_INVALID_SESSION_TIMEOUT, "session_timeout is at most %d seconds, not %s",
                    SESSION_SECONDS_MAX, excerpt(timeout).text);
    if (str_equal(find_parameter(statement, "close_session", ""), STR("1"))) *seconds = 0;
    return true;
}

static bool run_in_kept_session(const HttpStatement *statement, Sessions *sessions, const char *id, Error *err) {
    guint64 timeout_seconds;
    Session *session;
    TRY(read_session_timeout(statement, &timeout_seconds, err) && sessions_borrow(sessions, id, &session, err));
    bool succeeded = apply_parameters(statement, session, err) && run_text(statement, session, err);
    sessions_give_back(sessions, id, (int64_t)timeout_seconds);
    return succeeded;
}

static bool run_alone(const HttpStatement *statement, Engine *engine, Error *err) {
    AUTO(session) Session *session = session_new(engine);
    return apply_parameters(statement, session, err) && run_text(statement, session, err);
}

void http_statement_run(const HttpStatement *statement, Engine *engine, Sessions *sessions) {
    Str id = find_parameter(statement, "session_id", "");
    Error err;
    bool succeeded =
        id.size ? run_in_kept_session(statement, sessions, id.data, &err) : run_alone(statement, engine, &err);
    exchange_finish(statement->exchange, succeeded ? NULL : &err);
}
