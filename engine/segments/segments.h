/* ENGINE = Segments, as the rest of the engine sees it.
 *
 * The members are a function of three tables and the segments' clock. So only the clock is stored, as a note in the
 * commit that holds the tables and whatever views made of the changes, and start-up works the members out again. */
#pragma once

#include "engine/views/follower.h"

/* ---- Definitions ---- */

bool is_segments_definition(const AstCreate *create);
/* The table that an argument of the engine names. Its database is NULL if none was written. */
AstTableName segments_argument(const AstExpr *argument);
/* If some Segments table reads this one's rows as events: the columns among whose ties it needs the order of arrival.
 */
const char *const *segments_tied_columns(const Object *table);
MUST_USE bool segments_plan(const Object *object, const Table **table, const Follower **follower, Error *err);
MUST_USE bool segments_scan(const Object *object, const ScanRequest *request, const Exec *exec, Scan **out, Error *err);

/* ---- From one catalog to the next. Each accepts any object. ---- */

/* Refuses to detach or rename a Segments table from under its views. */
MUST_USE bool segments_check_departure(const Object *object, const Catalog *after, Error *err);
/* Gives a table of the draft's new catalog the members and the clock that its views know, to be built from. */
MUST_USE bool segments_inherit(Change *change, const Snapshot *before, const Object *object, Error *err);
/* Which of its three tables is now another one, or NULL. */
const Object *segments_replaced_table(const Catalog *before, const Object *object);

/* ---- Criteria on their way in ---- */

bool holds_criteria(const Object *table);
/* Refuses invalid rows. `earlier` are those that will be added just before them. */
MUST_USE bool criteria_check(const Exec *exec, const Object *table, const BatchList *earlier, const Batch *rows,
                             Error *err);

/* Builds, without the writer's lock, the segments that these rows will define. The change that adds the rows then has
 * only to put them into force. Should it find that things turned out otherwise, or if this fails, it builds its own. */
typedef VEC(struct Aside *) Asides;
void asides_build(Asides *asides, const Exec *exec, const Object *table, const BatchList *rows);
void asides_release(Asides *asides); /* Takes the writer's lock. */

/* ---- Time ---- */

MUST_USE bool segments_open(Engine *engine, Error *err); /* At start-up. */

/* ---- Status ---- */

typedef struct SegmentStatus {
    Str tenant, segment; /* As text. */
    const char *state;
    uint64_t members, entered, exited;
} SegmentStatus;

typedef struct AudienceStatus {
    const char *database, *name;
    int64_t clock_ns;
    const char *held_by; /* The Kafka table that keeps the clock back, or NULL. */
    uint64_t unknown_events, segment_count;
    VEC(SegmentStatus) segments;
} AudienceStatus;

typedef VEC(AudienceStatus) AudienceStatusList;
AudienceStatusList segments_status(const Exec *exec, size_t listed_max, Arena *arena);
AudienceStatusList engine_audiences(Engine *engine, Arena *arena); /* Lists the first segments of each. */
