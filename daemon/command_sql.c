/* A script goes to the daemon one statement at a time, in one session. Files and standard input are read here. */
#include "daemon/command.h"
#include "daemon/http/client.h"
#include "daemon/outline.h"
#include "daemon/streams.h"
#include "daemon/terminal.h"
#include "ingest/input_formats.h"

#include <stdio.h>

static struct {
    TerminalFlags terminal;
    char *socket;
} flags;

typedef struct Remote {
    HttpClient *client;
    HttpClient *follower; /* Asks about the running statement, on a connection of its own. */
    const char *id;       /* Of the session, and of each statement in turn. */
    const ScriptJob *job;
    Buffer target;
    size_t lasting_target_bytes; /* What follows them is sent only until the session has taken it in. */
    bool has_session;
} Remote;

static void remote_release(Remote *remote) {
    if (remote->has_session) {
        AUTO(buffer) Buffer unused = {0};
        Error ignored; /* The session would time out. */
        http_target_add(&remote->target, "close_session", STR("1"));
        http_target_add(&remote->target, "query", STR("SELECT 1"));
        remote->has_session = !http_client_get(remote->client, buffer_text(&remote->target), &unused, &ignored);
    }
    http_client_release(&remote->client);
    http_client_release(&remote->follower);
    buffer_release(&remote->target);
}

/* A parameter lasts for one request, so it goes with each. */
static bool set_remotely(void *context, const char *name, Str value, Error *err) {
    Remote *remote = context;
    AUTO(memory) char *passing =
        memory_copy_text(str_slice(buffer_str(&remote->target), remote->lasting_target_bytes, remote->target.size));
    remote->target.size = remote->lasting_target_bytes;
    http_target_add(&remote->target, name, value);
    remote->lasting_target_bytes = remote->target.size;
    buffer_append_text(&remote->target, passing);
    return true;
}

static bool post(Remote *remote, Str text, ByteSource *data, Error *err) {
    HttpRequest request = {.target = buffer_text(&remote->target),
                           .is_post = true,
                           .text = text,
                           .data = data,
                           .context = remote->job->context,
                           .write = remote->job->write};
    remote->has_session = true;
    TRY(http_client_send(remote->client, &request, err));
    remote->target.size = remote->lasting_target_bytes;
    return true;
}

static bool post_with_file(Remote *remote, Str script, const Outline *outline, Error *err) {
    AUTO(byte_source) ByteSource *file = NULL;
    TRY(stream_open(outline->infile, &file, err));
    AUTO(buffer) Buffer text = {0};
    buffer_append_str(&text, str_slice(script, outline->begin, outline->infile_begin));
    buffer_append_str(&text, str_trim(str_slice(script, outline->infile_end, outline->end)));
    if (!outline->format) {
        const char *format;
        TRY(format_of_path(outline->infile, &format, err));
        buffer_printf(&text, " FORMAT %s", format);
    }
    buffer_append_char(&text, '\n');
    return post(remote, buffer_str(&text), file, err);
}

static bool post_with_data(Remote *remote, Str script, const Outline *outline, ByteSource *data, Error *err) {
    AUTO(buffer) Buffer text = {0};
    buffer_printf(&text, "%.*s\n", STR_ARG(str_slice(script, outline->begin, outline->end)));
    return post(remote, buffer_str(&text), data, err);
}

/* Moves outline->next past the rows, if they are in the script. */
static bool post_with_rows(Remote *remote, Str script, Outline *outline, ByteSource *data, Error *err) {
    Str rest = str_slice(script, outline->next, script.size);
    Str first_word = str_trim(rest);
    if (outline->is_closed || !first_word.size || first_word.data[0] == ';')
        return post_with_data(remote, script, outline, data, err);
    const InputFormat *format;
    TRY(input_format_find(outline->format, &format, err));
    outline->next += format->inline_bytes(format, rest);
    return post(remote, str_slice(script, outline->begin, outline->next), NULL, err);
}

