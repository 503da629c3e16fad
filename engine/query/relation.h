/* What FROM can name, as the planner sees it: a table, a system table, a plain view or a table function. */
#pragma once

#include "engine/query/expr.h"

typedef struct AstQuery AstQuery;
typedef struct Relation Relation;
typedef struct ScanTop ScanTop;

typedef struct RelationColumn {
    const char *name;
    const Type *type;
    bool hidden;          /* Left out of `*`: MATERIALIZED, ALIAS and virtual columns. */
    const AstExpr *alias; /* The planner computes an ALIAS column from this, and never asks a scan for it. */
} RelationColumn;

typedef struct ScanRequest {
    const bool *wanted; /* For each column of the relation. The others may be NULL in the batches. */
    const Expr *filter; /* Over the relation's columns, wanted or not. The scan applies it in full. May be NULL. */
    bool final;
    /* The query groups the rows, and its only aggregates are -Merge of whole columns, which it uses in no other way.
     * Rows with equal keys then need not be merged first. */
    bool only_merges_states;
    const ScanTop *top; /* The query uses only the first rows in an order, so others may be left out. May be NULL. */
    const Settings *settings;
    bool with_computed; /* Of a stored table: `wanted` and the batches also cover the columns that it computes. */
} ScanRequest;

/* Rows in lanes, which threads may read together, one thread to a lane. Lane after lane is the table's order. */
typedef struct Scan Scan;
struct Scan {
    size_t lane_count;
    /* Gives the lane's next batch, which has rows and a slot for each column of the relation; NULL at its end. */
    bool (*next)(Scan *scan, size_t lane, Batch **out, Error *err);
    void (*destroy)(Scan *scan);
    struct {
        size_t parts, parts_total, granules, granules_total;
    } chosen; /* For EXPLAIN. */
};
void scan_release(Scan **scan);
/* A scan of batches in memory, one lane each. It retains them, and applies the request's filter. */
Scan *scan_of_batches(Batch *const *batches, size_t count, const ScanRequest *request, const Exec *exec);

struct Relation {
    const char *database, *name;
    VEC(RelationColumn) columns;
    const AstQuery *view;      /* A plain view is planned as this subquery, in `database`, and has nothing else. */
    const AstExpr *sample_key; /* SAMPLE BY, or NULL. */
    /* The scan borrows the request and the exec. */
    bool (*scan)(const Relation *relation, const ScanRequest *request, const Exec *exec, Scan **out, Error *err);
    uint64_t (*estimate_rows)(const Relation *relation, const Exec *exec); /* For SAMPLE n. May be NULL. */
    /* Whenever the rows change, this rises above every edition so far, of any relation. 0 or NULL if it is unknown. */
    uint64_t (*edition)(const Relation *relation, const Exec *exec);
};

/* The planner's view of the catalog. The first fails with UNKNOWN_DATABASE or UNKNOWN_TABLE and a suggestion. */
MUST_USE bool catalog_find_relation(const Catalog *catalog, const char *database, const char *name,
                                    const Relation **out, Error *err);
const AstExpr *catalog_find_function(const Catalog *catalog, const char *name); /* CREATE FUNCTION's lambda, or NULL. */
