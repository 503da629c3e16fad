#include "engine/aggregates/aggregate.h"
#include "engine/aggregates/id_run.h"
#include "engine/columns/compare.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

enum { ARGUMENTS_MAX = 4, GROUPS = 5 };

/* ---- Running an aggregate ---- */

typedef struct Input {
    Arena *arena;
    const Aggregate *aggregate;
    Column *columns[ARGUMENTS_MAX];
    uint32_t *groups;
    size_t rows;
} Input;

static void input_release(Input *input) { arena_release(&input->arena); }

/* With empty columns. `signature` is the inside of an AggregateFunction type. */
static Input input_new(const char *signature, size_t rows) {
    Input input = {.arena = arena_new(), .rows = rows};
    Error err;
    const Type *type;
    ASSERT_OK(type_parse(str_from(arena_printf(input.arena, "AggregateFunction(%s)", signature)), &type, &err));
    input.aggregate = type->aggregate;
    for (size_t i = 0; i < input.aggregate->argument_count; i++)
        input.columns[i] = column_give_to_arena(column_new(input.aggregate->arguments[i]), input.arena);
    input.groups = ARENA_ARRAY(input.arena, uint32_t, rows);
    return input;
}

static Accumulator accumulate(const Input *input, size_t begin, size_t end) {
    Error err;
    Accumulator accumulator = {.aggregate = input->aggregate};
    accumulator_grow(&accumulator, GROUPS);
    Column *slices[ARGUMENTS_MAX] = {0};
    for (size_t i = 0; i < input->aggregate->argument_count; i++)
        slices[i] = column_slice(input->columns[i], begin, end - begin);
    ASSERT_OK(accumulator_add(&accumulator, input->groups + begin, slices, end - begin, &err));
    for (size_t i = 0; i < ARGUMENTS_MAX; i++) column_release(&slices[i]);
    return accumulator;
}

static void *state_of(const Accumulator *accumulator, size_t group) {
    return accumulator->states.data + group * accumulator->aggregate->state_bytes;
}

static void save_and_load(Accumulator *accumulator) {
    Error err;
    const Aggregate *aggregate = accumulator->aggregate;
    AUTO(buffer) Buffer bytes = {0};
    for (size_t i = 0; i < GROUPS; i++) aggregate->ops->save(aggregate, state_of(accumulator, i), &bytes);
    accumulator_release(accumulator);
    accumulator_grow(accumulator, GROUPS);
    Reader reader = {buffer_str(&bytes)};
    for (size_t i = 0; i < GROUPS; i++)
        ASSERT_OK(aggregate->ops->load(aggregate, state_of(accumulator, i), accumulator->arena, &reader, &err));
    ck_assert_uint_eq(reader.rest.size, 0);
}

/* Splits the rows at random, and merges the pieces, some of which go through their stored form. */
static Accumulator accumulate_in_pieces(const Input *input, size_t begin, size_t end, unsigned depth, Random *random) {
    static const uint32_t same_groups[GROUPS] = {0, 1, 2, 3, 4};
    Error err;
    if (!depth) return accumulate(input, begin, end);
    size_t middle = begin + random_below(random, end - begin + 1);
    Accumulator first = accumulate_in_pieces(input, begin, middle, depth - 1, random);
    AUTO(accumulator) Accumulator second = accumulate_in_pieces(input, middle, end, depth - 1, random);
    ASSERT_OK(accumulator_absorb(&first, same_groups, &second, &err));
    if (random_below(random, depth) == 0) save_and_load(&first);
    return first;
}

static const Column *results_of(const Input *input, unsigned depth, Random *random) {
    Error err;
    AUTO(accumulator) Accumulator accumulator = accumulate_in_pieces(input, 0, input->rows, depth, random);
    Column *results;
    ASSERT_OK(accumulator_finish(&accumulator, 0, GROUPS, &results, &err));
    return column_give_to_arena(results, input->arena);
}

/* ---- Every kind of state ---- */

/* Few distinct values, all whole, so that sums are exact and no sketch overflows. Arrays of one row are equally long.
 */
