/* The syntax tree of statements. The conventions are those of ast.h. */
#pragma once

#include "engine/sql/ast.h"

/* ---- CREATE ---- */

typedef enum AstObjectKind {
    AST_OBJECT_TABLE,
    AST_OBJECT_VIEW,
    AST_OBJECT_MATERIALIZED_VIEW,
    AST_OBJECT_DICTIONARY,
    AST_OBJECT_FUNCTION,
    AST_OBJECT_DATABASE,
} AstObjectKind;

typedef enum AstDefaultKind {
    AST_DEFAULT_NONE,
    AST_DEFAULT_VALUE,
    AST_DEFAULT_MATERIALIZED,
    AST_DEFAULT_ALIAS,
} AstDefaultKind;

typedef struct AstColumn {
    int64_t position;
    const char *name;
    const char *type; /* NULL if the default gives it. `T NULL` reads as Nullable(T). */
    AstDefaultKind default_kind;
    AstExpr *default_value;
    AstExprList codecs; /* Calls: LZ4 is LZ4(). */
    const char *comment;
} AstColumn;
typedef VEC(AstColumn) AstColumns;

typedef struct AstIndex {
    int64_t position;
    const char *name;
    AstExpr *expr;
    AstExpr *type; /* A call: minmax(), set(100), bloom_filter(0.01). */
    uint64_t granularity;
} AstIndex;

typedef struct AstTtl {
    AstExpr *expr;
    AstExpr *where;
    const char *to_disk; /* NULL deletes. */
} AstTtl;
typedef VEC(AstTtl) AstTtls;

typedef struct AstDuration {
    uint64_t months, seconds;
} AstDuration;

typedef enum AstRefreshKind {
    AST_REFRESH_NONE,
    AST_REFRESH_EVERY,
    AST_REFRESH_AFTER,
    AST_REFRESH_CONTINUOUSLY,
} AstRefreshKind;

typedef struct AstRefresh {
    AstRefreshKind kind;
    AstDuration period, offset;
    bool append;
} AstRefresh;

/* A dictionary's SOURCE(CLICKHOUSE(TABLE 't')) or LAYOUT(HASHED()). Names are in upper case; a bare word as a value is
 * a string. */
typedef struct AstOptions {
    const char *name;
    AstSettings values;
} AstOptions;

typedef struct AstCreate {
    AstObjectKind kind;
    AstTableName name; /* A database or a function has only name.name. */
    bool or_replace, if_not_exists;

    AstColumns columns;
    VEC(AstIndex) indexes;
    AstExpr *engine; /* A call: MergeTree is MergeTree(). */
    /* A key of several expressions is a call of tuple. So is a dictionary's PRIMARY KEY a, b. */
    AstExpr *partition_by, *order_by, *primary_key, *sample_by;
    AstTtls ttl;
    AstSettings settings;
    const char *comment;

    AstRefresh refresh;
    AstTableName to; /* If its name is not NULL; likewise the next. */
    AstTableName as_table;
    bool populate, empty;
    AstQuery *query;

    AstOptions source, layout;
    bool has_lifetime;
    uint64_t lifetime_min_seconds, lifetime_max_seconds;

    AstExpr *lambda; /* Of a function. */
} AstCreate;

/* ---- ALTER ---- */

typedef enum AstAlterKind {
    AST_ALTER_ADD_COLUMN,        /* `column`, `after` or `first`. */
    AST_ALTER_DROP_COLUMN,       /* `name`. */
    AST_ALTER_RENAME_COLUMN,     /* `name`, `new_name`. */
    AST_ALTER_MODIFY_COLUMN,     /* `column` has what changes; `after` or `first`; `removes`. */
    AST_ALTER_ADD_INDEX,         /* `index`. */
    AST_ALTER_DROP_INDEX,        /* `name`. */
    AST_ALTER_MATERIALIZE_INDEX, /* `name`. */
    AST_ALTER_MODIFY_TTL,        /* `ttl`, which is empty for REMOVE TTL. */
    AST_ALTER_MATERIALIZE_TTL,
    AST_ALTER_MODIFY_SETTING, /* `settings`. */
    AST_ALTER_RESET_SETTING,  /* `name`. */
    AST_ALTER_MODIFY_COMMENT, /* `comment`. */
    AST_ALTER_MODIFY_QUERY,   /* `query`. */
    AST_ALTER_MODIFY_REFRESH, /* `refresh`. */
    AST_ALTER_DROP_PARTITION, /* `partition`, or `partition_id`, or neither for ALL. */
    AST_ALTER_UPDATE,         /* `assignments`, `where`. UPDATE t SET too. */
    AST_ALTER_DELETE,         /* `where`. DELETE FROM too. */
} AstAlterKind;

typedef enum AstColumnProperty {
    AST_PROPERTY_NONE,
    AST_PROPERTY_DEFAULT,
    AST_PROPERTY_CODEC,
    AST_PROPERTY_COMMENT,
} AstColumnProperty;

