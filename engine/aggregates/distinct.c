/* -Distinct and groupUniqArray. The state of each is the set of the rows seen. */
#include "engine/aggregates/combinator.h"
#include "engine/aggregates/packed.h"
#include "engine/aggregates/value_set.h"

static bool set_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                    Error *err) {
    AUTO(packed_rows) PackedRows packed = packed_rows(aggregate->arguments, args, aggregate->argument_count, rows);
    uint64_t limit = aggregate_limit(aggregate);
    for (size_t row = 0; row < rows; row++) {
        ValueSet *set = state_of_row(into, groups, row);
        if (set->count < limit) value_set_add(set, into.arena, packed_range(&packed, row, row + 1));
    }
    return true;
}

static bool set_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                      Error *err) {
    uint64_t limit = aggregate_limit(aggregate);
    for (size_t row = 0; row < rows; row++) {
        ValueSet *set = state_of_row(into, groups, row);
        const ValueSet *other = const_state_at(from, row);
        TRY(memory_admit(1, other->byte_capacity, err));
        for (size_t i = 0; i < other->count && set->count < limit; i++)
            value_set_add(set, into.arena, value_set_at(other, i));
    }
    return true;
}

static void set_save(const Aggregate *aggregate, const void *state, Buffer *out) { value_set_save(state, out); }

static bool set_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    value_set_load(state, arena, aggregate->arguments, aggregate->argument_count, in);
    return state_check(aggregate, in, true, err);
}

/* ---- -Distinct ---- */

/* Runs the inner aggregate over the members of all the sets at once. */
static bool distinct_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    AUTO(arguments) Arguments members = {0};
    for (size_t i = 0; i < aggregate->argument_count; i++)
        members.columns[members.count++] = column_new(aggregate->arguments[i]);
    AUTO(vec) VEC(uint32_t) groups = {0};
    for (size_t row = 0; row < rows; row++) {
        const ValueSet *set = const_state_at(states, row);
        const char *packed = set->bytes;
        for (size_t member = 0; member < set->count; member++) {
            VEC_PUSH(&groups, (uint32_t)row);
            for (size_t i = 0; i < members.count; i++)
                packed = packed_read(aggregate->arguments[i], packed, members.columns[i]);
        }
    }
    AUTO(accumulator) Accumulator inner = {.aggregate = aggregate->inner};
    accumulator_grow(&inner, rows);
    TRY(accumulator_add(&inner, groups.items, members.columns, groups.count, err));
    return forward_finish(aggregate, (ConstStates){inner.states.data, aggregate->inner->state_bytes}, rows, out, err);
}

/* uniqExact gives the same answer far sooner. */
static bool bind_count_distinct(const Request *request, Aggregate **out, Error *err) {
    Request exact = *request;
    exact.name = STR("uniqExact");
    const Aggregate *aggregate;
    TRY(request_bind(&exact, &aggregate, err));
    *out = arena_copy(request->arena, aggregate, sizeof *aggregate);
    (*out)->name = "count";
    return true;
}

bool bind_distinct(const Request *request, Aggregate **out, Error *err) {
    static const AggregateOps ops = {false, set_add, set_merge, distinct_finish, set_save, set_load};
    if (str_equal_ignoring_case(request->name, STR("count"))) return bind_count_distinct(request, out, err);
    const Aggregate *inner;
    TRY(request_bind(request, &inner, err));
    Aggregate *aggregate = *out = wrap_aggregate(request, inner, &ops);
    if (!request->argument_count)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%sDistinct takes at least 1 argument", inner->name);
    aggregate->yields_states = false;
    aggregate->state_bytes = sizeof(ValueSet);
    aggregate->state_key = arena_printf(request->arena, "distinct(%s)", inner->state_key);
    for (size_t i = 0; i < request->argument_count; i++)
        aggregate->state_key =
            arena_printf(request->arena, "%s, %s", aggregate->state_key, request->arguments[i]->name);
    return aggregate_expect_values(aggregate, err);
}

/* ---- groupUniqArray ---- */

static bool unique_array_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t row = 0; row < rows; row++) {
        const ValueSet *set = const_state_at(states, row);
        packed_read_all(aggregate->arguments[0], value_set_bytes(set), set->count, out->children[0]);
        column_end_nested(out);
    }
    return true;
}

static bool bind_unique_array(const AggregateBinding *binding, Error *err) {
    binding->aggregate->state_bytes = sizeof(ValueSet);
    TRY(bind_limited_array(binding, err));
    /* ClickHouse drops the zone here, and so shows the times in the session's. */
    if (binding->aggregate->arguments[0]->kind == TYPE_DATETIME)
        binding->aggregate->result = type_array(type_datetime(NULL));
    return true;
}

static const AggregateOps unique_array_ops = {false, set_add, set_merge, unique_array_finish, set_save, set_load};

const AggregateDef distinct_aggregates[] = {
    {.name = "groupUniqArray",
     .args_min = 1,
     .args_max = 1,
     .parameters_max = 1,
     .bind = bind_unique_array,
     .ops = &unique_array_ops,
     .doc = "The distinct values as an array; groupUniqArray(n) keeps the first n.",
     .example = {"arraySort(groupUniqArray(number % 2))", "[0,1]"}},
    {0},
};
