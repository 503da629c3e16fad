/* The writer's state of a Segments table: the members, each tenant's program, the entities' profiles, and a queue of
 * the times at which those fall due. A Pass changes it, and passes the changes on. One thread at a time. */
#pragma once

#include "engine/segments/plan.h"
#include "engine/segments/profile.h"

typedef struct Timer {
    int64_t due_ns;
    uint32_t entity;
} Timer;

typedef struct Audience {
    FollowerState state;
    Members members;
    int64_t clock_ns;
    VEC(Program *) programs;      /* For each tenant; NULL if it has no segments. */
    VEC(uint32_t) bit_of_segment; /* In its tenant's program. */
    Sparse profiles;
    VEC(Timer) timers; /* A heap. An entry counts only while it agrees with the profile's timer_ns. */
    Column *segment_ids;
    bool is_restricted; /* To the tenants that it has. */
    bool is_passing_on;
    size_t entities_at_next_census;
    Asides asides;
    /* What an unfinished removal has taken so far. The order in which rows lie means nothing, so no verdict changes
     * until its end. */
    VEC(uint32_t) unsettled; /* Entities that have lost events. */
    BatchList removed_criteria;
} Audience;

Audience *audience_new(int64_t clock_ns);
void audience_release(Audience **audience);
uint32_t audience_add_tenant(Audience *audience, Str id);
uint32_t audience_add_segment(Audience *audience, uint32_t tenant, Str id);
/* Takes over the program, which may be NULL. The caller brings the members and profiles into line with it. */
void audience_set_program(Audience *audience, uint32_t tenant, Program *program);

static inline Profile *audience_profile(const Audience *audience, uint32_t entity) {
    return (Profile *)sparse_get(&audience->profiles, entity);
}
Profile *audience_swap_profile(Audience *audience, uint32_t entity, Profile *profile); /* Returns the old one. */
void audience_schedule(Audience *audience, uint32_t entity, Profile *profile);

/* An entity's changes that wait to be passed on. */
typedef struct Mover {
    uint32_t entity, exits_end, enters_end;
    int64_t time_ns;
} Mover;

typedef struct Pass {
    Audience *audience;
    const SegmentsPlan *plan;
    Change *change; /* NULL if nobody is to hear of the changes. */
    Cause cause;
    Buffer moved; /* The numbers of segments. */
    VEC(Mover) movers;
    Buffer list, names;
} Pass;
void pass_release(Pass *pass);

/* Moves the clock on, through the timers that fall due. */
MUST_USE bool pass_advance(Pass *pass, int64_t until_ns, Error *err);
/* A change to the table of entities or of events. */
MUST_USE bool pass_apply(Pass *pass, Cause cause, const Delta *delta, Error *err);
/* Fills an audience that has only programs from the snapshot's tables. */
MUST_USE bool pass_load(Pass *pass, const Exec *exec, Error *err);

/* ---- changes.c ---- */

/* Room for this many numbers of segments: those that an entity leaves, then those that it enters. */
static inline uint32_t *pass_begin_move(Pass *pass, size_t count) {
    return (uint32_t *)buffer_reserve(&pass->moved, count * sizeof(uint32_t));
}
void pass_end_move(Pass *pass, uint32_t entity, size_t exits, size_t enters);
MUST_USE bool pass_flush(Pass *pass, Error *err);
/* A view that groups by segment needs many changes to each in order to reduce them, so batches grow with the segments.
 */
MUST_USE static inline bool pass_flush_if_full(Pass *pass, Error *err) {
    enum { CHANGES_MIN = 1 << 16, CHANGES_PER_SEGMENT = 64, CHANGES_MAX = 1 << 20 };
    size_t changes = pass->moved.size / sizeof(uint32_t), segments = pass->audience->members.segments.count;
    return changes < MIN(MAX(segments * CHANGES_PER_SEGMENT, (size_t)CHANGES_MIN), (size_t)CHANGES_MAX) ||
           pass_flush(pass, err);
}
/* Flushes, and puts the members and the clock into the change's draft. */
MUST_USE bool pass_finish(Pass *pass, Error *err);
/* The three columns of a change as they read in a row that is no change. */
void fill_change_columns(const Table *table, Batch *rows);
