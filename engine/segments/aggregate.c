/* Aggregates over a window of an entity's events. A fold always gives what a pass from scratch would, to the last bit,
 * so that a restart changes no verdict. */
#include "engine/segments/profile.h"

#include <math.h>

enum { KEPT_FOLDS_RECORDS_MIN = 64 };

typedef struct Stretch {
    const Selector *selector;
    const RecordLayout *layout;
    const Track *track;
    uint32_t begin, end;
    int64_t now_ns, *due_ns;
} Stretch;

/* The record at a place, if the selector takes it. */
static inline const uint64_t *taken(const Stretch *stretch, uint32_t place) {
    const uint64_t *record = track_record(stretch->track, stretch->layout, place);
    return selector_takes(stretch->selector, stretch->layout, record, stretch->now_ns, stretch->due_ns) ? record : NULL;
}

static inline Number number_in(const Stretch *stretch, const uint64_t *record) {
    return record_number(stretch->layout, record, stretch->selector->field);
}

/* False if the records before the stretch cannot be taken out of the fold. */
static bool trim_fold(Fold *fold, const Stretch *stretch, Aggregation aggregation) {
    TRY(fold->begin >= stretch->track->begin && fold->begin <= stretch->begin && stretch->begin < fold->end &&
        fold->end <= stretch->end);
    for (; fold->begin < stretch->begin; fold->begin++) {
        const uint64_t *record = taken(stretch, fold->begin);
        fold->count -= record != NULL;
        if (!record || aggregation == AGG_COUNT) continue;
        TRY(aggregation >= AGG_MIN ? number_in(stretch, record) != fold->total : !fold->is_inexact);
        if (aggregation < AGG_MIN) fold->total -= number_in(stretch, record);
    }
    return true;
}

TEMPLATE void extend_fold(Fold *fold, const Stretch *stretch, Aggregation aggregation) {
    const int64_t exact_limit = INT32_MAX; /* No count of such numbers can overflow 64 bits. */
    Number total = fold->total;
    uint32_t count = fold->count, field = stretch->selector->field;
    for (uint32_t place = fold->end; place < stretch->end; place++) {
        const uint64_t *record = taken(stretch, place);
        count += record != NULL;
        if (aggregation == AGG_COUNT || !record) continue;
        Number number = number_in(stretch, record);
        if (aggregation == AGG_SUM) {
            int64_t whole = (int64_t)record_bits(stretch->layout, record, field);
            total += number;
            fold->is_inexact |= record_form(stretch->layout, record, field) != FIELD_SIGNED || whole > exact_limit ||
                                whole < -exact_limit;
        } else if (count == 1 || (aggregation == AGG_MIN ? number < total : number > total)) {
            total = number;
        }
    }
    fold->total = total;
    fold->count = count;
    fold->end = stretch->end;
}

static void run_fold(Fold *fold, const Stretch *stretch, Aggregation aggregation) {
    if (!trim_fold(fold, stretch, aggregation)) *fold = (Fold){.begin = stretch->begin, .end = stretch->begin};
    switch (aggregation) {
    case AGG_COUNT: extend_fold(fold, stretch, AGG_COUNT); break;
    case AGG_MIN: extend_fold(fold, stretch, AGG_MIN); break;
    case AGG_MAX: extend_fold(fold, stretch, AGG_MAX); break;
    default: extend_fold(fold, stretch, AGG_SUM);
    }
}

static void fold_value(const Fold *fold, Aggregation aggregation, Value *out) {
    out->is_present = fold->count || aggregation <= AGG_SUM;
    out->number = aggregation == AGG_COUNT ? fold->count : fold->total;
    if (aggregation == AGG_AVG && fold->count) out->number /= fold->count;
    /* The operands are doubles or integers, so anything else is rounded as it would be in SQL. */
    bool may_have_fraction = aggregation == AGG_AVG || (aggregation == AGG_SUM && fold->is_inexact);
    if (may_have_fraction && fabsl(out->number) < 0x1p53) out->number = (double)out->number;
}

/* Latest first, and only up to `enough`. */
static size_t count_distinct(const Stretch *stretch, size_t enough, Buffer *scratch) {
    size_t slot_count = 4, count = 0;
    while (slot_count < 2 * MIN(enough, (size_t)(stretch->end - stretch->begin))) slot_count *= 2;
    scratch->size = 0;
    uint64_t *slots = memset(buffer_reserve(scratch, slot_count * sizeof *slots), 0, slot_count * sizeof *slots);
    for (uint32_t place = stretch->end; place > stretch->begin && count < enough;) {
        const uint64_t *record = taken(stretch, --place);
        if (!record) continue;
        uint64_t hash = MAX(record_bits(stretch->layout, record, stretch->selector->field), 1U);
        size_t at = hash & (slot_count - 1);
        while (slots[at] && slots[at] != hash) at = (at + 1) & (slot_count - 1);
        count += !slots[at];
        slots[at] = hash;
    }
    return count;
}

/* A count from which on the condition's verdict no longer changes. */
static size_t count_that_settles(const Condition *condition) {
    double greatest = condition->operand_count ? (double)condition->operands[condition->operand_count - 1].number : 0;
    return greatest < 0 ? 1 : greatest < UINT32_MAX ? (size_t)greatest + 1 : SIZE_MAX;
}

