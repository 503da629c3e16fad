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
    if (unit == UNIT_HOUR) series_add(out, -timezone_span(clock->zone, 0).offset);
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

/* How far into its unit a time lies. The fields count in this order. */
typedef struct Position {
    int64_t day, nanosecond;
} Position;

static Position position_in(IntervalUnit unit, int64_t local, int64_t nanosecond) {
    enum { MONTH_DAYS_MAX = 31 };
    if (unit <= UNIT_SECOND)
        return (Position){0, nanosecond % (int64_t)powers_of_ten[NANOSECOND_SCALE - unit_scale(unit)]};
    nanosecond += floor_modulo(local, unit < UNIT_DAY ? unit_length(unit) : SECONDS_PER_DAY) *
                  (int64_t)powers_of_ten[NANOSECOND_SCALE];
    if (unit <= UNIT_DAY) return (Position){0, nanosecond};
    int32_t day = (int32_t)floor_divide(local, SECONDS_PER_DAY);
    if (unit == UNIT_WEEK) return (Position){day_of_week(day), nanosecond};
    CivilDate date = civil_from_days(day);
    return (Position){(date.month - 1) % unit_length(unit) * MONTH_DAYS_MAX + date.day, nanosecond};
}

/* For weeks, ClickHouse goes on to the minutes whenever the hours are equal, even if the weekdays are not. */
static bool falls_short_within_hour(Position earlier, Position later) {
    const int64_t hour = (int64_t)SECONDS_PER_HOUR * NS_PER_SECOND;
    return earlier.nanosecond / hour == later.nanosecond / hour && earlier.nanosecond > later.nanosecond;
}

/* The last boundary does not count if the later time lies less far into its unit than the earlier. */
static bool count_whole_units(const Strip *strip, Error *err) {
    const Difference *difference = strip->data;
    TRY(count_boundaries(strip, err));
    const int64_t *values[2] = {strip->in[difference->first_arg], strip->in[difference->first_arg + 1]};
    Series utc[2], local[2];
    for (size_t side = 0; side < 2; side++) {
        series_load_utc(&utc[side], &difference->clocks[side], values[side], strip->rows);
        local[side] = utc[side];
        series_to_local(&local[side], difference->clocks[side].zone);
    }
    uint64_t *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) {
        int64_t fractions[2];
        Position at[2];
        for (size_t side = 0; side < 2; side++) {
            fractions[side] = clock_nanoseconds(&difference->clocks[side], values[side][i]);
            at[side] = position_in(difference->unit, local[side].values[i], fractions[side]);
        }
        bool backwards =
            utc[0].values[i] != utc[1].values[i] ? utc[0].values[i] > utc[1].values[i] : fractions[0] > fractions[1];
        /* ClickHouse compares weekdays in the order of the arguments, whichever is earlier. */
        size_t earlier = backwards, first_by_day = backwards && difference->unit != UNIT_WEEK;
        bool falls_short = at[0].day != at[1].day ? at[first_by_day].day > at[!first_by_day].day
                                                  : at[earlier].nanosecond > at[!earlier].nanosecond;
        if (difference->unit == UNIT_WEEK) falls_short |= falls_short_within_hour(at[earlier], at[!earlier]);
        if (falls_short) out[i] += backwards ? 1 : UINT64_MAX;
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
