/* CREATE, and the pieces of a definition that ALTER shares. */
#include "engine/sql/grammar.h"

#include "engine/sql/format.h"

#include <glib.h>

void parser_refuse_cluster(Parser *p) {
    parser_refuse(p, "ON CLUSTER",
                  "leave it out and give each daemon the same pipeline files; daemons share their work through Kafka");
}

AstObjectKind parser_object_kind(Parser *p, bool required) {
    parser_refuse(p, "TEMPORARY", "use a table with ENGINE = Memory, and drop it afterwards");
    parser_refuse(p, "LIVE VIEW", "use a materialized view with REFRESH");
    parser_refuse(p, "WINDOW VIEW", "use a materialized view that groups by toStartOfInterval()");
    Token next = parser_after(p, p->token);
    if (!required && (next.kind == TOKEN_END || token_is_any(&next, "; ."))) return AST_OBJECT_TABLE;
    for (AstObjectKind kind = AST_OBJECT_TABLE; kind <= AST_OBJECT_DATABASE; kind++)
        if (parser_accept(p, ast_object_keyword(kind))) return kind;
    if (!required) return AST_OBJECT_TABLE;
    parser_refuse(p, "INDEX", "use ALTER TABLE with ADD INDEX or DROP INDEX");
    parser_refuse(p, "USER", "users are set in the configuration file");
    parser_refuse(p, "ROLE", "users are set in the configuration file");
    parser_refuse(p, "NAMED COLLECTION", "Kafka's properties are set in the configuration file");
    parser_expected(p, "DATABASE, TABLE, VIEW, MATERIALIZED VIEW, DICTIONARY or FUNCTION");
    return AST_OBJECT_TABLE;
}

AstTableName parser_object_name(Parser *p, AstObjectKind kind) {
    AstTableName name = {.position = parser_position(p)};
    if (kind == AST_OBJECT_DATABASE || kind == AST_OBJECT_FUNCTION)
        name.name = parser_name(p, "a name");
    else
        name = parser_table_name(p);
    parser_refuse_cluster(p);
    return name;
}

/* An engine, a codec or an index's type: a name, with or without arguments. */
static AstExpr *parse_named_call(Parser *p, const char *what) {
    AstExpr *call = parser_node(p, AST_CALL, parser_position(p));
    call->name = parser_name(p, what);
    if (parser_accept(p, "(")) parser_expr_list_to(p, &call->args, ")");
    return call;
}

static void parse_nullability(Parser *p, AstColumn *column) {
    if (!column->type || parser_accept(p, "NOT NULL")) return;
    if (parser_accept(p, "NULL")) column->type = arena_printf(p->arena, "Nullable(%s)", column->type);
}

static bool accept_column_property(Parser *p, AstColumn *column) {
    for (AstDefaultKind kind = AST_DEFAULT_VALUE; kind <= AST_DEFAULT_ALIAS && !column->default_value; kind++) {
        if (!parser_accept(p, ast_default_keyword(kind))) continue;
        column->default_kind = kind;
        column->default_value = parser_expr(p);
        parse_nullability(p, column);
        return true;
    }
    if (!column->comment && parser_accept(p, "COMMENT")) {
        column->comment = parser_string(p, "a comment");
        return true;
    }
    if (column->codecs.count || !parser_accept(p, "CODEC (")) return false;
    do ARENA_PUSH(p->arena, &column->codecs, parse_named_call(p, "a codec"));
    while (parser_accept(p, ","));
    parser_expect(p, ")");
    return true;
}

