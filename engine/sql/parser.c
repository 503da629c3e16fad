/* The entry points, and the statements with a short grammar. */
#include "engine/sql/grammar.h"

static void parse_select(Parser *p, AstStatement *statement) { statement->query = parser_query(p); }
static void parse_create_statement(Parser *p, AstStatement *statement) { statement->create = parser_create(p); }
static void parse_set(Parser *p, AstStatement *statement) { parser_settings(p, &statement->settings); }

static void parse_replace(Parser *p, AstStatement *statement) {
    statement->create = parser_create(p);
    statement->create->or_replace = true;
}

static void parse_explain(Parser *p, AstStatement *statement) {
    static const char advice[] = "write EXPLAIN, EXPLAIN indexes = 1 or EXPLAIN SYNTAX";
    static const char *const other_kinds[] = {"AST", "PIPELINE", "ESTIMATE", "QUERY TREE"};
    for (size_t i = 0; i < COUNT_OF(other_kinds); i++) parser_refuse(p, other_kinds[i], advice);
    statement->explain_syntax = parser_accept(p, "SYNTAX");
    if (!statement->explain_syntax) parser_accept(p, "PLAN");
    Token next = parser_after(p, p->token);
    if (token_is(&next, STR("="))) parser_settings(p, &statement->explain_options);
    statement->query = parser_query(p);
}

static void parse_insert_file(Parser *p, AstStatement *statement) {
    statement->insert.source = AST_INSERT_FILE;
    statement->insert.path = parser_string(p, "a file's name");
    parser_refuse(p, "COMPRESSION", "decompress the file, or pipe it to INSERT ... FORMAT");
    if (parser_accept(p, "SETTINGS")) parser_settings(p, &statement->settings);
    if (parser_accept(p, "FORMAT")) statement->insert.format = parser_name(p, "a format");
}

static void parse_insert(Parser *p, AstStatement *statement) {
    AstInsert *insert = &statement->insert;
    parser_expect(p, "INTO");
    parser_accept(p, "TABLE");
    parser_refuse(p, "FUNCTION", "insert into a table");
    statement->table = parser_table_name(p);
    if (!parser_at(p, "( SELECT") && !parser_at(p, "( WITH") && parser_accept(p, "("))
        parser_expr_list_to(p, &insert->columns, ")");
    if (parser_accept(p, "SETTINGS")) parser_settings(p, &statement->settings);
    if (parser_accept(p, "FROM INFILE")) {
        parse_insert_file(p, statement);
    } else if (parser_accept(p, "VALUES") || parser_accept(p, "FORMAT Values")) {
        insert->source = AST_INSERT_VALUES;
    } else if (parser_accept(p, "FORMAT")) {
        insert->source = AST_INSERT_FORMAT;
        insert->format = parser_name(p, "a format");
    } else if (parser_at_query(p) || parser_at(p, "(")) {
        insert->source = AST_INSERT_SELECT;
        statement->query = parser_query(p);
    } else {
        parser_expected(p, "VALUES, SELECT, FORMAT or FROM INFILE");
    }
}

static void parse_named_object(Parser *p, AstStatement *statement, bool kind_required) {
    statement->object = parser_object_kind(p, kind_required);
    statement->if_exists = parser_accept(p, statement->kind == AST_ATTACH ? "IF NOT EXISTS" : "IF EXISTS");
    statement->table = parser_object_name(p, statement->object);
    while (statement->kind == AST_DROP && statement->object != AST_OBJECT_DATABASE && parser_accept(p, ","))
        ARENA_PUSH(p->arena, &statement->more_tables, parser_object_name(p, statement->object));
    /* Every change is synchronous, and a detached table stays so until it is attached. */
    parser_accept(p, "PERMANENTLY");
    if (!parser_accept(p, "SYNC")) parser_accept(p, "NO DELAY");
}

static void parse_drop(Parser *p, AstStatement *statement) { parse_named_object(p, statement, true); }
static void parse_any_object(Parser *p, AstStatement *statement) { parse_named_object(p, statement, false); }

static void parse_rename(Parser *p, AstStatement *statement) {
    statement->object = parser_object_kind(p, false);
    do {
        AstRename rename = {.from = parser_object_name(p, statement->object)};
        parser_expect(p, "TO");
        rename.to = parser_object_name(p, statement->object);
        ARENA_PUSH(p->arena, &statement->renames, rename);
    } while (parser_accept(p, ","));
}

