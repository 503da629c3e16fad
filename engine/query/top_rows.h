/* The first few rows in an order, out of any number of batches. A row that cannot be among them is dropped on arrival.
 */
#pragma once

#include "engine/columns/sort.h"
#include "engine/query/plan.h"

enum { TOP_ROWS_MAX = 1 << 28 }; /* Under any greater limit it is as well to sort everything. */

/* Starts as {order, limit, needed}. One thread at a time. */
typedef struct TopRows {
    const Order *order;
    uint64_t limit;     /* From 1 to TOP_ROWS_MAX; or NO_LIMIT, which only collects. */
    const bool *needed; /* The columns to keep, or NULL for all. */
    BatchList batches;  /* They hold the first rows and some others. Equal rows are in order of arrival. */
    size_t rows;
    SortKey
        *cutoff; /* Over batches.items[0], whose row `limit` - 1 is the last one wanted. NULL until that is known. */
} TopRows;

void top_rows_release(TopRows *top);
void top_rows_add(TopRows *top, const Batch *batch);
/* Drops all but the first rows, and sorts those into one batch, if there are any. */
void top_rows_settle(TopRows *top);
/* Whether every row whose first key is at or after this value is known to come too late. */
bool top_rows_rules_out(const TopRows *top, const Column *first_key, size_t row);

/* What ORDER BY ... LIMIT tells the scan beneath it. */
struct ScanTop {
    ExprList keys; /* Over the relation's columns, and deterministic. */
    Order order;   /* Over `keys`. */
    uint64_t limit;
};