AstColumn parser_column(Parser *p) {
    AstColumn column = {.position = parser_position(p)};
    column.name = parser_column_name(p);
    if (p->token.kind == TOKEN_WORD &&
        !token_is_any(&p->token, "DEFAULT MATERIALIZED ALIAS EPHEMERAL COMMENT CODEC TTL REMOVE FIRST AFTER"))
        column.type = parser_type(p);
    parse_nullability(p, &column);
    while (accept_column_property(p, &column)) continue;
    parser_refuse(p, "EPHEMERAL", "insert into a Null table, and compute the stored columns in a view on it");
    parser_refuse(p, "TTL", "a column has no TTL of its own; put one on the table");
    parser_refuse(p, "EXPRESSION", "compute the attribute in the dictionary's source");
    parser_refuse(p, "HIERARCHICAL", "follow the parent keys with dictGet");
    parser_accept(p, "INJECTIVE"); /* Only lets ClickHouse group sooner. */
    return column;
}

AstIndex parser_index(Parser *p) {
    AstIndex index = {.position = parser_position(p), .granularity = 1};
    index.name = parser_name(p, "the index's name");
    index.expr = parser_expr(p);
    parser_expect(p, "TYPE");
    index.type = parse_named_call(p, "the index's type");
    if (parser_accept(p, "GRANULARITY")) index.granularity = parser_unsigned(p, "a number of granules");
    return index;
}

AstTtls parser_ttl(Parser *p) {
    AstTtls rules = {0};
    do {
        AstTtl rule = {.expr = parser_expr(p)};
        parser_refuse(p, "TO VOLUME", "name a disk of the configuration file with TO DISK");
        parser_refuse(p, "RECOMPRESS", "give the columns a CODEC(ZSTD(level))");
        parser_refuse(p, "GROUP BY", "roll the rows up in a materialized view, and let the TTL delete them");
        if (parser_accept(p, "TO DISK")) {
            rule.to_disk = parser_string(p, "a disk's name");
        } else {
            parser_accept(p, "DELETE");
            if (parser_accept(p, "WHERE")) rule.where = parser_expr(p);
        }
        ARENA_PUSH(p->arena, &rules, rule);
    } while (parser_accept(p, ","));
    return rules;
}

static AstDuration parse_duration(Parser *p) {
    enum { DURATION_COUNT_MAX = 1000000000 };
    static const struct {
        const char *unit;
        AstDuration length;
    } lengths[] = {{"Second", {0, 1}},    {"Minute", {0, 60}}, {"Hour", {0, 3600}}, {"Day", {0, 86400}},
                   {"Week", {0, 604800}}, {"Month", {1, 0}},   {"Quarter", {3, 0}}, {"Year", {12, 0}}};
    int64_t position = parser_position(p);
    AstDuration total = {0};
    do {
        uint64_t count = parser_unsigned(p, "a duration, such as 1 HOUR");
        const char *unit = interval_unit_name(p->token.text);
        size_t i = 0;
        while (i < COUNT_OF(lengths) && g_strcmp0(unit, lengths[i].unit)) i++;
        if (i == COUNT_OF(lengths)) {
            parser_expected(p, "a unit from SECOND to YEAR");
            break;
        }
        parser_advance(p);
        total.months += count * lengths[i].length.months;
        total.seconds += count * lengths[i].length.seconds;
        if (count > DURATION_COUNT_MAX || total.seconds > DURATION_COUNT_MAX || total.months > 12 * 30)
            parser_fail(p, position, ERR_BAD_ARGUMENTS, "a duration is at most 30 years");
    } while (p->token.kind == TOKEN_NUMBER);
    return total;
}

