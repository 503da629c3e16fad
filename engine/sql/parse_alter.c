/* ALTER, and DELETE and UPDATE, which are read as one. */
#include "engine/sql/grammar.h"

static void parse_place(Parser *p, AstAlter *alter) {
    if (parser_accept(p, "AFTER"))
        alter->after = parser_column_name(p);
    else
        alter->first = parser_accept(p, "FIRST");
}

static void add_column(Parser *p, AstAlter *alter) {
    alter->if_exists = parser_accept(p, "IF NOT EXISTS");
    alter->column = parser_column(p);
    if (!alter->column.type && !alter->column.default_value) parser_expected(p, "the column's type");
    parse_place(p, alter);
}

static void name_only(Parser *p, AstAlter *alter) {
    alter->if_exists = parser_accept(p, "IF EXISTS");
    alter->name = parser_column_name(p);
}

static void rename_column(Parser *p, AstAlter *alter) {
    name_only(p, alter);
    parser_expect(p, "TO");
    alter->new_name = parser_column_name(p);
}

static void modify_column(Parser *p, AstAlter *alter) {
    alter->if_exists = parser_accept(p, "IF EXISTS");
    alter->column = parser_column(p);
    if (!parser_accept(p, "REMOVE"))
        parse_place(p, alter);
    else if (parser_accept(p, "DEFAULT") || parser_accept(p, "MATERIALIZED") || parser_accept(p, "ALIAS"))
        alter->removes = AST_PROPERTY_DEFAULT;
    else if (parser_accept(p, "CODEC"))
        alter->removes = AST_PROPERTY_CODEC;
    else if (parser_accept(p, "COMMENT"))
        alter->removes = AST_PROPERTY_COMMENT;
    else
        parser_expected(p, "DEFAULT, MATERIALIZED, ALIAS, CODEC or COMMENT");
}

static void comment_column(Parser *p, AstAlter *alter) {
    name_only(p, alter);
    alter->column = (AstColumn){.position = alter->position, .name = alter->name};
    alter->column.comment = parser_string(p, "a comment");
}

static void add_index(Parser *p, AstAlter *alter) {
    alter->if_exists = parser_accept(p, "IF NOT EXISTS");
    alter->index = parser_index(p);
}

static void modify_ttl(Parser *p, AstAlter *alter) { alter->ttl = parser_ttl(p); }
static void modify_setting(Parser *p, AstAlter *alter) { parser_settings(p, &alter->settings); }
static void modify_comment(Parser *p, AstAlter *alter) { alter->comment = parser_string(p, "a comment"); }
static void modify_query(Parser *p, AstAlter *alter) { alter->query = parser_query(p); }
static void modify_refresh(Parser *p, AstAlter *alter) { alter->refresh = parser_refresh(p); }

static void drop_partition(Parser *p, AstAlter *alter) {
    if (parser_accept(p, "ID"))
        alter->partition_id = parser_string(p, "a partition's id");
    else if (!parser_accept(p, "ALL"))
        alter->partition = parser_expr(p);
}

static void delete_where(Parser *p, AstAlter *alter) {
    parser_refuse(p, "IN PARTITION", "put the partition's key in the condition");
    parser_expect(p, "WHERE");
    alter->where = parser_expr(p);
}

static void update_where(Parser *p, AstAlter *alter) {
    do {
        AstAssignment assignment = {.position = parser_position(p)};
        assignment.column = parser_column_name(p);
        parser_expect(p, "=");
        assignment.value = parser_expr(p);
        ARENA_PUSH(p->arena, &alter->assignments, assignment);
    } while (parser_accept(p, ","));
    delete_where(p, alter);
}

