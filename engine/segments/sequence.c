/* Sequences. The events of all steps are merged into one line, and each possible start is followed along it, latest
 * first. The state is a bit for each ordinary step that some choice of events has reached and nothing has cut off.
 * A long history goes to an Automaton instead, which reads each event once. */
#include "engine/segments/automaton.h"
#include "engine/segments/profile.h"

typedef struct Line {
    const Occurrence *items;
    size_t count;
    uint32_t last_step; /* Its bit. */
    bool ends_absent;
    int64_t within_ns;
} Line;

typedef struct Cursor {
    const Track *track;
    const RecordLayout *layout;
    uint32_t place;
} Cursor;

static const uint64_t *cursor_record(const Cursor *cursor) {
    return track_record(cursor->track, cursor->layout, cursor->place);
}

static bool comes_before(const Cursor *a, const Cursor *b) {
    const uint64_t *first = cursor_record(a), *second = cursor_record(b);
    if (record_time(first) != record_time(second)) return record_time(first) < record_time(second);
    return arrived_before(*record_arrival(a->layout, first), *record_arrival(b->layout, second));
}

/* One for each stream that has events after the time. None if an ordinary step has no such events. */
static size_t open_cursors(const Program *program, const Profile *profile, const Fact *fact, int64_t after_ns,
                           Cursor *cursors) {
    size_t count = 0;
    for (size_t step = 0; step < fact->rule->steps.count; step++) {
        const Track *track = profile_track(profile, fact->selectors[step].stream);
        const RecordLayout *layout = &program->streams.items[fact->selectors[step].stream].layout;
        uint32_t place = track ? track_seek(track, layout, after_ns) : 0;
        if (!track || place == track->end) {
            if (fact->rule->steps.items[step].is_absent) continue;
            return 0;
        }
        size_t known = 0;
        while (known < count && cursors[known].track != track) known++;
        if (known == count) cursors[count++] = (Cursor){track, layout, place};
    }
    return count;
}

static Occurrence classify(const Fact *fact, const Cursor *cursor, int64_t now_ns, int64_t *due_ns) {
    const uint64_t *record = cursor_record(cursor);
    Occurrence occurrence = {record_time(record)};
    for (uint32_t step = 0, bit = 0; step < fact->rule->steps.count; step++) {
        const Selector *selector = &fact->selectors[step];
        bool is_absent = fact->rule->steps.items[step].is_absent;
        if (!is_absent) bit = bit ? bit << 1 : 1;
        if (selector->stream != cursor->track->stream ||
            !selector_takes(selector, cursor->layout, record, now_ns, due_ns))
            continue;
        *(is_absent ? &occurrence.forbids : &occurrence.steps) |= bit;
        if (selector->field != NO_FIELD) occurrence.same = record_bits(cursor->layout, record, selector->field);
    }
    return occurrence;
}

static Cursor *earliest(Cursor *cursors, size_t open) {
    Cursor *next = cursors;
    for (size_t i = 1; i < open; i++) next = comes_before(&cursors[i], next) ? &cursors[i] : next;
    return next;
}

static Line merge_line(Program *program, const Fact *fact, Cursor *cursors, size_t open, int64_t now_ns,
                       int64_t *due_ns) {
    const Rule *rule = fact->rule;
    Buffer *merged = &program->scratch;
    merged->size = 0;
    while (open) {
        Cursor *next = earliest(cursors, open);
        Occurrence occurrence = classify(fact, next, now_ns, due_ns);
        if (occurrence.steps | occurrence.forbids) buffer_append(merged, &occurrence, sizeof occurrence);
        if (++next->place == next->track->end) *next = cursors[--open];
    }
    return (Line){(Occurrence *)merged->data, merged->size / sizeof(Occurrence), sequence_last_step(rule),
                  sequence_ends_absent(rule), rule->within_ns};
}

/* ---- Long histories ---- */

static bool wants_automaton(const Fact *fact, const Cursor *cursors, size_t open) {
    size_t records = 0;
    for (size_t i = 0; i < open; i++) records += cursors[i].track->end - cursors[i].place;
    TRY(records > UNINDEXED_RECORDS_MAX);
    for (size_t step = 0; step < fact->rule->steps.count; step++) TRY(!fact->selectors[step].is_timed);
    return true;
}

/* The fact's fold in a track. Its `end` is how far the automaton has read, and `count` says which automaton that was.
 */
static Fold *fold_of(const Program *program, const Fact *fact, const Cursor *cursor) {
    const Selector *selector = fact->selectors;
    while (selector->stream != cursor->track->stream) selector++;
    return track_fold((Track *)cursor->track, program, selector);
}