static void parse_exchange(Parser *p, AstStatement *statement) {
    if (!parser_accept(p, "DICTIONARIES")) parser_expect(p, "TABLES");
    AstRename pair = {.from = parser_table_name(p)};
    parser_expect(p, "AND");
    pair.to = parser_object_name(p, AST_OBJECT_TABLE);
    ARENA_PUSH(p->arena, &statement->renames, pair);
}

static void parse_optimize(Parser *p, AstStatement *statement) {
    parser_expect(p, "TABLE");
    statement->table = parser_object_name(p, AST_OBJECT_TABLE);
    /* Merging changes no result, so merging every partition is as good as merging one. */
    if (parser_accept(p, "PARTITION ID") || parser_accept(p, "PARTITION")) parser_expr(p);
    parser_accept(p, "FINAL");
    parser_refuse(p, "DEDUPLICATE", "use a ReplacingMergeTree, which never shows a duplicate");
    parser_accept(p, "CLEANUP");
}

static void parse_describe(Parser *p, AstStatement *statement) {
    parser_accept(p, "TABLE");
    Token next = parser_after(p, p->token);
    if (parser_at_query(p) || parser_at(p, "(")) {
        statement->query = parser_query(p);
    } else if (token_is(&next, STR("("))) {
        AstQuery *query = statement->query = ARENA_NEW(p->arena, AstQuery);
        query->from = ARENA_NEW(p->arena, AstTable);
        query->from->position = query->position = parser_position(p);
        const char *function = parser_name(p, "a table function");
        parser_advance(p);
        query->from->function = parser_function(p, function, query->position);
        ARENA_PUSH(p->arena, &query->columns, parser_node(p, AST_ASTERISK, query->position));
    } else {
        statement->table = parser_table_name(p);
    }
}

static void parse_use(Parser *p, AstStatement *statement) {
    statement->table = parser_object_name(p, AST_OBJECT_DATABASE);
}

static void parse_seek(Parser *p, AstSystem *system) {
    if ((system->has_partition = parser_accept(p, "PARTITION")))
        system->partition = parser_unsigned(p, "a partition's number");
    parser_expect(p, "TO");
    if (parser_accept(p, "LATEST")) {
        system->seek = AST_SEEK_LATEST;
    } else if (parser_accept(p, "OFFSET")) {
        system->seek = AST_SEEK_OFFSET;
        system->offset = parser_unsigned(p, "an offset");
    } else if (parser_accept(p, "TIME")) {
        system->seek = AST_SEEK_TIME;
        system->time = parser_string(p, "a time");
    } else if (!parser_accept(p, "EARLIEST")) {
        parser_expected(p, "EARLIEST, LATEST, OFFSET or TIME");
    }
}

/* DROP MARK CACHE and its many kin. */
static bool accept_drop_cache(Parser *p) {
    if (!parser_accept(p, "DROP") && !parser_accept(p, "CLEAR")) return false;
    while (p->token.kind == TOKEN_WORD && !parser_at(p, "CACHE")) parser_advance(p);
    parser_expect(p, "CACHE");
    parser_refuse_cluster(p);
    return true;
}