AstRefresh parser_refresh(Parser *p) {
    if (parser_accept(p, "CONTINUOUSLY")) return (AstRefresh){AST_REFRESH_CONTINUOUSLY};
    AstRefresh refresh = {parser_accept(p, "AFTER") ? AST_REFRESH_AFTER : AST_REFRESH_EVERY};
    if (refresh.kind == AST_REFRESH_EVERY && !parser_accept(p, "EVERY"))
        parser_expected(p, "EVERY, AFTER or CONTINUOUSLY");
    int64_t position = parser_position(p);
    refresh.period = parse_duration(p);
    if (!refresh.period.months && !refresh.period.seconds)
        parser_fail(p, position, ERR_BAD_ARGUMENTS, "the period of a refresh cannot be zero");
    if (refresh.kind == AST_REFRESH_EVERY && parser_accept(p, "OFFSET")) refresh.offset = parse_duration(p);
    parser_refuse(p, "RANDOMIZE FOR", "spread refreshes out with OFFSET");
    parser_refuse(p, "DEPENDS ON", "run this view after the other one with OFFSET");
    parser_refuse(p, "SETTINGS", "a refresh has no settings; one that fails is tried again");
    refresh.append = parser_accept(p, "APPEND");
    return refresh;
}

static void set_primary_key(Parser *p, AstCreate *create, AstExpr *key) {
    if (create->primary_key) parser_fail(p, key->position, ERR_BAD_ARGUMENTS, "PRIMARY KEY is given twice");
    create->primary_key = key;
}

static AstExpr *key_of(Parser *p, int64_t position, const AstExprList *parts) {
    if (parts->count == 1) return parts->items[0];
    AstExpr *key = parser_call(p, position, "tuple", parts->items, parts->count);
    key->as_operator = true;
    return key;
}

/* INDEX, CONSTRAINT and PROJECTION are also good names for columns. */
static bool at_table_element(const Parser *p, const char *keyword, const char *third_words) {
    Token third = parser_after(p, parser_after(p, p->token));
    return parser_at(p, keyword) && token_is_any(&third, third_words);
}

static bool at_index(const Parser *p) {
    if (!parser_at(p, "INDEX")) return false;
    size_t depth = 0;
    for (Token token = p->token; token.kind != TOKEN_END && token.kind != TOKEN_BAD; token = parser_after(p, token)) {
        if (!depth && token_is_any(&token, "TYPE , ) ; DEFAULT MATERIALIZED ALIAS"))
            return token_is(&token, STR("TYPE"));
        depth += token_is_any(&token, "( [") - token_is_any(&token, ") ]");
    }
    return false;
}

static void parse_elements(Parser *p, AstCreate *create) {
    int64_t position = parser_position(p);
    AstExprList key_columns = {0};
    do {
        if (at_table_element(p, "CONSTRAINT", "CHECK ASSUME"))
            parser_refuse(p, "CONSTRAINT", "check the rows with throwIf in a view, which sets bad ones aside");
        if (at_table_element(p, "PROJECTION", "(")) {
            Token fourth = parser_after(p, parser_after(p, parser_after(p, p->token)));
            if (token_is(&fourth, STR("SELECT"))) parser_refuse(p, "PROJECTION", "use a materialized view");
        }
        if (parser_accept(p, "PRIMARY KEY")) {
            set_primary_key(p, create, parser_expr(p));
        } else if (at_index(p)) {
            parser_advance(p);
            ARENA_PUSH(p->arena, &create->indexes, parser_index(p));
        } else {
            AstColumn column = parser_column(p);
            if (!column.type && !column.default_value) parser_expected(p, "the column's type");
            if (parser_accept(p, "PRIMARY KEY"))
                ARENA_PUSH(p->arena, &key_columns, ast_identifier(p->arena, column.name));
            ARENA_PUSH(p->arena, &create->columns, column);
        }
        parser_count_nodes(p, 1);
    } while (parser_accept(p, ",") && !parser_at(p, ")"));
    if (!parser_accept(p, ")")) parser_expected(p, "',' or ')'");
    if (key_columns.count) set_primary_key(p, create, key_of(p, position, &key_columns));
}

static bool accept_key(Parser *p, const char *phrase, AstExpr **key) {
    if (*key || !parser_accept(p, phrase)) return false;
    *key = parser_expr(p);
    parser_accept(p, "ASC");
    parser_refuse(p, "DESC", "a key is stored rising; sort in the query");
    return true;
}