/* Whether all that the automaton has read is still in place, and all that it has not comes later. A track that it read
 * and that has no cursor now may have lost records to DELETE, so the number of cursors must be the same too. */
static bool can_resume(const Program *program, const Fact *fact, const Cursor *cursors, size_t open) {
    const Fold *first = fold_of(program, fact, cursors);
    TRY(first->index && first->begin == open);
    for (size_t i = 0; i < open; i++) {
        const Fold *fold = fold_of(program, fact, &cursors[i]);
        TRY(fold->count == first->count);
        Cursor last_read = {cursors[i].track, cursors[i].layout, fold->end - 1};
        for (size_t j = 0; j < open; j++) {
            Cursor unread = {cursors[j].track, cursors[j].layout, fold_of(program, fact, &cursors[j])->end};
            TRY(unread.place == unread.track->end || !comes_before(&unread, &last_read));
        }
    }
    return true;
}

/* The automaton lives in the track of the first step, which has room for every start. */
static Automaton *update_automaton(const Program *program, const Fact *fact, Cursor *cursors, size_t open) {
    static _Atomic(uint32_t) automata_made;
    bool resumes = can_resume(program, fact, cursors, open);
    Fold *first = fold_of(program, fact, cursors);
    if (!resumes) {
        memory_free(first->index);
        first->index = automaton_new(fact->rule, cursors->track->capacity);
        first->begin = (uint32_t)open;
        first->count = ++automata_made;
    }
    for (size_t i = open; i--;) {
        Fold *fold = fold_of(program, fact, &cursors[i]);
        if (resumes) cursors[i].place = MAX(cursors[i].place, fold->end);
        fold->end = cursors[i].track->end;
        fold->count = first->count;
        if (cursors[i].place == fold->end) cursors[i] = cursors[--open];
    }
    while (open) {
        Cursor *next = earliest(cursors, open);
        automaton_add(first->index, classify(fact, next, 0, NULL));
        if (++next->place == next->track->end) *next = cursors[--open];
    }
    return first->index;
}

/* ---- Short ones ---- */

/* The starts after this one and before `tried_end` have failed. */
static bool completes(const Line *line, size_t start, size_t tried_end) {
    const Occurrence *first = &line->items[start];
    int64_t deadline_ns = line->within_ns == NEVER ? NEVER : time_add(first->time_ns, line->within_ns);
    uint32_t reached = 1;
    for (size_t i = start + 1; reached && i < line->count && line->items[i].time_ns <= deadline_ns; i++) {
        const Occurrence *next = &line->items[i];
        if (!line->ends_absent && reached & line->last_step) return true;
        if (next->same != first->same) continue;
        reached = (reached & ~next->forbids) | (reached << 1 & next->steps);
        /* No further than a later start, which had more time and still failed. */
        if (!line->ends_absent && reached == 1 && next->steps & 1 && i < tried_end) return false;
    }
    return reached & line->last_step;
}

bool sequence_holds(Program *program, Profile *profile, const Fact *fact, int64_t now_ns, int64_t *due_ns,
                    Finding *finding) {
    Window window = fact->rule->window;
    Cursor cursors[SEQUENCE_STEPS_MAX];
    size_t open = open_cursors(program, profile, fact, bound_at(window.from, now_ns), cursors);
    if (!open) return false;
    if (!finding && wants_automaton(fact, cursors, open))
        return automaton_holds(update_automaton(program, fact, cursors, open), now_ns, due_ns);
    Line line = merge_line(program, fact, cursors, open, now_ns, due_ns);
    int64_t gain_ns = NEVER; /* When a start that does not count yet may come to. */
    size_t tried_end = line.count;
    for (size_t start = line.count; start--;) {
        int64_t time_ns = line.items[start].time_ns;
        if (!(line.items[start].steps & 1)) continue;
        if (time_ns > bound_at(window.to, now_ns)) {
            lower_due(&gain_ns, bound_reaches(window.to, time_ns));
            tried_end = start;
        } else if (!completes(&line, start, tried_end)) {
            continue;
        } else if (line.ends_absent && now_ns < time_add(time_ns, line.within_ns)) {
            lower_due(&gain_ns, time_add(time_ns, line.within_ns));
        } else {
            lower_due(due_ns, bound_reaches(window.from, time_ns));
            if (finding) finding->value = (Value){time_ns, .is_present = true};
            return true;
        }
    }
    lower_due(due_ns, gain_ns);
    return false;
}
