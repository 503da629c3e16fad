/* The quantile functions. A state is a Sample, stored as two varints, `seen` and `count`, and the words. */
#include "engine/aggregates/sample.h"

#include <math.h>

enum { LEVELS_MAX = 1024, PREFETCH_ROWS = 16 };

typedef struct Quantiles {
    const Summary *summary;
    bool is_list;
    size_t level_count;
    double levels[];
} Quantiles;

static const Summary *summary_of(const Aggregate *aggregate) { return ((const Quantiles *)aggregate->data)->summary; }

static bool quantile_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                         size_t rows, Error *err) {
    const Summary *summary = summary_of(aggregate);
    AUTO(column) Column *values =
        summary->takes_float32 ? column_new_fixed(type_of(TYPE_FLOAT32), rows) : column_retain(args[0]);
    AUTO(memory) uint64_t *keys = NEW_ARRAY(uint64_t, rows);
    if (summary->takes_float32)
        column_narrow_floats(values, 0, rows, column_widen_floats(args[0], 0, rows, (double *)keys));
    widen_order_keys(values, 0, rows, keys);
    bool may_be_nan = type_is_float(args[0]->type);
    for (size_t begin = 0, end; begin < rows; begin = end) {
        const Sample *coming = state_of_row(into, groups, MIN(begin + PREFETCH_ROWS, rows - 1));
        if (coming->words) __builtin_prefetch(coming->words + coming->count, 1);
        end = group_run_end(groups, begin, rows);
        size_t kept = may_be_nan ? begin : end;
        for (size_t i = kept; i < end; i++)
            if (!order_key_is_nan(keys[i])) keys[kept++] = keys[i];
        summary->add(state_of_row(into, groups, begin), into.arena, keys + begin, kept - begin);
    }
    return true;
}

static bool quantile_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                           size_t rows, Error *err) {
    for (size_t i = 0; i < rows; i++) {
        const Sample *other = const_state_at(from, i);
        TRY(memory_admit(other->count, sizeof(uint64_t), err));
        summary_of(aggregate)->merge(state_of_row(into, groups, i), into.arena, other);
    }
    return true;
}

/* Leaves the settled words in `room`, and returns their count. */
static size_t settle_copy(const Summary *summary, const Sample *sample, Buffer *room) {
    uint64_t *words = (uint64_t *)buffer_reserve(room, 2 * sample->count * sizeof *words);
    if (sample->count) memcpy(words, sample->words, sample->count * sizeof *words);
    return summary->settle(words, sample->count, words + sample->count);
}

static bool quantile_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const Quantiles *quantiles = aggregate->data;
    Column *values = quantiles->is_list ? out->children[0] : out;
    /* With no values ClickHouse gives NaN for floats, except in quantilesExact. */
    bool gives_nan = type_is_float(values->type) && !(quantiles->is_list && quantiles->summary == &exact_summary);
    AUTO(buffer) Buffer room = {0};
    for (size_t row = 0; row < rows; row++) {
        const Sample *sample = const_state_at(states, row);
        TRY(memory_admit(sample->count, 2 * sizeof(uint64_t), err));
        size_t count = settle_copy(quantiles->summary, sample, &room);
        for (size_t i = 0; i < quantiles->level_count; i++) {
            if (count)
                quantiles->summary->read((const uint64_t *)room.data, count, quantiles->levels[i],
                                         aggregate->arguments[0], values);
            else
                append_estimate(values, gives_nan ? NAN : 0);
        }
        if (quantiles->is_list) column_end_nested(out);
    }
    return true;
}

static void quantile_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    const Sample *sample = state;
    AUTO(buffer) Buffer room = {0};
    size_t count = settle_copy(summary_of(aggregate), sample, &room);
    buffer_append_varint(out, sample->seen);
    buffer_append_varint(out, count);
    buffer_append(out, room.data, count * sizeof(uint64_t));
}

static bool quantile_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    uint64_t seen = reader_varint(in), count = reader_varint(in);
    TRY(state_check(aggregate, in, count <= in->rest.size / sizeof(uint64_t), err));
    Str bytes = reader_bytes(in, count * sizeof(uint64_t));
    Sample sample = {count ? arena_copy(arena, bytes.data, bytes.size) : NULL, count, count, seen};
    TRY(state_check(aggregate, in, summary_of(aggregate)->is_sound(&sample), err));
    *(Sample *)state = sample;
    return true;
}

typedef enum Method { BY_RESERVOIR, BY_EXACT, BY_DIGEST, BY_EXACT_LOW, BY_TIMING } Method;
static const Summary *const summaries[] = {&reservoir_summary, &exact_summary, &digest_summary, &exact_low_summary,
                                           &timing_summary};

static bool read_level(const Aggregate *aggregate, const Literal *literal, double *level, Error *err) {
    *level = literal->kind == LITERAL_FLOAT      ? literal->float_value
             : literal->kind == LITERAL_UNSIGNED ? (double)literal->unsigned_value
                                                 : NAN;
    if (*level >= 0 && *level <= 1) return true;
    error_set(err, ERR_PARAMETER_OUT_OF_BOUND, "a level of %s must be a number from 0 to 1", aggregate->name);
    return WITH_HINT(err, "the 95th percentile is 0.95");
}

