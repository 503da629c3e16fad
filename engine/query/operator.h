/* Running a plan. Every operator is a Scan over the Scans of its inputs, so lanes carry both the parallelism and the
 * order of rows from the tables upwards. One that needs all of its input reads it when it is opened.
 *
 * Unlike a table's scan, an operator may give a batch with no rows, so that no call works for unboundedly long. */
#pragma once

#include "engine/base/lock.h"
#include "engine/columns/sort.h"
#include "engine/query/plan.h"

struct RunState {
    const Batch *fed;
    Mutex mutex; /* Guards the list, but not its items. */
    VEC(struct SubqueryResult *) subqueries;
    struct Memo *memo; /* The query's; may be NULL. */
};
void run_state_clear(RunState *run);

/* The first member of every operator. */
typedef struct Operator {
    Scan scan;
    const Plan *plan;
    const Exec *exec;
    Scan *input;               /* Owned; may be NULL. */
    void (*clear)(void *self); /* Releases what the rest of the operator holds; may be NULL. */
} Operator;

typedef bool (*NextFn)(Scan *scan, size_t lane, Batch **out, Error *err);
/* Zeroed but for the Operator. It takes over `input`, and starts with as many lanes. */
void *operator_new(size_t bytes, const Plan *plan, const Exec *exec, Scan *input, NextFn next, void (*clear)(void *));

/* On failure *out may hold a half-built operator, which the caller releases. */
typedef bool OpenFn(const Plan *plan, const Exec *exec, Scan **out, Error *err);
MUST_USE OpenFn plan_open, open_table, open_fed, open_numbers, open_values, open_filter, open_project, open_array_join,
    open_aggregate, open_window, open_sort, open_fill, open_limit, open_limit_by, open_union, open_intersect, open_join;

/* Like plan_open, but with at most one lane, which reads ahead in the plan's lanes on the workers. */
MUST_USE OpenFn plan_open_serial;
/* Gives the batches that have rows to the sink, in order. */
MUST_USE bool plan_drain(const Plan *plan, const Exec *exec, BatchSink sink, Error *err);
/* All the rows, as one batch. */
MUST_USE bool plan_collect(const Plan *plan, const Exec *exec, Batch **out, Error *err);
/* One batch of a plan's rows from any number of them. */
MUST_USE bool join_batches(const Plan *plan, const BatchList *batches, Batch **out, Error *err);

/* Splits the lanes into `count` runs of neighbours, and reads each in order on one thread. The sinks differ only in
 * their contexts, which form an array. */
size_t scan_share_count(const Scan *scan, const Exec *exec); /* At least 1. */
MUST_USE bool scan_read_shares(Scan *scan, const Exec *exec, size_t count, BatchSink first, size_t context_bytes,
                               Error *err);

/* Hands out the rows of a batch in lanes, in the order of `rows` if that is not empty. It takes over `rows`. */
Scan *scan_of_rows(const Batch *batch, Selection rows);
/* The chosen rows of the columns that are needed. */
Batch *select_needed(const Batch *batch, const bool *needed, Selection rising_rows);
MUST_USE bool filter_batch(const Expr *condition, const bool *needed, const Exec *exec, const Batch *in, Batch **out,
                           Error *err);
/* Like column_gather, but values of variable size are referred to and not copied, however often they repeat. */
Column *repeat_rows(const Column *column, Selection rows);
KeyTable *key_table_for(const ExprList *keys);
SortKey *sort_keys_of(const Order *order, const Batch *batch); /* The caller frees it. */

/* ---- Window functions ---- */

/* For each row of the sorted input, a range of rows. */
typedef struct Ranges {
    uint32_t *begin, *end;
} Ranges;

/* The aggregate of each frame. Neither end of the frames ever moves back. */
MUST_USE bool aggregate_frames(const Aggregate *aggregate, const Exec *exec, Column *const *args, Ranges frames,
                               size_t rows, Column **out, Error *err);
