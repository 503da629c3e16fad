/* What compound segments remember of one entity: the record of its properties, its events that some rule can still use,
 * and the verdict of each fact. Whatever changes an input marks the segments on it in program->stale. */
#pragma once

#include "engine/segments/program.h"

/* Over more records than this, `uniq` and sequences keep an index in place of going through them for each event. */
enum { UNINDEXED_RECORDS_MAX = 128 };

/* A running aggregate over a stretch of a long track, so that a new event does not cost a pass over the old ones. */
typedef struct Fold {
    Number total;
    uint32_t begin, end, count;
    bool is_inexact; /* So that nothing can be taken out of it again. */
    void *index;     /* What `uniq` or a sequence keeps. Its size follows from the track's capacity. */
} Fold;

/* One for each selector of a stream. They name records by place, and go whenever a record or the array moves. */
typedef struct Folds {
    size_t count;
    Fold items[];
} Folds;

/* The records of an entity's events of one name, by time and then arrival. */
typedef struct Track {
    uint32_t stream, begin, end, capacity;
    int64_t due_ns; /* Until then, time alone changes none of the stream's facts. */
    uint64_t *records;
    Folds *folds; /* Or NULL. */
} Track;

typedef struct Profile {
    int64_t timer_ns; /* Its place on the owner's queue. */
    int64_t due_ns;   /* For the times among its properties. */
    uint32_t arrivals, track_count;
    Track *tracks;
    uint64_t words[]; /* The facts, then the record. */
} Profile;

Profile *profile_new(Program *program);
void profile_release(Profile **profile);
int64_t profile_due(const Profile *profile);
Track *profile_track(const Profile *profile, uint32_t stream); /* Or NULL. */
static inline uint64_t *track_record(const Track *track, const RecordLayout *layout, size_t index) {
    return track->records + index * layout->words;
}
Fold *track_fold(Track *track, const Program *program, const Selector *selector);
/* The first record from `begin` on that is later than the time. */
uint32_t track_seek(const Track *track, const RecordLayout *layout, int64_t time_ns);

void profile_set_properties(Program *program, Profile *profile, const Value *values);
/* For an entity that has just appeared: marks every compound segment. */
void profile_start(Program *program, Profile *profile, Str entity_as_text);

typedef struct Event {
    uint32_t stream;
    int64_t time_ns;
    Str properties;
    uint32_t arrival;
    bool is_numbered; /* By its table, so that it has the same `arrival` whenever it is read. */
} Event;
static inline bool arrived_before(uint32_t a, uint32_t b) { return (int32_t)(a - b) < 0; } /* The numbers wrap. */

typedef enum EventEdit {
    EVENT_ADD,
    /* These two leave the facts to the next profile_catch_up. */
    EVENT_LOAD,
    EVENT_REMOVE,
} EventEdit;
void profile_edit_events(Program *program, Profile *profile, const Event *event, EventEdit edit, int64_t now_ns);
/* Evaluates what is due, and forgets the events that no rule can use any more. */
void profile_catch_up(Program *program, Profile *profile, int64_t now_ns);

/* Brings program->after up to date with what is stale. Plain segments are as they should be there already. */
void profile_judge(Program *program, Profile *profile, int64_t now_ns);

/* Each of these lowers *due_ns to the next time at which its answer may change by itself. */
typedef struct Inputs {
    const RecordLayout *layout;
    const uint64_t *record, *facts, *verdicts;
    int64_t now_ns, *due_ns;
} Inputs;
bool formula_holds(const Formula *formula, const Inputs *inputs);

static inline bool selector_takes(const Selector *selector, const RecordLayout *layout, const uint64_t *record,
                                  int64_t now_ns, int64_t *due_ns) {
    const Formula *where = &selector->where;
    if (selector->field != NO_FIELD && !record_form(layout, record, selector->field)) return false;
    if (where->kind == FORMULA_TERM) return bit_get(record_terms(record), where->index) != where->negated;
    if (where->kind == FORMULA_AT_LEAST && !where->index) return !where->negated;
    return formula_holds(where, &(Inputs){layout, record, .now_ns = now_ns, .due_ns = due_ns});
}

typedef struct Finding {
    Value value;            /* An aggregate, unless it is text; or the time at which a sequence began. */
    const uint64_t *record; /* The event that `first` or `last` chose. */
} Finding;
/* With a `finding`, the whole value is computed even where less would settle the verdict. */
bool aggregate_holds(Program *program, Profile *profile, const Fact *fact, int64_t now_ns, int64_t *due_ns,
                     Finding *finding);
bool sequence_holds(Program *program, Profile *profile, const Fact *fact, int64_t now_ns, int64_t *due_ns,
                    Finding *finding);
double bucket_of(Buffer *scratch, Str salt, Str entity_as_text);