static bool post_statement(Remote *remote, Str script, Outline *outline, ByteSource *data, Error *err) {
    if (outline->infile) return post_with_file(remote, script, outline, err);
    if (outline->has_rows) return post_with_rows(remote, script, outline, data, err);
    if (outline->lacks_values) return post_with_data(remote, script, outline, data, err);
    return post(remote, str_slice(script, outline->begin, outline->end), NULL, err);
}

static bool read_place(const char *place, size_t *line, size_t *column) {
    return sscanf(place, "line %zu, column %zu", line, column) == 2;
}

/* The daemon counts lines from the start of the statement. */
static bool place_in_script(Error *err, Str script, size_t statement_begin) {
    size_t line, column, own_line, own_column;
    if (!read_place(err->place, &own_line, &own_column)) return false;
    err->place[0] = '\0';
    err->position = (int64_t)statement_begin;
    error_locate(err, NULL, script);
    read_place(err->place, &line, &column);
    g_snprintf(err->place, sizeof err->place, "line %zu, column %zu", line + own_line - 1,
               own_line == 1 ? column + own_column - 1 : own_column);
    return false;
}

static bool run_remotely(void *context, const ScriptJob *job, Error *err) {
    Remote *remote = context;
    remote->job = job;
    Str script = job->script;
    for (size_t at = 0;;) {
        AUTO(arena) Arena *arena = arena_new();
        Outline outline = outline_statement(script, at, arena);
        if (outline.begin == outline.end) return true;
        if (job->progress && job->progress->cancelled) return FAIL(err, ERR_QUERY_WAS_CANCELLED, "cancelled");
        if (!post_statement(remote, script, &outline, job->data, err))
            return place_in_script(err, script, outline.begin);
        at = outline.next;
    }
}

static bool take_counts(void *context, Str bytes, Error *err) {
    Progress *progress = context;
    g_autofree char *text = g_strndup(bytes.data, bytes.size);
    char *rest;
    progress->read_rows = g_ascii_strtoull(text, &rest, 10);
    progress->read_bytes = g_ascii_strtoull(rest, NULL, 10);
    return true;
}

/* Killing, unlike hanging up, leaves the daemon to say whether the statement took effect first. */
static void follow_remotely(void *context, Progress *progress) {
    Remote *remote = context;
    const char *action = progress->cancelled ? "KILL QUERY" : "SELECT read_rows, read_bytes FROM system.processes";
    g_autofree char *text = g_strdup_printf("%s WHERE query_id = '%s'", action, remote->id);
    HttpRequest request = {"/", str_from(text), .is_post = true, .context = progress, .write = take_counts};
    Error ignored; /* The statement's own request will fail too. */
    if (!http_client_send(remote->follower, &request, &ignored)) progress->read_rows = 0;
}

static bool run_sql(Error *err) {
    g_autofree char *id = g_uuid_string_random();
    AUTO(remote) Remote remote = {http_client_new(flags.socket), http_client_new(flags.socket), id};
    buffer_append_char(&remote.target, '/');
    http_target_add(&remote.target, "session_id", str_from(id));
    http_target_add(&remote.target, "query_id", str_from(id));
    http_target_add(&remote.target, "session_timeout", STR("3600"));
    http_target_add(&remote.target, "default_format", str_from(terminal_format(&flags.terminal)));
    remote.lasting_target_bytes = remote.target.size;
    if (flags.terminal.database) http_target_add(&remote.target, "database", str_from(flags.terminal.database));
    return terminal_run(&flags.terminal, (ScriptRunner){&remote, set_remotely, run_remotely, follow_remotely}, err);
}

const Command sql_command = {
    .name = "sql",
    .summary = "Run SQL on a daemon",
    .details = "Without --query it runs the script on standard input, or gives a prompt on a terminal.\n\n"
               "Examples:\n"
               "  riffle sql -q 'SELECT count() FROM clicks'\n"
               "  riffle sql -q 'INSERT INTO clicks FORMAT JSONEachRow' < clicks.jsonl\n"
               "  riffle sql -q \"INSERT INTO clicks FROM INFILE 'clicks.csv'\"\n",
    .options = (const GOptionEntry[]){SOCKET_OPTION(flags.socket), TERMINAL_OPTIONS(flags.terminal), {0}},
    .run = run_sql,
};