static bool bind_quantile(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    const Type *type = aggregate->arguments[0];
    Method method = (Method)binding->def->variant;
    bool is_plain = type_is_native_number(type),
         is_scaled = type->kind == TYPE_DECIMAL || type->kind == TYPE_DATETIME64;
    TRY(aggregate_expect(aggregate, 0, is_plain || is_scaled || (type_is_time(type) && type->kind != TYPE_DATE32),
                         "a number, a Date or a DateTime", err));
    bool gives_float32 = method == BY_DIGEST || method == BY_TIMING;
    if (method == BY_TIMING) TRY(aggregate_expect(aggregate, 0, is_plain, "a number", err));
    if (!aggregate_expect(aggregate, 0, !is_scaled || (!gives_float32 && type->width <= sizeof(uint64_t)),
                          "a narrower type", err))
        return WITH_HINT(err, "convert it with toFloat64");
    size_t level_count = MAX(aggregate->parameter_count, 1);
    Quantiles *quantiles = arena_alloc(binding->arena, sizeof *quantiles + level_count * sizeof(double));
    *quantiles = (Quantiles){summaries[method], binding->def->parameters_max > 1, level_count};
    quantiles->levels[0] = 0.5;
    for (size_t i = 0; i < aggregate->parameter_count; i++)
        TRY(read_level(aggregate, &aggregate->parameters[i], &quantiles->levels[i], err));
    const Type *value = is_plain && (gives_float32 || method == BY_RESERVOIR)
                            ? type_of(gives_float32 ? TYPE_FLOAT32 : TYPE_FLOAT64)
                            : type;
    aggregate->result = quantiles->is_list ? type_array(value) : value;
    aggregate->state_bytes = sizeof(Sample);
    aggregate->state_key = arena_printf(binding->arena, "%s, %s", quantiles->summary->name, type->name);
    aggregate->data = quantiles;
    return true;
}

static const AggregateOps quantile_ops = {false,           quantile_add,  quantile_merge,
                                          quantile_finish, quantile_save, quantile_load};

#define QUANTILE(function, method) \
    .name = function, .args_min = 1, .args_max = 1, .bind = bind_quantile, .ops = &quantile_ops, .variant = method
#define ONE_LEVEL(function, median, method) QUANTILE(function, method), .aliases = {median}, .parameters_max = 1
#define LEVELS(function, method) QUANTILE(function, method), .parameters_min = 1, .parameters_max = LEVELS_MAX

const AggregateDef quantile_aggregates[] = {
    {ONE_LEVEL("quantile", "median", BY_RESERVOIR),
     .doc = "quantile(level)(x): the quantile, interpolated in a sample of up to 8,192 values. The level is 0.5 unless "
            "given.",
     .example = {"quantile(0.125)(number)", "0.5"}},
    {LEVELS("quantiles", BY_RESERVOIR), .doc = "quantile at several levels, as an array.",
     .example = {"quantiles(0.25, 1)(number)", "[1,4]"}},
    {ONE_LEVEL("quantileExact", "medianExact", BY_EXACT), .doc = "The value at that share of the sorted values.",
     .example = {"quantileExact(0.7)(number)", "3"}},
    {LEVELS("quantilesExact", BY_EXACT), .doc = "quantileExact at several levels, as an array.",
     .example = {"quantilesExact(0, 0.5)(number)", "[0,2]"}},
    {ONE_LEVEL("quantileTDigest", "medianTDigest", BY_DIGEST),
     .doc = "The quantile from a t-digest, which is most accurate near 0 and 1.",
     .example = {"quantileTDigest(0.9)(number)", "4"}},
    {LEVELS("quantilesTDigest", BY_DIGEST), .doc = "quantileTDigest at several levels, as an array.",
     .example = {"quantilesTDigest(0.1, 0.9)(number)", "[0,4]"}},
    {ONE_LEVEL("quantileExactLow", "medianExactLow", BY_EXACT_LOW),
     .doc = "quantileExact, but the median is the lower of two middle values.",
     .example = {"quantileExactLow(number)", "2"}},
    {ONE_LEVEL("quantileExactHigh", "medianExactHigh", BY_EXACT),
     .doc = "quantileExact: the median is the higher of two middle values.",
     .example = {"quantileExactHigh(number)", "2"}},
    {ONE_LEVEL("quantileTiming", "medianTiming", BY_TIMING),
     .doc = "quantileExact of whole milliseconds, cut off at 30,000.", .example = {"quantileTiming(0.9)(number)", "4"}},
    {LEVELS("quantilesTiming", BY_TIMING), .doc = "quantileTiming at several levels, as an array.",
     .example = {"quantilesTiming(0.5, 1)(number * 10000)", "[20000,30000]"}},
    {0},
};
