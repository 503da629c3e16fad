/* Taking rows out of a table, for DELETE and TTL. They are found on a snapshot, without any lock, and killed later. */
#pragma once

#include "engine/tables/table_data.h"

typedef struct Removal {
    Part *part;
    VEC(uint32_t) rows;
    int64_t ttl_applied_seconds; /* 0 unless these are all the rows that were due by then. */
} Removal;

typedef VEC(Removal) Removals;
void removals_release(Removals *removals);

/* In a table that folds rows, `where` sees each part's own rows. */
MUST_USE bool find_matching_rows(const Table *table, const TableData *data, const Expr *where, const Exec *exec,
                                 Removals *out, Error *err);
MUST_USE bool find_expired_rows(const Table *table, const TableData *data, const Exec *exec, Removals *out, Error *err);
/* The rows of a batch that have expired, or else those that have not. */
MUST_USE bool select_by_expiry(const Table *table, const Batch *rows, const Exec *exec, bool expired, Selection *out,
                               Error *err);

/* Kills a row of unshared data, unless it is dead already, and frees its key. */
void remove_row(TableData *data, TablePart *part, size_t row, int64_t now_ns);
