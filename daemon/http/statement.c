#include "daemon/http/statement.h"

#include "daemon/http/form.h"
#include "daemon/http/reply.h"
#include "daemon/outline.h"
#include "daemon/streams.h"
#include "engine/sql/lexer.h"
#include "engine/sql/parser.h"

#include <glib.h>

enum {
    SESSION_SECONDS_DEFAULT = 60,
    SESSION_SECONDS_MAX = 3600,
    ID_BYTES_MAX = 256,
    WAITED_RESULT_BYTES_MAX = 32 << 20, /* Under wait_end_of_query. A larger result is streamed after all. */
};

/* Every other parameter is a setting. The login has been dealt with before a statement is made. */
static const char *const protocol_parameters[] = {
    "query",         "database",    "default_format",    "session_id", "session_timeout", "session_check",
    "close_session", "user",        "password",          "query_id",   "quota_key",       "role",
    "stacktrace",    "buffer_size", "wait_end_of_query", "compress",   "decompress",      NULL,
};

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
               (Setting){arena_text(arena, str_from(name)), {arena_text(arena, value), value.size}});
}

static Str find_parameter(const HttpStatement *statement, const char *name, const char *otherwise) {
    Str value = str_from(otherwise);
    VEC_EACH (parameter, &statement->parameters)
        if (!strcmp(parameter->name, name)) value = parameter->value;
    return value;
}

static bool is_on(const HttpStatement *statement, const char *name, const char *otherwise) {
    Str value = find_parameter(statement, name, otherwise);
    return str_equal(value, STR("1")) || str_equal_ignoring_case(value, STR("true"));
}

/* The body without its compression, and with whatever was read too far put back in front. */
typedef struct Body {
    ByteSource source;
    Str unread;
    ByteSource *rest;
    ByteSource *decoded, *unblocked; /* Owned; either may be NULL. */
} Body;

static void body_release(Body *body) {
    byte_source_release(&body->unblocked);
    byte_source_release(&body->decoded);
}

static bool read_body(ByteSource *source, char *into, size_t capacity, size_t *got, Error *err) {
    Body *body = (Body *)source;
    if (!body->unread.size) return body->rest->read(body->rest, into, capacity, got, err);
    *got = MIN(capacity, body->unread.size);
    memcpy(into, body->unread.data, *got);
    body->unread = str_slice(body->unread, *got, body->unread.size);
    return true;
}

static bool body_open(Body *body, const HttpStatement *statement, Error *err) {
    Coding coding;
    TRY(coding_find(statement->content_encoding, &coding, err));
    *body = (Body){{read_body}, .rest = exchange_body(statement->exchange)};
    if (coding != CODING_NONE) body->rest = body->decoded = decompressor_new(coding, body->rest);
    if (is_on(statement, "decompress", "0")) body->rest = body->unblocked = decompressor_new(CODING_BLOCKS, body->rest);
    return true;
}

/* The text is the `query` parameter, a line end, then the body. Rows after INSERT ... FORMAT are left in the body. */
static bool read_script(const HttpStatement *statement, Body *body, Buffer *text, Request *request, Error *err) {
    buffer_append_str(text, find_parameter(statement, "query", ""));
    if (text->size) buffer_append_char(text, '\n');
    TRY(stream_fill(&body->source, text->size + EXCHANGE_BUFFER_BYTES, text, err));

    Outline outline = outline_statement(buffer_str(text), 0, statement->arena);
    if (outline.begin == outline.end && text->size < EXCHANGE_BUFFER_BYTES)
        return FAIL(err, ERR_SYNTAX_ERROR, "the request has no statement");
    if (outline.has_rows && (outline.end < text->size || text->size < EXCHANGE_BUFFER_BYTES)) {
        body->unread = str_slice(buffer_str(text), outline.next, text->size);
        request->data = &body->source;
        request->script = str_slice(buffer_str(text), 0, outline.end);
        return true;
    }
    /* Only the rows of VALUES can make a text longer than a statement. */
    size_t most_bytes = statement->user->read_only ? STATEMENT_BYTES_MAX : SIZE_MAX;
    TRY(stream_fill(&body->source, most_bytes, text, err));
    request->script = buffer_str(text);
    return text->size < most_bytes ||
           FAIL(err, ERR_SYNTAX_ERROR, "a statement has at most %d MiB", STATEMENT_BYTES_MAX >> 20);
}

/* The database stays with the session. Settings and the values of {name:Type} are for this request. */
static bool apply_parameters(const HttpStatement *statement, Session *session, Request *request, Error *err) {
    Setting *settings = ARENA_ARRAY(statement->arena, Setting, statement->parameters.count);
    request->settings = settings;
    VEC_EACH (parameter, &statement->parameters)
        if (!g_strv_contains(protocol_parameters, parameter->name)) settings[request->setting_count++] = *parameter;
    Str database = find_parameter(statement, "database", "");
    return !database.size || session_use(session, database.data, err);
}

static bool spells(Str script, Token token, const char *const *words) {
    for (; *words; token = lex(script, token.end)) TRY(token_is(&token, str_from(*words++)));
    return true;
}