static const uint64_t *find_end(const Stretch *stretch, bool is_last) {
    for (uint32_t i = 0; i < stretch->end - stretch->begin; i++) {
        const uint64_t *record = taken(stretch, is_last ? stretch->end - 1 - i : stretch->begin + i);
        if (record) return record;
    }
    return NULL;
}

static Fold *kept_fold(const Program *program, const Stretch *stretch) {
    Track *track = (Track *)stretch->track;
    if (track->end - track->begin < KEPT_FOLDS_RECORDS_MIN || stretch->selector->is_timed) return NULL;
    return track_fold(track, program, stretch->selector);
}

/* The fold's index is a hash table of each value's latest place, plus one. */
static uint32_t *latest_place(const Fold *fold, const Stretch *stretch, const uint64_t *record) {
    uint32_t *slots = fold->index, field = stretch->selector->field;
    uint64_t hash = record_bits(stretch->layout, record, field);
    for (size_t count = 2 * (size_t)stretch->track->capacity, at = hash % count;; at = (at + 1) % count) {
        if (!slots[at]) return &slots[at];
        const uint64_t *other = track_record(stretch->track, stretch->layout, slots[at] - 1);
        if (record_bits(stretch->layout, other, field) == hash) return &slots[at];
    }
}

static void slide_distinct(Fold *fold, const Stretch *stretch) {
    if (!fold->index) fold->index = NEW_ZEROED_ARRAY(uint32_t, 2 * (size_t)stretch->track->capacity);
    for (; fold->begin < MIN(stretch->begin, fold->end); fold->begin++) {
        const uint64_t *record = taken(stretch, fold->begin);
        fold->count -= record && *latest_place(fold, stretch, record) == fold->begin + 1;
    }
    fold->begin = stretch->begin;
    for (fold->end = MAX(fold->end, fold->begin); fold->end < stretch->end; fold->end++) {
        const uint64_t *record = taken(stretch, fold->end);
        if (!record) continue;
        uint32_t *latest = latest_place(fold, stretch, record);
        fold->count += *latest <= fold->begin;
        *latest = fold->end + 1;
    }
}

/* An index is made only where the latest few records do not settle the verdict. */
static size_t count_values(Program *program, const Stretch *stretch, size_t enough) {
    bool is_long = stretch->end - stretch->begin > UNINDEXED_RECORDS_MAX;
    Fold *fold = is_long ? kept_fold(program, stretch) : NULL;
    if (!fold) return count_distinct(stretch, enough, &program->scratch);
    Stretch latest = *stretch;
    latest.begin = latest.end - UNINDEXED_RECORDS_MAX;
    if (!fold->index && count_distinct(&latest, enough, &program->scratch) == enough) return enough;
    slide_distinct(fold, stretch);
    return fold->count;
}

/* Returns the record whose leaving the window is the first that can change the verdict, or NULL. */
static const uint64_t *compute(Program *program, const Fact *fact, const Stretch *stretch, bool in_full, Finding *out) {
    const Condition *condition = &fact->rule->condition;
    Aggregation aggregation = fact->rule->aggregation;
    if (aggregation >= AGG_FIRST) {
        out->record = find_end(stretch, aggregation == AGG_LAST);
        out->value.is_present = out->record != NULL;
        if (out->record) out->value.number = number_in(stretch, out->record);
        return out->record;
    }
    Fold fresh = {0}, *fold = &fresh;
    if (aggregation == AGG_UNIQ) {
        size_t enough = in_full ? SIZE_MAX : count_that_settles(condition);
        fresh.total = fresh.count = (uint32_t)count_values(program, stretch, enough);
    } else if (aggregation == AGG_COUNT && !fact->rule->steps.items->where && !condition->path.data) {
        fresh.count = stretch->end - stretch->begin;
    } else {
        Fold *kept = kept_fold(program, stretch);
        run_fold(fold = kept ? kept : fold, stretch, aggregation);
    }
    fold_value(fold, aggregation, &out->value);
    bool is_below_all =
        aggregation <= AGG_UNIQ && condition->operand_count && fold->count < condition->operands->number;
    return fold->count && !is_below_all ? track_record(stretch->track, stretch->layout, stretch->begin) : NULL;
}

bool aggregate_holds(Program *program, Profile *profile, const Fact *fact, int64_t now_ns, int64_t *due_ns,
                     Finding *finding) {
    const Rule *rule = fact->rule;
    const Track *track = profile_track(profile, fact->selectors->stream);
    Finding found = {.value.is_present = rule->aggregation <= AGG_SUM};
    if (track) {
        const RecordLayout *layout = &program->streams.items[track->stream].layout;
        uint32_t begin = track_seek(track, layout, bound_at(rule->window.from, now_ns));
        uint32_t end = MAX(begin, track_seek(track, layout, bound_at(rule->window.to, now_ns)));
        if (end < track->end)
            lower_due(due_ns, bound_reaches(rule->window.to, record_time(track_record(track, layout, end))));
        Stretch stretch = {fact->selectors, layout, track, begin, end, now_ns, due_ns};
        const uint64_t *leaving = compute(program, fact, &stretch, finding, &found);
        if (leaving) lower_due(due_ns, bound_reaches(rule->window.from, record_time(leaving)));
    }
    if (finding) *finding = found;
    if (found.record && reading_gives_text(rule->condition.reading)) return found.value.number != 0;
    return condition_passes(&rule->condition, &found.value, now_ns, due_ns);
}
