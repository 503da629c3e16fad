#include "engine/statements/query_log.h"

#include "engine/engine_state.h"
#include "engine/sql/format.h"
#include "engine/sql/lexer.h"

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

/* Hides the value in `password = '...'` and in `PASSWORD '...'`, even if its end was cut off. */
void query_log_write_text(Buffer *out, Str text) {
    text.size = MIN(text.size, QUERY_LOG_TEXT_BYTES);
    size_t copied = 0;
    bool secret_follows = false;
    for (Token token = lex(text, 0); token.kind != TOKEN_END; token = lex(text, token.end)) {
        if (secret_follows && (token.kind == TOKEN_STRING || token.kind == TOKEN_NUMBER || token.kind == TOKEN_BAD)) {
            buffer_append_str(out, str_slice(text, copied, token.begin));
            buffer_append_text(out, HIDDEN_SECRET);
            copied = token.end;
        }
        if (!token_is(&token, STR("="))) secret_follows = token.kind != TOKEN_STRING && names_a_secret(token.text);
    }
    buffer_append_str(out, str_slice(text, copied, text.size));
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
    query_log_write_text(&entry.strings, record->text);
    size_t text_bytes = entry.strings.size, database_bytes = strlen(record->database) + 1;
    buffer_append(&entry.strings, record->database, database_bytes);
    buffer_append(&entry.strings, record->exception, strlen(record->exception) + 1);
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
