/* INSERT: finds the columns and the rows, stages them all, and only then commits. */
#include "engine/statements/insert.h"

#include "engine/engine_state.h"
#include "engine/sql/lexer.h"
#include "engine/views/view.h"

enum { READ_BYTES = 1 << 20 };

static bool add_target(Insert *insert, size_t column, Error *err) {
    const Field *field = &insert->table->table->declared.items[column];
    VEC_EACH (target, &insert->targets)
        if (*target == column)
            return FAIL(err, ERR_DUPLICATE_COLUMN, "%s is listed twice", excerpt(str_from(field->name)).text);
    ARENA_PUSH(insert->run->arena, &insert->targets, column);
    ARENA_PUSH(insert->run->arena, &insert->schema, *field);
    return true;
}

static bool add_all_targets(Insert *insert, const AstNames *except, Error *err) {
    const Table *table = insert->table->table;
    for (size_t i = 0; i < table->declared_count; i++) {
        bool taken = table->columns.items[i].default_kind <= AST_DEFAULT_VALUE;
        VEC_EACH (name, except) taken &= strcmp(*name, table->columns.items[i].name) != 0;
        if (taken) TRY(add_target(insert, i, err));
    }
    return true;
}

static bool add_listed_target(Insert *insert, const AstExpr *listed, Error *err) {
    if (listed->kind == AST_ASTERISK && !listed->replace.count) return add_all_targets(insert, &listed->except, err);
    if (listed->kind != AST_IDENTIFIER) return FAIL(err, ERR_SYNTAX_ERROR, "expected a column's name");
    const Table *table = insert->table->table;
    size_t column = schema_find(&table->declared, listed->name);
    Excerpt name = excerpt(str_from(listed->name));
    if (column == NOT_FOUND) {
        Suggestion suggestion = {.wanted = listed->name};
        VEC_EACH (field, &table->declared) suggestion_offer(&suggestion, field->name);
        error_set(err, ERR_NO_SUCH_COLUMN_IN_TABLE, "the table has no column named %s", name.text);
        return WITH_SUGGESTION(err, &suggestion);
    }
    AstDefaultKind kind = table->columns.items[column].default_kind;
    if (kind <= AST_DEFAULT_VALUE) return add_target(insert, column, err);
    return FAIL(err, kind == AST_DEFAULT_ALIAS ? ERR_NO_SUCH_COLUMN_IN_TABLE : ERR_ILLEGAL_COLUMN,
                "%s is computed, and cannot be given a value", name.text);
}

/* A view with TO takes the columns that it selects, which need not be all those of its table. */
static bool add_default_targets(Insert *insert, Error *err) {
    const View *view = find_object(&insert->run->planning, AST_OBJECT_TABLE, &insert->run->statement->table)->view;
    if (!view || view->target->view == view) return add_all_targets(insert, &(AstNames){0}, err);
    for (size_t i = 0; i < query_schema(view->query)->count; i++)
        if (view->columns[i] != NOT_FOUND) TRY(add_target(insert, view->columns[i], err));
    return true;
}

static bool find_targets(Insert *insert, const AstExprList *listed, Error *err) {
    if (!listed->count) TRY(add_default_targets(insert, err));
    VEC_EACH (item, listed) TRY(add_listed_target(insert, *item, err) || WITH_POSITION(err, (*item)->position));
    return insert->targets.count || FAIL(err, ERR_INCORRECT_QUERY, "the INSERT gives no column");
}

static Batch *in_declared_order(const Insert *insert, const Batch *rows) {
    if (!rows) return NULL;
    Batch *declared = batch_new(insert->table->table->declared_count, rows->rows);
    for (size_t i = 0; i < insert->targets.count; i++)
        if (rows->columns[i]) declared->columns[insert->targets.items[i]] = column_retain(rows->columns[i]);
    return declared;
}

bool insert_stage(const Insert *insert, Staging *staging, const Batch *rows, const Batch *absent, Error *err) {
    TRY(exec_check(&insert->run->exec, err));
    if (!rows->rows) return true;
    insert->run->exec.progress->written_bytes += batch_bytes(rows);
    AUTO(batch) Batch *given = in_declared_order(insert, rows);
    AUTO(batch) Batch *left_out = in_declared_order(insert, absent);
    return staging_add(staging, insert->table, given, left_out, err);
}

