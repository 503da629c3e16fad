#include "engine/statements/query_log.h"

#include "engine/engine_state.h"
#include "engine/sql/format.h"
#include "engine/sql/lexer.h"

#include <glib.h>

typedef struct Entry {
    QueryRecord record;
    Buffer strings; /* What the record points to. */
} Entry;

struct QueryLog {
    Mutex mutex;
    uint64_t added;
    StatementTotals totals[STATEMENT_CLASSES];
    Entry entries[QUERY_LOG_RECORDS];
};

void query_log_release(QueryLog **log) {
    QueryLog *dying = TAKE(*log);
    for (size_t i = 0; dying && i < MIN(dying->added, QUERY_LOG_RECORDS); i++)
        buffer_release(&dying->entries[i].strings);
    memory_free(dying);
}

static QueryLog *log_of(Engine *engine) {
    LOCK(&engine->mutex);
    if (!engine->query_log) {
        engine->query_log = NEW(QueryLog);
        engine->query_log->mutex = MUTEX_INIT;
    }
    return engine->query_log;
}

/* Hides the value in `password = '...'` and in `PASSWORD '...'`, even if its end was cut off. In a dictionary's SOURCE,
 * a bare word is a value too. */
static void write_text(Buffer *out, Str text, bool hides_all_strings) {
    text.size = MIN(text.size, QUERY_LOG_TEXT_BYTES);
    size_t copied = 0;
    bool secret_follows = false, is_dictionary = false, has_source = false;
    for (Token token = lex(text, 0); token.kind != TOKEN_END; token = lex(text, token.end)) {
        bool is_string = token.kind == TOKEN_STRING || token.kind == TOKEN_BAD;
        bool is_value = is_string || token.kind == TOKEN_NUMBER || (has_source && token.kind != TOKEN_SYMBOL);
        bool is_hidden = (secret_follows && is_value) || (hides_all_strings && is_string);
        if (is_hidden) {
            buffer_append_str(out, str_slice(text, copied, token.begin));
            buffer_append_text(out, HIDDEN_SECRET);
            copied = token.end;
        }
        is_dictionary |= token_is(&token, STR("DICTIONARY"));
        has_source |= is_dictionary && token_is(&token, STR("SOURCE"));
        if (!token_is(&token, STR("="))) secret_follows = !is_hidden && !is_string && names_a_secret(token.text);
    }
    buffer_append_str(out, str_slice(text, copied, text.size));
}

void query_log_write_text(Buffer *out, Str text) { write_text(out, text, false); }

/* An error shows a value as an excerpt, or else as it is. A very short one would match within other words. */
static void hide_strings_of(Str statement, GString *message) {
    enum { BARE_BYTES_MIN = 4 };
    AUTO(arena) Arena *arena = arena_new();
    for (Token token = lex(statement, 0); token.kind != TOKEN_END; token = lex(statement, token.end)) {
        if (token.kind != TOKEN_STRING) continue;
        Str value = token_value(&token, arena);
        g_string_replace(message, excerpt(value).text, HIDDEN_SECRET, 0);
        if (strlen(value.data) >= BARE_BYTES_MIN) g_string_replace(message, value.data, "[HIDDEN]", 0);
        g_string_truncate(message, QUERY_LOG_TEXT_BYTES);
    }
}

static void add_to_totals(QueryLog *log, const QueryRecord *record) {
    StatementClass class = !strcmp(record->kind, "Select")   ? STATEMENT_SELECT
                           : !strcmp(record->kind, "Insert") ? STATEMENT_INSERT
                                                             : STATEMENT_OTHER;
    StatementTotals *totals = &log->totals[class];
    durations_add(&totals->durations, record->duration_ns);
    totals->failures += record->code != ERR_NONE;
    totals->read_rows += record->read_rows;
}

void query_log_add(Engine *engine, const QueryRecord *record) {
    Entry entry = {*record};
    /* A definition that was refused may hold a secret anywhere: under a misspelt name, or for an unknown engine. */
    bool is_refused_definition = record->code && (!strcmp(record->kind, "Create") || !strcmp(record->kind, "Alter"));
    g_autoptr(GString) exception = g_string_new(record->exception);
    if (is_refused_definition) hide_strings_of(record->text, exception);
    write_text(&entry.strings, record->text, is_refused_definition);
    size_t text_bytes = entry.strings.size, database_bytes = strlen(record->database) + 1;
    buffer_append(&entry.strings, record->database, database_bytes);
    buffer_append(&entry.strings, exception->str, exception->len + 1);
    size_t id_begin = entry.strings.size;
    buffer_append(&entry.strings, record->query_id, strlen(record->query_id) + 1);
    entry.record.query_id = entry.strings.data + id_begin;
    entry.record.text = (Str){entry.strings.data, text_bytes};
    entry.record.database = entry.strings.data + text_bytes;
    entry.record.exception = entry.record.database + database_bytes;

    QueryLog *log = log_of(engine);
    LOCK(&log->mutex);
    Entry *oldest = &log->entries[log->added++ % QUERY_LOG_RECORDS];
    buffer_release(&oldest->strings);
    *oldest = entry;
    add_to_totals(log, record);
}

void query_log_visit(Engine *engine, void (*visit)(void *context, const QueryRecord *record), void *context) {
    QueryLog *log = log_of(engine);
    LOCK(&log->mutex);
    for (uint64_t i = log->added - MIN(log->added, QUERY_LOG_RECORDS); i < log->added; i++)
        visit(context, &log->entries[i % QUERY_LOG_RECORDS].record);
}

void query_log_totals(Engine *engine, StatementTotals out[STATEMENT_CLASSES]) {
    QueryLog *log = log_of(engine);
    LOCK(&log->mutex);
    memcpy(out, log->totals, sizeof log->totals);
}