static void parse_system(Parser *p, AstStatement *statement) {
    typedef enum { NO_TABLE, MAY_NAME_TABLE, NAMES_TABLE } Naming;
    static const struct {
        const char *phrase;
        AstSystemKind kind;
        Naming naming;
    } commands[] = {
        {"FLUSH LOGS", AST_SYSTEM_FLUSH_LOGS, MAY_NAME_TABLE},
        {"RELOAD DICTIONARIES", AST_SYSTEM_RELOAD_DICTIONARY},
        {"RELOAD DICTIONARY", AST_SYSTEM_RELOAD_DICTIONARY, NAMES_TABLE},
        {"REFRESH VIEW", AST_SYSTEM_REFRESH_VIEW, NAMES_TABLE},
        {"WAIT VIEW", AST_SYSTEM_WAIT_VIEW, NAMES_TABLE},
        {"STOP VIEWS", AST_SYSTEM_STOP_VIEW},
        {"STOP VIEW", AST_SYSTEM_STOP_VIEW, NAMES_TABLE},
        {"START VIEWS", AST_SYSTEM_START_VIEW},
        {"START VIEW", AST_SYSTEM_START_VIEW, NAMES_TABLE},
        {"STOP MERGES", AST_SYSTEM_STOP_MERGES, MAY_NAME_TABLE},
        {"START MERGES", AST_SYSTEM_START_MERGES, MAY_NAME_TABLE},
        {"STOP CONSUMING", AST_SYSTEM_STOP_CONSUMING, MAY_NAME_TABLE},
        {"START CONSUMING", AST_SYSTEM_START_CONSUMING, MAY_NAME_TABLE},
        {"STOP PRODUCING", AST_SYSTEM_STOP_PRODUCING, MAY_NAME_TABLE},
        {"START PRODUCING", AST_SYSTEM_START_PRODUCING, MAY_NAME_TABLE},
        {"SEEK", AST_SYSTEM_SEEK, NAMES_TABLE},
        {"REPLAY DEAD LETTERS", AST_SYSTEM_REPLAY_DEAD_LETTERS, NAMES_TABLE},
        {"SET FAKE TIME", AST_SYSTEM_SET_FAKE_TIME},
    };
    AstSystem *system = &statement->system;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!parser_accept(p, commands[i].phrase)) continue;
        *system = (AstSystem){commands[i].kind, commands[i].phrase};
        parser_refuse_cluster(p);
        if (commands[i].naming == NAMES_TABLE && p->token.kind == TOKEN_STRING) {
            Script name = {str_from(parser_string(p, "a name"))};
            Parser inner = parser_start(&name, p->arena, p->err);
            statement->table = parser_table_name(&inner);
            statement->table.position = (int64_t)p->previous.begin;
            if (inner.failed || inner.token.kind != TOKEN_END)
                parser_fail(p, statement->table.position, ERR_SYNTAX_ERROR, "%s is not a name",
                            excerpt(name.text).text);
        } else if (commands[i].naming == NAMES_TABLE || (commands[i].naming == MAY_NAME_TABLE && parser_at_name(p))) {
            statement->table = parser_object_name(p, AST_OBJECT_TABLE);
        }
        if (system->kind == AST_SYSTEM_SEEK) parse_seek(p, system);
        if (system->kind == AST_SYSTEM_SET_FAKE_TIME) system->time = parser_string(p, "a time");
        return;
    }
    *system = (AstSystem){AST_SYSTEM_DROP_CACHE, "DROP CACHE"};
    if (!accept_drop_cache(p)) parser_expected(p, "a command such as FLUSH LOGS, RELOAD DICTIONARY or REFRESH VIEW");
}

static void parse_backup(Parser *p, AstStatement *statement) {
    parser_expect(p, "TO");
    statement->path = parser_string(p, "a directory");
}

static void parse_kill(Parser *p, AstStatement *statement) {
    parser_refuse_cluster(p);
    parser_expect(p, "WHERE");
    statement->where = parser_expr(p);
    statement->waits = parser_accept(p, "SYNC");
    if (!statement->waits) parser_accept(p, "ASYNC");
}

static const struct {
    const char *phrase;
    AstStatementKind kind;
    void (*parse)(Parser *p, AstStatement *statement);
} statements[] = {
    {"INSERT", AST_INSERT, parse_insert},
    {"CREATE", AST_CREATE, parse_create_statement},
    {"REPLACE", AST_CREATE, parse_replace},
    {"DROP", AST_DROP, parse_drop},
    {"DETACH", AST_DETACH, parse_drop},
    {"ATTACH", AST_ATTACH, parse_drop},
    {"TRUNCATE", AST_TRUNCATE, parse_any_object},
    {"RENAME", AST_RENAME, parse_rename},
    {"EXCHANGE", AST_EXCHANGE, parse_exchange},
    {"ALTER", AST_ALTER, parser_alter},
    {"DELETE", AST_ALTER, parser_delete},
    {"UPDATE", AST_ALTER, parser_update},
    {"OPTIMIZE", AST_OPTIMIZE, parse_optimize},
    {"EXPLAIN", AST_EXPLAIN, parse_explain},
    {"SHOW", AST_SELECT, parser_show},
    {"DESCRIBE", AST_DESCRIBE, parse_describe},
    {"DESC", AST_DESCRIBE, parse_describe},
    {"EXISTS", AST_EXISTS_OBJECT, parse_any_object},
    {"USE", AST_USE, parse_use},
    {"SET", AST_SET, parse_set},
    {"SYSTEM", AST_SYSTEM, parse_system},
    {"BACKUP", AST_BACKUP, parse_backup},
    {"KILL QUERY", AST_KILL_QUERY, parse_kill},
};