static void parse_engine(Parser *p, AstCreate *create) {
    parser_accept(p, "=");
    int64_t position = parser_position(p);
    const char *name = (create->engine = parse_named_call(p, "an engine"))->name;
    const char *prefix = g_str_has_prefix(name, "Replicated") ? "Replicated" : "Shared";
    if (p->failed || !g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, "MergeTree")) return;
    parser_fail(p, position, ERR_NOT_IMPLEMENTED, "the engine %s is not supported", excerpt(str_from(name)).text);
    error_set_hint(
        p->err,
        "write ENGINE = %s, without the path and the replica's name; a replica is a second daemon that reads "
        "the same topics",
        name + strlen(prefix));
}

static bool accept_storage_clause(Parser *p, AstCreate *create) {
    if (!create->engine && parser_accept(p, "ENGINE"))
        parse_engine(p, create);
    else if (!create->ttl.count && parser_accept(p, "TTL"))
        create->ttl = parser_ttl(p);
    else if (parser_accept(p, "SETTINGS"))
        parser_settings(p, &create->settings);
    else if (!create->comment && parser_accept(p, "COMMENT"))
        create->comment = parser_string(p, "a comment");
    else
        return accept_key(p, "PARTITION BY", &create->partition_by) || accept_key(p, "ORDER BY", &create->order_by) ||
               accept_key(p, "PRIMARY KEY", &create->primary_key) || accept_key(p, "SAMPLE BY", &create->sample_by);
    return true;
}

static void parse_storage(Parser *p, AstCreate *create) {
    while (accept_storage_clause(p, create)) continue;
}

static void parse_as_query(Parser *p, AstCreate *create) {
    create->query = parser_query(p);
    if (!create->comment && parser_accept(p, "COMMENT")) create->comment = parser_string(p, "a comment");
}

static void parse_table(Parser *p, AstCreate *create) {
    if (parser_accept(p, "(")) parse_elements(p, create);
    parse_storage(p, create);
    create->empty = parser_accept(p, "EMPTY");
    parser_refuse(p, "CLONE AS", "write AS, and copy the rows with INSERT ... SELECT");
    if (!parser_accept(p, "AS")) {
        if (!create->columns.count && !create->engine) parser_expected(p, "a list of columns, or AS");
    } else if (parser_at_query(p) || parser_at(p, "(") || create->columns.count) {
        parse_as_query(p, create);
    } else {
        create->as_table = parser_table_name(p);
        if (parser_at(p, "(")) parser_expected(p, "a table, or SELECT * FROM the table function");
        parse_storage(p, create);
    }
}

/* There is one set of rights, so these say nothing; ClickHouse's SHOW CREATE writes them. */
static void skip_definer(Parser *p) {
    if (parser_accept(p, "DEFINER")) {
        parser_accept(p, "=");
        parser_advance(p);
    }
    if (parser_accept(p, "SQL SECURITY")) parser_name(p, "DEFINER, INVOKER or NONE");
}

static void parse_view(Parser *p, AstCreate *create) {
    bool materialized = create->kind == AST_OBJECT_MATERIALIZED_VIEW;
    if (materialized && parser_accept(p, "REFRESH")) create->refresh = parser_refresh(p);
    if (materialized && parser_accept(p, "TO")) create->to = parser_table_name(p);
    if (parser_accept(p, "(")) parse_elements(p, create);
    if (materialized) {
        if (!create->to.name) parse_storage(p, create);
        create->populate = parser_accept(p, "POPULATE");
        create->empty = !create->populate && parser_accept(p, "EMPTY");
    }
    skip_definer(p);
    if (!create->comment && parser_accept(p, "COMMENT")) create->comment = parser_string(p, "a comment");
    parser_expect(p, "AS");
    parse_as_query(p, create);
}

static const char *parse_upper_case_word(Parser *p, const char *what) {
    char *word = arena_text(p->arena, str_from(parser_name(p, what)));
    for (char *c = word; *c; c++) *c = g_ascii_toupper(*c);
    return word;
}

