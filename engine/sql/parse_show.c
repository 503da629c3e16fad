/* SHOW. Except for SHOW CREATE, it is read as a SELECT from a system table. */
#include "engine/sql/grammar.h"

static bool forget_position(void *position, AstExpr *expr) {
    expr->position = *(int64_t *)position;
    return true;
}

static AstQuery *canned_query(Parser *p, int64_t position, const char *sql) {
    AstQuery *query;
    Error err;
    ASSERT(parse_query(str_from(sql), p->arena, &query, &err));
    ast_visit_query(query, &(AstVisitor){.expr = forget_position, .context = &position});
    return query;
}

static void add_condition(Parser *p, AstQuery *query, AstExpr *condition) {
    query->where = query->where ? AST_CALL_OF(p->arena, "and", query->where, condition) : condition;
}

static void require_equal(Parser *p, AstQuery *query, const char *column, AstExpr *value) {
    add_condition(p, query, AST_CALL_OF(p->arena, "equals", ast_identifier(p->arena, column), value));
}

static bool accept_from(Parser *p) { return parser_accept(p, "FROM") || parser_accept(p, "IN"); }

static void filter_database(Parser *p, AstStatement *statement) {
    AstTableName *table = &statement->table;
    if (accept_from(p)) {
        table->position = parser_position(p);
        table->database = parser_name(p, "a database's name");
    }
    require_equal(p, statement->query, "database",
                  table->database ? ast_string(p->arena, str_from(table->database))
                                  : ast_call(p->arena, "currentDatabase", NULL, 0));
}

static void filter_table(Parser *p, AstStatement *statement) {
    if (!accept_from(p)) parser_expected(p, "FROM");
    statement->table = parser_table_name(p);
    require_equal(p, statement->query, "table", ast_string(p->arena, str_from(statement->table.name)));
    filter_database(p, statement);
}

static void parse_filters(Parser *p, AstQuery *query) {
    static const char *const matchers[] = {"like", "notLike", "ilike", "notILike"};
    for (size_t i = 0; i < COUNT_OF(matchers); i++) {
        if (!parser_accept(p, operator_of_function(matchers[i])->phrase)) continue;
        AstExpr *pattern = ast_string(p->arena, str_from(parser_string(p, "a pattern")));
        add_condition(p, query, AST_CALL_OF(p->arena, matchers[i], ast_identifier(p->arena, "name"), pattern));
    }
    if (parser_accept(p, "WHERE")) add_condition(p, query, parser_expr(p));
    if (parser_accept(p, "LIMIT")) query->limit = parser_expr(p);
}

static const struct {
    const char *phrase, *sql;
    void (*filter)(Parser *p, AstStatement *statement); /* May be NULL. */
} listings[] = {
    {"DATABASES", "SELECT name FROM system.databases ORDER BY name"},
    {"TABLES", "SELECT name FROM system.tables ORDER BY name", filter_database},
    {"FULL TABLES", "SELECT name, engine FROM system.tables ORDER BY name", filter_database},
    {"DICTIONARIES", "SELECT name FROM system.dictionaries ORDER BY name", filter_database},
    {"COLUMNS",
     "SELECT name AS field, type, if(startsWith(type, 'Nullable'), 'YES', 'NO') AS `null`, "
     "multiIf(is_in_primary_key, 'PRI SOR', is_in_sorting_key, 'SOR', '') AS key, "
     "if(default_kind = '', NULL, default_expression) AS default, '' AS extra FROM system.columns ORDER BY field",
     filter_table},
    {"FUNCTIONS", "SELECT * FROM system.functions ORDER BY name"},
    {"PROCESSLIST", "SELECT * FROM system.processes ORDER BY elapsed DESC"},
    {"SETTINGS", "SELECT name, type, value FROM system.settings ORDER BY name"},
    {"CHANGED SETTINGS", "SELECT name, type, value FROM system.settings WHERE changed ORDER BY name"},
};

void parser_show(Parser *p, AstStatement *statement) {
    if (parser_accept(p, "CREATE") || token_is_any(&p->token, "TABLE VIEW DICTIONARY DATABASE")) {
        statement->kind = AST_SHOW_CREATE;
        statement->object = parser_object_kind(p, false);
        statement->table = parser_object_name(p, statement->object);
        return;
    }
    if (parser_accept(p, "SETTING")) {
        statement->query = canned_query(p, statement->position, "SELECT value FROM system.settings");
        require_equal(p, statement->query, "name", ast_string(p->arena, str_from(parser_name(p, "a setting's name"))));
        return;
    }
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        if (!parser_accept(p, listings[i].phrase)) continue;
        statement->query = canned_query(p, statement->position, listings[i].sql);
        if (listings[i].filter) listings[i].filter(p, statement);
        parse_filters(p, statement->query);
        return;
    }
    parser_expected(p, "CREATE, DATABASES, TABLES, DICTIONARIES, COLUMNS, FUNCTIONS, PROCESSLIST or SETTINGS");
}
