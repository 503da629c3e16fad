#include "engine/segments/profile.h"

#define OVERDUE INT64_MIN

static size_t fact_words(const Program *program) { return words_for(program->facts.count); }

static bool fact_holds(Program *program, Profile *profile, const Fact *fact, int64_t now_ns, int64_t *due_ns) {
    return (fact->rule->kind == RULE_EVENT ? aggregate_holds : sequence_holds)(program, profile, fact, now_ns, due_ns,
                                                                               NULL);
}

Profile *profile_new(Program *program) {
    Profile *profile =
        memory_alloc_zeroed(sizeof *profile + (fact_words(program) + program->profile.words) * sizeof(uint64_t));
    profile->timer_ns = profile->due_ns = NEVER;
    if (!program->facts_at_first) {
        program->facts_at_first = ARENA_ARRAY(program->arena, uint64_t, fact_words(program) + 1);
        int64_t unused_ns = NEVER;
        VEC_EACH (fact, &program->facts)
            if (fact->rule->kind != RULE_BUCKET && fact_holds(program, profile, fact, 0, &unused_ns))
                bit_set(program->facts_at_first, (size_t)(fact - program->facts.items));
    }
    memcpy(profile->words, program->facts_at_first, fact_words(program) * sizeof(uint64_t));
    return profile;
}

static void drop_folds(Track *track) {
    if (!track->folds) return;
    for (size_t i = 0; i < track->folds->count; i++) memory_free(track->folds->items[i].index);
    memory_release(&track->folds);
}

static void track_release(Track *track) {
    memory_free(track->records);
    drop_folds(track);
}

void profile_release(Profile **profile) {
    Profile *dying = TAKE(*profile);
    if (!dying) return;
    for (size_t i = 0; i < dying->track_count; i++) track_release(&dying->tracks[i]);
    memory_free(dying->tracks);
    memory_free(dying);
}

int64_t profile_due(const Profile *profile) {
    int64_t due_ns = profile->due_ns;
    for (size_t i = 0; i < profile->track_count; i++) lower_due(&due_ns, profile->tracks[i].due_ns);
    return due_ns;
}

static void mark_stale(Program *program, const Dependents *dependents) {
    VEC_EACH (compound, dependents) bit_set(program->stale, *compound);
}

static void set_fact(Program *program, Profile *profile, uint32_t fact, bool holds) {
    if (bit_get(profile->words, fact) == holds) return;
    bit_flip(profile->words, fact);
    mark_stale(program, &program->facts.items[fact].dependents);
}

/* ---- Properties ---- */

static void mark_timed(Program *program, Profile *profile) {
    profile->due_ns = NEVER;
    mark_stale(program, &program->timed);
}

void profile_set_properties(Program *program, Profile *profile, const Value *values) {
    uint64_t *record = profile->words + fact_words(program);
    record_fill(&program->profile, values, program->record);
    size_t terms = program->term_dependents.count;
    for (size_t i = 0; i < words_for(terms); i++) {
        for (uint64_t changed = record_terms(record)[i] ^ record_terms(program->record)[i]; changed;) {
            size_t term = bit_take(&changed, i);
            if (term < terms) mark_stale(program, &program->term_dependents.items[term]);
        }
    }
    memcpy(record, program->record, program->profile.words * sizeof *record);
    mark_timed(program, profile);
}

double bucket_of(Buffer *scratch, Str salt, Str entity_as_text) {
    enum { BUCKETS = 10000, PER_PERCENT = 100 };
    scratch->size = 0;
    buffer_append_str(scratch, salt);
    buffer_append_char(scratch, ':');
    buffer_append_str(scratch, entity_as_text);
    return (double)(XXH64(scratch->data, scratch->size, 0) % BUCKETS) / PER_PERCENT;
}

void profile_start(Program *program, Profile *profile, Str entity_as_text) {
    VEC_EACH (fact, &program->buckets) {
        const Rule *rule = program->facts.items[*fact].rule;
        double bucket = bucket_of(&program->scratch, rule->name, entity_as_text);
        set_fact(program, profile, *fact, bucket >= rule->low && bucket < rule->high);
    }
    for (size_t i = 0; i < program->compounds.count; i++) bit_set(program->stale, i);
}

/* ---- Events ---- */

Track *profile_track(const Profile *profile, uint32_t stream) {
    for (size_t i = 0; i < profile->track_count; i++)
        if (profile->tracks[i].stream == stream) return &profile->tracks[i];
    return NULL;
}

