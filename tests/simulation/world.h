/* An engine on a simulated disk, with a clock and memory that a test controls. One thread, and one world, at a time. */
#pragma once

#include "engine/engine_state.h"
#include "engine/source.h"
#include "tests/unit/faulty_files.h"

typedef struct World {
    FileOps *files;
    Store *store;
    Engine *engine; /* NULL while it is down. */
    int64_t now_seconds;
    bool gives_parts_files; /* Even small ones, which otherwise travel in the commit log. */
} World;

World world_new(uint64_t seed);
void world_release(World *world);
MUST_USE bool world_start(World *world, Error *err);
void world_kill(World *world); /* No further call reaches the files, and no fault is left armed. */

/* Appends the result as TabSeparated; `out` may be NULL. */
MUST_USE bool world_run(World *world, const char *sql, Buffer *out, Error *err);
/* Delivers the events at these offsets to the first source, whose columns are an Event's. Each Kafka message holds
 * `message_rows` of them, as `message` bytes. */
typedef struct EventRange {
    int64_t begin, end;
    size_t message_rows;
    Str message, note;
} EventRange;
DeliveryOutcome world_deliver(World *world, EventRange range, Error *err);
int64_t world_offset(World *world);
void world_report_no_lag(World *world);

/* At the nth request from now, something else takes all the memory: for a moment, or until it is given back. */
void memory_hog_arm(unsigned nth, bool is_lasting);
void memory_hog_leave(void);