typedef struct AstAssignment {
    int64_t position;
    const char *column;
    AstExpr *value;
} AstAssignment;

typedef struct AstAlter {
    AstAlterKind kind;
    int64_t position;
    bool if_exists; /* IF NOT EXISTS, when adding. */
    const char *name, *new_name, *after, *comment, *partition_id;
    bool first;
    AstColumn column;
    AstColumnProperty removes;
    AstIndex index;
    AstTtls ttl;
    AstSettings settings;
    AstQuery *query;
    AstRefresh refresh;
    AstExpr *partition, *where;
    VEC(AstAssignment) assignments;
} AstAlter;

/* ---- The others ---- */

typedef enum AstInsertSource {
    AST_INSERT_VALUES, /* The rows follow in the script; see parser.h. */
    AST_INSERT_FORMAT, /* The rows follow in the script, or come with the request. */
    AST_INSERT_FILE,
    AST_INSERT_SELECT,
} AstInsertSource;

typedef struct AstInsert {
    AstInsertSource source;
    AstExprList columns; /* Identifiers, or an asterisk with EXCEPT. */
    const char *format;  /* May be NULL for a file. */
    const char *path;
} AstInsert;

typedef enum AstSystemKind {
    AST_SYSTEM_FLUSH_LOGS,
    AST_SYSTEM_DROP_CACHE,
    AST_SYSTEM_RELOAD_DICTIONARY, /* Here and below, no table means all of them. */
    AST_SYSTEM_REFRESH_VIEW,
    AST_SYSTEM_WAIT_VIEW,
    AST_SYSTEM_STOP_VIEW,
    AST_SYSTEM_START_VIEW,
    AST_SYSTEM_STOP_MERGES,
    AST_SYSTEM_START_MERGES,
    AST_SYSTEM_STOP_CONSUMING,
    AST_SYSTEM_START_CONSUMING,
    AST_SYSTEM_STOP_PRODUCING,
    AST_SYSTEM_START_PRODUCING,
    AST_SYSTEM_SEEK,
    AST_SYSTEM_REPLAY_DEAD_LETTERS,
    AST_SYSTEM_SET_FAKE_TIME,
} AstSystemKind;

typedef enum AstSeekKind { AST_SEEK_EARLIEST, AST_SEEK_LATEST, AST_SEEK_OFFSET, AST_SEEK_TIME } AstSeekKind;

typedef struct AstSystem {
    AstSystemKind kind;
    const char *command; /* "STOP CONSUMING". */
    AstSeekKind seek;
    bool has_partition;
    uint64_t partition, offset;
    const char *time;
} AstSystem;

typedef struct AstRename {
    AstTableName from, to;
} AstRename;

typedef enum AstStatementKind {
    AST_SELECT,        /* `query`. SHOW TABLES and its kin are read as a SELECT from a system table. */
    AST_EXPLAIN,       /* `query`, `explain_options`, `explain_syntax`. */
    AST_INSERT,        /* `table`, `insert`, perhaps `query`. */
    AST_CREATE,        /* `create`. */
    AST_DROP,          /* `object`, `table`, `if_exists`. */
    AST_DETACH,        /* `table`, `if_exists`. */
    AST_ATTACH,        /* `table`; `if_exists` is IF NOT EXISTS. */
    AST_TRUNCATE,      /* `table`, `if_exists`. */
    AST_RENAME,        /* `object`, `renames`. */
    AST_EXCHANGE,      /* `renames`, of one item. */
    AST_ALTER,         /* `table`, `alters`. */
    AST_OPTIMIZE,      /* `table`. */
    AST_SHOW_CREATE,   /* `object`, `table`. */
    AST_DESCRIBE,      /* `table` or `query`. */
    AST_EXISTS_OBJECT, /* `object`, `table`. */
    AST_USE,           /* `table.name`. */
    AST_SET,           /* `settings`. */
    AST_SYSTEM,        /* `system`, perhaps `table`. */
    AST_BACKUP,        /* `path`. */
    AST_KILL_QUERY,    /* `where`. */
} AstStatementKind;

typedef struct AstStatement {
    AstStatementKind kind;
    int64_t position;
    Str text;             /* As written, without an INSERT's rows. */
    const char *format;   /* The result's FORMAT. */
    AstSettings settings; /* For this statement, besides those inside a query. */

    AstObjectKind object;
    AstTableName table;            /* A database or a function has only table.name. */
    VEC(AstTableName) more_tables; /* DROP TABLE a, b. */
    bool if_exists;
    AstQuery *query;
    AstCreate *create;
    AstInsert insert;
    VEC(AstAlter) alters;
    VEC(AstRename) renames;
    AstSystem system;
    AstSettings explain_options;
    bool explain_syntax;
    const char *path;
    AstExpr *where;
    bool waits; /* KILL QUERY ... SYNC. */
} AstStatement;

/* Visits every expression and query of a definition, and the tables that its query reads. */
void ast_visit_create(const AstCreate *create, const AstVisitor *visitor);