static const struct {
    const char *phrase;
    AstAlterKind kind;
    void (*parse)(Parser *p, AstAlter *alter); /* May be NULL. */
} commands[] = {
    {"ADD COLUMN", AST_ALTER_ADD_COLUMN, add_column},
    {"DROP COLUMN", AST_ALTER_DROP_COLUMN, name_only},
    {"RENAME COLUMN", AST_ALTER_RENAME_COLUMN, rename_column},
    {"MODIFY COLUMN", AST_ALTER_MODIFY_COLUMN, modify_column},
    {"COMMENT COLUMN", AST_ALTER_MODIFY_COLUMN, comment_column},
    {"ADD INDEX", AST_ALTER_ADD_INDEX, add_index},
    {"DROP INDEX", AST_ALTER_DROP_INDEX, name_only},
    {"MATERIALIZE INDEX", AST_ALTER_MATERIALIZE_INDEX, name_only},
    {"MODIFY TTL", AST_ALTER_MODIFY_TTL, modify_ttl},
    {"REMOVE TTL", AST_ALTER_MODIFY_TTL},
    {"MATERIALIZE TTL", AST_ALTER_MATERIALIZE_TTL},
    {"MODIFY SETTING", AST_ALTER_MODIFY_SETTING, modify_setting},
    {"RESET SETTING", AST_ALTER_RESET_SETTING, name_only},
    {"MODIFY COMMENT", AST_ALTER_MODIFY_COMMENT, modify_comment},
    {"MODIFY QUERY", AST_ALTER_MODIFY_QUERY, modify_query},
    {"MODIFY REFRESH", AST_ALTER_MODIFY_REFRESH, modify_refresh},
    {"DROP PARTITION", AST_ALTER_DROP_PARTITION, drop_partition},
    {"UPDATE", AST_ALTER_UPDATE, update_where},
    {"DELETE", AST_ALTER_DELETE, delete_where},
};

static void refuse_other_commands(Parser *p) {
    static const char copy_rows[] = "copy the rows with INSERT ... SELECT, and remove them with DROP PARTITION";
    parser_refuse(p, "MODIFY ORDER BY", "create a table with the new key, copy the rows, and EXCHANGE the two");
    parser_refuse(p, "ADD PROJECTION", "use a materialized view");
    parser_refuse(p, "ADD CONSTRAINT", "check the rows with throwIf in a view, which sets bad ones aside");
    parser_refuse(p, "MATERIALIZE COLUMN", "a new column is written as soon as it is added");
    parser_refuse(p, "CLEAR COLUMN", "set the column with ALTER TABLE ... UPDATE");
    parser_refuse(p, "ATTACH PARTITION", copy_rows);
    parser_refuse(p, "DETACH PARTITION", copy_rows);
    parser_refuse(p, "REPLACE PARTITION", copy_rows);
    parser_refuse(p, "MOVE PARTITION", copy_rows);
    parser_refuse(p, "FREEZE", "use BACKUP TO");
    parser_expected(p, "what to alter, such as ADD COLUMN, MODIFY TTL or UPDATE");
}

static AstAlter parse_command(Parser *p) {
    AstAlter alter = {.position = parser_position(p)};
    parser_count_nodes(p, 1);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!parser_accept(p, commands[i].phrase)) continue;
        alter.kind = commands[i].kind;
        if (commands[i].parse) commands[i].parse(p, &alter);
        return alter;
    }
    refuse_other_commands(p);
    return alter;
}

void parser_alter(Parser *p, AstStatement *statement) {
    parser_expect(p, "TABLE");
    statement->table = parser_object_name(p, AST_OBJECT_TABLE);
    do {
        bool parenthesised = parser_accept(p, "(");
        ARENA_PUSH(p->arena, &statement->alters, parse_command(p));
        if (parenthesised) parser_expect(p, ")");
    } while (parser_accept(p, ","));
}

void parser_delete(Parser *p, AstStatement *statement) {
    parser_expect(p, "FROM");
    statement->table = parser_object_name(p, AST_OBJECT_TABLE);
    AstAlter alter = {AST_ALTER_DELETE, statement->position};
    delete_where(p, &alter);
    ARENA_PUSH(p->arena, &statement->alters, alter);
}

void parser_update(Parser *p, AstStatement *statement) {
    statement->table = parser_object_name(p, AST_OBJECT_TABLE);
    parser_expect(p, "SET");
    AstAlter alter = {AST_ALTER_UPDATE, statement->position};
    update_where(p, &alter);
    ARENA_PUSH(p->arena, &statement->alters, alter);
}
