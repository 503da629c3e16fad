/* A table's definition, planned. It is part of a catalog, and read-only.
 *
 * A batch of a table's rows has a slot for each of `columns`: the declared ones, then those that the table computes for
 * itself (its partition, and each ORDER BY expression that is not simply a column). */
#pragma once

#include "engine/aggregates/aggregate.h"
#include "engine/query/relation.h"
#include "engine/sql/statement.h"

typedef enum TableKind {
    TABLE_MERGE_TREE,
    TABLE_AGGREGATING,
    TABLE_SUMMING,
    TABLE_REPLACING,
    TABLE_MEMORY,
    TABLE_NULL,
    TABLE_KAFKA,
    TABLE_SEGMENTS,
} TableKind;

typedef struct TableColumn {
    const char *name;
    const Type *type;
    const char *stored_name; /* In parts; it survives a RENAME. NULL if they do not hold it. */
    AstDefaultKind default_kind;
    const Expr *default_value; /* Over the declared columns, and of this column's type. May be NULL. */
    bool is_key;               /* Rows that are merged into one agree on it. */
    const Aggregate *fold;     /* Combines the values of such rows. If NULL, the first value stands. */
    size_t bounds;             /* As in Summarised. Every key has them. */
} TableColumn;

/* An expression of which each granule's summary says something. */
typedef struct Summarised {
    const Expr *expr;
    size_t bounds; /* The summary column with its least value; the greatest is in the next. Or NOT_FOUND. */
    size_t bloom;  /* The summary column with a Bloom filter of its values or elements, or NOT_FOUND. */
    double bloom_error_rate;
    bool is_index; /* Declared with INDEX, and so evaluated by nothing else before the row is stored. */
} Summarised;

typedef struct TtlRule {
    const Expr *deadline; /* A DateTime64(0). Zero means never. */
    const Expr *where;    /* May be NULL. */
    const char *to_disk;  /* NULL deletes. */
    size_t bounds;        /* Of the deadline, in the summary. */
} TtlRule;

typedef VEC(size_t) IndexList;
typedef VEC(const Expr *) Conditions; /* All of which must hold. */

typedef struct Table {
    TableKind kind;
    const char *engine; /* Its name in SQL. */
    const TimeZone *zone;
    VEC(TableColumn) columns;
    size_t declared_count;
    Schema declared;
    IndexList default_order; /* Every column, after those that its default reads. */

    IndexList order_by;
    size_t partition;           /* A column, or NOT_FOUND. */
    bool partition_follows_key; /* Rows with equal keys share a partition. */
    size_t version, is_deleted; /* Of a replacing table; columns, or NOT_FOUND. */
    size_t key_id;              /* Of a replacing table: a column that reads as TablePart.key_ids. */
    size_t merge_patch;         /* The column whose values are patches, or NOT_FOUND. */
    size_t arrival;             /* A stored column that rises with each new row, 0 in older ones; or NOT_FOUND. */
    const Expr *is_present;     /* NOT is_deleted, or NULL. */
    VEC(TtlRule) ttl;
    size_t granule_rows;

    /* What parts hold. These live in their own arena, which rows in memory keep alive. */
    Arena *stored_arena;
    Schema stored;
    IndexList stored_columns; /* The column behind each field of `stored`. */
    const int *zstd_levels;
    VEC(Summarised) summarised;
    Schema summary;
} Table;

typedef struct StoredName {
    const char *column, *stored;
} StoredName;
typedef VEC(StoredName) StoredNames;

/* The table lives in the planning arena. */
MUST_USE bool table_plan(const Planning *planning, const AstCreate *create, const StoredNames *stored_names,
                         const Table **out, Error *err);

/* The same for a table whose rows must be found again in their order of arrival, where they agree on the `tied` columns
 * (a list that ends with NULL). It gets an `arrival` column if its keys could reorder such rows. */
MUST_USE bool table_plan_keeping_order(const Planning *planning, const AstCreate *create,
                                       const StoredNames *stored_names, const char *const *tied, const Table **out,
                                       Error *err);

static inline bool table_keeps_rows(const Table *table) { return table->kind <= TABLE_MEMORY; }
static inline bool table_is_durable(const Table *table) { return table->kind < TABLE_MEMORY; }
/* Whether rows with equal keys are combined, by merges and by every read. */
static inline bool table_folds_rows(const Table *table) {
    return table->kind == TABLE_AGGREGATING || table->kind == TABLE_SUMMING;
}

/* Makes whole rows. `given` has a slot for each declared column: NULL, or values of any type, which are cast. Defaults
 * fill the empty slots, the NULLs that a column cannot hold, and the rows flagged in `absent` (which may be NULL, and
 * is laid out like `given`). */
MUST_USE bool table_complete_rows(const Table *table, const Exec *exec, const TimeZone *zone, const Batch *given,
                                  const Batch *absent, Batch **out, Error *err);
/* The default of a column for these rows, which have the columns that it reads. */
MUST_USE bool table_default_values(const Table *table, const Exec *exec, size_t column, const Batch *rows, Column **out,
                                   Error *err);
bool *table_inputs_of(const Table *table, const Expr *expr); /* A flag for each column; the caller frees them. */
bool *table_key_inputs(const Table *table); /* Likewise: the keys, and the columns that keys are computed from. */
/* Whether rows that the other definition stored are in the order, partitions and form that this one expects. */
MUST_USE bool table_check_successor(const Table *table, const Table *before, Error *err);
