/* Statistics that come from sums of products: variance, covariance, correlation and the weighted mean. */
#include "engine/aggregates/common.h"

#include <math.h>

/* With one argument the state ends before `y`. */
typedef struct Moments {
    double count, x, xx, y, yy, xy;
} Moments;

typedef enum Statistic { VARIANCE, DEVIATION, COVARIANCE, CORRELATION, WEIGHTED_MEAN } Statistic;
enum { OF_SAMPLE = 1 << 4 };

static bool moments_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                        size_t rows, Error *err) {
    double x_strip[STRIP_ROWS], y_strip[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        const double *x = widen_numbers(args[0], begin, count, x_strip);
        const double *y = aggregate->argument_count > 1 ? widen_numbers(args[1], begin, count, y_strip) : NULL;
        for (size_t i = 0; i < count; i++) {
            Moments *restrict moments = state_of_row(into, groups, begin + i);
            moments->count++;
            moments->x += x[i];
            moments->xx += x[i] * x[i];
            if (!y) continue;
            moments->y += y[i];
            moments->yy += y[i] * y[i];
            moments->xy += x[i] * y[i];
        }
    }
    return true;
}

static bool moments_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                          size_t rows, Error *err) {
    for (size_t row = 0; row < rows; row++) {
        double *sums = state_of_row(into, groups, row);
        const double *other = const_state_at(from, row);
        for (size_t i = 0; i < aggregate->state_bytes / sizeof(double); i++) sums[i] += other[i];
    }
    return true;
}

static double statistic_of(intptr_t variant, const Moments *m) {
    double freedom = m->count - (variant & OF_SAMPLE ? 1 : 0);
    if (freedom <= 0) return NAN;
    double variance = (m->xx - m->x * m->x / m->count) / freedom;
    if (variance < 0) variance = 0; /* Rounding, where the values are all but equal. */
    switch ((Statistic)(variant & ~OF_SAMPLE)) {
    case VARIANCE: return variance;
    case DEVIATION: return sqrt(variance);
    case COVARIANCE: return (m->xy - m->x * m->y / m->count) / freedom;
    case CORRELATION:
        return (m->count * m->xy - m->x * m->y) /
               sqrt((m->count * m->xx - m->x * m->x) * (m->count * m->yy - m->y * m->y));
    default: return m->xy / m->y;
    }
}

static bool moments_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const AggregateDef *def = aggregate->data;
    for (size_t i = 0; i < rows; i++) {
        double value = statistic_of(def->variant, const_state_at(states, i));
        column_append_float(out, isnan(value) ? NAN : value);
    }
    return true;
}

static bool bind_moments(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    bool is_single = aggregate->argument_count == 1, is_narrow = binding->def->variant != WEIGHTED_MEAN;
    for (size_t i = 0; i < aggregate->argument_count; i++) {
        const Type *type = aggregate->arguments[i];
        TRY(is_single ? aggregate_expect(aggregate, i, type_is_number(type), "a number", err)
                      : aggregate_expect(aggregate, i, type_is_native_number(type), "an integer or a float", err));
        is_narrow &= type->kind == TYPE_FLOAT32;
    }
    aggregate->result = type_of(is_narrow ? TYPE_FLOAT32 : TYPE_FLOAT64);
    aggregate->state_bytes = is_single ? offsetof(Moments, y) : sizeof(Moments);
    aggregate->data = binding->def;
    return true;
}

static const AggregateOps moments_ops = {false,          moments_add,      moments_merge,
                                         moments_finish, plain_state_save, plain_state_load};

#define STATISTIC(function, arity, which)                                                              \
    .name = function, .args_min = arity, .args_max = arity, .bind = bind_moments, .ops = &moments_ops, \
    .variant = (which)

const AggregateDef moments_aggregates[] = {
    {STATISTIC("varPop", 1, VARIANCE), .aliases = {"VAR_POP"}, .doc = "The variance of a population.",
     .example = {"varPop(number)", "2"}},
    {STATISTIC("varSamp", 1, VARIANCE | OF_SAMPLE), .aliases = {"VAR_SAMP"},
     .doc = "The variance estimated from a sample.", .example = {"varSamp(number)", "2.5"}},
    {STATISTIC("stddevPop", 1, DEVIATION), .aliases = {"STDDEV_POP", "STD"},
     .doc = "The standard deviation of a population.", .example = {"stddevPop(number)", "1.4142135623730951"}},
    {STATISTIC("stddevSamp", 1, DEVIATION | OF_SAMPLE), .aliases = {"STDDEV_SAMP", "STDDEV"},
     .doc = "The standard deviation estimated from a sample.", .example = {"stddevSamp(number)", "1.5811388300841898"}},
    {STATISTIC("covarPop", 2, COVARIANCE), .aliases = {"COVAR_POP"}, .doc = "The covariance of a population.",
     .example = {"covarPop(number, 2 * number)", "4"}},
    {STATISTIC("covarSamp", 2, COVARIANCE | OF_SAMPLE), .aliases = {"COVAR_SAMP"},
     .doc = "The covariance estimated from a sample.", .example = {"covarSamp(number, 2 * number)", "5"}},
    {STATISTIC("corr", 2, CORRELATION), .flags = AGGREGATE_ANY_CASE, .doc = "Pearson's correlation coefficient.",
     .example = {"corr(number, 9 - number)", "-1"}},
    {STATISTIC("avgWeighted", 2, WEIGHTED_MEAN), .doc = "The mean of the first argument, weighted by the second.",
     .example = {"avgWeighted(number, number)", "3"}},
    {0},
};
