/* dateDiff counts the boundaries of a unit that lie between two times; age counts the whole units. */
#include "engine/functions/time_series.h"

#include "engine/types/decimal.h"

typedef struct Difference {
    IntervalUnit unit;
    size_t first_arg;
    Clock clocks[2];
} Difference;

static int64_t period_of_day(const void *context, int32_t day) {
    IntervalUnit unit = ((const Difference *)context)->unit;
    if (unit == UNIT_WEEK) return floor_divide(first_day_of_week(day, true), DAYS_PER_WEEK);
    return floor_divide(month_of_day(day), unit_length(unit));
}

/* Numbers the period that each time lies in. */
static void number_periods(const Strip *strip, size_t side, Series *out) {
    const Difference *difference = strip->data;
    const Clock *clock = &difference->clocks[side];
    const int64_t *values = strip->in[difference->first_arg + side];
    IntervalUnit unit = difference->unit;
    if (unit >= UNIT_DAY) {
        series_load_days(out, clock, values, strip->rows);
        if (unit > UNIT_DAY) series_map_days(out, period_of_day, difference, out->values);
        return;
    }
    series_load_utc(out, clock, values, strip->rows);
    if (unit == UNIT_HOUR) series_add(out, -timezone_span(clock->zone, 0).offset % SECONDS_PER_HOUR);
    series_divide(out, unit_length(unit));
    unsigned scale = unit_scale(unit);
    for (size_t i = 0; scale && i < out->rows; i++)
        out->values[i] = (int64_t)(out->values[i] * powers_of_ten[scale] +
                                   clock_nanoseconds(clock, values[i]) / powers_of_ten[NANOSECOND_SCALE - scale]);
}

KERNEL bool count_boundaries(const Strip *strip, Error *err) {
    Series from, to;
    number_periods(strip, 0, &from);
    number_periods(strip, 1, &to);
    uint64_t *restrict out = strip->out;
    for (size_t i = 0; i < to.rows; i++) out[i] = (uint64_t)to.values[i] - (uint64_t)from.values[i];
    return true;
}

typedef struct Instant {
    int64_t seconds, nanoseconds;
} Instant;

/* Drops the last unit of `count` if `excess`, by which the end passes the start within a unit, points the other way. */
static int64_t whole_units(int64_t count, int64_t excess) {
    return count - (count > 0 && excess < 0) + (count < 0 && excess > 0);
}

static int64_t whole_months(Instant from, Instant to) {
    int64_t from_month = month_of_day((int32_t)floor_divide(from.seconds, SECONDS_PER_DAY));
    int64_t to_month = month_of_day((int32_t)floor_divide(to.seconds, SECONDS_PER_DAY));
    int64_t days_between = first_day_of_month(to_month) - first_day_of_month(from_month);
    int64_t excess = to.seconds - from.seconds - days_between * SECONDS_PER_DAY;
    return whole_units(to_month - from_month, excess ? excess : to.nanoseconds - from.nanoseconds);
}

static int64_t age_in(IntervalUnit unit, Instant from, Instant to) {
    if (unit >= UNIT_MONTH) return whole_months(from, to) / unit_length(unit);
    int64_t seconds = to.seconds - from.seconds, nanoseconds = to.nanoseconds - from.nanoseconds;
    if (unit_is_subsecond(unit))
        return (int64_t)((seconds * power_of_ten(NANOSECOND_SCALE) + nanoseconds) /
                         power_of_ten(NANOSECOND_SCALE - unit_scale(unit)));
    return whole_units(seconds, nanoseconds) / (unit_length(unit) * (unit >= UNIT_DAY ? SECONDS_PER_DAY : 1));
}

static bool count_whole_units(const Strip *strip, Error *err) {
    const Difference *difference = strip->data;
    const Clock *clocks = difference->clocks;
    const int64_t *values[2] = {strip->in[difference->first_arg], strip->in[difference->first_arg + 1]};
    Series seconds[2];
    for (size_t side = 0; side < 2; side++)
        (difference->unit >= UNIT_DAY ? series_load_local : series_load_utc)(&seconds[side], &clocks[side],
                                                                             values[side], strip->rows);
    int64_t *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) {
        Instant from = {seconds[0].values[i], clock_nanoseconds(&clocks[0], values[0][i])};
        Instant to = {seconds[1].values[i], clock_nanoseconds(&clocks[1], values[1][i])};
        out[i] = age_in(difference->unit, from, to);
    }
    return true;
}

typedef enum Measure { MEASURE_BOUNDARIES, MEASURE_WHOLE_UNITS, MEASURE_SECONDS } Measure;

static bool bind_difference(const Planning *planning, Call *call, Error *err) {
    Measure measure = (Measure)call->def->variant;
    Difference *difference = ARENA_NEW(planning->arena, Difference);
    *difference = (Difference){.unit = UNIT_SECOND, .first_arg = measure != MEASURE_SECONDS};
    if (difference->first_arg) TRY(call_constant_unit(call, 0, &difference->unit, err));
    size_t zone_arg = difference->first_arg + 2;
    for (size_t side = 0; side < 2; side++)
        TRY(call_clock(call, difference->first_arg + side, zone_arg, &difference->clocks[side], err));
    call->result = type_of(TYPE_INT64);
    call_use_time_strips(planning, call, measure == MEASURE_WHOLE_UNITS ? count_whole_units : count_boundaries,
                         zone_arg, difference);
    return true;
}

const FunctionDef time_difference_functions[] = {
    {.name = "dateDiff",
     .aliases = {"date_diff", "timestampDiff", "timestamp_diff"},
     .args_min = 3,
     .args_max = 4,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_difference,
     .variant = MEASURE_BOUNDARIES,
     .doc = "How many boundaries of a unit lie between two times.",
     .example = {"dateDiff('year', toDate('2023-12-31'), toDate('2024-01-01'))", "1"}},
    {.name = "age",
     .args_min = 3,
     .args_max = 4,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_difference,
     .variant = MEASURE_WHOLE_UNITS,
     .doc = "How many whole units lie between two times.",
     .example = {"age('year', toDate('2023-12-31'), toDate('2024-01-01'))", "0"}},
    {.name = "timeDiff",
     .args_min = 2,
     .args_max = 2,
     .bind = bind_difference,
     .variant = MEASURE_SECONDS,
     .doc = "The seconds from the first time to the second.",
     .example = {"timeDiff(toDateTime(10), toDateTime(70))", "60"}},
    {0},
};
