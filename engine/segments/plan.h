/* A Segments table, planned: where in its three tables it finds what it reads. */
#pragma once

#include "engine/segments/members.h"
#include "engine/segments/profile.h"
#include "engine/segments/segments.h"
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"

/* What sets a change off. The first three are also the engine's arguments, in order. */
typedef enum Cause { CAUSE_ENTITY, CAUSE_CRITERIA, CAUSE_EVENT, CAUSE_CLOCK } Cause;

typedef enum SegmentsColumn {
    COLUMN_TENANT,
    COLUMN_SEGMENT,
    COLUMN_ENTITY,
    COLUMN_CHANGE,
    COLUMN_CAUSE,
    COLUMN_CHANGED_AT,
    SEGMENTS_COLUMNS,
} SegmentsColumn;

typedef struct Feeder {
    const Object *table; /* NULL if there are no events. */
    size_t tenant, id;
    size_t properties, event, time, filters, rule; /* Or NOT_FOUND. */
    bool *columns;
} Feeder;

enum { FILTER_FIELDS = 4 };

typedef struct SegmentsPlan {
    Follower follower;
    const Object *object;
    Feeder feeders[CAUSE_CLOCK];
    size_t filter_fields[FILTER_FIELDS];
} SegmentsPlan;

extern const FollowerOps segments_ops;
static inline const SegmentsPlan *segments_plan_of(const Object *object) { /* Or NULL. */
    return object && object->follower && object->follower->ops == &segments_ops ? (SegmentsPlan *)object->follower
                                                                                : NULL;
}
static inline const Type *plan_type(const SegmentsPlan *plan, SegmentsColumn column) {
    return plan->object->table->declared.items[column].type;
}
RuleOptions plan_rule_options(const SegmentsPlan *plan);
Cause plan_cause(const SegmentsPlan *plan, const Object *table); /* CAUSE_CLOCK if it is none of the three. */

/* Reads one of the tables: at least the rows of these tenants and of this id. NULL stands for all of either. */
MUST_USE bool feeder_read(const Feeder *feeder, const Exec *exec, const Names *tenants, const Str *id, BatchSink sink,
                          Error *err);
static inline Str text_of_row(const Column *column, size_t row) { /* Empty for NULL. */
    column = column_resolve(column, &row);
    return column_is_null(column, row) ? STR("") : column_string(column, row);
}
bool feeder_row_is_deleted(const Feeder *feeder, const Batch *rows, size_t row);
static inline int64_t feeder_row_time(const Feeder *feeder, const Batch *rows, size_t row) {
    const Column *times = column_resolve(rows->columns[feeder->time], &row);
    Int128 time_ns = (Int128)column_integer(times, row) * (NS_PER_SECOND / (int64_t)powers_of_ten[times->type->scale]);
    return (int64_t)MIN(MAX(time_ns, INT64_MIN + 1), NEVER - 1);
}
/* Unless the table numbers its rows, it keeps their order, and the profile counts them as they come. */
Event feeder_row_event(const Feeder *feeder, const Batch *rows, size_t row, uint32_t stream, Profile *profile);

/* ---- clock.c ---- */

/* The time as of which the snapshot's members are right. False for a table that has never been built. */
MUST_USE bool clock_read(const SegmentsPlan *plan, const Snapshot *snapshot, int64_t *out_ns);
void clock_write(const SegmentsPlan *plan, Change *change, int64_t time_ns);
/* When a table whose clock has not started was made. */
int64_t clock_origin(const SegmentsPlan *plan, const Change *change);
/* How far the clock may go now. `held_by`, if not NULL, gets the Kafka table that keeps it from the present. */
int64_t clock_present(const SegmentsPlan *plan, const Exec *exec, const Object **held_by);
/* The same for a table that is being built. 0 if nothing tells the time yet. */
MUST_USE bool clock_start(const SegmentsPlan *plan, const Exec *exec, int64_t *out_ns, Error *err);
