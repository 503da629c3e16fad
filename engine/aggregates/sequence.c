/* sequenceMatch and sequenceCount. A pattern is made of (?N) for an event that meets condition N, . for any event, .*
 * for any number of them, and (?t<=N), with any comparison, for the time between the events on its two sides. */
#include "engine/aggregates/events.h"

enum { PATTERN_STEPS_MAX = 256, MATCH_MOVES_MAX = 1000000 };

typedef enum StepKind { STEP_EVENT, STEP_ANY_EVENTS, STEP_TIME } StepKind;

typedef struct Step {
    StepKind kind;
    uint32_t conditions;     /* An event must meet one of these. */
    Int128 gap_min, gap_max; /* Both included. */
} Step;

typedef struct Pattern {
    VEC(Step) steps;
    bool has_time, counts;
} Pattern;

/* ---- Parsing ---- */

static bool take(Str *rest, const char *prefix) {
    if (!str_starts_with(*rest, str_from(prefix))) return false;
    *rest = str_slice(*rest, strlen(prefix), rest->size);
    return true;
}

/* A number and its closing parenthesis. */
static bool take_number(Str *rest, Int128 *number) {
    size_t digits = 0;
    for (*number = 0;
         digits < rest->size && rest->data[digits] >= '0' && rest->data[digits] <= '9' && *number <= UINT64_MAX;
         digits++)
        *number = *number * 10 + (rest->data[digits] - '0');
    *rest = str_slice(*rest, digits, rest->size);
    return digits && take(rest, ")");
}

static bool take_time(Str *rest, Step *step) {
    bool equal = take(rest, "=="), less = !equal && take(rest, "<"), greater = !equal && !less && take(rest, ">");
    bool strict = !equal && !take(rest, "=");
    Int128 gap;
    if (!(equal || less || greater) || !take_number(rest, &gap)) return false;
    *step = (Step){STEP_TIME, .gap_min = less ? 0 : gap + strict, .gap_max = greater ? UINT64_MAX : gap - strict};
    return true;
}

static bool parse_pattern(const AggregateBinding *binding, Pattern *pattern, Error *err) {
    const Aggregate *aggregate = binding->aggregate;
    Str text = aggregate->parameters[0].text;
    ARENA_PUSH(binding->arena, &pattern->steps, (Step){STEP_ANY_EVENTS});
    for (Str rest = text; rest.size;) {
        Str start = rest;
        Step step = {STEP_EVENT, UINT32_MAX};
        Int128 number;
        bool is_sound = true;
        if (take(&rest, "(?t")) {
            is_sound = pattern->has_time =
                take_time(&rest, &step) && pattern->steps.items[pattern->steps.count - 1].kind != STEP_TIME;
        } else if (take(&rest, "(?")) {
            is_sound = take_number(&rest, &number);
            if (is_sound && (number < 1 || number >= (Int128)aggregate->argument_count))
                return FAIL(err, ERR_BAD_ARGUMENTS, "the pattern %s names a condition that %s was not given",
                            excerpt(text).text, aggregate->name);
            if (is_sound) step.conditions = UINT32_C(1) << (number - 1);
        } else if (take(&rest, ".*")) {
            step.kind = STEP_ANY_EVENTS;
        } else {
            is_sound = take(&rest, ".");
        }
        if (!is_sound) {
            error_set(err, ERR_SYNTAX_ERROR, "the pattern of %s cannot be read at %s", aggregate->name,
                      excerpt(start).text);
            return WITH_HINT(err, "write for example '(?1).*(?2)' or '(?1)(?t<=60)(?2)'");
        }
        if (pattern->steps.count == PATTERN_STEPS_MAX)
            return FAIL(err, ERR_BAD_ARGUMENTS, "the pattern of %s has more than %d steps", aggregate->name,
                        PATTERN_STEPS_MAX - 1);
        ARENA_PUSH(binding->arena, &pattern->steps, step);
    }
    return true;
}

/* ---- Matching ---- */

typedef struct Place {
    size_t step, event;
    size_t base; /* The event from which time is measured. */
} Place;

typedef struct Search {
    const Pattern *pattern;
    const Event *events;
    size_t count;
    Place at, choices[PATTERN_STEPS_MAX]; /* The steps that could instead begin one event later. */
    size_t choice_count;
} Search;