static Track *add_track(Profile *profile, uint32_t stream) {
    profile->tracks = memory_resize(profile->tracks, (profile->track_count + 1) * sizeof(Track));
    profile->tracks[profile->track_count] = (Track){stream, .due_ns = NEVER};
    return &profile->tracks[profile->track_count++];
}

Fold *track_fold(Track *track, const Program *program, const Selector *selector) {
    if (!track->folds) {
        size_t count = program->streams.items[track->stream].selectors.count;
        track->folds = memory_alloc_zeroed(sizeof(Folds) + count * sizeof(Fold));
        track->folds->count = count;
    }
    return &track->folds->items[selector->place];
}

uint32_t track_seek(const Track *track, const RecordLayout *layout, int64_t time_ns) {
    size_t place = track->begin, rest = track->end - place, words = layout->words;
    if (!rest || record_time(track_record(track, layout, track->end - 1)) <= time_ns) return track->end;
    for (; rest > 1; rest -= rest / 2)
        place = record_time(track->records + (place + rest / 2) * words) <= time_ns ? place + rest / 2 : place;
    return (uint32_t)place + (record_time(track->records + place * words) <= time_ns);
}

/* Moves the records to the front of an array with some room to spare. */
static void resize_track(Track *track, const RecordLayout *layout) {
    uint32_t count = track->end - track->begin;
    size_t record_bytes = layout->words * sizeof(uint64_t);
    if (track->begin) memmove(track->records, track_record(track, layout, track->begin), count * record_bytes);
    drop_folds(track);
    track->begin = 0;
    track->end = count;
    track->capacity = count + count / 2 + 1;
    track->records = memory_resize(track->records, track->capacity * record_bytes);
}

static bool arrived_later(const RecordLayout *layout, const uint64_t *record, const uint64_t *than) {
    return record_time(record) == record_time(than) &&
           arrived_before(*record_arrival(layout, than), *record_arrival(layout, record));
}

static void insert_record(Track *track, const RecordLayout *layout, const uint64_t *record) {
    if (track->end == track->capacity) resize_track(track, layout);
    uint32_t place = track_seek(track, layout, record_time(record));
    while (place > track->begin && arrived_later(layout, track_record(track, layout, place - 1), record)) place--;
    size_t record_bytes = layout->words * sizeof(uint64_t);
    uint64_t *at = track_record(track, layout, place);
    if (place < track->end) {
        memmove(at + layout->words, at, (track->end - place) * record_bytes);
        drop_folds(track);
    }
    memcpy(at, record, record_bytes);
    track->end++;
}

static void remove_record(Track *track, const RecordLayout *layout, uint64_t *record, bool is_numbered) {
    size_t record_bytes = layout->words * sizeof(uint64_t);
    for (uint32_t place = track_seek(track, layout, record_time(record) - 1); place < track->end; place++) {
        uint64_t *at = track_record(track, layout, place), *first = track_record(track, layout, track->begin);
        if (record_time(at) > record_time(record)) return;
        if (!is_numbered) *record_arrival(layout, record) = *record_arrival(layout, at);
        if (memcmp(at, record, record_bytes) != 0) continue;
        memmove(first + layout->words, first, (place - track->begin) * record_bytes); /* It is mostly the oldest. */
        track->begin++;
        drop_folds(track);
        return;
    }
}

static int64_t forgotten_until(const Stream *stream, int64_t now_ns) {
    return MIN(stream->fixed_start.ns, bound_at(stream->moving_start, now_ns));
}

static void plan_forgetting(const Stream *stream, Track *track) {
    if (track->begin == track->end) return;
    int64_t oldest_ns = record_time(track_record(track, &stream->layout, track->begin));
    if (oldest_ns <= stream->fixed_start.ns) lower_due(&track->due_ns, bound_reaches(stream->moving_start, oldest_ns));
}

static bool may_take(const Selector *selector, const Stream *stream, const uint64_t *record) {
    return selector->is_timed || selector_takes(selector, &stream->layout, record, 0, NULL);
}

static inline bool may_change(const Selector *selector, const Stream *stream, const Profile *profile,
                              const uint64_t *record, int64_t now_ns) {
    bool is_settled = selector->only_gains & bit_get(profile->words, selector->fact);
    return !(is_settled | (record_time(record) <= bound_at(selector->from, now_ns))) &&
           may_take(selector, stream, record);
}

/* With a new record, only the facts that it may change. */
static void evaluate_track(Program *program, Profile *profile, Track *track, const uint64_t *record, int64_t now_ns) {
    const Stream *stream = &program->streams.items[track->stream];
    uint32_t done = NO_NAME;
    VEC_EACH (each, &stream->selectors) {
        const Selector *selector = *each;
        if (selector->fact == done || (record && !may_change(selector, stream, profile, record, now_ns))) continue;
        done = selector->fact;
        const Fact *fact = &program->facts.items[done];
        set_fact(program, profile, done, fact_holds(program, profile, fact, now_ns, &track->due_ns));
    }
}

