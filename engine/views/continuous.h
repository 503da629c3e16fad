/* Views with REFRESH CONTINUOUSLY. The query is cut at its GROUP BY:
 *
 *     the source's deltas -> `feed` -> keys and arguments -> retractable aggregates -> `finish` -> the view's table
 *
 * The table is a replacing one by the group's keys, so it is read, stored and followed like any other. */
#pragma once

#include "engine/query/plan.h"
#include "engine/views/follower.h"

typedef struct Continuous {
    Follower follower;
    const Object *source;
    Query feed; /* Fed the source's rows, it gives the GROUP BY's input. */
    const Plan *grouping;
    ExprList inputs;          /* Over that: the keys, then each aggregate's arguments. */
    VEC(const Plan *) finish; /* The filters and projections after the GROUP BY, last first. */
    size_t result_count;
    IndexList key_columns; /* The table's column for each key. */
    size_t change_column;  /* `_change`. */
} Continuous;

MUST_USE bool continuous_plan(const Object *object, const Table **table, const Follower **follower, Error *err);
extern const FollowerOps continuous_ops;