static bool insert_select(Insert *insert, Error *err) {
    const Query *query;
    TRY(query_plan(&insert->run->planning, insert->run->statement->query, &query, err));
    if (query_schema(query)->count != insert->targets.count)
        return FAIL(err, ERR_NUMBER_OF_COLUMNS_DOESNT_MATCH, "the SELECT gives %zu columns, but the INSERT takes %zu",
                    query_schema(query)->count, insert->targets.count);
    return staging_add_query(insert->staging, insert->table, query, insert->targets.items, &insert->run->written_rows,
                             err);
}

static bool insert_file(Insert *insert, Error *err) {
    const EngineHost *host = &insert->run->engine->host;
    const char *path = insert->run->statement->insert.path;
    const InputFormat *format;
    const char *format_name = insert->run->statement->insert.format;
    if (!format_name) TRY(format_of_path(path, &format_name, err));
    TRY(host->find_input_format(format_name, &format, err));
    if (!host->open_file) return FAIL(err, ERR_QUERY_NOT_ALLOWED, "files cannot be read here");
    AUTO(byte_source) ByteSource *file = NULL;
    TRY(host->open_file(host->context, path, &file, err));
    return insert_stream(insert, format, file, err) || WITH_CONTEXT(err, "%s", excerpt(str_from(path)).text);
}

/* Whether the statement ends with no rows in the script, so that those of the request are meant. */
static bool takes_request_data(const Run *run) {
    Token next = lex(run->script->text, run->script->at);
    return run->request->data && (next.kind == TOKEN_END || token_is(&next, STR(";")));
}

typedef struct TextSource {
    ByteSource source;
    Str rest;
} TextSource;

static bool read_text(ByteSource *source, char *into, size_t capacity, size_t *got, Error *err) {
    Str *rest = &((TextSource *)source)->rest;
    *got = MIN(capacity, rest->size);
    memcpy(into, rest->data, *got);
    *rest = str_slice(*rest, *got, rest->size);
    return true;
}

static bool insert_formatted(Insert *insert, Error *err) {
    const Run *run = insert->run;
    const InputFormat *format;
    TRY(run->engine->host.find_input_format(run->statement->insert.format, &format, err));
    if (takes_request_data(run)) return insert_stream(insert, format, run->request->data, err);
    TextSource text = {{read_text}, str_slice(run->script->text, run->script->at, run->script->text.size)};
    text.rest.size = format->inline_bytes(format, text.rest);
    run->script->at += text.rest.size;
    return insert_stream(insert, format, &text.source, err);
}

static bool insert_sent_values(Insert *insert, ByteSource *source, Error *err) {
    AUTO(buffer) Buffer text = {0};
    for (size_t got = 1; got; text.size += got)
        TRY(memory_admit(text.size, 1, err) &&
            source->read(source, buffer_reserve(&text, READ_BYTES), READ_BYTES, &got, err));
    Script script = {buffer_str(&text), .parameters = insert->run->script->parameters};
    bool staged = insert_values(insert, &script, err);
    if (staged && lex(script.text, script.at).kind != TOKEN_END)
        return FAIL(err, ERR_SYNTAX_ERROR, "the data goes on after its semicolon");
    if (!staged) err->position = -1; /* It was a place in the data, not in the script. */
    return staged;
}

static bool stage_rows(Insert *insert, Error *err) {
    const Run *run = insert->run;
    switch (run->statement->insert.source) {
    case AST_INSERT_SELECT: return insert_select(insert, err);
    case AST_INSERT_FILE: return insert_file(insert, err);
    case AST_INSERT_FORMAT: return insert_formatted(insert, err);
    case AST_INSERT_VALUES: break;
    }
    if (takes_request_data(run)) return insert_sent_values(insert, run->request->data, err);
    return insert_values(insert, run->script, err);
}

bool run_insert(Run *run, Error *err) {
    Insert insert = {run};
    TRY(require_storage(&run->planning, &run->statement->table, &insert.table, err));
    TRY(find_targets(&insert, &run->statement->insert.columns, err));
    AUTO(staging) Staging *staging = insert.staging = staging_new(&run->exec, run->settings.zone);
    return stage_rows(&insert, err) && engine_insert(run->engine, staging, err);
}