static void append_random(Column *column, size_t array_length, Random *random) {
    const Type *type = column->type;
    uint64_t value = random_below(random, type->kind == TYPE_UINT8 ? 2 : 40);
    if (type->nullable && value % 3 == 0) {
        column_append_defaults(column, 1);
    } else if (type->layout == LAYOUT_STRING) {
        char *text = column_begin_string(column, value * 5);
        for (size_t i = 0; i < value * 5; i++) text[i] = (char)('a' + value % 7);
        column_end_string(column, value * 5);
    } else if (type->child_count) {
        for (size_t i = 0; i < (type->layout == LAYOUT_ARRAY ? array_length : type->child_count); i++)
            append_random(column->children[type->layout == LAYOUT_ARRAY ? 0 : i], array_length, random);
        column_end_nested(column);
    } else if (type_is_float(type)) {
        column_append_float(column, (double)value - 20);
    } else {
        Int128 number = (Int128)value - (type->layout == LAYOUT_SIGNED ? 20 : 0);
        memcpy(column_append_slot(column), &number, type->width);
    }
}

static const char *const signatures[] = {
    "count",
    "count, Nullable(String)",
    "sum, Int8",
    "sum, Nullable(Float32)",
    "sum, Decimal(30, 2)",
    "avg, Decimal(9, 2)",
    "avg, UInt16",
    "groupBitAnd, UInt64",
    "groupBitXor, Int16",
    "min, Float32",
    "max, String",
    "max, Tuple(Int8, Array(Nullable(String)))",
    "min, UUID",
    "any, String",
    "anyLast, Nullable(Int32)",
    "argMax, String, Int16",
    "argMin, Array(Int8), String",
    "uniqExact, Int32",
    "uniqExact, Float64",
    "uniqExact, String, UInt8",
    "uniq, String",
    "uniqHLL12, UInt64",
    "groupArray, Tuple(String, DateTime)",
    "groupArray(7), Array(Nullable(String))",
    "groupUniqArray, String",
    "topK(3), String",
    "sumMap, Array(String), Array(Int8), Array(Float64)",
    "maxMap, Map(Int8, String)",
    "uniqExactMap, Map(String, UInt64)",
    "varSamp, Int32",
    "corr, Int8, Float64",
    "quantiles(0.1, 0.5), Float32",
    "quantileExact(0.9), Int16",
    "windowFunnel(3), DateTime, UInt8, UInt8, UInt8",
    "sequenceCount('(?1)(?t>1)(?2)'), UInt32, UInt8, UInt8",
    "retention, UInt8, UInt8",
    "sumIf, Nullable(Int64), Nullable(UInt8)",
    "maxArray, Array(Nullable(String))",
    "avgDistinct, Nullable(Int8)",
    "minOrNull, Date",
    "avgOrDefaultIf, Int8, UInt8",
};

static Input random_input(const char *signature, size_t rows, Random *random) {
    Input input = input_new(signature, rows);
    for (size_t row = 0; row < rows; row++) {
        input.groups[row] =
            (uint32_t)random_below(random, 1 + random_below(random, GROUPS - 1)); /* The last stays empty. */
        size_t array_length = random_below(random, 4);
        for (size_t i = 0; i < input.aggregate->argument_count; i++)
            append_random(input.columns[i], array_length, random);
    }
    return input;
}

START_TEST(split_saved_loaded_and_merged_states_match_one_pass) {
    Random random = {(uint64_t)_i};
    for (size_t rows = 0; rows < 3000; rows = rows * 6 + 2) {
        AUTO(input) Input input = random_input(signatures[_i], rows, &random);
        const Column *whole = results_of(&input, 0, &random), *merged = results_of(&input, 4, &random);
        for (size_t group = 0; group < GROUPS; group++)
            ck_assert_msg(!column_compare(whole, group, merged, group), "%s differs on %zu rows", signatures[_i], rows);
    }
}
END_TEST

/* Whether the bytes load. If they do, the state must be fit for use. */
static bool try_state(const Aggregate *aggregate, Str bytes) {
    Error err;
    AUTO(memory) char *unpadded = memcpy(memory_alloc(bytes.size), bytes.data, bytes.size);
    AUTO(accumulator) Accumulator loaded = {.aggregate = aggregate};
    AUTO(accumulator) Accumulator doubled = {.aggregate = aggregate};
    accumulator_grow(&loaded, 1);
    accumulator_grow(&doubled, 1);
    if (!aggregate->ops->load(aggregate, state_of(&loaded, 0), loaded.arena, &(Reader){{unpadded, bytes.size}}, &err)) {
        ck_assert_int_eq(err.code, ERR_CORRUPTED_DATA);
        return false;
    }
    ConstStates twice = {state_of(&loaded, 0), 0};
    ASSERT_OK(
        aggregate->ops->merge(aggregate, (States){state_of(&doubled, 0), 0, doubled.arena}, NULL, twice, 2, &err));
    AUTO(column) Column *result = NULL;
    ASSERT_OK(accumulator_finish(&doubled, 0, 1, &result, &err));
    return true;
}

