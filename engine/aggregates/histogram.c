/* Pinot's HISTOGRAM(x, lower, upper, bins) and HISTOGRAM(x, [edges]). A bin holds its left edge, and the last one its
 * right edge too. The state points to the counts, or is NULL while all are 0. They are stored as varints. */
#include "engine/aggregates/common.h"

#include <math.h>
#include <strings.h>

enum { BINS_MAX = 100000, EDGED_ARGUMENTS = 2, UNIFORM_ARGUMENTS = 4 };
#define EDGES_MARK STR("edges")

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

static bool make_uniform_bins(const double *numbers, Bins *bins, Error *err) {
    double lower = numbers[0], upper = numbers[1], count = numbers[2], width = (upper - lower) / count;
    if (!(count >= 1 && count <= BINS_MAX && count == floor(count)))
        return refuse_bins("cannot have that number of bins", err);
    if (!(isfinite(width) && width > 0)) return refuse_bins("needs finite bounds, the lower below the upper", err);
    *bins = (Bins){(size_t)count, lower, upper, width};
    return true;
}

static bool make_edged_bins(const double *edges, size_t count, Bins *bins, Error *err) {
    if (count < 2 || count > BINS_MAX + 1) return refuse_bins("cannot have that number of edges", err);
    for (size_t i = 1; i < count; i++)
        if (!(edges[i - 1] < edges[i])) return refuse_bins("needs edges that rise strictly", err);
    *bins = (Bins){count - 1, edges[0], edges[count - 1], .edges = edges};
    return true;
}

static bool read_edges(Arena *arena, const Column *array, Bins *bins, Error *err) {
    const Column *list = array->type->kind == TYPE_ARRAY ? array->children[0] : NULL;
    if (!list || !type_is_number(list->type) || list->type->nullable)
        return refuse_bins("takes an array of numbers for its edges", err);
    double *edges = ARENA_ARRAY(arena, double, list->rows);
    if (list->rows) memmove(edges, widen_numbers(list, 0, list->rows, edges), list->rows * sizeof *edges);
    return make_edged_bins(edges, list->rows, bins, err);
}

static bool bins_from_arguments(Arena *arena, const Column *const *constants, size_t count, Bins *bins, Error *err) {
    if (count != EDGED_ARGUMENTS && count != UNIFORM_ARGUMENTS) return refuse_bins("takes 2 or 4 arguments", err);
    for (size_t i = 1; i < count; i++)
        if (!constants || !constants[i]) return refuse_bins("needs constant bins", err);
    if (count == EDGED_ARGUMENTS) return read_edges(arena, constants[1], bins, err);
    double numbers[UNIFORM_ARGUMENTS];
    for (size_t i = 1; i < UNIFORM_ARGUMENTS; i++) {
        if (!type_is_number(constants[i]->type)) return refuse_bins("takes numbers for its bins", err);
        numbers[i] = *widen_numbers(constants[i], 0, 1, &numbers[i]);
    }
    return make_uniform_bins(numbers + 1, bins, err);
}

static bool bins_from_parameters(Arena *arena, const Aggregate *aggregate, Bins *bins, Error *err) {
    bool has_edges =
        aggregate->parameters[0].kind == LITERAL_STRING && str_equal(aggregate->parameters[0].text, EDGES_MARK);
    size_t count = aggregate->parameter_count - has_edges;
    if (aggregate->argument_count != 1 || (!has_edges && count != UNIFORM_ARGUMENTS - 1))
        return refuse_bins("has the parameters (lower, upper, bins) or ('edges', ...), and then one argument", err);
    double *numbers = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const Literal *given = &aggregate->parameters[has_edges + i];
        switch (given->kind) {
        case LITERAL_UNSIGNED: numbers[i] = (double)given->unsigned_value; break;
        case LITERAL_NEGATIVE: numbers[i] = (double)given->negative_value; break;
        case LITERAL_FLOAT: numbers[i] = given->float_value; break;
        default: return refuse_bins("takes numbers for its bins", err);
        }
    }
    return has_edges ? make_edged_bins(numbers, count, bins, err) : make_uniform_bins(numbers, bins, err);
}

static Literal number_literal(double value) {
    if (value != floor(value) || fabs(value) > INT32_MAX) return (Literal){LITERAL_FLOAT, .float_value = value};
    return (Literal){value < 0 ? LITERAL_NEGATIVE : LITERAL_UNSIGNED, .negative_value = (int64_t)value};
}

static Literal *bins_as_parameters(Arena *arena, const Bins *bins, size_t *count) {
    const double uniform[] = {bins->lower, bins->upper, (double)bins->count};
    *count = bins->edges ? bins->count + 2 : COUNT_OF(uniform);
    Literal *parameters = ARENA_ARRAY(arena, Literal, *count);
    for (size_t i = bins->edges != NULL; i < *count; i++)
        parameters[i] = number_literal(bins->edges ? bins->edges[i - 1] : uniform[i]);
    if (bins->edges) parameters[0] = (Literal){LITERAL_STRING, .text = EDGES_MARK};
    return parameters;
}

bool histogram_bins_as_parameters(Arena *arena, const char *name, const Column *const *constants, size_t argument_count,
                                  size_t *moved, Literal **parameters, size_t *parameter_count, Error *err) {
    *moved = 0;
    if (strncasecmp(name, "HISTOGRAM", strlen("HISTOGRAM")) != 0 || !strstr(name, "State") || strstr(name, "Merge"))
        return true;
    size_t count = argument_count - (argument_count && strstr(name, "If"));
    Bins bins;
    TRY(bins_from_arguments(arena, constants, count, &bins, err));
    *parameters = bins_as_parameters(arena, &bins, parameter_count);
    *moved = count - 1;
    return true;
}

/* The same for equal bins, however their numbers were spelt. */
static const char *state_key_of(Arena *arena, const Bins *bins) {
    AUTO(buffer) Buffer key = {0};
    buffer_printf(&key, "HISTOGRAM %a %a %zu", bins->lower, bins->upper, bins->count);
    for (size_t i = 0; bins->edges && i < bins->count; i++) buffer_printf(&key, " %a", bins->edges[i]);
    return arena_text(arena, buffer_str(&key));
}

static bool bind_histogram(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    TRY(aggregate_expect(aggregate, 0, type_is_number(aggregate->arguments[0]), "a number", err));
    Bins *bins = ARENA_NEW(binding->arena, Bins);
    TRY(aggregate->parameter_count
            ? bins_from_parameters(binding->arena, aggregate, bins, err)
            : bins_from_arguments(binding->arena, binding->constants, aggregate->argument_count, bins, err));
    aggregate->data = bins;
    aggregate->result = type_array(type_of(TYPE_UINT64));
    aggregate->state_bytes = sizeof(uint64_t *);
    aggregate->state_key = state_key_of(binding->arena, bins);
    aggregate->implies_parameters = true;
    return true;
}

static const AggregateOps histogram_ops = {true,           histogram_add, histogram_merge, histogram_finish,
                                           histogram_save, histogram_load};

const AggregateDef histogram_aggregates[] = {
    {.name = "HISTOGRAM",
     .args_min = 1,
     .args_max = UNIFORM_ARGUMENTS,
     .parameters_max = UINT16_MAX,
     .flags = AGGREGATE_ANY_CASE,
     .bind = bind_histogram,
     .ops = &histogram_ops,
     .doc = "HISTOGRAM(x, lower, upper, bins) or HISTOGRAM(x, [edges]): the number of values in each bin, as in Pinot.",
     .example = {"HISTOGRAM(number, 0, 4, 2)", "[2,3]"}},
    {0},
};