/* Whether the script is one statement that finds or ends others, and reads nothing else. */
static bool oversees(Str script) {
    Token token = lex(script, 0);
    bool is_overseeing =
        token_is(&token, STR("KILL")) || spells(script, token, (const char *[]){"SHOW", "PROCESSLIST", NULL});
    if (!is_overseeing && !token_is(&token, STR("SELECT"))) return false;
    for (token = lex(script, token.end); token.kind != TOKEN_END; token = lex(script, token.end)) {
        if (token_is(&token, STR(";"))) return is_overseeing && lex(script, token.end).kind == TOKEN_END;
        if (token.kind == TOKEN_BAD || token_is(&token, STR("SELECT")) || token_is(&token, STR("JOIN"))) return false;
        if (!token_is(&token, STR("FROM"))) continue;
        TRY(spells(script, token, (const char *[]){"FROM", "system", ".", "processes", NULL}));
        is_overseeing = true;
    }
    return is_overseeing;
}

bool statement_host_run(StatementHost *host, Session *session, const Request *request, Error *err) {
    sem_t *turns = oversees(request->script) ? &host->overseer_turns : &host->turns;
    while (sem_trywait(turns)) {
        TRY(progress_check(request->progress, err));
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec++;
        if (!sem_clockwait(turns, CLOCK_MONOTONIC, &until)) break;
    }
    bool succeeded = session_run(session, request, err);
    sem_post(turns);
    return succeeded;
}

static bool run_in_session(HttpStatement *statement, StatementHost *host, Session *session, Reply *reply, Error *err) {
    AUTO(body) Body body = {0};
    AUTO(buffer) Buffer text = {0};
    TRY(body_open(&body, statement, err));
    if (form_is_type(statement->content_type)) TRY(form_read(statement->content_type, &body.source, statement, err));
    Request request = {
        .default_format = find_parameter(statement, "default_format", "TabSeparated").data,
        .read_only = statement->read_only,
        .progress = exchange_progress(statement->exchange),
        .query_id = reply->query_id,
        .context = reply,
        .begin_result = reply_begin_result,
        .write = reply_write,
    };
    return apply_parameters(statement, session, &request, err) && read_script(statement, &body, &text, &request, err) &&
           statement_host_run(host, session, &request, err);
}

static bool read_session_timeout(const HttpStatement *statement, guint64 *seconds, Error *err) {
    Str timeout = find_parameter(statement, "session_timeout", "");
    *seconds = SESSION_SECONDS_DEFAULT;
    if (timeout.size && !g_ascii_string_to_unsigned(timeout.data, 10, 0, SESSION_SECONDS_MAX, seconds, NULL))
        return FAIL(err, ERR_INVALID_SESSION_TIMEOUT, "session_timeout is at most %d seconds, not %s",
                    SESSION_SECONDS_MAX, excerpt(timeout).text);
    if (is_on(statement, "close_session", "0")) *seconds = 0;
    return true;
}

static bool run(HttpStatement *statement, StatementHost *host, Reply *reply, Error *err) {
    SessionKey key = {statement->user, find_parameter(statement, "session_id", "").data};
    if (strlen(key.id) > ID_BYTES_MAX || strlen(reply->query_id) > ID_BYTES_MAX) {
        reply->query_id = "";
        return FAIL(err, ERR_BAD_ARGUMENTS, "a session_id or a query_id has at most %d bytes", ID_BYTES_MAX);
    }
    if (!key.id[0]) {
        AUTO(session) Session *session = session_new_for(host->engine, statement->user);
        return run_in_session(statement, host, session, reply, err);
    }
    guint64 timeout_seconds;
    Session *session;
    TRY(read_session_timeout(statement, &timeout_seconds, err));
    TRY(sessions_borrow(host->sessions, key, is_on(statement, "session_check", "0"), &session, err));
    bool succeeded = run_in_session(statement, host, session, reply, err);
    sessions_give_back(host->sessions, key, (int64_t)timeout_seconds);
    return succeeded;
}

static Coding choose_coding(const HttpStatement *statement) {
    if (is_on(statement, "compress", "0")) return CODING_BLOCKS;
    bool may_compress = statement->accept_encoding[0] && is_on(statement, "enable_http_compression", "1");
    return may_compress ? coding_choose(statement->accept_encoding) : CODING_NONE;
}

void http_statement_run(HttpStatement *statement, StatementHost *host) {
    Str given_id = find_parameter(statement, "query_id", "");
    g_autofree char *random_id = given_id.size ? NULL : g_uuid_string_random();
    Reply reply = {
        .exchange = statement->exchange,
        .query_id = random_id ? random_id : given_id.data,
        .started_us = g_get_monotonic_time(),
        .coding = choose_coding(statement),
        .hold_bytes = is_on(statement, "wait_end_of_query", "0") ? WAITED_RESULT_BYTES_MAX : EXCHANGE_BUFFER_BYTES,
    };
    Error err;
    reply_finish(&reply, run(statement, host, &reply, &err) ? NULL : &err);
}