START_TEST(damaged_states_are_refused_or_harmless) {
    Random random = {(uint64_t)_i};
    AUTO(input) Input input = random_input(signatures[_i], 60, &random);
    AUTO(accumulator) Accumulator accumulator = accumulate(&input, 0, input.rows);
    AUTO(buffer) Buffer bytes = {0};
    input.aggregate->ops->save(input.aggregate, state_of(&accumulator, 0), &bytes);
    ck_assert(try_state(input.aggregate, buffer_str(&bytes)));
    for (size_t trial = 0; trial < 200; trial++) {
        size_t place = random_below(&random, bytes.size);
        ck_assert_msg(!try_state(input.aggregate, (Str){bytes.data, place}), "%s loads when cut short", signatures[_i]);
        char original = bytes.data[place];
        bytes.data[place] = (char)random_next(&random);
        try_state(input.aggregate, buffer_str(&bytes));
        bytes.data[place] = original;
    }
}
END_TEST

/* ---- Sets of ids ---- */

static int compare_ids(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static size_t naive_sort_distinct(uint64_t *ids, size_t count) {
    qsort(ids, count, sizeof *ids, compare_ids);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || ids[kept - 1] != ids[i]) ids[kept++] = ids[i];
    return kept;
}

enum { ID_SHAPES = 6 };

static uint64_t random_id(size_t shape, size_t rows, Random *random) {
    switch (shape) {
    case 0: return random_next(random);
    case 1: return random_below(random, rows + 1);
    case 2: return UINT64_MAX - random_below(random, 300 * rows + 1);
    case 3: return random_next(random) >> random_below(random, 64);
    case 4: return random_below(random, 4) << 62 | random_below(random, rows + 1);
    default: return random_below(random, 2) ? UINT64_MAX : 0;
    }
}

START_TEST(uniq_exact_matches_a_sorted_array) {
    static const size_t sizes[] = {1, 3, 30, 700, 20000, 400000};
    Random random = {(uint64_t)_i};
    size_t rows = sizes[_i / ID_SHAPES];
    AUTO(input) Input input = input_new("uniqExact, UInt64", rows);
    for (size_t row = 0; row < rows; row++) {
        input.groups[row] = random_below(&random, 8) ? 0 : (uint32_t)random_below(&random, GROUPS);
        column_append_integer(input.columns[0], random_id((size_t)_i % ID_SHAPES, rows, &random));
    }
    const Column *whole = results_of(&input, 0, &random), *merged = results_of(&input, 5, &random);
    uint64_t *ids = ARENA_ARRAY(input.arena, uint64_t, rows);
    for (uint32_t group = 0; group < GROUPS; group++) {
        size_t count = 0;
        for (size_t row = 0; row < rows; row++)
            if (input.groups[row] == group) ids[count++] = (uint64_t)column_integer(input.columns[0], row);
        count = naive_sort_distinct(ids, count);
        ck_assert_int_eq(column_integer(whole, group), count);
        ck_assert_int_eq(column_integer(merged, group), count);
    }
}
END_TEST

START_TEST(runs_give_back_their_ids_in_little_room) {
    Random random = {(uint64_t)_i};
    size_t shape = (size_t)_i % ID_SHAPES, count = 1 + random_below(&random, 5000);
    AUTO(memory) uint64_t *ids = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++) ids[i] = random_id(shape, count, &random);
    count = naive_sort_distinct(ids, count);
    AUTO(buffer) Buffer bytes = {0};
    id_run_encode(ids, count, &bytes);
    IdRun run = id_run_read(&(Reader){buffer_str(&bytes)});
    ck_assert(run.count == count && id_run_is_sound(&run));
    AUTO(memory) uint64_t *decoded = NEW_ARRAY(uint64_t, count);
    id_run_decode(&run, decoded);
    ck_assert_mem_eq(decoded, ids, count * sizeof *ids);
    double bits_per_id = log2((double)(ids[count - 1] - ids[0]) / (double)count + 1) + 2;
    ck_assert_double_le((double)bytes.size, 32 + (double)count * bits_per_id / 8);
}
END_TEST

