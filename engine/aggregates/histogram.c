/* Pinot's HISTOGRAM(x, lower, upper, bins) and HISTOGRAM(x, [edges]). A bin holds its left edge, and the last one its
 * right edge too. The state points to the counts, or is NULL while all are 0. They are stored as varints. */
#include "engine/aggregates/common.h"

#include <math.h>

enum { BINS_MAX = 100000, UNIFORM_ARGUMENTS = 4 };

typedef struct Bins {
    size_t count;
    double lower, upper, width;
    const double *edges; /* count + 1 of them, or NULL if the bins are equally wide. */
} Bins;

static size_t bin_of(const Bins *bins, double value) {
    if (!bins->edges) return MIN((size_t)((value - bins->lower) / bins->width), bins->count - 1);
    size_t first = 0;
    for (size_t left = bins->count; left > 1; left -= left / 2)
        first += bins->edges[first + left / 2] <= value ? left / 2 : 0;
    return first;
}

static bool reserve_counts(const Bins *bins, uint64_t **counts, Arena *arena, Error *err) {
    if (LIKELY(*counts)) return true;
    TRY(memory_admit(bins->count, sizeof(uint64_t), err));
    *counts = ARENA_ARRAY(arena, uint64_t, bins->count);
    return true;
}

static bool histogram_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                          size_t rows, Error *err) {
    const Bins bins = *(const Bins *)aggregate->data;
    AUTO(column) Column *flat = column_flatten(args[0]);
    double strip[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        const double *values = widen_numbers(flat, begin, count, strip);
        for (size_t i = 0; i < count; i++) {
            if (!(values[i] >= bins.lower && values[i] <= bins.upper)) continue;
            uint64_t **counts = state_of_row(into, groups, begin + i);
            TRY(reserve_counts(&bins, counts, into.arena, err));
            (*counts)[bin_of(&bins, values[i])]++;
        }
    }
    return true;
}

static bool histogram_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                            size_t rows, Error *err) {
    const Bins *bins = aggregate->data;
    for (size_t row = 0; row < rows; row++) {
        const uint64_t *other = *(uint64_t *const *)const_state_at(from, row);
        if (!other) continue;
        uint64_t **counts = state_of_row(into, groups, row);
        TRY(reserve_counts(bins, counts, into.arena, err));
        for (size_t i = 0; i < bins->count; i++) (*counts)[i] += other[i];
    }
    return true;
}

static uint64_t count_at(const void *state, size_t bin) {
    const uint64_t *counts = *(uint64_t *const *)state;
    return counts ? counts[bin] : 0;
}

static bool histogram_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const Bins *bins = aggregate->data;
    TRY(memory_admit(rows, bins->count * sizeof(uint64_t), err));
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < bins->count; i++)
            column_append_integer(out->children[0], count_at(const_state_at(states, row), i));
        column_end_nested(out);
    }
    return true;
}

static void histogram_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    for (size_t i = 0; i < ((const Bins *)aggregate->data)->count; i++) buffer_append_varint(out, count_at(state, i));
}

static bool histogram_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    const Bins *bins = aggregate->data;
    uint64_t **counts = state;
    TRY(reserve_counts(bins, counts, arena, err));
    for (size_t i = 0; i < bins->count; i++) (*counts)[i] = reader_varint(in);
    return state_check(aggregate, in, true, err);
}

static bool refuse_bins(const char *fault, Error *err) {
    error_set(err, ERR_BAD_ARGUMENTS, "HISTOGRAM %s", fault);
    return WITH_HINT(err, "write HISTOGRAM(x, lower, upper, bins) or HISTOGRAM(x, [edges]), with up to %d bins",
                     BINS_MAX);
}

static bool read_uniform_bins(const Column *const *constants, Bins *bins, Error *err) {
    double numbers[UNIFORM_ARGUMENTS];
    for (size_t i = 1; i < UNIFORM_ARGUMENTS; i++) {
        if (!type_is_number(constants[i]->type)) return refuse_bins("takes numbers for its bins", err);
        numbers[i] = *widen_numbers(constants[i], 0, 1, &numbers[i]);
    }
    double lower = numbers[1], upper = numbers[2], count = numbers[3], width = (upper - lower) / count;
    if (!(count >= 1 && count <= BINS_MAX && count == floor(count)))
        return refuse_bins("cannot have that number of bins", err);
    if (!(isfinite(width) && width > 0)) return refuse_bins("needs finite bounds, the lower below the upper", err);
    *bins = (Bins){(size_t)count, lower, upper, width};
    return true;
}

static bool read_edges(Arena *arena, const Column *array, Bins *bins, Error *err) {
    const Column *list = array->type->kind == TYPE_ARRAY ? array->children[0] : NULL;
    if (!list || !type_is_number(list->type) || list->type->nullable)
        return refuse_bins("takes an array of numbers for its edges", err);
    if (list->rows < 2 || list->rows > BINS_MAX + 1) return refuse_bins("cannot have that number of edges", err);
    double *edges = ARENA_ARRAY(arena, double, list->rows);
    memmove(edges, widen_numbers(list, 0, list->rows, edges), list->rows * sizeof *edges);
    for (size_t i = 1; i < list->rows; i++)
        if (!(edges[i - 1] < edges[i])) return refuse_bins("needs edges that rise strictly", err);
    *bins = (Bins){list->rows - 1, edges[0], edges[list->rows - 1], .edges = edges};
    return true;
}

static bool bind_histogram(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    TRY(aggregate_expect(aggregate, 0, type_is_number(aggregate->arguments[0]), "a number", err));
    if (aggregate->argument_count == UNIFORM_ARGUMENTS - 1) return refuse_bins("takes 2 or 4 arguments", err);
    for (size_t i = 1; i < aggregate->argument_count; i++)
        if (!binding->constants || !binding->constants[i])
            return refuse_bins("needs constant bins, and has no -State", err);
    Bins *bins = ARENA_NEW(binding->arena, Bins);
    aggregate->data = bins;
    aggregate->result = type_array(type_of(TYPE_UINT64));
    aggregate->state_bytes = sizeof(uint64_t *);
    if (aggregate->argument_count == UNIFORM_ARGUMENTS) return read_uniform_bins(binding->constants, bins, err);
    return read_edges(binding->arena, binding->constants[1], bins, err);
}

static const AggregateOps histogram_ops = {true,           histogram_add, histogram_merge, histogram_finish,
                                           histogram_save, histogram_load};

const AggregateDef histogram_aggregates[] = {
    {.name = "HISTOGRAM",
     .args_min = 2,
     .args_max = UNIFORM_ARGUMENTS,
     .flags = AGGREGATE_ANY_CASE,
     .bind = bind_histogram,
     .ops = &histogram_ops,
     .doc = "HISTOGRAM(x, lower, upper, bins) or HISTOGRAM(x, [edges]): the number of values in each bin, as in Pinot.",
     .example = {"HISTOGRAM(number, 0, 4, 2)", "[2,3]"}},
    {0},
};
