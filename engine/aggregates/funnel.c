/* windowFunnel and retention. */
#include "engine/aggregates/events.h"

/* ---- windowFunnel ---- */

typedef struct Funnel {
    uint64_t window;
    size_t steps;
    bool strict_order, strict_deduplication, strict_increase;
} Funnel;

/* The steps reached always form a prefix. For each, the chain that reached it latest. */
typedef struct Chains {
    size_t level;
    uint64_t began[EVENT_CONDITIONS_MAX], reached[EVENT_CONDITIONS_MAX];
} Chains;

/* Returns whether the search goes on. */
TEMPLATE bool take_step(const Funnel *funnel, Chains *chains, size_t step, uint64_t time) {
    if (step) {
        if (funnel->strict_deduplication && step < chains->level) return false;
        if (step > chains->level) return !(funnel->strict_order && chains->level);
        if (time - chains->began[step - 1] > funnel->window) return true;
        if (funnel->strict_increase && chains->reached[step - 1] == time) return true;
    }
    chains->began[step] = step ? chains->began[step - 1] : time;
    chains->reached[step] = time;
    chains->level = MAX(chains->level, step + 1);
    return chains->level < funnel->steps;
}

/* Events of one moment are taken step by step, lowest first, and after those that meet no condition. */
static bool take_moment(const Funnel *funnel, Chains *chains, const Event *events, size_t count) {
    uint32_t steps = 0;
    for (size_t i = 0; i < count; i++) {
        if (!events[i].conditions && chains->level) return false;
        steps |= events[i].conditions;
    }
    for (; steps; steps &= steps - 1) {
        size_t step = (size_t)__builtin_ctz(steps);
        for (size_t i = 0; i < count; i++)
            if (events[i].conditions >> step & 1 && !take_step(funnel, chains, step, events[i].time)) return false;
    }
    return true;
}

static size_t funnel_level(const Funnel *funnel, const Event *events, size_t count) {
    Chains chains;
    chains.level = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && events[end].time == events[begin].time) end++;
        if (!take_moment(funnel, &chains, events + begin, end - begin)) break;
    }
    return chains.level;
}

static bool funnel_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                       size_t rows, Error *err) {
    events_add(aggregate, into, groups, args, rows, ((const Funnel *)aggregate->data)->strict_order);
    return true;
}

static bool funnel_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    AUTO(buffer) Buffer scratch = {0};
    for (size_t i = 0; i < rows; i++) {
        const List *list = const_state_at(states, i);
        column_append_integer(out, funnel_level(aggregate->data, events_in_order(list, &scratch), list->count));
    }
    return true;
}

static bool set_mode(Funnel *funnel, Str mode, Error *err) {
    if (str_equal(mode, STR("strict_order"))) return funnel->strict_order = true;
    if (str_equal(mode, STR("strict_deduplication"))) return funnel->strict_deduplication = true;
    if (str_equal(mode, STR("strict_increase"))) return funnel->strict_increase = true;
    error_set(err, ERR_BAD_ARGUMENTS, "windowFunnel does not support the mode %s", excerpt(mode).text);
    return WITH_HINT(err, "the modes are 'strict_order', 'strict_deduplication' and 'strict_increase'");
}

static bool bind_funnel(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    Funnel *funnel = ARENA_NEW(binding->arena, Funnel);
    funnel->steps = aggregate->argument_count - 1;
    TRY(aggregate_integer_parameter(aggregate, 0, 0, UINT64_MAX, &funnel->window, err));
    for (size_t i = 1; i < aggregate->parameter_count; i++) TRY(set_mode(funnel, aggregate->parameters[i].text, err));
    aggregate->data = funnel;
    aggregate->result = type_of(TYPE_UINT8);
    return events_bind(aggregate, err);
}

/* ---- retention: the state has a bit for each condition that some row met ---- */

static bool retention_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                          size_t rows, Error *err) {
    uint32_t conditions[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        gather_conditions(args, aggregate->argument_count, begin, count, conditions);
        for (size_t i = 0; i < count; i++) *(uint64_t *)state_of_row(into, groups, begin + i) |= conditions[i];
    }
    return true;
}

static bool retention_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                            size_t rows, Error *err) {
    for (size_t i = 0; i < rows; i++)
        *(uint64_t *)state_of_row(into, groups, i) |= *(const uint64_t *)const_state_at(from, i);
    return true;
}

static bool retention_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t row = 0; row < rows; row++) {
        uint64_t met = *(const uint64_t *)const_state_at(states, row);
        for (size_t i = 0; i < aggregate->argument_count; i++)
            column_append_integer(out->children[0], met & met >> i & 1);
        column_end_nested(out);
    }
    return true;
}

static bool bind_retention(const AggregateBinding *binding, Error *err) {
    binding->aggregate->result = type_array(type_of(TYPE_UINT8));
    binding->aggregate->state_bytes = sizeof(uint64_t);
    return expect_conditions(binding->aggregate, 0, err);
}

static const AggregateOps funnel_ops = {false,     funnel_add,  events_merge, funnel_finish,
                                        list_save, events_load, list_splice};
static const AggregateOps retention_ops = {
    false, retention_add, retention_merge, retention_finish, plain_state_save, plain_state_load};

const AggregateDef funnel_aggregates[] = {
    {.name = "windowFunnel",
     .args_min = 2,
     .args_max = 1 + EVENT_CONDITIONS_MAX,
     .parameters_min = 1,
     .parameters_max = 5,
     .bind = bind_funnel,
     .ops = &funnel_ops,
     .doc = "windowFunnel(window[, mode...])(time, conditions...): how many of the conditions were met in order, "
            "within the window from the first.",
     .example = {"windowFunnel(2)(number, number = 0, number = 2, number = 3)", "2"}},
    {.name = "retention",
     .args_min = 2,
     .args_max = EVENT_CONDITIONS_MAX,
     .bind = bind_retention,
     .ops = &retention_ops,
     .doc = "For each condition, whether both it and the first were met by some row.",
     .example = {"retention(number = 0, number = 9, number = 4)", "[1,0,1]"}},
    {0},
};