START_TEST(repeated_ids_take_bounded_memory) {
    Error err;
    AUTO(input) Input input = input_new("uniqExact, UInt64", 10000);
    for (size_t row = 0; row < input.rows; row++) column_append_integer(input.columns[0], row * 1000003);
    AUTO(accumulator) Accumulator accumulator = accumulate(&input, 0, input.rows);
    for (size_t batch = 0; batch < 300; batch++)
        ASSERT_OK(accumulator_add(&accumulator, NULL, input.columns, input.rows, &err));
    ck_assert_uint_lt(arena_bytes(accumulator.arena), 5 << 20);
}
END_TEST

/* ---- Estimates ---- */

START_TEST(estimates_stay_within_their_bounds) {
    enum { ROWS = 300000 };
    /* Counts are allowed four standard errors, and quantiles their share of the range. */
    static const struct {
        const char *signature;
        double truth, tolerance;
    } cases[] = {
        {"uniq, UInt64", ROWS, 0.016 * ROWS},
        {"uniqCombined, UInt64", ROWS, 0.012 * ROWS},
        {"uniqHLL12, UInt64", ROWS, 0.065 * ROWS},
        {"quantile(0.3), UInt64", 0.3 * ROWS, 0.02 * ROWS},
        {"quantileTDigest(0.3), UInt64", 0.3 * ROWS, 0.01 * ROWS},
        {"quantileTDigest(0.999), UInt64", 0.999 * ROWS, 0.0002 * ROWS},
    };
    Random random = {(uint64_t)_i};
    AUTO(input) Input input = input_new(cases[_i].signature, ROWS);
    for (size_t row = 0; row < ROWS; row++) column_append_integer(input.columns[0], row);
    for (unsigned depth = 0; depth <= 6; depth += 3)
        ck_assert_double_eq_tol(column_float(results_of(&input, depth, &random), 0), cases[_i].truth,
                                cases[_i].tolerance);
}
END_TEST

START_TEST(top_k_finds_heavy_values_among_many_light_ones) {
    Random random = {(uint64_t)_i};
    AUTO(input) Input input = input_new("topK(3), UInt64", 50000);
    for (size_t row = 0; row < input.rows; row++) {
        uint64_t percent = random_below(&random, 100);
        column_append_integer(input.columns[0], percent < 15 ? 0 : percent < 25 ? 1 : percent < 30 ? 2 : 3 + row);
    }
    const Column *top = results_of(&input, (unsigned)_i, &random)->children[0];
    for (size_t i = 0; i < 3; i++) ck_assert_int_eq(column_integer(top, i), i);
}
END_TEST

START_TEST(a_misspelt_name_gets_a_suggestion_with_its_combinators) {
    Error err;
    AUTO(arena) Arena *arena = arena_new();
    const Aggregate *aggregate;
    ASSERT_FAILS(aggregate_bind(arena, "uniqExcatIfState", NULL, 0, NULL, 0, &aggregate, &err),
                 ERR_UNKNOWN_AGGREGATE_FUNCTION);
    ck_assert_ptr_nonnull(strstr(err.hint, "uniqExactIfState"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, split_saved_loaded_and_merged_states_match_one_pass, 0, COUNT_OF(signatures));
    tcase_add_loop_test(tests, damaged_states_are_refused_or_harmless, 0, COUNT_OF(signatures));
    tcase_add_loop_test(tests, uniq_exact_matches_a_sorted_array, 0, 6 * ID_SHAPES);
    tcase_add_loop_test(tests, runs_give_back_their_ids_in_little_room, 0, 5 * ID_SHAPES);
    tcase_add_test(tests, repeated_ids_take_bounded_memory);
    tcase_add_loop_test(tests, estimates_stay_within_their_bounds, 0, 6);
    tcase_add_loop_test(tests, top_k_finds_heavy_values_among_many_light_ones, 0, 6);
    tcase_add_test(tests, a_misspelt_name_gets_a_suggestion_with_its_combinators);
}