static bool backtrack(Search *search) {
    while (search->choice_count) {
        search->at = search->choices[--search->choice_count];
        if (++search->at.event < search->count) return true;
    }
    return false;
}

/* Returns false when no way is left. */
static bool move(Search *search) {
    Place *at = &search->at;
    const Step *step = &search->pattern->steps.items[at->step];
    const Event *event = &search->events[at->event];
    if (step->kind == STEP_EVENT) {
        if (!(event->conditions & step->conditions)) return backtrack(search);
        *at = (Place){at->step + 1, at->event + 1, at->event};
        return true;
    }
    if (step->kind == STEP_TIME) {
        uint64_t gap = event->time - search->events[at->base].time;
        if (gap > step->gap_max) return backtrack(search);
        if (gap < step->gap_min) return ++at->event < search->count || backtrack(search);
    }
    /* Without times, reaching a .* sooner is never worse, so earlier choices need no second look. */
    if (!search->pattern->has_time) search->choice_count = 0;
    search->choices[search->choice_count++] = *at;
    *at = (Place){at->step + 1, at->event, at->event};
    return true;
}

static bool may_match_nothing(const Step *step) { return step->kind != STEP_EVENT && !step->gap_min; }

/* Looks for one match from search->at.event, and leaves that just after it. */
static bool find_match(Search *search, bool *found, Error *err) {
    const Pattern *pattern = search->pattern;
    size_t first = search->at.event, moves_left = MATCH_MOVES_MAX + search->count * pattern->steps.count;
    search->at = (Place){0, first, first};
    search->choice_count = 0;
    while (search->at.step < pattern->steps.count && search->at.event < search->count && move(search))
        if (!moves_left--)
            return FAIL(err, ERR_TOO_SLOW, "a sequence pattern backtracks too much on %zu events", search->count);
    while (search->at.step < pattern->steps.count && may_match_nothing(&pattern->steps.items[search->at.step]))
        search->at.step++;
    search->at.event = MAX(search->at.event, first + 1);
    *found = search->at.step == pattern->steps.count;
    return true;
}

static bool sequence_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    AUTO(buffer) Buffer scratch = {0};
    Search search = {.pattern = aggregate->data};
    for (size_t row = 0; row < rows; row++) {
        const List *list = const_state_at(states, row);
        search.events = events_in_order(list, &scratch);
        search.count = list->count;
        search.at.event = 0;
        size_t matches = 0;
        for (bool found = true; found && (search.pattern->counts ? search.at.event < search.count : !matches);
             matches += found)
            TRY(find_match(&search, &found, err));
        column_append_integer(out, matches);
    }
    return true;
}

static bool sequence_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                         size_t rows, Error *err) {
    events_add(aggregate, into, groups, args, rows, false);
    return true;
}

static bool bind_sequence(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    if (aggregate->parameters[0].kind != LITERAL_STRING)
        return FAIL(err, ERR_BAD_ARGUMENTS, "the pattern of %s must be a string", aggregate->name);
    Pattern *pattern = ARENA_NEW(binding->arena, Pattern);
    pattern->counts = binding->def->variant;
    aggregate->data = pattern;
    aggregate->result = type_of(pattern->counts ? TYPE_UINT64 : TYPE_UINT8);
    return events_bind(aggregate, err) && parse_pattern(binding, pattern, err);
}

static const AggregateOps sequence_ops = {false,     sequence_add, events_merge, sequence_finish,
                                          list_save, events_load,  list_splice};

#define SEQUENCE(function)                                                                                           \
    .name = function, .args_min = 3, .args_max = 1 + EVENT_CONDITIONS_MAX, .parameters_min = 1, .parameters_max = 1, \
    .bind = bind_sequence, .ops = &sequence_ops

const AggregateDef sequence_aggregates[] = {
    {SEQUENCE("sequenceMatch"),
     .doc = "sequenceMatch(pattern)(time, conditions...): whether the events match the pattern.",
     .example = {"sequenceMatch('(?1)(?t>2)(?2)')(number, number = 0, number = 4)", "1"}},
    {SEQUENCE("sequenceCount"), .variant = true,
     .doc = "sequenceCount(pattern)(time, conditions...): how often the events match, without overlapping.",
     .example = {"sequenceCount('(?1)(?2)')(number, number % 2 = 0, number % 2 = 1)", "2"}},
    {0},
};
