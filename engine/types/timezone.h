/* Time zones. They are interned and live for ever, and any thread may use one.
 *
 * A "local" time counts seconds from 1970-01-01 00:00:00 on the zone's wall clocks, so calendar.h can take it apart. */
#pragma once

#include "engine/base/error.h"

typedef struct TimeZone TimeZone;

/* Takes a name from the IANA database, such as Asia/Kolkata, or Fixed/UTC+05:30:00. Fails with BAD_ARGUMENTS. */
MUST_USE bool timezone_find(const char *name, const TimeZone **out, Error *err);
const TimeZone *timezone_utc(void);
const TimeZone *timezone_system(void); /* Named by TZ, else by /etc/localtime, else UTC. Read once. */
const char *timezone_name(const TimeZone *zone);

/* A stretch of UTC seconds over which a zone keeps one offset. A zone that never changes has a single span. */
typedef struct ZoneSpan {
    int64_t begin, end; /* The end is excluded. */
    int32_t offset;     /* Local minus UTC, in seconds. */
} ZoneSpan;

ZoneSpan timezone_span(const TimeZone *zone, int64_t utc);
/* Whether one offset holds from `first` to `last`, so that a kernel can add it to a whole strip. */
static inline bool timezone_fixed_between(const TimeZone *zone, int64_t first, int64_t last, int32_t *offset) {
    ZoneSpan span = timezone_span(zone, first);
    *offset = span.offset;
    return last < span.end;
}
static inline int64_t timezone_to_local(const TimeZone *zone, int64_t utc) {
    return (int64_t)((uint64_t)utc + (uint64_t)timezone_span(zone, utc).offset);
}
/* As in ClickHouse, a local time that occurs twice means the earlier one, and one that the clocks skipped is read with
 * the offset that followed the jump. */
int64_t timezone_to_utc(const TimeZone *zone, int64_t local);

/* Remembers the last span, so that nearby times convert without a search. Starts as {.zone = ...}. One thread. */
typedef struct ZoneCursor {
    const TimeZone *zone;
    ZoneSpan span;
} ZoneCursor;

static inline int32_t zone_offset(ZoneCursor *cursor, int64_t utc) {
    if (UNLIKELY(utc < cursor->span.begin || utc >= cursor->span.end)) cursor->span = timezone_span(cursor->zone, utc);
    return cursor->span.offset;
}
static inline int64_t zone_to_local(ZoneCursor *cursor, int64_t utc) {
    return (int64_t)((uint64_t)utc + (uint64_t)zone_offset(cursor, utc));
}

enum { ZONE_JUMP_MAX_SECONDS = 2 * 86400 }; /* No change of offset moves the clocks this far. */

static inline int64_t zone_to_utc(ZoneCursor *cursor, int64_t local) {
    if (LIKELY(local >= cursor->span.begin + ZONE_JUMP_MAX_SECONDS && local < cursor->span.end - ZONE_JUMP_MAX_SECONDS))
        return local - cursor->span.offset;
    int64_t utc = timezone_to_utc(cursor->zone, local);
    zone_offset(cursor, utc);
    return utc;
}