static void parse_body(Parser *p, AstStatement *statement) {
    if (parser_at_query(p) || parser_at(p, "(")) {
        parse_select(p, statement);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (!parser_accept(p, statements[i].phrase)) continue;
        statement->kind = statements[i].kind;
        statements[i].parse(p, statement);
        return;
    }
    parser_refuse(p, "GRANT", "users are set in the configuration file");
    parser_refuse(p, "BEGIN", "each statement is a transaction of its own");
    parser_refuse(p, "CHECK TABLE", "run `riffle check --data-dir`");
    parser_accept(p, "SELECT"); /* So that it can be suggested. */
    parser_expected(p, "a statement");
}

static void parse_tail(Parser *p, AstStatement *statement) {
    parser_refuse(p, "INTO OUTFILE", "redirect the output of `riffle sql`");
    if (parser_accept(p, "SETTINGS")) parser_settings(p, &statement->settings);
    if (parser_accept(p, "FORMAT")) statement->format = parser_name(p, "a format");
    if (parser_accept(p, "SETTINGS")) parser_settings(p, &statement->settings);
    if (p->token.kind != TOKEN_END && !parser_at(p, ";")) parser_expected(p, "the end of the statement");
}

/* Rows start after the spaces and the one line break that follow the format's name. */
static size_t start_of_rows(Str text, size_t at) {
    while (at < text.size && (text.data[at] == ' ' || text.data[at] == '\t')) at++;
    if (at < text.size && text.data[at] == '\r') at++;
    return at + (at < text.size && text.data[at] == '\n');
}

bool parse_statement(Script *script, Arena *arena, AstStatement **out, Error *err) {
    *out = NULL;
    Token first = lex(script->text, script->at);
    while (token_is(&first, STR(";"))) first = lex(script->text, first.end);
    script->at = first.begin;
    if (first.kind == TOKEN_END) return true;

    Parser p = parser_start(script, arena, err);
    AstStatement *statement = ARENA_NEW(arena, AstStatement);
    statement->position = parser_position(&p);
    parse_body(&p, statement);
    bool rows_follow = statement->kind == AST_INSERT &&
                       (statement->insert.source == AST_INSERT_VALUES || statement->insert.source == AST_INSERT_FORMAT);
    if (!rows_follow) parse_tail(&p, statement);
    if (p.failed) return false;
    statement->text = str_slice(script->text, p.start, p.previous.end);
    script->at = rows_follow ? start_of_rows(script->text, p.previous.end) : p.token.end;
    *out = statement;
    return true;
}

bool parse_row_value(Script *script, Arena *arena, AstExpr **out, Error *err) {
    Parser p = parser_start(script, arena, err);
    *out = parser_expr(&p);
    script->at = p.token.begin;
    return !p.failed;
}

static bool finish(Parser *p) {
    parser_accept(p, ";");
    if (p->token.kind != TOKEN_END) parser_expected(p, "the end of the text");
    return !p->failed;
}

bool parse_create(Str text, Arena *arena, AstCreate **out, Error *err) {
    Script script = {text};
    Parser p = parser_start(&script, arena, err);
    parser_expect(&p, "CREATE");
    *out = parser_create(&p);
    return finish(&p);
}

bool parse_query(Str text, Arena *arena, AstQuery **out, Error *err) {
    Script script = {text};
    Parser p = parser_start(&script, arena, err);
    *out = parser_query(&p);
    return finish(&p);
}

bool parse_expression(Str text, Arena *arena, AstExpr **out, Error *err) {
    Script script = {text};
    Parser p = parser_start(&script, arena, err);
    *out = parser_aliased_expr(&p);
    return finish(&p);
}
