/* What the files behind table_plan share. */
#pragma once

#include "engine/tables/table.h"

typedef struct TablePlanner {
    const Planning *planning;
    const AstCreate *create;
    Table *table;
    bool allows_nullable_key, allows_loose_columns;
} TablePlanner;

MUST_USE bool plan_table_engine(TablePlanner *planner, Error *err);  /* The kind and the settings. */
MUST_USE bool plan_table_merging(TablePlanner *planner, Error *err); /* What becomes of rows with equal keys. */
MUST_USE bool plan_table_storage(TablePlanner *planner, Error *err); /* Codecs, summaries, indexes and TTL. */

/* Binds an expression that is worked out when rows are written, and so must depend on stored values alone. */
MUST_USE bool bind_stored_expr(const TablePlanner *planner, const AstExpr *ast, const char *clause, const Expr **out,
                               Error *err);
size_t add_computed_column(TablePlanner *planner, TableColumn column);