void profile_edit_events(Program *program, Profile *profile, const Event *event, EventEdit edit, int64_t now_ns) {
    const Stream *stream = &program->streams.items[event->stream];
    const RecordLayout *layout = &stream->layout;
    if (event->time_ns <= forgotten_until(stream, now_ns)) return;
    uint64_t *record = program->record;
    record_fill(layout, properties_read(layout->properties, event->properties), record);
    record[0] = (uint64_t)event->time_ns;
    *record_arrival(layout, record) = event->arrival;
    size_t taker = 0;
    while (taker < stream->selectors.count && !may_take(stream->selectors.items[taker], stream, record)) taker++;
    Track *track = profile_track(profile, event->stream);
    if (taker == stream->selectors.count || (!track && edit == EVENT_REMOVE)) return;
    if (!track) track = add_track(profile, event->stream);
    if (edit == EVENT_REMOVE)
        remove_record(track, layout, record, event->is_numbered);
    else
        insert_record(track, layout, record);
    if (edit != EVENT_ADD) {
        track->due_ns = OVERDUE;
        return;
    }
    evaluate_track(program, profile, track, record, now_ns);
    plan_forgetting(stream, track);
}

static void forget_old_events(const Stream *stream, Track *track, int64_t now_ns) {
    track->begin = track_seek(track, &stream->layout, forgotten_until(stream, now_ns));
    if (track->end - track->begin < track->capacity / 4) resize_track(track, &stream->layout);
    plan_forgetting(stream, track);
}

void profile_catch_up(Program *program, Profile *profile, int64_t now_ns) {
    if (profile->due_ns <= now_ns) mark_timed(program, profile);
    for (size_t i = profile->track_count; i--;) {
        Track *track = &profile->tracks[i];
        if (track->due_ns > now_ns) continue;
        track->due_ns = NEVER;
        evaluate_track(program, profile, track, NULL, now_ns);
        forget_old_events(&program->streams.items[track->stream], track, now_ns);
        if (track->begin < track->end || track->due_ns != NEVER) continue;
        track_release(track);
        *track = profile->tracks[--profile->track_count];
    }
}

/* ---- Formulas ---- */

static bool has_enough(const Formula *formula, const Inputs *inputs) {
    uint32_t needed = formula->index;
    for (uint32_t i = 0; needed && needed <= formula->child_count - i; i++)
        needed -= formula_holds(&formula->children[i], inputs);
    return !needed;
}

static bool time_passes(const Formula *formula, const Inputs *inputs) {
    Value time = {record_number(inputs->layout, inputs->record, formula->index),
                  .is_present = record_form(inputs->layout, inputs->record, formula->index)};
    return condition_passes(formula->condition, &time, inputs->now_ns, inputs->due_ns);
}

bool formula_holds(const Formula *formula, const Inputs *inputs) {
    switch (formula->kind) {
    case FORMULA_TERM: return bit_get(record_terms(inputs->record), formula->index) != formula->negated;
    case FORMULA_FACT: return bit_get(inputs->facts, formula->index) != formula->negated;
    case FORMULA_SEGMENT: return bit_get(inputs->verdicts, formula->index) != formula->negated;
    case FORMULA_WINDOW: return time_passes(formula, inputs) != formula->negated;
    default: return has_enough(formula, inputs) != formula->negated;
    }
}

void profile_judge(Program *program, Profile *profile, int64_t now_ns) {
    for (size_t i = 0; i < program->plain_words; i++)
        for (uint64_t changed = (program->before[i] ^ program->after[i]) & program->referenced_plain[i]; changed;)
            mark_stale(program, &program->segment_of_bit[bit_take(&changed, i)]->dependents);
    Inputs inputs = {&program->profile, profile->words + fact_words(program), profile->words, program->after, now_ns,
                     &profile->due_ns};
    for (size_t i = 0; i < words_for(program->compounds.count); i++) {
        while (program->stale[i]) { /* A segment's dependents come after it, so one pass is enough. */
            size_t compound = bit_take(&program->stale[i], i), bit = program->plain_words * 64 + compound;
            if (formula_holds(&program->compounds.items[compound], &inputs) == bit_get(program->after, bit)) continue;
            bit_flip(program->after, bit);
            mark_stale(program, &program->segment_of_bit[bit]->dependents);
        }
    }
}