static AstOptions parse_options(Parser *p) {
    AstOptions options = {.name = parse_upper_case_word(p, "a name")};
    if (parser_accept(p, "(")) {
        while (parser_at_name(p)) {
            AstSetting option = {.position = parser_position(p)};
            option.name = parse_upper_case_word(p, "an option");
            const AstExpr *value = parser_primary(p);
            if (value->kind == AST_IDENTIFIER) value = ast_string(p->arena, str_from(value->name));
            if (value->kind != AST_LITERAL) parser_fail(p, value->position, ERR_SYNTAX_ERROR, "expected a plain value");
            option.value = value->literal;
            ARENA_PUSH(p->arena, &options.values, option);
        }
        parser_expect(p, ")");
    }
    parser_expect(p, ")");
    return options;
}

static void parse_lifetime(Parser *p, AstCreate *create) {
    create->has_lifetime = true;
    do {
        bool is_min = parser_accept(p, "MIN");
        if (!is_min) parser_accept(p, "MAX");
        *(is_min ? &create->lifetime_min_seconds : &create->lifetime_max_seconds) = parser_unsigned(p, "seconds");
        parser_accept(p, ",");
    } while (token_is_any(&p->token, "MIN MAX"));
    parser_expect(p, ")");
}

static void parse_dictionary(Parser *p, AstCreate *create) {
    parser_expect(p, "(");
    parse_elements(p, create);
    parser_expect(p, "PRIMARY KEY");
    AstExprList key = {0};
    parser_expr_list(p, &key);
    set_primary_key(p, create, key_of(p, key.items[0]->position, &key));
    for (;;) {
        parser_refuse(p, "RANGE", "use a JOIN with the table of ranges");
        if (!create->source.name && parser_accept(p, "SOURCE (")) {
            create->source = parse_options(p);
        } else if (!create->layout.name && parser_accept(p, "LAYOUT (")) {
            create->layout = parse_options(p);
        } else if (!create->has_lifetime && parser_accept(p, "LIFETIME (")) {
            parse_lifetime(p, create);
        } else if (parser_accept(p, "SETTINGS (")) {
            parser_settings(p, &create->settings);
            parser_expect(p, ")");
        } else {
            break;
        }
    }
    if (parser_accept(p, "COMMENT")) create->comment = parser_string(p, "a comment");
}

static void parse_function(Parser *p, AstCreate *create) {
    parser_expect(p, "AS");
    create->lambda = parser_expr(p);
    if (create->lambda->kind != AST_LAMBDA)
        parser_fail(p, create->lambda->position, ERR_SYNTAX_ERROR, "a function is a lambda, as in (x, y) -> x + y");
}

static void parse_database(Parser *p, AstCreate *create) {
    if (parser_accept(p, "ENGINE")) parse_engine(p, create);
    if (parser_accept(p, "COMMENT")) create->comment = parser_string(p, "a comment");
}

AstCreate *parser_create(Parser *p) {
    AstCreate *create = ARENA_NEW(p->arena, AstCreate);
    create->or_replace = parser_accept(p, "OR REPLACE");
    create->kind = parser_object_kind(p, true);
    create->if_not_exists = !create->or_replace && parser_accept(p, "IF NOT EXISTS");
    create->name = parser_object_name(p, create->kind);
    parser_refuse(p, "UUID", "leave it out");
    switch (create->kind) {
    case AST_OBJECT_TABLE: parse_table(p, create); break;
    case AST_OBJECT_VIEW:
    case AST_OBJECT_MATERIALIZED_VIEW: parse_view(p, create); break;
    case AST_OBJECT_DICTIONARY: parse_dictionary(p, create); break;
    case AST_OBJECT_FUNCTION: parse_function(p, create); break;
    case AST_OBJECT_DATABASE: parse_database(p, create); break;
    }
    return create;
}
