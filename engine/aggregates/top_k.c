/* topK, by Space-Saving with evictions made in bulk: when the counters are all in use the lighter half goes, and a
 * newcomer starts from the greatest count that was ever dropped. So a count is never too low, and a value with more
 * than 2 / counters of the rows is never lost.
 *
 * Stored as a ValueSet, a varint for each count, and one for the floor. */
#include "engine/aggregates/id_sort.h"
#include "engine/aggregates/packed.h"
#include "engine/aggregates/value_set.h"
#include "engine/columns/sort.h"

enum { DEFAULT_K = 10, DEFAULT_LOAD_FACTOR = 3, KEPT_MIN = 64, KEPT_MAX = 0xffffff };

typedef struct Sizes {
    uint64_t k, kept;
} Sizes;

typedef struct Counters {
    ValueSet values;
    VEC(uint64_t) counts;
    uint64_t floor;
} Counters;

/* Heaviest first. */
static Selection rank(const Counters *counters) {
    AUTO(column) Column *counts = column_new_fixed(type_of(TYPE_UINT64), counters->counts.count);
    if (counts->rows) memcpy(counts->data, counters->counts.items, counts->rows * sizeof(uint64_t));
    return sort_rows(&(SortKey){counts, .descending = true}, 1, counts->rows);
}

static void count_value(Counters *counters, Arena *arena, Str value, uint64_t count) {
    size_t index = value_set_add(&counters->values, arena, value);
    if (index == counters->counts.count) ARENA_PUSH(arena, &counters->counts, counters->floor);
    counters->counts.items[index] += count;
}

/* Of equal counts, the values that came first stay. */
static void evict(size_t kept, Counters *counters) {
    size_t count = counters->counts.count, survivor_count = 0;
    uint64_t *counts = counters->counts.items;
    AUTO(memory) uint64_t *sorted = memcpy(NEW_ARRAY(uint64_t, 2 * count), counts, count * sizeof *counts);
    ids_sort(sorted, count, sorted + count);
    uint64_t heaviest_dropped = sorted[count - kept - 1];
    size_t ties_left = 0;
    for (size_t i = count - kept; i < count; i++) ties_left += sorted[i] == heaviest_dropped;
    uint32_t *survivors = (uint32_t *)sorted;
    for (size_t i = 0; i < count; i++) {
        bool wins_tie = (counts[i] == heaviest_dropped) & (ties_left > 0);
        ties_left -= wins_tie;
        survivors[survivor_count] = (uint32_t)i;
        survivor_count += (counts[i] > heaviest_dropped) | wins_tie;
    }
    for (size_t i = 0; i < kept; i++) counts[i] = counts[survivors[i]];
    value_set_keep(&counters->values, survivors, kept);
    counters->counts.count = kept;
    counters->floor = MAX(counters->floor, heaviest_dropped);
}

static inline void evict_if_full(const Sizes *sizes, Counters *counters) {
    if (counters->counts.count >= 2 * sizes->kept) evict(sizes->kept, counters);
}

static bool top_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                    Error *err) {
    AUTO(packed_rows) PackedRows packed = packed_rows(aggregate->arguments, args, 1, rows);
    const Column *weights = aggregate->argument_count > 1 ? args[1] : NULL;
    for (size_t row = 0; row < rows; row++) {
        Counters *counters = state_of_row(into, groups, row);
        count_value(counters, into.arena, packed_range(&packed, row, row + 1),
                    weights ? (uint64_t)column_integer(weights, row) : 1);
        evict_if_full(aggregate->data, counters);
    }
    return true;
}

/* A value that one side lacks may have had up to that side's floor there. */
static bool top_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                      Error *err) {
    for (size_t row = 0; row < rows; row++) {
        Counters *counters = state_of_row(into, groups, row);
        const Counters *other = const_state_at(from, row);
        for (size_t i = 0; i < other->counts.count; i++)
            count_value(counters, into.arena, value_set_at(&other->values, i), other->counts.items[i] - other->floor);
        VEC_EACH (count, &counters->counts) *count += other->floor;
        counters->floor += other->floor;
        evict_if_full(aggregate->data, counters);
    }
    return true;
}

static bool top_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const Sizes *sizes = aggregate->data;
    for (size_t row = 0; row < rows; row++) {
        const Counters *counters = const_state_at(states, row);
        AUTO(selection) Selection ranked = rank(counters);
        for (size_t i = 0; i < MIN(sizes->k, counters->counts.count); i++)
            packed_read(aggregate->arguments[0], value_set_at(&counters->values, ranked.rows[i]).data,
                        out->children[0]);
        column_end_nested(out);
    }
    return true;
}

static void top_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    const Counters *counters = state;
    value_set_save(&counters->values, out);
    VEC_EACH (count, &counters->counts) buffer_append_varint(out, *count);
    buffer_append_varint(out, counters->floor);
}

static bool top_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    Counters *counters = state;
    value_set_load(&counters->values, arena, aggregate->arguments, 1, in);
    for (size_t i = 0; i < counters->values.count; i++) ARENA_PUSH(arena, &counters->counts, reader_varint(in));
    counters->floor = reader_varint(in);
    return state_check(aggregate, in, true, err);
}

static bool bind_top(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    uint64_t k = DEFAULT_K, load_factor = DEFAULT_LOAD_FACTOR;
    if (aggregate->parameter_count > 0) TRY(aggregate_integer_parameter(aggregate, 0, 1, KEPT_MAX, &k, err));
    if (aggregate->parameter_count > 1)
        TRY(aggregate_integer_parameter(aggregate, 1, 1, KEPT_MAX / k, &load_factor, err));
    if (aggregate->argument_count > 1)
        TRY(aggregate_expect(aggregate, 1, type_is_integer(aggregate->arguments[1]), "an integer", err));
    Sizes sizes = {k, MAX(k * load_factor, (uint64_t)KEPT_MIN)};
    aggregate->data = arena_copy(binding->arena, &sizes, sizeof sizes);
    aggregate->result = type_array(aggregate->arguments[0]);
    aggregate->state_bytes = sizeof(Counters);
    return aggregate_expect_values(aggregate, err);
}

static const AggregateOps top_ops = {false, top_add, top_merge, top_finish, top_save, top_load};

const AggregateDef top_k_aggregates[] = {
    {.name = "topK",
     .args_min = 1,
     .args_max = 1,
     .parameters_max = 2,
     .bind = bind_top,
     .ops = &top_ops,
     .doc = "topK(k[, load_factor])(x): about the k most frequent values, most frequent first. k is 10 unless given.",
     .example = {"topK(1)(number % 2)", "[0]"}},
    {.name = "topKWeighted",
     .args_min = 2,
     .args_max = 2,
     .parameters_max = 2,
     .bind = bind_top,
     .ops = &top_ops,
     .doc = "topK, where each row counts as often as its second argument says.",
     .example = {"topKWeighted(2)(number, number)", "[4,3]"}},
    {0},
};
